/* SQL's operators and functions on numbers and booleans, with its three-valued logic. */
#include "models/language/expr_operator.h"
#include "models/language/expr_tree.h"

#include <math.h>

/* False after a fault. */
static bool check_numbers(const Expr *expr, ExprContext *context, const Value *values)
{
    for (int i = 0; i < expr->argument_count; i++) {
        if (unlikely(values[i].kind == VALUE_TEXT)) {
            expr_fault(expr, context,
                       "text is used as a number, but only its width is simulated; keep the "
                       "value in a numeric column or variable");
            return false;
        }
    }
    return true;
}

static Value finite_double(const Expr *expr, ExprContext *context, double real)
{
    if (likely(isfinite(real)))
        return value_double(real);
    return expr_fault(expr, context, "the result is out of range or undefined; check the operands");
}

static Value rounded_to_int(const Expr *expr, ExprContext *context, Value value)
{
    if (value.kind == VALUE_DOUBLE)
        return expr_double_to_int(expr, context, round(value.real));
    return value_int(value.integer);
}

static Value apply_arithmetic(const Expr *expr, ExprContext *context, const Value *values)
{
    IntegerOp op = INTEGER_ADD + (expr->op - SQL_ADD);
    if (likely(values[0].kind == VALUE_INT && values[1].kind == VALUE_INT))
        return expr_integer_operation(expr, context, op, values[0].integer, values[1].integer);
    if (!check_numbers(expr, context, values))
        return value_null();

    double right = value_as_double(values[1]);
    if (op >= INTEGER_DIVIDE && right == 0)
        return expr_divided_by_zero(expr, context);
    return finite_double(expr, context,
                         expr_double_operation(op, value_as_double(values[0]), right));
}

static Value apply_bitwise(const Expr *expr, ExprContext *context, const Value *values)
{
    if (!check_numbers(expr, context, values))
        return value_null();
    return expr_integer_operation(expr, context, INTEGER_BIT_AND + (expr->op - SQL_BIT_AND),
                                  rounded_to_int(expr, context, values[0]).integer,
                                  rounded_to_int(expr, context, values[1]).integer);
}

/* Negation and abs(). */
static Value apply_sign(const Expr *expr, ExprContext *context, const Value *values)
{
    if (!check_numbers(expr, context, values))
        return value_null();
    if (expr->op == SQL_ABS && value_as_double(values[0]) >= 0)
        return values[0];
    if (values[0].kind == VALUE_DOUBLE)
        return value_double(-values[0].real);
    return expr_integer_operation(expr, context, INTEGER_SUBTRACT, 0, values[0].integer);
}

/* A sequential scan does this for every row, so it spares itself the call of an `apply`. */
static Value evaluate_comparison(const Expr *expr, ExprContext *context)
{
    Value left = expr_argument(expr, 0, context);
    Value right = expr_argument(expr, 1, context);
    if (left.kind == VALUE_NULL || right.kind == VALUE_NULL)
        return value_null();
    return value_bool(expr_comparison_holds(expr->op, value_compare(left, right)));
}

static bool are_distinct(Value left, Value right)
{
    if (left.kind == VALUE_NULL || right.kind == VALUE_NULL)
        return left.kind != right.kind;
    return value_compare(left, right) != 0;
}

static Value evaluate_is_distinct(const Expr *expr, ExprContext *context)
{
    Value left = expr_argument(expr, 0, context);
    return value_bool(are_distinct(left, expr_argument(expr, 1, context)));
}

static Value evaluate_nullif(const Expr *expr, ExprContext *context)
{
    Value left = expr_argument(expr, 0, context);
    return are_distinct(left, expr_argument(expr, 1, context)) ? left : value_null();
}

static Value evaluate_and_or(const Expr *expr, ExprContext *context)
{
    bool deciding = expr->op == SQL_OR;
    Value result = value_bool(!deciding);
    for (int i = 0; i < expr->argument_count; i++) {
        Value value = expr_argument(expr, i, context);
        if (value.kind == VALUE_NULL)
            result = value;
        else if (value_is_true(value) == deciding)
            return value_bool(deciding);
    }
    return result;
}

