/*
 * The visibility map (visibilitymap.c). Its two bits are kept with each heap page, so only its
 * buffer traffic is modelled.
 */
#pragma once

#include "models/access/table.h"

static inline Buffer *visibility_map_read(Accessor *self, Table *table, Block heap_block)
{
    return accessor_read_map(self, table->visibility, heap_block / HEAP_BLOCKS_PER_VISIBILITY_PAGE);
}

/* Before a page is locked to be changed: pins its map page if it is all-visible, else NULL. */
static inline Buffer *visibility_map_prepare(const HeapBuffer *pinned)
{
    if (likely(!table_page_is_all_visible(pinned->table, pinned->block)))
        return NULL;
    return visibility_map_read(pinned->self, pinned->table, pinned->block);
}

/*
 * Under the heap page's exclusive lock: clears its bits, or for a row lock only the all-frozen one.
 * `map` is what visibility_map_prepare gave, and is released.
 */
static inline void visibility_map_finish(HeapBuffer *pinned, Buffer *map, bool clears)
{
    BufferUser *buffers = &pinned->self->buffers;

    if (unlikely(map)) {
        if (pinned->page->all_visible) {
            buffer_lock(buffers, map, LW_EXCLUSIVE);
            if (clears || pinned->page->all_frozen)
                buffer_mark_dirty(buffers, map, 0);
            buffer_unlock(buffers, map);
        }
        buffer_release(buffers, map);
    }
    pinned->page->all_visible &= !clears;
    pinned->page->all_frozen = false;
}
