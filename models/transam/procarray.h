/*
 * The ProcArray (procarray.c): who is connected, and which XIDs are running. snapshot.c has its
 * readers.
 *
 * There is no array here, only the sums and minima that a scan would find; scanned_array.h charges
 * for the scan. Left out: replication slots, and the background processes' own entries.
 */
#pragma once

#include "models/transam/types.h"

enum { MAX_CACHED_SUBXIDS = 64 };

void procarray_init(Transam *transam);

/* Backends whose transaction has an XID, as MinimumActiveBackends counts them. */
int transam_open_transactions(const Transam *transam);

/* Connections that never run anything, and have no process. Takes no simulated time. */
void transam_add_idle_backends(Transam *transam, int count);

/* Joins and leaves the ProcArray. A process may do so many times, as with pgbench -C. */
void xact_connect(Xact *xact);
void xact_disconnect(Xact *xact);

/* GetCurrentTransactionIdIfAny */
Xid xact_current_xid_if_any(const Xact *xact);

/* TransactionIdIsCurrentTransactionId */
bool xact_owns(const Xact *xact, Xid xid);

/* The position of the first subxid that is not below `xid`. */
int subxid_position(const Transaction *transaction, Xid xid);

/* Shows a new XID as the backend's own or as one of its subtransactions'. Takes no lock. */
void procarray_publish(Xact *xact, Xid xid);

/* ProcArrayEndTransaction, for a transaction that has an XID. */
void procarray_end_transaction(Xact *xact);

/* XidCacheRemoveRunningXids: the subtransactions from subxids[first] on have aborted. */
void procarray_abort_subxids(Xact *xact, int first);

/* ProcArrayAdd of a dummy PGPROC, and ProcArrayClearTransaction of the backend's own. */
void procarray_add_prepared(Xact *xact);
void procarray_disown_prepared(Xact *xact);

/* ProcArrayRemove of the dummy, which ends its transaction. */
void procarray_remove_prepared(Xact *xact, Transaction *transaction);
