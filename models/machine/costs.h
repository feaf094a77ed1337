/*
 * What each step costs, in a table for each part that decides it. These are the only numbers in
 * pgsim that may be measured or fitted.
 *
 * A row gives a value's name, its unit, the range that is physically believable, and its meaning.
 * Times are kept in nanoseconds, sizes in bytes, and rates in bytes a second.
 */
#pragma once

typedef enum CostUnit { UNIT_TIME, UNIT_BYTES, UNIT_RATE, UNIT_NUMBER } CostUnit;

/* clang-format off */
/* The processor and its memory. */
#define PROCESSOR_COSTS(X) \
    X(smt_slowdown,       UNIT_NUMBER, 1, 2,         "how much longer work takes while one other thread of its core is busy") \
    X(idle_slowdown,      UNIT_NUMBER, 1, 8,         "how much longer work takes on a core that is mostly idle, whose clock the governor lowers") \
    X(full_speed_load,    UNIT_NUMBER, 0.1, 1,       "the share of its time that a CPU must be busy to get the highest clock") \
    X(all_cores_slowdown, UNIT_NUMBER, 1, 3,         "how much longer work takes while all cores are busy, and so get less boost, than on one alone") \
    X(cpu_jitter,         UNIT_NUMBER, 0, 1,         "a statement's CPU time varies uniformly by this share either way") \
    X(atomic_local,       UNIT_TIME,   1, 100,       "an atomic instruction on a cache line that this core already owns") \
    X(line_transfer,      UNIT_TIME,   5, 500,       "taking a cache line from another core that shares the last-level cache") \
    X(line_transfer_chiplet, UNIT_TIME, 5, 1e3,      "taking one from a core of the same socket that has another last-level cache") \
    X(line_transfer_remote, UNIT_TIME, 20, 2e3,      "taking one from another socket") \
    X(line_occupancy,     UNIT_NUMBER, 0.05, 1,      "the share of a transfer for which the next core's request has to wait") \
    X(swap_retries,       UNIT_NUMBER, 0, 4,         "further transfers for a compare-and-swap that had to queue, and so finds its value stale") \
    X(line_reread,        UNIT_NUMBER, 0, 20,        "for how many transfers' time a line that many cores read is busy serving one of them after a write") \
    X(line_scan_overlap,  UNIT_NUMBER, 1, 16,        "cache misses that a scan of an array has in flight at once") \
    X(core_cache_size,    UNIT_BYTES,  1e4, 1e8,     "one core's own cache, whose reads cost nothing beyond their instructions") \
    X(cache_size,         UNIT_BYTES,  1e5, 1e10,    "one last-level cache") \
    X(cache_cores,        UNIT_NUMBER, 0, 4096,      "cores that share one last-level cache, as on a chiplet; 0 for all of a socket") \
    X(cache_access,       UNIT_TIME,   1, 100,       "a random read that the last-level cache serves") \
    X(memory_access,      UNIT_TIME,   30, 1e3,      "a random read from the socket's own memory") \
    X(memory_remote,      UNIT_TIME,   0, 1e3,       "what another socket's memory adds to that") \
    X(tlb_reach,          UNIT_BYTES,  1e4, 1e13,    "the memory that a core's TLB maps with small pages; huge ones reach 512 times as far") \
    X(tlb_miss,           UNIT_TIME,   0, 500,       "a walk of the page tables, without its cache miss") \
    X(cache_scan_line,    UNIT_TIME,   0.2, 20,      "one line of a sequential pass over data in the last-level cache") \
    X(memory_scan_line,   UNIT_TIME,   0.5, 100,     "one line of a sequential pass over memory") \
    X(spin_poll,          UNIT_TIME,   1, 200,       "one poll of a held spinlock, with its pause instruction")

