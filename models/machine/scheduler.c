#include "models/machine/scheduler.h"

#include "models/machine/balancer.h"
#include "models/machine/cpu_speed.h"

enum { NOISE_FAMILY = -1 };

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

/* For a CPU that stays busy. */
static void review_speed(Machine *machine, Cpu *cpu, Time now)
{
    if (cpu_speed_drifts(machine) && cpu->number >= 0)
        cpu_speed_update(machine, cpu, 0, now);
}

/* Returns how long the CPU takes to wake. */
static Time mark_busy(Machine *machine, Cpu *cpu, Time now)
{
    double latency = machine->costs.wakeup_latency;

    if (cpu->number < 0)
        return (Time)latency;

    double idleness = cpu_idleness(machine, cpu, now);
    latency += gradual_share(idleness, 1) * machine->costs.deep_wakeup;
    cpu->core->loaded += idleness * machine->costs.cache_processes;
    cpu_set_remove(&machine->idle, cpu->number);
    cpu_speed_update(machine, cpu, +1, now);
    gauge_open(&machine->stats->cpu_busy, now + (Time)latency);
    return (Time)latency;
}

/* ---- Run queues ---- */

/* update_curr */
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
    task->core->domain->residents--;
    cpu->core->domain->residents++;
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

/* ---- Switching ---- */

/* Gives the task its CPU from `now`, and returns the time of its next event. */
static Time dispatch(Task *task, Time now)
{
    Machine *machine = task->machine;
    Cpu *cpu = task->cpu;

    review_speed(machine, cpu, now);
    working_set_begin_turn(&task->working_set, machine, cpu);
    machine->stats->context_switches += cpu->number >= 0;
    Time resumes =
        now + (Time)(machine->costs.context_switch * cpu->core->slowdown) + task->owed_ns;

    if (task->was_preempted && task->preempted)
        gauge_close(task->preempted, now);
    cpu->running = task;
    set_state(task, TASK_RUNNING, now);
    task->was_preempted = false;
    task->owed_ns = 0;
    task->charged_until = now;
    task->slice_end = larger(resumes, now + (Time)machine->costs.time_slice);
    return resumes;
}

static void end_turn(Task *task, Time now)
{
    task->ran_until = now;
    working_set_end_turn(&task->working_set, task->machine, task->cpu);
}

/* The task's own clock may be ahead of `now`. It does that work again when it next runs. */
static void preempt_running(Cpu *cpu, Time now)
{
    Task *task = cpu->running;
    task->owed_ns = larger(task_now(task) - now, 0);
    task->was_preempted = true;
    if (task->preempted)
        gauge_open(task->preempted, now);
    task->machine->last_preemption = now;
    end_turn(task, now);
    process_unschedule(&task->process);
    enqueue(task, now);
}

/* schedule(), for a task that goes to sleep. */
static void give_up_cpu(Task *self)
{
    Machine *machine = self->machine;
    Cpu *cpu = self->cpu;
    Time now = task_now(self);

    charge_running(cpu, now);
    set_state(self, TASK_ASLEEP, now);
    end_turn(self, now);
    if (cpu->queue) {
        Task *next = dequeue(cpu, &cpu->queue);
        process_schedule(&next->process, dispatch(next, now));
        return;
    }
    cpu->running = NULL;
    if (cpu->number < 0)
        return;

    /* newidle_balance: before it idles, the CPU takes a task with cold caches from a near queue. */
    Cpu *victim = cpu_set_nearest(machine, &machine->with_queue, cpu);
    Task **link = victim ? balancer_movable(victim, now - MIGRATION_COST) : NULL;
    if (link) {
        Task *next = dequeue(victim, link);
        move_to(next, cpu);
        process_schedule(&next->process, dispatch(next, now));
        return;
    }

    cpu_set_add(&machine->idle, cpu->number);
    cpu->last_busy = cpu->core->last_busy = now;
    cpu_speed_update(machine, cpu, -1, now);
    gauge_close(&machine->stats->cpu_busy, now);
    machine->stats->context_switches++;
}

/* ---- Waking ---- */

/*
 * try_to_wake_up. Returns the time of the task's next event, or TIME_NEVER if it has to queue. The
 * waker may itself be preempted, which it finds in its own state.
 */
