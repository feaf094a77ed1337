#include "models/access/nbtree/btree_loaded.h"

#include <stdlib.h>
#include <string.h>

/* CREATE INDEX keeps a posting list within a tenth of a page. */
enum { LARGEST_BUILT_LIST_BYTES = 808, DUPLICATE_SAMPLES = 64, INDEX_HEADER_BYTES = 8 };

/* Enough for some hundreds of leaves, of an index that need not be sorted. */
enum { MOST_PLAYED_ROWS = 1 << 19 };

Key entry_separator(const int64_t *left, const int64_t *right, int columns)
{
    Key key = {0};
    bool differs = false;
    for (int i = 0; i <= columns; i++) {
        key.words[i] = differs ? INT64_MIN : right[i];
        differs |= i < columns && left[i] != right[i];
    }
    return key;
}

static void row_entry(const LoadedIndex *index, int64_t row, int64_t *entry)
{
    for (int i = 0; i < index->columns; i++)
        entry[i] = index_word(index->definition, i,
                              loaded_heap_datum(index->heap, row, index->kept_at[i]));
    entry[index->columns] = pointer_word(loaded_heap_tid(index->heap, row));
}

/* Each key's rows lie a cycle apart, and those in the unfinished last cycle have one more. */
static int64_t row_in_cycles(const LoadedIndex *index, int64_t ordinal)
{
    const ColumnFormula *formula = index->cycle;
    int64_t rows = index->rows, each = rows / formula->cycle, longer = rows % formula->cycle;
    int64_t start = formula->cycle_start - index->first_row % formula->cycle;

    start += start < 0 ? formula->cycle : 0;

    int64_t at = (ordinal + start * each + smaller(start, longer)) % rows;

    if (at < longer * (each + 1))
        return at / (each + 1) + at % (each + 1) * formula->cycle;
    at -= longer * (each + 1);
    return longer + at / each + at % each * formula->cycle;
}

void loaded_index_entry(const LoadedIndex *index, int64_t ordinal, int64_t *entry)
{
    if (likely(!index->sorted)) {
        int64_t row = ordinal;
        if (index->cycle)
            row = row_in_cycles(index, ordinal);
        else if (index->run_order)
            row += index->run_order[ordinal % index->run_rows] - ordinal % index->run_rows;
        row += index->first_row;
        row_entry(index, row < index->heap->rows ? row : row - index->heap->rows, entry);
        return;
    }
    for (int i = 0; i <= index->columns; i++)
        entry[i] = index->sorted[ordinal * (index->columns + 1) + i];
}

/* Whether the formulas alone show that one batch's keys, from that column on, never fall. */
static bool batch_ascends(const LoadedIndex *index, const LoadedRows *batch, int first_column)
{
    for (int i = first_column; i < index->columns && batch->count > 1; i++) {
        const ColumnFormula *formula = &batch->formulas[index->kept_at[i]];
        int64_t step = index->definition->descending[i] ? -formula->step : formula->step;
        bool rises = formula->rises_every > 0 && !index->definition->descending[i];
        if ((formula->expr && !rises) || step < 0)
            return false;
        if (rises ? formula->rises_every == 1 : step > 0 && formula->repeat == 1)
            return true;
    }
    return true;
}

static bool rows_are_in_key_order(const LoadedIndex *index)
{
    const LoadedHeap *heap = index->heap;
    for (int i = 0; i < heap->batches; i++) {
        if (!batch_ascends(index, &heap->definition->loaded.items[i], index->leads_by_state))
            return false;
        if (i > 0) {
            Key last, first;
            row_entry(index, heap->firsts[i] - 1, last.words);
            row_entry(index, heap->firsts[i], first.words);
            if (entry_compare(last.words, first.words, index->columns) > 0)
                return false;
        }
    }
    return !index->is_scattered;
}

