/* Where a buffer for a new page comes from (freelist.c): a ring, the free list, or the policy. */
#pragma once

#include "models/buffer/pool_state.h"

/* StrategyGetBuffer: returns a victim, pinned. It may be dirty. */
Buffer *strategy_get_victim(BufferUser *user, Ring *ring);

/* StrategyFreeBuffer: puts a buffer that holds no page at the head of the free list. */
void strategy_free_buffer(BufferUser *user, BufferDescriptor *descriptor);

/*
 * For the bgreclaimer: puts the policy's next victim, which still holds its page, at the tail of
 * the free list. Returns false if every buffer is pinned.
 */
bool strategy_reclaim(BufferUser *user);

/* Takes and releases the lock under which the hand and the count of allocations are read. */
void strategy_pass_lock(BufferUser *user);

/* Memory gets slower as the part of the pool in use outgrows the processor's cache. */
void buffer_pool_price_memory(BufferPool *pool);

/* For each backend that connects or leaves, since each maps the pool with its own page tables. */
void buffer_pool_count_readers(BufferPool *pool, int change);

/* A part of the server's shared memory. */
Region buffer_pool_region(const BufferPool *pool, double bytes);

/* One for each socket, under `clock_sweep: per_socket`. */
SocketHand *strategy_socket_hands(BufferPool *pool);

/* The next buffer of the list, or NULL. Takes no lock and no time. */
BufferDescriptor *free_list_pop(BufferPool *pool);

/* Puts a buffer at the head of the list. Takes no lock and no time. */
void free_list_return(BufferPool *pool, BufferDescriptor *descriptor);

static inline int64_t free_list_length(const BufferPool *pool)
{
    const FreeList *list = &pool->strategy.free;
    return list->returned.count + (pool->size - list->first_unused) +
           (list->reclaimed.count - list->reclaimed_taken);
}

/* In the real server: a descriptor, a table entry and a bucket. */
enum { TABLE_BYTES_PER_BUFFER = 64 + 40 + 8 };
