/*
 * PL/pgSQL in the set-up, which is run as it is read. A loop that only inserts rows is not
 * unrolled: its counter becomes the series of one load.
 */
#include "tools/input/sql/routines/compiler.h"

#include "tools/input/sql/setup/setup.h"
#include "tools/input/sql/tree.h"

#include <string.h>

enum { MOST_STATEMENTS = 200000, FEWEST_PASSES_AS_A_SERIES = 16, ERROR_LEVEL = 21 };

/* How a list of statements ends. */
typedef struct Ending {
    enum { GOES_ON, EXITS, CONTINUES, RETURNS } kind;
    const char *label;
} Ending;

static Ending run_list(Compiler *compiler, Json *list);

static Value constant_of(Compiler *compiler, const Expr *expr)
{
    if (expr->op != EXPR_CONSTANT)
        compiler_refuse(compiler, "in the set-up a condition or a loop's bound cannot differ from "
                                  "row to row, or be random; write CASE in the value");
    return compiler->reporter->failed ? value_null() : expr->constant;
}

static int64_t integer_of(Compiler *compiler, const char *sql)
{
    Typed value = compiler_expression(compiler, sql, VALUE_DECIDES, NULL);
    return constant_of(compiler, typed_convert(compiler->origin, value, TYPE_INT).expr).integer;
}

static bool holds(Compiler *compiler, Json *fields, const char *name)
{
    const char *sql = body_sql(fields, name);
    return !sql || value_is_true(constant_of(compiler, compiler_condition(compiler, sql)));
}

static Ending run_arms(Compiler *compiler, Json *arms, Json *otherwise)
{
    for (int i = 0; i < body_count(arms); i++)
        if (holds(compiler, body_item(arms, i), "expr"))
            return run_list(compiler, body_field(body_item(arms, i), "stmts"));
    return run_list(compiler, otherwise);
}

/* Runs an arm for the rows that meet the condition, and leaves the guard for the others. */
static void run_for_some(Compiler *compiler, const Expr *condition, Json *list)
{
    Arena *arena = compiler->arena;
    const Expr *yes = expr_constant(arena, value_bool(true)),
               *outer = compiler->guard ? compiler->guard : yes;

    compiler->guard = expr_binary(arena, compiler->place, SQL_AND, outer, condition);
    run_list(compiler, list);
    compiler->guard =
        expr_binary(arena, compiler->place, SQL_AND, outer,
                    expr_binary(arena, compiler->place, SQL_IS_DISTINCT, condition, yes));
}

/* A condition may differ from row to row of a load. Its arms' assignments then become CASE. */
static Ending run_if(Compiler *compiler, Json *fields)
{
    Json *arms = body_field(fields, "elsif_list"), *list = body_field(fields, "else_body");
    const Expr *outer = compiler->guard;

    for (int i = -1; i < body_count(arms); i++) {
        Json *arm = i < 0 ? fields : body_item(arms, i);
        Json *statements = body_field(arm, i < 0 ? "then_body" : "stmts");
        const Expr *condition = compiler_condition(compiler, body_sql(arm, "cond"));
        if (condition->op != EXPR_CONSTANT) {
            run_for_some(compiler, condition, statements);
        } else if (value_is_true(condition->constant)) {
            list = statements;
            break;
        }
    }
    Ending ending = run_list(compiler, list);
    compiler->guard = outer;
    return ending;
}

/* An error in the set-up is reported, so no handler is ever reached. */
static Ending run_block(Compiler *compiler, Json *fields)
{
    int names = compiler->names.count;

    compiler_declare_block(compiler, fields, compiler_assign);
    Ending ending = run_list(compiler, body_field(fields, "body"));
    compiler->names.count = names;
    bool ends_here = ending.kind == EXITS && *ending.label &&
                     g_str_equal(ending.label, body_text(fields, "label"));
    return ends_here ? (Ending){0} : ending;
}

