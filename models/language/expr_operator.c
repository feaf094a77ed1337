#include "models/language/expr_operator.h"

#include "models/language/sqlstate.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

Value expr_fault(const Expr *expr, ExprContext *context, const char *format, ...)
{
    if (context->error->kind)
        return value_null();

    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_input(context->error, expr->place, "%s", text);
    context->sqlstate = SQLSTATE_OUT_OF_RANGE;
    return value_null();
}

Value expr_divided_by_zero(const Expr *expr, ExprContext *context)
{
    if (context->error->kind == ERROR_NONE) {
        expr_fault(expr, context, "division by zero; guard the divisor with CASE");
        context->sqlstate = SQLSTATE_DIVISION_BY_ZERO;
    }
    return value_null();
}

Value expr_integer_operation(const Expr *expr, ExprContext *context, IntegerOp op, int64_t left,
                             int64_t right)
{
    int64_t result = 0;
    bool overflow = false;

    switch (op) {
    case INTEGER_ADD:
        overflow = __builtin_add_overflow(left, right, &result);
        break;
    case INTEGER_SUBTRACT:
        overflow = __builtin_sub_overflow(left, right, &result);
        break;
    case INTEGER_MULTIPLY:
        overflow = __builtin_mul_overflow(left, right, &result);
        break;
    case INTEGER_DIVIDE:
    case INTEGER_MODULO:
        if (right == 0)
            return expr_divided_by_zero(expr, context);
        if (right != -1)
            result = op == INTEGER_DIVIDE ? left / right : left % right;
        else if (op == INTEGER_DIVIDE)
            overflow = __builtin_sub_overflow(0, left, &result);
        break;
    case INTEGER_BIT_AND:
        return value_int(left & right);
    case INTEGER_BIT_OR:
        return value_int(left | right);
    case INTEGER_BIT_XOR:
        return value_int(left ^ right);
    /* PostgreSQL leaves a count of 64 or more to the processor, which takes its low bits. */
    case INTEGER_SHIFT_LEFT:
        return value_int((int64_t)((uint64_t)left << (right & 63)));
    case INTEGER_SHIFT_RIGHT:
        return value_int(left >> (right & 63));
    }
    if (unlikely(overflow))
        return expr_fault(expr, context,
                          "bigint out of range in %lld %c %lld; keep the result within 64 bits",
                          (long long)left, "+-*/"[op], (long long)right);
    return value_int(result);
}

double expr_double_operation(IntegerOp op, double left, double right)
{
    switch (op) {
    case INTEGER_ADD:
        return left + right;
    case INTEGER_SUBTRACT:
        return left - right;
    case INTEGER_MULTIPLY:
        return left * right;
    case INTEGER_DIVIDE:
        return left / right;
    default:
        return fmod(left, right);
    }
}

Value expr_double_to_int(const Expr *expr, ExprContext *context, double whole)
{
    if (whole >= -0x1p63 && whole < 0x1p63)
        return value_int((int64_t)whole);
    return expr_fault(expr, context, "%g is out of range for an integer; keep it within 64 bits",
                      whole);
}
