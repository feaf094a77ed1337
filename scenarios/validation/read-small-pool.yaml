description: prepared point reads in a pool of a fifth of the data
postgres:
  settings: {shared_buffers: 32MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - {clients: 8, threads: 2, protocol: prepared, scripts: [{builtin: select-only}]}
