/* The published figures that the joint fit sees, and their simulation under any factors. */
#pragma once

#include "results/record/likely.h"
#include "tools/input/machine/machine.h"
#include "tools/runner/runner.h"
#include "tools/study/study.h"

typedef struct Witness {
    const Study *study;
    const Cell *cell;
    int machine;  /* cells from machines of one shape share a number */
    int baseline; /* its position, or -1 */
    const Node *scenario, *machine_keys;
    unsigned traits; /* of its scenario, and once it has been simulated of its run */
} Witness;

typedef struct Evidence {
    Arena *arena;
    Files *files;
    int workers;
    PlanRunner runner;
    VECTOR(Study *) studies;
    VECTOR(Witness) witnesses; /* study by study */
    Sentences machines;        /* each one's shape */
} Evidence;

/* Adds a study's `fit` cells if it has a `joint_fit`, or a table's throughputs. */
bool evidence_add(Evidence *evidence, const char *study, Error *error);
void evidence_close(Evidence *evidence);

typedef struct Verdicts {
    double *errors; /* by witness: the logarithm of simulated over published */
    Regime *regimes;
} Verdicts;

/*
 * Simulates each witness with the factors at its position, which is a map as `machine.factors`
 * takes it. One with NULL there gets the error NAN.
 */
bool evidence_simulate(Evidence *evidence, const Node *const *factors, Verdicts *verdicts,
                       Error *error);

/* Whether the parameter can bear on the witness, by what it `needs` and the machine that it is on.
 */
bool evidence_depends(const Evidence *evidence, const Witness *witness, const Entry *parameter);
