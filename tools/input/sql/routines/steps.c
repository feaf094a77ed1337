/* The expressions and statements of a routine, as its steps. */
#include "tools/input/sql/routines/compiler.h"

#include "results/record/idioms.h"
#include "tools/input/sql/tree.h"

int compiler_emit(Compiler *compiler, Step step)
{
    step.place = compiler->place;
    VECTOR_ADD(compiler->arena, compiler->routine->steps) = step;
    return compiler->routine->steps.count - 1;
}

/* The variables that take a row's columns. A record of no table gets a field for each. */
static Bindings receivers(Compiler *compiler, const Bindings *into, const Targets *targets)
{
    Binding *record = into->count == 1 && into->items[0]->record ? into->items[0] : NULL;
    Bindings fields = {0};

    if (!record || record->table)
        return record ? binding_parts(compiler, record) : *into;
    foreach (const Target, target, *targets)
        VECTOR_ADD(compiler->arena, fields) =
            binding_field(compiler, record, target->name ? target->name : "?column?");
    return fields;
}

/* CALL gives the values of a procedure's OUT parameters to the variables that were passed. */
static void return_parameters(Compiler *compiler, const SqlText *text,
                              const PgQuery__FuncCall *call, Statement *statement)
{
    const Function *procedure =
        function_find(compiler->catalog, text, call->funcname, call->n_funcname, (int)call->n_args);
    Scope scope = {compiler->catalog, text, .statement = statement};
    Targets fields = function_fields(&scope, statement->call, typed_integer(text, call, 1).expr);
    int next = 0;

    for (size_t i = 0; procedure && i < MIN(call->n_args, procedure->create->n_parameters); i++) {
        if (!parameter_is_out(procedure->create->parameters[i]->function_parameter))
            continue;
        const Node *argument = call->args[i];
        Binding *binding =
            NODE_IS(argument, COLUMN_REF)
                ? compiler_find(compiler, tree_last_name(argument->column_ref->fields,
                                                         argument->column_ref->n_fields))
                : NULL;
        if (!binding) {
            compiler_refuse(compiler, "an OUT parameter needs a variable; pass one, by position");
            return;
        }
        compiler_emit(compiler, (Step){STEP_SET, .slot = binding->slot,
                                       .expr = binding_convert(compiler, binding,
                                                               fields.items[next++].value)});
    }
}

int compiler_statement(Compiler *compiler, const SqlText *text, const Node *node,
                       const Bindings *into, RowUse rows)
{
    const Node *parts[2];
    int count = statement_expand(compiler->catalog, text, node, parts);
    if (count > 1)
        compiler_statement(compiler, text, parts[0], NULL, ROWS_DISCARDED);
    node = parts[count > 1];

    Targets targets = {0};
    Statement *statement = statement_compile(compiler->catalog, text, node, into ? &targets : NULL);
    Step step = {STEP_SQL, .statement = statement, .rows = rows};

    if (NODE_IS(node, TRANSACTION_STMT) || statement->kind == STATEMENT_VACUUM)
        compiler_refuse(compiler, "a function cannot run this; move it to the script");
    if (into && !(statement->query && statement->query->returns_rows))
        compiler_refuse(compiler, "this statement returns no rows to take; add RETURNING");
    if (compiler->reporter->failed)
        return compiler_emit(compiler, step);

    /* The outputs go to variables of their own first, since they may read those that they set. */
    Bindings variables = into ? receivers(compiler, into, &targets) : (Bindings){0};
    for (int i = 0; i < variables.count; i++) {
        Typed value = typed_null(text, NULL);
        if (i < targets.count) {
            Binding *held = binding_create(compiler, variables.items[i]->name, NULL);
            binding_convert(compiler, held, targets.items[i].value);
            statement->query->outputs.items[i].variable = held->slot;
            variables.items[i]->inexact |= held->inexact;
            value = held->value;
        }
        binding_set_template(compiler, variables.items[i], NULL);
        VECTOR_ADD(compiler->arena, step.slots) = variables.items[i]->slot;
        VECTOR_ADD(compiler->arena, step.values) =
            binding_convert(compiler, variables.items[i], value);
    }
    int at = compiler_emit(compiler, step);
    if (NODE_IS(node, CALL_STMT))
        return_parameters(compiler, text, node->call_stmt->funccall, statement);
    return at;
}

