#include "results/record/meaning.h"

#include "results/record/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char WAIT_PREFIX[] = "wait.";

static const struct {
    const char *name, *title;
} titles[] = {
    {"tps", "transactions a second"},
    {"hit_ratio", "buffer hit ratio (%)"},
    {"cpu_busy", "CPUs busy (%)"},
    {"active_backends", "active backends"},
    {"latency_avg_ms", "average latency (ms)"},
    {"latency_stddev_ms", "latency's deviation (ms)"},
    {"latency_p50_ms", "median latency (ms)"},
    {"latency_p95_ms", "95th percentile latency (ms)"},
    {"latency_p99_ms", "99th percentile latency (ms)"},
    {"standby.tps", "standby's transactions a second"},
    {"standby.replay_lag_ms", "replay lag (ms)"},
    {"standby.replay_lag_max_ms", "longest replay lag (ms)"},
    {"standby.replay_lag_bytes", "replay lag (bytes)"},
};

bool metric_is_share(const char *name)
{
    name += g_str_has_prefix(name, "standby.") ? strlen("standby.") : 0;
    return activity_name(name) || g_str_equal(name, "hit_ratio") || g_str_equal(name, "cpu_busy");
}

const char *metric_title(Arena *arena, const char *name)
{
    for (int i = 0; i < LENGTH_OF(titles); i++)
        if (g_str_equal(name, titles[i].name))
            return titles[i].title;
    return activity_name(name)     ? arena_printf(arena, "%s (%%)", activity_name(name))
           : metric_is_share(name) ? arena_printf(arena, "%s (%%)", name)
                                   : name;
}

bool metric_interval(const Metric *metric, double *low, double *high)
{
    *low = metric->value - metric->half_width;
    *high = metric->value + metric->half_width;
    if (!isfinite(*low) || !isfinite(*high))
        return false;
    if (metric->value >= 0)
        *low = fmax(*low, 0);
    if (metric->value <= 1 && metric_is_share(metric->name))
        *high = fmin(*high, 1);
    return true;
}

bool activity_is_wait(const char *metric_name)
{
    return g_str_has_prefix(metric_name, WAIT_PREFIX);
}

const char *activity_name(const char *metric_name)
{
    if (activity_is_wait(metric_name))
        return metric_name + strlen(WAIT_PREFIX);
    if (g_str_equal(metric_name, "active.cpu"))
        return "CPU";
    return g_str_equal(metric_name, "active.run_queue") ? "run queue" : NULL;
}

static int by_falling_value(const void *left, const void *right)
{
    const Metric *a = left, *b = right;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return strcmp(a->name, b->name);
}

Metrics activities_ranked(Arena *arena, const Metrics *metrics)
{
    Metrics ranked = {0};
    for (int i = 0; i < metrics->count; i++)
        if (metrics->items[i].value > 0 && activity_name(metrics->items[i].name))
            VECTOR_ADD(arena, ranked) = metrics->items[i];
    if (ranked.count > 1)
        qsort(ranked.items, ranked.count, sizeof *ranked.items, by_falling_value);
    return ranked;
}

static bool path_ends_with(const char *path, const char *ending)
{
    size_t before = strlen(path) - strlen(ending);
    return g_str_has_suffix(path, ending) && (before == 0 || path[before - 1] == '.');
}

const char *axis_short_name(const Sweep *sweep, int axis)
{
    const char *name = sweep->axes.items[axis].name;
    for (int at = (int)strlen(name) - 1; at > 0; at--) {
        bool unique = name[at - 1] == '.';
        for (int other = 0; unique && other < sweep->axes.count; other++)
            unique = other == axis || !path_ends_with(sweep->axes.items[other].name, name + at);
        if (unique)
            return name + at;
    }
    return name;
}

const char *axis_label_append(Arena *arena, const char *list, const Sweep *sweep, int position,
                              int axis)
{
    const AxisValue *value = sweep_value(sweep, position, axis);
    const char *label = datum_label(arena, value->datum);
    /* "master" speaks for itself, but "on" and "lwlock" need the name of what they set. */
    bool is_name = value->datum.kind == DATUM_TEXT && isnan(value->quantity) &&
                   !strpbrk(sweep->axes.items[axis].name, "._") && !g_str_equal(label, "on") &&
                   !g_str_equal(label, "off");
    if (!is_name)
        label = arena_printf(arena, "%s=%s", axis_short_name(sweep, axis), label);
    return *list ? arena_printf(arena, "%s, %s", list, label) : label;
}

const char *point_label(Arena *arena, const Sweep *sweep, int position)
{
    const char *label = "";
    for (int axis = 0; axis < sweep->axes.count; axis++)
        label = axis_label_append(arena, label, sweep, position, axis);
    return label;
}

const char *setting_label(Arena *arena, const RunSetting *setting)
{
    /* Each unit is `factor` of the one before; a factor of 0 starts another scale. */
    static const struct {
        const char *name;
        int factor;
    } units[] = {{"kB", 0}, {"MB", 1024}, {"GB", 1024}, {"TB", 1024},
                 {"ms", 0}, {"s", 1000},  {"min", 60},  {"h", 60}};

    bool in_pages = g_str_equal(setting->unit, "8kB");
    const char *unit = in_pages ? "kB" : setting->unit;
    double number = setting->value.number * (in_pages ? 8 : 1);
    if (setting->value.kind != DATUM_NUMBER || number <= 0)
        return datum_label(arena, setting->value);
    for (int i = 1; i < LENGTH_OF(units); i++) {
        if (g_str_equal(unit, units[i - 1].name) && units[i].factor &&
            fmod(number, units[i].factor) == 0) {
            number /= units[i].factor;
            unit = units[i].name;
        }
    }
    return arena_printf(arena, "%s%s", number_exact(number).text, unit);
}
