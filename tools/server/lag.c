#include "tools/server/lag.h"

#include "tools/server/interrupt.h"

#define REPLAY_POLL (5 * MILLISECOND)

static const char flushed_query[] = "SELECT pg_current_wal_flush_lsn() - '0/0' AS position";

/* A flush may end within a record. A startup process that waits for the rest is not behind. */
static const char replayed_query[] =
    "SELECT greatest(pg_last_wal_replay_lsn(), (SELECT pg_last_wal_receive_lsn()"
    " FROM pg_stat_get_activity(NULL) WHERE wait_event = 'RecoveryWalStream')) - '0/0' AS position";

static bool read_position(PGconn *monitor, const char *sql, double *position, Error *error)
{
    g_autoptr(PGresult) rows = query_rows(monitor, sql, error);

    if (rows)
        *position = row_number(rows, 0, "position");
    return rows != NULL;
}

bool lag_read(const Monitors *monitors, WalPositions *positions, Error *error)
{
    return read_position(monitors->of[SERVER_PRIMARY], flushed_query, &positions->flushed, error) &&
           read_position(monitors->of[SERVER_STANDBY], replayed_query, &positions->replayed, error);
}

bool lag_await(const Monitors *monitors, Error *error)
{
    WalPositions at;

    if (!lag_read(monitors, &at, error))
        return false;
    while (at.replayed < at.flushed)
        if (!interrupt_sleep(REPLAY_POLL, error) ||
            !read_position(monitors->of[SERVER_STANDBY], replayed_query, &at.replayed, error))
            return false;
    return true;
}
