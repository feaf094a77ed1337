name: write-random-keys
description: inserts into one index with random keys and one with few
postgres:
  version: 13
  settings: {shared_buffers: 4MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database:
  setup: |
    CREATE TABLE t (k bigint NOT NULL, g int NOT NULL);
    CREATE INDEX ON t (k);
    CREATE INDEX ON t (g);
workload:
  - name: main
    clients: 2
    transactions: 30000
    protocol: prepared
    scripts:
      - sql: |
          \set k random(1, 1000000000)
          \set g random(1, 50)
          INSERT INTO t VALUES (:k, :g), (:k + 500000, :g);
