-- A database of version 1, as sqlite3's .dump prints it, holding one hand-made point. Never edit it.
PRAGMA application_id = 1346851693;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE sweeps (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    key         TEXT NOT NULL UNIQUE,
    name        TEXT NOT NULL,
    description TEXT NOT NULL,
    command     TEXT NOT NULL,
    version     TEXT NOT NULL,
    build       TEXT NOT NULL,
    measured    INTEGER NOT NULL,
    size        INTEGER NOT NULL,
    shards      INTEGER NOT NULL DEFAULT 0,
    recency     INTEGER NOT NULL,
    created_at  TEXT NOT NULL DEFAULT (datetime('now'))
);
INSERT INTO sweeps VALUES(1,'pool','pool','How large a pool?','pgsim run pool.yaml','0.1.0','test',0,6,0,1,'2026-12-25 07:52:41');
CREATE TABLE axes (
    sweep_id INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    ordinal  INTEGER NOT NULL,
    name     TEXT NOT NULL,
    unit     TEXT NOT NULL,
    stride   INTEGER NOT NULL,
    size     INTEGER NOT NULL,
    PRIMARY KEY (sweep_id, ordinal)
) WITHOUT ROWID;
INSERT INTO axes VALUES(1,0,'postgres.settings.shared_buffers','bytes',2,3);
INSERT INTO axes VALUES(1,1,'build','',1,2);
CREATE TABLE axis_values (
    sweep_id INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    axis     INTEGER NOT NULL,
    ordinal  INTEGER NOT NULL,
    type     TEXT NOT NULL,
    value,
    quantity REAL,
    PRIMARY KEY (sweep_id, axis, ordinal)
) WITHOUT ROWID;
INSERT INTO axis_values VALUES(1,0,0,'text','128MB',134217728.0);
INSERT INTO axis_values VALUES(1,0,1,'text','1GB',1073741824.0);
INSERT INTO axis_values VALUES(1,0,2,'text','8GB',8589934592.0);
INSERT INTO axis_values VALUES(1,1,0,'text','master',NULL);
INSERT INTO axis_values VALUES(1,1,1,'text','patched',NULL);
CREATE TABLE runs (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    sweep_id         INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE,
    point            INTEGER NOT NULL,
    reuse_key        TEXT NOT NULL,
    release          TEXT NOT NULL,
    machine          TEXT NOT NULL,
    seed             INTEGER NOT NULL,
    repeats          INTEGER NOT NULL,
    scale            INTEGER NOT NULL,
    duration_seconds REAL NOT NULL,
    progress_seconds REAL NOT NULL,
    fingerprint      INTEGER NOT NULL,
    scenario         TEXT NOT NULL,
    UNIQUE (sweep_id, point)
);
INSERT INTO runs VALUES(1,1,3,'pool-2','17','default: 1 socket, 8 cores, 16 threads, 64GB',-1,1,10,2.0,0.0,-3,replace('name: point-3\n','\n',char(10)));
CREATE TABLE settings (
    run_id  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    ordinal INTEGER NOT NULL,
    name    TEXT NOT NULL,
    unit    TEXT NOT NULL,
    type    TEXT NOT NULL,
    value,
    PRIMARY KEY (run_id, ordinal)
) WITHOUT ROWID;
INSERT INTO settings VALUES(1,0,'shared_buffers','8kB','number',131072);
INSERT INTO settings VALUES(1,1,'fsync','','boolean',0);
INSERT INTO settings VALUES(1,2,'synchronous_commit','','text','on');
CREATE TABLE client_groups (
    run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    ordinal          INTEGER NOT NULL,
    name             TEXT NOT NULL,
    clients          INTEGER NOT NULL,
    threads          INTEGER NOT NULL,
    protocol         TEXT NOT NULL,
    transactions     INTEGER NOT NULL,
    rate             REAL NOT NULL,
    latency_limit_ms REAL NOT NULL,
    connect          INTEGER NOT NULL,
    idle             INTEGER NOT NULL,
    PRIMARY KEY (run_id, ordinal)
) WITHOUT ROWID;
INSERT INTO client_groups VALUES(1,0,'main',4,2,'simple',0,0.0,0.0,0,0);
CREATE TABLE scripts (
    run_id       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    client_group INTEGER NOT NULL,
    ordinal      INTEGER NOT NULL,
    name         TEXT NOT NULL,
    weight       INTEGER NOT NULL,
    PRIMARY KEY (run_id, client_group, ordinal)
) WITHOUT ROWID;
INSERT INTO scripts VALUES(1,0,0,'<builtin: select only>',1);
CREATE TABLE commands (
    run_id       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    client_group INTEGER NOT NULL,
    script       INTEGER NOT NULL,
    ordinal      INTEGER NOT NULL,
    text         TEXT NOT NULL,
    PRIMARY KEY (run_id, client_group, script, ordinal)
) WITHOUT ROWID;
CREATE TABLE metrics (
    run_id     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    ordinal    INTEGER NOT NULL,
    name       TEXT NOT NULL,
    value      REAL,
    half_width REAL,
    PRIMARY KEY (run_id, ordinal)
) WITHOUT ROWID;
INSERT INTO metrics VALUES(1,0,'tps',3000.0,50.0);
INSERT INTO metrics VALUES(1,1,'latency_avg_ms',1.3333333333333332593,NULL);
INSERT INTO metrics VALUES(1,2,'group.main.tps',3000.0,NULL);
INSERT INTO metrics VALUES(1,3,'group.main.latency_avg_ms',1.3333333333333332593,NULL);
INSERT INTO metrics VALUES(1,4,'group.main.latency_stddev_ms',0.5,NULL);
INSERT INTO metrics VALUES(1,5,'active_backends',4.0,NULL);
INSERT INTO metrics VALUES(1,6,'active.cpu',0.75,NULL);
INSERT INTO metrics VALUES(1,7,'wait.LWLock:BufferMapping',0.25,NULL);
INSERT INTO metrics VALUES(1,8,'transactions',6000.0,NULL);
INSERT INTO metrics VALUES(1,9,'simulated_seconds',2.0,NULL);
INSERT INTO metrics VALUES(1,10,'group.main.transactions',6000.0,NULL);
INSERT INTO metrics VALUES(1,11,'group.main.seconds',2.0,NULL);
INSERT INTO metrics VALUES(1,12,'group.main.connection_seconds',0.5,NULL);
INSERT INTO metrics VALUES(1,13,'hit_ratio',0.69999999999999995559,NULL);
INSERT INTO metrics VALUES(1,14,'heap_blks_hit',300.0,NULL);
INSERT INTO metrics VALUES(1,15,'heap_blks_read',100.0,NULL);
INSERT INTO metrics VALUES(1,16,'lwlock.BufferMapping.shared',400.0,NULL);
INSERT INTO metrics VALUES(1,17,'lwlock.BufferMapping.blocked',7.0,NULL);
INSERT INTO metrics VALUES(1,18,'lwlock.BufferMapping.wait_seconds',2.0,NULL);
CREATE TABLE stretches (
    run_id        INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    ordinal       INTEGER NOT NULL,
    start_seconds REAL NOT NULL,
    end_seconds   REAL NOT NULL,
    PRIMARY KEY (run_id, ordinal)
) WITHOUT ROWID;
INSERT INTO stretches VALUES(1,0,0.0,1.0);
INSERT INTO stretches VALUES(1,1,1.0,2.0);
CREATE TABLE stretch_metrics (
    run_id  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    stretch INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    name    TEXT NOT NULL,
    value   REAL,
    PRIMARY KEY (run_id, stretch, ordinal)
) WITHOUT ROWID;
INSERT INTO stretch_metrics VALUES(1,0,0,'tps',2400.0);
INSERT INTO stretch_metrics VALUES(1,0,1,'latency_avg_ms',1.6666666666666667406);
INSERT INTO stretch_metrics VALUES(1,0,2,'group.main.tps',2400.0);
INSERT INTO stretch_metrics VALUES(1,0,3,'group.main.latency_avg_ms',1.6666666666666667406);
INSERT INTO stretch_metrics VALUES(1,0,4,'group.main.latency_stddev_ms',0.5);
INSERT INTO stretch_metrics VALUES(1,0,5,'active_backends',4.0);
INSERT INTO stretch_metrics VALUES(1,0,6,'active.cpu',0.75);
INSERT INTO stretch_metrics VALUES(1,0,7,'wait.LWLock:BufferMapping',0.25);
INSERT INTO stretch_metrics VALUES(1,1,0,'tps',3600.0);
INSERT INTO stretch_metrics VALUES(1,1,1,'latency_avg_ms',1.1111111111111111604);
INSERT INTO stretch_metrics VALUES(1,1,2,'group.main.tps',3600.0);
INSERT INTO stretch_metrics VALUES(1,1,3,'group.main.latency_avg_ms',1.1111111111111111604);
INSERT INTO stretch_metrics VALUES(1,1,4,'group.main.latency_stddev_ms',0.5);
INSERT INTO stretch_metrics VALUES(1,1,5,'active_backends',4.0);
INSERT INTO stretch_metrics VALUES(1,1,6,'active.cpu',0.75);
INSERT INTO stretch_metrics VALUES(1,1,7,'wait.LWLock:BufferMapping',0.25);
CREATE TABLE notes (
    run_id  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind    TEXT NOT NULL,
    ordinal INTEGER NOT NULL,
    text    TEXT NOT NULL,
    PRIMARY KEY (run_id, kind, ordinal)
) WITHOUT ROWID;
INSERT INTO notes VALUES(1,'diagnosis',0,'BufferMapping is contended.');
INSERT INTO notes VALUES(1,'input',0,'work_mem is not modelled');
INSERT INTO notes VALUES(1,'run',0,'the run is short');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('sweeps',1);
INSERT INTO sqlite_sequence VALUES('runs',1);
CREATE INDEX sweeps_by_recency ON sweeps (recency);
CREATE INDEX runs_by_reuse_key ON runs (reuse_key);
CREATE VIEW points AS
SELECT r.id AS run_id, r.sweep_id, r.point, a.name AS axis, v.value, v.quantity
FROM runs r
JOIN axes a ON a.sweep_id = r.sweep_id
JOIN axis_values v ON v.sweep_id = a.sweep_id AND v.axis = a.ordinal
                  AND v.ordinal = (r.point - 1) / a.stride % a.size;
CREATE VIEW timeline AS
SELECT s.run_id, s.start_seconds, s.end_seconds, m.name, m.value
FROM stretches s
JOIN stretch_metrics m ON m.run_id = s.run_id AND m.stretch = s.ordinal;
CREATE VIEW waits AS
SELECT run_id, substr(name, 6) AS event, value AS share FROM metrics WHERE name GLOB 'wait.*';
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
COMMIT;
