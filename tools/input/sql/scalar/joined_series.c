/* A long value made of many pieces. One piece, drawn at random and repeated, stands for them all.
 */
#include "tools/input/sql/scalar/scalar.h"

#include "tools/input/sql/tree.h"

static const PgQuery__FuncCall *call_named(const Node *node, const char *name)
{
    const PgQuery__FuncCall *call = NODE_IS(node, FUNC_CALL) ? node->func_call : NULL;
    return call && call->n_args == 2 &&
                   g_str_equal(tree_builtin_name(call->funcname, call->n_funcname), name)
               ? call
               : NULL;
}

Typed scalar_joined_series(Scope *scope, const PgQuery__SubLink *written)
{
    const SqlText *text = scope->text;
    const PgQuery__SelectStmt *select = written->subselect->select_stmt;

    if (written->sub_link_type != PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK ||
        select->n_target_list != 1 || select->n_from_clause != 1 ||
        !NODE_IS(select->from_clause[0], RANGE_FUNCTION) || scope->use != VALUE_STORED)
        return (Typed){0};
    const PgQuery__RangeFunction *item = select->from_clause[0]->range_function;
    const PgQuery__FuncCall *join =
        call_named(select->target_list[0]->res_target->val, "string_agg");
    const PgQuery__FuncCall *series =
        call_named(item->functions[0]->list->items[0], "generate_series");
    if (!join || !series)
        return (Typed){0};

    /* A WHERE clause is there only to have it computed afresh for each row. */
    tree_check(text, select, "target_list from_clause where_clause");
    Typed ends[] = {typed_convert(text, scalar_compile(scope, series->args[0]), TYPE_INT),
                    typed_convert(text, scalar_compile(scope, series->args[1]), TYPE_INT)};
    const PgQuery__Alias *alias = item->alias;
    FromName name = {.alias = alias ? alias->aliasname : "generate_series"};
    Scope inner = *scope;

    VECTOR_ADD(text->arena, name.columns) =
        (Target){scalar_call(scope, series, SQL_RANDOM, TYPE_INT, ends, 2),
                 alias && alias->n_colnames ? alias->colnames[0]->string->sval : name.alias};
    inner.outer = scope;
    inner.names.items = &name;
    inner.names.count = inner.names.room = 1;
    Typed piece =
        typed_binary(text, SQL_CONCAT_NOT_NULL, TYPE_TEXT,
                     typed_convert(text, scalar_compile(&inner, join->args[0]), TYPE_TEXT),
                     typed_convert(text, scalar_compile(&inner, join->args[1]), TYPE_TEXT));
    Typed count = typed_with(text, SQL_ADD, TYPE_INT,
                             typed_binary(text, SQL_SUBTRACT, TYPE_INT, ends[1], ends[0]), 1);
    Typed joined = typed_binary(text, SQL_REPEAT, TYPE_TEXT, piece, count);
    ((Expr *)joined.expr)->name = "string_agg";
    return joined;
}
