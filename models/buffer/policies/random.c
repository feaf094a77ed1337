/*
 * Evicts any unpinned buffer, as a baseline for other policies. The draws are a function of a
 * shared counter, so that the bgwriter can know them beforehand.
 */
#include "models/buffer/eviction.h"
#include "models/buffer/pin.h"

static void note_use(BufferPool *pool, BufferDescriptor *descriptor, bool by_ring)
{
    (void)pool;
    /* Only so that a ring leaves alone a page that others use. */
    descriptor->usage += descriptor->usage < (by_ring ? 1 : 2);
}

static BufferDescriptor *foresee(BufferPool *pool, int64_t step)
{
    return &pool->descriptors[scramble((uint64_t)step) % (uint64_t)pool->size];
}

static BufferDescriptor *choose_victim(BufferUser *user)
{
    BufferPool *pool = user->pool;

    for (int64_t tries = 0; tries < pool->size; tries++) {
        cache_line_write(&user->proc->task, &pool->strategy.lock.line);
        BufferDescriptor *drawn = foresee(pool, pool->strategy.hand++);
        proc_spend(user->proc, header_visit_ns(user));
        if (!descriptor_is_pinned(pool, drawn))
            return drawn;
    }
    return NULL;
}

const EvictionPolicy random_policy = {
    .note_use = note_use, .choose_victim = choose_victim, .foresee = foresee};
