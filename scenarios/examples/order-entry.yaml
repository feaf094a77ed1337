name: order-entry
description: the five transactions of a TPC-C-like order-entry system, as plain SQL
postgres:
  settings: {shared_buffers: 64MB}
database:
  # A district has as many orders as customers, and the last 30% of them are not yet delivered.
  variables: {warehouses: 2, items: 100000, customers: 3000}
  setup: |
    CREATE TABLE warehouse (w_id int PRIMARY KEY, w_ytd numeric(12,2), w_tax numeric(4,4),
      w_name varchar(10), w_address char(70));
    CREATE TABLE district (d_w_id int, d_id int, d_ytd numeric(12,2), d_tax numeric(4,4),
      d_next_o_id int, d_name varchar(10), d_address char(70), PRIMARY KEY (d_w_id, d_id));
    CREATE TABLE customer (c_w_id int, c_d_id int, c_id int, c_discount numeric(4,4),
      c_last varchar(16), c_first varchar(16), c_balance numeric(12,2), c_ytd_payment numeric(12,2),
      c_payment_cnt int, c_delivery_cnt int, c_address char(90), c_data varchar(500));
    CREATE TABLE history (h_c_id int, h_d_id int, h_w_id int, h_date timestamp,
      h_amount numeric(6,2), h_data varchar(24));
    CREATE TABLE orders (o_w_id int, o_d_id int, o_id int, o_c_id int, o_carrier_id int,
      o_ol_cnt int, o_entry_d timestamp);
    CREATE TABLE new_order (no_w_id int, no_d_id int, no_o_id int);
    CREATE TABLE order_line (ol_w_id int, ol_d_id int, ol_o_id int, ol_number int, ol_i_id int,
      ol_quantity int, ol_delivery_d timestamp, ol_amount numeric(6,2), ol_dist_info char(24));
    CREATE TABLE item (i_id int, i_price numeric(5,2), i_name varchar(24), i_data varchar(50));
    CREATE TABLE stock (s_w_id int, s_i_id int, s_quantity int, s_ytd int, s_order_cnt int,
      s_dist char(240), s_data varchar(50));

    INSERT INTO warehouse SELECT g, 300000, 0.1, 'house', '' FROM generate_series(1, :warehouses) g;
    INSERT INTO district SELECT g / 10 + 1, g % 10 + 1, 30000, 0.1, :customers + 1, 'district', ''
      FROM generate_series(0, 10 * :warehouses - 1) g;
    INSERT INTO customer SELECT g / :customers / 10 + 1, g / :customers % 10 + 1, g % :customers + 1,
        0.2, 'last' || g % (:customers / 3), 'first' || g % :customers, -10, 10, 1, 0, '',
        repeat('d', 400)
      FROM generate_series(0, 10 * :warehouses * :customers - 1) g;
    INSERT INTO orders SELECT g / :customers / 10 + 1, g / :customers % 10 + 1, g % :customers + 1,
        g * 7 % :customers + 1, CASE WHEN g % :customers < :customers * 7 / 10 THEN 1 END, 10, now()
      FROM generate_series(0, 10 * :warehouses * :customers - 1) g;
    INSERT INTO new_order SELECT g / (:customers * 3) + 1, g / (:customers * 3 / 10) % 10 + 1,
        :customers * 7 / 10 + g % (:customers * 3 / 10) + 1
      FROM generate_series(0, 3 * :warehouses * :customers - 1) g;
    INSERT INTO order_line SELECT g / :customers / 100 + 1, g / :customers / 10 % 10 + 1,
        g / 10 % :customers + 1, g % 10 + 1, g::bigint * 7919 % :items + 1, 5, now(), 12.5, ''
      FROM generate_series(0, 100 * :warehouses * :customers - 1) g;
    INSERT INTO item SELECT g, g % 100 + 1.5, repeat('n', 18), repeat('d', 38)
      FROM generate_series(1, :items) g;
    INSERT INTO stock SELECT g / :items + 1, g % :items + 1, 10 + g % 91, 0, 0, '', repeat('d', 38)
      FROM generate_series(0, :warehouses * :items - 1) g;

    ALTER TABLE customer ADD PRIMARY KEY (c_w_id, c_d_id, c_id);
    ALTER TABLE orders ADD PRIMARY KEY (o_w_id, o_d_id, o_id);
    ALTER TABLE new_order ADD PRIMARY KEY (no_w_id, no_d_id, no_o_id);
    ALTER TABLE order_line ADD PRIMARY KEY (ol_w_id, ol_d_id, ol_o_id, ol_number);
    ALTER TABLE item ADD PRIMARY KEY (i_id);
    ALTER TABLE stock ADD PRIMARY KEY (s_w_id, s_i_id);
    CREATE INDEX ON customer (c_w_id, c_d_id, c_last, c_first);
    CREATE UNIQUE INDEX ON orders (o_w_id, o_d_id, o_c_id, o_id);
