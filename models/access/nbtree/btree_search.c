/* Descents and scans (nbtsearch.c). Each page is let go before the next is read. */
#include "models/access/nbtree/btree_page.h"

enum { LINES_TO_SEARCH_A_PAGE = 6 };

/* The way to one key. */
typedef struct Route {
    const Key *key;
    int64_t loaded_leaf; /* where it belonged when the index was built; -1 until that is needed */
} Route;

static Block child_for(const BTree *tree, Block block, int level, Route *route)
{
    const BTreePage *page = btree_page(tree, block);
    if (page) {
        int position = btree_page_search(tree, page, route->key->words);
        if (position == page_entry_count(tree, page) ||
            entry_compare(page_entry(tree, page, position), route->key->words, tree->columns) > 0)
            position = (int)larger(position - 1, 0);
        return (Block)page_entry(tree, page, position)[tree->stride];
    }

    const LoadedIndex *loaded = &tree->loaded;
    if (route->loaded_leaf < 0)
        route->loaded_leaf =
            loaded_index_leaf(loaded, route->key, loaded_index_position(loaded, route->key));
    int64_t child = route->loaded_leaf;
    if (level > 1)
        child = (uint32_t)child / (uint32_t)loaded->leaves_below[level - 1];
    return loaded->first_block[level - 1] + (Block)child;
}

Block btree_locate(const BTree *tree, const Key *key, int level)
{
    Route route = {key, -1};
    Block block = tree->root;

    for (int at = tree->root_level;; at--) {
        const BTreePage *page;
        while ((page = btree_page(tree, block)) && key_is_right_of(tree, key, page))
            block = page->right;
        if (at == level)
            return block;
        block = child_for(tree, block, at, &route);
    }
}

IndexBuffer btree_move_right(Accessor *self, BTree *tree, IndexBuffer locked, const Key *key,
                             LWLockMode mode)
{
    const BTreePage *page;
    while ((page = btree_page(tree, locked.block)) && unlikely(key_is_right_of(tree, key, page))) {
        Block right = page->right;
        btree_release_buffer(self, locked);
        locked = btree_get_buffer(self, tree, right, mode);
    }
    return locked;
}

void btree_read_metapage(Accessor *self, BTree *tree, IndexMemory *memory)
{
    IndexBuffer meta = btree_get_buffer(self, tree, METAPAGE, LW_SHARED);
    memory->root = tree->root;
    memory->root_level = tree->root_level;
    btree_release_buffer(self, meta);
}

/* _bt_getroot: through the backend's copy of the metapage, while that is alone on its level. */
static IndexBuffer get_root(Accessor *self, BTree *tree, IndexMemory *memory, LWLockMode leaf_mode)
{
    if (likely(memory->root)) {
        IndexBuffer locked =
            btree_get_buffer(self, tree, memory->root, memory->root_level ? LW_SHARED : leaf_mode);
        const BTreePage *page = btree_page(tree, locked.block);
        if (likely(!page || (!page->right && page->level == memory->root_level &&
                             page->low.words[0] == INT64_MIN)))
            return locked;
        btree_release_buffer(self, locked);
    }
    btree_read_metapage(self, tree, memory);
    if (!memory->root)
        return (IndexBuffer){0};
    return btree_get_buffer(self, tree, memory->root, memory->root_level ? LW_SHARED : leaf_mode);
}

/* The formulas tell where most descents will end, so the host can fetch that meanwhile. */
typedef struct Destination {
    PageTag leaf, heap;
} Destination;

static Destination look_ahead(const BufferPool *pool, const BTree *tree, Route *route)
{
    const LoadedIndex *loaded = &tree->loaded;
    int64_t position = loaded_index_position(loaded, route->key);
    Tid tid = loaded_heap_tid(loaded->heap, smaller(position, loaded->heap->rows - 1));

    route->loaded_leaf = loaded_index_leaf(loaded, route->key, position);
    Destination end = {{tree->fork->number, 1 + route->loaded_leaf},
                       {tree->table->heap->number, tid_block(tid)}};
    buffer_expect_bucket(pool, end.leaf);
    buffer_expect_bucket(pool, end.heap);
    page_map_expect(&tree->pages, end.leaf.block);
    page_map_expect(&tree->table->pages, end.heap.block);
    return end;
}

