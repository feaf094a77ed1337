name: slru-size
description: multixact cache size under a linear search, banks with one lock, and bank locks
postgres:
  version: 16
  settings: {synchronous_commit: off}
machine: {base: default, sockets: 2, cores: 32, threads: 64}
database:
  setup: |
    CREATE TABLE items (id int PRIMARY KEY, val int NOT NULL) WITH (fillfactor = 25);
    INSERT INTO items SELECT g, 0 FROM generate_series(1, 50000) g;
run: {duration: 3200ms}
workload:
  - name: long-transaction
    transactions: 1
    scripts:
      - sql: |
          BEGIN;
          SELECT id FROM items FOR KEY SHARE;
          \sleep 3200 ms
          COMMIT;
  # Each update of a locked row makes a multixact: 49 pages of offsets and 123 of members in all.
  - name: writers
    start_at: 100ms
    clients: 8
    threads: 4
    transactions: 12500
    protocol: prepared
    scripts:
      - sql: |
          \set id random(1, 50000)
          UPDATE items SET val = val + 1 WHERE id = :id;
  # They read those multixacts at every visit to an old version. The result is group.readers.tps.
  - name: readers
    start_at: 3s
    clients: 56
    threads: 8
    protocol: prepared
    scripts:
      - sql: |
          \set first random(1, 49991)
          SELECT sum(val) FROM items WHERE id BETWEEN :first AND :first + 9;
sweep:
  design:
    linear: {}
    banks: {postgres.mechanisms.slru_lookup: banks}
    bank-locks: {postgres.mechanisms.slru_lookup: banks, postgres.mechanisms.slru_lock: bank}
  slots:
    16: {postgres.mechanisms.slru_pages: {multixact_offset: 16, multixact_member: 16}}
    64: {postgres.mechanisms.slru_pages: {multixact_offset: 64, multixact_member: 64}}
    256: {postgres.mechanisms.slru_pages: {multixact_offset: 256, multixact_member: 256}}
    1024: {postgres.mechanisms.slru_pages: {multixact_offset: 1024, multixact_member: 1024}}
    4096: {postgres.mechanisms.slru_pages: {multixact_offset: 4096, multixact_member: 4096}}
    16384: {postgres.mechanisms.slru_pages: {multixact_offset: 16384, multixact_member: 16384}}
