/*
 * Mechanism switches: every way in which the modelled releases, and patches to them, differ.
 * Models test a switch and never a version number, so any patch can be tried on any release.
 *
 * A row gives the field, its name in a scenario, its choices (in the order of its enumeration;
 * NULL for a number), a number's range, and what it does.
 */
#pragma once

#include "sim/base.h"

enum { LWLOCK_SPINLOCK, LWLOCK_ATOMIC };
enum { DEQUEUE_LINEAR, DEQUEUE_CONSTANT };
enum { CLOCK_SWEEP_LWLOCK, CLOCK_SWEEP_SPINLOCK, CLOCK_SWEEP_ATOMIC, CLOCK_SWEEP_PER_SOCKET };
enum { BUFFER_PIN_SPINLOCK, BUFFER_PIN_ATOMIC };
enum { BUFFER_MISS_BOTH_PARTITIONS, BUFFER_MISS_ONE_PARTITION };
enum { BUFFER_IO_WAIT_LWLOCK, BUFFER_IO_WAIT_CONDITION_VARIABLE };
enum { BULK_READ_RING_FIXED, BULK_READ_RING_IO_SIZED };
enum { PREFETCH_BITMAP, PREFETCH_TRUNCATION, PREFETCH_DELETION, PREFETCH_ANALYZE };
enum { READ_STREAMS_OFF, READ_STREAMS_SCANS, READ_STREAMS_ALL };
enum { EXTENSION_SINGLE, EXTENSION_WAITERS, EXTENSION_BATCH };
enum { DROP_BUFFERS_SCAN, DROP_BUFFERS_LOOKUP, DROP_BUFFERS_THRESHOLD };
enum { TRUNCATE_SCAN_PER_FORK, TRUNCATE_SCAN_ONCE };
enum { CHECKPOINT_BY_SEGMENTS, CHECKPOINT_TWO_CYCLES, CHECKPOINT_ONE_CYCLE };
enum { CHECKPOINT_POOL_ORDER, CHECKPOINT_SORTED };
enum { WAL_FORMAT_OLD, WAL_FORMAT_COMPACT };
enum { WAL_CRC_TABLE, WAL_CRC_INSTRUCTION };
enum { WAL_PROGRESS_LOCKED, WAL_PROGRESS_ATOMIC };
enum { WALWRITER_WAKE_PAGE, WALWRITER_WAKE_FLUSH_AFTER };
enum { SNAPSHOT_PGXACT, SNAPSHOT_DENSE, SNAPSHOT_REUSE };
enum { PGXACT_PACKED, PGXACT_PADDED };
enum { XMIN_RESET_EACH, XMIN_RESET_ONCE };
enum { SNAPSHOT_SEARCH_SCALAR, SNAPSHOT_SEARCH_VECTOR };
enum { UNHINTED_BY_PROCARRAY, UNHINTED_BY_SNAPSHOT };
enum { PREPARED_STATE_FILE, PREPARED_STATE_WAL };
enum { FAST_PATH_FIXED, FAST_PATH_SCALED };
enum { SLRU_LOCK_SINGLE, SLRU_LOCK_BANK };
enum { SLRU_AUTO_UP_TO_32, SLRU_AUTO_UP_TO_128, SLRU_AUTO_UP_TO_1024 };
enum { MULTIXACT_GAP_SLEEP, MULTIXACT_GAP_CONDITION_VARIABLE };
enum { PRUNE_ORDER_CHAIN, PRUNE_ORDER_OFFSET };
enum { UNKNOWN_SIZE_NO_PAGES, UNKNOWN_SIZE_NEVER_VACUUMED };
enum { INDEX_LISTS_DESCEND, INDEX_LISTS_STAY, INDEX_LISTS_SKIP };
enum { RIGHT_JOINS_OUTER, RIGHT_JOINS_ANTI, RIGHT_JOINS_SEMI };
enum { WAL_SKIP_COPY, WAL_SKIP_ALL };
enum { INDEX_CLEANUP_ALWAYS, INDEX_CLEANUP_IF_NEEDED };
enum { FREEZE_TUPLES, FREEZE_PAGES, FREEZE_WHILE_PRUNING };
enum { FROZEN_XID_CUTOFF, FROZEN_XID_OLDEST };
enum { KNOWN_XIDS_COMPRESS_RARELY, KNOWN_XIDS_COMPRESS_OFTEN };
enum { WAIT_NAMES_10, WAIT_NAMES_13, WAIT_NAMES_17 };

/*
 * Eviction policies besides PostgreSQL's clock sweep. X(name) is the choice `eviction: name`, and
 * stands for the EvictionPolicy called name_policy in models/buffer/policies/.
 */
#define OTHER_EVICTION_POLICIES(X) X(random)

