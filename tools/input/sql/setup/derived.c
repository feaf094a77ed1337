#include "tools/input/sql/setup/derived.h"

#include "results/record/idioms.h"
#include "tools/input/sql/scalar/scalar.h"
#include "tools/input/sql/tree.h"

#include <string.h>

static void open_place(Arena *arena, Table *table, int at, const char *name,
                       const DeclaredType *type)
{
    TableDefinition *definition = table->definition;
    int total = table_column_total(table);

    VECTOR_RESERVE(arena, definition->columns, total + 1);
    VECTOR_RESERVE(arena, table->details, total + 1);
    for (int i = total; i > at; i--) {
        definition->columns.items[i] = definition->columns.items[i - 1];
        table->details.items[i] = table->details.items[i - 1];
    }
    definition->columns.items[at] = type_column(type, name);
    table->details.items[at] = (ColumnDetail){.type = *type};
}

void table_share_columns(const Table *root, Table *table)
{
    table->details = root->details;
    table->definition->columns = root->definition->columns;
    table->definition->derived_count = root->definition->derived_count;
    table->definition->generates = root->definition->generates;
    foreach_ptr (Table, partition, table->partitions)
        table_share_columns(root, partition);
}

static void move_key(int *columns, int count, const int *positions)
{
    for (int k = 0; k < count; k++)
        columns[k] = positions[columns[k]];
}

void table_move_columns(Table *table, const int *positions)
{
    foreach (IndexDefinition, index, table->definition->indexes) {
        ColumnSet held = {0};
        for (int i = 0; i < MAX_COLUMNS; i++)
            if (column_set_has(&index->held, i))
                column_set_add(&held, positions[i]);
        index->held = held;
        move_key(index->columns, index->column_count, positions);
        move_key(&index->predicate_column, index->predicate != NULL, positions);
    }
    foreach (ForeignKey, key, table->definition->foreign_keys)
        move_key(key->columns, key->column_count, positions);
    if (table->partitioning)
        move_key(table->partitioning->columns, table->partitioning->column_count, positions);
    foreach_ptr (Table, partition, table->partitions)
        table_move_columns(partition, positions);
}

int table_insert_column(Arena *arena, Table *table, const char *name, const DeclaredType *type)
{
    int column = table->details.count, positions[MAX_COLUMNS];
    for (int i = 0; i < MAX_COLUMNS; i++)
        positions[i] = i + (i >= column);
    table_move_columns(table, positions);
    open_place(arena, table, column, name, type);
    table->definition->columns.count = ++table->details.count;
    table_share_columns(table, table);
    return column;
}

int table_derive(const SqlText *text, Table *table, const char *name, const Expr *expr,
                 SqlType type)
{
    table = table_root(table);
    int column = table->details.count;
    while (column < table_column_total(table) &&
           !(expr_same(table->details.items[column].generated, expr) &&
             !*name == !*table->definition->columns.items[column].name))
        column++;
    if (column == MAX_COLUMNS)
        text_refuse(text, NULL, "the limit is %d columns and indexed expressions; use fewer",
                    MAX_COLUMNS);
    if (text->reporter->failed)
        return -1;

    if (column == table_column_total(table)) {
        DeclaredType declared = type_declare(type);
        open_place(text->arena, table, column, arena_copy_text(text->arena, name), &declared);
        table->details.items[column].generated = expr;
        table->definition->derived_count++;
        table->definition->generates = true;
        table_share_columns(table, table);
    }
    return column;
}

Typed table_compile_key(SqlCatalog *catalog, const SqlText *text, Table *table, const Node *node)
{
    int stand_ins = catalog->stand_ins;
    Typed value = scalar_compile_on(catalog, text, table, node, VALUE_DISCARDED);
    if (catalog->stand_ins > stand_ins)
        text_refuse(text, node,
                    "the value of this expression is not computed; index a column that holds it");
    if (expr_is_volatile(value.expr) || expr_contains(value.expr, EXPR_VARIABLE))
        text_refuse(text, node, "this expression must depend on its row alone; correct it");
    return value;
}

