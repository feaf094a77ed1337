/* What the scans of tables share (execScan.c). */
#pragma once

#include "models/access/heap_fetch.h"
#include "models/executor/node.h"

typedef struct Scan {
    PlanState node;
    const ScanKeys *keys; /* that each row is tested by, or NULL */
    bool exhausted;
    bool tests;       /* rows, by the filter or the keys */
    ColumnSet tested; /* the words that that reads */
    int64_t *values;  /* its slot's */
} Scan;

/* A NodeType's `begin`. */
void scan_begin(PlanState *node);

/* The keys of the node's conditions, for their values now. */
void scan_compute_keys(const PlanState *node, ScanKeys *keys);

/* Before the first row. `keys` may be NULL. */
void scan_start(Scan *scan, const ScanKeys *keys);

/* ExecScan's step: makes a visible row the current one if it passes. */
bool scan_accept_row(Scan *scan, Tid tid, double row_ns);

/* ---- seq_scan.c ---- */

/* The pages of a parallel scan that nobody has taken yet. */
typedef struct SharedPages {
    Block next, end;
} SharedPages;

/* Before a parallel Seq Scan starts. */
void seq_scan_share(PlanState *node, SharedPages *pages);

/* ---- index_cursor.c ---- */

/*
 * The entries of an index that meet a node's conditions. The leading columns that have a list, or
 * are skipped through, are turned like an odometer, and each of its positions is one range.
 */
typedef struct IndexCursor {
    const PlanState *node;
    int turned;  /* the columns of the odometer */
    int bounded; /* the columns that the range's ends decide; later ones are tested */
    bool ended;
    ScanKeys keys; /* as the index's words */
    int list_at[MAX_INDEX_COLUMNS];
    BTreeScan btree;
} IndexCursor;

/* With `heap`, the caller gives each entry to heap_fetch with that. */
void index_cursor_start(IndexCursor *cursor, const PlanState *node, HeapBuffer *heap);

/* 0 at the end. */
Tid index_cursor_next(IndexCursor *cursor);

void index_cursor_end(IndexCursor *cursor, bool failed);
