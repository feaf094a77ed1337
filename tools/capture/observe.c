#include "tools/capture/observe.h"

#include "tools/capture/scrub.h"
#include "tools/input/postgres.h"
#include "tools/server/counters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLE_GAP (100 * MILLISECOND)

enum { OLDEST_MAJOR = 13, MOST_SAMPLES = 600 };

/* Gives up rather than stand in a queue for a lock, and resolves no name that a user could define.
 */
static const char begin_reading[] =
    "BEGIN READ ONLY ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s';"
    " SET LOCAL statement_timeout = '60s'; SET LOCAL search_path = pg_catalog, pg_temp";

static const char database_query[] =
    "SELECT extract(epoch FROM clock_timestamp()) AS clock, current_setting('track_counts') AS "
    "counts,"
    " (SELECT setting FROM pg_settings WHERE name = 'shared_buffers') AS pool,"
    " sum(xact_commit + xact_rollback) FILTER (WHERE datname = current_database()) AS transactions,"
    " sum(blks_hit + blks_read) FILTER (WHERE datname <> current_database()) AS elsewhere"
    " FROM pg_stat_database";

/* A locked relation's size is the catalogue's estimate, since asking for it would wait. */
static const char relations_query[] =
    "SELECT c.oid, i.indrelid AS table, nspname, relname, attname, relpersistence, reltuples,"
    " CASE WHEN c.oid IN (SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock')"
    "   THEN relpages ELSE pg_relation_size(c.oid) / 8192 END AS pages,"
    " pg_stat_get_blocks_hit(c.oid) AS hits,"
    " pg_stat_get_blocks_fetched(c.oid) - pg_stat_get_blocks_hit(c.oid) AS reads,"
    " pg_stat_get_numscans(c.oid) AS scans, pg_stat_get_tuples_inserted(c.oid) AS inserts,"
    " pg_stat_get_tuples_fetched(c.oid) AS fetches,"
    " pg_stat_get_tuples_updated(c.oid) AS updates,"
    " pg_stat_get_tuples_hot_updated(c.oid) AS hot_updates,"
    " pg_stat_get_tuples_deleted(c.oid) AS deletes"
    " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
    " LEFT JOIN pg_index i ON indexrelid = c.oid"
    " LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]"
    " WHERE c.oid >= 16384 AND relkind IN ('r', 'm', 't', 'i') AND relpersistence <> 't'"
    " AND pg_stat_get_blocks_fetched(c.oid) > 0 ORDER BY c.oid";

static const char activity_query[] =
    "SELECT CASE WHEN state = 'active' THEN coalesce(wait_event_type || ':' || wait_event, 'CPU')"
    " END AS doing, count(*) AS backends FROM pg_catalog.pg_stat_activity"
    " WHERE datname = current_database() AND coalesce(backend_type, '') IN ('client backend', '')"
    " AND pid <> pg_backend_pid() GROUP BY 1";

static const char extension_query[] = "SELECT extnamespace::regnamespace AS schema FROM "
                                      "pg_extension WHERE extname = 'pg_stat_statements'";

/* Takes the extension's schema. */
static const char statements_query[] =
    "SELECT queryid, min(query) AS query, sum(calls) AS calls,"
    " sum(total_exec_time + total_plan_time) AS milliseconds,"
    " sum(shared_blks_hit + shared_blks_read) AS blocks FROM %s.pg_stat_statements"
    " WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())"
    " AND queryid IS NOT NULL AND query NOT LIKE '%%pg\\_stat%%'"
    " GROUP BY queryid";

typedef struct Reading {
    PGresult *database, *relations, *slru;
    PGresult *statements; /* NULL without the extension */
} Reading;

