name: io-method
description: scans of data that outgrows memory, on 16, on 17, and on 18 under each io_method
postgres:
  settings: {shared_buffers: 64MB, max_connections: 10, max_parallel_workers_per_gather: 0}
# Memory is scaled down with the data, to keep the run short.
machine: {base: default, memory: 192MB}
database:
  setup: |
    CREATE TABLE orders (id int, customer int, total int, note char(900));
    INSERT INTO orders SELECT g, g % 10007, 1, 'x' FROM generate_series(1, 2000000) g;
    CREATE INDEX ON orders (customer);
    CREATE TABLE visits (id int, seconds int, page char(400));
    INSERT INTO visits SELECT g, 1, 'x' FROM generate_series(1, 600000) g;
run: {start: cold, duration: 3s}
workload:
  - name: lookups # a bitmap scan of 200 scattered pages
    clients: 2
    scripts:
      - sql: |
          \set customer random(0, 10006)
          SELECT sum(total) FROM orders WHERE customer = :customer;
  - name: report # a sequential scan of 260 MB
    scripts:
      - sql: SELECT sum(seconds) FROM visits;
sweep:
  machine.storage: [datacentre-nvme, cloud-block]
  server:
    "16": {postgres.version: 16}
    "17": {postgres.version: 17}
    18 sync: {io_method: sync}
    18 worker: {io_method: worker}
    18 worker x 16: {io_method: worker, io_workers: 16}
    18 io_uring: {io_method: io_uring}
