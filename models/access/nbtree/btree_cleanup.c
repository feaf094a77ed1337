/* Taking entries off a leaf, or merging them, by a backend that finds it full. */
#include "models/access/heap_fetch.h"
#include "models/access/nbtree/btree_page.h"
#include "models/wal/stream.h"

#include <stdlib.h>
#include <string.h>

enum {
    INTERVAL_BYTES = 4,
    LARGEST_LIST_BYTES = 1352,
    LISTS_ON_A_PAGE = 6,
    ONE_KEY_RESERVE_BYTES = BTREE_USABLE_BYTES / 25,
    BOTTOM_UP_MOST_BLOCKS = 6,
    FEW_PROMISING = 4,
    CLOSE_BLOCKS = 3,
    BOTTOM_UP_GOAL_BYTES = PAGE_BYTES / 16,
    BOTTOM_UP_ENOUGH_BYTES = PAGE_BYTES / 24,
};

static int64_t *flags_of(const BTree *tree, const BTreePage *page, int position)
{
    return &page_entry(tree, page, position)[tree->columns];
}

static Block heap_block_of(const BTree *tree, const BTreePage *page, int position)
{
    return tid_block(entry_tid(page_entry(tree, page, position), tree->columns));
}

bool btree_remove_dead(Accessor *self, BTree *tree, IndexBuffer leaf, WalKind kind)
{
    BTreePage *page = btree_page(tree, leaf.block);
    int count = page_entry_count(tree, page);
    int kept = 0;
    bool list_has_kept = false;
    bool conflicts = kind == XLOG_BTREE_DELETE && wal_is_streamed(self->storage->wal);
    Xid horizon = INVALID_XID;

    for (int i = 0; i < count; i++) {
        int64_t flags = *flags_of(tree, page, i);
        list_has_kept &= (flags & ENTRY_MERGED) != 0;
        if (flags & ENTRY_DEAD && conflicts)
            horizon =
                (Xid)larger(horizon, heap_chain_horizon(tree->table, flags >> ENTRY_FLAG_BITS));
        if (flags & ENTRY_DEAD)
            continue;
        memmove(page_entry(tree, page, kept), page_entry(tree, page, i),
                tree->stride * sizeof flags);
        *flags_of(tree, page, kept++) = list_has_kept ? flags : flags & ~(int64_t)ENTRY_MERGED;
        list_has_kept = true;
    }
    if (kept == count)
        return false;
    Key high = page->right ? page->high : key_extreme(INT64_MAX);
    btree_cut_trails(tree, page->low.words, high.words);
    page->entries.count = kept * tree->stride;
    btree_page_measure(tree, page);
    accessor_spend(self, count * accessor_costs(self)->btree_entry);
    PageChange change = btree_change(tree, leaf, WAL_OFFSET_BYTES * (count - kept));
    change.horizon = horizon;
    accessor_log(self, tree->fork, kind, 0, &change, 1);
    return true;
}

/* A heap page that some entries of the leaf lead to (IndexDeleteCounts). */
typedef struct BlockGroup {
    Block block;
    int entries;
    int promising; /* those of them that have a duplicate */
} BlockGroup;

typedef VECTOR(BlockGroup) BlockGroups;

static void add_to_group(Arena *arena, BlockGroups *groups, Block block, bool promising)
{
    for (int i = groups->count - 1; i >= 0; i--) {
        if (groups->items[i].block == block) {
            groups->items[i].entries++;
            groups->items[i].promising += promising;
            return;
        }
    }
    VECTOR_ADD(arena, *groups) = (BlockGroup){block, 1, promising};
}

/*
 * index_delete_prefetch_buffer, before the visit to `groups[at]` of the first `count`: it keeps
 * maintenance_io_concurrency heap pages ahead of the visits, or `most_ahead` if that is less.
 */
