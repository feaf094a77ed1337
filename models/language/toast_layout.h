/*
 * Which of a wide row's values are compressed, and which leave the row (heaptoast.c).
 *
 * A column that can be that wide has one more word in the row, at `toast_at`. It is 0 for a value
 * that is stored as it is. Otherwise it has the bytes that are stored and, if those are out of
 * line, the number of their first chunk. A TOAST table's chunks are numbered from 1, and that
 * number is its index's key in place of the value's OID and the chunk's place in it.
 */
#pragma once

#include "models/language/schema.h"

enum {
    TOAST_THRESHOLD_BYTES = 2032,
    TOAST_CHUNK_BYTES = 1996,
    TOAST_CHUNK_HEADER_BYTES = 36,
    TOAST_POINTER_BYTES = 18,
    TOAST_LENGTH_BITS = 27,
};

/* The chunk of a value that is to go out of line, and has not been saved yet. */
#define TOAST_UNSAVED (INT64_MAX >> TOAST_LENGTH_BITS)

static inline int64_t toast_word(int64_t chunk, int bytes)
{
    return chunk << TOAST_LENGTH_BITS | smaller(bytes, (1 << TOAST_LENGTH_BITS) - 2);
}

static inline int64_t toast_word_chunk(int64_t word)
{
    return word >> TOAST_LENGTH_BITS;
}

static inline int toast_word_bytes(int64_t word)
{
    return (int)(word & ((1 << TOAST_LENGTH_BITS) - 1));
}

static inline int toast_chunks(int bytes)
{
    return (int)divide_up(bytes, TOAST_CHUNK_BYTES);
}

/* Text that takes as much of the row as a value whose word is not 0. */
static inline Value toast_stored_value(int64_t word)
{
    return (Value){VALUE_TEXT,
                   toast_word_chunk(word) ? TOAST_POINTER_BYTES - 1 : toast_word_bytes(word),
                   .integer = word};
}

/* The word of the i-th row of a batch. */
static inline int64_t toast_loaded_word(const LoadedToast *toast, int64_t i)
{
    int64_t before = (int64_t)((double)i * toast->share);
    return (int64_t)((double)(i + 1) * toast->share) == before
               ? toast->inline_word
               : toast_word(toast->first_chunk + before * toast_chunks(toast->bytes), toast->bytes);
}

/* HeapTupleHasExternal */
bool toast_has_external(const TableDefinition *table, const int64_t *row);

/*
 * Sets the words of a row of that length, and returns its new one. It reads only the columns'
 * widths. `tried` gets the columns that it has compressed, or tried to.
 */
int toast_lay_out(const TableDefinition *table, int64_t *row, int bytes, ColumnSet *tried);
