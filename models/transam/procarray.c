#include "models/transam/procarray.h"

#include "models/transam/transam_state.h"
#include "models/transam/xact_status.h"

enum { PGXACT_BYTES = 12, PGPROC_BYTES = 880 };

typedef struct Clearing {
    GroupMember member;
    Xact *xact;
} Clearing;

static bool uses_pgxact(const Instance *instance)
{
    return instance->mechanisms.snapshot == SNAPSHOT_PGXACT;
}

void procarray_init(Transam *transam)
{
    ProcArray *array = &transam->procarray;
    const Instance *instance = transam->storage.instance;
    const Costs *costs = &instance->machine->costs;

    lwlock_init(&array->lock, WAIT_PROC_ARRAY);
    array->completions = 1;
    array->standby_xmin = UINT32_MAX;
    if (uses_pgxact(instance)) {
        bool padded = instance->mechanisms.pgxact_layout == PGXACT_PADDED;
        scanned_array_init(&array->xid_array, instance, padded ? CACHE_LINE_BYTES : PGXACT_BYTES,
                           costs->pgxact_entry);
        array->xmin_array = &array->xid_array;
    } else {
        scanned_array_init(&array->xid_array, instance, sizeof(Xid), costs->dense_entry);
        /* Each PGPROC is on a line of its own, too far from the last to be in the core's cache. */
        scanned_array_init(&array->proc_array, instance, PGPROC_BYTES,
                           costs->pgxact_entry + costs->cache_access / costs->line_scan_overlap);
        array->xmin_array = &array->proc_array;
    }
}

int transam_open_transactions(const Transam *transam)
{
    return transam->procarray.running - transam->procarray.prepared;
}

/* ---- A backend's own XIDs ---- */

Xid xact_current_xid_if_any(const Xact *xact)
{
    int depth = xact->savepoints.count;
    return depth > 0 ? xact->savepoints.items[depth - 1].xid : xact->transaction->xid;
}

