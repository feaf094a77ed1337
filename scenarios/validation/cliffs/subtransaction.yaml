# scenarios/examples/subtransaction-cliff.yaml, cut down to two cores.
description: writes under savepoints and range reads, with and without a long transaction
postgres:
  settings: {shared_buffers: 256MB, synchronous_commit: off, autovacuum: off}
database:
  setup: |
    CREATE TABLE items (id int PRIMARY KEY, val int NOT NULL) WITH (fillfactor = 50);
    INSERT INTO items SELECT g, 0 FROM generate_series(0, 299999) g;
    CREATE TABLE jobs (id int);
run: {age: 0, duration: 30s} # a slow host needs half of that to use the XIDs that 32 pages cover
workload:
  - name: main
    clients: 8
    threads: 2
    protocol: prepared
    scripts:
      - sql: |
          -- No two clients want the same row.
          \set id random(0, 3749) * 8 + :client_id
          BEGIN;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 0; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 30000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 60000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 90000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 120000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 150000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 180000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 210000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 240000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 270000; RELEASE s;
          COMMIT;
      - sql: |
          \set first random(0, 299500)
          SELECT sum(val) FROM items WHERE id BETWEEN :first AND :first + 499;
  - name: long-transaction
    transactions: 1
    scripts: [{file: ../../examples/overflowing-transaction.sql}]
sweep:
  server:
    "16": {postgres.version: 16}
    17-large: {postgres.version: 17, postgres.settings.subtransaction_buffers: 1024}
  workload.long-transaction.variables.open_ms: [0, 30000]
