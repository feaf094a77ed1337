/*
 * The ProcArray's readers: snapshots, horizons, and whether an XID is running (procarray.c,
 * snapmgr.c).
 *
 * A real snapshot lists the running XIDs. Here it notes how many transactions had completed, and
 * each XID's record says which completion was its own. The answers are the same, and the lengths of
 * the lists are kept to charge for searching them.
 */
#include "models/transam/snapshot.h"

#include "models/transam/procarray.h"
#include "models/transam/subtrans.h"
#include "models/transam/transam_state.h"
#include "models/transam/xact_status.h"

enum { XIDS_PER_VECTOR = 4 };

static inline Xid later_xid(Xid a, Xid b)
{
    return a > b ? a : b;
}

/* Whether another backend's transaction from before `limit` has more subxids than it can show. */
static bool others_overflowed(const Xact *xact, Xid limit)
{
    const ProcArray *array = &xact->transam->procarray;

    for (int i = 0; i < array->overflowed.count; i++)
        if (array->overflowed.items[i] != xact->transaction &&
            array->overflowed.items[i]->xid < limit)
            return true;
    return false;
}

/* The XIDs, and then the subtransactions' XIDs from the PGPROCs of those that have any. */
static void pay_for_xid_scan(Xact *xact, bool with_subxids)
{
    ProcArray *array = &xact->transam->procarray;
    int others = array->running_with_subxids - (xact->transaction->cached_subxids > 0);

    procarray_scan(xact->proc, array, &array->xid_array);
    if (with_subxids && others > 0) {
        pay_for_foreign_lines(xact->proc, others);
        proc_spend(xact->proc, array->cached_subxids * proc_costs(xact->proc)->xid_compare);
    }
}

/* ---- Snapshots ---- */

static void fill_snapshot(Xact *xact)
{
    const ProcArray *array = &xact->transam->procarray;
    const Transaction *own = xact->transaction;

    xact->snapshot = (Snapshot){
        .xmin = procarray_xmin(array),
        .xmax = array->completed_end,
        .completions = array->completions,
        .listed_xids = array->running - (own->xid != INVALID_XID),
        .listed_subxids = array->cached_subxids - own->cached_subxids,
        .overflowed = others_overflowed(xact, array->completed_end),
    };
    if (xact->proc->instance->mechanisms.snapshot == SNAPSHOT_PGXACT)
        xact->horizon.maybe_needed = xact->horizon.definitely_needed = procarray_horizon(array);
    else
        xact->horizon.definitely_needed =
            later_xid(xact->horizon.definitely_needed, xact->snapshot.xmin);
}

void snapshot_take(Xact *xact)
{
    ProcArray *array = &xact->transam->procarray;
    Proc *self = xact->proc;

    lwlock_acquire(self, &array->lock, LW_SHARED);
    if (self->instance->mechanisms.snapshot != SNAPSHOT_REUSE ||
        xact->snapshot.completions != array->completions) {
        Time since = proc_now(self);
        fill_snapshot(xact);
        pay_for_xid_scan(xact, !xact->snapshot.overflowed);
        self->instance->stats.snapshot_scan_ns += proc_now(self) - since;
    }
    if (!xact->xmin.value && !xact->is_vacuum) {
        oldest_advertise(&array->xmins, &xact->xmin, xact->snapshot.xmin);
        scanned_array_write(self, array->xmin_array);
    }
    xact->transaction_xmin = xact->xmin.value ? xact->xmin.value : xact->snapshot.xmin;
    lwlock_release(self, &array->lock);
}

void snapshot_drop(Xact *xact)
{
    ProcArray *array = &xact->transam->procarray;

    if (oldest_withdraw(&array->xmins, &xact->xmin))
        scanned_array_write(xact->proc, array->xmin_array);
}

void xact_mark_vacuum(Xact *xact)
{
    LWLock *lock = &xact->transam->procarray.lock;

    lwlock_acquire(xact->proc, lock, LW_EXCLUSIVE);
    xact->is_vacuum = true;
    snapshot_drop(xact);
    lwlock_release(xact->proc, lock);
}

