#include "models/locks/lock_table.h"

/* By mode, the modes that it conflicts with. The lowest bit is unused, and ACCESS SHARE is next. */
static const ModeSet CONFLICTS[LOCK_MODE_LIMIT] = {
    [ACCESS_SHARE_LOCK] = 0x100,  [ROW_SHARE_LOCK] = 0x180,
    [ROW_EXCLUSIVE_LOCK] = 0x1e0, [SHARE_UPDATE_EXCLUSIVE_LOCK] = 0x1f0,
    [SHARE_LOCK] = 0x1d8,         [SHARE_ROW_EXCLUSIVE_LOCK] = 0x1f8,
    [EXCLUSIVE_LOCK] = 0x1fc,     [ACCESS_EXCLUSIVE_LOCK] = 0x1fe,
};

static bool conflicts_with_any(LockMode mode, ModeSet others)
{
    return (CONFLICTS[mode] & others) != 0;
}

bool lock_modes_conflict(LockMode a, LockMode b)
{
    return conflicts_with_any(a, 1U << b);
}

const char *lock_mode_name(LockMode mode)
{
    static const char *const names[] = {
        "AccessShareLock", "RowShareLock",          "RowExclusiveLock", "ShareUpdateExclusiveLock",
        "ShareLock",       "ShareRowExclusiveLock", "ExclusiveLock",    "AccessExclusiveLock"};
    return names[mode - ACCESS_SHARE_LOCK];
}

/* ---- Lists and buckets ---- */

static void list_insert(ClaimList *list, Claim *claim, Claim *before)
{
    Claim *after = before ? before->previous : list->last;
    claim->next = before;
    claim->previous = after;
    *(before ? &before->previous : &list->last) = claim;
    *(after ? &after->next : &list->first) = claim;
}

static void list_remove(ClaimList *list, const Claim *claim)
{
    *(claim->next ? &claim->next->previous : &list->last) = claim->previous;
    *(claim->previous ? &claim->previous->next : &list->first) = claim->next;
}

/* Where the tag's Lock is linked, or would be. */
static Lock **find_link(const LockManager *manager, LockTag tag)
{
    Lock **link = &manager->buckets[lock_tag_hash(tag) & manager->bucket_mask];
    while (*link && !lock_tag_equals((*link)->tag, tag))
        link = &(*link)->next_in_bucket;
    return link;
}

/*
 * The Lock has to come from the core that used it last. The buckets, the free entries and the
 * neighbours in its lists come from the partition's last visitor.
 */
static void pay_for_visit(Proc *self, LockManager *manager, LockTag tag, Lock *lock)
{
    const Machine *machine = self->task.machine;
    const Core *here = self->task.core;
    const Core **visitor =
        &manager->last_visitors[lock_partition(manager, tag) - manager->partitions];
    double misses_ns = lock ? machine_transfer_ns(machine, lock->last_core, here) : 0;

    if (*visitor)
        misses_ns += machine->costs.lock_table_lines * machine_transfer_ns(machine, *visitor, here);
    *visitor = here;
    if (lock)
        lock->last_core = here;
    proc_spend(self, machine->costs.lock_table);
    task_stall(&self->task, (Time)misses_ns);
}

static void double_buckets(LockManager *manager)
{
    Arena *arena = manager->instance->arena;
    Lock **old = manager->buckets;
    uint32_t count = manager->bucket_mask + 1;

    manager->bucket_mask += count;
    manager->buckets = ARENA_ARRAY(arena, Lock *, manager->bucket_mask + 1);
    for (uint32_t i = 0; i < count; i++) {
        for (Lock *lock = old[i], *next; lock; lock = next) {
            next = lock->next_in_bucket;
            lock->next_in_bucket = NULL;
            *find_link(manager, lock->tag) = lock;
        }
    }
    arena_release(arena, old, count * sizeof(Lock *));
}

/* SetupLockInTable. It takes no simulated time. */
static Lock *find_or_add(const Proc *self, LockManager *manager, LockTag tag)
{
    Lock **link = find_link(manager, tag);
    if (*link)
        return *link;

    /* A spare one's counts and lists are back at zero. */
    Lock *lock = manager->spare_locks;
    if (lock)
        manager->spare_locks = lock->next_in_bucket;
    else
        lock = ARENA_NEW(manager->instance->arena, Lock);
    lock->tag = tag;
    lock->next_in_bucket = NULL;
    lock->last_core = self->task.core;
    *link = lock;
    if (unlikely(++manager->lock_count > manager->bucket_mask))
        double_buckets(manager);
    return lock;
}

