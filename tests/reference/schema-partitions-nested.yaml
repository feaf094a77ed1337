name: schema-partitions-nested
description: days in range partitions, one of them in lists, with rows that move, ordered scans and a join that prunes
postgres:
  version: 18
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, max_parallel_workers_per_gather: 0}
run: {start: cold}
database:
  setup: |
    CREATE TABLE orders (id bigserial, day date NOT NULL, region text NOT NULL, customer int NOT NULL, note char(60) DEFAULT '')
      PARTITION BY RANGE (day);
    SELECT format('CREATE TABLE orders_%s PARTITION OF orders FOR VALUES FROM (%L) TO (%L)',
                  to_char(d, 'YYYYMMDD'), d::date, (d + interval '10 days')::date)
      FROM generate_series(timestamp '2024-01-01', '2024-02-15', '10 days') d \gexec
    CREATE TABLE orders_new PARTITION OF orders FOR VALUES FROM ('2024-02-20') TO (MAXVALUE) PARTITION BY LIST (region);
    CREATE TABLE orders_eu PARTITION OF orders_new FOR VALUES IN ('de', 'fr');
    CREATE TABLE orders_rest PARTITION OF orders_new DEFAULT;
    INSERT INTO orders (day, region, customer)
      SELECT date '2024-01-01' + g / 1000, (ARRAY['de', 'fr', 'us', 'jp'])[1 + g % 4], g % 7001 FROM generate_series(0, 59999) g;
    ALTER TABLE orders ADD PRIMARY KEY (id, day, region);
    CREATE INDEX ON orders (customer, id);
    CREATE INDEX ON orders (day, id);
    CREATE TABLE picks (k int PRIMARY KEY, id bigint, day date);
    INSERT INTO picks SELECT id / 10, id, day FROM orders WHERE id % 10 = 0;
workload:
  - name: main
    transactions: 2000
    scripts:
      - sql: |
          \set id random(1, 60000)
          \set d (:id - 1) / 1000
          \set c random(0, 7000)
          SELECT note FROM orders WHERE id = :id AND day = date '2024-01-01' + :d;
          SELECT note FROM orders WHERE customer = :c ORDER BY id DESC LIMIT 2;
          SELECT note FROM orders WHERE day < '2024-02-10' ORDER BY day DESC, id DESC LIMIT 5;
          SELECT o.note FROM picks p JOIN orders o ON o.id = p.id AND o.day = p.day WHERE p.k = :c;
          UPDATE orders SET day = '2024-03-05' WHERE id = :id AND day = date '2024-01-01' + :d;
          INSERT INTO orders (day, region, customer) VALUES ('2024-03-06', 'fr', :c);
