/*
 * The hash of text is its bytes read as the digits of a number in base HASH_BASE, modulo 2^64, so
 * that the hash of a concatenation follows from those of its parts.
 */
#include "models/language/value.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define HASH_BASE UINT64_C(0x9e3779b97f4a7c13)

enum {
    EXACT_DECIMALS = 6, /* a double with more of them gets all its digits */
    DOUBLE_DIGITS = 17, /* as random() usually prints */
};

static Value text_of(uint64_t hash, int64_t width)
{
    return (Value){
        .kind = VALUE_TEXT, .width = (int32_t)smaller(width, INT32_MAX), .integer = (int64_t)hash};
}

Value value_text(const char *text, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * HASH_BASE + (unsigned char)text[i];
    return text_of(hash, (int64_t)length);
}

Value value_opaque_text(uint64_t identity, int32_t width)
{
    return text_of(width ? scramble(identity + HASH_BASE * (uint64_t)width) : 0, width);
}

/* The text of scaled / 10^decimals. */
static int spell_decimal(int64_t scaled, int decimals, char *chars)
{
    char digits[VALUE_SPELT_BYTES];
    char *end = digits + sizeof digits;
    char *first = end;
    uint64_t rest = scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled;

    for (int written = 0; rest || written <= decimals; written++, rest /= 10) {
        if (decimals && written == decimals)
            *--first = '.';
        *--first = (char)('0' + rest % 10);
    }
    if (scaled < 0)
        *--first = '-';
    memcpy(chars, first, end - first);
    return (int)(end - first);
}

static int spell_double(double real, char *chars)
{
    if (!(fabs(real) < 1e15))
        return snprintf(chars, VALUE_SPELT_BYTES, "%.15g", real);
    double scale = 1;
    for (int decimals = 0;; decimals++) {
        double scaled = rint(real * scale);
        if ((decimals <= EXACT_DECIMALS && scaled / scale == real) || fabs(scaled) >= 1e16 ||
            decimals == DOUBLE_DIGITS - 1)
            return spell_decimal((int64_t)scaled, decimals, chars);
        scale *= 10;
    }
}

int value_spell(Value value, char *chars)
{
    if (value.kind == VALUE_BOOL)
        return snprintf(chars, VALUE_SPELT_BYTES, "%s", value.integer ? "true" : "false");
    return value.kind == VALUE_DOUBLE ? spell_double(value.real, chars)
                                      : spell_decimal(value.integer, 0, chars);
}

Value value_to_text(Value value)
{
    char chars[VALUE_SPELT_BYTES];
    if (value.kind <= VALUE_NULL || value.kind == VALUE_TEXT)
        return value;
    return value_text(chars, value_spell(value, chars));
}

Value value_concat(Value left, Value right)
{
    left = value_to_text(left);
    right = value_to_text(right);
    if (left.kind != VALUE_TEXT || right.kind != VALUE_TEXT)
        return value_null();

    uint64_t shifted = (uint64_t)left.integer;
    uint64_t power = HASH_BASE;
    for (int32_t rest = right.width; rest; rest >>= 1, power *= power)
        if (rest & 1)
            shifted *= power;
    return text_of(shifted + (uint64_t)right.integer, (int64_t)left.width + right.width);
}

uint64_t value_hash(uint64_t hash, Value value)
{
    int64_t word = value.kind <= VALUE_NULL ? INT64_MAX : value.integer;
    if (value.kind == VALUE_DOUBLE && value.real > -0x1p63 && value.real < 0x1p63 &&
        value.real == (double)(int64_t)value.real)
        word = (int64_t)value.real;
    return scramble(scramble(hash + 1) + (uint64_t)word);
}
