/*
 * Which CPU a task goes to: Linux's select_task_rq_fair, select_idle_sibling and load balancer.
 *
 * A woken task goes to its last CPU if that is idle, else to an idle core or CPU of that socket,
 * else to the CPU of a sender that runs alone, else it queues where it was. The search for an idle
 * one is shorter the busier the machine has been, and is left out above 85%. So a loaded machine
 * has idle CPUs beside tasks that queue, and its tasks keep their caches. The balancer evens that
 * out, but looks at each task only once in a while.
 *
 * Two things keep a placement from lasting by luck. A message draws its receiver to the sender's
 * socket, and a task that shares a core is moved about once in a time slice.
 */
#pragma once

#include "models/machine/scheduler.h"

/* Linux's sched_migration_cost: for this long, a task's caches are worth waiting for. */
#define MIGRATION_COST (500 * MICROSECOND)

/* All zeros for a timer or a device. */
typedef struct Waker {
    Cpu *cpu;
    bool will_sleep; /* Linux takes the sender of a message to be about to wait for the answer */
} Waker;

Cpu *balancer_choose_cpu(Task *task, Waker waker, Time now);

/* The link to the first task in the queue that may leave it, and last ran by `ran_by`; or NULL. */
Task **balancer_movable(Cpu *cpu, Time ran_by);
