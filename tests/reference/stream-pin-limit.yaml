name: stream-pin-limit
description: a small share of pins keeps the reads of a scan below io_combine_limit
postgres:
  version: 18
  settings:
    shared_buffers: 16MB
    io_method: sync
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
  transactions: 4
  scripts:
  - sql: |
      SELECT sum(v) FROM events;
