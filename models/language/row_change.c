#include "models/language/row_change.h"

#include "models/language/toast_layout.h"

#include <string.h>

enum { LAST_DIGIT_BYTES = 2 /* of a numeric */ };

static Value value_in_row(const Column *column, const int64_t *row)
{
    if (column->is_virtual)
        return value_null();
    Value value = column->kept_at >= 0 ? column_value(column, row[column->kept_at]) : column->usual;
    if (unlikely(column->toast_at >= 0) && row[column->toast_at]) {
        Value stored = toast_stored_value(row[column->toast_at]);
        stored.integer ^= value.integer;
        return stored;
    }
    if (column->width_at >= 0)
        return row[column->width_at] == DATUM_NULL
                   ? value_null()
                   : (Value){VALUE_TEXT, (int32_t)row[column->width_at], .integer = value.integer};
    if (value.kind == VALUE_TEXT)
        value.width = column->usual.width;
    return value;
}

/* Within one column. */
typedef struct Alike {
    int prefix, suffix;
} Alike;

static void spell_stored(const TableDefinition *table, const Column *column, Value value,
                         Spelling *text)
{
    text->length = text->beyond = 0;
    text_unrank(table->text_order, value, text);
    int stored = spelling_stored(text);
    text->length = larger(text->length, column->pad_to);
    memset(text->chars + stored, ' ', spelling_stored(text) - stored);
}

/* Its buffers stay off the stack of an update that changes no text. */
static __attribute__((noinline)) Alike text_alike(const TableDefinition *table,
                                                  const Column *column, Value old, Value new)
{
    Spelling a, b;
    Alike alike = {0};
    spell_stored(table, column, old, &a);
    spell_stored(table, column, new, &b);
    int shortest = (int)smaller(spelling_stored(&a), spelling_stored(&b));

    /* The header holds the length. */
    while (a.length == b.length && alike.prefix < shortest &&
           a.chars[alike.prefix] == b.chars[alike.prefix])
        alike.prefix++;
    while (larger(a.length, b.length) <= MAX_SPELT_BYTES &&
           alike.prefix + alike.suffix < shortest &&
           a.chars[a.length - 1 - alike.suffix] == b.chars[b.length - 1 - alike.suffix])
        alike.suffix++;
    if (a.length == b.length)
        alike.prefix += column_bytes(column, new) - (int)b.length;
    return alike;
}

/* Of two values that differ, and are not null. */
static Alike values_alike(const TableDefinition *table, const Column *column, Value old, Value new)
{
    int bytes = column_bytes(column, new);
    if (column->kind == COLUMN_TEXT)
        return column->bytes ? (Alike){0} : text_alike(table, column, old, new);
    if (!column->bytes)
        return (Alike){.prefix = bytes == column_bytes(column, old) ? bytes - LAST_DIGIT_BYTES : 0};

    /* The low byte comes first. A real or a date is stored in fewer bits than it has here. */
    uint64_t bits = (uint64_t)(old.integer ^ new.integer);
    int first = (int)smaller(__builtin_ctzll(bits) / 8, bytes - 1);
    int last = (int)smaller(7 - __builtin_clzll(bits) / 8, bytes - 1);
    return (Alike){first, bytes - 1 - last};
}

RowChange row_change(const TableDefinition *table, const int64_t *before, const int64_t *after,
                     const ColumnSet *unknown)
{
    RowChange change = {0};
    int old_end = 0, new_end = 0;
    bool old_nulls = false, new_nulls = false, parted = false;

    for (int i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        Value old = value_in_row(column, before), new = value_in_row(column, after);
        int old_start = old_end, new_start = new_end;
        old_end = column_end(column, old, old_start);
        new_end = column_end(column, new, new_start);
        old_nulls |= old.kind <= VALUE_NULL;
        new_nulls |= new.kind <= VALUE_NULL;

        int old_span = old_end - old_start, new_span = new_end - new_start;
        bool known = !column_set_has(unknown, i) || !(old_span + new_span);
        if (known && old.kind == new.kind &&old.width == new.width &&old.integer == new.integer) {
            change.suffix =
                old_span == new_span ? change.suffix + new_span : (int)smaller(old_span, new_span);
            continue;
        }
        known &= column->toast_at < 0 || !(before[column->toast_at] | after[column->toast_at]);
        Alike alike =
            known && old_span && new_span ? values_alike(table, column, old, new) : (Alike){0};
        if (!parted)
            change.prefix =
                alike.prefix ? new_end - column_bytes(column, new) + alike.prefix : new_start;
        change.suffix = alike.suffix;
        parted = true;
    }
    if (!parted)
        change.prefix = new_end;
    change.suffix = (int)smaller(change.suffix, smaller(old_end, new_end) - change.prefix);
    change.old_bytes = table_header_bytes(table, old_nulls) + old_end;
    change.new_bytes = table_header_bytes(table, new_nulls) + new_end;
    return change;
}

int row_key_bytes(const TableDefinition *table, const IndexDefinition *index, const int64_t *row)
{
    int end = 0;
    for (int i = 0; i < table->columns.count; i++)
        for (int k = 0; k < index->column_count; k++)
            if (index->columns[k] == i)
                end = column_end(&table->columns.items[i],
                                 value_in_row(&table->columns.items[i], row), end);
    return table_header_bytes(table, index->column_count < table->columns.count) + end;
}
