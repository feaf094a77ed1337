name: standby-savepoints
description: 70 subtransactions at a time behind a long transaction, and readers that miss in pg_subtrans
postgres:
  version: 17
  settings:
    shared_buffers: 64MB
    plan_cache_mode: force_generic_plan
    autovacuum: off
    fsync: off
    jit: off
    max_parallel_workers_per_gather: 0
    bgwriter_lru_maxpages: 0
    checkpoint_timeout: 1h
    max_wal_size: 64GB
    enable_seqscan: off
    enable_bitmapscan: off
    subtransaction_buffers: 16
standby:
  settings: {recovery_prefetch: off}
database:
  setup: |
    CREATE TABLE items (id int PRIMARY KEY, val int NOT NULL) WITH (fillfactor = 20);
    INSERT INTO items SELECT g, 0 FROM generate_series(1, 40000) g;
    CREATE FUNCTION touch(first int) RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
      FOR i IN 1..70 LOOP
        BEGIN
          UPDATE items SET val = val + 1 WHERE id = (first + i * 571) % 40000 + 1;
        EXCEPTION WHEN division_by_zero THEN NULL;
        END;
      END LOOP;
    END $$;
run:
  start: cold
workload:
- name: holder
  clients: 1
  transactions: 1
  protocol: simple
  scripts:
  - sql: |
      BEGIN;
      SELECT txid_current();
      \sleep 9 s
      COMMIT;
- name: writers
  start_at: 1s
  clients: 1
  transactions: 800
  protocol: prepared
  scripts:
  - sql: |
      \set first random(1, 40000)
      SELECT touch(:first);
- name: readers
  server: standby
  start_at: 6s
  clients: 1
  transactions: 2000
  protocol: prepared
  scripts:
  - sql: |
      \set first random(1, 39991)
      \set last :first + 9
      SELECT sum(val) FROM items WHERE id BETWEEN :first AND :last;
