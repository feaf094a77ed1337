name: drop-buffers
description: A standby drops the buffers of one relation, by a scan of the pool or by lookups
postgres:
  version: 14
  settings: {autovacuum: off, full_page_writes: off, checkpoint_timeout: 30min}
machine: xeon-e5-2637
database:
  # One row fills a page, so the file's rows are the relation's pages. They are empty when the run
  # begins, and its VACUUM truncates them all.
  setup: |
    CREATE TABLE t (filler text) WITH (vacuum_truncate = off);
    ALTER TABLE t ALTER filler SET STORAGE PLAIN;
    COPY t FROM 'pages';
    DELETE FROM t;
  files:
    pages: {width: 5000}
workload:
  # It runs on a primary. The settings and the metrics are those of the standby that replays it.
  - replay: on
    transactions: 1
    scripts:
      - sql: VACUUM (TRUNCATE) t;
sweep:
  # The relation has NBuffers/n pages.
  size:
    100GB/n512: {shared_buffers: 100GB, database.files.pages.rows: 25600}
    20GB/n512: {shared_buffers: 20GB, database.files.pages.rows: 5120}
    1GB/n512: {shared_buffers: 1GB, database.files.pages.rows: 256}
    128MB/n512: {shared_buffers: 128MB, database.files.pages.rows: 32}
    100GB/n256: {shared_buffers: 100GB, database.files.pages.rows: 51200}
    20GB/n256: {shared_buffers: 20GB, database.files.pages.rows: 10240}
    1GB/n256: {shared_buffers: 1GB, database.files.pages.rows: 512}
    128MB/n256: {shared_buffers: 128MB, database.files.pages.rows: 64}
    100GB/n128: {shared_buffers: 100GB, database.files.pages.rows: 102400}
    20GB/n128: {shared_buffers: 20GB, database.files.pages.rows: 20480}
    1GB/n128: {shared_buffers: 1GB, database.files.pages.rows: 1024}
    128MB/n128: {shared_buffers: 128MB, database.files.pages.rows: 128}
    100GB/n64: {shared_buffers: 100GB, database.files.pages.rows: 204800}
    20GB/n64: {shared_buffers: 20GB, database.files.pages.rows: 40960}
    1GB/n64: {shared_buffers: 1GB, database.files.pages.rows: 2048}
    128MB/n64: {shared_buffers: 128MB, database.files.pages.rows: 256}
    100GB/n32: {shared_buffers: 100GB, database.files.pages.rows: 409600}
    20GB/n32: {shared_buffers: 20GB, database.files.pages.rows: 81920}
    1GB/n32: {shared_buffers: 1GB, database.files.pages.rows: 4096}
    128MB/n32: {shared_buffers: 128MB, database.files.pages.rows: 512}
    100GB/n16: {shared_buffers: 100GB, database.files.pages.rows: 819200}
    20GB/n16: {shared_buffers: 20GB, database.files.pages.rows: 163840}
    1GB/n16: {shared_buffers: 1GB, database.files.pages.rows: 8192}
    128MB/n16: {shared_buffers: 128MB, database.files.pages.rows: 1024}
    100GB/n8: {shared_buffers: 100GB, database.files.pages.rows: 1638400}
    20GB/n8: {shared_buffers: 20GB, database.files.pages.rows: 327680}
    1GB/n8: {shared_buffers: 1GB, database.files.pages.rows: 16384}
    128MB/n8: {shared_buffers: 128MB, database.files.pages.rows: 2048}
    100GB/n4: {shared_buffers: 100GB, database.files.pages.rows: 3276800}
    20GB/n4: {shared_buffers: 20GB, database.files.pages.rows: 655360}
    1GB/n4: {shared_buffers: 1GB, database.files.pages.rows: 32768}
    128MB/n4: {shared_buffers: 128MB, database.files.pages.rows: 4096}
    100GB/n2: {shared_buffers: 100GB, database.files.pages.rows: 6553600}
    20GB/n2: {shared_buffers: 20GB, database.files.pages.rows: 1310720}
    1GB/n2: {shared_buffers: 1GB, database.files.pages.rows: 65536}
    128MB/n2: {shared_buffers: 128MB, database.files.pages.rows: 8192}
    100GB/n1: {shared_buffers: 100GB, database.files.pages.rows: 13107200}
    20GB/n1: {shared_buffers: 20GB, database.files.pages.rows: 2621440}
    1GB/n1: {shared_buffers: 1GB, database.files.pages.rows: 131072}
    128MB/n1: {shared_buffers: 128MB, database.files.pages.rows: 16384}
  build:
    lookup: {postgres.mechanisms.drop_buffers: lookup}
    scan: {postgres.mechanisms.drop_buffers: scan}
