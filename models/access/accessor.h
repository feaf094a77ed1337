/* What the access methods need of the server, and of the process that calls them. */
#pragma once

#include "models/buffer/pool.h"
#include "models/language/sqlstate.h"
#include "models/transam/transam.h"

#include <setjmp.h>
#include <sys/queue.h>

typedef struct Storage {
    Instance *instance;
    Wal *wal;
    BufferPool *pool;
    LockManager *locks;
    Transam *transam;
    LWLock sync_scan_lock, oid_lock;
    int64_t oids; /* handed out */
    VECTOR(struct ParallelWorker *) parallel_workers;
    LIST_HEAD(, Table) tables; /* those too that a running transaction has dropped or truncated */
    IdPair oldest_in_catalogs; /* and in the other databases */
    bool standby;              /* in recovery: only the startup process changes a page */
    int64_t image_bytes;       /* of all the full-page images so far */
} Storage;

/* Starts a primary's walwriter, but no other process. */
Storage *storage_create(Instance *instance, bool standby);

/* A process that uses tables: what a backend has in MyProc and its other global variables. */
typedef struct Accessor {
    Proc proc;
    BufferUser buffers;
    Storage *storage;
    Arena *arena;
    Locker *locker;
    Xact *xact;
    uint32_t command;        /* the command counter, which here runs on across transactions */
    bool repeatable;         /* the transaction keeps its first snapshot */
    Signal cancelled;        /* its transaction is in the way of recovery, and must fail */
    bool stands_in;          /* for the clients, while the run is being aged */
    PageTag observed_update; /* in a pilot run: the page of its last one, until it commits */
    Time dead_version_ns;    /* spent on versions that only the horizon keeps; for the diagnosis */
    struct BTreeScan *toast_scan;
    const char *sqlstate; /* of the latest error */
    jmp_buf on_failure;   /* where accessor_abort lands, like PostgresMain's sigsetjmp */
} Accessor;

void accessor_start(Accessor *self, Storage *storage, Cpu *cpu, Time start, ProcessMain *main,
                    void *argument);

/* ereport(ERROR): leaves for on_failure. No LWLock may be held. */
_Noreturn void accessor_throw(Accessor *self, const char *sqlstate);

/* The same for a serialization failure. */
_Noreturn void accessor_abort(Accessor *self);

/* Waits for a heavyweight lock, or for a transaction to end. A deadlock aborts. */
void accessor_lock(Accessor *self, LockTag tag, LockMode mode);
void accessor_wait_for(Accessor *self, Xid xid);

static inline void accessor_lock_relation(Accessor *self, uint32_t relation, LockMode mode)
{
    accessor_lock(self, (LockTag){.kind = LOCK_TAG_RELATION, .object = relation}, mode);
}

/* LogAccessExclusiveLock: a standby takes the lock too, until the end of this XID is replayed. */
void accessor_log_lock(Accessor *self, uint32_t relation);

/* CHECK_FOR_INTERRUPTS */
static inline void accessor_check_for_interrupts(Accessor *self)
{
    if (unlikely(self->cancelled))
        accessor_abort(self);
}

static inline const Costs *accessor_costs(const Accessor *self)
{
    return proc_costs(&self->proc);
}

static inline void accessor_spend(Accessor *self, double ns)
{
    proc_spend(&self->proc, ns);
}

/* How much of a page a standby must be told. */
typedef enum PageScope {
    SCOPE_ITEMS,    /* the header, and the tuples or the entry at the change's `offsets` */
    SCOPE_POINTERS, /* the header, and every line pointer that has no tuple */
    SCOPE_WHOLE,
    SCOPE_HINTS, /* of a page that may be in the middle of another change */
} PageScope;

/* One page of a WAL record. */
typedef struct PageChange {
    Buffer *buffer; /* locked exclusively */
    Lsn *lsn;       /* the page's own, which outlives its buffer */
    int data_bytes; /* that an image of the page makes needless */
    int free_bytes; /* that an image leaves out */
    bool rebuilt;   /* the record initialises the page, so it never carries an image */

    /* For a standby, unless the page has no contents here: see redo/. */
    PageScope scope;
    uint16_t offsets[2]; /* from 1; 0 for none */
    Xid horizon;         /* the newest XID whose work the change removes, or 0 */
    void *owner;         /* the table or the index */
    void *(*copy)(Wal *wal, const struct PageChange *change, PageScope scope);
} PageChange;

static inline WalBlock wal_block(const Fork *fork, const Buffer *buffer, bool has_image)
{
    return (WalBlock){fork->relation, buffer_block(buffer), (uint8_t)fork->kind,
                      .has_image = has_image};
}

/*
 * XLogInsert, under the process's XID, for a record about a fork that may need none. Returns where
 * the record ends, or 0 if there is none.
 */
Lsn accessor_insert_wal(Accessor *self, const Fork *fork, WalRecord record);

/*
 * Ends a change to some pages of a fork: MarkBufferDirty, XLogRegisterBuffer, XLogInsert and
 * PageSetLSN. The record has `bytes` more than its kind has, and each page's data or else its
 * image.
 */
void accessor_log(Accessor *self, const Fork *fork, WalKind kind, int bytes,
                  const PageChange *changes, int count);

/* MarkBufferDirtyHint. A shared lock is enough. */
void accessor_hint(Accessor *self, const Fork *fork, PageChange change);

/* Reads a page of a free space or visibility map, first growing the file to hold it. */
Buffer *accessor_read_map(Accessor *self, Fork *fork, Block block);
