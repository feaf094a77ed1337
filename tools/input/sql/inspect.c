#include "tools/input/sql/inspect.h"

#include "models/language/routine.h"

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
    if (expr->op == EXPR_COLUMN)
        column_set_add(columns, expr->position);
    for (int i = 0; i < expr->argument_count; i++)
        expr_add_columns(expr->arguments[i], columns);
}

bool expr_same(const Expr *one, const Expr *other)
{
    if (!one || !other)
        return one == other;
    if (one->op != other->op || one->position != other->position || one->input != other->input ||
        (one->op < EXPR_CASE && one->prepared != other->prepared) ||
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

static bool calls_volatile_routine(const Expr *expr)
{
    if (expr->op == EXPR_ROUTINE && !((const Routine *)expr->prepared)->is_read_only)
        return true;
    for (int i = 0; expr->executes && i < expr->argument_count; i++)
        if (calls_volatile_routine(expr->arguments[i]))
            return true;
    return false;
}

bool expr_has_effect(const Expr *expr)
{
    return expr && (calls_volatile_routine(expr) || calls(expr, SERVER_SLEEP) ||
                    calls(expr, SERVER_NEXTVAL) || calls(expr, SERVER_XID));
}

bool expr_varies(const Expr *expr)
{
    return expr_contains(expr, SQL_RANDOM) || expr_contains(expr, SQL_RANDOM_UUID) ||
           calls_volatile_routine(expr) || calls(expr, SERVER_CLOCK) ||
           calls(expr, SERVER_UUID_CLOCK) || calls(expr, SERVER_SLEEP) ||
           calls(expr, SERVER_NEXTVAL);
}

InputSet expr_list_inputs(const ExprList *list)
{
    InputSet inputs = 0;
    for (int i = 0; i < list->count; i++)
        inputs |= list->items[i] ? list->items[i]->inputs : 0;
    return inputs;
}

/* As find_nonnullable_rels. At the top of a condition, false is as good as null. */
InputSet expr_strict_inputs(const Expr *expr, bool at_top)
{
    const Expr *const *arguments = expr->arguments;
    InputSet any = 0, all = ~(InputSet)0;

    if (expr->op == EXPR_COLUMN || expr->op == EXPR_FIELD)
        return expr->inputs;
    if (expr->op == SQL_NOT && arguments[0]->op == SQL_IS_NULL)
        return at_top ? expr_strict_inputs(arguments[0]->arguments[0], false) : 0;
    if (expr->op == SQL_IN)
        return expr_strict_inputs(arguments[0], false);
    if (expr->op == SQL_CHANCE)
        return arguments[1]->inputs;
    bool logical = expr->op == SQL_AND || expr->op == SQL_OR;
    for (int i = 0; i < expr->argument_count; i++) {
        InputSet strict = expr_strict_inputs(arguments[i], at_top && logical);
        any |= strict;
        all &= strict;
    }
    if (logical)
        return expr->op == SQL_AND && at_top ? any : all;
    bool is_strict = expr->apply || (expr->op >= SQL_EQUAL && expr->op <= SQL_GREATER_EQUAL) ||
                     expr->op == SQL_RANK;
    return is_strict ? any : 0;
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
    Expr *call = (Expr *)expr_call(arena, expr->place, expr->op, expr->argument_count, arguments);
    call->name = expr->name;
    return call;
}
