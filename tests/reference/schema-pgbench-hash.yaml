name: schema-pgbench-hash
description: pgbench's accounts in eight hash partitions, by prepared statements
postgres:
  version: 18
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, max_parallel_workers_per_gather: 0}
run: {start: cold}
database: {scale: 2, partitions: 8, partition_method: hash}
workload:
  - name: main
    transactions: 5000
    protocol: prepared
    scripts: [builtin: simple-update]
