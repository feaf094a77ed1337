#include "models/transam/snapshot_peek.h"

#include "models/transam/transam_state.h"

SnapshotView snapshot_peek(const Xact *xact)
{
    const Snapshot *snapshot = &xact->snapshot;
    /* A search by itself is charged in whole nanoseconds. */
    double search_ns = snapshot_search_ns(xact, snapshot->listed_xids + snapshot->listed_subxids);

    return (SnapshotView){
        snapshot->xmin,        snapshot->xmax,       procarray_horizon(&xact->transam->procarray),
        snapshot->completions, snapshot->overflowed, (double)(Time)(search_ns + 0.5)};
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
                         array->prepared > 0};
}

bool xact_holds_horizon(const Xact *xact, const HorizonView *view)
{
    return view->horizon == (view->is_running ? xact->transaction->xid : xact->xmin.value);
}
