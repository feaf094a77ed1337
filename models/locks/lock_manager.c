/*
 * A process's side of the lock manager. Another process may move a Claim from its fast-path slot to
 * the table whenever the owner spends time, so a test of claim->lock and what follows from it have
 * no time between them.
 */
#include "models/locks/lock_table.h"

enum { SLOTS_PER_GROUP = 16, MAX_GROUPS = 1024, FIRST_BUCKETS = 1024, FIRST_OWN_BUCKETS = 8 };

static const WaitEvent WAIT_EVENTS[] = {
    [LOCK_TAG_RELATION] = WAIT_LOCK_RELATION, [LOCK_TAG_EXTEND] = WAIT_LOCK_EXTEND,
    [LOCK_TAG_TUPLE] = WAIT_LOCK_TUPLE,       [LOCK_TAG_TRANSACTION] = WAIT_LOCK_TRANSACTION,
    [LOCK_TAG_OBJECT] = WAIT_LOCK_OBJECT,     [LOCK_TAG_ADVISORY] = WAIT_LOCK_ADVISORY,
};

LockManager *lock_manager_create(Instance *instance)
{
    const Mechanisms *mechanisms = &instance->mechanisms;
    int64_t wanted = mechanisms->fast_path == FAST_PATH_SCALED
                         ? instance->settings.max_locks_per_transaction
                         : SLOTS_PER_GROUP;
    uint32_t groups = 1;

    if (mechanisms->fast_path_slots)
        wanted = mechanisms->fast_path_slots;
    while (groups < MAX_GROUPS && groups * SLOTS_PER_GROUP < wanted)
        groups *= 2;

    LockManager *manager = ARENA_NEW(instance->arena, LockManager);
    manager->instance = instance;
    manager->partition_count = mechanisms->lock_partitions;
    manager->partitions =
        lwlock_create_array(instance->arena, mechanisms->lock_partitions, WAIT_LOCK_MANAGER);
    manager->last_visitors =
        ARENA_ARRAY(instance->arena, const Core *, mechanisms->lock_partitions);
    manager->slots_per_group =
        mechanisms->fast_path_slots ? (int)divide_up(wanted, groups) : SLOTS_PER_GROUP;
    manager->buckets = ARENA_ARRAY(instance->arena, Lock *, FIRST_BUCKETS);
    manager->bucket_mask = FIRST_BUCKETS - 1;
    manager->group_mask = groups - 1;
    return manager;
}

Locker *locker_create(LockManager *manager, Proc *proc)
{
    Arena *arena = manager->instance->arena;
    Locker *locker = ARENA_NEW(arena, Locker);
    locker->manager = manager;
    locker->proc = proc;
    locker->index = ARENA_ARRAY(arena, Claim *, FIRST_OWN_BUCKETS);
    locker->index_mask = FIRST_OWN_BUCKETS - 1;
    if (proc) {
        locker->slots_used = ARENA_ARRAY(arena, uint8_t, manager->group_mask + 1);
        VECTOR_ADD(arena, manager->lockers) = locker;
    }
    return locker;
}

bool locker_is_empty(const Locker *self)
{
    return (!self->claims || self->claims->depth == SESSION_DEPTH) && !self->has_virtual_xid;
}

bool locker_has_session_locks(const Locker *self)
{
    const Claim *claim = self->claims;
    while (claim && claim->depth != SESSION_DEPTH)
        claim = claim->next_owned;
    return claim != NULL;
}

int locker_lock_count(const Locker *self)
{
    return self->claim_count;
}

LockManager *locker_manager(const Locker *self)
{
    return self->manager;
}

/* ---- Claims ---- */

static __attribute__((cold, noinline)) void trace_hold(const Claim *claim, bool taken)
{
    const Proc *holder = claim->owner->proc;
    TraceMark mark = {TRACE_LOCK, claim, .mode = lock_mode_name(claim->mode),
                      .number_name = claim->tag.kind == LOCK_TAG_TRANSACTION ? "xid" : "relation",
                      .number = claim->tag.object};
    if (!holder)
        return;
    if (taken)
        mark.name = wait_event_name(WAIT_EVENTS[claim->tag.kind], &holder->instance->mechanisms);
    task_trace(&holder->task, proc_now(holder), mark);
}

