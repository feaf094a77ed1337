#include "tools/server/probes/probe.h"

#include <gsl/gsl_statistics_double.h>
#include <time.h>

static Time read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

Time probe_clock(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

Time probe_cpu_clock(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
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
