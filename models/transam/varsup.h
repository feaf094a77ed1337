/* XID assignment (varsup.c). */
#pragma once

#include "models/transam/types.h"

/*
 * GetNewTransactionId: for the backend's top transaction, or for a subtransaction of `parent`.
 * It is published in the ProcArray, and not yet locked.
 */
Xid varsup_assign_xid(Xact *xact, Xid parent);

/* ReadNextTransactionId, at no simulated cost. */
Xid transam_next_xid(const Transam *transam);
