#include "models/planner/planner.h"

#include "models/language/expr_tree.h"

/*
 * With the planner's default costs, a sequential scan costs 1 for each page and this for each row,
 * and a lookup costs two random pages and a little more. An index scan of rows in key order stops
 * paying at about two thirds of the table.
 */
static const double SCAN_COST_PER_ROW = 0.0125;
static const double LOOKUP_COST = 8.2;
static const double WIDEST_INDEXED_SHARE = 0.65;

/*
 * Whether reading all of it is cheaper than any lookup, by estimate_rel_size. A table of unknown
 * size is taken to have ten pages, and so is never tiny.
 */
static bool table_is_tiny(const Table *table, const Mechanisms *mechanisms)
{
    double pages = table->heap->blocks;
    bool known = mechanisms->unknown_size == UNKNOWN_SIZE_NO_PAGES ? table->blocks_at_vacuum > 0
                                                                   : table->vacuumed;
    if (!known || pages > LOOKUP_COST)
        return false;
    double rows = table->blocks_at_vacuum
                      ? pages * (double)table->rows_at_vacuum / table->blocks_at_vacuum
                      : (double)table->stats.live_rows;
    return pages + SCAN_COST_PER_ROW * rows <= LOOKUP_COST;
}

/* `statement` is NULL if the planner's keys are ready. */
static bool index_pays(PlannerState *planner, const Table *table, int index, bool tiny,
                       const Statement *statement)
{
    const Settings *settings =
        planner->catalog->query_settings.items[planner->settings[SESSION_QUERY_SETTINGS]];
    const IndexDefinition *definition = &table->definition->indexes.items[index];
    double most_rows =
        WIDEST_INDEXED_SHARE * (double)larger(table->stats.live_rows, table->loaded.rows);

    if (!settings->enable_seqscan || !settings->enable_indexscan)
        return settings->enable_indexscan;
    if (statement && statement->query->path.ordered &&
        (statement->query->limit || statement->query->grouped))
        return true;
    if (tiny || (statement && statement->query->path.any_of.count > 0))
        return !tiny;
    if (statement && definition->unique &&
        statement->query->path.equal_count == definition->column_count && most_rows >= 1)
        return true;

    ScanKeys *keys = &planner->keys;
    if (statement)
        scan_keys_compute(keys, planner->catalog->arena, table->definition, &statement->query->path,
                          planner->context);
    return (double)btree_estimate_rows(table->indexes[index], &keys->lower, &keys->upper) <=
           most_rows;
}

static Plan *add_node(Arena *arena, PlanKind kind, const Query *query, const Plan *child)
{
    Plan *plan = ARENA_NEW(arena, Plan);
    *plan = (Plan){kind, .child = child, .query = query, .inputs = child ? child->inputs : 0};
    return plan;
}

static Plan *add_groups(Arena *arena, PlanKind kind, const Query *query, ExprList keys, Plan *child)
{
    if (keys.count > 0)
        child = add_node(arena, PLAN_SORT, query, child);
    for (int i = 0; i < keys.count; i++)
        VECTOR_ADD(arena, child->order) = (SortKey){.expr = keys.items[i]};
    Plan *plan = add_node(arena, kind, query, child);
    plan->keys = keys;
    return plan;
}

