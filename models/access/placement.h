/* Finding a page for a new tuple (hio.c): the backend's last one, the free space map, a new one. */
#pragma once

#include "models/access/table.h"

/* BulkInsertState: COPY keeps its page pinned, and takes new ones through a ring. */
typedef struct BulkInsert {
    Ring *ring;
    Buffer *current;
    Block next_free, end_of_free; /* pages that its last extension added */
    int64_t extended_by;
} BulkInsert;

typedef struct Placement {
    int bytes;
    int pages_wanted;  /* for this tuple and those that follow it at once */
    BulkInsert *bulk;  /* or NULL */
    HeapBuffer *other; /* an update's old page, pinned: locked again along with the new; or NULL */
} Placement;

/*
 * RelationGetBufferForTuple: returns a page with room, pinned and locked, and no longer
 * all-visible. If that is the `other` page, it is pinned a second time but locked only once.
 */
HeapBuffer placement_find_page(Accessor *self, OpenTable *open, Placement placement);
