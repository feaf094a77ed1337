/* Buffer headers and pins, for the pool's own files. */
#pragma once

#include "models/buffer/pool.h"

/* The Buffer that the descriptor has now, or NULL. */
static inline Buffer *descriptor_buffer(const BufferPool *pool, const BufferDescriptor *descriptor)
{
    return descriptor->borrowed ? &pool->buffers[descriptor->borrowed - 1] : NULL;
}

static inline bool descriptor_is_pinned(const BufferPool *pool, const BufferDescriptor *descriptor)
{
    const Buffer *buffer = descriptor_buffer(pool, descriptor);
    return buffer && buffer->pins > 0;
}

void buffer_pool_init_lending(BufferPool *pool);

/* The cost of locking and unlocking a header that nobody else is likely to want, as a sweep does.
 */
static inline double header_visit_ns(const BufferUser *user)
{
    return user->pool->table_miss_ns + 2 * proc_costs(user->proc)->atomic_local;
}

/* Locks and unlocks the header of a pinned buffer, or changes it with one compare-and-swap. */
static inline void buffer_write_header(BufferUser *user, Buffer *buffer)
{
    if (likely(user->pool->instance->mechanisms.buffer_pin == BUFFER_PIN_ATOMIC))
        cache_line_write(&user->proc->task, &buffer->content.guard.line);
    else
        spinlock_pass(user->proc, &buffer->header);
}

/* PinBuffer: a process's first pin also counts as a use. The caller holds the partition's lock. */
Buffer *buffer_pin(BufferUser *user, BufferDescriptor *descriptor, const Ring *ring);

/* PinBuffer_Locked: not a use. Takes no time, so it can follow a test of the header directly. */
Buffer *buffer_pin_locked(BufferUser *user, BufferDescriptor *descriptor);

/* How often this process has pinned a page that it has pinned. */
int buffer_own_pins(const BufferUser *user, const Buffer *buffer);
