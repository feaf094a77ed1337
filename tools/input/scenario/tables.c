/* Reads `database.tables`. */
#include "tools/input/scenario/tables.h"

#include "tools/input/suggest.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

enum { LONGEST_NAME = 63, MAX_DECLARED_TABLES = 10000 };

#define MOST_ROWS 1e12
#define MOST_BYTES (32.0 * (1LL << 40))

typedef struct Declarations {
    Arena *arena;
    Error *error;
    DeclaredTable *tables;
    int count;
} Declarations;

static const Key column_keys[] = {
    {"distinct", KEY_INT64, offsetof(DeclaredColumn, distinct),
     "it holds 1 to this; by default the parent's keys, or as many values as rows", .low = 1,
     MOST_ROWS},
    {"clustered", KEY_BOOLEAN, offsetof(DeclaredColumn, clustered),
     "rows with one value lie together; otherwise the values take turns", .fallback = "off"},
    {0},
};

static const Key index_keys[] = {
    {"columns", KEY_NODE, offsetof(DeclaredIndex, columns), "its key", .form = "a name or a list"},
    {"name", KEY_TEXT, offsetof(DeclaredIndex, name), .help = "TABLE_COLUMNS_idx if left out"},
    {"unique", KEY_BOOLEAN, offsetof(DeclaredIndex, unique), "no key repeats", .fallback = "off"},
    {"size", KEY_BYTES, offsetof(DeclaredIndex, bytes), "leaves its pages as empty as this implies",
     .low = PAGE_BYTES, MOST_BYTES},
    {0},
};

#define AT(field) offsetof(DeclaredTable, field)

const Key declared_table_keys[] = {
    {"rows", KEY_INT64, AT(rows), "how many it starts with", .low = 0, MOST_ROWS},
    {"width", KEY_INT, AT(width), "bytes of data in a row, without its header", .low = 1,
     WIDEST_DECLARED_ROW},
    {"size", KEY_BYTES, AT(bytes), "of the heap, in place of `width`", .low = PAGE_BYTES,
     MOST_BYTES},
    {"fillfactor", KEY_INT, AT(fillfactor), "of the heap", "100", 10, .high = 100},
    {"unlogged", KEY_BOOLEAN, AT(unlogged), "it writes no WAL", .fallback = "off"},
    {"primary_key", KEY_TEXT, AT(primary_key), "a serial column, or `none`", .fallback = "id"},
    {"columns", KEY_NODE, AT(column_map), "how the values of other columns lie",
     .form = "`NAME: {distinct, clustered}`", .keys = column_keys, .member = "COLUMN"},
    {"indexes", KEY_NODE, AT(index_list), "B-trees besides the primary key's",
     .form = "a list of columns, lists of columns or maps", .keys = index_keys, .member = "INDEX"},
    {"foreign_keys", KEY_NODE, AT(foreign_key_map), "to the primary keys of declared tables",
     .form = "`COLUMN: TABLE`"},
    {0},
};

#undef AT

/* Names go into SQL between double quotes. */
static bool check_name(const Declarations *all, const char *name, Place place)
{
    return (*name && strlen(name) <= LONGEST_NAME && !strpbrk(name, "\"\n")) ||
           error_input(all->error, place,
                       "\"%.80s\" is not a name; write 1 to %d bytes, without double quotes", name,
                       LONGEST_NAME);
}

/* Adds it if it is new. The result is valid until the next is added. */
static DeclaredColumn *need_column(const Declarations *all, DeclaredTable *table, const char *name,
                                   Place place)
{
    for (int i = 0; i < table->columns.count; i++)
        if (g_str_equal(table->columns.items[i].name, name))
            return &table->columns.items[i];
    if (!g_strcmp0(name, table->primary_key) || g_str_equal(name, "filler")) {
        error_input(all->error, place, "%s is the table's %s; name another column", name,
                    g_str_equal(name, "filler") ? "padding" : "primary key");
        return NULL;
    }
    if (table->columns.count == MAX_KEPT_COLUMNS) {
        error_input(all->error, place, "the limit is %d columns; fold the rest into `width`",
                    MAX_KEPT_COLUMNS);
        return NULL;
    }
    if (!check_name(all, name, place))
        return NULL;
    DeclaredColumn *column = &VECTOR_ADD(all->arena, table->columns);
    column->name = name;
    return column;
}

static bool read_columns(const Declarations *all, DeclaredTable *table)
{
    const Node *map = table->column_map;
    if (!node_expect(map, NODE_MAP, "columns", all->error))
        return false;
    foreach_entry (entry, map) {
        DeclaredColumn *column = need_column(all, table, entry->key, entry->place);
        if (!column ||
            !keys_read(all->arena, entry->value, column_keys, "a column", column, all->error))
            return false;
    }
    return true;
}

