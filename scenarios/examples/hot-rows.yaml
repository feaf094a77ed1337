name: hot-rows
description: waiters for a few hot rows pin their pages, so chains grow and every commit sends them down one
postgres:
  version: 14
  settings: {max_connections: 300, fsync: off}
machine: {base: default, cores: 2, threads: 2}
database: {scale: 1}
run: {duration: 3s}
workload:
  - name: main
    threads: 2
    protocol: prepared
    scripts:
      - sql: |
          \set aid random_zipfian(1, 100, 2)
          BEGIN;
          SELECT abalance FROM pgbench_accounts WHERE aid = :aid FOR UPDATE;
          UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
          UPDATE pgbench_accounts SET abalance = abalance * 2 WHERE aid = :aid;
          UPDATE pgbench_accounts SET abalance = abalance - 2 WHERE aid = :aid;
          END;
sweep:
  workload.main.clients: [8, 32, 256]
