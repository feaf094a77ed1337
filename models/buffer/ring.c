#include "models/buffer/ring.h"

#include "models/buffer/pin.h"

enum {
    BULK_READ_PAGES = 32,
    BULK_WRITE_PAGES = 2048,
    LARGEST_SHARE_OF_POOL = 8,
    /* Process slots besides max_connections: workers, WAL senders and auxiliary processes. */
    OTHER_PROCESS_SLOTS = 74,
};

struct Ring {
    RingKind kind;
    int size, current;
    bool current_was_reused;
    BufferDescriptor *slots[];
};

static int64_t bulk_read_pages(const BufferPool *pool)
{
    const Settings *settings = &pool->instance->settings;
    if (pool->instance->mechanisms.bulk_read_ring == BULK_READ_RING_FIXED)
        return BULK_READ_PAGES;

    int64_t in_flight = settings->io_combine_limit * settings->effective_io_concurrency;
    int64_t pin_limit = pool->size / (settings->max_connections + OTHER_PROCESS_SLOTS);
    return smaller(BULK_READ_PAGES + in_flight, larger(BULK_READ_PAGES, pin_limit));
}

static int64_t wanted_pages(const BufferPool *pool, RingKind kind)
{
    switch (kind) {
    case RING_BULK_READ:
        return bulk_read_pages(pool);
    case RING_BULK_WRITE:
        return BULK_WRITE_PAGES;
    default:
        return pool->instance->settings.vacuum_buffer_usage_limit * 1024 / PAGE_BYTES;
    }
}

static size_t ring_bytes(int size)
{
    return sizeof(Ring) + size * sizeof(BufferDescriptor *);
}

Ring *ring_create(BufferPool *pool, RingKind kind)
{
    int size = (int)smaller(wanted_pages(pool, kind), pool->size / LARGEST_SHARE_OF_POOL);
    if (size == 0)
        return NULL;
    Ring *ring = arena_alloc(pool->instance->arena, ring_bytes(size));
    ring->kind = kind;
    ring->size = size;
    return ring;
}

void ring_destroy(BufferPool *pool, Ring *ring)
{
    if (ring)
        arena_release(pool->instance->arena, ring, ring_bytes(ring->size));
}

BufferDescriptor *ring_next(BufferUser *user, Ring *ring)
{
    if (++ring->current == ring->size)
        ring->current = 0;

    BufferDescriptor *descriptor = ring->slots[ring->current];
    if (descriptor)
        proc_spend(user->proc, header_visit_ns(user));
    ring->current_was_reused =
        descriptor && !descriptor_is_pinned(user->pool, descriptor) && descriptor->usage <= 1;
    return ring->current_was_reused ? descriptor : NULL;
}

void ring_keep(Ring *ring, BufferDescriptor *descriptor)
{
    ring->slots[ring->current] = descriptor;
}

bool ring_rejects(Ring *ring, const BufferDescriptor *descriptor)
{
    if (ring->kind != RING_BULK_READ || !ring->current_was_reused ||
        ring->slots[ring->current] != descriptor)
        return false;
    ring->slots[ring->current] = NULL;
    return true;
}
