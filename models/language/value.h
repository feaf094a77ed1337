/*
 * A value in a pgbench variable or an SQL expression.
 *
 * Text has no characters, only a width and a number. That is a hash, enough to size a row and to
 * name a table, or where the text is stored or compared its rank (see text_order.h). A timestamp or
 * an interval is an integer count of microseconds.
 */
#pragma once

#include "sim/base.h"

typedef enum ColumnKind { COLUMN_BOOL, COLUMN_INT, COLUMN_DOUBLE, COLUMN_TEXT } ColumnKind;

typedef enum ValueKind {
    VALUE_UNSET, /* a variable that nothing has set yet */
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_DOUBLE,
    VALUE_TEXT,
} ValueKind;

typedef struct Value {
    ValueKind kind;
    int32_t width; /* of text, in bytes */
    union {
        int64_t integer; /* also a bool, and the hash or rank of text */
        double real;
    };
} Value;

static inline Value value_null(void)
{
    return (Value){.kind = VALUE_NULL};
}

static inline Value value_bool(bool truth)
{
    return (Value){.kind = VALUE_BOOL, .integer = truth};
}

static inline Value value_int(int64_t integer)
{
    return (Value){.kind = VALUE_INT, .integer = integer};
}

static inline Value value_double(double real)
{
    return (Value){.kind = VALUE_DOUBLE, .real = real};
}

Value value_text(const char *text, size_t length);

enum { VALUE_SPELT_BYTES = 24 };

/* Writes a bool or a number as a cast to text does, with no terminator, and returns its length. */
int value_spell(Value value, char *chars);

/* As a cast to text does. A null stays null. */
Value value_to_text(Value value);

/* Text that is known by `identity` alone, such as a digest. */
Value value_opaque_text(uint64_t identity, int32_t width);

/* The text of `left` followed by that of `right`: 'a' and 1 give the same value as 'a1'. */
Value value_concat(Value left, Value right);

/* Of a bool, an integer or a double. */
static inline double value_as_double(Value value)
{
    return value.kind == VALUE_DOUBLE ? value.real : (double)value.integer;
}

/* -1, 0 or 1. Neither is null. */
static inline int value_compare(Value left, Value right)
{
    if (unlikely(left.kind == VALUE_DOUBLE || right.kind == VALUE_DOUBLE)) {
        double a = value_as_double(left), b = value_as_double(right);
        return (a > b) - (a < b);
    }
    return (left.integer > right.integer) - (left.integer < right.integer);
}

/* Adds a value, or a null, to a hash. Values that compare as equal have the same effect. */
uint64_t value_hash(uint64_t hash, Value value);

/* As \if and WHERE see it: null, false and zero are false. */
static inline bool value_is_true(Value value)
{
    if (value.kind == VALUE_DOUBLE)
        return value.real != 0;
    return value.kind > VALUE_NULL && value.integer != 0;
}
