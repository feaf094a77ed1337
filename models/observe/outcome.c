#include "models/observe/outcome.h"

#include "models/observe/metric_names.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { NAME_ROOM = 512 };

Outcome *outcome_create(void)
{
    Arena *arena = arena_create();
    Outcome *outcome = ARENA_NEW(arena, Outcome);
    outcome->arena = arena;
    return outcome;
}

void outcome_destroy(Outcome *outcome)
{
    if (outcome)
        arena_destroy(outcome->arena);
}

Metric *metrics_add(Arena *arena, Metrics *metrics, double value, const char *name_format, ...)
{
    char name[NAME_ROOM];
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);

    Metric *metric = &VECTOR_ADD(arena, *metrics);
    *metric = (Metric){arena_copy_text(arena, name), value, NAN};
    return metric;
}

static const Metric *find(const Metrics *metrics, const char *name_format, va_list arguments)
{
    char name[NAME_ROOM];
    vsnprintf(name, sizeof name, name_format, arguments);
    for (int i = 0; i < metrics->count; i++)
        if (strcmp(metrics->items[i].name, name) == 0)
            return &metrics->items[i];
    return metrics_find_renamed(metrics, name);
}

const Metric *metrics_find(const Metrics *metrics, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    const Metric *metric = find(metrics, name_format, arguments);
    va_end(arguments);
    return metric;
}

double metrics_value(const Metrics *metrics, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    const Metric *metric = find(metrics, name_format, arguments);
    va_end(arguments);
    return metric ? metric->value : 0;
}

void metrics_give_to_standby(Arena *arena, Metrics *metrics, int first)
{
    for (int i = first; i < metrics->count; i++)
        metrics->items[i].name = arena_printf(arena, STANDBY_PREFIX "%s", metrics->items[i].name);
}

void metrics_accumulate(Arena *arena, Metrics *metrics, const char *name, double amount)
{
    Metric *metric = (Metric *)metrics_find(metrics, "%s", name);

    (metric ? metric : metrics_add(arena, metrics, 0, "%s", name))->value += amount;
}
