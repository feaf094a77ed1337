name: default
description: a current one-socket x86-64 server with an NVMe drive, running Linux
sockets: 1
cores: 8
threads: 16
memory: 64GB
tmpfs: off

# The measured and fitted costs are from `pgsim calibrate` on two vCPUs of an AMD EPYC, with
# PostgreSQL 15.18. What that machine cannot show is an estimate (see docs/validation.md).
costs:
  # Processors and memory
  smt_slowdown: {value: 1.55, source: "estimate: a second thread adds about 30% to a core's throughput"}
  idle_slowdown: {value: 1, source: "estimate: the performance governor, or a virtual machine"}
  cpu_jitter: {value: 0.15, source: "estimate: the spread of one client's latencies"}
  atomic_local: {value: 5.69ns, source: "measured: atomic additions by one CPU"}
  line_transfer: {value: 45ns, source: "estimate: typical core-to-core latency within a socket"}
  line_transfer_remote: {value: 130ns, source: "estimate: typical core-to-core latency between sockets"}
  line_scan_overlap: {value: 3, source: "estimate: a loop with branches keeps few misses in flight"}
  cache_size: {value: 32MB, source: "estimate: typical of an eight-core socket"}
  cache_access: {value: 14ns, source: "estimate: about 45 cycles"}
  memory_access: {value: 100ns, source: "estimate: typical latency of server memory"}
  cache_scan_line: {value: 1.5ns, source: "estimate: 40 GB/s for one core"}
  memory_scan_line: {value: 5ns, source: "estimate: 13 GB/s for one core"}
  spin_poll: {value: 28ns, source: "measured: a load and a pause instruction"}

  # The kernel's scheduler
  time_slice: {value: 3ms, source: "estimate: Linux's base slice on eight or more CPUs"}
  wakeup_granularity: {value: 1ms, source: "estimate: Linux's base wake-up granularity"}
  context_switch: {value: 746ns, source: "measured: a third of a turn of two processes that wake each other on one CPU"}
  cache_refill: {value: 8us, source: "estimate: some 600 lines from the last-level cache"}
  cache_processes: {value: 8, source: "estimate: 1 MB of private cache, 128 kB for each process"}
  process_footprint: {value: 256kB, source: "estimate: the stack, caches, page tables and kernel state that a statement touches"}
  memory_refill: {value: 17us, source: "estimate: some 600 lines from memory, three at a time"}
  wakeup_call: {value: 746ns, source: "measured: a third of a turn of two processes that wake each other on one CPU"}
  wakeup_interrupt: {value: 0, source: "estimate: next to nothing on bare metal"}
  wakeup_latency: {value: 4us, source: "estimate: leaving a shallow idle state"}
  latch_signal: {value: 2us, source: "estimate: a signal, and the read that drains its descriptor"}
  sleep_call: {value: 746ns, source: "measured: a third of a turn of two processes that wake each other on one CPU"}
  system_call: {value: 124ns, source: "measured: lseek"}
  socket_send: {value: 778ns, source: "measured: 64 bytes into a Unix socket"}
  socket_receive: {value: 710ns, source: "measured: 64 bytes out of a Unix socket"}
  process_fork: {value: 497us, source: "fitted to 26 pgbench runs; the shared factor connections is 1.42, 95% interval 0.544 to 3.7"}

  # Files and storage
  page_read_cached: {value: 2us, source: "estimate: a system call and a copy of 8 kB from memory"}
  page_write_cached: {value: 1.3us, source: "measured: overwriting cached pages at random"}
  page_allocate: {value: 2.88us, source: "measured: appending a page, less overwriting one"}
  page_free: {value: 400ns, source: "estimate: removing a cached file of 1 GB takes about 50 ms"}
  file_open: {value: 2.37us, source: "measured: open and close"}
  file_change: {value: 7.18us, source: "measured: the mean of creating and removing an empty file"}
  sync_request: {value: 40ns, source: "estimate: one search of a small hash table"}
  device_request: {value: 3us, source: "estimate: one core drives about 300,000 requests a second"}
  device_read_latency: {value: 80us, source: "estimate: typical of NVMe flash"}
  device_write_latency: {value: 20us, source: "estimate: typical of NVMe flash"}
  device_flush: {value: 200us, source: "estimate: between drives with and without a protected cache"}
  device_read_rate: {value: 3GB/s, source: "estimate: four lanes of PCIe 3"}
  device_write_rate: {value: 1500MB/s, source: "estimate: typical of sustained writes to NVMe flash"}
  device_queue_depth: {value: 32, source: "estimate: 400,000 random reads a second at that latency"}
  read_ahead: {value: 128kB, source: "estimate: Linux's default"}
  writeback_requests: {value: 64, source: "estimate: twice the device's depth, as Linux throttles write-back's queue"}
  writeback_interval: {value: 5s, source: "estimate: Linux's default"}
  dirty_expire: {value: 30s, source: "estimate: Linux's default"}
  dirty_background_ratio: {value: 0.1, source: "estimate: Linux's default"}
  dirty_ratio: {value: 0.2, source: "estimate: Linux's default"}

  # WAL
  wal_record: {value: 113.8ns, source: "fitted to 26 pgbench runs; the shared factor written_rows is 1.14, not determined by the cells"}
  wal_crc_byte: {value: 0.13ns, source: "estimate: eight bytes in three cycles"}
  wal_crc_table_byte: {value: 2.3ns, source: "estimate: a chain of dependent loads, seven cycles each"}
  wal_copy_byte: {value: 0.12ns, source: "estimate: 8 GB/s into lines that other cores have had"}
  wal_page_prepare: {value: 500ns, source: "estimate: clearing 8 kB at 16 GB/s"}

  # Transactions and heavyweight locks
  lock_local: {value: 120ns, source: "estimate: a local hash entry made and removed, and its resource owner"}
  lock_table: {value: 120ns, source: "estimate: two shared hash tables and three lists"}
  deadlock_edge: {value: 20ns, source: "estimate: a list step and a search of the visited processes"}
  pgxact_entry: {value: 1.6ns, source: "estimate: an indirect load and three tests, about five cycles"}
  dense_entry: {value: 0.5ns, source: "estimate: a load and a test for zero, under two cycles"}
  xid_compare: {value: 0.4ns, source: "estimate: about one cycle"}
  prepared_entry: {value: 15ns, source: "estimate: a string comparison on a line from the last-level cache"}
  slru_access: {value: 25ns, source: "estimate: a few calls, and a line from the last-level cache"}
  slru_search_slot: {value: 0.6ns, source: "estimate: a load and a comparison, about two cycles"}
  slru_victim_slot: {value: 1.5ns, source: "estimate: three arrays and four tests, about five cycles"}
  slru_hash_lookup: {value: 20ns, source: "estimate: hashing an integer and one probe"}
  multixact_cache_entry: {value: 2ns, source: "estimate: one step along a list in the core's own cache"}
  multixact_member: {value: 10ns, source: "estimate: its position, its mode bits and a share of a short sort"}

  # Statements
  backend_start: {value: 1562us, source: "fitted to 26 pgbench runs; the shared factor connections is 1.42, 95% interval 0.544 to 3.7"}
  backend_exit: {value: 426us, source: "fitted to 26 pgbench runs; the shared factor connections is 1.42, 95% interval 0.544 to 3.7"}
  client_command: {value: 1.2us, source: "estimate: a share of pgbench's time per transaction"}
  client_meta_command: {value: 150ns, source: "estimate: an expression and a variable lookup"}
  client_poll: {value: 25ns, source: "estimate: ppoll looks at each descriptor"}
  message: {value: 2us, source: "estimate: a share of a prepared SELECT 1"}
  extended_protocol: {value: 1us, source: "estimate: a share of a prepared SELECT 1"}
  transaction: {value: 1.2us, source: "estimate: a share of a prepared SELECT 1"}
  parse: {value: 5us, source: "estimate: a share of the gap between simple and prepared point reads"}
  plan: {value: 11us, source: "estimate: a share of the gap between simple and prepared point reads"}
  plan_trivial: {value: 2us, source: "estimate: a share of the gap between a simple and a prepared SELECT 1"}
  table_first_use: {value: 250us, source: "estimate: the first query of a connection against the second"}
  executor_start: {value: 1.8us, source: "estimate: a share of a prepared SELECT 1"}
  scan_start: {value: 2.5us, source: "estimate: a prepared point read less SELECT 1 and its pages"}
  modify_start: {value: 2.5us, source: "estimate: a prepared UPDATE less its read, pages and WAL"}
  utility: {value: 150us, source: "estimate: a few dozen catalogue rows and a file"}
  row_scan: {value: 37.87ns, source: "fitted to 26 pgbench runs; the shared factor scanned_rows is 1.08, not determined by the cells"}
  row_send: {value: 131.4ns, source: "fitted to 26 pgbench runs; not determined by the cells"}
  row_sort: {value: 83.68ns, source: "fitted to 26 pgbench runs; not determined by the cells"}
  row_form: {value: 227.6ns, source: "fitted to 26 pgbench runs; the shared factor written_rows is 1.14, not determined by the cells"}
  row_copy: {value: 227.6ns, source: "fitted to 26 pgbench runs; the shared factor written_rows is 1.14, not determined by the cells"}
  foreign_key_check: {value: 3us, source: "estimate: a trigger call and a cached plan"}

  # Pages
  buffer_lookup: {value: 40ns, source: "estimate: about 150 instructions"}
  buffer_header_check: {value: 0.7ns, source: "estimate: three comparisons"}
  page_checksum: {value: 500ns, source: "estimate: 16 GB/s with vector instructions"}
  page_zero: {value: 282ns, source: "measured: clearing pages that are not in the cache"}
  btree_search: {value: 150ns, source: "estimate: nine comparisons through the function manager"}
  btree_entry: {value: 16.23ns, source: "fitted to 26 pgbench runs; the shared factor scanned_rows is 1.08, not determined by the cells"}
  btree_insert: {value: 455.2ns, source: "fitted to 26 pgbench runs; the shared factor written_rows is 1.14, not determined by the cells"}
  tuple_visit: {value: 10.82ns, source: "fitted to 26 pgbench runs; the shared factor scanned_rows is 1.08, not determined by the cells"}
  tuple_write: {value: 170.7ns, source: "fitted to 26 pgbench runs; the shared factor written_rows is 1.14, not determined by the cells"}
