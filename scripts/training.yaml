description: What `make` runs, so that the compiler sees which paths are hot
postgres: {settings: {shared_buffers: 1GB}}
machine: {base: default, sockets: 2, cores: 20, threads: 40}
database: {scale: 40}
run: {start: cold}
workload: [{name: main, clients: 40, threads: 40, protocol: prepared}]
sweep:
  load:
    reads:
      workload.main: {transactions: 10000, scripts: [{builtin: select-only}]}
    evictions:
      postgres: {version: 9.4, settings: {shared_buffers: 64MB}}
      run.start: warm
      workload.main: {transactions: 500, threads: 8, protocol: simple, scripts: [{builtin: select-only}]}
    writes:
      postgres.version: 15
      fsync: off
      workload.main: {transactions: 1000}
    row-locks:
      workload.main:
        transactions: 200
        scripts:
          - sql: |
              \set aid random(1, 1000)
              BEGIN;
              SELECT 1 FROM pgbench_branches WHERE bid = 1 FOR KEY SHARE;
              SAVEPOINT s;
              UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
              SELECT sum(abalance) FROM pgbench_accounts WHERE aid BETWEEN :aid AND :aid + 20;
              COMMIT;
