/*
 * The ProcArray (procarray.c): who is connected, and which XIDs are running. snapshot.c has its
 * readers.
 *
 * There is no array here, only the sums and minima that a scan would find; scanned_array.h charges
 * for the scan. Left out: replication slots, standbys, and the background processes' own entries.
 */
#pragma once

#include "models/transam/transam_state.h"

enum { MAX_CACHED_SUBXIDS = 64 };

void procarray_init(ProcArray *array, const Instance *instance);

/* Shows a new XID as the backend's own or as one of its subtransactions'. Takes no lock. */
void procarray_publish(Xact *xact, Xid xid, XidRecord *record);

/* ProcArrayEndTransaction, for a transaction that has an XID. */
void procarray_end_transaction(Xact *xact);

/* XidCacheRemoveRunningXids: the subtransactions from subxids[first] on have aborted. */
void procarray_abort_subxids(Xact *xact, int first);

/* ProcArrayAdd of a dummy PGPROC, and ProcArrayClearTransaction of the backend's own. */
void procarray_add_prepared(Xact *xact);
void procarray_disown_prepared(Xact *xact);

/* ProcArrayRemove of the dummy, which ends its transaction. */
void procarray_remove_prepared(Xact *xact, Transaction *transaction);

/* Pays for one pass over everybody's entries in one of the arrays. */
static inline void procarray_scan(Proc *self, const ProcArray *array, ScannedArray *entries)
{
    int busy = array->backends + array->prepared;
    scanned_array_scan(self, entries, busy + array->idle_backends, busy);
}

/* The xmin of a snapshot taken now. */
static inline Xid procarray_xmin(const ProcArray *array)
{
    return array->oldest_running < array->completed_end ? array->oldest_running
                                                        : array->completed_end;
}

/* The least of every XID and xmin. */
static inline Xid procarray_horizon(const ProcArray *array)
{
    return oldest_below(&array->xmins, procarray_xmin(array));
}
