name: standby-checksums
description: with checksums the hints of readers dirty nothing, and go when their pages are evicted
postgres:
  version: 18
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
    enable_bitmapscan: off
standby:
  settings: {shared_buffers: 4MB, recovery_prefetch: off}
database:
  setup: |
    CREATE TABLE items (id int PRIMARY KEY, val int NOT NULL, pad char(300) NOT NULL DEFAULT '');
run:
  start: cold
workload:
- name: loader
  clients: 1
  transactions: 1500
  protocol: prepared
  scripts:
  - sql: |
      INSERT INTO items SELECT coalesce((SELECT max(id) FROM items), 0) + g, 0 FROM generate_series(1, 20) g;
- name: readers
  server: standby
  start_at: 3s
  clients: 1
  transactions: 12000
  protocol: prepared
  scripts:
  - sql: |
      \set id random(1, 30000)
      SELECT val FROM items WHERE id = :id;
