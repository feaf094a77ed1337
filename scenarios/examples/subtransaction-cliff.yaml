name: subtransaction-cliff
description: one long transaction overflows every snapshot, and readers queue for pg_subtrans
postgres:
  settings: {shared_buffers: 1GB}
machine: {base: default, sockets: 2, cores: 32, threads: 64}
database:
  setup: |
    CREATE TABLE items (id int PRIMARY KEY, val int NOT NULL) WITH (fillfactor = 50);
    INSERT INTO items SELECT g, 0 FROM generate_series(0, 1199999) g;
    CREATE TABLE jobs (id int);
run: {duration: 1700ms, progress: 50ms}
workload:
  - name: writers
    clients: 24
    threads: 4
    protocol: prepared
    scripts:
      - sql: |
          -- No two clients want the same row.
          \set id random(0, 4999) * 24 + :client_id
          BEGIN;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 0; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 120000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 240000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 360000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 480000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 600000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 720000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 840000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 960000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 1080000; RELEASE s;
          COMMIT;
  - name: readers
    clients: 36
    threads: 4
    protocol: prepared
    scripts:
      - sql: |
          \set first random(0, 1199980)
          SELECT sum(val) FROM items WHERE id BETWEEN :first AND :first + 19;
  - name: long-transaction
    start_at: 150ms
    transactions: 1
    variables: {open_ms: 1400}
    scripts: [{file: overflowing-transaction.sql}]
sweep:
  server:
    "16": {postgres.version: 16}
    17-large: {postgres.version: 17, postgres.settings.subtransaction_buffers: 1024}
