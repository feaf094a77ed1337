/*
 * SQL's functions on text as a width and a hash (see value.h), which is all that most text needs.
 * Widths are exact, and text that is joined from whole pieces has the hash of the same text spelt
 * out. expr_spell.c gives the same functions their characters.
 */
#include "models/language/expr_operator.h"

#include <math.h>
#include <time.h>

enum { MAX_TEXT_BYTES = 1 << 30 };

static const Value empty_text = {.kind = VALUE_TEXT};

int64_t expr_text_count(Value value)
{
    return (int64_t)fmax(-MAX_TEXT_BYTES, fmin(round(value_as_double(value)), MAX_TEXT_BYTES));
}

static Value too_long(const Expr *expr, ExprContext *context)
{
    return expr_fault(expr, context, "the text would reach the limit of 1 GB; make it shorter");
}

/* The bytes from `start`, counted from 0, up to `end`, as far as the text has them. */
static Value text_part(Value text, int64_t start, int64_t end)
{
    start = clamp(start, 0, text.width);
    end = clamp(end, start, text.width);
    if (end - start == text.width)
        return text;
    return value_opaque_text(scramble((uint64_t)text.integer) + (uint64_t)start,
                             (int32_t)(end - start));
}

static Value text_repeated(Value text, int64_t times)
{
    Value result = empty_text;
    for (; times > 0; times >>= 1, text = value_concat(text, text))
        if (times & 1)
            result = value_concat(result, text);
    return result;
}

static Value evaluate_concat(const Expr *expr, ExprContext *context)
{
    Value result = empty_text;
    for (int i = 0; i < expr->argument_count; i++) {
        Value piece = expr_argument(expr, i, context);
        if (piece.kind != VALUE_NULL || expr->op == SQL_CONCAT)
            result = i ? value_concat(result, piece) : value_to_text(piece);
    }
    return unlikely(result.width >= MAX_TEXT_BYTES) ? too_long(expr, context) : result;
}

static Value apply_repeat(const Expr *expr, ExprContext *context, const Value *values)
{
    Value text = value_to_text(values[0]);
    int64_t times = expr_text_count(values[1]);
    if (times * text.width >= MAX_TEXT_BYTES)
        return too_long(expr, context);
    return text_repeated(text, times);
}

static Value apply_pad(const Expr *expr, ExprContext *context, const Value *values)
{
    Value text = value_to_text(values[0]);
    int64_t width = expr_text_count(values[1]);
    Value filling = expr->argument_count > 2 ? value_to_text(values[2]) : value_text(" ", 1);
    if (width >= MAX_TEXT_BYTES)
        return too_long(expr, context);
    if (width <= text.width || !filling.width)
        return text_part(text, 0, width);

    int64_t missing = width - text.width;
    Value padding = value_concat(text_repeated(filling, missing / filling.width),
                                 text_part(filling, 0, missing % filling.width));
    return expr->op == SQL_LPAD ? value_concat(padding, text) : value_concat(text, padding);
}

TextPart expr_text_cut(const Expr *expr, ExprContext *context, int64_t width, const Value *values)
{
    int64_t number = expr_text_count(values[1]);
    TextPart part = {number - 1, width};
    if (expr->op == SQL_LEFT)
        part = (TextPart){0, number < 0 ? width + number : number};
    else if (expr->op == SQL_RIGHT)
        part.start = number < 0 ? -number : width - number;
    else if (expr->argument_count > 2)
        part.end = part.start + expr_text_count(values[2]);
    if (expr->argument_count > 2 && part.end < part.start)
        expr_fault(expr, context, "substr's length is negative; give zero or more");

    part.start = clamp(part.start, 0, width);
    part.end = clamp(part.end, part.start, width);
    return part;
}

static Value apply_cut(const Expr *expr, ExprContext *context, const Value *values)
{
    Value text = value_to_text(values[0]);
    TextPart part = expr_text_cut(expr, context, text.width, values);
    return text_part(text, part.start, part.end);
}

static Value apply_to_whole_text(const Expr *expr, ExprContext *context, const Value *values)
{
    (void)context;
    Value text = value_to_text(values[0]);
    if (expr->op == SQL_MD5 || expr->op == SQL_TO_UUID)
        return value_opaque_text((uint64_t)text.integer,
                                 expr->op == SQL_MD5 ? MD5_WIDTH : UUID_WIDTH);
    return expr->op == SQL_LENGTH ? value_int(text.width) : text;
}

static Value evaluate_to_text(const Expr *expr, ExprContext *context)
{
    return expr->argument_count > 1 ? expr_evaluate_format(expr, context)
                                    : value_to_text(expr_argument(expr, 0, context));
}

