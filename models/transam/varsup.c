#include "models/transam/varsup.h"

#include "models/transam/procarray.h"
#include "models/transam/subtrans.h"
#include "models/transam/transam_state.h"
#include "models/transam/wraparound.h"
#include "models/transam/xact_status.h"

/* Under XidGenLock. If a new page needs a dirty one written first, everybody waits. */
static inline Xid add_xid(Proc *self, Transam *transam, Xid parent)
{
    Xid xid = transam_next_xid(transam);

    wraparound_check_xid(self, transam);
    xact_status_extend(self, transam, xid);
    subtrans_extend(self, transam, xid);
    *(XidRecord *)window_add(&transam->xids, self->instance->arena) =
        (XidRecord){.parent = parent ? xid - parent : 0};
    self->instance->stats.xids++;
    return xid;
}

Xid varsup_assign_xid(Xact *xact, Xid parent)
{
    Transam *transam = xact->transam;
    Proc *self = xact->proc;

    lwlock_acquire(self, &transam->xid_generation_lock, LW_EXCLUSIVE);
    cache_line_write(&self->task, &transam->counters_line);
    Xid xid = add_xid(self, transam, parent);
    procarray_publish(xact, xid);
    lwlock_release(self, &transam->xid_generation_lock);
    return xid;
}

void varsup_assign_unused(Xact *xact, int count)
{
    Transam *transam = xact->transam;
    Proc *self = xact->proc;

    lwlock_acquire(self, &transam->xid_generation_lock, LW_EXCLUSIVE);
    for (int i = 0; i < count; i++) {
        Xid xid = add_xid(self, transam, INVALID_XID);
        VECTOR_ADD(self->instance->arena, xact->transaction->subxids) = xid;
    }
    lwlock_release(self, &transam->xid_generation_lock);
}

Xid transam_next_xid(const Transam *transam)
{
    return (Xid)transam->xids.end;
}
