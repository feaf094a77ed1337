#include "models/transam/xact.h"

#include "models/transam/multixact.h"
#include "models/transam/subtrans.h"
#include "models/transam/transam_state.h"
#include "models/transam/varsup.h"
#include "models/wal/stream.h"

enum {

    SUBXID_LIST_HEADER_BYTES = 8,
    LONG_DATA_EXTRA_BYTES = 3, /* for the length of over 255 bytes */
    DATABASE_INFO_BYTES = 12,  /* logical decoding must know whose commit it is */
};

Xact *xact_create(Transam *transam, Proc *proc, Locker *locker)
{
    Arena *arena = transam->storage.instance->arena;
    Xact *xact = ARENA_NEW(arena, Xact);

    xact->transam = transam;
    xact->proc = proc;
    xact->locker = locker;
    xact->transaction = ARENA_NEW(arena, Transaction);
    return xact;
}

void xact_set_end_hook(Xact *xact, void (*hook)(void *context, bool committed), void *context)
{
    xact->end_hook = hook;
    xact->end_hook_context = context;
}

void xact_set_commit_level(Xact *xact, CommitLevel level)
{
    xact->commit_level = level;
}

void xact_begin(Xact *xact)
{
    PROC_CHECK(xact->proc, !xact->transaction->xid && xact->savepoints.count == 0);
    locker_begin_transaction(xact->locker);
}

/* ---- XIDs ---- */

static LockTag xid_lock_tag(Xid xid)
{
    return (LockTag){.kind = LOCK_TAG_TRANSACTION, .object = xid};
}

/* A record's data, for a standby: the tree, with its subxids after it. */
static XidTree *copy_tree(const Xact *xact, XidTree tree)
{
    XidTree *copy =
        wal_data(xact->transam->storage.wal, sizeof tree + tree.subxid_count * sizeof(Xid));

    if (likely(!copy))
        return NULL;
    Xid *subxids = (Xid *)(copy + 1);
    for (int i = 0; i < tree.subxid_count; i++)
        subxids[i] = tree.subxids[i];
    *copy = (XidTree){tree.xid, subxids, tree.subxid_count};
    return copy;
}

/* AssignTransactionId, for the top transaction (depth 0) or the savepoint at that depth. */
static Xid assign_xid(Xact *xact, int depth, Xid parent)
{
    Xid xid = varsup_assign_xid(xact, parent);

    if (parent)
        subtrans_store_parent(xact, xid);
    lock_acquire_at_depth(xact->locker, xid_lock_tag(xid), EXCLUSIVE_LOCK, depth);
    /*
     * Standbys are told whose they are, 64 at a time. Logical decoding must also hear of the top
     * XID before any of its subtransactions', which overflows a standby's snapshots at the first.
     */
    const Settings *settings = &xact->proc->instance->settings;
    if (!parent || settings->wal_is_minimal)
        return xid;
    VECTOR_ADD(xact->proc->instance->arena, xact->unreported_subxids) = xid;
    int count = xact->unreported_subxids.count;
    if (count == MAX_CACHED_SUBXIDS || (settings->wal_is_logical && !xact->top_is_logged)) {
        XidTree tree = {xact->transaction->xid, xact->unreported_subxids.items, count};
        WalRecord record = {XLOG_XACT_ASSIGNMENT, xid,
                            count * (int)sizeof xid +
                                (count == MAX_CACHED_SUBXIDS ? LONG_DATA_EXTRA_BYTES : 0),
                            .data = copy_tree(xact, tree)};
        wal_insert(xact->proc, xact->transam->storage.wal, &record);
        xact->unreported_subxids.count = 0;
        xact->top_is_logged = true;
    }
    return xid;
}

static Xid need_top_xid(Xact *xact)
{
    return xact->transaction->xid ? xact->transaction->xid : assign_xid(xact, 0, INVALID_XID);
}

Xid xact_top_xid(Xact *xact)
{
    if (xact->proc->instance->mechanisms.txid_epoch_lock) {
        lwlock_acquire(xact->proc, &xact->transam->xid_generation_lock, LW_SHARED);
        lwlock_release(xact->proc, &xact->transam->xid_generation_lock);
    }
    return need_top_xid(xact);
}

