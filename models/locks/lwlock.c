#include "models/locks/lwlock.h"

/* A lock stays in exact order for as long as about one acquisition in this many meets another. */
enum { IN_ORDER_TURNS = 400, CROWDED_TURNS = 16 };

void lwlock_init(LWLock *lock, WaitEvent kind)
{
    *lock = (LWLock){.kind = kind, .release_ok = true};
}

LWLock *lwlock_create_array(Arena *arena, int count, WaitEvent kind)
{
    LWLock *locks = ARENA_ARRAY(arena, LWLock, count);
    for (int i = 0; i < count; i++)
        lwlock_init(&locks[i], kind);
    return locks;
}

static inline bool uses_mutex(const Proc *self)
{
    return self->instance->mechanisms.lwlock == LWLOCK_SPINLOCK;
}

/* ---- The state ---- */

static inline bool span_covers(Span span, Time time)
{
    return (uint64_t)(time - span.from) < (uint64_t)(span.until - span.from);
}

/* The mean costs of a line that is written ahead are wrong for the bursts round a busy lock. */
static inline void note_meeting(LWLock *lock)
{
    lock->in_order_turns = IN_ORDER_TURNS;
    lock->guard.line.in_order = true;
}

/*
 * Decides whether this acquisition must wait for processes with earlier clocks; lwlock.h gives the
 * rule. This is the simulator's business, and has no counterpart in PostgreSQL.
 */
static inline void take_turn(Proc *self, LWLock *lock, LWLockMode mode)
{
    if (mode == LW_EXCLUSIVE && lock->in_order_turns < CROWDED_TURNS &&
        machine_is_crowded(self->task.machine, proc_now(self)))
        lock->in_order_turns = CROWDED_TURNS;

    if (lock->in_order_turns > 0) {
        lock->in_order_turns--;
        proc_order(self);
        return;
    }
    if (self->lwlocks_held == 0)
        process_keep_near(&self->task.process);

    Time now = proc_now(self);
    if (unlikely(span_covers(lock->last_held[LW_EXCLUSIVE], now) ||
                 (mode == LW_EXCLUSIVE && span_covers(lock->last_held[LW_SHARED], now))))
        note_meeting(lock);
}

static __attribute__((cold, noinline)) void trace_hold(const Proc *self, const LWLock *lock,
                                                       bool taken)
{
    TraceMark mark = {TRACE_LOCK, lock, .mode = lock->exclusive ? "exclusive" : "shared"};
    if (taken)
        mark.name = wait_event_name(lock->kind, &self->instance->mechanisms);
    task_trace(&self->task, proc_now(self), mark);
}

static inline bool grant_if_free(Proc *self, LWLock *lock, LWLockMode mode)
{
    if (unlikely(lock->exclusive || (mode == LW_EXCLUSIVE && lock->shared_holders > 0))) {
        note_meeting(lock);
        return false;
    }
    if (mode == LW_EXCLUSIVE) {
        lock->exclusive = true;
    } else {
        lock->shared_holders++;
        if (likely(self->shared_count < SHARED_HOLDS_SHOWN))
            self->held_shared[self->shared_count++] = lock;
    }
    lock->last_held[mode] = (Span){proc_now(self), proc_now(self)};
    lock->last_holder = self;
    self->lwlocks_held++;
    if (task_is_traced(&self->task))
        trace_hold(self, lock, true);
    self->instance->stats.lwlocks[lock->kind].acquired[mode]++;
    return true;
}

/* LWLockAttemptLock. Even an attempt that fails takes the cache line. */
static inline bool attempt(Proc *self, LWLock *lock, LWLockMode mode)
{
    cache_line_swap(&self->task, &lock->guard.line);
    return grant_if_free(self, lock, mode);
}

/* ---- The wait queue, all under the guard ---- */

static void queue_insert(LWLock *lock, Proc *waiter, Proc *before)
{
    Proc *after = before ? before->previous_waiter : lock->last_waiter;
    waiter->next_waiter = before;
    waiter->previous_waiter = after;
    *(before ? &before->previous_waiter : &lock->last_waiter) = waiter;
    *(after ? &after->next_waiter : &lock->first_waiter) = waiter;
    waiter->in_lwlock_queue = true;
    lock->waiter_count++;
    lock->unread_waiters = (int)smaller(lock->unread_waiters + 1, lock->waiter_count);
}

static void queue_remove(LWLock *lock, Proc *waiter)
{
    Proc *before = waiter->next_waiter;
    Proc *after = waiter->previous_waiter;
    *(before ? &before->previous_waiter : &lock->last_waiter) = after;
    *(after ? &after->next_waiter : &lock->first_waiter) = before;
    waiter->in_lwlock_queue = false;
    lock->waiter_count--;
}

/*
 * Each step along the queue reads a PGPROC. The first has just been changed, and so have those
 * that have queued since the last walk. The others sleep, and stay in the last-level cache.
 */
