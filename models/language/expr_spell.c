/*
 * The characters of a text expression, which are worked out only where its order or its equality
 * matters: under SQL_RANK. Text that comes from a column, a variable or an aggregate is ranked
 * already, and is spelt from its rank (see text_order.h).
 */
#include "models/language/expr_operator.h"
#include "models/language/expr_tree.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { US_PER_SECOND = 1000000, UUID_DIGITS = 32 };

typedef struct Speller {
    const TextOrder *order;
    ExprContext *context;
    Value last_ranked; /* the latest text that was spelt from its rank */
    Spelling *text;
} Speller;

/* Each function appends to the text. What it is given begins at `start` and reaches the end. */
static bool spell(Speller *speller, const Expr *expr);

/* Repeats the characters from `start` on, or cuts them, until the text is so long. */
static void repeat_until(Spelling *text, int64_t start, int64_t length)
{
    int64_t period = text->length - start;
    for (int64_t i = text->length; period > 0 && i < smaller(length, MAX_SPELT_BYTES); i++)
        text->chars[i] = text->chars[i - period];
    text->length = period > 0 ? length : start;
}

static void reverse(Spelling *text, int64_t start, int64_t end)
{
    for (end = smaller(end, MAX_SPELT_BYTES) - 1; start < end; start++, end--) {
        char swapped = text->chars[start];
        text->chars[start] = text->chars[end];
        text->chars[end] = swapped;
    }
}

static bool pad(Speller *speller, const Expr *expr, int64_t start)
{
    Spelling *text = speller->text;
    Value width = expr_argument(expr, 1, speller->context);
    int64_t middle = text->length;
    if (expr->argument_count == 2)
        spelling_append(text, " ", 1);
    else if (!spell(speller, expr->arguments[2]))
        return false;

    int64_t end = start + larger(expr_text_count(width), 0);
    if (end <= middle)
        text->length = end;
    else
        repeat_until(text, middle, end);
    if (end > middle && expr->op == SQL_LPAD) {
        reverse(text, start, middle);
        reverse(text, middle, text->length);
        reverse(text, start, text->length);
    }
    return width.kind != VALUE_NULL;
}

static bool cut(Speller *speller, const Expr *expr, int64_t start)
{
    Spelling *text = speller->text;
    Value values[MAX_APPLIED_ARGUMENTS] = {0};
    for (int i = 1; i < expr->argument_count; i++)
        if ((values[i] = expr_argument(expr, i, speller->context)).kind == VALUE_NULL)
            return false;

    TextPart part = expr_text_cut(expr, speller->context, text->length - start, values);
    for (int64_t to = start, from = start + part.start;
         from < start + part.end && to < MAX_SPELT_BYTES; to++, from++)
        text->chars[to] = (char)(from < MAX_SPELT_BYTES ? text->chars[from] : '?');
    text->length = start + part.end - part.start;
    return true;
}

static void append_uuid(Spelling *text, const char *digits)
{
    char uuid[] = "........-....-....-....-............";
    for (char *at = uuid; *at; at++)
        if (*at == '.')
            *at = *digits++;
    spelling_append(text, uuid, UUID_WIDTH);
}

/* Lower case, with four dashes, however it was written. */
static void normalise_uuid(Spelling *text, int64_t start)
{
    char digits[UUID_DIGITS];
    int count = 0;
    for (int64_t i = start; i < spelling_stored(text); i++)
        text->chars[i] = (char)tolower((unsigned char)text->chars[i]);
    if (text->length - start == UUID_WIDTH)
        return;
    memset(digits, '0', sizeof digits);
    for (int64_t i = start; i < spelling_stored(text) && count < UUID_DIGITS; i++)
        if (isalnum((unsigned char)text->chars[i]))
            digits[count++] = text->chars[i];

    text->length = start;
    append_uuid(text, digits);
}

static void append_number(Spelling *text, int64_t number, int64_t fewest_digits)
{
    char digits[VALUE_SPELT_BYTES];
    int count = value_spell(value_int(number), digits);
    int sign = number < 0;
    spelling_append(text, "-", sign);
    for (int64_t i = count - sign; i < fewest_digits; i++)
        spelling_append(text, "0", 1);
    spelling_append(text, digits + sign, count - sign);
}

