#include "results/record/run.h"

int sweep_size(const Sweep *sweep)
{
    int size = 1;
    for (int axis = 0; axis < sweep->axes.count; axis++)
        size *= sweep->axes.items[axis].values.count;
    return size;
}

int sweep_value_index(const Sweep *sweep, int position, int axis)
{
    for (int later = sweep->axes.count - 1; later > axis; later--)
        position /= sweep->axes.items[later].values.count;
    return position % sweep->axes.items[axis].values.count;
}

const AxisValue *sweep_value(const Sweep *sweep, int position, int axis)
{
    return &sweep->axes.items[axis].values.items[sweep_value_index(sweep, position, axis)];
}

Run *run_create(const Sweep *sweep, int position)
{
    Arena *arena = arena_create();
    Run *run = ARENA_NEW(arena, Run);
    *run = (Run){.arena = arena, .sweep = sweep, .position = position, .repeats = 1};
    run->reuse_key = run->scenario = run->release = run->machine = "";
    return run;
}

void run_destroy(Run *run)
{
    if (!run)
        return;
    outcome_destroy(run->outcome);
    arena_destroy(run->arena);
}
