#include "models/access/placement.h"

#include "models/access/visibility_map.h"

enum {
    NEARLY_EMPTY_BYTES = MAX_HEAP_TUPLE_BYTES - MAX_HEAP_TUPLES / 8 * LINE_POINTER_BYTES,
    EMPTY_PAGE_SPACE = HEAP_PAGE_USABLE_BYTES - LINE_POINTER_BYTES,
    PAGES_PER_WAITER = 20,
    MOST_PAGES_FOR_WAITERS = 512,
};

/* Extends the heap, and returns the first new page pinned and not locked. */
static Buffer *add_pages(Accessor *self, Table *table, const BulkInsert *bulk, int pages)
{
    Buffer *buffer =
        buffer_extend(&self->buffers, self->locker, table->heap, bulk ? bulk->ring : NULL, pages);
    buffer_mark_dirty(&self->buffers, buffer, 0);
    buffer_unlock(&self->buffers, buffer);
    return buffer;
}

/* Enters new pages in the free space map, upper levels too, so that others find them at once. */
static void offer_pages(Accessor *self, Table *table, Block first, Block end)
{
    for (Block block = first; block < end; block++)
        free_space_record(self, &table->free_space, block, EMPTY_PAGE_SPACE);
    if (first < end)
        free_space_publish(self, &table->free_space, first, end);
}

/* RelationAddBlocks, from 16. */
static Buffer *extend_in_a_batch(Accessor *self, Table *table, Placement placement)
{
    BulkInsert *bulk = placement.bulk;
    int waiters = lock_request_count(self->locker, fork_extension_tag(table->heap));
    int64_t pages = (int64_t)placement.pages_wanted * (1 + waiters);
    /* LimitAdditionalPins: a backend may pin no more than its share of the pool. */
    int64_t share = self->storage->pool->size / self->proc.instance->settings.max_connections;

    pages = larger(pages, bulk ? bulk->extended_by : 0);
    pages = clamp(pages, 1, clamp(share, 1, MAX_EXTENSION_BATCH));
    Buffer *buffer = add_pages(self, table, bulk, (int)pages);
    Block first = buffer_block(buffer);

    offer_pages(self, table, first + placement.pages_wanted, first + pages);
    if (bulk) {
        bulk->next_free = first + 1;
        bulk->end_of_free = first + pages;
        bulk->extended_by += pages;
    }
    return buffer;
}

/* From 9.6 to 15, one who had to wait for the lock looks again, and else adds pages for all. */
static Buffer *extend_for_waiters(Accessor *self, Table *table, Placement placement, int needed)
{
    LockTag tag = fork_extension_tag(table->heap);

    if (lock_acquire(self->locker, tag, EXCLUSIVE_LOCK, false) != LOCK_GRANTED) {
        lock_acquire(self->locker, tag, EXCLUSIVE_LOCK, true);
        Block offered = free_space_search(self, &table->free_space, needed);
        if (offered != NO_BLOCK) {
            lock_release(self->locker, tag, EXCLUSIVE_LOCK);
            return buffer_read(&self->buffers, table->heap, offered, NULL);
        }
        Block first = table->heap->blocks;
        int64_t extra = smaller(MOST_PAGES_FOR_WAITERS,
                                PAGES_PER_WAITER * lock_request_count(self->locker, tag));
        for (int i = 0; i < extra; i++)
            buffer_unlock_release(&self->buffers,
                                  buffer_extend(&self->buffers, self->locker, table->heap,
                                                placement.bulk ? placement.bulk->ring : NULL, 1));
        offer_pages(self, table, first, table->heap->blocks);
    }
    Buffer *buffer = add_pages(self, table, placement.bulk, 1);
    lock_release(self->locker, tag, EXCLUSIVE_LOCK);
    return buffer;
}

/*
 * RelationGetBufferForTuple. The free space map is only a guide, so each page is checked under its
 * lock. Even a new page may have been filled by others before this process locks it.
 */
HeapBuffer placement_find_page(Accessor *self, OpenTable *open, Placement placement)
{
    Table *table = open->table;
    BulkInsert *bulk = placement.bulk;
    HeapBuffer *other = placement.other;
    int extension = self->proc.instance->mechanisms.extension;

    /* The fillfactor's reserve is given up for a tuple so large that no page could keep it. */
    int space = tuple_space(placement.bytes);
    int needed = space + fillfactor_reserve(table->definition->fillfactor);
    if (needed > NEARLY_EMPTY_BYTES)
        needed = (int)larger(space, NEARLY_EMPTY_BYTES);

    /* First comes the page that it last used, then the map's choice, then the table's last page. */
    Block target = bulk && bulk->current ? buffer_block(bulk->current)
                   : open->target < table->heap->blocks
                       ? open->target
                       : free_space_search(self, &table->free_space, needed);
    if (target == NO_BLOCK && table->heap->blocks > 0)
        target = table->heap->blocks - 1;

    for (;;) {
        /* ReadBufferBI, or an extension if no page is known to have room. */
        Buffer *buffer;
        if (bulk && bulk->current && buffer_block(bulk->current) == target) {
            buffer = bulk->current;
            buffer_pin_again(&self->buffers, buffer);
        } else {
            if (target != NO_BLOCK)
                buffer = buffer_read(&self->buffers, table->heap, target, bulk ? bulk->ring : NULL);
            else if (extension == EXTENSION_BATCH)
                buffer = extend_in_a_batch(self, table, placement);
            else if (extension == EXTENSION_WAITERS)
                buffer = extend_for_waiters(self, table, placement, needed);
            else
                buffer = add_pages(self, table, bulk, 1);

            /* A bulk insert keeps a pin of its own on the page that it is filling. */
            if (bulk) {
                if (bulk->current)
                    buffer_release(&self->buffers, bulk->current);
                buffer_pin_again(&self->buffers, buffer);
                bulk->current = buffer;
            }
        }

        /* An update locks its old page too. The lower block comes first, against deadlock. */
        HeapBuffer pinned = heap_buffer_of(self, table, buffer);
        Buffer *map = visibility_map_prepare(&pinned);
        if (other && other->block <= pinned.block)
            heap_buffer_lock(other);
        if (other && other->block == pinned.block)
            pinned.page = other->page;
        else
            heap_buffer_lock(&pinned);
        if (other && other->block > pinned.block)
            heap_buffer_lock(other);

        int found = page_free_space(pinned.page);
        if (found >= needed) {
            visibility_map_finish(&pinned, map, true);
            open->target = pinned.block;
            if (pinned.page->count == 0)
                table_pack_behind(self->storage->pool, table, pinned.block);
            return pinned;
        }

        /*
         * There is no room. The map is corrected, and a bulk insert goes on to its own new pages.
         */
        heap_buffer_unlock(&pinned);
        if (other && other->block != pinned.block)
            heap_buffer_unlock(other);
        if (map)
            buffer_release(&self->buffers, map);
        heap_buffer_release(&pinned);
        if (bulk && bulk->next_free < bulk->end_of_free) {
            free_space_record(self, &table->free_space, pinned.block, found);
            target = bulk->next_free++;
        } else {
            target =
                free_space_record_and_search(self, &table->free_space, pinned.block, found, needed);
        }
    }
}
