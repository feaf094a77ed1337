name: one-branch
description: at scale 1 every tpcb-like transaction updates one branch row, so clients add nothing
postgres:
  settings: {shared_buffers: 2GB, max_wal_size: 16GB}
run: {duration: 500ms, age: 200s}
workload:
  - name: main
    threads: 4
    protocol: prepared
    scripts: [{builtin: tpcb-like}]
sweep:
  workload.main.clients: [2, 8, 32]
  database.scale: [1, 100]
