name: write-tpcb-keys
description: tpcb-like with foreign keys
postgres:
  version: 15
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database: {scale: 3, foreign_keys: true}
workload:
  - {name: main, clients: 1, transactions: 8000, protocol: prepared, scripts: [{builtin: tpcb-like}]}
