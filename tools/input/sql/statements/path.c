/*
 * The rule that stands in for the planner: take the index whose leading columns the WHERE clause
 * constrains best. As on a server, a comparison cannot use an index if it converts the column or
 * its other side is volatile.
 */
#include "tools/input/sql/statements/statements.h"

#include "tools/input/description.h"

/* What each feature of a path is worth, when several indexes could serve. */
enum {
    SCORE_ONE_ROW = 1000,
    SCORE_EQUAL = 40,
    SCORE_LIST = 30,
    SCORE_BOUND = 10,       /* each end of a range */
    SCORE_STOPS_EARLY = 12, /* in order, with a LIMIT: better than an open range */
    SCORE_ORDERED = 2,
    SCORE_COVERING = 1,
};

typedef struct Candidate {
    IndexPath path;
    bool *served; /* by conjunct */
    int score;
} Candidate;

static bool is_column(const Expr *expr, int column)
{
    return expr->op == EXPR_COLUMN && expr->position == column;
}

/* X, if the condition is "column op X" or "X mirrored column" and X can be searched for. */
static const Expr *compared_with(const Expr *condition, int column, ExprOp op, ExprOp mirrored)
{
    for (int side = 0; side < 2; side++)
        if (condition->op == (side ? mirrored : op) &&
            is_column(condition->arguments[side], column) &&
            expr_is_stable(condition->arguments[1 - side]))
            return condition->arguments[1 - side];
    return NULL;
}

/* Whether the condition lists the column's values, by IN or by OR. */
static bool add_listed(Arena *arena, const Expr *condition, int column, ExprList *values)
{
    const Expr *single = compared_with(condition, column, SQL_EQUAL, SQL_EQUAL);
    if (single) {
        VECTOR_ADD(arena, *values) = single;
        return true;
    }
    bool is_in = condition->op == SQL_IN && is_column(condition->arguments[0], column);
    if (!is_in && condition->op != SQL_OR)
        return false;
    for (int i = is_in; i < condition->argument_count; i++) {
        const Expr *item = condition->arguments[i];
        if (is_in ? !expr_is_stable(item) : !add_listed(arena, item, column, values))
            return false;
        if (is_in)
            VECTOR_ADD(arena, *values) = item;
    }
    return true;
}

static const Expr *take_comparison(const ExprList *conjuncts, bool *served, int column, ExprOp op,
                                   ExprOp mirrored)
{
    for (int i = 0; i < conjuncts->count; i++) {
        const Expr *value = compared_with(conjuncts->items[i], column, op, mirrored);
        if (value) {
            served[i] = true;
            return value;
        }
    }
    return NULL;
}

static void constrain_last(Arena *arena, const ExprList *conjuncts, int column,
                           Candidate *candidate)
{
    IndexPath *path = &candidate->path;
    bool *served = candidate->served;
    for (int i = 0; i < conjuncts->count; i++) {
        if (add_listed(arena, conjuncts->items[i], column, &path->any_of)) {
            served[i] = true;
            candidate->score += SCORE_LIST;
            return;
        }
        path->any_of.count = 0;
    }

    path->lower = take_comparison(conjuncts, served, column, SQL_GREATER_EQUAL, SQL_LESS_EQUAL);
    path->lower_inclusive = path->lower != NULL;
    if (!path->lower)
        path->lower = take_comparison(conjuncts, served, column, SQL_GREATER, SQL_LESS);
    path->upper = take_comparison(conjuncts, served, column, SQL_LESS_EQUAL, SQL_GREATER_EQUAL);
    path->upper_inclusive = path->upper != NULL;
    if (!path->upper)
        path->upper = take_comparison(conjuncts, served, column, SQL_LESS, SQL_GREATER);
    candidate->score += SCORE_BOUND * ((path->lower != NULL) + (path->upper != NULL));
}

/* Sets `ordered` and `backward`. */
static void match_order(const IndexDefinition *index, const SortKeys *order, IndexPath *path)
{
    int next = path->equal_count;
    bool backward = false;
    for (int i = 0; i < order->count; i++) {
        const SortKey *key = &order->items[i];
        bool fixed = index->unique && next == index->column_count; /* no ties are left */
        for (int k = 0; k < path->equal_count; k++)
            fixed |= is_column(key->expr, index->columns[k]);
        if (fixed)
            continue;
        if (next == index->column_count || !is_column(key->expr, index->columns[next]) ||
            key->nulls_first != key->descending ||
            (next > path->equal_count && key->descending != backward))
            return;
        backward = key->descending;
        next++;
    }
    path->ordered = order->count > 0;
    path->backward = backward;
}

static bool covers(const Scope *scope, const IndexDefinition *index)
{
    const RangeEntry *entry = scope->statement->inputs.items[0];
    ColumnSet held = {0};
    for (int i = 0; i < index->column_count; i++)
        column_set_add(&held, index->columns[i]);
    return !entry->is_result && !entry->row_lock && !entry->reads_header &&
           !column_set_merge(&held, &entry->columns_read);
}

