/*
 * Buffer rings (GetAccessStrategy): a bulk operation reuses a few buffers of its own, and so spares
 * the rest of the pool. Reuse moves no hand and counts as no allocation.
 */
#pragma once

#include "models/buffer/pool.h"

typedef enum RingKind { RING_BULK_READ, RING_BULK_WRITE, RING_VACUUM } RingKind;

/* Returns NULL if the settings ask for no ring. */
Ring *ring_create(BufferPool *pool, RingKind kind);
void ring_destroy(BufferPool *pool, Ring *ring);

/* Moves to the next slot. Returns its buffer if nobody else has taken to it, else NULL. */
BufferDescriptor *ring_next(BufferUser *user, Ring *ring);

/* Fills the current slot. */
void ring_keep(Ring *ring, BufferDescriptor *descriptor);

/*
 * StrategyRejectBuffer, for a victim whose write would need a WAL flush: a reader leaves it to
 * others, and drops it from the ring.
 */
bool ring_rejects(Ring *ring, const BufferDescriptor *descriptor);
