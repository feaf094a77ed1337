/* A statement's inputs, and what the names of columns refer to (parse_relation.c). */
#include "tools/input/sql/scalar/scalar.h"

#include "tools/input/description.h"
#include "tools/input/sql/routines/routines.h"
#include "tools/input/sql/tree.h"

typedef struct InputDraft {
    RangeEntry entry;
    Table *table;
} InputDraft;

RangeEntry *scope_add_input(const Scope *scope, RangeKind kind, const char *alias, Table *table)
{
    Arena *arena = scope->text->arena;
    Statement *statement = scope->statement;
    InputDraft *draft = ARENA_NEW(arena, InputDraft);

    if (statement->inputs.count == MAX_INPUTS) {
        text_refuse(scope->text, NULL,
                    "the limit is %d tables, subqueries and groupings in a statement; split it, "
                    "or " DESCRIBE_BY_PAGES,
                    MAX_INPUTS);
        statement->inputs.count--;
    }
    *draft = (InputDraft){{kind, statement->inputs.count,
                           .alias = alias ? arena_copy_text(arena, alias) : NULL,
                           .definition = table ? table->definition : NULL},
                          table};
    VECTOR_ADD(arena, statement->inputs) = &draft->entry;
    return &draft->entry;
}

Table *input_table(const Statement *statement, int input)
{
    return CONTAINER_OF(statement->inputs.items[input], InputDraft, entry)->table;
}

Typed scalar_column(const Scope *scope, const void *part, Table *table, int input, int column)
{
    Arena *arena = scope->text->arena;
    Expr *node = expr_column(arena, input, table->definition->columns.items[column].kind, column);

    node->text_width = table->details.items[column].typical.width;
    VECTOR_ADD(arena, scope->catalog->uses) = (ColumnUse){table, node};
    return (Typed){node, table->details.items[column].type.type, .part = part};
}

Typed scalar_field(const Scope *scope, Typed like, int input, int position)
{
    SqlType type = like.type == TYPE_LITERAL ? TYPE_TEXT : like.type;
    ColumnKind kind = type_is_text(type)    ? COLUMN_TEXT
                      : type == TYPE_DOUBLE ? COLUMN_DOUBLE
                      : type == TYPE_BOOL   ? COLUMN_BOOL
                                            : COLUMN_INT;
    Expr *field = (Expr *)expr_field(scope->text->arena, input, kind, position);

    if (like.expr)
        field->text_width = (int)larger(like.expr->text_width, like.expr->constant.width);
    return (Typed){field, type, .part = like.part};
}

int from_name_width(const FromName *name)
{
    return name->table ? name->table->definition->columns.count : name->columns.count;
}

const char *from_name_column(const FromName *name, int column)
{
    return name->table ? name->table->definition->columns.items[column].name
                       : name->columns.items[column].name;
}

Typed from_name_value(const Scope *scope, const void *part, const FromName *name, int column)
{
    if (name->table)
        return scalar_column(scope, part, name->table, name->input, column);
    Typed value = name->columns.items[column].value;
    value.part = part;
    return value;
}

/* In this query or in those around it. */
static const FromName *find_name(const Scope *scope, const char *alias)
{
    for (; scope; scope = scope->outer)
        for (int i = 0; i < scope->names.count; i++)
            if (!g_strcmp0(scope->names.items[i].alias, alias))
                return &scope->names.items[i];
    return NULL;
}

const FromName *scope_find_name(const Scope *scope, const void *part, const char *alias)
{
    const FromName *name = find_name(scope, alias);
    if (!name)
        text_refuse(scope->text, part, "%s is not the name or alias of a table here; correct it",
                    alias);
    return name;
}

/* colNameToVar, among some FROM items. The expression is NULL if none has the column. */
static Typed find_column(const Scope *scope, const PgQuery__ColumnRef *reference,
                         const FromName *names, int count)
{
    const char *wanted = tree_last_name(reference->fields, reference->n_fields);
    Typed found = {0};

    for (const FromName *name = names; count-- > 0; name++) {
        for (int i = 0; i < from_name_width(name); i++) {
            if (g_strcmp0(from_name_column(name, i), wanted) != 0 ||
                (reference->n_fields == 1 && column_set_has(&name->merged, i)))
                continue;
            if (found.expr)
                text_refuse(scope->text, reference,
                            "column %s is ambiguous; put its table's name before it", wanted);
            found = from_name_value(scope, reference, name, i);
        }
    }
    return found;
}

static Typed whole_row(const Scope *scope, const void *part, const FromName *name)
{
    int count = from_name_width(name);
    g_autofree Typed *columns = g_new(Typed, count + 1);

    for (int i = 0; i < count; i++)
        columns[i] = from_name_value(scope, part, name, i);
    return scalar_stand_in(scope, part, "a whole row", TYPE_TEXT, columns, count);
}

Typed scalar_column_reference(Scope *scope, const PgQuery__ColumnRef *reference)
{
    const SqlText *text = scope->text;
    const char *column = tree_last_name(reference->fields, reference->n_fields);
    const char *alias =
        reference->n_fields > 1 ? tree_last_name(reference->fields, reference->n_fields - 1) : NULL;

    if (!scope->query && scope->relation.table && scope->names.count == 0)
        VECTOR_ADD(text->arena, scope->names) =
            (FromName){scope->relation.alias, scope->relation.table, .input = INPUT_TABLE};

    const FromName *name = find_name(scope, alias ? alias : column);
    Typed value = alias && name ? find_column(scope, reference, name, 1) : (Typed){0};
    for (const Scope *level = scope; level && !alias && !value.expr; level = level->outer)
        value = find_column(scope, reference, level->names.items, level->names.count);
    if (!value.expr && text->routine)
        value = routine_variable(scope, reference);
    if (value.expr)
        return value;
    if (name && (!alias || g_str_equal(column, "*")))
        return whole_row(scope, reference, name);

    if (alias)
        name = scope_find_name(scope, reference, alias);
    else if (scope->names.count == 1)
        name = scope->names.items;
    if (name && name->table && word_in(column, "ctid xmin xmax cmin cmax tableoid")) {
        if (scope->query)
            scope->statement->inputs.items[name->input]->reads_header = true;
        return scalar_stand_in(scope, reference, "a system column",
                               g_str_equal(column, "ctid") ? TYPE_TEXT : TYPE_INT, NULL, 0);
    }
    if (name && name->table)
        table_need_column(name->table, text, reference, column);
    text_refuse(text, reference,
                "there is no column %s here; write 'text' in single quotes, and a variable with a "
                "colon",
                column);
    return typed_null(text, reference);
}
