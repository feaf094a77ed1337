#include "models/observe/wait_profile.h"

#include <math.h>
#include <string.h>

#define SHORTEST_GAP (100 * MICROSECOND)
/* A look takes host time for each process, so crowds get fewer. */
#define GAP_PER_PROCESS (2 * MICROSECOND)

/* A gap is about this share of the run so far. */
enum { GAPS_SO_FAR = 200, LONGEST_CHAIN = 64, PROFILE_FAMILY = -2 };

void tally_add(Tally *tally, int64_t whole, int64_t part, double weight)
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

/* ---- Chains of waits ---- */

/* One wait of a chain. */
typedef struct Link {
    WaitEvent event;
    bool heavyweight;
    uint64_t queue; /* tells one lock or row from another; 0 if the wait is for neither */
    TallyKey object;
    const Proc *holder; /* NULL if the chain ends here, */
    int doing;          /* and then why: a HOLDER_ state, or NOT_A_LOCK */
} Link;

enum { NOT_A_LOCK = -1 };

/* A process that has run ahead may show a wait that has not begun yet. */
static bool is_waiting(const Proc *proc, Time now)
{
    return proc->waiting_for != NOT_WAITING && proc->waiting_since <= now;
}

static uint64_t row_key(AwaitedRow row)
{
    return scramble((uint64_t)row.datum) + row.relation;
}

static void forget(Map *map)
{
    if (map->count > 0)
        memset(map->entries, 0, map->room * sizeof *map->entries);
    map->count = 0;
}

/*
 * Neither a row nor an LWLock that is held shared records its holders. Of several that share one,
 * a process that is not running matters most.
 */
static void find_holders(WaitProfile *profile)
{
    Arena *arena = profile->instance->arena;

    forget(&profile->holders);
    for (int i = 0; i < profile->instance->procs.count; i++) {
        Proc *proc = profile->instance->procs.items[i];
        LockBlocker blocker;

        for (int j = 0; j < proc->shared_count; j++) {
            MapValue *holder = map_place(&profile->holders, arena, (uintptr_t)proc->held_shared[j]);
            if (!holder->pointer || proc->task.state != TASK_RUNNING)
                holder->pointer = proc;
        }
        if (proc->waiting_for == WAIT_LOCK_TRANSACTION && proc->awaited_row.relation &&
            locker_find_blocker(proc->locker, &blocker) && blocker.holder)
            map_place(&profile->holders, arena, row_key(proc->awaited_row))->pointer =
                (Proc *)blocker.holder;
    }
}

/* pg_blocking_pids, for every kind of wait. */
static Link link_of(const WaitProfile *profile, const Proc *waiter)
{
    WaitEvent event = waiter->waiting_for;
    AwaitedRow row = waiter->awaited_row;
    Link link = {event,
                 .heavyweight = event >= WAIT_LOCK_RELATION && event <= WAIT_LOCK_TRANSACTION,
                 .doing = HOLDER_WAKING};
    LockBlocker blocker;

    if (link.heavyweight && locker_find_blocker(waiter->locker, &blocker)) {
        link.queue = scramble(blocker.tag.object);
        link.object = (TallyKey){blocker.tag.object, blocker.mode};
        link.holder = blocker.holder;
        link.doing = HOLDER_PREPARED;
    }
    if (row.relation || event == WAIT_LOCK_TUPLE || event == WAIT_LOCK_TRANSACTION) {
        link.event = WAIT_LOCK_TRANSACTION;
        link.heavyweight = true;
        link.queue = row.relation ? row_key(row) : link.queue;
        link.object = (TallyKey){row.relation, row.datum};
        if (link.doing == HOLDER_WAKING && row.relation) {
            const Proc *holder = map_get(&profile->holders, link.queue).pointer;
            link.holder = holder == waiter ? NULL : holder;
        }
    } else if ((int)event < LWLOCK_KIND_COUNT) {
        const LWLock *lock = waiter->awaited_lwlock;
        link.queue = (uintptr_t)lock;
        if (waiter->in_lwlock_queue)
            link.holder = lock->exclusive ? lock->last_holder
                                          : map_get(&profile->holders, link.queue).pointer;
        if (event == WAIT_BUFFER_CONTENT) {
            PageTag page = CONTAINER_OF(lock, const Buffer, content)->descriptor->tag;
            link.object = (TallyKey){page.fork, page.block};
        }
    } else if (waiter->awaited_proc) {
        link.holder = waiter->semaphore ? NULL : waiter->awaited_proc;
    } else if (!link.heavyweight) {
        link.doing = NOT_A_LOCK;
    }
    return link;
}

/* Walks the chain from one waiter, and adds its wait to the tallies of the link that is to blame.
 */
