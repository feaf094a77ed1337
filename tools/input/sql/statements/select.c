/* SELECT from one table, from a series, or from nothing. */
#include "results/record/idioms.h"
#include "tools/input/sql/statements/statements.h"

#include "tools/input/description.h"
#include "tools/input/sql/tree.h"

bool scope_open_table(Scope *scope, const PgQuery__RangeVar *written)
{
    if (!catalog_resolve(scope->catalog, scope->text, written, &scope->relation))
        return false;
    scope->statement->table = scope->relation.name;
    scope->statement->definition = scope->relation.table->definition;
    return true;
}

static bool open_series(Scope *scope, const PgQuery__RangeFunction *item)
{
    const SqlText *text = scope->text;
    if (!tree_check(text, item, "functions alias"))
        return false;
    const Node *call = item->functions[0]->list->items[0];
    if (!NODE_IS(call, FUNC_CALL) ||
        !g_str_equal(tree_builtin_name(call->func_call->funcname, call->func_call->n_funcname),
                     "generate_series"))
        return text_refuse(
            text, call,
            "a function in FROM is not modelled, but for generate_series; " DESCRIBE_BY_PAGES);

    const PgQuery__Alias *alias = item->alias;
    if (alias && alias->n_colnames > 1)
        return text_refuse(text, call, "a series has one column; give it one name");
    scope->series_type = scalar_series(scope, call->func_call).type;
    scope->series_alias = alias ? alias->aliasname : "generate_series";
    scope->series_column =
        alias && alias->n_colnames ? tree_last_name(alias->colnames, 1) : scope->series_alias;
    return !text->reporter->failed;
}

bool scope_open_from(Scope *scope, const PgQuery__SelectStmt *select)
{
    if (select->n_from_clause == 0)
        return true;
    if (select->n_from_clause > 1)
        return text_refuse(scope->text, select->from_clause[1], "a join is not modelled; %s",
                           scope->text->command
                               ? DESCRIBE_BY_PAGES
                               : "compute all columns from one series with / and %");
    const Node *item = select->from_clause[0];
    if (NODE_IS(item, RANGE_VAR))
        return scope_open_table(scope, item->range_var);
    if (NODE_IS(item, RANGE_FUNCTION))
        return open_series(scope, item->range_function);
    return tree_refuse(scope->text, item);
}

void scope_set_where(Scope *scope, const Node *condition)
{
    if (!condition)
        return;
    scope->use = VALUE_DECIDES;
    scope->statement->where = scalar_compile_as(scope, condition, TYPE_BOOL);
    if (scope->relation.table)
        table_keep(scope->relation.table, scope->statement->where);
}

/* An item of ORDER BY, GROUP BY or DISTINCT ON, which may be a target's name or number. */
static Typed compile_key(Scope *scope, const Node *node, const Targets *targets)
{
    if (NODE_IS(node, A_CONST) && node->a_const->val_case == PG_QUERY__A__CONST__VAL_IVAL) {
        int number = node->a_const->ival->ival;
        if (number >= 1 && number <= targets->count)
            return targets->items[number - 1].value;
        text_refuse(scope->text, node, "the select list has no column %d; correct it", number);
    }
    if (NODE_IS(node, COLUMN_REF) && node->column_ref->n_fields == 1)
        for (int i = 0; i < targets->count; i++)
            if (!g_strcmp0(targets->items[i].name, tree_last_name(node->column_ref->fields, 1)))
                return targets->items[i].value;
    return scalar_compile(scope, node);
}

static SortKeys compile_order(Scope *scope, const PgQuery__SelectStmt *select,
                              const Targets *targets)
{
    SortKeys order = {0};
    for (size_t i = 0; i < select->n_sort_clause; i++) {
        const PgQuery__SortBy *item = select->sort_clause[i]->sort_by;
        tree_check(scope->text, item, "node sortby_dir sortby_nulls");
        SortKey key = {compile_key(scope, item->node, targets),
                       .descending = item->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC};
        key.value.part = item;
        key.nulls_moved =
            item->sortby_nulls == (key.descending ? PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_LAST
                                                  : PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST);
        VECTOR_ADD(scope->text->arena, order) = key;
    }
    return order;
}

