/*
 * Simulates scenarios inside the test's own process. `scenario` is YAML text, or the path of a
 * .yaml file from the top of the tree. Overrides are as for --set, and any error fails the test:
 *
 *     Outcome *outcome = SIMULATE(yaml, "postgres.version=13", "shared_buffers=16MB");
 */
#pragma once

#include "tests/support/metrics.h"
#include "tools/input/scenario/plan.h"

#define OVERRIDES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SIMULATE(...) scenario_simulate(OVERRIDES(__VA_ARGS__))
#define SIMULATE_SWEEP(...) scenario_simulate_sweep(OVERRIDES(__VA_ARGS__))

/* The scenario and then its overrides, ended by NULL. The caller destroys the outcome. */
Outcome *scenario_simulate(const char *const *words);

typedef struct Outcomes {
    Outcome **items; /* in sweep order */
    int count;
} Outcomes;

/* On all cores. */
Outcomes scenario_simulate_sweep(const char *const *words);
void outcomes_destroy(Outcomes outcomes);

/* Only reads; NULL after an error. YAML text is called test.yaml. `arena` must outlive the plan. */
Plan *scenario_plan(Arena *arena, const char *const *words, Error *error);
