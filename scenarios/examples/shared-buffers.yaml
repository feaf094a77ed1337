name: shared-buffers
description: skewed point reads of 1.5 GB of data, as the pool grows to hold it
database: {scale: 100}
run: {duration: 500ms}
workload:
  - name: main
    clients: 16
    threads: 4
    protocol: prepared
    scripts:
      - sql: |
          \set aid random_gaussian(1, 100000 * :scale, 4)
          SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
sweep:
  shared_buffers: [32MB, 64MB, 128MB, 256MB, 512MB, 1GB, 2GB]
