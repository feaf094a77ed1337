/*
 * Least squares for a model that is slow and noisy, on GSL's Levenberg-Marquardt solver.
 *
 * Unknowns and observations are both compared by their logarithms, so 10% counts alike everywhere.
 * Slopes come from wide differences, which the noise cannot swamp. A weak prior holds an unknown
 * near its start where the observations say nothing about it. Nothing here is random.
 */
#pragma once

#include "sim/arena.h"
#include "sim/error.h"

typedef struct Unknown {
    double start, low, high;
    double prior_factor; /* the start is trusted to within this factor; 0 for 3 */
    bool whole;          /* otherwise values are rounded to four significant digits */
} Unknown;

typedef struct Observation {
    double value;     /* above 0 */
    double tolerance; /* its standard error as a share, the model's included but not its noise; 0
                         for 5% */
} Observation;

typedef struct Prediction {
    double value;      /* NAN if the model failed there; the search then keeps away */
    double half_width; /* of its 95% interval; 0 if it has no noise */
} Prediction;

/* One setting of the unknowns. */
typedef struct Trial {
    const double *values;
    const bool *wanted;      /* for each observation; the others may be left out */
    Prediction *predictions; /* for the model to fill in */
} Trial;

typedef struct LeastSquares {
    const Unknown *unknowns;
    int unknown_count;
    const Observation *observations;
    int observation_count;
    int max_steps; /* 0 for 12 */

    void *context;
    /* Trials come in batches, so that the model can run them side by side. */
    bool (*predict)(void *context, const Trial *trials, int count, Error *error);
    /* Optional. `misfit` is the root mean square of log(predicted / observed); step 0 is the start.
     */
    void (*stepped)(void *context, int step, double misfit);
    /* If above 0, slopes that would take the search past this time are not measured again. */
    double seconds_for_slopes;
} LeastSquares;

typedef struct Estimate {
    double value;
    double low, high; /* its 95% interval */
    bool determined;  /* the observations at least halve the prior's width */
    bool at_bound;    /* they would take it further */
} Estimate;

typedef struct Solution {
    Estimate *estimates;     /* for each unknown */
    Prediction *predictions; /* for each observation, at those estimates */
    double misfit;
    int steps;
    bool converged; /* otherwise it ran out of steps */
} Solution;

/* There must be at least one unknown and one observation. The solution's arrays are in `arena`. */
bool least_squares_solve(Arena *arena, const LeastSquares *problem, Solution *solution,
                         Error *error);
