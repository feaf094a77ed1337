/* What can be decided only when every statement is known: which columns are kept, and sizes. */
#include "results/record/idioms.h"
#include "tools/input/sql/routines/routines.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/setup/faults.h"
#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/setup/partitions.h"
#include "tools/input/sql/setup/toast_tables.h"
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
    for (int i = 0; i < table_column_total(table); i++) {
        const Expr *generated = table->details.items[i].generated;
        if (generated)
            column_set_add(kept, i);
        expr_add_columns(generated, kept);
    }
    for (int k = 0; table->partitioning && k < table->partitioning->column_count; k++)
        column_set_add(kept, table->partitioning->columns[k]);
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
        shared->widest = (int)larger(shared->widest, own->widest);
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
    for (int i = 0; i < head->details.count; i++) {
        ColumnDetail *detail = &head->details.items[i];
        ColumnSet sources = {0};
        expr_add_columns(detail->generated, &sources);
        for (int k = 0; detail->generated && k < head->details.count; k++)
            if (column_set_has(&sources, k) && head->details.items[k].updated)
                detail->updated = detail->varies = true;
    }
    for (int i = 0; i < head->details.count; i++)
        reshapes |= head->details.items[i].updated && head->details.items[i].varies;

    ColumnSet kept = head->kept, measured = {0};
    int words = head->definition->derived_count;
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

/* Gives the derived columns their loaded values, and their typical ones. */
static void derive_loads(Reporter *reporter, Table *table)
{
    const Expr *typical[MAX_COLUMNS];
    for (int i = 0; i < table->details.count; i++)
        typical[i] = expr_constant(reporter->arena, typical_value(table, i));
    const Expr **derived = table_generate(reporter, table, typical);
    for (int i = table->details.count; i < table_column_total(table); i++) {
        Error fault = {0}; /* which a typical value may cause where real ones would not */
        Value value = expr_evaluate(derived[i], &(ExprContext){.error = &fault});
        table_family(table)->details.items[i].typical =
            value.kind > VALUE_NULL ? value : (Value){0};
    }
    foreach (Load, load, table->loads)
        load->values = table_generate(reporter, table, load->values);
}

static void number_kept_columns(Reporter *reporter, Table *table)
{
    TableDefinition *definition = table->definition;
    const Table *head = table_family(table);
    for (int i = 0; i < table_column_total(table); i++) {
        Column *column = &definition->columns.items[i];
        const ColumnDetail *detail = &head->details.items[i];
        if (column_set_has(&head->kept, i))
            column->kept_at = definition->kept_count++;
        if (column_set_has(&head->measured, i))
            column->width_at = definition->kept_count++;
        if (column_set_has(&head->toasted, i))
            column->toast_at = definition->kept_count++;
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
        int stored[MAX_COLUMNS + MAX_INDEX_COLUMNS], count = index_list_columns(index, stored);
        int bytes = 0;
        for (int k = 0; k < count; k++)
            bytes = column_end(&table->definition->columns.items[stored[k]],
                               typical_value(table, stored[k]), bytes);
        int loaded = load_mean_key_bytes(table, index);
        index->entry_bytes = INDEX_HEADER_BYTES + (loaded ? loaded : 8 * (int)divide_up(bytes, 8));
        if (index->entry_bytes > WIDEST_INDEX_ENTRY)
            reporter_refuse(reporter, table->place,
                            "an entry of index %s takes %d bytes, and the limit is %d; index a "
                            "narrower column",
                            index->name, index->entry_bytes, WIDEST_INDEX_ENTRY);
    }
}

