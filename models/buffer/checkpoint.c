#include "models/buffer/checkpoint.h"

#include "models/buffer/write_behind.h"

#include <stdlib.h>

/* Headers that are marked at one instant of simulated time. */
enum { MARKING_BATCH = 1024 };

typedef struct Marked {
    PageTag tag;
    uint32_t position;
} Marked;

typedef VECTOR(Marked) MarkedList;

static void mark_if_dirty(BufferPool *pool, int64_t position, MarkedList *list)
{
    BufferDescriptor *descriptor = &pool->descriptors[position];
    if (descriptor->flags & BUFFER_DIRTY && pool->forks.items[descriptor->tag.fork]->logged) {
        descriptor->flags |= BUFFER_CHECKPOINT_NEEDED;
        VECTOR_ADD(pool->instance->arena, *list) = (Marked){descriptor->tag, (uint32_t)position};
    }
}

static void mark_dirty_buffers(BufferUser *user, MarkedList *list)
{
    BufferPool *pool = user->pool;
    double step_ns = header_scan_ns(pool);
    int64_t position = 0;

    while (position < buffer_pool_used(pool)) {
        int64_t end = smaller(position + MARKING_BATCH, buffer_pool_used(pool));
        proc_spend(user->proc, (end - position) * step_ns);
        proc_order(user->proc);
        for (; position < end; position++)
            mark_if_dirty(pool, position, list);
    }
    proc_spend(user->proc, (pool->size - position) * step_ns);
}

/* Returns where in the list the writing starts; it wraps round from there. */
static int put_in_order(BufferUser *user, MarkedList *list, bool sorted)
{
    const BufferPool *pool = user->pool;
    int first = 0;

    if (!sorted) {
        while (first < list->count &&
               list->items[first].position < pool->strategy.hand % pool->size)
            first++;
    } else if (list->count > 1) {
        qsort(list->items, list->count, sizeof(Marked), page_tag_compare);
        proc_spend(user->proc, list->count * proc_costs(user->proc)->row_sort);
    }
    return first;
}

void buffer_pool_checkpoint(BufferUser *user, double already_done, CheckpointPace *pace,
                            void *context)
{
    BufferPool *pool = user->pool;
    bool sorted = pool->instance->mechanisms.checkpoint_order == CHECKPOINT_SORTED;
    MarkedList list = {0};

    mark_dirty_buffers(user, &list);
    int first = put_in_order(user, &list, sorted);
    int skipped = (int)(already_done * list.count);
    int done = skipped;

    for (int i = 0; i < list.count; i++) {
        const Marked *marked = &list.items[((int64_t)first + i) % list.count];
        BufferDescriptor *descriptor = &pool->descriptors[marked->position];
        if (i < skipped) {
            descriptor->flags &= ~BUFFER_CHECKPOINT_NEEDED;
            continue;
        }
        bool wrote =
            descriptor->flags & BUFFER_CHECKPOINT_NEEDED && write_behind_buffer(user, descriptor);
        /* The older form counts only its own writes as progress, and so may finish early. */
        if (wrote || sorted)
            pace(context, (double)++done / list.count);
    }
    write_behind_issue(user);
    VECTOR_RELEASE(pool->instance->arena, list);
}

void buffer_pool_write_next(BufferUser *user, int64_t *position, int64_t pages)
{
    BufferPool *pool = user->pool;

    for (int64_t left = buffer_pool_used(pool); left > 0 && pages > 0; left--) {
        BufferDescriptor *descriptor = &pool->descriptors[(*position)++ % buffer_pool_used(pool)];
        if (descriptor->flags & BUFFER_DIRTY && pool->forks.items[descriptor->tag.fork]->logged)
            pages -= write_behind_buffer(user, descriptor);
    }
}
