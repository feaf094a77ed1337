/*
 * Comparisons of rows, such as (a, b) > (x, y). Each becomes conditions on single columns, with
 * those that it implies for the leading ones, which an index can serve.
 */
#include "tools/input/sql/scalar/scalar.h"

/* NULL, with an error, unless the node is a row of so many values. */
static Typed *compile_row(Scope *scope, const Node *node, size_t count)
{
    if (NODE_IS(node, ROW_EXPR) && node->row_expr->n_args == count && count > 0)
        return scalar_compile_list(scope, node->row_expr->args, count);
    text_refuse(scope->text, node, "these rows differ in length; make them match");
    return NULL;
}

static Typed rows_equal(const Scope *scope, const Typed *left, const Typed *right, int count)
{
    g_autofree Typed *tests = g_new(Typed, count);
    for (int i = 0; i < count; i++)
        tests[i] = scalar_compare(scope, SQL_EQUAL, left[i], right[i]);
    return scalar_call(scope, left->part, SQL_AND, TYPE_BOOL, tests, count);
}

Typed scalar_compare_rows(Scope *scope, ExprOp op, const PgQuery__AExpr *written)
{
    int count = (int)written->lexpr->row_expr->n_args;
    const Typed *left = compile_row(scope, written->lexpr, count);
    const Typed *right = compile_row(scope, written->rexpr, count);
    if (count > MAX_KEPT_COLUMNS)
        text_refuse(scope->text, written, "the limit is %d values a row; compare fewer",
                    MAX_KEPT_COLUMNS);
    if (scope->text->reporter->failed)
        return typed_null(scope->text, written);

    if (op != SQL_EQUAL && op != SQL_NOT_EQUAL) {
        const SqlText *text = scope->text;
        bool less = op == SQL_LESS || op == SQL_LESS_EQUAL;
        Typed test = scalar_compare(scope, op, left[count - 1], right[count - 1]);
        for (int i = count - 2; i >= 0; i--) {
            Typed beyond = scalar_compare(scope, less ? SQL_LESS : SQL_GREATER, left[i], right[i]);
            Typed rest = typed_binary(text, SQL_OR, TYPE_BOOL, beyond, test);
            ((Expr *)rest.expr)->name = "a comparison of rows";
            test = typed_binary(
                text, SQL_AND, TYPE_BOOL,
                scalar_compare(scope, less ? SQL_LESS_EQUAL : SQL_GREATER_EQUAL, left[i], right[i]),
                rest);
        }
        return test;
    }
    Typed equal = rows_equal(scope, left, right, count);
    return op == SQL_EQUAL ? equal : typed_unary(scope->text, SQL_NOT, TYPE_BOOL, equal);
}

Typed scalar_row_in_list(Scope *scope, const PgQuery__AExpr *written)
{
    const SqlText *text = scope->text;
    const PgQuery__List *list = written->rexpr->list;
    int columns = (int)written->lexpr->row_expr->n_args, count = (int)list->n_items;
    const Typed *left = compile_row(scope, written->lexpr, columns);
    g_autofree const Typed **rows = g_new(const Typed *, count);
    for (int i = 0; i < count; i++)
        rows[i] = compile_row(scope, list->items[i], columns);
    if (text->reporter->failed)
        return typed_null(text, written);

    g_autofree Typed *options = g_new(Typed, count);
    g_autofree Typed *conditions = g_new(Typed, columns + 1);
    int varying = 0;
    for (int k = 0; k < columns; k++) {
        bool varies = false;
        for (int i = 0; i < count; i++) {
            options[i] = scalar_compare(scope, SQL_EQUAL, left[k], rows[i][k]);
            varies |= !expr_same(rows[i][k].expr, rows[0][k].expr);
        }
        conditions[k] = scalar_call(scope, written, SQL_OR, TYPE_BOOL, options, varies ? count : 1);
        varying += varies;
    }
    if (varying <= 1)
        return scalar_call(scope, written, SQL_AND, TYPE_BOOL, conditions, columns);

    for (int i = 0; i < count; i++)
        options[i] = rows_equal(scope, left, rows[i], columns);
    conditions[columns] = scalar_call(scope, written, SQL_OR, TYPE_BOOL, options, count);
    return scalar_call(scope, written, SQL_AND, TYPE_BOOL, conditions, columns + 1);
}