/* Whether the leading column's formula, alone, gives the entries their order. */
static bool follows_one_formula(const LoadedIndex *index)
{
    return index->heap->batches == 1 && index->heap->definition->loaded.items[0].picks.count == 0 &&
           !index->is_scattered && !index->definition->descending[0];
}

/*
 * A key such as (warehouse, district, customer) has runs of rows with one leading value, in each of
 * which the other columns go the same way. Returns the length of such runs, or 0.
 */
static int64_t rows_in_like_runs(const LoadedIndex *index, const LoadedRows *batch)
{
    const ColumnFormula *leading = &batch->formulas[index->kept_at[0]];
    int64_t run = leading->expr ? leading->rises_every : leading->step > 0 ? leading->repeat : 0;
    int64_t built = index->definition->built_rows;

    if (run == 0 || index->rows % run != 0 || index->first_row % run != 0 ||
        (built > 0 && built < index->rows))
        return 0;
    for (int i = 1; i < index->columns; i++) {
        const ColumnFormula *formula = &batch->formulas[index->kept_at[i]];
        int64_t period =
            formula->expr ? larger(formula->period, formula->rises_every) : formula->repeat;
        if (period == 0 || run % period != 0)
            return 0;
    }
    return run;
}

/* The first row with another value than row 0, or else the count of rows; 0 if that is not known.
 */
