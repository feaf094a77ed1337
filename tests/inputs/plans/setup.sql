CREATE TABLE regions (id int PRIMARY KEY, name char(20) NOT NULL DEFAULT '');
CREATE TABLE customers (id int PRIMARY KEY, region int NOT NULL, email text NOT NULL, score int,
                        pad char(80) NOT NULL DEFAULT '');
CREATE TABLE products (id int PRIMARY KEY, price int NOT NULL, title char(100) NOT NULL DEFAULT '');
CREATE TABLE orders (id int PRIMARY KEY, customer int NOT NULL, status int NOT NULL, day int NOT NULL,
                     shop int NOT NULL, total int NOT NULL, note char(40) NOT NULL DEFAULT '');
CREATE TABLE lines (order_id int NOT NULL, line int NOT NULL, product int NOT NULL, qty int NOT NULL);
CREATE TABLE jobs (id int PRIMARY KEY, state int NOT NULL, due int NOT NULL, args char(60) NOT NULL DEFAULT '');
INSERT INTO regions SELECT g FROM generate_series(0, 49) g;
INSERT INTO customers SELECT g, g % 50, 'user' || g, CASE WHEN g % 100 > 0 THEN g * 7 % 1000 END
  FROM generate_series(1, 10000) g;
INSERT INTO products SELECT g, g % 100 FROM generate_series(1, 5000) g;
INSERT INTO orders SELECT g, 1 + g * 7919 % 10000, CASE WHEN g % 200 = 0 THEN 0 ELSE 1 + g % 2 END,
  g / 200, g * 31 % 151, g * 17 % 1009 FROM generate_series(1, 60000) g;
INSERT INTO lines SELECT 1 + g / 3, g % 3, 1 + g * 4999 % 5000, g % 7 FROM generate_series(0, 179999) g;
INSERT INTO jobs SELECT g, CASE WHEN g > 19000 THEN 0 ELSE 2 END, g * 13 % 20000 FROM generate_series(1, 20000) g;
ALTER TABLE lines ADD PRIMARY KEY (order_id, line);
CREATE UNIQUE INDEX customers_email ON customers (email);
CREATE INDEX customers_score ON customers (score DESC);
CREATE INDEX orders_customer ON orders (customer, id);
CREATE INDEX orders_status ON orders (status);
CREATE INDEX orders_day ON orders (day);
CREATE INDEX orders_shop ON orders (shop);
CREATE INDEX orders_total ON orders (total);
CREATE INDEX lines_product ON lines (product);
CREATE INDEX jobs_ready ON jobs (due) WHERE state = 0;
CREATE INDEX jobs_state ON jobs (state, id) INCLUDE (due);
CREATE INDEX customers_lower ON customers (lower(email));
CREATE TABLE visits (site int NOT NULL, at int NOT NULL, seconds int NOT NULL);
INSERT INTO visits SELECT g % 8, g / 8, g % 60 FROM generate_series(0, 39999) g;
CREATE INDEX visits_site ON visits (site, at);
