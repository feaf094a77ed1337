/* SQL's functions: the scalar ones, the server's, aggregates and generate_series. */
#include "tools/input/sql/scalar/scalar.h"

#include "tools/input/description.h"
#include "tools/input/sql/tree.h"

/* The result has the first argument's type. */
#define SAME TYPE_LITERAL
/* Any number, left as it is. */
#define NUMBER TYPE_VARIABLE

static const struct Function {
    const char *names;
    ExprOp op;
    SqlType result;
    SqlType arguments[3]; /* any beyond these have the type of the last */
} functions[] = {
    {"abs", SQL_ABS, SAME, {NUMBER}},
    {"mod", SQL_MODULO, SAME, {NUMBER, NUMBER}},
    {"floor", SQL_FLOOR, TYPE_DOUBLE, {TYPE_DOUBLE}},
    {"ceil ceiling", SQL_CEIL, TYPE_DOUBLE, {TYPE_DOUBLE}},
    {"round", SQL_ROUND, TYPE_DOUBLE, {TYPE_DOUBLE, TYPE_INT}},
    {"trunc", SQL_TRUNC, TYPE_DOUBLE, {TYPE_DOUBLE, TYPE_INT}},
    {"power pow", SQL_POWER, TYPE_DOUBLE, {TYPE_DOUBLE, TYPE_DOUBLE}},
    {"sqrt", SQL_SQRT, TYPE_DOUBLE, {TYPE_DOUBLE}},
    {"ln", SQL_LN, TYPE_DOUBLE, {TYPE_DOUBLE}},
    {"exp", SQL_EXP, TYPE_DOUBLE, {TYPE_DOUBLE}},
    {"random", SQL_RANDOM, SAME, {NUMBER, NUMBER}},
    {"concat", SQL_CONCAT_NOT_NULL, TYPE_TEXT, {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}},
    {"md5", SQL_MD5, TYPE_TEXT, {TYPE_TEXT}},
    {"repeat", SQL_REPEAT, TYPE_TEXT, {TYPE_TEXT, TYPE_INT}},
    {"lpad", SQL_LPAD, TYPE_TEXT, {TYPE_TEXT, TYPE_INT, TYPE_TEXT}},
    {"rpad", SQL_RPAD, TYPE_TEXT, {TYPE_TEXT, TYPE_INT, TYPE_TEXT}},
    {"left", SQL_LEFT, TYPE_TEXT, {TYPE_TEXT, TYPE_INT}},
    {"right", SQL_RIGHT, TYPE_TEXT, {TYPE_TEXT, TYPE_INT}},
    {"substr substring", SQL_SUBSTR, TYPE_TEXT, {TYPE_TEXT, TYPE_INT, TYPE_INT}},
    {"length char_length character_length octet_length", SQL_LENGTH, TYPE_INT, {TYPE_TEXT}},
    {"upper", SQL_UPPER, TYPE_TEXT, {TYPE_TEXT}},
    {"lower", SQL_LOWER, TYPE_TEXT, {TYPE_TEXT}},
    {"gen_random_uuid uuid_generate_v4 uuidv4", SQL_RANDOM_UUID, TYPE_UUID, {SAME}},
};

/* Those that take no argument. */
static const struct {
    const char *names;
    ServerFunction function;
    SqlType result;
} server_functions[] = {
    {"clock_timestamp", SERVER_CLOCK, TYPE_TIMESTAMP},
    {"statement_timestamp", SERVER_STATEMENT_START, TYPE_TIMESTAMP},
    {"now transaction_timestamp", SERVER_TRANSACTION_START, TYPE_TIMESTAMP},
    {"txid_current pg_current_xact_id", SERVER_XID, TYPE_INT},
    {"pg_backend_pid", SERVER_BACKEND_PID, TYPE_INT},
};

static const char *const aggregate_names[] = {
    [AGGREGATE_COUNT] = "count", [AGGREGATE_SUM] = "sum", [AGGREGATE_AVG] = "avg",
    [AGGREGATE_MIN] = "min",     [AGGREGATE_MAX] = "max",
};

