/*
 * Guesses how each relation's accesses are spread over its pages, which no statistic shows.
 *
 * All relations share one clock hand. Given the time of its revolution, a relation's misses say how
 * skewed it must be; and that time is the one at which they all just fill the pool. The shape of
 * the skew is taken as log-normal.
 */
#pragma once

#include "tools/capture/observe.h"

/* Accesses spread evenly over the hottest `pages` of a relation. */
typedef struct Tier {
    double pages, accesses;
} Tier;

/* How one relation was used. Its tiers overlap: each takes in the ones before. */
typedef struct Usage {
    const ObservedRelation *relation;
    VECTOR(Tier) tiers;
    double scanned; /* accesses by sequential scans that go through a ring */
} Usage;

/* One for each relation. The tiers and `scanned` add up to its hits and reads. */
Usage *skew_guess(const Observed *observed);

/* If not, the server shows little of what a smaller pool would do. */
bool skew_pool_turns_over(const Observed *observed);
