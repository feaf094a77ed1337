/* SQL's functions: the scalar ones, the server's, and generate_series. */
#include "tools/input/sql/scalar/scalar.h"

#include "tools/input/description.h"
#include "tools/input/sql/routines/routines.h"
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
    {"to_hex", SQL_TO_HEX, TYPE_TEXT, {TYPE_INT}},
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

    /* A series of months counts them from its first time. */
    Typed start = {first, type, .part = call};
    bool of_months = of_times && step->op == EXPR_CONSTANT && step->constant.integer > 0 &&
                     step->constant.integer % MONTH_US == 0;
    if (of_months) {
        Typed months = typed_months_between(text, start, (Typed){last, .type = type});
        first = typed_integer(text, call, 0).expr;
        last = typed_with(text, SQL_MULTIPLY, TYPE_INTERVAL, months, MONTH_US).expr;
    }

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
    if (scope->runs)
        value = scalar_field(scope, value, 63 - __builtin_clzll(scope->query->from), 0);
    return of_months ? typed_binary(text, SQL_ADD_MONTHS, type, start, value) : value;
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

/* extract, date_part and date_trunc, for all but weeks, quarters and the day's number. */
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
    if (unit > 0 && unit % MONTH_US == 0 && time.type != TYPE_INTERVAL) {
        Typed epoch = typed_integer(text, call, 0),
              months = typed_months_between(text, epoch, time);
        Typed count = typed_with(text, SQL_DIVIDE, TYPE_INT, months, unit / MONTH_US);
        if (truncates)
            return typed_binary(text, SQL_ADD_MONTHS, TYPE_TIMESTAMP, epoch,
                                typed_with(text, SQL_MULTIPLY, TYPE_INT, count, unit));
        return unit == MONTH_US ? typed_with(text, SQL_ADD, TYPE_INT,
                                             typed_with(text, SQL_MODULO, TYPE_INT, count, 12), 1)
                                : typed_with(text, SQL_ADD, TYPE_INT, count, 1970);
    }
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

/* format() with a constant pattern of %s and %% is a concatenation. Returns false for any other. */
static bool compile_format(Scope *scope, const PgQuery__FuncCall *call, Typed *result)
{
    const SqlText *text = scope->text;
    const char *pattern =
        call->n_args && NODE_IS(call->args[0], A_CONST) ? tree_word(text, call->args[0]) : NULL;
    if (!pattern || !g_regex_match_simple("^([^%]|%[s%])*$", pattern, 0, 0))
        return false;

    g_auto(GStrv) pieces = g_regex_split_simple("%([s%])", pattern, 0, 0);
    TypedList values = {0};
    size_t next = 1;
    VECTOR_ADD(text->arena, values) = typed_null(text, call);
    for (int i = 0; pieces[i]; i++) {
        if (i % 2 == 0 || *pieces[i] == '%')
            VECTOR_ADD(text->arena, values).expr = template_expr(text, call, pieces[i]);
        else if (next < call->n_args)
            VECTOR_ADD(text->arena, values).expr =
                scalar_compile_as(scope, call->args[next++], TYPE_TEXT);
        else
            refuse_call(scope, call, "has too few arguments; give one for each %s");
    }
    *result = scalar_call(scope, call, SQL_CONCAT_NOT_NULL, TYPE_TEXT, values.items, values.count);
    return true;
}

static Typed compile_make_interval(Scope *scope, const PgQuery__FuncCall *call)
{
    static const char *const units[][2] = {
        {"years", "year"}, {"months", "month"}, {"weeks", "week"}, {"days", "day"},
        {"hours", "hour"}, {"mins", "minute"},  {"secs", "second"}};
    const SqlText *text = scope->text;
    Typed sum = typed_integer(text, call, 0);

    for (int i = 0; i < (int)call->n_args; i++) {
        const Node *node = call->args[i];
        int unit = NODE_IS(node, NAMED_ARG_EXPR) ? 0 : i;
        while (NODE_IS(node, NAMED_ARG_EXPR) && unit < LENGTH_OF(units) &&
               !g_str_equal(units[unit][0], node->named_arg_expr->name))
            unit++;
        if (unit >= LENGTH_OF(units))
            return refuse_arguments(scope, call);
        Typed amount =
            scalar_compile(scope, NODE_IS(node, NAMED_ARG_EXPR) ? node->named_arg_expr->arg : node);
        sum = typed_binary(text, SQL_ADD, TYPE_DOUBLE, sum,
                           typed_with(text, SQL_MULTIPLY, TYPE_DOUBLE,
                                      typed_convert(text, amount, TYPE_DOUBLE),
                                      time_unit_us(units[unit][1])));
    }
    return typed_unary(text, SQL_TO_INT, TYPE_INTERVAL, sum);
}

static Typed compile_special(Scope *scope, const PgQuery__FuncCall *call, const char *name)
{
    const SqlText *text = scope->text;
    bool takes_two = word_in(name, "extract date_part date_trunc");
    if (!takes_two && !word_in(name, "nextval pg_sleep pg_sleep_for to_timestamp"))
        return refuse_call(scope, call,
                           "is not modelled; if it touches no page, write a constant of the same "
                           "width in its place, or else " DESCRIBE_BY_PAGES);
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
    Typed called;
    if (routine_call(scope, call, &called))
        return called;

    const char *name = tree_builtin_name(call->funcname, call->n_funcname);
    Typed result;
    if (scalar_call_aggregate(scope, call, name, &result))
        return result;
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
    if (g_str_equal(name, "format") && compile_format(scope, call, &result))
        return result;
    if (g_str_equal(name, "make_interval"))
        return compile_make_interval(scope, call);
    if (is_plain_to_char(scope, call, name))
        return scalar_call(scope, call, SQL_TO_CHAR, TYPE_TEXT,
                           scalar_compile_list(scope, call->args, 2), 2);
    return scalar_call_stand_in(scope, call, name, &result) ? result
                                                            : compile_special(scope, call, name);
}
