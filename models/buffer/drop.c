#include "models/buffer/drop.h"

#include "models/buffer/buffer_io.h"
#include "models/buffer/estimate/shadow.h"
#include "models/buffer/freelist.h"
#include "models/buffer/local.h"
#include "models/buffer/pin.h"

#include <math.h>
#include <stdlib.h>

/*
 * With more relations than this, a scan searches a sorted list of them. Each step of
 * that calls a function and guesses a branch, and was measured to take as long as nine comparisons.
 */
enum { MOST_RELATIONS_COMPARED = 20, COMPARISONS_PER_BISECTION = 9 };

/* The host can read this many descriptors in the time of one lookup. No result depends on it. */
enum { HOST_STEPS_PER_LOOKUP = 32 };

enum { ENTRY_BYTES = 40 }; /* of the buffer table */

typedef struct Cuts {
    const ForkCut *items;
    int count;
} Cuts;

/* What a drop's cache misses cost. */
typedef struct Misses {
    double bucket_ns;
    double anywhere_ns, next_ns; /* for a header or an entry, and for one beside the last */
    double entries_per_bucket;
} Misses;

/*
 * Headers and the table's entries are met once each, and buckets at random. They are cached only as
 * far as the last drop left them so: the pages that have come in since have passed through the same
 * cache, or a poolful before the first drop.
 */
static Misses price_misses(BufferPool *pool, int64_t blocks)
{
    const Machine *machine = pool->instance->machine;
    int64_t allocations = pool->strategy.allocations;
    int64_t pages = pool->has_dropped ? allocations - pool->allocations_at_drop : pool->size;
    double passed = (double)pool->size * TABLE_BYTES_PER_BUFFER + (double)pages * PAGE_BYTES;
    double buckets = pool->table.bucket_mask + 1.0;
    Region region = buffer_pool_region(pool, buckets * sizeof(void *));

    pool->has_dropped = true;
    pool->allocations_at_drop = allocations;
    return (Misses){memory_burst_read_ns(machine, region, (double)blocks, passed),
                    machine_random_access_ns(machine, passed),
                    machine_scan_line_ns(machine, passed),
                    (double)buffer_pool_used(pool) / buckets};
}

/* Pages that came in order have neighbouring entries, and the oldest is at its chain's head. */
static double search_ns(const Misses *misses, bool found, bool is_next)
{
    double entries = found ? 1 + misses->entries_per_bucket / 2 : misses->entries_per_bucket;
    return misses->bucket_ns + (is_next ? misses->next_ns * ENTRY_BYTES / CACHE_LINE_BYTES
                                        : entries * misses->anywhere_ns);
}

/* InvalidateBuffer. Finding the table's entry takes `misses_ns` beyond its instructions. */
static void invalidate(BufferUser *user, BufferDescriptor *descriptor, PageTag tag,
                       double misses_ns)
{
    BufferPool *pool = user->pool;
    Proc *self = user->proc;
    const Costs *costs = proc_costs(self);
    LWLock *partition = buffer_table_partition(&pool->table, tag);

    while (page_tag_equal(descriptor->tag, tag)) {
        /* The header is locked twice: to check its tag, and again under the partition's lock. */
        proc_spend(self, 4 * costs->atomic_local);
        lwlock_acquire(self, partition, LW_EXCLUSIVE);
        bool still_there = page_tag_equal(descriptor->tag, tag);
        if (still_there && !descriptor_is_pinned(pool, descriptor)) {
            buffer_table_delete(&pool->table, descriptor);
            proc_spend(self, costs->buffer_lookup + misses_ns);
            lwlock_release(self, partition);
            strategy_free_buffer(user, descriptor);
            return;
        }
        lwlock_release(self, partition);
        if (!still_there)
            continue;

        /* Only a process that is writing or evicting the page can have it pinned, and briefly. */
        if (descriptor->flags & BUFFER_IO_IN_PROGRESS) {
            Buffer *buffer = buffer_pin_locked(user, descriptor);
            buffer_wait_for_io(user, buffer);
            buffer_release(user, buffer);
        }
        task_stall(&self->task, (Time)costs->spin_poll);
        proc_order(self);
    }
}

