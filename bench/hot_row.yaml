description: An hour of updates to one row, beside a transaction that stays open
postgres: {settings: {shared_buffers: 1GB, max_connections: 200}}
machine: {base: default, sockets: 2, cores: 64, threads: 64, memory: 512GB}
database: {scale: 1}
run: {start: cold, duration: 1h}
workload:
  - name: main
    clients: 100
    threads: 4
    rate: 500
    protocol: prepared
    scripts: [{sql: "UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1;"}]
  - name: old
    scripts:
      - sql: |
          BEGIN;
          SELECT txid_current();
          \sleep 3600 s
          COMMIT;
