/*
 * The nodes of an expression, for the readers that build them. The simulator needs only expr.h.
 *
 * Each node carries the function that evaluates it, chosen when it is built. A call whose arguments
 * are all constants becomes a constant, unless it draws a random number or faults: a fault is
 * raised only if the node is reached while running.
 */
#pragma once

#include "models/language/schema.h"
#include "models/language/text_order.h"

typedef enum ExprOp {
    /* These have constructors of their own. */
    EXPR_CONSTANT,
    EXPR_VARIABLE,
    EXPR_COLUMN,
    EXPR_EXCLUDED,
    EXPR_SERIES,
    EXPR_AGGREGATE,
    EXPR_SERVER,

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
    SQL_RANK,        /* these two have constructors of their own */
    SQL_UNRANK,

    EXPR_OP_COUNT,
} ExprOp;

typedef Value ExprEvaluator(const Expr *expr, ExprContext *context);

/* Evaluation recurses on a coroutine's small stack, so readers refuse a deeper tree. */
enum { MAX_EXPR_DEPTH = 100 };

struct Expr {
    ExprEvaluator *evaluate;
    ExprOp op;
    int position;         /* a variable's slot, a column's kept position, or an aggregate's index */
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
    const char *name; /* a variable's, for messages */
    Place place;      /* where its faults are reported */
};

const Expr *expr_constant(Arena *arena, Value value);

/* A constant that keeps a copy of its characters. */
const Expr *expr_text(Arena *arena, const char *chars, size_t length);

/*
 * Text with its rank in that order, which need not be built yet. Returns NULL if the argument needs
 * no ranking: a null, a column, or text that is ranked already.
 */
Expr *expr_rank(Arena *arena, const TextOrder *order, const Expr *text);

/* A variable's value, with the hash in place of the rank if it is text, as a Name needs. */
const Expr *expr_unrank(Arena *arena, const TextOrder *order, const Expr *variable);

/* The characters of text that is made from no ranked text. Returns false for a null. */
bool expr_spell(const Expr *expr, ExprContext *context, Spelling *text);

/* Faults while the variable is unset. `name` must outlive the node. */
const Expr *expr_variable(Arena *arena, Place place, int slot, const char *name);

/*
 * `op` is EXPR_COLUMN or EXPR_EXCLUDED. The node's `position` may be changed until the simulation
 * starts, for no other node copies it.
 */
Expr *expr_column(Arena *arena, ExprOp op, ColumnKind kind, int position);

const Expr *expr_series(Arena *arena);
const Expr *expr_aggregate(Arena *arena, int index);

/* `argument` may be NULL. If it is given and its value is null, so is the result. */
const Expr *expr_server(Arena *arena, Place place, ServerFunction function, const Expr *argument);

/* Whether `op`, which is EXPR_CASE or later, can be called with so many arguments. */
bool expr_accepts(ExprOp op, int argument_count);

/* expr_accepts must hold. The array is copied. */
const Expr *expr_call(Arena *arena, Place place, ExprOp op, int argument_count,
                      const Expr *const *arguments);

static inline const Expr *expr_unary(Arena *arena, Place place, ExprOp op, const Expr *argument)
{
    return expr_call(arena, place, op, 1, &argument);
}

static inline const Expr *expr_binary(Arena *arena, Place place, ExprOp op, const Expr *left,
                                      const Expr *right)
{
    return expr_call(arena, place, op, 2, (const Expr *[]){left, right});
}

/* Whether any node of the tree has this operator. */
bool expr_contains(const Expr *expr, ExprOp op);

/* Whether it draws a random number or calls the server, so that two evaluations may differ. */
bool expr_is_volatile(const Expr *expr);
