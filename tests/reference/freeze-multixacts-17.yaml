name: freeze-multixacts-17
description: VACUUM removes old multixacts from rows
postgres:
  version: 17
  settings: {vacuum_multixact_freeze_min_age: 300, vacuum_multixact_freeze_table_age: 1200, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB}
run: {start: cold}
database:
  setup: |
    CREATE SEQUENCE s CACHE 100000;
    CREATE TABLE t (id int PRIMARY KEY, n int, pad char(100)) WITH (fillfactor = 90);
    INSERT INTO t SELECT g, 0, '' FROM generate_series(1, 40000) g;
workload:
  - name: main
    clients: 1
    transactions: 3000
    scripts:
      - sql: |
          SELECT nextval('s') AS n \gset
          \set id 1 + :n * 7919 % 40000
          BEGIN;
          SELECT n FROM t WHERE id = :id FOR KEY SHARE;
          SAVEPOINT s;
          \if :n % 3 = 0
          UPDATE t SET n = n + 1 WHERE id = :id;
          \else
          SELECT n FROM t WHERE id = :id FOR UPDATE;
          \endif
          COMMIT;
          \if :n % 500 = 0
          CHECKPOINT;
          VACUUM t;
          \endif
