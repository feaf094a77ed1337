description: sums over 3,000 rows that are mostly not in the pool
postgres:
  settings: {shared_buffers: 32MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 4
    protocol: prepared
    scripts:
      - sql: |
          \set first random(1, 100000 * :scale - 3000)
          \set last :first + 2999
          SELECT sum(abalance) FROM pgbench_accounts WHERE aid BETWEEN :first AND :last;