static int64_t find_turn(const LoadedIndex *index, int kept_at)
{
    const LoadedHeap *heap = index->heap;
    const LoadedRows *batch = heap->definition->loaded.items;
    if (heap->rows == 0 || heap->batches != 1 || batch->picks.count > 0 ||
        index->definition->built_rows < heap->rows ||
        (batch->formulas[kept_at].expr ? !batch->formulas[kept_at].turns_once
                                       : batch->formulas[kept_at].step != 0))
        return 0;

    int64_t low = 1, high = heap->rows, first = loaded_heap_datum(heap, 0, kept_at);
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (loaded_heap_datum(heap, middle, kept_at) == first)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* As in a queue, the rows that a partial index has may all lie at one end of the table. */
static void bound_partial(LoadedIndex *index)
{
    const LoadedHeap *heap = index->heap;
    int test = heap->definition->columns.items[index->definition->predicate_column].kept_at;
    int64_t turn = find_turn(index, test);

    index->is_scattered = turn == 0;
    if (index->is_scattered)
        return;
    index->first_row = loaded_heap_datum(heap, 0, test) == 1 ? 0 : turn;
    index->rows =
        (loaded_heap_datum(heap, heap->rows - 1, test) == 1 ? heap->rows : turn) - index->first_row;
}

/* A key that begins with such a state has the rows of the lower state first. */
static void lead_by_state(LoadedIndex *index, const LoadedRows *batch)
{
    int64_t turn = find_turn(index, index->kept_at[0]);
    Key first, last;
    if (turn == 0 || !batch->formulas[index->kept_at[0]].expr || !batch_ascends(index, batch, 1))
        return;

    row_entry(index, 0, first.words);
    row_entry(index, index->rows - 1, last.words);
    index->leads_by_state = true;
    index->first_row = first.words[0] > last.words[0] ? turn : 0;
}

static void name_columns(LoadedIndex *index, const LoadedHeap *heap,
                         const IndexDefinition *definition)
{
    *index = (LoadedIndex){heap, definition, heap->rows, .columns = definition->column_count};
    for (int i = 0; i < index->columns; i++)
        index->kept_at[i] = heap->definition->columns.items[definition->columns[i]].kept_at;
    if (definition->predicate)
        bound_partial(index);

    const LoadedRows *batch = follows_one_formula(index) ? heap->definition->loaded.items : NULL;
    if (batch && !definition->predicate)
        lead_by_state(index, batch);
    if (batch && batch->formulas[index->kept_at[0]].cycle && batch_ascends(index, batch, 1))
        index->cycle = &batch->formulas[index->kept_at[0]];
    else if (batch && !batch_ascends(index, batch, 0))
        index->run_rows = rows_in_like_runs(index, batch);
}

static size_t sorted_bytes(const LoadedIndex *index)
{
    return index->rows * (index->columns + 1) * sizeof(int64_t);
}

size_t btree_host_bytes(const LoadedHeap *heap, const IndexDefinition *index)
{
    LoadedIndex loaded;
    name_columns(&loaded, heap, index);
    if (loaded.run_rows)
        return 2 * loaded.run_rows * (loaded.columns + 2) * sizeof(int64_t);
    return loaded.cycle || rows_are_in_key_order(&loaded)
               ? 0
               : (index->built_rows < heap->rows ? 4 : 2) *
                     sorted_bytes(&loaded); /* sorting takes a copy, and playing more */
}

static int compare_for_sort(const void *one, const void *other, void *columns)
{
    return entry_compare(one, other, *(const int *)columns);
}

static void sort_first_run(LoadedIndex *index, Arena *arena)
{
    int stride = index->columns + 1;
    int64_t *entries = ARENA_ARRAY(arena, int64_t, index->run_rows * stride);

    for (int64_t row = 0; row < index->run_rows; row++)
        row_entry(index, row, entries + row * stride);
    qsort_r(entries, index->run_rows, stride * sizeof(int64_t), compare_for_sort, &index->columns);
    index->run_order = ARENA_ARRAY(arena, int64_t, index->run_rows);
    for (int64_t i = 0; i < index->run_rows; i++)
        index->run_order[i] =
            loaded_heap_row(index->heap, entry_tid(entries + i * stride, index->columns));
    arena_release(arena, entries, index->run_rows * stride * sizeof(int64_t));
}

/* What an entry takes on average once equal keys are merged, from keys spread over the index. */
static double merged_entry_bytes(LoadedIndex *index, int entry_bytes)
{
    int longest = (int)larger((LARGEST_BUILT_LIST_BYTES - entry_bytes) / HEAP_POINTER_BYTES, 1);
    double total = 0;

    for (int i = 0; i < DUPLICATE_SAMPLES; i++) {
        Key key;
        loaded_index_entry(index, index->rows * i / DUPLICATE_SAMPLES, key.words);
        key.words[index->columns] = INT64_MIN;
        int64_t first = loaded_index_position(index, &key);
        key.words[index->columns] = INT64_MAX;
        int pointers = (int)smaller(loaded_index_position(index, &key) - first, longest);
        total += (double)posting_bytes(entry_bytes, pointers) / pointers;
        index->pointers_per_list = pointers > 1 ? longest : index->pointers_per_list;
    }
    return total / DUPLICATE_SAMPLES;
}

/* Of rows that are in key order. */
static bool keys_differ(const LoadedIndex *index, const IndexDefinition *definition)
{
    bool differ = true;
    for (int i = 0; i < index->heap->batches && differ; i++) {
        const LoadedRows *batch = &index->heap->definition->loaded.items[i];
        differ = batch->count == 1;
        for (int k = 0; k < index->columns; k++) {
            const ColumnFormula *formula = &batch->formulas[index->kept_at[k]];
            differ |= formula->step != 0 && formula->repeat == 1;
        }
    }
    return differ || definition->unique;
}

/* Lists the entries in the order of their rows. Of a partial index, that tells how many there are.
 */
static void list_entries(LoadedIndex *index, Arena *arena)
{
    const IndexDefinition *definition = index->definition;
    const LoadedHeap *heap = index->heap;
    int test = heap->definition->columns.items[definition->predicate_column].kept_at;
    size_t most_bytes = sorted_bytes(index);
    int64_t *entries = arena_alloc(arena, most_bytes);
    int64_t candidates = index->rows;

    index->rows = index->built_entries = 0;
    for (int64_t row = index->first_row; row < index->first_row + candidates; row++) {
        if (definition->predicate && loaded_heap_datum(heap, row, test) != 1)
            continue;
        row_entry(index, row, entries + index->rows++ * (index->columns + 1));
        index->built_entries += row < index->built_rows;
    }
    if (index->rows == candidates) {
        index->sorted = entries;
        return;
    }
    if (index->rows > 0)
        index->sorted =
            memcpy(arena_alloc(arena, sorted_bytes(index)), entries, sorted_bytes(index));
    arena_release(arena, entries, most_bytes);
}

void loaded_index_build(LoadedIndex *index, Arena *arena, const LoadedHeap *heap,
                        const IndexDefinition *definition, bool deduplicate)
{
    name_columns(index, heap, definition);
    index->first_block[0] = 1;
    index->pointers_per_list = 1;
    index->pivot_bytes = definition->entry_bytes;
    if (index->rows == 0)
        return;

    const ColumnFormula *leading = &heap->definition->loaded.items[0].formulas[index->kept_at[0]];
    bool in_order = rows_are_in_key_order(index);
    bool sorts = !index->cycle && !index->run_rows && !in_order;
    index->built_rows = index->built_entries = definition->built_rows;
    if (sorts)
        list_entries(index, arena);
    else if (index->run_rows)
        sort_first_run(index, arena);
    if (index->rows == 0)
        return;

    /* Keys that only rise split the last leaf by the fillfactor, and so come out as if built. */
    if (sorts)
        index->played_rows = index->built_entries < index->rows ? index->rows : 0;
    else if (2 * index->built_rows < heap->rows && !(in_order && keys_differ(index, definition)))
        index->played_rows = smaller(heap->rows, MOST_PLAYED_ROWS);

    if (sorts) {
        int stride = index->columns + 1;
        /* Entries that are to be played stay in the order of their rows, for playing sorts them. */
        if (index->played_rows == 0)
            qsort_r(index->sorted, index->rows, stride * sizeof(int64_t), compare_for_sort,
                    &index->columns);
    } else if (index->columns == 1 && follows_one_formula(index) && !definition->predicate &&
               !leading->expr && leading->step > 0) {
        index->formula = leading;
    }
    if (index->formula && leading->step == 1 && leading->repeat == 1) {
        index->serial_first = leading->first;
        index->serial_rows = heap->rows;
    }

    double plain_bytes = posting_bytes(definition->entry_bytes, 1);
    double leaf_bytes = deduplicate && !definition->unique && index->played_rows < index->rows
                            ? merged_entry_bytes(index, definition->entry_bytes)
                            : plain_bytes;
    index->has_lists = index->pointers_per_list > 1;
    index->per_leaf = (int)larger(
        (int)((BTREE_USABLE_BYTES - fillfactor_reserve(definition->fillfactor)) / leaf_bytes), 1);
    if (index->per_leaf * leaf_bytes + plain_bytes > BTREE_USABLE_BYTES)
        index->per_leaf--; /* the high key needs room too */
    loaded_index_lay_out(index, divide_up(index->rows, index->per_leaf));
}

/*
 * _bt_truncate: the key between two leaves has only the columns that tell them apart. It keeps a
 * heap pointer if it parts one key's lists.
 */
static int pivot_bytes_at(const LoadedIndex *index, int64_t first)
{
    const IndexDefinition *definition = index->definition;
    Key left, right;
    int kept = 0, held = 0, bytes = 0;

    loaded_index_entry(index, larger(first - index->pointers_per_list, 0), left.words);
    loaded_index_entry(index, first, right.words);
    if (entry_keys_equal(left.words, right.words, index->columns))
        return definition->entry_bytes + tuple_space(HEAP_POINTER_BYTES);
    for (bool differs = false; !differs; kept++) {
        const Column *column = &index->heap->definition->columns.items[definition->columns[kept]];
        bytes = column_end(column, column->usual, bytes);
        differs = left.words[kept] != right.words[kept];
    }
    for (int i = 0; i < LENGTH_OF(definition->held.words); i++)
        held += __builtin_popcountll(definition->held.words[i]);
    return kept < held
               ? (int)smaller(INDEX_HEADER_BYTES + tuple_space(bytes), definition->entry_bytes)
               : definition->entry_bytes;
}

void loaded_index_lay_out(LoadedIndex *index, int64_t leaves)
{
    int64_t pages = leaves, asked = smaller(leaves - 1, DUPLICATE_SAMPLES);
    double pivot_bytes = asked > 0 ? 0 : index->definition->entry_bytes;

    for (int64_t i = 0; i < asked; i++)
        pivot_bytes +=
            pivot_bytes_at(index, loaded_index_first(index, 1 + i * (leaves - 1) / asked));
    pivot_bytes /= (double)larger(asked, 1);
    index->pivot_bytes = (int)pivot_bytes;
    index->per_inner =
        (int)larger((int)((BTREE_USABLE_BYTES - fillfactor_reserve(INNER_FILLFACTOR)) /
                          (pivot_bytes + LINE_POINTER_BYTES)),
                    2);
    index->levels = 0;
    for (int64_t below = 1;;
         below *= index->per_inner, pages = divide_up(pages, index->per_inner)) {
        int level = index->levels++;
        index->leaves_below[level] = below;
        index->first_block[level + 1] = index->first_block[level] + (Block)pages;
        if (pages == 1)
            break;
    }
}

void loaded_index_release(LoadedIndex *index, Arena *arena)
{
    arena_release(arena, index->sorted, sorted_bytes(index));
    arena_release(arena, index->run_order, index->run_rows * sizeof(int64_t));
    arena_release(arena, index->leaf_firsts, index->first_block[1] * sizeof(int64_t));
}

int64_t loaded_index_search(const LoadedIndex *index, const Key *key)
{
    const ColumnFormula *formula = index->formula;
    int64_t low = 0;
    int64_t high = index->rows;

    if (likely(formula)) {
        if (key->words[0] < formula->first)
            return 0;
        uint64_t distance = (uint64_t)key->words[0] - (uint64_t)formula->first;
        uint64_t steps = formula->step == 1 ? distance : distance / formula->step;
        if (steps >= (uint64_t)high)
            return high;
        low = smaller((int64_t)steps * formula->repeat, high);
        high = smaller(low + formula->repeat, high);
        if (steps * formula->step != distance || key->words[1] == INT64_MAX)
            return high;
        if (key->words[1] == INT64_MIN)
            return low;
    }
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        Key entry;
        loaded_index_entry(index, middle, entry.words);
        if (entry_compare(entry.words, key->words, index->columns) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Key loaded_index_low_key(const LoadedIndex *index, int64_t leaf)
{
    Key last = {0};
    Key first = {0};
    if (leaf == 0)
        return key_extreme(INT64_MIN);
    loaded_index_entry(index, loaded_index_first(index, leaf) - 1, last.words);
    loaded_index_entry(index, loaded_index_first(index, leaf), first.words);
    return entry_separator(last.words, first.words, index->columns);
}

int64_t loaded_index_leaf(const LoadedIndex *index, const Key *key, int64_t position)
{
    int64_t leaf = index->leaf_firsts ? 0 : smaller(position, index->rows - 1) / index->per_leaf;
    for (int64_t high = index->leaf_firsts ? index->first_block[1] - 2 : 0; leaf < high;) {
        int64_t middle = (leaf + high + 1) / 2;
        if (index->leaf_firsts[middle] <= position)
            leaf = middle;
        else
            high = middle - 1;
    }
    if (unlikely(leaf > 0 && position == loaded_index_first(index, leaf))) {
        Key low = loaded_index_low_key(index, leaf);
        leaf -= entry_compare(key->words, low.words, index->columns) < 0;
    }
    return leaf;
}
