#include "models/machine/working_set.h"

#include <math.h>

void working_set_init(WorkingSet *set, const Costs *costs)
{
    *set = (WorkingSet){.progress_per_ns = 1 / fmax(costs->refill_work, 1), .next = &set->only};
}

void working_set_begin_turn(WorkingSet *set, const Machine *machine, const Cpu *cpu)
{
    const Costs *costs = &machine->costs;
    const Footprint *footprint = set->current = set->next;
    const Core *core = cpu->core;

    /* The share of the footprint that has left the core's private caches. */
    double lost = 1;
    if (footprint->core == core)
        lost = gradual_share(core->loaded - footprint->core_loaded, costs->cache_processes);
    set->refill_ns = lost * costs->cache_refill;
    set->progress = set->touched = 0;
    if (cpu->number < 0)
        return;

    /* The same for the last-level cache. Others that ran twice meanwhile loaded nothing new. */
    lost = 1;
    if (footprint->core && footprint->core->domain == core->domain) {
        double others = fmin(machine->loaded - footprint->machine_loaded,
                             machine->footprints - footprint->size);
        lost =
            gradual_share(others * costs->process_footprint, costs->cache_size * machine->domains);
    }
    set->refill_ns += lost * costs->memory_refill;
}

void working_set_end_turn(WorkingSet *set, Machine *machine, const Cpu *cpu)
{
    Footprint *footprint = set->current;
    double touched = set->touched;
    double growth = touched > footprint->size ? touched - footprint->size : 0;

    cpu->core->loaded += touched;
    if (cpu->number >= 0) {
        machine->loaded += touched;
        machine->footprints += growth;
    }
    *footprint =
        (Footprint){footprint->size + growth, cpu->core, cpu->core->loaded, machine->loaded};
}
