description: lists of five keys, by three clients under the extended protocol
postgres:
  settings: {shared_buffers: 256MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 3
    protocol: extended
    scripts:
      - sql: |
          \set a random(1, 100000 * :scale)
          \set b random(1, 100000 * :scale)
          \set c random(1, 100000 * :scale)
          SELECT abalance FROM pgbench_accounts WHERE aid IN (:a, :b, :c, 7, 70000);
