/*
 * Searches for the most traffic that meets a goal: first for the scenario as it is, and then for
 * all the cures side by side. Each round of probes is one sweep. What is probed depends only on the
 * rounds before, so a search that is run again finds its runs in the store.
 */
#pragma once

#include "tools/capacity/cures.h"
#include "tools/capacity/findings.h"
#include "tools/runner/runner.h"

typedef struct Hunt {
    /* From the caller. */
    Findings *findings; /* with its goal */
    Place goal_place;
    Cures own_cures;
    bool usual_cures;
    PlanRunner runner;

    Sweep sweep; /* of all the probes so far, in the order in which they were made */
    VECTOR(Run *) runs;
} Hunt;

/* The plan must have one point, and outlive the hunt. After a failure the findings still hold. */
bool hunt_run(Hunt *hunt, Plan *plan, Error *error);
