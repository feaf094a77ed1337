name: write-delete-insert
description: rows deleted and inserted again under the same key
postgres:
  version: 15
  settings: {shared_buffers: 8MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database:
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, val int NOT NULL, pad char(100) NOT NULL);
    INSERT INTO t SELECT g, 0, 'x' FROM generate_series(1, 100000) g;
workload:
  - name: main
    clients: 1
    transactions: 15000
    protocol: prepared
    scripts:
      - sql: |
          \set id random_exponential(1, 100000, 5)
          BEGIN;
          DELETE FROM t WHERE id = :id;
          INSERT INTO t VALUES (:id, 1, 'y');
          COMMIT;
