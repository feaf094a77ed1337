#include "models/buffer/buffer_io.h"

#include "models/buffer/pin.h"

static bool uses_io_lock(const BufferUser *user)
{
    return user->pool->instance->mechanisms.buffer_io_wait == BUFFER_IO_WAIT_LWLOCK;
}

/*
 * WaitIO. Before 14 the process that does the I/O holds an LWLock, on which the others queue. Since
 * then they sleep on a condition variable.
 */
void buffer_wait_for_io(BufferUser *user, Buffer *buffer)
{
    while (buffer->descriptor->flags & BUFFER_IO_IN_PROGRESS) {
        if (uses_io_lock(user)) {
            lwlock_acquire(user->proc, &buffer->io_lock, LW_SHARED);
            lwlock_release(user->proc, &buffer->io_lock);
        } else {
            condition_sleep(user->proc, &buffer->io_done, WAIT_BUFFER_IO);
        }
    }
}

/*
 * StartBufferIO. Only one process at a time reads or writes a buffer, and the others wait for it.
 * Returns false if one of them has done the work meanwhile.
 */
static bool start_io(BufferUser *user, Buffer *buffer, bool reading)
{
    BufferDescriptor *descriptor = buffer->descriptor;

    if (uses_io_lock(user))
        lwlock_acquire(user->proc, &buffer->io_lock, LW_EXCLUSIVE);
    buffer_write_header(user, buffer);
    buffer_wait_for_io(user, buffer);

    bool needed = reading ? !(descriptor->flags & BUFFER_VALID) : descriptor->flags & BUFFER_DIRTY;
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
    if (!(descriptor->flags & BUFFER_JUST_DIRTIED))
        descriptor->flags &= ~(BUFFER_DIRTY | BUFFER_CHECKPOINT_NEEDED);

    if (uses_io_lock(user))
        lwlock_release(user->proc, &buffer->io_lock);
    else if (buffer->io_done.sleepers)
        condition_broadcast(user->proc, &buffer->io_done);
}

static void compute_checksum(BufferUser *user)
{
    if (user->pool->instance->settings.data_checksums)
        proc_spend(user->proc, proc_costs(user->proc)->page_checksum);
}

/* The read in ReadBuffer_common, or in WaitReadBuffers from 17. */
bool buffer_fill(BufferUser *user, Buffer *buffer, const Fork *fork)
{
    if (!start_io(user, buffer, true))
        return false;
    proc_wait_start(user->proc, WAIT_DATA_FILE_READ);
    file_read(&user->proc->task, fork->file, buffer_block(buffer));
    proc_wait_end(user->proc, WAIT_DATA_FILE_READ);
    compute_checksum(user);
    finish_io(user, buffer);
    return true;
}

/*
 * FlushBuffer. The page goes only as far as the kernel, and the checkpointer is asked to sync its
 * file later.
 */
bool buffer_flush(BufferUser *user, Buffer *buffer)
{
    BufferPool *pool = user->pool;
    Proc *self = user->proc;

    if (!start_io(user, buffer, false))
        return false;
    const Fork *fork = pool->forks.items[buffer->descriptor->tag.fork];

    /* The WAL that describes a change must be durable before the changed page can be. */
    Lsn lsn = descriptor_lsn(buffer->descriptor);
    if (lsn)
        wal_flush(self, pool->wal, lsn);
    compute_checksum(user);

    PROC_CHECK(self, !wal_needs_flush(pool->wal, lsn));
    proc_wait_start(self, WAIT_DATA_FILE_WRITE);
    file_write(&self->task, fork->file, buffer_block(buffer), 1);
    proc_wait_end(self, WAIT_DATA_FILE_WRITE);
    sync_queue_request(self, pool->sync_queue, fork->file);
    ++*user->writes;

    finish_io(user, buffer);
    return true;
}
