/* Users' functions and procedures: their definitions, their calls, and DO blocks. */
#include "tools/input/sql/routines/compiler.h"

#include "results/record/idioms.h"
#include "tools/input/description.h"
#include "tools/input/modelled.h"
#include "tools/input/sql/setup/setup.h"
#include "tools/input/sql/tree.h"

#include <string.h>

#define MODE(name) PG_QUERY__FUNCTION_PARAMETER_MODE__FUNC_PARAM_##name
#define OBJECT(name) PG_QUERY__OBJECT_TYPE__OBJECT_##name

enum { DEEPEST_CALLS = 24, MOST_READINGS = 20000 };

/* ---- Definitions ---- */

bool parameter_is_out(const PgQuery__FunctionParameter *parameter)
{
    return parameter->mode == MODE(OUT) || parameter->mode == MODE(INOUT) ||
           parameter->mode == MODE(TABLE);
}

/* CALL passes something for an OUT parameter too. */
static bool is_passed(const Function *function, const PgQuery__FunctionParameter *parameter)
{
    return function->create->is_procedure || parameter->mode == MODE(INOUT) ||
           !parameter_is_out(parameter);
}

/* How many arguments it takes, and in `fewest` how many of them have no default. */
static int count_arguments(const Function *function, int *fewest)
{
    int most = *fewest = 0;
    for (size_t i = 0; i < function->create->n_parameters; i++) {
        const PgQuery__FunctionParameter *parameter =
            function->create->parameters[i]->function_parameter;
        most += is_passed(function, parameter);
        *fewest += is_passed(function, parameter) && !parameter->defexpr;
    }
    return most;
}

static bool same_signature(const Function *one, const Function *other)
{
    if (one->create->n_parameters != other->create->n_parameters)
        return false;
    for (size_t i = 0; i < one->create->n_parameters; i++) {
        const PgQuery__TypeName *a = one->create->parameters[i]->function_parameter->arg_type;
        const PgQuery__TypeName *b = other->create->parameters[i]->function_parameter->arg_type;
        if (!g_str_equal(tree_last_name(a->names, a->n_names),
                         tree_last_name(b->names, b->n_names)))
            return false;
    }
    return true;
}

/* A name without a schema finds a function in any. */
static bool is_named(const Function *function, Node *const *names, size_t count)
{
    const PgQuery__CreateFunctionStmt *create = function->create;
    const char *schema =
        create->n_funcname > 1 ? tree_last_name(create->funcname, create->n_funcname - 1) : NULL;

    return !function->dropped && g_str_equal(function->name, tree_last_name(names, count)) &&
           (count == 1 || (schema ? g_str_equal(schema, tree_last_name(names, count - 1))
                                  : !g_str_equal(tree_last_name(names, count - 1), "pg_catalog")));
}

Function *function_find(SqlCatalog *catalog, const SqlText *text, Node *const *names, size_t count,
                        int arguments)
{
    Function *found = NULL;

    foreach_ptr (Function, function, catalog->functions) {
        int fewest, most = count_arguments(function, &fewest);
        if (!is_named(function, names, count) || arguments != clamp(arguments, fewest, most))
            continue;
        if (found)
            text_refuse(text, NULL,
                        "functions that differ only in their arguments' types are not "
                        "modelled; rename one %s",
                        function->name);
        found = function;
    }
    return found;
}

/* The options of CREATE FUNCTION and of DO. */
static void read_options(Function *function, Node *const *options, size_t count)
{
    const SqlText *text = &function->text;

    for (size_t i = 0; i < count; i++) {
        const PgQuery__DefElem *option = options[i]->def_elem;
        const Node *value =
            option->arg && NODE_IS(option->arg, LIST) ? option->arg->list->items[0] : option->arg;
        const char *word = NODE_IS(value, STRING) ? value->string->sval : "";
        if (g_str_equal(option->defname, "as"))
            function->body = (Source){word, text_place_at(text, option->location)};
        else if (g_str_equal(option->defname, "language"))
            function->language = word;
        else if (g_str_equal(option->defname, "volatility"))
            function->is_read_only = !g_str_equal(word, "volatile");
        else if (g_str_equal(option->defname, "strict"))
            function->is_strict = value->boolean->boolval;
        else if (NODE_IS(value, VARIABLE_SET_STMT) &&
                 (modelled_find(value->variable_set_stmt->name) ||
                  g_str_equal(value->variable_set_stmt->name, "session_replication_role")))
            function->sets = value->variable_set_stmt->name;
    }
}

