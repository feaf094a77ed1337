/*
 * The rows that a table has when the run starts, as formulas: from a row's number to its page and
 * its values. All have the table's average width, so every page but the last holds as many.
 */
#pragma once

#include "models/access/heap_page.h"

typedef struct LoadedHeap {
    const TableDefinition *definition;
    int batches;     /* of definition->loaded; 0 after a TRUNCATE */
    int64_t *firsts; /* each batch's first row */
    int64_t rows;
    int row_bytes, rows_per_page;
    Block pages; /* fewer than the rows fill, once VACUUM has truncated some */
} LoadedHeap;

LoadedHeap loaded_heap_describe(Arena *arena, const TableDefinition *definition, bool with_rows);

/* Finds how many pages that many rows fill. */
void loaded_heap_lay_out(LoadedHeap *heap, int64_t rows, int row_bytes);

/* The space that fillfactor keeps from inserts. */
static inline int fillfactor_reserve(int fillfactor)
{
    return PAGE_BYTES * (100 - fillfactor) / 100;
}

static inline int loaded_heap_rows_on(const LoadedHeap *heap, Block block)
{
    if (block >= heap->pages)
        return 0;
    return (int)clamp(heap->rows - (int64_t)block * heap->rows_per_page, 0, heap->rows_per_page);
}

static inline int loaded_heap_free_bytes(const LoadedHeap *heap, Block block)
{
    return HEAP_PAGE_USABLE_BYTES -
           loaded_heap_rows_on(heap, block) * (tuple_space(heap->row_bytes) + LINE_POINTER_BYTES);
}

static inline Tid loaded_heap_tid(const LoadedHeap *heap, int64_t row)
{
    return tid_make((Block)(row / heap->rows_per_page), (int)(row % heap->rows_per_page) + 1);
}

static inline int64_t loaded_heap_row(const LoadedHeap *heap, Tid tid)
{
    return (int64_t)tid_block(tid) * heap->rows_per_page + tid_offset(tid) - 1;
}

/* One kept column of one row. */
int64_t loaded_heap_datum(const LoadedHeap *heap, int64_t row, int kept_at);