/* These read their rows, but compute nothing. */
static const struct {
    const char *names;
    SqlType result;
} other_aggregates[] = {
    {"stddev stddev_pop stddev_samp variance var_pop var_samp corr", TYPE_DOUBLE},
    {"bool_and bool_or every", TYPE_BOOL},
    {"bit_and bit_or bit_xor", TYPE_INT},
    {"array_agg string_agg json_agg jsonb_agg json_object_agg jsonb_object_agg", TYPE_TEXT},
};

Typed scalar_server(const Scope *scope, const void *part, ServerFunction function, SqlType type,
                    const Expr *argument)
{
    const SqlText *text = scope->text;
    return (Typed){expr_server(text->arena, text_place(text, part), function, argument), type,
                   .part = part};
}

static Typed refuse_call(const Scope *scope, const PgQuery__FuncCall *call, const char *why)
{
    text_refuse(scope->text, call, "%s() %s", tree_last_name(call->funcname, call->n_funcname),
                why);
    return typed_null(scope->text, call);
}

static Typed refuse_arguments(const Scope *scope, const PgQuery__FuncCall *call)
{
    return refuse_call(scope, call, "is not modelled with these arguments; see docs/sql.md");
}

Typed scalar_series(Scope *scope, const PgQuery__FuncCall *call)
{
    const SqlText *text = scope->text;
    if (!tree_check(text, call, "funcname args") || call->n_args < 2 || call->n_args > 3)
        return refuse_arguments(scope, call);

    Scope outside = *scope;
    outside.use = VALUE_DECIDES;
    outside.allows_series = outside.allows_aggregates = false;
    Typed *ends = scalar_compile_list(&outside, call->args, call->n_args);
    bool of_times = call->n_args == 3 && (ends[0].type >= TYPE_DATE || ends[1].type >= TYPE_DATE);
    SqlType type = of_times ? TYPE_TIMESTAMP : TYPE_INT;
    if (call->n_args == 2)
        ends[2] = typed_integer(text, call, 1);
    const Expr *first = typed_convert(text, ends[0], type).expr;
    const Expr *last = typed_convert(text, ends[1], type).expr;
    const Expr *step = typed_convert(text, ends[2], of_times ? TYPE_INTERVAL : TYPE_INT).expr;
    if (step->op == EXPR_CONSTANT && step->constant.integer == 0)
        return refuse_call(scope, call, "has a step of zero; give another");

    /* Calls in one select list advance together. */
    SeriesBounds *series = &scope->query->series;
    if (series->first && !(expr_same(first, series->first) && expr_same(last, series->last) &&
                           expr_same(step, series->step)))
        return refuse_call(scope, call, "is a second series; compute both columns from one");
    if (scope->runs && !series->first) {
        RangeEntry *entry = scope_add_input(scope, RANGE_SERIES, "generate_series", NULL);
        entry->field_count = 1;
        entry->series = (SeriesBounds){first, last, step};
        entry->lateral = first->inputs | last->inputs | step->inputs;
        scope->query->from |= input_bit(entry->input);
    }
    *series = (SeriesBounds){first, last, step};
    Typed value = {expr_series(text->arena), type, .part = call};
    return scope->runs ? scalar_field(scope, value, 63 - __builtin_clzll(scope->query->from), 0)
                       : value;
}

/* The result of an aggregate is a field of an input of its own. */
static Typed add_aggregate(const Scope *scope, Aggregate aggregate, Typed result)
{
    Query *query = scope->query;
    int position = 0;

    if (query->aggregates.count == 0)
        query->aggregates_input = scope_add_input(scope, RANGE_UNSCANNED, NULL, NULL)->input;
    for (const Aggregate *old = query->aggregates.items; position < query->aggregates.count;
         position++)
        if (old[position].kind == aggregate.kind && old[position].distinct == aggregate.distinct &&
            expr_same(old[position].argument, aggregate.argument))
            break;
    if (position == query->aggregates.count)
        VECTOR_ADD(scope->text->arena, query->aggregates) = aggregate;
    scope->statement->inputs.items[query->aggregates_input]->field_count = query->aggregates.count;
    return scalar_field(scope, result, query->aggregates_input, position);
}