static void follow(WaitProfile *profile, const Proc *waiter, double weight)
{
    Link link = link_of(profile, waiter);
    Link blamed = link;
    const Proc *last = NULL, *milestone = waiter;

    /* A cycle comes back to a milestone that is moved on at each power of two (Brent). */
    for (int length = 1; link.holder; length++) {
        last = link.holder;
        if (!is_waiting(last, profile->process.now) || length == LONGEST_CHAIN) {
            link.doing = last->task.state == TASK_QUEUED   ? HOLDER_PREEMPTED
                         : last->task.state == TASK_ASLEEP ? HOLDER_IDLE
                                                           : HOLDER_RUNNING;
            break;
        }
        if (last == milestone) {
            link.doing = link.heavyweight ? HOLDER_DEADLOCKED : HOLDER_WAKING;
            break;
        }
        if ((length & (length - 1)) == 0)
            milestone = last;
        link = link_of(profile, last);
        if (link.heavyweight || !blamed.heavyweight)
            blamed = link;
    }
    profile->traced[waiter->waiting_for][blamed.event] += weight;

    Blame *blame = &profile->blame[blamed.event];
    int doing = link.event == blamed.event ? link.doing : (int)link.event;
    if (doing == NOT_A_LOCK)
        return;
    tally_add(&blame->doing, doing, 0, weight);
    tally_add(&blame->title, last ? (intptr_t)last->task.title : 0, 0, weight);
    if (!blamed.queue)
        return;
    tally_add(&blame->table, blamed.object.whole, 0, weight);
    tally_add(&blame->object, blamed.object.whole, blamed.object.part, weight);
    if (map_place(&profile->queues_seen, profile->instance->arena, blamed.queue)->integer++ == 0)
        tally_add(&blame->queues, (int64_t)blamed.queue, 0, weight);
}

/* Gaps vary, so as not to keep step with anything. It ends when nothing else is due to happen. */
static void wait_profile_main(void *argument)
{
    WaitProfile *profile = argument;
    Process *self = &profile->process;
    Random random = random_stream(profile->instance->machine->seed, PROFILE_FAMILY, 0);
    Time start = self->now;
    double unseen = 0;

    while (event_queue_first_time(&self->engine->queue) < EVENT_HORIZON) {
        double gap = (double)larger(SHORTEST_GAP, (self->now - start) / GAPS_SO_FAR);
        process_wait_until(self, self->now + (Time)(gap * (0.5 + random_unit(&random))));
        unseen += gap;
        if (unseen < (double)(GAP_PER_PROCESS * profile->instance->procs.count))
            continue;

        /* One look at pg_stat_activity, which stands for all the time since the last. */
        bool knows_holders = false;
        profile->weight += unseen;
        forget(&profile->queues_seen);
        for (int i = 0; i < profile->instance->procs.count; i++) {
            const Proc *proc = profile->instance->procs.items[i];
            if (!proc->active)
                continue;
            WaitEvent event = is_waiting(proc, self->now) ? proc->waiting_for : NOT_WAITING;
            profile->by_group[profile->group_of(proc)][event] += unseen;
            if (event == NOT_WAITING)
                continue;
            if (!knows_holders)
                find_holders(profile);
            knows_holders = true;
            follow(profile, proc, unseen);
        }
        const Proc *startup = profile->startup;
        if (startup && is_waiting(startup, self->now))
            profile->of_startup[startup->waiting_for] += unseen;
        else if (startup && startup->task.state != TASK_ASLEEP)
            profile->of_startup[NOT_WAITING] += unseen;
        if (profile->also_look)
            profile->also_look(profile->also_context, self->now);
        unseen = 0;
    }
}

WaitProfile *wait_profile_start(Instance *instance, Time now, int groups, GroupOf *group_of)
{
    WaitProfile *profile = ARENA_NEW(instance->arena, WaitProfile);
    profile->instance = instance;
    profile->group_of = group_of;
    profile->by_group = arena_alloc(instance->arena, groups * sizeof *profile->by_group);
    process_init(&profile->process, instance->machine->engine, wait_profile_main, profile);
    process_schedule(&profile->process, now);
    return profile;
}

double wait_profile_part(const WaitProfile *profile, WaitEvent shown, WaitEvent cause)
{
    double all = 0;
    for (int event = 0; event < WAIT_EVENT_COUNT; event++)
        all += profile->traced[shown][event];
    return all > 0 ? profile->traced[shown][cause] / all : shown == cause;
}

double wait_profile_queueing(const WaitProfile *profile, WaitEvent cause)
{
    const Tally *queues = &profile->blame[cause].queues;
    return queues->total > 0 ? tally_leader(queues, 0).share * queues->total / profile->weight : 0;
}
