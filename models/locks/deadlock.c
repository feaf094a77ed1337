/*
 * The deadlock check (deadlock.c). A waiter waits for each conflicting holder, and for each
 * conflicting waiter ahead of it. A cycle with an edge of the second kind can be broken by changing
 * the order of that queue. PostgreSQL tries every combination of such changes; this takes them as
 * they come, and gives up after MAX_REORDERINGS.
 *
 * The server looks at all that is ahead of each waiter that it reaches, which is quadratic in a
 * queue's length. The search here is charged for those edges, but counts most of them unvisited.
 */
#include "models/locks/lock_table.h"

enum { MAX_REORDERINGS = 32 };

/* Breadth first, as a chain of waiters can be longer than a process's stack has room for. */
typedef struct Search {
    Locker *start;
    Locker **end_of_work;
    uint64_t number;
    int64_t edges;
    bool through_queues;
    bool hasty; /* it is exact if it finds no cycle, but may suspect one that is not there */
} Search;

/* Follows the edges to the claims in [from, until). Returns whether one leads back to the start. */
static bool follow(Search *search, Locker *waiter, const Claim *from, const Claim *until)
{
    for (const Claim *claim = from; claim != until; claim = claim->next) {
        Locker *blocker = claim->owner;
        search->edges++;
        if (blocker == waiter || blocker->visited_in == search->number ||
            !lock_modes_conflict(waiter->awaited->mode, claim->mode))
            continue;
        blocker->visited_in = search->number;
        blocker->reached_from = waiter;
        blocker->reached_by_queue = until != NULL;
        if (blocker == search->start)
            return true;
        blocker->next_to_visit = NULL;
        *search->end_of_work = blocker;
        search->end_of_work = &blocker->next_to_visit;
    }
    return false;
}

static int count_holders(const Lock *lock)
{
    int holders = 0;
    for (int mode = ACCESS_SHARE_LOCK; mode < LOCK_MODE_LIMIT; mode++)
        holders += lock->granted[mode];
    return holders;
}

/*
 * In a queue whose waiters all want one mode that excludes itself, each waits for all those ahead,
 * and they lead only to the holders. So their edges are counted, and they need no visit.
 */
static bool pass_over_queue(Search *search, Locker *waiter)
{
    Lock *lock = waiter->awaited->lock;
    const Claim *own = search->start->awaited;
    int64_t first = lock->waiters_counted, last = lock_waiters_ahead(waiter->awaited);
    int64_t edges = search->edges;

    if (last < first)
        return false;
    if (lock_modes_held(search->start, lock) ||
        (own->lock == lock && lock_waiters_ahead(own) < last) ||
        (first == 0 && follow(search, waiter, lock->holders.first, NULL)))
        return true;
    lock->waiters_counted = (int)last + 1;
    search->edges =
        edges + (last - first + 1) * (2 * (int64_t)count_holders(lock) + first + last) / 2;
    return false;
}

/*
 * Follows a waiter's edges, but for those that one in the same mode has had. The start passes over
 * its own claims, which others must still find, so what it has had does not count.
 */
static bool follow_waiter(Search *search, Locker *waiter)
{
    const Claim *awaited = waiter->awaited;
    Lock *lock = awaited->lock;
    LockMode mode = awaited->mode;

    if (lock->searched_in != search->number) {
        lock->searched_in = search->number;
        lock->holders_followed = 0;
        lock->waiters_counted = 0;
    }
    if (search->hasty && lock_modes_awaited(lock) == 1U << mode && lock_modes_conflict(mode, mode))
        return pass_over_queue(search, waiter);

    if (lock->holders_followed >> mode & 1) {
        search->edges += count_holders(lock);
    } else {
        if (follow(search, waiter, lock->holders.first, NULL))
            return true;
        lock->holders_followed |= (ModeSet)(waiter != search->start) << mode;
        lock->followed_until[mode] = lock->waiters.first;
    }
    if (!search->through_queues)
        return false;

    const Claim *from = lock->followed_until[mode];
    int ahead = lock_waiters_ahead(awaited), had = lock_waiters_ahead(from);
    search->edges += smaller(ahead, had);
    if (ahead <= had)
        return false;
    lock->followed_until[mode] = awaited;
    return follow(search, waiter, from, awaited);
}

/*
 * FindLockCycle. It follows the edges to holders, and with `through_queues` also those to waiters
 * ahead. If there is a cycle, reached_from leads round it.
 */
static bool is_in_cycle(Proc *self, Locker *start, bool through_queues)
{
    /* A cycle that a hasty search suspects has to be confirmed by an exact one. */
    for (bool hasty = through_queues;; hasty = false) {
        Search search = {start, &start->next_to_visit, ++start->manager->searches,
                         .through_queues = through_queues, .hasty = hasty};
        bool found = false;

        start->next_to_visit = NULL;
        for (Locker *waiter = start; waiter && !found; waiter = waiter->next_to_visit)
            found = waiter->awaited && follow_waiter(&search, waiter);
        if (!found || !hasty) {
            proc_spend(self, (double)search.edges * proc_costs(self)->deadlock_edge);
            return found;
        }
    }
}

/*
 * DeadLockCheck. It reorders queues until `start` is in no cycle, and returns false if that cannot
 * be done.
 */
static bool untangle(Proc *self, Locker *start, int *reorderings)
{
    /* A cycle of holders alone is a hard deadlock, which no order of the queues can undo. */
    if (is_in_cycle(self, start, false))
        return false;

    while (is_in_cycle(self, start, true)) {
        if (++*reorderings > MAX_REORDERINGS)
            return false;

        /* The cycle has a soft edge, where one only waits behind another. It is let pass. */
        Locker *blocker = start;
        while (!blocker->reached_by_queue)
            blocker = blocker->reached_from;

        /* Any cycle that the move makes passes through the one that moved. */
        Locker *mover = blocker->reached_from;
        lock_table_overtake(self, mover->awaited, blocker->awaited);
        if (!untangle(self, mover, reorderings))
            return false;
    }
    return true;
}

/*
 * CheckDeadLock. The graph must hold still, so every partition is locked, in order, and all other
 * use of the shared table stops meanwhile. The lock may have been granted by then.
 */
bool deadlock_check(Locker *self)
{
    LWLock *partitions = self->manager->partitions;
    Proc *proc = self->proc;
    int count = (int)self->manager->partition_count, reorderings = 0;

    for (int i = 0; i < count; i++)
        lwlock_acquire(proc, &partitions[i], LW_EXCLUSIVE);
    bool victim = !untangle(proc, self, &reorderings) && self->awaited;
    if (victim)
        lock_table_remove(proc, self->awaited);
    for (int i = count - 1; i >= 0; i--)
        lwlock_release(proc, &partitions[i]);
    return victim;
}
