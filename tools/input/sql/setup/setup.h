/* Runs the set-up against the catalogue. Errors are left in its reporter. */
#pragma once

#include "tools/input/sql/catalog.h"

/* psql.c: pgbench's tables, then the set-up's text, in which psql's \gexec may stand. */
void setup_run(SqlCatalog *catalog);

/* setup.c */
void setup_statement(SqlCatalog *catalog, const SqlText *text, const Node *node);
