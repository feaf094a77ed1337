/*
 * The joint fit's arithmetic, on a model that is taken to be linear in the logarithms.
 *
 * A table counts by its level, by its shape and by its gains, as far as its source allows each.
 * The loss is Cauchy's, so a table that a missing mechanism spoils cannot drag the others along.
 */
#pragma once

#include "tools/joint/evidence.h"

/* All as logarithms of a parameter's factor, whose prior is centred on 0. */
typedef struct Prior {
    double width, low, high;
} Prior;

typedef struct Linear {
    const Evidence *evidence;
    int parameters;
    const Prior *priors;
    const double *slopes;          /* by witness, and within it by parameter */
    const double *levels, *errors; /* where the witnesses were last simulated, and what that gave */
} Linear;

enum { NO_MACHINE = -1 };

/* The best levels without the witnesses of one machine. `widths`, if given, get their uncertainty.
 */
void linear_solve(const Linear *linear, int left_out, double *levels, double *widths);

/* What linear_solve minimises, at the levels that were simulated. */
double linear_loss(const Linear *linear);

/* The mean of these figures, which go by witness, over the table of one of them. */
double table_mean(const Evidence *evidence, int witness, const double *figures, int stride);
