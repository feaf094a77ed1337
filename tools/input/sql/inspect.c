#include "tools/input/sql/inspect.h"

#include <glib.h>

bool column_set_merge(ColumnSet *set, const ColumnSet *more)
{
    bool grew = false;
    for (int i = 0; i < LENGTH_OF(set->words); i++) {
        grew |= (more->words[i] & ~set->words[i]) != 0;
        set->words[i] |= more->words[i];
    }
    return grew;
}

void expr_add_columns(const Expr *expr, ColumnSet *columns)
{
    if (!expr)
        return;
    if (expr->op == EXPR_COLUMN || expr->op == EXPR_EXCLUDED)
        column_set_add(columns, expr->position);
    for (int i = 0; i < expr->argument_count; i++)
        expr_add_columns(expr->arguments[i], columns);
}

bool expr_same(const Expr *one, const Expr *other)
{
    if (!one || !other)
        return one == other;
    if (one->op != other->op || one->position != other->position ||
        one->server_function != other->server_function ||
        one->argument_count != other->argument_count ||
        one->constant.kind != other->constant.kind ||
        one->constant.integer != other->constant.integer ||
        g_strcmp0(one->spelling, other->spelling) != 0)
        return false;
    for (int i = 0; i < one->argument_count; i++)
        if (!expr_same(one->arguments[i], other->arguments[i]))
            return false;
    return true;
}

bool expr_is_null(const Expr *expr)
{
    return expr && expr->op == EXPR_CONSTANT && expr->constant.kind == VALUE_NULL;
}

bool expr_mentions_null(const Expr *expr)
{
    for (int i = 0; i < expr->argument_count; i++)
        if (expr_mentions_null(expr->arguments[i]))
            return true;
    return expr->op == SQL_NULLIF || expr_is_null(expr);
}

static bool calls(const Expr *expr, ServerFunction function)
{
    if (expr->op == EXPR_SERVER && expr->server_function == function)
        return true;
    for (int i = 0; i < expr->argument_count; i++)
        if (calls(expr->arguments[i], function))
            return true;
    return false;
}

bool expr_has_effect(const Expr *expr)
{
    return expr &&
           (calls(expr, SERVER_SLEEP) || calls(expr, SERVER_NEXTVAL) || calls(expr, SERVER_XID));
}

bool expr_is_stable(const Expr *expr)
{
    return !expr_contains(expr, EXPR_COLUMN) && !expr_contains(expr, SQL_RANDOM) &&
           !expr_contains(expr, SQL_RANDOM_UUID) && !calls(expr, SERVER_CLOCK) &&
           !calls(expr, SERVER_UUID_CLOCK) && !calls(expr, SERVER_SLEEP) &&
           !calls(expr, SERVER_NEXTVAL);
}

const Expr *expr_rewrite(Arena *arena, const Expr *expr, ExprReplacer *replace, void *data)
{
    const Expr *replacement = replace(expr, data);
    if (replacement)
        return replacement;
    if (expr->op < EXPR_CASE)
        return expr;

    g_autofree const Expr **arguments = g_new(const Expr *, expr->argument_count + 1);
    bool changed = false;
    for (int i = 0; i < expr->argument_count; i++) {
        arguments[i] = expr_rewrite(arena, expr->arguments[i], replace, data);
        changed |= arguments[i] != expr->arguments[i];
    }
    if (!changed)
        return expr;
    if (expr->op == SQL_RANK || expr->op == SQL_UNRANK) {
        const Expr *ranked =
            expr->op == SQL_RANK ? expr_rank(arena, expr->prepared, arguments[0]) : NULL;
        return ranked ? ranked : arguments[0];
    }
    return expr_call(arena, expr->place, expr->op, expr->argument_count, arguments);
}
