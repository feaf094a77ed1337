# Written by `pgsim fit snapshot-scalability`.
name: xeon-5215
description: two Xeon Gold 5215 with a Samsung 970 PRO
sockets: 2
cores: 20
threads: 40
memory: 192GB
tmpfs: off

costs:
  smt_slowdown: {value: 1.945, source: "fitted to 7 cells of snapshot-scalability; 95% interval 1 to 2"}
  idle_slowdown: {value: 2.75, source: "fitted to 7 cells of snapshot-scalability; not determined by the cells"}
  cpu_jitter: {value: 0.15, source: "estimate: the spread of one client's latencies"}
  atomic_local: {value: 6ns, source: "estimate: a locked instruction takes about 18 cycles"}
  line_transfer: {value: 34.32ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor line_transfers is 0.763, not determined by the cells"}
  line_transfer_remote: {value: 99.14ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor line_transfers is 0.763, not determined by the cells"}
  line_scan_overlap: {value: 3, source: "estimate: a loop with branches keeps few misses in flight"}
  cache_size: {value: 13.75MB, source: "specification"}
  cache_access: {value: 14ns, source: "estimate: about 45 cycles"}
  memory_access: {value: 100ns, source: "estimate: typical latency of server memory"}
  cache_scan_line: {value: 1.5ns, source: "estimate: 40 GB/s for one core"}
  memory_scan_line: {value: 5ns, source: "estimate: 13 GB/s for one core"}
  spin_poll: {value: 25ns, source: "estimate: a pause instruction takes about 70 cycles"}
  time_slice: {value: 3ms, source: "estimate: Linux's base slice on eight or more CPUs"}
  wakeup_granularity: {value: 4ms, source: "specification: CFS on eight or more CPUs"}
  context_switch: {value: 559ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.699, not determined by the cells"}
  cache_refill: {value: 15.5us, source: "fitted to 7 cells of snapshot-scalability; not determined by the cells"}
  cache_processes: {value: 8, source: "estimate: 1 MB of private cache, 128 kB for each process"}
  process_footprint: {value: 256kB, source: "estimate: the stack, caches, page tables and kernel state that a statement touches"}
  memory_refill: {value: 64.94us, source: "fitted to 7 cells of snapshot-scalability; 95% interval 35.6us to 118us"}
  wakeup_call: {value: 900ns, source: "estimate: a futex wake with its interrupt"}
  wakeup_interrupt: {value: 0, source: "the base profile's"}
  wakeup_latency: {value: 4199ns, source: "fitted to 7 cells of snapshot-scalability; not determined by the cells"}
  latch_signal: {value: 2107ns, source: "fitted to 7 cells of snapshot-scalability; not determined by the cells"}
  sleep_call: {value: 349.3ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.699, not determined by the cells"}
  system_call: {value: 104.8ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.699, not determined by the cells"}
  socket_send: {value: 698.7ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.699, not determined by the cells"}
  socket_receive: {value: 489.1ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.699, not determined by the cells"}
  process_fork: {value: 469.3us, source: "fitted to 7 cells of snapshot-scalability; 95% interval 358us to 616us"}
  page_read_cached: {value: 1397ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.699, not determined by the cells"}
  page_write_cached: {value: 1747ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.699, not determined by the cells"}
  page_allocate: {value: 1397ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor system_calls is 0.699, not determined by the cells"}
  page_free: {value: 400ns, source: "estimate: removing a cached file of 1 GB takes about 50 ms"}
  file_open: {value: 2us, source: "estimate: two system calls and a short path"}
  file_change: {value: 15us, source: "estimate: a journalled change to one inode"}
  sync_request: {value: 40ns, source: "estimate: one search of a small hash table"}
  device_request: {value: 3us, source: "estimate: one core drives about 300,000 requests a second"}
  device_read_latency: {value: 80us, source: "estimate: typical of NVMe flash"}
  device_write_latency: {value: 20us, source: "estimate: typical of NVMe flash"}
  device_flush: {value: 1535us, source: "fitted to 7 cells of snapshot-scalability; 95% interval 1.19ms to 1.98ms"}
  device_read_rate: {value: 3300MB/s, source: "specification: 3,500 million bytes a second"}
  device_write_rate: {value: 2200MB/s, source: "specification: 2,300 million bytes a second"}
  device_queue_depth: {value: 32, source: "estimate: 400,000 random reads a second at that latency"}
  read_ahead: {value: 128kB, source: "estimate: Linux's default"}
  writeback_requests: {value: 64, source: "estimate: twice the device's depth, as Linux throttles write-back's queue"}
  writeback_interval: {value: 5s, source: "estimate: Linux's default"}
  dirty_expire: {value: 30s, source: "estimate: Linux's default"}
  dirty_background_ratio: {value: 0.1, source: "estimate: Linux's default"}
  dirty_ratio: {value: 0.2, source: "estimate: Linux's default"}
  wal_record: {value: 73.21ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  wal_crc_byte: {value: 0.13ns, source: "estimate: eight bytes in three cycles"}
  wal_crc_table_byte: {value: 2.3ns, source: "estimate: a chain of dependent loads, seven cycles each"}
  wal_copy_byte: {value: 0.12ns, source: "estimate: 8 GB/s into lines that other cores have had"}
  wal_page_prepare: {value: 500ns, source: "estimate: clearing 8 kB at 16 GB/s"}
  lock_local: {value: 87.85ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  lock_table: {value: 87.85ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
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
  backend_start: {value: 956.6us, source: "fitted to 7 cells of snapshot-scalability; 95% interval 603us to 1.52ms"}
  backend_exit: {value: 300us, source: "estimate: tearing down an address space"}
  client_command: {value: 878.5ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  client_meta_command: {value: 109.8ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  client_poll: {value: 25ns, source: "estimate: ppoll looks at each descriptor"}
  message: {value: 1464ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  extended_protocol: {value: 1us, source: "the base profile's"}
  transaction: {value: 878.5ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  parse: {value: 3.66us, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  plan: {value: 8053ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  plan_trivial: {value: 1464ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  table_first_use: {value: 250us, source: "estimate: the first query of a connection against the second"}
  executor_start: {value: 1318ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  scan_start: {value: 1.83us, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  modify_start: {value: 1.83us, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  utility: {value: 150us, source: "estimate: a few dozen catalogue rows and a file"}
  row_scan: {value: 25.62ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  row_send: {value: 109.8ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  row_sort: {value: 100ns, source: "estimate: an in-memory sort of integers"}
  row_form: {value: 146.4ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  row_copy: {value: 200ns, source: "estimate: a share of COPY's time per row"}
  foreign_key_check: {value: 3us, source: "estimate: a trigger call and a cached plan"}
  buffer_lookup: {value: 29.28ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  buffer_header_check: {value: 0.7ns, source: "estimate: three comparisons"}
  page_checksum: {value: 500ns, source: "estimate: 16 GB/s with vector instructions"}
  page_zero: {value: 500ns, source: "estimate: writing 8 kB that is not in the cache"}
  btree_search: {value: 109.8ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  btree_entry: {value: 15ns, source: "estimate: one key test and a copy"}
  btree_insert: {value: 292.8ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  tuple_visit: {value: 7.321ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
  tuple_write: {value: 109.8ns, source: "fitted to 7 cells of snapshot-scalability; the shared factor statements is 0.732, not determined by the cells"}