Xid xact_current_xid(Xact *xact)
{
    Savepoint *savepoints = xact->savepoints.items;
    int depth = xact->savepoints.count;

    while (depth > 0 && !savepoints[depth - 1].xid)
        depth--;
    Xid xid = depth > 0 ? savepoints[depth - 1].xid : need_top_xid(xact);
    for (; depth < xact->savepoints.count; depth++)
        xid = savepoints[depth].xid = assign_xid(xact, depth + 1, xid);
    return xid;
}

LockResult xact_wait_for(Xact *xact, Xid xid, bool wait)
{
    for (;;) {
        LockResult result = lock_acquire(xact->locker, xid_lock_tag(xid), SHARE_LOCK, wait);
        if (result != LOCK_GRANTED)
            return result;
        lock_release(xact->locker, xid_lock_tag(xid), SHARE_LOCK);
        if (!xid_is_in_progress(xact, xid))
            return LOCK_GRANTED;

        /* A released savepoint has given up its lock, but runs as long as its top transaction. */
        Xid top = subtrans_topmost(xact, xid);
        PROC_CHECK(xact->proc, top != xid);
        xid = top;
    }
}

/* ---- Ending ---- */

Lsn xact_log_outcome(Xact *xact, WalKind kind, XidTree tree)
{
    WalRecord record = {kind, .xid = tree.xid, .value = xact->commit_level,
                        .data = copy_tree(xact, tree)};

    if (tree.subxid_count)
        record.bytes += SUBXID_LIST_HEADER_BYTES + tree.subxid_count * (int)sizeof(Xid);
    if (kind == XLOG_XACT_COMMIT && xact->proc->instance->settings.wal_is_logical)
        record.bytes += DATABASE_INFO_BYTES;
    return wal_insert(xact->proc, xact->transam->storage.wal, &record);
}

int xact_delay_checkpoints(Transam *transam)
{
    transam->committing[transam->checkpoint_parity]++;
    return transam->checkpoint_parity;
}

void xact_allow_checkpoints(Transam *transam, int ticket)
{
    transam->committing[ticket]--;
}

/* RecordTransactionAbort. Nothing is flushed, as a crash would abort the transaction too. */
static void record_abort(Xact *xact, XidTree tree)
{
    Wal *wal = xact->transam->storage.wal;

    xid_did_commit(xact, tree.xid); /* PostgreSQL makes sure that it has not */
    Lsn end = xact_log_outcome(xact, XLOG_XACT_ABORT, tree);
    if (tree.xid == xact->transaction->xid)
        wal_note_async_commit(xact->proc, wal, end);
    xact_status_set(xact, tree, false, 0);
}

void xact_clean_up(Xact *xact)
{
    snapshot_drop(xact);
    multixact_forget_reads(xact);
    xact->unreported_subxids.count = 0;
    xact->top_is_logged = xact->is_vacuum = false;
    xact->proc->last_wal_end = 0;
}

/*
 * The end of CommitTransaction and AbortTransaction. Only the release of the locks, at the very
 * end, wakes those who wait for a row.
 */
static void end_transaction(Xact *xact, bool committed)
{
    if (xact->transaction->xid)
        procarray_end_transaction(xact);
    multixact_end_membership(xact, xact->transaction);
    if (xact->end_hook)
        xact->end_hook(xact->end_hook_context, committed);
    xact_clean_up(xact);
    lock_release_all(xact->locker);
}

/*
 * CommitTransaction. The order matters: the record is durable before pg_xact says so, pg_xact says
 * so before the ProcArray lets anybody ask it, and the locks go last.
 */
