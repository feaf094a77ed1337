/* The state that the files of this directory share. Nothing outside it includes this header. */
#pragma once

#include "models/transam/group_update.h"
#include "models/transam/multixact_cache.h"
#include "models/transam/multixact_log.h"
#include "models/transam/oldest.h"
#include "models/transam/scanned_array.h"
#include "models/transam/slru.h"
#include "models/transam/xact_status.h"

enum { FIRST_NORMAL_XID = 3 };

/* Kept for each XID from the horizon on. Every older one has finished for every snapshot. */
typedef struct XidRecord {
    uint32_t completion;   /* ProcArray.completions once it had finished; 0 while it runs */
    uint32_t parent : 31;  /* its entry in pg_subtrans, as a distance back; 0 for none */
    uint32_t in_cache : 1; /* a scan of the ProcArray finds it */
} XidRecord;

/* A transaction as others see it. PREPARE hands it from the backend to a dummy PGPROC. */
struct Transaction {
    Xid xid;
    VECTOR(Xid) subxids; /* ascending; those of aborted subtransactions are gone */
    int cached_subxids;
    bool overflowed;
    Advertised oldest_member; /* OldestMemberMXactId */
};

/* Under ProcArrayLock, except that backends publish their own XIDs and xmins without it. */
typedef struct ProcArray {
    LWLock lock;
    UpdateGroup clearing;
    int backends, idle_backends, prepared;
    Xid completed_end;  /* latestCompletedXid + 1 */
    Xid oldest_running; /* the next XID if none runs */
    uint32_t completions;
    int running, running_with_subxids, cached_subxids;
    VECTOR(const Transaction *) overflowed;
    Oldest xmins;
    Xid standby_xmin;         /* the walsender's, from hot_standby_feedback; UINT32_MAX for none */
    ScannedArray xid_array;   /* PGXACT, or the dense array of XIDs */
    ScannedArray proc_array;  /* the PGPROCs, which hold the xmins if PGXACT does not */
    ScannedArray *xmin_array; /* one of those two */
} ProcArray;

/*
 * KnownAssignedXids: see known_xids.h. An entry is valid while its XidRecord is running and
 * `in_cache`.
 */
typedef struct KnownXids {
    VECTOR(Xid) array; /* its count is the head */
    int tail, valid;
    Xid last_overflowed;
    int transaction_ends;
    Time compressed_at;
    Spinlock ends_lock;
    ScannedArray lines;
    int64_t snapshots, overflowed_snapshots;
} KnownXids;

typedef struct XactStatus {
    Slru slru;
    UpdateGroup group;
    /* For each page, a bit for each XID that has not committed; NULL if they were all skipped. */
    VECTOR(uint64_t *) uncommitted;
    Window async_lsns; /* of each group of XIDs, until it is flushed */
} XactStatus;

typedef struct MultiXacts {
    LWLock generation_lock;
    Slru offsets, members;
    MultiXactLog log;
    Oldest oldest_members, oldest_visibles;
    ScannedArray member_array;
    Condition offset_stored;
} MultiXacts;

typedef struct PreparedXact PreparedXact;

typedef struct TwoPhaseState {
    LWLock lock;
    VECTOR(PreparedXact *) in_use;
    VECTOR(PreparedXact *) spare;
    VECTOR(int64_t) names; /* of those in use */
} TwoPhaseState;

typedef struct Limits {
    IdPair oldest; /* the least datfrozenxid and datminmxid */
    void (*signal)(Proc *self, void *context);
    void *signal_context;
} Limits;

struct Transam {
    SlruStorage storage;
    LWLock xid_generation_lock;
    CacheLine counters_line;    /* has the next XID and the latest completed one */
    CacheLine counters_readers; /* the queue of those who read that again */
    Window xids;                /* of XidRecords; its end is the next XID */
    ProcArray procarray;
    KnownXids *known; /* NULL unless the server is a standby */
    XactStatus status;
    Slru subtrans, notify;
    MultiXacts multixacts;
    TwoPhaseState two_phase;
    Limits limits;

    /*
     * Those that a checkpoint must wait for, by whether an odd number of checkpoints came before.
     */
    int committing[2];
    int checkpoint_parity;
};

/* GlobalVisState. With PGXACT both bounds are RecentGlobalXmin. */
typedef struct Horizon {
    Xid maybe_needed, definitely_needed;
    Xid computed_at_xmin;
} Horizon;

typedef struct Savepoint {
    int64_t name;
    Xid xid;
} Savepoint;

struct Xact {
    Transam *transam;
    Proc *proc;
    Locker *locker;
    Transaction *transaction;
    Advertised xmin;
    Xid transaction_xmin; /* the same, but it outlasts the snapshot */
    Snapshot snapshot;
    Horizon horizon;
    bool is_vacuum;
    void (*end_hook)(void *context, bool committed);
    void *end_hook_context;

    VECTOR(Savepoint) savepoints;
    VECTOR(Xid) unreported_subxids;
    bool top_is_logged; /* didLogXid */
    CommitLevel commit_level;

    Xid known_finished; /* cachedXidIsNotInProgress */
    Xid fetched_xid;    /* cachedFetchXid */
    Lsn fetched_lsn;

    Advertised oldest_visible; /* OldestVisibleMXactId */
    MultiXactCache multixact_cache;
    MemberList members_read, members_to_create;
};

/* NULL for an XID that is older than the horizon. */
static inline XidRecord *xid_record(const Transam *transam, Xid xid)
{
    return window_holds(&transam->xids, xid) ? window_at(&transam->xids, xid) : NULL;
}

static inline XidTree transaction_tree(const Transaction *transaction)
{
    return (XidTree){transaction->xid, transaction->subxids.items, transaction->subxids.count};
}

/* Pays for one pass over everybody's entries in one of the arrays. */
static inline void procarray_scan(Proc *self, const ProcArray *array, ScannedArray *entries)
{
    int busy = array->backends + array->prepared;
    scanned_array_scan(self, entries, busy + array->idle_backends, busy);
}

/* The cost of passing that many XIDs of a snapshot's lists. */
static inline double snapshot_search_ns(const Xact *xact, double xids)
{
    const int xids_per_vector = 4;
    if (xact->proc->instance->mechanisms.snapshot_search == SNAPSHOT_SEARCH_VECTOR)
        xids /= xids_per_vector;
    return xids * proc_costs(xact->proc)->xid_compare;
}

/* The xmin of a snapshot taken now. */
static inline Xid procarray_xmin(const ProcArray *array)
{
    return array->oldest_running < array->completed_end ? array->oldest_running
                                                        : array->completed_end;
}

/* The least of every XID and xmin. */
static inline Xid procarray_horizon(const ProcArray *array)
{
    return oldest_below(&array->xmins, (Xid)smaller(procarray_xmin(array), array->standby_xmin));
}

/* Once transactions have ended: finds the oldest that runs, and forgets the XIDs below the horizon.
 */
static inline void procarray_forget_ended(Transam *transam)
{
    ProcArray *array = &transam->procarray;

    while (array->oldest_running < transam->xids.end &&
           !xid_peek_running(transam, array->oldest_running))
        array->oldest_running++;
    transam->xids.first = procarray_horizon(array);
}

/* Records the end of one XID, under the exclusive lock. */
static inline const XidRecord *procarray_complete(Transam *transam, Xid xid)
{
    ProcArray *array = &transam->procarray;
    XidRecord *record = window_at(&transam->xids, xid);

    record->completion = array->completions;
    if (xid >= array->completed_end)
        array->completed_end = xid + 1;
    return record;
}
