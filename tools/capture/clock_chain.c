#include "tools/capture/clock_chain.h"

#include <math.h>

enum { MAX_USAGE_COUNT = 5 };

/*
 * starts[c] is how many revolutions of one stay in the pool begin at count c. A stay begins at 1,
 * and the count falls only by one at a time, in a revolution without a visit. So it falls from c as
 * often as it came to c or above from below, and it falls from 0, into eviction, once.
 */
double clock_chain_residency(double heat)
{
    double more_than[MAX_USAGE_COUNT], starts[MAX_USAGE_COUNT], stay = 0;

    if (heat > ALWAYS_RESIDENT_HEAT)
        return 1;

    double none = exp(-heat), exactly = none, tail = 1;
    for (int visits = 0; visits < MAX_USAGE_COUNT; visits++) {
        more_than[visits] = tail -= exactly;
        exactly *= heat / (visits + 1);
    }
    for (int count = 0; count < MAX_USAGE_COUNT; count++) {
        double arrivals = count <= 1;

        for (int below = 0; below < count; below++)
            arrivals += starts[below] * more_than[count - below];
        stay += starts[count] = arrivals / none;
    }
    /* Between stays the page is away until its next visit, 1 / heat on average. */
    return stay * heat / (stay * heat + 1);
}
