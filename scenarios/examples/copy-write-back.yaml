name: copy-write-back
description: COPY runs at the speed of memory until the kernel starts to write its pages to a slow disk
postgres:
  settings: {shared_buffers: 1GB, max_wal_size: 64GB, autovacuum: off}
machine: {base: default, costs: {device_write_rate: 120MB/s, device_flush: 1ms}}
database:
  setup: CREATE TABLE lines (line text, number int);
  files:
    lines.csv: {rows: 5000, width: 34}
run: {start: cold, duration: 60s, progress: 2s}
workload:
  - name: main
    clients: 4
    rate: 100
    scripts:
      - sql: COPY lines FROM 'lines.csv' (FORMAT csv);