static void pay_for_list_search(Proc *self, int length, bool found)
{
    double comparisons = found ? length / 2.0 : length;
    if (self->instance->mechanisms.snapshot_search == SNAPSHOT_SEARCH_VECTOR)
        comparisons /= XIDS_PER_VECTOR;
    proc_spend(self, comparisons * proc_costs(self)->xid_compare);
}

bool snapshot_sees_running(Xact *xact, Xid xid)
{
    const Snapshot *snapshot = &xact->snapshot;

    if (xid < snapshot->xmin)
        return false;
    if (xid >= snapshot->xmax)
        return true;

    int length = snapshot->listed_xids;
    if (snapshot->overflowed) {
        xid = subtrans_topmost(xact, xid);
        if (xid < snapshot->xmin)
            return false;
    } else {
        length += snapshot->listed_subxids;
    }
    const XidRecord *record = xid_record(xact->transam, xid);
    bool listed = record && (record->completion ? record->completion > snapshot->completions
                                                : !xact_owns(xact, xid));
    pay_for_list_search(xact->proc, length, listed);
    return listed;
}

/* ---- Horizons ---- */

Xid xact_peek_horizon(const Xact *xact)
{
    return procarray_horizon(&xact->transam->procarray);
}

Xid xact_refresh_horizon(Xact *xact)
{
    ProcArray *array = &xact->transam->procarray;
    Horizon *horizon = &xact->horizon;

    lwlock_acquire(xact->proc, &array->lock, LW_SHARED);
    horizon->maybe_needed = procarray_horizon(array);
    procarray_scan(xact->proc, array, array->xmin_array);
    lwlock_release(xact->proc, &array->lock);

    horizon->definitely_needed = later_xid(horizon->definitely_needed, horizon->maybe_needed);
    horizon->computed_at_xmin = xact->snapshot.xmin;
    return horizon->maybe_needed;
}

bool xid_is_before_horizon(Xact *xact, Xid xid)
{
    const Horizon *horizon = &xact->horizon;

    if (xid < horizon->maybe_needed || xid < FIRST_NORMAL_XID)
        return true;
    if (xid >= horizon->definitely_needed || horizon->computed_at_xmin == xact->snapshot.xmin)
        return false;
    return xid < xact_refresh_horizon(xact);
}

/* ---- TransactionIdIsInProgress ---- */

typedef enum Sighting { SEEN_RUNNING, SEEN_FINISHED, MAYBE_OVERFLOWED } Sighting;

static Sighting look_in_procarray(Xact *xact, Xid xid)
{
    ProcArray *array = &xact->transam->procarray;
    Sighting sighting = SEEN_RUNNING;

    lwlock_acquire(xact->proc, &array->lock, LW_SHARED);
    if (xid < array->completed_end) {
        const XidRecord *record = xid_record(xact->transam, xid);
        if (!record || record->completion || !record->in_cache)
            sighting = others_overflowed(xact, xid) ? MAYBE_OVERFLOWED : SEEN_FINISHED;
        pay_for_xid_scan(xact, true);
    }
    lwlock_release(xact->proc, &array->lock);
    return sighting;
}

/* Unless pg_xact says that it aborted, pg_subtrans says whose it is. */
static bool runs_under_overflowed_parent(Xact *xact, Xid xid)
{
    if (!xid_did_commit(xact, xid) && !xid_peek_running(xact->transam, xid))
        return false;
    subtrans_topmost(xact, xid);
    return xid_peek_running(xact->transam, xid);
}

bool xid_is_in_progress(Xact *xact, Xid xid)
{
    if (xid < xact->snapshot.xmin || xid < FIRST_NORMAL_XID || xid == xact->known_finished)
        return false;
    if (xact_owns(xact, xid))
        return true;

    Sighting sighting = look_in_procarray(xact, xid);
    if (sighting == SEEN_RUNNING ||
        (sighting == MAYBE_OVERFLOWED && runs_under_overflowed_parent(xact, xid)))
        return true;
    xact->known_finished = xid;
    return false;
}
