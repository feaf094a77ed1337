#include "models/buffer/reread.h"

#include "models/buffer/eviction.h"

#include <math.h>

/* The usage counts that the hand has lowered are raised again this many times in each lap. */
enum { REFRESHES_PER_LAP = 16 };

bool reread_is_possible(const BufferUser *user)
{
    const BufferPool *pool = user->pool;
    const Task *task = &user->proc->task;
    return !task->machine->exact && !task_is_traced(task) && !pool->observer &&
           pool->shadows.count == 0 && pool->policy == &clock_policy;
}

static BufferDescriptor *find_valid(const BufferPool *pool, PageTag tag)
{
    BufferDescriptor *descriptor = buffer_table_lookup(&pool->table, tag);
    return descriptor && descriptor->flags & BUFFER_VALID ? descriptor : NULL;
}

bool reread_add(Reread *reread, const BufferPool *pool, const Fork *fork, Block block)
{
    PageTag tag = {fork->number, block};
    if (!find_valid(pool, tag))
        return false;
    VECTOR_ADD(pool->instance->arena, reread->pages) = tag;
    return true;
}

/* A page in use outlasts a lap of the hand. But a ring may take back its own at any miss. */
bool reread_use(Reread *reread, BufferPool *pool, int first, int end, const Fork *fork,
                bool by_ring)
{
    int64_t now =
        pool->strategy.hand * REFRESHES_PER_LAP / pool->size + (by_ring ? fork->reads : 0);
    int most_usage = by_ring ? 1 : pool->instance->mechanisms.max_usage_count;
    if (now != reread->as_of)
        reread->saturated = 0;
    reread->as_of = now;

    for (int i = reread->saturated; i < end; i++) {
        BufferDescriptor *descriptor = find_valid(pool, reread->pages.items[i]);
        if (!descriptor)
            return false;
        if (i >= first)
            clock_policy.note_use(pool, descriptor, by_ring);
        reread->saturated += i == reread->saturated && descriptor->usage >= most_usage;
    }
    return true;
}

RereadCosts reread_costs(Reread *reread, const BufferUser *user, const Fork *fork, int reads,
                         int others)
{
    const BufferPool *pool = user->pool;
    const Task *self = &user->proc->task;
    const Costs *costs = proc_costs(user->proc);

    /* Too many pages push each other out of the caches, unless a reader is close behind another. */
    double room = pool->buffer_count / (double)smaller(reread->pages.count, fork->blocks);
    double cached = room >= 1 ? 1 : others > 0 ? room : 0;

    /* A header comes from the last reader's core. So does each partition's lock, at least once. */
    bool moves = reread->lines.owner != self->core;
    double header_lines = pool->instance->mechanisms.buffer_pin == BUFFER_PIN_ATOMIC ? 1 : 2;
    double per_partition = (double)larger(reads, 1) / pool->table.partition_count;
    double first_uses = moves ? -expm1(-per_partition) / per_partition : 0;
    double transfers = moves * cached * header_lines + (first_uses + others) / (1 + others);
    double transfer_ns =
        moves ? cache_line_transfer_ns(self, &reread->lines) : self->machine->foreign_line_ns;
    reread->lines.owner = self->core;

    return (RereadCosts){costs->buffer_lookup + (1 - cached) * 3 * pool->table_miss_ns,
                         transfers * transfer_ns,
                         cached * costs->cache_access + (1 - cached) * pool->page_miss_ns};
}

void reread_charge(BufferUser *user, Fork *fork, const RereadCosts *costs, int reads, int locks)
{
    Proc *self = user->proc;
    Stats *stats = &self->instance->stats;
    const Mechanisms *mechanisms = &self->instance->mechanisms;

    user->hits += reads;
    fork->hits += reads;
    stats->io[user->type][IO_NORMAL].hits += reads;
    *(fork_is_of_index(fork) ? &stats->idx_blks_hit : &stats->heap_blks_hit) += reads;
    stats->lwlocks[WAIT_BUFFER_MAPPING].acquired[LW_SHARED] += reads;
    stats->lwlocks[WAIT_BUFFER_CONTENT].acquired[LW_SHARED] += locks;

    /* To take a lock or a pin and give it back is two writes, or four through a spinlock. */
    Time writes = (Time)(reads + locks) * (mechanisms->lwlock == LWLOCK_SPINLOCK ? 4 : 2) +
                  (Time)reads * (mechanisms->buffer_pin == BUFFER_PIN_SPINLOCK ? 4 : 2);
    proc_spend(self, reads * costs->lookup_ns);
    task_stall(&self->task,
               writes * (Time)proc_costs(self)->atomic_local + (Time)(reads * costs->transfers_ns));
}
