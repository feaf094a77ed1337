/*
 * A server process, as far as locks and waits go: PostgreSQL's PGPROC, with what pg_stat_activity
 * shows of it. Each later subsystem keeps its own state for a process in a struct of its own.
 */
#pragma once

#include "models/config/settings.h"
#include "models/machine/scheduler.h"
#include "sim/error.h"

typedef struct Proc Proc;

/* What every part of one simulated server needs. */
typedef struct Instance {
    Stats stats;
    Mechanisms mechanisms;
    Settings settings;
    Arena *arena;
    Machine *machine;
    VECTOR(Proc *) procs;
    Error *error; /* the cluster's: why the run stopped early, if it did */
} Instance;

Instance *instance_create(Machine *machine, const Mechanisms *mechanisms, const Settings *settings,
                          Error *error);

typedef enum LWLockMode { LW_SHARED, LW_EXCLUSIVE, LW_UNTIL_FREE } LWLockMode;

#define NOT_WAITING WAIT_EVENT_COUNT

typedef struct AwaitedRow {
    uint32_t relation; /* 0 if there is none */
    int64_t datum;     /* of the table's first kept column */
} AwaitedRow;

enum { SHARED_HOLDS_SHOWN = 4 };

struct Proc {
    Task task;
    Instance *instance;
    const Settings *settings; /* the instance's, but for what its session has SET */
    Place place;              /* of the statement that it is running, if any */
    bool active;              /* a client's backend in state active: its waits count */
    int lwlocks_held;
    int shared_count; /* the first few LWLocks that it holds shared, for whoever looks on */
    const struct LWLock *held_shared[SHARED_HOLDS_SHOWN];
    int spins_per_delay;
    Signal semaphore;

    /* While in an LWLock's queue, or a group update's list: */
    Proc *next_waiter, *previous_waiter;
    LWLockMode wanted;
    bool in_lwlock_queue;

    Proc *next_spinner;

    /* For whoever looks on, as at pg_stat_activity and pg_locks: */
    WaitEvent waiting_for;
    Time waiting_since;
    const struct LWLock *awaited_lwlock; /* these two are of its latest wait for such a lock */
    const struct Locker *locker;
    AwaitedRow awaited_row;
    const Proc *awaited_proc; /* while in proc_sleep_behind */

    int wal_insert_lock;   /* the one that it tries next */
    uint64_t last_wal_end; /* where its transaction's last record ends; 0 if it has written none */
};

/* Starts a process that calls main(argument) at `start`. With a `cpu`, it is pinned to that one. */
void proc_start(Proc *proc, Instance *instance, Cpu *cpu, Time start, ProcessMain *main,
                void *argument);

/*
 * Ends the whole run with an input error at the process's statement. It is for the errors that
 * abort a pgbench client, after which pgbench's own figures are incomplete too.
 */
_Noreturn void instance_fail(Proc *self, const char *format, ...) PRINTF_LIKE(2, 3);

static inline Time proc_now(const Proc *self)
{
    return task_now(&self->task);
}

static inline const Costs *proc_costs(const Proc *self)
{
    return &self->task.machine->costs;
}

static inline void proc_spend(Proc *self, double ns)
{
    task_spend(&self->task, ns);
}

/* Lets every process with an earlier clock run first. Locks do this themselves where needed. */
static inline void proc_order(Proc *self)
{
    process_order(&self->task.process);
}

#define PROC_CHECK(proc, condition) CHECK(&(proc)->task.process, condition)

static inline void proc_set_active_at(Proc *self, bool active, Time time)
{
    Stats *stats = &self->instance->stats;
    self->active = active;
    self->task.preempted = active ? &stats->run_queue : NULL;
    if (active)
        gauge_open(&stats->active, time);
    else
        gauge_close(&stats->active, time);
    if (task_is_traced(&self->task))
        task_trace(&self->task, time, (TraceMark){TRACE_ACTIVE, .name = active ? "active" : NULL});
}

static inline void proc_set_active(Proc *self, bool active)
{
    proc_set_active_at(self, active, proc_now(self));
}

__attribute__((cold)) void proc_trace_wait(const Proc *self);

/* All the time between these two counts as the wait, on a CPU or not. They do not nest. */
static inline void proc_wait_start(Proc *self, WaitEvent event)
{
    self->waiting_for = event;
    self->waiting_since = proc_now(self);
    if (task_is_traced(&self->task))
        proc_trace_wait(self);
    if (self->active) {
        gauge_open(&self->instance->stats.waits[event], proc_now(self));
        self->task.preempted = NULL;
    }
}

static inline void proc_wait_end(Proc *self, WaitEvent event)
{
    self->waiting_for = NOT_WAITING;
    if (task_is_traced(&self->task))
        proc_trace_wait(self);
    if (self->active) {
        gauge_close(&self->instance->stats.waits[event], proc_now(self));
        self->task.preempted = &self->instance->stats.run_queue;
    }
}

/* Sleeps on the process's semaphore, and takes the post. Returns false if the deadline came first.
 */
bool proc_sleep(Proc *self, WaitEvent event, Time deadline);

/* The same, until `other` has done some work for it. NULL if that may be any process. */
void proc_sleep_behind(Proc *self, const Proc *other, WaitEvent event);

/* Posts `target`'s semaphore. Each post must be matched by one sleep that takes it. */
static inline void proc_wake(Proc *self, Proc *target)
{
    task_signal(&self->task, &target->task, &target->semaphore);
}

/* SetLatch: free if it is set already. The owner waits with task_wait, and clears it. */
static inline void proc_set_latch(Proc *self, Proc *owner, Signal *latch)
{
    if (*latch)
        return;
    task_prepare_signal(&self->task, &owner->task);
    if (owner->task.state == TASK_ASLEEP && owner->task.awaited == latch)
        owner->task.owed_ns += (Time)proc_costs(self)->latch_signal;
    task_deliver_signal(&self->task, &owner->task, latch);
}

/* pg_usleep, reported as `event`. */
void proc_delay(Proc *self, WaitEvent event, Time duration);

/* A condition variable: processes sleep on it until any other wakes them all. */
typedef struct Condition {
    Proc *sleepers, *last_sleeper;
    const Proc *owner; /* whose work they wait for, if that is known */
} Condition;

/* The caller checks what it is waiting for just before, with no time spent in between. */
void condition_sleep(Proc *self, Condition *condition, WaitEvent event);
void condition_broadcast(Proc *self, Condition *condition);
