name: freeze-eager-18
description: each VACUUM freezes up to a fifth of the all-visible pages
postgres:
  version: 18
  settings: {vacuum_freeze_min_age: 100, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB}
run: {start: cold}
database:
  setup: |
    CREATE SEQUENCE s CACHE 100000;
    CREATE TABLE t (id int PRIMARY KEY, n int, pad char(100)) WITH (fillfactor = 10);
    INSERT INTO t SELECT g, 0, '' FROM generate_series(1, 54000) g;
workload:
  - name: main
    clients: 1
    transactions: 600
    scripts:
      - sql: |
          SELECT nextval('s') AS n \gset
          UPDATE t SET n = n + 1 WHERE id = 1;
          \if :n % 200 = 0
          VACUUM t;
          \endif