static void free_claim(LockManager *manager, Claim *claim)
{
    claim->next_owned = manager->spare_claims;
    manager->spare_claims = claim;
}

static void enter_in_index(Locker *self, Claim *claim)
{
    Claim **bucket = locker_bucket(self, claim->tag);
    claim->next_indexed = *bucket;
    *bucket = claim;
}

static __attribute__((noinline)) void double_index(Locker *self)
{
    Arena *arena = self->manager->instance->arena;
    uint32_t count = self->index_mask + 1;

    arena_release(arena, self->index, count * sizeof(Claim *));
    self->index_mask += count;
    self->index = ARENA_ARRAY(arena, Claim *, self->index_mask + 1);
    for (Claim *claim = self->claims; claim; claim = claim->next_owned)
        enter_in_index(self, claim);
}

/* GrantLockLocal: enters a granted claim in its owner's local lock table. */
static LockResult own_granted(Locker *self, Claim *claim)
{
    if (unlikely((uint32_t)++self->claim_count > 2 * self->index_mask))
        double_index(self);
    enter_in_index(self, claim);
    claim->next_owned = self->claims;
    self->claims = claim;
    if (task_is_traced(&self->proc->task))
        trace_hold(claim, true);
    return LOCK_GRANTED;
}

static Claim *find_claim(const Locker *self, LockTag tag, LockMode mode)
{
    Claim *claim = *locker_bucket(self, tag);
    while (claim && !(lock_tag_equals(claim->tag, tag) && claim->mode == mode))
        claim = claim->next_indexed;
    return claim;
}

/* ---- The fast path ---- */

static bool is_weak(const Claim *claim)
{
    return claim->tag.kind == LOCK_TAG_RELATION && claim->mode < SHARE_UPDATE_EXCLUSIVE_LOCK;
}

static bool is_strong(const Claim *claim)
{
    return claim->tag.kind == LOCK_TAG_RELATION && claim->mode > SHARE_UPDATE_EXCLUSIVE_LOCK;
}

/* Relations' numbers are dense, so they spread over groups and counts without a hash. */
static uint8_t *slots_used(const Locker *locker, LockTag tag)
{
    return &locker->slots_used[tag.object & locker->manager->group_mask];
}

static int *strong_count(LockManager *manager, LockTag tag)
{
    return &manager->strong_counts[tag.object % STRONG_LOCK_COUNTS];
}

/* One slot holds all the weak modes of a relation. */
static bool has_slot(const Locker *locker, LockTag tag)
{
    for (const Claim *claim = *locker_bucket(locker, tag); claim; claim = claim->next_indexed)
        if (claim->tag.object == tag.object && !claim->lock)
            return true;
    return false;
}

/* Moves a relation's locks from the slot of `holder`, if it has one, to the table. */
static void empty_slot(Proc *self, Locker *holder, LockTag tag)
{
    LWLock *partition = lock_partition(holder->manager, tag);
    lwlock_acquire(self, partition, LW_EXCLUSIVE);
    proc_spend(self, proc_costs(self)->lock_table);
    *slots_used(holder, tag) -= has_slot(holder, tag);
    for (Claim *claim = holder->claims; claim; claim = claim->next_owned)
        if (claim->tag.object == tag.object && !claim->lock)
            lock_table_adopt(self, claim);
    lwlock_release(self, partition);
}

static void count_strong(Proc *self, LockManager *manager, LockTag tag, int change)
{
    proc_order(self);
    spinlock_acquire(self, &manager->strong_lock);
    *strong_count(manager, tag) += change;
    spinlock_release(self, &manager->strong_lock);
}

