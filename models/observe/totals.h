/* The metrics of a whole run, and its diagnosis. docs/metrics.md defines the names. */
#pragma once

#include "models/observe/bloat_profile.h"
#include "models/observe/hit_counts.h"
#include "models/observe/reading.h"

/* What the totals need from time 0 of one server, besides the first reading. */
typedef struct ServerBaseline {
    SlruCounts *banks[SLRU_KIND_COUNT];
    WaitProfile *profile;
    const BloatProfile *bloat;
    const HitCounts *hit_counts;
} ServerBaseline;

typedef struct Baseline {
    ServerBaseline servers[SERVER_STANDBY + 1];
} Baseline;

Baseline baseline_take(const Cluster *cluster);

/* At the end of the measured run, if the cluster goes on: stops looking at the waits. */
void baseline_stop(const Cluster *cluster, const Baseline *baseline);

void totals_add(const Cluster *cluster, const Baseline *baseline, const Samples *samples,
                Outcome *outcome);
