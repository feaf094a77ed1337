/* From the WAL buffers to the kernel and the device: XLogWrite and XLogFlush. */
#include "models/wal/wal_state.h"

void wal_request_write(Proc *self, Wal *wal, Lsn until)
{
    spinlock_acquire(self, &wal->info_lock);
    wal->write_requested = larger(wal->write_requested, until);
    spinlock_release(self, &wal->info_lock);
}

void wal_sync_segment(Proc *self, Wal *wal, int64_t segment)
{
    if (!wal->instance->settings.fsync)
        return;
    File *file = wal_open_segment(self, wal, segment);
    proc_wait_start(self, WAIT_WAL_SYNC);
    file_sync(&self->task, file);
    proc_wait_end(self, WAIT_WAL_SYNC);
    wal->instance->stats.wal_sync++;
}

/*
 * One system call: whole pages from the one that holds `from`, as far as they are neighbours both
 * in the ring of buffers and in a file. Returns how far that has written the log.
 */
static Lsn write_pages(Proc *self, Wal *wal, Lsn from, Lsn until)
{
    int64_t buffers = wal->instance->settings.wal_buffers;
    int64_t first = (int64_t)(from / PAGE_BYTES);
    int64_t pages = divide_up(until, PAGE_BYTES) - first;

    pages = smaller(pages, buffers - first % buffers);
    pages = smaller(pages, WAL_SEGMENT_PAGES - first % WAL_SEGMENT_PAGES);

    File *file = wal_open_segment(self, wal, first / WAL_SEGMENT_PAGES);
    proc_wait_start(self, WAIT_WAL_WRITE);
    /* The kernel's copy of a page that is written again is in the last writer's cache. */
    if (from % PAGE_BYTES != 0 && wal->last_writer != self->task.core)
        task_stall(&self->task, (Time)(self->task.machine->foreign_line_ns * PAGE_BYTES /
                                       CACHE_LINE_BYTES / proc_costs(self)->line_scan_overlap));
    wal->last_writer = self->task.core;
    file_write(&self->task, file, first % WAL_SEGMENT_PAGES, (int)pages);
    proc_wait_end(self, WAIT_WAL_WRITE);
    wal->instance->stats.wal_write++;
    return smaller(until, (first + pages) * PAGE_BYTES);
}

/*
 * XLogWrite. The caller holds WALWriteLock, and has waited for the insertions up to request.write.
 * A finished segment is synced at once, so that no later flush has to open it again.
 */
void wal_write(Proc *self, Wal *wal, WriteRequest request)
{
    Lsn written = wal->written;
    Lsn flushed = wal->flushed;

    PROC_CHECK(self, wal->write_lock.exclusive && request.write <= wal->prepared_until);
    while (written < request.write) {
        written = write_pages(self, wal, written, request.write);
        if (written % WAL_SEGMENT_BYTES == 0) {
            int64_t segment = (int64_t)(written / WAL_SEGMENT_BYTES) - 1;
            wal_sync_segment(self, wal, segment);
            flushed = written;
            wal_segment_finished(self, wal, segment);
        }
        if (request.flexible)
            break;
    }
    if (flushed < request.flush && flushed < written) {
        wal_sync_segment(self, wal, (int64_t)(written / WAL_SEGMENT_BYTES));
        flushed = written;
    }

    spinlock_acquire(self, &wal->info_lock);
    wal->written = written;
    wal->flushed = flushed;
    wal->write_requested = larger(wal->write_requested, written);
    spinlock_release(self, &wal->info_lock);
}

bool wal_needs_flush(const Wal *wal, Lsn lsn)
{
    return lsn > wal->flushed;
}

/*
 * XLogFlush. Whoever gets WALWriteLock flushes all that is complete, and the others only wait for
 * the lock to be free and then look again. That is all there is to group commit.
 */
void wal_flush(Proc *self, Wal *wal, Lsn lsn)
{
    const Settings *settings = &wal->instance->settings;

    if (unlikely(wal->recovery)) {
        wal_advance_min_recovery_point(self, wal, lsn);
        return;
    }
    while (wal_needs_flush(wal, lsn)) {
        spinlock_acquire(self, &wal->info_lock);
        Lsn wanted = larger(lsn, wal->write_requested);
        spinlock_release(self, &wal->info_lock);
        if (!wal_needs_flush(wal, lsn))
            break;

        /* This comes before the lock, which an inserter may need to free a buffer. */
        Lsn complete = wal_wait_for_insertions(self, wal, wanted);
        if (!lwlock_acquire_or_wait(self, &wal->write_lock))
            continue;
        if (wal_needs_flush(wal, lsn)) {
            /* commit_delay lets more commits join, if enough transactions are open. */
            if (self->settings->commit_delay != 0 && settings->fsync &&
                (wal->count_siblings ? wal->count_siblings(wal->siblings_context) : 0) >=
                    self->settings->commit_siblings) {
                proc_delay(self, WAIT_COMMIT_DELAY, self->settings->commit_delay * MICROSECOND);
                complete = wal_wait_for_insertions(self, wal, complete);
            }
            wal_write(self, wal, (WriteRequest){.write = complete, .flush = complete});
        }
        lwlock_release(self, &wal->write_lock);
    }
    if (unlikely(wal->stream))
        wal_wake_walsender(self, wal);
}
