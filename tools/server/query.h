/* libpq, with pgsim's errors and an eye on Ctrl-C. */
#pragma once

#include "models/observe/outcome.h"
#include "sim/error.h"
#include "tools/server/workspace.h"

#include <glib.h>
#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* The result of the last statement, for the caller to clear; NULL if any failed. */
PGresult *query_rows(PGconn *connection, const char *sql, Error *error);

/* The same without the result. */
bool query_run(PGconn *connection, const char *sql, Error *error);

/* Repeats a query until it gives a row. Fails if `server` ends first. */
bool query_await(PGconn *connection, const char *sql, Child *server, Error *error);

/* Adds a metric for each column of the first row, under the column's name. */
bool query_metrics(PGconn *connection, const char *sql, Arena *arena, Metrics *metrics,
                   Error *error);

/* By the column's name. NULL reads as "" and as 0. */
const char *row_text(const PGresult *rows, int row, const char *column);
double row_number(const PGresult *rows, int row, const char *column);
