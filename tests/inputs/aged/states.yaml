description: producers and consumers of a queue whose jobs pass through states, in a partial index
database:
  setup: |
    CREATE TABLE jobs (id bigserial PRIMARY KEY, state int NOT NULL DEFAULT 0);
    CREATE INDEX ON jobs (id) WHERE state = 0;
workload:
  - name: producers
    rate: 200
    scripts:
      - sql: INSERT INTO jobs DEFAULT VALUES;
  - name: main
    clients: 2
    protocol: prepared
    rate: 250
    scripts:
      - sql: |
          \set id 0
          BEGIN;
          SELECT id FROM jobs WHERE state = 0 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED \aset
          UPDATE jobs SET state = 1 WHERE id = :id;
          COMMIT;
          UPDATE jobs SET state = 2 WHERE id = :id;
