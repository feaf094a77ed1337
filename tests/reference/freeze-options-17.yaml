name: freeze-options-17
description: VACUUM's options override the table's
postgres:
  version: 17
  settings: {autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB}
run: {start: cold}
database:
  setup: |
    CREATE SEQUENCE s CACHE 100000;
    CREATE TABLE t (id int PRIMARY KEY, n int, pad char(100)) WITH (vacuum_index_cleanup = off);
    INSERT INTO t SELECT g, 0, '' FROM generate_series(1, 40000) g;
workload:
  - name: main
    clients: 1
    transactions: 8
    scripts:
      - sql: |
          SELECT nextval('s') AS n \gset
          DELETE FROM t WHERE id > 40000 - :n * 3000;
          CHECKPOINT;
          \if :n % 4 = 1
          VACUUM t;
          \elif :n % 4 = 2
          VACUUM (INDEX_CLEANUP on, TRUNCATE false) t;
          \elif :n % 4 = 3
          VACUUM (DISABLE_PAGE_SKIPPING, SKIP_LOCKED) t;
          \else
          VACUUM (INDEX_CLEANUP auto, TRUNCATE false, FREEZE) t;
          \endif