static void prefetch_groups(Accessor *self, const BTree *tree, const BlockGroup *groups, int at,
                            int count, int most_ahead)
{
    int64_t distance = smaller(self->proc.settings->maintenance_io_concurrency, most_ahead);

    if (self->proc.instance->mechanisms.prefetch < PREFETCH_DELETION || distance == 0)
        return;
    for (int64_t i = at == 0 ? 0 : at + distance; i <= at + distance && i < count; i++)
        buffer_prefetch(&self->buffers, tree->table->heap, groups[i].block);
}

/* heap_index_delete_tuples, for one heap page. Returns how many more entries it found dead. */
static int check_heap_page(Accessor *self, BTree *tree, BTreePage *page, Block block,
                           bool every_entry)
{
    HeapBuffer pinned = heap_buffer_read(self, tree->table, block, NULL);
    int found = 0;

    heap_buffer_share(&pinned);
    for (int i = 0; every_entry && i < page_entry_count(tree, page); i++) {
        Tid tid = entry_tid(page_entry(tree, page, i), tree->columns);
        if (tid_block(tid) == block && !(*flags_of(tree, page, i) & ENTRY_DEAD) &&
            !heap_search_chain(&pinned, tid, FETCH_NOT_REMOVABLE).tid) {
            *flags_of(tree, page, i) |= ENTRY_DEAD;
            found++;
        }
    }
    heap_buffer_unlock_release(&pinned);
    return found;
}

static int power_of_two_from(int least, int count)
{
    while (least < count)
        least *= 2;
    return least;
}

/* Counts are compared roughly, so that neighbouring blocks tend to stay together. */
static int most_promising_first(const void *left, const void *right)
{
    const BlockGroup *a = left;
    const BlockGroup *b = right;
    int order = power_of_two_from(FEW_PROMISING, b->promising) -
                power_of_two_from(FEW_PROMISING, a->promising);
    if (order == 0)
        order = power_of_two_from(1, b->entries) - power_of_two_from(1, a->entries);
    return order ? order : (a->block > b->block) - (a->block < b->block);
}

static bool repeats_previous(const BTree *tree, const BTreePage *page, int position)
{
    return position > 0 && position < page_entry_count(tree, page) &&
           entry_keys_equal(page_entry(tree, page, position - 1), page_entry(tree, page, position),
                            tree->columns);
}

/* A posting list counts as one tuple, and has at most one promising pointer. */
static BlockGroups rank_block_groups(BTree *tree, const BTreePage *page)
{
    BlockGroups groups = {0};

    for (int first = 0, end; first < page_entry_count(tree, page); first = end) {
        end = btree_list_end(tree, page, first);
        Block middle = heap_block_of(tree, page, (first + end) / 2);
        int promising = heap_block_of(tree, page, first) == middle     ? first
                        : heap_block_of(tree, page, end - 1) == middle ? end - 1
                                                                       : -1;
        bool duplicated = repeats_previous(tree, page, first) || repeats_previous(tree, page, end);
        for (int i = first; i < end; i++)
            add_to_group(tree->arena, &groups, heap_block_of(tree, page, i),
                         duplicated && i == promising);
    }
    if (groups.count > 0)
        qsort(groups.items, groups.count, sizeof(BlockGroup), most_promising_first);
    return groups;
}

/*
 * _bt_bottomupdel_pass: visits the heap pages that most duplicates lead to, while that pays. Its
 * goal halves with each page, once they no longer lie close together.
 */
static void delete_bottom_up(Accessor *self, BTree *tree, IndexBuffer leaf)
{
    BTreePage *page = btree_page(tree, leaf.block);
    BlockGroups groups = rank_block_groups(tree, page);
    int goal_bytes = BOTTOM_UP_GOAL_BYTES;
    int freed_bytes = 0;

    /* It may stop at any page, so it looks only as far ahead as the first pages lie close together.
     */
    int count = (int)smaller(groups.count, BOTTOM_UP_MOST_BLOCKS), favourable = 1;
    while (favourable < count && llabs((int64_t)groups.items[favourable].block -
                                       groups.items[favourable - 1].block) <= CLOSE_BLOCKS)
        favourable++;

    for (int i = 0; i < count; i++) {
        Block block = groups.items[i].block;
        prefetch_groups(self, tree, groups.items, i, count, favourable);
        int found = check_heap_page(self, tree, page, block, true);
        freed_bytes += found * plain_entry_bytes(tree);
        if (found == 0 || freed_bytes >= goal_bytes)
            break;
        goal_bytes /= i < favourable ? 1 : 2;
    }
    VECTOR_RELEASE(tree->arena, groups);
    btree_remove_dead(self, tree, leaf, XLOG_BTREE_DELETE);
}

