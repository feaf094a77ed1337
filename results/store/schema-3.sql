-- From version 2 to 3, which stores what runs have in common once, and a timeline as series.
-- A view stands in for each table that it takes apart.

CREATE TABLE metric_names (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE -- docs/metrics.md defines them
);
INSERT INTO metric_names (name) SELECT name FROM metrics UNION SELECT name FROM stretch_metrics;

-- A metric without a row is 0.
CREATE TABLE metric_values (
    run_id     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    ordinal    INTEGER NOT NULL,
    name_id    INTEGER NOT NULL, -- metric_names.id
    value      REAL,
    half_width REAL, -- of its 95% confidence interval; NULL if it has none
    PRIMARY KEY (run_id, ordinal)
) WITHOUT ROWID;
INSERT INTO metric_values
SELECT run_id, ordinal, id, value, half_width FROM metrics JOIN metric_names USING (name)
WHERE run_id IN (SELECT id FROM runs);

-- One metric over a run's stretches.
CREATE TABLE series (
    run_id  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name_id INTEGER NOT NULL, -- metric_names.id
    scale   REAL NOT NULL,    -- what each number must be divided by
    last    INTEGER NOT NULL, -- the stretch of the last number, which holds for all later ones too
    numbers TEXT NOT NULL,    -- a JSON list, with null for a stretch that lacks the metric
    PRIMARY KEY (run_id, name_id)
) WITHOUT ROWID;
-- exact_text() is pgsim's: SQLite's own text for a number may read back as another number.
CREATE INDEX stretch_metrics_by_name ON stretch_metrics (run_id, name, stretch);
INSERT INTO series
SELECT run_id, id, 1, (SELECT max(ordinal) FROM stretches WHERE run_id = wanted.run_id),
       (SELECT '[' || group_concat(number) || ']'
        FROM (SELECT exact_text(m.value) AS number
              FROM stretches s
              LEFT JOIN stretch_metrics m INDEXED BY stretch_metrics_by_name
                     ON m.run_id = s.run_id AND m.name = wanted.name AND m.stretch = s.ordinal
              WHERE s.run_id = wanted.run_id ORDER BY s.ordinal))
FROM (SELECT DISTINCT run_id, name FROM stretch_metrics) wanted JOIN metric_names USING (name)
WHERE run_id IN (SELECT run_id FROM stretches JOIN runs ON runs.id = run_id);

DROP TABLE metrics;
CREATE VIEW metrics AS
SELECT run_id, ordinal, name, value, half_width
FROM metric_values JOIN metric_names ON id = name_id;

CREATE TRIGGER metrics_update INSTEAD OF UPDATE OF value, half_width ON metrics BEGIN
    UPDATE metric_values SET value = new.value, half_width = new.half_width
    WHERE run_id = old.run_id AND ordinal = old.ordinal;
END;

-- The view `timeline` adds each stretch's times to this one.
DROP TABLE stretch_metrics;
CREATE VIEW stretch_metrics AS
SELECT series.run_id, s.ordinal AS stretch, name, number.value / scale AS value
FROM series
JOIN metric_names ON metric_names.id = name_id
CROSS JOIN json_each(numbers) number
CROSS JOIN stretches s ON s.run_id = series.run_id
      AND s.ordinal BETWEEN number.key AND iif(number.key = last, 1e9, number.key)
WHERE number.value NOT NULL;

-- Most runs have most of their settings in common.
CREATE TABLE setting_values (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    unit TEXT NOT NULL,
    type TEXT NOT NULL, -- as in axis_values
    value,              -- as it took effect, in the units of pg_settings
    UNIQUE (name, unit, type, value)
);
CREATE TABLE run_settings (
    run_id   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    ordinal  INTEGER NOT NULL,
    value_id INTEGER NOT NULL, -- setting_values.id
    PRIMARY KEY (run_id, ordinal)
) WITHOUT ROWID;

ALTER TABLE settings RENAME TO old_settings;
CREATE VIEW settings AS
SELECT run_id, ordinal, name, unit, type, value FROM run_settings JOIN setting_values ON id = value_id;
CREATE TRIGGER settings_insert INSTEAD OF INSERT ON settings BEGIN
    INSERT OR IGNORE INTO setting_values VALUES (NULL, new.name, new.unit, new.type, new.value);
    INSERT INTO run_settings
    SELECT new.run_id, new.ordinal, min(id) FROM setting_values
    WHERE (name, unit, type, value) IS (new.name, new.unit, new.type, new.value);
END;
INSERT INTO settings SELECT * FROM old_settings WHERE run_id IN (SELECT id FROM runs);
DROP TABLE old_settings;

-- Most of a resolved scenario is its machine, which comes last and which runs share too.
CREATE TABLE scenario_ends (
    id   INTEGER PRIMARY KEY,
    text TEXT NOT NULL UNIQUE
);
ALTER TABLE runs RENAME TO run_rows;
ALTER TABLE run_rows ADD COLUMN end_id INTEGER /* the rest of `scenario`, in scenario_ends */;
CREATE VIEW runs AS
SELECT run_rows.id, sweep_id, point, reuse_key, release, machine, seed, repeats, scale,
       duration_seconds, progress_seconds, fingerprint, scenario || coalesce(text, '') AS scenario
FROM run_rows LEFT JOIN scenario_ends ON scenario_ends.id = end_id;