/* FindAndDropRelationBuffers. Its cost follows the size of the forks, and not that of the pool. */
static void drop_by_lookup(BufferUser *user, Cuts cuts, int64_t blocks)
{
    BufferPool *pool = user->pool;
    Proc *self = user->proc;
    Misses misses = price_misses(pool, blocks);
    const BufferDescriptor *last = NULL;

    for (const ForkCut *cut = cuts.items; cut < cuts.items + cuts.count; cut++) {
        for (Block block = cut->kept; block < cut->fork->blocks; block++) {
            PageTag tag = {cut->fork->number, block};
            LWLock *partition = buffer_table_partition(&pool->table, tag);

            lwlock_acquire(self, partition, LW_SHARED);
            BufferDescriptor *descriptor = buffer_table_lookup(&pool->table, tag);
            bool is_next = last && descriptor == last + 1;
            proc_spend(self, proc_costs(self)->buffer_lookup +
                                 search_ns(&misses, descriptor != NULL, is_next));
            lwlock_release(self, partition);

            /* The lookup has just brought the table's entry into the cache, but not the header. */
            if (descriptor) {
                proc_spend(self, is_next ? misses.next_ns : misses.anywhere_ns);
                invalidate(user, descriptor, tag, 0);
            }
            last = descriptor;
        }
    }
}

/* A buffer that a scan will drop. */
typedef struct Match {
    uint32_t position;
    PageTag tag;
} Match;

typedef VECTOR(Match) Matches;

static int compare_positions(const void *left, const void *right)
{
    uint32_t a = ((const Match *)left)->position;
    uint32_t b = ((const Match *)right)->position;
    return (a > b) - (a < b);
}

static void match_in_table(const BufferPool *pool, Cuts cuts, Matches *matches)
{
    for (const ForkCut *cut = cuts.items; cut < cuts.items + cuts.count; cut++) {
        for (Block block = cut->kept; block < cut->fork->blocks; block++) {
            PageTag tag = {cut->fork->number, block};
            BufferDescriptor *found = buffer_table_lookup(&pool->table, tag);
            if (found)
                VECTOR_ADD(pool->instance->arena, *matches) =
                    (Match){(uint32_t)(found - pool->descriptors), tag};
        }
    }
    if (matches->count > 1)
        qsort(matches->items, matches->count, sizeof(Match), compare_positions);
}

static void match_in_descriptors(const BufferPool *pool, Cuts cuts, Matches *matches)
{
    Arena *arena = pool->instance->arena;
    const ForkCut **cut_of = ARENA_ARRAY(arena, const ForkCut *, pool->forks.count);

    for (int i = 0; i < cuts.count; i++)
        cut_of[cuts.items[i].fork->number] = &cuts.items[i];
    for (int64_t position = 0; position < buffer_pool_used(pool); position++) {
        PageTag tag = pool->descriptors[position].tag;
        if (cut_of[tag.fork] && tag.block >= cut_of[tag.fork]->kept)
            VECTOR_ADD(arena, *matches) = (Match){(uint32_t)position, tag};
    }
    arena_release(arena, cut_of, pool->forks.count * sizeof *cut_of);
}

/* The loop over every buffer header. Its cost follows the size of the pool, however few match. */
static void drop_by_scan(BufferUser *user, Cuts cuts, int64_t blocks)
{
    BufferPool *pool = user->pool;
    Misses misses = price_misses(pool, blocks);

    /* Each header is compared with each relation, or with a few of them by bisection. */
    int relations = 0;
    for (int i = 0; i < cuts.count; i++)
        relations +=
            cuts.items[i].fork->kind == FORK_HEAP || cuts.items[i].fork->kind == FORK_INDEX;
    double comparisons = relations > MOST_RELATIONS_COMPARED
                             ? COMPARISONS_PER_BISECTION * log2(relations)
                             : fmax(relations, 1);
    double step_ns = misses.next_ns + comparisons * proc_costs(user->proc)->buffer_header_check;

    /* The host first finds the matches by whichever way is quicker for it, in no simulated time. */
    Matches matches = {0};
    if (blocks * HOST_STEPS_PER_LOOKUP < buffer_pool_used(pool))
        match_in_table(pool, cuts, &matches);
    else
        match_in_descriptors(pool, cuts, &matches);

    int64_t scanned = 0;
    for (int i = 0; i < matches.count; i++) {
        Match match = matches.items[i];
        bool is_next = i > 0 && match.position == scanned;
        proc_spend(user->proc, (match.position + 1 - scanned) * step_ns);
        scanned = match.position + 1;
        invalidate(user, &pool->descriptors[match.position], match.tag,
                   search_ns(&misses, true, is_next));
    }
    proc_spend(user->proc, (pool->size - scanned) * step_ns);
    VECTOR_RELEASE(pool->instance->arena, matches);
}

