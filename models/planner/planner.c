/* The steps of a query above its joins, in the server's order (planner.c, planagg.c). */
#include "models/language/expr_tree.h"
#include "models/planner/planning.h"

/* Of the rows, for a LIMIT or an OFFSET whose value is not known. */
static const double GUESSED_LIMIT_SHARE = 0.1;

/* Counts, or if negative not known. A `count` of 0 is no limit. */
typedef struct Limit {
    double count, offset;
} Limit;

static Relation *new_step(Level *level)
{
    return ARENA_NEW(level->planning->scratch, Relation);
}

static bool is_among(const ExprList *list, const Expr *expr)
{
    for (int i = 0; i < list->count; i++)
        if (expr_matches(list->items[i], expr, false))
            return true;
    return false;
}

/* An order that brings equal keys together, and goes with ORDER BY as far as it can. */
static Order order_of_groups(Level *level, const ExprList *keys)
{
    const SortKeys *written = &level->query->order;
    Order order = {0};

    for (int i = 0; i < written->count && is_among(keys, written->items[i].expr); i++)
        order_add(level, &order, written->items[i]);
    for (int i = 0; i < keys->count; i++)
        order_add(level, &order, (SortKey){.expr = keys->items[i]});
    return order;
}

/* remove_useless_groupby_columns: a table's key decides its other columns. */
static ExprList needed_keys(const Planning *planning, const ExprList *keys)
{
    ExprList needed = {0};

    for (int i = 0; i < keys->count; i++) {
        const Expr *key = keys->items[i];
        const TableDefinition *table =
            key->op == EXPR_COLUMN ? planning->statement->inputs.items[key->input]->definition
                                   : NULL;
        bool decided = false;
        for (int k = 0; table && k < table->indexes.count; k++) {
            const IndexDefinition *index = &table->indexes.items[k];
            bool grouped = index->unique && !index->predicate, in_key = false;
            for (int c = 0; c < index->column_count; c++) {
                grouped = grouped && table->columns.items[index->columns[c]].not_null &&
                          is_among(keys, &(Expr){.op = EXPR_COLUMN,
                                                 .input = key->input,
                                                 .column = index->columns[c]});
                in_key |= index->columns[c] == key->column;
            }
            if (grouped) {
                decided = !in_key;
                break;
            }
        }
        if (!decided)
            VECTOR_ADD(planning->scratch, needed) = key;
    }
    return needed;
}

/* The path in that order, if it is the cheapest or has some of the order already; or NULL. */
static Path *in_order(Level *level, const Relation *below, Path *path, Order order, double limit)
{
    int presorted = order_common(&path->order, &order);

    if (path != below->cheapest && presorted < order.count &&
        (presorted == 0 || !level->planning->settings->enable_incremental_sort))
        return NULL;
    /* A pasted plan may sort it all. */
    Path *sorted = path_sorted(level->planning, path, order, limit, true);
    Path *whole = path_sorted(level->planning, path, order, limit, false);
    return whole->penalty < sorted->penalty ? whole : sorted;
}

static void add_aggregate(Level *level, Relation *result, Path path)
{
    const Query *query = level->query;

    path.plan.query = query;
    path.plan.inputs |= query->aggregates.count > 0 ? input_bit(query->aggregates_input) : 0;
    if (query->having) {
        clauses_add_conjuncts(level, query->having, &path.clauses);
        path.plan.total_cost += clauses_cost(&path.clauses) * path.plan.rows;
        path.plan.rows =
            whole_rows(path.plan.rows * share_of_join(level->planning, &path.clauses, NULL));
    }
    relation_add(level, result, path);
}

