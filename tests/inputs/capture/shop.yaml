name: shop
description: a web shop that mostly reads; one transaction in twenty places an order
postgres:
  settings: {shared_buffers: 24MB}
database:
  setup: |
    CREATE TABLE customers (id serial PRIMARY KEY, email text NOT NULL UNIQUE, name text, address text);
    CREATE TABLE products (id serial PRIMARY KEY, category int, price numeric(8,2), stock int, description text);
    CREATE TABLE orders (id bigserial PRIMARY KEY, customer_id int NOT NULL REFERENCES customers,
      placed_at timestamptz DEFAULT now(), status text DEFAULT 'placed');
    CREATE TABLE order_items (id bigserial PRIMARY KEY, order_id bigint NOT NULL REFERENCES orders,
      product_id int NOT NULL REFERENCES products, quantity int);
    INSERT INTO customers (email, name, address)
      SELECT 'user' || g || '@example.com', 'Customer ' || g, repeat('a', 120) FROM generate_series(1, 100000) g;
    INSERT INTO products (category, price, stock, description)
      SELECT g % 500, g % 90 + 0.99, 1000000, repeat('d', 400) FROM generate_series(1, 50000) g;
    INSERT INTO orders (customer_id, status) SELECT 1 + floor(random() * 100000), 'shipped' FROM generate_series(1, 200000) g;
    INSERT INTO order_items (order_id, product_id, quantity)
      SELECT g / 2 + 1, 1 + floor(random() * 50000), 1 FROM generate_series(0, 399999) g;
    CREATE INDEX ON products (category);
    CREATE INDEX ON orders (customer_id);
    CREATE INDEX ON order_items (order_id);
run: {duration: 20s}
workload:
  - clients: 8
    rate: 2000
    protocol: prepared
    scripts:
      - name: product
        weight: 55
        sql: |
          \set p random_zipfian(1, 50000, 1.01)
          SELECT price, description FROM products WHERE id = :p;
      - name: category
        weight: 10
        sql: |
          \set k random_exponential(0, 499, 4)
          SELECT id, price FROM products WHERE category = :k LIMIT 10;
      - name: account
        weight: 30
        sql: |
          \set c random_gaussian(1, 100000, 6)
          SELECT name, address FROM customers WHERE id = :c;
          SELECT o.id, o.placed_at, i.product_id FROM orders o JOIN order_items i ON i.order_id = o.id
            WHERE o.customer_id = :c ORDER BY o.id DESC LIMIT 5;
      - name: checkout
        weight: 5
        sql: |
          \set c random_gaussian(1, 100000, 6)
          \set p random_zipfian(1, 50000, 1.01)
          BEGIN;
          INSERT INTO orders (customer_id) VALUES (:c) RETURNING id \gset
          INSERT INTO order_items (order_id, product_id, quantity) VALUES (:id, :p, 2);
          UPDATE products SET stock = stock - 2 WHERE id = :p;
          COMMIT;
