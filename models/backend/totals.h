/* The metrics of a whole run, and its diagnosis. docs/metrics.md defines the names. */
#pragma once

#include "models/backend/hit_counts.h"
#include "models/backend/reading.h"
#include "models/backend/wait_profile.h"

/* What the totals need from time 0, besides the first reading. */
typedef struct Baseline {
    SlruCounts *banks[SLRU_KIND_COUNT];
    const WaitProfile *profile;
    const HitCounts *hit_counts;
} Baseline;

Baseline baseline_take(const Stage *stage);

void totals_add(Stage *stage, const Baseline *baseline, const Samples *samples, Outcome *outcome);
