description: rows that are locked and then updated, and seldom by two at once
postgres:
  settings: {shared_buffers: 256MB, synchronous_commit: off}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 10
    threads: 2
    scripts:
      - sql: |
          \set aid random(1, 2000) * 500
          BEGIN;
          SELECT abalance FROM pgbench_accounts WHERE aid = :aid FOR UPDATE;
          UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
          END;
