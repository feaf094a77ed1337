name: routine-procedures
description: an upsert that catches unique_violation, a loop over a query, EXECUTE, and a procedure that commits
postgres:
  version: 17
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database:
  setup: |
    CREATE TABLE counters (k int PRIMARY KEY, n bigint NOT NULL) WITH (fillfactor = 70);
    CREATE TABLE lines (o int, l int, amount numeric(8, 2), PRIMARY KEY (o, l));
    INSERT INTO lines SELECT g / 5, g % 5, 3.5 FROM generate_series(0, 49999) g;
    DO $$ BEGIN
      FOR i IN 0..3 LOOP
        EXECUTE format('CREATE TABLE %I (id int PRIMARY KEY, total numeric) WITH (fillfactor = 70)', 'shard_' || i);
        EXECUTE 'INSERT INTO shard_' || i || ' SELECT g, 0 FROM generate_series(0, 9999) g';
      END LOOP;
    END $$;
    CREATE FUNCTION bump(key int) RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
      INSERT INTO counters VALUES (key, 1);
    EXCEPTION WHEN unique_violation THEN
      UPDATE counters SET n = n + 1 WHERE k = key;
    END $$;
    CREATE FUNCTION shard_of(int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT $1 % 4';
    CREATE FUNCTION sum_up(wanted lines.o%TYPE, OUT total numeric, OUT count int) LANGUAGE plpgsql STABLE AS $$
    DECLARE line record;
    BEGIN
      total := 0; count := 0;
      FOR line IN SELECT l, amount FROM lines WHERE o = wanted LOOP
        CONTINUE WHEN line.l = 2;
        total := total + line.amount;
        count := count + 1;
      END LOOP;
    END $$;
    CREATE PROCEDURE settle(wanted int) LANGUAGE plpgsql AS $$
    DECLARE amount numeric; taken int; sql text;
    BEGIN
      SELECT * INTO STRICT amount, taken FROM sum_up(wanted);
      ASSERT taken = 4;
      sql := format('UPDATE shard_%s SET total = total + $1 WHERE id = %L', shard_of(wanted), wanted);
      EXECUTE sql USING amount;
      COMMIT;
      PERFORM bump(wanted % 2000);
    END $$;
workload:
  - name: main
    clients: 1
    transactions: 4000
    scripts:
      - sql: |
          \set o random(0, 9999)
          CALL settle(:o);
