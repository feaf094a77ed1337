description: nine reads for each of pgbench's default transactions
postgres:
  settings: {shared_buffers: 64MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 64
    threads: 2
    protocol: prepared
    scripts: [{builtin: select-only, weight: 9}, {builtin: tpcb-like}]
