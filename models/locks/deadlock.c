/*
 * The deadlock check (deadlock.c). A waiter waits for each conflicting holder, and for each
 * conflicting waiter ahead of it. A cycle with an edge of the second kind can be broken by changing
 * the order of that queue. PostgreSQL tries every combination of such changes; this takes them as
 * they come, and gives up after MAX_REORDERINGS.
 */
#include "models/locks/lock_table.h"

enum { MAX_REORDERINGS = 32 };

/* Breadth first, as a chain of waiters can be longer than a process's stack has room for. */
typedef struct Search {
    Locker *start;
    Locker **end_of_work;
    uint64_t number;
    int64_t edges;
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

/* If there is a cycle, reached_from leads round it. */
static bool is_in_cycle(Proc *self, Locker *start, bool through_queues)
{
    Search search = {start, &start->next_to_visit, ++start->manager->searches, 0};
    bool found = false;

    start->next_to_visit = NULL;
    for (Locker *waiter = start; waiter && !found; waiter = waiter->next_to_visit) {
        const Claim *awaited = waiter->awaited;
        if (awaited)
            found =
                follow(&search, waiter, awaited->lock->holders.first, NULL) ||
                (through_queues && follow(&search, waiter, awaited->lock->waiters.first, awaited));
    }
    proc_spend(self, (double)search.edges * proc_costs(self)->deadlock_edge);
    return found;
}

/* Reorders queues until `start` is in no cycle. Returns false if that cannot be done. */
static bool untangle(Proc *self, Locker *start, int *reorderings)
{
    if (is_in_cycle(self, start, false))
        return false;
    while (is_in_cycle(self, start, true)) {
        if (++*reorderings > MAX_REORDERINGS)
            return false;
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

bool deadlock_check(Locker *self)
{
    LWLock *partitions = self->manager->partitions;
    Proc *proc = self->proc;
    int reorderings = 0;

    for (int i = 0; i < LOCK_PARTITIONS; i++)
        lwlock_acquire(proc, &partitions[i], LW_EXCLUSIVE);
    bool victim = !untangle(proc, self, &reorderings) && self->awaited;
    if (victim)
        lock_table_remove(proc, self->awaited);
    for (int i = LOCK_PARTITIONS - 1; i >= 0; i--)
        lwlock_release(proc, &partitions[i]);
    return victim;
}