static Typed compile_aggregate(Scope *scope, const PgQuery__FuncCall *call, AggregateKind kind)
{
    const SqlText *text = scope->text;
    if (!scope->allows_aggregates)
        return refuse_call(scope, call, "is not allowed here; use it in a select list");
    if (!tree_check(text, call, "funcname args agg_star agg_distinct agg_filter") ||
        (call->agg_star ? kind != AGGREGATE_COUNT : call->n_args != 1))
        return refuse_arguments(scope, call);

    scope->allows_aggregates = false;
    Typed argument =
        call->agg_star ? typed_integer(text, call, 1) : scalar_compile(scope, call->args[0]);
    if (kind == AGGREGATE_SUM || kind == AGGREGATE_AVG)
        typed_convert(text, argument, argument.type == TYPE_INTERVAL ? argument.type : NUMBER);
    if (kind == AGGREGATE_MIN || kind == AGGREGATE_MAX || call->agg_distinct)
        argument = scalar_ranked(scope, argument);
    if (call->agg_filter) {
        Typed arms[] = {{scalar_condition(scope, call->agg_filter), .type = TYPE_BOOL},
                        argument,
                        typed_null(text, call)};
        argument = scalar_call(scope, call, EXPR_CASE, argument.type, arms, 3);
    }
    scope->allows_aggregates = true;

    Aggregate aggregate = {kind, call->agg_star && !call->agg_filter ? NULL : argument.expr,
                           .distinct = call->agg_distinct, .sorts = call->agg_distinct};
    SqlType type = kind == AGGREGATE_COUNT ? TYPE_INT
                   : kind == AGGREGATE_AVG ? TYPE_DOUBLE
                                           : argument.type;
    Typed result = add_aggregate(scope, aggregate, (Typed){.type = type, .part = call});
    return argument.expr->op == SQL_STAND_IN && kind != AGGREGATE_COUNT
               ? scalar_stand_in(scope, call, argument.expr->name, type, &result, 1)
               : result;
}

static Typed compile_other_aggregate(Scope *scope, const PgQuery__FuncCall *call, SqlType type)
{
    if (!scope->allows_aggregates)
        return refuse_call(scope, call, "is not allowed here; use it in a select list");
    tree_check(scope->text, call, "funcname args agg_distinct agg_order agg_filter");

    Scope inside = *scope;
    inside.allows_aggregates = false;
    inside.use = VALUE_DISCARDED;
    Typed *read = ARENA_ARRAY(scope->text->arena, Typed, call->n_args + call->n_agg_order + 1);
    int count = 0;
    for (size_t i = 0; i < call->n_args; i++)
        read[count++] = scalar_compile(&inside, call->args[i]);
    for (size_t i = 0; i < call->n_agg_order; i++)
        read[count++] = scalar_compile(&inside, call->agg_order[i]->sort_by->node);
    if (call->agg_filter)
        read[count++] = scalar_compile(&inside, call->agg_filter);

    Aggregate aggregate = {AGGREGATE_OTHER,
                           scalar_stand_in(&inside, call, "this aggregate", type, read, count).expr,
                           .sorts = call->agg_distinct || call->n_agg_order};
    Typed result = add_aggregate(scope, aggregate, (Typed){.type = type, .part = call});
    return scalar_stand_in(scope, call, "this aggregate", type, &result, 1);
}

static Typed compile_listed(Scope *scope, const PgQuery__FuncCall *call,
                            const struct Function *function)
{
    int count = (int)call->n_args;
    if (!expr_accepts(function->op, count))
        return refuse_arguments(scope, call);
    Typed *arguments = scalar_compile_list(scope, call->args, call->n_args);
    SqlType result = function->result;
    if (result == SAME)
        result = count == 0 ? TYPE_DOUBLE : typed_unify(scope->text, arguments, count);
    for (int i = 0; i < count; i++)
        arguments[i] = typed_convert(scope->text, arguments[i], function->arguments[smaller(i, 2)]);
    return scalar_call(scope, call, function->op, result, arguments, count);
}

