/*
 * Everything that the models count. Nothing is ever reset: a stretch of the run is the difference
 * between two readings. docs/metrics.md says what each name means.
 */
#pragma once

#include "models/config/wait_event.h"
#include "sim/gauge.h"

/* X marks a counter of a server, and M one of a machine. */
/* clang-format off */
#define COUNTERS(X, M) \
    X(heap_blks_hit) X(heap_blks_read) X(idx_blks_hit) X(idx_blks_read) \
    X(toast_blks_hit) X(toast_blks_read) X(tidx_blks_hit) X(tidx_blks_read) \
    X(buffers_alloc) X(buffers_backend) X(buffers_clean) X(buffers_checkpoint) X(buffers_autovacuum) \
    X(read_calls) X(stream_reads) X(prefetch_calls) X(io_queue_overflows) X(dropped_blocks) \
    X(n_tup_ins) X(n_tup_upd) X(n_tup_hot_upd) X(n_tup_del) \
    X(xids) X(multixacts) X(multixact_members) \
    X(wal_bytes) X(wal_records) X(wal_fpi) \
    X(wal_write) X(wal_sync) X(wal_buffers_full) X(wal_segments_created) \
    X(checkpoints_timed) X(checkpoints_req) X(maxwritten_clean) X(buffers_backend_fsync) \
    M(device_reads) M(device_read_bytes) M(device_writes) M(device_write_bytes) M(device_flushes) \
    M(context_switches) \
    X(temp_files) X(temp_bytes) \
    X(deadlocks) X(vacuums) X(aggressive_vacuums) X(wraparound_vacuums) X(frozen_tuples) X(analyzes)

#define SLRU_KINDS(X) \
    X(SLRU_XACT, "transaction") X(SLRU_SUBTRANS, "subtransaction") \
    X(SLRU_MULTIXACT_OFFSET, "multixact_offset") X(SLRU_MULTIXACT_MEMBER, "multixact_member") \
    X(SLRU_NOTIFY, "notify")

/* The rows and columns of pg_stat_io, for relations. */
#define BACKEND_TYPES(X) \
    X(BACKEND_CLIENT, "client_backend") X(BACKEND_PARALLEL, "background_worker") \
    X(BACKEND_AUTOVACUUM, "autovacuum_worker") X(BACKEND_BGWRITER, "background_writer") \
    X(BACKEND_CHECKPOINTER, "checkpointer") X(BACKEND_STARTUP, "startup")

#define IO_CONTEXTS(X) \
    X(IO_NORMAL, "normal") X(IO_BULK_READ, "bulkread") X(IO_BULK_WRITE, "bulkwrite") \
    X(IO_VACUUM, "vacuum")

#define IO_COUNTS(X) \
    X(hits) X(reads) X(read_bytes) X(writes) X(extends) X(extend_bytes) X(evictions) X(reuses)
/* clang-format on */

#define X(id, name) id,
typedef enum SlruKind { SLRU_KINDS(X) SLRU_KIND_COUNT } SlruKind;
typedef enum BackendType { BACKEND_TYPES(X) BACKEND_TYPE_COUNT } BackendType;
typedef enum IoContext { IO_CONTEXTS(X) IO_CONTEXT_COUNT } IoContext;
#undef X

typedef struct SlruCounts {
    int64_t blks_hit, blks_read, blks_zeroed, blks_written;
} SlruCounts;

typedef struct LWLockCounts {
    int64_t acquired[2]; /* by LWLockMode */
    int64_t blocked;
    Time wait_ns;
} LWLockCounts;

#define COUNTER(name) int64_t name;
#define ELSEWHERE(name)

typedef struct IoCounts {
    IO_COUNTS(COUNTER)
} IoCounts;

/* Of one server. */
typedef struct Stats {
    COUNTERS(COUNTER, ELSEWHERE)
    SlruCounts slru[SLRU_KIND_COUNT];
    IoCounts io[BACKEND_TYPE_COUNT][IO_CONTEXT_COUNT];
    LWLockCounts lwlocks[LWLOCK_KIND_COUNT];
    /* Time on a CPU that no wait event shows. */
    Time drop_buffers_ns, snapshot_scan_ns, slru_search_ns;
    Time io_worker_ns; /* that the I/O workers have had a read in hand */

    /* Of backends in state active: all their time, and the parts of it that were not on a CPU. */
    Gauge active, waits[WAIT_EVENT_COUNT], run_queue;
} Stats;

/* Of one machine, whichever servers and clients run on it. */
typedef struct MachineStats {
    COUNTERS(ELSEWHERE, COUNTER)
    Time spinning_ns, line_queueing_ns; /* no wait event shows these either */
    Time device_busy_ns;                /* transferring, or waiting out its quota */
    Gauge cpu_busy;                     /* of all hardware threads */
} MachineStats;

#undef COUNTER
#undef ELSEWHERE
