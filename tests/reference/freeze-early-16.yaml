name: freeze-early-16
description: pages are frozen early when pruning logs their images
postgres:
  version: 16
  settings: {autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB}
run: {start: cold}
database:
  setup: |
    CREATE SEQUENCE s CACHE 100000;
    CREATE TABLE t (id int PRIMARY KEY, n int, pad char(100)) WITH (fillfactor = 90);
    INSERT INTO t SELECT g, 0, '' FROM generate_series(1, 50000) g;
workload:
  - name: main
    clients: 1
    transactions: 3000
    scripts:
      - sql: |
          SELECT nextval('s') AS n \gset
          \set id 1 + :n * 7919 % 50000
          UPDATE t SET n = n + 1 WHERE id = :id;
          \if :n % 500 = 0
          CHECKPOINT;
          VACUUM t;
          \endif
          \if :n % 3000 = 0
          CHECKPOINT;
          VACUUM (FREEZE) t;
          \endif
