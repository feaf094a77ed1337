/*
 * Says what limited a run's throughput, from the run's own measurements alone. docs/diagnosis.md
 * gives the rules. The first sentence is the verdict. Figures and advice go in separate sentences,
 * so that a sweep's report can give the advice once for all the points that share it.
 */
#pragma once

#include "models/backend/outcome.h"
#include "models/backend/scenario.h"
#include "models/backend/wait_profile.h"

/* The row that backends most often had to wait for. */
typedef struct HottestRow {
    const char *table;             /* NULL if nobody waited for a row */
    const char *row;               /* such as "bid = 1" */
    double table_share, row_share; /* of all waits for rows */
} HottestRow;

/* What the diagnosis needs besides the outcome's metrics. All of it is of the measured run. */
typedef struct Evidence {
    const Scenario *scenario;
    const Stats *before, *after;
    const WaitProfile *profile;
    const BufferPool *pool;
    const double *thread_load; /* by group: the share of its span that its threads were on a CPU */
    HottestRow hottest_row;
    const char *(*relation_name)(const void *catalog, uint32_t relation);
    const void *catalog;
} Evidence;

/* Fills outcome->diagnosis. The outcome has all its metrics, and its timeline. */
void diagnose(const Evidence *evidence, Outcome *outcome);
