#include "results/store/database.h"

#include "results/record/embedded.h"
#include "results/record/text.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * The first file makes a database of the oldest version, and each later one takes it to the next.
 * To change the schema, add a file here and a dump of the version before it to the tests.
 */
static const char *const migrations[] = {"results/store/schema.sql", "results/store/schema-3.sql"};

enum {
    APPLICATION_ID = 0x5047536d, /* "PGSm" */
    OLDEST_VERSION = 2,
    SCHEMA_VERSION = OLDEST_VERSION + LENGTH_OF(migrations) - 1,
    BUSY_TIMEOUT_MS = 120 * 1000,
};

/* From SQLite's file format. */
static const char SQLITE_MAGIC[] = "SQLite format 3";
enum { HEADER_BYTES = 100, HEADER_USER_VERSION = 60, HEADER_APPLICATION_ID = 68 };

const char *const axis_unit_names[] = {
    [AXIS_PLAIN] = "", [AXIS_BYTES] = "bytes", [AXIS_SECONDS] = "seconds"};

static const char *const datum_type_names[] = {
    [DATUM_TEXT] = "text", [DATUM_NUMBER] = "number", [DATUM_BOOLEAN] = "boolean"};

struct Store {
    char *path;
    sqlite3 *connection;
    GHashTable *queries; /* prepared once, by the address of their text */
    Access access;       /* of the transaction under way */
    Error failure;       /* its first */
};

static bool failed(const Store *store)
{
    return store->failure.kind != ERROR_NONE;
}

static const char *remedy_for(int code)
{
    switch (code & 0xff) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "the points stored so far are safe: make room on the disk and run the command again";
    case SQLITE_BUSY:
        return "another program has kept it locked for minutes: end its transaction";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return "check that its folder exists and that you may write there, or name another --db";
    default:
        return "the file is damaged: restore it, or name another with --db";
    }
}

static void check(Store *store, int code)
{
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE && !failed(store))
        error_failure(&store->failure, "%s: cannot %s results (%s); %s", store->path,
                      store->access == ACCESS_WRITE ? "store" : "read",
                      sqlite3_errmsg(store->connection), remedy_for(code));
}

static void execute(Store *store, const char *sql)
{
    if (!failed(store))
        check(store, sqlite3_exec(store->connection, sql, NULL, NULL, NULL));
}

void database_mark_damaged(Store *store)
{
    if (!failed(store))
        error_failure(&store->failure, "%s: its tables do not fit together; %s", store->path,
                      remedy_for(SQLITE_CORRUPT));
}

void database_begin(Store *store, Access access)
{
    store->access = access;
    /* A writer that first read would be refused, not made to wait, if another had come between. */
    execute(store, access == ACCESS_WRITE ? "BEGIN IMMEDIATE" : "BEGIN");
}

bool database_end(Store *store, Error *error)
{
    /* A query that was left before its last row would keep the file locked. */
    for (Query *query = NULL; (query = sqlite3_next_stmt(store->connection, query));)
        sqlite3_reset(query);
    execute(store, "COMMIT");
    if (!failed(store))
        return true;
    sqlite3_exec(store->connection, "ROLLBACK", NULL, NULL, NULL);
    *error = store->failure;
    store->failure.kind = ERROR_NONE;
    return false;
}

static int bind_datum(Query *query, int parameter, Datum datum)
{
    sqlite3_bind_text(query, parameter++, datum_type_names[datum.kind], -1, SQLITE_STATIC);
    if (datum.kind == DATUM_TEXT)
        return sqlite3_bind_text(query, parameter, datum.text, -1, SQLITE_STATIC);
    if (datum.number == trunc(datum.number) && fabs(datum.number) < 0x1p63)
        return sqlite3_bind_int64(query, parameter, (int64_t)datum.number);
    return sqlite3_bind_double(query, parameter, datum.number);
}

