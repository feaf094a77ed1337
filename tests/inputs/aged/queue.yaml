description: a queue whose consumers pass the index entries of all jobs done since the last vacuum
database:
  setup: |
    CREATE TABLE jobs (id bigserial PRIMARY KEY, payload text NOT NULL);
    INSERT INTO jobs (payload) SELECT repeat('x', 100) FROM generate_series(1, 1000);
workload:
  - name: main
    clients: 4
    protocol: prepared
    rate: 500
    scripts:
      - sql: |
          INSERT INTO jobs (payload) VALUES (repeat('x', 100));
          BEGIN;
          SELECT id FROM jobs ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED \gset
          DELETE FROM jobs WHERE id = :id;
          COMMIT;
