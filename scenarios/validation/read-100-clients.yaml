description: point reads by far more clients than CPUs
postgres:
  settings: {shared_buffers: 256MB, max_connections: 120}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - {clients: 100, threads: 2, scripts: [{builtin: select-only}]}
