#include "tools/capture/observe.h"

#include "tools/capture/scrub.h"
#include "tools/input/postgres.h"
#include "tools/server/counters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLE_GAP (100 * MILLISECOND)

enum { OLDEST_MAJOR = 13, MOST_SAMPLES = 600, MOST_TABLES = 100 };

/* Gives up rather than stand in a queue for a lock, and resolves no name that a user could define.
 */
static const char begin_reading[] =
    "BEGIN READ ONLY ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s';"
    " SET LOCAL statement_timeout = '60s'; SET LOCAL search_path = pg_catalog, pg_temp";

/*
 * The server's settings, and over them those of the role with the most connections. Those of our
 * own role or session are not the application's. The list of names is still to be closed.
 */
static const char settings_query[] =
    "WITH here AS (SELECT oid FROM pg_database WHERE datname = current_database())"
    " SELECT DISTINCT ON (name) name, value FROM ("
    "   SELECT name, current_setting(name) AS value, 0 AS rank FROM pg_settings"
    "   WHERE name IN ('shared_buffers', 'data_checksums') OR source NOT IN"
    "     ('default', 'override', 'client', 'session', 'user', 'database user')"
    "   UNION ALL SELECT split_part(c, '=', 1), split_part(c, '=', 2), 1 + (setdatabase > 0)::int"
    "   FROM pg_db_role_setting, unnest(setconfig) c, here WHERE setdatabase IN (0, here.oid)"
    "   AND setrole = (SELECT mode() WITHIN GROUP (ORDER BY usesysid) FROM pg_stat_activity"
    "     WHERE datid = here.oid AND pid <> pg_backend_pid())) s"
    " WHERE name IN (''";

static const char database_query[] =
    "SELECT extract(epoch FROM clock_timestamp()) AS clock, current_setting('track_counts') AS "
    "counts,"
    " (SELECT setting FROM pg_settings WHERE name = 'shared_buffers') AS pool,"
    " (SELECT count(*) FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum'))"
    " AS synchronous,"
    " sum(xact_commit + xact_rollback) FILTER (WHERE datname = current_database()) AS transactions,"
    " CASE WHEN NOT pg_is_in_recovery() THEN txid_snapshot_xmax(txid_current_snapshot()) END"
    " AS xids,"
    " sum(blks_hit + blks_read) FILTER (WHERE datname <> current_database()) AS elsewhere"
    " FROM pg_stat_database";

/* The first that the release has. Release 13 counts no WAL. */
static const struct {
    int from;
    const char *sql;
} wal_queries[] = {
    {18, "SELECT wal_records, wal_bytes, (SELECT sum(fsyncs) FROM pg_stat_io"
         " WHERE object = 'wal' AND context = 'normal') AS wal_sync FROM pg_stat_wal"},
    {14, "SELECT wal_records, wal_bytes, wal_sync FROM pg_stat_wal"},
    {0, "SELECT"},
};

/*
 * A locked relation's size is the catalogue's estimate, since asking for it would wait. The count
 * of live rows is the better one, unless the statistics were reset since it was last corrected.
 */