static Value evaluate_is_null(const Expr *expr, ExprContext *context)
{
    return value_bool(expr_argument(expr, 0, context).kind == VALUE_NULL);
}

static Value evaluate_in(const Expr *expr, ExprContext *context)
{
    Value wanted = expr_argument(expr, 0, context);
    Value result = value_bool(false);
    for (int i = 1; i < expr->argument_count; i++) {
        Value item = expr_argument(expr, i, context);
        if (wanted.kind == VALUE_NULL || item.kind == VALUE_NULL)
            result = value_null();
        else if (value_compare(wanted, item) == 0)
            return value_bool(true);
    }
    return result;
}

static Value evaluate_coalesce(const Expr *expr, ExprContext *context)
{
    Value value = value_null();
    for (int i = 0; i < expr->argument_count && value.kind == VALUE_NULL; i++)
        value = expr_argument(expr, i, context);
    return value;
}

static Value evaluate_extreme(const Expr *expr, ExprContext *context)
{
    int better = expr->op == SQL_LEAST ? -1 : 1;
    Value best = value_null();
    for (int i = 0; i < expr->argument_count; i++) {
        Value next = expr_argument(expr, i, context);
        if (next.kind != VALUE_NULL &&
            (best.kind == VALUE_NULL || value_compare(next, best) == better))
            best = next;
    }
    return best;
}

/* NOT and the casts. */
static Value apply_conversion(const Expr *expr, ExprContext *context, const Value *values)
{
    if (!check_numbers(expr, context, values))
        return value_null();
    if (expr->op == SQL_TO_INT)
        return rounded_to_int(expr, context, values[0]);
    if (expr->op == SQL_TO_DOUBLE)
        return value_double(value_as_double(values[0]));
    return value_bool(value_is_true(values[0]) != (expr->op == SQL_NOT));
}

static double real_function(ExprOp op, double first, double second)
{
    switch (op) {
    case SQL_FLOOR:
        return floor(first);
    case SQL_CEIL:
        return ceil(first);
    case SQL_ROUND:
    case SQL_TRUNC: {
        double scale = second ? pow(10, second) : 1;
        return (op == SQL_ROUND ? round(first * scale) : trunc(first * scale)) / scale;
    }
    case SQL_POWER:
        return pow(first, second);
    case SQL_SQRT:
        return sqrt(first);
    case SQL_LN:
        return log(first);
    default:
        return exp(first);
    }
}

static Value apply_real_function(const Expr *expr, ExprContext *context, const Value *values)
{
    if (!check_numbers(expr, context, values))
        return value_null();
    double second = expr->argument_count > 1 ? value_as_double(values[1]) : 0;
    return finite_double(expr, context,
                         real_function(expr->op, value_as_double(values[0]), second));
}

static Value apply_random(const Expr *expr, ExprContext *context, const Value *values)
{
    if (!expr->argument_count)
        return value_double(random_unit(context->random));
    if (!check_numbers(expr, context, values))
        return value_null();
    if (value_compare(values[0], values[1]) > 0)
        return expr_fault(expr, context, "random's range is empty; give the lower bound first");

    if (values[0].kind == VALUE_INT && values[1].kind == VALUE_INT) {
        uint64_t low = (uint64_t)values[0].integer;
        uint64_t count = (uint64_t)values[1].integer - low + 1; /* 0 for all 2^64 */
        return value_int((int64_t)(count ? low + random_below(context->random, count)
                                         : random_bits(context->random)));
    }
    double low = value_as_double(values[0]);
    return value_double(low + (value_as_double(values[1]) - low) * random_unit(context->random));
}

/* What is not computed still runs its subqueries. */
static Value evaluate_stand_in(const Expr *expr, ExprContext *context)
{
    for (int i = 1; i < expr->argument_count; i++)
        if (expr->arguments[i]->executes)
            expr_argument(expr, i, context);
    return expr_argument(expr, 0, context);
}