/* RelationGetIndexAttrBitmap */
static void mark_indexed_words(Table *table)
{
    TableDefinition *definition = table->definition;
    const Column *columns = definition->columns.items;
    ColumnSet indexed = {0};

    foreach (const IndexDefinition, index, definition->indexes) {
        bool is_key = index->unique && !index->predicate;
        column_set_merge(&indexed, &index->held);
        expr_add_columns(index->predicate, &indexed);
        for (int k = 0; k < index->column_count; k++) {
            if (index->columns[k] >= definition->columns.count) {
                expr_add_columns(table->details.items[index->columns[k]].generated, &indexed);
                is_key = false;
            }
        }
        for (int k = 0; is_key && k < index->column_count; k++)
            column_set_add(&definition->key_words, columns[index->columns[k]].kept_at);
    }
    for (int i = 0; i < definition->columns.count; i++)
        if (column_set_has(&indexed, i) && columns[i].kept_at >= 0)
            column_set_add(&definition->indexed_words, columns[i].kept_at);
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

static const Expr *in_kept_words(const Expr *node, void *data)
{
    const SqlCatalog *catalog = ((void **)data)[0];
    if (node->op != EXPR_COLUMN)
        return NULL;
    ColumnUse use = {.table = ((void **)data)[1], .node = ARENA_NEW(catalog->arena, Expr)};
    *use.node = *node;
    patch_use(catalog->arena, &use);
    return use.node;
}

/* Gives the model the expressions that it computes a row's other columns with. */
static void finish_generated(SqlCatalog *catalog, Table *table)
{
    Column *columns = table->definition->columns.items;
    for (int i = 0; i < table_column_total(table); i++) {
        const Expr *expr = table->details.items[i].generated;
        if (!expr)
            continue;
        expr = expr_rewrite(catalog->arena, expr, in_kept_words, (void *[]){catalog, table});
        columns[i].generated = column_ranked(&catalog->reporter, &columns[i], expr);
    }
    foreach (IndexDefinition, index, table->definition->indexes)
        if (index->predicate)
            index->predicate = columns[index->predicate_column].generated;
}

bool sql_catalog_finish(SqlCatalog *catalog, Schema *schema)
{
    Reporter *reporter = &catalog->reporter;
    if (!faults_report(catalog))
        return false;
    triggers_add_checks(catalog);
    for (int i = 0; i < catalog->tables.count; i++) {
        keep_keys(catalog->tables.items[i]);
        share_details(catalog->tables.items[i]);
    }
    for (int i = 0; i < catalog->tables.count; i++)
        if (!catalog->tables.items[i]->relative)
            keep_for_updates(catalog->tables.items[i]);
    foreach_ptr (Table, table, catalog->tables)
        if (!table->relative)
            toast_choose_columns(table);
    keep_sources(catalog);

    for (int i = 0; i < catalog->tables.count && !reporter->failed; i++) {
        Table *table = catalog->tables.items[i];
        if (table->dropped)
            continue;
        if (table->definition->derived_count > 0 && !table->parent)
            derive_loads(reporter, table);
        number_kept_columns(reporter, table);
        mark_indexed_words(table);
        if (table->from_script)
            schema->most_script_indexes =
                (int)larger(schema->most_script_indexes, table->definition->indexes.count);
        table->definition->text_order = &reporter->order;
        table->definition->identity_index =
            table->identity ? table_find_index(table, table->identity) : table->primary_key;
    }
    ranks_build_order(catalog);
    foreach_ptr (Table, table, catalog->tables)
        if (!table->dropped && !reporter->failed)
            size_indexes(reporter, table);
    foreach_ptr (Table, table, catalog->tables)
        if (table->partitioning && !table->parent && !table->dropped && !reporter->failed)
            partitions_finish(reporter, table);
    for (int i = 0; i < catalog->tables.count && !reporter->failed; i++) {
        Table *table = catalog->tables.items[i];
        if (table->dropped)
            continue;
        if (!table->from_script) {
            load_write_formulas(reporter, table);
            VECTOR_ADD(catalog->arena, schema->tables) = table->definition;
        }
        toast_create_table(catalog, table, schema);
    }
    if (reporter->failed)
        return false;

    toast_attach_reads(catalog);
    for (int i = 0; i < catalog->uses.count; i++)
        patch_use(catalog->arena, &catalog->uses.items[i]);
    ranks_simplify(catalog);
    foreach_ptr (Table, table, catalog->tables)
        if (!table->dropped)
            finish_generated(catalog, table);
    copy_assign_keys(catalog);
    for (int i = 0; i < catalog->sequences.count; i++)
        if (!catalog->sequences.items[i]->dropped)
            VECTOR_ADD(catalog->arena, schema->sequences) = catalog->sequences.items[i]->definition;
    return true;
}