/* preprocess_minmax_aggregates: each is the first row of an ordered scan. NULL if one is not. */
static Path *first_rows_for_aggregates(Level *level, const Relation *below)
{
    Planning *planning = level->planning;
    const Query *query = level->query;
    Path append = path_over(PLAN_APPEND, NULL);
    Path *first = NULL;

    for (int i = 0; i < query->aggregates.count; i++) {
        const Aggregate *aggregate = &query->aggregates.items[i];
        bool greatest = aggregate->kind == AGGREGATE_MAX;
        if ((!greatest && aggregate->kind != AGGREGATE_MIN) ||
            aggregate->argument->op != EXPR_COLUMN)
            return NULL;

        Query *ordered = ARENA_NEW(planning->scratch, Query);
        Place place = planning->statement->place;
        *ordered = (Query){.from = query->from,
                           .outer = query->outer,
                           .result = -1,
                           .limit = expr_constant(planning->arena, value_int(1))};
        for (int k = 0; k < query->where.count; k++)
            VECTOR_ADD(planning->scratch, ordered->where) = query->where.items[k];
        VECTOR_ADD(planning->scratch, ordered->where) =
            expr_unary(planning->arena, place, SQL_NOT,
                       expr_unary(planning->arena, place, SQL_IS_NULL, aggregate->argument));
        VECTOR_ADD(planning->scratch, ordered->order) =
            (SortKey){aggregate->argument, greatest, greatest};
        first = plan_query(planning, ordered, 0);
        if (first->plan.child->kind == PLAN_SORT) {
            ordered->order.items[0].nulls_first = !greatest;
            first = plan_query(planning, ordered, 0);
        }
        if (first->plan.child->kind == PLAN_SORT)
            return NULL;
        VECTOR_ADD(planning->scratch, append.plan.members) = &first->plan;
        append.plan.total_cost += first->plan.total_cost;
        append.penalty += first->penalty;
    }
    append.plan.inputs = append.tables = below->inputs;
    append.plan.rows = query->aggregates.count;
    return query->aggregates.count > 1 ? path_keep(planning, append) : first;
}

/* create_grouping_paths */
static Relation *group(Level *level, const Relation *below, ExprList keys)
{
    Planning *planning = level->planning;
    const Query *query = level->query;
    Relation *result = new_step(level);
    double groups = estimate_groups(planning, &keys, below->rows, NULL);
    int aggregates = query->aggregates.count;
    bool sorts = false;

    for (int i = 0; i < aggregates; i++)
        sorts |= query->aggregates.items[i].sorts;
    for (int i = 0; i < below->paths.count; i++) {
        const Path *sorted =
            in_order(level, below, below->paths.items[i], order_of_groups(level, &keys), 0);
        if (sorted)
            add_aggregate(level, result,
                          path_grouped(planning, PLAN_AGGREGATE, sorted, keys, aggregates, groups));
    }
    PlanKind unsorted = keys.count > 0 ? PLAN_HASH_AGGREGATE : PLAN_AGGREGATE;
    if (keys.count > 0 && !sorts)
        add_aggregate(level, result,
                      path_grouped(planning, unsorted, below->cheapest, keys, aggregates, groups));

    /* Each worker aggregates its own rows, and sends one for each group. */
    const Path *gather = below->table && !sorts ? table_gather(level, below, true) : NULL;
    if (gather) {
        const Settings *settings = planning->settings;
        Path path = path_grouped(planning, unsorted, gather, keys, aggregates, groups);
        double combining = groups * gather->plan.workers *
                           (settings->parallel_tuple_cost +
                            settings->cpu_operator_cost * (keys.count + aggregates));
        path.plan.startup_cost += combining;
        path.plan.total_cost += combining;
        add_aggregate(level, result, path);
    }
    const Path *first =
        below->table && keys.count == 0 ? first_rows_for_aggregates(level, below) : NULL;
    if (first)
        add_aggregate(level, result, path_grouped(planning, PLAN_AGGREGATE, first, keys, 0, 1));
    return result;
}

static Order order_of_window(Level *level, const WindowClause *window)
{
    Order order = {0};

    for (int i = 0; i < window->order.count; i++)
        order_add(level, &order, window->order.items[i]);
    return order;
}

