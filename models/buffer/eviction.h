/*
 * An eviction policy. To add one, write policies/NAME.c that defines NAME_policy, and name it in
 * OTHER_EVICTION_POLICIES (models/config/mechanisms.h).
 *
 * The free list, rings, writing dirty victims and the buffer table are the pool's business. Rings
 * and the bgwriter read BufferDescriptor.usage: 0 means that the buffer is about to be evicted, and
 * more than 1 that others are using it.
 */
#pragma once

#include "models/buffer/pool.h"

struct EvictionPolicy {
    /* Optional. Returns what the pool keeps as policy_state. */
    void *(*create)(BufferPool *pool);

    /* A process has pinned the page, or has just brought it in (usage is then 0). Takes no time. */
    void (*note_use)(BufferPool *pool, BufferDescriptor *descriptor, bool by_ring);

    /*
     * Returns a buffer that is not pinned, with no time spent since that was tested, or NULL if it
     * finds all of them pinned. It charges its own time and takes its own locks.
     */
    BufferDescriptor *(*choose_victim)(BufferUser *user);
};

extern const EvictionPolicy clock_policy;

#define X(name) extern const EvictionPolicy name##_policy;
OTHER_EVICTION_POLICIES(X)
#undef X
