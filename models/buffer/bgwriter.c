#include "models/buffer/bgwriter.h"

#include "models/buffer/eviction.h"
#include "models/buffer/freelist.h"
#include "models/buffer/pin.h"
#include "models/buffer/write_behind.h"

enum { SMOOTHING_ROUNDS = 16, FIRST_DENSITY = 10, HIBERNATION_DELAYS = 50 };

/* However little is allocated, it gets round the pool in this time. */
#define WHOLE_POOL_TIME (120 * SECOND)

typedef struct BgWriter {
    Proc proc;
    BufferUser user;
    Time delay;
    bool has_looked;
    int64_t last_hand, last_allocations;
    int64_t cursor;     /* counts like the hand, and is at most one lap ahead of it */
    double density;     /* buffers passed for each reusable one */
    double allocations; /* in a round, smoothed */
} BgWriter;

static void smooth(double *estimate, double sample)
{
    *estimate += (sample - *estimate) / SMOOTHING_ROUNDS;
}

/*
 * BgBufferSync's scan. It moves the cursor until it has found `goal` reusable buffers, writes those
 * of them that are dirty, and returns how many it found.
 */
static int64_t clean_ahead(BgWriter *writer, int64_t goal, int64_t lap_end)
{
    BufferPool *pool = writer->user.pool;
    Instance *instance = pool->instance;
    const EvictionPolicy *policy = pool->policy;
    double step_ns = header_scan_ns(pool);
    int64_t found = 0;
    int64_t written = 0;

    while (found < goal && writer->cursor < lap_end) {
        int64_t position = writer->cursor % pool->size;
        if (!policy->foresee && position >= buffer_pool_used(pool)) {
            /* These are all clean and reusable, and the host need not look at them. */
            int64_t steps =
                smaller(pool->size - position, smaller(goal - found, lap_end - writer->cursor));
            proc_spend(&writer->proc, steps * step_ns);
            writer->cursor += steps;
            found += steps;
            continue;
        }

        BufferDescriptor *descriptor =
            policy->foresee ? policy->foresee(pool, writer->cursor) : &pool->descriptors[position];
        proc_spend(&writer->proc, step_ns);
        writer->cursor++;
        if ((policy->spares_used && descriptor->usage > 0) ||
            descriptor_is_pinned(pool, descriptor))
            continue;
        found++;
        written += write_behind_buffer(&writer->user, descriptor);
        if (written >= instance->settings.bgwriter_lru_maxpages) {
            instance->stats.maxwritten_clean++;
            break;
        }
    }
    return found;
}

/*
 * BgBufferSync. It keeps enough clean, reusable buffers ahead of the hand for the next round's
 * allocations, so that backends need not write their own victims. Returns whether it may hibernate.
 */
static bool run_round(BgWriter *writer)
{
    const BufferPool *pool = writer->user.pool;

    /* StrategySyncStart says how far the hand has moved, and for how many allocations. */
    strategy_pass_lock(&writer->user);
    proc_order(&writer->proc);
    int64_t hand = pool->strategy.hand;
    int64_t advance = writer->has_looked ? hand - writer->last_hand : 0;
    int64_t allocated = pool->strategy.allocations - writer->last_allocations;
    writer->has_looked = true;
    writer->last_hand = hand;
    writer->last_allocations = pool->strategy.allocations;

    /* If the hand has overtaken the cursor, there is no use in cleaning behind it. */
    writer->cursor = larger(writer->cursor, hand);
    int64_t start = writer->cursor;
    int64_t lap_end = hand + pool->size;

    /* Earlier rounds have left about this many reusable buffers between the two. */
    if (advance > 0 && allocated > 0)
        smooth(&writer->density, (double)advance / allocated);
    int64_t ready = (int64_t)((double)(start - hand) / writer->density);

    /* The estimate of demand follows a rise at once, and a fall slowly. */
    if (allocated >= writer->allocations)
        writer->allocations = (double)allocated;
    else
        smooth(&writer->allocations, (double)allocated);
    int64_t expected =
        (int64_t)(writer->allocations * pool->instance->settings.bgwriter_lru_multiplier);
    if (expected == 0)
        writer->allocations = 0;

    /* Far ahead of the hand, only a usage count can say that a page will still be the victim. */
    double least =
        pool->policy->spares_used ? (double)pool->size * writer->delay / WHOLE_POOL_TIME : 0;
    int64_t found = clean_ahead(writer, larger(expected - ready, (int64_t)least), lap_end);

    /* The scan is a second sample of the density. */
    if (found > 0)
        smooth(&writer->density, (double)(writer->cursor - start) / found);
    return start == lap_end && allocated == 0;
}

/* BackgroundWriterMain */
static void bgwriter_main(void *argument)
{
    BgWriter *writer = argument;
    Proc *self = &writer->proc;
    Strategy *strategy = &writer->user.pool->strategy;
    bool was_idle = false;

    for (;;) {
        bool idle = run_round(writer);
        task_sleep_until(&self->task, proc_now(self) + writer->delay);

        /* After two idle rounds it hibernates, and asks to be woken by the next allocation. */
        if (idle && was_idle) {
            strategy->bgwriter_latch = false;
            strategy->bgwriter = self;
            task_wait(&self->task, &strategy->bgwriter_latch,
                      proc_now(self) + HIBERNATION_DELAYS * writer->delay);
            strategy->bgwriter = NULL;
        }
        was_idle = idle;
    }
}

void bgwriter_start(BufferPool *pool)
{
    Instance *instance = pool->instance;
    if (instance->settings.bgwriter_lru_maxpages == 0)
        return;

    BgWriter *writer = ARENA_NEW(instance->arena, BgWriter);
    writer->delay = instance->settings.bgwriter_delay * MILLISECOND;
    writer->density = FIRST_DENSITY;
    buffer_user_init(&writer->user, pool, &writer->proc, BACKEND_BGWRITER);
    writer->user.flush_after = instance->settings.bgwriter_flush_after;
    proc_start(&writer->proc, instance, NULL, 0, bgwriter_main, writer);
    writer->proc.task.title = "bgwriter";
}