/* grouping_planner: a scan, and above it what the query asks for, in the server's order. */
static Plan *plan_query(Arena *arena, const Statement *statement, bool by_index)
{
    const Query *query = statement->query;
    const IndexPath *path = &query->path;
    int input = query->from ? __builtin_ctzll(query->from) : 0;
    PlanKind kind = !query->from                                          ? PLAN_RESULT
                    : statement->inputs.items[input]->kind != RANGE_TABLE ? PLAN_FUNCTION_SCAN
                    : by_index                                            ? PLAN_INDEX_SCAN
                                                                          : PLAN_SEQ_SCAN;

    /* A sequential scan tests the keys' bounds, which say too little of an IN list. */
    Plan *plan = add_node(arena, kind, query, NULL);
    plan->input = input;
    plan->inputs = query->from;
    plan->path = path->index >= 0 ? path : NULL;
    plan->filter =
        !by_index && path->any_of.count > 0 ? expr_all_of(arena, &query->where) : path->residual;
    plan->index = path->index;
    if (query->kind == QUERY_INSERT || query->kind == QUERY_COPY)
        return add_node(arena, query->kind == QUERY_COPY ? PLAN_COPY : PLAN_INSERT, query,
                        query->from || plan->filter ? plan : NULL);
    if (query->kind != QUERY_SELECT)
        return add_node(arena, PLAN_MODIFY_TABLE, query, plan);

    if (query->grouped && by_index && path->ordered) {
        plan = add_node(arena, PLAN_LIMIT, query, plan);
        plan->limit = expr_constant(arena, value_int(1));
    }
    if (query->grouped) {
        plan = add_groups(arena, PLAN_AGGREGATE, query, query->group_by, plan);
        plan->inputs |= query->aggregates.count ? input_bit(query->aggregates_input) : 0;
        plan->filter = query->having;
    }
    if (query->distinct.count > 0)
        plan = add_groups(arena, PLAN_UNIQUE, query, query->distinct, plan);
    if (query->order.count > 0 && !(by_index && path->ordered)) {
        plan = add_node(arena, PLAN_SORT, query, plan);
        plan->order = query->order;
    }
    if (query->locked)
        plan = add_node(arena, PLAN_LOCK_ROWS, query, plan);
    if (query->limit || query->offset) {
        plan = add_node(arena, PLAN_LIMIT, query, plan);
        plan->limit = query->limit;
        plan->offset = query->offset;
    }
    return plan;
}

static const Plan *make_plan(Arena *arena, const Statement *statement, bool by_index)
{
    Plan *plan = plan_query(arena, statement, by_index);
    plan->statement = statement;
    return plan;
}

const Plan *planner_plan(PlannerState *planner, CachedPlan *cached, const Statement *statement,
                         const Table *table, bool afresh)
{
    Catalog *catalog = planner->catalog;

    if (table &&
        (afresh || cached->table != table || cached->blocks_at_vacuum != table->blocks_at_vacuum)) {
        cached->table = table;
        cached->blocks_at_vacuum = table->blocks_at_vacuum;
        cached->table_is_tiny = table_is_tiny(table, planner->mechanisms);
    }
    bool by_index =
        table && statement->query->path.index >= 0 &&
        index_pays(planner, table, statement->query->path.index, cached->table_is_tiny, statement);

    const Plan **plan = by_index ? &cached->by_index : &cached->by_scan;
    if (unlikely(!*plan)) {
        MapValue *shared =
            map_place(&catalog->plans, catalog->arena, (uintptr_t)statement + by_index);
        if (!shared->pointer)
            shared->pointer = (void *)make_plan(catalog->arena, statement, by_index);
        *plan = shared->pointer;
    }
    return *plan;
}

Plan planner_plan_lookup(PlannerState *planner, const Table *table, const int *columns,
                         const int64_t *datums, int count)
{
    const TableDefinition *definition = table->definition;
    Plan plan = {PLAN_SEQ_SCAN, .scan_keys = &planner->keys};

    scan_keys_reset(&planner->keys);
    for (int i = 0; i < count; i++)
        scan_keys_add(&planner->keys, &definition->columns.items[columns[i]], datums[i], datums[i]);

    /* The first index whose leading columns are those, in that order. */
    for (; plan.index < definition->indexes.count; plan.index++) {
        const IndexDefinition *index = &definition->indexes.items[plan.index];
        int matched = 0;
        while (matched < smaller(count, index->column_count) &&
               index->columns[matched] == columns[matched])
            matched++;
        if (matched < count)
            continue;
        if (index_pays(planner, table, plan.index, table_is_tiny(table, planner->mechanisms), NULL))
            plan.kind = PLAN_INDEX_SCAN;
        break;
    }
    return plan;
}
