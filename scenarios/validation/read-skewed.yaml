description: several skewed reads in a transaction, under the extended protocol
postgres:
  settings: {shared_buffers: 32MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 8
    threads: 2
    protocol: extended
    scripts:
      - sql: |
          \set aid random_exponential(1, 100000 * :scale, 8)
          \set tid random(1, 10 * :scale)
          BEGIN;
          SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
          SELECT abalance FROM pgbench_accounts WHERE aid = :aid + 1000;
          SELECT tbalance FROM pgbench_tellers WHERE tid = :tid;
          END;