/* Rows are not really grouped: these clauses only decide which columns are read. */
static void compile_grouping(Scope *scope, const PgQuery__SelectStmt *select,
                             const Targets *targets)
{
    for (size_t i = 0; i < select->n_group_clause; i++)
        compile_key(scope, select->group_clause[i], targets);
    for (size_t i = 0; i < select->n_distinct_clause; i++)
        if (select->distinct_clause[i]->node_case != PG_QUERY__NODE__NODE__NOT_SET)
            compile_key(scope, select->distinct_clause[i], targets);
    if (select->having_clause)
        scalar_compile_as(scope, select->having_clause, TYPE_BOOL);
}

static const Expr *compile_count(const Scope *scope, const Node *node)
{
    Scope outside = {scope->catalog, scope->text, scope->statement, .use = VALUE_DECIDES};
    const Expr *count = node ? scalar_compile_as(&outside, node, TYPE_INT) : NULL;
    if (count && count->op == EXPR_CONSTANT && count->constant.integer < 0)
        text_refuse(scope->text, node, "LIMIT and OFFSET must not be negative; correct it");
    return expr_is_null(count) ? NULL : count;
}

static void compile_locking(Scope *scope, const PgQuery__SelectStmt *select)
{
    Statement *statement = scope->statement;
    for (size_t i = 0; i < select->n_locking_clause && scope->relation.table; i++) {
        const PgQuery__LockingClause *clause = select->locking_clause[i]->locking_clause;
        for (size_t k = 0; k < clause->n_locked_rels; k++)
            scalar_check_qualifier(scope, clause, clause->locked_rels[k]->range_var->relname);

        /* Both pairs of enumerations run from the weakest to the strongest. */
        statement->row_lock = (RowLockMode)larger(
            statement->row_lock, clause->strength - PG_QUERY__LOCK_CLAUSE_STRENGTH__LCS_NONE);
        statement->wait_policy =
            (LockWaitPolicy)larger(statement->wait_policy,
                                   clause->wait_policy - PG_QUERY__LOCK_WAIT_POLICY__LockWaitBlock);
    }
}

static const Expr *renumber_aggregate(const Expr *node, void *data)
{
    if (node->op != EXPR_AGGREGATE)
        return NULL;
    Scope *scope = data;
    Aggregate aggregate = scope->aggregates.items[node->position];
    VECTOR_ADD(scope->text->arena, scope->statement->aggregates) = aggregate;
    if (scope->relation.table)
        table_keep(scope->relation.table, aggregate.argument);
    return expr_aggregate(scope->text->arena, scope->statement->aggregates.count - 1);
}

/* A lone min or max of a column reads one end of an index, if there is one to read. */
static bool choose_extreme_path(Scope *scope)
{
    Statement *statement = scope->statement;
    const SqlText *text = scope->text;
    Aggregate only = scope->aggregates.items[0];
    if (scope->aggregates.count > 1 || (only.kind != AGGREGATE_MIN && only.kind != AGGREGATE_MAX) ||
        only.argument->op != EXPR_COLUMN)
        return false;

    Statement before = *statement;
    SortKey key = {{.expr = only.argument}, .descending = only.kind == AGGREGATE_MAX};
    if (!statement->definition->columns.items[only.argument->position].not_null) {
        Typed known = typed_unary(text, SQL_NOT, TYPE_BOOL,
                                  typed_unary(text, SQL_IS_NULL, TYPE_BOOL, key.value));
        statement->where = statement->where ? expr_binary(text->arena, statement->place, SQL_AND,
                                                          statement->where, known.expr)
                                            : known.expr;
    }
    statement->limit = expr_constant(text->arena, value_int(1));
    path_choose(scope, &(SortKeys){&key, 1, 1});
    if (!statement->path.ordered) {
        *statement = before;
        return false;
    }
    statement->sorts = true;
    statement->sort_key = only.argument;
    statement->sort_descending = key.descending;
    table_keep(scope->relation.table, only.argument);
    return true;
}

