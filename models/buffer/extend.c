/* Growing a relation: ReadBuffer(P_NEW) before 16, ExtendBufferedRelShared since. */
#include "models/buffer/estimate/shadow.h"
#include "models/buffer/miss.h"
#include "models/buffer/pin.h"

/* Above this many pages the file is grown with fallocate, not by writing zeros. */
enum { MOST_PAGES_WRITTEN_AS_ZEROS = 8 };

static Block ask_file_size(BufferUser *user, const Fork *fork)
{
    proc_spend(user->proc, proc_costs(user->proc)->system_call);
    return fork->blocks;
}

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

/* Nobody knows the block until the file has grown, so nobody can be waiting for it. */
static void make_valid(BufferUser *user, Buffer *buffer)
{
    buffer_write_header(user, buffer);
    buffer->descriptor->flags |= BUFFER_VALID;
}

/* Everything happens under the extension lock, including any sweep and victim's write. */
static Buffer *extend_by_reading(BufferUser *user, Locker *locker, Fork *fork, Ring *ring)
{
    Stats *stats = &user->pool->instance->stats;

    lock_acquire(locker, fork_extension_tag(fork), EXCLUSIVE_LOCK, true);
    PageTag tag = {fork->number, ask_file_size(user, fork)};
    Buffer *buffer = buffer_allocate(user, tag, ring);
    ++*(fork->kind == FORK_INDEX ? &stats->idx_blks_read : &stats->heap_blks_read);
    fork->reads++;
    shadows_note_extension(user->pool, buffer, 1, ring, true);
    proc_spend(user->proc, proc_costs(user->proc)->page_zero);
    make_valid(user, buffer);
    buffer_lock(user, buffer, LW_EXCLUSIVE);
    grow_file(user, fork, 1);
    lock_release(locker, fork_extension_tag(fork), EXCLUSIVE_LOCK);
    return buffer;
}

static Buffer *extend_in_a_batch(BufferUser *user, Locker *locker, Fork *fork, Ring *ring,
                                 int count)
{
    Buffer *buffers[MAX_EXTENSION_BATCH] = {0};
    for (int i = 0; i < count; i++) {
        buffers[i] = buffer_take_empty(user, ring);
        proc_spend(user->proc, proc_costs(user->proc)->page_zero);
    }

    lock_acquire(locker, fork_extension_tag(fork), EXCLUSIVE_LOCK, true);
    Block first = ask_file_size(user, fork);
    for (int i = 0; i < count; i++) {
        buffers[i] = buffer_assign(user, buffers[i], (PageTag){fork->number, first + i}, ring);
        make_valid(user, buffers[i]);
    }
    shadows_note_extension(user->pool, buffers[0], count, ring, false);
    buffer_lock(user, buffers[0], LW_EXCLUSIVE);
    grow_file(user, fork, count);
    lock_release(locker, fork_extension_tag(fork), EXCLUSIVE_LOCK);

    for (int i = 1; i < count; i++)
        buffer_release(user, buffers[i]);
    return buffers[0];
}

Buffer *buffer_extend(BufferUser *user, Locker *locker, Fork *fork, Ring *ring, int count)
{
    if (user->pool->instance->mechanisms.extension == EXTENSION_BATCH)
        return extend_in_a_batch(user, locker, fork, ring, count);
    PROC_CHECK(user->proc, count == 1);
    return extend_by_reading(user, locker, fork, ring);
}
