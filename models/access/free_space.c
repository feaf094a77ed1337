#include "models/access/free_space.h"

#include <string.h>

enum { ROOT_BLOCK, MIDDLE_BLOCK, FIRST_LEAF_BLOCK };
enum { SLOTS_PER_LEAF = 4069, BYTES_PER_CATEGORY = 32, TOP_CATEGORY = 255 };

struct FreeSpaceLeaf {
    Lsn lsn;
    int next_slot; /* where a search starts, so that backends spread over the pages */
    uint8_t most;  /* no slot has more */
    uint8_t slots[SLOTS_PER_LEAF];
};

static uint8_t category_of(int free_bytes)
{
    if (free_bytes >= MAX_HEAP_TUPLE_BYTES)
        return TOP_CATEGORY;
    return (uint8_t)smaller(free_bytes / BYTES_PER_CATEGORY, TOP_CATEGORY - 1);
}

static uint8_t category_needed(int bytes)
{
    return (uint8_t)smaller(divide_up(bytes, BYTES_PER_CATEGORY), TOP_CATEGORY);
}

static uint8_t loaded_category(const LoadedHeap *loaded, int64_t block)
{
    if (block >= loaded->pages)
        return 0;
    return category_of(loaded_heap_free_bytes(loaded, (Block)block) - LINE_POINTER_BYTES);
}

static Block blocks_for(Block heap_blocks)
{
    return heap_blocks ? FIRST_LEAF_BLOCK + (Block)divide_up(heap_blocks, SLOTS_PER_LEAF) : 0;
}

static void update_root(FreeSpaceMap *map)
{
    map->most_advertised = 0;
    for (int i = 0; i < map->branches.count; i++)
        map->most_advertised = larger(map->most_advertised, map->branches.items[i].advertised);
}

void free_space_init(FreeSpaceMap *map, BufferPool *pool, const Fork *main,
                     const LoadedHeap *loaded)
{
    static const LoadedHeap nothing;
    ForkKind kind = loaded ? FORK_FREE_SPACE : FORK_INDEX_FREE_SPACE;

    loaded = loaded ? loaded : &nothing;
    *map = (FreeSpaceMap){.loaded = loaded};
    map->fork =
        buffer_pool_add_fork(pool, main->relation, kind, main->logged, blocks_for(loaded->pages));
    /* Of the pages that a leaf covers, the last has the most room. */
    for (int64_t first = 0; first < loaded->pages; first += SLOTS_PER_LEAF) {
        int64_t last = smaller(first + SLOTS_PER_LEAF, loaded->pages) - 1;
        VECTOR_ADD(pool->instance->arena, map->branches) =
            (FreeSpaceBranch){.advertised = loaded_category(loaded, last)};
    }
    update_root(map);
}

void free_space_destroy(FreeSpaceMap *map, Arena *arena)
{
    for (int i = 0; i < map->branches.count; i++)
        arena_release(arena, map->branches.items[i].leaf, sizeof(FreeSpaceLeaf));
    VECTOR_RELEASE(arena, map->branches);
}

static void measure_leaf(FreeSpaceLeaf *leaf)
{
    leaf->most = 0;
    for (int slot = 0; slot < SLOTS_PER_LEAF; slot++)
        leaf->most = larger(leaf->most, leaf->slots[slot]);
}

static FreeSpaceLeaf *leaf_of(FreeSpaceMap *map, Arena *arena, int number)
{
    while (map->branches.count <= number)
        VECTOR_ADD(arena, map->branches) = (FreeSpaceBranch){0};
    FreeSpaceBranch *branch = &map->branches.items[number];
    if (!branch->leaf) {
        branch->leaf = ARENA_NEW(arena, FreeSpaceLeaf);
        for (int slot = 0; slot < SLOTS_PER_LEAF; slot++)
            branch->leaf->slots[slot] =
                loaded_category(map->loaded, (int64_t)number * SLOTS_PER_LEAF + slot);
        measure_leaf(branch->leaf);
    }
    return branch->leaf;
}

/* fsm_search_avail */
static Block search_leaf(FreeSpaceLeaf *leaf, int number, uint8_t needed)
{
    if (leaf->most < needed)
        return NO_BLOCK;
    for (int i = 0, slot = leaf->next_slot; i < SLOTS_PER_LEAF; i++, slot++) {
        slot = slot < SLOTS_PER_LEAF ? slot : 0;
        if (leaf->slots[slot] >= needed) {
            leaf->next_slot = slot + 1;
            return (Block)number * SLOTS_PER_LEAF + slot;
        }
    }
    measure_leaf(leaf);
    return NO_BLOCK;
}

static Buffer *lock_page(Accessor *self, FreeSpaceMap *map, Block block, LWLockMode mode)
{
    Buffer *buffer = accessor_read_map(self, map->fork, block);
    buffer_lock(&self->buffers, buffer, mode);
    accessor_spend(self, buffer_lines_ns(&self->buffers, buffer, 2));
    return buffer;
}

