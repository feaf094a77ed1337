name: query-jobs
description: a job queue that claims by a subquery, and archives by a writable CTE
postgres:
  version: 17
  settings:
    shared_buffers: 8MB
    autovacuum: off
    fsync: off
    jit: off
    max_parallel_workers_per_gather: 0
    bgwriter_lru_maxpages: 0
    checkpoint_timeout: 1h
database:
  setup: |
    CREATE TABLE queues (id int PRIMARY KEY, done bigint NOT NULL DEFAULT 0, paused bool NOT NULL DEFAULT false);
    CREATE TABLE jobs (id bigserial PRIMARY KEY, queue int NOT NULL, priority int NOT NULL, worker int, args char(100) NOT NULL DEFAULT '');
    CREATE TABLE finished (id bigint PRIMARY KEY, queue int NOT NULL, args char(100) NOT NULL);
    INSERT INTO queues (id) SELECT g FROM generate_series(0, 3) g;
    INSERT INTO jobs (queue, priority) SELECT g % 4, g % 3 FROM generate_series(1, 40000) g;
    CREATE INDEX ON jobs (priority, id) WHERE worker IS NULL;
run:
  start: cold
workload:
- name: main
  clients: 1
  transactions: 1500
  protocol: prepared
  scripts:
  - sql: |
      \set q random(0, 3)
      INSERT INTO jobs (queue, priority) SELECT :q, p FROM unnest(ARRAY[1, 2]) p
        WHERE NOT EXISTS (SELECT 1 FROM queues WHERE id = :q AND paused);
      UPDATE jobs SET worker = :client_id WHERE id = (SELECT id FROM jobs WHERE worker IS NULL
        ORDER BY priority, id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id \gset
      BEGIN;
      SELECT j.args FROM jobs j JOIN queues q ON q.id = j.queue WHERE j.id = :id FOR UPDATE OF j;
      WITH gone AS (DELETE FROM jobs WHERE id = :id RETURNING *),
        kept AS (INSERT INTO finished SELECT id, queue, args FROM gone)
      UPDATE queues q SET done = done + 1 FROM gone WHERE q.id = gone.queue;
      COMMIT;
