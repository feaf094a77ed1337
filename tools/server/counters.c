#include "tools/server/counters.h"

#include "models/observe/metric_names.h"
#include "tools/server/interrupt.h"

#include <math.h>

#define EXIT_POLL (5 * MILLISECOND)
/* For the bgwriter to report once woken. Before 15, statistics may also be half a second old. */
#define REPORT_DELAY (30 * MILLISECOND)
#define COLLECTOR_DELAY (700 * MILLISECOND)

enum { EVER = INT32_MAX };

/* One row whose columns are named as metrics, from one release until another. */
typedef struct View {
    int from, until;
    const char *sql;
} View;

const char counters_slru_query[] =
    "SELECT cache, blks_hit, blks_read, blks_zeroed, blks_written FROM pg_stat_slru"
    " JOIN (VALUES ('Xact', 'transaction'), ('Subtrans', 'subtransaction'),"
    "   ('MultiXactOffset', 'multixact_offset'), ('MultiXactMember', 'multixact_member'),"
    "   ('Notify', 'notify'))"
    "   AS names (old, cache) ON name IN (old, cache) ORDER BY cache";

/* These follow the clock. */
static const View background_views[] = {
    {13, EVER, "SELECT buffers_clean, maxwritten_clean FROM pg_stat_bgwriter"},
    {13, 17, "SELECT buffers_checkpoint, checkpoints_timed, checkpoints_req FROM pg_stat_bgwriter"},
    {17, EVER,
     "SELECT buffers_written AS buffers_checkpoint, num_timed AS checkpoints_timed,"
     " num_requested AS checkpoints_req FROM pg_stat_checkpointer"},
    {0},
};

/* These follow the clients. The tables come last, since reading them reads the catalogues. */
static const View client_views[] = {
    {13, EVER, "SELECT buffers_alloc FROM pg_stat_bgwriter"},
    {14, EVER, "SELECT wal_bytes, wal_records, wal_fpi, wal_buffers_full FROM pg_stat_wal"},
    {14, 18, "SELECT wal_write, wal_sync FROM pg_stat_wal"},
    {18, EVER,
     "SELECT sum(writes) AS wal_write, sum(fsyncs) AS wal_sync FROM pg_stat_io"
     " WHERE object = 'wal' AND context = 'normal'"},
    {16, EVER,
     "SELECT sum(writes) AS buffers_backend, sum(fsyncs) AS buffers_backend_fsync FROM pg_stat_io"
     " WHERE backend_type = 'client backend' AND object = 'relation'"},
    {18, EVER,
     "SELECT sum(reads) AS read_calls FROM pg_stat_io"
     " WHERE backend_type = 'client backend' AND object = 'relation'"},
    {13, EVER,
     "SELECT sum(heap_blks_hit) AS heap_blks_hit, sum(heap_blks_read) AS heap_blks_read,"
     " sum(idx_blks_hit) AS idx_blks_hit, sum(idx_blks_read) AS idx_blks_read,"
     " sum(toast_blks_hit) AS toast_blks_hit, sum(toast_blks_read) AS toast_blks_read,"
     " sum(tidx_blks_hit) AS tidx_blks_hit, sum(tidx_blks_read) AS tidx_blks_read"
     " FROM pg_statio_user_tables"},
    {13, EVER,
     "SELECT sum(n_tup_ins) AS n_tup_ins, sum(n_tup_upd) AS n_tup_upd,"
     " sum(n_tup_hot_upd) AS n_tup_hot_upd, sum(n_tup_del) AS n_tup_del FROM pg_stat_user_tables"},
    {0},
};

/* The startup process reports to pg_stat_io when it replays a record of running transactions. */
static const View standby_views[] = {
    {13, EVER,
     "SELECT confl_snapshot AS \"conflicts.snapshot\", confl_lock AS \"conflicts.lock\","
     " confl_bufferpin AS \"conflicts.bufferpin\", confl_deadlock AS \"conflicts.deadlock\","
     " confl_snapshot + confl_lock + confl_bufferpin + confl_deadlock AS conflicts,"
     " pg_last_wal_replay_lsn() - '0/0' AS replayed_bytes"
     " FROM pg_stat_database_conflicts WHERE datname = current_database()"},
    {16, EVER,
     "SELECT sum(hits) AS \"startup.hits\", sum(reads) AS \"startup.reads\","
     " sum(writes) AS \"startup.writes\", sum(evictions) AS \"startup.evictions\""
     " FROM pg_stat_io WHERE backend_type = 'startup' AND object = 'relation'"},
    {0},
};

static const char control_query[] =
    "SELECT split_part(next_xid, ':', 2) AS xids, next_multixact_id AS multixacts,"
    " next_multi_offset AS multixact_members FROM pg_control_checkpoint()";

static const char sizes_query[] =
    "SELECT (SELECT sum(pg_relation_size(relid)) FROM pg_stat_user_tables) / 8192 AS heap_blocks,"
    " (SELECT sum(pg_relation_size(indexrelid)) FROM pg_stat_user_indexes) / 8192 AS idx_blocks";

#define USAGE_COUNT(n) ", count(*) FILTER (WHERE usagecount = " #n ") AS \"usagecount." #n "\""
/* User relations' files are numbered from FirstNormalObjectId. */
static const char pool_query[] =
    "SELECT count(*) FILTER (WHERE isdirty) AS buffers_dirty" USAGE_COUNT(0) USAGE_COUNT(1)
        USAGE_COUNT(2) USAGE_COUNT(3) USAGE_COUNT(4)
            USAGE_COUNT(5) " FROM pg_buffercache WHERE relfilenode >= 16384";

static int major_of(const Counters *counters)
{
    return counters->cluster->installation->release->number / 10000;
}

