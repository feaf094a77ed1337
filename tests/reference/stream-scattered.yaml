name: stream-scattered
description: bitmap scans of scattered pages, some of them in the pool, under io_uring
postgres:
  version: 18
  settings:
    shared_buffers: 8MB
    max_connections: 10
    io_method: io_uring
    effective_io_concurrency: 8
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
    CREATE INDEX ON events (kind);
run:
  start: cold
workload:
- name: main
  clients: 1
  transactions: 10
  scripts:
  - sql: |
      SELECT sum(v) FROM events WHERE kind = 3 AND id BETWEEN 1000 AND 31000;
      SELECT sum(v) FROM events WHERE kind = 17 AND id BETWEEN 20000 AND 50000;
      SELECT sum(v) FROM events WHERE kind = 40 AND id BETWEEN 90000 AND 120000;
      SELECT sum(v) FROM events WHERE kind = 28 AND id BETWEEN 70000 AND 100000;
      SELECT sum(v) FROM events WHERE kind = 9 AND id BETWEEN 35000 AND 65000;
