#include "tools/capture/clock_chain.h"

#include <math.h>

enum { TOP = USAGE_COUNTS - 1 };

/* Keeps the sums below finite, and clear of rounding. */
#define LEAST_HEAT 1e-6
#define MOST_HEAT 50.0

/* more_than[n] is the chance of more than n accesses in a revolution. */
static void poisson_tails(double heat, double *more_than)
{
    double exactly = exp(-heat), tail = -expm1(-heat);

    for (int n = 0; n <= TOP; n++) {
        more_than[n] = fmax(tail, 0);
        exactly *= heat / (n + 1);
        tail -= exactly;
    }
}

/*
 * visits[c] is how many revolutions of one stay in the pool begin at count c. A stay begins at 1,
 * and the count falls only by one at a time, in a revolution without an access. So it falls from c
 * as often as it came to c or above from below, and it falls from 0, into eviction, once.
 */
static void count_visits(double heat, const double *more_than, double *visits)
{
    for (int count = 0; count < TOP; count++) {
        double arrivals = count <= 1;

        for (int below = 0; below < count; below++)
            arrivals += visits[below] * more_than[count - below];
        visits[count] = arrivals * exp(heat);
    }
}

PageFate clock_chain_fate(double heat)
{
    double more_than[USAGE_COUNTS], visits[TOP], stay = 0;
    PageFate fate = {0};

    heat = fmin(fmax(heat, LEAST_HEAT), MOST_HEAT);
    poisson_tails(heat, more_than);
    count_visits(heat, more_than, visits);
    for (int count = 0; count < TOP; count++)
        stay += visits[count];
    fate.misses = 1 / (stay + 1 / heat);
    fate.resident = stay * fate.misses;

    /* A revolution spends more_than[n] / heat of its time between accesses n and n + 1. */
    fate.usage[TOP] = fate.resident;
    for (int count = 0; count < TOP; count++) {
        for (int start = 0; start <= count; start++)
            fate.usage[count] += visits[start] * fate.misses * more_than[count - start] / heat;
        fate.usage[TOP] -= fate.usage[count];
    }
    fate.usage[TOP] = fmax(fate.usage[TOP], 0);
    return fate;
}
