#include "results/record/likely.h"

#include "results/record/text.h"

#include <math.h>
#include <string.h>

/* Backends that wait for less of their time than this are bound by the processors. */
#define BOUND_BY_WAITS 0.3
/* A queue is taken to be at most this full, so that its latency stays finite. */
#define FULLEST_QUEUE 0.99
#define KEEPING_UP 0.95

Regime regime_of(const Metrics *metrics)
{
    double storage = metrics_value(metrics, "wait.LWLock:WALWrite"), waits = 0;

    foreach (const Metric, metric, *metrics) {
        storage += g_str_has_prefix(metric->name, "wait.IO:") ? metric->value : 0;
        if (g_str_has_prefix(metric->name, "wait.") && !strstr(metric->name, "PgSleep"))
            waits += metric->value;
    }
    return waits < BOUND_BY_WAITS ? REGIME_CPU : 2 * storage > waits ? REGIME_STORAGE : REGIME_LOCK;
}

/* What a group's figures are multiplied by on a server that is slower, and on one that is faster.
 */
typedef struct Scales {
    double tps[2], latency[2];
} Scales;

/*
 * Clients without a rate follow the server's speed. Those that keep up with one have that
 * throughput until the server is saturated, and a latency that grows as in any queue before that.
 */
static Scales scales_of(const Metrics *metrics, const RunGroup *group, double factor)
{
    double tps = metrics_value(metrics, "group.%s.tps", group->name);

    if (group->rate <= 0 || tps < KEEPING_UP * group->rate -
                                      3 * sqrt(tps / metrics_value(metrics, "simulated_seconds"))) {
        double most = group->rate > 0 && tps > 0 ? fmax(group->rate / tps, 1) : factor;
        return (Scales){{1 / factor, fmin(factor, most)}, {1 / factor, factor}};
    }

    double serving_ms = metrics_value(metrics, "group.%s.latency_avg_ms", group->name) -
                        metrics_value(metrics, "group.%s.lag_avg_ms", group->name);
    double load =
        fmax(metrics_value(metrics, "cpu_busy"), tps * serving_ms / 1000 / group->clients);
    load = fmin(load, FULLEST_QUEUE);
    return (Scales){{fmin(1, 1 / (load * factor)), 1},
                    {(1 - load) / (1 - load / factor) / factor,
                     (1 - load) / (1 - fmin(load * factor, FULLEST_QUEUE)) * factor}};
}

static void add_ranges(Outcome *outcome, const char *prefix, Scales scales)
{
    static const char *const names[] = {"tps", "latency_avg_ms", "latency_p50_ms", "latency_p95_ms",
                                        "latency_p99_ms"};

    for (int i = 0; i < LENGTH_OF(names); i++) {
        const Metric *metric = metrics_find(&outcome->metrics, "%s%s", prefix, names[i]);
        const double *scale = i == 0 ? scales.tps : scales.latency;
        double value = metric ? metric->value : NAN;

        if (!isfinite(value))
            continue;
        outcome_add(outcome, value * scale[0], "model_low.%s%s", prefix, names[i]);
        outcome_add(outcome, value * scale[1], "model_high.%s%s", prefix, names[i]);
    }
}

void likely_add(Run *run, const ModelErrors *errors)
{
    Outcome *outcome = run->outcome;
    double factor = errors->speed[regime_of(&outcome->metrics)], all = 0;
    Scales whole = {0};

    /* The whole run's scales are the groups', weighted by their transactions. */
    foreach (const RunGroup, group, run->groups) {
        double count = metrics_value(&outcome->metrics, "group.%s.transactions", group->name);
        Scales own = scales_of(&outcome->metrics, group, factor);

        add_ranges(outcome, arena_printf(run->arena, "group.%s.", group->name), own);
        all += count;
        for (int end = 0; end < 2 && count > 0; end++) {
            whole.tps[end] += (own.tps[end] - whole.tps[end]) * count / all;
            whole.latency[end] += (own.latency[end] - whole.latency[end]) * count / all;
        }
    }
    add_ranges(outcome, "", whole);
    outcome_add(outcome, 1 / factor, "model_error.low");
    outcome_add(outcome, factor, "model_error.high");
    outcome_add(outcome, errors->small_gain, "model_error.gain");
    outcome_add(outcome, errors->share_of_gain, "model_error.gain_share");
}

bool likely_is_metric(const char *name)
{
    return g_str_has_prefix(name, "model_");
}

bool likely_range(const Metrics *metrics, const char *name, double range[2])
{
    range[0] = metrics_value(metrics, "model_low.%s", name);
    range[1] = metrics_value(metrics, "model_high.%s", name);
    return metrics_find(metrics, "model_low.%s", name) != NULL;
}

double likely_gain_error(const Metrics *a, const Metrics *b, const char *name)
{
    double range[2];
    if (!likely_range(a, name, range) || !likely_range(b, name, range))
        return NAN;

    double gain = fabs(log(metrics_value(b, "%s", name) / metrics_value(a, "%s", name)));
    return exp(fmax(metrics_value(b, "model_error.gain"),
                    gain * metrics_value(b, "model_error.gain_share")));
}
