#include "models/machine/scheduler.h"

#include <math.h>

#define LOAD_MEMORY (10.0 * MILLISECOND)
#define FULL_SPEED_LOAD 0.8

enum { NOISE_FAMILY = -1 };

/* Linux's sched_migration_cost. */
#define UNUSED_AFTER (500 * MICROSECOND)

void task_trace(const Task *task, Time time, TraceMark mark)
{
    const Tracer *tracer = &task->machine->tracer;
    mark.time = time;
    mark.task = task->process.number;
    mark.task_title = task->title ? task->title : "process";
    tracer->mark(tracer->context, &mark);
}

static inline void set_state(Task *task, TaskState state, Time now)
{
    static const char *const names[] = {[TASK_QUEUED] = "in the run queue",
                                        [TASK_RUNNING] = "running",
                                        [TASK_SPINNING] = "spinning"};
    task->state = state;
    if (task_is_traced(task))
        task_trace(task, now,
                   (TraceMark){TRACE_CPU, .name = names[state], .number_name = "cpu",
                               .number = task->cpu->number});
}

/* ---- Which CPUs are busy ---- */

/* As Linux's governors do, the clock follows the load, and is at its highest from 80%. */
static double clock_slowdown(const Costs *costs, Core *core, Time now)
{
    if (costs->idle_slowdown <= 1)
        return 1;

    double elapsed = (double)larger(now - core->load_at, 0);
    core->load += ((core->busy_threads > 0) - core->load) * elapsed / (elapsed + LOAD_MEMORY);
    core->load_at = larger(core->load_at, now);
    return core->load >= FULL_SPEED_LOAD
               ? 1
               : FULL_SPEED_LOAD / fmax(core->load, FULL_SPEED_LOAD / costs->idle_slowdown);
}

static void count_busy_thread(Machine *machine, const Cpu *cpu, int change, Time now)
{
    Core *core = cpu->core;
    int first_cpu = core->number * machine->threads_per_core;
    double clock = clock_slowdown(&machine->costs, core, now);

    if (core->busy_threads == 0)
        cpu_set_remove(&machine->idle_cores, first_cpu);
    core->busy_threads += change;
    if (core->busy_threads == 0)
        cpu_set_add(&machine->idle_cores, first_cpu);
    core->slowdown =
        clock * (1 + (machine->costs.smt_slowdown - 1) * larger(core->busy_threads - 1, 0));
}

/* For a core that stays busy. */
static void review_clock(Machine *machine, const Cpu *cpu, Time now)
{
    if (machine->costs.idle_slowdown > 1 && cpu->number >= 0)
        count_busy_thread(machine, cpu, 0, now);
}

static void mark_busy(Machine *machine, const Cpu *cpu, Time now)
{
    if (cpu->number < 0)
        return;
    cpu_set_remove(&machine->idle, cpu->number);
    count_busy_thread(machine, cpu, +1, now);
    gauge_open(&machine->stats->cpu_busy, now);
}

static void mark_idle(Machine *machine, Cpu *cpu, Time now)
{
    cpu->running = NULL;
    if (cpu->number < 0)
        return;
    cpu_set_add(&machine->idle, cpu->number);
    cpu->last_busy = cpu->core->last_busy = now;
    count_busy_thread(machine, cpu, -1, now);
    gauge_close(&machine->stats->cpu_busy, now);
}

/* ---- Run queues ---- */

static void charge_running(Cpu *cpu, Time now)
{
    Task *task = cpu->running;
    if (now > task->charged_until) {
        task->vruntime += now - task->charged_until;
        task->charged_until = now;
    }
    Time least = cpu->queue ? smaller(task->vruntime, cpu->queue->vruntime) : task->vruntime;
    cpu->min_vruntime = larger(cpu->min_vruntime, least);
}

/* A vruntime means something only beside its own CPU's. */
static void move_to(Task *task, Cpu *cpu)
{
    task->vruntime += cpu->min_vruntime - task->cpu->min_vruntime;
    task->cpu = cpu;
    task->core = cpu->core;
}

