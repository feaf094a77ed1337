/* Turns PL/pgSQL's statements into steps. */
#include "tools/input/sql/routines/compiler.h"

#include "models/language/sqlstate.h"
#include "results/record/idioms.h"
#include "tools/input/sql/tree.h"

#include <string.h>

enum { ERROR_LEVEL = 21, OPTION_ERRCODE = 0 }; /* of RAISE, as the parser numbers them */

typedef VECTOR(int) Jumps;

/* A loop or a block, with the jumps that wait for their targets. */
struct Loop {
    const char *label;
    bool repeats;
    Jumps exits, continues;
    Loop *outer;
};

static const struct {
    const char *name, *sqlstate;
} conditions[] = {
    {"others", ""},
    {"cardinality_violation", SQLSTATE_CARDINALITY_VIOLATION},
    {"data_exception", SQLSTATE_DATA_EXCEPTION},
    {"numeric_value_out_of_range", SQLSTATE_OUT_OF_RANGE},
    {"division_by_zero", SQLSTATE_DIVISION_BY_ZERO},
    {"invalid_parameter_value", "22023"},
    {"integrity_constraint_violation", "23000"},
    {"not_null_violation", SQLSTATE_NOT_NULL_VIOLATION},
    {"foreign_key_violation", SQLSTATE_FOREIGN_KEY_VIOLATION},
    {"unique_violation", SQLSTATE_UNIQUE_VIOLATION},
    {"check_violation", SQLSTATE_CHECK_VIOLATION},
    {"transaction_rollback", "40000"},
    {"serialization_failure", SQLSTATE_SERIALIZATION_FAILURE},
    {"deadlock_detected", SQLSTATE_DEADLOCK_DETECTED},
    {"lock_not_available", SQLSTATE_LOCK_NOT_AVAILABLE},
    {"plpgsql_error", "P0000"},
    {"raise_exception", SQLSTATE_RAISE_EXCEPTION},
    {"no_data_found", SQLSTATE_NO_DATA_FOUND},
    {"too_many_rows", SQLSTATE_TOO_MANY_ROWS},
    {"assert_failure", SQLSTATE_ASSERT_FAILURE},
};

/* Only RAISE can raise any other condition, so its name serves as its code. */
static const char *sqlstate_of(const Compiler *compiler, const char *name)
{
    for (int i = 0; i < LENGTH_OF(conditions); i++)
        if (g_str_equal(name, conditions[i].name))
            return conditions[i].sqlstate;
    return arena_copy_text(compiler->arena, name);
}

static void compile_list(Compiler *compiler, Json *list);

/* ---- Jumps ---- */

static int next_step(const Compiler *compiler)
{
    return compiler->routine->steps.count;
}

/* The jump is made unless there is a condition and it is true. */
static void jump(Compiler *compiler, Jumps *jumps, const Expr *unless)
{
    VECTOR_ADD(compiler->arena, *jumps) =
        compiler_emit(compiler, (Step){STEP_JUMP, .expr = unless});
}

static void land(Compiler *compiler, const Jumps *jumps, int target)
{
    for (int i = 0; i < jumps->count; i++)
        compiler->routine->steps.items[jumps->items[i]].target = target;
}

static void raise_error(Compiler *compiler, const char *sqlstate, const char *message)
{
    compiler_emit(compiler, (Step){STEP_RAISE, .sqlstate = sqlstate,
                                   .message = arena_copy_text(compiler->arena, message)});
}

/*
 * One arm of IF or CASE. Returns whether its condition is always true. One that never is, as a test
 * of TG_OP may be, is not read.
 */
static bool compile_arm(Compiler *compiler, const char *sql, Json *list, Jumps *ends)
{
    const Expr *condition = compiler_condition(compiler, sql);
    Jumps past = {0};

    if (condition->op == EXPR_CONSTANT) {
        if (value_is_true(condition->constant))
            compile_list(compiler, list);
        return value_is_true(condition->constant);
    }
    jump(compiler, &past, condition);
    compile_list(compiler, list);
    jump(compiler, ends, NULL);
    land(compiler, &past, next_step(compiler));
    return false;
}

static void compile_if(Compiler *compiler, Json *fields)
{
    Json *others = body_field(fields, "elsif_list");
    Jumps ends = {0};
    bool settled =
        compile_arm(compiler, body_sql(fields, "cond"), body_field(fields, "then_body"), &ends);

    for (int i = 0; i < body_count(others) && !settled; i++) {
        Json *arm = body_item(others, i);
        compiler->place = body_place(&compiler->body, arm);
        settled = compile_arm(compiler, body_sql(arm, "cond"), body_field(arm, "stmts"), &ends);
    }
    if (!settled)
        compile_list(compiler, body_field(fields, "else_body"));
    land(compiler, &ends, next_step(compiler));
}