/* FastPathTransferRelationLocks, which locks every PGPROC in turn, whether in use or not. */
static void close_fast_path(Proc *self, LockManager *manager, LockTag tag)
{
    count_strong(self, manager, tag, +1);
    lwlock_pass_private(self, WAIT_LOCK_FAST_PATH,
                        (int)manager->instance->settings.max_connections);
    task_stall(&self->task, (Time)(manager->lockers.count * self->task.machine->foreign_line_ns));
    for (int i = 0; i < manager->lockers.count; i++)
        if (has_slot(manager->lockers.items[i], tag))
            empty_slot(self, manager->lockers.items[i], tag);
}

/* ---- Acquiring ---- */

/*
 * Locks that are fought over, and may be held only briefly, are taken and released in exact order.
 * A transaction's lock on its own XID, and weak locks, seldom meet anybody.
 */
static void order_if_contested(Proc *self, const Claim *claim)
{
    if (!is_weak(claim) &&
        !(claim->tag.kind == LOCK_TAG_TRANSACTION && claim->mode == EXCLUSIVE_LOCK))
        proc_order(self);
}

/*
 * ProcSleep. The process that releases the lock grants it to this one, which has only to wake up.
 * The deadlock check locks the whole table, so it is put off for deadlock_timeout, by when most
 * waits are over, and is made only once. Returns false if this process is a deadlock's victim.
 */
static bool sleep_until_granted(Locker *self, const Claim *claim)
{
    Proc *proc = self->proc;
    WaitEvent event = WAIT_EVENTS[claim->tag.kind];
    Time check_at = proc_now(proc) + proc->settings->deadlock_timeout * MILLISECOND;

    proc->locker = self;
    self->interrupted = false;
    /* It sets the timer. */
    proc_spend(proc, proc_costs(proc)->system_call);
    do {
        proc_wait_start(proc, event);
        task_wait(&proc->task, &self->latch, check_at);
        self->latch = false;
        proc_wait_end(proc, event);
        if (unlikely(self->interrupted)) {
            LWLock *partition = lock_partition(self->manager, claim->tag);
            lwlock_acquire(proc, partition, LW_EXCLUSIVE);
            bool granted = !self->awaited;
            if (!granted)
                lock_table_remove(proc, self->awaited);
            lwlock_release(proc, partition);
            return granted;
        }
        if (self->awaited && proc_now(proc) >= check_at) {
            if (deadlock_check(self))
                return false;
            check_at = TIME_NEVER;
        }
    } while (self->awaited);
    return true;
}

/* The rest of LockAcquireExtended, for a lock that has to go in the shared table. */
static __attribute__((noinline)) LockResult acquire_in_table(Locker *self, Claim *claim, bool wait)
{
    LockManager *manager = self->manager;
    Proc *proc = self->proc;
    LWLock *partition = lock_partition(manager, claim->tag);

    /* A strong lock conflicts with weak ones, so those in fast-path slots must be found first. */
    if (is_strong(claim))
        close_fast_path(proc, manager, claim->tag);
    order_if_contested(proc, claim);
    lwlock_acquire(proc, partition, LW_EXCLUSIVE);
    Request request = lock_table_request(proc, claim, wait);
    lwlock_release(proc, partition);

    if (request == REQUEST_GRANTED ||
        (request == REQUEST_QUEUED && sleep_until_granted(self, claim)))
        return own_granted(self, claim);

    /* AbortStrongLockAcquire opens the fast path again. */
    if (is_strong(claim))
        count_strong(proc, manager, claim->tag, -1);
    free_claim(manager, claim);
    if (request == REQUEST_REFUSED)
        return LOCK_NOT_AVAILABLE;
    manager->instance->stats.deadlocks += !self->interrupted;
    self->interrupted = false;
    return LOCK_DEADLOCK;
}

/*
 * LockAcquireExtended. Most requests never reach the shared table, whose partition locks would be
 * fought over: either the process has the lock already, or it can note a weak one in its own slots.
 */
