/* A machine profile: the hardware's shape, and what each step costs on it. */
#pragma once

#include "models/machine/costs.h"
#include "sim/base.h"

enum { MAX_HARDWARE_THREADS = 4096 };

typedef struct MachineProfile {
    const char *name;
    /* Each counts the whole machine. Cores divide evenly among sockets, and threads among cores. */
    int sockets, cores, threads;
    int64_t memory_bytes;
    bool tmpfs; /* the data directory is in memory: no device, no write-back, and fsync is free */
    Costs costs;
} MachineProfile;