/* The same for `slru_lookup: name`, and name_lookup in models/transam/slru_lookups/. */
#define OTHER_SLRU_LOOKUPS(X) X(hash) X(banks)

enum { MAX_LOCK_PARTITIONS = 1024 };

#define ANOTHER_CHOICE(name) "|" #name
#define OFF_ON "off|on"

/* clang-format off */
#define MECHANISM_SWITCHES(X) \
    X(lwlock, "lwlock", "spinlock|atomic", 0, 0, \
      "an LWLock's state is under a spinlock, or is one atomic word") \
    X(lwlock_dequeue, "lwlock_dequeue", "linear|constant", 0, 0, \
      "leaving an LWLock's wait queue searches it, or does not") \
    X(buffer_partitions, "buffer_partitions", NULL, 1, 65536, \
      "locks over the buffer table") \
    X(hash_free_lists, "hash_free_lists", NULL, 1, 1024, \
      "lists of the buffer table's free entries, each under a spinlock") \
    X(eviction, "eviction", "clock" OTHER_EVICTION_POLICIES(ANOTHER_CHOICE), 0, 0, \
      "how a victim is chosen once the free list is empty; every release uses the clock sweep") \
    X(clock_sweep, "clock_sweep", "lwlock|spinlock|atomic|per_socket", 0, 0, \
      "what guards the clock hand: BufFreelistLock over the whole sweep, a spinlock for each step, or an atomic add; or each socket has a hand and a part of the pool of its own") \
    X(max_usage_count, "max_usage_count", NULL, 1, 255, \
      "where a buffer's usage count stops") \
    X(buffer_pin, "buffer_pin", "spinlock|atomic", 0, 0, \
      "pinning takes the header's spinlock, or is one compare-and-swap on the content lock's cache line") \
    X(buffer_miss, "buffer_miss", "both_partitions|one_partition", 0, 0, \
      "a miss locks the old and the new page's partitions together, or one after the other") \
    X(buffer_io_wait, "buffer_io_wait", "lwlock|condition_variable", 0, 0, \
      "how a backend waits for another's read or write") \
    X(bulk_read_ring, "bulk_read_ring", "fixed|io_sized", 0, 0, \
      "a sequential scan's ring is 256 kB, or larger by io_combine_limit times effective_io_concurrency") \
    X(prefetch, "prefetch", "bitmap|truncation|deletion|analyze", 0, 0, \
      "who, without a read stream, tells the kernel of pages ahead: bitmap scans; VACUUM's truncation too; the deletion of index entries too; or ANALYZE too") \
    X(read_streams, "read_streams", "off|scans|all", 0, 0, \
      "who pins pages ahead and combines their reads: nobody; sequential scans and ANALYZE; or bitmap scans and VACUUM too") \
    X(async_reads, "async_reads", OFF_ON, 0, 0, \
      "a read stream looks further ahead and starts its reads there, by io_method; this overrides `buffer_io_wait: lwlock`") \
    X(bgreclaimer, "bgreclaimer", OFF_ON, 0, 0, \
      "a process keeps the free list filled (proposed in 2014, never committed)") \
    X(extension, "extension", "single|waiters|batch", 0, 0, \
      "a table grows by one page, by 20 more for each waiter, or in batches of up to 64") \
    X(drop_buffers, "drop_buffers", "scan|lookup|threshold", 0, 0, \
      "how recovery finds a dropped relation's buffers") \
    X(drop_buffers_divisor, "drop_buffers_divisor", NULL, 1, 1073741824, \
      "`threshold` looks pages up if there are fewer than NBuffers over this") \
    X(truncate_scan, "truncate_scan", "per_fork|once", 0, 0, \
      "a truncation scans the pool for each fork, or once") \
    X(checkpoint_trigger, "checkpoint_trigger", "segments|two_cycles|one_cycle", 0, 0, \
      "a checkpoint is due after checkpoint_segments, or max_wal_size over 2 (or 1) plus the completion target") \
    X(checkpoint_order, "checkpoint_order", "pool|sorted", 0, 0, \
      "a checkpoint writes from the clock hand onwards, or by file and block") \
    X(wal_format, "wal_format", "old|compact", 0, 0, \
      "WAL record headers of 32 or 24 bytes") \
    X(wal_crc, "wal_crc", "table|instruction", 0, 0, \
      "a WAL record's checksum comes from a table, a byte at a time, or from the processor's CRC instruction") \
    X(wal_insert_locks, "wal_insert_locks", NULL, 1, 1024, \
      "how many processes can copy their records into the WAL buffers at once") \
    X(wal_progress, "wal_progress", "locked|atomic", 0, 0, \
      "an inserter's progress is kept under its lock's wait queue lock, or is atomic, as is a mark of how far all have finished") \
    X(walwriter_wake, "walwriter_wake", "page|flush_after", 0, 0, \
      "an asynchronous commit wakes the walwriter for one complete page, or for wal_writer_flush_after") \
    X(wal_skip, "wal_skip", "copy|all", 0, 0, \
      "under wal_level = minimal, what goes unlogged in a table that its own transaction created or truncated: COPY's rows, or every change") \
    X(txid_epoch_lock, "txid_epoch_lock", OFF_ON, 0, 0, \
      "txid_current() first takes XidGenLock shared, to read the epoch") \
    X(snapshot, "snapshot", "pgxact|dense|reuse", 0, 0, \
      "a snapshot scans PGXACT, scans dense arrays, or is also reused while no transaction has ended") \
    X(pgxact_layout, "pgxact_layout", "packed|padded", 0, 0, \
      "five PGXACTs share a cache line, or each has its own (proposed in 2017, never committed)") \
    X(xmin_reset, "xmin_reset", "each|once", 0, 0, \
      "a backend clears its xmin whenever it drops its last snapshot, or only as its transaction ends") \
    X(snapshot_search, "snapshot_search", "scalar|vector", 0, 0, \
      "a snapshot's lists are searched one XID at a time, or with vector instructions") \
    X(group_clear, "group_clear", OFF_ON, 0, 0, \
      "one leader clears the XIDs of all who wait for ProcArrayLock") \
    X(group_xact_update, "group_xact_update", OFF_ON, 0, 0, \
      "one leader sets the pg_xact status of all who wait for its lock") \
    X(unhinted_check, "unhinted_check", "procarray|snapshot", 0, 0, \
      "whether the ProcArray or the snapshot is asked first if an XID without a hint bit is running") \
    X(prepared_state, "prepared_state", "file|wal", 0, 0, \
      "where a prepared transaction's state is kept") \
    X(partitioned_index_locks, "partitioned_index_locks", OFF_ON, 0, 0, \
      "planning locks the indexes of a partitioned table, as well as those of its partitions") \
    X(fast_path, "fast_path", "fixed|scaled", 0, 0, \
      "a backend has 16 fast-path lock slots, or max_locks_per_transaction") \
    X(fast_path_slots, "fast_path_slots", NULL, 1, 16384, \
      "a backend's fast-path lock slots; overrides `fast_path`") \
    X(lock_partitions, "lock_partitions", NULL, 1, MAX_LOCK_PARTITIONS, \
      "locks over the table of heavyweight locks") \
    X(slru_lookup, "slru_lookup", "linear" OTHER_SLRU_LOOKUPS(ANOTHER_CHOICE), 0, 0, \
      "how an SLRU finds a page") \
    X(slru_lock, "slru_lock", "single|bank", 0, 0, \
      "an SLRU has one lock, or one for each bank") \
    X(slru_bank_size, "slru_bank_size", NULL, 2, 131072, \
      "slots to a bank") \
    X(slru_auto_size, "slru_auto_size", "up_to_32|up_to_128|up_to_1024", 0, 0, \
      "the cap on an SLRU that is sized as NBuffers/512") \
    X(slru_eviction_fsync, "slru_eviction_fsync", OFF_ON, 0, 0, \
      "evicting a dirty SLRU page also syncs its file") \
    X(transaction_pages, "slru_pages.transaction", NULL, 4, 131072, \
      "pg_xact's buffers; overrides the setting") \
    X(subtransaction_pages, "slru_pages.subtransaction", NULL, 4, 131072, \
      "pg_subtrans's buffers; overrides the setting") \
    X(multixact_offset_pages, "slru_pages.multixact_offset", NULL, 4, 131072, \
      "multixact offset buffers; overrides the setting") \
    X(multixact_member_pages, "slru_pages.multixact_member", NULL, 4, 131072, \
      "multixact member buffers; overrides the setting") \
    X(multixact_gap_wait, "multixact_gap_wait", "sleep|condition_variable", 0, 0, \
      "how a reader waits for the next multixact's offset to be stored") \
    X(update_refetch, "update_refetch", OFF_ON, 0, 0, \
      "UPDATE fetches the old row again to build the new one") \
    X(prune_order, "prune_order", "chain|offset", 0, 0, \
      "pruning checks a page's tuples chain by chain, or all of them first") \
    X(prune_trims, "prune_trims", OFF_ON, 0, 0, \
      "pruning gives back the unused line pointers at the end of a page's array") \
    X(unknown_size, "unknown_size", "no_pages|never_vacuumed", 0, 0, \
      "the planner assumes ten pages for a table that its last vacuum found empty, or that has had none") \
    X(index_lists, "index_lists", "descend|stay|skip", 0, 0, \
      "an index scan descends for each value of an IN list, stays on its leaf while the next is there, or also skips through leading columns that have no equality and takes an OR of equalities for a list") \
    X(cte_inlining, "cte_inlining", OFF_ON, 0, 0, \
      "a CTE that is used once and has no effects is planned as a subquery, instead of being materialised") \
    X(right_joins, "right_joins", "outer|anti|semi", 0, 0, \
      "the joins whose left side may be the hashed one: outer joins, anti-joins too, or semi-joins too") \
    X(btree_fastpath, "btree_fastpath", OFF_ON, 0, 0, \
      "a backend that inserts ascending keys goes straight to the rightmost leaf") \
    X(btree_deduplicate, "btree_deduplicate", OFF_ON, 0, 0, \
      "a full leaf merges equal keys before it splits") \
    X(btree_bottom_up, "btree_bottom_up", OFF_ON, 0, 0, \
      "a full leaf visits the heap to delete dead versions before it splits") \
    X(btree_early_reuse, "btree_early_reuse", OFF_ON, 0, 0, \
      "the VACUUM that deletes an index page may also offer it for reuse, without waiting for the next") \
    X(index_cleanup, "index_cleanup", "always|if_needed", 0, 0, \
      "a VACUUM that has no entries to remove still scans each index, or only one with many deleted pages to offer") \
    X(index_bypass, "index_bypass", OFF_ON, 0, 0, \
      "VACUUM leaves the indexes alone if under 2% of the table's pages have dead items") \
    X(all_frozen_bit, "all_frozen_bit", OFF_ON, 0, 0, \
      "the visibility map marks frozen pages, which even an aggressive VACUUM skips") \
    X(freeze, "freeze", "tuples|pages|while_pruning", 0, 0, \
      "VACUUM freezes old tuples; or whole pages, also when pruning logs an image; or does that in pruning's own record") \
    X(frozen_xid, "frozen_xid", "cutoff|oldest", 0, 0, \
      "relfrozenxid and relminmxid advance to VACUUM's cutoffs, or to the oldest that it left in the table") \
    X(pgbench_freezes, "pgbench_freezes", OFF_ON, 0, 0, \
      "pgbench -i loads pgbench_accounts with COPY FREEZE") \
    X(insert_threshold_unfrozen, "insert_threshold_unfrozen", OFF_ON, 0, 0, \
      "autovacuum's insert scale factor applies only to the share of a table that is not frozen") \
    X(known_xids_compress, "known_xids_compress", "rarely|often", 0, 0, \
      "a standby closes the gaps in KnownAssignedXids once it spans four times its backend slots, or every 128 transactions and when idle") \
    X(known_xids_spinlock, "known_xids_spinlock", OFF_ON, 0, 0, \
      "a spinlock guards the ends of KnownAssignedXids, and every snapshot on a standby takes it") \
    X(recovery_size_cache, "recovery_size_cache", OFF_ON, 0, 0, \
      "replay remembers each file's size, and does not ask the kernel for every page") \
    X(vacuum_redo_cleanup, "vacuum_redo_cleanup", OFF_ON, 0, 0, \
      "replaying VACUUM's second pass over a page takes a cleanup lock") \
    X(walsender_buffers, "walsender_buffers", OFF_ON, 0, 0, \
      "the walsender reads from the WAL buffers what they still hold") \
    X(statement_work, "statement_work", NULL, 10, 1000, \
      "the CPU time of a statement's parsing, planning and set-up, in percent of that on 15") \
    X(wait_names, "wait_names", "10|13|17", 0, 0, \
      "the release whose names the wait events have")
/* clang-format on */

enum { POSTGRES_MAX_USAGE_COUNT = 5 };

/* A choice is kept as its position. fast_path_slots and the slru_pages are 0 unless a scenario sets
 * them. */
typedef struct Mechanisms {
#define X(field, name, choices, low, high, help) int field;
    MECHANISM_SWITCHES(X)
#undef X
} Mechanisms;

typedef struct MechanismSwitch {
    const char *name;
    const char *choices; /* separated by '|'; NULL for a number */
    int low, high;
    const char *help;
    size_t offset; /* of its int in Mechanisms */
} MechanismSwitch;

/* Ends with a NULL name. */
extern const MechanismSwitch mechanism_switches[];

const MechanismSwitch *mechanism_find(const char *name);

/* Returns false if `value` is not one of the switch's choices, or not a number in its range. */
bool mechanism_set(Mechanisms *mechanisms, const MechanismSwitch *which, const char *value);

/* Writes the switch's value as mechanism_set reads it; "0" for a number that is not set. */
void mechanism_show(const Mechanisms *mechanisms, const MechanismSwitch *which, char *text,
                    size_t room);
