/*
 * What the files of models/wal share: XLogCtl.
 *
 *   redo     flushed     written              reserved      prepared_until
 *  --|----------|-----------|---------------------|---------------|-->  LSN
 *               in the kernel   in the WAL buffers    empty buffers
 */
#pragma once

#include "models/wal/wal.h"

enum { WAL_INSERT_LOCKS = 8, WAL_PAGE_HEADER_BYTES = 24 };
enum { WAL_PAGE_ROOM = PAGE_BYTES - WAL_PAGE_HEADER_BYTES };
enum { WAL_SEGMENT_PAGES = WAL_SEGMENT_BYTES / PAGE_BYTES };

typedef struct InsertLock {
    LWLock lock;
    /* Its holder has copied everything before this. 0 until it has to wait and says so. */
    Lsn inserting_at;
} InsertLock;

/* The files of pg_wal. */
typedef struct WalFiles {
    int64_t oldest;        /* the segment of in_use's first */
    VECTOR(File *) in_use; /* up to the one being written */
    VECTOR(File *) recycled;
    int64_t inherited;        /* recycled before the run began, and not needed so far */
    double distance_estimate; /* bytes from one redo point to the next */
} WalFiles;

struct Wal {
    Instance *instance;
    PageCache *page_cache;

    Spinlock position_lock;
    uint64_t reserved; /* counts no page headers, so that reserving is one addition */

    /* Changed under all the insertion locks: */
    InsertLock insert_locks[WAL_INSERT_LOCKS];
    Lsn redo, prior_redo;
    int64_t assumed_since_redo; /* bytes more than the LSNs tell */
    int64_t last_cycle_bytes;
    int64_t records_at_rest; /* the log is idle while stats.wal_records equals this */

    LWLock mapping_lock;
    Lsn prepared_until;

    /* Changed under both write_lock and info_lock: */
    LWLock write_lock;
    Lsn written, flushed;
    WalFiles files;
    const Core *last_writer;

    /* Under info_lock: */
    Spinlock info_lock;
    Lsn write_requested;
    Lsn async_commit;
    bool walwriter_hibernates;

    Proc walwriter;
    Signal walwriter_latch;

    int (*count_siblings)(void *context);
    void *siblings_context;
    void (*request_checkpoint)(Proc *self, void *context);
    void *checkpoint_context;
};

/* Where a record ends that ends at that `reserved` position. */
static inline Lsn wal_end_lsn(uint64_t position)
{
    uint64_t offset = position % WAL_PAGE_ROOM;
    return position / WAL_PAGE_ROOM * PAGE_BYTES + (offset ? WAL_PAGE_HEADER_BYTES + offset : 0);
}

static inline Lsn wal_page_start(Lsn lsn)
{
    return lsn - lsn % PAGE_BYTES;
}

static inline int64_t wal_pages_between(Lsn from, Lsn to)
{
    return (int64_t)(to / PAGE_BYTES) - (int64_t)(from / PAGE_BYTES);
}

/* insert.c */
Lsn wal_wait_for_insertions(Proc *self, Wal *wal, Lsn until);
void wal_prepare_free_buffers(Proc *self, Wal *wal);
void wal_lock_out_insertions(Proc *self, Wal *wal);
void wal_let_in_insertions(Proc *self, Wal *wal);

/* flush.c */
typedef struct WriteRequest {
    Lsn write, flush;
    bool flexible; /* it may stop where one system call ends */
} WriteRequest;

void wal_request_write(Proc *self, Wal *wal, Lsn until);
void wal_write(Proc *self, Wal *wal, WriteRequest request);

/* segments.c */
void wal_files_init(Wal *wal);
File *wal_open_segment(Proc *self, Wal *wal, int64_t segment);
void wal_segment_finished(Proc *self, Wal *wal, int64_t segment);
void wal_recycle_segments(Proc *self, Wal *wal);

/* walwriter.c */
void walwriter_start(Wal *wal);