IndexBuffer btree_descend(Accessor *self, BTree *tree, IndexMemory *memory, const Key *key,
                          LWLockMode mode)
{
    const BufferPool *pool = self->storage->pool;
    Route route = {key, -1};
    Destination end = {0};
    if (tree->loaded.formula && tree->loaded.levels > 2)
        end = look_ahead(pool, tree, &route);
    IndexBuffer locked = get_root(self, tree, memory, mode);

    for (int level = memory->root_level; locked.block; level--) {
        /* By now the host has what look_ahead asked for, and can fetch what that points to. */
        if (level == 1 && end.leaf.fork) {
            buffer_expect_descriptor(pool, end.leaf);
            buffer_expect_descriptor(pool, end.heap);
            __builtin_prefetch(btree_page(tree, end.leaf.block));
            __builtin_prefetch(page_map_get(&tree->table->pages, end.heap.block));
        }
        locked = btree_move_right(self, tree, locked, key, level ? LW_SHARED : mode);
        accessor_spend(self,
                       accessor_costs(self)->btree_search +
                           buffer_lines_ns(&self->buffers, locked.buffer, LINES_TO_SEARCH_A_PAGE));
        if (level == 0)
            break;
        Block child = child_for(tree, locked.block, level, &route);
        btree_release_buffer(self, locked);
        locked = btree_get_buffer(self, tree, child, level > 1 ? LW_SHARED : mode);
    }
    return locked;
}

Key key_before(Key key, int columns)
{
    for (int i = columns; i >= 0; i--) {
        if (key.words[i] != INT64_MIN) {
            key.words[i] -= i == columns ? pointer_word(1) : 1;
            break;
        }
        key.words[i] = INT64_MAX;
    }
    return key;
}

/* ---- Scans ---- */

void btree_scan_copy_leaf(BTreeScan *scan, Block block)
{
    BTree *tree = scan->tree;
    const LoadedIndex *loaded = &tree->loaded;
    const BTreePage *page = btree_page(tree, block);
    const Key *lower = scan->backward ? &scan->lower : &scan->from;
    const Key *upper = scan->backward ? &scan->from : &scan->upper;

    scan->block = block;
    scan->changes = page ? page->changes : 0;
    scan->entries.count = scan->taken = 0;
    btree_leaf_read(tree, block, lower, upper, &scan->entries);
    scan->count = scan->entries.count / tree->stride;

    /* The next leaf is noted now, and only if it can have matches. */
    scan->next_block = 0;
    if (scan->backward) {
        /* In place of a left link, this finds the leaf that has the keys just below this one's. */
        Key low = page ? page->low : loaded_index_low_key(loaded, scan->block - 1);
        if (entry_compare(low.words, scan->lower.words, tree->columns) > 0) {
            scan->left_of_block = key_before(low, tree->columns);
            scan->next_block = btree_locate(tree, &scan->left_of_block, 0);
        }
    } else if (page) {
        scan->next_block = key_is_right_of(tree, &scan->upper, page) ? page->right : 0;
    } else {
        int64_t position = loaded_index_position(loaded, &scan->upper);
        if (position >= loaded_index_first(loaded, scan->block) &&
            loaded_index_leaf(loaded, &scan->upper, position) >= scan->block)
            scan->next_block = scan->block + 1;
    }
}

/* _bt_readpage. Lets go of the leaf. */
static void read_leaf(BTreeScan *scan, IndexBuffer locked)
{
    btree_scan_copy_leaf(scan, locked.block);
    accessor_spend(scan->self, (scan->count + 1) * accessor_costs(scan->self)->btree_entry);
    btree_release_buffer(scan->self, locked);
}

