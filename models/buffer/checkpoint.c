#include "models/buffer/checkpoint.h"

#include "models/buffer/write_behind.h"

#include <stdlib.h>

/* Headers that are marked at one instant of simulated time. */
enum { MARKING_BATCH = 1024 };

/* CkptSortItem */
typedef struct Marked {
    PageTag tag;
    uint32_t position;
} Marked;

static bool needs_checkpoint(const BufferPool *pool, const BufferDescriptor *descriptor)
{
    return descriptor->flags & BUFFER_DIRTY && pool->forks.items[descriptor->tag.fork]->logged;
}

/*
 * BufferSync. It marks the dirty buffers first, so that it need not write pages that are dirtied
 * while it runs. Whoever writes a marked page clears the mark.
 */
void buffer_pool_checkpoint(BufferUser *user, double already_done, CheckpointPace *pace,
                            void *context)
{
    BufferPool *pool = user->pool;
    Proc *self = user->proc;
    VECTOR(Marked) list = {0};

    /* The server looks at every header. Those that were never used are only charged for. */
    double step_ns = header_scan_ns(pool);
    int64_t position = 0;
    while (position < buffer_pool_used(pool)) {
        int64_t end = smaller(position + MARKING_BATCH, buffer_pool_used(pool));
        proc_spend(self, (end - position) * step_ns);
        proc_order(self);
        for (; position < end; position++) {
            BufferDescriptor *descriptor = &pool->descriptors[position];
            if (!needs_checkpoint(pool, descriptor))
                continue;
            descriptor->flags |= BUFFER_CHECKPOINT_NEEDED;
            VECTOR_ADD(pool->instance->arena, list) = (Marked){descriptor->tag, (uint32_t)position};
        }
    }
    proc_spend(self, (pool->size - position) * step_ns);

    /* From 9.6 it writes in file order. Before, it goes round the pool from the clock's hand. */
    bool sorted = pool->instance->mechanisms.checkpoint_order == CHECKPOINT_SORTED;
    int first = 0;
    if (!sorted) {
        while (first < list.count && list.items[first].position < pool->strategy.hand % pool->size)
            first++;
    } else if (list.count > 1) {
        qsort(list.items, list.count, sizeof(Marked), page_tag_compare);
        proc_spend(self, list.count * proc_costs(self)->row_sort);
    }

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
        if (needs_checkpoint(pool, descriptor))
            pages -= write_behind_buffer(user, descriptor);
    }
}
