/*
 * Fits the factors of scenarios/hardware/parameters.yaml to all the evidence at once.
 *
 * It simulates every cell, and again with each parameter changed, which gives the slopes. It then
 * solves the linear problem and simulates the answer, a few times over. Last it solves the problem
 * without each machine in turn, and simulates that machine's cells with what the others gave.
 */
#pragma once

#include "tools/joint/linear.h"

#include <stdio.h>

typedef struct Joint {
    Evidence evidence;
    const Node *start; /* factors; NULL for the built-in fit's */
    int steps;
    FILE *progress;

    /* The results. Levels and widths go by parameter, as logarithms. */
    const Node *parameters;
    Prior *priors;
    double *levels, *widths;
    Verdicts fitted, left_out;
} Joint;

bool joint_run(Joint *joint, Error *error);
