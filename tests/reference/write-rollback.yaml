name: write-rollback
description: an update and an insert rolled back to a savepoint
postgres:
  version: 15
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database: {scale: 1, fillfactor: 80}
workload:
  - name: main
    clients: 1
    transactions: 10000
    scripts:
      - sql: |
          \set a random(1, 100000)
          \set b random(1, 100000)
          BEGIN;
          UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :a;
          SAVEPOINT s;
          UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :b;
          INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) VALUES (1, 1, :a, 1, now());
          ROLLBACK TO s;
          COMMIT;
