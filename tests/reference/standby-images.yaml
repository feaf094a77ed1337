name: standby-images
description: full-page images enter a small pool with no read, and evictions let the readers set hints
postgres:
  version: 17
  settings:
    shared_buffers: 128MB
    plan_cache_mode: force_generic_plan
    autovacuum: off
    fsync: off
    jit: off
    max_parallel_workers_per_gather: 0
    bgwriter_lru_maxpages: 0
    checkpoint_timeout: 1h
    max_wal_size: 64GB
standby:
  settings: {shared_buffers: 8MB, recovery_prefetch: off}
database: {scale: 2}
run:
  start: cold
workload:
- {name: writers, clients: 1, transactions: 8000, protocol: prepared, scripts: [builtin: tpcb-like]}
- name: readers
  server: standby
  start_at: 22s
  clients: 1
  transactions: 30000
  protocol: prepared
  scripts: [builtin: select-only]
