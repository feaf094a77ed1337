description: pgbench's default transaction without waiting for the WAL
postgres:
  settings: {shared_buffers: 256MB, synchronous_commit: off}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - {clients: 4, threads: 2, protocol: prepared}