static Query *bound_query(Store *store, const char *sql, const char *types, va_list arguments)
{
    Query *query = g_hash_table_lookup(store->queries, sql);
    if (!query && !failed(store)) {
        check(store, sqlite3_prepare_v2(store->connection, sql, -1, &query, NULL));
        g_hash_table_insert(store->queries, (char *)sql, query);
    }
    if (failed(store))
        return NULL;

    sqlite3_reset(query);
    for (int parameter = 1; *types; types++, parameter++) {
        if (*types == 'i')
            check(store, sqlite3_bind_int(query, parameter, va_arg(arguments, int)));
        else if (*types == 'l')
            check(store, sqlite3_bind_int64(query, parameter, va_arg(arguments, int64_t)));
        else if (*types == 'r')
            check(store, sqlite3_bind_double(query, parameter, va_arg(arguments, double)));
        else if (*types == 'd')
            check(store, bind_datum(query, parameter++, va_arg(arguments, Datum)));
        else
            check(store, sqlite3_bind_text(query, parameter, va_arg(arguments, const char *), -1,
                                           SQLITE_STATIC));
    }
    return query;
}

Query *database_query(Store *store, const char *sql, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    Query *query = bound_query(store, sql, types, arguments);
    va_end(arguments);
    return query;
}

int64_t database_change(Store *store, const char *sql, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    query_next(store, bound_query(store, sql, types, arguments));
    va_end(arguments);
    bool changed = !failed(store) && sqlite3_changes(store->connection);
    return changed ? sqlite3_last_insert_rowid(store->connection) : 0;
}

bool query_next(Store *store, Query *query)
{
    if (failed(store))
        return false;
    int code = sqlite3_step(query);
    check(store, code);
    return code == SQLITE_ROW;
}

int64_t query_single_integer(Store *store, Query *query)
{
    int64_t integer = query_next(store, query) ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_reset(query);
    return integer;
}

const char *query_text(Query *query, int column, Arena *arena)
{
    const char *text = (const char *)sqlite3_column_text(query, column);
    return arena_copy_text(arena, text ? text : "");
}

double query_real(Query *query, int column)
{
    bool null = sqlite3_column_type(query, column) == SQLITE_NULL;
    return null ? NAN : sqlite3_column_double(query, column);
}

Datum query_datum(Query *query, int column, Arena *arena)
{
    const char *type = (const char *)sqlite3_column_text(query, column);
    if (g_strcmp0(type, datum_type_names[DATUM_NUMBER]) == 0)
        return datum_number(query_real(query, column + 1));
    if (g_strcmp0(type, datum_type_names[DATUM_BOOLEAN]) == 0)
        return datum_boolean(sqlite3_column_int(query, column + 1));
    return datum_text(query_text(query, column + 1, arena));
}

static bool check_identity(const char *path, int64_t application, int64_t version, Error *error)
{
    if (application != APPLICATION_ID || version < OLDEST_VERSION)
        return error_input(error, (Place){path, 0},
                           "this is another program's database; name another file with --db");
    if (version > SCHEMA_VERSION)
        return error_input(error, (Place){path, 0},
                           "a newer pgsim wrote this database (version %d; this one reads up to "
                           "%d); upgrade pgsim, or name another file with --db",
                           (int)version, SCHEMA_VERSION);
    return true;
}

static int32_t header_field(const char *header, int offset)
{
    uint32_t field;
    memcpy(&field, header + offset, sizeof field);
    return (int32_t)GUINT32_FROM_BE(field);
}

/*
 * Merely opening a database lets SQLite replay its journal or checkpoint its log. So whose it is
 * gets decided first, from the bytes of its header.
 */
