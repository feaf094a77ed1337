#include "models/wal/stream.h"

#include "models/wal/wal_state.h"

#include <string.h>

/* The size of what wal_data returns is kept before it. */
enum { DATA_HEADER_BYTES = 16 };

void wal_start_streaming(Wal *wal, Proc *walsender, Signal *latch, bool synchronous)
{
    WalStream *stream = wal->stream = ARENA_NEW(wal->instance->arena, WalStream);

    *stream = (WalStream){.walsender = walsender, .latch = latch, .synchronous = synchronous};
    lwlock_init(&stream->sync_rep_lock, WAIT_SYNC_REP_LOCK);
}

bool wal_is_streamed(const Wal *wal)
{
    return wal->stream != NULL;
}

/* ---- The records ---- */

void *wal_data(Wal *wal, size_t bytes)
{
    if (likely(!wal->stream))
        return NULL;
    size_t *header = arena_alloc(wal->instance->arena, DATA_HEADER_BYTES + bytes);
    *header = DATA_HEADER_BYTES + bytes;
    return (char *)header + DATA_HEADER_BYTES;
}

static void release_data(Arena *arena, void *data)
{
    if (data) {
        size_t *header = (size_t *)data - DATA_HEADER_BYTES / sizeof *header;
        arena_release(arena, header, *header);
    }
}

void wal_keep_record(Proc *self, Wal *wal, const WalRecord *record, Lsn end)
{
    WalStream *stream = wal->stream;
    size_t block_bytes = record->block_count * sizeof(WalBlock);
    Streamed *kept = arena_alloc(wal->instance->arena, sizeof *kept + block_bytes);

    *kept = (Streamed){NULL, end, proc_now(self), TIME_NEVER, .record = *record};
    kept->record.blocks = kept->blocks;
    if (block_bytes > 0)
        memcpy(kept->blocks, record->blocks, block_bytes);
    *(stream->first ? &stream->last->next : &stream->first) = kept;
    stream->last = kept;
    if (!stream->first_unflushed)
        stream->first_unflushed = kept;

    /* XLOG_MARK_UNIMPORTANT: it is no reason for another checkpoint. */
    wal->records_at_rest += record->kind == XLOG_RUNNING_XACTS;
}

void wal_tell_standby(Proc *self, Wal *wal, const WalRecord *record)
{
    if (wal->stream)
        wal_keep_record(self, wal, record, wal_end_lsn(wal->reserved));
}

const Streamed *wal_first_unreplayed(const Wal *wal)
{
    return wal->stream->first;
}

void wal_forget_first(Wal *wal)
{
    Arena *arena = wal->instance->arena;
    WalStream *stream = wal->stream;
    Streamed *first = stream->first;

    stream->first = first->next;
    if (stream->first_unflushed == first)
        stream->first_unflushed = first->next;
    for (int i = 0; i < first->record.block_count; i++)
        release_data(arena, first->blocks[i].data);
    release_data(arena, first->record.data);
    arena_release(arena, first, sizeof *first + first->record.block_count * sizeof(WalBlock));
}

/* ---- Sending ---- */

/* WalSndWakeupProcessRequests, once WALWriteLock is released. */
void wal_wake_walsender(Proc *self, Wal *wal)
{
    WalStream *stream = wal->stream;

    if (stream->announced == wal->flushed)
        return;
    stream->announced = wal->flushed;
    for (; stream->first_unflushed && stream->first_unflushed->end <= wal->flushed;
         stream->first_unflushed = stream->first_unflushed->next)
        stream->first_unflushed->flushed_at = proc_now(self);
    proc_set_latch(self, stream->walsender, stream->latch);
}

Lsn wal_flushed(const Wal *wal)
{
    return wal->flushed;
}

Lsn wal_due_to_be_flushed(const Wal *wal)
{
    return larger(wal->flushed, wal->async_commit);
}

/* WALReadFromBuffers, or WALRead of pages that were written a moment ago and so are cached. */
void wal_read_to_send(Proc *self, Wal *wal, Lsn from, Lsn until)
{
    const Costs *costs = proc_costs(self);
    Lsn buffered = wal->prepared_until - wal->instance->settings.wal_buffers * PAGE_BYTES;
    double bytes = (double)(until - from);

    if (wal->instance->mechanisms.walsender_buffers && from >= buffered) {
        proc_spend(self, bytes * costs->wal_copy_byte);
        return;
    }
    proc_wait_start(self, WAIT_WAL_READ);
    proc_spend(self, costs->system_call + bytes / PAGE_BYTES * costs->page_read_cached);
    proc_wait_end(self, WAIT_WAL_READ);
}

/* ---- Synchronous replication ---- */

/* SyncRepWaitForLSN. The caller is still in the ProcArray, and still has its locks. */
void wal_wait_for_standby(Proc *self, Wal *wal, Lsn lsn, CommitLevel level)
{
    WalStream *stream = wal->stream;
    if (likely(!stream) || !stream->synchronous || level == COMMIT_OFF || level == COMMIT_LOCAL)
        return;
    int position = level == COMMIT_REMOTE_WRITE   ? STANDBY_WRITTEN
                   : level == COMMIT_REMOTE_APPLY ? STANDBY_REPLAYED
                                                  : STANDBY_FLUSHED;

    /* SyncRepQueueInsert searches from the end, where most belong. */
    lwlock_acquire(self, &stream->sync_rep_lock, LW_EXCLUSIVE);
    Signal released = lsn <= stream->confirmed[position];
    if (!released) {
        SyncRepWaiter *place = &VECTOR_ADD(wal->instance->arena, stream->queues[position]);
        for (; place > stream->queues[position].items && place[-1].lsn > lsn; place--)
            *place = place[-1];
        *place = (SyncRepWaiter){self, lsn, &released};
    }
    lwlock_release(self, &stream->sync_rep_lock);

    proc_wait_start(self, WAIT_SYNC_REP);
    task_wait(&self->task, &released, TIME_NEVER);
    proc_wait_end(self, WAIT_SYNC_REP);
}

/* SyncRepReleaseWaiters and SyncRepWakeQueue, which sets each latch while it holds the lock. */
void wal_release_waiters(Proc *self, Wal *wal, Lsn written, Lsn flushed, Lsn replayed)
{
    WalStream *stream = wal->stream;
    const Lsn reached[STANDBY_POSITIONS] = {written, flushed, replayed};

    if (!stream->synchronous)
        return;
    lwlock_acquire(self, &stream->sync_rep_lock, LW_EXCLUSIVE);
    for (int position = 0; position < STANDBY_POSITIONS; position++) {
        SyncRepWaiter *queue = stream->queues[position].items;
        int *count = &stream->queues[position].count;
        int woken = 0;

        stream->confirmed[position] = reached[position];
        for (; woken < *count && queue[woken].lsn <= reached[position]; woken++)
            proc_set_latch(self, queue[woken].proc, queue[woken].released);
        *count -= woken;
        if (woken > 0)
            memmove(queue, queue + woken, *count * sizeof *queue);
    }
    lwlock_release(self, &stream->sync_rep_lock);
}
