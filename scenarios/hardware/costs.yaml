# The costs that all machines share, before the factors of fitted.yaml. docs/machines.md says how
# they combine with a processor and a class of storage.

# Work, in the time that it takes one thread of a Skylake at 3 GHz with warm caches.
work:
  # The kernel
  context_switch: {value: 600ns, source: "measured: a third of a turn of two processes that wake each other on one CPU"}
  wakeup_call: {value: 700ns, source: "the same"}
  sleep_call: {value: 600ns, source: "the same"}
  system_call: {value: 150ns, source: "measured: lseek"}
  socket_send: {value: 900ns, source: "measured: 64 bytes into a Unix socket"}
  socket_receive: {value: 800ns, source: "measured: 64 bytes out of a Unix socket"}
  tcp_message: {value: 3us, source: "ipc-bench: a round trip takes 14.2 us over TCP and 7.7 us over a Unix socket"}
  network_message: {value: 1500ns, source: "estimate: a card's interrupt and driver"}
  latch_signal: {value: 2us, source: "calibrated on an EPYC, and rounded"}
  semaphore_sleep: {value: 1500ns, source: "calibrated on an EPYC, and rounded"}
  process_fork: {value: 450us, source: "calibrated on an EPYC, and rounded"}
  page_read_cached: {value: 2500ns, source: "measured on an EPYC as 1.7 us; 2 to 4 us on older Xeons"}
  page_write_cached: {value: 2us, source: "measured: overwriting cached pages at random"}
  page_allocate: {value: 3us, source: "measured: appending a page, less overwriting one"}
  page_free: {value: 1.09us, source: "measured: dropping a clean file from the cache"}
  file_open: {value: 2.83us, source: "measured: open and close"}
  file_change: {value: 8.64us, source: "measured: the mean of creating and removing an empty file"}
  sync_request: {value: 40ns, source: "estimate: one search of a small hash table"}
  device_request: {value: 3us, source: "estimate: one core drives about 300,000 requests a second"}

  # WAL
  wal_record: {value: 90ns, source: "calibrated on an EPYC, and rounded"}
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
  prepared_entry: {value: 5ns, source: "estimate: a short string comparison"}
  slru_access: {value: 25ns, source: "estimate: a few calls, and a line from the last-level cache"}
  slru_search_slot: {value: 0.6ns, source: "estimate: a load and a comparison, about two cycles"}
  slru_victim_slot: {value: 1.5ns, source: "estimate: three arrays and four tests, about five cycles"}
  slru_hash_lookup: {value: 20ns, source: "estimate: hashing an integer and one probe"}
  multixact_cache_entry: {value: 2ns, source: "estimate: one step along a list in the core's own cache"}
  multixact_member: {value: 10ns, source: "estimate: its position, its mode bits and a share of a short sort"}

  # Statements
  backend_start: {value: 1100us, source: "calibrated on an EPYC, and rounded"}
  backend_exit: {value: 350us, source: "calibrated on an EPYC, and rounded"}
  client_command: {value: 2500ns, source: "calibrated on an EPYC, and rounded"}
  client_meta_command: {value: 100ns, source: "calibrated on an EPYC, and rounded"}
  message: {value: 1us, source: "calibrated on an EPYC, and rounded"}
  extended_protocol: {value: 500ns, source: "calibrated on an EPYC, and rounded"}
  transaction: {value: 650ns, source: "calibrated on an EPYC, and rounded"}
  parse: {value: 3us, source: "calibrated on an EPYC, and rounded"}
  plan: {value: 8us, source: "calibrated on an EPYC, and rounded"}
  plan_range: {value: 7500ns, source: "calibrated on an EPYC, and rounded"}
  plan_modify: {value: 8us, source: "calibrated on an EPYC, and rounded"}
  plan_index: {value: 1500ns, source: "calibrated on an EPYC, and rounded"}
  plan_column: {value: 1us, source: "calibrated on an EPYC, and rounded"}
  plan_trivial: {value: 1700ns, source: "calibrated on an EPYC, and rounded"}
  executor_start: {value: 1us, source: "calibrated on an EPYC, and rounded"}
  scan_start: {value: 3us, source: "calibrated on an EPYC, and rounded"}
  modify_start: {value: 1500ns, source: "calibrated on an EPYC, and rounded"}
  update_start: {value: 4500ns, source: "calibrated on an EPYC, and rounded"}
  row_scan: {value: 40ns, source: "calibrated on an EPYC, and rounded"}
  index_fetch: {value: 30ns, source: "calibrated on an EPYC, and rounded"}
  row_send: {value: 150ns, source: "calibrated on an EPYC, and rounded"}
  row_sort: {value: 120ns, source: "calibrated on an EPYC, and rounded"}
  row_form: {value: 170ns, source: "calibrated on an EPYC, and rounded"}
  row_copy: {value: 220ns, source: "calibrated on an EPYC, and rounded"}
  foreign_key_check: {value: 2us, source: "calibrated on an EPYC, and rounded"}
  client_poll: {value: 25ns, source: "estimate: ppoll looks at each descriptor"}
  table_first_use: {value: 250us, source: "estimate: the first query of a connection against the second"}
  utility: {value: 150us, source: "estimate: a few dozen catalogue rows and a file"}

  # Pages
  buffer_lookup: {value: 50ns, source: "calibrated on an EPYC, and rounded"}
  btree_search: {value: 200ns, source: "calibrated on an EPYC, and rounded"}
  btree_entry: {value: 17ns, source: "calibrated on an EPYC, and rounded"}
  btree_insert: {value: 350ns, source: "calibrated on an EPYC, and rounded"}
  tuple_visit: {value: 11ns, source: "calibrated on an EPYC, and rounded"}
  tuple_write: {value: 130ns, source: "calibrated on an EPYC, and rounded"}
  buffer_header_check: {value: 1.1ns, source: "measured: what each further table of one DROP adds for each buffer, on 17"}
  page_checksum: {value: 500ns, source: "estimate: 16 GB/s with vector instructions"}
  page_zero: {value: 776ns, source: "measured: clearing pages that are not in the cache"}

