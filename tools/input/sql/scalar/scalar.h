/* Compiles SQL's scalar expressions. */
#pragma once

#include "tools/input/sql/catalog.h"

/* What becomes of the value that is being compiled. */
typedef enum ValueUse {
    VALUE_STORED,    /* in a column, where its width may be all that matters */
    VALUE_DISCARDED, /* sent to a client that does not read it */
    VALUE_DECIDES,   /* which rows are visited, or what a variable holds */
} ValueUse;

/* A column of a select list, of RETURNING or of a FROM item. */
typedef struct Target {
    Typed value;
    const char *name;
} Target;

typedef VECTOR(Target) Targets;

/* A FROM item as expressions see it (ParseNamespaceItem). */
typedef struct FromName {
    const char *alias; /* NULL for the columns that USING merges */
    Table *table;      /* and its input; or NULL, and its columns */
    int input;
    Targets columns;
    ColumnSet merged;  /* its columns that only a qualified name reaches */
    InputSet lockable; /* by FOR UPDATE */
} FromName;

typedef struct CommonTable CommonTable;

/* What the names and calls in an expression refer to (ParseState). */
typedef struct Scope {
    SqlCatalog *catalog;
    const SqlText *text;
    Statement *statement;
    Relation relation; /* that is written to; without a query, the one whose columns can be read */
    ValueUse use;
    bool runs; /* the executor will run the statement: it does not load the set-up's rows */

    Query *query; /* NULL for an expression on its own */
    struct Scope *outer;
    VECTOR(FromName) names;
    CommonTable *common_tables; /* the latest that WITH has defined */
    bool allows_series;         /* a call of generate_series adds a series to FROM */
    bool allows_aggregates;
    const PgQuery__SelectStmt *windows_of; /* where window functions are allowed; or NULL */
} Scope;

Typed scalar_compile(Scope *scope, const Node *node);
const Expr *scalar_compile_as(Scope *scope, const Node *node, SqlType type);

/* Part of a table's definition. Its columns keep their positions in the table, which may be NULL.
 */
Typed scalar_compile_on(SqlCatalog *catalog, const SqlText *text, Table *table, const Node *node,
                        ValueUse use);

/* In names.c. */
Typed scalar_column(const Scope *scope, const void *part, Table *table, int input, int column);
Typed scalar_field(const Scope *scope, Typed like, int input, int position);
Typed scalar_column_reference(Scope *scope, const PgQuery__ColumnRef *reference);

int from_name_width(const FromName *name);
const char *from_name_column(const FromName *name, int column);
Typed from_name_value(const Scope *scope, const void *part, const FromName *name, int column);

/* The FROM item that `alias` names. Refuses it, and returns NULL, if there is none. */
const FromName *scope_find_name(const Scope *scope, const void *part, const char *alias);

/* Adds an input to the statement, but to no query's FROM. */
RangeEntry *scope_add_input(const Scope *scope, RangeKind kind, const char *alias, Table *table);
Table *input_table(const Statement *statement, int input);

/* In statements/select.c: the query's window of that definition, which is added if it is new. */
WindowClause *scope_window(Scope *scope, const PgQuery__WindowDef *written, bool *plain_frame);

/*
 * In joined_series.c: (SELECT string_agg(...) FROM generate_series(...)), with which long values
 * that do not compress are made. The expression is NULL for any other subquery.
 */
Typed scalar_joined_series(Scope *scope, const PgQuery__SubLink *written);

/* In statements/sublinks.c. */
Typed scalar_sublink(Scope *scope, const PgQuery__SubLink *written);

/* The array of compiled nodes is in the arena, with room for one more at its end. */
Typed *scalar_compile_list(Scope *scope, Node *const *nodes, size_t count);
Typed scalar_call(const Scope *scope, const void *part, ExprOp op, SqlType type,
                  const Typed *arguments, int count);

/* In operators.c. */
Typed scalar_operator(Scope *scope, const PgQuery__AExpr *written);
Typed scalar_compare(const Scope *scope, ExprOp op, Typed left, Typed right);

typedef VECTOR(Typed) TypedList;

/* Adds the elements of a list, of ARRAY[...] or of '{1,2}', which may be cast to an array type. */
bool scalar_add_elements(Scope *scope, const Node *list, TypedList *values);

/* In ranks.c: text gets its rank, so that it can be compared. Any other value stays as it is. */
Typed scalar_ranked(const Scope *scope, Typed value);

/* typed_unify, for values that are to be compared. */
SqlType scalar_unify(const Scope *scope, Typed *values, int count);

/* In rows.c. The left side is a row. */
Typed scalar_compare_rows(Scope *scope, ExprOp op, const PgQuery__AExpr *written);
Typed scalar_row_in_list(Scope *scope, const PgQuery__AExpr *written);

/*
 * In stand_ins.c: a constant in place of `what`, which a server computes from the operands, with a
 * note or an error as its use calls for.
 */
Typed scalar_stand_in(const Scope *scope, const void *part, const char *what, SqlType type,
                      const Typed *operands, int count);

/* The same with a value of the caller's in place of the constant. */
Typed scalar_standing_in(const Scope *scope, const char *what, Typed value, const Typed *operands,
                         int count);

#define MATCH_OF_TEXT "a match of text"
#define CONTAINMENT "a test of what a document or array holds"

/* Refuses a SQL_STAND_IN whose value turns out to be needed. */
void scalar_refuse_stand_in(Reporter *reporter, Place place, const char *what);

/* A condition in which each test that is not computed passes the planner's default share of rows.
 */
const Expr *scalar_condition(Scope *scope, const Node *node);

/* Returns false if the function is not one of those that have a stand-in. */
bool scalar_call_stand_in(Scope *scope, const PgQuery__FuncCall *call, const char *name,
                          Typed *result);

/* In aggregates.c. Returns false unless it is an aggregate or a window function. */
bool scalar_call_aggregate(Scope *scope, const PgQuery__FuncCall *call, const char *name,
                           Typed *result);

/* In functions.c. */
Typed scalar_function(Scope *scope, const PgQuery__FuncCall *call);
Typed scalar_server(const Scope *scope, const void *part, ServerFunction function, SqlType type,
                    const Expr *argument);

/* Adds a call of generate_series to the query's FROM, or in the set-up makes it its series. */
Typed scalar_series(Scope *scope, const PgQuery__FuncCall *call);
