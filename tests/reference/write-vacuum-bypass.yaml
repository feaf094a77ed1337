name: write-vacuum-bypass
description: Frequent VACUUMs, which scan the two indexes only once 2% of the pages have dead items
postgres: {version: 17, settings: {autovacuum: off, fsync: off, bgwriter_lru_maxpages: 0}}
database:
  setup: |
    CREATE TABLE parts (id int, batch int, note char(100));
    INSERT INTO parts SELECT g, g, '' FROM generate_series(1, 120000) g;
    ALTER TABLE parts ADD PRIMARY KEY (id);
    CREATE INDEX ON parts (batch);
run: {start: cold}
workload:
  - name: main
    transactions: 300
    scripts:
      - sql: |
          \set id random(1, 120000)
          DELETE FROM parts WHERE id = :id;
          VACUUM parts;
