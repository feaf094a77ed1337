/*
 * `run.age`: the state that a loaded page would be in after a long time of updates.
 *
 * Nothing is done in advance. When the run first meets a page, it draws that page's own past
 * updates and reads, at the rates that a pilot run saw in its part of the table, and plays them by
 * the rules of pruning and HOT on its free space alone. That gives the page its room, its dead
 * versions, their unhinted XID, and whether it has had its full-page image since the last
 * checkpoint.
 *
 * Left out: a row that left its page is still found there, and the page only gains the room.
 * A workload that leaves more behind than this is aged by models/run/age.h.
 */
#pragma once

#include "models/access/table.h"

/* Of one page, a second. */
typedef struct PageRates {
    double updates, reads;
} PageRates;

struct TablePast {
    uint64_t seed;
    Time age, since_redo;
    Xid first_xid;
    int64_t xids;          /* assigned at an even rate over the age */
    double indexed_share;  /* of updates, those that change an indexed column */
    int ranges;            /* equal parts of the loaded pages */
    PageRates *page_rates; /* by range */

    double appended_per_second; /* rows */
    int appended_bytes;
};

typedef struct PagePast {
    int updates;
    int redirects; /* rows whose first HOT update has taken a line pointer for good */
    /* How long ago it last changed, and its last update that was not HOT; TIME_NEVER for never. */
    Time changed_ago, moved_ago;
    int free_bytes, garbage_bytes;
    Time oldest_garbage_ago;
    bool full;
} PagePast;

/* The same every time, for a block of the loaded rows. */
PagePast past_of_page(const Table *table, Block block);

void past_apply(const TablePast *table_past, const PagePast *past, HeapPage *page);

/* Adds the rows of that long to the loaded ones, in an unused table that keeps no column. */
void past_append(Table *table, const TablePast *past, Time age);

/* How long ago an index leaf last changed, given the loaded rows that it has entries for. */
Time past_of_leaf(const Table *table, int64_t first_row, int rows);

/* The run begins at LSN 0, which is also its first redo point. */
static inline Lsn past_lsn(const TablePast *past, Time changed_ago)
{
    return changed_ago < past->since_redo;
}