/* The kernel's scheduler, and its system calls. */
#define KERNEL_COSTS(X) \
    X(time_slice,         UNIT_TIME,   1e5, 1e8,     "how long a process runs before one that is waiting for its CPU gets it") \
    X(wakeup_granularity, UNIT_TIME,   0, 1e8,       "the lead in CPU time over a woken process at which the running one is preempted") \
    X(sleeper_credit,     UNIT_TIME,   0, 1e8,       "the most CPU time by which a woken process may be behind its queue: half of sched_latency before Linux 6.6, and little since") \
    X(context_switch,     UNIT_TIME,   100, 2e4,     "switching a CPU to another process") \
    X(cache_refill,       UNIT_TIME,   0, 2e5,       "refilling the private caches for a process that has lost all of them") \
    X(refill_work,        UNIT_TIME,   1e3, 1e6,     "the CPU time in which a process touches all of process_footprint, and so pays all of cache_refill") \
    X(cache_processes,    UNIT_NUMBER, 1, 100,       "after this many others' footprints have come into its core, a process has lost half of its cache") \
    X(process_footprint,  UNIT_BYTES,  1e4, 1e8,     "the private memory that a process touches while it runs") \
    X(memory_refill,      UNIT_TIME,   0, 5e5,       "on top of cache_refill, for a process whose footprint has left the last-level cache too") \
    X(wakeup_call,        UNIT_TIME,   100, 2e4,     "what the waker pays to wake a process") \
    X(wakeup_lines,       UNIT_NUMBER, 0, 200,       "cache lines of the kernel that change hands when one core wakes a process of another: its queue, its task, its socket") \
    X(wakeup_interrupt,   UNIT_TIME,   0, 1e5,       "what the waker also pays to interrupt another CPU, which is dear in a virtual machine") \
    X(wakeup_latency,     UNIT_TIME,   100, 2e5,     "until a process that was woken on an idle CPU runs") \
    X(deep_idle_after,    UNIT_TIME,   0, 1e9,       "a core that has been idle this long is as likely as not in a deep state, with empty private caches; 0 for never") \
    X(deep_wakeup,        UNIT_TIME,   0, 5e5,       "added to wakeup_latency when the core must leave a deep idle state") \
    X(latch_signal,       UNIT_TIME,   0, 5e4,       "added to a wake-up by a latch: its owner receives a signal") \
    X(semaphore_sleep,    UNIT_TIME,   0, 5e4,       "what a sleep on a semaphore adds: both sides find the futex by its page of shared memory") \
    X(sleep_call,         UNIT_TIME,   100, 2e4,     "going to sleep on a semaphore, latch or socket") \
    X(system_call,        UNIT_TIME,   30, 5e3,      "a trivial system call") \
    X(socket_send,        UNIT_TIME,   200, 5e4,     "sending a message, without the wake-up") \
    X(socket_receive,     UNIT_TIME,   200, 5e4,     "receiving a message") \
    X(tcp_message,        UNIT_TIME,   0, 1e5,       "what TCP adds to a message, half at each end") \
    X(network_message,    UNIT_TIME,   0, 1e5,       "what the network card's driver and interrupt add to a message, at each end") \
    X(network_packet,     UNIT_TIME,   0, 1e5,       "the network card's own time for a packet, in either direction") \
    X(interrupt_delay,    UNIT_TIME,   0, 1e6,       "how long a fully busy card holds a packet back, to gather more for one interrupt") \
    X(process_fork,       UNIT_TIME,   2e4, 1e7,     "the postmaster's work for a connection: accept and fork") \
    /* Files */ \
    X(page_read_cached,   UNIT_TIME,   300, 5e4,     "reading 8 kB from the kernel's cache") \
    X(read_call_share,    UNIT_NUMBER, 0, 0.8,       "the share of page_read_cached that is the call's own, which further pages of a combined read do not pay") \
    X(page_write_cached,  UNIT_TIME,   300, 5e4,     "copying 8 kB into the kernel's cache, without the system call") \
    X(page_allocate,      UNIT_TIME,   100, 1e5,     "adding 8 kB to the kernel's cache, on top of the copy") \
    X(page_free,          UNIT_TIME,   20, 1e4,      "taking 8 kB out of the kernel's cache when a file is truncated or removed") \
    X(file_open,          UNIT_TIME,   300, 1e5,     "opening and closing a file") \
    X(file_change,        UNIT_TIME,   1e3, 1e7,     "creating, renaming, truncating, removing or preallocating a file") \
    X(sync_request,       UNIT_TIME,   5, 1e3,       "entering one fsync request in a hash table") \
    X(device_request,     UNIT_TIME,   300, 1e5,     "the kernel's CPU time for one request to the device")

/* The storage device. */
#define STORAGE_COSTS(X) \
    X(device_read_latency, UNIT_TIME,  2e3, 5e7,     "a read on an idle device, without the transfer") \
    X(device_write_latency, UNIT_TIME, 2e3, 5e7,     "the same for a write into the device's own cache") \
    X(device_flush,       UNIT_TIME,   0, 1e8,       "making the device's own cache durable, as each fsync does") \
    X(device_flush_rate,  UNIT_RATE,   0, 1e11,      "how fast a flush gets through what was written since the last; 0 if that adds no time") \
    X(device_iops,        UNIT_NUMBER, 0, 1e8,       "a quota of requests a second, reads and writes together; 0 for none") \
    X(device_read_rate,   UNIT_RATE,   1e7, 1e11,    "the device's bandwidth for reads") \
    X(device_write_rate,  UNIT_RATE,   1e7, 1e11,    "the device's sustained bandwidth for writes") \
    X(device_queue_depth, UNIT_NUMBER, 1, 4096,      "requests that the device works on at once")

