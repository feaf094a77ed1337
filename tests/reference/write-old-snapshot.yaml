name: write-old-snapshot
description: tpcb-like while an old transaction stops pruning
postgres:
  version: 13
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database: {scale: 1}
workload:
  - name: holder
    transactions: 1
    clients: 1
    scripts:
      - sql: |
          BEGIN;
          SELECT txid_current();
          \sleep 6 s
          COMMIT;
  - {name: main, clients: 1, transactions: 2000, rate: 500, protocol: prepared, scripts: [{builtin: tpcb-like}]}
