/*
 * The machine: sockets, last-level caches, cores, hardware threads (CPUs), and the tasks that run
 * on them. A socket has one last-level cache, or one for each of its chiplets.
 */
#pragma once

#include "models/config/stats.h"
#include "models/machine/profile.h"
#include "models/machine/trace.h"
#include "sim/engine.h"
#include "sim/random.h"

enum { CACHE_LINE_BYTES = 64 };

typedef struct Machine Machine;
typedef struct Task Task;

/* The cores that share a last-level cache. Linux looks for an idle CPU only within one. */
typedef struct Domain {
    int number, first_cpu, cpus;
    int residents; /* tasks that run here, or last did */
} Domain;

typedef struct Core {
    double slowdown; /* of each of its threads, given how many are busy, and its clock */
    int number, socket;
    Domain *domain;
    int busy_threads;
    Time last_busy;
    Time load_at;
    double loaded; /* footprints that have come into its private caches; idleness counts too */
} Core;

typedef struct Cpu {
    Core *core;
    int number; /* -1 on another machine */
    Task *running;
    Task *queue; /* runnable tasks, least vruntime first */
    int queued;
    Time min_vruntime;
    Time last_busy;
    bool busy;
    double load; /* the share of recent time in which it was busy, as of its core's `load_at` */
} Cpu;

/* One bit for each CPU. */
typedef struct CpuSet {
    int count;
    uint64_t words[MAX_HARDWARE_THREADS / 64];
} CpuSet;

/* The recent share of busy CPUs, by which the search for an idle one is limited. */
typedef struct IdleSearch {
    double load;
    Time reviewed_at, busy_ns;
} IdleSearch;

/* See network.h. */
typedef struct NetworkCard {
    Time free_at;
    double load; /* the recent share of its time in which it was busy */
} NetworkCard;

struct Machine {
    Costs costs;
    const MachineProfile *profile;
    Arena *arena;
    Engine *engine;
    MachineStats *stats;
    struct PageCache *page_cache; /* with the device below it; all servers here share them */
    Tracer tracer;
    uint64_t seed;
    bool exact; /* no process may run ahead of the others */

    /* CPUs are numbered socket by socket, and within one, core by core. */
    Cpu *cpus;
    int *spread; /* the cores' numbers, in the order of machine_spread_cpu */
    int threads_per_core, threads_per_socket, domains;
    /* The mean cost of taking a line from any other core, and from one of another domain. */
    double foreign_line_ns, far_line_ns;
    CpuSet idle;
    CpuSet idle_cores; /* the first CPU of each */
    CpuSet with_queue;
    IdleSearch idle_search;
    NetworkCard card;
    int tasks_placed, cpus_pinned;
    double loaded;     /* footprints that have come into any core's caches */
    double footprints; /* the sizes of all, added up */
    Time last_preemption;
};

/* For the engine of a run that is not exact: about one statement, so that most need no switch. */
#define TASK_LOOKAHEAD (50 * MICROSECOND)

/* The caller then gives it its page cache, which is of a later layer. */
Machine *machine_create(Arena *arena, Engine *engine, const MachineProfile *profile, uint64_t seed,
                        bool exact);

/* The n-th CPU of an order that goes round the domains, and round all cores before it repeats one.
 */
Cpu *machine_spread_cpu(const Machine *machine, int n);

/* A CPU of its own on some other machine. */
Cpu *machine_remote_cpu(Machine *machine);

/* The cost of a line's passing from one core to another, which may be the same. */
static inline double machine_transfer_ns(const Machine *machine, const Core *from, const Core *to)
{
    if (from->domain == to->domain)
        return from == to ? 0 : machine->costs.line_transfer;
    return from->socket == to->socket ? machine->costs.line_transfer_chiplet
                                      : machine->costs.line_transfer_remote;
}

/*
 * From 0 to 1 as `amount` passes `half`. Caches and idle states have limits, but not sharp ones:
 * other data passes through a cache, which does not evict in strict order of age, and the kernel
 * chooses a state by a guess of how long the CPU will be idle.
 */
static inline double gradual_share(double amount, double half)
{
    return amount > 0 ? amount * amount / (amount * amount + half * half) : 0;
}

static inline void cpu_set_add(CpuSet *set, int number)
{
    set->words[number / 64] |= (uint64_t)1 << number % 64;
    set->count++;
}

static inline void cpu_set_remove(CpuSet *set, int number)
{
    set->words[number / 64] &= ~((uint64_t)1 << number % 64);
    set->count--;
}

/* A member that is as near to `cpu` as any (its domain first, then its socket), or NULL if the set
 * is empty. */
Cpu *cpu_set_nearest(const Machine *machine, const CpuSet *set, const Cpu *cpu);