static void create_function(SqlCatalog *catalog, const SqlText *text,
                            const PgQuery__CreateFunctionStmt *create)
{
    Function *function = ARENA_NEW(catalog->arena, Function);

    *function = (Function){
        arena_copy_text(catalog->arena, tree_last_name(create->funcname, create->n_funcname)),
        *text, create, .language = "sql"};
    function->text.routine = NULL;
    read_options(function, create->options, create->n_options);
    foreach_ptr (Function, other, catalog->functions) {
        if (!is_named(other, create->funcname, create->n_funcname) ||
            !same_signature(other, function))
            continue;
        if (!create->replace)
            text_refuse(text, NULL, "%s exists already; write CREATE OR REPLACE", function->name);
        *other = *function;
        return;
    }
    VECTOR_ADD(catalog->arena, catalog->functions) = function;
}

static bool drop_functions(SqlCatalog *catalog, const PgQuery__DropStmt *drop)
{
    if (drop->remove_type != OBJECT(FUNCTION) && drop->remove_type != OBJECT(PROCEDURE) &&
        drop->remove_type != OBJECT(ROUTINE))
        return false;
    for (size_t i = 0; i < drop->n_objects; i++) {
        const PgQuery__ObjectWithArgs *object = drop->objects[i]->object_with_args;
        foreach_ptr (Function, function, catalog->functions) {
            int fewest, most = count_arguments(function, &fewest);
            function->dropped |= is_named(function, object->objname, object->n_objname) &&
                                 (object->args_unspecified || most == (int)object->n_objargs);
        }
    }
    return true;
}

/* ---- Bodies ---- */

static void read_sql_statement(Compiler *compiler, const SqlText *text, const Node *node,
                               bool is_last)
{
    const Node *item = NODE_IS(node, RETURN_STMT) ? node->return_stmt->returnval
                       : compiler->returns_set    ? NULL
                                                  : select_lone_item(node);
    bool gives = is_last && !compiler->returns_nothing;

    compiler->place = text_place(text, NULL);
    if (item && gives && compiler->results.count == 1) {
        Scope scope = {compiler->catalog, text, &(Statement){0}, .use = VALUE_DISCARDED,
                       .runs = compiler->routine || compiler->inlines};
        compiler_set(compiler, compiler->results.items[0], scalar_compile(&scope, item));
    } else if (!compiler->routine) {
        setup_statement(compiler->catalog, text, node);
    } else {
        compiler_statement(compiler, text, node, gives ? &compiler->results : NULL,
                           !gives                  ? ROWS_DISCARDED
                           : compiler->returns_set ? ROWS_RETURNED
                                                   : ROWS_FIRST);
    }
}

/* The last statement gives the result. With BEGIN ATOMIC or RETURN they are parsed already. */
static void read_sql_body(Compiler *compiler, const Function *function)
{
    const Node *parsed = function->create ? function->create->sql_body : NULL;

    if (!parsed) {
        SqlText *text = compiler_parse(compiler, function->body.text, NULL);
        for (size_t i = 0; text && i < text->tree->n_stmts && !compiler->reporter->failed; i++)
            read_sql_statement(compiler, text, text_statement(text, i),
                               i + 1 == text->tree->n_stmts);
        return;
    }
    SqlText text = function->text;
    compiler_adopt(compiler, &text);
    const Node *inner = NODE_IS(parsed, LIST) ? parsed->list->items[0] : NULL;
    if (!inner)
        read_sql_statement(compiler, &text, parsed, true);
    for (size_t i = 0; inner && NODE_IS(inner, LIST) && i < inner->list->n_items; i++)
        read_sql_statement(compiler, &text, inner->list->items[i], i + 1 == inner->list->n_items);
}