/* ---- Granting ---- */

ModeSet lock_modes_held(const Locker *locker, const Lock *lock)
{
    ModeSet modes = 0;
    for (const Claim *claim = *locker_bucket(locker, lock->tag); claim; claim = claim->next_indexed)
        if (claim->lock == lock)
            modes |= 1U << claim->mode;
    return modes;
}

/* The modes with a count above 0, after one is taken off for each mode in `discounted`. */
static ModeSet modes_counted(const int *counts, ModeSet discounted)
{
    ModeSet modes = 0;
    for (int mode = ACCESS_SHARE_LOCK; mode < LOCK_MODE_LIMIT; mode++)
        modes |= (ModeSet)(counts[mode] > (int)(discounted >> mode & 1)) << mode;
    return modes;
}

ModeSet lock_modes_awaited(const Lock *lock)
{
    return modes_counted(lock->waiting, 0);
}

/* LockCheckConflicts: a process never conflicts with itself. */
static bool conflicts_with_holders(const Lock *lock, const Claim *claim)
{
    return conflicts_with_any(claim->mode, modes_counted(lock->granted, 0)) &&
           conflicts_with_any(claim->mode,
                              modes_counted(lock->granted, lock_modes_held(claim->owner, lock)));
}

static void grant(Lock *lock, Claim *claim)
{
    claim->lock = lock;
    list_insert(&lock->holders, claim, NULL);
    lock->granted[claim->mode]++;
    lock->requests++;
}

static void enqueue(Lock *lock, Claim *claim, Claim *before)
{
    claim->lock = lock;
    list_insert(&lock->waiters, claim, before);
    claim->ticket = claim->previous ? claim->previous->ticket + 1 : 0;
    lock->tickets_stale |= before != NULL;
    lock->waiting[claim->mode]++;
    lock->requests++;
    claim->owner->awaited = claim;
}

static void dequeue(Lock *lock, Claim *claim)
{
    list_remove(&lock->waiters, claim);
    lock->tickets_stale |= claim->previous && claim->next;
    lock->waiting[claim->mode]--;
    lock->requests--;
    claim->owner->awaited = NULL;
}

/* Whether a waiter behind those modes could be granted. A mode that two hold stops even them. */
static bool anybody_can_pass(const Lock *lock, ModeSet ahead)
{
    ModeSet obstacles = ahead | modes_counted(lock->granted, ~0U);

    for (int mode = ACCESS_SHARE_LOCK; mode < LOCK_MODE_LIMIT; mode++)
        if (lock->waiting[mode] > 0 && !conflicts_with_any(mode, obstacles))
            return true;
    return false;
}

/* ProcLockWakeup. The wake-ups are paid for under the partition's lock. */
static void grant_waiters(Proc *self, Lock *lock)
{
    ModeSet ahead = 0;
    int steps = lock->requests;

    proc_order(self);
    for (Claim *claim = lock->waiters.first, *next; claim; claim = next) {
        next = claim->next;
        if (conflicts_with_any(claim->mode, ahead) || conflicts_with_holders(lock, claim)) {
            ahead |= 1U << claim->mode;
            /* The server walks on, and is charged for it, but nobody further back can pass. */
            if (!anybody_can_pass(lock, ahead))
                break;
            continue;
        }
        Locker *waiter = claim->owner;
        dequeue(lock, claim);
        grant(lock, claim);
        proc_set_latch(self, waiter->proc, &waiter->latch);
    }
    task_stall(&self->task, (Time)(steps * self->task.machine->foreign_line_ns));
}

