/*
 * Simulates a plan's points on worker threads. Workers only simulate: the calling thread reads
 * points, stores each as it finishes and hands them over in sweep order, so nothing that comes out
 * depends on the number of workers or on what was already stored.
 */
#pragma once

#include "models/run/simulation.h"
#include "tools/input/scenario/plan.h"

typedef struct RunnerProgress {
    int points, finished, reused;
    double share; /* of the points that are not reused, counting those under way */
} RunnerProgress;

typedef struct RunnerOptions {
    int workers;
    const char *db;      /* NULL to neither reuse nor store */
    bool is_search;      /* the points are runs of a search, which store_add gathers */
    const char *command; /* for the store: how to repeat the sweep */
    int shard, shards;   /* every `shards`-th point, from position `shard`; 0 and 0 for all */

    void *context;
    /* Takes each run, to destroy it before the plan. */
    void (*deliver)(void *context, Run *run);
    /* Optional; takes a failed point's error in its turn, and then the sweep goes on. */
    void (*fail)(void *context, int position, const Error *error);
    /* Optional; called about ten times a second. Returning false interrupts the sweep. */
    bool (*progress)(void *context, const RunnerProgress *progress);
    /* Optional; called on workers. Stored points are not reused, as they would give no calls. */
    void (*transaction)(void *context, const TransactionRecord *record);
    void *transaction_context;
    Tracer tracer; /* the same goes for this */
} RunnerOptions;

/* How a search has its plans simulated. */
typedef struct PlanRunner {
    const void *context;
    bool (*run)(const void *context, Plan *plan, RunnerOptions *options, Error *error);
} PlanRunner;

/*
 * Without `fail`, the first point to fail ends the sweep, once those before it have been delivered.
 * The database is created only when there is a point to put in it.
 */
bool runner_run(Plan *plan, const RunnerOptions *options, Error *error);