/* The parser has made each arm's condition `variable IN (...)`, with a variable of its own. */
void plpgsql_declare_case(Compiler *compiler, Json *fields)
{
    if (!body_sql(fields, "t_expr"))
        return;
    const char *name =
        body_text(body_item(compiler->body.datums, body_number(fields, "t_varno")), "refname");
    Typed value = compiler_expression(compiler, body_sql(fields, "t_expr"), VALUE_DECIDES, NULL);
    Binding *binding = compiler_declare(compiler, name, binding_create(compiler, name, NULL));
    if (value.expr->op == EXPR_CONSTANT)
        binding->value = value;
    else
        compiler_set(compiler, binding, value);
}

static void compile_case(Compiler *compiler, Json *fields)
{
    Json *arms = body_field(fields, "case_when_list");
    Jumps ends = {0};
    bool settled = false;

    plpgsql_declare_case(compiler, fields);
    for (int i = 0; i < body_count(arms) && !settled; i++)
        settled = compile_arm(compiler, body_sql(body_item(arms, i), "expr"),
                              body_field(body_item(arms, i), "stmts"), &ends);
    if (!settled && body_field(fields, "have_else"))
        compile_list(compiler, body_field(fields, "else_stmts"));
    else if (!settled)
        raise_error(compiler, "case_not_found", "case not found");
    land(compiler, &ends, next_step(compiler));
}

/* ---- Blocks and loops ---- */

static void compile_handlers(Compiler *compiler, Json *handlers, int guard, Jumps *ends)
{
    /* A jump from within the guarded steps ends their subtransaction. */
    compiler->routine->steps.items[guard].target = next_step(compiler);
    jump(compiler, ends, NULL);
    for (const char *const *name = (const char *[]){"sqlstate", "sqlerrm", NULL}; *name; name++) {
        Binding *binding = compiler_declare(compiler, *name, binding_create(compiler, *name, NULL));
        binding->value = (Typed){expr_text(compiler->arena, "error", 5), .type = TYPE_TEXT};
        binding->inexact = true;
    }
    for (int i = 0; i < body_count(handlers); i++) {
        Json *caught = body_field(body_item(handlers, i), "conditions");
        for (int k = 0; k < body_count(caught); k++)
            VECTOR_ADD(compiler->arena, compiler->routine->steps.items[guard].handlers) =
                (Handler){sqlstate_of(compiler, body_text(body_item(caught, k), "condname")),
                          next_step(compiler)};
        foreach (const Handler, handler, compiler->routine->steps.items[guard].handlers)
            compiler->catalog->catches_checks |=
                !*handler->sqlstate ||
                word_in(handler->sqlstate, "23000 " SQLSTATE_CHECK_VIOLATION);
        compile_list(compiler, body_field(body_item(handlers, i), "action"));
        jump(compiler, ends, NULL);
    }
}

static void compile_block(Compiler *compiler, Json *fields)
{
    Json *handlers = body_field(body_child(fields, "exceptions"), "exc_list");
    Loop block = {body_text(fields, "label"), .outer = compiler->innermost};
    int names = compiler->names.count;

    compiler_declare_block(compiler, fields, compiler_assign);
    compiler->innermost = &block;
    int guard = handlers ? compiler_emit(compiler, (Step){.kind = STEP_TRY}) : -1;
    compile_list(compiler, body_field(fields, "body"));
    if (handlers)
        compile_handlers(compiler, handlers, guard, &block.exits);
    land(compiler, &block.exits, next_step(compiler));
    compiler->innermost = block.outer;
    compiler->names.count = names;
}

/* The loop's body, and the way back to `top`, on which a counter may advance. */
static void compile_passes(Compiler *compiler, Json *fields, Jumps exits, int top, Binding *counter,
                           Typed advanced)
{
    Loop loop = {body_text(fields, "label"), true, exits, .outer = compiler->innermost};

    compiler->innermost = &loop;
    compiler->loops++;
    compile_list(compiler, body_field(fields, "body"));
    compiler->loops--;
    compiler->innermost = loop.outer;
    land(compiler, &loop.continues, next_step(compiler));
    if (counter)
        compiler_set(compiler, counter, advanced);
    compiler_emit(compiler, (Step){STEP_JUMP, .target = top});
    land(compiler, &loop.exits, next_step(compiler));
}

