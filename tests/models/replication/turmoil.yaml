# DDL, TOAST, savepoints and two-phase commit, against readers that are often cancelled.
postgres: {version: 16, settings: {shared_buffers: 8MB, max_prepared_transactions: 8, autovacuum_naptime: 1s}}
standby: {settings: {shared_buffers: 1MB, max_standby_streaming_delay: 5ms}}
database:
  setup: |
    CREATE TABLE q (id serial PRIMARY KEY, body text);
    INSERT INTO q (body) SELECT 'x' FROM generate_series(1, 2000);
    CREATE TABLE r (id int PRIMARY KEY, n int); INSERT INTO r SELECT g, 0 FROM generate_series(1,500) g;
run: {duration: 2s, start: cold}
workload:
  - name: w
    clients: 3
    rate: 300
    scripts:
      - {weight: 30, sql: "INSERT INTO q (body) VALUES (repeat(md5(random()::text), 300));"}
      - {weight: 30, sql: "\\set id random(1,500)\nBEGIN;\nSAVEPOINT s;\nUPDATE r SET n = n + 1 WHERE id = :id;\nROLLBACK TO s;\nUPDATE r SET n = n + 1 WHERE id = :id;\nEND;"}
      - {weight: 2, sql: "BEGIN;\nSAVEPOINT s;\nTRUNCATE q;\nINSERT INTO q (body) VALUES ('a');\nROLLBACK TO s;\nEND;"}
      - {weight: 1, sql: "TRUNCATE q;"}
      - {weight: 2, sql: "DELETE FROM q;\nVACUUM q;"}
      - {weight: 2, sql: "BEGIN;\nLOCK r;\nPREPARE TRANSACTION 'p:client_id';\nCOMMIT PREPARED 'p:client_id';"}
      - {weight: 5, sql: "CREATE TABLE s_:client_id (id int PRIMARY KEY, b text);\nINSERT INTO s_:client_id SELECT g, 'a' FROM generate_series(1,900) g;\nDROP TABLE s_:client_id;"}
      - {weight: 2, sql: "BEGIN;\nCREATE TEMP TABLE tt (id int) ON COMMIT DROP;\nINSERT INTO tt VALUES (1);\nEND;"}
      - {weight: 1, sql: "CHECKPOINT;"}
      - {weight: 1, sql: "ANALYZE q;"}
  - name: rd
    server: standby
    clients: 4
    rate: 300
    protocol: prepared
    scripts:
      - sql: SELECT max(length(body)) FROM q;
      - sql: "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT sum(n) FROM r;\n\\sleep 10 ms\nSELECT * FROM q ORDER BY id DESC LIMIT 3;\nEND;"
      - sql: "BEGIN;\nSAVEPOINT a;\nSELECT pg_sleep(0.005) FROM r WHERE id < 4;\nEND;"
sweep:
  postgres.version: [13, 18]
