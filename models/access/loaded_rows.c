#include "models/access/loaded_rows.h"

#include "models/language/toast_layout.h"

#include <math.h>

void loaded_heap_lay_out(LoadedHeap *heap, int64_t rows, int row_bytes)
{
    int fits = (HEAP_PAGE_USABLE_BYTES - fillfactor_reserve(heap->definition->fillfactor)) /
               (tuple_space(row_bytes) + LINE_POINTER_BYTES);

    heap->rows = rows;
    heap->row_bytes = row_bytes;
    heap->rows_per_page = (int)clamp(fits, 1, MAX_HEAP_TUPLES);
    heap->pages = (Block)smaller(divide_up(rows, heap->rows_per_page), NO_BLOCK);
}

LoadedHeap loaded_heap_describe(Arena *arena, const TableDefinition *definition, bool with_rows)
{
    LoadedHeap heap = {.definition = definition, .rows_per_page = 1};
    double total_bytes = 0;

    heap.batches = with_rows ? definition->loaded.count : 0;
    if (heap.batches == 0)
        return heap;
    heap.firsts = ARENA_ARRAY(arena, int64_t, heap.batches);
    for (int i = 0; i < heap.batches; i++) {
        const LoadedRows *batch = &definition->loaded.items[i];
        heap.firsts[i] = heap.rows;
        heap.rows += batch->count;
        total_bytes += (double)batch->count * batch->row_bytes;
    }

    loaded_heap_lay_out(&heap, heap.rows, (int)lround(total_bytes / (double)larger(heap.rows, 1)));
    if (definition->emptied)
        heap.rows = 0;
    return heap;
}

/* The reader has reported the faults that a sample of rows shows; any other gives a null. */
static int64_t evaluate(const TableDefinition *definition, const Expr *expr, int64_t series,
                        int64_t row, int kept_at)
{
    Error fault;
    fault.kind = ERROR_NONE;
    const Column *column = definition->columns.items;
    while (column->kept_at != kept_at && column->width_at != kept_at)
        column++;

    /* A text and its width are made of the same draws. */
    Random random = random_stream(0, (uint64_t)(column - definition->columns.items), (uint64_t)row);
    Value value =
        expr_evaluate(expr, &(ExprContext){.random = &random, .series = series, .error = &fault});
    return kept_at == column->kept_at ? column_datum(column, value) : column_width_word(value);
}

int64_t loaded_heap_datum(const LoadedHeap *heap, int64_t row, int kept_at)
{
    int number = 0; /* of the batch that has the row */
    for (int high = heap->batches - 1; number < high;) {
        int middle = (number + high + 1) / 2;
        if (heap->firsts[middle] <= row)
            number = middle;
        else
            high = middle - 1;
    }
    const LoadedRows *batch = &heap->definition->loaded.items[number];
    const ColumnFormula *formula = &batch->formulas[kept_at];
    int64_t within = loaded_rows_pick(batch, row - heap->firsts[number]);

    if (unlikely(formula->toast))
        return toast_loaded_word(formula->toast, row - heap->firsts[number]);
    if (unlikely(formula->expr))
        return evaluate(heap->definition, formula->expr,
                        batch->series_first + within * batch->series_step, row, kept_at);
    return formula->first +
           (formula->repeat == 1 ? within : within / formula->repeat) * formula->step;
}
