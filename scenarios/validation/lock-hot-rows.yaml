description: clients that queue to lock and update ten rows
postgres:
  settings: {shared_buffers: 256MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 24
    threads: 2
    protocol: prepared
    scripts:
      - sql: |
          \set aid random(1, 10) * 1000
          BEGIN;
          SELECT abalance FROM pgbench_accounts WHERE aid = :aid FOR UPDATE;
          UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
          END;