LockResult lock_acquire(Locker *self, LockTag tag, LockMode mode, bool wait)
{
    LockManager *manager = self->manager;
    Claim *claim = find_claim(self, tag, mode);
    if (claim) {
        claim->count++;
        return LOCK_GRANTED;
    }

    proc_spend(self->proc, proc_costs(self->proc)->lock_local);
    claim = manager->spare_claims;
    if (likely(claim))
        manager->spare_claims = claim->next_owned;
    else
        claim = ARENA_NEW(manager->instance->arena, Claim);
    *claim = (Claim){.tag = tag, .mode = mode, .count = 1, .depth = self->depth, .owner = self};

    /* The fast path needs a free slot, and that nobody holds or wants a strong lock. */
    if (is_weak(claim) && *slots_used(self, tag) != manager->slots_per_group) {
        lwlock_pass_private(self->proc, WAIT_LOCK_FAST_PATH, 1);
        process_keep_near(&self->proc->task.process);
        if (likely(*strong_count(manager, tag) == 0)) {
            *slots_used(self, tag) += !has_slot(self, tag);
            return own_granted(self, claim);
        }
    }
    return acquire_in_table(self, claim, wait);
}

/* The list stays in order of depth. */
static void move_to_depth(Locker *self, Claim *claim, int depth)
{
    Claim **link = &self->claims;
    while (*link != claim)
        link = &(*link)->next_owned;
    *link = claim->next_owned;

    link = &self->claims;
    while (*link && (*link)->depth > depth)
        link = &(*link)->next_owned;
    claim->depth = depth;
    claim->next_owned = *link;
    *link = claim;
}

void lock_acquire_at_depth(Locker *self, LockTag tag, LockMode mode, int depth)
{
    lock_acquire(self, tag, mode, true);
    move_to_depth(self, self->claims, depth);
}

void lock_keep_for_session(Locker *self, LockTag tag, LockMode mode)
{
    Claim *claim = find_claim(self, tag, mode);
    claim->session_count++;
    move_to_depth(self, claim, SESSION_DEPTH);
}

void locker_begin_transaction(Locker *self)
{
    lwlock_pass_private(self->proc, WAIT_LOCK_FAST_PATH, 1);
    self->has_virtual_xid = true;
}

void locker_interrupt(Proc *self, Locker *waiter)
{
    if (!waiter->awaited)
        return;
    waiter->interrupted = true;
    proc_set_latch(self, waiter->proc, &waiter->latch);
}

bool locker_is_waiting(const Locker *locker)
{
    return locker->awaited != NULL;
}

bool locker_holds(const Locker *locker, LockTag tag)
{
    const Claim *claim = *locker_bucket(locker, tag);
    while (claim && !lock_tag_equals(claim->tag, tag))
        claim = claim->next_indexed;
    return claim != NULL;
}

/* ---- Releasing ---- */

/* Releases a list of claims that are in the table, taking each partition's lock once. */
static void release_from_table(Proc *self, LockManager *manager, Claim *claims)
{
    while (claims) {
        LWLock *partition = lock_partition(manager, claims->tag);
        order_if_contested(self, claims);
        lwlock_acquire(self, partition, LW_EXCLUSIVE);
        for (Claim **link = &claims; *link;) {
            Claim *claim = *link;
            if (lock_partition(manager, claim->tag) != partition) {
                link = &claim->next_owned;
                continue;
            }
            *link = claim->next_owned;
            lock_table_remove(self, claim);
            if (is_strong(claim))
                count_strong(self, manager, claim->tag, -1);
            free_claim(manager, claim);
        }
        lwlock_release(self, partition);
    }
}

/* LockReleaseAll, for the claims of subtransactions at `depth` or deeper, which lead the list. */
static void release_from_depth(Proc *self, Locker *owner, int depth)
{
    Claim *in_table = NULL;
    int fast = 0;

    process_keep_near(&self->task.process);
    while (owner->claims && owner->claims->depth >= depth) {
        /* RemoveLocalLock */
        Claim *claim = owner->claims;
        Claim **link = locker_bucket(owner, claim->tag);
        while (*link != claim)
            link = &(*link)->next_indexed;
        *link = claim->next_indexed;
        owner->claims = claim->next_owned;
        owner->claim_count--;
        if (task_is_traced(&self->task))
            trace_hold(claim, false);

        /* A fast-path lock goes at once. Those in the shared table are left for one pass. */
        if (claim->lock) {
            claim->next_owned = in_table;
            in_table = claim;
        } else {
            *slots_used(owner, claim->tag) -= !has_slot(owner, claim->tag);
            free_claim(owner->manager, claim);
            fast++;
        }
    }
    lwlock_pass_private(self, WAIT_LOCK_FAST_PATH, fast);
    if (in_table)
        release_from_table(self, owner->manager, in_table);
}

