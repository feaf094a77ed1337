#include "models/buffer/estimate/shadow.h"

#include "models/buffer/freelist.h"
#include "models/buffer/pin.h"
#include "models/buffer/ring.h"

Shadow *shadow_add(BufferPool *pool, int64_t size)
{
    Arena *arena = pool->instance->arena;
    Shadow *shadow = ARENA_NEW(arena, Shadow);

    shadow->pool = (BufferPool){.instance = pool->instance,
                                .size = size,
                                .descriptors = ARENA_ARRAY(arena, BufferDescriptor, size)};
    buffer_table_init(&shadow->pool.table, arena, shadow->pool.descriptors, size, 1);
    for (int i = 0; i < pool->forks.count; i++)
        VECTOR_ADD(arena, shadow->pool.forks) = pool->forks.items[i];
    VECTOR_ADD(arena, pool->shadows) = shadow;
    return shadow;
}

static BufferDescriptor *find(const Shadow *shadow, PageTag tag)
{
    return buffer_table_lookup(&shadow->pool.table, tag);
}

/* A shadow's descriptor remembers the real pool's Buffer that its page was last pinned by. */
static bool is_pinned(const BufferPool *real, const BufferDescriptor *descriptor)
{
    const Buffer *buffer = &real->buffers[descriptor->borrowed];
    return buffer->pins > 0 && page_tag_equal(buffer->descriptor->tag, descriptor->tag);
}

static BufferDescriptor *sweep(const BufferPool *real, BufferPool *pool)
{
    for (int64_t pinned_in_a_row = 0; pinned_in_a_row < pool->size; pinned_in_a_row++) {
        BufferDescriptor *descriptor = &pool->descriptors[pool->strategy.hand++ % pool->size];
        if (is_pinned(real, descriptor))
            continue;
        if (descriptor->usage == 0)
            return descriptor;
        descriptor->usage--;
        pinned_in_a_row = -1;
    }
    return NULL;
}

/* StrategyGetBuffer, with no locks and no time. Returns NULL if every buffer is pinned. */
static BufferDescriptor *take_victim(const BufferPool *real, BufferPool *pool, Ring *ring)
{
    BufferDescriptor *victim = ring ? ring_advance(ring) : NULL;
    if (victim && !is_pinned(real, victim) && victim->usage <= 1 &&
        !(ring_only_reads(ring) && wal_needs_flush(real->wal, descriptor_lsn(victim))))
        return victim;

    do
        victim = free_list_pop(pool);
    while (victim && victim->usage > 0);
    if (!victim)
        victim = sweep(real, pool);
    if (ring)
        ring_keep(ring, victim);
    return victim;
}

/* ReadBuffer in every shadow. A miss is counted if `counts` is set. */
static void use_page(const BufferPool *real, PageTag tag, const Buffer *buffer, Ring *real_ring,
                     bool counts)
{
    for (int i = 0; i < real->shadows.count; i++) {
        Shadow *shadow = real->shadows.items[i];
        if (shadow->exhausted)
            continue;

        Ring *ring = ring_of_shadow(real_ring, i);
        BufferDescriptor *descriptor = find(shadow, tag);
        if (!descriptor) {
            descriptor = take_victim(real, &shadow->pool, ring);
            shadow->exhausted = !descriptor;
            if (!descriptor)
                continue;
            if (descriptor->tag.fork)
                buffer_table_delete(&shadow->pool.table, descriptor);
            buffer_table_insert(&shadow->pool.table, descriptor, tag);
            VECTOR_RESERVE(real->instance->arena, shadow->reads, (int)tag.fork + 1);
            shadow->reads.items[tag.fork] += counts;
        }
        descriptor->borrowed = (uint32_t)(buffer - real->buffers);
        descriptor->usage +=
            descriptor->usage < (ring ? 1 : real->instance->mechanisms.max_usage_count);
    }
}

void shadows_note_read(BufferUser *user, const Buffer *buffer, Ring *ring)
{
    /* Only a process's first pin is a use. */
    if (buffer_own_pins(user, buffer) == 1)
        use_page(user->pool, buffer->descriptor->tag, buffer, ring, true);
}

void shadows_note_extension(BufferPool *pool, const Buffer *first, int count, Ring *ring,
                            bool as_reads)
{
    PageTag tag = first->descriptor->tag;

    for (int page = 0; page < count; page++, tag.block++)
        use_page(pool, tag, first, ring, as_reads);
}

void shadows_note_change(BufferPool *pool, PageTag tag, Lsn lsn)
{
    for (int i = 0; i < pool->shadows.count; i++) {
        BufferDescriptor *descriptor = find(pool->shadows.items[i], tag);
        if (descriptor)
            descriptor_set_lsn(descriptor, lsn);
    }
}

void shadows_note_cut(BufferPool *pool, const Fork *fork, Block kept)
{
    for (int i = 0; i < pool->shadows.count; i++) {
        Shadow *shadow = pool->shadows.items[i];
        for (Block block = kept; block < fork->blocks; block++) {
            BufferDescriptor *descriptor = find(shadow, (PageTag){fork->number, block});
            if (descriptor) {
                buffer_table_delete(&shadow->pool.table, descriptor);
                free_list_return(&shadow->pool, descriptor);
            }
        }
    }
}
