#include "models/buffer/bgreclaimer.h"

#include "models/buffer/freelist.h"

enum { BUFFERS_PER_RECLAIMED = 200, LOWEST_HIGH_MARK = 5, HIGHEST_HIGH_MARK = 2000 };
enum { HIGH_OVER_LOW_MARK = 5 };

typedef struct BgReclaimer {
    Proc proc;
    BufferUser user;
    int64_t high_mark;
} BgReclaimer;

static void bgreclaimer_main(void *argument)
{
    BgReclaimer *reclaimer = argument;
    BufferPool *pool = reclaimer->user.pool;
    Strategy *strategy = &pool->strategy;

    for (;;) {
        strategy->bgreclaimer_latch = false;
        strategy->bgreclaimer = &reclaimer->proc;
        task_wait(&reclaimer->proc.task, &strategy->bgreclaimer_latch, TIME_NEVER);

        int64_t wanted = reclaimer->high_mark - free_list_length(pool);
        while (wanted > 0 && strategy_reclaim(&reclaimer->user))
            wanted--;
    }
}

void bgreclaimer_start(BufferPool *pool)
{
    Instance *instance = pool->instance;
    if (!instance->mechanisms.bgreclaimer)
        return;

    BgReclaimer *reclaimer = ARENA_NEW(instance->arena, BgReclaimer);
    reclaimer->high_mark =
        clamp(pool->size / BUFFERS_PER_RECLAIMED, LOWEST_HIGH_MARK, HIGHEST_HIGH_MARK);
    pool->strategy.low_mark = reclaimer->high_mark / HIGH_OVER_LOW_MARK;
    buffer_user_init(&reclaimer->user, pool, &reclaimer->proc, BACKEND_BGWRITER);
    proc_start(&reclaimer->proc, instance, NULL, 0, bgreclaimer_main, reclaimer);
    reclaimer->proc.task.title = "bgreclaimer";
}
