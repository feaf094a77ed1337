/* Aggregates and window functions (parse_agg.c). Each result is a field of an input for them. */
#include "tools/input/sql/scalar/scalar.h"

#include "tools/input/sql/tree.h"

/* The result has the argument's type. */
#define SAME TYPE_LITERAL

static const struct Known {
    const char *names;
    AggregateKind kind;
    SqlType result;
    bool needs_window;
} known[] = {
    {"count", AGGREGATE_COUNT, TYPE_INT, false},
    {"sum", AGGREGATE_SUM, SAME, false},
    {"avg", AGGREGATE_AVG, TYPE_DOUBLE, false},
    {"min bool_and every", AGGREGATE_MIN, SAME, false},
    {"max bool_or", AGGREGATE_MAX, SAME, false},
    {"stddev stddev_pop stddev_samp variance var_pop var_samp corr percentile_cont percentile_disc",
     AGGREGATE_OTHER, TYPE_DOUBLE, false},
    {"bit_and bit_or bit_xor", AGGREGATE_OTHER, TYPE_INT, false},
    {"array_agg string_agg json_agg jsonb_agg json_object_agg jsonb_object_agg", AGGREGATE_OTHER,
     TYPE_TEXT, false},
    {"row_number", WINDOW_ROW_NUMBER, TYPE_INT, true},
    {"rank", WINDOW_RANK, TYPE_INT, true},
    {"dense_rank", WINDOW_DENSE_RANK, TYPE_INT, true},
    {"lag lead first_value last_value nth_value ntile", AGGREGATE_OTHER, SAME, true},
    {"percent_rank cume_dist", AGGREGATE_OTHER, TYPE_DOUBLE, true},
};

/* What is aggregated, with FILTER as a CASE. For one that is not computed, all that it reads. */
static Typed compile_argument(Scope *scope, const PgQuery__FuncCall *call, AggregateKind kind)
{
    const SqlText *text = scope->text;
    Typed argument = typed_integer(text, call, 1);

    if (kind == AGGREGATE_OTHER) {
        TypedList read = {0};
        for (size_t i = 0; i < call->n_args; i++)
            VECTOR_ADD(text->arena, read) = scalar_compile(scope, call->args[i]);
        for (size_t i = 0; i < call->n_agg_order; i++)
            VECTOR_ADD(text->arena, read) =
                scalar_compile(scope, call->agg_order[i]->sort_by->node);
        argument =
            scalar_stand_in(scope, call, "this aggregate", read.count ? read.items->type : TYPE_INT,
                            read.items, read.count);
    } else if (call->n_args != (kind < AGGREGATE_OTHER && !call->agg_star) ||
               (call->agg_star && kind != AGGREGATE_COUNT)) {
        text_refuse(text, call, "%s() does not take these arguments; correct them",
                    tree_last_name(call->funcname, call->n_funcname));
    } else if (call->n_args) {
        argument = scalar_compile(scope, call->args[0]);
    }

    if (kind == AGGREGATE_SUM || kind == AGGREGATE_AVG)
        typed_convert(text, argument,
                      argument.type == TYPE_INTERVAL ? argument.type : TYPE_VARIABLE);
    if (kind == AGGREGATE_MIN || kind == AGGREGATE_MAX || call->agg_distinct)
        argument = scalar_ranked(scope, argument);
    if (!call->agg_filter)
        return argument;
    Typed arms[] = {{scalar_condition(scope, call->agg_filter), .type = TYPE_BOOL},
                    argument,
                    typed_null(text, call)};
    return scalar_call(scope, call, EXPR_CASE, argument.type, arms, 3);
}

/* Calls that are alike share a field. */
static Typed add_call(const Scope *scope, Aggregates *calls, int *input, Aggregate call,
                      Typed result)
{
    int position = 0;

    if (calls->count == 0)
        *input = scope_add_input(scope, RANGE_UNSCANNED, NULL, NULL)->input;
    for (const Aggregate *old = calls->items; position < calls->count; position++)
        if (old[position].kind == call.kind && old[position].distinct == call.distinct &&
            expr_same(old[position].argument, call.argument))
            break;
    if (position == calls->count)
        VECTOR_ADD(scope->text->arena, *calls) = call;
    scope->statement->inputs.items[*input]->field_count = calls->count;
    return scalar_field(scope, result, *input, position);
}

bool scalar_call_aggregate(Scope *scope, const PgQuery__FuncCall *call, const char *name,
                           Typed *result)
{
    const SqlText *text = scope->text;
    const struct Known *found = known;

    while (!word_in(name, found->names))
        if (++found == known + LENGTH_OF(known))
            return false;
    *result = typed_null(text, call);
    if (call->over ? !scope->windows_of : !scope->allows_aggregates || found->needs_window)
        return !text_refuse(text, call, "%s() is not allowed here; use it in a select list%s", name,
                            found->needs_window ? ", with OVER" : "");

    Scope inside = *scope;
    inside.allows_aggregates = call->over;
    inside.use = VALUE_DISCARDED;
    bool plain_frame = true;
    WindowClause *window = call->over ? scope_window(&inside, call->over, &plain_frame) : NULL;
    inside.windows_of = NULL;
    AggregateKind kind = plain_frame || found->needs_window ? found->kind : AGGREGATE_OTHER;
    Typed argument = compile_argument(&inside, call, kind);
    if (!window && argument.expr->inputs && !(argument.expr->inputs & scope->query->from))
        text_refuse(text, call,
                    "an aggregate of an outer query's columns is not modelled; compute it in a "
                    "subquery in FROM");
    if (text->reporter->failed)
        return true;

    Aggregate aggregate = {
        kind, call->n_args || call->agg_filter || kind == AGGREGATE_OTHER ? argument.expr : NULL,
        .distinct = call->agg_distinct, .sorts = call->agg_distinct || call->n_agg_order};
    Query *query = scope->query;
    *result = (Typed){.type = found->result == SAME ? argument.type : found->result, .part = call};
    *result =
        window ? add_call(scope, &window->calls, &window->input, aggregate, *result)
               : add_call(scope, &query->aggregates, &query->aggregates_input, aggregate, *result);
    if (kind == AGGREGATE_OTHER || (argument.expr->op == SQL_STAND_IN && kind != AGGREGATE_COUNT))
        *result = scalar_stand_in(scope, call, arena_printf(text->arena, "this %s()", name),
                                  result->type, result, 1);
    return true;
}
