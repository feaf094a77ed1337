#include "tools/input/catalog.h"

#include "results/record/embedded.h"
#include "tools/input/sheet.h"
#include "tools/input/suggest.h"
#include "tools/input/text.h"

#include <glib.h>
#include <string.h>

enum { NAME, TYPE, UNIT, DEFAULT, MINIMUM, MAXIMUM, VALUES, FIRST, LAST };
static const char columns[] = "name|type|unit|default|min|max|values|first|last";

/* Rows in the form of settings.csv, which they take precedence over. */
static const char amendments[] =
    /* What initdb chooses. */
    "shared_buffers,integer,8kB,16384,16,1073741823,,9.4,14\n"
    "data_checksums,bool,,on,,,,18,18\n"
    /* 9.4 and 9.5 count the WAL in segments, and show no unit for them. */
    "checkpoint_segments,integer,,3,1,2147483647,,9.4,9.4\n"
    "max_wal_size,integer,16MB,64,2,2147483647,,9.5,9.5\n"
    "min_wal_size,integer,16MB,5,2,2147483647,,9.5,9.5\n"
    /* Choices that depend on how and where the server was built. */
    "default_toast_compression,enum,,pglz,,,pglz|lz4,14,16\n"
    "wal_compression,enum,,off,,,pglz|lz4|zstd|on|off,16,16\n"
    "file_copy_method,enum,,copy,,,copy|clone,18,18\n"
    "dynamic_shared_memory_type,enum,,posix,,,posix|sysv|mmap|windows,12,18\n"
    /* Kept for old files, and hidden from pg_settings. */
    "default_with_oids,bool,,off,,,,12,18\n"
    "ssl_renegotiation_limit,integer,,0,0,0,,9.5,18\n"
    "ssl_renegotiation_limit,integer,kB,0,0,2147483647,,9.4,9.4\n";

static const char read_only_names[] =
    "block_size|data_checksums|data_directory_mode|debug_assertions|huge_pages_status|"
    "in_hot_standby|integer_datetimes|lc_collate|lc_ctype|max_function_args|max_identifier_length|"
    "max_index_keys|num_os_semaphores|segment_size|server_encoding|server_version|"
    "server_version_num|shared_memory_size|shared_memory_size_in_huge_pages|ssl_library|"
    "wal_block_size|wal_segment_size";

static const struct {
    const char *old, *current;
} old_names[] = {
    {"sort_mem", "work_mem"},
    {"vacuum_mem", "maintenance_work_mem"},
    {"ssl_ecdh_curve", "ssl_groups"},
};

typedef struct Catalog {
    Arena *arena;
    GHashTable *by_name; /* in lower case */
    VECTOR(const SettingDefinition *) rows;
} Catalog;

/* A row that is added later is found first. */
static void add_row(Catalog *catalog, const char *const *fields)
{
    SettingDefinition *row = ARENA_NEW(catalog->arena, SettingDefinition);
    char *key = g_ascii_strdown(fields[NAME], -1);

    *row = (SettingDefinition){
        .name = fields[NAME],
        .type = (SettingType)choices_find("bool|integer|real|enum|string", fields[TYPE]),
        .unit = fields[UNIT],
        .initial = fields[DEFAULT],
        .low = g_ascii_strtod(fields[MINIMUM], NULL),
        .high = g_ascii_strtod(fields[MAXIMUM], NULL),
        .choices = fields[VALUES],
        .first = release_find(fields[FIRST]),
        .last = release_find(fields[LAST]),
        .read_only = choices_find(read_only_names, fields[NAME]) >= 0,
        .next = g_hash_table_lookup(catalog->by_name, key),
    };
    if (row->first == release_find("9.5") && !g_str_has_suffix(row->name, "_wal_size"))
        row->first = release_find("9.4");
    g_hash_table_insert(catalog->by_name, key, row);
    VECTOR_ADD(catalog->arena, catalog->rows) = row;
}

static void *build_catalog(void *unused)
{
    static const char path[] = "tools/input/settings.csv";
    Arena *arena = arena_create();
    Catalog *catalog = g_new(Catalog, 1); /* leak checkers do not look inside an arena */
    SheetRows rows = {0};
    Error error;

    (void)unused;
    *catalog = (Catalog){.arena = arena,
                         .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (!sheet_read(arena, arena_printf(arena, "%s%s", embedded_text(path), amendments), path,
                    columns, "", &rows, &error))
        g_error("%s", error.message);
    for (int i = 0; i < rows.count; i++)
        add_row(catalog, rows.items[i].texts);
    return catalog;
}

static const Catalog *the_catalog(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, build_catalog, NULL);
}

const SettingDefinition *catalog_find(const char *name, const Release *release)
{
    g_autofree char *key = g_ascii_strdown(name, -1);

    for (const SettingDefinition *row = g_hash_table_lookup(the_catalog()->by_name, key); row;
         row = row->next)
        if (row->first <= release && release <= row->last)
            return row;
    for (int i = 0; i < LENGTH_OF(old_names); i++)
        if (strcmp(key, old_names[i].old) == 0)
            return catalog_find(old_names[i].current, release);
    return NULL;
}

bool catalog_span(const char *name, const Release **first, const Release **last)
{
    *first = *last = NULL;
    for (const Release *release = releases; release->name; release++) {
        if (catalog_find(name, release)) {
            *first = *first ? *first : release;
            *last = release;
        }
    }
    return *first != NULL;
}

const SettingDefinition *catalog_newest(const char *name)
{
    const Release *first, *last;

    return catalog_span(name, &first, &last) ? catalog_find(name, last) : NULL;
}

const char *catalog_nearest(const char *name, const Release *release)
{
    const Catalog *catalog = the_catalog();
    Suggestion suggestion = {.word = name};

    foreach_ptr (const SettingDefinition, row, catalog->rows)
        if (row->first <= release && release <= row->last)
            suggestion_offer(&suggestion, row->name);
    return suggestion.best;
}
