# The batch has 70 savepoints and commits at once, so the primary's snapshots soon recover. The
# standby's stay overflowed while any older transaction runs. docs/standby.md has the results.
name: standby-savepoints
description: savepoints and one long transaction on the primary collapse the standby's readers
postgres:
  version: 16
  settings: {shared_buffers: 1GB, autovacuum: off}
machine: {base: default, sockets: 2, cores: 32, threads: 64}
standby: on
database:
  setup: |
    CREATE TABLE items (id int PRIMARY KEY, val int NOT NULL) WITH (fillfactor = 50);
    INSERT INTO items SELECT g, 0 FROM generate_series(0, 199999) g;
    CREATE TABLE jobs (id int);
run: {duration: 1600ms, progress: 50ms}
workload:
  - name: writers
    clients: 16
    threads: 4
    rate: 25000
    protocol: prepared
    scripts:
      - sql: |
          -- No two clients want the same row.
          \set id random(0, 3124) * 16 + :client_id
          BEGIN;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 0; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 50000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 100000; RELEASE s;
          SAVEPOINT s; UPDATE items SET val = val + 1 WHERE id = :id + 150000; RELEASE s;
          COMMIT;
  - name: readers
    server: standby
    clients: 24
    threads: 4
    protocol: prepared
    scripts:
      - sql: |
          \set first random(0, 199980)
          SELECT sum(val) FROM items WHERE id BETWEEN :first AND :first + 19;
  - name: long-transaction
    start_at: 100ms
    transactions: 1
    scripts: [sql: "BEGIN;\nINSERT INTO jobs VALUES (0);\n\\sleep 1300 ms\nCOMMIT;"]
  - name: batch
    start_at: 150ms
    transactions: 1
    variables: {open_ms: 0}
    scripts: [file: overflowing-transaction.sql]
sweep:
  cure:
    none: {}
    few-savepoints: {workload.batch.scripts.0: {sql: INSERT INTO jobs VALUES (1);}}
    17-large: {postgres.version: 17, standby.settings.subtransaction_buffers: 1024}
