/* Evicts any unpinned buffer: no shared state and no memory, as a baseline for other policies. */
#include "models/buffer/eviction.h"
#include "models/buffer/pin.h"

static void note_use(BufferPool *pool, BufferDescriptor *descriptor, bool by_ring)
{
    (void)pool;
    /* Only so that a ring leaves alone a page that others use. */
    descriptor->usage += descriptor->usage < (by_ring ? 1 : 2);
}

static BufferDescriptor *choose_victim(BufferUser *user)
{
    BufferPool *pool = user->pool;

    for (int64_t tries = 0; tries < pool->size; tries++) {
        uint64_t position = random_below(&user->proc->task.noise, pool->size);
        proc_spend(user->proc, header_visit_ns(user));
        if (!descriptor_is_pinned(pool, &pool->descriptors[position]))
            return &pool->descriptors[position];
    }
    return NULL;
}

const EvictionPolicy random_policy = {.note_use = note_use, .choose_victim = choose_victim};
