/* Writes the SQL that makes and fills declared tables. */
#include "tools/input/scenario/tables.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

enum {
    HEAP_USABLE_BYTES = 8168,
    LEAF_USABLE_BYTES = 8152,
    LINE_POINTER_BYTES = 4,
    INDEX_HEADER_BYTES = 8,
    LONGEST_SHORT_TEXT = 126, /* its header is one byte; that of longer text is four */
    WIDEST_UNTOASTED_ROW = 2000,
    MOST_INT_VALUES = 1000000000, /* which leaves room for a run's inserts */
};

/* Of every column but the filler. */
static int key_bytes(const DeclaredTable *table)
{
    int64_t most = table->rows;
    for (int i = 0; i < table->columns.count; i++)
        most = larger(most, table->columns.items[i].distinct);
    return most > MOST_INT_VALUES ? 8 : 4;
}

static void note_size(Point *point, const DeclaredTable *table, const char *what, double ratio)
{
    if (fabs(ratio - 1) > 0.1)
        VECTOR_ADD(point->arena, point->notes) =
            arena_printf(point->arena, "%s %s can come no nearer than %.0f%% of its declared size",
                         what, table->name, 100 * ratio);
}

static double heap_bytes(const DeclaredTable *table, int width)
{
    int room = HEAP_USABLE_BYTES - PAGE_BYTES * (100 - table->fillfactor) / 100;
    int64_t row = ALIGNED_HEADER_BYTES + 8 * divide_up(width, 8) + LINE_POINTER_BYTES;
    return PAGE_BYTES * (double)divide_up(table->rows, larger(room / row, 1));
}

static int choose_width(Point *point, const DeclaredTable *table, int narrowest)
{
    if (table->width) {
        if (table->width < narrowest)
            VECTOR_ADD(point->arena, point->notes) = arena_printf(
                point->arena, "the keys of table %s make it %d bytes wide", table->name, narrowest);
        return table->width;
    }
    int best = narrowest;
    double wanted = (double)table->bytes;
    for (int width = narrowest; width <= WIDEST_DECLARED_ROW; width += 4)
        if (fabs(heap_bytes(table, width) - wanted) < fabs(heap_bytes(table, best) - wanted))
            best = width;
    note_size(point, table, "table", heap_bytes(table, best) / wanted);
    return best;
}

static void write_create(GString *sql, Point *point, const DeclaredTable *table)
{
    bool big = key_bytes(table) == 8;
    int keys = key_bytes(table) * (table->columns.count + (table->primary_key != NULL));
    int width = choose_width(point, table, keys), rest = width - keys;

    g_string_append_printf(sql, "CREATE %sTABLE \"%s\" (", table->unlogged ? "UNLOGGED " : "",
                           table->name);
    if (table->primary_key)
        g_string_append_printf(sql, "\"%s\" %sserial, ", table->primary_key, big ? "big" : "");
    for (int i = 0; i < table->columns.count; i++)
        g_string_append_printf(sql, "\"%s\" %sint NOT NULL DEFAULT 1, ",
                               table->columns.items[i].name, big ? "big" : "");
    /* Where no length gives the width exactly, this one rounds up to the same multiple of 8. */
    int64_t length = rest <= LONGEST_SHORT_TEXT + 2 ? clamp(rest - 1, 1, LONGEST_SHORT_TEXT)
                                                    : larger(rest - 4, LONGEST_SHORT_TEXT + 1);
    if (rest > 0)
        g_string_append_printf(sql, "filler char(%" PRId64 ") NOT NULL DEFAULT ''", length);
    else
        g_string_truncate(sql, sql->len - 2);
    g_string_append_printf(sql, ") WITH (fillfactor = %d);\n", table->fillfactor);
    if (width > WIDEST_UNTOASTED_ROW)
        g_string_append_printf(sql, "ALTER TABLE \"%s\" ALTER filler SET STORAGE PLAIN;\n",
                               table->name);
}

static void write_value(GString *sql, const DeclaredTable *table, const DeclaredColumn *column)
{
    if (!column->distinct || column->distinct >= table->rows)
        g_string_append(sql, "g");
    else if (column->clustered)
        g_string_append_printf(sql, "(g - 1) / %" PRId64 " + 1",
                               divide_up(table->rows, column->distinct));
    else
        g_string_append_printf(sql, "(g - 1) %% %" PRId64 " + 1", column->distinct);
}

