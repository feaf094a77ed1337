/*
 * The readers of a script's statements. Each fills in scope->statement, and may leave an error in
 * the reporter.
 */
#pragma once

#include "tools/input/sql/scalar/scalar.h"

/* A key of ORDER BY. */
typedef struct SortKey {
    Typed value;
    bool descending;
    bool nulls_moved; /* NULLS FIRST or LAST puts them where an index does not have them */
} SortKey;

typedef VECTOR(SortKey) SortKeys;

/* path.c: picks the index for statement->where. Call it when the whole statement is compiled. */
void path_choose(Scope *scope, const SortKeys *order);

/* select.c */
void select_compile(Scope *scope, const PgQuery__SelectStmt *select);

/* Makes this the statement's table. */
bool scope_open_table(Scope *scope, const PgQuery__RangeVar *written);

/* Opens the table or series of a FROM clause, if there is one. */
bool scope_open_from(Scope *scope, const PgQuery__SelectStmt *select);

/* `condition` may be NULL. */
void scope_set_where(Scope *scope, const Node *condition);

/* outputs.c: a column of a select list or of RETURNING. */
typedef struct Target {
    Typed value;
    const char *name;
} Target;

typedef VECTOR(Target) Targets;

Targets targets_compile(Scope *scope, Node *const *items, size_t count);

/* Makes Outputs of the targets that \gset stores, or that have an effect. */
void targets_output(Scope *scope, const Targets *targets);

/* Tells the group's variables of the names that \gset or \aset will store these items under. */
void targets_declare(const SqlText *text, Node *const *items, size_t count);

/* Whether \gset or \aset applies to the statement at hand. */
bool text_captures(const SqlText *text);

/* modify.c */
void insert_compile(Scope *scope, const PgQuery__InsertStmt *insert);
void update_compile(Scope *scope, const PgQuery__UpdateStmt *update);
void delete_compile(Scope *scope, const PgQuery__DeleteStmt *deletion);

/* A column list, as positions; all the columns if it is empty. Returns how many, or -1. */
int columns_read_list(const Scope *scope, Node *const *names, size_t count, int *columns);

/* Adds a row to the statement. Where `row` has NULL, the column's default is filled in. */
void insert_add_row(Scope *scope, const void *part, const Expr **row);

/* copy.c */
void copy_compile(Scope *scope, const PgQuery__CopyStmt *copy);

/* Gives each of catalog->copies its series. */
void copy_assign_keys(SqlCatalog *catalog);

/* described.c: does nothing, and returns false, unless the statement has a pgsim comment. */
bool described_compile(Scope *scope, const Node *node);

/* Refuses such a comment after the last statement. */
bool described_check_rest(const SqlText *text);

/* utility.c: everything else. */
void utility_compile(Scope *scope, const Node *node);
