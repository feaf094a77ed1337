/*
 * Says what limited a run's throughput, from the run's own measurements alone. docs/diagnosis.md
 * gives the rules. Figures and advice go in separate sentences, so that a sweep's report can give
 * the advice once for all the points that share it.
 */
#pragma once

#include "models/cluster/scenario.h"
#include "models/observe/outcome.h"
#include "models/observe/wait_profile.h"

/* What the diagnosis needs besides the outcome's metrics. All of it is of the measured run. */
typedef struct Evidence {
    const Scenario *scenario;
    const Stats *before, *after;
    const WaitProfile *profile;
    const BufferPool *pool;
    const double *thread_load; /* by group: the share of its span that its threads were on a CPU */
    const char *(*relation_name)(const void *catalog, uint32_t relation);
    /* The name of the column whose value an AwaitedRow has; NULL unless it is an integer. */
    const char *(*key_column)(const void *catalog, uint32_t relation);
    const void *catalog;
} Evidence;

/* Fills outcome->diagnosis. The outcome has all its metrics, and its timeline. */
void diagnose(const Evidence *evidence, Outcome *outcome);