static Typed compile_nextval(Scope *scope, const PgQuery__FuncCall *call)
{
    const SqlText *text = scope->text;
    const Node *argument = call->args[0];
    while (NODE_IS(argument, TYPE_CAST))
        argument = argument->type_cast->arg;
    Typed name = scalar_compile(scope, argument);
    if (!name.literal)
        return scalar_server(scope, call, SERVER_NEXTVAL, TYPE_INT,
                             typed_convert(text, name, TYPE_TEXT).expr);

    const char *template = tree_name_in_literal(text, name.literal);
    const Expr *spelling = template_expr(text, call, template);
    bool exists = spelling->op == EXPR_CONSTANT &&
                  catalog_find_sequence(scope->catalog, spelling->constant.integer);
    for (int i = 0; !exists && i < scope->catalog->sequences.count; i++) {
        const Sequence *sequence = scope->catalog->sequences.items[i];
        exists = !sequence->dropped && templates_overlap(template, sequence->definition.name);
    }
    if (!exists)
        text_refuse(text, call, "sequence %s does not exist; create it in the set-up", template);
    return scalar_server(scope, call, SERVER_NEXTVAL, TYPE_INT, spelling);
}

/* It may be given an interval to shift its time by. */
static Typed compile_uuid_v7(Scope *scope, const PgQuery__FuncCall *call)
{
    const SqlText *text = scope->text;
    Typed ns = scalar_server(scope, call, SERVER_UUID_CLOCK, TYPE_INT, NULL);
    if (call->n_args > 0) {
        Typed shift = typed_convert(text, scalar_compile(scope, call->args[0]), TYPE_INTERVAL);
        ns = typed_binary(text, SQL_ADD, TYPE_INT, ns,
                          typed_with(text, SQL_MULTIPLY, TYPE_INT, shift, 1000));
    }
    return typed_unary(text, SQL_UUID_V7, TYPE_UUID, ns);
}

static Typed in_units(const SqlText *text, Typed time, int64_t unit_us)
{
    return typed_with(text, SQL_DIVIDE, TYPE_DOUBLE,
                      typed_unary(text, SQL_TO_DOUBLE, TYPE_DOUBLE, time), unit_us);
}

/* extract, date_part and date_trunc, for the fields that need no calendar. */
static Typed compile_time_field(Scope *scope, const PgQuery__FuncCall *call, bool truncates)
{
    const SqlText *text = scope->text;
    const char *field = tree_word(text, call->args[0]);
    Typed time = scalar_compile(scope, call->args[1]);
    if (time.type < TYPE_DATE)
        time = typed_convert(text, time, TYPE_TIMESTAMP);
    if (field && !truncates && g_ascii_strcasecmp(field, "epoch") == 0)
        return in_units(text, time, G_USEC_PER_SEC);

    int64_t unit = field ? time_unit_us(field) : 0, minute = time_unit_us("minute");
    if (unit == 0 || unit > DAY_US || (unit == DAY_US && !truncates))
        return scalar_stand_in(scope, call, "a field of the calendar",
                               truncates ? time.type : TYPE_DOUBLE, &time, 1);
    if (truncates)
        return typed_binary(text, SQL_SUBTRACT, time.type, time,
                            typed_with(text, SQL_MODULO, time.type, time, unit));

    int64_t cycle = unit < minute ? minute : unit == minute ? 60 * minute : DAY_US;
    Typed part = in_units(text, typed_with(text, SQL_MODULO, TYPE_INT, time, cycle), unit);
    return unit < minute ? part : typed_unary(text, SQL_FLOOR, TYPE_DOUBLE, part);
}