void xact_commit(Xact *xact, bool synchronous)
{
    Proc *self = xact->proc;
    Wal *wal = xact->transam->storage.wal;

    xact_release_all_savepoints(xact);

    /* RecordTransactionCommit. One that has an XID but has logged nothing need not wait. */
    if (xact->transaction->xid) {
        XidTree tree = transaction_tree(xact->transaction);
        bool flush = synchronous && self->last_wal_end != 0;
        int ticket = xact_delay_checkpoints(xact->transam);
        Lsn end = xact_log_outcome(xact, XLOG_XACT_COMMIT, tree);
        if (flush)
            wal_flush(self, wal, end);
        else
            wal_note_async_commit(self, wal, end);
        xact_status_set(xact, tree, true, flush ? 0 : end);
        xact_allow_checkpoints(xact->transam, ticket);
        if (flush)
            wal_wait_for_standby(self, wal, end, xact->commit_level);
    } else if (self->last_wal_end) {
        /* A reader has pruned a page, and leaves the record to the walwriter. */
        wal_note_async_commit(self, wal, self->last_wal_end);
    }
    end_transaction(xact, true);
}

void xact_pass_xids(Xact *xact, int64_t count)
{
    for (; count > 0; count -= SUBTRANS_XIDS_PER_PAGE) {
        varsup_assign_xid(xact, INVALID_XID);
        varsup_assign_unused(xact, (int)smaller(count, SUBTRANS_XIDS_PER_PAGE) - 1);
        XidTree tree = transaction_tree(xact->transaction);
        wal_tell_standby(xact->proc, xact->transam->storage.wal,
                         &(WalRecord){XLOG_XACT_COMMIT, tree.xid, .data = copy_tree(xact, tree)});
        xact_status_set(xact, tree, true, 0);
        procarray_end_transaction(xact);
    }
}

/* AbortSubTransaction of the innermost one. */
static void abort_subtransaction(Xact *xact)
{
    const Transaction *transaction = xact->transaction;
    Xid xid = xact->savepoints.items[--xact->savepoints.count].xid;

    if (xid) {
        /* Every later subxid is a descendant. */
        int at = subxid_position(transaction, xid);
        record_abort(xact, (XidTree){xid, transaction->subxids.items + at + 1,
                                     transaction->subxids.count - at - 1});
        procarray_abort_subxids(xact, at);
    }
    locker_end_subtransaction(xact->locker, false);
}

void xact_abort(Xact *xact)
{
    while (xact->savepoints.count > 0)
        abort_subtransaction(xact);
    if (xact->transaction->xid)
        record_abort(xact, transaction_tree(xact->transaction));
    end_transaction(xact, false);
}

/* ---- Savepoints ---- */

void xact_savepoint(Xact *xact, int64_t name)
{
    xact->top_is_logged |= xact->transaction->xid && xact->proc->last_wal_end;
    VECTOR_ADD(xact->proc->instance->arena, xact->savepoints) = (Savepoint){.name = name};
    locker_begin_subtransaction(xact->locker);
}

/* The depth of the innermost savepoint of that name, or 0. */
static int savepoint_depth(const Xact *xact, int64_t name)
{
    int depth = xact->savepoints.count;
    while (depth > 0 && xact->savepoints.items[depth - 1].name != name)
        depth--;
    return depth;
}

/* CommitSubTransaction of the innermost one. Its XID runs on, but its lock goes. */
static void commit_subtransaction(Xact *xact)
{
    Xid xid = xact->savepoints.items[--xact->savepoints.count].xid;

    if (xid)
        lock_release(xact->locker, xid_lock_tag(xid), EXCLUSIVE_LOCK);
    locker_end_subtransaction(xact->locker, true);
}

void xact_release_all_savepoints(Xact *xact)
{
    while (xact->savepoints.count > 0)
        commit_subtransaction(xact);
}

bool xact_release_savepoint(Xact *xact, int64_t name)
{
    int depth = savepoint_depth(xact, name);
    while (depth > 0 && xact->savepoints.count >= depth)
        commit_subtransaction(xact);
    return depth > 0;
}

bool xact_rollback_to_savepoint(Xact *xact, int64_t name)
{
    int depth = savepoint_depth(xact, name);
    if (depth == 0)
        return false;

    while (xact->savepoints.count >= depth)
        abort_subtransaction(xact);
    xact_savepoint(xact, name);
    return true;
}
