#include "sim/engine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Boost.Context's switch. Its header is C++, but these have C linkage. */
typedef struct Transfer {
    void *context; /* of the process that was left */
    void *data;
} Transfer;

Transfer jump_fcontext(void *to, void *data);
Transfer ontop_fcontext(void *to, void *data, Transfer (*first)(Transfer));
void *make_fcontext(void *stack_top, size_t stack_bytes, void (*entry)(Transfer));

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
enum { STACK_BYTES = 1024 * 1024 };
#else
enum { STACK_BYTES = 64 * 1024 };
#endif

/*
 * Stacks come from slabs and end in a canary: a guard page for each would exhaust the kernel's
 * mappings. They lie a little more than STACK_BYTES apart, so that their tops do not all compete
 * for the same sets of the host's cache.
 */
enum { STACKS_PER_SLAB = 256, STACK_STRIDE = STACK_BYTES + 9 * 64 };
static const uint64_t CANARY = 0x70677369ca11ab1e;

static void announce_switch(const Process *to)
{
#ifdef __SANITIZE_ADDRESS__
    const Engine *engine = to->engine;
    static _Thread_local void *unused_fake_stack;
    __sanitizer_start_switch_fiber(&unused_fake_stack, to->stack,
                                   to == &engine->host ? engine->host_stack_bytes : STACK_BYTES);
#else
    (void)to;
#endif
}

/* Runs on the stack of the process that resumes. */
static Transfer finish_switch(Transfer transfer)
{
    Process *from = transfer.data;
    from->context = transfer.context;
#ifdef __SANITIZE_ADDRESS__
    const void *stack;
    size_t bytes;
    __sanitizer_finish_switch_fiber(NULL, &stack, &bytes);
    if (from == &from->engine->host) {
        from->stack = (char *)stack;
        from->engine->host_stack_bytes = bytes;
    }
#endif
    return transfer;
}

/*
 * jump_fcontext resumes with a jump, which leaves the host's return predictor one call out of step,
 * so that every return after it is mispredicted. ontop_fcontext resumes with finish_switch's
 * return.
 */
static inline void switch_to(Process *self, Process *next)
{
    announce_switch(next);
    if (likely(next->started)) {
        ontop_fcontext(next->context, self, finish_switch);
    } else {
        self->engine->starting = next;
        jump_fcontext(next->context, self);
    }
}

static Process *first_due(Engine *engine)
{
    return CONTAINER_OF(event_queue_first(&engine->queue), Process, event);
}

void process_suspend(Process *self)
{
    Engine *engine = self->engine;
    Process *next = &engine->host;

    if (event_queue_first_time(&engine->queue) < EVENT_HORIZON) {
        next = first_due(engine);
        event_queue_remove(&engine->queue, &next->event);
    }
    if (next != self)
        switch_to(self, next);
}

void process_yield(Process *self)
{
    Engine *engine = self->engine;
    if (unlikely(self->now >= EVENT_HORIZON)) {
        process_suspend(self);
        return;
    }
    Process *next = first_due(engine);
    event_queue_replace(&engine->queue, &next->event, &self->event, self->now);
    switch_to(self, next);
}

static void process_entry(Transfer transfer)
{
    const Process *from = finish_switch(transfer).data;
    Process *self = from->engine->starting;
    self->started = true;
    self->main(self->argument);
    for (;;)
        process_suspend(self);
}

static char *take_stack(Engine *engine)
{
    if (engine->free_stack_count == 0) {
        engine->free_stacks = arena_alloc(engine->arena, (size_t)STACKS_PER_SLAB * STACK_STRIDE);
        engine->free_stack_count = STACKS_PER_SLAB;
    }
    char *stack = engine->free_stacks;
    engine->free_stacks += STACK_STRIDE;
    engine->free_stack_count--;
    memcpy(stack, &CANARY, sizeof CANARY);
    return stack;
}

void process_init(Process *process, Engine *engine, ProcessMain *main, void *argument)
{
    char *stack = take_stack(engine);
    *process = (Process){
        .event.slot = -1,
        .engine = engine,
        .context = make_fcontext(stack + STACK_BYTES, STACK_BYTES, process_entry),
        .stack = stack,
        .main = main,
        .argument = argument,
        .number = engine->processes.count,
    };
    VECTOR_ADD(engine->arena, engine->processes) = process;
}

Engine *engine_create(Arena *arena, Time lookahead)
{
    Engine *engine = ARENA_NEW(arena, Engine);
    engine->arena = arena;
    engine->lookahead = lookahead;
    engine->host = (Process){.event.slot = -1, .engine = engine, .started = true};
    event_queue_init(&engine->queue, arena);
    return engine;
}

void engine_run(Engine *engine)
{
    process_suspend(&engine->host);

    for (int i = 0; i < engine->processes.count; i++) {
        const Process *process = engine->processes.items[i];
        if (memcmp(process->stack, &CANARY, sizeof CANARY) != 0)
            process_check_failed(process, "its stack did not overflow", __FILE__, __LINE__);
    }
}

void engine_stop(Process *self)
{
    self->engine->stopped = true;
    switch_to(self, &self->engine->host);
    abort();
}

void process_check_failed(const Process *process, const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: check failed in process %d at %" PRId64 " ns: %s\n", file, line,
            process->number, process->now, condition);
    abort();
}

typedef struct Call {
    ProcessMain *function;
    void *argument;
} Call;

static void call_and_return(Transfer transfer)
{
    const Call *call = transfer.data;
    call->function(call->argument);
    jump_fcontext(transfer.context, NULL);
}

void call_on_large_stack(Arena *scratch, ProcessMain *function, void *argument)
{
    enum { LARGE_STACK_BYTES = 1024 * 1024 };

    if (STACK_BYTES >= (int)LARGE_STACK_BYTES) {
        function(argument);
        return;
    }
    char *stack = arena_alloc(scratch, LARGE_STACK_BYTES);
    jump_fcontext(make_fcontext(stack + LARGE_STACK_BYTES, LARGE_STACK_BYTES, call_and_return),
                  &(Call){function, argument});
}
