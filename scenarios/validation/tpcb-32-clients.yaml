description: pgbench's default transaction, with more clients than branches
postgres:
  settings: {shared_buffers: 256MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - {clients: 32, threads: 2, protocol: prepared}
