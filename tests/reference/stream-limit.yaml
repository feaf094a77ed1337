name: stream-limit
description: a scan that stops early has read ahead all the same
postgres:
  version: 18
  settings:
    shared_buffers: 8MB
    max_connections: 10
    synchronize_seqscans: off
    io_combine_limit: 64kB
    enable_indexscan: off
    enable_seqscan: off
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
  transactions: 1500
  scripts:
  - sql: |
      \set first random(1, 140000)
      SELECT v FROM events WHERE id BETWEEN :first AND :first + 5000 LIMIT 700;
