/* The bounds of a scan, from its conditions and this run's values (_bt_preprocess_keys). */
#pragma once

#include "models/access/nbtree/btree.h"

/* A condition with one input's row on its left, and on its right values that do not read that. */
typedef struct Comparison {
    const Expr *column; /* any expression, but a scan takes only an EXPR_COLUMN */
    ExprOp op;          /* SQL_EQUAL and its kin, SQL_IN, SQL_IS_NULL, or SQL_NOT for IS NOT NULL */
    int count;
    const Expr *const *values;
    int key; /* in a scan: the position of the column among the index's, or those that it tests */
} Comparison;

typedef VECTOR(Comparison) Comparisons;

static inline bool comparison_is_range(const Comparison *comparison)
{
    return comparison->op >= SQL_LESS && comparison->op <= SQL_GREATER_EQUAL;
}

typedef struct ScanKeys {
    /* The first `count` words of the two keys bound these kept columns. Both ends are included. */
    int count;
    bool contradict; /* no row can meet them */
    int kept_at[MAX_INDEX_COLUMNS];
    Key lower, upper;

    /* The distinct values of each column's IN list, ascending, end to end. */
    VECTOR(int64_t) listed;
    int list_ends[MAX_INDEX_COLUMNS];
} ScanKeys;

/* Keeps the lists' memory for the next use. */
void scan_keys_reset(ScanKeys *keys);
void scan_keys_add(ScanKeys *keys, const Column *column, int64_t lower, int64_t upper);

/*
 * The conditions are in the order of their keys, with at most one list for each. A key that none
 * has admits everything. A fault in an expression is left in the context.
 */
void scan_keys_compute(ScanKeys *keys, Arena *arena, const TableDefinition *table,
                       const Comparisons *conditions, ExprContext *context);

/* Turns the datums into the words of that index's entries. */
void scan_keys_order(ScanKeys *keys, const IndexDefinition *index);

static inline int scan_keys_list_start(const ScanKeys *keys, int key)
{
    return key == 0 ? 0 : keys->list_ends[key - 1];
}

/* Whether that key's list has the word, or is empty. */
bool scan_keys_list_admits(const ScanKeys *keys, int key, int64_t word);

static inline bool scan_key_admits(const ScanKeys *keys, int key, int64_t word)
{
    return word >= keys->lower.words[key] && word <= keys->upper.words[key] &&
           (keys->listed.count == 0 || scan_keys_list_admits(keys, key, word));
}

static inline bool scan_keys_admit(const ScanKeys *keys, const int64_t *values)
{
    for (int i = 0; i < keys->count; i++)
        if (!scan_key_admits(keys, i, values[keys->kept_at[i]]))
            return false;
    return true;
}
