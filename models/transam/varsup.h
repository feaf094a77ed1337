/* XID assignment (varsup.c). */
#pragma once

#include "models/transam/types.h"

/*
 * GetNewTransactionId: for the backend's top transaction, or for a subtransaction of `parent`.
 * It is published in the ProcArray, and not yet locked.
 */
Xid varsup_assign_xid(Xact *xact, Xid parent);

/* For xact_pass_xids: XIDs that no tuple will hold, and that end with the backend's own. */
void varsup_assign_unused(Xact *xact, int count);

/* ReadNextTransactionId, at no simulated cost. */
Xid transam_next_xid(const Transam *transam);