/* to_char of a number, by a pattern of nines and zeros that may begin with FM. */
static void format_number(Spelling *text, int64_t number, const char *pattern)
{
    int64_t start = text->length;
    int64_t width = !isdigit((unsigned char)*pattern) ? 0 : (int64_t)strlen(pattern) + 1;
    const char *zeros = strchr(pattern, '0');

    append_number(text, number, zeros ? (int64_t)strlen(zeros) : 0);
    reverse(text, start, text->length);
    while (text->length < start + width)
        spelling_append(text, " ", 1);
    reverse(text, start, text->length);
}

/* to_char of a time, in UTC. FF is the fraction as a cast shows it, with no zeros at its end. */
static void format_time(Spelling *text, int64_t us, const char *pattern)
{
    int fraction = (int)((us % US_PER_SECOND + US_PER_SECOND) % US_PER_SECOND);
    time_t seconds = us / US_PER_SECOND - (us % US_PER_SECOND < 0);
    struct tm time;
    gmtime_r(&seconds, &time);
    const struct {
        const char *name;
        int digits, value;
    } fields[] = {
        {"YYYY", 4, time.tm_year + 1900}, {"YY", 2, time.tm_year % 100}, {"MM", 2, time.tm_mon + 1},
        {"DD", 2, time.tm_mday},          {"HH24", 2, time.tm_hour},     {"MI", 2, time.tm_min},
        {"SS", 2, time.tm_sec},           {"MS", 3, fraction / 1000},    {"US", 6, fraction},
    };

    for (bool quoted = false; *pattern;) {
        int i = 0;
        while (i < LENGTH_OF(fields) &&
               strncasecmp(pattern, fields[i].name, strlen(fields[i].name)) != 0)
            i++;
        if (!quoted && i < LENGTH_OF(fields)) {
            append_number(text, fields[i].value, fields[i].digits);
            pattern += strlen(fields[i].name);
        } else if (!quoted && strncmp(pattern, "FF", 2) == 0) {
            int digits = 6;
            for (; digits > 0 && fraction % 10 == 0; digits--)
                fraction /= 10;
            spelling_append(text, ".", digits > 0);
            if (digits > 0)
                append_number(text, fraction, digits);
            pattern += 2;
        } else {
            quoted ^= *pattern == '"';
            spelling_append(text, pattern, *pattern != '"');
            pattern++;
        }
    }
}

static bool format(Speller *speller, const Expr *expr)
{
    Value value = expr_argument(expr, 0, speller->context);
    const char *pattern = expr->arguments[1]->spelling;
    int64_t number = column_datum(&(Column){.kind = COLUMN_INT}, value);
    if (value.kind == VALUE_NULL)
        return false;
    (strchr("Ff09", *pattern) ? format_number : format_time)(speller->text, number, pattern);
    return true;
}

static bool spell_value(Speller *speller, Value value)
{
    char digits[VALUE_SPELT_BYTES];
    if (value.kind == VALUE_TEXT)
        text_unrank(speller->order, speller->last_ranked = value, speller->text);
    else if (value.kind > VALUE_NULL)
        spelling_append(speller->text, digits, value_spell(value, digits));
    return value.kind > VALUE_NULL;
}

/* Those that work on their first argument's characters. */
static bool transform(Speller *speller, const Expr *expr)
{
    Spelling *text = speller->text;
    int64_t start = text->length;
    uint64_t beyond = text->beyond;
    if (!spell(speller, expr->arguments[0]))
        return false;

    int from = (int)smaller(start, MAX_SPELT_BYTES);
    switch (expr->op) {
    case SQL_MD5: {
        uint64_t digest = value_text(text->chars + from, spelling_stored(text) - from).integer +
                          (text->beyond ^ beyond);
        text->length = start;
        text->beyond = beyond;
        spelling_append_digits(text, scramble(digest), MD5_WIDTH);
        return true;
    }
    case SQL_REPEAT: {
        Value times = expr_argument(expr, 1, speller->context);
        int64_t length =
            smaller(text->length - start, INT32_MAX) * larger(expr_text_count(times), 0);
        repeat_until(text, start, start + smaller(length, INT32_MAX));
        return times.kind != VALUE_NULL;
    }
    case SQL_LPAD:
    case SQL_RPAD:
        return pad(speller, expr, start);
    case SQL_UPPER:
    case SQL_LOWER:
        for (int i = from; i < spelling_stored(text); i++)
            text->chars[i] =
                (char)(expr->op == SQL_UPPER ? toupper : tolower)((unsigned char)text->chars[i]);
        return true;
    case SQL_TO_UUID:
        normalise_uuid(text, start);
        return true;
    default:
        return cut(speller, expr, start);
    }
}

