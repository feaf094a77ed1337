/*
 * Which plan an execution runs by (plancache.c). A server plans again and again, and the caller
 * charges for that. The host plans only what is new: all sessions share a tree for each statement,
 * which branches on the answers of probes (probe.h) and has plans for its leaves.
 */
#pragma once

#include "models/language/script.h"
#include "models/planner/plan.h"
#include "models/planner/probe.h"

typedef struct PlanChoice PlanChoice;

/* A session's entry for one statement. All zeros is a new one. */
typedef struct CachedPlan {
    PlanChoice *choices;
    const Plan *generic; /* it is kept as the tables grow, until `stamp` changes */
    uint32_t stamp;
    uint32_t custom_plans;
    double custom_costs, generic_cost;
    bool parsed;
} CachedPlan;

/*
 * GetCachedPlan. `tables` is by input. It takes no simulated time, but leaves in `planner` the work
 * that a server would have done. A fault is left in the context.
 */
const Plan *plan_cache_get(PlannerState *planner, CachedPlan *cached, const Statement *statement,
                           Protocol protocol, OpenTable *const *tables);

/* A scan for the rows whose given columns have those datums, as a foreign key's trigger asks. */
Plan planner_plan_lookup(PlannerState *planner, OpenTable *open, const int *columns,
                         const int64_t *datums, int count);
