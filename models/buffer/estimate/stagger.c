#include "models/buffer/estimate/stagger.h"

#include "models/buffer/estimate/heat.h"
#include "sim/samplers.h"

#include <math.h>
#include <stdlib.h>

enum { STAGGER_FAMILY = -3, LEAST_PAGES_FOR_A_RATE = 32, CYCLE_ITERATIONS = 8 };

/* The run's redo point is at LSN 0. */
enum { BEFORE_REDO = 0, AFTER_REDO = 1 };

/* The run's first changes to the pages that one fork began with. */
typedef struct Spread {
    Block blocks, last_block;
    int64_t in_sequence; /* those next to the one before */
    RangeCounts reached;
    double rates[HEAT_RANGES];     /* changes to one page, a second */
    double per_cycle[HEAT_RANGES]; /* pages that change in a cycle */
} Spread;

struct Stagger {
    BufferPool *pool;
    VECTOR(Spread *) spreads; /* by fork; NULL until it changes */
    Time began, next_review;
    Lsn latest;
    int64_t changes, image_bytes; /* what an image at every change would have taken */
    Cycle cycle;
    double pages_per_cycle;
};

Stagger *stagger_create(BufferPool *pool)
{
    Stagger *stagger = ARENA_NEW(pool->instance->arena, Stagger);
    *stagger = (Stagger){.pool = pool,
                         .began = TIME_NEVER,
                         .cycle.seconds = (double)pool->instance->settings.checkpoint_timeout};
    return stagger;
}

static double pages_in(const Spread *spread, int first, int end)
{
    return range_first_block(end, HEAT_RANGES, spread->blocks) -
           range_first_block(first, HEAT_RANGES, spread->blocks);
}

static bool is_swept(const Spread *spread)
{
    return 2 * spread->in_sequence > spread->reached.total;
}

/*
 * Changes at random times reach 1 - exp(-rate * seconds) of the pages. A range takes in its
 * neighbours until there are enough to tell. A sweep through the file is bound for all of it.
 */
static void find_rates(Spread *spread, double seconds)
{
    const int64_t *counts = spread->reached.counts;
    bool swept = is_swept(spread);

    for (int range = 0; range < HEAT_RANGES; range++) {
        int first = swept ? 0 : range, end = swept ? HEAT_RANGES : range + 1;
        int64_t reached = swept ? spread->reached.total : counts[range];
        while (reached < LEAST_PAGES_FOR_A_RATE && end - first < HEAT_RANGES) {
            reached += first > 0 ? counts[--first] : 0;
            reached += end < HEAT_RANGES ? counts[end++] : 0;
        }
        double pages = fmax(pages_in(spread, first, end), (double)reached) + 1;
        spread->rates[range] = -log1p(-(double)reached / pages) / seconds;
    }
}

static double count_pages_per_cycle(Spread *spread, double seconds, double cycle_seconds)
{
    double pages = 0;
    for (int range = 0; range < HEAT_RANGES; range++) {
        double rate = spread->rates[range];
        double reached = is_swept(spread) ? (double)spread->reached.total / HEAT_RANGES
                                          : (double)spread->reached.counts[range];
        if (reached > 0)
            pages += spread->per_cycle[range] =
                reached * expm1(-rate * cycle_seconds) / expm1(-rate * seconds);
    }
    return pages;
}

/* A cycle ends by time, or once its records and one image of each changed page fill the log. */
static void review(Stagger *stagger, Time now)
{
    const Instance *instance = stagger->pool->instance;
    const Stats *stats = &instance->stats;
    double seconds = time_in_seconds(larger(now - stagger->began, MILLISECOND));
    double image = (double)stagger->image_bytes / (double)stagger->changes;
    double record_rate =
        fmax((double)stats->wal_bytes - (double)stats->wal_fpi * image, 0) / seconds;
    double room = (double)wal_checkpoint_segments(stagger->pool->wal) * WAL_SEGMENT_BYTES;
    Cycle *cycle = &stagger->cycle;

    for (int fork = 0; fork < stagger->spreads.count; fork++)
        if (stagger->spreads.items[fork])
            find_rates(stagger->spreads.items[fork], seconds);
    for (int i = 0; i < CYCLE_ITERATIONS; i++) {
        stagger->pages_per_cycle = 0;
        for (int fork = 0; fork < stagger->spreads.count; fork++)
            if (stagger->spreads.items[fork])
                stagger->pages_per_cycle +=
                    count_pages_per_cycle(stagger->spreads.items[fork], seconds, cycle->seconds);
        double bytes = record_rate * cycle->seconds +
                       (instance->settings.full_page_writes ? stagger->pages_per_cycle * image : 0);
        cycle->wal_bytes = fmin(bytes, room);
        cycle->seconds = fmin(cycle->seconds * room / fmax(bytes, 1),
                              (double)instance->settings.checkpoint_timeout);
    }
    if (stagger->next_review != TIME_NEVER)
        stagger->next_review = now + (Time)(seconds / 10 * SECOND);
}

