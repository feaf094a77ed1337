#include "tools/capture/setup.h"

#include <math.h>
#include <string.h>

enum { HEAP_ROW_BYTES = 28, INDEX_ROW_BYTES = 12, POINTER_BYTES = 6, USABLE_BYTES = 8160 };

/* Bloat is kept as free space in each page, as far as this; a smaller relation's says nothing. */
enum { LOWEST_FILLFACTOR = 40, LEAST_PAGES_TO_JUDGE = 20 };

typedef struct SetUp {
    Arena *arena;
    ObservedTables tables;
    GString *out;
} SetUp;

static bool has_table(const ObservedTables *tables, const ObservedRelation *table)
{
    foreach_ptr (const ObservedRelation, each, *tables)
        if (each == table)
            return true;
    return false;
}

const char *setup_column_list(Arena *arena, const ObservedColumns *columns)
{
    const char *list = NULL;

    foreach_ptr (const ObservedColumn, column, *columns)
        list = list ? arena_printf(arena, "%s, %s", list, column->quoted) : column->quoted;
    return list;
}

bool setup_leaves_null(const ObservedColumn *column)
{
    return column->null_share > 0.5 && !keys_matter(column) && column->sought_share == 0;
}

static double aligned_width(const ObservedColumns *columns)
{
    double width = 0;

    foreach_ptr (const ObservedColumn, column, *columns)
        width += setup_leaves_null(column) ? 0 : column->width;
    return 8 * ceil(width / 8);
}

static int choose_fillfactor(const ObservedRelation *relation, double bytes, int usual)
{
    int declared = relation->fillfactor ? relation->fillfactor : usual;
    int needed = (int)ceil(100 * bytes / (relation->pages * USABLE_BYTES));

    return relation->pages < LEAST_PAGES_TO_JUDGE || needed > 0.92 * declared
               ? declared
               : MAX(needed, MIN(LOWEST_FILLFACTOR, declared));
}

static bool needs_sequence(const ObservedColumn *column)
{
    return (column->has_sequence || column->is_fresh) && column->form != FORM_UUID &&
           column->form != FORM_TIMESTAMP;
}

static const char *default_of(Arena *arena, const ObservedColumn *column)
{
    if (column->has_sequence ||
        (column->has_default && (column->form == FORM_UUID || column->is_fresh)))
        return keys_fresh_value(arena, column);
    if (!column->has_default || column->sought_is_null)
        return NULL;
    return column->form == FORM_TIMESTAMP ? "now()" : keys_value(arena, column, "1");
}

static void write_create(const SetUp *setup, const ObservedRelation *table)
{
    GString *out = setup->out;
    const char *separator = "";

    g_string_append_printf(out, "CREATE %sTABLE %s (", table->unlogged ? "UNLOGGED " : "",
                           table->quoted);
    foreach_ptr (const ObservedColumn, column, table->columns) {
        const char *fallback = default_of(setup->arena, column);

        g_string_append_printf(out, "%s\n  %s %s%s%s", separator, column->quoted, column->type,
                               fallback ? " DEFAULT " : "", fallback ? fallback : "");
        separator = ",";
    }

    double bytes = table->rows * (HEAP_ROW_BYTES + aligned_width(&table->columns));
    g_string_append_printf(out, "\n) WITH (fillfactor = %d%s);\n",
                           choose_fillfactor(table, bytes, 100), table->options);
}

static const char *loaded_value(Arena *arena, const ObservedColumn *column)
{
    const char *value = keys_value(arena, column, column->loaded);

    if (column->sought_share == 0)
        return setup_leaves_null(column) ? "NULL" : value;
    return arena_printf(arena, "CASE WHEN g < %s * %.6f THEN %s ELSE %s END", column->table->size,
                        1 - column->sought_share,
                        column->sought_is_null ? value : keys_value(arena, column, "2"),
                        column->sought_is_null ? "NULL" : keys_value(arena, column, "1"));
}

static void write_load(const SetUp *setup, const ObservedRelation *table)
{
    g_string_append_printf(setup->out, "INSERT INTO %s SELECT", table->quoted);
    for (int i = 0; i < table->columns.count; i++)
        g_string_append_printf(setup->out, "%s\n  %s", i ? "," : "",
                               loaded_value(setup->arena, table->columns.items[i]));
    g_string_append_printf(setup->out, "\nFROM generate_series(0, %s - 1) g;\n", table->size);
}

