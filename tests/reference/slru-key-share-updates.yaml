name: slru-key-share-updates
description: updates of rows that a long transaction has locked FOR KEY SHARE
postgres:
  version: 16
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database:
  setup: |
    CREATE TABLE items (id int PRIMARY KEY, val int NOT NULL) WITH (fillfactor = 50);
    INSERT INTO items SELECT g, 0 FROM generate_series(1, 5000) g;
workload:
  - name: holder
    transactions: 1
    clients: 1
    scripts:
      - sql: |
          BEGIN;
          SELECT val FROM items WHERE id BETWEEN 1 AND 5000 FOR KEY SHARE;
          \sleep 6 s
          COMMIT;
  - name: main
    clients: 1
    transactions: 8000
    rate: 2000
    protocol: prepared
    scripts:
      - sql: |
          \set id random(1, 5000)
          \set other random(1, 5000)
          UPDATE items SET val = val + 1 WHERE id = :id;
          SELECT val FROM items WHERE id = :other;