static Value evaluate_random_uuid(const Expr *expr, ExprContext *context)
{
    (void)expr;
    return value_opaque_text(random_bits(context->random), UUID_WIDTH);
}

/* Only its order is modelled, not its characters. */
static Value apply_uuid_v7(const Expr *expr, ExprContext *context, const Value *values)
{
    (void)expr;
    (void)context;
    return (Value){VALUE_TEXT, UUID_WIDTH,
                   .integer = (int64_t)((uint64_t)values[0].integer + UUID_V7_ORIGIN)};
}

Random expr_fixed_draws(const Expr *drawn, ExprContext *context)
{
    return random_stream(0, (uint64_t)expr_argument(drawn, 1, context).integer,
                         (uint64_t)expr_argument(drawn, 2, context).integer);
}

static Value evaluate_drawn(const Expr *expr, ExprContext *context)
{
    Random fixed = expr_fixed_draws(expr, context), *own = context->random;
    context->random = &fixed;
    Value value = expr_argument(expr, 0, context);
    context->random = own;
    return value;
}

const Expr *expr_element(const Expr *expr, ExprContext *context)
{
    Value number = expr_argument(expr, 0, context);
    int64_t at = number.kind == VALUE_NULL ? 0 : expr_text_count(number);
    return at >= 1 && at < expr->argument_count ? expr->arguments[at] : NULL;
}

static Value evaluate_element(const Expr *expr, ExprContext *context)
{
    const Expr *element = expr_element(expr, context);
    return element ? element->evaluate(element, context) : value_null();
}

static Value apply_listed(const Expr *expr, ExprContext *context, const Value *values)
{
    (void)context;
    return value_int(((const int64_t *)expr->arguments[1]->prepared)[values[0].integer]);
}

/* timestamp_pl_interval: a day that the new month lacks becomes its last. */
static Value apply_add_months(const Expr *expr, ExprContext *context, const Value *values)
{
    enum { US_PER_SECOND = 1000000 };
    time_t before = values[0].integer / US_PER_SECOND;
    struct tm date;

    gmtime_r(&before, &date);
    int day = date.tm_mday;
    date.tm_mon += (int)(values[1].integer / MONTH_US);
    timegm(&date);
    if (date.tm_mday != day)
        date.tm_mday = 0;
    int64_t days = (timegm(&date) - before) / 86400;
    int64_t span = values[1].integer % MONTH_US;
    if (__builtin_mul_overflow(days, INT64_C(86400) * US_PER_SECOND, &days) ||
        __builtin_add_overflow(span, days, &span))
        return expr_fault(expr, context, "this time is out of range; add fewer months");
    return expr_integer_operation(expr, context, INTEGER_ADD, values[0].integer, span);
}

const ExprOperator expr_text_operators[EXPR_OP_COUNT] = {
    [SQL_TO_TEXT] = {1, 2, .evaluate = evaluate_to_text},
    [SQL_TO_UUID] = {1, 1, .apply = apply_to_whole_text},
    [SQL_TO_CHAR] = {2, 2, .evaluate = expr_evaluate_format},
    [SQL_CONCAT] = {1, ANY_NUMBER, .evaluate = evaluate_concat},
    [SQL_CONCAT_NOT_NULL] = {1, ANY_NUMBER, .evaluate = evaluate_concat},
    [SQL_MD5] = {1, 1, .apply = apply_to_whole_text},
    [SQL_TO_HEX] = {1, 1, .evaluate = expr_evaluate_format},
    [SQL_REPEAT] = {2, 2, .apply = apply_repeat},
    [SQL_LPAD] = {2, 3, .apply = apply_pad},
    [SQL_RPAD] = {2, 3, .apply = apply_pad},
    [SQL_LEFT] = {2, 2, .apply = apply_cut},
    [SQL_RIGHT] = {2, 2, .apply = apply_cut},
    [SQL_SUBSTR] = {2, 3, .apply = apply_cut},
    [SQL_LENGTH] = {1, 1, .apply = apply_to_whole_text},
    [SQL_UPPER] = {1, 1, .apply = apply_to_whole_text},
    [SQL_LOWER] = {1, 1, .apply = apply_to_whole_text},
    [SQL_RANDOM_UUID] = {0, 0, .evaluate = evaluate_random_uuid, .draws = true},
    [SQL_UUID_V7] = {1, 1, .apply = apply_uuid_v7, .draws = true}, /* which stops folding */
    [SQL_ELEMENT] = {2, ANY_NUMBER, .evaluate = evaluate_element},
    [SQL_LISTED] = {2, 2, .apply = apply_listed},
    [SQL_ADD_MONTHS] = {2, 2, .apply = apply_add_months},
    [SQL_DRAWN] = {3, 3, .evaluate = evaluate_drawn},
};
