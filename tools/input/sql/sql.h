/*
 * Turns SQL into a Schema and Statements. PostgreSQL's own parser (libpg_query) reads the text;
 * docs/sql.md says what is accepted.
 *
 *     catalog = sql_catalog_open(...)       pgbench's tables, then the set-up
 *     sql_declare(catalog, command)         for every SQL command of every group
 *     sql_compile(catalog, command, ...)    for every one again
 *     sql_catalog_finish(catalog, ...)
 *     sql_catalog_close(catalog)            also after an error
 *
 * There are two passes because one script may use a table that another creates.
 */
#pragma once

#include "tools/input/sql/command.h"

/*
 * Everything that outlives the catalogue comes from `arena`. This and all later calls add to
 * `notes` and report to `error`. Returns NULL after an error.
 */
SqlCatalog *sql_catalog_open(Arena *arena, const DatabaseSource *database, bool inlines_ctes,
                             Sentences *notes, Error *error);

/*
 * The first pass: checks the syntax, learns the tables that the command creates, and marks as
 * assigned the variables that its \gset or \aset stores. The variables that \set assigns and those
 * of -D must be in the table already.
 */
bool sql_declare(SqlCatalog *catalog, const SqlCommand *command);

/*
 * The second pass: appends to compiled->statements, numbering them from *statement_count, which it
 * advances. A variable that nothing assigns is an error here, with its own line.
 */
bool sql_compile(SqlCatalog *catalog, const SqlCommand *command, Command *compiled,
                 int *statement_count);

/* Decides which columns are kept. Only then are the statements and `schema` complete. */
bool sql_catalog_finish(SqlCatalog *catalog, Schema *schema);

/* NULL is allowed. */
void sql_catalog_close(SqlCatalog *catalog);
