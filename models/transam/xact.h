/* Transactions and subtransactions (xact.c), as a backend and the access methods use them. */
#pragma once

#include "models/locks/lock_manager.h"
#include "models/wal/sync_queue.h"
#include "models/wal/wal.h"

enum { INVALID_XID = 0, FROZEN_XID = 2 /* the xmin of loaded rows */ };

/* What the whole server shares: the XID counter, the ProcArray and the SLRUs. */
typedef struct Transam Transam;

/* One process's side of it. */
typedef struct Xact Xact;

Transam *transam_create(Instance *instance, PageCache *page_cache, Wal *wal, SyncQueue *sync_queue);

/* For a warm start: no SLRU has an empty slot. Takes no simulated time. */
void transam_warm(Transam *transam);

/*
 * Makes the past for `run.age`: that many XIDs have committed, and their pages are on disk. Call it
 * once, before any XID is assigned. Returns the first of them, and takes no simulated time.
 */
Xid transam_skip_xids(Transam *transam, int64_t count);

/* The truth, at no simulated cost: for invariant checks and reports, never for a model's decision.
 */
bool xid_peek_committed(const Transam *transam, Xid xid);
bool xid_peek_running(const Transam *transam, Xid xid);
Xid transam_next_xid(const Transam *transam);

/* Backends whose transaction has an XID, as MinimumActiveBackends counts them. */
int transam_open_transactions(const Transam *transam);

struct Slru *transam_slru(Transam *transam, SlruKind kind);

/* pg_stat_slru's counters for each bank; an SLRU without banks is one. */
const SlruCounts *transam_bank_counts(Transam *transam, SlruKind kind, int *banks);

/* Connections that never run anything, and have no process. Takes no simulated time. */
void transam_add_idle_backends(Transam *transam, int count);
void transam_remove_idle_backends(Transam *transam, int count);

/* A checkpoint's share: waits for commits in progress, and writes the dirty SLRU pages. */
void transam_checkpoint(Proc *self, Transam *transam);

Xact *xact_create(Transam *transam, Proc *proc, Locker *locker);

/* Joins and leaves the ProcArray. A process may do so many times, as with pgbench -C. */
void xact_connect(Xact *xact);
void xact_disconnect(Xact *xact);

/* Leaves the transaction out of others' snapshots and horizons until it ends, as VACUUM does. */
void xact_mark_vacuum(Xact *xact);

/* Also takes the virtual XID lock. The caller charges the `transaction` cost. */
void xact_begin(Xact *xact);

/* Each ends every open subtransaction too, drops the snapshot and releases the heavyweight locks.
 */
void xact_commit(Xact *xact, bool synchronous);
void xact_abort(Xact *xact);

/*
 * Calls `hook` at the point of a commit or abort where others can already see the outcome but the
 * locks are still held: where PostgreSQL removes the files of dropped relations.
 * It stays set for later transactions.
 */
void xact_set_end_hook(Xact *xact, void (*hook)(void *context, bool committed), void *context);

/* The innermost subtransaction's XID, assigned now (its parents' first) if it has none. */
Xid xact_current_xid(Xact *xact);

/* GetCurrentTransactionIdIfAny */
Xid xact_current_xid_if_any(const Xact *xact);

/* txid_current(): the top transaction's. */
Xid xact_top_xid(Xact *xact);

/* TransactionIdIsCurrentTransactionId */
bool xact_owns(const Xact *xact, Xid xid);

/* A name is its hash. The last two return false if there is no such savepoint. */
void xact_savepoint(Xact *xact, int64_t name);
bool xact_release_savepoint(Xact *xact, int64_t name);
bool xact_rollback_to_savepoint(Xact *xact, int64_t name);

typedef enum PrepareResult { PREPARE_DONE, PREPARE_NAME_IN_USE, PREPARE_NO_SLOT } PrepareResult;

/* Unless it is done, the transaction is still open, and the caller aborts it. */
PrepareResult xact_prepare(Xact *xact, int64_t name);

/* COMMIT PREPARED or ROLLBACK PREPARED. Returns false if there is no such transaction. */
bool xact_finish_prepared(Xact *xact, int64_t name, bool commit);

/* XactLockTableWait, or with !wait its conditional form. */
LockResult xact_wait_for(Xact *xact, Xid xid, bool wait);

/* TransactionIdIsInProgress */
bool xid_is_in_progress(Xact *xact, Xid xid);

/* TransactionIdDidCommit: asks pg_xact, through the backend's one-entry cache. */
bool xid_did_commit(Xact *xact, Xid xid);

/* The LSN that must be flushed before a committed XID may be hinted; 0 if none. As SetHintBits
 * asks. */
Lsn xid_commit_lsn(Xact *xact, Xid xid);

/*
 * Whether every snapshot sees that XID as finished, by this backend's idea of the horizon:
 * RecentGlobalXmin, or GlobalVisTestIsRemovableXid with its recomputation.
 */
bool xid_is_before_horizon(Xact *xact, Xid xid);

/* The true horizon, which no backend knows without a scan. Takes no simulated time. */
Xid xact_peek_horizon(const Xact *xact);

/* Computes the horizon afresh, as VACUUM does when it starts. */
Xid xact_refresh_horizon(Xact *xact);

/* GetSnapshotData. A backend has one snapshot at a time; taking another replaces it. */
void snapshot_take(Xact *xact);

/* Clears the backend's xmin. */
void snapshot_drop(Xact *xact);

/* XidInMVCCSnapshot */
bool snapshot_sees_running(Xact *xact, Xid xid);