void function_read_body(Compiler *compiler, const Function *function)
{
    SqlCatalog *catalog = compiler->catalog;
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    if (!word_in(function->language, "sql plpgsql"))
        compiler_refuse(compiler,
                        "%s is written in %s, which is not modelled; write it in SQL or "
                        "PL/pgSQL, or " DESCRIBE_BY_PAGES,
                        function->name, function->language);
    else if (!function->body.text &&
             !(function->create && function->create->sql_body && *function->language == 's'))
        compiler_refuse(compiler, "%s has no body; give it one", function->name);
    else if (function->sets && compiler->routine)
        compiler_refuse(compiler,
                        "the clause SET %s of %s is not modelled; put a SET and a RESET round the "
                        "call in its place",
                        function->sets, function->name);
    else if (catalog->open_calls == DEEPEST_CALLS || ++catalog->calls_read > MOST_READINGS)
        compiler_refuse(compiler, "calls nest too deeply, or are too many, to be read; simplify %s",
                        function->name);
    if (compiler->reporter->failed)
        return;

    catalog->open_calls++;
    compiler->place = function->body.text ? function->body.place : compiler->place;
    foreach (const Alias, alias, compiler->names)
        if (!word_in(alias->name, "found new old"))
            g_ptr_array_add(names, (char *)alias->name);
    if (*function->language == 's') {
        read_sql_body(compiler, function);
    } else {
        if (body_parse(&compiler->body, compiler->reporter, function->body, names,
                       compiler->trigger))
            (compiler->routine ? plpgsql_compile : plpgsql_run)(compiler);
        body_free(&compiler->body);
    }
    catalog->open_calls--;
}

void compiler_add_result(Compiler *compiler, Binding *binding)
{
    Bindings parts = binding_parts(compiler, binding);

    foreach_ptr (Binding, part, parts) {
        VECTOR_ADD(compiler->arena, compiler->results) = part;
        if (compiler->routine)
            VECTOR_ADD(compiler->arena, compiler->routine->results) = part->slot;
    }
}

/* The arguments come first among the slots. */
static void declare_parameters(Compiler *compiler, const Function *function)
{
    const PgQuery__CreateFunctionStmt *create = function->create;
    g_autofree Binding **bindings = g_new0(Binding *, create->n_parameters + 1);

    for (int passed = 1; passed >= 0; passed--) {
        for (size_t i = 0; i < create->n_parameters; i++) {
            const PgQuery__FunctionParameter *parameter = create->parameters[i]->function_parameter;
            if (is_passed(function, parameter) != passed)
                continue;
            bindings[i] =
                binding_of_type(compiler, &function->text, parameter->name, parameter->arg_type);
            if (parameter->mode == MODE(VARIADIC) || bindings[i]->record)
                compiler_refuse(compiler,
                                "a parameter that is VARIADIC or a row is not modelled; pass "
                                "each value by itself");
            if (*parameter->name)
                compiler_declare(compiler, parameter->name, bindings[i]);
            VECTOR_ADD(compiler->arena, compiler->parameters) = bindings[i];
        }
    }
    for (size_t i = 0; i < create->n_parameters; i++)
        if (parameter_is_out(create->parameters[i]->function_parameter))
            compiler_add_result(compiler, bindings[i]);

    const PgQuery__TypeName *type = create->return_type;
    compiler->has_out_parameters = compiler->results.count > 0;
    compiler->returns_set = type && type->setof;
    compiler->returns_nothing =
        !compiler->has_out_parameters &&
        (!type || g_str_equal(tree_last_name(type->names, type->n_names), "void"));
    if (!compiler->has_out_parameters)
        compiler_add_result(compiler, type ? binding_of_type(compiler, &function->text, "", type)
                                           : binding_create(compiler, "", NULL));
    if (compiler->results.count == 0) {
        compiler_refuse(compiler, "a function that returns a record of no fixed type is not "
                                  "modelled; give it OUT parameters");
        compiler_add_result(compiler, binding_create(compiler, "", NULL));
    }
}

/* ---- Calls ---- */

