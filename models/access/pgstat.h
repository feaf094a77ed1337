/*
 * What the statistics system knows of a table's rows (pgstat_relation.c), from which autovacuum
 * decides. A change counts only once its transaction has ended, and by how that ended.
 *
 * PostgreSQL keeps the pending counts in the backend. Here the table keeps them by XID, so that
 * savepoints and prepared transactions need no code of their own.
 * Left out: the second or so for which a backend holds its counts back.
 */
#pragma once

#include "models/transam/xact_status.h"

typedef struct RowChanges {
    Xid xid;
    int64_t inserted, updated, deleted;
} RowChanges;

typedef struct TableStats {
    int64_t live_rows; /* pending changes are in it, as if they will commit */
    int64_t dead_rows, inserts_since_vacuum, changes_since_analyze;
    VECTOR(RowChanges) pending;
    int settle_at; /* the number of pending entries at which to look for ended transactions */
} TableStats;

void pgstat_count_changes(TableStats *stats, Arena *arena, const Transam *transam,
                          RowChanges changes);

/* AtEOXact_PgStat_Relations, for each transaction that has ended. Call it before reading. */
void pgstat_settle(TableStats *stats, const Transam *transam);
