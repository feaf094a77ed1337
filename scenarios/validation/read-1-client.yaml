description: point reads by one client, parsed and planned each time
postgres:
  settings: {shared_buffers: 256MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - {clients: 1, scripts: [{builtin: select-only}]}