static void compile_while(Compiler *compiler, Json *fields)
{
    int top = next_step(compiler);
    Jumps exits = {0};

    if (body_sql(fields, "cond"))
        jump(compiler, &exits, compiler_condition(compiler, body_sql(fields, "cond")));
    compile_passes(compiler, fields, exits, top, NULL, (Typed){0});
}

static Binding *hold_integer(Compiler *compiler, const char *name, const char *sql)
{
    Binding *binding = binding_create(compiler, name, NULL);
    Typed value = compiler_expression(compiler, sql ? sql : "1", VALUE_DECIDES, NULL);
    compiler_set(compiler, binding, typed_convert(compiler->origin, value, TYPE_INT));
    return binding;
}

static void compile_counted_loop(Compiler *compiler, Json *fields)
{
    const char *name =
        arena_copy_text(compiler->arena, body_text(body_child(fields, "var"), "refname"));
    bool reverse = body_field(fields, "reverse");
    Binding *counter = hold_integer(compiler, name, body_sql(fields, "lower"));
    Binding *last = hold_integer(compiler, name, body_sql(fields, "upper"));
    Binding *step = hold_integer(compiler, name, body_sql(fields, "step"));
    int top = next_step(compiler), names = compiler->names.count;
    Jumps exits = {0};

    compiler_declare(compiler, name, counter);
    jump(compiler, &exits,
         typed_binary(compiler->origin, reverse ? SQL_GREATER_EQUAL : SQL_LESS_EQUAL, TYPE_BOOL,
                      counter->value, last->value)
             .expr);
    compile_passes(compiler, fields, exits, top, counter,
                   typed_binary(compiler->origin, reverse ? SQL_SUBTRACT : SQL_ADD, TYPE_INT,
                                counter->value, step->value));
    compiler->names.count = names;
}

static void compile_exit(Compiler *compiler, Json *fields)
{
    const char *label = body_text(fields, "label");
    Loop *loop = compiler->innermost;
    Jumps past = {0};

    /* The parser has checked that there is one. */
    while (loop->outer && !(*label ? g_str_equal(label, loop->label) : loop->repeats))
        loop = loop->outer;
    if (body_sql(fields, "cond"))
        jump(compiler, &past, compiler_condition(compiler, body_sql(fields, "cond")));
    jump(compiler, body_field(fields, "is_exit") ? &loop->exits : &loop->continues, NULL);
    land(compiler, &past, next_step(compiler));
}

/* ---- SQL ---- */

static Bindings targets_of(Compiler *compiler, Json *row)
{
    Json *fields = body_field(row, "fields");
    Bindings targets = {0};

    for (int i = 0; i < (fields ? body_count(fields) : row != NULL); i++) {
        const char *name = fields ? body_text(json_object_array_get_idx(fields, i), "name")
                                  : body_text(row, "refname");
        Binding *binding = compiler_find(compiler, name);
        if (binding)
            VECTOR_ADD(compiler->arena, targets) = binding;
        else
            compiler_refuse(compiler, "there is no variable %s; declare it", name);
    }
    return targets;
}

/* The statement in the first of those fields, or else EXECUTE's in the second, with its USING. */
static Step *compile_sql(Compiler *compiler, Json *fields, const char *plain, const char *dynamic,
                         const Bindings *into, RowUse rows)
{
    const char *sql = body_sql(fields, plain);
    Bindings parameters = compiler->parameters, used = {0};
    Json *using = body_field(fields, "params");
    const Node *node;

    for (int i = 0; i < body_count(using); i++)
        compiler_assign(compiler,
                        VECTOR_ADD(compiler->arena, used) = binding_create(compiler, "", NULL),
                        body_text(body_item(using, i), "query"));
    bool is_dynamic = !sql;
    if (is_dynamic) {
        sql = compiler_dynamic_sql(compiler, body_sql(fields, dynamic));
        compiler->parameters = used;
    }
    const SqlText *text = sql ? compiler_parse(compiler, sql, &node) : NULL;
    compiler->hides_names = is_dynamic;
    int at = text ? compiler_statement(compiler, text, node, into, rows)
                  : compiler_emit(compiler, (Step){.kind = STEP_SQL});
    compiler->hides_names = false;
    compiler->parameters = parameters;
    compiler->routine->steps.items[at].is_dynamic = is_dynamic;
    return &compiler->routine->steps.items[at];
}

