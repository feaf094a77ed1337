name: freeze-ages-18
description: a growing table is vacuumed, now and then aggressively
postgres:
  version: 18
  settings: {vacuum_freeze_min_age: 700, vacuum_freeze_table_age: 1800, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB}
run: {start: cold}
database:
  setup: |
    CREATE SEQUENCE s CACHE 100000;
    CREATE TABLE t (id int PRIMARY KEY, n int, pad char(100));
    INSERT INTO t SELECT g, 0, '' FROM generate_series(1, 40000) g;
workload:
  - name: main
    clients: 1
    transactions: 4000
    scripts:
      - sql: |
          SELECT nextval('s') AS n \gset
          INSERT INTO t SELECT 40000 + :n * 10 + g, 0, '' FROM generate_series(1, 10) g;
          \if :n % 250 = 0
          CHECKPOINT;
          VACUUM t;
          \endif
