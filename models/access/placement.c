#include "models/access/placement.h"

#include "models/access/visibility_map.h"

enum {
    NEARLY_EMPTY_BYTES = MAX_HEAP_TUPLE_BYTES - MAX_HEAP_TUPLES / 8 * LINE_POINTER_BYTES,
    EMPTY_PAGE_SPACE = HEAP_PAGE_USABLE_BYTES - LINE_POINTER_BYTES,
    PAGES_PER_WAITER = 20,
    MOST_PAGES_FOR_WAITERS = 512,
};

static void keep_current(Accessor *self, BulkInsert *bulk, Buffer *buffer)
{
    if (bulk->current)
        buffer_release(&self->buffers, bulk->current);
    buffer_pin_again(&self->buffers, buffer);
    bulk->current = buffer;
}

/* ReadBufferBI */
static HeapBuffer pin_page(Accessor *self, Table *table, Block block, BulkInsert *bulk)
{
    if (bulk && bulk->current && buffer_block(bulk->current) == block) {
        buffer_pin_again(&self->buffers, bulk->current);
        return (HeapBuffer){self, table, block, bulk->current, NULL, false};
    }
    HeapBuffer pinned = heap_buffer_read(self, table, block, bulk ? bulk->ring : NULL);
    if (bulk)
        keep_current(self, bulk, pinned.buffer);
    return pinned;
}

/* The lower block first, against deadlock. */
static void lock_pages(HeapBuffer *pinned, HeapBuffer *other)
{
    if (other && other->block <= pinned->block)
        heap_buffer_lock(other);
    if (other && other->block == pinned->block)
        pinned->page = other->page;
    else
        heap_buffer_lock(pinned);
    if (other && other->block > pinned->block)
        heap_buffer_lock(other);
}

/* Takes the locks, and keeps them if there is room. Otherwise unpins the page too. */
static bool try_page(HeapBuffer *pinned, HeapBuffer *other, int needed, int *found)
{
    Buffer *map = visibility_map_prepare(pinned);
    lock_pages(pinned, other);
    *found = page_free_space(pinned->page);
    if (*found >= needed) {
        visibility_map_finish(pinned, map, true);
        return true;
    }
    heap_buffer_unlock(pinned);
    if (other && other->block != pinned->block)
        heap_buffer_unlock(other);
    if (map)
        buffer_release(&pinned->self->buffers, map);
    heap_buffer_release(pinned);
    return false;
}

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
    Buffer *buffer = buffer_extend(&self->buffers, self->locker, table->heap,
                                   bulk ? bulk->ring : NULL, (int)pages);
    Block first = buffer_block(buffer);
    buffer_mark_dirty(&self->buffers, buffer, 0);
    buffer_unlock(&self->buffers, buffer);

    offer_pages(self, table, first + placement.pages_wanted, first + pages);
    if (bulk) {
        bulk->next_free = first + 1;
        bulk->end_of_free = first + pages;
        bulk->extended_by += pages;
    }
    return buffer;
}

static Buffer *extend_by_one(Accessor *self, Table *table, const BulkInsert *bulk)
{
    Buffer *buffer =
        buffer_extend(&self->buffers, self->locker, table->heap, bulk ? bulk->ring : NULL, 1);
    buffer_mark_dirty(&self->buffers, buffer, 0);
    buffer_unlock(&self->buffers, buffer);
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
    Buffer *buffer = extend_by_one(self, table, placement.bulk);
    lock_release(self->locker, tag, EXCLUSIVE_LOCK);
    return buffer;
}

/* Returns a page that had room a moment ago, pinned and not locked. */
static HeapBuffer extend(Accessor *self, Table *table, Placement placement, int needed)
{
    Buffer *buffer;
    switch (self->proc.instance->mechanisms.extension) {
    case EXTENSION_BATCH:
        buffer = extend_in_a_batch(self, table, placement);
        break;
    case EXTENSION_WAITERS:
        buffer = extend_for_waiters(self, table, placement, needed);
        break;
    default:
        buffer = extend_by_one(self, table, placement.bulk);
    }
    if (placement.bulk)
        keep_current(self, placement.bulk, buffer);
    return (HeapBuffer){self, table, buffer_block(buffer), buffer, NULL, false};
}

static Block first_target(Accessor *self, const OpenTable *open, const BulkInsert *bulk, int needed)
{
    Table *table = open->table;

    if (bulk && bulk->current)
        return buffer_block(bulk->current);
    if (open->target < table->heap->blocks)
        return open->target;
    Block offered = free_space_search(self, &table->free_space, needed);
    if (offered != NO_BLOCK)
        return offered;
    return table->heap->blocks > 0 ? table->heap->blocks - 1 : NO_BLOCK;
}

HeapBuffer placement_find_page(Accessor *self, OpenTable *open, Placement placement)
{
    Table *table = open->table;
    BulkInsert *bulk = placement.bulk;
    int space = tuple_space(placement.bytes);
    int needed = space + fillfactor_reserve(table->definition->fillfactor);
    if (needed > NEARLY_EMPTY_BYTES)
        needed = (int)larger(space, NEARLY_EMPTY_BYTES);

    for (Block target = first_target(self, open, bulk, needed);;) {
        HeapBuffer pinned = target == NO_BLOCK ? extend(self, table, placement, needed)
                                               : pin_page(self, table, target, bulk);
        int found;
        if (try_page(&pinned, placement.other, needed, &found)) {
            open->target = pinned.block;
            return pinned;
        }
        if (bulk && bulk->next_free < bulk->end_of_free) {
            free_space_record(self, &table->free_space, pinned.block, found);
            target = bulk->next_free++;
        } else {
            target =
                free_space_record_and_search(self, &table->free_space, pinned.block, found, needed);
        }
    }
}
