#include "models/planner/plan_cache.h"

#include "models/language/expr_tree.h"
#include "models/planner/planning.h"

enum {
    CUSTOM_PLANS = 5,                 /* before a generic one is tried */
    OPERATORS_TO_PLAN_A_TABLE = 1000, /* what planning adds to a custom plan's cost */
    FINELY_TOLD_PLANS = 512, /* with more than these, a statement's probes are read roughly */
};

/* A fork, or with a plan a leaf. A statement's first fork is on its settings, and has no probe. */
struct PlanChoice {
    const Plan *plan;
    uint64_t last_answer;
    PlanChoice *last; /* the branch that the answer led to */
    int bits;         /* of an answer that count, after its leading one */
    int plans;        /* below the first fork */
    Probe probe;
};

static PlanChoice *shared_choice(Catalog *catalog, uint64_t key)
{
    MapValue *place = map_place(&catalog->plans, catalog->arena, key);
    if (!place->pointer)
        place->pointer = ARENA_NEW(catalog->arena, PlanChoice);
    return place->pointer;
}

static PlanChoice *branch(Catalog *catalog, PlanChoice *fork, uint64_t answer)
{
    if (unlikely(!fork->last || fork->last_answer != answer)) {
        fork->last = shared_choice(catalog, scramble((uintptr_t)fork) + answer);
        fork->last_answer = answer;
    }
    return fork->last;
}

static PlanChoice *follow(PlannerState *planner, PlanChoice *fork)
{
    return branch(planner->catalog, fork,
                  roughly(fork->probe.measure(&fork->probe, planner), fork->bits));
}

/* standard_planner */
static void plan_statement(void *argument)
{
    Planning *planning = argument;
    planning->plan = create_plan(planning, plan_query(planning, planning->statement->query, 0));
}

/* Plans, and then adds forks, for those probes that the way from `first` did not take. */
static const Plan *plan_and_keep(PlannerState *planner, const Statement *statement,
                                 PlanChoice *root, PlanChoice *first)
{
    Arena *scratch = arena_create();
    Planning *planning = ARENA_NEW(scratch, Planning);

    *planning =
        (Planning){planner,
                   statement,
                   planner_settings(planner),
                   planner->catalog->arena,
                   scratch,
                   .subplans = ARENA_ARRAY(scratch, Path *, statement->subqueries.count + 1)};
    planner->ends.count = 0;
    call_on_large_stack(scratch, plan_statement, planning);
    const Plan *plan = planning->plan;

    PlanChoice *choice = first;
    for (; choice->probe.measure; choice = follow(planner, choice))
        for (int i = 0; i < planning->probes.count; i++)
            if (probe_equals(&planning->probes.items[i], &choice->probe))
                planning->probes.items[i].measure = NULL;
    for (int i = 0; i < planning->probes.count; i++) {
        if (!planning->probes.items[i].measure)
            continue;
        choice->probe = planning->probes.items[i];
        choice->bits = choice->probe.exact ? 52 : root->plans < FINELY_TOLD_PLANS ? 2 : 0;
        choice = follow(planner, choice);
    }
    root->plans++;
    arena_destroy(scratch);
    return choice->plan = plan;
}

static const Plan *make_plan(PlannerState *planner, CachedPlan *cached, const Statement *statement,
                             bool custom)
{
    if (unlikely(!cached->choices))
        cached->choices = shared_choice(planner->catalog, (uintptr_t)statement);
    planner->custom = custom;
    planner->plans_made++;

    PlanChoice *first = branch(planner->catalog, cached->choices,
                               2 * (uint64_t)planner->settings[SESSION_QUERY_SETTINGS] + custom);
    PlanChoice *choice = first;
    while (!choice->plan && choice->probe.measure)
        choice = follow(planner, choice);
    return likely(choice->plan) ? choice->plan
                                : plan_and_keep(planner, statement, cached->choices, first);
}

/* One letter tells, and this is asked for every execution. */
static bool forces_generic(const char *mode)
{
    return *mode == 'f' && mode[sizeof "force"] == 'g';
}

/* choose_custom_plan */
static bool prefers_custom(const PlannerState *planner, const CachedPlan *cached,
                           const Statement *statement)
{
    const char *mode = planner_settings(planner)->plan_cache_mode;

    if (!statement->has_parameters || *mode == 'f')
        return statement->has_parameters && !forces_generic(mode);
    return cached->custom_plans < CUSTOM_PLANS ||
           cached->generic_cost >= cached->custom_costs / cached->custom_plans;
}

