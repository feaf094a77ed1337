/* How well a run knows a mean, and where its warm-up ends. */
#pragma once

#include "sim/base.h"

/* Half the width of the 95% interval for the mean of independent values; NAN if under two. */
double estimate_half_width(const double *values, int count);

/*
 * The same for the ratio sum(amounts) / sum(bases) over consecutive stretches of one run, such as
 * transactions over seconds. Neighbours are correlated, so they are joined into 32, 16 and 8
 * batches, and into 4 if those still are. A slow swing can hide at any one of these lengths, so
 * the widest interval counts. NAN if there are under two stretches.
 */
double estimate_batch_half_width(const double *amounts, const double *bases, int count);

/*
 * How many leading values of a series are warm-up, by White's marginal standard error rule (MSER).
 * Returns -1 if the best cut lies in the second half, or there are under five values: the series
 * has not settled yet.
 */
int estimate_warm_up(const double *values, int count);