static void enqueue(Task *task, Time now)
{
    Cpu *cpu = task->cpu;
    Task **link = &cpu->queue;
    while (*link && (*link)->vruntime <= task->vruntime)
        link = &(*link)->next_queued;
    task->next_queued = *link;
    *link = task;
    set_state(task, TASK_QUEUED, now);
    if (cpu->queued++ == 0)
        cpu_set_add(&task->machine->with_queue, cpu->number);
}

static Task *dequeue(Cpu *cpu, Task **link)
{
    Task *task = *link;
    *link = task->next_queued;
    if (--cpu->queued == 0)
        cpu_set_remove(&task->machine->with_queue, cpu->number);
    return task;
}

/* Takes a waiting task from the nearest queue for `cpu`, which has nothing to run. */
static Task *steal_for(Machine *machine, Cpu *cpu)
{
    Cpu *victim = cpu->number < 0 ? NULL : cpu_set_nearest(machine, &machine->with_queue, cpu);
    if (!victim)
        return NULL;
    for (Task **link = &victim->queue; *link; link = &(*link)->next_queued) {
        if (!(*link)->pinned) {
            Task *task = dequeue(victim, link);
            move_to(task, cpu);
            return task;
        }
    }
    return NULL;
}

/* ---- Switching ---- */

/* How much of a task's footprint the others that ran since have pushed out of the shared cache. */
static double share_evicted(Task *task)
{
    Machine *machine = task->machine;
    double others = (double)smaller(machine->switches++ - task->ran_at, machine->tasks_placed);
    double wanted = others * machine->costs.process_footprint;
    double room = machine->costs.cache_size * machine->profile->sockets;

    task->ran_at = machine->switches;
    return wanted > room ? 1 - room / wanted : 0;
}

/* The switch itself, and refilling as much of the caches as others have displaced. */
static double switch_cost_ns(Task *task, Cpu *cpu)
{
    const Costs *costs = &task->machine->costs;
    double others = (double)(cpu->switches - task->cached_at);
    double lost = task->cached_on == cpu ? others / (others + costs->cache_processes) : 1;

    cpu->switches += cpu->last != task;
    cpu->last = task;
    task->cached_on = cpu;
    task->cached_at = cpu->switches;
    return (costs->context_switch + lost * costs->cache_refill) * cpu->core->slowdown +
           (cpu->number < 0 ? 0 : share_evicted(task) * costs->memory_refill);
}

/* Gives the task its CPU from `now`, and returns the time of its next event. */
static Time dispatch(Task *task, Time now)
{
    Cpu *cpu = task->cpu;
    Time resumes = now + (Time)switch_cost_ns(task, cpu) + task->owed_ns;

    review_clock(task->machine, cpu, now);
    if (task->was_preempted && task->preempted)
        gauge_close(task->preempted, now);
    cpu->running = task;
    set_state(task, TASK_RUNNING, now);
    task->was_preempted = false;
    task->owed_ns = 0;
    task->charged_until = now;
    task->slice_end = larger(resumes, now + (Time)task->machine->costs.time_slice);
    return resumes;
}

static void preempt_running(Cpu *cpu, Time now)
{
    Task *task = cpu->running;
    task->owed_ns = larger(task_now(task) - now, 0);
    task->was_preempted = true;
    if (task->preempted)
        gauge_open(task->preempted, now);
    task->machine->last_preemption = now;
    process_unschedule(&task->process);
    enqueue(task, now);
}

static void give_up_cpu(Task *self)
{
    Cpu *cpu = self->cpu;
    Time now = task_now(self);

    charge_running(cpu, now);
    set_state(self, TASK_ASLEEP, now);
    Task *next = cpu->queue ? dequeue(cpu, &cpu->queue) : steal_for(self->machine, cpu);
    if (next)
        process_schedule(&next->process, dispatch(next, now));
    else
        mark_idle(self->machine, cpu, now);
}

/* ---- Waking ---- */

/*
 * Where the load balancer would move a task that shares its core; NULL if nowhere. It goes by
 * average load, so a core whose own tasks are only between two messages does not count as free.
 */
static Cpu *unused_core_near(const Machine *machine, const Cpu *cpu, Time now)
{
    int threads = machine->profile->threads;
    int first = cpu->core->socket * machine->threads_per_socket;

    for (int i = 0; i < threads && machine->idle_cores.count > 0; i += machine->threads_per_core) {
        Cpu *other = &machine->cpus[(first + i) % threads];
        if (other->core->busy_threads == 0 && now - other->core->last_busy >= UNUSED_AFTER)
            return other;
    }
    return NULL;
}

