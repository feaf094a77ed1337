name: freeze-wraparound-17
description: a vacuum against wraparound comes although autovacuum is off
postgres:
  version: 17
  settings: {autovacuum_freeze_max_age: 100000, autovacuum_vacuum_cost_delay: 0, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB}
run: {start: cold}
database:
  setup: |
    CREATE SEQUENCE s CACHE 100000;
    CREATE TABLE t (id int PRIMARY KEY, n int, pad char(100)) WITH (fillfactor = 10);
    INSERT INTO t SELECT g, 0, '' FROM generate_series(1, 48000) g;
workload:
  - name: main
    clients: 1
    transactions: 135000
    scripts:
      - sql: |
          SELECT nextval('s') AS n \gset
          SELECT txid_current();
          \if :n % 135000 = 0
          \sleep 3 s
          \endif
