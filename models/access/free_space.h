/*
 * The free space map (freespace.c): a root page, a middle page, and leaves with one byte for each
 * heap page. Backends record what they find in the leaves; the upper pages learn of more space only
 * from VACUUM and bulk extension, and of less when a search is misled.
 * Left out: more than one middle page, which takes a table of 126 GB.
 */
#pragma once

#include "models/access/accessor.h"
#include "models/access/loaded_rows.h"

typedef struct FreeSpaceLeaf FreeSpaceLeaf;

typedef struct FreeSpaceBranch {
    FreeSpaceLeaf *leaf; /* NULL while it says what the loaded rows leave free */
    uint8_t advertised;  /* the upper pages' figure for it */
} FreeSpaceBranch;

typedef struct FreeSpaceMap {
    Fork *fork;
    const LoadedHeap *loaded;
    VECTOR(FreeSpaceBranch) branches;
    uint8_t most_advertised;
    Lsn upper_lsns[2];
} FreeSpaceMap;

/* `loaded` is NULL for an index, whose map only tells its deleted pages from the others. */
void free_space_init(FreeSpaceMap *map, BufferPool *pool, const Fork *main,
                     const LoadedHeap *loaded);
void free_space_destroy(FreeSpaceMap *map, Arena *arena);

/* GetPageWithFreeSpace; NO_BLOCK if it knows of none. */
Block free_space_search(Accessor *self, FreeSpaceMap *map, int needed_bytes);

/* RecordPageWithFreeSpace */
void free_space_record(Accessor *self, FreeSpaceMap *map, Block block, int free_bytes);

/* RecordAndGetPageWithFreeSpace */
Block free_space_record_and_search(Accessor *self, FreeSpaceMap *map, Block block, int free_bytes,
                                   int needed_bytes);

/* FreeSpaceMapVacuumRange: tells the upper pages about the blocks from `first` up to `end`. */
void free_space_publish(Accessor *self, FreeSpaceMap *map, Block first, Block end);

/* Forgets the heap's blocks from `blocks` on, and returns the size that the map then needs. */
Block free_space_truncate(FreeSpaceMap *map, Arena *arena, Block blocks);
