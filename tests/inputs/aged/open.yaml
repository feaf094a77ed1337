description: hot rows beside an old snapshot, whose versions every update must pass
postgres:
  settings: {synchronous_commit: off}
database:
  setup: |
    CREATE TABLE counters (id int PRIMARY KEY, hits int NOT NULL);
    INSERT INTO counters SELECT g, 0 FROM generate_series(1, 1000) g;
workload:
  - name: main
    protocol: prepared
    rate: 200
    scripts:
      - sql: |
          \set id random(1, 5)
          UPDATE counters SET hits = hits + 1 WHERE id = :id;
  - name: report
    scripts:
      - sql: |
          BEGIN ISOLATION LEVEL REPEATABLE READ;
          SELECT sum(hits) FROM counters;
          \sleep 3600 s
          COMMIT;