/* Counts a page's first change, and returns how often such a page changes. */
static double reach_page(Stagger *stagger, PageTag tag)
{
    Arena *arena = stagger->pool->instance->arena;

    while (stagger->spreads.count <= (int)tag.fork)
        VECTOR_ADD(arena, stagger->spreads) = NULL;
    Spread *spread = stagger->spreads.items[tag.fork];
    if (!spread) {
        spread = stagger->spreads.items[tag.fork] = ARENA_NEW(arena, Spread);
        spread->blocks = stagger->pool->forks.items[tag.fork]->blocks;
    }
    if (tag.block >= spread->blocks)
        return 0;
    range_counts_add(&spread->reached, tag.block, spread->blocks, 1);
    spread->in_sequence += llabs((int64_t)tag.block - spread->last_block) <= 2;
    spread->last_block = tag.block;
    return spread->rates[(int64_t)tag.block * HEAT_RANGES / spread->blocks];
}

void stagger_date_page(Stagger *stagger, const Proc *self, PageTag tag, Lsn *lsn, int image_bytes)
{
    Time now = proc_now(self);

    stagger->began = smaller(stagger->began, now);
    stagger->latest = (Lsn)larger(stagger->latest, larger(*lsn, self->last_wal_end));
    stagger->changes++;
    stagger->image_bytes += image_bytes;
    if (now >= stagger->next_review)
        review(stagger, now);

    /* A page that is asked about again, unchanged, must draw the same redo point. */
    Random random = random_stream(self->instance->machine->seed + (*lsn > AFTER_REDO ? *lsn : 0),
                                  STAGGER_FAMILY, (uint64_t)tag.fork << 32 | tag.block);
    double since_redo = random_unit(&random);
    if (*lsn == BEFORE_REDO) {
        double rate = reach_page(stagger, tag);
        double before_run =
            since_redo * stagger->cycle.seconds - time_in_seconds(now - stagger->began);
        if (sample_exponential(&random) < rate * before_run)
            *lsn = AFTER_REDO;
    } else if (stagger->cycle.wal_bytes > 0 &&
               (double)(stagger->latest - *lsn) > since_redo * stagger->cycle.wal_bytes) {
        *lsn = BEFORE_REDO;
    }
}

void stagger_freeze(Stagger *stagger)
{
    stagger->next_review = TIME_NEVER;
}

Cycle stagger_cycle(const Stagger *stagger)
{
    return stagger->cycle;
}

static double share_changed_in_a_cycle(const Stagger *stagger, PageTag tag)
{
    const Spread *spread =
        (int)tag.fork < stagger->spreads.count ? stagger->spreads.items[tag.fork] : NULL;
    if (!spread || tag.block >= spread->blocks)
        return 0;
    int range = (int)((int64_t)tag.block * HEAT_RANGES / spread->blocks);
    return spread->per_cycle[range] / pages_in(spread, range, range + 1);
}

Cycle stagger_dirty_pool(Stagger *stagger, Time now)
{
    BufferPool *pool = stagger->pool;

    if (stagger->changes == 0)
        return (Cycle){0};
    review(stagger, now);

    Cycle cycle = stagger->cycle;
    double taken = (double)pool->instance->stats.buffers_alloc * cycle.seconds /
                   time_in_seconds(larger(now - stagger->began, 1));
    double unused = (double)(pool->size - buffer_pool_used(pool));
    double turns = fmax(taken - unused, 0) / (double)pool->size;
    Random random = random_stream(pool->instance->machine->seed, STAGGER_FAMILY, 0);
    /* New pages are dirty too. */
    double dirty = fmin(taken, unused);

    /* If pages leave the pool within a cycle, the warm start has them right already. */
    for (int64_t i = 0; i < buffer_pool_used(pool); i++) {
        BufferDescriptor *descriptor = &pool->descriptors[i];
        if (turns < 1 && !descriptor->borrowed && descriptor_lsn(descriptor) == 0 &&
            descriptor->flags & BUFFER_VALID && pool->forks.items[descriptor->tag.fork]->logged) {
            /* A page with no usage has lain untouched for a turn, which is more than a cycle. */
            double share =
                descriptor->usage ? share_changed_in_a_cycle(stagger, descriptor->tag) : 0;
            double draw = random_unit(&random);
            /* On average the checkpointer has written half of them, whose hints need an image. */
            descriptor->flags &= ~(BUFFER_DIRTY | BUFFER_JUST_DIRTIED);
            descriptor->flags |=
                (draw < share ? BUFFER_DIRTY : 0) | (draw < share / 2 ? BUFFER_JUST_DIRTIED : 0);
        }
        dirty += (descriptor->flags & BUFFER_DIRTY) != 0;
    }

    /* The hand evicts some of them before the checkpointer has come to them. */
    turns *= pool->instance->settings.checkpoint_completion_target;
    cycle.writes = dirty * (turns < 1 ? 1 - turns / 2 : 1 / (2 * turns));
    return cycle;
}
