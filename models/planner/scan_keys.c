#include "models/planner/scan_keys.h"

#include <stdlib.h>

void scan_keys_reset(ScanKeys *keys)
{
    keys->count = keys->listed.count = 0;
    keys->contradict = false;
    keys->lower = key_extreme(INT64_MIN);
    keys->upper = key_extreme(INT64_MAX);
}

void scan_keys_add(ScanKeys *keys, const Column *column, int64_t lower, int64_t upper)
{
    keys->contradict |= lower > upper || lower == DATUM_NULL || upper == DATUM_NULL;
    keys->kept_at[keys->count] = column->kept_at;
    keys->lower.words[keys->count] = lower;
    keys->upper.words[keys->count++] = upper;
}

/*
 * The first datum that meets a comparison with `expr`, going `inwards`: up (1) from a lower bound,
 * down (-1) from an upper one, or nowhere (0) for an equality. DATUM_NULL if there is none. A
 * variable may hold a fraction where an integer column is compared with it.
 */
static int64_t bound(ExprContext *context, const Column *column, const Expr *expr, int inwards,
                     bool inclusive)
{
    Value value = expr_evaluate(expr, context);
    int64_t datum = column_datum(column, value);
    double rounded_by =
        value.kind == VALUE_DOUBLE && column->kind == COLUMN_INT ? (double)datum - value.real : 0;

    if (inwards == 0 || datum == DATUM_NULL)
        return rounded_by == 0 ? datum : DATUM_NULL;
    bool outside = rounded_by == 0 ? !inclusive : rounded_by * inwards < 0;
    return outside && (inwards > 0 || datum != INT64_MIN) ? datum + inwards : datum;
}

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

void scan_keys_compute(ScanKeys *keys, Arena *arena, const TableDefinition *table,
                       const IndexPath *path, ExprContext *context)
{
    scan_keys_reset(keys);
    if (!path)
        return;

    const int *columns = table->indexes.items[path->index].columns;
    for (int i = 0; i < path->equal_count; i++) {
        const Column *column = &table->columns.items[columns[i]];
        int64_t datum = bound(context, column, path->equal[i], 0, true);
        scan_keys_add(keys, column, datum, datum);
    }
    if (path->any_of.count == 0 && !path->lower && !path->upper)
        return;

    const Column *column = &table->columns.items[columns[path->equal_count]];
    if (path->any_of.count == 0) {
        int64_t lower =
            path->lower ? bound(context, column, path->lower, 1, path->lower_inclusive) : INT64_MIN;
        scan_keys_add(keys, column, lower,
                      path->upper ? bound(context, column, path->upper, -1, path->upper_inclusive)
                                  : DATUM_NULL - 1);
        return;
    }

    /* _bt_sort_array_elements. A null sorts last, and equals nothing. */
    for (int i = 0; i < path->any_of.count; i++)
        VECTOR_ADD(arena, keys->listed) = bound(context, column, path->any_of.items[i], 0, true);
    int64_t *listed = keys->listed.items;
    int distinct = 0;
    qsort(listed, keys->listed.count, sizeof *listed, ascending);
    for (int i = 0; i < keys->listed.count && listed[i] != DATUM_NULL; i++)
        if (i == 0 || listed[i] != listed[distinct - 1])
            listed[distinct++] = listed[i];
    keys->listed.count = distinct;
    scan_keys_add(keys, column, listed[0], listed[larger(distinct - 1, 0)]);
}