int table_key_column(SqlCatalog *catalog, const SqlText *text, Table *table, const char *name,
                     const Node *node)
{
    if (!node)
        return table_need_column(table, text, NULL, name);
    Typed value = table_compile_key(catalog, text, table, node);
    if (value.expr->op == EXPR_COLUMN)
        return value.expr->position;

    const PgQuery__FuncCall *call = NODE_IS(node, FUNC_CALL) ? node->func_call : NULL;
    name = call ? tree_last_name(call->funcname, call->n_funcname) : "expr";
    return table_derive(text, table, name, value.expr, value.type);
}

void table_set_generated(SqlCatalog *catalog, const SqlText *text, Table *table, int column,
                         const Node *value)
{
    ColumnDetail *detail = &table->details.items[column];
    Typed computed = scalar_compile_on(catalog, text, table, value, VALUE_STORED);

    detail->generated = typed_store(text, computed, &detail->type).expr;
    if (expr_is_volatile(detail->generated) || expr_contains(detail->generated, EXPR_VARIABLE))
        text_refuse(text, value, "a generated column must depend on its row alone; correct it");
    detail->always = table->definition->generates = true;
    detail->varies = !detail->type.base->bytes;
    /* An INSERT has this in the column's place, and the model then computes the true value. */
    detail->default_value =
        expr_constant(text->arena, column_value(&table->definition->columns.items[column], 0));
}

const Expr *column_ranked(Reporter *reporter, const Column *column, const Expr *expr)
{
    const Expr *ranked =
        column->kind == COLUMN_TEXT ? expr_rank(reporter->arena, &reporter->order, expr) : NULL;
    return ranked ? ranked : expr;
}

typedef struct Row {
    Reporter *reporter;
    const Expr *const *values;
} Row;

static const Expr *value_in_row(const Expr *node, void *data)
{
    const Row *row = data;
    if (node->op != EXPR_COLUMN)
        return NULL;
    return column_ranked(row->reporter, &(Column){.kind = node->column_kind},
                         row->values[node->position]);
}

const Expr *expr_on_row(Reporter *reporter, const Expr *expr, const Expr *const *row)
{
    return expr_rewrite(reporter->arena, expr, value_in_row, &(Row){reporter, row});
}

const Expr **table_generate(Reporter *reporter, const Table *table, const Expr *const *row)
{
    const Expr **whole = ARENA_ARRAY(reporter->arena, const Expr *, table_column_total(table) + 1);
    memcpy((void *)whole, (const void *)row, table->details.count * sizeof *row);
    for (int i = 0; i < table_column_total(table); i++)
        if (table->details.items[i].generated)
            whole[i] = expr_on_row(reporter, table->details.items[i].generated, whole);
    return whole;
}

typedef struct Shift {
    Arena *arena;
    int by;
} Shift;

static const Expr *shifted(const Expr *node, void *data)
{
    const Shift *shift = data;
    if (node->op != EXPR_COLUMN)
        return NULL;
    Expr *copy = ARENA_NEW(shift->arena, Expr);
    *copy = *node;
    copy->column = copy->position += shift->by;
    return copy;
}

const Expr *expr_shift_columns(Arena *arena, const Expr *expr, int by)
{
    return expr_rewrite(arena, expr, shifted, &(Shift){arena, by});
}

int index_list_columns(const IndexDefinition *index, int *columns)
{
    ColumnSet key = {0};
    int count = 0;
    for (; count < index->column_count; count++)
        column_set_add(&key, columns[count] = index->columns[count]);
    for (int i = 0; i < MAX_COLUMNS; i++)
        if (column_set_has(&index->held, i) && !column_set_has(&key, i))
            columns[count++] = i;
    return count;
}
