# The default profile's costs as estimated from first principles, before any calibration.
name: estimates
description: the default machine before calibration
costs:
  # Processors and memory
  smt_slowdown: {value: 1.55, source: "estimate: a second thread adds about 30% to a core's throughput"}
  idle_slowdown: {value: 1, source: "estimate: the performance governor, or a virtual machine"}
  full_speed_load: {value: 0.8, source: "estimate: Linux's own governors"}
  all_cores_slowdown: {value: 1, source: "estimate: a fixed clock"}
  cpu_jitter: {value: 0.15, source: "estimate: the spread of one client's latencies"}
  atomic_local: {value: 6ns, source: "estimate: a locked instruction takes about 18 cycles"}
  line_transfer: {value: 45ns, source: "estimate: typical core-to-core latency within a socket"}
  line_transfer_remote: {value: 130ns, source: "estimate: typical core-to-core latency between sockets"}
  line_scan_overlap: {value: 3, source: "estimate: a loop with branches keeps few misses in flight"}
  core_cache_size: {value: 1MB, source: "estimate: typical of a server's second-level cache"}
  cache_size: {value: 32MB, source: "estimate: typical of an eight-core socket"}
  cache_access: {value: 14ns, source: "estimate: about 45 cycles"}
  memory_access: {value: 100ns, source: "estimate: typical latency of server memory"}
  tlb_reach: {value: 6MB, source: "estimate: 1,536 entries, without huge pages"}
  cache_scan_line: {value: 1.5ns, source: "estimate: 40 GB/s for one core"}
  memory_scan_line: {value: 5ns, source: "estimate: 13 GB/s for one core"}
  spin_poll: {value: 25ns, source: "estimate: a pause instruction takes about 70 cycles"}

  # The kernel's scheduler
  time_slice: {value: 3ms, source: "estimate: Linux's base slice on eight or more CPUs"}
  wakeup_granularity: {value: 200us, source: "estimate: with sleeper_credit, gives as many switches as a kernel with EEVDF"}
  sleeper_credit: {value: 200us, source: "estimate: with wakeup_granularity, gives as many switches as a kernel with EEVDF"}
  context_switch: {value: 800ns, source: "estimate: half of a pipe round trip on one CPU, less its system calls"}
  cache_refill: {value: 8us, source: "estimate: some 600 lines from the last-level cache"}
  refill_work: {value: 20us, source: "estimate: one statement that is parsed and planned"}
  cache_processes: {value: 8, source: "estimate: 1 MB of private cache, 128 kB for each process"}
  process_footprint: {value: 256kB, source: "estimate: the stack, caches, page tables and kernel state that a statement touches"}
  memory_refill: {value: 17us, source: "estimate: some 600 lines from memory, three at a time"}
  wakeup_call: {value: 900ns, source: "estimate: a futex wake with its interrupt"}
  wakeup_lines: {value: 16, source: "estimate: four each of the run queue, the task, the socket and the message"}
  wakeup_interrupt: {value: 0, source: "estimate: next to nothing on bare metal"}
  wakeup_latency: {value: 4us, source: "estimate: leaving a shallow idle state"}
  deep_idle_after: {value: 600us, source: "estimate: the least stay for which Linux chooses C6 on a Xeon"}
  deep_wakeup: {value: 40us, source: "estimate: a third of the worst case that Linux allows for C6"}
  latch_signal: {value: 2us, source: "estimate: a signal, and the read that drains its descriptor"}
  semaphore_sleep: {value: 1us, source: "estimate: two walks of the page tables, and a hash bucket"}
  sleep_call: {value: 500ns, source: "estimate: a futex or epoll wait"}
  system_call: {value: 150ns, source: "estimate: lseek, with mitigations"}
  socket_send: {value: 1us, source: "estimate: a short message on a Unix socket"}
  socket_receive: {value: 700ns, source: "estimate: a short message on a Unix socket"}
  process_fork: {value: 350us, source: "estimate: fork of a process with a few megabytes mapped"}

  # Files and storage
  page_read_cached: {value: 2us, source: "estimate: a system call and a copy of 8 kB from memory"}
  page_write_cached: {value: 2.5us, source: "estimate: a copy of 8 kB and the file system's bookkeeping"}
  page_allocate: {value: 2us, source: "estimate: an append takes about twice as long as an overwrite"}
  page_free: {value: 400ns, source: "estimate: removing a cached file of 1 GB takes about 50 ms"}
  file_open: {value: 2us, source: "estimate: two system calls and a short path"}
  file_change: {value: 15us, source: "estimate: a journalled change to one inode"}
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
  wal_record: {value: 100ns, source: "estimate: about 400 instructions"}
  wal_crc_byte: {value: 0.13ns, source: "estimate: eight bytes in three cycles"}
  wal_crc_table_byte: {value: 2.3ns, source: "estimate: a chain of dependent loads, seven cycles each"}
  wal_copy_byte: {value: 0.12ns, source: "estimate: 8 GB/s into lines that other cores have had"}
  wal_pglz_byte: {value: 21ns, source: "CPU time of VACUUM FULL on 17, on a 2.4 GHz EPYC, less that without compression"}
  wal_lz4_byte: {value: 1.8ns, source: "CPU time of VACUUM FULL on 17, on a 2.4 GHz EPYC, less that without compression"}
  wal_zstd_byte: {value: 10ns, source: "CPU time of VACUUM FULL on 17, on a 2.4 GHz EPYC, less that without compression"}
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
  backend_start: {value: 1.1ms, source: "estimate: pgbench -C takes 1.5 to 2 ms for a connection"}
  backend_exit: {value: 300us, source: "estimate: tearing down an address space"}
  client_command: {value: 1.2us, source: "estimate: a share of pgbench's time per transaction"}
  client_meta_command: {value: 150ns, source: "estimate: an expression and a variable lookup"}
  client_poll: {value: 25ns, source: "estimate: ppoll looks at each descriptor"}
  message: {value: 2us, source: "estimate: a share of a prepared SELECT 1"}
  extended_protocol: {value: 1us, source: "estimate: a share of a prepared SELECT 1"}
  transaction: {value: 1.2us, source: "estimate: a share of a prepared SELECT 1"}
  parse: {value: 5us, source: "estimate: a share of the gap between simple and prepared point reads"}
  plan: {value: 11us, source: "estimate: a share of the gap between simple and prepared point reads"}
  plan_range: {value: 10us, source: "estimate: as much again as a lookup by key"}
  plan_modify: {value: 7us, source: "estimate: as much as to parse and plan an INSERT"}
  plan_trivial: {value: 2us, source: "estimate: a share of the gap between a simple and a prepared SELECT 1"}
  table_first_use: {value: 250us, source: "estimate: the first query of a connection against the second"}
  executor_start: {value: 1.8us, source: "estimate: a share of a prepared SELECT 1"}
  scan_start: {value: 2.5us, source: "estimate: a prepared point read less SELECT 1 and its pages"}
  modify_start: {value: 2.5us, source: "estimate: a prepared UPDATE less its read, pages and WAL"}
  update_start: {value: 5us, source: "estimate: as much as its scan and its target together"}
  utility: {value: 150us, source: "estimate: a few dozen catalogue rows and a file"}
  row_scan: {value: 35ns, source: "estimate: a sum over a cached table reads 20 million rows a second"}
  index_fetch: {value: 60ns, source: "estimate: four layers of calls, and a tuple slot"}
  row_send: {value: 150ns, source: "estimate: formatting and parsing a short row"}
  row_sort: {value: 100ns, source: "estimate: an in-memory sort of integers"}
  row_form: {value: 200ns, source: "estimate: a share of INSERT ... SELECT's time per row"}
  row_copy: {value: 200ns, source: "estimate: a share of COPY's time per row"}
  foreign_key_check: {value: 3us, source: "estimate: a trigger call and a cached plan"}

  # Pages
  buffer_lookup: {value: 40ns, source: "estimate: about 150 instructions"}
  buffer_header_check: {value: 0.7ns, source: "estimate: three comparisons"}
  page_checksum: {value: 500ns, source: "estimate: 16 GB/s with vector instructions"}
  page_zero: {value: 500ns, source: "estimate: writing 8 kB that is not in the cache"}
  btree_search: {value: 150ns, source: "estimate: nine comparisons through the function manager"}
  btree_entry: {value: 15ns, source: "estimate: one key test and a copy"}
  btree_insert: {value: 400ns, source: "estimate: forming an entry and shifting line pointers"}
  tuple_visit: {value: 10ns, source: "estimate: a visibility test that hint bits answer"}
  tuple_write: {value: 150ns, source: "estimate: a header and a copy of about 100 bytes"}
