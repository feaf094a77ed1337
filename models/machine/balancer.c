#include "models/machine/balancer.h"

/* Linux's averages of load have this half-life. */
#define BALANCE_INTERVAL (32 * MILLISECOND)
#define SEARCH_REVIEW (4 * MILLISECOND)
#define NO_SEARCH_LOAD 0.85

/*
 * Among that many CPUs, from the socket of `near` on. The balancer goes by average load, so a core
 * whose own tasks are only between two messages does not count as unused.
 */
static Cpu *unused_core(const Machine *machine, const Cpu *near, int cpus, Time now)
{
    int first = near->core->socket * machine->threads_per_socket;

    for (int i = 0; i < cpus && machine->idle_cores.count > 0; i += machine->threads_per_core) {
        Cpu *other = &machine->cpus[(first + i) % machine->profile->threads];
        if (other->core->busy_threads == 0 && now - other->core->last_busy >= MIGRATION_COST)
            return other;
    }
    return NULL;
}

Task **balancer_movable(Cpu *cpu, Time ran_by)
{
    for (Task **link = &cpu->queue; *link; link = &(*link)->next_queued)
        if (!(*link)->pinned && (*link)->ran_until <= ran_by)
            return link;
    return NULL;
}

/* For a task whose last CPU is idle. Busy tasks that share a core are parted once in a slice. */
static Cpu *last_cpu_or_better(Task *task, Time now)
{
    const Machine *machine = task->machine;

    if (task->core->busy_threads == 0 || now < task->next_parting)
        return task->cpu;
    task->next_parting = now + (Time)machine->costs.time_slice;

    Cpu *whole_core = unused_core(machine, task->cpu, machine->profile->threads, now);
    if (whole_core)
        return whole_core;

    /*
     * If some tasks must share cores, they take turns. The CPU that pulls one need only be idle at
     * that moment, and its usual task then finds it taken and moves on in its turn. So no pairs
     * last, and a run does not depend on those that it began with.
     */
    int first = task->core->socket * machine->threads_per_socket;
    int start = (int)random_below(&task->noise, machine->threads_per_socket);
    for (int i = 0; i < machine->threads_per_socket && machine->idle.count > 1; i++) {
        Cpu *other = &machine->cpus[first + (start + i) % machine->threads_per_socket];
        if (!other->running)
            return other;
    }
    return task->cpu;
}

/* How many of a socket's CPUs a wake-up looks at (SIS_UTIL). */
static int search_width(Machine *machine, Time now)
{
    IdleSearch *search = &machine->idle_search;

    if (now - search->reviewed_at >= SEARCH_REVIEW) {
        Time busy_ns = gauge_total(&machine->stats->cpu_busy, now);
        double elapsed = (double)(now - search->reviewed_at);
        double load = (double)(busy_ns - search->busy_ns) / elapsed / machine->profile->threads;

        search->load += (load - search->load) * elapsed / (elapsed + BALANCE_INTERVAL);
        search->busy_ns = busy_ns;
        search->reviewed_at = now;
    }
    double crowding = search->load / NO_SEARCH_LOAD;
    return (int)(machine->threads_per_socket * (1 - crowding * crowding));
}

static Cpu *idle_within(const Machine *machine, const CpuSet *idle, const Cpu *from, int width)
{
    Cpu *found = width > 0 ? cpu_set_nearest(machine, idle, from) : NULL;
    int socket_size = machine->threads_per_socket;

    if (!found || found->core->socket != from->core->socket)
        return NULL;
    return (found->number - from->number + socket_size) % socket_size <= width ? found : NULL;
}

/* select_task_rq_fair */
Cpu *balancer_choose_cpu(Task *task, Waker waker, Time now)
{
    Machine *machine = task->machine;
    Cpu *last = task->cpu;

    if (task->pinned)
        return last;

    /*
     * wake_affine: a sender that is alone on its CPU, and is taken to sleep next, draws the
     * receiver to its socket. Where that has no core to spare, the load balancer would send a task
     * back, and both moves are left out.
     */
    bool waker_is_here = waker.cpu && waker.cpu->number >= 0;
    bool waker_will_idle = waker_is_here && waker.will_sleep && waker.cpu->queued == 0;
    if (waker_will_idle && waker.cpu->core->socket != task->core->socket) {
        Cpu *near = unused_core(machine, waker.cpu, machine->threads_per_socket, now);
        if (near)
            return near;
    }

    /* select_idle_sibling: the last CPU, or else an idle core near it, or else any idle thread. */
    if (!last->running)
        return last_cpu_or_better(task, now);
    int width = search_width(machine, now);
    Cpu *idle = idle_within(machine, &machine->idle_cores, last, width);
    if (!idle)
        idle = idle_within(machine, &machine->idle, last, width);
    if (idle)
        return idle;
    if (waker_will_idle)
        return waker.cpu;

    /* It must queue. Now and then the load balancer finds it an idle CPU, or a shorter queue. */
    if (now < task->next_balance)
        return last;
    task->next_balance = now + BALANCE_INTERVAL;
    idle = cpu_set_nearest(machine, &machine->idle, last);
    if (idle)
        return idle;
    return waker_is_here && waker.cpu->queued - waker.will_sleep < last->queued ? waker.cpu : last;
}