/* In the order of the parameters, with their defaults. */
static TypedList read_arguments(Scope *scope, const Function *function,
                                const PgQuery__FuncCall *call)
{
    Scope outside = {scope->catalog, &function->text, scope->statement, .use = VALUE_DISCARDED};
    TypedList arguments = {0};
    ValueUse use = scope->use;

    scope->use = VALUE_DISCARDED;
    for (size_t i = 0; i < function->create->n_parameters; i++) {
        const PgQuery__FunctionParameter *parameter =
            function->create->parameters[i]->function_parameter;
        if (!is_passed(function, parameter))
            continue;
        const Node *given =
            (size_t)arguments.count < call->n_args ? call->args[arguments.count] : NULL;
        given = given && NODE_IS(given, NAMED_ARG_EXPR) ? NULL : given;
        for (size_t k = 0; k < call->n_args; k++)
            if (NODE_IS(call->args[k], NAMED_ARG_EXPR) &&
                g_str_equal(call->args[k]->named_arg_expr->name, parameter->name))
                given = call->args[k]->named_arg_expr->arg;
        if (!given && !parameter->defexpr)
            text_refuse(scope->text, call, "%s needs a value for %s; pass one", function->name,
                        parameter->name);
        Typed value = given                ? scalar_compile(scope, given)
                      : parameter->defexpr ? scalar_compile(&outside, parameter->defexpr)
                                           : typed_null(scope->text, call);
        value.part = call;
        VECTOR_ADD(scope->text->arena, arguments) = value;
    }
    scope->use = use;
    return arguments;
}

/* inline_function: SQL that is only an expression takes the place of its call. */
static bool can_inline(SqlCatalog *catalog, Function *function, const TypedList *arguments)
{
    const PgQuery__CreateFunctionStmt *create = function->create;
    bool can =
        g_str_equal(function->language, "sql") && create->return_type &&
        !create->return_type->setof && !function->is_being_read &&
        !g_str_equal(tree_last_name(create->return_type->names, create->return_type->n_names),
                     "void");

    foreach (const Typed, argument, *arguments)
        can &= !expr_varies(argument->expr) && !argument->expr->executes;
    if (!can || !function->body.text)
        return can && create->sql_body && NODE_IS(create->sql_body, RETURN_STMT) &&
               !NODE_IS(create->sql_body->return_stmt->returnval, SUB_LINK);

    SqlText text;
    can = text_parse(&text, &catalog->reporter, function->body, false) && text.tree->n_stmts == 1 &&
          select_lone_item(text.tree->stmts[0]->stmt);
    text_free(&text);
    return can;
}

/* Reads the body with its parameters bound to the arguments themselves. */
static Typed expand_call(Scope *scope, Function *function, const TypedList *arguments)
{
    Compiler compiler = compiler_begin(scope->catalog, &function->text, function->name, NULL);

    compiler.inlines = scope->runs;
    compiler.series = routine_series(scope->text) ? *routine_series(scope->text) : compiler.series;
    declare_parameters(&compiler, function);
    for (int i = 0; i < arguments->count && !compiler.reporter->failed; i++) {
        compiler_set(&compiler, compiler.parameters.items[i], arguments->items[i]);
        binding_set_template(&compiler, compiler.parameters.items[i], arguments->items[i].literal);
    }
    function->is_being_read = true;
    function_read_body(&compiler, function);
    function->is_being_read = false;
    return compiler.results.items[0]->value;
}

/* One that runs EXECUTE is compiled for each call, since a name in its SQL may be an argument. */
static Expr *compile_call(Scope *scope, Function *function, const PgQuery__FuncCall *call,
                          TypedList *arguments)
{
    Arena *arena = scope->text->arena;
    bool is_dynamic =
        function->body.text && !function->is_being_read &&
        g_regex_match_simple("\\bEXECUTE\\b", function->body.text, G_REGEX_CASELESS, 0);

    foreach (const Typed, argument, *arguments)
        is_dynamic |= !function->is_being_read && expr_contains(argument->expr, SQL_STAND_IN);
    if (!function->routine || is_dynamic) {
        function->routine = ARENA_NEW(arena, Routine);
        Compiler compiler =
            compiler_begin(scope->catalog, &function->text, function->name, function->routine);
        declare_parameters(&compiler, function);
        for (int i = 0; is_dynamic && i < arguments->count; i++) {
            const char *literal = arguments->items[i].literal;
            compiler.parameters.items[i]->template =
                literal && !template_find_hole(literal) ? literal : NULL;
            compiler.parameters.items[i]->inexact =
                expr_contains(arguments->items[i].expr, SQL_STAND_IN);
        }
        function->parameters = compiler.parameters;
        function->results = compiler.results;
        function->routine->is_strict = function->is_strict;
        function->routine->is_read_only = function->is_read_only;
        function->routine->returns_set = compiler.returns_set;
        function->routine->may_commit = function->create->is_procedure;
        function->is_being_read = true;
        function_read_body(&compiler, function);
        function->is_being_read = false;
    }

    g_autofree const Expr **values = g_new(const Expr *, arguments->count + 1);
    for (int i = 0; i < arguments->count; i++) {
        const DeclaredType *type = function->parameters.items[i]->declared;
        values[i] = scalar_ranked(scope, type ? typed_store(scope->text, arguments->items[i], type)
                                              : arguments->items[i])
                        .expr;
    }
    return expr_executed(arena, text_place(scope->text, call), EXPR_ROUTINE, function->routine,
                         arguments->count, values);
}

