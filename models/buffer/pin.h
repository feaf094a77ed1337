/* Buffer headers, pins and content locks. */
#pragma once

#include "models/buffer/pool_state.h"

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

/* What it costs a sweep to lock and unlock a header that nobody else is likely to want. */
static inline double header_visit_ns(const BufferUser *user)
{
    return user->pool->table_miss_ns + 2 * proc_costs(user->proc)->atomic_local;
}

/* Locks and unlocks the header of a pinned buffer, or changes it with one compare-and-swap. */
static inline void buffer_write_header(BufferUser *user, Buffer *buffer)
{
    if (likely(user->pool->instance->mechanisms.buffer_pin == BUFFER_PIN_ATOMIC))
        cache_line_swap(&user->proc->task, &buffer->content.guard.line);
    else
        spinlock_pass(user->proc, &buffer->header);
}

/* PinBuffer: a process's first pin also counts as a use. The caller holds the partition's lock. */
Buffer *buffer_pin(BufferUser *user, BufferDescriptor *descriptor, const Ring *ring);

/* PinBuffer_Locked: not a use. Takes no time, so it can follow a test of the header directly. */
Buffer *buffer_pin_locked(BufferUser *user, BufferDescriptor *descriptor);

/* How often this process has pinned a page that it has pinned. */
int buffer_own_pins(const BufferUser *user, const Buffer *buffer);

/* ReleaseBuffer: gives up one pin. */
void buffer_release(BufferUser *user, Buffer *buffer);

/* IncrBufferRefCount: adds a pin on a page that this process has pinned. */
void buffer_pin_again(BufferUser *user, Buffer *buffer);

/* Gives up every pin, for a transaction that fails. */
void buffer_release_all(BufferUser *user);

static inline Block buffer_block(const Buffer *buffer)
{
    return buffer->descriptor->tag.block;
}

static inline void buffer_lock(BufferUser *user, Buffer *buffer, LWLockMode mode)
{
    lwlock_acquire(user->proc, &buffer->content, mode);
}

static inline void buffer_unlock(BufferUser *user, Buffer *buffer)
{
    lwlock_release(user->proc, &buffer->content);
}

static inline void buffer_unlock_release(BufferUser *user, Buffer *buffer)
{
    buffer_unlock(user, buffer);
    buffer_release(user, buffer);
}

/* A cleanup lock is the exclusive lock on a page that has no pin but the caller's single one. */
bool buffer_try_cleanup_lock(BufferUser *user, Buffer *buffer);
void buffer_cleanup_lock(BufferUser *user, Buffer *buffer);
