description: The scenario that bench/run varies
postgres:
  settings: {shared_buffers: 1GB, fsync: off, autovacuum: off, max_connections: 50}
machine: {base: default, sockets: 2, cores: 20, threads: 40, memory: 512GB}
database: {scale: 50}
run: {start: cold}
workload:
  - {name: main, clients: 40, threads: 40, protocol: prepared, scripts: [{builtin: select-only}]}
