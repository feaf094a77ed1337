description: prepared point reads in a pool that holds the data
postgres:
  settings: {shared_buffers: 256MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - {clients: 16, threads: 2, protocol: prepared, scripts: [{builtin: select-only}]}
