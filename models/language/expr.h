/*
 * Expressions, compiled once and evaluated for every transaction: those of pgbench's \set and \if,
 * and the scalar ones of SQL. Both languages share the tree; where they differ they use different
 * operators.
 */
#pragma once

#include "models/language/value.h"
#include "sim/arena.h"
#include "sim/error.h"
#include "sim/random.h"

typedef struct Expr Expr;
typedef struct ExprContext ExprContext;

/* The wall clock at simulated time 0, and during the set-up: the start of 2025, in UTC. */
#define CLOCK_ORIGIN_UNIX_US (INT64_C(1735689600) * 1000000)

/* Functions whose answer, or effect, is the server's. */
typedef enum ServerFunction {
    SERVER_CLOCK,             /* clock_timestamp(): microseconds since the Unix epoch */
    SERVER_STATEMENT_START,   /* statement_timestamp() */
    SERVER_TRANSACTION_START, /* now(), CURRENT_TIMESTAMP */
    SERVER_XID,               /* txid_current() */
    SERVER_BACKEND_PID,       /* pg_backend_pid() */
    SERVER_SLEEP,             /* pg_sleep(); the argument is seconds, as a double */
    SERVER_NEXTVAL,           /* the argument is the sequence's name, as text */
} ServerFunction;

/* The rows whose columns an expression can read: its table's, and ON CONFLICT's EXCLUDED. */
typedef enum Input { INPUT_TABLE, INPUT_EXCLUDED, MAX_INPUTS } Input;

struct ExprContext {
    const Value *variables; /* the client's, by slot */
    Random *random;
    int64_t series; /* generate_series' current value */

    /* By Input: the current rows, each as its kept columns (see schema.h). */
    const int64_t *const *rows;
    const Value *aggregates; /* the results of Statement.aggregates */

    /* Simulated time may pass in this call. It reports a fault as expr_evaluate does. */
    Value (*call_server)(ExprContext *context, ServerFunction function, Value argument);

    /* The first fault (overflow, division by zero, an unset variable) sets error->kind. */
    Error *error;
};

/* Returns null after a fault. */
Value expr_evaluate(const Expr *expr, ExprContext *context);
