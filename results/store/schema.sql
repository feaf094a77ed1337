-- Version 2 of the results database. This file never changes: a later version is a file of
-- statements that upgrade the one before, named in results/store/database.c.
-- An `ordinal` keeps the order in which things were listed, from 0.

-- One scenario with all its points. Without a sweep, it has one point and no axes.
CREATE TABLE sweeps (
    id          INTEGER PRIMARY KEY AUTOINCREMENT, -- what pgsim list shows
    key         TEXT NOT NULL UNIQUE, -- checksum of its inputs, the same in each of its shards
    name        TEXT NOT NULL,
    description TEXT NOT NULL,
    command     TEXT NOT NULL,        -- repeats it
    version     TEXT NOT NULL,        -- of pgsim
    build       TEXT NOT NULL,
    measured    INTEGER NOT NULL,     -- 1 on a real server, 0 if simulated
    size        INTEGER NOT NULL,     -- its points, stored or not
    shards      INTEGER NOT NULL DEFAULT 0, -- the N of its latest --shard I/N
    recency     INTEGER NOT NULL,     -- highest in the sweep that was last added to
    created_at  TEXT NOT NULL DEFAULT (datetime('now')) -- UTC
);
CREATE INDEX sweeps_by_recency ON sweeps (recency);

-- The points are every combination of the axes' values; the last axis varies fastest.
CREATE TABLE axes (
    sweep_id INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    ordinal  INTEGER NOT NULL,
    name     TEXT NOT NULL,
    unit     TEXT NOT NULL,    -- of its values' quantities: 'bytes', 'seconds' or ''
    stride   INTEGER NOT NULL, -- points from one of its values to the next
    size     INTEGER NOT NULL, -- how many values it has
    paths    TEXT,             -- of the settings and switches that a named axis sets, one a line
    PRIMARY KEY (sweep_id, ordinal)
) WITHOUT ROWID;

CREATE TABLE axis_values (
    sweep_id INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    axis     INTEGER NOT NULL, -- axes.ordinal
    ordinal  INTEGER NOT NULL,
    type     TEXT NOT NULL,    -- 'text', 'number' or 'boolean'
    value,                     -- as written: 16, '8GB', 'master'
    quantity REAL,             -- as a number; NULL for a mere name
    PRIMARY KEY (sweep_id, axis, ordinal)
) WITHOUT ROWID;

-- One finished point, its repeats averaged.
CREATE TABLE runs (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    sweep_id         INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    point            INTEGER NOT NULL, -- its number in the sweep, from 1
    reuse_key        TEXT NOT NULL,    -- checksum of all that decides its outcome
    release          TEXT NOT NULL,    -- of PostgreSQL
    machine          TEXT NOT NULL,
    seed             INTEGER NOT NULL, -- 64 bits, so negative from 2^63
    repeats          INTEGER NOT NULL,
    scale            INTEGER NOT NULL, -- 0 without pgbench's tables
    duration_seconds REAL NOT NULL,    -- as asked for, or 0
    progress_seconds REAL NOT NULL,    -- as asked for, or 0
    fingerprint      INTEGER NOT NULL, -- of its trajectory
    scenario         TEXT NOT NULL,    -- resolved
    UNIQUE (sweep_id, point)
);
CREATE INDEX runs_by_reuse_key ON runs (reuse_key);

-- Every modelled setting as it took effect, in the units of pg_settings.
CREATE TABLE settings (
    run_id  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    ordinal INTEGER NOT NULL,
    name    TEXT NOT NULL,
    unit    TEXT NOT NULL,
    type    TEXT NOT NULL, -- as in axis_values
    value,
    PRIMARY KEY (run_id, ordinal)
) WITHOUT ROWID;

