#include "results/record/average.h"

#include "results/record/idioms.h"
#include "sim/estimators.h"

#include <glib.h>
#include <math.h>

static Metrics average_metrics(Arena *arena, const Metrics *const *lists, int count,
                               bool with_intervals)
{
    Metrics means = {0};
    g_autoptr(GHashTable) values_by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (int list = 0; list < count; list++) {
        foreach (const Metric, metric, *lists[list]) {
            double *values = g_hash_table_lookup(values_by_name, metric->name);
            if (!values) {
                values = g_new0(double, count);
                g_hash_table_insert(values_by_name, (char *)metric->name, values);
                metrics_add(arena, &means, 0, "%s", metric->name)->half_width =
                    count == 1 ? metric->half_width : NAN;
            }
            values[list] = metric->value;
        }
    }

    foreach (Metric, mean, means) {
        const double *values = g_hash_table_lookup(values_by_name, mean->name);
        /* Summing differences leaves a value that every repeat shares exactly as it is. */
        double excess = 0;
        for (int list = 1; list < count; list++)
            excess += values[list] - values[0];
        mean->value = values[0] + excess / count;
        if (with_intervals && count > 1)
            mean->half_width = estimate_half_width(values, count);
    }
    return means;
}

static void average_timelines(Outcome *mean, Outcome *const *repeats, int count)
{
    g_autofree const Metrics **lists = g_new(const Metrics *, count);
    for (int stretch = 0;; stretch++) {
        TimelineEntry entry = {0};
        int reached = 0;
        for (int i = 0; i < count; i++) {
            if (stretch >= repeats[i]->timeline.count)
                continue;
            const TimelineEntry *own = &repeats[i]->timeline.items[stretch];
            lists[reached++] = &own->metrics;
            entry.start_seconds += (own->start_seconds - entry.start_seconds) / reached;
            entry.end_seconds += (own->end_seconds - entry.end_seconds) / reached;
        }
        if (!reached)
            return;
        entry.metrics = average_metrics(mean->arena, lists, reached, false);
        VECTOR_ADD(mean->arena, mean->timeline) = entry;
    }
}

static void add_new_sentences(Arena *arena, Sentences *to, const Sentences *from)
{
    for (int i = 0; i < from->count; i++) {
        bool known = false;
        for (int j = 0; j < to->count && !known; j++)
            known = g_str_equal(to->items[j], from->items[i]);
        if (!known)
            VECTOR_ADD(arena, *to) = arena_copy_text(arena, from->items[i]);
    }
}

static const Outcome *most_typical(Outcome *const *repeats, int count, double mean_tps)
{
    const Outcome *nearest = repeats[0];
    for (int i = 1; i < count; i++)
        if (fabs(metrics_value(&repeats[i]->metrics, "tps") - mean_tps) <
            fabs(metrics_value(&nearest->metrics, "tps") - mean_tps))
            nearest = repeats[i];
    return nearest;
}

Outcome *outcome_average(Outcome *const *repeats, int count)
{
    Outcome *mean = outcome_create();
    g_autofree const Metrics **lists = g_new(const Metrics *, count);
    for (int i = 0; i < count; i++) {
        lists[i] = &repeats[i]->metrics;
        add_new_sentences(mean->arena, &mean->notes, &repeats[i]->notes);
        mean->fingerprint = scramble(mean->fingerprint) ^ repeats[i]->fingerprint;
    }
    mean->metrics = average_metrics(mean->arena, lists, count, true);
    average_timelines(mean, repeats, count);

    const Outcome *typical = most_typical(repeats, count, metrics_value(&mean->metrics, "tps"));
    add_new_sentences(mean->arena, &mean->diagnosis, &typical->diagnosis);
    return mean;
}
