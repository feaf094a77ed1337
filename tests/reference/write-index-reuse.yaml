name: write-index-reuse
description: A queue with a backlog and wide keys, so that VACUUM deletes leaves and inner pages and splits reuse them
postgres: {version: 17, settings: {autovacuum: off, fsync: off, bgwriter_lru_maxpages: 0}}
database:
  setup: |
    CREATE TABLE jobs (id bigserial, lane char(300) DEFAULT 'a', n bigserial, PRIMARY KEY (lane, id));
run: {start: cold}
workload:
  - name: main
    transactions: 60
    scripts:
      - sql: |
          INSERT INTO jobs (lane) SELECT 'a' FROM generate_series(1, 1500);
          SELECT max(n) AS newest FROM jobs \gset
          DELETE FROM jobs WHERE n <= :newest - 6000;
          VACUUM jobs;
