#include "models/access/table.h"

#include "models/access/page_summary.h"
#include "models/access/past.h"
#include "models/buffer/drop.h"

/* An inserter may still come back to one of the last pages. */
enum { PAGES_LEFT_UNPACKED = 64 };

static HeapPage *make_page(Table *table, Block block)
{
    HeapPage *page = ARENA_NEW(table->store.arena, HeapPage);
    page->free_bytes = HEAP_PAGE_USABLE_BYTES;
    if (block < table->loaded.pages) {
        page->run = table->loaded_header;
        page->count = page->run_count = (uint16_t)loaded_heap_rows_on(&table->loaded, block);
        page->free_bytes = (int16_t)loaded_heap_free_bytes(&table->loaded, block);
        page->loaded_run = page->all_visible = true;
        page->all_frozen = table->freezing.loaded_frozen;
        page->frozen_below = FROZEN_XID + table->freezing.loaded_frozen;
    }
    page_map_put(&table->pages, table->store.arena, block, page);
    return page;
}

HeapPage *table_recall_page(Table *table, Block block)
{
    if (block >= table->loaded.pages)
        return NULL;
    PagePast past = past_of_page(table, block);
    if (past.updates == 0)
        return NULL;
    HeapPage *page = make_page(table, block);
    past_apply(table->past, &past, page);
    return page;
}

HeapPage *table_store_page(Table *table, Block block)
{
    HeapPage *page = table_page(table, block);
    return page ? page : make_page(table, block);
}

static void forget_page(Table *table, Block block)
{
    HeapPage *page = page_map_get(&table->pages, block);
    if (page) {
        page_destroy(&table->store, page);
        page_map_put(&table->pages, table->store.arena, block, NULL);
    }
}

void table_truncate(Accessor *self, Table *table, Block kept)
{
    for (Block block = kept; block < table->heap->blocks; block++)
        forget_page(table, block);
    table->loaded.pages = (Block)smaller(table->loaded.pages, kept);
    table->packed_until = (Block)smaller(table->packed_until, kept);

    ForkCut cuts[] = {
        {table->heap, kept},
        {table->free_space.fork, free_space_truncate(&table->free_space, self->arena, kept)},
        {table->visibility, (Block)smaller(table->visibility->blocks,
                                           divide_up(kept, HEAP_BLOCKS_PER_VISIBILITY_PAGE))}};
    buffer_truncate_forks(&self->buffers, cuts, LENGTH_OF(cuts), self->storage->standby);
}

/* The buffer was given an LSN with the first such hint, and one that is read anew has none. */
void heap_buffer_settle_hints(HeapBuffer *pinned, bool saves)
{
    HeapPage *page = pinned->page;
    bool evicted = descriptor_lsn(pinned->buffer->descriptor) == 0;

    if (!evicted && !saves)
        return;
    for (int offset = 1; offset <= page->count; offset++) {
        Tuple *tuple = page_header(page, offset);
        if (!tuple)
            continue;
        if (evicted && tuple->flags & XMIN_HINT_UNSAVED)
            tuple->flags &= ~(XMIN_COMMITTED | XMIN_INVALID);
        if (evicted && tuple->flags & XMAX_HINT_UNSAVED)
            tuple->flags &= ~(XMAX_COMMITTED | XMAX_INVALID);
        tuple->flags &= ~(XMIN_HINT_UNSAVED | XMAX_HINT_UNSAVED | HAS_SHORTCUT);
    }
    if (evicted && page->summary) {
        summary_leave_trail(page->summary);
        summary_forget(page->summary);
    }
    page->has_unsaved_hints = false;
}

void table_pack_page(const BufferPool *pool, Table *table, Block block)
{
    HeapPage *page = page_map_get(&table->pages, block);
    if (!page || block < table->loaded.pages || block >= table->packed_until)
        return;

    const BufferDescriptor *descriptor =
        buffer_table_lookup(&pool->table, (PageTag){table->heap->number, block});
    if (!descriptor || !descriptor_is_pinned(pool, descriptor))
        page_pack(&table->store, page);
}

void table_pack_behind(const BufferPool *pool, Table *table, Block block)
{
    table->packed_until = (Block)larger(table->packed_until, table->loaded.pages);
    while (table->packed_until + PAGES_LEFT_UNPACKED < block)
        table_pack_page(pool, table, table->packed_until++);
}

void table_read_values(const Table *table, Tid tid, int64_t *values)
{
    HeapPage *page = page_map_get(&table->pages, tid_block(tid));
    if (unlikely(page && page->packed))
        page_unpack(&(TupleStore){table->store.arena, .kept = table->store.kept}, page);
    Item item = page ? page_item(page, tid_offset(tid)) : (Item){.code = ITEM_IN_RUN};
    int kept = table->store.kept;

    if (item_is_tuple(item)) {
        for (int i = 0; i < kept; i++)
            values[i] = item.tuple->values[i];
    } else if (!page || page->loaded_run) {
        int64_t row = loaded_heap_row(&table->loaded, tid);
        for (int i = 0; i < kept; i++)
            values[i] = loaded_heap_datum(&table->loaded, row, i);
    } else {
        const uint64_t *first = (const uint64_t *)page->run->values;
        for (int i = 0; i < kept; i++)
            values[i] = (int64_t)(first[i] + first[kept + i] * (tid_offset(tid) - 1));
    }
}

Tuple *table_own_tuple(Table *table, HeapPage *page, Tid tid)
{
    Item item = page_item(page, tid_offset(tid));
    if (item.code == ITEM_IN_RUN) {
        int64_t values[MAX_KEPT_COLUMNS];
        table_read_values(table, tid, values);
        item.tuple = tuple_create(&table->store, page->run, values);
        page_set_item(&table->store, page, tid_offset(tid), item);
        /* Its next version will take the line pointer that the past has already counted. */
        if (tid_offset(tid) <= page->past_redirects)
            page->free_bytes += LINE_POINTER_BYTES;
    }
    return item_is_tuple(item) ? item.tuple : NULL;
}
