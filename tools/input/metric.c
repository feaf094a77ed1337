#include "tools/input/metric.h"

#include "results/record/idioms.h"
#include "tools/input/suggest.h"

static bool refuse(const Metrics *metrics, const char *name, Place place, Error *error)
{
    g_autoptr(Arena) arena = arena_create();
    Suggestion suggestion = {.word = name};

    for (int i = 0; i < metrics->count; i++)
        suggestion_offer(&suggestion, metrics->items[i].name);
    if (metric_is_defined(name))
        return error_input(error, place, "no run here has the metric \"%.200s\"; %s", name,
                           suggestion_text(&suggestion, "docs/metrics.md says which runs have it"));

    Sentences names = metric_fixed_names(arena);
    for (int i = 0; i < names.count; i++)
        suggestion_offer(&suggestion, names.items[i]);
    return error_input(error, place, "there is no metric \"%.200s\"; %s", name,
                       suggestion_text(&suggestion, "docs/metrics.md lists them"));
}

bool metric_check_name(const char *name, Place place, Error *error)
{
    return metric_is_defined(name) || refuse(&(Metrics){0}, name, place, error);
}

bool metric_check_in(const Metrics *metrics, const char *name, Place place, Error *error)
{
    return metrics_find(metrics, "%s", name) || metric_is_zero_if_absent(name) ||
           refuse(metrics, name, place, error);
}
