name: buffer-freelist-lock
description: with data larger than the pool, 9.4 queues for BufFreelistLock and 9.5 does not
postgres:
  settings: {shared_buffers: 1GB, max_connections: 200}
machine: {base: default, sockets: 4, cores: 32, threads: 64, memory: 128GB}
database: {scale: 1000}
run: {duration: 100ms}
workload:
  - name: main
    threads: 32
    protocol: prepared
    scripts: [{builtin: select-only}]
sweep:
  workload.main.clients: [8, 32, 64, 128]
  postgres.version: [9.4, 9.5]
