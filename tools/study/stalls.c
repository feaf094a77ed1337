#include "tools/study/stalls.h"

#include <glib.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* A line is stalled if it has less than this share of the rate between stalls. */
#define STALLED_SHARE 0.6

/* The upper quartile, as stalls may take up half of a run. */
static double unstalled_tps(const ProgressLines *lines)
{
    g_autofree double *rates = g_new(double, lines->count);

    for (int i = 0; i < lines->count; i++)
        rates[i] = lines->items[i].tps;
    gsl_sort(rates, 1, lines->count);
    return gsl_stats_quantile_from_sorted_data(rates, 1, lines->count, 0.75);
}

static double slowest_tps(const ProgressLines *lines)
{
    double slowest = INFINITY;

    for (int i = 0; i < lines->count; i++)
        slowest = fmin(slowest, lines->items[i].tps);
    return slowest;
}

/* The middle of the first stalled line, or the end of a run that has none. */
static double first_stall_seconds(const ProgressLines *lines)
{
    double limit = STALLED_SHARE * unstalled_tps(lines), start = 0;

    for (int i = 0; i < lines->count; i++) {
        if (lines->items[i].tps < limit)
            return (start + lines->items[i].end_seconds) / 2;
        start = lines->items[i].end_seconds;
    }
    return start;
}

static double count_stalls(const ProgressLines *lines)
{
    double limit = STALLED_SHARE * unstalled_tps(lines);
    int stalls = 0;

    for (int i = 0; i < lines->count; i++)
        stalls += lines->items[i].tps < limit && (i == 0 || lines->items[i - 1].tps >= limit);
    return stalls;
}

const StallFigure stall_figures[] = {
    {"unstalled_tps", unstalled_tps},
    {"slowest_tps", slowest_tps},
    {"first_stall_s", first_stall_seconds},
    {"stalls", count_stalls},
    {0},
};

ProgressLines progress_lines(Arena *arena, const Outcome *outcome)
{
    ProgressLines lines = {0};

    for (int i = 0; i < outcome->timeline.count; i++) {
        const TimelineEntry *entry = &outcome->timeline.items[i];
        VECTOR_ADD(arena, lines) =
            (ProgressLine){entry->end_seconds, metrics_value(&entry->metrics, "tps"),
                           metrics_value(&entry->metrics, "latency_avg_ms"),
                           metrics_value(&entry->metrics, "latency_stddev_ms")};
    }
    return lines;
}
