name: checkpoint-images
description: after each checkpoint begins, the first change to every page logs the whole page
postgres:
  settings: {shared_buffers: 1GB, checkpoint_timeout: 30s, max_wal_size: 16GB}
database: {scale: 2, fillfactor: 90}
run: {age: 20s, duration: 25s, progress: 1s}
workload:
  - name: main
    clients: 8
    threads: 2
    rate: 1500
    protocol: prepared
    scripts: [{builtin: simple-update}]
