name: write-minimal
description: Under wal_level = minimal, a small new table is logged whole at commit and a large one is synced
postgres: {version: 17, settings: {wal_level: minimal, max_wal_senders: 0, autovacuum: off, bgwriter_lru_maxpages: 0}}
database:
  setup: |
    CREATE TABLE small (id int PRIMARY KEY, n int);
    CREATE TABLE large (id int, note char(200));
run: {start: cold}
workload:
  - name: main
    transactions: 12
    scripts:
      - sql: |
          BEGIN;
          TRUNCATE small, large;
          INSERT INTO small SELECT g, 0 FROM generate_series(1, 20000) g;
          INSERT INTO large SELECT g, '' FROM generate_series(1, 15000) g;
          COMMIT;
          UPDATE small SET n = 1 WHERE id <= 500;