static void write_index(const SetUp *setup, const ObservedRelation *table,
                        const ObservedRelation *index)
{
    GString *out = setup->out;
    const ObservedColumn *filter = index->filter;
    double keys = 1, rows = filter ? fmin(index->rows, table->rows) : table->rows;
    double entry =
        INDEX_ROW_BYTES + aligned_width(&index->columns) + aligned_width(&index->included);

    /* Equal keys share an entry. */
    foreach_ptr (const ObservedColumn, column, index->columns)
        keys *= column->domain->count;
    double bytes = index->unique || index->included.count || 2 * keys > rows
                       ? rows * entry
                       : keys * entry + rows * POINTER_BYTES;

    g_string_append_printf(out, "CREATE %sINDEX %s ON %s (%s)", index->unique ? "UNIQUE " : "",
                           index->quoted, table->quoted,
                           setup_column_list(setup->arena, &index->columns));
    if (index->included.count > 0)
        g_string_append_printf(out, " INCLUDE (%s)",
                               setup_column_list(setup->arena, &index->included));
    g_string_append_printf(out, " WITH (fillfactor = %d)", choose_fillfactor(index, bytes, 90));
    if (filter && filter->sought_is_null)
        g_string_append_printf(out, " WHERE %s IS %sNULL", filter->quoted,
                               index->filters_not_null ? "NOT " : "");
    else if (filter && filter->form == FORM_BOOLEAN)
        g_string_append_printf(out, " WHERE %s%s", filter->sought_is_false ? "NOT " : "",
                               filter->quoted);
    else if (filter)
        g_string_append_printf(out, " WHERE %s = %s", filter->quoted,
                               keys_value(setup->arena, filter, "1"));
    g_string_append(out, ";\n");
}

/* Invented keys must never break it, or the run would end. */
static bool can_hold(const ObservedForeignKey *key)
{
    const ObservedRelation *parent = key->referred.items[0]->table;

    for (int i = 0; i < key->columns.count; i++) {
        const ObservedColumn *own = key->columns.items[i], *referred = key->referred.items[i];
        if (own->is_fresh || own->form != referred->form ||
            (own->domain != referred->domain &&
             (own->form != FORM_NUMBER || own->domain->count > referred->domain->count)))
            return false;
    }
    return parent->deletes == 0 && !parent->has_gaps;
}

static void write_schemas_and_sequences(const SetUp *setup)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    foreach_ptr (const ObservedRelation, table, setup->tables) {
        const char *line = arena_printf(setup->arena, "CREATE SCHEMA %s;\n", table->schema);
        if (*table->schema && g_hash_table_add(seen, (char *)line))
            g_string_append(setup->out, line);
        foreach_ptr (ObservedColumn, column, table->columns) {
            if (needs_sequence(column) && g_hash_table_add(seen, (char *)column->sequence))
                g_string_append_printf(setup->out, "CREATE SEQUENCE %s; SELECT setval('%s', %s);\n",
                                       column->sequence, column->sequence,
                                       keys_family(column)->widest->size);
        }
    }
}

const char *setup_write(const Observed *observed, const ObservedTables *some)
{
    g_autoptr(GString) out = g_string_new("");
    SetUp setup = {observed->arena, .out = out};

    foreach_table (table, observed) {
        bool wanted = !some || has_table(some, table);
        for (int i = 0; some && i < some->count; i++)
            foreach (const ObservedForeignKey, key, some->items[i]->foreign_keys)
                wanted |= key->referred.items[0]->table == table;
        if (wanted)
            VECTOR_ADD(setup.arena, setup.tables) = table;
    }

    write_schemas_and_sequences(&setup);
    foreach_ptr (const ObservedRelation, table, setup.tables) {
        g_string_append_printf(out, "%s-- Rows: %.0f. Pages on the server: %.0f.\n",
                               out->len ? "\n" : "", table->rows, table->pages);
        write_create(&setup, table);
        write_load(&setup, table);
        foreach_ptr (const ObservedRelation, index, table->indexes)
            write_index(&setup, table, index);
    }
    foreach_ptr (const ObservedRelation, table, setup.tables)
        foreach (const ObservedForeignKey, key, table->foreign_keys)
            if (has_table(&setup.tables, key->referred.items[0]->table) && can_hold(key))
                g_string_append_printf(out,
                                       "ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s);\n",
                                       table->quoted, setup_column_list(setup.arena, &key->columns),
                                       key->referred.items[0]->table->quoted,
                                       setup_column_list(setup.arena, &key->referred));

    /* A name that several schemas have is taken for the busiest one's. */
    for (int i = 0; observed->schemas.count > 1 && i < observed->schemas.count; i++)
        g_string_append_printf(out, "%s, %s%s", i ? "" : "ALTER ROLE ALL SET search_path = public",
                               observed->schemas.items[i],
                               i == observed->schemas.count - 1 ? ";\n" : "");
    return arena_copy_text(setup.arena, out->str);
}