/* Text that format() makes is computed here, since it may be run. */
Typed compiler_expression(Compiler *compiler, const char *sql, ValueUse use, const char **template)
{
    const Node *node;
    const SqlText *text =
        compiler_parse(compiler, arena_printf(compiler->arena, "SELECT %s", sql), &node);
    const Node *item = text ? select_lone_item(node) : NULL;
    Scope scope = {compiler->catalog, text, &(Statement){0}, .use = use,
                   .runs = compiler->routine || compiler->inlines};

    if (item) {
        Typed value = scalar_compile(&scope, item);
        bool is_text = value.type == TYPE_TEXT || value.literal;
        if (template && is_text && !expr_contains(value.expr, EXPR_ROUTINE) &&
            (*template = compiler_spell(compiler, text, item)) &&
            expr_contains(value.expr, SQL_STAND_IN))
            value = (Typed){template_expr(text, NULL, *template), .type = TYPE_TEXT};
        value.part = NULL;
        value.literal = value.literal ? arena_copy_text(compiler->arena, value.literal) : NULL;
        compiler_discard(compiler, text);
        return value;
    }
    if (!compiler->routine)
        compiler_refuse(compiler, "the set-up cannot read tables in PL/pgSQL; write the value");
    if (compiler->reporter->failed)
        return typed_null(compiler->origin, NULL);

    Binding *result = binding_create(compiler, "a subquery", NULL);
    compiler_statement(compiler, text, node, &(Bindings){&result, 1, 1}, ROWS_FIRST);
    compiler->routine->steps.items[compiler->routine->steps.count - 1].is_expression = true;
    return result->inexact ? scalar_standing_in(&scope, result->name, result->value, NULL, 0)
                           : result->value;
}

static const Expr *without_rank(const Expr *node, void *data)
{
    (void)data;
    return node->op == SQL_RANK && node->arguments[0]->op == EXPR_CONSTANT ? node->arguments[0]
                                                                           : NULL;
}

/* Text has no rank yet, but whether two constants are equal can be told without. */
const Expr *compiler_condition(Compiler *compiler, const char *sql)
{
    Typed value = compiler_expression(compiler, sql, VALUE_DECIDES, NULL);
    const Expr *condition = typed_convert(compiler->origin, value, TYPE_BOOL).expr;

    for (ExprOp op = SQL_LESS; op <= SQL_GREATER_EQUAL; op++)
        if (expr_contains(condition, op))
            return condition;
    const Expr *folded = expr_rewrite(compiler->arena, condition, without_rank, NULL);
    return folded->op == EXPR_CONSTANT ? folded : condition;
}

void compiler_assign(Compiler *compiler, Binding *binding, const char *sql)
{
    g_autofree char *word = g_strstrip(g_ascii_strdown(sql, -1));
    Binding *source = binding->record ? compiler_find(compiler, word) : NULL;

    if (source && source->record && source != binding) {
        Bindings parts = binding_parts(compiler, source);
        foreach_ptr (const Binding, part, parts) {
            Binding *field = binding_field(compiler, binding, part->name);
            if (field)
                compiler_set(compiler, field, part->value);
        }
        return;
    }
    const char *template = NULL;
    Typed value = compiler_expression(compiler, sql, VALUE_DISCARDED, &template);
    compiler_set(compiler, binding, value);
    binding_set_template(compiler, binding, template);
}

void compiler_set(Compiler *compiler, Binding *binding, Typed value)
{
    const Expr *expr = binding_convert(compiler, binding, value);

    if (compiler->routine)
        compiler_emit(compiler, (Step){STEP_SET, .expr = expr, .slot = binding->slot});
    else if (compiler->guard)
        binding->value.expr =
            expr_call(compiler->arena, compiler->place, EXPR_CASE, 3,
                      (const Expr *[]){compiler->guard, expr, binding->value.expr});
    else
        binding->value.expr = expr;
}
