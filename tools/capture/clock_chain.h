/*
 * What the clock sweep does with one page in the long run, if the page's accesses come at random
 * (Poisson) at `heat` for each revolution of the hand. Its usage count is then a Markov chain.
 *
 * This only serves to guess a workload from a server's counters. Predictions are simulated.
 */
#pragma once

#include "tools/capture/observe.h"

typedef struct PageFate {
    double resident;            /* the share of time that it is in the pool */
    double usage[USAGE_COUNTS]; /* that share, by usage count */
    double misses;              /* for each revolution */
} PageFate;

/* Above this heat a page is as good as never evicted. */
#define ALWAYS_RESIDENT_HEAT 8.0

PageFate clock_chain_fate(double heat);
