/* What the diagnosis works from. All of it is of the measured run. */
#pragma once

#include "models/observe/bloat_profile.h"
#include "models/observe/reading.h"

typedef struct Evidence {
    Outcome *outcome; /* with all its metrics, and its timeline */
    const Scenario *scenario;
    const Reading *before, *after;
    const WaitProfile *profile;
    const BloatProfile *bloat;
    const BufferPool *pool;
    const Catalog *catalog;
    const double *thread_load; /* by group: the share of its span that its threads were on a CPU */
} Evidence;

/* Formats text that lasts as long as the outcome. */
#define PHRASE(evidence, ...) arena_printf((evidence)->outcome->arena, __VA_ARGS__)

static inline double run_metric(const Evidence *evidence, const char *name)
{
    return metrics_value(&evidence->outcome->metrics, "%s", name);
}

static inline const char *event_name(const Evidence *evidence, WaitEvent event)
{
    return wait_event_name(event, &evidence->scenario->mechanisms);
}
