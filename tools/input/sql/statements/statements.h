/*
 * The readers of a script's statements. Each fills in scope->statement, and may leave an error in
 * the reporter.
 */
#pragma once

#include "tools/input/sql/scalar/scalar.h"

/* sql.c. With `wanted`, every target is computed, as an Output without a variable, and returned. */
Statement *statement_compile(SqlCatalog *catalog, const SqlText *text, const Node *node,
                             Targets *wanted);

/* create_as.c: the statements that stand for this one, as a rule itself. Returns how many. */
int statement_expand(SqlCatalog *catalog, const SqlText *text, const Node *node,
                     const Node *parts[2]);

/* What is known of a value's use. */
typedef enum Need {
    NEED_NOTHING,
    NEED_READ,     /* a server reads its columns */
    NEED_COMPUTED, /* a stand-in will do */
    NEED_EXACT,
} Need;

/* A query, with what only the reader needs. Every Query is one of these. */
typedef struct QueryDraft {
    Query query;
    int first_input; /* those before it are outside */
    Targets targets;
    Need *needs; /* by target */
    bool joined; /* a sublink's query has become part of the one around it */
    bool rewritten;
    bool marked; /* for the needs that it has now */
} QueryDraft;

static inline QueryDraft *query_draft(Query *query)
{
    return CONTAINER_OF(query, QueryDraft, query);
}

/* select.c: gives the scope a query. The statement's own is the first. */
Query *scope_begin_query(Scope *scope, QueryKind kind);

/* SELECT, INSERT, UPDATE, DELETE or COPY. */
void query_compile(Scope *scope, const Node *node);

/* A query within the scope's. Unless it is `lateral`, it does not see the scope's FROM items. */
QueryDraft *subquery_compile(Scope *scope, const Node *node, bool lateral);
QueryDraft *subquery_compile_arm(Scope *scope, PgQuery__SelectStmt *select);

/* from.c */
void with_compile(Scope *scope, const PgQuery__WithClause *with, const void *statement);
void from_compile(Scope *scope, Node *const *items, size_t count);

/* Makes this the table that the query writes to. */
bool scope_open_result(Scope *scope, const PgQuery__RangeVar *written);

/* Adds an input for the rows of a UNION ALL of the queries to FROM, and returns its columns. */
Targets from_add_queries(Scope *scope, const char *alias, QueryDraft *const *arms, int count);
Targets from_add_values(Scope *scope, const char *alias, const Targets *rows, int count);

/* unnest of arrays that are written out is a list of VALUES. */
Targets from_add_unnest(Scope *scope, const PgQuery__FuncCall *call, const char *alias,
                        bool numbered);

/* is_simple_subquery, but for what its targets call. */
bool query_is_simple(const Query *query);

/* Moves a simple query's FROM into the scope's, and its WHERE into `conditions`. */
void from_pull_up(Scope *scope, const Query *query, ExprList *conditions);

/* The same if it can be done, and else from_add_queries. `conditions` may be NULL. */
Targets from_add_subquery(Scope *scope, const char *alias, QueryDraft *draft, ExprList *conditions);

/*
 * sublinks.c: adds the conjuncts of a condition, which may be NULL. A sublink that reads the inputs
 * in `joinable`, and no others of the query, becomes a join to them if it can.
 */
void conditions_compile(Scope *scope, const Node *condition, ExprList *conditions,
                        InputSet joinable);

/* The columns of a subquery that gives at most one row. */
Typed *sublink_compile_row(Scope *scope, const PgQuery__SubLink *written, int count);

/* rewrite.c: what a server does to a query's joins and conditions before it plans. */
void query_rewrite(const Scope *scope, Query *query);

/* The inputs that the query's clauses read, and those of its targets that are not NULL. */
InputSet query_inputs_read(const Statement *statement, const Query *query, const SpecialJoin *but);

/* needs.c: rewrites the statement's queries, and finds which of their values are needed. */
void statement_finish(Scope *scope, Targets *wanted);

/* outputs.c */
Targets targets_compile(Scope *scope, Node *const *items, size_t count);

/* The slot that \gset or \aset stores a target in. */
int target_variable(const SqlText *text, const Target *target);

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

/* Adds a row to the query. Where `row` has NULL, the column's default is filled in. */
void insert_add_row(Scope *scope, const void *part, const Expr **row);

/* copy.c */
void copy_compile(Scope *scope, const PgQuery__CopyStmt *copy);

/* Gives each of catalog->copies its series. */
void copy_assign_keys(SqlCatalog *catalog);

/* described.c: does nothing, and returns false, unless the statement has a pgsim comment. */
bool described_compile(Scope *scope, const Node *node);

/* Reads such a comment if it holds the output of EXPLAIN, once the statement is compiled. */
void described_paste_plan(const Scope *scope);

/* Refuses such a comment after the last statement. */
bool described_check_rest(const SqlText *text);

/* utility.c: everything else. */
void utility_compile(Scope *scope, const Node *node);