/* create_one_window_path */
static Relation *add_window(Level *level, const Relation *below, const WindowClause *window)
{
    const Settings *settings = level->planning->settings;
    Relation *result = new_step(level);

    for (int i = 0; i < below->paths.count; i++) {
        const Path *sorted =
            in_order(level, below, below->paths.items[i], order_of_window(level, window), 0);
        if (!sorted)
            continue;
        Path path = path_over(PLAN_WINDOW, sorted);
        path.plan.window = window;
        path.plan.inputs |= input_bit(window->input);
        path.plan.total_cost += path.plan.rows * (settings->cpu_tuple_cost +
                                                  settings->cpu_operator_cost *
                                                      (window->order.count + window->calls.count));
        /* Where all rows are peers, an aggregate needs them all before it returns one. */
        if (window->order.count == 0 && window->calls.items[0].kind < WINDOW_ROW_NUMBER)
            path.plan.startup_cost = path.plan.total_cost;
        relation_add(level, result, path);
    }
    return result;
}

/* create_distinct_paths. For DISTINCT ON, the rest of ORDER BY decides which row is kept. */
static Relation *remove_duplicates(Level *level, const Relation *below, Order order, bool hashes)
{
    Planning *planning = level->planning;
    ExprList keys = level->query->distinct;
    Relation *result = new_step(level);
    double rows = below->cheapest->plan.rows;
    bool is_union = below->entry && below->entry->queries.count > 1;
    double groups =
        level->query->grouped || is_union ? rows : estimate_groups(planning, &keys, rows, NULL);

    for (int i = 0; i < below->paths.count; i++) {
        const Path *sorted = in_order(level, below, below->paths.items[i], order, 0);
        if (sorted)
            relation_add(level, result,
                         path_grouped(planning, PLAN_UNIQUE, sorted, keys, 0, groups));
    }
    if (hashes)
        relation_add(level, result,
                     path_grouped(planning, PLAN_HASH_AGGREGATE, below->cheapest, keys, 0, groups));
    return result;
}

/* adjust_limit_rows_costs */
static Path limited(const Query *query, Limit limit, const Path *below)
{
    Path path = path_over(PLAN_LIMIT, below);
    double rows = below->plan.rows, guess = whole_rows(rows * GUESSED_LIMIT_SHARE);
    double skipped = fmin(rows, limit.offset < 0 ? guess : limit.offset);

    path.plan.limit = query->limit;
    path.plan.offset = query->offset;
    path.plan.startup_cost += path_run_cost(below) * skipped / rows;
    path.plan.rows = fmax(1, rows - skipped);
    if (limit.count != 0) {
        path.plan.rows = fmin(path.plan.rows, limit.count < 0 ? guess : limit.count);
        path.plan.total_cost =
            path.plan.startup_cost + path_run_cost(below) * path.plan.rows / rows;
    }
    return path;
}

/* The joins, under a Result node if some conditions are tested only once. */
static Relation *scan_and_join(Level *level)
{
    Relation *joined = level->query->from ? join_search(level) : NULL;

    if (level->query->from && !joined)
        error_input(level->planning->planner->context->error, level->planning->statement->place,
                    "no order of these joins gives LATERAL the rows that it reads; simplify them");
    if (joined && level->gates.count == 0)
        return joined;

    Relation *gated = new_step(level);
    gated->rows = joined ? joined->rows : 1;
    for (int i = 0; i < (joined ? joined->paths.count : 1); i++) {
        Path result = path_over(PLAN_RESULT, joined ? joined->paths.items[i] : NULL);
        result.clauses = level->gates;
        result.plan.total_cost += joined ? 0 : level->planning->settings->cpu_tuple_cost;
        relation_add(level, gated, result);
    }
    return gated;
}

