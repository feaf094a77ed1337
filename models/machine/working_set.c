#include "models/machine/working_set.h"

#include <math.h>

static double share_lost_from_core(const Footprint *footprint, const Costs *costs, const Core *core)
{
    double others = core->loaded - footprint->core_loaded;

    return footprint->core == core ? gradual_share(others, costs->cache_processes) : 1;
}

/* Those that ran twice meanwhile went through the same memory again. */
static double share_lost_from_socket(const Footprint *footprint, const Machine *machine,
                                     const Core *core)
{
    if (!footprint->core || footprint->core->socket != core->socket)
        return 1;

    double others =
        fmin(machine->loaded - footprint->machine_loaded, machine->footprints - footprint->size);
    double wanted = others * machine->costs.process_footprint;
    double room = machine->costs.cache_size * machine->profile->sockets;
    return gradual_share(wanted, room);
}

void working_set_init(WorkingSet *set, const Costs *costs)
{
    *set = (WorkingSet){.progress_per_ns = 1 / fmax(costs->refill_work, 1), .next = &set->only};
}

void working_set_begin_turn(WorkingSet *set, const Machine *machine, const Cpu *cpu)
{
    const Costs *costs = &machine->costs;
    const Footprint *footprint = set->current = set->next;

    set->progress = set->touched = 0;
    set->refill_ns = share_lost_from_core(footprint, costs, cpu->core) * costs->cache_refill;
    if (cpu->number >= 0)
        set->refill_ns +=
            share_lost_from_socket(footprint, machine, cpu->core) * costs->memory_refill;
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
