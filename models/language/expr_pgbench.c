/*
 * The operators and functions of pgbench's \set and \if (evalFunc in pgbench.c).
 *
 * An integer becomes a double beside a double, and a double is rounded where an integer is needed.
 * A boolean is never a number, nor a number a boolean, except as the condition of CASE or \if.
 */
#include "models/language/expr_operator.h"
#include "models/language/hashes.h"
#include "sim/samplers.h"

#include <math.h>

#define MIN_GAUSSIAN_PARAMETER 2.0
#define MIN_ZIPFIAN_PARAMETER 1.001
#define MAX_ZIPFIAN_PARAMETER 1000.0

enum { MAX_FUNCTION_ARGUMENTS = 16 };

static bool is_number(Value value)
{
    return value.kind == VALUE_INT || value.kind == VALUE_DOUBLE;
}

static bool check_number(const Expr *expr, ExprContext *context, Value value)
{
    if (likely(is_number(value)))
        return true;
    if (value.kind == VALUE_BOOL)
        expr_fault(expr, context,
                   "a boolean stands where a number is needed; write CASE WHEN ... THEN 1 ELSE 0 "
                   "END");
    else
        expr_fault(expr, context, "text stands where a number is needed; use text only in SQL");
    return false;
}

static inline bool to_int(const Expr *expr, ExprContext *context, Value value, int64_t *integer)
{
    if (unlikely(value.kind != VALUE_INT) && check_number(expr, context, value))
        value = expr_double_to_int(expr, context, rint(value.real));
    *integer = value.integer;
    return value.kind == VALUE_INT;
}

/* Gives a boolean or null. */
static Value logical_argument(const Expr *expr, int index, ExprContext *context)
{
    Value value = expr_argument(expr, index, context);
    if (likely(value.kind == VALUE_BOOL || value.kind == VALUE_NULL))
        return value;
    return expr_fault(expr, context, "AND, OR and NOT need booleans; write a comparison, x <> 0");
}

static Value apply_to_integers(const Expr *expr, ExprContext *context, const Value *values)
{
    int64_t left, right;
    if (!to_int(expr, context, values[0], &left) || !to_int(expr, context, values[1], &right))
        return value_null();
    IntegerOp op = expr->op >= BENCH_BIT_AND ? INTEGER_BIT_AND + (expr->op - BENCH_BIT_AND)
                                             : INTEGER_ADD + (expr->op - BENCH_ADD);
    return expr_integer_operation(expr, context, op, left, right);
}

static Value evaluate_arithmetic(const Expr *expr, ExprContext *context)
{
    IntegerOp op = INTEGER_ADD + (expr->op - BENCH_ADD);
    Value left = expr_argument(expr, 0, context);
    Value right = expr_argument(expr, 1, context);
    if (likely(left.kind == VALUE_INT && right.kind == VALUE_INT))
        return expr_integer_operation(expr, context, op, left.integer, right.integer);

    if (left.kind == VALUE_NULL || right.kind == VALUE_NULL || !check_number(expr, context, left) ||
        !check_number(expr, context, right))
        return value_null();
    return value_double(expr_double_operation(op, value_as_double(left), value_as_double(right)));
}

static Value apply_comparison(const Expr *expr, ExprContext *context, const Value *values)
{
    Value left = values[0], right = values[1];
    if (!check_number(expr, context, left) || !check_number(expr, context, right))
        return value_null();

    bool integers = left.kind == VALUE_INT && right.kind == VALUE_INT;
    bool equal =
        integers ? left.integer == right.integer : value_as_double(left) == value_as_double(right);
    bool less =
        integers ? left.integer < right.integer : value_as_double(left) < value_as_double(right);
    switch (expr->op) {
    case BENCH_EQUAL:
        return value_bool(equal);
    case BENCH_NOT_EQUAL:
        return value_bool(!equal);
    case BENCH_LESS:
        return value_bool(less);
    default:
        return value_bool(less || equal);
    }
}

/* Unlike SQL's: a null on the left decides the result. */
static Value evaluate_and_or(const Expr *expr, ExprContext *context)
{
    Value left = logical_argument(expr, 0, context);
    if (left.kind == VALUE_NULL || left.integer == (expr->op == BENCH_OR))
        return left;
    return logical_argument(expr, 1, context);
}

static Value evaluate_not(const Expr *expr, ExprContext *context)
{
    Value value = logical_argument(expr, 0, context);
    return value.kind == VALUE_NULL ? value : value_bool(!value.integer);
}

static Value evaluate_is(const Expr *expr, ExprContext *context)
{
    Value left = expr_argument(expr, 0, context);
    Value right = expr_argument(expr, 1, context);
    return value_bool(left.kind == right.kind && left.integer == right.integer);
}

static Value evaluate_debug(const Expr *expr, ExprContext *context)
{
    return expr_argument(expr, 0, context);
}