/* Returns false for a null. */
static bool spell(Speller *speller, const Expr *expr)
{
    Spelling *text = speller->text;
    int64_t start = text->length;
    int last = expr->argument_count - 1;

    if (expr->spelling) {
        spelling_append(text, expr->spelling, expr->constant.width);
        return true;
    }
    switch (expr->op) {
    case SQL_CONCAT:
    case SQL_CONCAT_NOT_NULL:
    case SQL_COALESCE:
        for (int i = 0; i <= last; i++, start = text->length) {
            bool is_null = !spell(speller, expr->arguments[i]);
            if (expr->op == (is_null ? SQL_CONCAT : SQL_COALESCE))
                return !is_null;
            text->length = is_null ? start : text->length;
        }
        return expr->op != SQL_COALESCE;
    case EXPR_CASE:
        for (int i = 0; i < last; i += 2)
            if (value_is_true(expr_argument(expr, i, speller->context)))
                return spell(speller, expr->arguments[i + 1]);
        return spell(speller, expr->arguments[last]);
    case SQL_TO_TEXT:
    case SQL_TO_CHAR:
    case SQL_RANK:
    case SQL_UNRANK:
        return last == 0 ? spell(speller, expr->arguments[0]) : format(speller, expr);
    case SQL_ELEMENT: {
        const Expr *element = expr_element(expr, speller->context);
        return element && spell(speller, element);
    }
    case SQL_DRAWN: {
        Random fixed = expr_fixed_draws(expr, speller->context), *own = speller->context->random;
        speller->context->random = &fixed;
        bool has_value = spell(speller, expr->arguments[0]);
        speller->context->random = own;
        return has_value;
    }
    case SQL_TO_HEX: {
        Value number = expr_argument(expr, 0, speller->context);
        char digits[VALUE_SPELT_BYTES];
        spelling_append(
            text, digits,
            snprintf(digits, sizeof digits, "%llx", (unsigned long long)number.integer));
        return number.kind != VALUE_NULL;
    }
    case SQL_RANDOM_UUID: {
        Spelling digits;
        digits.length = digits.beyond = 0;
        spelling_append_digits(&digits, random_bits(speller->context->random), UUID_DIGITS);
        append_uuid(text, digits.chars);
        return true;
    }
    case SQL_MD5:
    case SQL_REPEAT:
    case SQL_LPAD:
    case SQL_RPAD:
    case SQL_LEFT:
    case SQL_RIGHT:
    case SQL_SUBSTR:
    case SQL_UPPER:
    case SQL_LOWER:
    case SQL_TO_UUID:
        return transform(speller, expr);
    default:
        return spell_value(speller, expr->evaluate(expr, speller->context));
    }
}

bool expr_spell(const Expr *expr, ExprContext *context, Spelling *text)
{
    text->length = text->beyond = 0;
    return spell(&(Speller){&(TextOrder){0}, context, .text = text}, expr);
}

Value expr_evaluate_rank(const Expr *expr, ExprContext *context)
{
    Spelling text;
    Speller speller = {expr->prepared, context, .text = &text};
    text.length = text.beyond = 0;
    if (!spell(&speller, expr->arguments[0]))
        return value_null();

    /* Text that has only been handed on keeps its rank, even if some of it had to be made up. */
    if (speller.last_ranked.kind == VALUE_TEXT) {
        Spelling handed;
        handed.length = handed.beyond = 0;
        text_unrank(speller.order, speller.last_ranked, &handed);
        if (handed.length == text.length && handed.beyond == text.beyond &&
            memcmp(handed.chars, text.chars, spelling_stored(&text)) == 0)
            return (Value){VALUE_TEXT, (int32_t)text.length,
                           .integer = speller.last_ranked.integer};
    }
    return text_rank(speller.order, &text);
}

Value expr_evaluate_unrank(const Expr *expr, ExprContext *context)
{
    Value value = expr_argument(expr, 0, context);
    if (likely(value.kind != VALUE_TEXT))
        return value;
    Spelling text;
    text.length = text.beyond = 0;
    text_unrank(expr->prepared, value, &text);
    Value spelt = value_text(text.chars, spelling_stored(&text));
    spelt.width = (int32_t)text.length;
    return spelt;
}

Value expr_evaluate_format(const Expr *expr, ExprContext *context)
{
    Spelling text;
    return expr_spell(expr, context, &text) ? value_text(text.chars, spelling_stored(&text))
                                            : value_null();
}
