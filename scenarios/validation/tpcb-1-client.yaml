description: pgbench's default transaction, each waiting for its own fsync
postgres:
  settings: {shared_buffers: 256MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - {clients: 1}
