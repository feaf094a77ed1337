name: multixact-cliff
description: one long transaction shares the parent rows, and every foreign-key check reads an old multixact
postgres:
  settings: {shared_buffers: 1GB, synchronous_commit: off}
machine: {base: default, sockets: 2, cores: 32, threads: 64}
database:
  setup: |
    CREATE TABLE customers (id int PRIMARY KEY);
    INSERT INTO customers SELECT g FROM generate_series(1, 30000) g;
    CREATE TABLE orders (customer int NOT NULL REFERENCES customers);
run: {duration: 1300ms, progress: 50ms}
workload:
  - name: orders
    clients: 68
    threads: 8
    scripts:
      - sql: |
          \set customer random(1, 30000)
          INSERT INTO orders VALUES (:customer);
  # A bulk load, whose checks lock every customer FOR KEY SHARE until it commits.
  - name: long-transaction
    start_at: 100ms
    transactions: 1
    scripts:
      - sql: |
          BEGIN;
          INSERT INTO orders SELECT g FROM generate_series(1, 30000) g;
          \sleep 500 ms
          COMMIT;
sweep:
  server:
    "16": {postgres.version: 16}
    17-large:
      postgres.version: 17
      postgres.settings.multixact_offset_buffers: 1024
      postgres.settings.multixact_member_buffers: 1024
