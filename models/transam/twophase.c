#include "models/transam/twophase.h"

#include "models/transam/multixact.h"
#include "models/transam/transam_state.h"
#include "models/transam/xact.h"
#include "models/wal/stream.h"

/* A lock's share includes the statistics of its table: tpcb-like's 8 locks make 640 bytes. */
enum { STATE_BYTES_PER_LOCK = 69 };

/* The search reads an entry's flags and its name. */
enum { LINES_PER_ENTRY = 2 };

/* GlobalTransactionData, with its dummy PGPROC. */
struct PreparedXact {
    Transaction *transaction;
    Locker *locker;
    bool available; /* it is fully prepared, and nobody is finishing it */
    bool in_file;
    File *file;
    Lsn record_end;
    int state_bytes;
};

/* ---- The table, under TwoPhaseStateLock ---- */

/* Each comparison reads an entry that another backend wrote. Returns -1 if there is none. */
static int find_name(Proc *self, const TwoPhaseState *state, int64_t name)
{
    int at = 0;
    while (at < state->names.count && state->names.items[at] != name)
        at++;
    double compared = (double)smaller(at + 1, state->names.count);
    proc_spend(self, compared * proc_costs(self)->prepared_entry);
    pay_for_foreign_lines(self, compared * LINES_PER_ENTRY);
    return at < state->names.count ? at : -1;
}

/* ---- State files ---- */

static void write_state_file(Proc *self, Transam *transam, PreparedXact *prepared)
{
    if (!prepared->file)
        prepared->file = file_create(transam->storage.page_cache, 0);
    prepared->in_file = true;
    proc_wait_start(self, WAIT_TWO_PHASE_FILE_WRITE);
    proc_spend(self, proc_costs(self)->file_change);
    file_write(&self->task, prepared->file, 0, (int)divide_up(prepared->state_bytes, PAGE_BYTES));
    proc_wait_end(self, WAIT_TWO_PHASE_FILE_WRITE);
}

static void read_state(Proc *self, Transam *transam, const PreparedXact *prepared)
{
    if (!prepared->in_file) {
        wal_read_record(self, transam->storage.wal, prepared->record_end, prepared->state_bytes);
        return;
    }
    proc_wait_start(self, WAIT_TWO_PHASE_FILE_READ);
    proc_spend(self, proc_costs(self)->file_open);
    for (int page = 0; page * PAGE_BYTES < prepared->state_bytes; page++)
        file_read(&self->task, prepared->file, page);
    proc_wait_end(self, WAIT_TWO_PHASE_FILE_READ);
}

void two_phase_checkpoint(Proc *self, Transam *transam)
{
    TwoPhaseState *state = &transam->two_phase;

    if (self->instance->settings.max_prepared_transactions == 0)
        return;
    lwlock_acquire(self, &state->lock, LW_SHARED);
    for (int i = 0; i < state->in_use.count; i++) {
        PreparedXact *prepared = state->in_use.items[i];
        if (!prepared->available || !wal_precedes_redo(transam->storage.wal, prepared->record_end))
            continue;
        if (!prepared->in_file) {
            read_state(self, transam, prepared);
            write_state_file(self, transam, prepared);
        }
        if (self->instance->settings.fsync)
            file_sync(&self->task, prepared->file);
    }
    lwlock_release(self, &state->lock);
}

/* ---- The two phases. Both flush, whatever synchronous_commit says. ---- */

