# Written by `pgsim fit multixact-banks`.
# Fitted with it: workload.main.variables.rows_per_ms=24959
name: c5d-24xlarge
description: an EC2 c5d.24xlarge with its NVMe drives in RAID 5
sockets: 2
cores: 48
threads: 96
memory: 184GB
tmpfs: off

costs:
  smt_slowdown: {value: 1.55, source: "estimate: a second thread adds about 30% to a core's throughput"}
  idle_slowdown: {value: 1, source: "estimate: the performance governor, or a virtual machine"}
  full_speed_load: {value: 0.8, source: "estimate: Linux's own governors"}
  all_cores_slowdown: {value: 1, source: "estimate: a fixed clock"}
  cpu_jitter: {value: 0.15, source: "estimate: the spread of one client's latencies"}
  atomic_local: {value: 2.14ns, source: "measured: atomic additions by one CPU"}
  line_transfer: {value: 45ns, source: "estimate: typical core-to-core latency within a socket"}
  line_transfer_remote: {value: 130ns, source: "estimate: typical core-to-core latency between sockets"}
  line_scan_overlap: {value: 3, source: "estimate: a loop with branches keeps few misses in flight"}
  core_cache_size: {value: 1MB, source: "estimate: typical of a server's second-level cache"}
  cache_size: {value: 35.75MB, source: "specification: Xeon Platinum 8275CL"}
  cache_access: {value: 16.9ns, source: "measured: a chain of pointers through 4 MB"}
  memory_access: {value: 100ns, source: "estimate: typical latency of server memory"}
  tlb_reach: {value: 6MB, source: "estimate: 1,536 entries, without huge pages"}
  cache_scan_line: {value: 0.663ns, source: "measured: a pass over 4 MB"}
  memory_scan_line: {value: 2.33ns, source: "measured: a pass over 512 MB"}
  spin_poll: {value: 26.6ns, source: "measured: a load and a pause instruction"}
  time_slice: {value: 4030us, source: "measured: the turns of two busy threads on one CPU"}
  wakeup_granularity: {value: 4ms, source: "specification: CFS on eight or more CPUs"}
  sleeper_credit: {value: 12ms, source: "specification: CFS on eight or more CPUs"}
  context_switch: {value: 841ns, source: "measured: a third of a turn of two processes that wake each other on one CPU"}
  cache_refill: {value: 8331ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  refill_work: {value: 23.15us, source: "fitted to 31 pgbench runs; not determined by the cells"}
  cache_processes: {value: 3.039, source: "fitted to 31 pgbench runs; not determined by the cells"}
  process_footprint: {value: 256kB, source: "estimate: the stack, caches, page tables and kernel state that a statement touches"}
  memory_refill: {value: 17us, source: "estimate: some 600 lines from memory, three at a time"}
  wakeup_call: {value: 841ns, source: "measured: a third of a turn of two processes that wake each other on one CPU"}
  wakeup_lines: {value: 13.53, source: "fitted to 31 pgbench runs; not determined by the cells"}
  wakeup_interrupt: {value: 0, source: "estimate: next to nothing on bare metal"}
  wakeup_latency: {value: 4us, source: "estimate: leaving a shallow idle state"}
  deep_idle_after: {value: 600us, source: "estimate: the least stay for which Linux chooses C6 on a Xeon"}
  deep_wakeup: {value: 40us, source: "estimate: a third of the worst case that Linux allows for C6"}
  latch_signal: {value: 1981ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  semaphore_sleep: {value: 1812ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  sleep_call: {value: 841ns, source: "measured: a third of a turn of two processes that wake each other on one CPU"}
  system_call: {value: 157ns, source: "measured: lseek"}
  socket_send: {value: 886ns, source: "measured: 64 bytes into a Unix socket"}
  socket_receive: {value: 789ns, source: "measured: 64 bytes out of a Unix socket"}
  process_fork: {value: 468.4us, source: "fitted to 31 pgbench runs; the shared factor connections is 0.942, not determined by the cells"}
  page_read_cached: {value: 1.67us, source: "measured: reading cached pages at random"}
  page_write_cached: {value: 1.72us, source: "measured: overwriting cached pages at random"}
  page_allocate: {value: 2.63us, source: "measured: appending a page, less overwriting one"}
  page_free: {value: 1.09us, source: "measured: dropping a clean file from the cache"}
  file_open: {value: 2.83us, source: "measured: open and close"}
  file_change: {value: 8.64us, source: "measured: the mean of creating and removing an empty file"}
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
  wal_record: {value: 111ns, source: "fitted to 31 pgbench runs; the shared factor written_rows is 0.975, not determined by the cells"}
  wal_crc_byte: {value: 0.13ns, source: "estimate: eight bytes in three cycles"}
  wal_crc_table_byte: {value: 2.3ns, source: "estimate: a chain of dependent loads, seven cycles each"}
  wal_copy_byte: {value: 0.12ns, source: "estimate: 8 GB/s into lines that other cores have had"}
  wal_pglz_byte: {value: 21ns, source: "CPU time of VACUUM FULL on 17, on a 2.4 GHz EPYC, less that without compression"}
  wal_lz4_byte: {value: 1.8ns, source: "CPU time of VACUUM FULL on 17, on a 2.4 GHz EPYC, less that without compression"}
  wal_zstd_byte: {value: 10ns, source: "CPU time of VACUUM FULL on 17, on a 2.4 GHz EPYC, less that without compression"}
  wal_page_prepare: {value: 500ns, source: "estimate: clearing 8 kB at 16 GB/s"}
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
  backend_start: {value: 1472us, source: "fitted to 31 pgbench runs; the shared factor connections is 0.942, not determined by the cells"}
  backend_exit: {value: 401.5us, source: "fitted to 31 pgbench runs; the shared factor connections is 0.942, not determined by the cells"}
  client_command: {value: 4.54us, source: "measured: pgbench's CPU time for SELECT 1, less its socket's and its switch's"}
  client_meta_command: {value: 130ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  client_poll: {value: 25ns, source: "estimate: ppoll looks at each descriptor"}
  message: {value: 1525ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  extended_protocol: {value: 758.1ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  transaction: {value: 948.2ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  parse: {value: 3879ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  plan: {value: 10.79us, source: "fitted to 31 pgbench runs; not determined by the cells"}
  plan_range: {value: 10.09us, source: "fitted to 31 pgbench runs; not determined by the cells"}
  plan_modify: {value: 10.91us, source: "fitted to 31 pgbench runs; not determined by the cells"}
  plan_trivial: {value: 2267ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  table_first_use: {value: 250us, source: "estimate: the first query of a connection against the second"}
  executor_start: {value: 1387ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  scan_start: {value: 4752ns, source: "fitted to 31 pgbench runs; the shared factor lookups is 1.9, not determined by the cells"}
  modify_start: {value: 2037ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  update_start: {value: 6611ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  utility: {value: 150us, source: "estimate: a few dozen catalogue rows and a file"}
  row_scan: {value: 49.12ns, source: "fitted to 31 pgbench runs; the shared factor scanned_rows is 1.3, not determined by the cells"}
  index_fetch: {value: 32.81ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  row_send: {value: 177.5ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  row_sort: {value: 145.2ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  row_form: {value: 222ns, source: "fitted to 31 pgbench runs; the shared factor written_rows is 0.975, not determined by the cells"}
  row_copy: {value: 222ns, source: "fitted to 31 pgbench runs; the shared factor written_rows is 0.975, not determined by the cells"}
  foreign_key_check: {value: 2425ns, source: "fitted to 31 pgbench runs; not determined by the cells"}
  buffer_lookup: {value: 76.04ns, source: "fitted to 31 pgbench runs; the shared factor lookups is 1.9, not determined by the cells"}
  buffer_header_check: {value: 0.7ns, source: "estimate: three comparisons"}
  page_checksum: {value: 500ns, source: "estimate: 16 GB/s with vector instructions"}
  page_zero: {value: 776ns, source: "measured: clearing pages that are not in the cache"}
  btree_search: {value: 285.1ns, source: "fitted to 31 pgbench runs; the shared factor lookups is 1.9, not determined by the cells"}
  btree_entry: {value: 21.05ns, source: "fitted to 31 pgbench runs; the shared factor scanned_rows is 1.3, not determined by the cells"}
  btree_insert: {value: 443.9ns, source: "fitted to 31 pgbench runs; the shared factor written_rows is 0.975, not determined by the cells"}
  tuple_visit: {value: 14.03ns, source: "fitted to 31 pgbench runs; the shared factor scanned_rows is 1.3, not determined by the cells"}
  tuple_write: {value: 166.5ns, source: "fitted to 31 pgbench runs; the shared factor written_rows is 0.975, not determined by the cells"}