static void finish_aggregated(Scope *scope, const Targets *targets)
{
    Statement *statement = scope->statement;
    const SqlText *text = scope->text;
    for (int i = 0; i < targets->count; i++)
        if (expr_contains(targets->items[i].value.expr, EXPR_COLUMN))
            text_refuse(text, targets->items[i].value.part,
                        "this column stands beside an aggregate; add GROUP BY, or aggregate it");
    const Expr *limit = statement->limit;
    if (statement->offset || (limit && (limit->op != EXPR_CONSTANT || !limit->constant.integer)))
        text_refuse(text, NULL, "an aggregate gives one row; leave out LIMIT and OFFSET");
    statement->limit = NULL;
    statement->aggregated = true;

    foreach (Output, output, statement->outputs)
        output->expr = expr_rewrite(text->arena, output->expr, renumber_aggregate, scope);
    if (statement->aggregates.count && scope->inexact_aggregate)
        text_refuse(text, scope->inexact_aggregate,
                    "the value of an aggregate with DISTINCT is not computed; do not store it");

    if (choose_extreme_path(scope))
        return;
    path_choose(scope, &(SortKeys){0});
    bool all_extremes = scope->aggregates.count > 1 && statement->definition;
    for (int i = 0; i < scope->aggregates.count; i++)
        all_extremes &= scope->aggregates.items[i].kind >= AGGREGATE_MIN;
    if (all_extremes)
        text_note(text, NULL,
                  "several min() and max() in one statement read every row, where a server may "
                  "read the ends of an index; write a statement for each");
}

/* The order matters if it decides which rows are stored or locked, or in what order. */
static void finish_ordered(Scope *scope, const SortKeys *order)
{
    Statement *statement = scope->statement;
    path_choose(scope, order);
    if (order->count == 0 || (statement->outputs.count == 0 && !statement->row_lock))
        return;

    const SortKey *key = &order->items[0];
    /* A key that WHERE fixes does not order anything. */
    for (int k = 0; k < statement->path.equal_count && key < order->items + order->count - 1; k++) {
        const IndexDefinition *index = &statement->definition->indexes.items[statement->path.index];
        key += key->value.expr->op == EXPR_COLUMN && key->value.expr->position == index->columns[k];
    }
    if (key->nulls_moved)
        text_refuse(scope->text, key->value.part,
                    "NULLS FIRST or LAST is not modelled where it picks the rows; leave it out");
    if (key < order->items + order->count - 1 && !statement->path.ordered)
        text_note(scope->text, key[1].value.part,
                  "without an index in that order, only the first key of ORDER BY picks the rows");
    statement->sort_key = scalar_ranked(scope, key->value).expr;
    statement->sort_descending = key->descending;
    if (scope->relation.table)
        table_keep(scope->relation.table, statement->sort_key);
}

void select_compile(Scope *scope, const PgQuery__SelectStmt *select)
{
    const SqlText *text = scope->text;
    Statement *statement = scope->statement;
    statement->kind = STATEMENT_SELECT;
    if (!tree_check(text, select,
                    "distinct_clause target_list from_clause where_clause group_clause "
                    "having_clause sort_clause limit_offset limit_count limit_option "
                    "locking_clause") ||
        !scope_open_from(scope, select))
        return;
    if (select->limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES)
        text_refuse(text, select->limit_count, "WITH TIES is not modelled; write LIMIT");

    scope->allows_aggregates = true;
    scope->allows_series = select->n_from_clause == 0;
    scope->use = text_captures(text) ? VALUE_DECIDES : VALUE_DISCARDED;
    Targets targets = targets_compile(scope, select->target_list, select->n_target_list);
    scope->allows_series = false;
    if (select->n_locking_clause)
        scope->use = VALUE_DECIDES;
    SortKeys order = compile_order(scope, select, &targets);
    compile_grouping(scope, select, &targets);
    scope->allows_aggregates = false;
    scope_set_where(scope, select->where_clause);
    statement->limit = compile_count(scope, select->limit_count);
    statement->offset = compile_count(scope, select->limit_offset);
    compile_locking(scope, select);
    targets_output(scope, &targets);

    bool grouped = select->n_group_clause || select->n_distinct_clause;
    statement->sorts |= grouped || order.count > 0;
    if (statement->row_lock && (grouped || scope->aggregates.count))
        text_refuse(text, NULL, "grouped or aggregated rows cannot be locked; leave out FOR ...");
    if (statement->outputs.count && (grouped || select->having_clause))
        text_refuse(text, NULL,
                    "the rows of DISTINCT, GROUP BY and HAVING are not computed, so they cannot be "
                    "stored or have effects; select the value in a statement of its own");
    if (text->reporter->failed)
        return;

    if (scope->aggregates.count && !select->n_group_clause)
        finish_aggregated(scope, &targets);
    else
        finish_ordered(scope, grouped ? &(SortKeys){0} : &order);
}
