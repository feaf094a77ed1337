/* Percentiles of latency between two moments, for the timeline. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/observe/outcome.h"

/* The buckets of a group's histogram from the lowest in use to the highest, at one moment. */
typedef struct LatencyCounts {
    int64_t transactions;
    int first;
    VECTOR(int64_t) buckets;
} LatencyCounts;

/* One for each group. `counts` is NULL, or an earlier result to write over. */
LatencyCounts *percentiles_take(const Cluster *cluster, LatencyCounts *counts);

/* Adds latency_p50_ms and its kin, for all groups and for each that finished a transaction. */
void percentiles_add_between(const Cluster *cluster, const LatencyCounts *from,
                             const LatencyCounts *to, Arena *arena, Metrics *metrics);

void percentiles_add(Arena *arena, Metrics *metrics, const char *prefix,
                     const Histogram *histogram);
