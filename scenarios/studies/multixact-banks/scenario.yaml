name: multixact-banks
description: 1000 clients lock overlapping ranges of accounts FOR SHARE
postgres:
  version: 15
  settings: {max_connections: 5000, shared_buffers: 96GB, max_wal_size: 2GB, min_wal_size: 192MB}
machine: c5d-24xlarge
database:
  scale: 10000
run:
  age: 0
  duration: 5s
workload:
  - name: main
    clients: 1000
    threads: 1000
    remote: {round_trip: 100us}
    variables:
      rows_per_ms: 41400 # fitted
      most_ahead: 30000
      look_back_ms: 1000
    scripts:
      - sql: |
          SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint AS ms \gset
          \set first :ms % 10000000 * :rows_per_ms % 900000000 + random(1, :most_ahead) + 99000000
          \set earlier :first - :look_back_ms * :rows_per_ms
          BEGIN;
          SELECT aid FROM pgbench_accounts WHERE aid BETWEEN :first AND :first + 99 FOR SHARE;
          \if :reads
          SELECT abalance FROM pgbench_accounts WHERE aid >= :earlier AND aid < :earlier + 100;
          \endif
          COMMIT;
sweep:
  script:
    create: {workload.main.variables.reads: 0}
    create-select: {workload.main.variables.reads: 1}
  cache:
    default: {postgres.mechanisms.slru_pages: {multixact_offset: 8, multixact_member: 16}}
    large: {postgres.mechanisms.slru_pages: {multixact_offset: 128, multixact_member: 256}}
  build:
    unpatched: {}
    banks: {postgres.mechanisms: {slru_lookup: banks, slru_bank_size: 8}}
