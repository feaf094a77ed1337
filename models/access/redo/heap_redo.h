/*
 * What a heap record tells a standby of a page, and how its own copy of the page then changes
 * (the heap_xlog routines, without their buffers and locks).
 *
 * A record holds the page's header and the line pointers that it changes, with their tuples. Hint
 * bits are not logged: the standby keeps its own, except under a full-page image, which brings the
 * primary's.
 */
#pragma once

#include "models/access/table.h"

/* A block's data, as heap_copy_for_redo made it. */
typedef struct HeapCopy HeapCopy;

/* Whether the change clears one of the page's bits in the visibility map. */
bool heap_redo_clears_map(Table *table, Block block, const HeapCopy *copy);

/* The page is locked exclusively. Takes no simulated time, and returns how many items changed. */
int heap_redo(HeapBuffer *pinned, const HeapCopy *copy, bool is_image);

/* Aborts unless a standby that has replayed everything has the primary's rows. For checks. */
void heap_redo_check(Table *primary, Table *standby, const Process *self);
