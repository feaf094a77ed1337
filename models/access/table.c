#include "models/access/table.h"

#include "models/access/nbtree/btree.h"
#include "models/access/page_image.h"
#include "models/access/past.h"

Table *table_from_definition(Storage *storage, const TableDefinition *definition, uint32_t relation,
                             bool with_rows)
{
    Arena *arena = storage->instance->arena;
    BufferPool *pool = storage->pool;
    bool logged = !definition->unlogged;
    Table *table = ARENA_NEW(arena, Table);

    table->definition = definition;
    table->store = (TupleStore){arena, .kept = definition->kept_count};
    table->relation = relation;
    table->loaded = loaded_heap_describe(arena, definition, with_rows);
    table->loaded_header = ARENA_NEW(arena, Tuple);
    *table->loaded_header = (Tuple){.xmin = FROZEN_XID,
                                    .bytes = (uint16_t)table->loaded.row_bytes,
                                    .flags = XMIN_COMMITTED | XMAX_INVALID};

    Block pages = table->loaded.pages;
    table->pages.loaded_blocks = table->blocks_at_vacuum = pages;
    table->vacuumed = with_rows;
    table->stats.live_rows = table->rows_at_vacuum = table->loaded.rows;
    table->heap = buffer_pool_add_fork(pool, relation, FORK_HEAP, logged, pages);
    table->heap->image_share = page_image_share(&storage->instance->settings, definition, NULL);
    table->visibility = buffer_pool_add_fork(pool, relation, FORK_VISIBILITY, logged,
                                             divide_up(pages, HEAP_BLOCKS_PER_VISIBILITY_PAGE));
    free_space_init(&table->free_space, pool, table->heap, &table->loaded);
    for (int i = 0; i < definition->indexes.count; i++)
        table->indexes[i] = btree_create(storage, table, i);
    return table;
}

void table_destroy(Table *table)
{
    Arena *arena = table->store.arena;
    const PageMap *pages = &table->pages;

    Block end = pages->loaded_blocks + pages->added.count;
    for (Block block = pages->loaded ? 0 : pages->loaded_blocks; block < end; block++)
        if (page_map_get(pages, block))
            page_destroy(&table->store, page_map_get(pages, block));
    page_map_release(&table->pages, arena);
    VECTOR_RELEASE(arena, table->stats.pending);
    tuple_store_release(&table->store);
    for (int i = 0; i < table->definition->indexes.count; i++)
        btree_destroy(table->indexes[i]);
    free_space_destroy(&table->free_space, arena);
    arena_release(arena, table->loaded_header, sizeof(Tuple));
    arena_release(arena, table, sizeof *table);
}

int table_list_forks(const Table *table, Fork **forks)
{
    int count = 0;
    forks[count++] = table->heap;
    forks[count++] = table->free_space.fork;
    forks[count++] = table->visibility;
    for (int i = 0; i < table->definition->indexes.count; i++) {
        forks[count++] = btree_fork(table->indexes[i]);
        forks[count++] = btree_free_space_fork(table->indexes[i]);
    }
    return count;
}

static HeapPage *make_page(Table *table, Block block)
{
    HeapPage *page = ARENA_NEW(table->store.arena, HeapPage);
    page->free_bytes = HEAP_PAGE_USABLE_BYTES;
    if (block < table->loaded.pages) {
        page->run = table->loaded_header;
        page->count = page->run_count = (uint16_t)loaded_heap_rows_on(&table->loaded, block);
        page->free_bytes = (int16_t)loaded_heap_free_bytes(&table->loaded, block);
        page->loaded_run = page->all_visible = true;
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

void table_read_values(const Table *table, Tid tid, int64_t *values)
{
    const HeapPage *page = page_map_get(&table->pages, tid_block(tid));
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
    }
    return item_is_tuple(item) ? item.tuple : NULL;
}
