/* Select lists and RETURNING, and the variables that \gset stores them in. */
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
    case PG_QUERY__NODE__NODE_SUB_LINK: {
        const PgQuery__SelectStmt *select = node->sub_link->subselect->select_stmt;
        if (node->sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK)
            return "exists";
        if (node->sub_link->sub_link_type != PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK ||
            select->n_target_list == 0)
            return NULL;
        const PgQuery__ResTarget *first = select->target_list[0]->res_target;
        return *first->name ? first->name : implied_name(first->val);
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
    const FromName *names = scope->names.items;
    int count = scope->names.count;

    if (star->n_fields > 1) {
        names = scope_find_name(scope, star, tree_last_name(star->fields, star->n_fields - 1));
        count = names != NULL;
    } else if (count == 0) {
        text_refuse(scope->text, star, "* has no table; add FROM");
    }
    for (const FromName *name = names; count-- > 0; name++)
        for (int i = 0; i < from_name_width(name); i++)
            if (star->n_fields > 1 || !column_set_has(&name->merged, i))
                VECTOR_ADD(scope->text->arena, *targets) =
                    (Target){from_name_value(scope, star, name, i), from_name_column(name, i)};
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

int target_variable(const SqlText *text, const Target *target)
{
    return capture_slot(text, target->value.part, target->name);
}
