/*
 * How fast a core works, and how soon it wakes.
 *
 *   Threads    Each busy thread of a core slows the others.
 *   Governor   As under Linux's powersave and ondemand, each CPU asks for a clock in proportion to
 *              its recent load, and its core runs at the highest of its CPUs' requests.
 *   Boost      The highest clock falls as more of the machine's cores are busy.
 *   Idleness   The longer a core has been idle, the likelier it is in a deep state: slow to wake,
 *              and with empty private caches. A virtual CPU is then off its host's core, to like
 *              effect.
 *
 * A core's speed is looked at again when it changes hands, and at the end of each time slice.
 */
#pragma once

#include "models/machine/machine.h"

/* `change` is 1 as the CPU leaves idleness, -1 as it enters it, and 0 if it stays busy. */
void cpu_speed_update(Machine *machine, Cpu *cpu, int change, Time now);

static inline bool cpu_speed_drifts(const Machine *machine)
{
    return machine->costs.idle_slowdown > 1 || machine->costs.all_cores_slowdown > 1;
}

/* How long the CPU's core has been idle, over deep_idle_after. */
static inline double cpu_idleness(const Machine *machine, const Cpu *cpu, Time now)
{
    if (cpu->core->busy_threads > 0 || machine->costs.deep_idle_after <= 0)
        return 0;
    return (double)larger(now - cpu->core->last_busy, 0) / machine->costs.deep_idle_after;
}
