name: schema-index-kinds
description: partial, expression, descending, INCLUDE and wide indexes under lookups, upserts and updates
postgres:
  version: 18
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, max_parallel_workers_per_gather: 0}
run: {start: cold}
database:
  setup: |
    CREATE TYPE state AS ENUM ('open', 'held', 'done');
    CREATE TABLE tickets (
      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email text NOT NULL, state state NOT NULL DEFAULT 'open',
      owner int NOT NULL, rank int, score int NOT NULL DEFAULT 0, tags text[] NOT NULL DEFAULT '{new,web}',
      twice int GENERATED ALWAYS AS (owner * 2) STORED) WITH (fillfactor = 80);
    INSERT INTO tickets (email, state, owner, rank)
      SELECT 'User' || g || '@Example.com', (CASE WHEN g % 10 = 0 THEN 'open' ELSE 'done' END)::state, g % 500, g
      FROM generate_series(1, 40000) g;
    CREATE UNIQUE INDEX ON tickets (lower(email));
    CREATE INDEX ON tickets (owner, rank DESC) WHERE state = 'open';
    CREATE INDEX ON tickets (twice) INCLUDE (rank);
    CREATE INDEX ON tickets (state, owner, twice, rank, id);
workload:
  - name: main
    transactions: 3000
    scripts:
      - sql: |
          \set n random(1, 44000)
          \set owner random(0, 499)
          SELECT id FROM tickets WHERE lower(email) = 'user' || :n || '@example.com';
          SELECT id FROM tickets WHERE owner = :owner AND state = 'open' ORDER BY rank DESC LIMIT 3;
          INSERT INTO tickets (email, owner, rank) VALUES ('USER' || :n || '@example.com', :owner, :n)
            ON CONFLICT (lower(email)) DO UPDATE SET score = tickets.score + 1;
          UPDATE tickets SET state = 'held' WHERE id = :n / 2 + 1;