/* PrepareTransaction. A dummy PGPROC takes over the XIDs and the locks, and the backend is free. */
PrepareResult xact_prepare(Xact *xact, int64_t name)
{
    Transam *transam = xact->transam;
    TwoPhaseState *state = &transam->two_phase;
    Proc *self = xact->proc;
    Arena *arena = self->instance->arena;

    xact_release_all_savepoints(xact);
    Xid xid = xact_current_xid(xact);

    /* MarkAsPreparing reserves the name and an entry. */
    lwlock_acquire(self, &state->lock, LW_EXCLUSIVE);
    bool name_in_use = find_name(self, state, name) >= 0;
    if (name_in_use || state->in_use.count >= self->instance->settings.max_prepared_transactions) {
        lwlock_release(self, &state->lock);
        return name_in_use ? PREPARE_NAME_IN_USE : PREPARE_NO_SLOT;
    }
    PreparedXact *prepared = state->spare.count > 0 ? state->spare.items[--state->spare.count]
                                                    : ARENA_NEW(arena, PreparedXact);
    if (!prepared->transaction) {
        prepared->transaction = ARENA_NEW(arena, Transaction);
        prepared->locker = locker_create(locker_manager(xact->locker), NULL);
    }
    VECTOR_ADD(arena, state->in_use) = prepared;
    VECTOR_ADD(arena, state->names) = name;
    lwlock_release(self, &state->lock);

    /* EndPrepare makes the state durable, and MarkAsPrepared then shows the dummy to others. */
    WalRecord record = {XLOG_XACT_PREPARE, xid,
                        .bytes = STATE_BYTES_PER_LOCK * locker_lock_count(xact->locker) +
                                 xact->transaction->subxids.count * (int)sizeof xid};
    prepared->state_bytes = wal_record_bytes(&record);
    if (self->instance->mechanisms.prepared_state == PREPARED_STATE_FILE)
        write_state_file(self, transam, prepared);
    int ticket = xact_delay_checkpoints(transam);
    prepared->record_end = wal_insert(self, transam->storage.wal, &record);
    wal_flush(self, transam->storage.wal, prepared->record_end);
    lwlock_acquire(self, &state->lock, LW_EXCLUSIVE);
    lwlock_release(self, &state->lock);
    procarray_add_prepared(xact);
    xact_allow_checkpoints(transam, ticket);
    /* A PREPARE forces no reply, so for remote_apply the standby's next one has to do. */
    wal_wait_for_standby(self, transam->storage.wal, prepared->record_end, xact->commit_level);

    /* PostPrepare_Locks and ProcArrayClearTransaction */
    lock_transfer_all(xact->locker, prepared->locker);
    Transaction *empty = prepared->transaction;
    prepared->transaction = xact->transaction;
    xact->transaction = empty;
    procarray_disown_prepared(xact);
    xact_clean_up(xact);

    /* PostPrepare_Twophase */
    lwlock_acquire(self, &state->lock, LW_EXCLUSIVE);
    prepared->available = true;
    lwlock_release(self, &state->lock);
    return PREPARE_DONE;
}

/* FinishPreparedTransaction, in the order of any commit: WAL, pg_xact, the ProcArray, the locks. */
bool xact_finish_prepared(Xact *xact, int64_t name, bool commit)
{
    TwoPhaseState *state = &xact->transam->two_phase;
    Proc *self = xact->proc;

    /* LockGXact keeps others from finishing it too. */
    lwlock_acquire(self, &state->lock, LW_EXCLUSIVE);
    int at = find_name(self, state, name);
    PreparedXact *prepared =
        at >= 0 && state->in_use.items[at]->available ? state->in_use.items[at] : NULL;
    if (prepared)
        prepared->available = false;
    lwlock_release(self, &state->lock);
    if (!prepared)
        return false;

    /* RecordTransactionCommitPrepared or RecordTransactionAbortPrepared */
    read_state(self, xact->transam, prepared);
    if (!commit)
        xid_did_commit(xact, prepared->transaction->xid); /* as any abort makes sure */
    XidTree tree = transaction_tree(prepared->transaction);
    WalKind kind = commit ? XLOG_XACT_COMMIT_PREPARED : XLOG_XACT_ABORT_PREPARED;
    int ticket = xact_delay_checkpoints(xact->transam);
    Lsn end = xact_log_outcome(xact, kind, tree);
    wal_flush(self, xact->transam->storage.wal, end);
    xact_status_set(xact, tree, commit, 0);
    xact_allow_checkpoints(xact->transam, ticket);
    wal_wait_for_standby(self, xact->transam->storage.wal, end, xact->commit_level);

    procarray_remove_prepared(xact, prepared->transaction);
    if (prepared->in_file) {
        file_truncate(&self->task, prepared->file, 0);
        prepared->in_file = false;
    }

    lwlock_acquire(self, &state->lock, LW_EXCLUSIVE);
    lock_release_prepared(xact->locker, prepared->locker);
    multixact_end_membership(xact, prepared->transaction);
    /* RemoveGXact. Entries have moved while the lock was not held. */
    for (at = 0; state->in_use.items[at] != prepared;)
        at++;
    state->in_use.items[at] = state->in_use.items[--state->in_use.count];
    state->names.items[at] = state->names.items[--state->names.count];
    VECTOR_ADD(self->instance->arena, state->spare) = prepared;
    lwlock_release(self, &state->lock);
    return true;
}
