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

/*
 * If some tasks must share cores, they take turns. The CPU that pulls one need only be idle at that
 * moment, and its usual task then finds it taken and moves on in its turn. So no pairs last, and a
 * run does not depend on those that it began with.
 */
static Cpu *idle_cpu_or_own(Task *task)
{
    const Machine *machine = task->machine;
    int first = task->core->socket * machine->threads_per_socket;
    int start = (int)random_below(&task->noise, machine->threads_per_socket);

    for (int i = 0; i < machine->threads_per_socket && machine->idle.count > 1; i++) {
        Cpu *other = &machine->cpus[first + (start + i) % machine->threads_per_socket];
        if (!other->running)
            return other;
    }
    return task->cpu;
}

/* The load balancer parts busy tasks that share a core, but not at every wake-up. */
static Cpu *last_cpu_or_better(Task *task, Time now)
{
    if (task->core->busy_threads == 0 || now < task->next_parting)
        return task->cpu;
    task->next_parting = now + (Time)task->machine->costs.time_slice;

    Cpu *whole_core = unused_core(task->machine, task->cpu, task->machine->profile->threads, now);
    return whole_core ? whole_core : idle_cpu_or_own(task);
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

/* wake_affine_idle: the sender of a message is alone on its CPU, and is taken to sleep next. */
static bool is_about_to_idle(Waker waker)
{
    return waker.will_sleep && waker.cpu->number >= 0 && waker.cpu->queued == 0;
}

/*
 * wake_affine: a message draws its receiver to the sender's socket. Where that has no core to
 * spare, the load balancer would send a task back, and both moves are left out.
 */
static Cpu *core_near_sender(const Task *task, Waker waker, Time now)
{
    if (!is_about_to_idle(waker) || waker.cpu->core->socket == task->core->socket)
        return NULL;
    return unused_core(task->machine, waker.cpu, task->machine->threads_per_socket, now);
}

static Cpu *balance(Task *task, Waker waker, Time now)
{
    const Machine *machine = task->machine;
    Cpu *last = task->cpu;

    task->next_balance = now + BALANCE_INTERVAL;
    Cpu *idle = cpu_set_nearest(machine, &machine->idle, last);
    if (idle)
        return idle;
    bool lighter =
        waker.cpu && waker.cpu->number >= 0 && waker.cpu->queued - waker.will_sleep < last->queued;
    return lighter ? waker.cpu : last;
}

Cpu *balancer_choose_cpu(Task *task, Waker waker, Time now)
{
    Machine *machine = task->machine;
    Cpu *last = task->cpu;

    if (task->pinned)
        return last;
    Cpu *near = core_near_sender(task, waker, now);
    if (near)
        return near;
    if (!last->running)
        return last_cpu_or_better(task, now);

    int width = search_width(machine, now);
    Cpu *idle = idle_within(machine, &machine->idle_cores, last, width);
    if (!idle)
        idle = idle_within(machine, &machine->idle, last, width);
    if (idle)
        return idle;
    if (is_about_to_idle(waker))
        return waker.cpu;
    return now >= task->next_balance ? balance(task, waker, now) : last;
}