static void compile_execute(Compiler *compiler, Json *fields, const char *plain)
{
    Bindings into = targets_of(compiler, body_child(fields, "target"));
    RowUse rows = !into.count                    ? ROWS_DISCARDED
                  : body_field(fields, "strict") ? ROWS_STRICT
                                                 : ROWS_FIRST;
    Step *step = compile_sql(compiler, fields, plain, "query", into.count ? &into : NULL, rows);

    step->sets_found = !step->is_dynamic && step->statement && step->statement->query;
}

static void compile_query_loop(Compiler *compiler, Json *fields, bool is_dynamic)
{
    Bindings into = targets_of(compiler, body_child(fields, "var"));
    Step *open =
        compile_sql(compiler, fields, is_dynamic ? "" : "query", "query", &into, ROWS_STORED);
    Step fetch = {STEP_FETCH, .slots = open->slots, .store = compiler->routine->store_count++};
    Binding *any = binding_create(compiler, "", NULL);
    Jumps exits = {0};

    open->store = fetch.store;
    open->sets_found = true;
    compiler_set(compiler, any, compiler->found->value);
    int top = VECTOR_ADD(compiler->arena, exits) = compiler_emit(compiler, fetch);
    compile_passes(compiler, fields, exits, top, NULL, (Typed){0});
    compiler_set(compiler, compiler->found, any->value);
}

static void compile_control(Compiler *compiler, StatementKind kind)
{
    Statement *statement = ARENA_NEW(compiler->arena, Statement);
    *statement = (Statement){.kind = kind, .place = compiler->place};
    compiler_emit(compiler, (Step){STEP_SQL, .statement = statement});
}

/* ---- Results and errors ---- */

/* A BEFORE trigger that returns no row has its row passed over. */
static Typed trigger_result(Compiler *compiler, const char *sql)
{
    g_autofree char *word = g_strstrip(g_ascii_strdown(sql, -1));
    const Binding *row = compiler_find(compiler, word);
    const Trigger *trigger = compiler->trigger;
    bool goes_on = row ? row->record != RECORD_ABSENT : !g_str_equal(word, "null");

    if (trigger->before && trigger->for_each_row && goes_on && trigger->event != EVENT_DELETE &&
        row != compiler->new_row && !g_regex_match_simple("^coalesce *\\( *new\\b", word, 0, 0))
        compiler_refuse(compiler, "a BEFORE trigger that returns another row than NEW is not "
                                  "modelled; assign to NEW's fields, and return it or NULL");
    return (Typed){expr_constant(compiler->arena, value_bool(goes_on)), .type = TYPE_BOOL};
}

void plpgsql_assign_result(Compiler *compiler, const char *sql)
{
    g_autofree char *word = g_strstrip(g_strdelimit(g_ascii_strdown(sql, -1), "()", ' '));
    Binding *record = compiler_find(compiler, word);

    if (compiler->trigger) {
        compiler_set(compiler, compiler->results.items[0], trigger_result(compiler, sql));
    } else if (record && record->record) {
        Bindings parts = binding_parts(compiler, record);
        for (int i = 0; i < smaller(parts.count, compiler->results.count); i++)
            compiler_set(compiler, compiler->results.items[i], parts.items[i]->value);
    } else if (g_str_equal(word, "null") && compiler->has_out_parameters) {
        return;
    } else if (compiler->results.count == 1 || g_str_equal(word, "null")) {
        compiler_assign(compiler, compiler->results.items[0], sql);
    } else {
        compiler_refuse(compiler, "returning a row that is not a variable is not modelled; use OUT "
                                  "parameters");
    }
}

static void compile_return(Compiler *compiler, Json *fields)
{
    if (body_sql(fields, "expr"))
        plpgsql_assign_result(compiler, body_sql(fields, "expr"));
    compiler_emit(compiler, (Step){STEP_JUMP, .target = INT32_MAX});
}

static void compile_raise(Compiler *compiler, Json *fields)
{
    const char *name = body_text(fields, "condname"), *message = body_text(fields, "message");
    Json *options = body_field(fields, "options");

    if (body_number(fields, "elog_level") < ERROR_LEVEL)
        return;
    for (int i = 0; i < body_count(options); i++) {
        Json *option = body_item(options, i);
        if (body_number(option, "opt_type") != OPTION_ERRCODE)
            continue;
        name = compiler_expression(compiler, body_sql(option, "expr"), VALUE_DECIDES, NULL).literal;
        if (!name) {
            compiler_refuse(compiler,
                            "an ERRCODE that is computed is not modelled; write a literal");
            return;
        }
    }
    const char *sqlstate = *name                 ? sqlstate_of(compiler, name)
                           : *message || options ? SQLSTATE_RAISE_EXCEPTION
                                                 : NULL;
    raise_error(compiler, sqlstate, *message ? message : *name ? name : "an error");
}

