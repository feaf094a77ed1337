/*
 * A backend's own buffers, for its temporary tables (localbuf.c). Nobody else sees these pages, so
 * there is no partition lock, no WAL to flush before a write, and no file to sync.
 */
#pragma once

#include "models/buffer/pin.h"
#include "sim/map.h"

struct LocalBuffers {
    VECTOR(Buffer *) buffers; /* they are made as they are needed, up to temp_buffers */
    Map by_tag;
    int hand;
};

/* LocalBufferAlloc, and the read. Returns the page pinned, and tells whether it was there. */
Buffer *local_buffer_read(BufferUser *user, Fork *fork, Block block, bool *hit);

/* ExtendBufferedRelLocal: returns the first new page pinned and locked. */
Buffer *local_buffer_extend(BufferUser *user, Fork *fork, int count);

/* DropRelationLocalBuffers: forgets the pages from `first` on. */
void local_buffers_drop(BufferUser *user, const Fork *fork, Block first);
