/* What the files that implement operators share. An operator is one row in one of their tables. */
#pragma once

#include "models/language/expr.h"

#include <limits.h>

enum { MAX_APPLIED_ARGUMENTS = 3, ANY_NUMBER = INT_MAX };

/* It has either `apply` or `evaluate`. */
typedef struct ExprOperator {
    int fewest, most; /* arguments */

    /* Gets the arguments' values, none of them null: a null argument makes the result null. */
    Value (*apply)(const Expr *expr, ExprContext *context, const Value *values);

    /* Evaluates the arguments itself. */
    ExprEvaluator *evaluate;

    bool draws; /* from the random stream */

    /* May give this very node a faster evaluator. */
    void (*specialise)(Arena *arena, Expr *expr);
} ExprOperator;

/* Each has only its own rows filled in. */
extern const ExprOperator expr_pgbench_operators[EXPR_OP_COUNT];
extern const ExprOperator expr_sql_operators[EXPR_OP_COUNT];
extern const ExprOperator expr_text_operators[EXPR_OP_COUNT];

static inline Value expr_argument(const Expr *expr, int index, ExprContext *context)
{
    const Expr *argument = expr->arguments[index];
    return argument->op == EXPR_CONSTANT ? argument->constant
                                         : argument->evaluate(argument, context);
}

/* Records the fault, unless there was one before, and returns null. */
Value expr_fault(const Expr *expr, ExprContext *context, const char *format, ...) PRINTF_LIKE(3, 4)
    __attribute__((cold));

/*
 * Both languages compute alike once the operands are integers. ExprOp lists the five arithmetic
 * operators of each in this order, and the five bitwise ones.
 */
typedef enum IntegerOp {
    INTEGER_ADD,
    INTEGER_SUBTRACT,
    INTEGER_MULTIPLY,
    INTEGER_DIVIDE,
    INTEGER_MODULO,
    INTEGER_BIT_AND,
    INTEGER_BIT_OR,
    INTEGER_BIT_XOR,
    INTEGER_SHIFT_LEFT,
    INTEGER_SHIFT_RIGHT,
} IntegerOp;

Value expr_integer_operation(const Expr *expr, ExprContext *context, IntegerOp op, int64_t left,
                             int64_t right);

/* `op` is at most INTEGER_MODULO. */
double expr_double_operation(IntegerOp op, double left, double right);

/* `whole` has no fraction. Faults if it is out of range. */
Value expr_double_to_int(const Expr *expr, ExprContext *context, double whole);

Value expr_divided_by_zero(const Expr *expr, ExprContext *context);

/* ---- Text ---- */

enum { MD5_WIDTH = 32, UUID_WIDTH = 36 };

/* A count or a position, kept small enough that sums and products of two cannot overflow. */
int64_t expr_text_count(Value value);

typedef struct TextPart {
    int64_t start, end; /* counted from 0 */
} TextPart;

/* What left(), right() or substr() takes from text of that width. It does not read values[0]. */
TextPart expr_text_cut(const Expr *expr, ExprContext *context, int64_t width, const Value *values);

/* The stream that an SQL_DRAWN gives its argument. */
Random expr_fixed_draws(const Expr *drawn, ExprContext *context);

/* The argument that an SQL_ELEMENT picks; NULL if its number is beyond them. */
const Expr *expr_element(const Expr *expr, ExprContext *context);

/* In expr_spell.c: SQL_RANK, SQL_UNRANK, and a value with a pattern. */
ExprEvaluator expr_evaluate_rank, expr_evaluate_unrank, expr_evaluate_format;
