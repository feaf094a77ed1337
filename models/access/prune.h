/*
 * Pruning (pruneheap.c): frees the dead versions on one page, and shortens its HOT chains. Line
 * pointers that an index may refer to stay, as redirects or dead ones, until VACUUM.
 */
#pragma once

#include "models/access/table.h"

/* Whether a reader would prune the page, once its prune XID is old. */
static inline bool prune_awaits_horizon(const Table *table, const HeapPage *page)
{
    return page->prune_xid && prune_is_worthwhile(table, page->full, page_free_space(page));
}

/* heap_page_prune_opt: on a page that is pinned and not locked. It never waits. */
void prune_if_useful(HeapBuffer *pinned);

typedef struct PruneResult {
    int reclaimed;     /* versions removed, less the line pointers newly marked dead */
    int recently_dead; /* versions that a snapshot may still need; only with `counts_left` */
    int record_bytes;  /* 0 if nothing was removed */
    Xid horizon;       /* the newest XID that superseded any of that */
} PruneResult;

/* heap_page_prune, under the cleanup lock. The caller logs it, as VACUUM may also freeze. */
PruneResult prune_page(HeapBuffer *pinned, bool counts_left);
