/*
 * Lightweight locks (lwlock.c), in the spinlock form of 9.4 and the atomic form of 9.5 on.
 *
 * Nothing is handed over: a woken process tries again, and can lose to a newcomer. Shared lockers
 * pass a queued exclusive one. After a wake-up, releases wake nobody until one of the woken has
 * run.
 *
 * Running ahead: a lock on which nobody has met anybody lately is taken without waiting for
 * processes with earlier clocks. It remembers when it was last held, so that one of them which
 * falls into that span still notices. Any such meeting puts the lock's next IN_ORDER_TURNS
 * acquisitions, and their releases, in exact order. So does an exclusive acquisition while
 * processes are being preempted, as a holder that loses its CPU matters however short its hold.
 */
#pragma once

#include "models/locks/spinlock.h"

typedef struct Span {
    Time from, until;
} Span;

typedef struct LWLock {
    /* 9.4's mutex; in the atomic form the wait queue's lock, and its line is the state word's. */
    Spinlock guard;
    int shared_holders;
    bool exclusive;
    bool release_ok;
    int16_t in_order_turns;
    WaitEvent kind;
    int waiter_count, unread_waiters;
    Proc *first_waiter, *last_waiter;
    const Proc *last_holder;
    Span last_held[2]; /* by LWLockMode */
} LWLock;

void lwlock_init(LWLock *lock, WaitEvent kind);
LWLock *lwlock_create_array(Arena *arena, int count, WaitEvent kind);

/* Returns whether it got the lock without sleeping. */
bool lwlock_acquire(Proc *self, LWLock *lock, LWLockMode mode);

/* Makes one attempt, and returns whether it got the lock. */
bool lwlock_try(Proc *self, LWLock *lock, LWLockMode mode);

/* LWLockAcquireOrWait: takes it exclusively, or sleeps until it is free and returns false. */
bool lwlock_acquire_or_wait(Proc *self, LWLock *lock);

/*
 * The sleep of LWLockWaitForVar: if the lock is held exclusively, sleeps until it is released or
 * its holder changes `variable` and calls lwlock_wake_watchers.
 */
void lwlock_watch(Proc *self, LWLock *lock, const uint64_t *variable);
/* LWLockUpdateVar's wake-up. */
void lwlock_wake_watchers(Proc *self, LWLock *lock);

void lwlock_release(Proc *self, LWLock *lock);

/*
 * Takes and releases a lock that only this process uses just now, such as its fast-path lock:
 * counted and charged, with nothing to order.
 */
static inline void lwlock_pass_private(Proc *self, WaitEvent kind, int times)
{
    self->instance->stats.lwlocks[kind].acquired[LW_EXCLUSIVE] += times;
    task_stall(&self->task, (Time)(2 * times * proc_costs(self)->atomic_local));
}
