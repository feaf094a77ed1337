# A report holds its snapshot on the standby. With feedback, the primary keeps every row version that
# it might need. docs/standby.md has the results.
name: standby-feedback
description: feedback from a long query on the standby bloats the primary
standby:
  settings: {wal_receiver_status_interval: 1s}
database:
  setup: |
    CREATE TABLE counters (id int PRIMARY KEY, n int NOT NULL, pad char(100)) WITH (fillfactor = 80);
    INSERT INTO counters SELECT g, 0, '' FROM generate_series(1, 10000) g;
    CREATE TABLE history (id int);
run: {duration: 50s, age: 0}
workload:
  - name: writers
    clients: 4
    rate: 1000
    protocol: prepared
    scripts:
      - sql: |
          \set id random(1, 10000)
          UPDATE counters SET n = n + 1 WHERE id = :id;
  - name: report
    server: standby
    start_at: 5s
    variables: {seconds: 40}
    transactions: 1
    scripts:
      - sql: |
          BEGIN ISOLATION LEVEL REPEATABLE READ;
          SELECT count(*) FROM history;
          \sleep :seconds s
          SELECT count(*) FROM history;
          END;
sweep:
  workload.report.variables.seconds: [2, 10, 20, 40]
  conflicts:
    feedback: {standby.settings.hot_standby_feedback: on}
    wait: {standby.settings.max_standby_streaming_delay: -1}
    cancel: {standby.settings.max_standby_streaming_delay: 5s}
