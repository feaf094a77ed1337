/* A bare server instance on which a test runs a few processes of its own. */
#pragma once

#include "models/config/release.h"
#include "models/locks/proc.h"

/* What a test may change before it calls rig_start. */
typedef struct Rig {
    Arena *arena;
    Mechanisms mechanisms;
    Settings settings;
    MachineProfile profile;
    bool exact;
    Error error;
    Instance *instance; /* set by rig_start */
    int unfinished;
} Rig;

/*
 * That release's switches, each setting's fallback value, exact order, and a machine of 16 cores on
 * which everything is free: a test sets the costs that it is about, and can then work times out.
 */
void rig_init(Rig *rig, const char *release);

/* Gives atomics, cache lines, switches and wake-ups plausible costs, so that processes interleave.
 */
void rig_set_processor_costs(Rig *rig);

Instance *rig_start(Rig *rig);

typedef void RigMain(Proc *self, void *argument);

Proc *rig_spawn(Rig *rig, Time start, RigMain *main, void *argument);

/* Runs until every spawned process has returned, and fails the test if one never does. */
void rig_run(Rig *rig);

void rig_destroy(Rig *rig);
