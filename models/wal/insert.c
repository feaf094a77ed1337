/* Putting records into the WAL buffers: XLogInsertRecord and what it calls. */
#include "models/wal/wal_state.h"

enum { RECORD_ALIGNMENT = 8, OLD_FORMAT_EXTRA_BYTES = 8 };

/* ---- The insertion locks ---- */

static int lock_count(const Wal *wal)
{
    return wal->instance->mechanisms.wal_insert_locks;
}

/* LWLockReleaseClearVar */
static void release_insert_lock(Proc *self, InsertLock *held)
{
    if (self->instance->mechanisms.wal_progress == WAL_PROGRESS_LOCKED)
        spinlock_pass(self, &held->lock.guard);
    held->inserting_at = 0;
    lwlock_release(self, &held->lock);
}

/*
 * WALInsertLockUpdateInsertingAt. It must come before any wait under the lock, or a flusher that
 * the holder needs could be waiting for the holder.
 */
static void announce_progress(Proc *self, InsertLock *held, Lsn copied_until)
{
    held->inserting_at = copied_until;
    lwlock_wake_watchers(self, &held->lock);
}

void wal_lock_out_insertions(Proc *self, Wal *wal)
{
    for (int i = 0; i < lock_count(wal); i++) {
        lwlock_acquire(self, &wal->insert_locks[i].lock, LW_EXCLUSIVE);
        announce_progress(self, &wal->insert_locks[i], INT64_MAX);
    }
}

void wal_let_in_insertions(Proc *self, Wal *wal)
{
    for (int i = 0; i < lock_count(wal); i++)
        release_insert_lock(self, &wal->insert_locks[i]);
}

/* WaitXLogInsertionsToFinish. Returns how far the log is complete, which may be further. */
Lsn wal_wait_for_insertions(Proc *self, Wal *wal, Lsn until)
{
    if (self->instance->mechanisms.wal_progress == WAL_PROGRESS_ATOMIC && until <= wal->inserted)
        return wal->inserted;

    spinlock_acquire(self, &wal->position_lock);
    Lsn complete = wal_end_lsn(wal->reserved);
    spinlock_release(self, &wal->position_lock);
    PROC_CHECK(self, until <= complete);

    double misses_ns = 0;
    for (int i = 0; i < lock_count(wal); i++) {
        InsertLock *other = &wal->insert_locks[i];
        const CacheLine *line = &other->lock.guard.line;
        if (line->owner && line->owner != self->task.core)
            misses_ns += cache_line_transfer_ns(&self->task, line);

        while (other->lock.exclusive && other->inserting_at < until)
            lwlock_watch(self, &other->lock, &other->inserting_at);
        if (other->lock.exclusive)
            complete = smaller(complete, other->inserting_at);
    }
    task_stall(&self->task, (Time)(misses_ns / proc_costs(self)->line_scan_overlap));
    wal->inserted = larger(wal->inserted, complete);
    return complete;
}

/* ---- The WAL buffers: AdvanceXLInsertBuffer ---- */

/* Where the page ends that the next buffer to be prepared still holds. */
static Lsn next_victim_end(const Wal *wal)
{
    return wal->prepared_until - (wal->instance->settings.wal_buffers - 1) * PAGE_BYTES;
}

static void prepare_next_buffer(Proc *self, Wal *wal)
{
    proc_spend(self, proc_costs(self)->wal_page_prepare);
    wal->prepared_until += PAGE_BYTES;
}

