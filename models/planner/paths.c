/* Keeping the best paths, and the costs of sorting and grouping (pathnode.c, costsize.c). */
#include "models/planner/planning.h"

#include <string.h>

enum {
    ROUTINE_COST = 100,    /* CREATE FUNCTION's default, in operators */
    LEAST_HASHED_LIST = 9, /* of constants */
    HASHED_GROUP_BYTES = 64,
    MERGE_BUFFER_PAGES = 34, /* that a sort needs for each run that it merges */
};

/* Costs within this factor are taken for equal. */
static const double FUZZ = 1.01;

/* ---- Expressions ---- */

/* cost_subplan. One that is run only once is charged to the statement instead. */
static double sublink_cost(Planning *planning, const SubLink *link)
{
    const Path *path = plan_subquery(planning, link->query,
                                     link->kind == SUBLINK_EXISTS                           ? 1
                                     : link->kind == SUBLINK_ANY && link->query->correlated ? 0.5
                                                                                            : 0);
    if (!link->query->correlated)
        return link->kind == SUBLINK_ANY ? planning->settings->cpu_operator_cost : 0;
    return path->plan.startup_cost + path_run_cost(path) / (link->kind == SUBLINK_EXISTS
                                                                ? path->plan.rows
                                                            : link->kind == SUBLINK_ANY ? 2
                                                                                        : 1);
}

double expr_cost(Planning *planning, const Expr *expr)
{
    double operator_cost = planning->settings->cpu_operator_cost, cost = 0;
    int listed = expr->argument_count - 1;

    if (expr->op == SQL_CHANCE)
        return operator_cost;
    if (planning_knows(planning, expr) && !(expr_traits(expr) & READS_CLOCK))
        return 0;
    for (int i = 0; i < expr->argument_count; i++)
        cost += expr_cost(planning, expr->arguments[i]);
    switch (expr->op) {
    case EXPR_SUBLINK:
        return cost + sublink_cost(planning, expr->prepared);
    case EXPR_ROUTINE:
        return cost + ROUTINE_COST * operator_cost;
    case SQL_IN:
        return cost + operator_cost * (listed >= LEAST_HASHED_LIST &&
                                               planning_knows(planning, expr->arguments[1])
                                           ? 2
                                           : fmax(1, listed / 2.0));
    case EXPR_VARIABLE:
    case EXPR_COLUMN:
    case EXPR_FIELD:
    case EXPR_CASE:
    case SQL_AND:
    case SQL_OR:
    case SQL_NOT:
    case SQL_IS_NULL:
    case SQL_COALESCE:
    case SQL_RANK:
        return cost;
    default:
        return cost + operator_cost;
    }
}

double clauses_cost(const Clauses *clauses)
{
    double cost = 0;

    for (int i = 0; i < clauses->count; i++)
        cost += clauses->items[i]->cost;
    return cost;
}

/* ---- Paths ---- */

Path path_over(PlanKind kind, const Path *child)
{
    if (!child)
        return (Path){.plan = {kind, .rows = 1}};
    const Plan *below = &child->plan;
    return (Path){{kind, .child = below, .inputs = below->inputs, .rows = below->rows,
                   .startup_cost = below->startup_cost, .total_cost = below->total_cost,
                   .width = below->width},
                  child->order,
                  child->needs,
                  child->tables,
                  child->penalty,
                  .enforced = child->enforced};
}

/* Whether a setting allows the node: 1 or 0; or -1 if the planner never has a choice about it. */
static int is_enabled(const Settings *settings, const Plan *plan)
{
    switch (plan->kind) {
    case PLAN_SEQ_SCAN:
        return settings->enable_seqscan;
    case PLAN_INDEX_SCAN:
        return settings->enable_indexscan;
    case PLAN_BITMAP_HEAP_SCAN:
        return settings->enable_bitmapscan;
    case PLAN_NESTED_LOOP:
        return settings->enable_nestloop;
    case PLAN_HASH_JOIN:
        return settings->enable_hashjoin;
    case PLAN_MERGE_JOIN:
        return settings->enable_mergejoin;
    case PLAN_MATERIALIZE:
        return settings->enable_material;
    case PLAN_MEMOIZE:
        return settings->enable_memoize;
    case PLAN_HASH_AGGREGATE:
        return settings->enable_hashagg;
    case PLAN_SORT:
        return plan->presorted > 0 || settings->enable_sort;
    case PLAN_BITMAP_INDEX_SCAN:
    case PLAN_GATHER:
        return 1;
    default:
        return -1;
    }
}