static void pay_for_walk(Proc *self, LWLock *lock, int steps)
{
    if (steps == 0)
        return;
    int changed = (int)smaller(steps - 1, lock->unread_waiters);

    lock->unread_waiters -= changed;
    task_stall(&self->task, (Time)((1 + changed) * self->task.machine->foreign_line_ns +
                                   (steps - 1 - changed) * proc_costs(self)->cache_access));
}

/* LWLockQueueSelf. In the atomic form, one that only waits for the lock to be free goes first. */
static void queue_self(Proc *self, LWLock *lock, LWLockMode mode)
{
    bool at_head = mode == LW_UNTIL_FREE && !uses_mutex(self);
    int neighbours = lock->waiter_count > 0;

    self->wanted = mode;
    queue_insert(lock, self, at_head ? lock->first_waiter : NULL);
    pay_for_walk(self, lock, neighbours);
}

/*
 * LWLockWakeup. It wakes either one exclusive waiter or the shared ones, and with them those that
 * only wait for the lock to be free. The caller holds the guard, which this releases.
 */
static void wake_waiters(Proc *self, LWLock *lock, bool watchers_only)
{
    Proc *woken = NULL;
    Proc **last = &woken;
    bool woke_shared = false;
    int steps = 0;

    for (Proc *waiter = lock->first_waiter, *next; waiter; waiter = next) {
        next = waiter->next_waiter;
        steps++;
        if (watchers_only && waiter->wanted != LW_UNTIL_FREE)
            break;
        /* 9.4 stops at an exclusive waiter. The atomic form wakes shared ones behind it too. */
        if (woke_shared && waiter->wanted == LW_EXCLUSIVE) {
            if (uses_mutex(self))
                break;
            continue;
        }
        queue_remove(lock, waiter);
        waiter->next_waiter = NULL;
        *last = waiter;
        last = &waiter->next_waiter;

        /* Until this one has run and tried again, further releases need wake nobody. */
        if (waiter->wanted != LW_UNTIL_FREE)
            lock->release_ok = false;
        if (waiter->wanted == LW_EXCLUSIVE)
            break;
        woke_shared |= waiter->wanted == LW_SHARED;
    }
    pay_for_walk(self, lock, steps);

    /* Each post is a system call, so they are made after the guard is released. */
    spinlock_release(self, &lock->guard);
    while (woken) {
        Proc *next = woken->next_waiter;
        proc_wake(self, woken);
        woken = next;
    }
}

static void sleep_in_queue(Proc *self, LWLock *lock)
{
    LWLockCounts *counts = &self->instance->stats.lwlocks[lock->kind];
    Time since = proc_now(self);

    counts->blocked++;
    self->awaited_lwlock = lock;
    proc_sleep(self, lock->kind, TIME_NEVER);
    counts->wait_ns += proc_now(self) - since;
    note_meeting(lock);
}

/* ---- The spinlock form ---- */

/*
 * One turn of 9.4's LWLockAcquire. The mutex covers both the state and the queue, so one attempt is
 * enough. If the lock is taken, it sleeps in the queue as `wanted` and returns false.
 */
static bool mutex_acquire_or_sleep(Proc *self, LWLock *lock, LWLockMode mode, LWLockMode wanted,
                                   bool woken)
{
    spinlock_acquire(self, &lock->guard);
    lock->release_ok |= woken;
    bool granted = grant_if_free(self, lock, mode);
    if (!granted)
        queue_self(self, lock, wanted);
    spinlock_release(self, &lock->guard);
    if (!granted)
        sleep_in_queue(self, lock);
    return granted;
}

/* ---- The atomic form ---- */

/* Counted from the nearer end, where a process that has just queued is. */
static int waiters_ahead(const LWLock *lock, const Proc *waiter)
{
    int steps = 0;
    const Proc *ahead = waiter->previous_waiter;
    for (const Proc *behind = waiter->next_waiter; ahead && behind; behind = behind->next_waiter) {
        ahead = ahead->previous_waiter;
        steps++;
    }
    return ahead ? lock->waiter_count - 1 - steps : steps;
}

/* LWLockDequeueSelf, for a process that turned out not to need its place. */
static void leave_queue(Proc *self, LWLock *lock)
{
    spinlock_acquire(self, &lock->guard);
    bool still_queued = self->in_lwlock_queue;
    if (still_queued) {
        bool walks = self->instance->mechanisms.lwlock_dequeue == DEQUEUE_LINEAR;
        int steps = walks ? waiters_ahead(lock, self) : 0;
        queue_remove(lock, self);
        pay_for_walk(self, lock, steps);
    }
    spinlock_release(self, &lock->guard);

    if (!still_queued) {
        /* A releaser chose this process meanwhile, and its post must be taken. */
        lock->release_ok = true;
        self->awaited_lwlock = lock;
        proc_sleep(self, lock->kind, TIME_NEVER);
    }
}

