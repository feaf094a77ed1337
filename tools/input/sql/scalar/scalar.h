/* Compiles SQL's scalar expressions. */
#pragma once

#include "tools/input/sql/catalog.h"

/* What becomes of the value that is being compiled. */
typedef enum ValueUse {
    VALUE_STORED,    /* in a column, where its width may be all that matters */
    VALUE_DISCARDED, /* sent to a client that does not read it */
    VALUE_DECIDES,   /* which rows are visited, or what a variable holds */
} ValueUse;

/* What the names and calls in an expression refer to. */
typedef struct Scope {
    SqlCatalog *catalog;
    const SqlText *text;
    Statement *statement;
    Relation relation; /* its table is NULL if no columns can be read */
    bool has_excluded;
    ValueUse use;
    bool reads_header;      /* a system column, which no index holds */
    ColumnSet columns_read; /* by anything compiled so far, whether or not its value is needed */

    const char *series_alias, *series_column; /* of a generate_series in FROM, or NULL */
    SqlType series_type;
    bool allows_series; /* a call of generate_series gives the statement its series */

    bool allows_aggregates;
    VECTOR(Aggregate) aggregates;  /* every call so far; EXPR_AGGREGATE counts among these */
    const void *inexact_aggregate; /* the last one whose value cannot be computed, or NULL */
} Scope;

Typed scalar_compile(Scope *scope, const Node *node);
const Expr *scalar_compile_as(Scope *scope, const Node *node, SqlType type);

/* Part of a table's definition. Its columns keep their positions in the table, which may be NULL.
 */
Typed scalar_compile_on(SqlCatalog *catalog, const SqlText *text, Table *table, const Node *node,
                        ValueUse use);

/* A column of the scope's table. `op` is EXPR_COLUMN or EXPR_EXCLUDED. */
Typed scalar_column(Scope *scope, const void *part, ExprOp op, int column);

/* Whether `qualifier` names the scope's table or series. Refuses it if not. */
bool scalar_check_qualifier(const Scope *scope, const void *part, const char *qualifier);

/* The array of compiled nodes is in the arena, with room for one more at its end. */
Typed *scalar_compile_list(Scope *scope, Node *const *nodes, size_t count);
Typed scalar_call(const Scope *scope, const void *part, ExprOp op, SqlType type,
                  const Typed *arguments, int count);

/* In operators.c. */
Typed scalar_operator(Scope *scope, const PgQuery__AExpr *written);
Typed scalar_compare(const Scope *scope, ExprOp op, Typed left, Typed right);

/* In ranks.c: text gets its rank, so that it can be compared. Any other value stays as it is. */
Typed scalar_ranked(const Scope *scope, Typed value);

/* typed_unify, for values that are to be compared. */
SqlType scalar_unify(const Scope *scope, Typed *values, int count);

/* In rows.c. The left side is a row. */
Typed scalar_compare_rows(Scope *scope, ExprOp op, const PgQuery__AExpr *written);
Typed scalar_row_in_list(Scope *scope, const PgQuery__AExpr *written);

/* In stand_ins.c: a constant in place of `what`, with a note or an error as its use calls for. */
Typed scalar_stand_in(const Scope *scope, const void *part, const char *what, SqlType type);

/* Returns false if the function is not one of those that have a stand-in. */
bool scalar_call_stand_in(Scope *scope, const PgQuery__FuncCall *call, const char *name,
                          Typed *result);

/* In functions.c. */
Typed scalar_function(Scope *scope, const PgQuery__FuncCall *call);
Typed scalar_server(const Scope *scope, const void *part, ServerFunction function, SqlType type,
                    const Expr *argument);

/* Makes a call of generate_series the statement's series. */
Typed scalar_series(Scope *scope, const PgQuery__FuncCall *call);