static void write_load(GString *sql, const DeclaredTable *table)
{
    g_string_append_printf(sql, "INSERT INTO \"%s\" SELECT ", table->name);
    if (table->primary_key)
        g_string_append(sql, "g, ");
    for (int i = 0; i < table->columns.count; i++) {
        write_value(sql, table, &table->columns.items[i]);
        g_string_append(sql, ", ");
    }
    if (table->primary_key || table->columns.count)
        g_string_truncate(sql, sql->len - 2);
    else
        g_string_append(sql, "''");
    g_string_append_printf(sql, " FROM generate_series(1, %" PRId64 ") g;\n", table->rows);
}

static void write_primary_key(GString *sql, const DeclaredTable *table)
{
    g_string_append_printf(sql, "ALTER TABLE \"%s\" ADD PRIMARY KEY (\"%s\");\n", table->name,
                           table->primary_key);
    if (table->rows == 0)
        return;
    g_autoptr(GString) sequence = g_string_new(NULL);
    g_string_printf(sequence, "\"%s_%s_seq\"", table->name, table->primary_key);
    g_string_replace(sequence, "'", "''", 0);
    g_string_append_printf(sql, "SELECT setval('%s', %" PRId64 ");\n", sequence->str, table->rows);
}

/* A size is met by leaving the leaves as empty as it takes, with an entry for every row. */
static int choose_fillfactor(Point *point, const DeclaredTable *table, const DeclaredIndex *index)
{
    int64_t key = 8 * divide_up(index->columns->entries.count * key_bytes(table), 8);
    double entries = (double)table->rows * (double)(INDEX_HEADER_BYTES + key + LINE_POINTER_BYTES);
    double percent = 100 * entries / LEAF_USABLE_BYTES * PAGE_BYTES / (double)index->bytes;
    int fillfactor = (int)clamp(llround(percent), 10, 100);
    note_size(point, table, "an index of table", percent / fillfactor);
    return fillfactor;
}

static void write_index(GString *sql, Point *point, const DeclaredTable *table,
                        const DeclaredIndex *index)
{
    g_string_append_printf(sql, "CREATE %sINDEX ", index->unique ? "UNIQUE " : "");
    if (index->name)
        g_string_append_printf(sql, "\"%s\" ", index->name);
    g_string_append_printf(sql, "ON \"%s\" (", table->name);
    for (int i = 0; i < index->columns->entries.count; i++)
        g_string_append_printf(sql, "%s\"%s\"", i ? ", " : "",
                               index->columns->entries.items[i].value->text);
    g_string_append_c(sql, ')');
    if (index->bytes)
        g_string_append_printf(sql, " WITH (fillfactor = %d)",
                               choose_fillfactor(point, table, index));
    g_string_append(sql, ";\n");
}

static void add_source(Point *point, const DeclaredTable *table, GString *sql)
{
    VECTOR_ADD(point->arena, point->database.declared) =
        (Source){arena_copy_text(point->arena, sql->str), table->place};
    g_string_truncate(sql, 0);
}

/* Keys are added after the rows, which is faster on a server and leaves the indexes packed. */
void tables_write_sql(Point *point, const DeclaredTable *tables, int count)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    for (const DeclaredTable *table = tables; table < tables + count; table++) {
        write_create(sql, point, table);
        write_load(sql, table);
        if (table->primary_key)
            write_primary_key(sql, table);
        for (int i = 0; i < table->indexes.count; i++)
            write_index(sql, point, table, &table->indexes.items[i]);
        add_source(point, table, sql);
    }
    for (const DeclaredTable *table = tables; table < tables + count; table++) {
        foreach (const DeclaredColumn, column, table->columns)
            if (column->parent)
                g_string_append_printf(
                    sql, "ALTER TABLE \"%s\" ADD FOREIGN KEY (\"%s\") REFERENCES \"%s\";\n",
                    table->name, column->name, column->parent);
        if (sql->len)
            add_source(point, table, sql);
    }
}
