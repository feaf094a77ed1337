#include "tools/server/query.h"

#include "tools/server/interrupt.h"

#include <poll.h>

#define AWAIT_POLL (5 * MILLISECOND)

enum { POLL_MILLISECONDS = 100 };

static bool blame_server(const char *message, Error *error)
{
    error_failure(error, "a query failed: %s", message);
    g_strchomp(error->message);
    return false;
}

static bool await_result(PGconn *connection, Error *error)
{
    while (PQisBusy(connection)) {
        poll(&(struct pollfd){PQsocket(connection), POLLIN, 0}, 1, POLL_MILLISECONDS);
        if (!interrupt_check(error))
            return false;
        if (!PQconsumeInput(connection))
            return blame_server(PQerrorMessage(connection), error);
    }
    return true;
}

PGresult *query_rows(PGconn *connection, const char *sql, Error *error)
{
    g_autoptr(PGresult) last = NULL;

    if (!PQsendQuery(connection, sql)) {
        blame_server(PQerrorMessage(connection), error);
        return NULL;
    }
    for (;;) {
        if (!await_result(connection, error))
            return NULL;

        PGresult *result = PQgetResult(connection);
        if (!result)
            break;
        PQclear(last);
        last = result;
    }
    if (PQresultStatus(last) == PGRES_TUPLES_OK || PQresultStatus(last) == PGRES_COMMAND_OK)
        return g_steal_pointer(&last);
    blame_server(PQerrorMessage(connection), error);
    return NULL;
}

bool query_run(PGconn *connection, const char *sql, Error *error)
{
    g_autoptr(PGresult) rows = query_rows(connection, sql, error);

    return rows != NULL;
}

bool query_await(PGconn *connection, const char *sql, Child *server, Error *error)
{
    for (;;) {
        g_autoptr(PGresult) rows = query_rows(connection, sql, error);
        if (!rows || PQntuples(rows) > 0)
            return rows != NULL;
        if (!child_is_running(server))
            return child_blame(server, "ended", error);
        if (!interrupt_sleep(AWAIT_POLL, error))
            return false;
    }
}

bool query_metrics(PGconn *connection, const char *sql, Arena *arena, Metrics *metrics,
                   Error *error)
{
    g_autoptr(PGresult) rows = query_rows(connection, sql, error);

    for (int i = 0; rows && PQntuples(rows) > 0 && i < PQnfields(rows); i++)
        metrics_add(arena, metrics, g_ascii_strtod(PQgetvalue(rows, 0, i), NULL), "%s",
                    PQfname(rows, i));
    return rows != NULL;
}

const char *row_text(const PGresult *rows, int row, const char *column)
{
    return PQgetvalue(rows, row, PQfnumber(rows, column));
}

double row_number(const PGresult *rows, int row, const char *column)
{
    return g_ascii_strtod(row_text(rows, row, column), NULL);
}