/* The middle of LockAcquireExtended, and JoinWaitQueue. */
Request lock_table_request(Proc *self, Claim *claim, bool wait)
{
    Lock *lock = find_or_add(self, claim->owner->manager, claim->tag);
    pay_for_visit(self, claim->owner->manager, claim->tag, lock);

    /* A request must not conflict with a waiter either, or the waiter could starve. */
    if (lock->requests == 0 || (!conflicts_with_any(claim->mode, lock_modes_awaited(lock)) &&
                                !conflicts_with_holders(lock, claim))) {
        grant(lock, claim);
        return REQUEST_GRANTED;
    }
    if (!wait)
        return REQUEST_REFUSED;

    /* A process that holds the lock in another mode goes ahead of the first who waits for it. */
    ModeSet held = lock_modes_held(claim->owner, lock);
    ModeSet ahead = 0;
    Claim *before = held ? lock->waiters.first : NULL;
    for (; before && !conflicts_with_any(before->mode, held); before = before->next)
        ahead |= 1U << before->mode;

    /* If each of the two waits for the other, no search is needed to see the deadlock. */
    if (before && conflicts_with_any(claim->mode, lock_modes_held(before->owner, lock)))
        return REQUEST_DEADLOCK;
    if (before && !conflicts_with_any(claim->mode, ahead) && !conflicts_with_holders(lock, claim)) {
        grant(lock, claim);
        return REQUEST_GRANTED;
    }
    enqueue(lock, claim, before);
    return REQUEST_QUEUED;
}

void lock_table_adopt(const Proc *self, Claim *claim)
{
    grant(find_or_add(self, claim->owner->manager, claim->tag), claim);
}

/*
 * UnGrantLock or RemoveFromWaitQueue, and then CleanUpLock. A Lock that nobody wants leaves the
 * table. Otherwise the waiters are looked at, if the claim could have been in the way of any.
 */
void lock_table_remove(Proc *self, Claim *claim)
{
    Lock *lock = claim->lock;
    pay_for_visit(self, claim->owner->manager, claim->tag, lock);

    if (claim->owner->awaited == claim) {
        dequeue(lock, claim);
    } else {
        list_remove(&lock->holders, claim);
        lock->granted[claim->mode]--;
        lock->requests--;
    }
    claim->lock = NULL;

    if (lock->requests == 0) {
        LockManager *manager = claim->owner->manager;
        *find_link(manager, lock->tag) = lock->next_in_bucket;
        manager->lock_count--;
        lock->next_in_bucket = manager->spare_locks;
        manager->spare_locks = lock;
    } else if (conflicts_with_any(claim->mode, lock_modes_awaited(lock))) {
        grant_waiters(self, lock);
    }
}

void lock_table_overtake(Proc *self, Claim *claim, Claim *overtaken)
{
    Lock *lock = claim->lock;
    list_remove(&lock->waiters, claim);
    list_insert(&lock->waiters, claim, overtaken);
    lock->tickets_stale = true;
    grant_waiters(self, lock);
}

/* ---- Questions ---- */

int lock_waiters_ahead(const Claim *claim)
{
    Lock *lock = claim->lock;

    if (lock->tickets_stale)
        for (Claim *waiter = lock->waiters.first; waiter->next; waiter = waiter->next)
            waiter->next->ticket = waiter->ticket + 1;
    lock->tickets_stale = false;
    return (int)(claim->ticket - lock->waiters.first->ticket);
}

int lock_request_count(Locker *self, LockTag tag)
{
    LWLock *partition = lock_partition(self->manager, tag);
    proc_order(self->proc);
    lwlock_acquire(self->proc, partition, LW_EXCLUSIVE);
    Lock *lock = *find_link(self->manager, tag);
    pay_for_visit(self->proc, self->manager, tag, lock);
    int requests = lock ? lock->requests : 0;
    lwlock_release(self->proc, partition);
    return requests;
}

bool lock_has_waiters(Locker *self, LockTag tag)
{
    LWLock *partition = lock_partition(self->manager, tag);
    lwlock_acquire(self->proc, partition, LW_SHARED);
    Lock *lock = *find_link(self->manager, tag);
    pay_for_visit(self->proc, self->manager, tag, lock);
    bool has_waiters = lock && lock->waiters.first;
    lwlock_release(self->proc, partition);
    return has_waiters;
}

bool locker_find_blocker(const Locker *waiter, LockBlocker *blocker)
{
    if (!waiter || !waiter->awaited)
        return false;

    /* One that conflicts with no holder is behind the head of the queue, which does. */
    const Claim *claim = waiter->awaited;
    if (!conflicts_with_holders(claim->lock, claim))
        claim = claim->lock->waiters.first;

    const Claim *holder = claim->lock->holders.first;
    while (holder &&
           (holder->owner == claim->owner || !lock_modes_conflict(holder->mode, claim->mode)))
        holder = holder->next;
    if (holder)
        *blocker = (LockBlocker){holder->tag, holder->mode, holder->owner->proc};
    return holder != NULL;
}
