/* Datums, and the sizes that heap_compute_data_size gives values. Nothing is compressed. */
#include "models/language/schema.h"

#include <math.h>
#include <string.h>

enum {
    SHORT_VARLENA_LIMIT = 126, /* up to this many bytes need a header of one byte, and no padding */
    NUMERIC_HEADER_BYTES = 2,
    NUMERIC_BASE = 10000, /* each two-byte digit of a numeric */
    DIGITS_IN_A_DOUBLE = 4,
    WIDEST_VALUE = 1 << 20, /* far more than a page, and far from overflowing a row's length */
};

/* Makes the bits of doubles compare as the doubles do. It is its own inverse. */
static int64_t flip_if_negative(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t rounded(double real)
{
    if (!(real < 0x1p63))
        return DATUM_NULL - 1;
    return real > -0x1p63 ? llround(real) : INT64_MIN;
}

int64_t column_datum(const Column *column, Value value)
{
    if (value.kind <= VALUE_NULL)
        return DATUM_NULL;

    int64_t datum = value.integer;
    if (column->kind == COLUMN_DOUBLE) {
        double real = value_as_double(value);
        real += 0.0; /* minus zero equals zero */
        memcpy(&datum, &real, sizeof datum);
        datum = flip_if_negative(datum);
    } else if (column->kind == COLUMN_BOOL) {
        datum = value_is_true(value);
    } else if (value.kind == VALUE_DOUBLE) {
        datum = rounded(value.real);
    }
    return smaller(datum, DATUM_NULL - 1);
}

Value column_value(const Column *column, int64_t datum)
{
    if (datum == DATUM_NULL)
        return value_null();

    switch (column->kind) {
    case COLUMN_BOOL:
        return value_bool(datum != 0);
    case COLUMN_DOUBLE:
        return (Value){.kind = VALUE_DOUBLE, .integer = flip_if_negative(datum)};
    case COLUMN_TEXT:
        return (Value){.kind = VALUE_TEXT, .width = column->pad_to, .integer = datum};
    default:
        return value_int(datum);
    }
}

/* A numeric stores its digits from the first that is not zero to the last that is not. */
static int numeric_bytes(Value value)
{
    double size = fabs(value_as_double(value));
    if (size == 0 || !isfinite(size))
        return NUMERIC_HEADER_BYTES;

    while (size >= NUMERIC_BASE)
        size /= NUMERIC_BASE;
    while (size < 1)
        size *= NUMERIC_BASE;

    /* What lies beyond a double's precision is rounding error. */
    int digits = 1;
    for (; digits < DIGITS_IN_A_DOUBLE; digits++) {
        if (fabs(size - rint(size)) <= size * 1e-14)
            break;
        size *= NUMERIC_BASE;
    }
    return NUMERIC_HEADER_BYTES + 2 * digits;
}

int column_bytes(const Column *column, Value value)
{
    if (value.kind <= VALUE_NULL || column->is_virtual)
        return 0;
    if (column->bytes)
        return column->bytes;

    int payload;
    if (column->kind != COLUMN_TEXT)
        payload = numeric_bytes(value);
    else if (value.kind == VALUE_TEXT)
        payload = value.width;
    else
        payload = value_to_text(value).width;
    payload = (int)clamp(payload, column->pad_to, WIDEST_VALUE);
    return payload + (payload <= SHORT_VARLENA_LIMIT ? 1 : 4);
}

static int aligned(int offset, int alignment)
{
    return (offset + alignment - 1) & -alignment;
}

int column_end(const Column *column, Value value, int offset)
{
    int bytes = column_bytes(column, value);
    bool padded = column->bytes ? bytes > 0 : bytes > SHORT_VARLENA_LIMIT + 1;
    return (padded ? aligned(offset, column->alignment) : offset) + bytes;
}

int table_header_bytes(const TableDefinition *table, bool has_null)
{
    int bitmap_bytes = has_null ? (int)divide_up(table->columns.count, 8) : 0;
    return aligned(HEAP_TUPLE_HEADER_BYTES + bitmap_bytes, 8);
}

int table_row_bytes(const TableDefinition *table, const Value *values)
{
    int data_bytes = 0;
    bool has_null = false;
    for (int i = 0; i < table->columns.count; i++) {
        has_null |= values[i].kind <= VALUE_NULL || table->columns.items[i].is_virtual;
        data_bytes = column_end(&table->columns.items[i], values[i], data_bytes);
    }
    return table_header_bytes(table, has_null) + data_bytes;
}

bool indexes_alike(const IndexDefinition *one, const IndexDefinition *other)
{
    return one->unique == other->unique && one->column_count == other->column_count &&
           one->predicate_column == other->predicate_column &&
           memcmp(one->columns, other->columns, sizeof one->columns) == 0 &&
           memcmp(one->descending, other->descending, sizeof one->descending) == 0 &&
           memcmp(one->nulls_first, other->nulls_first, sizeof one->nulls_first) == 0 &&
           memcmp(&one->held, &other->held, sizeof one->held) == 0;
}

int table_index_like(const TableDefinition *table, const IndexDefinition *index)
{
    for (int i = 0; i < table->indexes.count; i++)
        if (indexes_alike(&table->indexes.items[i], index))
            return i;
    return -1;
}