/*
 * If some tasks must share cores, they take turns: a real machine's placement drifts, and a short
 * run must not depend on which pairs it happened to begin with.
 */
static Cpu *unused_cpu_or_own(Task *task, Time now)
{
    const Machine *machine = task->machine;
    int first = task->core->socket * machine->threads_per_socket;
    int start = (int)random_below(&task->noise, machine->threads_per_socket);

    for (int i = 0; i < machine->threads_per_socket && machine->idle.count > 1; i++) {
        Cpu *other = &machine->cpus[first + (start + i) % machine->threads_per_socket];
        if (!other->running && now - other->last_busy >= UNUSED_AFTER)
            return other;
    }
    return task->cpu;
}

static Cpu *choose_cpu(Task *task, Cpu *waker, Time now)
{
    Machine *machine = task->machine;
    Cpu *last = task->cpu;
    if (task->pinned)
        return last;

    if (!last->running) {
        /* The load balancer parts busy tasks that share a core, but not at every wake-up. */
        if (last->core->busy_threads == 0 || now < task->next_balance)
            return last;
        task->next_balance = now + (Time)machine->costs.time_slice;
        Cpu *whole_core = unused_core_near(machine, last, now);
        return whole_core ? whole_core : unused_cpu_or_own(task, now);
    }

    Cpu *idle = cpu_set_nearest(machine, &machine->idle_cores, last);
    if (!idle)
        idle = cpu_set_nearest(machine, &machine->idle, last);
    if (idle)
        return idle;
    return waker && waker->number >= 0 && waker->queued < last->queued ? waker : last;
}

/*
 * Makes a sleeping task runnable. Returns the time of its next event, or TIME_NEVER if it has to
 * queue. The waker may itself be preempted, which it finds in its own state.
 */
static Time make_runnable(Task *task, Cpu *waker, Time now)
{
    const Costs *costs = &task->machine->costs;
    Cpu *cpu = choose_cpu(task, waker, now);

    if (cpu->running)
        charge_running(cpu, now);
    /* Sleeping earns credit, but at most one slice of it. */
    task->vruntime = larger(task->vruntime, task->cpu->min_vruntime - (Time)costs->time_slice);
    move_to(task, cpu);

    if (!cpu->running) {
        mark_busy(task->machine, cpu, now);
        return dispatch(task, now + (Time)costs->wakeup_latency);
    }
    if (cpu->running->state == TASK_RUNNING &&
        cpu->running->vruntime - task->vruntime > costs->wakeup_granularity) {
        preempt_running(cpu, now);
        return dispatch(task, now);
    }
    enqueue(task, now);
    return TIME_NEVER;
}

static void wake(Task *target, Cpu *waker, Time now)
{
    Time resumes = make_runnable(target, waker, now);
    if (resumes == TIME_NEVER)
        process_unschedule(&target->process);
    else
        process_schedule(&target->process, resumes);
}

/* For a task whose own timer has run out. */
static void wake_self(Task *self)
{
    Time resumes = make_runnable(self, NULL, task_now(self));
    if (resumes == TIME_NEVER)
        process_suspend(&self->process);
    else
        process_wait_until(&self->process, resumes);
}

static bool is_waiting_for(const Task *task, const Signal *signal)
{
    return task->state == TASK_ASLEEP && task->awaited == signal;
}

void task_deliver_signal(Task *self, Task *target, Signal *signal)
{
    *signal = true;
    if (!is_waiting_for(target, signal))
        return;

    Machine *machine = self->machine;
    int idle_before = machine->idle.count;
    wake(target, self->cpu, task_now(self));
    if (self->state == TASK_QUEUED)
        process_suspend(&self->process);
    else if (machine->idle.count < idle_before && machine->costs.wakeup_interrupt > 0)
        task_stall(self, (Time)machine->costs.wakeup_interrupt);
}

void task_interrupt(const Process *self, Task *target, Signal *signal)
{
    *signal = true;
    if (is_waiting_for(target, signal))
        wake(target, NULL, self->now);
}