static bool is_pasted(const Statement *statement, const Path *path)
{
    const Plan *plan = &path->plan;
    const char *index = plan_index(plan) ? plan_index(plan)->name : "";
    InputSet outer = plan->inner ? ((const Path *)plan->child)->tables : 0;

    for (int i = 0; i < statement->pasted_plan.count; i++) {
        const PastedNode *node = &statement->pasted_plan.items[i];
        if (strcmp(node->name, plan_name(plan)) == 0 && node->tables == path->tables &&
            node->outer_tables == outer && strcmp(node->index, index) == 0 &&
            node->backward == plan->backward)
            return true;
    }
    return false;
}

/* With a pasted plan, the best path has only nodes of that plan, and as many as it can. */
static void add_penalty(const Planning *planning, Path *path)
{
    int enabled = is_enabled(planning->settings, &path->plan);

    if (enabled >= 0 && planning->statement->pasted_plan.count > 0)
        path->penalty += is_pasted(planning->statement, path) ? -1 : PENALTY_NOT_PASTED;
    else
        path->penalty += enabled == 0;
}

Path *path_keep(Planning *planning, Path path)
{
    Path *kept = ARENA_NEW(planning->scratch, Path);

    add_penalty(planning, &path);
    *kept = path;
    return kept;
}

/* compare_path_costs_fuzzily: negative if the first is cheaper, and 2 if each is in its way. */
static int compare_costs(const Path *one, const Path *other, double fuzz, bool startup_matters)
{
    const Plan *a = &one->plan, *b = &other->plan;
    int total = (a->total_cost > b->total_cost * fuzz) - (b->total_cost > a->total_cost * fuzz);
    int startup =
        (a->startup_cost > b->startup_cost * fuzz) - (b->startup_cost > a->startup_cost * fuzz);

    if (one->penalty != other->penalty)
        return one->penalty < other->penalty ? -1 : 1;
    if (total && startup == -total && startup_matters && !(total > 0 ? one : other)->needs)
        return 2;
    return total ? total : startup;
}

/* Whether it offers all that the other does, apart from cost. */
static bool offers_as_much(const Path *one, const Path *other)
{
    return inputs_within(one->needs, other->needs) && one->plan.rows <= other->plan.rows &&
           (other->needs || other->order.count == 0 ||
            (!one->needs && order_common(&one->order, &other->order) == other->order.count));
}

void relation_add(Level *level, Relation *relation, Path path)
{
    add_penalty(level->planning, &path);
    relation_add_kept(level, relation, &path);
}

void relation_add_kept(Level *level, Relation *relation, const Path *path)
{
    Paths *paths = &relation->paths;
    int kept = 0;

    for (int i = 0; i < paths->count; i++) {
        const Path *old = paths->items[i];
        int order = compare_costs(path, old, FUZZ, level->rows_wanted > 0);
        if (order == 0 && offers_as_much(path, old))
            order = offers_as_much(old, path) ? compare_costs(path, old, 1 + 1e-10, false) : -1;
        if ((order == 0 || order == 1) && offers_as_much(old, path))
            return;
    }
    for (int i = 0; i < paths->count; i++)
        if (compare_costs(path, paths->items[i], FUZZ, level->rows_wanted > 0) > 0 ||
            !offers_as_much(path, paths->items[i]))
            paths->items[kept++] = paths->items[i];
    paths->count = kept;
    Path *copy = VECTOR_ADD(level->planning->scratch, *paths) =
        ARENA_NEW(level->planning->scratch, Path);
    *copy = *path;
    relation->cheapest = relation_best(relation, 0);
}