static bool read_index(const Declarations *all, DeclaredTable *table, const Node *node)
{
    DeclaredIndex index = {.columns = node};
    if (node->kind == NODE_MAP &&
        !keys_read(all->arena, node, index_keys, "an index", &index, all->error))
        return false;
    if (index.columns->kind == NODE_TEXT) {
        Node *list = node_create(all->arena, NODE_LIST, node->place);
        node_add(all->arena, list, NULL, index.columns);
        index.columns = list;
    }
    if (index.columns->kind != NODE_LIST || index.columns->entries.count == 0)
        return error_input(all->error, node->place, "the index has no key; add `columns: [NAME]`");

    for (int i = 0; i < index.columns->entries.count; i++) {
        const Node *column = index.columns->entries.items[i].value;
        if (!node_expect(column, NODE_TEXT, "an index's column", all->error) ||
            (g_strcmp0(column->text, table->primary_key) != 0 &&
             !need_column(all, table, column->text, column->place)))
            return false;
    }
    VECTOR_ADD(all->arena, table->indexes) = index;
    return !index.name || check_name(all, index.name, node->place);
}

static bool read_table(const Declarations *all, DeclaredTable *table, const Entry *entry)
{
    *table = (DeclaredTable){.name = entry->key, .place = entry->place, .rows = -1};
    if (!check_name(all, table->name, table->place) ||
        !keys_read(all->arena, entry->value, declared_table_keys, "a table", table, all->error) ||
        !check_name(all, table->primary_key, node_place_of(entry->value, "primary_key")))
        return false;
    if (table->rows < 0 || !table->width == !table->bytes || (table->bytes && !table->rows))
        return error_input(all->error, table->place,
                           "the size of %s is not clear; give `rows` and `width`, or `rows` (above "
                           "0) and `size`",
                           table->name);
    if (g_str_equal(table->primary_key, "none"))
        table->primary_key = NULL;

    const Node *list = table->index_list;
    if (!read_columns(all, table) || !node_expect(list, NODE_LIST, "indexes", all->error))
        return false;
    foreach_entry (index, list)
        if (!read_index(all, table, index->value))
            return false;
    return true;
}

static const DeclaredTable *need_table(const Declarations *all, const Node *name)
{
    for (int i = 0; i < all->count; i++)
        if (g_str_equal(all->tables[i].name, name->text))
            return &all->tables[i];

    Suggestion suggestion = {.word = name->text};
    for (int i = 0; i < all->count; i++)
        suggestion_offer(&suggestion, all->tables[i].name);
    error_input(all->error, name->place, "table %.80s is not declared; %s", name->text,
                suggestion_text(&suggestion, "add it to `tables`"));
    return NULL;
}

static bool read_foreign_key(const Declarations *all, DeclaredTable *table, const Entry *entry)
{
    DeclaredColumn *column = need_column(all, table, entry->key, entry->place);
    if (!column || !node_expect(entry->value, NODE_TEXT, "a foreign key's table", all->error))
        return false;

    const DeclaredTable *parent = need_table(all, entry->value);
    if (!parent)
        return false;
    if (!parent->primary_key || parent->rows < larger(column->distinct, 1))
        return error_input(all->error, entry->place,
                           "%s lacks the keys that %s refers to; give it a primary key and at "
                           "least %" PRId64 " rows",
                           parent->name, column->name, larger(column->distinct, 1));
    column->parent = parent->name;
    if (!column->distinct)
        column->distinct = parent->rows;
    return true;
}

static bool read_foreign_keys(const Declarations *all, DeclaredTable *table)
{
    const Node *map = table->foreign_key_map;
    if (!node_expect(map, NODE_MAP, "foreign_keys", all->error))
        return false;
    foreach_entry (entry, map)
        if (!read_foreign_key(all, table, entry))
            return false;
    return true;
}

bool tables_read(const PointReader *reader, const Node *map)
{
    if (!map)
        return true;
    if (!node_expect(map, NODE_MAP, "tables", reader->error))
        return false;
    if (map->entries.count > MAX_DECLARED_TABLES)
        return error_input(reader->error, map->place,
                           "the limit is %d declared tables; leave out those that are seldom used",
                           MAX_DECLARED_TABLES);
    Declarations all = {reader->arena, reader->error,
                        ARENA_ARRAY(reader->arena, DeclaredTable, map->entries.count + 1),
                        map->entries.count};
    for (int i = 0; i < all.count; i++)
        if (!read_table(&all, &all.tables[i], &map->entries.items[i]))
            return false;
    for (int i = 0; i < all.count; i++)
        if (!read_foreign_keys(&all, &all.tables[i]))
            return false;
    tables_write_sql(reader->point, all.tables, all.count);
    return true;
}