static Value apply_abs(const Expr *expr, ExprContext *context, const Value *values)
{
    if (!check_number(expr, context, values[0]))
        return value_null();
    if (values[0].kind == VALUE_DOUBLE)
        return value_double(fabs(values[0].real));
    /* As in pgbench, the lowest integer is its own absolute value. */
    int64_t integer = values[0].integer;
    return value_int(integer < 0 && integer != INT64_MIN ? -integer : integer);
}

static Value apply_int(const Expr *expr, ExprContext *context, const Value *values)
{
    int64_t integer;
    return to_int(expr, context, values[0], &integer) ? value_int(integer) : value_null();
}

static Value apply_real_function(const Expr *expr, ExprContext *context, const Value *values)
{
    for (int i = 0; i < expr->argument_count; i++)
        if (!check_number(expr, context, values[i]))
            return value_null();

    double real = value_as_double(values[0]);
    switch (expr->op) {
    case BENCH_EXP:
        return value_double(exp(real));
    case BENCH_LN:
        return value_double(log(real));
    case BENCH_SQRT:
        return value_double(sqrt(real));
    case BENCH_POWER:
        return value_double(pow(real, value_as_double(values[1])));
    default:
        return value_double(real);
    }
}

static Value evaluate_extreme(const Expr *expr, ExprContext *context)
{
    bool least = expr->op == BENCH_LEAST;
    Value best = expr_argument(expr, 0, context);
    for (int i = 1; i < expr->argument_count; i++) {
        Value next = expr_argument(expr, i, context);
        if (best.kind == VALUE_NULL || next.kind == VALUE_NULL ||
            !check_number(expr, context, best) || !check_number(expr, context, next)) {
            best = value_null();
        } else if (best.kind == VALUE_INT && next.kind == VALUE_INT) {
            best.integer =
                least ? smaller(best.integer, next.integer) : larger(best.integer, next.integer);
        } else {
            double old = value_as_double(best), new = value_as_double(next);
            best = value_double((least ? old < new : old > new) ? old : new);
        }
    }
    return best.kind == VALUE_NULL || check_number(expr, context, best) ? best : value_null();
}

static Value apply_hash(const Expr *expr, ExprContext *context, const Value *values)
{
    int64_t value, seed;
    if (!to_int(expr, context, values[0], &value) || !to_int(expr, context, values[1], &seed))
        return value_null();
    return value_int(expr->op == BENCH_HASH_FNV1A ? pgbench_hash_fnv1a(value, seed)
                                                  : pgbench_hash_murmur2(value, seed));
}

static Value apply_permute(const Expr *expr, ExprContext *context, const Value *values)
{
    int64_t value, size, seed;
    if (!to_int(expr, context, values[0], &value) || !to_int(expr, context, values[1], &size) ||
        !to_int(expr, context, values[2], &seed))
        return value_null();
    if (size <= 0)
        return expr_fault(expr, context, "permute's size is %lld; give one greater than zero",
                          (long long)size);
    return value_int(pgbench_permute(value, size, seed));
}

/* How many integers lie from `low` to `high`; 0 if there are none, or too many to count. */
static int64_t range_size(int64_t low, int64_t high)
{
    int64_t span;
    if (low > high || __builtin_sub_overflow(high, low, &span) || span == INT64_MAX)
        return 0;
    return span + 1;
}

static bool suits_zipfian(double parameter)
{
    return parameter >= MIN_ZIPFIAN_PARAMETER && parameter <= MAX_ZIPFIAN_PARAMETER;
}

/* The random functions of evalStandardFunc. All but the uniform one take a parameter. */
static Value apply_random(const Expr *expr, ExprContext *context, const Value *values)
{
    int64_t low, high;
    if (!to_int(expr, context, values[0], &low) || !to_int(expr, context, values[1], &high))
        return value_null();

    int64_t count = range_size(low, high);
    if (unlikely(!count))
        return expr_fault(expr, context, "the random range %lld to %lld is %s", (long long)low,
                          (long long)high,
                          low > high ? "empty; give the lower bound first"
                                     : "too large; keep its size within 63 bits");
    if (expr->op == BENCH_RANDOM)
        return value_int(low + (int64_t)random_below(context->random, count));

    if (!check_number(expr, context, values[2]))
        return value_null();
    double parameter = value_as_double(values[2]);
    const char *wanted;
    if (expr->op == BENCH_RANDOM_EXPONENTIAL) {
        if (parameter > 0)
            return value_int(low + sample_bounded_exponential(context->random, count, parameter));
        wanted = "random_exponential needs one greater than zero";
    } else if (expr->op == BENCH_RANDOM_GAUSSIAN) {
        if (parameter >= MIN_GAUSSIAN_PARAMETER)
            return value_int(low + sample_bounded_gaussian(context->random, count, parameter));
        wanted = "random_gaussian needs one of at least 2";
    } else {
        if (suits_zipfian(parameter))
            return value_int(low + sample_zipfian(context->random, count, parameter));
        wanted = "random_zipfian needs one from 1.001 to 1000";
    }
    return expr_fault(expr, context, "the parameter %g is out of range; %s", parameter, wanted);
}

