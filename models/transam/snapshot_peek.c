#include "models/transam/snapshot_peek.h"

#include "models/transam/transam_state.h"

enum { HELD_BACK_XIDS = 1000, RECENT_XIDS = 16 };

SnapshotView snapshot_peek(const Xact *xact)
{
    const Snapshot *snapshot = &xact->snapshot;
    /* A search by itself is charged in whole nanoseconds. */
    double search_ns = snapshot_search_ns(xact, snapshot->listed_xids + snapshot->listed_subxids);

    return (SnapshotView){
        snapshot->xmin,        snapshot->xmax,       procarray_horizon(&xact->transam->procarray),
        snapshot->completions, snapshot->overflowed, (double)(Time)(search_ns + 0.5)};
}

bool snapshot_sees_as_old(const Xact *xact, const SnapshotView *view, Xid xid)
{
    return view->horizon + HELD_BACK_XIDS <= view->xmax && xid + RECENT_XIDS <= view->xmax &&
           !view->overflowed && xid_peek_completion(xact, xid) <= view->completions;
}

uint32_t xid_peek_completion(const Xact *xact, Xid xid)
{
    const XidRecord *record = xid_record(xact->transam, xid);
    return !record ? 0 : record->completion ? record->completion : UINT32_MAX;
}

HorizonView horizon_peek(const Transam *transam)
{
    const ProcArray *array = &transam->procarray;
    Xid horizon = procarray_horizon(array);
    return (HorizonView){horizon, array->running > 0 && horizon == array->oldest_running,
                         array->prepared > 0, horizon == array->standby_xmin};
}

bool xact_holds_horizon(const Xact *xact, const HorizonView *view)
{
    return view->horizon == (view->is_running ? xact->transaction->xid : xact->xmin.value);
}
