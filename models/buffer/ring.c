#include "models/buffer/ring.h"

#include "models/buffer/pin.h"

enum {
    BULK_READ_PAGES = 32,
    BULK_WRITE_PAGES = 2048,
    LARGEST_SHARE_OF_POOL = 8,
};

struct Ring {
    RingKind kind;
    int size, current;
    bool current_was_reused;
    VECTOR(Ring *) shadows; /* one for each shadow pool, or NULL where that would use none */
    BufferDescriptor *slots[];
};

/* GetAccessStrategy's sizes, before they are limited to a share of the pool. */
static int64_t wanted_pages(const BufferPool *pool, const Settings *settings, RingKind kind)
{
    if (kind == RING_BULK_WRITE)
        return BULK_WRITE_PAGES;
    if (kind == RING_VACUUM)
        return settings->vacuum_buffer_usage_limit * 1024 / PAGE_BYTES;
    if (pool->instance->mechanisms.bulk_read_ring == BULK_READ_RING_FIXED)
        return BULK_READ_PAGES;

    /* From 18 the ring also has room for the reads in flight, as far as a process may pin them. */
    int64_t in_flight = settings_combine_limit(settings) * settings->effective_io_concurrency;
    int64_t pin_limit =
        pool->size / settings_process_slots(&pool->instance->settings, &pool->instance->mechanisms);
    return smaller(BULK_READ_PAGES + in_flight, larger(BULK_READ_PAGES, pin_limit));
}

static size_t ring_bytes(int size)
{
    return sizeof(Ring) + size * sizeof(BufferDescriptor *);
}

static Ring *allocate(const BufferPool *pool, const Settings *settings, RingKind kind, bool wanted)
{
    int size = wanted ? (int)smaller(wanted_pages(pool, settings, kind),
                                     pool->size / LARGEST_SHARE_OF_POOL)
                      : 0;
    if (size == 0 && pool->shadows.count == 0)
        return NULL;
    Ring *ring = arena_alloc(pool->instance->arena, ring_bytes(size));
    ring->kind = kind;
    ring->size = size;
    return ring;
}

static Ring *create(BufferPool *pool, const Settings *settings, RingKind kind, Block blocks)
{
    Ring *ring = allocate(pool, settings, kind, scan_is_large(blocks, pool->size));

    for (int i = 0; i < pool->shadows.count; i++) {
        const BufferPool *shadow = &pool->shadows.items[i]->pool;
        VECTOR_ADD(pool->instance->arena, ring->shadows) =
            allocate(shadow, settings, kind, scan_is_large(blocks, shadow->size));
    }
    return ring;
}

Ring *ring_create(const BufferUser *user, RingKind kind)
{
    return create(user->pool, user->proc->settings, kind, NO_BLOCK);
}

Ring *ring_create_for_scan(const BufferUser *user, Block blocks)
{
    return create(user->pool, user->proc->settings, RING_BULK_READ, blocks);
}

void ring_destroy(BufferPool *pool, Ring *ring)
{
    if (!ring)
        return;
    for (int i = 0; i < ring->shadows.count; i++)
        ring_destroy(pool, ring->shadows.items[i]);
    VECTOR_RELEASE(pool->instance->arena, ring->shadows);
    arena_release(pool->instance->arena, ring, ring_bytes(ring->size));
}

bool ring_has_buffers(const Ring *ring)
{
    return ring && ring->size > 0;
}

bool ring_only_reads(const Ring *ring)
{
    return ring->kind == RING_BULK_READ;
}

IoContext ring_io_context(const Ring *ring)
{
    return (IoContext)ring->kind;
}

/* The other half lets a writer flush WAL for many pages at once. */
int ring_pin_limit(const Ring *ring)
{
    return ring_only_reads(ring) ? ring->size : ring->size / 2;
}

Ring *ring_of_shadow(const Ring *ring, int shadow)
{
    return ring ? ring->shadows.items[shadow] : NULL;
}

BufferDescriptor *ring_advance(Ring *ring)
{
    if (++ring->current == ring->size)
        ring->current = 0;
    return ring->slots[ring->current];
}

/* GetBufferFromRing. The ring's own use leaves a usage count of 1, so a higher one is another's. */
BufferDescriptor *ring_next(BufferUser *user, Ring *ring)
{
    BufferDescriptor *descriptor = ring_advance(ring);
    if (descriptor)
        proc_spend(user->proc, header_visit_ns(user));
    ring->current_was_reused =
        descriptor && !descriptor_is_pinned(user->pool, descriptor) && descriptor->usage <= 1;
    return ring->current_was_reused ? descriptor : NULL;
}

bool ring_has_reused(const Ring *ring)
{
    return ring->current_was_reused;
}

void ring_keep(Ring *ring, BufferDescriptor *descriptor)
{
    ring->slots[ring->current] = descriptor;
}

bool ring_rejects(Ring *ring, const BufferDescriptor *descriptor)
{
    if (!ring_only_reads(ring) || !ring->current_was_reused ||
        ring->slots[ring->current] != descriptor)
        return false;
    ring->slots[ring->current] = NULL;
    return true;
}