static Value evaluate_sleep_count(const Expr *expr, ExprContext *context)
{
    Value value = expr_argument(expr, 0, context);
    if (!is_number(value) || !(value_as_double(value) <= INT32_MAX))
        return expr_fault(expr, context, "the time to sleep is not valid; give a number up to %d",
                          INT32_MAX);
    return value_int((int64_t)fmax(value_as_double(value), 0));
}

static Value evaluate_fixed_random(const Expr *expr, ExprContext *context)
{
    int64_t low = expr->arguments[0]->constant.integer;
    int64_t high = expr->arguments[1]->constant.integer;
    return value_int(low + (int64_t)random_below(context->random, high - low + 1));
}

static Value evaluate_fixed_zipfian(const Expr *expr, ExprContext *context)
{
    int64_t low = expr->arguments[0]->constant.integer;
    return value_int(low + zipfian_sample(expr->prepared, context->random));
}

/* Nearly every transaction starts with a draw between constant bounds. */
static void specialise_random(Arena *arena, Expr *expr)
{
    Value low = expr->arguments[0]->constant, high = expr->arguments[1]->constant;
    int64_t count = range_size(low.integer, high.integer);
    if (low.kind != VALUE_INT || high.kind != VALUE_INT || !count)
        return;
    if (expr->op == BENCH_RANDOM) {
        expr->evaluate = evaluate_fixed_random;
        return;
    }

    Value parameter = expr->arguments[2]->constant;
    if (is_number(parameter) && suits_zipfian(value_as_double(parameter))) {
        Zipfian *zipfian = ARENA_NEW(arena, Zipfian);
        *zipfian = zipfian_prepare(count, value_as_double(parameter));
        expr->prepared = zipfian;
        expr->evaluate = evaluate_fixed_zipfian;
    }
}

const ExprOperator expr_pgbench_operators[EXPR_OP_COUNT] = {
    [BENCH_ADD] = {2, 2, .evaluate = evaluate_arithmetic},
    [BENCH_SUBTRACT] = {2, 2, .evaluate = evaluate_arithmetic},
    [BENCH_MULTIPLY] = {2, 2, .evaluate = evaluate_arithmetic},
    [BENCH_DIVIDE] = {2, 2, .evaluate = evaluate_arithmetic},
    [BENCH_MODULO] = {2, 2, .apply = apply_to_integers},
    [BENCH_EQUAL] = {2, 2, .apply = apply_comparison},
    [BENCH_NOT_EQUAL] = {2, 2, .apply = apply_comparison},
    [BENCH_LESS] = {2, 2, .apply = apply_comparison},
    [BENCH_LESS_EQUAL] = {2, 2, .apply = apply_comparison},
    [BENCH_BIT_AND] = {2, 2, .apply = apply_to_integers},
    [BENCH_BIT_OR] = {2, 2, .apply = apply_to_integers},
    [BENCH_BIT_XOR] = {2, 2, .apply = apply_to_integers},
    [BENCH_SHIFT_LEFT] = {2, 2, .apply = apply_to_integers},
    [BENCH_SHIFT_RIGHT] = {2, 2, .apply = apply_to_integers},
    [BENCH_AND] = {2, 2, .evaluate = evaluate_and_or},
    [BENCH_OR] = {2, 2, .evaluate = evaluate_and_or},
    [BENCH_NOT] = {1, 1, .evaluate = evaluate_not},
    [BENCH_IS] = {2, 2, .evaluate = evaluate_is},
    [BENCH_ABS] = {1, 1, .apply = apply_abs},
    [BENCH_DEBUG] = {1, 1, .evaluate = evaluate_debug},
    [BENCH_DOUBLE] = {1, 1, .apply = apply_real_function},
    [BENCH_INT] = {1, 1, .apply = apply_int},
    [BENCH_EXP] = {1, 1, .apply = apply_real_function},
    [BENCH_LN] = {1, 1, .apply = apply_real_function},
    [BENCH_SQRT] = {1, 1, .apply = apply_real_function},
    [BENCH_POWER] = {2, 2, .apply = apply_real_function},
    [BENCH_LEAST] = {1, MAX_FUNCTION_ARGUMENTS, .evaluate = evaluate_extreme},
    [BENCH_GREATEST] = {1, MAX_FUNCTION_ARGUMENTS, .evaluate = evaluate_extreme},
    [BENCH_HASH_MURMUR2] = {2, 2, .apply = apply_hash},
    [BENCH_HASH_FNV1A] = {2, 2, .apply = apply_hash},
    [BENCH_PERMUTE] = {3, 3, .apply = apply_permute},
    [BENCH_RANDOM] = {2, 2, .apply = apply_random, .draws = true, .specialise = specialise_random},
    [BENCH_RANDOM_EXPONENTIAL] = {3, 3, .apply = apply_random, .draws = true},
    [BENCH_RANDOM_GAUSSIAN] = {3, 3, .apply = apply_random, .draws = true},
    [BENCH_RANDOM_ZIPFIAN] = {3, 3, .apply = apply_random, .draws = true,
                              .specialise = specialise_random},
    [BENCH_SLEEP_COUNT] = {1, 1, .evaluate = evaluate_sleep_count},
};