/* Whether the call is to_char with a pattern of the kinds that are computed. */
static bool is_plain_to_char(const Scope *scope, const PgQuery__FuncCall *call, const char *name)
{
    const char *pattern =
        g_str_equal(name, "to_char") && call->n_args == 2 && NODE_IS(call->args[1], A_CONST)
            ? tree_word(scope->text, call->args[1])
            : NULL;
    return pattern && !template_find_hole(pattern) &&
           g_regex_match_simple(
               "^((FM)?[09]+|(YYYY|YY|MM|DD|HH24|MI|SS(?!SS)|MS|US|\"[^\"]*\"|[-_:./ ])+)$",
               pattern, G_REGEX_CASELESS, 0);
}

static Typed compile_special(Scope *scope, const PgQuery__FuncCall *call, const char *name)
{
    const SqlText *text = scope->text;
    bool takes_two = word_in(name, "extract date_part date_trunc");
    if (!takes_two && !word_in(name, "nextval pg_sleep pg_sleep_for to_timestamp"))
        return refuse_call(scope, call,
                           "is not modelled; write a constant of the same width in its place, "
                           "or " DESCRIBE_BY_PAGES);
    if (call->n_args != (takes_two ? 2 : 1))
        return refuse_arguments(scope, call);
    if (takes_two)
        return compile_time_field(scope, call, g_str_equal(name, "date_trunc"));
    if (g_str_equal(name, "nextval"))
        return compile_nextval(scope, call);

    ValueUse use = scope->use;
    scope->use = g_str_has_prefix(name, "pg_sleep") ? VALUE_DECIDES : use;
    Typed seconds = scalar_compile(scope, call->args[0]);
    scope->use = use;
    if (g_str_equal(name, "pg_sleep_for"))
        seconds = in_units(text, typed_convert(text, seconds, TYPE_INTERVAL), G_USEC_PER_SEC);
    seconds = typed_convert(text, seconds, TYPE_DOUBLE);
    if (g_str_equal(name, "to_timestamp"))
        return typed_unary(text, SQL_TO_INT, TYPE_TIMESTAMP,
                           typed_with(text, SQL_MULTIPLY, TYPE_DOUBLE, seconds, G_USEC_PER_SEC));
    return scalar_server(scope, call, SERVER_SLEEP, TYPE_TEXT, seconds.expr);
}

Typed scalar_function(Scope *scope, const PgQuery__FuncCall *call)
{
    const char *name = tree_builtin_name(call->funcname, call->n_funcname);
    for (int kind = 0; kind < LENGTH_OF(aggregate_names) && !call->over; kind++)
        if (g_str_equal(name, aggregate_names[kind]))
            return compile_aggregate(scope, call, (AggregateKind)kind);
    for (int i = 0; i < LENGTH_OF(other_aggregates) && !call->over; i++)
        if (word_in(name, other_aggregates[i].names))
            return compile_other_aggregate(scope, call, other_aggregates[i].result);
    if (!tree_check(scope->text, call, "funcname args funcformat"))
        return typed_null(scope->text, call);

    if (g_str_equal(name, "generate_series"))
        return scope->allows_series
                   ? scalar_series(scope, call)
                   : refuse_call(scope, call, "is not modelled here; put it in FROM");
    for (int i = 0; i < LENGTH_OF(functions); i++)
        if (word_in(name, functions[i].names))
            return compile_listed(scope, call, &functions[i]);
    for (int i = 0; i < LENGTH_OF(server_functions); i++)
        if (word_in(name, server_functions[i].names))
            return call->n_args ? refuse_arguments(scope, call)
                                : scalar_server(scope, call, server_functions[i].function,
                                                server_functions[i].result, NULL);
    if (g_str_equal(name, "timezone") && call->n_args == 2) /* every zone is UTC */
        return typed_convert(scope->text, scalar_compile(scope, call->args[1]), TYPE_TIMESTAMP);
    if (word_in(name, "uuidv7 uuid_generate_v7") && call->n_args <= 1)
        return compile_uuid_v7(scope, call);
    if (is_plain_to_char(scope, call, name))
        return scalar_call(scope, call, SQL_TO_CHAR, TYPE_TEXT,
                           scalar_compile_list(scope, call->args, 2), 2);
    Typed stand_in;
    return scalar_call_stand_in(scope, call, name, &stand_in) ? stand_in
                                                              : compile_special(scope, call, name);
}
