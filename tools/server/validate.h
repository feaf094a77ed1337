/* Sets pgsim's predictions beside what a real server does with the same scenarios. */
#pragma once

#include "tools/input/scenario/plan.h"
#include "tools/server/measure.h"

#include <stdio.h>

/* One point of one scenario. */
typedef struct Check {
    const char *name;
    Plan *plan;
    int position;
    Outcome *predicted;
    VECTOR(Outcome *) measured;
    Error failure; /* of a real run; the other checks go on without this one */
} Check;

typedef struct Validation {
    Arena *arena;
    const Installations *installations;
    int repeats; /* of each real run */
    int workers;
    FILE *progress;
    VECTOR(Plan *) plans;
    VECTOR(Check) checks;
    Cluster *cluster; /* while real runs are under way */
    int runs_done;
} Validation;

/* Simulates every point of the plans, which may be the same ones again for another machine. */
bool validation_predict(Validation *validation, Error *error);
void validation_forget_plans(Validation *validation);

/* After that: goes on with the real runs, until that share of them is done. */
bool validation_measure(Validation *validation, double share, Error *error);

/* A row for each point, then the median error and the misses. */
void validation_print(const Validation *validation, FILE *out);

/* Destroys the plans and the outcomes. */
void validation_release(Validation *validation);
