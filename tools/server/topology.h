/* This host's processors, from hwloc, and its kernel's counters and settings. */
#pragma once

#include "models/machine/profile.h"
#include "sim/arena.h"

#include <sched.h>
#include <sys/types.h>

/* Of the CPUs that pgsim is allowed to use. */
typedef struct Topology {
    const char *processor;
    int sockets, cores, threads;
    int64_t memory_bytes;
    int64_t cache_bytes; /* the last level's; 0 if unknown */
    int cache_cores;     /* that share it, if they are not all of a socket's; or else 0 */
    /* A CPU, and another in each relation to it; -1 if there is none. */
    int home, same_core, same_socket, other_chiplet, other_socket;
    cpu_set_t other_cores; /* one CPU of each but the home's */
} Topology;

/* An uneven set of CPUs is rounded down to a shape that a profile can have. */
Topology topology_read(Arena *arena);

/* Gives a profile this host's shape. */
void topology_apply(const Topology *topology, MachineProfile *machine);

/* The n-th CPU that pgsim may use, going round if there are fewer. */
int topology_allowed_cpu(int n);
/* A process, or with 0 the calling thread. Sets errno on failure. */
bool topology_pin(pid_t process, int cpu);

typedef struct CpuTicks {
    double busy, all;
    double switches;
} CpuTicks;

CpuTicks topology_cpu_ticks(void);

/* The number that a file starts with, or NAN. */
double kernel_number(const char *path_format, ...) PRINTF_LIKE(1, 2);
