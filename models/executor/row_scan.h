/*
 * The rows of one table that a statement reads: by an index, by the index alone where the heap is
 * all-visible, or sequentially. A rule stands in for the planner's choice among these.
 */
#pragma once

#include "models/access/heap_fetch.h"
#include "models/access/nbtree/btree.h"

typedef struct Session Session;

typedef struct RowScan {
    Session *session;
    OpenTable *open;
    int index; /* -1 for a sequential scan */
    bool index_only, needs_values, exhausted;

    /* The first `bounded` words of the keys bound these kept columns. `filter` is the rest. */
    int bounded;
    int kept_at[MAX_INDEX_COLUMNS];
    const Expr *filter;
    VECTOR(int64_t) listed; /* an IN list's values for the last bounded column, in scan order */
    int listed_taken;

    BTreeScan btree;
    HeapBuffer pinned;
    Buffer *visibility;

    /* The current row. Its page is pinned, unless the index alone gave it. */
    Tid tid;
    bool tests;                       /* rows, by the filter or the bounds */
    ColumnSet tested;                 /* the words that that reads */
    int64_t values[MAX_KEPT_COLUMNS]; /* if needs_values */

    HeapScan heap;
} RowScan;

/* Whether the planner would now rather read all of it than use an index. */
bool table_is_tiny(const Table *table, const Mechanisms *mechanisms);

void row_scan_begin(RowScan *scan, Session *session, OpenTable *open, const Statement *statement);

/* The rows whose given columns have those datums, as a foreign key's trigger asks. */
void row_scan_begin_equal(RowScan *scan, Session *session, OpenTable *open, const int *columns,
                          const int64_t *datums, int count);

bool row_scan_next(RowScan *scan);

/* Whether `values` meets the bounds. */
bool row_scan_is_within_bounds(const RowScan *scan);

/* Safe to call again, and on a scan that is all zeros. */
void row_scan_end(RowScan *scan);

/* The same after a failure: it records nothing more, and leaves its pins to the caller. */
void row_scan_abandon(RowScan *scan);
