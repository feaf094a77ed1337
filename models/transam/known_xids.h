/*
 * A standby's view of the primary's transactions (KnownAssignedXids, in procarray.c), which only
 * the startup process changes.
 *
 *     tail                                  head
 *      100  -  -  103  -  -  -  107  108          an XID that has ended leaves a gap
 *
 * Every XID that replay has seen, or skipped, is taken to run until its end is replayed. Only the
 * end of the oldest moves the tail, so gaps pile up behind a long transaction, and every snapshot
 * walks over them until the array is compressed. Subtransactions that the primary has reported are
 * moved to pg_subtrans, and any snapshot that is as old as one of those is overflowed.
 *
 * Left out: the wait for a first list of running transactions, since the standby starts from a
 * primary that is at rest.
 */
#pragma once

#include "models/transam/types.h"

void known_xids_init(Transam *transam);

/* ---- For the startup process ---- */

/* RecordKnownAssignedTransactionIds, for the XID of every record. */
void known_xids_observe(Proc *self, Transam *transam, Xid xid);

/* The start of xact_redo_commit or xact_redo_abort, for a record that ends at `end`. */
void known_xids_end_transaction(Xact *startup, XidTree tree, bool committed, Lsn end);

/* ProcArrayApplyXidAssignment */
void known_xids_assign(Proc *self, Transam *transam, XidTree tree);

/* ExpireOldKnownAssignedTransactionIds, for a record of the running transactions. */
void known_xids_expire_before(Proc *self, Transam *transam, Xid oldest_running);

/* KnownAssignedTransactionIdsIdleMaintenance */
void known_xids_tidy(Proc *self, Transam *transam);

/* The scan of GetConflictingVirtualXIDs. Returns whether any backend's xmin is that old. */
bool known_xids_find_conflict(Proc *self, Transam *transam, Xid horizon);

/* ---- For backends, under ProcArrayLock ---- */

/* Pays for KnownAssignedXidsGetAndSetXmin. */
void known_xids_scan(Proc *self, Transam *transam);

/* How many snapshots have been taken, and how many of them were overflowed. */
int64_t known_xids_count_snapshots(const Transam *transam, int64_t *overflowed);