/* Makes buffers ready up to that page. One that still holds unwritten log must be written first. */
static void prepare_buffers_through(Proc *self, Wal *wal, Lsn page)
{
    lwlock_acquire(self, &wal->mapping_lock, LW_EXCLUSIVE);
    while (wal->prepared_until <= page) {
        Lsn victim_end = next_victim_end(wal);
        if (victim_end <= wal->written) {
            prepare_next_buffer(self, wal);
            continue;
        }
        wal_request_write(self, wal, victim_end);
        /* An insertion that the write has to wait for may need the mapping lock itself. */
        lwlock_release(self, &wal->mapping_lock);
        wal_wait_for_insertions(self, wal, victim_end);
        lwlock_acquire(self, &wal->write_lock, LW_EXCLUSIVE);
        if (wal->written < victim_end) {
            wal_write(self, wal, (WriteRequest){.write = victim_end});
            wal->instance->stats.wal_buffers_full++;
        }
        lwlock_release(self, &wal->write_lock);
        lwlock_acquire(self, &wal->mapping_lock, LW_EXCLUSIVE);
    }
    lwlock_release(self, &wal->mapping_lock);
}

void wal_prepare_free_buffers(Proc *self, Wal *wal)
{
    lwlock_acquire(self, &wal->mapping_lock, LW_EXCLUSIVE);
    while (next_victim_end(wal) <= wal->written)
        prepare_next_buffer(self, wal);
    lwlock_release(self, &wal->mapping_lock);
}

/* ---- Inserting ---- */

/*
 * XLogInsertRecord. Only the reservation of space is serial, under a spinlock. Several
 * processes then copy their records at once, each under an insertion lock that tells a flusher to
 * wait for it.
 */
Lsn wal_insert(Proc *self, Wal *wal, const WalRecord *record)
{
    const Costs *costs = proc_costs(self);
    const Mechanisms *mechanisms = &wal->instance->mechanisms;
    Stats *stats = &wal->instance->stats;
    int bytes = wal_record_bytes(record);

    if (mechanisms->wal_format == WAL_FORMAT_OLD)
        bytes += OLD_FORMAT_EXTRA_BYTES;
    double crc_byte_ns =
        mechanisms->wal_crc == WAL_CRC_TABLE ? costs->wal_crc_table_byte : costs->wal_crc_byte;
    proc_spend(self, costs->wal_record + bytes * crc_byte_ns);

    /* WALInsertLockAcquire: a process keeps to one lock until it has had to wait for it. */
    unsigned choice = (unsigned)(self->task.process.number + self->wal_insert_lock);
    InsertLock *held = &wal->insert_locks[choice % lock_count(wal)];
    if (!lwlock_acquire(self, &held->lock, LW_EXCLUSIVE))
        self->wal_insert_lock = (self->wal_insert_lock + 1) % lock_count(wal);

    /* ReserveXLogInsertLocation */
    const Core *previous = wal->position_lock.line.owner;
    spinlock_acquire(self, &wal->position_lock);
    Lsn start = wal_end_lsn(wal->reserved);
    wal->reserved += divide_up(bytes, RECORD_ALIGNMENT) * RECORD_ALIGNMENT;
    Lsn end = wal_end_lsn(wal->reserved);
    if (unlikely(wal->stream))
        wal_keep_record(self, wal, record, end);
    spinlock_release(self, &wal->position_lock);

    stats->wal_records++;
    stats->wal_bytes += bytes;
    for (int i = 0; i < record->block_count; i++)
        stats->wal_fpi += record->blocks[i].has_image;

    /* CopyXLogRecordToWAL stops at each page whose buffer is not ready. */
    Lsn copied = start;
    while (unlikely(end > wal->prepared_until)) {
        Lsn ready_until = larger(copied, wal->prepared_until);
        proc_spend(self, costs->wal_copy_byte * (int64_t)(ready_until - copied));
        copied = ready_until;
        announce_progress(self, held, copied);
        prepare_buffers_through(self, wal, wal_page_start(copied));
    }
    proc_spend(self, costs->wal_copy_byte * (int64_t)(end - copied));
    /* The release waits for the stores, and the first line is where the last record ended. */
    if (previous)
        task_stall(&self->task,
                   (Time)machine_transfer_ns(self->task.machine, previous, self->task.core));
    release_insert_lock(self, held);

    /* A page that this record has completed is ready for the walwriter. */
    if (wal_pages_between(start, end) > 0)
        wal_request_write(self, wal, end);
    self->last_wal_end = end;
    return end;
}
