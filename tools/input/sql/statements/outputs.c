/* Select lists and RETURNING, of which only what \gset stores or what has an effect is computed. */
#include "tools/input/sql/statements/statements.h"

#include "tools/input/sql/tree.h"

/* The name that the server gives an item without AS; NULL where it would say ?column?. */
static const char *implied_name(const Node *node)
{
    switch (node->node_case) {
    case PG_QUERY__NODE__NODE_COLUMN_REF:
        return tree_last_name(node->column_ref->fields, node->column_ref->n_fields);
    case PG_QUERY__NODE__NODE_FUNC_CALL:
        return tree_last_name(node->func_call->funcname, node->func_call->n_funcname);
    case PG_QUERY__NODE__NODE_TYPE_CAST: {
        const PgQuery__TypeName *type = node->type_cast->type_name;
        const char *inner = implied_name(node->type_cast->arg);
        return inner ? inner : tree_last_name(type->names, type->n_names);
    }
    case PG_QUERY__NODE__NODE_COALESCE_EXPR:
        return "coalesce";
    case PG_QUERY__NODE__NODE_MIN_MAX_EXPR:
        return node->min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_LEAST ? "least" : "greatest";
    default:
        return NULL;
    }
}

static const char *item_name(const PgQuery__ResTarget *item)
{
    return *item->name ? item->name : implied_name(item->val);
}

static bool is_star(const PgQuery__ResTarget *item)
{
    return NODE_IS(item->val, COLUMN_REF) && g_str_equal(implied_name(item->val), "*");
}

static void add_star(Scope *scope, const PgQuery__ColumnRef *star, Targets *targets)
{
    Arena *arena = scope->text->arena;
    if (star->n_fields > 1 &&
        !scalar_check_qualifier(scope, star, tree_last_name(star->fields, star->n_fields - 1)))
        return;
    if (scope->series_column) {
        VECTOR_ADD(arena, *targets) =
            (Target){{expr_series(arena), scope->series_type, .part = star}, scope->series_column};
        return;
    }
    if (!scope->relation.table) {
        text_refuse(scope->text, star, "* has no table; add FROM");
        return;
    }
    const TableDefinition *table = scope->relation.table->definition;
    for (int i = 0; i < table->columns.count; i++)
        VECTOR_ADD(arena, *targets) =
            (Target){scalar_column(scope, star, EXPR_COLUMN, i), table->columns.items[i].name};
}

Targets targets_compile(Scope *scope, Node *const *items, size_t count)
{
    Targets targets = {0};
    for (size_t i = 0; i < count; i++) {
        const PgQuery__ResTarget *item = items[i]->res_target;
        if (is_star(item))
            add_star(scope, item->val->column_ref, &targets);
        else
            VECTOR_ADD(scope->text->arena, targets) =
                (Target){scalar_compile(scope, item->val), item_name(item)};
    }
    return targets;
}

bool text_captures(const SqlText *text)
{
    SqlCapture capture = text->command ? text->command->capture : SQL_CAPTURE_NONE;
    return capture == SQL_CAPTURE_ASET || (capture == SQL_CAPTURE_GSET && text->at_last_statement);
}

static int capture_slot(const SqlText *text, const void *part, const char *name)
{
    if (!name)
        text_refuse(text, part, "this column has no name to be stored under; add AS and a name");
    else if (template_find_hole(name))
        text_refuse(text, part, "the name %s holds a variable; give the column a fixed one", name);
    if (text->reporter->failed)
        return -1;
    const char *prefix = text->command->prefix ? text->command->prefix : "";
    int slot =
        variables_assign(text->command->variables, arena_printf(text->arena, "%s%s", prefix, name),
                         text_place(text, part), text->reporter->error);
    text->reporter->failed = slot < 0;
    return slot;
}

void targets_declare(const SqlText *text, Node *const *items, size_t count)
{
    for (size_t i = 0; i < count && text_captures(text); i++)
        if (!is_star(items[i]->res_target))
            capture_slot(text, items[i], item_name(items[i]->res_target));
}

void targets_output(Scope *scope, const Targets *targets)
{
    const SqlText *text = scope->text;
    Statement *statement = scope->statement;
    bool captures = text_captures(text);
    statement->returns_rows = true;
    statement->needs_one_row = captures && text->command->capture == SQL_CAPTURE_GSET;

    for (int i = 0; i < targets->count; i++) {
        Typed value = targets->items[i].value;
        if (!captures && !expr_has_effect(value.expr))
            continue;
        /* pgbench is sent text anyway, and reads a number from it. */
        if (value.expr->op == SQL_TO_TEXT)
            value.expr = value.expr->arguments[0];
        else if (captures)
            value = scalar_ranked(scope, value);
        int slot = captures ? capture_slot(text, value.part, targets->items[i].name) : -1;
        VECTOR_ADD(text->arena, statement->outputs) = (Output){value.expr, slot};
        if (scope->relation.table)
            table_keep(scope->relation.table, value.expr);
    }
}
