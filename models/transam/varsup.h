/* XID assignment (varsup.c). */
#pragma once

#include "models/transam/transam_state.h"

/*
 * GetNewTransactionId: for the backend's top transaction, or for a subtransaction of `parent`.
 * It is published in the ProcArray, and not yet locked.
 */
Xid varsup_assign_xid(Xact *xact, Xid parent);