static Value evaluate_chance(const Expr *expr, ExprContext *context)
{
    uint64_t hash = 0;

    expr_argument(expr, 1, context);
    for (int i = 2; i < expr->argument_count; i++)
        hash = value_hash(hash, expr_argument(expr, i, context));
    return value_bool((double)hash < 0x1p64 * expr->arguments[0]->constant.real);
}

const ExprOperator expr_sql_operators[EXPR_OP_COUNT] = {
    [SQL_ADD] = {2, 2, .apply = apply_arithmetic},
    [SQL_SUBTRACT] = {2, 2, .apply = apply_arithmetic},
    [SQL_MULTIPLY] = {2, 2, .apply = apply_arithmetic},
    [SQL_DIVIDE] = {2, 2, .apply = apply_arithmetic},
    [SQL_MODULO] = {2, 2, .apply = apply_arithmetic},
    [SQL_NEGATE] = {1, 1, .apply = apply_sign},
    [SQL_BIT_AND] = {2, 2, .apply = apply_bitwise},
    [SQL_BIT_OR] = {2, 2, .apply = apply_bitwise},
    [SQL_BIT_XOR] = {2, 2, .apply = apply_bitwise},
    [SQL_SHIFT_LEFT] = {2, 2, .apply = apply_bitwise},
    [SQL_SHIFT_RIGHT] = {2, 2, .apply = apply_bitwise},
    [SQL_EQUAL] = {2, 2, .evaluate = evaluate_comparison},
    [SQL_NOT_EQUAL] = {2, 2, .evaluate = evaluate_comparison},
    [SQL_LESS] = {2, 2, .evaluate = evaluate_comparison},
    [SQL_LESS_EQUAL] = {2, 2, .evaluate = evaluate_comparison},
    [SQL_GREATER] = {2, 2, .evaluate = evaluate_comparison},
    [SQL_GREATER_EQUAL] = {2, 2, .evaluate = evaluate_comparison},
    [SQL_IS_DISTINCT] = {2, 2, .evaluate = evaluate_is_distinct},
    [SQL_AND] = {0, ANY_NUMBER, .evaluate = evaluate_and_or},
    [SQL_OR] = {0, ANY_NUMBER, .evaluate = evaluate_and_or},
    [SQL_NOT] = {1, 1, .apply = apply_conversion},
    [SQL_IS_NULL] = {1, 1, .evaluate = evaluate_is_null},
    [SQL_IN] = {1, ANY_NUMBER, .evaluate = evaluate_in},
    [SQL_COALESCE] = {1, ANY_NUMBER, .evaluate = evaluate_coalesce},
    [SQL_NULLIF] = {2, 2, .evaluate = evaluate_nullif},
    [SQL_LEAST] = {1, ANY_NUMBER, .evaluate = evaluate_extreme},
    [SQL_GREATEST] = {1, ANY_NUMBER, .evaluate = evaluate_extreme},
    [SQL_TO_INT] = {1, 1, .apply = apply_conversion},
    [SQL_TO_DOUBLE] = {1, 1, .apply = apply_conversion},
    [SQL_TO_BOOL] = {1, 1, .apply = apply_conversion},
    [SQL_FLOOR] = {1, 1, .apply = apply_real_function},
    [SQL_CEIL] = {1, 1, .apply = apply_real_function},
    [SQL_ROUND] = {1, 2, .apply = apply_real_function},
    [SQL_TRUNC] = {1, 2, .apply = apply_real_function},
    [SQL_ABS] = {1, 1, .apply = apply_sign},
    [SQL_POWER] = {2, 2, .apply = apply_real_function},
    [SQL_SQRT] = {1, 1, .apply = apply_real_function},
    [SQL_LN] = {1, 1, .apply = apply_real_function},
    [SQL_EXP] = {1, 1, .apply = apply_real_function},
    [SQL_STAND_IN] = {1, ANY_NUMBER, .evaluate = evaluate_stand_in},
    [SQL_CHANCE] = {2, ANY_NUMBER, .evaluate = evaluate_chance},
    [SQL_RANDOM] = {0, 2, .apply = apply_random, .draws = true},
};
