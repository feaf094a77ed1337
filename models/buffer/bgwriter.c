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
    double allocations; /* in a round: follows a rise at once, and a fall slowly */
} BgWriter;

typedef struct Progress {
    int64_t hand, advance, allocated;
} Progress;

static void smooth(double *estimate, double sample)
{
    *estimate += (sample - *estimate) / SMOOTHING_ROUNDS;
}

/* StrategySyncStart */
static Progress read_strategy(BgWriter *writer)
{
    Proc *self = &writer->proc;
    Strategy *strategy = &writer->user.pool->strategy;

    strategy_pass_lock(&writer->user);
    proc_order(self);
    Progress progress = {
        .hand = strategy->hand,
        .advance = writer->has_looked ? strategy->hand - writer->last_hand : 0,
        .allocated = strategy->allocations - writer->last_allocations,
    };
    writer->has_looked = true;
    writer->last_hand = strategy->hand;
    writer->last_allocations = strategy->allocations;
    return progress;
}

/* How many more reusable buffers there should be between the hand and the cursor. */
static int64_t choose_goal(BgWriter *writer, Progress progress)
{
    const BufferPool *pool = writer->user.pool;

    if (progress.advance > 0 && progress.allocated > 0)
        smooth(&writer->density, (double)progress.advance / progress.allocated);
    int64_t ready = (int64_t)((double)(writer->cursor - progress.hand) / writer->density);

    if (progress.allocated >= writer->allocations)
        writer->allocations = (double)progress.allocated;
    else
        smooth(&writer->allocations, (double)progress.allocated);
    int64_t expected =
        (int64_t)(writer->allocations * pool->instance->settings.bgwriter_lru_multiplier);
    if (expected == 0)
        writer->allocations = 0;

    /* Far ahead of the hand, only a usage count can say that a page will still be the victim. */
    double least =
        pool->policy->spares_used ? (double)pool->size * writer->delay / WHOLE_POOL_TIME : 0;
    return larger(expected - ready, (int64_t)least);
}

/* Moves the cursor until it has found `goal` reusable buffers, and returns how many it found. */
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

/* Returns whether it may hibernate. */
static bool run_round(BgWriter *writer)
{
    const BufferPool *pool = writer->user.pool;
    Progress progress = read_strategy(writer);
    int64_t lap_end = progress.hand + pool->size;

    writer->cursor = larger(writer->cursor, progress.hand);
    int64_t start = writer->cursor;
    int64_t found = clean_ahead(writer, choose_goal(writer, progress), lap_end);
    if (found > 0)
        smooth(&writer->density, (double)(writer->cursor - start) / found);
    return start == lap_end && progress.allocated == 0;
}

static void hibernate(BgWriter *writer)
{
    Proc *self = &writer->proc;
    Strategy *strategy = &writer->user.pool->strategy;

    strategy->bgwriter_latch = false;
    strategy->bgwriter = self;
    task_wait(&self->task, &strategy->bgwriter_latch,
              proc_now(self) + HIBERNATION_DELAYS * writer->delay);
    strategy->bgwriter = NULL;
}

static void bgwriter_main(void *argument)
{
    BgWriter *writer = argument;
    bool was_idle = false;

    for (;;) {
        bool idle = run_round(writer);
        task_sleep_until(&writer->proc.task, proc_now(&writer->proc) + writer->delay);
        if (idle && was_idle)
            hibernate(writer);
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
    buffer_user_init(&writer->user, pool, &writer->proc, &instance->stats.buffers_clean);
    writer->user.flush_after = instance->settings.bgwriter_flush_after;
    proc_start(&writer->proc, instance, NULL, 0, bgwriter_main, writer);
    writer->proc.task.title = "bgwriter";
}