/* grouping_planner, without ModifyTable. */
static Path *plan_rows(Level *level, double wanted)
{
    Planning *planning = level->planning;
    const Query *query = level->query;
    Limit limit = {query->limit ? planning_number(planning, query->limit, -2) : -1,
                   query->offset ? planning_number(planning, query->offset, -2) : -1};

    /* preprocess_limit. A null is as good as none, and LIMIT 0 is planned as 1. */
    limit = (Limit){limit.count == -1  ? 0
                    : limit.count == 0 ? 1
                                       : limit.count,
                    limit.offset == -1 ? 0 : limit.offset};
    double bound = limit.count > 0 && limit.offset >= 0 ? limit.count + limit.offset : 0;
    level->rows_wanted = bound > 0 ? bound : limit.count != 0 ? GUESSED_LIMIT_SHARE : wanted;

    /* standard_qp_callback */
    level_distribute(level);
    ExprList group_keys = needed_keys(planning, &query->group_by);
    Order sorted = {0}, distinct = order_of_groups(level, &query->distinct);
    bool picks_rows = false;
    for (int i = 0; i < query->order.count; i++) {
        order_add(level, &sorted, query->order.items[i]);
        order_add(level, &distinct, query->order.items[i]);
        picks_rows |= !is_among(&query->distinct, query->order.items[i].expr);
    }
    level->wanted = query->grouped              ? order_of_groups(level, &group_keys)
                    : query->windows.count > 0  ? order_of_window(level, query->windows.items)
                    : query->distinct.count > 0 ? distinct
                                                : sorted;

    Relation *step = scan_and_join(level);
    if (query->grouped)
        step = group(level, step, group_keys);
    for (int i = 0; i < query->windows.count; i++)
        step = add_window(level, step, &query->windows.items[i]);
    if (query->distinct.count > 0)
        step = remove_duplicates(level, step, distinct, !picks_rows);

    Relation *result = new_step(level);
    for (int i = 0; i < step->paths.count; i++) {
        const Path *path = in_order(level, step, step->paths.items[i], sorted, bound);
        if (path && query->locked) {
            Path locks = path_over(PLAN_LOCK_ROWS, path);
            locks.plan.query = query;
            locks.plan.total_cost += planning->settings->cpu_tuple_cost * locks.plan.rows;
            path = path_keep(planning, locks);
        }
        if (path && (query->limit || query->offset))
            relation_add(level, result, limited(query, limit, path));
        else if (path)
            relation_add_kept(level, result, path);
    }
    return relation_best(result, wanted);
}

Path *plan_query(Planning *planning, const Query *query, double wanted)
{
    static const PlanKind writers[] = {[QUERY_INSERT] = PLAN_INSERT,
                                       [QUERY_COPY] = PLAN_COPY,
                                       [QUERY_UPDATE] = PLAN_MODIFY_TABLE,
                                       [QUERY_DELETE] = PLAN_MODIFY_TABLE};
    Level *level = ARENA_NEW(planning->scratch, Level);
    bool reads = query->kind == QUERY_SELECT || query->from || query->where.count > 0 ||
                 query->grouped || query->limit;

    level->planning = planning;
    level->query = query;
    Path *rows = reads ? plan_rows(level, wanted) : NULL;
    for (int i = 0; rows && i < query->targets.count; i++)
        if (query->targets.items[i])
            rows->plan.total_cost += rows->plan.rows * expr_cost(planning, query->targets.items[i]);
    if (query->kind == QUERY_SELECT)
        return rows;

    Path write = path_over(writers[query->kind], rows);
    write.plan.query = query;
    write.plan.input = query->result;
    write.plan.inputs |= input_bit(query->result);
    write.plan.rows *= (double)larger(query->rows.count, 1);
    write.order = (Order){0};
    return path_keep(planning, write);
}

const Path *plan_subquery(Planning *planning, const Query *query, double wanted)
{
    if (!planning->subplans[query->number])
        planning->subplans[query->number] =
            plan_query(planning, query, query->first_row_only ? 1 : wanted);
    return planning->subplans[query->number];
}
