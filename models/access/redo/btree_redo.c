#include "models/access/redo/btree_redo.h"

#include "models/wal/stream.h"

#include <string.h>

/* The entry that was inserted, or else a BTreePage and all that it lists. */
struct BTreeCopy {
    int64_t is_whole;
    int64_t words[];
};

enum { PAGE_WORDS = sizeof(BTreePage) / sizeof(int64_t) };

void *btree_copy_for_redo(Wal *wal, const PageChange *change, PageScope scope)
{
    if (scope == SCOPE_HINTS)
        return NULL;
    const BTree *tree = change->owner;
    const BTreePage *page = btree_page(tree, buffer_block(change->buffer));
    int stride = page_stride(tree, page);

    if (scope == SCOPE_ITEMS) {
        BTreeCopy *copy = wal_data(wal, sizeof *copy + stride * sizeof(int64_t));
        memcpy(copy->words, page_entry(tree, page, change->offsets[0] - 1),
               stride * sizeof(int64_t));
        if (page->level == 0)
            copy->words[tree->columns] &= ~(int64_t)ENTRY_MERGED;
        return copy;
    }

    BTreeCopy *copy =
        wal_data(wal, sizeof *copy + sizeof *page + page->entries.count * sizeof(int64_t));
    copy->is_whole = true;
    memcpy(copy->words, page, sizeof *page);
    for (int i = 0; i < page->entries.count; i++) {
        bool has_flags = page->level == 0 && i % stride == tree->columns;
        copy->words[PAGE_WORDS + i] = page->entries.items[i] & ~(int64_t)(has_flags * ENTRY_DEAD);
    }
    return copy;
}

static void cut_trails_through(BTree *tree, const BTreePage *page)
{
    Key high = page->right ? page->high : key_extreme(INT64_MAX);

    if (page->level == 0)
        btree_cut_trails(tree, page->low.words, high.words);
}

int btree_redo(BTree *tree, Block block, const BTreeCopy *copy)
{
    if (!copy->is_whole) {
        btree_page_place(tree, btree_store_page(tree, block), copy->words);
        return 1;
    }

    BTreePage *page = btree_page(tree, block);
    if (!page)
        page = btree_new_page(tree, block, 0);
    EntryList entries = page->entries;
    bool was_deleted = page->deleted;

    memcpy(page, copy->words, sizeof *page);
    entries.count = page->entries.count;
    VECTOR_RESERVE(tree->arena, entries, entries.count);
    for (int i = 0; i < entries.count; i++)
        entries.items[i] = copy->words[PAGE_WORDS + i];
    page->entries = entries;
    cut_trails_through(tree, page);

    /* A deleted page's keys pass to its right sibling at once, as they did on the primary. */
    if (page->deleted && !was_deleted && page->level == 0)
        btree_store_page(tree, page->right)->low = page->low;
    return page_entry_count(tree, page);
}

Block btree_redo_left_child(const BTree *tree, Block block, const BTreeCopy *copy)
{
    const BTreePage *page = btree_page(tree, block);

    if (copy->is_whole || page->level == 0)
        return 0;
    int position = btree_page_search(tree, page, copy->words);
    return position > 0 ? (Block)page_entry(tree, page, position - 1)[tree->stride] : 0;
}

void btree_redo_check(BTree *primary, BTree *standby, const Process *self)
{
    Key lowest = key_extreme(INT64_MIN), highest = key_extreme(INT64_MAX);
    EntryList theirs = {0}, own = {0};

    CHECK(self, standby->root == primary->root);
    for (Block block = METAPAGE + 1; block < primary->fork->blocks; block++) {
        if (!btree_page(primary, block) && !btree_page(standby, block))
            continue;
        CHECK(self, block < standby->fork->blocks);
        const BTreePage *one = btree_store_page(primary, block);
        const BTreePage *other = btree_store_page(standby, block);
        CHECK(self, one->level == other->level && one->right == other->right);
        CHECK(self, one->used_bytes == other->used_bytes);
        if (one->level > 0)
            continue;

        theirs.count = own.count = 0;
        btree_leaf_read(primary, block, &lowest, &highest, &theirs);
        btree_leaf_read(standby, block, &lowest, &highest, &own);
        CHECK(self, own.count == theirs.count);
        for (int at = 0; at < own.count; at += primary->stride)
            CHECK(self, entry_compare(own.items + at, theirs.items + at, primary->columns) == 0);
    }
    VECTOR_RELEASE(primary->arena, theirs);
    VECTOR_RELEASE(standby->arena, own);
}
