/* What can be decided only when every statement is known: which columns are kept, and sizes. */
#include "results/record/idioms.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/sql.h"
#include "tools/input/sql/statements/statements.h"

enum {
    INDEX_HEADER_BYTES = 8,
    WIDEST_INDEX_ENTRY = 2704,
    ASSUMED_TEXT_BYTES = 16, /* of a column that nothing is known to fill */
};

static void keep_keys(Table *table)
{
    const TableDefinition *definition = table->definition;
    ColumnSet *kept = &table_family(table)->kept;
    for (int i = 0; i < definition->indexes.count; i++)
        for (int k = 0; k < definition->indexes.items[i].column_count; k++)
            column_set_add(kept, definition->indexes.items[i].columns[k]);
    for (int i = 0; i < definition->foreign_keys.count; i++)
        for (int k = 0; k < definition->foreign_keys.items[i].column_count; k++)
            column_set_add(kept, definition->foreign_keys.items[i].columns[k]);
}

static void keep_sources(SqlCatalog *catalog)
{
    for (bool grew = true; grew;) {
        grew = false;
        foreach (const ColumnFlow, flow, catalog->flows) {
            ColumnSet *kept = &table_family(flow->table)->kept;
            if (column_set_has(kept, flow->target))
                grew |= column_set_merge(kept, &flow->sources);
        }
    }
}

static void share_details(Table *table)
{
    Table *head = table_family(table);
    head->has_wide_update |= table->has_wide_update;
    for (int i = 0; i < table->details.count; i++) {
        const ColumnDetail *own = &table->details.items[i];
        ColumnDetail *shared = &head->details.items[i];
        if (shared->typical.kind == VALUE_UNSET)
            shared->typical = own->typical;
        if (own->shape.kind != VALUE_UNSET)
            table_note_shape(head, i, own->shape);
        shared->varies |= own->varies;
        shared->updated |= own->updated;
    }
}

/*
 * What row_change needs: the columns that are updated, and the widths of any others that vary,
 * unless every update just puts one value in the place of another of the same size.
 */
static void keep_for_updates(Table *head)
{
    const Column *columns = head->definition->columns.items;
    bool reshapes = head->has_wide_update;
    for (int i = 0; i < head->details.count; i++)
        reshapes |= head->details.items[i].updated && head->details.items[i].varies;

    ColumnSet kept = head->kept, measured = {0};
    int words = 0;
    for (int i = 0; i < head->details.count; i++) {
        const ColumnDetail *detail = &head->details.items[i];
        bool is_varlena_text = columns[i].kind == COLUMN_TEXT && !columns[i].bytes;
        bool needs_width = detail->updated || (reshapes && detail->varies);
        if (detail->updated || (needs_width && !is_varlena_text))
            column_set_add(&kept, i);
        if (needs_width && is_varlena_text)
            column_set_add(&measured, i);
        words += column_set_has(&kept, i) + column_set_has(&measured, i);
    }
    if (words <= MAX_KEPT_COLUMNS) {
        head->kept = kept;
        head->measured = measured;
    }
}

static Value typical_value(Table *table, int column)
{
    const ColumnDetail *detail = &table_family(table)->details.items[column];
    if (detail->typical.kind != VALUE_UNSET)
        return detail->typical;
    int length = detail->type.length;
    if (type_is_text(detail->type.type))
        return value_opaque_text(0, (int)smaller(length ? length : INT32_MAX, ASSUMED_TEXT_BYTES));
    return column_value(&table->definition->columns.items[column], 0);
}

