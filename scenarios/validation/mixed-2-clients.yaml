description: three reads for each update, on a machine that is partly idle
postgres:
  settings: {shared_buffers: 64MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 2
    protocol: prepared
    scripts: [{builtin: select-only, weight: 3}, {builtin: simple-update}]