/* Returns whether there is to be another. If not, `ending` is the loop's. */
static bool run_pass(Compiler *compiler, Json *fields, Ending *ending)
{
    *ending = run_list(compiler, body_field(fields, "body"));
    bool is_own = (ending->kind == EXITS || ending->kind == CONTINUES) &&
                  (!*ending->label || g_str_equal(ending->label, body_text(fields, "label")));
    bool goes_on = ending->kind == GOES_ON || (is_own && ending->kind == CONTINUES);

    if (is_own)
        *ending = (Ending){0};
    return goes_on && !compiler->reporter->failed;
}

static bool mentions(const char *sql, const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", escaped);
    return g_regex_match_simple(pattern, sql, G_REGEX_CASELESS, 0);
}

/* Whether the passes only insert rows, and none takes a value over from the one before. */
static bool is_a_load(Compiler *compiler, Json *body)
{
    g_autoptr(GString) read = g_string_new("");
    bool inserts = false;

    for (int i = 0; i < body_count(body); i++) {
        const char *kind;
        Json *fields = body_open(json_object_array_get_idx(body, i), &kind);
        const char *sql = body_sql(fields, g_str_equal(kind, "assign") ? "expr" : "sqlstmt");
        const Binding *assigned =
            g_str_equal(kind, "assign") ? compiler_assigned(compiler, &sql) : NULL;
        if (g_str_equal(kind, "commit"))
            continue;
        if (!sql ||
            (!assigned && !g_regex_match_simple("^INSERT\\b(?!.*\\b(FROM|generate_series)\\b)", sql,
                                                G_REGEX_CASELESS | G_REGEX_DOTALL, 0)))
            return false;
        g_string_append_printf(read, " %s", sql);
        if (assigned && mentions(read->str, assigned->name))
            return false;
        inserts |= !assigned;
    }
    return inserts;
}

static Ending run_counted_loop(Compiler *compiler, Json *fields)
{
    const SqlText *text = compiler->origin;
    const char *name = body_text(body_child(fields, "var"), "refname"),
               *by = body_sql(fields, "step");
    int64_t first = integer_of(compiler, body_sql(fields, "lower"));
    int64_t last = integer_of(compiler, body_sql(fields, "upper"));
    int64_t step = by ? integer_of(compiler, by) : 1;
    int names = compiler->names.count;
    Binding *counter = compiler_declare(compiler, name, binding_create(compiler, name, NULL));
    Ending ending = {0};

    if (step <= 0 || step > INT32_MAX || first != (int32_t)first || last != (int32_t)last) {
        compiler_refuse(compiler, "a loop needs integer bounds and a step above zero; correct it");
        return ending;
    }
    step = body_field(fields, "reverse") ? -step : step;
    if ((last - first) / step >= FEWEST_PASSES_AS_A_SERIES && !compiler->series.first &&
        is_a_load(compiler, body_field(fields, "body"))) {
        compiler->series = (SeriesBounds){typed_integer(text, NULL, first).expr,
                                          typed_integer(text, NULL, last).expr,
                                          typed_integer(text, NULL, step).expr};
        counter->value = (Typed){expr_series(compiler->arena), .type = TYPE_INT};
        run_pass(compiler, fields, &ending);
        compiler->series = (SeriesBounds){0};
    } else {
        for (int64_t i = first; step > 0 ? i <= last : i >= last; i += step) {
            counter->value = typed_integer(text, NULL, i);
            if (!run_pass(compiler, fields, &ending))
                break;
        }
    }
    compiler->names.count = names;
    return ending;
}

static void run_sql(Compiler *compiler, const char *sql)
{
    SqlText *text = sql ? compiler_parse(compiler, sql, NULL) : NULL;

    for (size_t i = 0; text && i < text->tree->n_stmts && !compiler->reporter->failed; i++)
        setup_statement(compiler->catalog, text, text_statement(text, i));
    if (text && text->tree->n_stmts == 1 && NODE_IS(text->tree->stmts[0]->stmt, INSERT_STMT))
        compiler_discard(compiler, text);
}

