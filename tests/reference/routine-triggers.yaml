name: routine-triggers
description: a BEFORE trigger stamps each row, and an AFTER trigger audits inserts, updates and deletes
postgres:
  version: 17
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database:
  setup: |
    CREATE TABLE items (id int PRIMARY KEY, stock int NOT NULL, name text, updated_at timestamptz NOT NULL) WITH (fillfactor = 80);
    CREATE TABLE audit (id bigserial PRIMARY KEY, tbl text, op text, old_row jsonb, new_row jsonb, at timestamptz DEFAULT now());
    CREATE TABLE batches (n serial PRIMARY KEY);
    CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.updated_at := now(); RETURN NEW; END $$;
    CREATE TRIGGER a_touch BEFORE INSERT OR UPDATE ON items FOR EACH ROW EXECUTE FUNCTION touch();
    CREATE FUNCTION audited() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      IF TG_OP = 'DELETE' THEN
        INSERT INTO audit (tbl, op, old_row) VALUES (TG_TABLE_NAME, TG_OP, to_jsonb(OLD));
        RETURN OLD;
      END IF;
      INSERT INTO audit (tbl, op, old_row, new_row) VALUES (TG_TABLE_NAME, TG_OP, to_jsonb(OLD), to_jsonb(NEW));
      RETURN NEW;
    END $$;
    CREATE TRIGGER b_rows AFTER INSERT OR DELETE ON items FOR EACH ROW EXECUTE FUNCTION audited();
    CREATE TRIGGER c_changes AFTER UPDATE OF stock ON items FOR EACH ROW WHEN (OLD.stock IS DISTINCT FROM NEW.stock) EXECUTE FUNCTION audited();
    CREATE FUNCTION counted() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO batches DEFAULT VALUES; RETURN NULL; END $$;
    CREATE TRIGGER d_batches AFTER DELETE ON items FOR EACH STATEMENT EXECUTE FUNCTION counted();
    DO $$ BEGIN
      FOR i IN 1..20000 LOOP
        INSERT INTO items (id, stock, name) VALUES (i, 100, 'item ' || i);
      END LOOP;
    END $$;
workload:
  - name: main
    clients: 1
    transactions: 3000
    protocol: prepared
    scripts:
      - sql: |
          \set a random(1, 20000)
          \set b random(1, 20000)
          \set d random(0, 1)
          UPDATE items SET stock = stock - :d WHERE id = :a;
          DELETE FROM items WHERE id = :b;
          INSERT INTO items (id, stock, name) VALUES (:b, 100, 'new item');
