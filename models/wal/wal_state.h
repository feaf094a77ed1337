/*
 * What the files of models/wal share: XLogCtl.
 *
 *   redo     flushed     written              reserved      prepared_until
 *  --|----------|-----------|---------------------|---------------|-->  LSN
 *               in the kernel   in the WAL buffers    empty buffers
 */
#pragma once

#include "models/wal/wal.h"

enum { WAL_PAGE_HEADER_BYTES = 24 };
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

/* The positions in a standby's reply, by how far it has got with them. */
enum { STANDBY_WRITTEN, STANDBY_FLUSHED, STANDBY_REPLAYED, STANDBY_POSITIONS };

typedef struct SyncRepWaiter {
    Proc *proc;
    Lsn lsn;
    Signal *released;
} SyncRepWaiter;

/* What a primary keeps for its standby: the records that it has yet to replay, and WalSndCtl. */
typedef struct WalStream {
    struct Streamed *first, *last, *first_unflushed;
    Lsn announced;
    Proc *walsender;
    Signal *latch;

    bool synchronous;
    LWLock sync_rep_lock;
    Lsn confirmed[STANDBY_POSITIONS];
    VECTOR(SyncRepWaiter) queues[STANDBY_POSITIONS]; /* in order of LSN */
} WalStream;

/* A standby's XLogRecoveryCtl and control file. Its minRecoveryPoint is the Wal's `flushed`. */
typedef struct WalRecovery {
    Spinlock info_lock;
    Lsn replaying; /* the end of the latest record that redo has begun */
    Lsn read_until, synced;
    Lsn checkpoint_redo;
    bool has_new_checkpoint;
    LWLock control_lock;
    File *control_file;
    int64_t control_updates;
} WalRecovery;

struct Wal {
    Instance *instance;
    PageCache *page_cache;
    WalStream *stream;     /* NULL unless it has a standby */
    WalRecovery *recovery; /* NULL unless it is one */

    Spinlock position_lock;
    uint64_t reserved; /* counts no page headers, so that reserving is one addition */

    Lsn inserted; /* logInsertResult: every insertion before this has finished */

    /* Changed under all the insertion locks: */
    InsertLock *insert_locks;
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
void wal_sync_segment(Proc *self, Wal *wal, int64_t segment);

/* recovery.c */
void wal_advance_min_recovery_point(Proc *self, Wal *wal, Lsn lsn);
void wal_write_control_file(Proc *self, Wal *wal);

/* stream.c */
void wal_keep_record(Proc *self, Wal *wal, const WalRecord *record, Lsn end);
void wal_wake_walsender(Proc *self, Wal *wal);

/* wal.c */
Wal *wal_make(Instance *instance, PageCache *page_cache);

/* segments.c */
void wal_files_init(Wal *wal);
File *wal_open_segment(Proc *self, Wal *wal, int64_t segment);
void wal_segment_finished(Proc *self, Wal *wal, int64_t segment);
void wal_recycle_segments(Proc *self, Wal *wal);

/* walwriter.c */
void walwriter_start(Wal *wal);
