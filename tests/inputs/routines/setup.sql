CREATE TABLE items (id int PRIMARY KEY, val int NOT NULL CHECK (val < 1000), name text, note text);
CREATE TABLE log (n serial PRIMARY KEY, what text, val int);
CREATE TABLE parts (id int PRIMARY KEY, item int DEFAULT 1 REFERENCES items ON DELETE SET DEFAULT ON UPDATE CASCADE,
                    whole int REFERENCES parts ON DELETE CASCADE);
CREATE TABLE late (item int REFERENCES items DEFERRABLE INITIALLY DEFERRED);
CREATE FUNCTION twice(x int) RETURNS int LANGUAGE sql IMMUTABLE RETURN x * 2;
CREATE FUNCTION label(n int, prefix text DEFAULT 'item ') RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF n > 90 THEN prefix := 'late '; ELSIF n < 0 THEN RAISE 'negative'; END IF;
    RETURN prefix || n;
END $$;
INSERT INTO items SELECT g, twice(g), label(g) FROM generate_series(1, 100) g;
INSERT INTO parts SELECT g, 50, nullif(g - 1, 0) FROM generate_series(1, 300) g;

CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.val < 0 THEN RETURN NULL; END IF;
    NEW.name := coalesce(NEW.name, TG_ARGV[0]);
    INSERT INTO log (what, val) VALUES (TG_OP, NEW.val);
    RETURN NEW;
END $$;
CREATE TRIGGER guard BEFORE INSERT OR UPDATE ON items FOR EACH ROW WHEN (NEW.id > 1000) EXECUTE FUNCTION guard('unnamed');

CREATE FUNCTION factorial_of(int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE n ALIAS FOR $1;
BEGIN
    IF n <= 1 THEN RETURN 1; END IF;
    RETURN n * factorial_of(n - 1);
END $$;
CREATE FUNCTION evens(upto int) RETURNS TABLE (id int, name text) LANGUAGE plpgsql AS $$
BEGIN
    id := 0; name := 'none';
    RETURN NEXT;
    RETURN QUERY SELECT i.id, i.name FROM items i WHERE i.id <= upto AND i.id % 2 = 0;
    RETURN;
END $$;
CREATE FUNCTION val_of(wanted int) RETURNS int LANGUAGE sql STABLE STRICT AS 'SELECT val FROM items WHERE id = wanted';
CREATE FUNCTION clone(source int) RETURNS int LANGUAGE sql AS $$
    INSERT INTO items VALUES (source + 200, 0);
    SELECT 1;
$$;
CREATE FUNCTION size_of(name text, OUT n bigint) LANGUAGE plpgsql AS $$
BEGIN EXECUTE 'SELECT count(*) FROM ' || quote_ident(name) INTO n; END $$;
CREATE PROCEDURE add_one(INOUT n int) LANGUAGE plpgsql AS $$ BEGIN n := n + 1; RETURN; END $$;

-- Nothing reaches these.
CREATE FUNCTION unused() RETURNS void LANGUAGE plpgsql AS $$
DECLARE c CURSOR FOR SELECT 1; BEGIN OPEN c; END $$;
CREATE FUNCTION forever(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN forever(n + 1); END $$;
