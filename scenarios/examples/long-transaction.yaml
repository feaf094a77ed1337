name: long-transaction
description: an old snapshot stops pruning, so a hot row's versions pile up and every update slows
postgres:
  settings: {synchronous_commit: off}
database:
  setup: |
    CREATE TABLE counters (id int PRIMARY KEY, hits int NOT NULL);
    INSERT INTO counters SELECT g, 0 FROM generate_series(1, 1000) g;
run: {duration: 1s, progress: 50ms}
workload:
  - name: main
    protocol: prepared
    scripts:
      - sql: UPDATE counters SET hits = hits + 1 WHERE id = 1;
  - name: report
    start_at: 200ms
    transactions: 1
    scripts:
      - sql: |
          BEGIN ISOLATION LEVEL REPEATABLE READ;
          SELECT sum(hits) FROM counters;
          \sleep 600 ms
          COMMIT;
