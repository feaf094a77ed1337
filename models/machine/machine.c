#include "models/machine/machine.h"

#include <math.h>

Machine *machine_create(Arena *arena, Engine *engine, const MachineProfile *profile, uint64_t seed,
                        bool exact)
{
    Machine *machine = ARENA_NEW(arena, Machine);
    *machine = (Machine){
        .costs = profile->costs,
        .profile = profile,
        .arena = arena,
        .engine = engine,
        .stats = ARENA_NEW(arena, MachineStats),
        .seed = seed,
        .exact = exact,
        .cpus = ARENA_ARRAY(arena, Cpu, profile->threads),
        .threads_per_core = profile->threads / profile->cores,
        .threads_per_socket = profile->threads / profile->sockets,
        .last_preemption = -TIME_NEVER,
    };

    Core *cores = ARENA_ARRAY(arena, Core, profile->cores);
    for (int number = 0; number < profile->threads; number++) {
        Core *core = &cores[number / machine->threads_per_core];
        machine->cpus[number] = (Cpu){.core = core, .number = number};
        cpu_set_add(&machine->idle, number);
        if (number % machine->threads_per_core == 0) {
            *core = (Core){1, (int)(core - cores), .socket = number / machine->threads_per_socket};
            cpu_set_add(&machine->idle_cores, number);
        }
    }
    return machine;
}

Cpu *machine_spread_cpu(const Machine *machine, int n)
{
    const MachineProfile *profile = machine->profile;
    int socket = n % profile->sockets;
    int core_in_socket = n % profile->cores / profile->sockets;
    int thread_in_core = n % profile->threads / profile->cores;
    return &machine->cpus[socket * machine->threads_per_socket +
                          core_in_socket * machine->threads_per_core + thread_in_core];
}

Cpu *machine_remote_cpu(Machine *machine)
{
    Cpu *cpu = ARENA_NEW(machine->arena, Cpu);
    cpu->core = ARENA_NEW(machine->arena, Core);
    cpu->core->slowdown = 1;
    cpu->number = -1;
    return cpu;
}

static double blend(const Machine *machine, double structure_bytes, double cached, double uncached)
{
    double share_cached = fmin(1, machine->costs.cache_size / fmax(structure_bytes, 1));
    return share_cached * cached + (1 - share_cached) * uncached;
}

double machine_random_access_ns(const Machine *machine, double structure_bytes)
{
    const Costs *costs = &machine->costs;
    double share_in_core = fmin(1, costs->core_cache_size / fmax(structure_bytes, 1));

    return fmax(0, blend(machine, structure_bytes, costs->cache_access, costs->memory_access) -
                       share_in_core * costs->cache_access);
}

double machine_scan_line_ns(const Machine *machine, double structure_bytes)
{
    const Costs *costs = &machine->costs;
    return blend(machine, structure_bytes, costs->cache_scan_line, costs->memory_scan_line);
}

/* The first member in [from, to), or -1. */
static int first_in(const CpuSet *set, int from, int to)
{
    while (from < to) {
        uint64_t bits = set->words[from / 64] >> from % 64;
        if (bits) {
            from += __builtin_ctzll(bits);
            return from < to ? from : -1;
        }
        from += 64 - from % 64;
    }
    return -1;
}

/* The same, starting at `start` and wrapping round, so that no CPU is always the first choice. */
static int next_in(const CpuSet *set, int from, int start, int to)
{
    int found = first_in(set, start, to);
    return found >= 0 ? found : first_in(set, from, start);
}

Cpu *cpu_set_nearest(const Machine *machine, const CpuSet *set, const Cpu *cpu)
{
    if (set->count == 0)
        return NULL;
    int socket_start = cpu->core->socket * machine->threads_per_socket;
    int found = next_in(set, socket_start, cpu->number, socket_start + machine->threads_per_socket);
    if (found < 0)
        found = next_in(set, 0, cpu->number, machine->profile->threads);
    return &machine->cpus[found];
}
