#include "models/access/nbtree/btree_page.h"

#include "models/access/page_image.h"
#include "models/access/past.h"

#include <string.h>

BTree *btree_create(Storage *storage, Table *table, int position)
{
    Instance *instance = storage->instance;
    BTree *tree = ARENA_NEW(instance->arena, BTree);
    const LoadedIndex *loaded = &tree->loaded;

    tree->table = table;
    tree->definition = &table->definition->indexes.items[position];
    tree->arena = instance->arena;
    tree->columns = tree->definition->column_count;
    tree->stride = tree->columns + 1;
    bool merges = instance->mechanisms.btree_deduplicate && tree->definition->deduplicates;
    loaded_index_build(&tree->loaded, tree->arena, &table->loaded, tree->definition, merges);
    if (loaded->played_rows > 0)
        btree_grow_loaded(tree, merges);

    Block blocks = loaded->first_block[loaded->levels];
    tree->root = blocks - 1;
    tree->root_level = (int)larger(loaded->levels - 1, 0);
    tree->pages.loaded_blocks = blocks;
    tree->fork = buffer_pool_add_fork(storage->pool, table->relation + 1 + position, FORK_INDEX,
                                      table->heap->logged, blocks);
    page_image_describe(tree->fork, table->definition, tree->definition);
    free_space_init(&tree->free_space, storage->pool, tree->fork, NULL);
    return tree;
}

void btree_destroy(BTree *tree)
{
    const PageMap *pages = &tree->pages;
    Block end = pages->loaded_blocks + pages->added.count;

    for (Block block = pages->loaded ? 0 : pages->loaded_blocks; block < end; block++) {
        BTreePage *page = btree_page(tree, block);
        if (page)
            VECTOR_RELEASE(tree->arena, page->entries);
        arena_release(tree->arena, page, sizeof *page);
    }
    page_map_release(&tree->pages, tree->arena);
    free_space_destroy(&tree->free_space, tree->arena);
    VECTOR_RELEASE(tree->arena, tree->newly_deleted);
    trails_release(&tree->trails[0]);
    trails_release(&tree->trails[1]);
    loaded_index_release(&tree->loaded, tree->arena);
    arena_release(tree->arena, tree, sizeof *tree);
}

static int loaded_entries_on(const LoadedIndex *loaded, int64_t leaf)
{
    return (int)(loaded_index_first(loaded, leaf + 1) - loaded_index_first(loaded, leaf));
}

BTreePage *btree_new_page(BTree *tree, Block block, int level)
{
    BTreePage *page = ARENA_NEW(tree->arena, BTreePage);
    page->level = level;
    page_map_put(&tree->pages, tree->arena, block, page);
    return page;
}

BTreePage *btree_store_page(BTree *tree, Block block)
{
    const LoadedIndex *loaded = &tree->loaded;
    BTreePage *page = btree_page(tree, block);
    if (page)
        return page;

    int level = 0;
    while (block >= loaded->first_block[level + 1])
        level++;
    int64_t number = block - loaded->first_block[level];
    page = btree_new_page(tree, block, level);
    page->low = loaded_index_low_key(loaded, number * loaded->leaves_below[level]);
    if (block + 1 < loaded->first_block[level + 1]) {
        page->right = block + 1;
        page->high = loaded_index_low_key(loaded, (number + 1) * loaded->leaves_below[level]);
    }

    /* An inner page lists its children. */
    if (level > 0) {
        Block first = loaded->first_block[level - 1];
        int64_t end = smaller((number + 1) * loaded->per_inner, loaded->first_block[level] - first);
        for (int64_t child = number * loaded->per_inner; child < end; child++) {
            int64_t entry[MAX_INDEX_COLUMNS + 2];
            Key low = loaded_index_low_key(loaded, child * loaded->leaves_below[level - 1]);
            memcpy(entry, low.words, sizeof low.words);
            entry[tree->stride] = first + child;
            btree_page_list(tree, page, page_entry_count(tree, page), entry);
        }
        btree_page_measure(tree, page);
        return page;
    }

    page->loaded_first = loaded_index_first(loaded, number);
    page->loaded_count = loaded_entries_on(loaded, number);
    page->used_bytes = page->loaded_count * plain_entry_bytes(tree);
    if (tree->table->past)
        page->lsn = past_lsn(tree->table->past,
                             past_of_leaf(tree->table, page->loaded_first, page->loaded_count));
    if (loaded->has_lists)
        btree_leaf_expand(tree, block);
    return page;
}

