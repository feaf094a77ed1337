name: stream-mixed
description: scans that find some pages in the pool, between inserts that extend the table
postgres:
  version: 18
  settings:
    shared_buffers: 48MB
    max_connections: 10
    effective_io_concurrency: 2
    io_combine_limit: 32kB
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
    CREATE TABLE log (v int, pad char(900));
run:
  start: cold
workload:
- name: main
  clients: 1
  transactions: 8
  scripts:
  - sql: |
      \set first random(1, 140000)
      SELECT sum(v) FROM events WHERE id BETWEEN :first AND :first + 3000;
      SELECT sum(v) FROM events;
      INSERT INTO log SELECT g, 'x' FROM generate_series(1, 4000) g;