void task_wake_at(Task *target, Signal *signal, Time time)
{
    Process *process = &target->process;
    if (!is_waiting_for(target, signal))
        *signal = true;
    else if (process->event.slot < 0 || time < process->now)
        process_schedule(process, time);
}

/* ---- Sleeping ---- */

static inline bool wait_for_signal(Task *self, const Signal *signal, Time deadline, bool in_order)
{
    if (*signal)
        return true;
    /*
     * The call looks at the signal as it begins, so a task that has just sent one is still in
     * order. The CPU then changes hands a call's length ahead of the others, unless order must be
     * exact.
     */
    process_order(&self->process);
    self->process.now += (Time)(self->machine->costs.sleep_call * self->core->slowdown);
    if (in_order)
        process_order(&self->process);
    if (*signal || deadline <= task_now(self))
        return *signal;

    self->awaited = signal;
    give_up_cpu(self);
    if (deadline == TIME_NEVER)
        process_suspend(&self->process);
    else
        process_wait_until(&self->process, deadline);
    if (self->state == TASK_ASLEEP)
        wake_self(self);
    return *signal;
}

bool task_wait(Task *self, const Signal *signal, Time deadline)
{
    return wait_for_signal(self, signal, deadline, self->machine->exact);
}

bool task_wait_in_order(Task *self, const Signal *signal, Time deadline)
{
    return wait_for_signal(self, signal, deadline, true);
}

void task_sleep_until(Task *self, Time time)
{
    static const Signal never = false;
    task_wait(self, &never, time);
}

void task_spin_until(Task *self, Time deadline)
{
    Time since = task_now(self);
    set_state(self, TASK_SPINNING, since);
    process_wait_until(&self->process, deadline);
    set_state(self, TASK_RUNNING, task_now(self));
    self->machine->stats->spinning_ns += task_now(self) - since;
}

void task_end_spin(Task *spinner, Time time)
{
    if (time < task_now(spinner))
        process_schedule(&spinner->process, time);
}

/* ---- Time slices ---- */

static void end_slice(Task *self)
{
    Machine *machine = self->machine;
    Cpu *cpu = self->cpu;
    Time now = task_now(self);

    charge_running(cpu, now);
    self->slice_end = now + (Time)machine->costs.time_slice;
    review_clock(machine, cpu, now);
    if (cpu->queue && cpu->queue->vruntime < self->vruntime) {
        Task *next = dequeue(cpu, &cpu->queue);
        preempt_running(cpu, now);
        process_schedule(&next->process, dispatch(next, now));
        process_suspend(&self->process);
    } else if (!self->pinned && cpu->core->busy_threads > 1 &&
               unused_core_near(machine, cpu, now)) {
        give_up_cpu(self);
        self->next_balance = 0;
        wake_self(self);
    }
}

void task_run_past_slice(Task *self, Time duration)
{
    /* Kept as work, since the core may be more or less busy in the next slice. */
    double work_ns = (double)duration / self->core->slowdown;
    for (;;) {
        Time room = larger(self->slice_end - task_now(self), 0);
        Time needed = (Time)(work_ns * self->core->slowdown + 0.5);
        if (needed <= room) {
            self->process.now += needed;
            return;
        }
        work_ns -= (double)room / self->core->slowdown;
        process_wait_until(&self->process, task_now(self) + room);
        /* If it was preempted meanwhile, it is in a new slice already. */
        if (task_now(self) >= self->slice_end)
            end_slice(self);
    }
}

/* ---- A task's life ---- */

static void task_main(void *argument)
{
    Task *self = argument;
    wake_self(self);
    self->main(self->argument);
    process_order(&self->process);
    self->awaited = NULL;
    give_up_cpu(self);
}

void task_start(Task *task, Machine *machine, Cpu *cpu, Time start, ProcessMain *main,
                void *argument)
{
    *task = (Task){.machine = machine, .pinned = cpu != NULL, .main = main, .argument = argument};
    task->cpu = cpu ? cpu : machine_spread_cpu(machine, machine->tasks_placed++);
    task->core = task->cpu->core;
    process_init(&task->process, machine->engine, task_main, task);
    task->noise = random_stream(machine->seed, NOISE_FAMILY, task->process.number);
    process_schedule(&task->process, start);
}
