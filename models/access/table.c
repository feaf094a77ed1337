#include "models/access/table.h"

#include "models/access/past.h"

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

void table_forget_page(Table *table, Block block)
{
    HeapPage *page = page_map_get(&table->pages, block);
    if (page) {
        page_destroy(&table->store, page);
        page_map_put(&table->pages, table->store.arena, block, NULL);
    }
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
