/*
 * The startup process (xlogrecovery.c). It alone replays what all the primary's backends did, in
 * order, so each of its reads, writes and waits holds up everything after it.
 */
#include "models/access/analyze/analyze.h"
#include "models/replication/standby_state.h"
#include "models/transam/known_xids.h"
#include "models/transam/multixact.h"
#include "models/transam/slru.h"
#include "models/transam/xact_status.h"
#include "models/wal/recovery.h"

/*
 * WaitForWALToBecomeAvailable. The receipt time, from which conflicts are timed, moves on only when
 * replay has reached the newest batch. So a standby that is far behind cancels its readers at once.
 */
static void wait_for_wal(Standby *standby)
{
    Proc *self = &standby->startup.proc;

    proc_order(self);
    if (standby->flushed == standby->readable) {
        walreceiver_force_reply(standby);
        known_xids_tidy(self, standby->server->storage->transam);
        gauge_close(&standby->stats.busy, proc_now(self));
        while (standby->flushed == standby->readable) {
            standby->startup_latch = false;
            task_wait(&self->task, &standby->startup_latch, TIME_NEVER);
        }
        gauge_open(&standby->stats.busy, proc_now(self));
    }
    if (standby->batch_start <= standby->readable)
        standby->receipt_time = proc_now(self);
    standby->readable = standby->flushed;
}

/* recoveryApplyDelay, and then xact_redo_commit or xact_redo_abort. */
static void redo_outcome(Standby *standby, const Streamed *streamed, bool committed)
{
    Accessor *self = &standby->startup;
    XidTree tree = *(const XidTree *)streamed->record.data;
    Time due = streamed->logged_at + self->proc.settings->recovery_min_apply_delay * MILLISECOND;

    if (committed && due > proc_now(&self->proc))
        proc_delay(&self->proc, WAIT_RECOVERY_APPLY_DELAY,
                   smaller(due, EVENT_HORIZON) - proc_now(&self->proc));
    known_xids_end_transaction(self->xact, tree, committed, streamed->end);
    redo_settle_tables(standby, tree, committed, streamed->end);
}

/* The resource managers' redo routines. */
static void redo(Standby *standby, const Streamed *streamed)
{
    const WalRecord *record = &streamed->record;
    Proc *self = &standby->startup.proc;
    Storage *storage = standby->server->storage;
    Slru *status = transam_slru(storage->transam, SLRU_XACT);

    switch (record->kind) {
    case XLOG_XACT_COMMIT:
    case XLOG_XACT_COMMIT_PREPARED:
        redo_outcome(standby, streamed, true);
        break;
    case XLOG_XACT_ABORT:
    case XLOG_XACT_ABORT_PREPARED:
        redo_outcome(standby, streamed, false);
        break;
    case XLOG_XACT_ASSIGNMENT:
        known_xids_assign(self, storage->transam, *(const XidTree *)record->data);
        break;
    case XLOG_RUNNING_XACTS:
        known_xids_expire_before(self, storage->transam, (Xid)record->value);
        break;
    case CLOG_ZEROPAGE:
        slru_add_page(self, status, status->latest_page + 1);
        break;
    case CLOG_TRUNCATE:
        slru_truncate(self, status, xact_status_page((Xid)record->value));
        break;
    case XLOG_MULTIXACT_ZERO_OFF_PAGE:
    case XLOG_MULTIXACT_ZERO_MEM_PAGE:
    case XLOG_MULTIXACT_CREATE_ID:
    case XLOG_MULTIXACT_TRUNCATE_ID:
    case WAL_MULTIXACT_MEMBERS:
        multixact_redo(self, storage->transam, record);
        break;
    case XLOG_CHECKPOINT_ONLINE:
        wal_redo_checkpoint(storage->wal, record->value);
        break;
    case XLOG_STANDBY_LOCK:
        redo_lock(standby, record);
        break;
    case WAL_TABLE_REPLACED:
        redo_replace_table(standby, record);
        break;
    case XLOG_SMGR_TRUNCATE:
        redo_truncate(standby, streamed);
        break;
    case XLOG_HEAP_INPLACE:
    case WAL_STATISTICS:
        analyze_redo(redo_find_entry(standby, record->relation)->table, record);
        break;
    default:
        redo_pages(standby, streamed);
    }
}

/* PerformWalRecovery's loop, with ApplyWalRecord. */
static void startup_main(void *argument)
{
    Standby *standby = argument;
    Proc *self = &standby->startup.proc;
    const Costs *costs = proc_costs(self);
    Storage *storage = standby->server->storage;
    double crc_byte_ns = self->instance->mechanisms.wal_crc == WAL_CRC_TABLE
                             ? costs->wal_crc_table_byte
                             : costs->wal_crc_byte;

    gauge_open(&standby->stats.busy, proc_now(self));
    for (;;) {
        const Streamed *next = wal_first_unreplayed(standby->source);
        if (!next || next->end > standby->readable) {
            wait_for_wal(standby);
            continue;
        }
        const WalRecord *record = &next->record;

        /* The record is read, checked and decoded, which copies it. */
        wal_begin_redo(self, storage->wal, next->end, standby->readable);
        if (next->end > standby->replayed)
            proc_spend(self, costs->wal_record +
                                 wal_record_bytes(record) * (crc_byte_ns + costs->wal_copy_byte));
        prefetch_ahead(standby, next);

        known_xids_observe(self, storage->transam, record->xid);
        if (record->horizon)
            conflicts_clear_snapshots(standby, record->horizon);
        redo(standby, next);

        standby->replayed = next->end;
        if (next->flushed_at != TIME_NEVER)
            standby->stats.longest_lag =
                larger(standby->stats.longest_lag, proc_now(self) - next->flushed_at);
        /* XactCompletionApplyFeedback: a backend on the primary is waiting for this very record. */
        if (record->kind >= XLOG_XACT_COMMIT && record->kind <= XLOG_XACT_ABORT_PREPARED &&
            record->value == COMMIT_REMOTE_APPLY)
            walreceiver_force_reply(standby);
        prefetch_pass(standby, next);
        wal_forget_first(standby->source);

        if (standby->awaiter && standby_has_replayed(standby, standby->goal)) {
            proc_order(self);
            if (standby->awaiter)
                process_schedule(standby->awaiter, proc_now(self));
        }
    }
}

void startup_start(Standby *standby)
{
    accessor_start(&standby->startup, standby->server->storage, NULL, 0, startup_main, standby);
    standby->startup.proc.task.title = "startup";
    standby->startup.buffers.type = BACKEND_STARTUP;
    prefetch_init(standby);
    conflicts_init(standby);
}
