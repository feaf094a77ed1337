# A reader gets in replay's way, in each of four ways, at about 0.6 s. `pgsim measure` runs this too.
postgres:
  version: 15
  settings: {autovacuum: off, fsync: off}
standby:
  settings: {max_standby_streaming_delay: 500ms, wal_receiver_status_interval: 1s}
database:
  setup: |
    CREATE TABLE a (id int); INSERT INTO a SELECT generate_series(1, 4);
    CREATE TABLE b (id int); INSERT INTO b SELECT generate_series(1, 4);
    CREATE TABLE ticks (id int);
run: {start: cold}
workload:
  # Its commits flush the WAL of the others.
  - {name: ticker, transactions: 100, scripts: [sql: "INSERT INTO ticks VALUES (1);\n\\sleep 20 ms"]}
  - {name: reader, server: standby, start_at: 300ms, transactions: 1, scripts: [sql: SELECT 1;]}
  - {name: writer, transactions: 1, scripts: [sql: SELECT 1;]}
sweep:
  kind:
    snapshot:
      workload.reader.scripts.0.sql: SELECT pg_sleep(2);
      workload.writer.scripts.0.sql: "\\sleep 600 ms\nDELETE FROM a WHERE id = 1;\nVACUUM a;"
    lock:
      workload.reader.scripts.0.sql: "BEGIN;\nSELECT * FROM a;\nSELECT pg_sleep(2);\nEND;"
      workload.writer.scripts.0.sql: "\\sleep 600 ms\nTRUNCATE a;"
    bufferpin:
      workload.reader.scripts.0.sql: SELECT pg_sleep(0.7) FROM a;
      workload.writer.scripts.0.sql: "DELETE FROM a WHERE id = 1;\n\\sleep 600 ms\nVACUUM a;"
    deadlock:
      standby.settings.max_standby_streaming_delay: -1
      workload.reader.scripts.0.sql: "BEGIN;\nSELECT * FROM a;\n\\sleep 200 ms\nSELECT * FROM b;\nEND;"
      workload.writer.scripts.0.sql: "BEGIN;\nLOCK b;\n\\sleep 600 ms\nLOCK a;\nEND;"
