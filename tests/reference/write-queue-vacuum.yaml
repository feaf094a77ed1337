name: write-queue-vacuum
description: a queue table that is filled, emptied and vacuumed
postgres:
  version: 18
  settings: {shared_buffers: 16MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database:
  setup: |
    CREATE TABLE jobs (id bigserial PRIMARY KEY, pad char(100) NOT NULL);
workload:
  - name: main
    clients: 1
    transactions: 60
    scripts:
      - sql: |
          INSERT INTO jobs (pad) SELECT 'x' FROM generate_series(1, 2000);
          SELECT max(id) AS top FROM jobs \gset
          DELETE FROM jobs WHERE id <= :top - 3000;
          VACUUM jobs;
