/*
 * The store's own layer over SQLite: opening, upgrading, transactions and queries.
 *
 * The first failure is remembered and makes every later query do nothing, so that a piece of work
 * is written straight through and checked once, by database_end.
 */
#pragma once

#include "results/store/store.h"

#include <sqlite3.h>

typedef sqlite3_stmt Query;

typedef enum Access { ACCESS_READ, ACCESS_WRITE } Access;

void database_begin(Store *store, Access access);
/* Commits, or after a failure rolls back and reports it. */
bool database_end(Store *store, Error *error);
/* The rows do not fit together, as after an edit by hand. */
void database_mark_damaged(Store *store);

/*
 * `sql` must be a literal. A letter of `types` says what each argument is: i int, l int64_t,
 * r double (NAN is NULL), t text, and d a Datum, which fills two parameters, its type and value.
 * Texts must last until the query has been stepped through.
 */
Query *database_query(Store *store, const char *sql, const char *types, ...);
/* The same for a statement that returns nothing. Returns the id of the row inserted, or 0. */
int64_t database_change(Store *store, const char *sql, const char *types, ...);

/* Moves to the next row. False at the end, or after a failure. */
bool query_next(Store *store, Query *query);
/* The first column of the first row; 0 if there is none. */
int64_t query_single_integer(Store *store, Query *query);

/* NULL reads as "". */
const char *query_text(Query *query, int column, Arena *arena);
/* NULL reads as NAN. */
double query_real(Query *query, int column);
/* From that column and the next. */
Datum query_datum(Query *query, int column, Arena *arena);

/* As the table `axes` spells each AxisUnit. */
extern const char *const axis_unit_names[AXIS_SECONDS + 1];
