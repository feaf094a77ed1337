#include "tools/server/probes/probe.h"

#include <gsl/gsl_statistics_double.h>
#include <time.h>

Time probe_clock(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

double probe_median(double *values, int count)
{
    return gsl_stats_median(values, 1, count);
}

double probe_time(ProbeStep *step, void *context, int count)
{
    double times[PROBE_BATCHES];

    for (int i = 0; i < PROBE_BATCHES; i++) {
        Time start = probe_clock();
        step(context, count);
        times[i] = (double)(probe_clock() - start) / count;
    }
    return gsl_stats_select(times, 1, PROBE_BATCHES, PROBE_BATCHES / 4);
}
