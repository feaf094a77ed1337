name: queue
description: producers add jobs; workers claim one, charge its account and finish it
postgres:
  settings: {shared_buffers: 16MB}
database:
  setup: |
    CREATE TABLE accounts (id int PRIMARY KEY, balance bigint, notes char(200));
    CREATE TABLE jobs (id bigserial PRIMARY KEY, account int, state text NOT NULL DEFAULT 'ready',
      payload text, created timestamptz DEFAULT now());
    INSERT INTO accounts SELECT g, 0, '' FROM generate_series(1, 200000) g;
    INSERT INTO jobs (account, payload) SELECT g * 97, repeat('p', 100) FROM generate_series(1, 1000) g;
    CREATE INDEX ON jobs (id) WHERE state = 'ready';
run: {duration: 20s}
workload:
  - name: producers
    clients: 2
    rate: 300
    scripts:
      - sql: |
          \set account random_exponential(1, 200000, 5)
          INSERT INTO jobs (account, payload) VALUES (:account, repeat('p', 100));
  - name: workers
    clients: 4
    rate: 300
    scripts:
      - sql: |
          UPDATE jobs SET state = 'running' WHERE id = (SELECT id FROM jobs WHERE state = 'ready'
            ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id, account \gset
          BEGIN;
          UPDATE accounts SET balance = balance - 1 WHERE id = :account;
          DELETE FROM jobs WHERE id = :id;
          COMMIT;
