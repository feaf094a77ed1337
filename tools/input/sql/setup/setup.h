/* Runs the set-up against the catalogue. Errors are left in its reporter. */
#pragma once

#include "tools/input/sql/catalog.h"

/* psql.c: pgbench's tables, then the set-up's text, in which psql's commands may stand. */
void setup_run(SqlCatalog *catalog);

/* SQL that was generated at `source.place`. */
void setup_run_text(SqlCatalog *catalog, Source source);

/* pgbench_tables.c: the tables as pgbench -i leaves them. */
void setup_pgbench_tables(SqlCatalog *catalog);

/* gexec.c: runs each value that the query returns. */
void setup_gexec(SqlCatalog *catalog, const SqlText *text, const Node *query);

/* setup.c. The text and its tree last as long as the catalogue, unless it is an INSERT. */
void setup_statement(SqlCatalog *catalog, const SqlText *text, const Node *node);

/* NULL after an error. */
Table *setup_find_table(SqlCatalog *catalog, const SqlText *text, const PgQuery__RangeVar *written);

/* Its indexes, and its partitions', become as CREATE INDEX would leave them now. */
void table_rebuild_indexes(Table *table);

/* alter.c */
void setup_alter_table(SqlCatalog *catalog, const SqlText *text,
                       const PgQuery__AlterTableStmt *alter);
void setup_drop(SqlCatalog *catalog, const SqlText *text, const PgQuery__DropStmt *drop);

/* sequences.c */
void setup_create_sequence(SqlCatalog *catalog, const SqlText *text,
                           const PgQuery__CreateSeqStmt *create);
void setup_alter_sequence(SqlCatalog *catalog, const SqlText *text,
                          const PgQuery__AlterSeqStmt *alter);
void setup_setval(SqlCatalog *catalog, const SqlText *text, const PgQuery__SelectStmt *select);
