/* lock.h's model on pgsim's engine alone, in exact order. */
#include "bench/lock.h"
#include "sim/engine.h"

typedef struct Worker Worker;

typedef struct Lock {
    LockModel model;
    bool held;
    Worker *first, *last;
} Lock;

struct Worker {
    Process process;
    Lock *lock;
    Worker *next;
};

static void acquire(Worker *self, Lock *lock)
{
    if (lock->held) {
        self->next = NULL;
        *(lock->first ? &lock->last->next : &lock->first) = self;
        lock->last = self;
        process_suspend(&self->process);
    }
    lock->held = true;
}

static void release(const Worker *self, Lock *lock)
{
    Worker *next = lock->first;
    lock->held = next != NULL;
    if (next) {
        lock->first = next->next;
        process_schedule(&next->process, self->process.now);
    }
}

static void work(void *argument)
{
    Worker *self = argument;
    Process *process = &self->process;
    LockModel *model = &self->lock->model;

    while (model_goes_on(model)) {
        process_wait_until(process, process->now + (Time)model_think_ns(model));
        acquire(self, self->lock);
        process_wait_until(process,
                           process->now + (Time)model_hold_ns(model, (double)process->now));
        release(self, self->lock);
    }
}

int main(int count, char **arguments)
{
    Lock lock = {model_from_arguments(count, arguments), .held = false};
    Arena *arena = arena_create();
    Engine *engine = engine_create(arena, 0);

    for (int i = 0; i < lock.model.processes; i++) {
        Worker *worker = ARENA_NEW(arena, Worker);
        worker->lock = &lock;
        process_init(&worker->process, engine, work, worker);
        process_schedule(&worker->process, 0);
    }
    clock_t began = clock();
    engine_run(engine);
    model_report(&lock.model, began);
    arena_destroy(arena);
    return 0;
}
