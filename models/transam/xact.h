/* Transactions and subtransactions (xact.c), as a backend and the access methods use them. */
#pragma once

#include "models/transam/procarray.h"
#include "models/transam/snapshot.h"
#include "models/transam/xact_status.h"

Xact *xact_create(Transam *transam, Proc *proc, Locker *locker);

/* Also takes the virtual XID lock. The caller charges the `transaction` cost. */
void xact_begin(Xact *xact);

/*
 * Each ends every open subtransaction too, drops the snapshot and releases the heavyweight locks.
 */
void xact_commit(Xact *xact, bool synchronous);
void xact_abort(Xact *xact);

/*
 * Calls `hook` at the point of a commit or abort where others can already see the outcome but the
 * locks are still held: where PostgreSQL removes the files of dropped relations.
 * It stays set for later transactions.
 */
void xact_set_end_hook(Xact *xact, void (*hook)(void *context, bool committed), void *context);

/* What flushed commits and PREPAREs wait for of a synchronous standby, from now on: at first
 * nothing. */
void xact_set_commit_level(Xact *xact, CommitLevel level);

/* For `run.age`, outside a transaction: that many XIDs are assigned and commit, without WAL. */
void xact_pass_xids(Xact *xact, int64_t count);

/* The innermost subtransaction's XID, assigned now (its parents' first) if it has none. */
Xid xact_current_xid(Xact *xact);

/* txid_current(): the top transaction's. */
Xid xact_top_xid(Xact *xact);

/* A name is its hash. The last two return false if there is no such savepoint. */
void xact_savepoint(Xact *xact, int64_t name);
bool xact_release_savepoint(Xact *xact, int64_t name);
bool xact_rollback_to_savepoint(Xact *xact, int64_t name);

/* XactLockTableWait, or with !wait its conditional form. */
LockResult xact_wait_for(Xact *xact, Xid xid, bool wait);

/* ---- The steps of ending a transaction that two-phase commit shares ---- */

/* XactLogCommitRecord and XactLogAbortRecord. Returns where the record ends. */
Lsn xact_log_outcome(Xact *xact, WalKind kind, XidTree tree);

/* No checkpoint that starts between these two gets past its redo point. */
int xact_delay_checkpoints(Transam *transam);
void xact_allow_checkpoints(Transam *transam, int ticket);

void xact_release_all_savepoints(Xact *xact);

/* Forgets the backend's own side of a transaction that has ended or been prepared. */
void xact_clean_up(Xact *xact);