run: {start: cold}
workload:
  - name: terminals
    clients: 2
    transactions: 5000
    protocol: prepared
    variables: {warehouses: 2, items: 100000, customers: 3000}
    scripts:
      - name: new-order
        weight: 45
        sql: |
          \set w random(1, :warehouses)
          \set d random(1, 10)
          \set c (random(0, 1023) | random(1, :customers)) % :customers + 1
          \set lines random(5, 15)
          -- Line n is for item first + n * step, so that all clients lock stock in one order.
          \set step random(1, :items / 32)
          \set first (random(0, 8191) | random(1, :items)) % (:items - 15 * :step)
          BEGIN;
          SELECT c_discount, c_last, w_tax FROM customer JOIN warehouse ON w_id = c_w_id
            WHERE w_id = :w AND c_d_id = :d AND c_id = :c;
          UPDATE district SET d_next_o_id = d_next_o_id + 1 WHERE d_w_id = :w AND d_id = :d
            RETURNING d_next_o_id - 1 AS o \gset
          INSERT INTO orders VALUES (:w, :d, :o, :c, NULL, :lines, now());
          INSERT INTO new_order VALUES (:w, :d, :o);
          WITH taken AS (
            UPDATE stock SET s_ytd = s_ytd + 5, s_order_cnt = s_order_cnt + 1,
                s_quantity = s_quantity + CASE WHEN s_quantity < 15 THEN 86 ELSE -5 END
              FROM (SELECT n FROM generate_series(1, 15) n LIMIT :lines) line
              WHERE s_w_id = :w AND s_i_id = :first + n * :step
              RETURNING n, s_i_id)
          INSERT INTO order_line SELECT :w, :d, :o, n, i_id, 5, NULL, 5 * i_price, ''
            FROM taken JOIN item ON i_id = s_i_id;
          COMMIT;
      - name: payment
        weight: 43
        sql: |
          \set w random(1, :warehouses)
          \set d random(1, 10)
          \set c (random(0, 1023) | random(1, :customers)) % :customers + 1
          \set amount random(1, 5000)
          BEGIN;
          UPDATE warehouse SET w_ytd = w_ytd + :amount WHERE w_id = :w RETURNING w_name, w_address;
          UPDATE district SET d_ytd = d_ytd + :amount WHERE d_w_id = :w AND d_id = :d
            RETURNING d_name, d_address;
          \if random(1, 100) <= 60
            \set last :c % (:customers / 3)
            SELECT c_id AS c FROM customer WHERE c_w_id = :w AND c_d_id = :d
              AND c_last = 'last' || :last ORDER BY c_first OFFSET 1 LIMIT 1 \gset
          \endif
          UPDATE customer SET c_balance = c_balance - :amount,
              c_ytd_payment = c_ytd_payment + :amount, c_payment_cnt = c_payment_cnt + 1
            WHERE c_w_id = :w AND c_d_id = :d AND c_id = :c RETURNING c_first, c_address, c_balance;
          INSERT INTO history VALUES (:c, :d, :w, now(), :amount, 'house    district');
          COMMIT;
      - name: order-status
        weight: 4
        sql: |
          \set w random(1, :warehouses)
          \set d random(1, 10)
          \set c (random(0, 1023) | random(1, :customers)) % :customers + 1
          SELECT c_balance, c_first, c_last FROM customer
            WHERE c_w_id = :w AND c_d_id = :d AND c_id = :c;
          SELECT o_id, o_entry_d, o_carrier_id, ol_i_id, ol_quantity, ol_amount, ol_delivery_d
            FROM (SELECT * FROM orders WHERE o_w_id = :w AND o_d_id = :d AND o_c_id = :c
                    ORDER BY o_id DESC LIMIT 1) latest
            JOIN order_line ON (ol_w_id, ol_d_id, ol_o_id) = (o_w_id, o_d_id, o_id);
      - name: delivery
        weight: 4
        sql: |
          \set w random(1, :warehouses)
          \set carrier random(1, 10)
          WITH oldest AS (
            DELETE FROM new_order USING generate_series(1, 10) d, LATERAL (
                SELECT no_o_id AS id FROM new_order WHERE no_w_id = :w AND no_d_id = d
                  ORDER BY no_o_id LIMIT 1 FOR UPDATE SKIP LOCKED) waiting
              WHERE no_w_id = :w AND no_d_id = d AND no_o_id = id RETURNING d, id),
          sent AS (
            UPDATE orders SET o_carrier_id = :carrier FROM oldest
              WHERE o_w_id = :w AND o_d_id = d AND o_id = id RETURNING d, id, o_c_id),
          lines AS (
            UPDATE order_line SET ol_delivery_d = now() FROM sent
              WHERE ol_w_id = :w AND ol_d_id = d AND ol_o_id = id RETURNING d, o_c_id, ol_amount)
          UPDATE customer SET c_balance = c_balance + total, c_delivery_cnt = c_delivery_cnt + 1
            FROM (SELECT d, o_c_id, sum(ol_amount) AS total FROM lines GROUP BY d, o_c_id) owed
            WHERE c_w_id = :w AND c_d_id = d AND c_id = o_c_id;
      - name: stock-level
        weight: 4
        sql: |
          \set w random(1, :warehouses)
          \set d random(1, 10)
          \set threshold random(10, 20)
          SELECT d_next_o_id AS next FROM district WHERE d_w_id = :w AND d_id = :d \gset
          SELECT count(DISTINCT s_i_id) FROM order_line JOIN stock ON s_i_id = ol_i_id
            WHERE ol_w_id = :w AND ol_d_id = :d AND ol_o_id BETWEEN :next - 20 AND :next - 1
              AND s_w_id = :w AND s_quantity < :threshold;
