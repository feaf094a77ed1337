name: write-range-update
description: updates of 30 neighbouring rows, whose old entries bottom-up deletion removes
postgres:
  version: 17
  settings: {shared_buffers: 16MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB , plan_cache_mode: force_generic_plan}
run: {start: cold}
database: {scale: 2}
workload:
  - name: main
    clients: 1
    transactions: 3000
    protocol: prepared
    scripts:
      - sql: |
          \set a random(1, 199000)
          \set b :a + 29
          UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid BETWEEN :a AND :b;
