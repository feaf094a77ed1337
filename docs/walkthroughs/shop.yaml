# Drafted by `pgsim capture` from 15.2 s of a PostgreSQL 17.10 server.
#
# a second     server   draft  off by
# -----------  ------  ------  ------
# hits          15914   16634     +5%
# reads          2820    2659     -6%
# WAL records    1249    1209     -3%
# WAL bytes    460335  207323    -55%
# XIDs          99.36   99.73     +0%
# WAL fsyncs    98.37   102.1     +4%
#
# Seen:
#
# * 2572 transactions a second, with a hit ratio of 84.9%
# * 9 connections, of which 0.2 active on average
# * 18% of active time in CPU
# * 68% of active time in IO:WalSync
# * 14% of active time in LWLock:WALWrite
# * slru.multixact_member.blks_hit: 2.563 a second
# * slru.multixact_offset.blks_hit: 2.563 a second
# * slru.transaction.blks_hit: 256.3 a second
#
# Guessed:
#
# * Which statements share a transaction, their order, and all their
#   values.
# * The rows, from each column's width and count of distinct values.
# * Which keys are hot, so that each table is read as often as on the
#   server.
# * The machine. Give it by its data sheet, or measure it with `pgsim
#   calibrate`.
name: captured
traffic: 1
data: 1
postgres:
  version: 17
  settings:
    data_checksums: "off"
    max_connections: "100"
    max_wal_size: "1GB"
    min_wal_size: "80MB"
    shared_buffers: "24MB"
machine:
  base: default
database:
  variables:
    n_products: 50000
    n_order_items: 402278
    n_orders: 202278
    n_customers: 100000
  setup: |
    CREATE SEQUENCE next_products_id; SELECT setval('next_products_id', :n_products);
    CREATE SEQUENCE next_order_items_id; SELECT setval('next_order_items_id', :n_order_items);
    CREATE SEQUENCE next_orders_id; SELECT setval('next_orders_id', :n_orders);
    CREATE SEQUENCE next_customers_id; SELECT setval('next_customers_id', :n_customers);

    -- Rows: 50000. Pages on the server: 2819.
    CREATE TABLE products (
      id int DEFAULT nextval('next_products_id'),
      category int,
      price numeric(20, 2),
      stock int,
      description text
    ) WITH (fillfactor = 100);
    INSERT INTO products SELECT
      (g + 1),
      (g % 500 + 1),
      1,
      1,
      repeat('x', 400)
    FROM generate_series(0, :n_products - 1) g;
    CREATE UNIQUE INDEX products_pkey ON products (id) WITH (fillfactor = 90);
    CREATE INDEX products_category_idx ON products (category) WITH (fillfactor = 90);

    -- Rows: 402278. Pages on the server: 2566.
    CREATE TABLE order_items (
      id bigint DEFAULT nextval('next_order_items_id'),
      order_id bigint,
      product_id int,
      quantity int
    ) WITH (fillfactor = 100);
    INSERT INTO order_items SELECT
      (g + 1),
      (g / ((:n_order_items - 1) / :n_orders + 1) + 1),
      (g % :n_products + 1),
      1
    FROM generate_series(0, :n_order_items - 1) g;
    CREATE UNIQUE INDEX order_items_pkey ON order_items (id) WITH (fillfactor = 90);
    CREATE INDEX order_items_order_id_idx ON order_items (order_id) WITH (fillfactor = 90);

    -- Rows: 202278. Pages on the server: 1491.
    CREATE TABLE orders (
      id bigint DEFAULT nextval('next_orders_id'),
      customer_id int,
      placed_at timestamptz DEFAULT now(),
      status text DEFAULT repeat('x', 7)
    ) WITH (fillfactor = 100);
    INSERT INTO orders SELECT
      (g + 1),
      (g % :n_customers + 1),
      now(),
      repeat('x', 7)
    FROM generate_series(0, :n_orders - 1) g;
    CREATE UNIQUE INDEX orders_pkey ON orders (id) WITH (fillfactor = 90);
    CREATE INDEX orders_customer_id_idx ON orders (customer_id) WITH (fillfactor = 90);

    -- Rows: 100000. Pages on the server: 2428.
    CREATE TABLE customers (
      id int DEFAULT nextval('next_customers_id'),
      email text,
      name text,
      address text
    ) WITH (fillfactor = 100);
    INSERT INTO customers SELECT
      (g + 1),
      lpad((g + 1)::text, 20, '0'),
      repeat('x', 13),
      repeat('x', 120)
    FROM generate_series(0, :n_customers - 1) g;
    CREATE UNIQUE INDEX customers_pkey ON customers (id) WITH (fillfactor = 90);
    CREATE UNIQUE INDEX customers_email_key ON customers (email) WITH (fillfactor = 51);
    ALTER TABLE order_items ADD FOREIGN KEY (order_id) REFERENCES orders (id);
    ALTER TABLE order_items ADD FOREIGN KEY (product_id) REFERENCES products (id);
    ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers (id);
run:
  duration: 15s
workload:
  - name: main
    clients: 9
    threads: 3
    rate: 2006
    protocol: prepared
    variables:
      skew_products_id: 29.6
      skew_customers_id: 5.5
      skew_products_category: 47.2
    scripts:
      - name: "read orders"
        weight: 29549
        sql: |
          \set customers_id greatest(1, int(:n_customers / (1 + :skew_customers_id * (1e9 / random(1, 1000000000) - 1))))
          SELECT o.id, o.placed_at, i.product_id FROM orders o JOIN order_items i ON i.order_id = o.id WHERE o.customer_id = :customers_id ORDER BY o.id DESC LIMIT 3;
          SELECT name, address FROM customers WHERE id = :customers_id;
      - name: "read products"
        weight: 55137
        sql: |
          -- The pages that the server touched and the statements here do not.
          /* pgsim:
            cpu: 0us
            pages:
              "order_items":
                - {count: 0.003764, hot: {pages: 1.2%, accesses: 100%}}
                - {count: 0.04478, hot: {pages: 35.7%, accesses: 100%}}
                - {count: 0.05842, hot: {pages: 93.7%, accesses: 100%}}
                - {count: 0.04833}
              "order_items_order_id_idx":
                - {count: 0.2919, leaves: on}
          */ SELECT 1;
          \set products_id greatest(1, int(:n_products / (1 + :skew_products_id * (1e9 / random(1, 1000000000) - 1))))
          SELECT price, description FROM products WHERE id = :products_id;
      - name: "read products"
        weight: 10359
        sql: |
          \set products_category greatest(1, int(500 / (1 + :skew_products_category * (1e9 / random(1, 1000000000) - 1))))
          SELECT id, price FROM products WHERE category = :products_category LIMIT 10;
      - name: "write products"
        weight: 4957
        sql: |
          BEGIN;
          \set products_id greatest(1, int(:n_products / (1 + :skew_products_id * (1e9 / random(1, 1000000000) - 1))))
          UPDATE products SET stock = stock - 1 WHERE id = :products_id;
          \set customers_id greatest(1, int(:n_customers / (1 + :skew_customers_id * (1e9 / random(1, 1000000000) - 1))))
          \set got1_id 1
          INSERT INTO orders (customer_id) VALUES (:customers_id) RETURNING id \aset got1_
          INSERT INTO order_items (order_id, product_id, quantity) VALUES (:got1_id, :products_id, 1);
          COMMIT;
