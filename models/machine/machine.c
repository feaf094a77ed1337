#include "models/machine/machine.h"

/* A socket's cores are dealt out to its domains as evenly as they go. */
static void lay_out_cpus(Machine *machine)
{
    const MachineProfile *profile = machine->profile;
    int in_socket = profile->cores / profile->sockets, threads = machine->threads_per_core;
    int sharing = (int)machine->costs.cache_cores;
    int per_socket = sharing > 0 ? (int)divide_up(in_socket, sharing) : 1;

    machine->domains = profile->sockets * per_socket;
    Domain *domains = ARENA_ARRAY(machine->arena, Domain, machine->domains);
    Core *cores = ARENA_ARRAY(machine->arena, Core, profile->cores);
    for (int number = 0; number < profile->cores; number++) {
        Domain *domain = &domains[number * per_socket / in_socket];

        if (domain->cpus == 0)
            *domain = (Domain){(int)(domain - domains), .first_cpu = number * threads};
        domain->cpus += threads;
        cores[number] = (Core){1, number, number / in_socket, .domain = domain};
        cpu_set_add(&machine->idle_cores, number * threads);
    }
    for (int number = 0; number < profile->threads; number++) {
        machine->cpus[number] = (Cpu){.core = &cores[number / threads], .number = number};
        cpu_set_add(&machine->idle, number);
    }
    for (int round = 0, placed = 0; placed < profile->cores; round++)
        for (const Domain *domain = domains; domain < domains + machine->domains; domain++)
            if (round * threads < domain->cpus)
                machine->spread[placed++] = domain->first_cpu / threads + round;
}

static void price_transfers(Machine *machine)
{
    const Costs *costs = &machine->costs;
    double in_domain = 1.0 / machine->domains, in_socket = 1.0 / machine->profile->sockets;
    double far_ns = (in_socket - in_domain) * costs->line_transfer_chiplet +
                    (1 - in_socket) * costs->line_transfer_remote;

    machine->foreign_line_ns = in_domain * costs->line_transfer + far_ns;
    machine->far_line_ns = machine->domains > 1 ? far_ns / (1 - in_domain) : costs->line_transfer;
}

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
        .spread = ARENA_ARRAY(arena, int, profile->cores),
        .threads_per_core = profile->threads / profile->cores,
        .threads_per_socket = profile->threads / profile->sockets,
        .last_preemption = -TIME_NEVER,
    };
    lay_out_cpus(machine);
    price_transfers(machine);
    return machine;
}

Cpu *machine_spread_cpu(const Machine *machine, int n)
{
    const MachineProfile *profile = machine->profile;
    return &machine->cpus[machine->spread[n % profile->cores] * machine->threads_per_core +
                          n % profile->threads / profile->cores];
}

Cpu *machine_remote_cpu(Machine *machine)
{
    Cpu *cpu = ARENA_NEW(machine->arena, Cpu);
    cpu->core = ARENA_NEW(machine->arena, Core);
    cpu->core->slowdown = 1;
    cpu->core->domain = ARENA_NEW(machine->arena, Domain);
    cpu->number = -1;
    return cpu;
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
    const Domain *domain = cpu->core->domain;
    int socket_start = cpu->core->socket * machine->threads_per_socket;
    int found = next_in(set, domain->first_cpu, cpu->number, domain->first_cpu + domain->cpus);
    if (found < 0)
        found = next_in(set, socket_start, cpu->number, socket_start + machine->threads_per_socket);
    if (found < 0)
        found = next_in(set, 0, cpu->number, machine->profile->threads);
    return &machine->cpus[found];
}
