#include "models/machine/balancer.h"

/* Linux's averages of load have this half-life. */
#define BALANCE_INTERVAL (32 * MILLISECOND)
#define SEARCH_REVIEW (4 * MILLISECOND)
#define NO_SEARCH_LOAD 0.85

/*
 * From the domain of `near` on. The balancer goes by average load, so a core whose own tasks are
 * only between two messages does not count as unused.
 */
static Cpu *unused_core(const Machine *machine, const Cpu *near, Time now)
{
    int first = near->core->domain->first_cpu, cpus = machine->profile->threads;

    for (int i = 0; i < cpus && machine->idle_cores.count > 0; i += machine->threads_per_core) {
        Cpu *other = &machine->cpus[(first + i) % cpus];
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

    Cpu *whole_core = unused_core(machine, task->cpu, now);
    if (whole_core)
        return whole_core;

    /*
     * If some tasks must share cores, they take turns. The CPU that pulls one need only be idle at
     * that moment, and its usual task then finds it taken and moves on in its turn. So no pairs
     * last, and a run does not depend on those that it began with.
     */
    const Domain *domain = task->core->domain;
    int start = (int)random_below(&task->noise, domain->cpus);
    for (int i = 0; i < domain->cpus && machine->idle.count > 1; i++) {
        Cpu *other = &machine->cpus[domain->first_cpu + (start + i) % domain->cpus];
        if (!other->running)
            return other;
    }
    return task->cpu;
}

/* How many of a domain's CPUs a wake-up looks at (SIS_UTIL). */
static int search_width(Machine *machine, const Domain *domain, Time now)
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
    return (int)(domain->cpus * (1 - crowding * crowding));
}

static Cpu *idle_within(const Machine *machine, const CpuSet *idle, const Cpu *from, int width)
{
    Cpu *found = width > 0 ? cpu_set_nearest(machine, idle, from) : NULL;
    const Domain *domain = from->core->domain;

    if (!found || found->core->domain != domain)
        return NULL;
    return (found->number - from->number + domain->cpus) % domain->cpus <= width ? found : NULL;
}

static bool is_fuller(const Domain *domain, const Domain *other)
{
    return domain->residents * other->cpus > other->residents * domain->cpus;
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
     * receiver to its domain. If that is the fuller one, the load balancer would send a task back,
     * and both moves are left out: the two meet in the other domain at the reply.
     */
    bool waker_is_here = waker.cpu && waker.cpu->number >= 0;
    bool waker_will_idle = waker_is_here && waker.will_sleep && waker.cpu->queued == 0;
    Cpu *target = last;
    if (waker_will_idle && waker.cpu->core->domain != task->core->domain) {
        waker_will_idle = !is_fuller(waker.cpu->core->domain, task->core->domain);
        target = waker_will_idle ? waker.cpu : last;
    }

    /* select_idle_sibling: the last CPU, or else an idle core near it, or else any idle thread. */
    if (!target->running)
        return last_cpu_or_better(task, now);
    int width = search_width(machine, target->core->domain, now);
    Cpu *idle = idle_within(machine, &machine->idle_cores, target, width);
    if (!idle)
        idle = idle_within(machine, &machine->idle, target, width);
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
