name: write-indexed-update
description: updates of an indexed column, which are never HOT
postgres:
  version: 17
  settings: {shared_buffers: 16MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database:
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, k int NOT NULL, val int NOT NULL, pad char(40) NOT NULL);
    INSERT INTO t SELECT g, g, 0, 'x' FROM generate_series(1, 20000) g;
    CREATE INDEX ON t (k);
workload:
  - name: main
    clients: 1
    transactions: 30000
    protocol: prepared
    scripts:
      - sql: |
          \set id random(1, 20000)
          \set k random(1, 20000)
          UPDATE t SET k = :k WHERE id = :id;