# These do not follow the speed of the processor. A processor may state its own.
costs:
  # Processors and memory
  idle_slowdown: {value: 1, source: "estimate: the performance governor, or a virtual machine"}
  full_speed_load: {value: 0.8, source: "estimate: Linux's own governors"}
  cpu_jitter: {value: 0.15, source: "estimate: the spread of one client's latencies"}
  line_scan_overlap: {value: 3, source: "estimate: a loop with branches keeps few misses in flight"}
  all_cores_slowdown: {value: 1.15, source: "estimate: less boost, and a busier path to the cache and to memory"}
  cache_cores: {value: 0, source: "a processor with chiplets says so"}
  line_transfer_chiplet: {value: 110ns, source: "typical of EPYC; only a processor with chiplets uses it"}
  line_occupancy: {value: 0.3, source: "estimate: a request travels while the line does"}
  swap_retries: {value: 0.5, source: "estimate: a retry usually finds the line still at hand"}
  line_reread: {value: 4, source: "estimate: the write invalidates every copy, and the line goes back through its home"}
  lock_table_lines: {value: 4, source: "estimate: two buckets, a free list and a neighbour"}
  tlb_miss: {value: 12ns, source: "7-cpu.com gives 23 cycles on Westmere; 10 to 30 ns with small pages"}
  cache_scan_line: {value: 1.5ns, source: "estimate: 40 GB/s"}
  memory_scan_line: {value: 6ns, source: "estimate: one core reads 10 GB/s"}

  # The kernel's scheduler
  time_slice: {value: 3ms, source: "estimate: CFS and EEVDF on eight or more CPUs"}
  wakeup_granularity: {value: 4ms, source: "CFS on eight or more CPUs"}
  sleeper_credit: {value: 12ms, source: "CFS on eight or more CPUs"}
  refill_work: {value: 14us, source: "calibrated on an EPYC, and rounded"}
  process_footprint: {value: 256kB, source: "estimate: the stack, caches, page tables and kernel state that a statement touches"}
  wakeup_lines: {value: 14, source: "calibrated on an EPYC, and rounded"}
  wakeup_interrupt: {value: 300ns, source: "estimate: an interrupt between processors, on bare metal"}
  network_packet: {value: 300ns, source: "estimate: a cloud's cards pass two to four million packets a second"}
  interrupt_delay: {value: 64us, source: "estimate: drivers that adapt their coalescing go up to 50 to 250 us"}
  wakeup_latency: {value: 3us, source: "estimate: 2 to 6 us from a shallow idle state"}

  # Linux's settings for files
  read_call_share: {value: 0.45, source: "measured: a scan on 17 saves 0.8 to 1.1 us a page by combining reads that take 1.5 to 2.0 us each"}
  read_ahead: {value: 128kB, source: "estimate: Linux's default"}
  writeback_interval: {value: 5s, source: "estimate: Linux's default"}
  dirty_expire: {value: 30s, source: "estimate: Linux's default"}
  dirty_background_ratio: {value: 0.1, source: "estimate: Linux's default"}
  dirty_ratio: {value: 0.2, source: "estimate: Linux's default"}

# Misses that a process takes to refill its caches, in times cache_access and memory_access.
refills:
  cache_refill: {value: 200, source: "estimate: some 600 lines, three at a time"}
  memory_refill: {value: 200, source: "the same"}

# What a virtual machine adds.
virtual:
  wakeup_latency: {value: 4us, source: "estimate: 5 to 15 us on a quiet host, and next to none while a guest polls"}
  wakeup_interrupt: {value: 1us, source: "estimate: an exit to the host"}
  tlb_miss: {value: 15ns, source: "estimate: the walk goes through the host's tables too"}
