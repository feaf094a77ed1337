name: group-commit
description: with a slow fsync, each flush of the WAL serves more commits as clients are added
postgres:
  settings: {shared_buffers: 1GB}
machine: {base: default, costs: {device_flush: 4ms}}
database:
  setup: CREATE TABLE events (account int, amount int);
run: {duration: 2s}
workload:
  - name: main
    threads: 4
    protocol: prepared
    scripts:
      - sql: INSERT INTO events VALUES (:client_id, 1);
sweep:
  workload.main.clients: [1, 4, 16, 64]
