#include "models/machine/cpu_speed.h"

#include <math.h>

/* The governors sample the load about this often. */
#define LOAD_MEMORY (10.0 * MILLISECOND)

/* Brings the load of the core's CPUs up to date. The busiest of them sets the clock. */
static double governor_slowdown(const Machine *machine, Core *core, Time now)
{
    double lowest_clock = machine->costs.idle_slowdown;
    if (lowest_clock <= 1)
        return 1;

    double elapsed = (double)larger(now - core->load_at, 0);
    double weight = elapsed / (elapsed + LOAD_MEMORY);
    double highest = machine->costs.full_speed_load / lowest_clock;
    Cpu *threads = &machine->cpus[(size_t)core->number * machine->threads_per_core];

    for (Cpu *cpu = threads; cpu < threads + machine->threads_per_core; cpu++) {
        cpu->load += (cpu->busy - cpu->load) * weight;
        highest = fmax(highest, cpu->load);
    }
    core->load_at = larger(core->load_at, now);
    return fmax(machine->costs.full_speed_load / highest, 1);
}

void cpu_speed_update(Machine *machine, Cpu *cpu, int change, Time now)
{
    Core *core = cpu->core;
    int first_cpu = core->number * machine->threads_per_core;
    double governed = governor_slowdown(machine, core, now);

    if (core->busy_threads == 0)
        cpu_set_remove(&machine->idle_cores, first_cpu);
    core->busy_threads += change;
    cpu->busy = change >= 0;
    if (core->busy_threads == 0)
        cpu_set_add(&machine->idle_cores, first_cpu);

    /* The boost limits the governor's clock, and shrinks with each other core that is busy. */
    int cores = machine->profile->cores;
    int others_busy = cores - machine->idle_cores.count - 1;
    double clock = governed;
    if (machine->costs.all_cores_slowdown > 1 && others_busy > 0)
        clock =
            fmax(clock, 1 + (machine->costs.all_cores_slowdown - 1) * others_busy / (cores - 1));
    core->slowdown =
        clock * (1 + (machine->costs.smt_slowdown - 1) * larger(core->busy_threads - 1, 0));
}