static void visit_upper(Accessor *self, FreeSpaceMap *map, Block block, bool changed)
{
    Buffer *buffer = lock_page(self, map, block, changed ? LW_EXCLUSIVE : LW_SHARED);
    if (changed)
        accessor_hint(self, map->fork, (PageChange){buffer, .lsn = &map->upper_lsns[block]});
    buffer_unlock_release(&self->buffers, buffer);
}

/* fsm_vacuum_page: tells the two upper pages the most that a leaf has. */
static void advertise(Accessor *self, FreeSpaceMap *map, int number, FreeSpaceLeaf *leaf)
{
    uint8_t root_before = map->most_advertised;
    measure_leaf(leaf);
    bool changed = map->branches.items[number].advertised != leaf->most;
    map->branches.items[number].advertised = leaf->most;
    update_root(map);
    visit_upper(self, map, MIDDLE_BLOCK, changed);
    visit_upper(self, map, ROOT_BLOCK, map->most_advertised != root_before);
}

/*
 * fsm_search, from the root down. A leaf that has less than was promised corrects the upper pages,
 * and the search starts again.
 */
Block free_space_search(Accessor *self, FreeSpaceMap *map, int needed_bytes)
{
    uint8_t needed = category_needed(needed_bytes);
    if (map->fork->blocks == 0)
        return NO_BLOCK;

    visit_upper(self, map, ROOT_BLOCK, false);
    while (map->most_advertised >= needed) {
        int number = 0;
        while (map->branches.items[number].advertised < needed)
            number++;
        visit_upper(self, map, MIDDLE_BLOCK, false);

        Buffer *buffer = lock_page(self, map, FIRST_LEAF_BLOCK + number, LW_SHARED);
        FreeSpaceLeaf *leaf = leaf_of(map, self->arena, number);
        Block found = search_leaf(leaf, number, needed);
        buffer_unlock_release(&self->buffers, buffer);
        if (found != NO_BLOCK)
            return found;
        advertise(self, map, number, leaf);
    }
    return NO_BLOCK;
}

/* fsm_set_and_search; with `needed` 0 it only sets. */
static Block set_and_search(Accessor *self, FreeSpaceMap *map, Block block, int free_bytes,
                            uint8_t needed)
{
    int number = (int)(block / SLOTS_PER_LEAF);
    Buffer *buffer = lock_page(self, map, FIRST_LEAF_BLOCK + number, LW_EXCLUSIVE);
    FreeSpaceLeaf *leaf = leaf_of(map, self->arena, number);
    uint8_t *slot = &leaf->slots[block % SLOTS_PER_LEAF];

    if (*slot != category_of(free_bytes)) {
        *slot = category_of(free_bytes);
        leaf->most = larger(leaf->most, *slot);
        accessor_hint(self, map->fork, (PageChange){buffer, .lsn = &leaf->lsn});
    }
    Block found = needed ? search_leaf(leaf, number, needed) : NO_BLOCK;
    buffer_unlock_release(&self->buffers, buffer);
    return found;
}

void free_space_record(Accessor *self, FreeSpaceMap *map, Block block, int free_bytes)
{
    set_and_search(self, map, block, free_bytes, 0);
}

Block free_space_record_and_search(Accessor *self, FreeSpaceMap *map, Block block, int free_bytes,
                                   int needed_bytes)
{
    Block found = set_and_search(self, map, block, free_bytes, category_needed(needed_bytes));
    return found != NO_BLOCK ? found : free_space_search(self, map, needed_bytes);
}

void free_space_publish(Accessor *self, FreeSpaceMap *map, Block first, Block end)
{
    for (int number = (int)(first / SLOTS_PER_LEAF);
         number < map->branches.count && (int64_t)number * SLOTS_PER_LEAF < end; number++) {
        FreeSpaceLeaf *leaf = map->branches.items[number].leaf;
        if (leaf) {
            buffer_unlock_release(&self->buffers,
                                  lock_page(self, map, FIRST_LEAF_BLOCK + number, LW_SHARED));
            leaf->next_slot = 0;
            advertise(self, map, number, leaf);
        }
    }
}

Block free_space_truncate(FreeSpaceMap *map, Arena *arena, Block blocks)
{
    for (int number = (int)(blocks / SLOTS_PER_LEAF); number < map->branches.count; number++) {
        FreeSpaceLeaf *leaf = leaf_of(map, arena, number);
        int kept = (int)larger(blocks - (int64_t)number * SLOTS_PER_LEAF, 0);
        memset(leaf->slots + kept, 0, SLOTS_PER_LEAF - kept);
        measure_leaf(leaf);
        map->branches.items[number].advertised = leaf->most;
    }
    update_root(map);
    return (Block)smaller(map->fork->blocks, blocks_for(blocks));
}