static bool check_file(const char *path, StoreMode mode, Error *error)
{
    Place place = {path, 0};
    struct stat status;
    if (!*path)
        return error_input(error, (Place){"--db", 0}, "the name is empty; give a file's name");
    if (stat(path, &status) != 0)
        return mode == STORE_WRITE ||
               error_input(error, place, "%s; run a scenario first, or name its database with --db",
                           errno == ENOENT ? "there is no such database" : strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_input(error, place, "this is not a file; name a file with --db");
    if (status.st_size == 0)
        return true;

    FILE *file = fopen(path, "rb");
    if (!file)
        return error_input(error, place, "%s; name another file with --db", strerror(errno));
    char header[HEADER_BYTES];
    bool whole = fread(header, sizeof header, 1, file) == 1;
    fclose(file);
    if (!whole || memcmp(header, SQLITE_MAGIC, sizeof SQLITE_MAGIC) != 0)
        return error_input(error, place, "this is not a database; name another file with --db");
    return check_identity(path, header_field(header, HEADER_APPLICATION_ID),
                          header_field(header, HEADER_USER_VERSION), error);
}

/* 0 for an empty file. A database that is not ours to use becomes the store's failure. */
static int stored_version(Store *store)
{
    int64_t application =
        query_single_integer(store, database_query(store, "PRAGMA application_id", ""));
    int64_t version = query_single_integer(store, database_query(store, "PRAGMA user_version", ""));
    if (!failed(store) && (application || version))
        check_identity(store->path, application, version, &store->failure);
    return (int)version;
}

static void exact_text(sqlite3_context *call, int count, sqlite3_value **values)
{
    double number = sqlite3_value_double(values[0]);
    bool known = sqlite3_value_type(values[0]) != SQLITE_NULL && isfinite(number);

    (void)count;
    sqlite3_result_text(call, known ? number_exact(number).text : "null", -1, SQLITE_TRANSIENT);
}

/* A file that may only be read is upgraded in a temporary copy. */
static void work_on_a_copy(Store *store)
{
    sqlite3 *original = store->connection;

    g_hash_table_remove_all(store->queries);
    check(store, sqlite3_open("", &store->connection));
    sqlite3_backup *copy = sqlite3_backup_init(store->connection, "main", original, "main");
    check(store, copy ? sqlite3_backup_step(copy, -1) : SQLITE_ERROR);
    sqlite3_backup_finish(copy);
    sqlite3_close(original);
}

static bool upgrade(Store *store, StoreMode mode, Error *error)
{
    database_begin(store, ACCESS_READ);
    int version = stored_version(store);
    if (!database_end(store, error))
        return false;
    if (version == SCHEMA_VERSION)
        return true;
    if (version == 0 && mode == STORE_READ)
        return error_input(error, (Place){store->path, 0},
                           "this database is empty; run a scenario first");

    g_autofree char *folder = g_path_get_dirname(store->path);
    if (mode == STORE_READ && (access(store->path, W_OK) != 0 || access(folder, W_OK) != 0))
        work_on_a_copy(store);
    sqlite3_create_function(store->connection, "exact_text", 1, SQLITE_UTF8, NULL, exact_text, NULL,
                            NULL);
    database_begin(store, ACCESS_WRITE);
    /* Another process may have done it in the meantime. */
    version = stored_version(store);
    for (int i = MAX(version + 1 - OLDEST_VERSION, 0); i < LENGTH_OF(migrations); i++)
        execute(store, embedded_text(migrations[i]));
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, SCHEMA_VERSION);
    execute(store, stamp);
    return database_end(store, error);
}

static void finalize_query(gpointer query)
{
    sqlite3_finalize(query);
}

/*
 * The journal stays in SQLite's default mode, not WAL: that works on a cluster's shared file
 * system, and lets a reader create no file. A reader too opens for writing where it may, so that
 * it can roll back the point that a killed pgsim left half written.
 */
Store *store_open(const char *path, StoreMode mode, Error *error)
{
    if (!check_file(path, mode, error))
        return NULL;

    Store *store = g_new0(Store, 1);
    store->path = g_strdup(path);
    store->queries = g_hash_table_new_full(NULL, NULL, NULL, finalize_query);
    store->access = mode == STORE_WRITE ? ACCESS_WRITE : ACCESS_READ;
    /* SQLite reads ":memory:" and "file:..." as something other than a file's name. */
    g_autofree char *file_name = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    int flags = SQLITE_OPEN_READWRITE | (mode == STORE_WRITE ? SQLITE_OPEN_CREATE : 0);
    check(store, sqlite3_open_v2(file_name, &store->connection, flags, NULL));
    sqlite3_busy_timeout(store->connection, BUSY_TIMEOUT_MS);
    execute(store, "PRAGMA foreign_keys = on");
    if (upgrade(store, mode, error))
        return store;
    store_close(store);
    return NULL;
}

const char *store_path(const Store *store)
{
    return store->path;
}

void store_close(Store *store)
{
    if (!store)
        return;
    g_hash_table_destroy(store->queries);
    sqlite3_close(store->connection);
    g_free(store->path);
    g_free(store);
}
