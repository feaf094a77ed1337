description: updates whose backends must write dirty pages to make room
postgres:
  settings: {shared_buffers: 32MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - {clients: 8, threads: 2, scripts: [{builtin: simple-update}]}
