/*
 * An eviction policy. To add one, write policies/NAME.c that defines NAME_policy, and name it in
 * OTHER_EVICTION_POLICIES (models/config/mechanisms.h).
 *
 * The free list, rings, writing dirty victims and the buffer table are the pool's business. A ring
 * reads BufferDescriptor.usage, and leaves alone a buffer where that is more than 1.
 *
 * The bgwriter cleans ahead of the policy, so it must know where the policy will look next. It
 * follows Strategy.hand, which counts the buffers that the policy has considered so far.
 */
#pragma once

#include "models/buffer/pool_state.h"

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

    /*
     * Optional. The buffer that the policy expects to consider when the hand reaches `step`.
     * Without this, it is taken to go round the pool in order. Takes no time.
     */
    BufferDescriptor *(*foresee)(BufferPool *pool, int64_t step);

    /* It passes over a buffer whose usage is not 0, so the bgwriter does too. */
    bool spares_used;
};

extern const EvictionPolicy clock_policy;

#define X(name) extern const EvictionPolicy name##_policy;
OTHER_EVICTION_POLICIES(X)
#undef X
