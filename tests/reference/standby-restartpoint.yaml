name: standby-restartpoint
description: a restartpoint moves minRecoveryPoint, after which readers can hint; rollbacks and multixacts with an updater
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
    enable_bitmapscan: off
standby:
  settings: {recovery_prefetch: off}
database:
  setup: |
    CREATE TABLE items (id int PRIMARY KEY, val int NOT NULL) WITH (fillfactor = 30);
    INSERT INTO items SELECT g, 0 FROM generate_series(1, 50000) g;
run:
  start: cold
workload:
- name: writers
  clients: 1
  transactions: 2500
  protocol: prepared
  scripts:
  - sql: |
      \set a random(1, 50000)
      \set b random(1, 50000)
      BEGIN;
      SELECT 1 FROM items WHERE id = :a FOR KEY SHARE;
      SAVEPOINT s;
      UPDATE items SET val = val + 1 WHERE id = :a;
      COMMIT;
      BEGIN;
      UPDATE items SET val = val + 1 WHERE id = :b;
      ROLLBACK;
- name: checkpoint
  start_at: 14s
  clients: 1
  transactions: 1
  protocol: simple
  scripts:
  - sql: CHECKPOINT;
- name: restartpoint
  server: standby
  start_at: 16s
  clients: 1
  transactions: 1
  protocol: simple
  scripts:
  - sql: CHECKPOINT;
- name: readers
  server: standby
  start_at: 18s
  clients: 1
  transactions: 3000
  protocol: prepared
  scripts:
  - sql: |
      \set first random(1, 49901)
      \set last :first + 99
      SELECT sum(val) FROM items WHERE id BETWEEN :first AND :last;
