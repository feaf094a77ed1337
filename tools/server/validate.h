/* Sets pgsim's predictions beside what a real server does with the same scenarios. */
#pragma once

#include "tools/input/scenario/plan.h"
#include "tools/server/installation.h"

#include <stdio.h>

/* One point of one scenario. */
typedef struct Check {
    const char *name;
    Plan *plan;
    int position;
    Outcome *predicted;
    VECTOR(Outcome *) measured;
} Check;

typedef struct Validation {
    Arena *arena;
    const Installations *installations;
    int repeats; /* of each real run */
    int workers;
    FILE *progress;
    VECTOR(Plan *) plans;
    VECTOR(Check) checks;
} Validation;

/* Simulates every point of the plans, and then measures each. */
bool validation_run(Validation *validation, Error *error);

/* A row for each point, then the median error and the misses. */
void validation_print(const Validation *validation, FILE *out);

/* Destroys the plans and the outcomes. */
void validation_release(Validation *validation);
