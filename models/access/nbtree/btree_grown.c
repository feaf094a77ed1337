/*
 * The leaves of an index that was there while the set-up inserted rows. The insertions are played
 * again, in no time and with the run's own rules for merging and splitting, and each leaf's share
 * of the entries is kept. Of a large index whose keys are a formula, only the lowest keys are
 * played, and all its leaves get their mean.
 *
 * Left out: leaves lie in the file in key order, not in the order of their splits, and inner pages
 * are filled as CREATE INDEX fills them.
 */
#include "models/access/nbtree/btree_page.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_ENTRIES_PER_LEAF = 32 };

typedef struct Leaf {
    int64_t low_word; /* the first of its low key, which spares most searches a visit to the page */
    BTreePage *page;
} Leaf;

typedef VECTOR(Leaf) Leaves; /* in key order */

/* The last leaf whose low key is not above the entry, of `count` that begin at `at`. */
static int find_leaf(const BTree *tree, const Leaves *leaves, int at, int count,
                     const int64_t *entry)
{
    for (int left = count; left > 1; left -= left / 2) {
        const Leaf *middle = &leaves->items[at + left / 2];
        bool reached = middle->low_word < entry[0];
        if (unlikely(middle->low_word == entry[0]))
            reached = entry_compare(middle->page->low.words, entry, tree->columns) <= 0;
        at += reached * (left / 2);
    }
    return at;
}

static void insert(BTree *tree, Leaves *leaves, int at, const int64_t *entry, bool building,
                   bool merges)
{
    BTreePage *leaf = leaves->items[at].page;
    if (merges && !btree_page_has_room(tree, leaf))
        btree_leaf_merge(tree, leaf, true);
    bool fits = btree_page_has_room(tree, leaf);
    int position = btree_page_place(tree, leaf, entry);
    if (fits)
        return;

    BTreePage *right = ARENA_NEW(tree->arena, BTreePage);
    btree_page_part(tree, leaf, btree_split_point(tree, leaf, position, building), right, NO_BLOCK);
    VECTOR_RESERVE(tree->arena, *leaves, leaves->count + 1);
    memmove(leaves->items + at + 2, leaves->items + at + 1,
            (leaves->count++ - at - 1) * sizeof(Leaf));
    leaves->items[at + 1] = (Leaf){right->low.words[0], right};
}

/*
 * The first `built` entries are CREATE INDEX's, and come in key order. A leaf's fate depends only
 * on its own entries, so each batch is played leaf by leaf, which keeps it in the host's cache.
 */
static Leaves play(BTree *tree, const int64_t *entries, int64_t count, int64_t built, bool merges)
{
    Leaves leaves = {0};
    VECTOR(int) first = {0}, next = {0}; /* a list of the batch's entries for each leaf */
    VECTOR_ADD(tree->arena, leaves) = (Leaf){INT64_MIN, ARENA_NEW(tree->arena, BTreePage)};

    for (int64_t done = 0; done < count;) {
        int lists = leaves.count;
        int batch = (int)smaller(count - done, (int64_t)lists * BATCH_ENTRIES_PER_LEAF);
        const int64_t *start = entries + done * tree->stride;
        VECTOR_RESERVE(tree->arena, first, lists);
        VECTOR_RESERVE(tree->arena, next, batch);
        memset(first.items, -1, lists * sizeof(int));
        for (int i = batch - 1; i >= 0; i--) {
            int *list =
                &first.items[find_leaf(tree, &leaves, 0, lists, start + (int64_t)i * tree->stride)];
            next.items[i] = *list;
            *list = i;
        }
        for (int list = 0; list < lists; list++) {
            int before = leaves.count, moved_to = list + before - lists;
            for (int i = first.items[list]; i >= 0; i = next.items[i]) {
                const int64_t *entry = start + (int64_t)i * tree->stride;
                int at = find_leaf(tree, &leaves, moved_to, 1 + leaves.count - before, entry);
                insert(tree, &leaves, at, entry, done + i < built, merges);
            }
        }
        done += batch;
    }
    VECTOR_RELEASE(tree->arena, first);
    VECTOR_RELEASE(tree->arena, next);
    return leaves;
}

static int by_arrival(const void *one, const void *other, void *index)
{
    const LoadedIndex *loaded = index;
    Tid a = entry_tid(one, loaded->columns);
    Tid b = entry_tid(other, loaded->columns);
    if (loaded_heap_row(loaded->heap, larger(a, b)) < loaded->built_rows)
        return entry_compare(one, other, loaded->columns);
    return (a > b) - (a < b);
}

void btree_grow_loaded(BTree *tree, bool deduplicate)
{
    LoadedIndex *loaded = &tree->loaded;
    int64_t count = loaded->played_rows;
    size_t entry_bytes = tree->stride * sizeof(int64_t);
    bool whole = count == loaded->rows;

    int64_t *entries = loaded->sorted;
    if (!entries) {
        entries = arena_alloc(tree->arena, count * entry_bytes);
        for (int64_t i = 0; i < count; i++)
            loaded_index_entry(loaded, i, entries + i * tree->stride);
    }
    if (!loaded->sorted || loaded->built_rows > 0)
        qsort_r(entries, count, entry_bytes, by_arrival, loaded);
    Leaves leaves = play(tree, entries, count, whole ? loaded->built_entries : 0,
                         deduplicate && !tree->definition->unique);

    int64_t *firsts = ARENA_ARRAY(tree->arena, int64_t, leaves.count + 1);
    for (int i = 0; i < leaves.count; i++) {
        BTreePage *leaf = leaves.items[i].page;
        memcpy(entries + firsts[i] * tree->stride, leaf->entries.items,
               leaf->entries.count * sizeof *entries);
        firsts[i + 1] = firsts[i] + page_entry_count(tree, leaf);
        loaded->has_lists |= leaf->has_lists;
        VECTOR_RELEASE(tree->arena, leaf->entries);
        arena_release(tree->arena, leaf, sizeof *leaf);
    }
    if (whole) {
        loaded->sorted = entries;
        loaded->leaf_firsts = firsts;
        loaded_index_lay_out(loaded, leaves.count);
    } else {
        loaded->per_leaf = (int)(firsts[leaves.count - 1] / (leaves.count - 1));
        loaded_index_lay_out(loaded, divide_up(loaded->rows, loaded->per_leaf));
        arena_release(tree->arena, entries, count * entry_bytes);
        arena_release(tree->arena, firsts, (leaves.count + 1) * sizeof *firsts);
    }
    VECTOR_RELEASE(tree->arena, leaves);
}
