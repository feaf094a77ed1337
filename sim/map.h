/* A hash table from 64-bit keys to one word each. Nothing is ever removed. All zeros is empty. */
#pragma once

#include "sim/arena.h"

typedef union MapValue {
    void *pointer;
    int64_t integer;
} MapValue;

typedef struct MapEntry {
    uint64_t key;
    MapValue value; /* zero in a free entry */
} MapEntry;

typedef struct Map {
    MapEntry *entries;
    int64_t count, room;
} Map;

static inline MapEntry *map_probe(const Map *map, uint64_t key)
{
    uint64_t mask = (uint64_t)map->room - 1;
    uint64_t at = scramble(key) & mask;
    while (map->entries[at].value.integer && map->entries[at].key != key)
        at = (at + 1) & mask;
    return &map->entries[at];
}

/* Zero if the key is absent. */
static inline MapValue map_get(const Map *map, uint64_t key)
{
    return map->room ? map_probe(map, key)->value : (MapValue){0};
}

/* Where the key's value is kept. If it is zero the caller must set it to something else at once. */
MapValue *map_place(Map *map, Arena *arena, uint64_t key);
