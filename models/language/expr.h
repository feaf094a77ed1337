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

/* A month within an interval. The odd microsecond tells it from thirty days. */
#define MONTH_US (INT64_C(30) * 86400 * 1000000 + 1)

/* The rank of uuidv7() then. It leaves room for 18 years before. */
#define UUID_V7_ORIGIN (INT64_C(1) << 59)

/* Functions whose answer, or effect, is the server's. */
typedef enum ServerFunction {
    SERVER_CLOCK,             /* clock_timestamp(): microseconds since the Unix epoch */
    SERVER_STATEMENT_START,   /* statement_timestamp() */
    SERVER_TRANSACTION_START, /* now(), CURRENT_TIMESTAMP */
    SERVER_XID,               /* txid_current() */
    SERVER_BACKEND_PID,       /* pg_backend_pid() */
    SERVER_BACKEND_SLOT,      /* a number that no other client's backend has, to name its temporary
                                 tables */
    SERVER_SLEEP,             /* pg_sleep(); the argument is seconds, as a double */
    SERVER_NEXTVAL,           /* the argument is the sequence's name, as text */
    SERVER_UUID_CLOCK,        /* for uuidv7(): nanoseconds since that start, never the same twice */
} ServerFunction;

/* The sources of rows that an expression can read (see query.h). A lone table is the first. */
enum { INPUT_TABLE, MAX_INPUTS = 64 };

typedef uint64_t InputSet;

static inline InputSet input_bit(int input)
{
    return (InputSet)1 << input;
}

/* Removes the lowest member, and returns it. */
static inline int input_set_take(InputSet *set)
{
    int input = __builtin_ctzll(*set);
    *set &= *set - 1;
    return input;
}

typedef VECTOR(const Expr *) ExprList;

struct ExprContext {
    const Value *variables; /* the client's, by slot */
    Random *random;
    int64_t series; /* the current value of a series that loads rows, in COPY or the set-up */

    /* By input: its current row (see RangeKind), or NULL where an outer join found none. */
    const int64_t *const *rows;

    /* Simulated time may pass in these calls. They report a fault as expr_evaluate does. */
    Value (*call_server)(ExprContext *context, ServerFunction function, Value argument);
    Value (*call_executor)(const Expr *expr, ExprContext *context);

    /* The first fault (overflow, division by zero, an unset variable) sets error->kind. */
    Error *error;
    const char *sqlstate; /* of that fault */
};

