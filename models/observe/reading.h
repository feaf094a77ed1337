/* Readings of a running cluster's counters, and the metrics of the stretch between two of them. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/observe/percentiles.h"

typedef struct Reading {
    Time time;
    Stats stats;          /* of the cluster's subject */
    MachineStats machine; /* of its machine */
    StatsData *groups;
    LatencyCounts *latencies; /* of each group */
    ReplayStats replay;
    struct Reading *standby; /* NULL if there is none; it has only the first three fields */
} Reading;

/* Takes one now, in place of any that it held. */
void reading_take(Reading *reading, const Cluster *cluster);

/*
 * Once the standby has caught up after the run: gives the last reading its counters as they are
 * now, so that they cover all that the primary did. Lag and shares of time stay as they were.
 */
void reading_catch_up(Reading *last, const Cluster *cluster);

/* Adds the metrics that the timeline has too. */
void reading_add_metrics(const Cluster *cluster, const Reading *from, const Reading *to,
                         Arena *arena, Metrics *metrics);

void slru_add_metrics(Arena *arena, Metrics *metrics, const char *prefix, const SlruCounts *before,
                      const SlruCounts *after);

/* The part of a stretch in which the group was running, in seconds. */
double group_seconds_within(const GroupRun *run, Time from, Time to);

/* Readings at even intervals from time 0. When they are too many, every other one is dropped. */
typedef struct Samples {
    Time interval;
    int count;
    Reading *readings;
} Samples;

void samples_start(Samples *samples, const Cluster *cluster, Time interval);

static inline Time samples_next_time(const Samples *samples)
{
    return samples->readings[samples->count - 1].time + samples->interval;
}

void samples_take(Samples *samples, const Cluster *cluster);

/* The last one, at the run's end, however short its stretch. */
void samples_finish(Samples *samples, const Cluster *cluster);

typedef enum Ratio { RATIO_TPS, RATIO_LATENCY_MS, RATIO_HITS } Ratio;
enum { ALL_GROUPS = -1 };

/* Half the 95% interval of a ratio, by batch means; NAN if the run is too short to tell. */
double samples_half_width(const Samples *samples, const Cluster *cluster, Ratio ratio, int group);

/* Whether throughput has shown no drift since time 0. */
bool samples_are_steady(const Samples *samples, const Cluster *cluster);
