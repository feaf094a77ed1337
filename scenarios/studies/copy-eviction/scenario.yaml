name: copy-eviction
description: Eight clients COPY into their own tables, with a small and a large pool
postgres:
  version: 9.4
  # The tree of 10 October 2014.
  mechanisms: {clock_sweep: spinlock, buffer_partitions: 128}
  settings: {checkpoint_segments: 256, checkpoint_timeout: 15min}
machine:
  base: power8
  storage: disk-array
  # The mail leaves the storage and the table open. `pgsim fit copy-eviction` gives these.
  costs: {row_copy: 2690ns, device_write_rate: 309MB/s, writeback_requests: 623}
database:
  setup: |
    SELECT format('CREATE TABLE data_%s (filler text, number int)', g)
    FROM generate_series(0, 7) g \gexec
  files:
    rows.bin: {width: 34}
run:
  start: cold
  duration: 100s
  progress: 5s
workload:
  - clients: 8
    threads: 8
    scripts:
      - sql: COPY data_:client_id FROM 'rows.bin' WITH BINARY;
sweep:
  file:
    rows500000: {database.files: {rows.bin: {rows: 500000}}}
    rows5000: {database.files: {rows.bin: {rows: 5000}}}
  pool:
    1GB: {shared_buffers: 1GB}
    8GB: {shared_buffers: 8GB}
    8GB-bgreclaimer: {shared_buffers: 8GB, postgres.mechanisms.bgreclaimer: on}
