/* The metrics of a whole run, and its diagnosis. docs/metrics.md defines the names. */
#pragma once

#include "models/observe/bloat_profile.h"
#include "models/observe/hit_counts.h"
#include "models/observe/reading.h"

/* What the totals need from time 0, besides the first reading. */
typedef struct Baseline {
    SlruCounts *banks[SLRU_KIND_COUNT];
    const WaitProfile *profile;
    const BloatProfile *bloat;
    const HitCounts *hit_counts;
} Baseline;

Baseline baseline_take(const Cluster *cluster);

void totals_add(const Cluster *cluster, const Baseline *baseline, const Samples *samples,
                Outcome *outcome);
