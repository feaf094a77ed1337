#include "sim/map.h"

static void grow(Map *map, Arena *arena)
{
    Map old = *map;
    map->room = larger(8, 2 * old.room);
    map->entries = ARENA_ARRAY(arena, MapEntry, map->room);
    for (int64_t i = 0; i < old.room; i++)
        if (old.entries[i].value.integer)
            *map_probe(map, old.entries[i].key) = old.entries[i];
    arena_release(arena, old.entries, old.room * sizeof(MapEntry));
}

MapValue *map_place(Map *map, Arena *arena, uint64_t key)
{
    if (2 * map->count >= map->room)
        grow(map, arena);
    MapEntry *entry = map_probe(map, key);
    map->count += !entry->value.integer;
    entry->key = key;
    return &entry->value;
}
