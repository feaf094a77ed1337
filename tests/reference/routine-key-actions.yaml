name: routine-key-actions
description: deletes that cascade through two tables and set a third's key to null, and a deferred key
postgres:
  version: 17
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database:
  setup: |
    CREATE TABLE orders (id int PRIMARY KEY);
    CREATE TABLE lines (id int PRIMARY KEY, order_id int NOT NULL REFERENCES orders ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED);
    CREATE TABLE picks (line_id int REFERENCES lines ON DELETE CASCADE);
    CREATE TABLE notes (id int PRIMARY KEY, order_id int REFERENCES orders ON DELETE SET NULL) WITH (fillfactor = 80);
    INSERT INTO orders SELECT generate_series(0, 9999);
    INSERT INTO lines SELECT g, g / 3 FROM generate_series(0, 29999) g;
    INSERT INTO picks SELECT generate_series(0, 29999);
    INSERT INTO notes SELECT g, g FROM generate_series(0, 9999) g;
    CREATE INDEX ON lines (order_id);
    CREATE INDEX ON picks (line_id);
    CREATE INDEX ON notes (order_id);
workload:
  - name: main
    clients: 1
    transactions: 2000
    protocol: prepared
    scripts:
      - sql: |
          \set o random(0, 9999)
          \set l :o * 3
          DELETE FROM orders WHERE id = :o;
          BEGIN;
          INSERT INTO lines VALUES (:l, :o);
          INSERT INTO orders VALUES (:o);
          COMMIT;
