#include "tools/input/sql/setup/partitions.h"

#include "results/record/idioms.h"
#include "tools/input/sql/scalar/scalar.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/tree.h"

#include <string.h>

enum { MAX_MODULUS = 1 << 16 };

void table_set_partitioning(SqlCatalog *catalog, const SqlText *text, Table *table,
                            const PgQuery__PartitionSpec *written)
{
    Partitioning *partitioning = ARENA_NEW(text->arena, Partitioning);
    g_autofree char *method = g_ascii_strdown(written->strategy, -1);

    if (!word_in(method, "range list hash"))
        text_refuse(text, written, "%s is no way to partition; write RANGE, LIST or HASH", method);
    if (written->n_part_params > (*method == 'l' ? 1 : MAX_INDEX_COLUMNS))
        text_refuse(text, written, "a key of so many columns is not modelled; shorten it");
    partitioning->method = *method == 'r'   ? PARTITION_RANGE
                           : *method == 'l' ? PARTITION_LIST
                                            : PARTITION_HASH;
    for (size_t k = 0; k < written->n_part_params && !text->reporter->failed; k++) {
        const PgQuery__PartitionElem *element = written->part_params[k]->partition_elem;
        partitioning->columns[partitioning->column_count++] =
            table_key_column(catalog, text, table, element->name, element->expr);
    }
    if (!text->reporter->failed)
        table->definition->partitioning = table->partitioning = partitioning;
}

static void inherit_indexes(const SqlText *text, Table *partition)
{
    const Table *parent = partition->parent;
    for (int i = 0; i < parent->definition->indexes.count; i++)
        if (table_index_like(partition->definition, &parent->definition->indexes.items[i]) < 0)
            table_copy_index(text, partition, parent, i, 0);
    foreach_ptr (Table, own, partition->partitions)
        inherit_indexes(text, own);
}

void partitions_inherit_indexes(const SqlText *text, Table *table)
{
    foreach_ptr (Table, partition, table->partitions)
        inherit_indexes(text, partition);
}

/* One value for each column of the key, or for a list all its values. MINVALUE has no expression.
 */
static ExprList read_values(SqlCatalog *catalog, const SqlText *text, const Table *parent,
                            Node *const *items, size_t count)
{
    const Partitioning *partitioning = parent->partitioning;
    ExprList values = {0};

    for (size_t i = 0; i < count; i++) {
        int column = partitioning->columns[partitioning->method == PARTITION_LIST ? 0 : i];
        const PgQuery__ColumnRef *word =
            NODE_IS(items[i], COLUMN_REF) ? items[i]->column_ref : NULL;
        const char *name = word ? tree_last_name(word->fields, word->n_fields) : "";
        Typed value = typed_null(text, NULL); /* which sorts last, as MAXVALUE does */
        if (!word_in(name, "minvalue maxvalue"))
            value =
                typed_store(text, scalar_compile_on(catalog, text, NULL, items[i], VALUE_DECIDES),
                            &parent->details.items[column].type);
        value.expr = load_settle(text, value.expr);
        value = scalar_ranked(&(Scope){catalog, .text = text}, value);
        VECTOR_ADD(text->arena, values) = g_str_equal(name, "minvalue") ? NULL : value.expr;
    }
    return values;
}

static WrittenBound read_bound(SqlCatalog *catalog, const SqlText *text, const Table *parent,
                               const PgQuery__PartitionBoundSpec *written)
{
    const Partitioning *partitioning = parent->partitioning;
    size_t ends = partitioning->method == PARTITION_RANGE ? (size_t)partitioning->column_count : 0;
    WrittenBound bound = {written->is_default, written->modulus, written->remainder,
                          .place = text_place(text, NULL)};
    bool is_hash = partitioning->method == PARTITION_HASH;

    if (written->is_default
            ? is_hash
            : *written->strategy != "rlh"[partitioning->method] || written->n_lowerdatums != ends ||
                  written->n_upperdatums != ends) {
        text_refuse(text, NULL, "this bound does not fit the key of %s; correct it",
                    parent->definition->name);
        return bound;
    }
    if (is_hash && (bound.modulus > MAX_MODULUS || bound.remainder >= bound.modulus))
        text_refuse(text, NULL,
                    "a remainder must be below its modulus, which is at most %d; correct it",
                    MAX_MODULUS);
    bound.lower =
        ends ? read_values(catalog, text, parent, written->lowerdatums, written->n_lowerdatums)
             : read_values(catalog, text, parent, written->listdatums, written->n_listdatums);
    bound.upper = read_values(catalog, text, parent, written->upperdatums, written->n_upperdatums);
    return bound;
}

/* Where each of the table's columns is among the root's, which gets any derived ones that it lacks.
 */
static void match_columns(const SqlText *text, Table *root, const Table *table, int *positions)
{
    bool in_order = true;
    for (int i = 0; i < table->details.count && !text->reporter->failed; i++) {
        const Column *column = &table->definition->columns.items[i];
        positions[i] = table_need_column(root, text, NULL, column->name);
        in_order &= positions[i] == i;
    }
    if (table->details.count != root->details.count)
        text_refuse(text, NULL, "%s lacks columns of %s; add them", table->definition->name,
                    root->definition->name);
    if (!in_order && (table->definition->derived_count > 0 || table->loads.count > 0))
        text_refuse(text, NULL,
                    "attaching rows or expressions whose columns are in another order is not "
                    "modelled; write PARTITION OF");
    for (int i = table->details.count; i < table_column_total(table) && !text->reporter->failed;
         i++)
        positions[i] =
            table_derive(text, root, table->definition->columns.items[i].name,
                         table->details.items[i].generated, table->details.items[i].type.type);
}

/* An index counts its rows among all of the root's. */
static void count_rows_before(Table *table, int64_t rows)
{
    foreach (IndexDefinition, index, table->definition->indexes)
        index->built_rows += rows;
    foreach_ptr (Table, partition, table->partitions)
        count_rows_before(partition, rows);
}

void partition_attach(SqlCatalog *catalog, const SqlText *text, Table *parent, Table *partition,
                      const PgQuery__PartitionBoundSpec *bound)
{
    Table *root = table_root(parent);
    int positions[MAX_COLUMNS];

    if (!parent->partitioning || partition->parent || partition == root) {
        text_refuse(text, NULL, "%s cannot be a partition of %s; correct the names",
                    partition->definition->name, parent->definition->name);
        return;
    }
    partition->bound = read_bound(catalog, text, parent, bound);
    match_columns(text, root, partition, positions);
    if (text->reporter->failed)
        return;

    table_move_columns(partition, positions);
    count_rows_before(partition, table_loaded_rows(root));
    VECTOR_ADD_ALL(text->arena, root->loads, partition->loads);
    for (int i = 0; partition->loads.count > 0 && i < root->details.count; i++) {
        root->details.items[i].varies = true;
        root->details.items[i].typical = partition->details.items[i].typical;
    }
    partition->loads.count = 0;

    partition->parent = partition->relative = parent;
    partition->definition->parent = parent->definition;
    VECTOR_ADD(text->arena, parent->partitions) = partition;
    table_share_columns(root, partition);
    inherit_indexes(text, partition);
}

void partition_detach(const SqlText *text, Table *partition)
{
    Table *parent = partition->parent;
    int left = 0;

    if (table_loaded_rows(partition) > 0)
        text_refuse(
            text, NULL,
            "dropping a partition of a loaded table is not modelled; load only the rows that stay");
    foreach_ptr (Table, other, parent->partitions)
        if (other != partition)
            parent->partitions.items[left++] = other;
    parent->partitions.count = left;
}
