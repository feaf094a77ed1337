#include "models/locks/proc.h"

#include "models/locks/spinlock.h"

#include <stdarg.h>
#include <stdio.h>

Instance *instance_create(Machine *machine, const Mechanisms *mechanisms, const Settings *settings,
                          Error *error)
{
    Instance *instance = ARENA_NEW(machine->arena, Instance);
    *instance = (Instance){.mechanisms = *mechanisms,
                           .settings = *settings,
                           .arena = machine->arena,
                           .machine = machine,
                           .error = error};
    return instance;
}

void proc_start(Proc *proc, Instance *instance, Cpu *cpu, Time start, ProcessMain *main,
                void *argument)
{
    *proc = (Proc){.instance = instance,
                   .settings = &instance->settings,
                   .spins_per_delay = DEFAULT_SPINS_PER_DELAY,
                   .waiting_for = NOT_WAITING};
    VECTOR_ADD(instance->arena, instance->procs) = proc;
    task_start(&proc->task, instance->machine, cpu, start, main, argument);
    proc->task.statement_work = instance->mechanisms.statement_work / 100.0;
}

void instance_fail(Proc *self, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    error_input(self->instance->error, self->place, "%s", text);
    engine_stop(&self->task.process);
}

void proc_trace_wait(const Proc *self)
{
    TraceMark mark = {.lane = TRACE_WAIT};
    if (self->waiting_for != NOT_WAITING)
        mark.name = wait_event_name(self->waiting_for, &self->instance->mechanisms);
    task_trace(&self->task, proc_now(self), mark);
}

bool proc_sleep(Proc *self, WaitEvent event, Time deadline)
{
    proc_wait_start(self, event);
    bool posted = task_wait_in_order(&self->task, &self->semaphore, deadline);
    self->semaphore = false;
    proc_spend(self, proc_costs(self)->semaphore_sleep);
    proc_wait_end(self, event);
    return posted;
}

void proc_sleep_behind(Proc *self, const Proc *other, WaitEvent event)
{
    self->awaited_proc = other;
    proc_sleep(self, event, TIME_NEVER);
    self->awaited_proc = NULL;
}

void proc_delay(Proc *self, WaitEvent event, Time duration)
{
    proc_wait_start(self, event);
    task_sleep_until(&self->task, proc_now(self) + duration);
    proc_wait_end(self, event);
}

void condition_sleep(Proc *self, Condition *condition, WaitEvent event)
{
    self->next_waiter = NULL;
    *(condition->sleepers ? &condition->last_sleeper->next_waiter : &condition->sleepers) = self;
    condition->last_sleeper = self;
    proc_sleep_behind(self, condition->owner, event);
}

void condition_broadcast(Proc *self, Condition *condition)
{
    Proc *sleeper = condition->sleepers;
    condition->sleepers = NULL;
    while (sleeper) {
        Proc *next = sleeper->next_waiter;
        proc_wake(self, sleeper);
        sleeper = next;
    }
}