void lock_release(Locker *self, LockTag tag, LockMode mode)
{
    Claim *claim = find_claim(self, tag, mode);
    PROC_CHECK(self->proc, claim != NULL);
    if (--claim->count > 0)
        return;

    /* It is released as if it were all that one more subtransaction had taken. */
    move_to_depth(self, claim, self->depth + 1);
    release_from_depth(self->proc, self, claim->depth);
}

bool lock_release_for_session(Locker *self, LockTag tag, LockMode mode)
{
    Claim *claim = find_claim(self, tag, mode);
    if (!claim || claim->session_count == 0)
        return false;

    /* If the transaction has taken it too, it stays until that ends. */
    if (--claim->session_count == 0)
        move_to_depth(self, claim, 0);
    lock_release(self, tag, mode);
    return true;
}

void lock_release_session(Locker *self)
{
    for (Claim *claim = self->claims; claim;) {
        if (claim->session_count == 0) {
            claim = claim->next_owned;
            continue;
        }
        lock_release_for_session(self, claim->tag, claim->mode);
        claim = self->claims;
    }
}

static void end_transaction(Locker *self)
{
    lwlock_pass_private(self->proc, WAIT_LOCK_FAST_PATH, self->has_virtual_xid);
    self->has_virtual_xid = false;
    self->depth = 0;
}

void lock_release_all(Locker *self)
{
    end_transaction(self);
    release_from_depth(self->proc, self, 0);
}

void locker_begin_subtransaction(Locker *self)
{
    self->depth++;
}

void locker_end_subtransaction(Locker *self, bool keep)
{
    PROC_CHECK(self->proc, self->depth > 0);
    if (!keep)
        release_from_depth(self->proc, self, self->depth);
    self->depth--;
    for (Claim *claim = self->claims; claim && claim->depth > self->depth;
         claim = claim->next_owned)
        claim->depth = self->depth;
}

/* ---- Prepared transactions ---- */

/*
 * AtPrepare_Locks and PostPrepare_Locks. Fast-path slots belong to a process, so their locks move
 * to the shared table before they change owner.
 */
void lock_transfer_all(Locker *from, Locker *to)
{
    Proc *proc = from->proc;
    bool in_use[MAX_LOCK_PARTITIONS] = {0};
    PROC_CHECK(proc, !to->proc && !to->claims);

    for (const Claim *claim = from->claims; claim; claim = claim->next_owned) {
        in_use[lock_partition(from->manager, claim->tag) - from->manager->partitions] = true;
        if (!claim->lock) {
            lwlock_pass_private(proc, WAIT_LOCK_FAST_PATH, 1);
            empty_slot(proc, from, claim->tag);
        }
    }
    for (uint32_t i = 0; i < from->manager->partition_count; i++) {
        LWLock *partition = &from->manager->partitions[i];
        if (!in_use[i])
            continue;
        lwlock_acquire(proc, partition, LW_EXCLUSIVE);
        proc_spend(proc, proc_costs(proc)->lock_table);
        lwlock_release(proc, partition);
    }
    for (Claim *claim = from->claims; claim; claim = claim->next_owned) {
        if (task_is_traced(&proc->task))
            trace_hold(claim, false);
        claim->owner = to;
    }
    Locker empty = *to;
    to->claims = from->claims;
    to->claim_count = from->claim_count;
    to->index = from->index;
    to->index_mask = from->index_mask;
    from->claims = NULL;
    from->claim_count = 0;
    from->index = empty.index;
    from->index_mask = empty.index_mask;
    end_transaction(from);
}

void lock_release_prepared(Locker *self, Locker *prepared)
{
    release_from_depth(self->proc, prepared, 0);
}
