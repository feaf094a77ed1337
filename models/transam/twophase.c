#include "models/transam/twophase.h"

#include "models/transam/multixact.h"
#include "models/transam/transam_state.h"
#include "models/transam/xact.h"

/* A lock's share includes the statistics of its table: tpcb-like's 8 locks make 640 bytes. */
enum { STATE_BYTES_PER_LOCK = 69 };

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
    proc_spend(self,
               (double)smaller(at + 1, state->names.count) * proc_costs(self)->prepared_entry);
    return at < state->names.count ? at : -1;
}

static PreparedXact *add_entry(Xact *xact, int64_t name)
{
    TwoPhaseState *state = &xact->transam->two_phase;
    Arena *arena = xact->proc->instance->arena;
    PreparedXact *prepared;

    if (state->spare.count > 0) {
        prepared = state->spare.items[--state->spare.count];
    } else {
        prepared = ARENA_NEW(arena, PreparedXact);
        prepared->transaction = ARENA_NEW(arena, Transaction);
        prepared->locker = locker_create(locker_manager(xact->locker), NULL);
    }
    VECTOR_ADD(arena, state->in_use) = prepared;
    VECTOR_ADD(arena, state->names) = name;
    return prepared;
}

static void remove_entry(Proc *self, TwoPhaseState *state, PreparedXact *prepared)
{
    int at = 0;
    while (state->in_use.items[at] != prepared)
        at++;
    state->in_use.items[at] = state->in_use.items[--state->in_use.count];
    state->names.items[at] = state->names.items[--state->names.count];
    VECTOR_ADD(self->instance->arena, state->spare) = prepared;
}

/* MarkAsPreparing */
static PrepareResult reserve_name(Xact *xact, int64_t name, PreparedXact **prepared)
{
    TwoPhaseState *state = &xact->transam->two_phase;
    Proc *self = xact->proc;
    PrepareResult result = PREPARE_DONE;

    lwlock_acquire(self, &state->lock, LW_EXCLUSIVE);
    if (find_name(self, state, name) >= 0)
        result = PREPARE_NAME_IN_USE;
    else if (state->in_use.count >= self->instance->settings.max_prepared_transactions)
        result = PREPARE_NO_SLOT;
    else
        *prepared = add_entry(xact, name);
    lwlock_release(self, &state->lock);
    return result;
}

/* LockGXact */
static PreparedXact *claim(Proc *self, TwoPhaseState *state, int64_t name)
{
    lwlock_acquire(self, &state->lock, LW_EXCLUSIVE);
    int at = find_name(self, state, name);
    PreparedXact *prepared =
        at >= 0 && state->in_use.items[at]->available ? state->in_use.items[at] : NULL;
    if (prepared)
        prepared->available = false;
    lwlock_release(self, &state->lock);
    return prepared;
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

/* EndPrepare */
static void record_prepare(Xact *xact, PreparedXact *prepared)
{
    Transam *transam = xact->transam;
    Proc *self = xact->proc;

    WalRecord record = {XLOG_XACT_PREPARE, xact->transaction->xid,
                        .bytes = STATE_BYTES_PER_LOCK * locker_lock_count(xact->locker) +
                                 xact->transaction->subxids.count * (int)sizeof(Xid)};
    prepared->state_bytes = wal_record_bytes(&record);
    if (self->instance->mechanisms.prepared_state == PREPARED_STATE_FILE)
        write_state_file(self, transam, prepared);

    int ticket = xact_delay_checkpoints(transam);
    prepared->record_end = wal_insert(self, transam->storage.wal, &record);
    wal_flush(self, transam->storage.wal, prepared->record_end);
    lwlock_acquire(self, &transam->two_phase.lock, LW_EXCLUSIVE);
    lwlock_release(self, &transam->two_phase.lock);
    procarray_add_prepared(xact);
    xact_allow_checkpoints(transam, ticket);
}

PrepareResult xact_prepare(Xact *xact, int64_t name)
{
    TwoPhaseState *state = &xact->transam->two_phase;
    PreparedXact *prepared = NULL;

    xact_release_all_savepoints(xact);
    xact_current_xid(xact);
    PrepareResult result = reserve_name(xact, name, &prepared);
    if (result != PREPARE_DONE)
        return result;

    record_prepare(xact, prepared);
    lock_transfer_all(xact->locker, prepared->locker);

    Transaction *empty = prepared->transaction;
    prepared->transaction = xact->transaction;
    xact->transaction = empty;
    procarray_disown_prepared(xact);
    xact_clean_up(xact);

    /* PostPrepare_Twophase */
    lwlock_acquire(xact->proc, &state->lock, LW_EXCLUSIVE);
    prepared->available = true;
    lwlock_release(xact->proc, &state->lock);
    return PREPARE_DONE;
}

/* RecordTransactionCommitPrepared and RecordTransactionAbortPrepared */
static void record_outcome(Xact *xact, XidTree tree, bool commit)
{
    Wal *wal = xact->transam->storage.wal;
    WalKind kind = commit ? XLOG_XACT_COMMIT_PREPARED : XLOG_XACT_ABORT_PREPARED;

    int ticket = xact_delay_checkpoints(xact->transam);
    wal_flush(xact->proc, wal, xact_log_outcome(xact, kind, tree));
    xact_status_set(xact, tree, commit, 0);
    xact_allow_checkpoints(xact->transam, ticket);
}

bool xact_finish_prepared(Xact *xact, int64_t name, bool commit)
{
    TwoPhaseState *state = &xact->transam->two_phase;
    Proc *self = xact->proc;

    PreparedXact *prepared = claim(self, state, name);
    if (!prepared)
        return false;
    read_state(self, xact->transam, prepared);
    if (!commit)
        xid_did_commit(xact, prepared->transaction->xid); /* as any abort makes sure */
    record_outcome(xact, transaction_tree(prepared->transaction), commit);
    procarray_remove_prepared(xact, prepared->transaction);
    if (prepared->in_file) {
        file_truncate(&self->task, prepared->file, 0);
        prepared->in_file = false;
    }

    lwlock_acquire(self, &state->lock, LW_EXCLUSIVE);
    lock_release_prepared(xact->locker, prepared->locker);
    multixact_end_membership(xact, prepared->transaction);
    remove_entry(self, state, prepared);
    lwlock_release(self, &state->lock);
    return true;
}
