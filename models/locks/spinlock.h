/*
 * Spinlocks with PostgreSQL's back-off (s_lock.c): poll for spins_per_delay turns, then sleep for
 * 1 ms and ever longer. Nobody wakes a sleeper.
 *
 * The polls are not simulated one by one. A spinner keeps its CPU until the release; the release
 * then keeps the cache line busy while every spinner reads it again, and the longest spinner tries
 * first. Left out: the "stuck spinlock" error.
 */
#pragma once

#include "models/locks/proc.h"
#include "models/machine/cache_line.h"

enum { MIN_SPINS_PER_DELAY = 10, DEFAULT_SPINS_PER_DELAY = 100, MAX_SPINS_PER_DELAY = 1000 };

/* All zeros is a free lock. */
typedef struct Spinlock {
    CacheLine line; /* the lock's, and that of the few fields that it guards */
    Proc *spinners;
    int spinner_count;
    bool held;
} Spinlock;

void spinlock_wait(Proc *self, Spinlock *lock);
void spinlock_alert_spinners(Proc *self, Spinlock *lock);

static inline void spinlock_acquire(Proc *self, Spinlock *lock)
{
    cache_line_write(&self->task, &lock->line);
    if (unlikely(lock->held))
        spinlock_wait(self, lock);
    lock->held = lock->line.spinlock_taken = true;
}

static inline void spinlock_release(Proc *self, Spinlock *lock)
{
    PROC_CHECK(self, lock->held);
    cache_line_write(&self->task, &lock->line);
    lock->held = false;
    if (unlikely(lock->spinners))
        spinlock_alert_spinners(self, lock);
}

/* Takes and releases the lock, for a few instructions' work. */
static inline void spinlock_pass(Proc *self, Spinlock *lock)
{
    spinlock_acquire(self, lock);
    spinlock_release(self, lock);
}
