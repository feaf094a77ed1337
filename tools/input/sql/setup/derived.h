/* Columns that are computed from the rest of their row: generated ones, and derived ones. */
#pragma once

#include "tools/input/sql/catalog.h"

/* Adds a column after the table's last, and so before the derived ones. Returns its position. */
int table_insert_column(Arena *arena, Table *table, const char *name, const DeclaredType *type);

/* Makes a table, and the partitions under it, use the very columns of their root. */
void table_share_columns(const Table *root, Table *table);

/* Renumbers the columns of its keys and of its partitions': column i goes to positions[i]. */
void table_move_columns(Table *table, const int *positions);

/*
 * The derived column for an expression, which is made now if there is none; -1 after an error. That
 * of a predicate has "" for its name.
 */
int table_derive(const SqlText *text, Table *table, const char *name, const Expr *expr,
                 SqlType type);

/* An expression of a key or a predicate, which must be computed and must depend on its row alone.
 */
Typed table_compile_key(SqlCatalog *catalog, const SqlText *text, Table *table, const Node *node);

/* The position of a key's column, which has a name or else is an expression; -1 after an error. */
int table_key_column(SqlCatalog *catalog, const SqlText *text, Table *table, const char *name,
                     const Node *node);

/* GENERATED ALWAYS AS (value) STORED */
void table_set_generated(SqlCatalog *catalog, const SqlText *text, Table *table, int column,
                         const Node *value);

/* A copy of a row of expressions, with those for its generated and derived columns filled in. */
const Expr **table_generate(Reporter *reporter, const Table *table, const Expr *const *row);

/* The expression with each column that it reads replaced by the row's expression for it. */
const Expr *expr_on_row(Reporter *reporter, const Expr *expr, const Expr *const *row);

const Expr *expr_shift_columns(Arena *arena, const Expr *expr, int by);

/* The expression, ranked if the column is text. */
const Expr *column_ranked(Reporter *reporter, const Column *column, const Expr *expr);

/* The columns of its entries: the key, and then those that it includes. Returns how many. */
int index_list_columns(const IndexDefinition *index, int *columns);
