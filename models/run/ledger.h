/*
 * What ageing knows of a table's rows. Each has a number, in order of birth, which it keeps through
 * its updates. The ledger finds a row's newest version from that, and lists what clients did to it.
 */
#pragma once

#include "models/catalog/catalog.h"

/* One thing that a client did to one row. */
typedef struct Change {
    RowEvent event;
    Xid xid;
    int group;
    Place place;  /* of its statement */
    bool aborted; /* this and `row` are known once its transaction has ended */
    int64_t row;
    int64_t *before, *after; /* the kept columns */
} Change;

typedef VECTOR(Change) Changes;

typedef struct Ledger {
    Arena *arena;
    const CatalogEntry *entry;
    Table *table; /* gone once `heap` has been dropped */
    const Fork *heap;
    int kept;

    int64_t loaded_rows;
    Map moved;         /* from a loaded row to its Tid, or to GONE */
    VECTOR(Tid) added; /* the same for each later row */
    bool finds_rows;   /* somebody has changed a row, so `by_tid` is kept too */
    Map by_tid;        /* to the row's number plus one */

    Changes pending;
    int waiting;    /* the first so many of those are of one transaction, which may be long */
    Changes sample; /* of transactions that have ended, while `sampling` */
    bool sampling;
} Ledger;

/* Becomes the observer of the entry's table, which it follows through the changes of clients. */
Ledger *ledger_create(Arena *arena, const CatalogEntry *entry);

/* Enters the changes of the transactions that have ended. */
void ledger_settle(Ledger *ledger, const Transam *transam);

void ledger_clear_sample(Ledger *ledger);

static inline int64_t ledger_rows(const Ledger *ledger)
{
    return ledger->loaded_rows + ledger->added.count;
}

/* 0 for a row that has been deleted, or is not born yet. */
Tid ledger_find(const Ledger *ledger, int64_t row);

/* With row ledger_rows(), adds one. A `tid` of 0 deletes it. */
void ledger_move(Ledger *ledger, int64_t row, Tid tid);
