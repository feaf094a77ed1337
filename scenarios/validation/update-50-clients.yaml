description: many clients whose updates seldom meet, and whose commits share fsyncs
postgres:
  settings: {shared_buffers: 256MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - {clients: 50, threads: 2, protocol: prepared, scripts: [{builtin: simple-update}]}