/*
 * DropRelationBuffers and DropRelationsAllBuffers. A lookup of each block would miss pages if the
 * fork's size were stale, and only recovery can be sure of that size. Everybody else scans.
 */
static void drop_buffers(BufferUser *user, Cuts cuts, bool in_recovery)
{
    BufferPool *pool = user->pool;
    const Mechanisms *mechanisms = &pool->instance->mechanisms;
    Time start = proc_now(user->proc);

    int64_t blocks = 0;
    bool any_shared = false;
    for (const ForkCut *cut = cuts.items; cut < cuts.items + cuts.count; cut++) {
        if (cut->fork->local) {
            local_buffers_drop(user, cut->fork, cut->kept);
            continue;
        }
        any_shared = true;
        blocks += larger((int64_t)cut->fork->blocks - cut->kept, 0);
        shadows_note_cut(pool, cut->fork, cut->kept);
    }
    if (!any_shared)
        return;

    bool prefers_lookup = mechanisms->drop_buffers == DROP_BUFFERS_THRESHOLD
                              ? blocks < pool->size / mechanisms->drop_buffers_divisor
                              : mechanisms->drop_buffers == DROP_BUFFERS_LOOKUP;
    if (in_recovery && prefers_lookup)
        drop_by_lookup(user, cuts, blocks);
    else
        drop_by_scan(user, cuts, blocks);
    pool->instance->stats.drop_buffers_ns += proc_now(user->proc) - start;
    pool->instance->stats.dropped_blocks += blocks;
}

/* smgrtruncate. The buffers go first, or a later write of one would make the file grow again. */
void buffer_truncate_forks(BufferUser *user, const ForkCut *cuts, int count, bool in_recovery)
{
    Proc *self = user->proc;

    if (self->instance->mechanisms.truncate_scan == TRUNCATE_SCAN_ONCE)
        drop_buffers(user, (Cuts){cuts, count}, in_recovery);
    else
        for (int i = 0; i < count; i++)
            drop_buffers(user, (Cuts){&cuts[i], 1}, in_recovery);

    for (int i = 0; i < count; i++) {
        Fork *fork = cuts[i].fork;
        fork->blocks = (Block)smaller(fork->blocks, cuts[i].kept);
        proc_wait_start(self, WAIT_DATA_FILE_TRUNCATE);
        file_truncate(&self->task, fork->file, fork->blocks);
        proc_wait_end(self, WAIT_DATA_FILE_TRUNCATE);
        sync_queue_request(self, user->pool->sync_queue, fork->file);
    }
}

/* smgrdounlinkall. One pass over the pool serves all the forks. */
void buffer_drop_forks(BufferUser *user, Fork *const *forks, int count, bool in_recovery)
{
    Arena *arena = user->pool->instance->arena;
    ForkCut *cuts = ARENA_ARRAY(arena, ForkCut, count);

    for (int i = 0; i < count; i++)
        cuts[i].fork = forks[i];
    drop_buffers(user, (Cuts){cuts, count}, in_recovery);
    arena_release(arena, cuts, count * sizeof *cuts);

    for (int i = 0; i < count; i++) {
        forks[i]->blocks = 0;
        forks[i]->dropped = true;
        file_remove(&user->proc->task, forks[i]->file);
    }
}