typedef enum ExprOp {
    /* These have constructors of their own. */
    EXPR_CONSTANT,
    EXPR_VARIABLE,
    EXPR_COLUMN,
    EXPR_FIELD,
    EXPR_HAS_ROW, /* true, or null where an outer join found no row of its input */
    EXPR_SERIES,
    EXPR_SERVER,
    EXPR_SUBLINK, /* the executor evaluates these two */
    EXPR_ROUTINE, /* a call of a user's function */

    /* Both languages: pairs of a condition and its result, then the result of ELSE. */
    EXPR_CASE,

    /* pgbench's operators and functions. */
    BENCH_ADD,
    BENCH_SUBTRACT,
    BENCH_MULTIPLY,
    BENCH_DIVIDE,
    BENCH_MODULO,
    BENCH_EQUAL,
    BENCH_NOT_EQUAL,
    BENCH_LESS,
    BENCH_LESS_EQUAL,
    BENCH_BIT_AND,
    BENCH_BIT_OR,
    BENCH_BIT_XOR,
    BENCH_SHIFT_LEFT,
    BENCH_SHIFT_RIGHT,
    BENCH_AND,
    BENCH_OR,
    BENCH_NOT,
    BENCH_IS,
    BENCH_ABS,
    BENCH_DEBUG,
    BENCH_DOUBLE,
    BENCH_INT,
    BENCH_EXP,
    BENCH_LN,
    BENCH_SQRT,
    BENCH_POWER,
    BENCH_LEAST,
    BENCH_GREATEST,
    BENCH_HASH_MURMUR2, /* the reader supplies the seed of these three if the script does not */
    BENCH_HASH_FNV1A,
    BENCH_PERMUTE,
    BENCH_RANDOM,
    BENCH_RANDOM_EXPONENTIAL,
    BENCH_RANDOM_GAUSSIAN,
    BENCH_RANDOM_ZIPFIAN,
    BENCH_SLEEP_COUNT, /* \sleep's reading of a variable: an integer from 0 to INT32_MAX */

    /*
     * SQL's. They go by the kinds of the values: two integers give an integer (64 bits wide), and
     * a double stands for numeric too. They take the arguments of the SQL of the same name.
     */
    SQL_ADD,
    SQL_SUBTRACT,
    SQL_MULTIPLY,
    SQL_DIVIDE,
    SQL_MODULO,
    SQL_NEGATE,
    SQL_BIT_AND,
    SQL_BIT_OR,
    SQL_BIT_XOR,
    SQL_SHIFT_LEFT,
    SQL_SHIFT_RIGHT,
    SQL_EQUAL, /* text must be ranked */
    SQL_NOT_EQUAL,
    SQL_LESS,
    SQL_LESS_EQUAL,
    SQL_GREATER,
    SQL_GREATER_EQUAL,
    SQL_IS_DISTINCT,
    SQL_AND, /* any number of arguments, as OR */
    SQL_OR,
    SQL_NOT,
    SQL_IS_NULL,
    SQL_IN, /* the value, then the list */
    SQL_COALESCE,
    SQL_NULLIF,
    SQL_LEAST,
    SQL_GREATEST,
    SQL_TO_INT, /* rounds; text faults */
    SQL_TO_DOUBLE,
    SQL_TO_BOOL,
    SQL_TO_TEXT, /* a time comes with a pattern, as for to_char */
    SQL_TO_UUID,
    SQL_TO_CHAR, /* the pattern is a constant that expr_spell.c can follow */
    SQL_FLOOR,
    SQL_CEIL,
    SQL_ROUND, /* with or without a number of digits, as trunc */
    SQL_TRUNC,
    SQL_ABS,
    SQL_POWER,
    SQL_SQRT,
    SQL_LN,
    SQL_EXP,
    SQL_RANDOM,          /* no arguments, or two bounds */
    SQL_CONCAT,          /* ||, of any number of values of any kind; a null gives null */
    SQL_CONCAT_NOT_NULL, /* concat(), which skips nulls */
    SQL_MD5,
    SQL_TO_HEX,
    SQL_REPEAT,
    SQL_LPAD, /* with or without the filling, as rpad */
    SQL_RPAD,
    SQL_LEFT,
    SQL_RIGHT,
    SQL_SUBSTR, /* with or without the count */
    SQL_LENGTH,
    SQL_UPPER,
    SQL_LOWER,
    SQL_RANDOM_UUID, /* text, 36 bytes wide */
    SQL_UUID_V7,     /* the same, of a time in nanoseconds; it is ranked already, by that time */
    SQL_DRAWN,       /* its first argument, with the draws of a loaded column (2nd) and row (3rd) */
    SQL_STAND_IN,    /* its first argument, in place of what a server computes from the others */
    /*
     * A condition that is not computed, and holds for a share of the rows: that share, a stand-in
     * for the condition, and the values by which it is drawn, so that they always fare the same.
     */
    SQL_CHANCE,
    SQL_ELEMENT,    /* of the arguments after the first, the one that it counts to, from 1 */
    SQL_LISTED,     /* the same, from 0, of the integers that its second argument has `prepared` */
    SQL_ADD_MONTHS, /* adds an interval to a time, and its months by the calendar */
    SQL_RANK,       /* these two have constructors of their own */
    SQL_UNRANK,

    EXPR_OP_COUNT,
} ExprOp;

typedef Value ExprEvaluator(const Expr *expr, ExprContext *context);

/* Evaluation recurses on a coroutine's small stack, so readers refuse a deeper tree. */
enum { MAX_EXPR_DEPTH = 100 };

struct Expr {
    ExprEvaluator *evaluate;
    ExprOp op;
    int position;         /* a variable's slot, a column's kept position, or a field's position */
    int input;            /* of a column or field */
    int column;           /* a column's position among all those of its table */
    InputSet inputs;      /* that it reads, with its arguments and subqueries */
    bool executes;        /* it has a sublink, or calls a routine */
    Value constant;       /* of EXPR_CONSTANT */
    const char *spelling; /* of constant text that is not ranked */
    int argument_count;
    int depth;       /* 0 for a leaf */
    int descendants; /* up to INT32_MAX; one that is shared counts each time it is reached */
    const Expr **arguments;
    Value (*apply)(const Expr *expr, ExprContext *context, const Value *values); /* or NULL */
    const void *prepared; /* what its evaluator has worked out from constant arguments */
    ColumnKind column_kind;
    int text_width;     /* typical of a text column, whose datums have none */
    int width_position; /* of the word that has its true width, or -1 */
    ServerFunction server_function;
    const char *name; /* of a variable, or of what a stand-in is for, in messages */
    Place place;      /* where its faults are reported */
};

/* Returns null after a fault. */
static inline Value expr_evaluate(const Expr *expr, ExprContext *context)
{
    Value value = expr->evaluate(expr, context);
    /* IS NULL and its kin turn the null of a fault into a value. */
    return unlikely(context->error->kind) ? value_null() : value;
}