static const char relations_query[] =
    "WITH part AS (SELECT coalesce(pg_partition_root(c.oid), c.oid) AS root,"
    " CASE WHEN c.oid IN (SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock')"
    "   THEN relpages ELSE pg_relation_size(c.oid) / 8192 END AS pages,"
    " CASE WHEN relkind <> 'i' AND (reltuples <= 0 OR pg_stat_get_analyze_count(c.oid) +"
    "   pg_stat_get_autoanalyze_count(c.oid) > 0) THEN pg_stat_get_live_tuples(c.oid)"
    "   ELSE reltuples END AS rows,"
    " pg_stat_get_blocks_hit(c.oid) AS hits, pg_stat_get_blocks_fetched(c.oid) AS accesses,"
    " pg_stat_get_numscans(c.oid) AS scans, pg_stat_get_tuples_inserted(c.oid) AS inserts,"
    " pg_stat_get_tuples_fetched(c.oid) AS fetches, pg_stat_get_tuples_returned(c.oid) AS returned,"
    " pg_stat_get_tuples_updated(c.oid) AS updates, pg_stat_get_tuples_deleted(c.oid) AS deletes,"
    " pg_stat_get_tuples_hot_updated(c.oid) AS hot_updates FROM pg_class c"
    " WHERE c.oid >= 16384 AND relkind IN ('r', 'm', 't', 'i') AND relpersistence <> 't')"
    " SELECT c.oid, indrelid AS table, nspname, relname, relpersistence,"
    " quote_ident(nspname) AS quoted_schema, quote_ident(relname) AS quoted,"
    " substring(reloptions::text from 'fillfactor=([0-9]+)') AS fillfactor,"
    " (SELECT string_agg(', ' || o, '') FROM unnest(reloptions) o"
    "   WHERE o ~ '^autovacuum_[a-z_]+=[-.a-z0-9]+$') AS options, whole.*"
    " FROM (SELECT root, sum(pages) AS pages, sum(rows) AS rows, sum(hits) AS hits,"
    "   sum(accesses - hits) AS reads, sum(scans) AS scans, sum(inserts) AS inserts,"
    "   sum(fetches) AS fetches, sum(returned) AS returned, sum(updates) AS updates,"
    "   sum(deletes) AS deletes, sum(hot_updates) AS hot_updates FROM part GROUP BY root) whole"
    " JOIN pg_class c ON c.oid = root JOIN pg_namespace n ON n.oid = relnamespace"
    " LEFT JOIN pg_index ON indexrelid = c.oid"
    " WHERE nspname || relname !~ '[[:cntrl:]*]' ORDER BY c.oid";

static const char activity_query[] =
    "SELECT CASE WHEN state = 'active' THEN coalesce(wait_event_type || ':' || wait_event, 'CPU')"
    " END AS doing, count(*) AS backends,"
    " count(*) FILTER (WHERE NOT (client_addr << '127/8' OR client_addr = '::1')) AS remote"
    " FROM pg_catalog.pg_stat_activity"
    " WHERE datname = current_database() AND coalesce(backend_type, '') IN ('client backend', '')"
    " AND pid <> pg_backend_pid() GROUP BY 1";

static const char extension_query[] = "SELECT extnamespace::regnamespace AS schema FROM "
                                      "pg_extension WHERE extname = 'pg_stat_statements'";

/*
 * Takes the extension's schema. A nested statement's work is in its caller's counters too. Before
 * version 1.9 of the extension nothing tells the two apart, and there is no column `toplevel`.
 */
static const char statements_query[] =
    "SELECT queryid, min(query) AS query, sum(calls) AS calls, sum(rows) AS rows,"
    " sum(total_exec_time + total_plan_time) AS milliseconds, sum(wal_records) AS wal_records,"
    " sum(shared_blks_hit + shared_blks_read) AS blocks FROM %s.pg_stat_statements s"
    " WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())"
    " AND queryid IS NOT NULL AND query !~ 'pg_stat|pg_catalog|pg_extension|FOR KEY SHARE OF x$'"
    " AND query !~ '^(SET LOCAL (lock|statement)_timeout|BEGIN READ ONLY ISOLATION)'"
    " AND coalesce(to_jsonb(s) ->> 'toplevel', 'true') = 'true' GROUP BY queryid";

typedef struct Reading {
    PGresult *database, *wal, *relations, *slru;
    PGresult *statements; /* NULL without the extension */
} Reading;

