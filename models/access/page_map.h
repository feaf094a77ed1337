/* From a block to what is stored of that page. A page that has never changed stores nothing. */
#pragma once

#include "models/buffer/descriptor.h"

typedef struct PageMap {
    Block loaded_blocks;
    void **loaded; /* made at the first change; the host maps only the parts that are used */
    VECTOR(void *) added;
} PageMap;

static inline void *page_map_get(const PageMap *map, Block block)
{
    if (block < map->loaded_blocks)
        return map->loaded ? map->loaded[block] : NULL;
    block -= map->loaded_blocks;
    return block < (Block)map->added.count ? map->added.items[block] : NULL;
}

/* Has the host fetch what page_map_get will read. */
static ALWAYS_INLINE void page_map_expect(const PageMap *map, Block block)
{
    if (map->loaded && block < map->loaded_blocks)
        __builtin_prefetch(&map->loaded[block]);
}

static inline void page_map_put(PageMap *map, Arena *arena, Block block, void *page)
{
    if (block < map->loaded_blocks) {
        if (!map->loaded)
            map->loaded = ARENA_ARRAY(arena, void *, map->loaded_blocks);
        map->loaded[block] = page;
        return;
    }
    int position = (int)(block - map->loaded_blocks);
    VECTOR_RESERVE(arena, map->added, position + 1);
    map->added.count = (int)larger(map->added.count, position + 1);
    map->added.items[position] = page;
}

static inline void page_map_release(PageMap *map, Arena *arena)
{
    arena_release(arena, map->loaded, map->loaded_blocks * sizeof(void *));
    VECTOR_RELEASE(arena, map->added);
}
