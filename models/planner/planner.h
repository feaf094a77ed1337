/*
 * Which plan a statement runs by. The reader has found the index that serves it best (IndexPath),
 * and a rule with the planner's default costs chooses between that and a sequential scan.
 */
#pragma once

#include "models/catalog/catalog.h"
#include "models/planner/plan.h"

/* A session's entry for one statement (plancache.c). */
typedef struct CachedPlan {
    const Plan *by_index, *by_scan;
    /* What it was last planned for. That is kept as the table grows, until a VACUUM. */
    const Table *table;
    Block blocks_at_vacuum;
    bool table_is_tiny;
    uint8_t executions; /* as far as that matters */
} CachedPlan;

/* What planning needs of a session. */
typedef struct PlannerState {
    Catalog *catalog;
    const Mechanisms *mechanisms;
    const int *settings; /* by SessionSetting */
    ExprContext *context;
    ScanKeys keys; /* room for an estimate */
} PlannerState;

/* GetCachedPlan. `table` is NULL if the statement has none. It takes no simulated time. */
const Plan *planner_plan(PlannerState *planner, CachedPlan *cached, const Statement *statement,
                         const Table *table, bool afresh);

/* A scan for the rows whose given columns have those datums, as a foreign key's trigger asks. */
Plan planner_plan_lookup(PlannerState *planner, const Table *table, const int *columns,
                         const int64_t *datums, int count);
