#include "models/observe/percentiles.h"

#include <string.h>

LatencyCounts *percentiles_take(const Cluster *cluster, LatencyCounts *counts)
{
    int groups = cluster->scenario->groups.count;

    if (!counts)
        counts = ARENA_ARRAY(cluster->arena, LatencyCounts, groups);
    for (int i = 0; i < groups; i++) {
        const int64_t *buckets = cluster->groups[i].histogram.buckets;
        LatencyCounts *own = &counts[i];
        int end = HISTOGRAM_BUCKETS;

        if (own->transactions == cluster->groups[i].stats.latency.count)
            continue;
        own->transactions = cluster->groups[i].stats.latency.count;
        while (end > 0 && buckets[end - 1] == 0)
            end--;
        for (own->first = 0; own->first < end && buckets[own->first] == 0;)
            own->first++;
        own->buckets.count = 0;
        for (int k = own->first; k < end; k++)
            VECTOR_ADD(cluster->arena, own->buckets) = buckets[k];
    }
    return counts;
}

void percentiles_add(Arena *arena, Metrics *metrics, const char *prefix, const Histogram *histogram)
{
    static const int percents[] = {50, 95, 99};

    for (int i = 0; i < LENGTH_OF(percents); i++)
        metrics_add(arena, metrics,
                    histogram_quantile(histogram, percents[i] / 100.0) / MILLISECOND,
                    "%slatency_p%d_ms", prefix, percents[i]);
}

void percentiles_add_between(const Cluster *cluster, const LatencyCounts *from,
                             const LatencyCounts *to, Arena *arena, Metrics *metrics)
{
    Histogram *all = ARENA_NEW(cluster->arena, Histogram);
    Histogram *own = ARENA_NEW(cluster->arena, Histogram);

    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        if (to[i].transactions == from[i].transactions)
            continue;
        memset(own, 0, sizeof *own);
        for (int k = 0; k < to[i].buckets.count; k++)
            own->buckets[to[i].first + k] += to[i].buckets.items[k];
        for (int k = 0; k < from[i].buckets.count; k++)
            own->buckets[from[i].first + k] -= from[i].buckets.items[k];
        histogram_merge(all, own);
        percentiles_add(arena, metrics,
                        arena_printf(arena, "group.%s.", cluster->groups[i].group->name), own);
    }
    percentiles_add(arena, metrics, "", all);
    arena_release(cluster->arena, all, sizeof *all);
    arena_release(cluster->arena, own, sizeof *own);
}