static void compile_assert(Compiler *compiler, Json *fields)
{
    int failure = compiler_emit(
        compiler,
        (Step){STEP_JUMP, .expr = compiler_condition(compiler, body_sql(fields, "cond"))});
    compiler_emit(compiler, (Step){STEP_JUMP, .target = failure + 3});
    compiler->routine->steps.items[failure].target = next_step(compiler);
    raise_error(compiler, SQLSTATE_ASSERT_FAILURE, "assertion failed");
}

static void compile_diagnostics(Compiler *compiler, Json *fields)
{
    Json *items = body_field(fields, "diag_items");

    for (int i = 0; i < body_count(items); i++) {
        Json *item = body_item(items, i);
        Binding *target = compiler_find(
            compiler,
            body_text(body_item(compiler->body.datums, body_number(item, "target")), "refname"));
        if (target && g_str_equal(body_text(item, "kind"), "ROW_COUNT"))
            compiler_set(compiler, target,
                         (Typed){expr_variable(compiler->arena, compiler->place, SLOT_ROW_COUNT,
                                               "ROW_COUNT"),
                                 .type = TYPE_INT});
        else if (target)
            target->inexact = true;
    }
}

static void compile_statement(Compiler *compiler, const char *kind, Json *fields)
{
    if (g_str_equal(kind, "block")) {
        compile_block(compiler, fields);
    } else if (g_str_equal(kind, "assign")) {
        const char *sql = body_sql(fields, "expr");
        Binding *binding = compiler_assigned(compiler, &sql);
        if (binding)
            compiler_assign(compiler, binding, sql);
    } else if (g_str_equal(kind, "if")) {
        compile_if(compiler, fields);
    } else if (g_str_equal(kind, "case")) {
        compile_case(compiler, fields);
    } else if (word_in(kind, "loop while")) {
        compile_while(compiler, fields);
    } else if (g_str_equal(kind, "fori")) {
        compile_counted_loop(compiler, fields);
    } else if (word_in(kind, "fors dynfors")) {
        compile_query_loop(compiler, fields, g_str_equal(kind, "dynfors"));
    } else if (g_str_equal(kind, "exit")) {
        compile_exit(compiler, fields);
    } else if (word_in(kind, "execsql perform call dynexecute")) {
        compile_execute(compiler, fields, g_str_equal(kind, "execsql") ? "sqlstmt" : "expr");
    } else if (word_in(kind, "commit rollback")) {
        compile_control(compiler, *kind == 'c' ? STATEMENT_COMMIT : STATEMENT_ROLLBACK);
    } else if (g_str_equal(kind, "return")) {
        compile_return(compiler, fields);
    } else if (g_str_equal(kind, "return_next")) {
        plpgsql_assign_result(compiler, body_sql(fields, "expr"));
        compiler_emit(compiler, (Step){STEP_RETURN_NEXT, .slots = compiler->routine->results});
    } else if (g_str_equal(kind, "return_query")) {
        compile_sql(compiler, fields, "query", "dynquery", &compiler->results, ROWS_RETURNED)
            ->sets_found = true;
    } else if (g_str_equal(kind, "raise")) {
        compile_raise(compiler, fields);
    } else if (g_str_equal(kind, "assert")) {
        compile_assert(compiler, fields);
    } else if (g_str_equal(kind, "getdiag")) {
        compile_diagnostics(compiler, fields);
    } else {
        compiler_refuse(compiler, "%s not modelled; write FOR ... IN SELECT ... LOOP",
                        g_str_equal(kind, "foreach_a") ? "FOREACH is" : "cursors are");
    }
}

static void compile_list(Compiler *compiler, Json *list)
{
    compiler->depth++;
    for (int i = 0; i < body_count(list) && !compiler->reporter->failed; i++) {
        const char *kind;
        Json *fields = body_open(json_object_array_get_idx(list, i), &kind);
        compiler->place = body_place(&compiler->body, fields);
        compile_statement(compiler, kind, fields);
    }
    compiler_end_list(compiler);
}

void plpgsql_compile(Compiler *compiler)
{
    compile_block(compiler, body_open(compiler->body.block, NULL));
}
