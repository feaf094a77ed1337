#include "results/record/likely.h"

#include "results/record/text.h"

#include <math.h>
#include <string.h>

/* Backends that wait for less of their time than this are bound by the processors. */
#define BOUND_BY_WAITS 0.3
/* A queue is taken to be at most this full, so that its latency stays finite. */
#define FULLEST_QUEUE 0.99
#define KEEPING_UP 0.95

Regime regime_of(const Metrics *metrics, const char *server)
{
    double storage = metrics_value(metrics, "%swait.LWLock:WALWrite", server), waits = 0;

    foreach (const Metric, metric, *metrics) {
        const char *name =
            g_str_has_prefix(metric->name, server) ? metric->name + strlen(server) : "";

        storage += g_str_has_prefix(name, "wait.IO:") ? metric->value : 0;
        if (g_str_has_prefix(name, "wait.") && !strstr(name, "PgSleep"))
            waits += metric->value;
    }
    return waits < BOUND_BY_WAITS ? REGIME_CPU : 2 * storage > waits ? REGIME_STORAGE : REGIME_LOCK;
}

/* What a group's figures are multiplied by, at the low and the high end of their ranges. */
typedef struct Scales {
    double tps[2], latency[2];
    double transactions;
} Scales;

/*
 * Clients without a rate follow the server's speed, except while they pause. Those that keep up
 * with one have that throughput until the server is saturated, and a latency that grows as in any
 * queue before that.
 */
static Scales scales_of(const Metrics *metrics, const RunGroup *group, const ModelErrors *errors)
{
    const char *server = group->on_standby ? "standby." : "";
    double count = metrics_value(metrics, "group.%s.transactions", group->name);
    double tps = metrics_value(metrics, "group.%s.tps", group->name);
    double serving_ms = metrics_value(metrics, "group.%s.latency_avg_ms", group->name) -
                        metrics_value(metrics, "group.%s.lag_avg_ms", group->name);
    double paused_ms =
        1000 * metrics_value(metrics, "group.%s.paused_seconds", group->name) / count;
    double busy = metrics_value(metrics, "%scpu_busy", server);
    double factor = errors->speed[regime_of(metrics, server)];
    double open = fmax(1 - paused_ms / serving_ms, busy);
    double slow = 1 - open + open * factor, fast = 1 - open + open / factor;

    if (group->rate <= 0 || tps < KEEPING_UP * group->rate -
                                      3 * sqrt(tps / metrics_value(metrics, "simulated_seconds"))) {
        double most = group->rate > 0 && tps > 0 ? fmax(group->rate / tps, 1) : INFINITY;
        return (Scales){{1 / slow, fmin(1 / fast, most)}, {fast, slow}, count};
    }

    /* The fuller of two queues counts: that for the CPUs, and that for the connections. */
    double occupied = tps * serving_ms / 1000 / group->clients;
    double load = fmin(fmax(busy, occupied), FULLEST_QUEUE);
    double heavy = fmax(busy * factor, occupied * slow);
    double light = fmin(fmax(busy / factor, occupied * fast), load);
    return (Scales){
        {fmin(1, 1 / heavy), 1},
        {(1 - load) / (1 - light) * fast, (1 - load) / (1 - fmin(heavy, FULLEST_QUEUE)) * slow},
        count};
}

/* The scales of several groups are their means, weighted by their transactions. */
static void merge(Scales *whole, Scales own)
{
    whole->transactions += own.transactions;
    for (int end = 0; end < 2 && own.transactions > 0; end++) {
        double weight = own.transactions / whole->transactions;

        whole->tps[end] += (own.tps[end] - whole->tps[end]) * weight;
        whole->latency[end] += (own.latency[end] - whole->latency[end]) * weight;
    }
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
    double factor = errors->speed[regime_of(&outcome->metrics, "")];
    Scales whole = {0}, standby = {0};

    foreach (const RunGroup, group, run->groups) {
        Scales own = scales_of(&outcome->metrics, group, errors);

        add_ranges(outcome, arena_printf(run->arena, "group.%s.", group->name), own);
        merge(&whole, own);
        if (group->on_standby)
            merge(&standby, own);
    }
    add_ranges(outcome, "", whole);
    add_ranges(outcome, "standby.", standby);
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

double likely_gain_error(const Metrics *a, const Metrics *b, const char *name, bool same_machine)
{
    double range[2];
    if (!likely_range(a, name, range) || !likely_range(b, name, range))
        return NAN;

    double value = metrics_value(b, "%s", name);
    double gain = fabs(log(value / metrics_value(a, "%s", name)));
    if (!same_machine)
        return fmax(range[1] / value, value / range[0]);
    return exp(fmax(metrics_value(b, "model_error.gain"),
                    gain * metrics_value(b, "model_error.gain_share")));
}
