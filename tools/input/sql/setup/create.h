/* Definitions of tables, keys, indexes and sequences. Errors are left in the reporter. */
#pragma once

#include "tools/input/sql/catalog.h"

/* create.c: adds the table to the catalogue. Returns NULL after an error. */
Table *create_table(SqlCatalog *catalog, const SqlText *text, const PgQuery__CreateStmt *create);

/* The storage parameters of WITH (...) and of ALTER TABLE ... SET (...). */
void table_set_options(const SqlText *text, Table *table, Node *const *options, size_t count);

/* `value` is NULL for no default. */
void table_set_default(SqlCatalog *catalog, const SqlText *text, Table *table, int column,
                       const Node *value);

SequenceDefinition sequence_define(const SqlText *text, const char *name, Node *const *options,
                                   size_t count);

/* keys.c: a PRIMARY KEY, UNIQUE, REFERENCES or CHECK, on `column` or (if -1) on the table. */
void table_add_constraint(SqlCatalog *catalog, const SqlText *text, Table *table,
                          const PgQuery__Constraint *constraint, int column);

void table_create_index(const SqlText *text, Table *table, const PgQuery__IndexStmt *create);

/* Gives the index a name as the server would, if it has none. */
void table_add_index(const SqlText *text, const void *part, Table *table, IndexDefinition index,
                     bool primary);

/* Its position, or -1. */
int table_find_index(const Table *table, const char *name);

/* The value of a fillfactor parameter, after checking it. */
int option_fillfactor(const SqlText *text, const PgQuery__DefElem *option);
