#include "models/access/pgstat.h"

enum { LEAST_PENDING = 64 };

void pgstat_count_changes(TableStats *stats, Arena *arena, const Transam *transam,
                          RowChanges changes)
{
    RowChanges *last =
        stats->pending.count ? &stats->pending.items[stats->pending.count - 1] : NULL;

    stats->live_rows += changes.inserted - changes.deleted;
    if (last && last->xid == changes.xid) {
        last->inserted += changes.inserted;
        last->updated += changes.updated;
        last->deleted += changes.deleted;
        return;
    }
    VECTOR_ADD(arena, stats->pending) = changes;
    if (stats->pending.count >= stats->settle_at)
        pgstat_settle(stats, transam);
}

void pgstat_settle(TableStats *stats, const Transam *transam)
{
    int running = 0;

    for (int i = 0; i < stats->pending.count; i++) {
        RowChanges changes = stats->pending.items[i];
        if (xid_peek_committed(transam, changes.xid)) {
            stats->dead_rows += changes.updated + changes.deleted;
            stats->changes_since_analyze += changes.inserted + changes.updated + changes.deleted;
        } else if (xid_peek_running(transam, changes.xid)) {
            stats->pending.items[running++] = changes;
            continue;
        } else {
            /* The new versions are dead, and the deleted rows live on. */
            stats->dead_rows += changes.inserted + changes.updated;
            stats->live_rows -= changes.inserted - changes.deleted;
        }
        stats->inserts_since_vacuum += changes.inserted;
    }
    stats->dead_rows = larger(stats->dead_rows, 0);
    stats->pending.count = running;
    stats->settle_at = 2 * running + LEAST_PENDING;
}