void btree_scan_begin(BTreeScan *scan, Accessor *self, OpenTable *open, int position)
{
    scan->self = self;
    scan->tree = open->table->indexes[position];
    scan->memory = &open->indexes[position];
    scan->count = scan->taken = 0;
    scan->block = scan->next_block = 0;
    scan->killed_any = false;
    scan->left_out = 0;
    scan->from = scan->backward ? scan->upper : scan->lower;
    scan->patience = (Patience){0};

    IndexBuffer locked = btree_descend(self, scan->tree, scan->memory, &scan->from, LW_SHARED);
    if (locked.block)
        read_leaf(scan, locked);
}

void btree_scan_advance(BTreeScan *scan)
{
    BTree *tree = scan->tree;

    scan->from = scan->backward ? scan->upper : scan->lower;
    if (!scan->block)
        return;
    Block leaf = btree_locate(tree, &scan->from, 0);
    if (leaf == scan->block) {
        btree_scan_copy_leaf(scan, leaf);
        accessor_spend(scan->self, (scan->count + 1) * accessor_costs(scan->self)->btree_entry);
        return;
    }
    Key before = key_before(scan->from, tree->columns);
    if (!scan->backward && btree_locate(tree, &before, 0) == scan->block)
        read_leaf(scan, btree_move_right(scan->self, tree,
                                         btree_get_buffer(scan->self, tree, leaf, LW_SHARED),
                                         &scan->from, LW_SHARED));
    else
        read_leaf(scan, btree_descend(scan->self, tree, scan->memory, &scan->from, LW_SHARED));
}

const int64_t *btree_scan_peek(BTreeScan *scan, BTree *tree, const Key *lower, const Key *upper)
{
    BTreeScan peek = {.tree = tree, .upper = *upper, .from = *lower, .entries = scan->entries};

    for (Block leaf = tree->root ? btree_locate(tree, lower, 0) : 0; leaf && peek.count == 0;
         leaf = peek.next_block)
        btree_scan_copy_leaf(&peek, leaf);
    scan->entries = peek.entries;
    return peek.count > 0 ? peek.entries.items : NULL;
}

Tid btree_scan_next(BTreeScan *scan)
{
    BTree *tree = scan->tree;

    for (;;) {
        while (scan->taken < scan->count) {
            if (scan->heap && btree_scan_try_leap(scan))
                continue;
            const int64_t *entry = btree_scan_entry(scan, scan->taken++);
            if (!(entry[tree->columns] & ENTRY_DEAD))
                return entry_tid(entry, tree->columns);
        }
        btree_scan_end(scan);
        if (!scan->next_block)
            return 0;
        IndexBuffer locked = btree_get_buffer(scan->self, tree, scan->next_block, LW_SHARED);
        if (scan->backward)
            locked = btree_move_right(scan->self, tree, locked, &scan->left_of_block, LW_SHARED);
        read_leaf(scan, locked);
    }
}

void btree_scan_kill(BTreeScan *scan)
{
    /* The primary's snapshots are not a standby's, which therefore neither marks nor skips. */
    if (scan->self->storage->standby)
        return;
    btree_scan_entry(scan, scan->taken - 1)[scan->tree->columns] |= ENTRY_DEAD;
    scan->killed_any = scan->tree->has_killed = true;
}

/* _bt_killitems: only if the leaf is as it was, since the scan has not kept it pinned. */
void btree_scan_end(BTreeScan *scan)
{
    if (likely(!scan->killed_any))
        return;

    BTree *tree = scan->tree;
    IndexBuffer leaf = btree_get_buffer(scan->self, tree, scan->block, LW_SHARED);
    BTreePage *page = btree_store_page(tree, scan->block);
    if (page->changes == scan->changes) {
        for (int i = 0; i < scan->taken; i++)
            if (btree_scan_entry(scan, i)[tree->columns] & ENTRY_DEAD)
                btree_leaf_kill(tree, page, btree_scan_entry(scan, i));
        btree_leaf_settle_kills(tree, page);
        btree_hint(scan->self, tree, leaf);
    }
    btree_release_buffer(scan->self, leaf);
    scan->killed_any = false;
}
