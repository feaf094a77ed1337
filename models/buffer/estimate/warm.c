#include "models/buffer/estimate/warm.h"

#include "models/buffer/estimate/clock_chain.h"
#include "models/buffer/freelist.h"

#include <math.h>

enum {
    WARM_FAMILY = -2,
    BISECTIONS = 50,
    /* Each class is spread over the pool in this many strands, so that the classes are mixed. */
    STRANDS = 64,
    /* A strand strides over the buckets, so the host is told this many blocks ahead. */
    FETCH_AHEAD = 16 * STRANDS,
};

/* A higher max_usage_count is left to the settling that follows. */
static int top_count(const BufferPool *pool)
{
    return (int)smaller(pool->instance->mechanisms.max_usage_count, MOST_COUNTS);
}

static double pages_resident(const BufferPool *pool, HeatClasses classes, double turn_seconds)
{
    double pages = 0;
    for (int i = 0; i < classes.count; i++) {
        const HeatClass *class = &classes.items[i];
        pages += (class->end - class->first) *
                 clock_chain_solve(class->visits * turn_seconds, top_count(pool)).resident;
    }
    return pages;
}

/* `turn_done` is the share of a turn since the hand passed this buffer. */
static int draw_usage(const ClockChain *chain, double turn_done, Random *random)
{
    double draw = random_unit(random) * chain->turns;
    int count = 0;
    while (count + 1 < chain->top && (draw -= chain->with_count[count]) >= 0)
        count++;
    for (double left = chain->visits_per_turn * turn_done; count < chain->top; count++)
        if ((left += log(1 - random_unit(random))) < 0)
            break;
    return count;
}

typedef struct Filling {
    BufferPool *pool;
    Random random;
    double turn_seconds, clean_seconds;
    bool in_order; /* a strand is a run of neighbouring pages */
} Filling;

static double dirty_share(const Filling *filling, const HeatClass *class, const ClockChain *chain)
{
    if (class->changes <= 0)
        return 0;
    if (isinf(filling->turn_seconds))
        return -expm1(-class->changes * filling->clean_seconds);
    double stay = chain->turns * filling->turn_seconds / 2;
    if (filling->clean_seconds > 0 && filling->clean_seconds < stay)
        return -expm1(-class->changes * filling->clean_seconds);
    /* The visit that brought the page in may have changed it, or any since. */
    return 1 - (1 - fmin(class->changes / class->visits, 1)) * exp(-class->changes * stay);
}

static BufferDescriptor *load_page(BufferPool *pool, PageTag tag, int usage)
{
    BufferDescriptor *descriptor = &pool->descriptors[pool->strategy.free.first_unused++];
    buffer_table_insert(&pool->table, descriptor, tag);
    descriptor->usage = (uint8_t)smaller(usage, pool->instance->mechanisms.max_usage_count);
    descriptor->flags = BUFFER_VALID;
    return descriptor;
}

Block buffer_pool_fill_catalogs(BufferPool *pool, uint32_t fork)
{
    /* From pg_buffercache on 15, after a restart and one select-only transaction. */
    static const int pages_with_usage[] = {0, 24, 43, 8, 5, 89};
    Block blocks = 0;

    for (int usage = 0; usage < LENGTH_OF(pages_with_usage); usage++)
        for (int i = 0; i < pages_with_usage[usage] && buffer_pool_used(pool) < pool->size; i++)
            load_page(pool, (PageTag){fork, blocks++}, usage);
    return blocks;
}

void buffer_pool_load_catalogs(BufferPool *pool)
{
    Fork *fork = buffer_pool_add_fork(pool, 0, FORK_CATALOG, true, 0);

    fork->blocks = buffer_pool_fill_catalogs(pool, fork->number);
    buffer_pool_price_memory(pool);
}

static void fill_strand(Filling *filling, const HeatClass *class, int strand)
{
    BufferPool *pool = filling->pool;
    ClockChain chain = clock_chain_solve(class->visits * filling->turn_seconds, top_count(pool));
    double dirty = dirty_share(filling, class, &chain);
    bool evicting = !isinf(filling->turn_seconds);
    int64_t run = divide_up(class->end - class->first, STRANDS);
    int64_t first = class->first + (filling->in_order ? strand * run : strand);
    int64_t end = filling->in_order ? smaller(first + run, class->end) : class->end;

    for (int64_t block = first; block < end; block += filling->in_order ? 1 : STRANDS) {
        PageTag tag = {class->fork, (Block)block};
        int64_t position = buffer_pool_used(pool);
        if (position == pool->size)
            return;
        buffer_expect_bucket(pool, (PageTag){tag.fork, tag.block + 2 * FETCH_AHEAD});
        buffer_expect_descriptor(pool, (PageTag){tag.fork, tag.block + FETCH_AHEAD});
        if ((evicting && random_unit(&filling->random) >= chain.resident) ||
            buffer_table_lookup(&pool->table, tag))
            continue;

        double turn_done = 1 - (double)position / (double)pool->size;
        BufferDescriptor *descriptor = load_page(
            pool, tag, evicting ? draw_usage(&chain, turn_done, &filling->random) : chain.top);
        if (dirty > 0 && random_unit(&filling->random) < dirty)
            descriptor->flags |= BUFFER_DIRTY | BUFFER_JUST_DIRTIED;
    }
}

int64_t buffer_pool_data_pages(const BufferPool *pool)
{
    int64_t pages = 0;
    for (int i = 1; i < pool->forks.count; i++)
        pages += pool->forks.items[i]->blocks;
    return pages;
}

bool buffer_pool_holds_everything(const BufferPool *pool)
{
    return buffer_pool_data_pages(pool) <= pool->size;
}

static void fill(BufferPool *pool, HeatClasses classes, Time since_clean, bool in_order,
                 WarmPulse pulse)
{
    /* A bisection finds the time for one turn of the hand at which the pages just fill the pool. */
    double turn_seconds = INFINITY;
    if (pages_resident(pool, classes, INFINITY) > (double)pool->size) {
        double low = 1e-9, high = 1e15;
        for (int i = 0; i < BISECTIONS; i++) {
            double middle = sqrt(low * high);
            *(pages_resident(pool, classes, middle) > (double)pool->size ? &high : &low) = middle;
        }
        turn_seconds = high;
    }

    Filling filling = {pool, random_stream(pool->instance->machine->seed, WARM_FAMILY, 0),
                       turn_seconds, time_in_seconds(since_clean), in_order};

    for (int strand = 0; strand < STRANDS; strand++) {
        if (pulse.beat)
            pulse.beat(pulse.context);
        for (int i = 0; i < classes.count; i++)
            if (classes.items[i].first + strand < classes.items[i].end)
                fill_strand(&filling, &classes.items[i], strand);
    }
}

void buffer_pool_warm(BufferPool *pool, HeatClasses classes, Time since_clean, WarmPulse pulse)
{
    fill(pool, classes, since_clean, false, pulse);
    /* Pages that the workload has not moved lie as they were loaded. */
    if (classes.count == 0 || buffer_pool_holds_everything(pool)) {
        HeatClasses every_page = {0};
        for (int i = 1; i < pool->forks.count; i++)
            VECTOR_ADD(pool->instance->arena, every_page) =
                (HeatClass){i, 0, pool->forks.items[i]->blocks, 1, 0};
        fill(pool, every_page, 0, true, pulse);
    }
    buffer_pool_price_memory(pool);
}