static Typed result_of(const Scope *scope, const void *part, const Binding *result, Expr *expr)
{
    expr->column_kind = result->value.expr->column_kind;
    expr->text_width = result->value.expr->text_width;
    Typed value = {expr, result->value.type, .part = part};
    return result->inexact ? scalar_standing_in(scope, "a function's result", value, NULL, 0)
                           : value;
}

bool routine_call(Scope *scope, const PgQuery__FuncCall *call, Typed *result)
{
    Function *function = function_find(scope->catalog, scope->text, call->funcname,
                                       call->n_funcname, (int)call->n_args);
    if (!function)
        return session_function_call(scope, call, result);

    TypedList arguments = read_arguments(scope, function, call);
    bool is_set = function->create->return_type && function->create->return_type->setof;
    tree_check(scope->text, call, "funcname args funcformat");
    if (function->create->is_procedure)
        text_refuse(scope->text, call, "%s is a procedure; use CALL", function->name);
    if (scope->text->reporter->failed) {
        *result = typed_null(scope->text, call);
    } else if (!scope->runs || can_inline(scope->catalog, function, &arguments)) {
        *result = expand_call(scope, function, &arguments);
        result->part = call;
    } else {
        Expr *expr = compile_call(scope, function, call, &arguments);
        *result = result_of(scope, call, function->results.items[0], expr);
        if (is_set || function->results.count > 1)
            *result = scalar_standing_in(scope, "a set or a row outside FROM", *result, NULL, 0);
    }
    return true;
}

/* A call whose rows are kept. Its value is their number. */
static const Expr *call_for_rows(Scope *scope, Function *function, const PgQuery__FuncCall *call)
{
    TypedList arguments = read_arguments(scope, function, call);
    Expr *expr = compile_call(scope, function, call, &arguments);
    CallSite *site = ARENA_NEW(scope->text->arena, CallSite);

    *site = (CallSite){{ROUTINE_ROWS, function->name, .is_read_only = function->is_read_only,
                        .source = expr->prepared},
                       function->results};
    expr->prepared = &site->routine;
    return expr;
}

Targets function_fields(Scope *scope, const Expr *call, const Expr *row)
{
    Arena *arena = scope->text->arena;
    const CallSite *site = call->prepared;
    Targets fields = {0};

    foreach_ptr (const Binding, result, site->results) {
        Routine *field = ARENA_NEW(arena, Routine);
        *field = (Routine){ROUTINE_FIELD,     site->routine.name,       .is_read_only = true,
                           .is_strict = true, .source = &site->routine, .position = fields.count};
        Expr *expr = expr_executed(arena, call->place, EXPR_ROUTINE, field, 1, &row);
        VECTOR_ADD(arena, fields) = (Target){result_of(scope, NULL, result, expr), result->name};
    }
    return fields;
}

/* FunctionScan: a series that counts the rows which the call has kept. */
bool routine_call_in_from(Scope *scope, const PgQuery__FuncCall *call, Targets *columns)
{
    Function *function = call && scope->runs
                             ? function_find(scope->catalog, scope->text, call->funcname,
                                             call->n_funcname, (int)call->n_args)
                             : NULL;
    if (!function)
        return false;

    Scope quiet = *scope;
    quiet.use = VALUE_DISCARDED;
    const Expr *count = call_for_rows(&quiet, function, call),
               *one = typed_integer(scope->text, call, 1).expr;
    RangeEntry *entry = scope_add_input(scope, RANGE_SERIES, function->name, NULL);
    entry->series = (SeriesBounds){one, count, one};
    entry->lateral = count->inputs;
    entry->field_count = 1;
    scope->query->from |= input_bit(entry->input);
    *columns = function_fields(
        &quiet, count, scalar_field(scope, (Typed){.type = TYPE_INT}, entry->input, 0).expr);
    return true;
}