/* _bt_dedup_pass: joins neighbouring tuples with equal keys, while the list stays within bounds. */
int btree_leaf_merge(const BTree *tree, BTreePage *page, bool expects_split)
{
    int count = page_entry_count(tree, page);
    int longest = (LARGEST_LIST_BYTES - tree->definition->entry_bytes) / HEAP_POINTER_BYTES;
    int intervals = 0;
    int last_joined = -1;
    /* _bt_do_singleval: a page of one key cuts its last list short, to split well after it. */
    bool one_key =
        expects_split &&
        entry_keys_equal(page->entries.items, page_entry(tree, page, count - 1), tree->columns);

    for (int list = 0, lists = 0, first = 0, end; first < count; first = end) {
        end = btree_list_end(tree, page, first);
        int most = !one_key || lists < LISTS_ON_A_PAGE ? longest
                   : lists == LISTS_ON_A_PAGE ? longest - ONE_KEY_RESERVE_BYTES / HEAP_POINTER_BYTES
                                              : 1;
        if (repeats_previous(tree, page, first) && end - list <= most) {
            *flags_of(tree, page, first) |= ENTRY_MERGED;
            intervals += last_joined != list;
            last_joined = list;
        } else {
            list = first;
            lists++;
        }
    }
    btree_page_measure(tree, page);
    return intervals;
}

/* _bt_delete_or_dedup_one_page tries the cheapest way first, and stops once there is room. */
void btree_make_room(Accessor *self, BTree *tree, IndexBuffer leaf, bool versions)
{
    const Mechanisms *mechanisms = &self->proc.instance->mechanisms;
    BTreePage *page = btree_page(tree, leaf.block);
    BlockGroups groups = {0};

    /*
     * _bt_simpledel_pass removes the entries marked dead. Their heap pages are visited for a
     * standby's sake, and from 14 to test the other entries that lead there too.
     */
    btree_leaf_expand(tree, leaf.block);
    for (int i = 0; i < page_entry_count(tree, page); i++)
        if (*flags_of(tree, page, i) & ENTRY_DEAD)
            add_to_group(tree->arena, &groups, heap_block_of(tree, page, i), false);
    for (int i = 0; i < groups.count; i++) {
        prefetch_groups(self, tree, groups.items, i, groups.count, groups.count);
        check_heap_page(self, tree, page, groups.items[i].block, mechanisms->btree_bottom_up);
    }
    VECTOR_RELEASE(tree->arena, groups);
    if (btree_remove_dead(self, tree, leaf, XLOG_BTREE_DELETE)) {
        if (btree_page_has_room(tree, page))
            return;
        versions = true;
    }

    /* A unique index has no duplicates to remove or merge, but for old versions. */
    if (tree->definition->unique && !versions)
        return;
    if (versions && mechanisms->btree_bottom_up) {
        delete_bottom_up(self, tree, leaf);
        if (btree_page_free_bytes(tree, page) >=
            larger(BOTTOM_UP_ENOUGH_BYTES, plain_entry_bytes(tree)))
            return;
    }
    if (mechanisms->btree_deduplicate && tree->definition->deduplicates) {
        /* Old versions may yet be deleted, so a page of them is merged as far as it can be. */
        bool of_versions = mechanisms->btree_bottom_up ? versions : tree->definition->unique;
        int intervals = btree_leaf_merge(tree, page, !of_versions);
        accessor_spend(self, page_entry_count(tree, page) * accessor_costs(self)->btree_entry);
        if (intervals > 0)
            btree_log(self, tree, leaf, XLOG_BTREE_DEDUP, INTERVAL_BYTES * intervals);
    }
}