/* It changes with each invalidation of one of the statement's tables. */
static uint32_t stamp_of(const PlannerState *planner, const Statement *statement, const Plan *plan)
{
    uint32_t stamp = 0;

    for (int i = 0; i < plan->summary->partitions.count; i++) {
        const CatalogEntry *entry = plan->summary->partitions.items[i].entry;
        stamp = 31 * stamp + entry->table->statistics.version + (entry->generation << 16);
    }
    for (int i = 0; i < statement->inputs.count; i++) {
        if (statement->inputs.items[i]->kind != RANGE_TABLE)
            continue;
        const Table *table = planner->tables[i]->table;
        stamp = 31 * stamp + table->statistics.version + (table->relation << 8) +
                (catalog_entry_of(planner->catalog, table)->generation << 16);
    }
    return stamp;
}

const Plan *plan_cache_get(PlannerState *planner, CachedPlan *cached, const Statement *statement,
                           Protocol protocol, OpenTable *const *tables)
{
    planner->tables = tables;
    planner->plans_made = planner->ends.count = 0;
    if (protocol != PROTOCOL_PREPARED)
        return make_plan(planner, cached, statement,
                         protocol == PROTOCOL_SIMPLE ||
                             !forces_generic(planner_settings(planner)->plan_cache_mode));

    if (!prefers_custom(planner, cached, statement)) {
        if (likely(cached->generic &&
                   cached->stamp == stamp_of(planner, statement, cached->generic)))
            return cached->generic;

        /* A new generic plan is run only if it turns out to be the cheaper. */
        cached->generic = make_plan(planner, cached, statement, false);
        cached->generic_cost = cached->generic->total_cost;
        cached->stamp = stamp_of(planner, statement, cached->generic);
        if (!prefers_custom(planner, cached, statement))
            return cached->generic;
    }
    const Plan *plan = make_plan(planner, cached, statement, true);
    cached->custom_costs +=
        plan->total_cost + OPERATORS_TO_PLAN_A_TABLE *
                               planner_settings(planner)->cpu_operator_cost *
                               (statement->inputs.count + plan->summary->partitions.count + 1);
    cached->custom_plans++;
    return plan;
}

/* SELECT FROM table WHERE each column = a parameter FOR KEY SHARE */
static const Statement *lookup_statement(Arena *arena, const TableDefinition *table,
                                         const int *columns, int count)
{
    Statement *statement = ARENA_NEW(arena, Statement);
    RangeEntry *entry = VECTOR_ADD(arena, statement->inputs) = ARENA_NEW(arena, RangeEntry);
    Query *query = ARENA_NEW(arena, Query);

    *entry = (RangeEntry){RANGE_TABLE, .definition = table, .row_lock = ROW_LOCK_KEY_SHARE};
    query->from = input_bit(INPUT_TABLE);
    for (int i = 0; i < count; i++) {
        Expr *column =
            expr_column(arena, INPUT_TABLE, table->columns.items[columns[i]].kind, columns[i]);
        column->position = table->columns.items[columns[i]].kept_at;
        VECTOR_ADD(arena, query->where) =
            expr_binary(arena, statement->place, SQL_EQUAL, column,
                        expr_variable(arena, statement->place, i, ""));
    }
    statement->query = query;
    statement->writes = true;
    return statement;
}

Plan planner_plan_lookup(PlannerState *planner, OpenTable *open, const int *columns,
                         const int64_t *datums, int count)
{
    Catalog *catalog = planner->catalog;
    const TableDefinition *table = open->table->definition;
    MapValue *place =
        map_place(&catalog->plans, catalog->arena, scramble((uintptr_t)table) + (uintptr_t)columns);

    if (!place->pointer)
        place->pointer = (void *)lookup_statement(catalog->arena, table, columns, count);
    planner->tables = &open;
    const Plan *scan = make_plan(planner, &(CachedPlan){0}, place->pointer, false);

    /* The first index of a bitmap scan stands for it. */
    const Plan *indexed =
        scan->summary->index_scans.count > 0 ? scan->summary->index_scans.items[0] : NULL;
    scan_keys_reset(&planner->keys);
    for (int i = 0; i < count; i++)
        scan_keys_add(&planner->keys, &table->columns.items[columns[i]], datums[i], datums[i]);
    return (Plan){indexed ? PLAN_INDEX_SCAN : PLAN_SEQ_SCAN, .inputs = scan->inputs,
                  .definition = table, .scan_keys = &planner->keys,
                  .index = indexed ? indexed->index : 0};
}
