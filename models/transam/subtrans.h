/* pg_subtrans (subtrans.c): each subtransaction's parent. */
#pragma once

#include "models/transam/types.h"

enum { SUBTRANS_XIDS_PER_PAGE = PAGE_BYTES / 4 };

static inline int subtrans_page(Xid xid)
{
    return (int)(xid / SUBTRANS_XIDS_PER_PAGE);
}

/* ExtendSUBTRANS, for every XID, under XidGenLock. */
void subtrans_extend(Proc *self, Transam *transam, Xid xid);

/* SubTransSetParent */
void subtrans_store_parent(Xact *xact, Xid xid);

/* SubTransGetTopmostTransaction: one access for each level, stopping below the backend's xmin. */
Xid subtrans_topmost(Xact *xact, Xid xid);