Path *relation_best(const Relation *relation, double wanted)
{
    Path *best = NULL;
    double least = 0;

    for (int i = 0; i < relation->paths.count; i++) {
        Path *path = relation->paths.items[i];
        double share = wanted >= 1 ? fmin(1, wanted / path->plan.rows) : wanted > 0 ? wanted : 1;
        double cost = path->plan.startup_cost + share * path_run_cost(path);
        if (!best || (path->needs != best->needs       ? inputs_within(path->needs, best->needs)
                      : path->penalty != best->penalty ? path->penalty < best->penalty
                                                       : cost < least))
            best = path, least = cost;
    }
    return best;
}

/* ---- Sorts and groups ---- */

/* cost_tuplesort, up to the first row. */
static double sort_cost(const Settings *settings, double rows, double row_bytes, double limit)
{
    double memory = (double)settings->work_mem * 1024, bytes = rows * row_bytes;
    double kept = limit > 0 && limit < rows ? limit : rows;
    double per_level = 2 * settings->cpu_operator_cost * fmax(rows, 2);

    if (kept * row_bytes > memory) {
        double merged = fmin(500, fmax(6, floor(memory / (MERGE_BUFFER_PAGES * PAGE_BYTES))));
        double passes = fmax(1, ceil(log(bytes / memory) / log(merged)));
        return per_level * log2(fmax(rows, 2)) +
               2 * ceil(bytes / PAGE_BYTES) * passes *
                   (0.75 * settings->seq_page_cost + 0.25 * settings->random_page_cost);
    }
    return per_level * log2(rows > 2 * kept || bytes > memory ? 2 * kept : fmax(rows, 2));
}

Path *path_sorted(Planning *planning, Path *path, Order order, double limit, bool incrementally)
{
    const Settings *settings = planning->settings;
    int presorted = order_common(&path->order, &order);
    if (presorted == order.count)
        return path;

    Path sort = path_over(PLAN_SORT, path);
    ExprList leading = {0};
    sort.order = order;
    sort.plan.presorted = incrementally && settings->enable_incremental_sort ? presorted : 0;
    for (int i = 0; i < order.count; i++) {
        VECTOR_ADD(planning->scratch, sort.plan.order) = order.items[i].key;
        if (i < sort.plan.presorted)
            VECTOR_ADD(planning->scratch, leading) = order.items[i].key.expr;
    }

    /* cost_incremental_sort: each group of rows with equal leading keys is sorted by itself. */
    double rows = path->plan.rows, groups = estimate_groups(planning, &leading, rows, NULL);
    double first = sort_cost(settings, rows / groups, path_bytes(path) / rows, limit);
    sort.plan.startup_cost += path_run_cost(path) / groups + first;
    sort.plan.total_cost += groups * (first + settings->cpu_operator_cost * fmax(rows / groups, 2));
    if (sort.plan.presorted > 0)
        sort.plan.total_cost += settings->cpu_tuple_cost * (rows + 2 * groups);
    return path_keep(planning, sort);
}

/* cost_agg */
Path path_grouped(Planning *planning, PlanKind kind, const Path *child, ExprList keys,
                  int aggregates, double groups)
{
    const Settings *settings = planning->settings;
    Path path = path_over(kind, child);
    Plan *plan = &path.plan;
    double rows = plan->rows;

    plan->keys = keys;
    plan->rows = groups;
    plan->total_cost += settings->cpu_operator_cost * (keys.count + aggregates) * rows;
    if (kind == PLAN_HASH_AGGREGATE &&
        groups * (plan->width + HASHED_GROUP_BYTES) > hash_memory(settings)) {
        double pages = 2 * path_bytes(child) / PAGE_BYTES;
        plan->total_cost += pages * (settings->random_page_cost + settings->seq_page_cost) +
                            2 * settings->cpu_tuple_cost * rows;
    }
    if (kind == PLAN_HASH_AGGREGATE || keys.count == 0) {
        plan->startup_cost = plan->total_cost;
        path.order = (Order){0};
    }
    if (kind == PLAN_HASH_AGGREGATE || aggregates > 0)
        plan->total_cost += settings->cpu_tuple_cost * groups;
    return path;
}
