#include "models/buffer/buffer_io.h"

#include "models/buffer/aio.h"
#include "models/buffer/pin.h"
#include "sim/samplers.h"

/* An LWLock will not do where one process starts a read and another finishes it. */
static bool uses_io_lock(const BufferUser *user)
{
    const Mechanisms *mechanisms = &user->pool->instance->mechanisms;
    return mechanisms->buffer_io_wait == BUFFER_IO_WAIT_LWLOCK && !mechanisms->async_reads;
}

/*
 * WaitIO. Before 14 the process that does the I/O holds an LWLock, on which the others queue. Since
 * then they sleep on a condition variable. In 18 every read has an AIO handle, and they wait for
 * that.
 */
void buffer_wait_for_io(BufferUser *user, Buffer *buffer)
{
    const BufferDescriptor *descriptor = buffer->descriptor;

    /* A process that has run ahead may only think that the read has yet to finish. */
    if (descriptor->flags & BUFFER_IO_IN_PROGRESS && user->pool->aio) {
        aio_submit(user);
        proc_order(user->proc);
    }
    while (descriptor->flags & BUFFER_IO_IN_PROGRESS) {
        if (buffer->uring_read) {
            aio_collect(user, buffer);
        } else if (uses_io_lock(user)) {
            lwlock_acquire(user->proc, &buffer->io_lock, LW_SHARED);
            lwlock_release(user->proc, &buffer->io_lock);
        } else if (user->pool->instance->mechanisms.async_reads &&
                   !(descriptor->flags & BUFFER_VALID)) {
            /*
             * The wake-up is by a latch, whose cost varies. Were it fixed, scans that wait for the
             * same pages would wake in one order for ever, and none would get ahead of the rest.
             */
            Proc *self = user->proc;
            condition_sleep(self, &buffer->io_done, WAIT_AIO_IO_COMPLETION);
            proc_spend(self,
                       sample_exponential(&self->task.noise) * proc_costs(self)->latch_signal);
        } else {
            condition_sleep(user->proc, &buffer->io_done, WAIT_BUFFER_IO);
        }
    }
}

typedef enum IoWish { IO_WRITE, IO_READ, IO_READ_IF_FREE } IoWish;

/*
 * StartBufferIO. Only one process at a time reads or writes a buffer, and the others wait for it.
 * Returns false if one of them has done the work meanwhile, or is doing it and `wish` will not
 * wait.
 */
static bool start_io(BufferUser *user, Buffer *buffer, IoWish wish)
{
    BufferDescriptor *descriptor = buffer->descriptor;

    if (uses_io_lock(user) && wish != IO_READ_IF_FREE)
        lwlock_acquire(user->proc, &buffer->io_lock, LW_EXCLUSIVE);
    else if (uses_io_lock(user) && !lwlock_try(user->proc, &buffer->io_lock, LW_EXCLUSIVE))
        return false;
    buffer_write_header(user, buffer);
    if (wish != IO_READ_IF_FREE)
        buffer_wait_for_io(user, buffer);

    bool needed = wish == IO_WRITE ? descriptor->flags & BUFFER_DIRTY
                                   : !(descriptor->flags & (BUFFER_VALID | BUFFER_IO_IN_PROGRESS));
    if (needed) {
        descriptor->flags = (descriptor->flags | BUFFER_IO_IN_PROGRESS) & ~BUFFER_JUST_DIRTIED;
        buffer->io_done.owner = user->proc;
    } else if (uses_io_lock(user)) {
        lwlock_release(user->proc, &buffer->io_lock);
    }
    return needed;
}

/* TerminateBufferIO. A page that was changed during its write stays dirty. */
static void finish_io(BufferUser *user, Buffer *buffer)
{
    BufferDescriptor *descriptor = buffer->descriptor;

    buffer_write_header(user, buffer);
    descriptor->flags = (descriptor->flags | BUFFER_VALID) & ~BUFFER_IO_IN_PROGRESS;
    buffer->uring_read = NULL;
    if (!(descriptor->flags & BUFFER_JUST_DIRTIED))
        descriptor->flags &= ~(BUFFER_DIRTY | BUFFER_CHECKPOINT_NEEDED);

    if (uses_io_lock(user))
        lwlock_release(user->proc, &buffer->io_lock);
    else if (buffer->io_done.sleepers)
        condition_broadcast(user->proc, &buffer->io_done);
}

static void compute_checksums(BufferUser *user, int pages)
{
    if (user->pool->instance->settings.data_checksums)
        proc_spend(user->proc, pages * proc_costs(user->proc)->page_checksum);
}

