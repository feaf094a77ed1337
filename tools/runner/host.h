/* The machine and the binary that pgsim itself runs on. */
#pragma once

#include "sim/arena.h"

typedef struct HostMemory {
    int64_t limit;       /* the least of physical memory, the control group's limit and ulimit's */
    int64_t available;   /* as much of that as can be had now without swapping */
    const char *source;  /* of the limit, in words */
    const char *counter; /* the line of /proc/self/status that counts against it */
} HostMemory;

HostMemory host_memory(void);

/* Whether the process is about to reach the limit, or the host to run out of memory and swap. */
bool host_memory_is_short(const HostMemory *memory);

/* Differs between any two binaries that could give different results. */
const char *host_build_id(Arena *arena);