int subxid_position(const Transaction *transaction, Xid xid)
{
    int low = 0;
    int high = transaction->subxids.count;

    while (low < high) {
        int middle = (low + high) / 2;
        if (transaction->subxids.items[middle] < xid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool xact_owns(const Xact *xact, Xid xid)
{
    const Transaction *transaction = xact->transaction;

    if (xid <= transaction->xid)
        return xid == transaction->xid && xid != INVALID_XID;
    int at = subxid_position(transaction, xid);
    return at < transaction->subxids.count && transaction->subxids.items[at] == xid;
}

/* ---- XIDs come ---- */

static void count_cached_subxids(ProcArray *array, Transaction *transaction, int change)
{
    array->running_with_subxids -= transaction->cached_subxids > 0;
    transaction->cached_subxids += change;
    array->cached_subxids += change;
    array->running_with_subxids += transaction->cached_subxids > 0;
}

void procarray_publish(Xact *xact, Xid xid)
{
    XidRecord *record = window_at(&xact->transam->xids, xid);
    ProcArray *array = &xact->transam->procarray;
    Transaction *transaction = xact->transaction;
    Arena *arena = xact->proc->instance->arena;

    record->in_cache = transaction->cached_subxids < MAX_CACHED_SUBXIDS;
    if (!record->parent) {
        transaction->xid = xid;
        array->running++;
    } else {
        VECTOR_ADD(arena, transaction->subxids) = xid;
        if (record->in_cache) {
            count_cached_subxids(array, transaction, 1);
        } else if (!transaction->overflowed) {
            transaction->overflowed = true;
            VECTOR_ADD(arena, array->overflowed) = transaction;
        }
    }
    scanned_array_write(xact->proc, &array->xid_array);
}

/* ---- XIDs go, all under the exclusive lock ---- */

static void complete_subxids(Transam *transam, Transaction *transaction, int first)
{
    int cached = 0;
    for (int i = first; i < transaction->subxids.count; i++)
        cached += procarray_complete(transam, transaction->subxids.items[i])->in_cache;
    transaction->subxids.count = first;
    count_cached_subxids(&transam->procarray, transaction, -cached);
}

/* Ends a transaction for all later snapshots, and forgets the XIDs below the horizon. */
static void complete_transaction(Proc *self, Transam *transam, Transaction *transaction)
{
    ProcArray *array = &transam->procarray;

    array->completions++;
    array->running--;
    procarray_complete(transam, transaction->xid);
    complete_subxids(transam, transaction, 0);
    for (int at = 0; transaction->overflowed; at++) {
        if (array->overflowed.items[at] == transaction) {
            array->overflowed.items[at] = array->overflowed.items[--array->overflowed.count];
            transaction->overflowed = false;
        }
    }
    transaction->xid = INVALID_XID;

    procarray_forget_ended(transam);
    cache_line_write(&self->task, &transam->counters_line);
    scanned_array_write(self, &array->xid_array);
}

/* ProcArrayEndTransactionInternal */
static void clear_backend(Proc *self, GroupMember *member)
{
    Xact *xact = CONTAINER_OF(member, Clearing, member)->xact;

    oldest_withdraw(&xact->transam->procarray.xmins, &xact->xmin);
    complete_transaction(self, xact->transam, xact->transaction);
}

/*
 * ProcArrayEndTransaction. The lock is exclusive, so that no snapshot sees a transaction as ended
 * and an earlier one as running. From 9.6, those who find it taken form a group.
 */
void procarray_end_transaction(Xact *xact)
{
    ProcArray *array = &xact->transam->procarray;
    Proc *self = xact->proc;
    Clearing clearing = {.xact = xact};

    if (!self->instance->mechanisms.group_clear) {
        lwlock_acquire(self, &array->lock, LW_EXCLUSIVE);
    } else if (!lwlock_try(self, &array->lock, LW_EXCLUSIVE)) {
        group_update(self, &array->clearing, &clearing.member, &array->lock, clear_backend,
                     WAIT_PROC_ARRAY_GROUP_UPDATE);
        return;
    }
    clear_backend(self, &clearing.member);
    lwlock_release(self, &array->lock);
}

void procarray_abort_subxids(Xact *xact, int first)
{
    ProcArray *array = &xact->transam->procarray;

    lwlock_acquire(xact->proc, &array->lock, LW_EXCLUSIVE);
    array->completions++;
    complete_subxids(xact->transam, xact->transaction, first);
    scanned_array_write(xact->proc, &array->xid_array);
    lwlock_release(xact->proc, &array->lock);
}

/* ---- Entries come and go ---- */

/*
 * Takes the locks of ProcArrayAdd and ProcArrayRemove, and pays for keeping the array sorted. On
 * average half of the entry's `peers` come after it, and move.
 */
static void begin_resize(Xact *xact, int peers)
{
    Transam *transam = xact->transam;
    ProcArray *array = &transam->procarray;
    Proc *self = xact->proc;

    lwlock_acquire(self, &array->lock, LW_EXCLUSIVE);
    if (!uses_pgxact(self->instance)) {
        lwlock_acquire(self, &transam->xid_generation_lock, LW_EXCLUSIVE);
        /* Each PGPROC records its position. */
        pay_for_foreign_lines(self, peers / 2.0);
    }
    /* The search for its place reads only the sorted numbers, which seldom change. */
    proc_spend(self, (array->backends + array->idle_backends + array->prepared) *
                         proc_costs(self)->xid_compare);
    scanned_array_write(self, &array->xid_array);
}

static void end_resize(Xact *xact)
{
    if (!uses_pgxact(xact->proc->instance))
        lwlock_release(xact->proc, &xact->transam->xid_generation_lock);
    lwlock_release(xact->proc, &xact->transam->procarray.lock);
}

static void change_backends(Xact *xact, int change)
{
    ProcArray *array = &xact->transam->procarray;

    begin_resize(xact, array->backends + array->idle_backends);
    array->backends += change;
    end_resize(xact);
}

void xact_connect(Xact *xact)
{
    /* A new process remembers nothing. */
    xact->snapshot = (Snapshot){0};
    xact->horizon = (Horizon){0};
    xact->known_finished = xact->fetched_xid = INVALID_XID;
    change_backends(xact, 1);
}

void xact_disconnect(Xact *xact)
{
    PROC_CHECK(xact->proc, !xact->transaction->xid && !xact->xmin.value);
    change_backends(xact, -1);
}

void transam_add_idle_backends(Transam *transam, int count)
{
    transam->procarray.idle_backends += count;
}

void procarray_add_prepared(Xact *xact)
{
    ProcArray *array = &xact->transam->procarray;

    /* The dummies sort last, so they move only each other. */
    begin_resize(xact, array->prepared);
    array->prepared++;
    end_resize(xact);
}

void procarray_disown_prepared(Xact *xact)
{
    ProcArray *array = &xact->transam->procarray;
    bool locks = !uses_pgxact(xact->proc->instance);

    /* Dense arrays must only not shift meanwhile. Reuse has a counter to advance as well. */
    if (locks)
        lwlock_acquire(xact->proc, &array->lock,
                       xact->proc->instance->mechanisms.snapshot == SNAPSHOT_REUSE ? LW_EXCLUSIVE
                                                                                   : LW_SHARED);
    /* The backend's own snapshot leaves the XID out, so it must not be reused. */
    array->completions++;
    scanned_array_write(xact->proc, &array->xid_array);
    if (locks)
        lwlock_release(xact->proc, &array->lock);
}

void procarray_remove_prepared(Xact *xact, Transaction *transaction)
{
    ProcArray *array = &xact->transam->procarray;

    begin_resize(xact, array->prepared - 1);
    array->prepared--;
    complete_transaction(xact->proc, xact->transam, transaction);
    end_resize(xact);
}
