# scenarios/examples/multixact-cliff.yaml, cut down to two cores.
description: foreign-key checks, with and without a long transaction that shares the parent rows
postgres:
  settings: {shared_buffers: 256MB, synchronous_commit: off, autovacuum: off}
database:
  setup: |
    CREATE TABLE customers (id int PRIMARY KEY);
    INSERT INTO customers SELECT g FROM generate_series(1, 30000) g;
    CREATE TABLE orders (customer int NOT NULL REFERENCES customers);
run: {age: 0, duration: 15s}
workload:
  - name: orders
    clients: 8
    threads: 2
    scripts:
      - sql: |
          \set customer random(1, 30000)
          INSERT INTO orders VALUES (:customer);
  - name: long-transaction
    transactions: 1
    scripts:
      - sql: |
          BEGIN;
          INSERT INTO orders SELECT g FROM generate_series(1, 30000) g;
          \sleep :open_ms ms
          COMMIT;
sweep:
  server:
    "16": {postgres.version: 16}
    17-large:
      postgres.version: 17
      postgres.settings.multixact_offset_buffers: 1024
      postgres.settings.multixact_member_buffers: 1024
  workload.long-transaction.variables.open_ms: [0, 14000]