/* The kernel's settings for read-ahead and write-back. */
#define KERNEL_SETTINGS(X) \
    X(read_ahead,         UNIT_BYTES,  0, 1e8,       "the kernel's largest read-ahead window (read_ahead_kb)") \
    X(writeback_requests, UNIT_NUMBER, 1, 16384,     "requests of up to 512 kB that write-back keeps queued at the device (nr_requests)") \
    X(writeback_interval, UNIT_TIME,   0, 6e11,      "how often the kernel looks for old dirty files (vm.dirty_writeback_centisecs); 0 for never") \
    X(dirty_expire,       UNIT_TIME,   0, 3.6e12,    "the age at which a dirty file is written back (vm.dirty_expire_centisecs)") \
    X(dirty_background_ratio, UNIT_NUMBER, 1e-4, 1,  "the dirty share of the kernel's cache above which write-back runs (vm.dirty_background_ratio)") \
    X(dirty_ratio,        UNIT_NUMBER, 1e-4, 1,      "the dirty share at which writers are stopped (vm.dirty_ratio)")

/* The work of PostgreSQL and of pgbench. */
#define WORK_COSTS(X) \
    /* WAL */ \
    X(wal_record,         UNIT_TIME,   10, 5e3,      "assembling a WAL record, without its checksum") \
    X(wal_crc_byte,       UNIT_TIME,   0.01, 5,      "one byte of a record's checksum, with the processor's CRC instruction") \
    X(wal_crc_table_byte, UNIT_TIME,   0.3, 20,      "the same from a table, a byte at a time") \
    X(wal_copy_byte,      UNIT_TIME,   0.01, 5,      "copying one byte into the WAL buffers") \
    X(wal_pglz_byte,      UNIT_TIME,   2, 200,       "one byte of a page's image that pglz cannot compress; one that it can costs a sixth as much") \
    X(wal_lz4_byte,       UNIT_TIME,   0.2, 20,      "the same for lz4") \
    X(wal_zstd_byte,      UNIT_TIME,   1, 100,       "the same for zstd") \
    X(wal_page_prepare,   UNIT_TIME,   50, 2e4,      "zeroing a WAL buffer for its next page") \
    /* Transactions and heavyweight locks */ \
    X(lock_local,         UNIT_TIME,   10, 5e3,      "a backend's own bookkeeping for a heavyweight lock, from taking it to releasing it") \
    X(lock_table,         UNIT_TIME,   10, 5e3,      "entering or removing a lock in the shared table, under its partition's lock") \
    X(lock_table_lines,   UNIT_NUMBER, 0, 30,        "cache lines of that table, besides the lock's own, that such a visit takes from the last visitor") \
    X(deadlock_edge,      UNIT_TIME,   1, 1e3,       "following one edge of the waits-for graph") \
    X(pgxact_entry,       UNIT_TIME,   0.3, 20,      "a snapshot's look at one backend's PGXACT, without cache misses") \
    X(dense_entry,        UNIT_TIME,   0.1, 10,      "a look at one backend's entry in a dense array of XIDs or multixact IDs") \
    X(xid_compare,        UNIT_TIME,   0.1, 10,      "comparing or copying one XID of a snapshot's lists") \
    X(prepared_entry,     UNIT_TIME,   1, 200,       "comparing the name of one prepared transaction, without cache misses") \
    X(slru_access,        UNIT_TIME,   2, 500,       "reaching one entry of an SLRU page, without the search and the lock") \
    X(slru_search_slot,   UNIT_TIME,   0.2, 10,      "one slot of an SLRU's search for a page") \
    X(slru_victim_slot,   UNIT_TIME,   0.3, 20,      "one slot of an SLRU's search for a victim") \
    X(slru_hash_lookup,   UNIT_TIME,   5, 500,       "finding an SLRU's page in a hash table") \
    X(multixact_cache_entry, UNIT_TIME, 0.5, 50,     "one entry of a search of the backend's multixact cache") \
    X(multixact_member,   UNIT_TIME,   1, 200,       "sorting, storing or copying one member of a multixact") \
    /* Statements */ \
    X(backend_start,      UNIT_TIME,   1e5, 2e7,     "a new backend's own start: authentication and catalogue caches") \
    X(backend_exit,       UNIT_TIME,   1e4, 1e7,     "a backend's exit") \
    X(client_command,     UNIT_TIME,   100, 5e4,     "pgbench's work for one SQL command and its reply") \
    X(client_meta_command, UNIT_TIME,  10, 1e4,      "pgbench's work for one backslash command") \
    X(client_poll,        UNIT_TIME,   0, 1e3,       "pgbench's poll, for each client of the thread") \
    X(message,            UNIT_TIME,   200, 1e5,     "a backend's work for any command, BEGIN included") \
    X(extended_protocol,  UNIT_TIME,   0, 5e4,       "what Bind, Describe and Sync add to `message`") \
    X(transaction,        UNIT_TIME,   100, 1e5,     "starting and ending a transaction or subtransaction") \
    X(parse,              UNIT_TIME,   200, 2e5,     "parsing and analysing a query on a table") \
    X(plan,               UNIT_TIME,   200, 5e5,     "planning a query on a table") \
    X(plan_range,         UNIT_TIME,   0, 5e5,       "what a range condition adds to `plan`") \
    X(plan_modify,        UNIT_TIME,   0, 5e5,       "what an UPDATE or DELETE adds to parsing and planning its scan") \
    X(plan_index,         UNIT_TIME,   0, 5e4,       "what each index of a table after the first adds to `plan`") \
    X(plan_column,        UNIT_TIME,   0, 5e4,       "what each column of a query's result after the first adds to parsing and planning") \
    X(plan_trivial,       UNIT_TIME,   100, 1e5,     "planning a statement that scans no table") \
    X(table_first_use,    UNIT_TIME,   5e3, 5e6,     "filling a backend's catalogue caches for one table") \
    X(executor_start,     UNIT_TIME,   200, 1e5,     "setting up and shutting down the executor") \
    X(scan_start,         UNIT_TIME,   100, 1e5,     "opening and closing a table and its scan") \
    X(modify_start,       UNIT_TIME,   100, 1e5,     "the same for the target of an INSERT, UPDATE or DELETE, or for row locks") \
    X(update_start,       UNIT_TIME,   0, 1e5,       "what an UPDATE or DELETE adds to `modify_start`: its projection, and finding which indexed columns change") \
    X(utility,            UNIT_TIME,   1e4, 1e7,     "the catalogue work of CREATE, DROP, TRUNCATE or VACUUM, for each relation") \
    X(row_scan,           UNIT_TIME,   2, 1e3,       "passing one row through a scan and its filter or aggregate") \
    X(index_fetch,        UNIT_TIME,   0, 2e3,       "what an index scan adds to `row_scan`, to go from an entry to its row") \
    X(row_send,           UNIT_TIME,   10, 1e4,      "sending one row to the client") \
    X(row_sort,           UNIT_TIME,   5, 1e4,       "sorting one row") \
    X(row_form,           UNIT_TIME,   20, 2e4,      "computing a new row") \
    X(row_copy,           UNIT_TIME,   20, 2e4,      "reading and converting one row of a COPY") \
    X(foreign_key_check,  UNIT_TIME,   500, 2e5,     "a foreign-key trigger's own work, without its scan") \
    /* Pages */ \
    X(buffer_lookup,      UNIT_TIME,   5, 1e3,       "hashing a buffer tag and the bookkeeping of a pin, without cache misses") \
    X(buffer_header_check, UNIT_TIME,  0.2, 100,     "comparing one buffer header with a relation, without cache misses") \
    X(page_checksum,      UNIT_TIME,   50, 2e4,      "computing a page's checksum") \
    X(page_zero,          UNIT_TIME,   50, 2e4,      "clearing a new page's buffer") \
    X(btree_search,       UNIT_TIME,   20, 5e3,      "the binary search of one index page, without cache misses") \
    X(btree_entry,        UNIT_TIME,   1, 500,       "reading or moving one index entry") \
    X(btree_insert,       UNIT_TIME,   50, 2e4,      "adding an entry to an index page") \
    X(tuple_visit,        UNIT_TIME,   1, 500,       "checking one tuple's header") \
    X(tuple_write,        UNIT_TIME,   20, 1e4,      "placing a tuple on a page, or marking one updated or locked")
/* clang-format on */

/* All the parts, in the order in which profiles and the manual list them. */
#define MACHINE_COSTS(X) \
    PROCESSOR_COSTS(X) KERNEL_COSTS(X) STORAGE_COSTS(X) KERNEL_SETTINGS(X) WORK_COSTS(X)

/* The models read this flat form, and do not know which part a cost came from. */
typedef struct Costs {
#define X(name, unit, low, high, help) double name;
    MACHINE_COSTS(X)
#undef X
} Costs;
