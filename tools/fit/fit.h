/*
 * Fits costs and assumptions to measured cells, by simulating the cells' scenarios.
 *
 *     Fit fit = {.arena = arena, .workers = 2};
 *     fit_add_cost(&fit, &machine, "parse");
 *     VECTOR_ADD(arena, fit.cells) = (FitCell){"simple", scenario, "tps", {41000}};
 *     fit_run(&fit, error);                    then fit.solution has the answer
 *
 * Every trial keeps each scenario's seed, so two trials differ by their parameters and not by their
 * workload. The result does not depend on the number of workers.
 */
#pragma once

#include "tools/fit/least_squares.h"
#include "tools/input/machine/machine.h"
#include "tools/runner/runner.h"

#include <stdio.h>

/* A scenario key that is set to `factor` times its parameter. */
typedef struct FitTarget {
    const char *key; /* as --set takes it */
    Dimension dimension;
    double factor;
    const CostDefinition *cost; /* if the key is a cost */
} FitTarget;

typedef struct FitParameter {
    const char *name;
    Unknown unknown;
    Dimension dimension;
    VECTOR(FitTarget) targets; /* a cost that several parameters set gets their product */

} FitParameter;

typedef struct FitCell {
    const char *name;
    const Node *scenario; /* without a sweep; cells with equal ones share their simulations */
    const char *metric;
    Observation measured;
    /* Optional, in place of the metric: for a figure that is derived, or lies on the timeline. */
    double (*read)(const Outcome *outcome, const void *context);
    const void *context;
} FitCell;

typedef struct Fit {
    Arena *arena;
    VECTOR(FitParameter) parameters;
    VECTOR(FitCell) cells;
    int workers;
    PlanRunner runner;         /* optional; without it, no run is stored */
    int max_steps;             /* 0 for the solver's default */
    FILE *progress;            /* gets a line for each step; may be NULL */
    double seconds_for_slopes; /* as in LeastSquares */
    Solution solution;
} Fit;

/* Each returns the parameter, which may be changed until the next is added. */

/* Within its physical range, starting from the machine's value. NULL if there is no such cost. */
FitParameter *fit_add_cost(Fit *fit, const MachineProfile *machine, const char *name);

/*
 * One factor, starting at 1, for several of the machine's costs: for those that no cell tells
 * apart, or a processor's speed. Each cost stops at the end of its own range. `names` ends with
 * NULL. Returns NULL if one is no cost. Add it after any fit_add_cost for the same costs.
 */
FitParameter *fit_add_cost_factor(Fit *fit, const MachineProfile *machine, const char *name,
                                  const char *const *names);

/* Any numeric key. Values are in nanoseconds or bytes, or bare with DIMENSION_NONE. */
FitParameter *fit_add_key(Fit *fit, const char *key, Dimension dimension, Unknown unknown);

/* One point of a plan as a cell's scenario, which lasts as long as `arena`. */
const Node *fit_scenario(Arena *arena, Plan *plan, int position, Error *error);

bool fit_run(Fit *fit, Error *error);

/* The cost as fitted; NAN if no parameter sets it. */
double fit_cost(const Fit *fit, const CostDefinition *cost);

/* Each parameter with its interval or why it has none, and each cell against its simulation. */
void fit_print(const Fit *fit, FILE *out);

/* "95% interval 4.1us to 5.3us", or that the cells do not determine the parameter. */
const char *fit_verdict(const Fit *fit, int parameter);
