/*
 * Buffer rings (GetAccessStrategy): a bulk operation reuses a few buffers of its own, and so spares
 * the rest of the pool. Reuse moves no hand and counts as no allocation.
 */
#pragma once

#include "models/buffer/pool_state.h"

typedef enum RingKind {
    RING_BULK_READ = IO_BULK_READ,
    RING_BULK_WRITE = IO_BULK_WRITE,
    RING_VACUUM = IO_VACUUM
} RingKind;

/* Whether a table is over a quarter of the pool, and so is scanned through a ring. */
static inline bool scan_is_large(Block blocks, int64_t pool_size)
{
    return blocks > pool_size / 4;
}

/*
 * These return NULL if the settings ask for no ring, or the table is not large. If the pool has
 * shadows, which may need one all the same, they return a ring without buffers instead.
 */
Ring *ring_create(const BufferUser *user, RingKind kind);
Ring *ring_create_for_scan(const BufferUser *user, Block blocks);
void ring_destroy(BufferPool *pool, Ring *ring);

bool ring_has_buffers(const Ring *ring);
bool ring_only_reads(const Ring *ring);
IoContext ring_io_context(const Ring *ring);

/* GetAccessStrategyPinLimit: how many of its buffers a read stream may pin ahead. */
int ring_pin_limit(const Ring *ring);

/* What the pool's shadow at that position uses in place of `ring`. Either may be NULL. */
Ring *ring_of_shadow(const Ring *ring, int shadow);

/* Moves to the next slot, and returns what is in it. Takes no time. */
BufferDescriptor *ring_advance(Ring *ring);

/* Moves to the next slot. Returns its buffer if nobody else has taken to it, else NULL. */
BufferDescriptor *ring_next(BufferUser *user, Ring *ring);

/* Whether the last ring_next returned a buffer. */
bool ring_has_reused(const Ring *ring);

/* Fills the current slot. */
void ring_keep(Ring *ring, BufferDescriptor *descriptor);

/*
 * StrategyRejectBuffer, for a victim whose write would need a WAL flush: a reader leaves it to
 * others, and drops it from the ring.
 */
bool ring_rejects(Ring *ring, const BufferDescriptor *descriptor);