/* AsyncReadBuffers' start. To wait for a later page while holding the first could deadlock. */
int buffer_claim_reads(BufferUser *user, Fork *fork, const Ring *ring, Buffer *const *buffers,
                       int count)
{
    Stats *stats = &user->pool->instance->stats;
    int claimed = 0;

    while (claimed < count &&
           start_io(user, buffers[claimed], claimed ? IO_READ_IF_FREE : IO_READ)) {
        fork_count_access(user, fork, false);
        claimed++;
    }
    if (claimed == 0) {
        buffer_count_hit(user, fork, ring);
        return 0;
    }
    user->misses += claimed;
    stats->read_calls += user->type == BACKEND_CLIENT;
    buffer_io_counts(user, ring)->reads++;
    buffer_io_counts(user, ring)->read_bytes += (int64_t)claimed * PAGE_BYTES;
    return claimed;
}

/* smgrreadv */
void buffer_transfer(BufferUser *user, const Fork *fork, const Buffer *first, int count)
{
    Task *self = &user->proc->task;

    proc_wait_start(user->proc, WAIT_DATA_FILE_READ);
    file_wait(self, file_start_read(self, fork->file, buffer_block(first), count));
    proc_wait_end(user->proc, WAIT_DATA_FILE_READ);
}

/* buffer_readv_complete. Those who wait for any of the pages wait for all of them. */
void buffer_finish_reads(BufferUser *user, Buffer *const *buffers, int count)
{
    compute_checksums(user, count);
    for (int i = 0; i < count; i++)
        finish_io(user, buffers[i]);
}

/* The read in ReadBuffer_common, or in WaitReadBuffers from 17. */
void buffer_fill(BufferUser *user, Fork *fork, const Ring *ring, Buffer *const *buffers, int count)
{
    for (int done = 0; done < count;) {
        int claimed = buffer_claim_reads(user, fork, ring, buffers + done, count - done);
        if (claimed > 0) {
            buffer_transfer(user, fork, buffers[done], claimed);
            buffer_finish_reads(user, buffers + done, claimed);
        }
        done += (int)larger(claimed, 1);
    }
}

/* The page is locked before it is valid, so that nobody sees the zeros. */
void buffer_zero_and_lock(BufferUser *user, Buffer *buffer)
{
    bool zeroes = start_io(user, buffer, IO_READ);

    proc_spend(user->proc, zeroes * proc_costs(user->proc)->page_zero);
    buffer_lock(user, buffer, LW_EXCLUSIVE);
    if (zeroes)
        finish_io(user, buffer);
}

void buffer_advise(BufferUser *user, const Fork *fork, Block first, int count)
{
    user->pool->instance->stats.prefetch_calls++;
    proc_wait_start(user->proc, WAIT_DATA_FILE_PREFETCH);
    file_advise(&user->proc->task, fork->file, first, count);
    proc_wait_end(user->proc, WAIT_DATA_FILE_PREFETCH);
}

/*
 * FlushBuffer. The page goes only as far as the kernel, and the checkpointer is asked to sync its
 * file later.
 */
void buffer_flush(BufferUser *user, Buffer *buffer, const Ring *ring)
{
    BufferPool *pool = user->pool;
    Proc *self = user->proc;

    if (!start_io(user, buffer, IO_WRITE))
        return;
    const Fork *fork = pool->forks.items[buffer->descriptor->tag.fork];

    /* The WAL that describes a change must be durable before the changed page can be. */
    Lsn lsn = descriptor_lsn(buffer->descriptor);
    if (lsn)
        wal_flush(self, pool->wal, lsn);
    compute_checksums(user, 1);

    PROC_CHECK(self, !wal_needs_flush(pool->wal, lsn));
    proc_wait_start(self, WAIT_DATA_FILE_WRITE);
    file_write(&self->task, fork->file, buffer_block(buffer), 1);
    proc_wait_end(self, WAIT_DATA_FILE_WRITE);
    sync_queue_request(self, pool->sync_queue, fork->file);

    Stats *stats = &pool->instance->stats;
    buffer_io_counts(user, ring)->writes++;
    stats->buffers_backend += user->type == BACKEND_CLIENT || user->type == BACKEND_PARALLEL;
    stats->buffers_autovacuum += user->type == BACKEND_AUTOVACUUM;
    stats->buffers_clean += user->type == BACKEND_BGWRITER;
    stats->buffers_checkpoint += user->type == BACKEND_CHECKPOINTER;
    finish_io(user, buffer);
}
