description: ranges of 50 rows, sent to the client
postgres:
  settings: {shared_buffers: 256MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 4
    threads: 2
    scripts:
      - sql: |
          \set first random(1, 100000 * :scale - 50)
          \set last :first + 49
          SELECT aid, bid, abalance FROM pgbench_accounts WHERE aid BETWEEN :first AND :last;