static void run_dynamic(Compiler *compiler, Json *fields)
{
    Json *using = body_field(fields, "params");
    Bindings parameters = compiler->parameters, used = {0};

    for (int i = 0; i < body_count(using); i++)
        compiler_assign(compiler,
                        VECTOR_ADD(compiler->arena, used) = binding_create(compiler, "", NULL),
                        body_text(body_item(using, i), "query"));
    const char *sql = compiler_dynamic_sql(compiler, body_sql(fields, "query"));
    compiler->parameters = used;
    compiler->hides_names = true;
    run_sql(compiler, sql);
    compiler->hides_names = false;
    compiler->parameters = parameters;
}

static Ending run_statement(Compiler *compiler, const char *kind, Json *fields)
{
    Ending ending = {0};

    if (g_str_equal(kind, "block"))
        return run_block(compiler, fields);
    if (g_str_equal(kind, "if"))
        return run_if(compiler, fields);
    if (compiler->guard && !word_in(kind, "assign raise"))
        compiler_refuse(compiler,
                        "in the set-up an IF that differs from row to row can only assign; create "
                        "the trigger after its rows are loaded, or write CASE in the value");
    if (g_str_equal(kind, "case")) {
        plpgsql_declare_case(compiler, fields);
        return run_arms(compiler, body_field(fields, "case_when_list"),
                        body_field(fields, "else_stmts"));
    }
    if (g_str_equal(kind, "fori"))
        return run_counted_loop(compiler, fields);
    if (word_in(kind, "loop while")) {
        while (holds(compiler, fields, "cond") && run_pass(compiler, fields, &ending))
            continue;
    } else if (g_str_equal(kind, "exit")) {
        if (holds(compiler, fields, "cond"))
            ending = (Ending){body_field(fields, "is_exit") ? EXITS : CONTINUES,
                              body_text(fields, "label")};
    } else if (g_str_equal(kind, "return")) {
        if (body_sql(fields, "expr"))
            plpgsql_assign_result(compiler, body_sql(fields, "expr"));
        ending.kind = RETURNS;
    } else if (g_str_equal(kind, "assign")) {
        const char *sql = body_sql(fields, "expr");
        Binding *binding = compiler_assigned(compiler, &sql);
        if (binding)
            compiler_assign(compiler, binding, sql);
    } else if (word_in(kind, "execsql perform call") && !body_field(fields, "into")) {
        run_sql(compiler, body_sql(fields, *kind == 'e' ? "sqlstmt" : "expr"));
    } else if (g_str_equal(kind, "dynexecute") && !body_field(fields, "into")) {
        run_dynamic(compiler, fields);
    } else if (g_str_equal(kind, "raise") && !compiler->guard &&
               body_number(fields, "elog_level") >= ERROR_LEVEL) {
        compiler_refuse(compiler, "%s raises \"%s\" in the set-up; correct what it is given",
                        compiler->name, body_text(fields, "message"));
    } else if (!word_in(kind, "raise assert commit")) {
        compiler_refuse(compiler,
                        "the set-up cannot read tables or roll back in PL/pgSQL, so INTO, "
                        "FOR over a query, FOREACH and the like are not modelled there; "
                        "loop over integers");
    }
    return ending;
}

static Ending run_list(Compiler *compiler, Json *list)
{
    Ending ending = {0};

    if (++compiler->catalog->setup_steps > MOST_STATEMENTS)
        compiler_refuse(compiler,
                        "the limit is %d statements of PL/pgSQL in the set-up; load rows "
                        "by a loop that only inserts, or from generate_series",
                        MOST_STATEMENTS);
    for (int i = 0; i < body_count(list) && !ending.kind && !compiler->reporter->failed; i++) {
        const char *kind;
        Json *fields = body_open(json_object_array_get_idx(list, i), &kind);
        compiler->place = body_place(&compiler->body, fields);
        compiler->catalog->setup_steps += i > 0;
        ending = run_statement(compiler, kind, fields);
    }
    return ending;
}

void plpgsql_run(Compiler *compiler)
{
    run_block(compiler, body_open(compiler->body.block, NULL));
}
