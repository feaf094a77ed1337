/*
 * The ProcArray's readers: snapshots, horizons, and whether an XID is running (procarray.c,
 * snapmgr.c).
 *
 * A real snapshot lists the running XIDs. Here it notes how many transactions had completed, and
 * each XID's record says which completion was its own. The answers are the same, and the lengths of
 * the lists are kept to charge for searching them.
 */
#include "models/transam/snapshot.h"

#include "models/transam/known_xids.h"
#include "models/transam/procarray.h"
#include "models/transam/subtrans.h"
#include "models/transam/transam_state.h"
#include "models/transam/xact_status.h"

/*
 * Whether another backend's transaction from before `limit` has more subxids than it can show. A
 * standby knows only that some XID as old as its oldest may be missing from KnownAssignedXids.
 */
static bool others_overflowed(const Xact *xact, Xid limit)
{
    const ProcArray *array = &xact->transam->procarray;

    if (unlikely(xact->transam->known))
        return procarray_xmin(array) <= xact->transam->known->last_overflowed;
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

    if (unlikely(xact->transam->known)) {
        known_xids_scan(xact->proc, xact->transam);
        return;
    }
    procarray_scan(xact->proc, array, &array->xid_array);
    if (with_subxids && others > 0) {
        pay_for_foreign_lines(xact->proc, others);
        proc_spend(xact->proc, array->cached_subxids * proc_costs(xact->proc)->xid_compare);
    }
}

/* ---- Snapshots ---- */

/* Every commit and every new XID writes the line of the counters, which every snapshot reads. */
static void read_counters(Xact *xact)
{
    Transam *transam = xact->transam;
    Task *self = &xact->proc->task;
    double miss_ns = cache_line_transfer_ns(self, &transam->counters_line);

    if (xact->snapshot.completions == transam->procarray.completions || miss_ns == 0)
        return;
    cache_line_serve(self, &transam->counters_readers, self->machine->costs.line_reread * miss_ns);
    task_stall(self, (Time)miss_ns);
}

/*
 * GetSnapshotData. The shared lock keeps transactions from ending during the scan, whose length
 * grows with the number of connections. From 14 the last snapshot serves again if none has ended.
 */
void snapshot_take(Xact *xact)
{
    ProcArray *array = &xact->transam->procarray;
    const Transaction *own = xact->transaction;
    Horizon *horizon = &xact->horizon;
    Proc *self = xact->proc;

    lwlock_acquire(self, &array->lock, LW_SHARED);
    read_counters(xact);
    if (self->instance->mechanisms.snapshot != SNAPSHOT_REUSE ||
        xact->snapshot.completions != array->completions) {
        Time since = proc_now(self);
        xact->snapshot = (Snapshot){
            .xmin = procarray_xmin(array),
            .xmax = array->completed_end,
            .completions = array->completions,
            .listed_xids = array->running - (own->xid != INVALID_XID),
            .listed_subxids = array->cached_subxids - own->cached_subxids,
            .overflowed = others_overflowed(xact, array->completed_end),
        };
        /*
         * PGXACT has the xmins too, so its scan yields the horizon. The dense array only bounds it.
         */
        if (self->instance->mechanisms.snapshot == SNAPSHOT_PGXACT)
            horizon->maybe_needed = horizon->definitely_needed = procarray_horizon(array);
        else
            horizon->definitely_needed = larger(horizon->definitely_needed, xact->snapshot.xmin);
        pay_for_xid_scan(xact, !xact->snapshot.overflowed);
        self->instance->stats.snapshot_scan_ns += proc_now(self) - since;
    }

    if (unlikely(xact->transam->known)) {
        xact->transam->known->snapshots++;
        xact->transam->known->overflowed_snapshots += xact->snapshot.overflowed;
    }

    /* The backend's xmin keeps others from removing what the snapshot can see. */
    if (!xact->xmin.value && !xact->is_vacuum) {
        oldest_advertise(&array->xmins, &xact->xmin, xact->snapshot.xmin);
        scanned_array_write(self, array->xmin_array);
    }
    xact->transaction_xmin = xact->xmin.value ? xact->xmin.value : xact->snapshot.xmin;
    lwlock_release(self, &array->lock);
}

void snapshot_copy(Xact *xact, const Xact *from)
{
    snapshot_take(xact);
    xact->snapshot = from->snapshot;
    xact->transaction_xmin = from->transaction_xmin;
}

Snapshot *snapshot_active(Xact *xact)
{
    return &xact->snapshot;
}

void snapshot_drop(Xact *xact)
{
    ProcArray *array = &xact->transam->procarray;

    if (oldest_withdraw(&array->xmins, &xact->xmin))
        scanned_array_write(xact->proc, array->xmin_array);
}

Xid snapshot_held_xmin(const Xact *xact)
{
    return xact->xmin.value;
}

void xact_mark_vacuum(Xact *xact)
{
    LWLock *lock = &xact->transam->procarray.lock;

    lwlock_acquire(xact->proc, lock, LW_EXCLUSIVE);
    xact->is_vacuum = true;
    snapshot_drop(xact);
    lwlock_release(xact->proc, lock);
}

/*
 * XidInMVCCSnapshot. An overflowed snapshot lists no subtransactions, so each XID in its range
 * costs a visit to pg_subtrans.
 */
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
    proc_spend(xact->proc, snapshot_search_ns(xact, listed ? length / 2.0 : length));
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

    horizon->definitely_needed = larger(horizon->definitely_needed, horizon->maybe_needed);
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

bool xid_is_in_progress(Xact *xact, Xid xid)
{
    ProcArray *array = &xact->transam->procarray;

    if (xid < xact->snapshot.xmin || xid < FIRST_NORMAL_XID || xid == xact->known_finished)
        return false;
    if (xact_owns(xact, xid))
        return true;

    /* An XID after the latest completed one is running, and needs no scan. */
    bool running = true, maybe_overflowed = false;
    lwlock_acquire(xact->proc, &array->lock, LW_SHARED);
    if (xid < array->completed_end) {
        const XidRecord *record = xid_record(xact->transam, xid);
        running = record && !record->completion && record->in_cache;
        maybe_overflowed = !running && others_overflowed(xact, xid);
        pay_for_xid_scan(xact, true);
    }
    lwlock_release(xact->proc, &array->lock);

    /* It may be a subtransaction that did not fit: unless it aborted, pg_subtrans says whose. */
    if (maybe_overflowed && (xid_did_commit(xact, xid) || xid_peek_running(xact->transam, xid))) {
        subtrans_topmost(xact, xid);
        running = xid_peek_running(xact->transam, xid);
    }
    if (!running)
        xact->known_finished = xid;
    return running;
}
