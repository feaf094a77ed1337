name: seed
postgres:
  version: 9.6
  settings: {shared_buffers: 8GB, max_connections: 600, fsync: no}
  mechanisms: {slru_lookup: banks, slru_pages: {transaction: 64}}
machine: {base: default, sockets: 2, cores: 16, threads: 32, memory: 384GB}
database:
  scale: 2
  files: {rows.csv: {rows: 10, width: 34}}
  tables:
    a: &small {rows: 1000, width: 100}
    b:
      rows: 5e6
      size: 1GB
      columns: {state: {distinct: 5, clustered: yes}}
      indexes: [a_id, [state, id], {columns: code, unique: on, name: i, size: 200MB}]
      foreign_keys: {a_id: a}
    c: {<<: *small, primary_key: none, fillfactor: 50}
run: {start: cold, duration: 2min, precision: 1%, progress: 5s}
workload:
  - name: main
    clients: 8
    protocol: prepared
    variables: {n: 5}
    remote: {round_trip: 100us}
    scripts:
      - {builtin: tpc, weight: 9}
      - sql: |
          \startpipeline
          SELECT id FROM b WHERE a_id = :n;
          \syncpipeline
          \endpipeline
  - {name: pool, clients: 50, idle: true}
sweep:
  workload.main.clients: [16, "64"]
  build: {master: {}, patched: {postgres.mechanisms.slru_lock: bank, work_mem: 1MB}}
