name: standby-mixed
description: replay of random inserts, rollbacks, upserts and deletes, then range and sequential scans
postgres:
  version: 18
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
    enable_bitmapscan: off
standby:
  settings: {shared_buffers: 4MB, recovery_prefetch: off}
database:
  setup: |
    CREATE TABLE events (id bigserial PRIMARY KEY, tag int NOT NULL, pad char(200) NOT NULL DEFAULT '');
    INSERT INTO events (tag) SELECT g * 9 FROM generate_series(1, 40000) g;
    CREATE INDEX ON events (tag);
    CREATE TABLE totals (id int PRIMARY KEY, n int NOT NULL);
    INSERT INTO totals SELECT g, 0 FROM generate_series(1, 2000) g;
run:
  start: cold
workload:
- name: writers
  clients: 1
  transactions: 6000
  protocol: prepared
  scripts:
  - sql: |
      \set tag random(1, 370000)
      \set id random(1, 4000)
      \set old random(1, 10000)
      \set luck random(1, 5)
      BEGIN;
      INSERT INTO events (tag) VALUES (:tag);
      INSERT INTO totals VALUES (:id, 1) ON CONFLICT (id) DO UPDATE SET n = totals.n + 1;
      DELETE FROM events WHERE id = :old;
      \if :luck = 1
      ROLLBACK;
      \else
      COMMIT;
      \endif
- name: readers
  server: standby
  start_at: 14s
  clients: 1
  transactions: 20
  protocol: simple
  scripts:
  - sql: |
      \set low random(1, 350000)
      SELECT max(pad) FROM events WHERE tag BETWEEN :low AND :low + 5000;
      SELECT sum(n) FROM totals;
      SELECT max(pad) FROM events;
