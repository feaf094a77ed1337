CREATE TABLE items (id int PRIMARY KEY, val int NOT NULL, pad char(80)) WITH (fillfactor = 80);
INSERT INTO items SELECT g, g % 10, '' FROM generate_series(1, 20000) g;
CREATE TABLE stock (shop int, item int, amount int, PRIMARY KEY (shop, item)) WITH (fillfactor = 80);
INSERT INTO stock SELECT g / 100, g % 100, g FROM generate_series(0, 19999) g;
CREATE TABLE orders (id serial, item int, code text, pad char(80));
INSERT INTO orders (item, code, pad) SELECT g % 2000 + 1, 'c' || g, '' FROM generate_series(1, 20000) g;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (item);
CREATE UNIQUE INDEX ON orders (code);
CREATE TABLE log (id bigserial, val int, note text);
CREATE SEQUENCE tickets START 100 INCREMENT 10;
SELECT format('CREATE TABLE t_%1$s (k int PRIMARY KEY, v int); INSERT INTO t_%1$s VALUES (0, %1$s)', g)
FROM generate_series(0, 3) g \gexec
