name: standby-prefetch
description: the prefetcher finds most pages for replay, which then counts no hit and no use
postgres:
  version: 17
  settings:
    shared_buffers: 64MB
    plan_cache_mode: force_generic_plan
    autovacuum: off
    fsync: off
    jit: off
    max_parallel_workers_per_gather: 0
    bgwriter_lru_maxpages: 0
    checkpoint_timeout: 1h
    max_wal_size: 64GB
    enable_seqscan: off
standby:
  settings: {shared_buffers: 6MB}
database:
  scale: 1
  fillfactor: 90
run:
  start: cold
workload:
- name: main
  clients: 2
  transactions: 4000
  protocol: prepared
  scripts:
  - builtin: simple-update
