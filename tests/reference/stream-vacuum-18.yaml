# unscored: io.client_backend.normal.hits -- a tenth of them are in the catalogues
name: stream-vacuum-18
description: VACUUM and ANALYZE of a table that is larger than the pool
postgres:
  version: 18
  settings:
    shared_buffers: 16MB
    max_connections: 10
    default_statistics_target: 5
    enable_seqscan: off
    enable_bitmapscan: off
    autovacuum: off
    fsync: off
    jit: off
    bgwriter_lru_maxpages: 0
    max_parallel_workers_per_gather: 0
    checkpoint_timeout: 1h
database:
  setup: |
    CREATE TABLE events (id int PRIMARY KEY, kind int, v int, pad char(200));
    INSERT INTO events SELECT g, g % 50, 0, 'x' FROM generate_series(1, 150000) g;
run:
  start: cold
workload:
- name: main
  clients: 1
  transactions: 1
  scripts:
  - sql: |
      DELETE FROM events WHERE id BETWEEN 30001 AND 120000 AND kind = 7;
      VACUUM events;
      ANALYZE events;
