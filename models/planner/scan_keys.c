#include "models/planner/scan_keys.h"

#include <stdlib.h>

void scan_keys_reset(ScanKeys *keys)
{
    keys->count = keys->listed.count = 0;
    keys->contradict = false;
}

void scan_keys_add(ScanKeys *keys, const Column *column, int64_t lower, int64_t upper)
{
    keys->contradict |= lower > upper || lower == DATUM_NULL;
    keys->kept_at[keys->count] = column->kept_at;
    keys->list_ends[keys->count] = keys->listed.count;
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

/* _bt_sort_array_elements, for the last key. Values that its bounds rule out are dropped. */
static void add_list(ScanKeys *keys, Arena *arena, const Column *column, const Comparison *list,
                     ExprContext *context)
{
    int first = keys->listed.count, end = first, key = list->key;

    for (int i = 0; i < list->count; i++) {
        int64_t datum = bound(context, column, list->values[i], 0, true);
        if (datum != DATUM_NULL && datum >= keys->lower.words[key] &&
            datum <= keys->upper.words[key])
            VECTOR_ADD(arena, keys->listed) = datum;
    }
    keys->contradict |= keys->listed.count == first;
    if (keys->contradict)
        return;
    int64_t *listed = keys->listed.items;
    qsort(listed + first, keys->listed.count - first, sizeof *listed, compare_int64);
    for (int i = first; i < keys->listed.count; i++)
        if (i == first || listed[i] != listed[end - 1])
            listed[end++] = listed[i];
    keys->listed.count = keys->list_ends[key] = end;
    keys->lower.words[key] = listed[first];
    keys->upper.words[key] = listed[end - 1];
}

void scan_keys_compute(ScanKeys *keys, Arena *arena, const TableDefinition *table,
                       const Comparisons *conditions, ExprContext *context)
{
    scan_keys_reset(keys);
    for (int i = 0; i < conditions->count; i++) {
        const Comparison *condition = &conditions->items[i];
        const Column *column = &table->columns.items[condition->column->column];
        ExprOp op = condition->op;
        int64_t lower = INT64_MIN, upper = DATUM_NULL - 1;

        while (keys->count <= condition->key)
            scan_keys_add(keys, column, INT64_MIN, INT64_MAX);
        if (op == SQL_EQUAL)
            lower = upper = bound(context, column, condition->values[0], 0, true);
        else if (op == SQL_GREATER || op == SQL_GREATER_EQUAL)
            lower = bound(context, column, condition->values[0], 1, op != SQL_GREATER);
        else if (op == SQL_LESS || op == SQL_LESS_EQUAL)
            upper = bound(context, column, condition->values[0], -1, op != SQL_LESS);
        else if (op == SQL_IN)
            add_list(keys, arena, column, condition, context);
        keys->contradict |= lower == DATUM_NULL || upper == DATUM_NULL;
        if (op == SQL_IS_NULL)
            lower = upper = DATUM_NULL;

        int64_t *least = &keys->lower.words[condition->key];
        int64_t *most = &keys->upper.words[condition->key];
        *least = larger(*least, lower);
        *most = smaller(*most, upper);
        keys->contradict |= *least > *most;
    }
}

void scan_keys_order(ScanKeys *keys, const IndexDefinition *index)
{
    for (int k = 0; k < keys->count; k++) {
        int64_t lower = keys->lower.words[k], upper = keys->upper.words[k];
        if (likely(!index->descending[k] && !index->nulls_first[k]) ||
            (lower == INT64_MIN && upper == INT64_MAX))
            continue;

        /* An open end stops short of the nulls, at whichever end they are. */
        int64_t one = index_word(index, k, larger(lower, INT64_MIN + 1));
        int64_t other = index_word(index, k, upper);
        keys->lower.words[k] = smaller(one, other);
        keys->upper.words[k] = larger(one, other);
        int first = scan_keys_list_start(keys, k);
        for (int i = first; i < keys->list_ends[k]; i++)
            keys->listed.items[i] = index_word(index, k, keys->listed.items[i]);
        if (keys->list_ends[k] > first)
            qsort(keys->listed.items + first, keys->list_ends[k] - first, sizeof(int64_t),
                  compare_int64);
    }
}

bool scan_keys_list_admits(const ScanKeys *keys, int key, int64_t word)
{
    int first = scan_keys_list_start(keys, key), count = keys->list_ends[key] - first;
    return count == 0 ||
           bsearch(&word, keys->listed.items + first, count, sizeof word, compare_int64);
}