static void reading_clear(Reading *reading)
{
    PQclear(reading->database);
    PQclear(reading->wal);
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
    int wal = 0;

    while (wal_queries[wal].from > PQserverVersion(connection) / 10000)
        wal++;
    if (!query_run(connection, begin_reading, error) ||
        !(reading->wal = query_rows(connection, wal_queries[wal].sql, error)) ||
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
    g_autoptr(GString) sql = g_string_new(settings_query);

    for (const ModelledSetting *setting = modelled_settings; setting->name; setting++)
        g_string_append_printf(sql, ", '%s'", setting->name);
    g_string_append(sql, ") ORDER BY name, rank DESC");

    g_autoptr(PGresult) rows = query_rows(connection, sql->str, error);
    for (int i = 0; rows && i < PQntuples(rows); i++)
        VECTOR_ADD(observed->arena, observed->settings) =
            (ObservedSetting){arena_copy_text(observed->arena, row_text(rows, i, "name")),
                              arena_copy_text(observed->arena, row_text(rows, i, "value"))};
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
            observed->remote |= row_number(rows, i, "remote") > 0;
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

/* A TOAST table becomes an ordinary one, since the draft's rows are not wide enough to need it. */
static ObservedRelation read_relation(Arena *arena, const Pairing *pairing, int row)
{
    const PGresult *rows = pairing->after;
    const char *schema = arena_copy_text(arena, row_text(rows, row, "nspname"));
    const char *own = arena_copy_text(arena, row_text(rows, row, "relname"));
    const char *quoted = arena_copy_text(arena, row_text(rows, row, "quoted"));
    int64_t table = (int64_t)row_number(rows, row, "table");
    bool bare = g_str_equal(schema, "public") || g_str_equal(schema, "pg_toast");

    if (g_str_equal(schema, "pg_toast"))
        quoted = own = own + strlen("pg_");
    return (ObservedRelation){
        .oid = (int64_t)row_number(rows, row, "oid"),
        .table = table,
        .schema = bare ? "" : arena_copy_text(arena, row_text(rows, row, "quoted_schema")),
        .own = own,
        .name = bare || table ? own : arena_printf(arena, "%s.%s", schema, own),
        .quoted = bare || table
                      ? quoted
                      : arena_printf(arena, "%s.%s", row_text(rows, row, "quoted_schema"), quoted),
        .unlogged = *row_text(rows, row, "relpersistence") == 'u',
        .fillfactor = (int)row_number(rows, row, "fillfactor"),
        .options = arena_copy_text(arena, row_text(rows, row, "options")),
        .pages = fmax(row_number(rows, row, "pages"), 1),
        .rows = fmax(round(row_number(rows, row, "rows")), 1),
        .hits = advance(pairing, row, "hits"),
        .reads = advance(pairing, row, "reads"),
        .scans = advance(pairing, row, "scans"),
        .fetches = advance(pairing, row, "fetches"),
        .returned = advance(pairing, row, "returned"),
        .inserts = advance(pairing, row, "inserts"),
        .updates = advance(pairing, row, "updates"),
        .hot_updates = advance(pairing, row, "hot_updates"),
        .deletes = advance(pairing, row, "deletes"),
        .rewrites_ever = row_number(rows, row, "updates") + row_number(rows, row, "deletes"),
    };
}

/* A table, and then its indexes. */
typedef struct Family {
    double accesses;
    VECTOR(ObservedRelation) members;
} Family;

static int busiest_family_first(const void *a, const void *b)
{
    const Family *first = *(Family *const *)a, *second = *(Family *const *)b;

    return first->accesses != second->accesses
               ? (first->accesses < second->accesses) - (first->accesses > second->accesses)
               : strcmp(first->members.items->name, second->members.items->name);
}

static void add_relations(Observed *observed, const PGresult *before, const PGresult *after)
{
    Arena *arena = observed->arena;
    Pairing pairing = pairing_create(before, after, "oid");
    g_autoptr(GHashTable) by_table = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) families = g_ptr_array_new();

    for (int of_indexes = 0; of_indexes <= 1; of_indexes++) {
        for (int row = 0; row < PQntuples(after); row++) {
            if ((*row_text(after, row, "table") != '\0') != of_indexes)
                continue;

            ObservedRelation relation = read_relation(arena, &pairing, row);
            Family *family = of_indexes
                                 ? g_hash_table_lookup(by_table, row_text(after, row, "table"))
                                 : ARENA_NEW(arena, Family);
            if (!of_indexes) {
                g_hash_table_insert(by_table, (char *)row_text(after, row, "oid"), family);
                g_ptr_array_add(families, family);
            }
            if (family) {
                VECTOR_ADD(arena, family->members) = relation;
                family->accesses += relation.hits + relation.reads;
            } else {
                observed->blocks_left_out += relation.hits + relation.reads;
            }
        }
    }
    g_hash_table_unref(pairing.rows_before);

    g_ptr_array_sort(families, busiest_family_first);
    for (unsigned i = 0; i < families->len; i++) {
        const Family *family = families->pdata[i];
        if (i < MOST_TABLES && family->accesses > 0)
            VECTOR_ADD_ALL(arena, observed->relations, family->members);
        else
            observed->blocks_left_out += family->accesses;
    }
}

/* A run's metrics name an index without its schema, so two must not have one name. */
static void sort_out_schemas(Observed *observed)
{
    g_autoptr(GHashTable) schemas = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    foreach_table (table, observed) {
        g_hash_table_add(names, (char *)table->name);
        if (*table->schema && g_hash_table_add(schemas, (char *)table->schema))
            VECTOR_ADD(observed->arena, observed->schemas) = table->schema;
    }
    foreach (ObservedRelation, index, observed->relations)
        if (index->table && !g_hash_table_add(names, (char *)index->name))
            index->name = index->quoted =
                arena_printf(observed->arena, "%s_%d", scrub_name(observed->arena, index->own),
                             (int)(index - observed->relations.items));
}

static int busiest_statement_first(const void *a, const void *b)
{
    const ObservedStatement *one = a, *other = b;
    double first = one->calls + one->blocks + one->wal_records;
    double second = other->calls + other->blocks + other->wal_records;

    return first != second ? (first < second) - (first > second) : strcmp(one->shape, other->shape);
}

static void add_statements(Observed *observed, const PGresult *before, const PGresult *after)
{
    Pairing pairing = pairing_create(before, after, "queryid");

    for (int row = 0; row < PQntuples(after); row++)
        if (advance(&pairing, row, "calls") > 0)
            VECTOR_ADD(observed->arena, observed->statements) =
                (ObservedStatement){scrub_statement(observed->arena, row_text(after, row, "query")),
                                    advance(&pairing, row, "calls"),
                                    advance(&pairing, row, "rows"),
                                    advance(&pairing, row, "milliseconds"),
                                    advance(&pairing, row, "blocks"),
                                    advance(&pairing, row, "wal_records")};
    if (observed->statements.count > 0)
        qsort(observed->statements.items, observed->statements.count, sizeof(ObservedStatement),
              busiest_statement_first);
    g_hash_table_unref(pairing.rows_before);
}

static void add_totals(Observed *observed, const Reading *before, const Reading *after)
{
    static const char *const slru_columns[] = {"blks_hit", "blks_read"};
    Pairing database = pairing_create(before->database, after->database, "pool");
    Pairing slru = pairing_create(before->slru, after->slru, "cache");

    observed->seconds = advance(&database, 0, "clock");
    /* The samples were transactions too. */
    observed->transactions = fmax(advance(&database, 0, "transactions") - observed->samples, 1);
    observed->blocks_left_out = advance(&database, 0, "elsewhere");
    observed->pool_pages = (int64_t)row_number(after->database, 0, "pool");
    observed->has_synchronous_standby = row_number(after->database, 0, "synchronous") > 0;
    metrics_add(observed->arena, &observed->totals, advance(&database, 0, "xids"), "xids");
    for (int i = 0; i < PQnfields(after->wal); i++) {
        const char *name = PQfname(after->wal, i);
        double now = row_number(after->wal, 0, name), then = row_number(before->wal, 0, name);
        metrics_add(observed->arena, &observed->totals, now >= then ? now - then : now, "%s", name);
    }
    for (int row = 0; row < PQntuples(after->slru); row++)
        for (int i = 0; i < LENGTH_OF(slru_columns); i++)
            metrics_add(observed->arena, &observed->totals, advance(&slru, row, slru_columns[i]),
                        "slru.%s.%s", row_text(after->slru, row, "cache"), slru_columns[i]);
    g_hash_table_unref(database.rows_before);
    g_hash_table_unref(slru.rows_before);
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

    add_totals(observed, &before, &after);
    add_relations(observed, before.relations, after.relations);
    sort_out_schemas(observed);
    if (before.statements && after.statements)
        add_statements(observed, before.statements, after.statements);
    if (observed->relations.count == 0) {
        error_failure(error,
                      "no table of this database was used in %.1f s; capture it under load, for a "
                      "longer --interval, or name another database",
                      observed->seconds);
        return NULL;
    }
    return query_run(connection, begin_reading, error) &&
                   observe_structure(observed, connection, error) &&
                   query_run(connection, "COMMIT", error)
               ? observed
               : NULL;
}
