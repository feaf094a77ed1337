# Written by `pgsim fit snapshot-scalability`.
name: xeon-5215
description: two Xeon Gold 5215 with a Samsung 970 PRO
sockets: 2
cores: 20
threads: 40
memory: 192GB
tmpfs: off

costs:
  smt_slowdown: {value: 1.999, source: "fitted to 7 cells of snapshot-scalability; at the end of its range"}
  idle_slowdown: {value: 1.007, source: "fitted to 7 cells of snapshot-scalability; at the end of its range"}
  cpu_jitter: {value: 0.15, source: "estimate: the spread of one client's latencies"}
  atomic_local: {value: 6ns, source: "estimate: a locked instruction takes about 18 cycles"}
  line_transfer: {value: 68.53ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor line_transfers is 1.52, 95% interval 1.18 to 1.96"}
  line_transfer_remote: {value: 198ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor line_transfers is 1.52, 95% interval 1.18 to 1.96"}
  line_scan_overlap: {value: 3, source: "estimate: a loop with branches keeps few misses in flight"}
  cache_size: {value: 13.75MB, source: "specification"}
  cache_access: {value: 14ns, source: "estimate: about 45 cycles"}
  memory_access: {value: 100ns, source: "estimate: typical latency of server memory"}
  cache_scan_line: {value: 1.5ns, source: "estimate: 40 GB/s for one core"}
  memory_scan_line: {value: 5ns, source: "estimate: 13 GB/s for one core"}
  spin_poll: {value: 25ns, source: "estimate: a pause instruction takes about 70 cycles"}
  time_slice: {value: 3ms, source: "estimate: Linux's base slice on eight or more CPUs"}
  wakeup_granularity: {value: 4ms, source: "specification: CFS on eight or more CPUs"}
  context_switch: {value: 195.6ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.452, not determined by the cells"}
  cache_refill: {value: 9039ns, source: "fitted to 7 cells of snapshot-scalability; not determined by the cells"}
  cache_processes: {value: 8, source: "estimate: 1 MB of private cache, 128 kB for each process"}
  process_footprint: {value: 256kB, source: "estimate: the stack, caches, page tables and kernel state that a statement touches"}
  memory_refill: {value: 65.41us, source: "fitted to 7 cells of snapshot-scalability; 95% interval 45us to 94.9us"}
  wakeup_call: {value: 900ns, source: "estimate: a futex wake with its interrupt"}
  wakeup_latency: {value: 11.09us, source: "fitted to 7 cells of snapshot-scalability; not determined by the cells"}
  latch_signal: {value: 3744ns, source: "fitted to 7 cells of snapshot-scalability; not determined by the cells"}
  sleep_call: {value: 122.2ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.452, not determined by the cells"}
  system_call: {value: 36.67ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.452, not determined by the cells"}
  socket_send: {value: 244.5ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.452, not determined by the cells"}
  socket_receive: {value: 200ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.452, not determined by the cells"}
  process_fork: {value: 471.5us, source: "fitted to 7 cells of snapshot-scalability; 95% interval 329us to 675us"}
  page_read_cached: {value: 489.2ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.452, not determined by the cells"}
  page_write_cached: {value: 611.2ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.452, not determined by the cells"}
  page_allocate: {value: 489.2ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.452, not determined by the cells"}
  page_free: {value: 400ns, source: "estimate: removing a cached file of 1 GB takes about 50 ms"}
  file_open: {value: 2us, source: "estimate: two system calls and a short path"}
  file_change: {value: 15us, source: "estimate: a journalled change to one inode"}
  sync_request: {value: 40ns, source: "estimate: one search of a small hash table"}
  device_request: {value: 3us, source: "estimate: one core drives about 300,000 requests a second"}
  device_read_latency: {value: 80us, source: "estimate: typical of NVMe flash"}
  device_write_latency: {value: 20us, source: "estimate: typical of NVMe flash"}
  device_flush: {value: 1678us, source: "fitted to 7 cells of snapshot-scalability; 95% interval 1.28ms to 2.2ms"}
  device_read_rate: {value: 3300MB/s, source: "specification: 3,500 million bytes a second"}
  device_write_rate: {value: 2200MB/s, source: "specification: 2,300 million bytes a second"}
  device_queue_depth: {value: 32, source: "estimate: 400,000 random reads a second at that latency"}
  read_ahead: {value: 128kB, source: "estimate: Linux's default"}
  writeback_requests: {value: 64, source: "estimate: twice the device's depth, as Linux throttles write-back's queue"}
  writeback_interval: {value: 5s, source: "estimate: Linux's default"}
  dirty_expire: {value: 30s, source: "estimate: Linux's default"}
  dirty_background_ratio: {value: 0.1, source: "estimate: Linux's default"}
  dirty_ratio: {value: 0.2, source: "estimate: Linux's default"}
  wal_record: {value: 113.7ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  wal_crc_byte: {value: 0.13ns, source: "estimate: eight bytes in three cycles"}
  wal_crc_table_byte: {value: 2.3ns, source: "estimate: a chain of dependent loads, seven cycles each"}
  wal_copy_byte: {value: 0.12ns, source: "estimate: 8 GB/s into lines that other cores have had"}
  wal_page_prepare: {value: 500ns, source: "estimate: clearing 8 kB at 16 GB/s"}
  lock_local: {value: 136.4ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  lock_table: {value: 136.4ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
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
  backend_start: {value: 922.5us, source: "fitted to 7 cells of snapshot-scalability; 95% interval 365us to 2.33ms"}
  backend_exit: {value: 300us, source: "estimate: tearing down an address space"}
  client_command: {value: 1364ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  client_meta_command: {value: 170.6ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  client_poll: {value: 25ns, source: "estimate: ppoll looks at each descriptor"}
  message: {value: 2274ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  transaction: {value: 1364ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  parse: {value: 5685ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  plan: {value: 12.51us, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  plan_trivial: {value: 2274ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  table_first_use: {value: 250us, source: "estimate: the first query of a connection against the second"}
  executor_start: {value: 2047ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  scan_start: {value: 2843ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  modify_start: {value: 2843ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  utility: {value: 150us, source: "estimate: a few dozen catalogue rows and a file"}
  row_scan: {value: 39.8ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  row_send: {value: 170.6ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  row_sort: {value: 100ns, source: "estimate: an in-memory sort of integers"}
  row_form: {value: 227.4ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  row_copy: {value: 200ns, source: "estimate: a share of COPY's time per row"}
  foreign_key_check: {value: 3us, source: "estimate: a trigger call and a cached plan"}
  buffer_lookup: {value: 45.49ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  buffer_header_check: {value: 0.7ns, source: "estimate: three comparisons"}
  page_checksum: {value: 500ns, source: "estimate: 16 GB/s with vector instructions"}
  page_zero: {value: 500ns, source: "estimate: writing 8 kB that is not in the cache"}
  btree_search: {value: 170.6ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  btree_entry: {value: 15ns, source: "estimate: one key test and a copy"}
  btree_insert: {value: 454.9ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  tuple_visit: {value: 11.37ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
  tuple_write: {value: 170.6ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 1.23, 95% interval 0.68 to 2.22"}
