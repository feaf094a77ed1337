/* Inserting, updating and deleting heap tuples (heapam.c). The caller sees to the indexes. */
#pragma once

#include "models/access/placement.h"
#include "models/access/row_lock.h"
#include "models/language/row_change.h"

typedef struct NewTuple {
    int bytes;
    int64_t *values; /* the kept columns; TOAST sets its own words among them */
} NewTuple;

/* heap_insert */
Tid heap_insert(Accessor *self, OpenTable *open, NewTuple row);

/* heap_multi_insert: fills page after page, with one lock and one record for each. */
void heap_multi_insert(Accessor *self, OpenTable *open, BulkInsert *bulk, NewTuple *rows, int count,
                       Tid *tids);

/* heap_finish_speculative, or with !keep heap_abort_speculative, for ON CONFLICT. */
void heap_settle_speculative(Accessor *self, Table *table, Tid tid, bool keep);

typedef struct HeapUpdate {
    NewTuple row; /* bytes is 0 if the length stays */
    RowChange change;
    ColumnSet unknown; /* as row_change was given */
    bool changes_index, changes_key;

    /* Results */
    Tid tid;
    bool hot;
} HeapUpdate;

/* Each sets the request's mode, and changes nothing unless it returns TM_OK. */
TmResult heap_update(Accessor *self, OpenTable *open, RowRequest *request, HeapUpdate *update);
TmResult heap_delete(Accessor *self, Table *table, RowRequest *request);
