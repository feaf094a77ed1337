# VACUUM truncates a table under a lock, which the standby holds while it drops the table's buffers.
# So the table's readers wait for the scan or the lookups. `pgsim threshold` sums this up, and
# docs/drop-threshold.md has the results.
name: truncate-threshold
description: How does N bear on the readers of a table that VACUUM truncates?
postgres:
  version: 14
  settings: {autovacuum: off}
machine: {base: default, memory: 256GB}
standby: on
database:
  # NBuffers/n empty pages.
  setup: |
    CREATE TABLE t (filler char(700)) WITH (fillfactor = 10, vacuum_truncate = off);
    INSERT INTO t SELECT '' FROM generate_series(1, :nbuffers / :n);
    DELETE FROM t;
  variables: {nbuffers: 16384, n: 32}
workload:
  - {name: vacuum, start_at: 10ms, transactions: 1, scripts: [sql: VACUUM (TRUNCATE) t;]}
  # These only take the table's lock, as any query of it would first.
  - name: readers
    server: standby
    clients: 4
    rate: 20000
    scripts: [sql: "BEGIN;\nLOCK t IN ACCESS SHARE MODE;\nEND;"]
sweep:
  # The durations keep the readers going until the truncation is over.
  pool:
    2GB: {standby.settings.shared_buffers: 2GB, database.variables.nbuffers: 262144, run.duration: 200ms}
    64GB: {standby.settings.shared_buffers: 64GB, database.variables.nbuffers: 8388608, run.duration: 4s}
  database.variables.n: [1024, 128, 32]
  postgres.mechanisms.drop_buffers: [scan, lookup]