static bool read_row(const Counters *counters, const char *sql, Metrics *into, Error *error)
{
    return query_metrics(counters->connection, sql, counters->outcome->arena, into, error);
}

static bool read_views(const Counters *counters, const View *views, Metrics *into, Error *error)
{
    int major = major_of(counters);

    for (const View *view = views; view->sql; view++)
        if (major >= view->from && major < view->until &&
            !read_row(counters, view->sql, into, error))
            return false;
    return true;
}

static bool read_slrus(const Counters *counters, Metrics *into, Error *error)
{
    g_autoptr(PGresult) rows = query_rows(counters->connection, counters_slru_query, error);

    for (int row = 0; rows && row < PQntuples(rows); row++)
        for (int column = 1; column < PQnfields(rows); column++)
            metrics_add(counters->outcome->arena, into,
                        row_number(rows, row, PQfname(rows, column)), "slru.%s.%s",
                        row_text(rows, row, "cache"), PQfname(rows, column));
    return rows != NULL;
}

/* Before 18, pg_stat_io counts the pages of reads and extensions, and not the calls. */
static bool read_io(const Counters *counters, Metrics *into, Error *error)
{
    if (major_of(counters) < 16)
        return true;
    g_autofree char *sql = g_strdup_printf(
        "SELECT replace(backend_type, ' ', '_') || '.' || context AS kind,"
        " hits, writes, evictions, reuses, %s FROM pg_stat_io WHERE object = 'relation'",
        major_of(counters) >= 18
            ? "reads, read_bytes, extends, extend_bytes"
            : "reads * op_bytes AS read_bytes, extends * op_bytes AS extend_bytes");
    g_autoptr(PGresult) rows = query_rows(counters->connection, sql, error);

    for (int row = 0; rows && row < PQntuples(rows); row++) {
        for (int column = 1; column < PQnfields(rows); column++) {
            const char *name = arena_printf(counters->outcome->arena, "io.%s.%s",
                                            row_text(rows, row, "kind"), PQfname(rows, column));
            double count = row_number(rows, row, PQfname(rows, column));
            if (count > 0 && metric_is_defined(name))
                metrics_add(counters->outcome->arena, into, count, "%s", name);
        }
    }
    return rows != NULL;
}

static bool read_pool(const Counters *counters, Metrics *into, Error *error)
{
    return !counters->cluster->has_buffercache || read_row(counters, pool_query, into, error);
}

static bool read_client_counters(const Counters *counters, Metrics *into, Error *error)
{
    return read_slrus(counters, into, error) && read_io(counters, into, error) &&
           (counters->role == SERVER_PRIMARY || read_views(counters, standby_views, into, error)) &&
           read_views(counters, client_views, into, error);
}

/* The next XID and multixact show only in a checkpoint's record. */
static bool read_control(const Counters *counters, Metrics *into, Error *error)
{
    return counters->role == SERVER_STANDBY ||
           (query_run(counters->connection, "CHECKPOINT", error) &&
            read_row(counters, control_query, into, error));
}

/* Backends report as they exit. The bgwriter reports buffers_alloc, and a reload wakes it. */
static bool await_reports(const Counters *counters, Error *error)
{
    for (;;) {
        g_autoptr(PGresult) others =
            query_rows(counters->connection,
                       "SELECT FROM pg_stat_get_activity(NULL)"
                       " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()",
                       error);
        if (others && PQntuples(others) == 0)
            break;
        if (!others || !interrupt_sleep(EXIT_POLL, error))
            return false;
    }
    return query_run(counters->connection, "SELECT pg_reload_conf()", error) &&
           interrupt_sleep(major_of(counters) < 15 ? COLLECTOR_DELAY : REPORT_DELAY, error);
}

bool counters_start(Counters *counters, Error *error)
{
    Metrics rehearsal = {0};

    /* The rehearsal fills this session's caches, so that later readings touch few buffers. */
    return read_pool(counters, &rehearsal, error) &&
           read_client_counters(counters, &rehearsal, error) &&
           read_control(counters, &counters->before, error) && await_reports(counters, error) &&
           read_views(counters, background_views, &counters->before, error) &&
           read_client_counters(counters, &counters->before, error);
}

bool counters_stop(Counters *counters, Error *error)
{
    return read_pool(counters, &counters->own, error) &&
           read_views(counters, background_views, &counters->background, error);
}

bool counters_finish(Counters *counters, double share, Error *error)
{
    Outcome *outcome = counters->outcome;
    Metrics after = counters->background, *totals = &counters->own;
    int first = outcome->metrics.count;

    if (!await_reports(counters, error) || !read_client_counters(counters, &after, error) ||
        !read_row(counters, sizes_query, totals, error) || !read_control(counters, &after, error))
        return false;
    foreach (const Metric, metric, after) {
        double advance = metric->value - metrics_value(&counters->before, "%s", metric->name);
        metrics_add(outcome->arena, totals, round(advance * share), "%s", metric->name);
    }

    static const char *const kinds[] = {"heap", "idx", "toast", "tidx"};
    double hits = 0, reads = 0;
    for (int i = 0; i < LENGTH_OF(kinds); i++) {
        hits += metrics_value(totals, "%s_blks_hit", kinds[i]);
        reads += metrics_value(totals, "%s_blks_read", kinds[i]);
    }
    if (hits + reads > 0)
        metrics_add(outcome->arena, totals, hits / (hits + reads), "hit_ratio");
    foreach (const Metric, metric, *totals)
        VECTOR_ADD(outcome->arena, outcome->metrics) = *metric;
    if (counters->role == SERVER_STANDBY)
        metrics_give_to_standby(outcome->arena, &outcome->metrics, first);
    return true;
}
