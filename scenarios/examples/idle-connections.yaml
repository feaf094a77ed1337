name: idle-connections
description: every snapshot of 13 scans the idle connections too; 14 reuses its snapshots
postgres:
  settings: {shared_buffers: 1GB, max_connections: 10100}
machine: {base: default, sockets: 2, cores: 32, threads: 64}
database: {scale: 50}
run: {duration: 100ms}
workload:
  - name: main
    clients: 48
    threads: 16
    protocol: prepared
    scripts: [{builtin: select-only}]
  - {name: pool, idle: true}
sweep:
  workload.pool.clients: [1, 1000, 5000, 10000]
  postgres.version: [13, 14]
