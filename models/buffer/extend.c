/* Growing a relation: ReadBuffer(P_NEW) before 16, ExtendBufferedRelShared since. */
#include "models/buffer/buffer_io.h"
#include "models/buffer/estimate/shadow.h"
#include "models/buffer/local.h"
#include "models/buffer/miss.h"
#include "models/buffer/pool.h"

/* Above this many pages the file is grown with fallocate, not by writing zeros. */
enum { MOST_PAGES_WRITTEN_AS_ZEROS = 8 };

/* smgrzeroextend, or smgrextend for one page. */
static void grow_file(BufferUser *user, Fork *fork, int count)
{
    Proc *self = user->proc;

    proc_wait_start(self, WAIT_DATA_FILE_EXTEND);
    if (count > MOST_PAGES_WRITTEN_AS_ZEROS)
        file_allocate(&self->task, fork->file, fork->blocks, count);
    else
        file_write(&self->task, fork->file, fork->blocks, count);
    proc_wait_end(self, WAIT_DATA_FILE_EXTEND);
    sync_queue_request(self, user->pool->sync_queue, fork->file);
    fork->blocks += count;
}

/*
 * ExtendBufferedRelShared. Finding a victim can mean writing a page and flushing WAL, so from 16
 * the victims are found before the extension lock is taken. Before that, all of it is done under
 * the lock, a page at a time, and every other process that needs a new page waits.
 */
Buffer *buffer_extend(BufferUser *user, Locker *locker, Fork *fork, Ring *ring, int count)
{
    BufferPool *pool = user->pool;
    Proc *self = user->proc;
    bool in_batch = pool->instance->mechanisms.extension == EXTENSION_BATCH;
    Buffer *buffers[MAX_EXTENSION_BATCH] = {0};
    PROC_CHECK(self, in_batch || count == 1);
    if (fork->local && !in_batch)
        fork_count_access(user, fork, false);
    if (fork->local)
        return local_buffer_extend(user, fork, count);

    for (int i = 0; in_batch && i < count; i++) {
        buffers[i] = buffer_take_empty(user, ring);
        proc_spend(self, proc_costs(self)->page_zero);
    }

    /* The file's size, which smgrnblocks asks of the kernel, holds still only under the lock. */
    lock_acquire(locker, fork_extension_tag(fork), EXCLUSIVE_LOCK, true);
    proc_spend(self, proc_costs(self)->system_call);
    PageTag tag = {fork->number, fork->blocks};

    for (int i = 0; i < count; i++, tag.block++) {
        if (in_batch) {
            buffers[i] = buffer_assign(user, buffers[i], tag, ring);
        } else {
            /* ReadBuffer(P_NEW) counts the new page as one that was read. */
            buffers[i] = buffer_allocate(user, tag, ring);
            fork_count_access(user, fork, false);
            shadows_note_extension(pool, buffers[i], 1, ring, true);
            proc_spend(self, proc_costs(self)->page_zero);
        }
        /* Nobody knows the block until the file has grown, so nobody can be waiting for it. */
        buffer_write_header(user, buffers[i]);
        buffers[i]->descriptor->flags |= BUFFER_VALID;
    }
    if (in_batch)
        shadows_note_extension(pool, buffers[0], count, ring, false);

    /* The caller's page is locked before others can learn of it, so that they cannot fill it. */
    buffer_lock(user, buffers[0], LW_EXCLUSIVE);
    grow_file(user, fork, count);
    buffer_io_counts(user, ring)->extends++;
    buffer_io_counts(user, ring)->extend_bytes += (int64_t)count * PAGE_BYTES;
    lock_release(locker, fork_extension_tag(fork), EXCLUSIVE_LOCK);

    for (int i = 1; i < count; i++)
        buffer_release(user, buffers[i]);
    return buffers[0];
}
