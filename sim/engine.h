/*
 * Processes: coroutines that each keep their own clock.
 *
 * A process passes private time by adding to its clock, which costs no event. Before it touches
 * anything that others can see it calls process_order, which lets every process with an earlier
 * clock run first. That function is the only place where order is decided.
 *
 * With a lookahead, a model may call process_keep_near in its place where it knows that order
 * hardly matters. The process then runs ahead of the others by up to the lookahead.
 */
#pragma once

#include "sim/event_queue.h"

typedef struct Engine Engine;
typedef struct Process Process;
typedef void ProcessMain(void *argument);

struct Process {
    Event event;
    Time now;
    Engine *engine;
    void *context;     /* where it resumes */
    const void *state; /* if set, what it uses each time that it runs */
    size_t state_bytes;
    char *stack; /* the lowest address, which holds the canary */
    ProcessMain *main;
    void *argument;
    int number; /* in order of creation */
    bool started;
};

struct Engine {
    EventQueue queue; /* never holds the running process */
    Time lookahead;
    Arena *arena;
    Process host;      /* the caller of engine_run */
    Process *starting; /* during the first switch to it */
    size_t host_stack_bytes;
    char *free_stacks; /* the rest of the newest slab */
    int free_stack_count;
    VECTOR(Process *) processes;
    bool stopped;
};

Engine *engine_create(Arena *arena, Time lookahead);

/*
 * Runs until engine_stop, or until no process is due. Processes are never unwound: all that they
 * hold must come from the arena.
 */
void engine_run(Engine *engine);

/* Returns from engine_run at once. */
_Noreturn void engine_stop(Process *self);

/* Makes a process that will call main(argument) once it is scheduled. */
void process_init(Process *process, Engine *engine, ProcessMain *main, void *argument);

/* Whether the processes are too many to stay in the host's nearest caches between their turns. */
static inline bool engine_is_large(const Engine *engine)
{
    return engine->processes.count > 128;
}

enum { STACK_BYTES_BELOW = 512, STACK_BYTES_ABOVE = 384 }; /* that a process needs on resuming */

/* Makes another process run at `time`, in place of any time that it was due at. */
static inline void process_schedule(Process *process, Time time)
{
    if (engine_is_large(process->engine) && process->state) {
        host_fetch((char *)process->context - STACK_BYTES_BELOW,
                   STACK_BYTES_BELOW + STACK_BYTES_ABOVE);
        host_fetch(process->state, process->state_bytes);
    }
    process->now = time;
    event_queue_put(&process->engine->queue, &process->event, time);
}

static inline void process_unschedule(Process *process)
{
    event_queue_remove(&process->engine->queue, &process->event);
}

/* Stops until another process schedules this one. */
void process_suspend(Process *self);

/* Only if another process is due earlier. */
void process_yield(Process *self);

static inline void process_order(Process *self)
{
    if (self->now > event_queue_first_time(&self->engine->queue))
        process_yield(self);
}

static inline void process_keep_near(Process *self)
{
    const Engine *engine = self->engine;
    if (unlikely(self->now > event_queue_first_time(&engine->queue) + engine->lookahead))
        process_yield(self);
}

/* Stops until `time`, or until another process schedules this one for a different time. */
static inline void process_wait_until(Process *self, Time time)
{
    self->now = larger(self->now, time);
    process_order(self);
}

/* For deep recursion that takes no simulated time: runs it on a large stack, from `scratch`. */
void call_on_large_stack(Arena *scratch, ProcessMain *function, void *argument);

/* An invariant of the models. A failure prints the simulated time and the process, and aborts. */
#define CHECK(process, condition)         \
    (!CHECKS_ENABLED || likely(condition) \
         ? (void)0                        \
         : process_check_failed((process), #condition, __FILE__, __LINE__))

_Noreturn void process_check_failed(const Process *process, const char *condition, const char *file,
                                    int line);