static void number_kept_columns(Reporter *reporter, Table *table)
{
    TableDefinition *definition = table->definition;
    const Table *head = table_family(table);
    for (int i = 0; i < definition->columns.count; i++) {
        Column *column = &definition->columns.items[i];
        const ColumnDetail *detail = &head->details.items[i];
        if (column_set_has(&head->kept, i))
            column->kept_at = definition->kept_count++;
        if (column_set_has(&head->measured, i))
            column->width_at = definition->kept_count++;
        column->usual = detail->shape.kind == VALUE_NULL && !detail->varies
                            ? value_null()
                            : typical_value(table, i);
    }
    if (definition->kept_count > MAX_KEPT_COLUMNS)
        reporter_refuse(reporter, table->place,
                        "keys, conditions and \\gset need the values of %d columns of %s, and the "
                        "limit is %d; use fewer",
                        definition->kept_count, definition->name, MAX_KEPT_COLUMNS);
}

static void size_indexes(Reporter *reporter, Table *table)
{
    foreach (IndexDefinition, index, table->definition->indexes) {
        int bytes = 0;
        for (int k = 0; k < index->column_count; k++)
            bytes = column_end(&table->definition->columns.items[index->columns[k]],
                               typical_value(table, index->columns[k]), bytes);
        int loaded = load_mean_key_bytes(table, index);
        index->entry_bytes = INDEX_HEADER_BYTES + (loaded ? loaded : 8 * (int)divide_up(bytes, 8));
        if (index->entry_bytes > WIDEST_INDEX_ENTRY)
            reporter_refuse(reporter, table->place,
                            "an entry of index %s takes %d bytes, and the limit is %d; index a "
                            "narrower column",
                            index->name, index->entry_bytes, WIDEST_INDEX_ENTRY);
    }
}

/*
 * A column that is not kept is read only for the width of a value that is not kept either, so a
 * constant can take its place. A number becomes 1, which is safe to divide by.
 */
static void patch_use(Arena *arena, const ColumnUse *use)
{
    const Column *column = &use->table->definition->columns.items[use->node->position];
    Value typical = typical_value(use->table, use->node->position);
    if (column->kept_at >= 0) {
        use->node->position = column->kept_at;
        use->node->text_width = typical.width;
        use->node->width_position = column->width_at;
    } else if (column->kind == COLUMN_INT || column->kind == COLUMN_DOUBLE) {
        *use->node =
            *expr_constant(arena, column_value(column, column_datum(column, value_int(1))));
    } else {
        *use->node = *expr_constant(arena, typical);
    }
}

bool sql_catalog_finish(SqlCatalog *catalog, Schema *schema)
{
    Reporter *reporter = &catalog->reporter;
    for (int i = 0; i < catalog->tables.count; i++) {
        keep_keys(catalog->tables.items[i]);
        share_details(catalog->tables.items[i]);
    }
    for (int i = 0; i < catalog->tables.count; i++)
        if (!catalog->tables.items[i]->relative)
            keep_for_updates(catalog->tables.items[i]);
    keep_sources(catalog);

    for (int i = 0; i < catalog->tables.count && !reporter->failed; i++) {
        Table *table = catalog->tables.items[i];
        if (table->dropped)
            continue;
        number_kept_columns(reporter, table);
        size_indexes(reporter, table);
        table->definition->text_order = &reporter->order;
        table->definition->identity_index =
            table->identity ? table_find_index(table, table->identity) : table->primary_key;
    }
    ranks_build_order(catalog);
    for (int i = 0; i < catalog->tables.count && !reporter->failed; i++) {
        Table *table = catalog->tables.items[i];
        if (table->dropped || table->from_script)
            continue;
        load_write_formulas(reporter, table);
        VECTOR_ADD(catalog->arena, schema->tables) = table->definition;
    }
    if (reporter->failed)
        return false;

    for (int i = 0; i < catalog->uses.count; i++)
        patch_use(catalog->arena, &catalog->uses.items[i]);
    ranks_simplify(catalog);
    copy_assign_keys(catalog);
    for (int i = 0; i < catalog->sequences.count; i++)
        if (!catalog->sequences.items[i]->dropped)
            VECTOR_ADD(catalog->arena, schema->sequences) = catalog->sequences.items[i]->definition;
    return true;
}
