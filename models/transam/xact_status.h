/*
 * pg_xact (clog.c, transam.c): whether each XID committed.
 *
 * Left out: a reader that meets the "sub-committed" state, which lasts only while a commit that
 * spans pages is being recorded, and goes on to ask about the parent.
 */
#pragma once

#include "models/transam/types.h"

enum { STATUS_XIDS_PER_PAGE = PAGE_BYTES * 4 };

static inline int xact_status_page(Xid xid)
{
    return (int)(xid / STATUS_XIDS_PER_PAGE);
}

/* The next XID will be `first`, and those that are skipped have committed. */
void xact_status_start_at(Transam *transam, Xid first);

/* ExtendCLOG, for every XID, under XidGenLock. */
void xact_status_extend(Proc *self, Transam *transam, Xid xid);

/* TransactionIdSetTreeStatus. `async_lsn` is the commit record's end if it is not flushed, or 0. */
void xact_status_set(Xact *xact, XidTree tree, bool committed, Lsn async_lsn);

/* TransactionIdDidCommit: asks pg_xact, through the backend's one-entry cache. */
bool xid_did_commit(Xact *xact, Xid xid);

/*
 * The LSN that must be flushed before a committed XID may be hinted; 0 if none. As SetHintBits
 * asks.
 */
Lsn xid_commit_lsn(Xact *xact, Xid xid);

/*
 * The truth, at no simulated cost: for invariant checks and reports, never for a model's decision.
 */
bool xid_peek_committed(const Transam *transam, Xid xid);
bool xid_peek_running(const Transam *transam, Xid xid);