/* ---- DO and CALL ---- */

static Function *find_procedure(SqlCatalog *catalog, const SqlText *text,
                                const PgQuery__FuncCall *call)
{
    Function *procedure =
        function_find(catalog, text, call->funcname, call->n_funcname, (int)call->n_args);
    if (procedure && procedure->create->is_procedure)
        return procedure;
    text_refuse(text, call,
                "there is no procedure %s with these arguments; create it in the set-up",
                tree_last_name(call->funcname, call->n_funcname));
    return NULL;
}

/* pgbench has pasted its variables into the block's text, so they are its arguments. */
static const Expr *read_block(SqlCatalog *catalog, const SqlText *text,
                              const PgQuery__DoStmt *written, Routine *routine)
{
    Function block = {"a DO block", *text, .language = "plpgsql"};
    Compiler compiler = compiler_begin(catalog, text, block.name, routine);
    ExprList arguments = {0};

    for (guint i = 0; routine && i < text->variable_names->len; i++) {
        Binding *hole = binding_create(&compiler, text->variable_names->pdata[i], NULL);
        VECTOR_ADD(catalog->arena, arguments) = text_parameter(text, NULL, (int)i + 1);
        VECTOR_ADD(catalog->arena, compiler.holes) = hole->value;
    }
    compiler.returns_nothing = true;
    compiler_add_result(&compiler, binding_create(&compiler, "", NULL));
    read_options(&block, written->args, written->n_args);
    function_read_body(&compiler, &block);
    if (!routine)
        return NULL;
    routine->is_inline = routine->may_commit = true;
    return expr_executed(catalog->arena, text_place(text, NULL), EXPR_ROUTINE, routine,
                         arguments.count, arguments.items);
}

bool routine_statement(Scope *scope, const Node *node)
{
    const Expr **call = &scope->statement->call;

    if (NODE_IS(node, DO_STMT)) {
        *call = read_block(scope->catalog, scope->text, node->do_stmt,
                           ARENA_NEW(scope->text->arena, Routine));
    } else if (NODE_IS(node, CALL_STMT)) {
        Function *procedure =
            find_procedure(scope->catalog, scope->text, node->call_stmt->funccall);
        *call = procedure ? call_for_rows(scope, procedure, node->call_stmt->funccall) : NULL;
    } else if (!(*call = session_statement_call(scope, node))) {
        return false;
    }
    scope->statement->kind = STATEMENT_CALL;
    return true;
}

/* The function of SELECT f(...), if it is a user's. */
static const PgQuery__FuncCall *selected_call(SqlCatalog *catalog, const SqlText *text,
                                              const Node *node)
{
    const Node *item = select_lone_item(node);
    const PgQuery__FuncCall *call = item && NODE_IS(item, FUNC_CALL) ? item->func_call : NULL;
    return call && function_find(catalog, text, call->funcname, call->n_funcname, (int)call->n_args)
               ? call
               : NULL;
}

bool routines_setup_statement(SqlCatalog *catalog, const SqlText *text, const Node *node)
{
    Scope scope = {catalog, text, .statement = &(Statement){0}};
    const PgQuery__FuncCall *call =
        NODE_IS(node, CALL_STMT) ? node->call_stmt->funccall : selected_call(catalog, text, node);

    if (call) {
        Function *function =
            NODE_IS(node, CALL_STMT)
                ? find_procedure(catalog, text, call)
                : function_find(catalog, text, call->funcname, call->n_funcname, (int)call->n_args);
        TypedList arguments = function ? read_arguments(&scope, function, call) : (TypedList){0};
        if (!catalog->reporter.failed)
            expand_call(&scope, function, &arguments);
    } else if (NODE_IS(node, DO_STMT)) {
        read_block(catalog, text, node->do_stmt, NULL);
    } else if (NODE_IS(node, CREATE_FUNCTION_STMT)) {
        create_function(catalog, text, node->create_function_stmt);
    } else if (NODE_IS(node, CREATE_TRIG_STMT)) {
        trigger_create(catalog, text, node->create_trig_stmt);
    } else {
        return NODE_IS(node, DROP_STMT) && (drop_functions(catalog, node->drop_stmt) ||
                                            trigger_drop(catalog, text, node->drop_stmt));
    }
    return true;
}
