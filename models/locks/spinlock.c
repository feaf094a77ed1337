#include "models/locks/spinlock.h"

#define MIN_DELAY MILLISECOND
#define MAX_DELAY SECOND

/* Polls until the lock is released or the deadline comes. */
static void spin(Proc *self, Spinlock *lock, Time deadline)
{
    /* The holder's clock may be behind, and its release must not end a spin before it began. */
    proc_order(self);
    if (!lock->held)
        return;

    Proc **link = &lock->spinners;
    while (*link)
        link = &(*link)->next_spinner;
    self->next_spinner = NULL;
    *link = self;
    lock->spinner_count++;

    task_spin_until(&self->task, deadline);

    for (link = &lock->spinners; *link != self;)
        link = &(*link)->next_spinner;
    *link = self->next_spinner;
    lock->spinner_count--;
}

static Time next_delay(Proc *self, Time delay)
{
    delay += (Time)((double)delay * random_unit(&self->task.noise));
    return delay > MAX_DELAY ? MIN_DELAY : delay;
}

void spinlock_wait(Proc *self, Spinlock *lock)
{
    Time patience = (Time)(self->spins_per_delay * proc_costs(self)->spin_poll);
    Time deadline = proc_now(self) + patience;
    Time delay = MIN_DELAY;
    bool slept = false;

    while (lock->held) {
        if (proc_now(self) < deadline) {
            spin(self, lock, deadline);
        } else {
            proc_delay(self, WAIT_SPIN_DELAY, delay);
            delay = next_delay(self, delay);
            deadline = proc_now(self) + patience;
            slept = true;
        }
        /* A spinner only reads the lock until it looks free. */
        if (!lock->held)
            cache_line_write(&self->task, &lock->line);
    }

    self->spins_per_delay = (int)clamp(self->spins_per_delay + (slept ? -1 : 100),
                                       MIN_SPINS_PER_DELAY, MAX_SPINS_PER_DELAY);
}

void spinlock_alert_spinners(Proc *self, Spinlock *lock)
{
    const Costs *costs = proc_costs(self);
    double reread_ns = lock->spinner_count * costs->line_transfer / costs->line_scan_overlap;

    cache_line_occupy(&lock->line, proc_now(self), reread_ns);
    task_end_spin(&lock->spinners->task, proc_now(self));
}