-- The workload: each group is one pgbench process.
CREATE TABLE client_groups (
    run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    ordinal          INTEGER NOT NULL,
    name             TEXT NOT NULL,
    clients          INTEGER NOT NULL,
    threads          INTEGER NOT NULL,
    protocol         TEXT NOT NULL,
    transactions     INTEGER NOT NULL, -- for each client, or 0
    rate             REAL NOT NULL,    -- or 0
    latency_limit_ms REAL NOT NULL,    -- or 0
    connect          INTEGER NOT NULL,
    idle             INTEGER NOT NULL,
    PRIMARY KEY (run_id, ordinal)
) WITHOUT ROWID;

CREATE TABLE scripts (
    run_id       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    client_group INTEGER NOT NULL, -- client_groups.ordinal
    ordinal      INTEGER NOT NULL,
    name         TEXT NOT NULL,
    weight       INTEGER NOT NULL,
    PRIMARY KEY (run_id, client_group, ordinal)
) WITHOUT ROWID;

-- Only where each command's latency was asked for.
CREATE TABLE commands (
    run_id       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    client_group INTEGER NOT NULL,
    script       INTEGER NOT NULL, -- scripts.ordinal
    ordinal      INTEGER NOT NULL,
    text         TEXT NOT NULL,
    PRIMARY KEY (run_id, client_group, script, ordinal)
) WITHOUT ROWID;

-- docs/metrics.md defines the names. A metric without a row is 0.
CREATE TABLE metrics (
    run_id     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    ordinal    INTEGER NOT NULL,
    name       TEXT NOT NULL,
    value      REAL,
    half_width REAL, -- of its 95% confidence interval; NULL if it has none
    PRIMARY KEY (run_id, ordinal)
) WITHOUT ROWID;

CREATE TABLE stretches (
    run_id        INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    ordinal       INTEGER NOT NULL,
    start_seconds REAL NOT NULL,
    end_seconds   REAL NOT NULL,
    PRIMARY KEY (run_id, ordinal)
) WITHOUT ROWID;

CREATE TABLE stretch_metrics (
    run_id  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    stretch INTEGER NOT NULL, -- stretches.ordinal
    ordinal INTEGER NOT NULL,
    name    TEXT NOT NULL,
    value   REAL,
    PRIMARY KEY (run_id, stretch, ordinal)
) WITHOUT ROWID;

CREATE TABLE notes (
    run_id  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind    TEXT NOT NULL, -- 'input' (on the scenario), 'run' (on how it went) or 'diagnosis'
    ordinal INTEGER NOT NULL,
    text    TEXT NOT NULL,
    PRIMARY KEY (run_id, kind, ordinal)
) WITHOUT ROWID;

-- Each run's value on each axis.
CREATE VIEW points AS
SELECT r.id AS run_id, r.sweep_id, r.point, a.name AS axis, v.value, v.quantity
FROM runs r
JOIN axes a ON a.sweep_id = r.sweep_id
JOIN axis_values v ON v.sweep_id = a.sweep_id AND v.axis = a.ordinal
                  AND v.ordinal = (r.point - 1) / a.stride % a.size;

-- Counters cover their own stretch only.
CREATE VIEW timeline AS
SELECT s.run_id, s.start_seconds, s.end_seconds, m.name, m.value
FROM stretches s
JOIN stretch_metrics m ON m.run_id = s.run_id AND m.stretch = s.ordinal;

-- Shares (0 to 1) of backends' active time.
CREATE VIEW waits AS
SELECT run_id, substr(name, 6) AS event, value AS share FROM metrics WHERE name GLOB 'wait.*';

-- Contention on each LWLock.
CREATE VIEW locks AS
SELECT run_id,
       substr(name, 8, instr(substr(name, 8), '.') - 1) AS lock,
       total(value * (name GLOB '*.shared')) AS shared,
       total(value * (name GLOB '*.exclusive')) AS exclusive,
       total(value * (name GLOB '*.blocked')) AS blocked,
       total(value * (name GLOB '*.wait_seconds')) AS wait_seconds
FROM metrics
WHERE name GLOB 'lwlock.*'
GROUP BY run_id, lock;
