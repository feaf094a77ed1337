/*
 * The walwriter (walwriter.c, XLogBackgroundFlush), and the asynchronous commits that rely on it.
 */
#include "models/wal/wal_state.h"

enum { IDLE_ROUNDS_TO_HIBERNATE = 50, HIBERNATION_DELAYS = 25 };

static Time writer_delay(const Wal *wal)
{
    return wal->instance->settings.wal_writer_delay * MILLISECOND;
}

static bool has_enough_to_flush(const Wal *wal, Lsn lsn)
{
    int64_t enough = wal->instance->settings.wal_writer_flush_after;
    return enough == 0 || wal_pages_between(wal->flushed, lsn) >= enough;
}

/* XLogBackgroundFlush. Returns whether there was anything to do. */
static bool flush_in_background(Proc *self, Wal *wal, Time *flush_due_at)
{
    /* Complete pages come first, so that a busy log's last page is not written over and over. */
    spinlock_acquire(self, &wal->info_lock);
    WriteRequest request = {.write = wal_page_start(wal->write_requested), .flexible = true};
    if (request.write <= wal->flushed)
        request = (WriteRequest){.write = wal->async_commit};
    spinlock_release(self, &wal->info_lock);
    if (request.write <= wal->flushed)
        return false;

    if (proc_now(self) >= *flush_due_at || has_enough_to_flush(wal, request.write)) {
        request.flush = request.write;
        *flush_due_at = proc_now(self) + writer_delay(wal);
    }

    wal_wait_for_insertions(self, wal, request.write);
    lwlock_acquire(self, &wal->write_lock, LW_EXCLUSIVE);
    if (request.write > wal->written || request.flush > wal->flushed)
        wal_write(self, wal, request);
    lwlock_release(self, &wal->write_lock);

    wal_prepare_free_buffers(self, wal);
    return true;
}

static void walwriter_main(void *argument)
{
    Wal *wal = argument;
    Proc *self = &wal->walwriter;
    int rounds_left = IDLE_ROUNDS_TO_HIBERNATE;
    Time flush_due_at = 0;

    for (;;) {
        /* Said a round early, so that no commit falls between the last look and the long sleep. */
        wal->walwriter_hibernates = rounds_left <= 1;
        wal->walwriter_latch = false;

        if (flush_in_background(self, wal, &flush_due_at))
            rounds_left = IDLE_ROUNDS_TO_HIBERNATE;
        else if (rounds_left > 0)
            rounds_left--;
        if (wal->stream)
            wal_wake_walsender(self, wal);

        Time timeout = writer_delay(wal) * (rounds_left > 0 ? 1 : HIBERNATION_DELAYS);
        task_wait(&self->task, &wal->walwriter_latch, proc_now(self) + timeout);
    }
}

void walwriter_start(Wal *wal)
{
    proc_start(&wal->walwriter, wal->instance, NULL, 0, walwriter_main, wal);
    wal->walwriter.task.title = "walwriter";
}

void wal_note_async_commit(Proc *self, Wal *wal, Lsn lsn)
{
    spinlock_acquire(self, &wal->info_lock);
    wal->async_commit = larger(wal->async_commit, lsn);
    bool hibernates = wal->walwriter_hibernates;
    spinlock_release(self, &wal->info_lock);

    bool wakes_for_a_page = wal->instance->mechanisms.walwriter_wake == WALWRITER_WAKE_PAGE;
    if (hibernates ||
        (wakes_for_a_page ? wal_page_start(lsn) > wal->flushed : has_enough_to_flush(wal, lsn)))
        proc_set_latch(self, &wal->walwriter, &wal->walwriter_latch);
}
