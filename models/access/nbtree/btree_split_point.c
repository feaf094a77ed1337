/* Where a full page is parted (nbtsplitloc.c), by the rules that releases have had since 12. */
#include "models/access/nbtree/btree_page.h"

#include <stdlib.h>

enum {
    ONE_KEY_FILLFACTOR = 96,
    EVEN_FILLFACTOR = 50,
    WIDEST_GROUPED_ENTRY = 24, /* two bigints */
    TOLERANCE_PERCENT = 5,     /* of a leaf's bytes, given up for a shorter separator */
};

/* How many leading columns the entry there shares with the one before it. */
static int shared_columns(const BTree *tree, const BTreePage *page, int position)
{
    const int64_t *before = page_entry(tree, page, position - 1);
    const int64_t *entry = page_entry(tree, page, position);
    int shared = 0;
    while (shared < tree->columns && before[shared] == entry[shared])
        shared++;
    return shared;
}

/* _bt_afternewitemoff: whether the new entry seems to be the latest of a group that rises. */
static bool continues_a_group(const BTree *tree, const BTreePage *page, int added)
{
    if (tree->columns == 1 || added == 0 || page->has_lists ||
        tree->definition->entry_bytes > WIDEST_GROUPED_ENTRY)
        return false;
    int shared = shared_columns(tree, page, added);
    Tid before = entry_tid(page_entry(tree, page, added - 1), tree->columns);
    Tid tid = entry_tid(page_entry(tree, page, added), tree->columns);
    bool adjacent =
        tid_block(tid) == tid_block(before) || tid == tid_make(tid_block(before) + 1, 1);
    return shared > 0 && shared < tree->columns &&
           (adjacent || added == page_entry_count(tree, page) - 1);
}

int btree_split_point(const BTree *tree, const BTreePage *page, int added, bool building)
{
    int count = page_entry_count(tree, page);
    const int64_t *last = page_entry(tree, page, count - 1);
    int fillfactor = tree->definition->fillfactor;
    int percent = page->right ? EVEN_FILLFACTOR : page->level > 0 ? INNER_FILLFACTOR : fillfactor;

    if (page->level == 0 && !building &&
        entry_keys_equal(page->entries.items, last, tree->columns) &&
        !(page->right && entry_keys_equal(last, page->high.words, tree->columns))) {
        percent = ONE_KEY_FILLFACTOR;
    } else if (page->level == 0 && page->right && continues_a_group(tree, page, added)) {
        if (100 * (added + 1) <= fillfactor * count)
            return added + 1;
        percent = fillfactor;
    }

    /*
     * Near the wanted fill, the point that needs the fewest columns to tell the halves apart.
     * Failing that, the nearest that parts two different keys, or at least two tuples.
     */
    int most_bytes = BTREE_USABLE_BYTES - plain_entry_bytes(tree);
    int wanted = page->used_bytes * percent / 100;
    int best = 1;
    int best_miss = INT32_MAX;
    for (int i = 1, first = 0, left_bytes = 0; i < count; i++) {
        if (page->level == 0 && page_entry(tree, page, i)[tree->columns] & ENTRY_MERGED)
            continue;
        left_bytes += posting_bytes(page_entry_bytes(tree, page), i - first);
        first = i;
        int distance = abs(left_bytes - wanted);
        int penalty = building ? 0 : shared_columns(tree, page, i);
        if (penalty == tree->columns)
            penalty++;
        else if (100 * distance > TOLERANCE_PERCENT * page->used_bytes)
            penalty = tree->columns;
        if (left_bytes > most_bytes || page->used_bytes - left_bytes > most_bytes)
            penalty = tree->columns + 2;
        if (distance + penalty * PAGE_BYTES < best_miss) {
            best = i;
            best_miss = distance + penalty * PAGE_BYTES;
        }
    }
    return best;
}
