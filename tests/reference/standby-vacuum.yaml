name: standby-vacuum
description: replay of index splits, deletions and a VACUUM, then index-only and sequential scans
postgres:
  version: 16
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
    enable_bitmapscan: off
standby:
  settings: {recovery_prefetch: off}
database:
  setup: |
    CREATE TABLE items (id int PRIMARY KEY, tag int NOT NULL, pad char(100) NOT NULL DEFAULT '');
    INSERT INTO items SELECT g, g FROM generate_series(1, 20000) g;
    CREATE INDEX ON items (tag);
run:
  start: cold
workload:
- name: writers
  clients: 1
  transactions: 8000
  protocol: prepared
  scripts:
  - sql: |
      \set id random(1, 20000)
      \set tag random(1, 20000)
      UPDATE items SET tag = :tag WHERE id = :id;
- name: janitor
  start_at: 14s
  clients: 1
  transactions: 1
  protocol: simple
  scripts:
  - sql: |
      DELETE FROM items WHERE id <= 4000;
      VACUUM items;
- name: readers
  server: standby
  start_at: 18s
  clients: 1
  transactions: 20
  protocol: simple
  scripts:
  - sql: |
      SELECT count(*) FROM items WHERE id BETWEEN 5000 AND 6000;
      SELECT max(pad) FROM items;
