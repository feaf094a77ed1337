#include "models/access/table_files.h"

#include "models/access/nbtree/btree_page.h"
#include "models/access/page_image.h"

static size_t table_bytes(const TableDefinition *definition)
{
    return sizeof(Table) + definition->indexes.count * sizeof(BTree *);
}

Table *table_from_definition(Storage *storage, const TableDefinition *definition, uint32_t relation,
                             bool with_rows)
{
    Arena *arena = storage->instance->arena;
    BufferPool *pool = storage->pool;
    bool logged = !definition->unlogged;
    Table *table = arena_alloc(arena, table_bytes(definition));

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

    IdPair oldest = with_rows ? (IdPair){FROZEN_XID, 1} : transam_oldest_running(storage->transam);
    bool frozen = definition->loaded_frozen || (definition->loaded_by_pgbench_copy &&
                                                storage->instance->mechanisms.pgbench_freezes);
    table->freezing = (TableFreezing){oldest, frozen ? pages : 0, frozen};
    LIST_INSERT_HEAD(&storage->tables, table, link);

    table->heap = buffer_pool_add_fork(pool, relation, FORK_HEAP, logged, pages);
    page_image_describe(table->heap, definition, NULL);
    table->visibility = buffer_pool_add_fork(pool, relation, FORK_VISIBILITY, logged,
                                             divide_up(pages, HEAP_BLOCKS_PER_VISIBILITY_PAGE));
    free_space_init(&table->free_space, pool, table->heap, &table->loaded);
    for (int i = 0; i < definition->indexes.count; i++)
        table->indexes[i] = btree_create(storage, table, i);
    if (definition->is_toast) {
        ForkList forks = {0};
        table_list_forks(table, &forks);
        for (int i = 0; i < forks.count; i++)
            forks.items[i]->of_toast = true;
        VECTOR_RELEASE(arena, forks);
    }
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
    LIST_REMOVE(table, link);
    page_map_release(&table->pages, arena);
    VECTOR_RELEASE(arena, table->stats.pending);
    statistics_release(&table->statistics, arena, table->definition->kept_count);
    tuple_store_release(&table->store);
    for (int i = 0; i < table->definition->indexes.count; i++)
        btree_destroy(table->indexes[i]);
    free_space_destroy(&table->free_space, arena);
    arena_release(arena, table->loaded_header, sizeof(Tuple));
    arena_release(arena, table, table_bytes(table->definition));
}

void table_list_forks(const Table *table, ForkList *forks)
{
    Arena *arena = table->store.arena;
    VECTOR_ADD(arena, *forks) = table->heap;
    VECTOR_ADD(arena, *forks) = table->free_space.fork;
    VECTOR_ADD(arena, *forks) = table->visibility;
    for (int i = 0; i < table->definition->indexes.count; i++) {
        VECTOR_ADD(arena, *forks) = table->indexes[i]->fork;
        VECTOR_ADD(arena, *forks) = table->indexes[i]->free_space.fork;
    }
}
