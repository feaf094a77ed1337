/* Reading and writing buffers' pages, and waiting for another process that is doing so. */
#pragma once

#include "models/buffer/ring.h"

/* The process's row of pg_stat_io. `ring` may be NULL. */
static inline IoCounts *buffer_io_counts(const BufferUser *user, const Ring *ring)
{
    return &user->pool->instance->stats.io[user->type][ring ? ring_io_context(ring) : IO_NORMAL];
}

/* pgstat_count_buffer_hit and _read. Replay has no relation to count them for. */
static inline void fork_count_access(const BufferUser *user, Fork *fork, bool hit)
{
    Stats *stats = &user->pool->instance->stats;
    bool of_index = fork_is_of_index(fork);

    if (unlikely(user->type == BACKEND_STARTUP))
        return;
    ++*(hit ? &fork->hits : &fork->reads);
    if (unlikely(fork->of_toast) && hit)
        ++*(of_index ? &stats->tidx_blks_hit : &stats->toast_blks_hit);
    else if (unlikely(fork->of_toast))
        ++*(of_index ? &stats->tidx_blks_read : &stats->toast_blks_read);
    else if (fork->kind != FORK_SEQUENCE && hit)
        ++*(of_index ? &stats->idx_blks_hit : &stats->heap_blks_hit);
    else if (fork->kind != FORK_SEQUENCE)
        ++*(of_index ? &stats->idx_blks_read : &stats->heap_blks_read);
}

static inline void buffer_count_hit(BufferUser *user, Fork *fork, const Ring *ring)
{
    user->hits++;
    buffer_io_counts(user, ring)->hits++;
    fork_count_access(user, fork, true);
}

/*
 * Makes pinned buffers of neighbouring pages valid, with as few blocking reads as it can, and
 * counts them. A page that another process reads in meanwhile counts as a hit.
 */
void buffer_fill(BufferUser *user, Fork *fork, const Ring *ring, Buffer *const *buffers, int count);

/*
 * The three steps of one such read, for aio.c to share among processes. The first returns how many
 * of the buffers, from the first on, the read is to cover; 0 if that one has turned out a hit.
 */
int buffer_claim_reads(BufferUser *user, Fork *fork, const Ring *ring, Buffer *const *buffers,
                       int count);
void buffer_transfer(BufferUser *user, const Fork *fork, const Buffer *first, int count);
void buffer_finish_reads(BufferUser *user, Buffer *const *buffers, int count);

/* ZeroAndLockBuffer: makes a pinned buffer valid without a read, and locks it exclusively. */
void buffer_zero_and_lock(BufferUser *user, Buffer *buffer);

/* smgrprefetch: has the kernel start to read those pages. */
void buffer_advise(BufferUser *user, const Fork *fork, Block first, int count);

/*
 * FlushBuffer: writes the page to the kernel, after its WAL, unless it is clean by then. The caller
 * has it pinned and its content locked, and `ring` is the one that wants the buffer, or NULL.
 */
void buffer_flush(BufferUser *user, Buffer *buffer, const Ring *ring);

/* WaitIO, on a pinned buffer. */
void buffer_wait_for_io(BufferUser *user, Buffer *buffer);
