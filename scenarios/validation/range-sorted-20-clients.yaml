description: the ten highest of 200 rows, in a pool of a third of the data
postgres:
  settings: {shared_buffers: 48MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 20
    threads: 2
    protocol: prepared
    scripts:
      - sql: |
          \set first random(1, 100000 * :scale - 200)
          \set last :first + 199
          SELECT aid FROM pgbench_accounts WHERE aid BETWEEN :first AND :last
          ORDER BY abalance DESC LIMIT 10;
