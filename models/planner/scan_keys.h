/* The bounds of a scan, from a path's conditions and this run's values (_bt_preprocess_keys). */
#pragma once

#include "models/access/nbtree/btree.h"

typedef struct ScanKeys {
    /* The first `count` words of the two keys bound these kept columns. Both ends are included. */
    int count;
    int kept_at[MAX_INDEX_COLUMNS];
    Key lower, upper;
    bool contradict;        /* no row can meet them */
    VECTOR(int64_t) listed; /* an IN list's distinct values for the last of them, ascending */
} ScanKeys;

/* Keeps the list's memory for the next use. */
void scan_keys_reset(ScanKeys *keys);
void scan_keys_add(ScanKeys *keys, const Column *column, int64_t lower, int64_t upper);

/* `path` may be NULL. A fault in an expression is left in the context. */
void scan_keys_compute(ScanKeys *keys, Arena *arena, const TableDefinition *table,
                       const IndexPath *path, ExprContext *context);

static inline bool scan_keys_admit(const ScanKeys *keys, const int64_t *values)
{
    for (int i = 0; i < keys->count; i++) {
        int64_t datum = values[keys->kept_at[i]];
        if (datum < keys->lower.words[i] || datum > keys->upper.words[i])
            return false;
    }
    return true;
}
