/* Definitions of tables, keys, indexes and sequences. Errors are left in the reporter. */
#pragma once

#include "tools/input/sql/setup/derived.h"

/* create.c: adds the table to the catalogue. Returns NULL after an error. */
Table *create_table(SqlCatalog *catalog, const SqlText *text, const PgQuery__CreateStmt *create);

/* A Boolean option; one without a value is true. */
bool option_truth(const SqlText *text, const PgQuery__DefElem *option);
TableSetting option_truth_or_auto(const SqlText *text, const PgQuery__DefElem *option);

/* The storage parameters of WITH (...) and of ALTER TABLE ... SET or RESET (...). */
void table_set_options(const SqlText *text, Table *table, Node *const *options, size_t count,
                       bool reset);

/* ALTER TABLE ... ADD COLUMN */
void table_add_column(SqlCatalog *catalog, const SqlText *text, Table *table,
                      const PgQuery__ColumnDef *written);

/* `value` is NULL for no default. */
void table_set_default(SqlCatalog *catalog, const SqlText *text, Table *table, int column,
                       const Node *value);

/* sequences.c: makes the column a serial, or an `identity`, or one whose sequence is like `model`.
 */
void column_own_sequence(SqlCatalog *catalog, const SqlText *text, Table *table, int column,
                         const PgQuery__Constraint *identity, const Sequence *model);
const char *column_sequence_name(Arena *arena, const Table *table, int column);

/* keys.c: a PRIMARY KEY, UNIQUE, REFERENCES or CHECK, on `column` or (if -1) on the table. */
void table_add_constraint(SqlCatalog *catalog, const SqlText *text, Table *table,
                          const PgQuery__Constraint *constraint, int column);

/* indexes.c */
void table_create_index(SqlCatalog *catalog, const SqlText *text, Table *table,
                        const PgQuery__IndexStmt *create);

/* Puts aside an error in the `definition` of an index, until its table is written to or searched.
 */
void index_defer_fault(const SqlText *text, Table *table, const char *name, const void *definition);
const char *index_subject(Arena *arena, const char *name);

/* Reads the INCLUDE list and the parameters of an index whose key has been read. */
void index_complete(const SqlText *text, const Table *table, IndexDefinition *index,
                    Node *const *included, size_t included_count, Node *const *options,
                    size_t option_count);

/* If it has no name, it gets one that ends in `suffix`, which is "pkey" for a primary key. */
void table_add_index(const SqlText *text, const void *part, Table *table, IndexDefinition index,
                     const char *suffix);

/* The same for an index of `model`, whose first column is the table's column `first`. */
void table_copy_index(const SqlText *text, Table *table, const Table *model, int position,
                      int first);

/* The unique index that ON CONFLICT names, or -1 after an error. */
int table_infer_arbiter(SqlCatalog *catalog, const SqlText *text, Table *table,
                        const PgQuery__InferClause *infer);

/* Its position, or -1. */
int table_find_index(const Table *table, const char *name);

/* The value of a fillfactor parameter, after checking it. */
int option_fillfactor(const SqlText *text, const PgQuery__DefElem *option);
