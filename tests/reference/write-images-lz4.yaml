name: write-images-lz4
description: Full-page images of an orders table, its uuid key and a table of counters, compressed with lz4
postgres: {version: 17, settings: {wal_compression: lz4, autovacuum: off, fsync: off, bgwriter_lru_maxpages: 0}}
database:
  setup: |
    CREATE TABLE orders (id int, token uuid, customer int, email text, total numeric(10,2), digest text, status text);
    INSERT INTO orders SELECT g, gen_random_uuid(), (random() * 50000)::int, 'buyer' || g || '@example.org',
        random() * 500, md5(g::text), 'shipped' FROM generate_series(1, 150000) g;
    ALTER TABLE orders ADD PRIMARY KEY (id);
    CREATE INDEX ON orders (token);
    CREATE TABLE counters (id int, hits int, note char(60));
    INSERT INTO counters SELECT g, 0, '' FROM generate_series(1, 150000) g;
    ALTER TABLE counters ADD PRIMARY KEY (id);
run: {start: cold}
workload:
  - name: main
    transactions: 1500
    scripts:
      - sql: |
          \set id random(1, 150000)
          UPDATE orders SET customer = :id WHERE id = :id;
          UPDATE counters SET hits = hits + 1 WHERE id = :id;
