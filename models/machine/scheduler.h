/*
 * The kernel's scheduler, after Linux's CFS: a run queue for each CPU, ordered by the CPU time that
 * each task has had (its vruntime).
 *
 * A woken task that finds no idle CPU (balancer.h) queues, and preempts the running task if that
 * one is far enough ahead. A CPU that falls idle takes a task from another's queue. A task that has
 * used its slice gives way. So a process can lose its CPU anywhere, whatever locks it holds.
 * EEVDF, from Linux 6.6, is taken to be the same with little credit for sleeping.
 *
 * How fast a task then works is in cpu_speed.h and working_set.h.
 *
 * The scheduler's own state always changes in exact order. Left out: priorities, cgroups, the run
 * queues' own locks, and interrupts.
 */
#pragma once

#include "models/machine/working_set.h"

typedef enum TaskState { TASK_ASLEEP, TASK_QUEUED, TASK_RUNNING, TASK_SPINNING } TaskState;

/* Something to sleep on, like a latch: it stays set until the sleeper clears it. */
typedef bool Signal;

struct Task {
    Process process;
    Time slice_end;
    Core *core; /* of `cpu` */
    WorkingSet working_set;
    Machine *machine;
    Cpu *cpu; /* where it runs, queues, or last ran */
    Random noise;
    double statement_work; /* its release's, over that of the release which the costs are for */
    Gauge *preempted;      /* if set, counts the time that it spends preempted */

    TaskState state;
    bool pinned;
    const Signal *awaited;
    Task *next_queued;
    Time vruntime;
    Time charged_until; /* vruntime includes the time on its CPU up to here */
    Time owed_ns;       /* work that a preemption cut short */
    bool was_preempted;
    Time ran_until;
    Time next_balance, next_parting; /* when the load balancer will look at it again */

    ProcessMain *main;
    void *argument;
    const char *title; /* for traces: whoever starts the task may say what it is */
};

/* Makes a task that calls main(argument) at time `start`. With a `cpu`, it never leaves that one.
 */
void task_start(Task *task, Machine *machine, Cpu *cpu, Time start, ProcessMain *main,
                void *argument);

static inline Time task_now(const Task *self)
{
    return self->process.now;
}

static inline bool task_is_traced(const Task *task)
{
    return unlikely(task->machine->tracer.mark != NULL);
}

/* Only if task_is_traced. Fills in whose mark it is, and its time. */
__attribute__((cold)) void task_trace(const Task *task, Time time, TraceMark mark);

void task_run_past_slice(Task *self, Time duration);

/* Stays on the CPU for a time that other threads of its core do not lengthen, as in a cache miss.
 */
static inline void task_stall(Task *self, Time duration)
{
    Time end = self->process.now + duration;
    if (likely(end <= self->slice_end))
        self->process.now = end;
    else
        task_run_past_slice(self, duration);
}

/* Does private work that takes `ns` on an otherwise idle core with warm caches. */
static inline void task_spend(Task *self, double ns)
{
    double misses_ns = working_set_touch(&self->working_set, ns);
    task_stall(self, (Time)(ns * self->core->slowdown + misses_ns + 0.5));
}

/* The same for a step of a statement, with jitter so that clients do not fall into lockstep. */
static inline void task_spend_about(Task *self, double ns)
{
    double jitter = self->machine->costs.cpu_jitter * (2 * random_unit(&self->noise) - 1);
    task_spend(self, ns * (self->statement_work + jitter));
}

/*
 * Sleeps until `signal` is set or the deadline (TIME_NEVER for none) has come, and then until it
 * gets a CPU. Returns whether the signal is set, which it leaves so.
 */
bool task_wait(Task *self, const Signal *signal, Time deadline);

/* The same for a lock's queue, where it matters whether a post arrives during the call itself. */
bool task_wait_in_order(Task *self, const Signal *signal, Time deadline);

/* Sleeps, and then waits for a CPU. */
void task_sleep_until(Task *self, Time time);

static inline void task_pay_to_wake(Task *self, const Task *target)
{
    if (target->state == TASK_ASLEEP)
        task_spend(self, self->machine->costs.wakeup_call);
}

/*
 * For a sender that has just come into order after long work, and only now knows whether the target
 * sleeps. It is then a call's length ahead of the others, unless order must be exact.
 */
static inline void task_pay_to_wake_in_order(Task *self, const Task *target)
{
    task_pay_to_wake(self, target);
    if (self->machine->exact)
        process_order(&self->process);
}

/*
 * task_signal in two halves, for a sender that leaves a message in between: the first pays, and
 * brings the sender into exact order.
 */
static inline void task_prepare_signal(Task *self, const Task *target)
{
    task_pay_to_wake(self, target);
    process_order(&self->process);
}

void task_deliver_signal(Task *self, Task *target, Signal *signal);

/* The same through a socket, which draws the receiver to the sender's CPU if none is idle. */
void task_deliver_message(Task *self, Task *target, Signal *signal);

/* Sets `signal`, and wakes `target` if it is waiting for that. */
static inline void task_signal(Task *self, Task *target, Signal *signal)
{
    task_prepare_signal(self, target);
    task_deliver_signal(self, target, signal);
}

/* The same from outside any task, as a device's interrupt does. `self` must be in exact order. */
void task_interrupt(const Process *self, Task *target, Signal *signal);

/*
 * Cuts `target`'s wait for `signal` short at `time`, as a packet from another machine does. If it
 * is not asleep yet the signal is set instead, so that it looks again at when to wake.
 */
void task_wake_at(Task *target, Signal *signal, Time time);

/* Keeps the CPU busy until the deadline, or until another task ends the spin. */
void task_spin_until(Task *self, Time deadline);
void task_end_spin(Task *spinner, Time time);

/* Whether tasks are being preempted, so that any lock's holder may lose its CPU. */
static inline bool machine_is_crowded(const Machine *machine, Time now)
{
    return now - machine->last_preemption < 10 * MILLISECOND;
}
