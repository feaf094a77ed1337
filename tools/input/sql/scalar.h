/* Compiles SQL's scalar expressions. */
#pragma once

#include "tools/input/sql/catalog.h"

/* What the names and calls in an expression refer to. */
typedef struct Scope {
    SqlCatalog *catalog;
    const SqlText *text;
    Statement *statement;
    Relation relation; /* its table is NULL if no columns can be read */
    bool has_excluded;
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

/* In functions.c. */
Typed scalar_function(Scope *scope, const PgQuery__FuncCall *call);
Typed scalar_server(const Scope *scope, const void *part, ServerFunction function, SqlType type,
                    const Expr *argument);

/* Makes a call of generate_series the statement's series. */
Typed scalar_series(Scope *scope, const PgQuery__FuncCall *call);
