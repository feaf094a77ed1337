/*
 * The hash of text is its bytes read as the digits of a number in base HASH_BASE, modulo 2^64, so
 * that the hash of a concatenation follows from those of its parts.
 */
#include "models/language/value.h"

#include <math.h>
#include <string.h>

#define HASH_BASE UINT64_C(0x9e3779b97f4a7c13)

enum {
    EXACT_DECIMALS = 6,     /* a double with more of them is not spelt out */
    LONG_DOUBLE_WIDTH = 18, /* as random() usually prints */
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
static Value decimal_text(int64_t scaled, int decimals)
{
    char digits[24];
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
    return value_text(first, end - first);
}

static Value double_text(Value value)
{
    double scale = 1;
    for (int decimals = 0; decimals <= EXACT_DECIMALS; decimals++) {
        double scaled = rint(value.real * scale);
        if (fabs(scaled) < 1e15 && scaled / scale == value.real)
            return decimal_text((int64_t)scaled, decimals);
        scale *= 10;
    }
    return value_opaque_text((uint64_t)value.integer, LONG_DOUBLE_WIDTH);
}

Value value_to_text(Value value)
{
    switch (value.kind) {
    case VALUE_INT:
        return decimal_text(value.integer, 0);
    case VALUE_DOUBLE:
        return double_text(value);
    case VALUE_BOOL: {
        const char *word = value.integer ? "true" : "false";
        return value_text(word, strlen(word));
    }
    default:
        return value;
    }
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