static Time make_runnable(Task *task, Waker waker, Time now)
{
    const Costs *costs = &task->machine->costs;
    Cpu *cpu = balancer_choose_cpu(task, waker, now);

    if (cpu->running)
        charge_running(cpu, now);
    /* place_entity: a sleep earns a task only so much credit. */
    task->vruntime = larger(task->vruntime, task->cpu->min_vruntime - (Time)costs->sleeper_credit);
    move_to(task, cpu);

    if (!cpu->running)
        return dispatch(task, now + mark_busy(task->machine, cpu, now));
    /* check_preempt_wakeup */
    if (cpu->running->state == TASK_RUNNING &&
        cpu->running->vruntime - task->vruntime > costs->wakeup_granularity) {
        preempt_running(cpu, now);
        return dispatch(task, now);
    }
    enqueue(task, now);
    return TIME_NEVER;
}

static void wake(Task *target, Waker waker, Time now)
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
    Time resumes = make_runnable(self, (Waker){0}, task_now(self));
    if (resumes == TIME_NEVER)
        process_suspend(&self->process);
    else
        process_wait_until(&self->process, resumes);
}

static bool is_waiting_for(const Task *task, const Signal *signal)
{
    return task->state == TASK_ASLEEP && task->awaited == signal;
}

static inline void deliver(Task *self, Task *target, Signal *signal, bool will_sleep)
{
    *signal = true;
    if (!is_waiting_for(target, signal))
        return;

    /* The sleeper takes half of the lines back as it runs. */
    Time lines_ns = (Time)(self->machine->costs.wakeup_lines / 2 *
                           machine_transfer_ns(self->machine, self->core, target->core));
    target->owed_ns += lines_ns;
    wake(target, (Waker){self->cpu, will_sleep}, task_now(self));
    if (self->state == TASK_QUEUED)
        process_suspend(&self->process);
    else
        task_stall(self, lines_ns + (target->state == TASK_RUNNING
                                         ? (Time)self->machine->costs.wakeup_interrupt
                                         : 0));
}

void task_deliver_signal(Task *self, Task *target, Signal *signal)
{
    deliver(self, target, signal, false);
}

void task_deliver_message(Task *self, Task *target, Signal *signal)
{
    deliver(self, target, signal, true);
}

void task_interrupt(const Process *self, Task *target, Signal *signal)
{
    *signal = true;
    if (is_waiting_for(target, signal))
        wake(target, (Waker){0}, self->now);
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

/* scheduler_tick, when the running task has had its slice. */
static void end_slice(Task *self)
{
    Machine *machine = self->machine;
    Cpu *cpu = self->cpu;
    Time now = task_now(self);

    charge_running(cpu, now);
    self->slice_end = now + (Time)machine->costs.time_slice;
    review_speed(machine, cpu, now);

    /* The periodic balancer moves a queued task to an idle CPU, even if its caches are warm. */
    Task **link = machine->idle.count > 0 ? balancer_movable(cpu, now) : NULL;
    if (link) {
        Task *task = dequeue(cpu, link);
        move_to(task, cpu_set_nearest(machine, &machine->idle, cpu));
        process_schedule(&task->process, dispatch(task, now + mark_busy(machine, task->cpu, now)));
    }

    /* The task gives way to one that has had less. If it shares a core, it looks for a free one. */
    if (cpu->queue && cpu->queue->vruntime < self->vruntime) {
        Task *next = dequeue(cpu, &cpu->queue);
        preempt_running(cpu, now);
        process_schedule(&next->process, dispatch(next, now));
        process_suspend(&self->process);
    } else if (!self->pinned && cpu->core->busy_threads > 1 && machine->idle_cores.count > 0) {
        give_up_cpu(self);
        self->next_parting = 0;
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
    self->core->domain->residents--;
    give_up_cpu(self);
}

void task_start(Task *task, Machine *machine, Cpu *cpu, Time start, ProcessMain *main,
                void *argument)
{
    *task = (Task){.machine = machine, .pinned = cpu != NULL, .main = main, .argument = argument};
    task->cpu = cpu ? cpu : machine_spread_cpu(machine, machine->tasks_placed++);
    task->core = task->cpu->core;
    task->core->domain->residents++;
    task->statement_work = 1;
    working_set_init(&task->working_set, &machine->costs);
    process_init(&task->process, machine->engine, task_main, task);
    task->noise = random_stream(machine->seed, NOISE_FAMILY, task->process.number);
    process_schedule(&task->process, start);
}
