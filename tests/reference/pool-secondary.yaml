name: pool-secondary
description: lookups by a secondary index with duplicates, and index-only range counts
postgres:
  version: 17
  settings: {shared_buffers: 8MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB , plan_cache_mode: force_generic_plan}
run: {start: cold}
database:
  setup: |
    CREATE TABLE t (id int PRIMARY KEY, k int NOT NULL, val int NOT NULL, pad char(60) NOT NULL);
    INSERT INTO t SELECT g, g % 20000, 0, 'x' FROM generate_series(1, 200000) g;
    CREATE INDEX ON t (k);
workload:
  - name: main
    clients: 2
    transactions: 6000
    protocol: prepared
    scripts:
      - sql: |
          \set k random_gaussian(0, 19999, 4)
          SELECT sum(val) FROM t WHERE k = :k;
      - sql: |
          \set a random(1, 199000)
          \set b :a + 500
          SELECT count(*) FROM t WHERE id BETWEEN :a AND :b;