static Candidate consider(const Scope *scope, int position, const ExprList *conjuncts,
                          const SortKeys *order)
{
    Arena *arena = scope->text->arena;
    const IndexDefinition *index =
        &scope->statement->inputs.items[0]->definition->indexes.items[position];
    Candidate candidate = {{.index = position}, ARENA_ARRAY(arena, bool, conjuncts->count + 1), 0};
    IndexPath *path = &candidate.path;

    for (; path->equal_count < index->column_count; path->equal_count++) {
        int column = index->columns[path->equal_count];
        path->equal[path->equal_count] =
            take_comparison(conjuncts, candidate.served, column, SQL_EQUAL, SQL_EQUAL);
        if (!path->equal[path->equal_count]) {
            constrain_last(arena, conjuncts, column, &candidate);
            break;
        }
        candidate.score += SCORE_EQUAL;
    }
    if (index->unique && path->equal_count == index->column_count)
        candidate.score += SCORE_ONE_ROW;

    match_order(index, order, path);
    if (path->ordered)
        candidate.score +=
            scope->query->limit || scope->query->grouped ? SCORE_STOPS_EARLY : SCORE_ORDERED;
    path->covering = covers(scope, index);
    if (candidate.score > 0 && path->covering)
        candidate.score += SCORE_COVERING;
    return candidate;
}

/* A scan where the user expected a lookup would otherwise pass for a slow server. */
static void note_unused_index(const Scope *scope)
{
    const TableDefinition *table = scope->statement->inputs.items[0]->definition;
    ColumnSet compared = {0};
    expr_add_columns(expr_all_of(scope->text->arena, &scope->query->where), &compared);
    for (int i = 0; i < table->indexes.count; i++)
        if (column_set_has(&compared, table->indexes.items[i].columns[0]))
            text_note(scope->text, NULL,
                      "index %s does not serve this WHERE clause, so the table is scanned; an "
                      "index needs its column compared with a value of its own type that is not "
                      "volatile, by =, IN or a range",
                      table->indexes.items[i].name);
}

void path_choose(Scope *scope)
{
    const Statement *statement = scope->statement;
    Query *query = scope->query;
    Arena *arena = scope->text->arena;
    const RangeEntry *entry =
        query->from ? statement->inputs.items[__builtin_ctzll(query->from)] : NULL;
    bool is_table = entry && entry->kind == RANGE_TABLE;

    if (statement->subqueries.count || (query->from & (query->from - 1)) ||
        (entry && (is_table ? entry->input > 0 : entry->kind != RANGE_SERIES)))
        text_refuse(scope->text, NULL, "a join or subquery is not modelled; " DESCRIBE_BY_PAGES);
    query->path = (IndexPath){.index = -1, .residual = expr_all_of(arena, &query->where)};
    if (!is_table || scope->text->reporter->failed)
        return;

    /* A lone min or max of a column reads one end of an index, if there is one to read. */
    SortKeys order = query->grouped || query->distinct.count ? (SortKeys){0} : query->order;
    const Aggregate *only = query->aggregates.items;
    if (query->aggregates.count == 1 && !query->group_by.count &&
        (only->kind == AGGREGATE_MIN || only->kind == AGGREGATE_MAX) &&
        only->argument->op == EXPR_COLUMN) {
        bool descending = only->kind == AGGREGATE_MAX;
        VECTOR_ADD(arena, order) = (SortKey){only->argument, descending, descending};
        if (!entry->definition->columns.items[only->argument->column].not_null)
            VECTOR_ADD(arena, query->where) =
                expr_unary(arena, statement->place, SQL_NOT,
                           expr_unary(arena, statement->place, SQL_IS_NULL, only->argument));
    }

    Candidate best = {.path = query->path};
    for (int i = 0; i < entry->definition->indexes.count; i++) {
        const IndexDefinition *index = &entry->definition->indexes.items[i];
        bool plain = !index->predicate;
        for (int k = 0; k < index->column_count; k++)
            plain &= !index->descending[k] && !index->nulls_first[k] &&
                     index->columns[k] < entry->definition->columns.count;
        ColumnSet compared = {0};
        expr_add_columns(query->path.residual, &compared);
        if (!plain && (index->predicate || column_set_has(&compared, index->columns[0])))
            text_note(scope->text, NULL,
                      "scans do not use partial, expression or descending indexes, such as %s",
                      index->name);
        if (!plain)
            continue;
        Candidate candidate = consider(scope, i, &query->where, &order);
        if (candidate.score > best.score)
            best = candidate;
    }
    if (!best.served) {
        note_unused_index(scope);
        return;
    }

    ExprList left = {0};
    for (int i = 0; i < query->where.count; i++)
        if (!best.served[i])
            VECTOR_ADD(arena, left) = query->where.items[i];
    query->path = best.path;
    query->path.residual = expr_all_of(arena, &left);
}