int btree_page_search(const BTree *tree, const BTreePage *page, const int64_t *key)
{
    int low = 0;
    for (int high = page_entry_count(tree, page); low < high;) {
        int middle = (low + high) / 2;
        if (entry_compare(page_entry(tree, page, middle), key, tree->columns) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void btree_page_list(BTree *tree, BTreePage *page, int position, const int64_t *entry)
{
    int stride = page_stride(tree, page);
    VECTOR_RESERVE(tree->arena, page->entries, page->entries.count + stride);
    int64_t *place = page_entry(tree, page, position);
    memmove(place + stride, place, (page->entries.count - position * stride) * sizeof *place);
    memcpy(place, entry, stride * sizeof *place);
    page->entries.count += stride;
}

void btree_leaf_read(const BTree *tree, Block block, const Key *lower, const Key *upper,
                     EntryList *found)
{
    const LoadedIndex *loaded = &tree->loaded;
    const BTreePage *page = btree_page(tree, block);
    int64_t ordinal = page ? page->loaded_first : loaded_index_first(loaded, block - 1);
    int64_t end = ordinal + (page ? page->loaded_count : loaded_entries_on(loaded, block - 1));
    int listed = page ? btree_page_search(tree, page, lower->words) : 0;
    int listed_end = page ? btree_page_search(tree, page, upper->words) : 0;

    if (ordinal < end) {
        ordinal = larger(ordinal, loaded_index_position(loaded, lower));
        end = smaller(end, loaded_index_position(loaded, upper));
    }
    if (ordinal >= end && listed < listed_end) {
        int words = (listed_end - listed) * tree->stride;
        VECTOR_RESERVE(tree->arena, *found, found->count + words);
        memcpy(found->items + found->count, page_entry(tree, page, listed),
               words * sizeof(int64_t));
        found->count += words;
        return;
    }
    while (ordinal < end || listed < listed_end) {
        VECTOR_RESERVE(tree->arena, *found, found->count + tree->stride);
        int64_t *entry = found->items + found->count;
        found->count += tree->stride;
        int order = 1;
        if (ordinal < end) {
            loaded_index_entry(loaded, ordinal, entry);
            order = listed == listed_end
                        ? -1
                        : entry_compare(entry, page_entry(tree, page, listed), tree->columns);
        }
        ordinal += order <= 0;
        if (order >= 0)
            memcpy(entry, page_entry(tree, page, listed++), tree->stride * sizeof *entry);
    }
}

void btree_leaf_expand(BTree *tree, Block block)
{
    BTreePage *page = btree_store_page(tree, block);
    if (page->loaded_count == 0)
        return;

    Key lowest = key_extreme(INT64_MIN);
    Key highest = key_extreme(INT64_MAX);
    EntryList all = {0};
    btree_leaf_read(tree, block, &lowest, &highest, &all);
    VECTOR_RELEASE(tree->arena, page->entries);
    page->entries = all;
    page->loaded_count = 0;

    /* Equal keys are merged as CREATE INDEX merged them. */
    for (int i = 1, pointers = 1; i < page_entry_count(tree, page); i++) {
        int64_t *entry = page_entry(tree, page, i);
        bool merges = pointers < tree->loaded.pointers_per_list &&
                      entry_keys_equal(entry - tree->stride, entry, tree->columns);
        entry[tree->columns] |= merges ? ENTRY_MERGED : 0;
        pointers = merges ? pointers + 1 : 1;
    }
    btree_page_measure(tree, page);
}

int btree_list_end(const BTree *tree, const BTreePage *page, int first)
{
    int end = first + 1;
    while (page->level == 0 && end < page_entry_count(tree, page) &&
           page_entry(tree, page, end)[tree->columns] & ENTRY_MERGED)
        end++;
    return end;
}

void btree_page_measure(const BTree *tree, BTreePage *page)
{
    page->used_bytes = 0;
    page->has_lists = false;
    for (int first = 0, end; first < page_entry_count(tree, page); first = end) {
        end = btree_list_end(tree, page, first);
        page->used_bytes += posting_bytes(page_entry_bytes(tree, page), end - first);
        page->has_lists |= end - first > 1;
    }
}

void btree_leaf_kill(BTree *tree, BTreePage *page, const int64_t *entry)
{
    int position = btree_page_search(tree, page, entry);
    if (position == page_entry_count(tree, page) ||
        entry_compare(page_entry(tree, page, position), entry, tree->columns) != 0)
        btree_page_list(tree, page, position, entry);
    page_entry(tree, page, position)[tree->columns] |= ENTRY_DEAD;
}

void btree_leaf_settle_kills(const BTree *tree, BTreePage *page)
{
    for (int first = 0, end; page->has_lists && first < page_entry_count(tree, page); first = end) {
        end = btree_list_end(tree, page, first);
        int64_t all_dead = ENTRY_DEAD;
        for (int i = first; i < end; i++)
            all_dead &= page_entry(tree, page, i)[tree->columns];
        for (int i = first; i < end && !all_dead; i++)
            page_entry(tree, page, i)[tree->columns] &= ~(int64_t)ENTRY_DEAD;
    }
}

static PageChange describe(BTree *tree, IndexBuffer locked, int data_bytes)
{
    BTreePage *page = btree_store_page(tree, locked.block);
    int free_bytes = (int)larger(btree_page_free_bytes(tree, page), 0);
    return (PageChange){locked.buffer,
                        &page->lsn,
                        data_bytes,
                        free_bytes,
                        .scope = SCOPE_WHOLE,
                        .owner = tree,
                        .copy = btree_copy_for_redo};
}

PageChange btree_change(BTree *tree, IndexBuffer locked, int data_bytes)
{
    btree_store_page(tree, locked.block)->changes++;
    return describe(tree, locked, data_bytes);
}

void btree_hint(Accessor *self, BTree *tree, IndexBuffer locked)
{
    accessor_hint(self, tree->fork, describe(tree, locked, 0));
}
