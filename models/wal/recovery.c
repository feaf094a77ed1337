#include "models/wal/recovery.h"

#include "models/wal/wal_state.h"

Wal *wal_create_in_recovery(Instance *instance, PageCache *page_cache)
{
    Wal *wal = wal_make(instance, page_cache);

    wal->recovery = ARENA_NEW(instance->arena, WalRecovery);
    wal->recovery->control_file = file_create(page_cache, 1);
    lwlock_init(&wal->recovery->control_lock, WAIT_CONTROL_FILE);
    return wal;
}

bool wal_is_in_recovery(const Wal *wal)
{
    return wal->recovery != NULL;
}

/* ---- The walreceiver ---- */

/* XLogWalRcvWrite. It writes just the new bytes, and syncs a segment before it closes it. */
void wal_write_received(Proc *self, Wal *wal, Lsn until)
{
    while (wal->written < until) {
        int64_t segment = (int64_t)(wal->written / WAL_SEGMENT_BYTES);
        Lsn end = smaller(until, (segment + 1) * WAL_SEGMENT_BYTES);
        int64_t first = (int64_t)(wal->written / PAGE_BYTES);
        File *file = wal_open_segment(self, wal, segment);

        proc_wait_start(self, WAIT_WAL_WRITE);
        file_write(&self->task, file, first % WAL_SEGMENT_PAGES,
                   (int)(divide_up(end, PAGE_BYTES) - first));
        proc_wait_end(self, WAIT_WAL_WRITE);
        wal->instance->stats.wal_write++;
        wal->written = end;
        if (end % WAL_SEGMENT_BYTES == 0)
            wal_sync_received(self, wal);
    }
}

void wal_sync_received(Proc *self, Wal *wal)
{
    if (wal->recovery->synced < wal->written)
        wal_sync_segment(self, wal, (int64_t)((wal->written - 1) / WAL_SEGMENT_BYTES));
    wal->recovery->synced = wal->written;
}

/* ---- The startup process ---- */

/*
 * XLogPageRead, and the start of ApplyWalRecord. A page of which only a part had arrived is read
 * again for the rest. Each new segment may call for a restartpoint.
 */
void wal_begin_redo(Proc *self, Wal *wal, Lsn end, Lsn received)
{
    WalRecovery *recovery = wal->recovery;

    while (recovery->read_until < end) {
        int64_t page = (int64_t)(recovery->read_until / PAGE_BYTES);
        int64_t segment = page / WAL_SEGMENT_PAGES;

        if (recovery->read_until % WAL_SEGMENT_BYTES == 0 && segment > 0)
            wal_segment_finished(self, wal, segment - 1);
        proc_wait_start(self, WAIT_WAL_READ);
        file_read(&self->task, wal->files.in_use.items[segment - wal->files.oldest],
                  page % WAL_SEGMENT_PAGES);
        proc_wait_end(self, WAIT_WAL_READ);
        recovery->read_until = smaller((page + 1) * PAGE_BYTES, received);
    }
    spinlock_acquire(self, &recovery->info_lock);
    recovery->replaying = end;
    spinlock_release(self, &recovery->info_lock);
}

void wal_redo_checkpoint(Wal *wal, Lsn redo)
{
    wal->recovery->checkpoint_redo = redo;
    wal->recovery->has_new_checkpoint = true;
}

/* ---- The control file ---- */

/* UpdateControlFile, under ControlFileLock. */
static void update_control_file(Proc *self, const WalRecovery *recovery)
{
    proc_wait_start(self, WAIT_CONTROL_FILE_SYNC);
    proc_spend(self, proc_costs(self)->file_open);
    file_write(&self->task, recovery->control_file, 0, 1);
    if (self->instance->settings.fsync)
        file_sync(&self->task, recovery->control_file);
    proc_wait_end(self, WAIT_CONTROL_FILE_SYNC);
}

/* UpdateMinRecoveryPoint. It goes as far as replay has, so that one update serves many pages. */
void wal_advance_min_recovery_point(Proc *self, Wal *wal, Lsn lsn)
{
    WalRecovery *recovery = wal->recovery;

    if (!wal_needs_flush(wal, lsn))
        return;
    lwlock_acquire(self, &recovery->control_lock, LW_EXCLUSIVE);
    if (wal_needs_flush(wal, lsn)) {
        spinlock_acquire(self, &recovery->info_lock);
        Lsn reached = larger(recovery->replaying, lsn);
        spinlock_release(self, &recovery->info_lock);
        update_control_file(self, recovery);
        wal->flushed = reached;
        recovery->control_updates++;
    }
    lwlock_release(self, &recovery->control_lock);
}

/* The end of CreateRestartPoint. */
void wal_write_control_file(Proc *self, Wal *wal)
{
    lwlock_acquire(self, &wal->recovery->control_lock, LW_EXCLUSIVE);
    update_control_file(self, wal->recovery);
    wal->flushed = larger(wal->flushed, wal->redo);
    lwlock_release(self, &wal->recovery->control_lock);
}

int64_t wal_min_recovery_point_updates(const Wal *wal)
{
    return wal->recovery->control_updates;
}
