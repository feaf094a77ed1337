#include "models/language/toast_layout.h"

enum {
    WIDEST_MAIN_ROW = 8160,
    NOT_WORTH_IT_BYTES = 24,  /* a value no wider than this is left alone */
    SHORTEST_COMPRESSED = 32, /* pglz does not try anything shorter */
    RAW_SIZE_BYTES = 4,
};

/*
 * pglz has a flag bit for each item, and takes three bytes for a match of up to 273. lz4 takes one
 * more byte for each 255 of a match.
 */
static const double PGLZ_LITERAL = 1.125, PGLZ_MATCH = 3.125 / 273, LZ4_MATCH = 1.0 / 255;
static const double PGLZ_LEAST_SAVING = 0.25, LZ4_FRAME_BYTES = 10;

bool toast_has_external(const TableDefinition *table, const int64_t *row)
{
    for (int i = 0; i < table->columns.count; i++)
        if (table->columns.items[i].toast_at >= 0 &&
            toast_word_chunk(row[table->columns.items[i].toast_at]))
            return true;
    return false;
}

/* toast_compress_datum: the bytes that are left, or 0 if too few are saved. */
static int compressed_bytes(const Column *column, int width)
{
    double novel = column->incompressible ? width : (double)clamp(column->novel_bytes, 1, width);
    double bytes = column->lz4 ? novel + (width - novel) * LZ4_MATCH + LZ4_FRAME_BYTES
                               : novel * PGLZ_LITERAL + (width - novel) * PGLZ_MATCH + 2;
    bool gains = column->lz4
                     ? bytes + 2 * RAW_SIZE_BYTES < width
                     : bytes < width * (1 - PGLZ_LEAST_SAVING) && width >= SHORTEST_COMPRESSED;
    return gains ? (int)bytes + RAW_SIZE_BYTES : 0;
}

static int stored_bytes(const Column *column, const int64_t *row)
{
    int64_t word = row[column->toast_at], width = row[column->width_at];
    if (width == DATUM_NULL)
        return 0;
    return column_bytes(column, word ? toast_stored_value(word)
                                     : (Value){.kind = VALUE_TEXT, .width = (int32_t)width});
}

/* toast_tuple_find_biggest_attribute, among the MAIN columns or else among the others. */
static int widest_column(const TableDefinition *table, const int64_t *row, bool main,
                         const ColumnSet *tried)
{
    int widest = -1, most = NOT_WORTH_IT_BYTES;

    for (int i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        if (column->toast_at < 0 || (column->storage == 'm') != main ||
            (tried && (column_set_has(tried, i) || row[column->toast_at])))
            continue;
        if (stored_bytes(column, row) > most) {
            most = stored_bytes(column, row);
            widest = i;
        }
    }
    return widest;
}

/* Returns by how much the row grows, which is negative. */
static int set_word(const Column *column, int64_t *row, int64_t word)
{
    int before = stored_bytes(column, row);
    row[column->toast_at] = word;
    return stored_bytes(column, row) - before;
}

static int move_out(const Column *column, int64_t *row)
{
    int64_t word = row[column->toast_at];
    int bytes = word ? toast_word_bytes(word) : (int)row[column->width_at];
    return set_word(column, row, toast_word(TOAST_UNSAVED, bytes));
}

/*
 * heap_toast_insert_or_update's four rounds, each from the widest value down until the row is short
 * enough: compress, and then move out; and then the same for MAIN columns, which leave only a row
 * that would not fit in a page.
 */
int toast_lay_out(const TableDefinition *table, int64_t *row, int bytes, ColumnSet *tried)
{
    int target = table->toast_tuple_target ? table->toast_tuple_target : TOAST_THRESHOLD_BYTES;
    ColumnSet passed = {0};

    if (bytes <= TOAST_THRESHOLD_BYTES && !toast_has_external(table, row))
        return bytes;
    for (int main = 0; main < 2; main++) {
        for (int i; bytes > target && (i = widest_column(table, row, main, &passed)) >= 0;) {
            const Column *column = &table->columns.items[i];
            column_set_add(&passed, i);
            if (column->storage != 'e') {
                column_set_add(tried, i);
                bytes +=
                    set_word(column, row, compressed_bytes(column, (int)row[column->width_at]));
            }
            /* One that is too wide by itself goes at once, which may spare the others. */
            if (!main && stored_bytes(column, row) > target - ALIGNED_HEADER_BYTES)
                bytes += move_out(column, row);
        }
        for (int i; bytes > (main ? WIDEST_MAIN_ROW : target) &&
                    (i = widest_column(table, row, main, NULL)) >= 0;)
            bytes += move_out(&table->columns.items[i], row);
    }
    return bytes;
}
