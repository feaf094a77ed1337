#include "models/transam/varsup.h"

#include "models/transam/procarray.h"
#include "models/transam/subtrans.h"
#include "models/transam/transam_state.h"
#include "models/transam/xact_status.h"

Xid varsup_assign_xid(Xact *xact, Xid parent)
{
    Transam *transam = xact->transam;
    Proc *self = xact->proc;

    lwlock_acquire(self, &transam->xid_generation_lock, LW_EXCLUSIVE);
    cache_line_write(&self->task, &transam->counters_line);
    Xid xid = transam_next_xid(transam);
    if (unlikely(xid >= XID_LIMIT))
        instance_fail(self, "the run has used up its 2 billion transaction IDs, and wraparound is "
                            "not modelled; shorten the run or its age");

    /* If a new page needs a dirty one written first, everybody waits. */
    xact_status_extend(self, transam, xid);
    subtrans_extend(self, transam, xid);

    *(XidRecord *)window_add(&transam->xids, self->instance->arena) = (XidRecord){.parent = parent};
    self->instance->stats.xids++;
    procarray_publish(xact, xid);
    lwlock_release(self, &transam->xid_generation_lock);
    return xid;
}

Xid transam_next_xid(const Transam *transam)
{
    return (Xid)transam->xids.end;
}
