#include "models/backend/wait_profile.h"

#include <math.h>

#define SHORTEST_GAP (100 * MICROSECOND)

/* A gap is about this share of the run so far. */
enum { GAPS_SO_FAR = 200, LONGEST_CHAIN = 32, PROFILE_FAMILY = -2 };

static void tally_add(Tally *tally, int64_t whole, int64_t part, double weight)
{
    int lightest = 0;

    tally->total += weight;
    for (int i = 0; i < TALLY_SLOTS; i++) {
        if (tally->keys[i].whole == whole && tally->keys[i].part == part) {
            tally->weights[i] += weight;
            return;
        }
        if (tally->weights[i] < tally->weights[lightest])
            lightest = i;
    }
    double cancelled = fmin(weight, tally->weights[lightest]);
    for (int i = 0; i < TALLY_SLOTS; i++)
        tally->weights[i] -= cancelled;
    if (weight > cancelled) {
        tally->keys[lightest] = (TallyKey){whole, part};
        tally->weights[lightest] = weight - cancelled;
    }
}

Leader tally_leader(const Tally *tally, int rank)
{
    for (int i = 0; i < TALLY_SLOTS; i++) {
        int heavier = 0;
        for (int j = 0; j < TALLY_SLOTS; j++)
            heavier += tally->weights[j] > tally->weights[i] ||
                       (tally->weights[j] == tally->weights[i] && j < i);
        if (heavier == rank && tally->weights[i] > 0)
            return (Leader){tally->keys[i], tally->weights[i] / tally->total};
    }
    return (Leader){0};
}

/* A process that has run ahead may show a wait that has not begun yet. */
static bool is_waiting(const Proc *proc, Time now)
{
    return proc->waiting_for != NOT_WAITING && proc->waiting_since <= now;
}

static bool is_heavyweight(WaitEvent event)
{
    return event >= WAIT_LOCK_RELATION && event <= WAIT_LOCK_TRANSACTION;
}

static void blame_holder(Blame *blame, const Proc *holder, Time now, double weight)
{
    int doing = HOLDER_RUNNING;

    if (!holder)
        doing = HOLDER_PREPARED;
    else if (is_waiting(holder, now))
        doing = (int)holder->waiting_for;
    else if (holder->task.state == TASK_QUEUED)
        doing = HOLDER_PREEMPTED;
    else if (holder->task.state == TASK_ASLEEP)
        doing = HOLDER_IDLE;
    if (doing < WAIT_EVENT_COUNT && is_heavyweight(doing) &&
        !locker_find_blocker(holder->locker, &(LockBlocker){0}))
        doing = HOLDER_WAKING;
    tally_add(&blame->doing, doing, 0, weight);
    tally_add(&blame->title, holder ? (intptr_t)holder->task.title : 0, 0, weight);
}

static void blame_lwlock(Blame *blame, const LWLock *lock, Time now, double weight)
{
    if (lock->exclusive) {
        blame_holder(blame, lock->last_holder, now, weight);
    } else {
        tally_add(&blame->doing, lock->shared_holders ? HOLDER_SHARED : HOLDER_WAKING, 0, weight);
        tally_add(&blame->title, 0, 0, weight);
    }
    if (lock->kind == WAIT_BUFFER_CONTENT) {
        PageTag page = CONTAINER_OF(lock, const Buffer, content)->descriptor->tag;
        tally_add(&blame->table, page.fork, 0, weight);
        tally_add(&blame->object, page.fork, page.block, weight);
    }
}

static void blame_relation(Blame *blame, const Proc *waiter, Time now, double weight)
{
    LockBlocker blocker = {.holder = waiter};
    if (locker_find_blocker(waiter->locker, &blocker))
        tally_add(&blame->object, blocker.tag.object, blocker.mode, weight);
    blame_holder(blame, blocker.holder, now, weight);
}

static bool is_row_wait(WaitEvent event)
{
    return event == WAIT_LOCK_TUPLE || event == WAIT_LOCK_TRANSACTION;
}

static void blame_row(Blame *blame, const Proc *waiter, Time now, double weight)
{
    LockBlocker blocker = {.holder = waiter};
    AwaitedRow row = {0};

    for (int i = 0; i < LONGEST_CHAIN && blocker.holder; i++) {
        if (blocker.holder->awaited_row.relation)
            row = blocker.holder->awaited_row;
        if (!is_row_wait(blocker.holder->waiting_for) ||
            !locker_find_blocker(blocker.holder->locker, &blocker))
            break;
    }
    tally_add(&blame->table, row.relation, 0, weight);
    tally_add(&blame->object, row.relation, row.datum, weight);
    blame_holder(blame, blocker.holder, now, weight);
}

static void look(WaitProfile *profile, double weight)
{
    Time now = profile->process.now;

    for (int i = 0; i < profile->instance->procs.count; i++) {
        const Proc *proc = profile->instance->procs.items[i];
        WaitEvent event = proc->waiting_for;
        if (!proc->active || !is_waiting(proc, now))
            continue;
        if ((int)event < LWLOCK_KIND_COUNT)
            blame_lwlock(&profile->blame[event], proc->awaited_lwlock, now, weight);
        else if (is_row_wait(event))
            blame_row(&profile->blame[WAIT_LOCK_TRANSACTION], proc, now, weight);
        else if (is_heavyweight(event))
            blame_relation(&profile->blame[event], proc, now, weight);
    }
}

/* Gaps vary, so as not to keep step with anything. It ends when nothing else is due to happen. */
static void wait_profile_main(void *argument)
{
    WaitProfile *profile = argument;
    Process *self = &profile->process;
    Random random = random_stream(profile->instance->machine->seed, PROFILE_FAMILY, 0);
    Time start = self->now;

    while (event_queue_first_time(&self->engine->queue) < EVENT_HORIZON) {
        double gap = (double)larger(SHORTEST_GAP, (self->now - start) / GAPS_SO_FAR);
        process_wait_until(self, self->now + (Time)(gap * (0.5 + random_unit(&random))));
        look(profile, gap);
    }
}

WaitProfile *wait_profile_start(Instance *instance, Time now)
{
    WaitProfile *profile = ARENA_NEW(instance->arena, WaitProfile);
    profile->instance = instance;
    process_init(&profile->process, instance->machine->engine, wait_profile_main, profile);
    process_schedule(&profile->process, now);
    return profile;
}