/*
 * What follows a failed attempt. The holder may release the lock before it can see this process in
 * the queue, and then nobody would wake it. So it queues, tries again, and only then sleeps.
 * Returns whether it got the lock.
 */
static bool retry_or_sleep(Proc *self, LWLock *lock, LWLockMode mode, LWLockMode wanted)
{
    proc_order(self);
    spinlock_acquire(self, &lock->guard);
    queue_self(self, lock, wanted);
    spinlock_release(self, &lock->guard);
    proc_order(self);

    if (attempt(self, lock, mode)) {
        leave_queue(self, lock);
        return true;
    }
    sleep_in_queue(self, lock);
    return false;
}

/* ---- Both forms ---- */

/*
 * LWLockAcquire's loop. A release wakes a waiter but does not hand it the lock, so that a process
 * that is running can take the lock many times in one time slice. The woken one must try again.
 */
static __attribute__((noinline)) bool acquire_in_loop(Proc *self, LWLock *lock, LWLockMode mode)
{
    for (bool slept = false;; slept = true) {
        if (uses_mutex(self)) {
            if (mutex_acquire_or_sleep(self, lock, mode, mode, slept))
                return !slept;
            continue;
        }
        if (retry_or_sleep(self, lock, mode, mode))
            return !slept;

        /* This process has been woken and has run, so releases may wake others again. */
        cache_line_write(&self->task, &lock->guard.line);
        lock->release_ok = true;
        if (attempt(self, lock, mode))
            return false;
    }
}

/* LWLockAcquire. The atomic form's first attempt nearly always succeeds, and is made here. */
bool lwlock_acquire(Proc *self, LWLock *lock, LWLockMode mode)
{
    take_turn(self, lock, mode);
    return likely(!uses_mutex(self) && attempt(self, lock, mode)) ||
           acquire_in_loop(self, lock, mode);
}

/* LWLockConditionalAcquire */
bool lwlock_try(Proc *self, LWLock *lock, LWLockMode mode)
{
    take_turn(self, lock, mode);
    if (!uses_mutex(self))
        return attempt(self, lock, mode);

    spinlock_acquire(self, &lock->guard);
    bool granted = grant_if_free(self, lock, mode);
    spinlock_release(self, &lock->guard);
    return granted;
}

bool lwlock_acquire_or_wait(Proc *self, LWLock *lock)
{
    take_turn(self, lock, LW_EXCLUSIVE);
    if (uses_mutex(self))
        return mutex_acquire_or_sleep(self, lock, LW_EXCLUSIVE, LW_UNTIL_FREE, false);
    return attempt(self, lock, LW_EXCLUSIVE) ||
           retry_or_sleep(self, lock, LW_EXCLUSIVE, LW_UNTIL_FREE);
}

void lwlock_watch(Proc *self, LWLock *lock, const uint64_t *variable)
{
    uint64_t seen = *variable;
    if (!lock->exclusive)
        return;
    note_meeting(lock);
    proc_order(self);

    spinlock_acquire(self, &lock->guard);
    bool held = lock->exclusive && *variable == seen;
    if (held) {
        self->wanted = LW_UNTIL_FREE;
        queue_insert(lock, self, lock->first_waiter);
        /* So that the release wakes this process even if an earlier wake-up is still under way. */
        lock->release_ok = true;
    }
    spinlock_release(self, &lock->guard);
    if (held)
        sleep_in_queue(self, lock);
}

void lwlock_wake_watchers(Proc *self, LWLock *lock)
{
    spinlock_acquire(self, &lock->guard);
    wake_waiters(self, lock, true);
}

/* LWLockRelease. The atomic form needs the guard only if there is somebody to wake. */
void lwlock_release(Proc *self, LWLock *lock)
{
    if (lock->in_order_turns > 0)
        proc_order(self);
    bool mutex = uses_mutex(self);
    if (unlikely(mutex))
        spinlock_acquire(self, &lock->guard);
    else
        cache_line_write(&self->task, &lock->guard.line);

    PROC_CHECK(self, lock->exclusive || lock->shared_holders > 0);
    lock->last_held[lock->exclusive ? LW_EXCLUSIVE : LW_SHARED].until = proc_now(self);
    if (lock->exclusive) {
        lock->exclusive = false;
    } else {
        lock->shared_holders--;
        int at = self->shared_count - 1;
        while (at >= 0 && self->held_shared[at] != lock)
            at--;
        if (likely(at >= 0))
            self->held_shared[at] = self->held_shared[--self->shared_count];
    }
    self->lwlocks_held--;
    if (task_is_traced(&self->task))
        trace_hold(self, lock, false);

    /* Only the last holder wakes anybody, and not while an earlier wake-up is under way. */
    if (unlikely(lock->first_waiter && lock->release_ok && lock->shared_holders == 0)) {
        if (!mutex)
            spinlock_acquire(self, &lock->guard);
        wake_waiters(self, lock, false);
    } else if (unlikely(mutex)) {
        spinlock_release(self, &lock->guard);
    }
}
