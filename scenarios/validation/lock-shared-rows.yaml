description: overlapping shared locks on a few rows, which make multixacts
postgres:
  settings: {shared_buffers: 256MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 12
    threads: 2
    scripts:
      - sql: |
          \set first random(1, 50)
          \set last :first + 4
          BEGIN;
          SELECT abalance FROM pgbench_accounts WHERE aid BETWEEN :first AND :last FOR SHARE;
          END;
