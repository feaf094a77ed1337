#include "models/locks/spinlock.h"

#include <math.h>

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

/* Spins for at most that many polls, and returns how many it made. */
static double count_polls(Proc *self, Spinlock *lock, double most)
{
    double pause_ns = proc_costs(self)->spin_poll;
    Time since = proc_now(self);
    uint16_t moves_before = lock->line.moves;

    spin(self, lock, since + (Time)ceil(most * pause_ns));

    /* A poll after another's write waits for the line, so a busy lock makes a spinner patient. */
    double elapsed = (double)(proc_now(self) - since),
           miss_ns = self->task.machine->foreign_line_ns;
    double misses =
        fmin((uint16_t)(lock->line.moves - moves_before), elapsed / (miss_ns + pause_ns));
    return fmax(1, (elapsed - misses * miss_ns) / pause_ns);
}

void spinlock_wait(Proc *self, Spinlock *lock)
{
    double polls_left = self->spins_per_delay;
    Time delay = MIN_DELAY;
    bool slept = false;

    while (lock->held) {
        if (polls_left > 0) {
            polls_left -= count_polls(self, lock, polls_left);
        } else {
            proc_delay(self, WAIT_SPIN_DELAY, delay);
            delay = next_delay(self, delay);
            polls_left = self->spins_per_delay;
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

    cache_line_occupy(&self->task, &lock->line, reread_ns);
    task_end_spin(&lock->spinners->task, proc_now(self));
}