static void reading_clear(Reading *reading)
{
    PQclear(reading->database);
    PQclear(reading->relations);
    PQclear(reading->slru);
    PQclear(reading->statements);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

/* In a transaction of its own. NULL if the extension is missing, not loaded, or not ours to read.
 */
static PGresult *read_statements(PGconn *connection)
{
    Error ignored;
    g_autoptr(PGresult) found = query_run(connection, begin_reading, &ignored)
                                    ? query_rows(connection, extension_query, &ignored)
                                    : NULL;
    g_autofree char *sql = found && PQntuples(found)
                               ? g_strdup_printf(statements_query, row_text(found, 0, "schema"))
                               : NULL;
    PGresult *rows = sql ? query_rows(connection, sql, &ignored) : NULL;

    query_run(connection, "COMMIT", &ignored);
    return rows;
}

static bool take_reading(PGconn *connection, Reading *reading, Error *error)
{
    if (!query_run(connection, begin_reading, error) ||
        !(reading->database = query_rows(connection, database_query, error)) ||
        !(reading->relations = query_rows(connection, relations_query, error)) ||
        !(reading->slru = query_rows(connection, counters_slru_query, error)) ||
        !query_run(connection, "COMMIT", error))
        return false;
    reading->statements = read_statements(connection);
    return strcmp(row_text(reading->database, 0, "counts"), "on") == 0 ||
           error_failure(error, "the server keeps no statistics; turn track_counts on");
}

/* Only modelled settings are asked for, and none of those can hold a secret. */
static bool read_settings(Observed *observed, PGconn *connection, Error *error)
{
    g_autoptr(GString) sql = g_string_new(
        "SELECT name, current_setting(name) AS value FROM pg_catalog.pg_settings WHERE"
        " name IN ('shared_buffers', 'data_checksums')"
        " OR source NOT IN ('default', 'override', 'client', 'session') AND name IN (''");

    for (const ModelledSetting *setting = modelled_settings; setting->name; setting++)
        g_string_append_printf(sql, ", '%s'", setting->name);
    g_string_append(sql, ") ORDER BY name");

    g_autoptr(PGresult) rows = query_rows(connection, sql->str, error);
    for (int i = 0; rows && i < PQntuples(rows); i++)
        VECTOR_ADD(observed->arena, observed->settings) =
            (GivenSetting){arena_copy_text(observed->arena, row_text(rows, i, "name")),
                           .value = arena_copy_text(observed->arena, row_text(rows, i, "value"))};
    return rows != NULL;
}

static bool watch_activity(Observed *observed, PGconn *connection, Time interval, Error *error)
{
    observed->samples = (int)clamp(interval / SAMPLE_GAP, 1, MOST_SAMPLES);
    for (int sample = 0; sample < observed->samples; sample++) {
        g_usleep(interval / observed->samples / MICROSECOND);

        g_autoptr(PGresult) rows = query_rows(connection, activity_query, error);
        int connections = 0;
        if (!rows)
            return false;
        for (int i = 0; i < PQntuples(rows); i++) {
            const char *doing = row_text(rows, i, "doing");
            double backends = row_number(rows, i, "backends");

            connections += (int)backends;
            if (*doing)
                metrics_accumulate(observed->arena, &observed->activity, doing, backends);
        }
        observed->connections = MAX(observed->connections, connections);
    }
    return true;
}

/* Pairs each row of the second reading with the first's, by a column that identifies it. */
typedef struct Pairing {
    const PGresult *before, *after;
    const char *key;
    GHashTable *rows_before; /* a key, to its row plus 1 */
} Pairing;

static Pairing pairing_create(const PGresult *before, const PGresult *after, const char *key)
{
    Pairing pairing = {before, after, key, g_hash_table_new(g_str_hash, g_str_equal)};

    for (int row = 0; row < PQntuples(before); row++)
        g_hash_table_insert(pairing.rows_before, (char *)row_text(before, row, key),
                            GINT_TO_POINTER(row + 1));
    return pairing;
}

/* A counter that has gone back was reset meanwhile, and counts from then. */
static double advance(const Pairing *pairing, int row, const char *column)
{
    int earlier = GPOINTER_TO_INT(
        g_hash_table_lookup(pairing->rows_before, row_text(pairing->after, row, pairing->key)));
    double now = row_number(pairing->after, row, column);
    double then = earlier ? row_number(pairing->before, earlier - 1, column) : 0;

    return now >= then ? now - then : now;
}

static void add_relations(Observed *observed, const PGresult *before, const PGresult *after)
{
    Arena *arena = observed->arena;
    Pairing pairing = pairing_create(before, after, "oid");
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    for (int row = 0; row < PQntuples(after); row++) {
        const char *schema = row_text(after, row, "nspname");
        const char *name = row_text(after, row, "relname");

        if (strcmp(schema, "public") != 0 && strcmp(schema, "pg_toast") != 0)
            name = arena_printf(arena, "%s_%s", schema, name);
        name = scrub_name(arena, name);
        while (!g_hash_table_add(names, (char *)name))
            name = arena_printf(arena, "%s_%s", name, row_text(after, row, "oid"));
        VECTOR_ADD(arena, observed->relations) = (ObservedRelation){
            .oid = (int64_t)row_number(after, row, "oid"),
            .table = (int64_t)row_number(after, row, "table"),
            .name = name,
            .column = scrub_name(arena, row_text(after, row, "attname")),
            .unlogged = *row_text(after, row, "relpersistence") == 'u',
            .pages = fmax(row_number(after, row, "pages"), 1),
            .rows = row_number(after, row, "reltuples"),
            .hits = advance(&pairing, row, "hits"),
            .reads = advance(&pairing, row, "reads"),
            .scans = advance(&pairing, row, "scans"),
            .fetches = advance(&pairing, row, "fetches"),
            .inserts = advance(&pairing, row, "inserts"),
            .updates = advance(&pairing, row, "updates"),
            .hot_updates = advance(&pairing, row, "hot_updates"),
            .deletes = advance(&pairing, row, "deletes"),
        };
    }
    g_hash_table_unref(pairing.rows_before);
}

static int longest_first(const void *a, const void *b)
{
    double first = ((const ObservedStatement *)a)->milliseconds;
    double second = ((const ObservedStatement *)b)->milliseconds;

    return (first < second) - (first > second);
}

Observed *observe_server(Arena *arena, PGconn *connection, Time interval, Error *error)
{
    Observed *observed = ARENA_NEW(arena, Observed);
    int version = PQserverVersion(connection);
    g_auto(Reading) before = {0};
    g_auto(Reading) after = {0};

    *observed = (Observed){arena, arena_printf(arena, "%d.%d", version / 10000, version % 10000),
                           .major = version / 10000};
    if (observed->major < OLDEST_MAJOR) {
        error_failure(error,
                      "the server is older than PostgreSQL %d; declare its tables by hand "
                      "(docs/own-database.md)",
                      OLDEST_MAJOR);
        return NULL;
    }
    if (!read_settings(observed, connection, error) || !take_reading(connection, &before, error) ||
        !watch_activity(observed, connection, interval, error) ||
        !take_reading(connection, &after, error))
        return NULL;

    static const char *const slru_columns[] = {"blks_hit", "blks_read"};
    Pairing database = pairing_create(before.database, after.database, "pool");
    Pairing slru = pairing_create(before.slru, after.slru, "cache");

    observed->seconds = advance(&database, 0, "clock");
    observed->transactions = advance(&database, 0, "transactions");
    observed->blocks_elsewhere = advance(&database, 0, "elsewhere");
    observed->pool_pages = (int64_t)row_number(after.database, 0, "pool");
    for (int row = 0; row < PQntuples(after.slru); row++)
        for (int i = 0; i < LENGTH_OF(slru_columns); i++)
            metrics_add(observed->arena, &observed->slru, advance(&slru, row, slru_columns[i]),
                        "%s.%s", row_text(after.slru, row, "cache"), slru_columns[i]);
    g_hash_table_unref(database.rows_before);
    g_hash_table_unref(slru.rows_before);

    add_relations(observed, before.relations, after.relations);
    if (before.statements && after.statements) {
        Pairing pairing = pairing_create(before.statements, after.statements, "queryid");

        for (int row = 0; row < PQntuples(after.statements); row++)
            if (advance(&pairing, row, "calls") > 0)
                VECTOR_ADD(observed->arena, observed->statements) = (ObservedStatement){
                    scrub_statement(observed->arena, row_text(after.statements, row, "query")),
                    advance(&pairing, row, "calls"), advance(&pairing, row, "milliseconds"),
                    advance(&pairing, row, "blocks")};
        if (observed->statements.count > 0)
            qsort(observed->statements.items, observed->statements.count, sizeof(ObservedStatement),
                  longest_first);
        g_hash_table_unref(pairing.rows_before);
    }
    return observed;
}
