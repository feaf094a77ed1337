/* Putting an entry on a page, and splitting the page if it is full (_bt_insertonpg, _bt_split). */
#include "models/access/nbtree/btree_page.h"

#include <string.h>

/* An entry that falls inside a posting list joins it, and pushes the list's last pointer out. */
int btree_page_place(BTree *tree, BTreePage *page, const int64_t *entry)
{
    int position = page_entry_count(tree, page);
    if (position > 0 &&
        entry_compare(page_entry(tree, page, position - 1), entry, tree->columns) >= 0)
        position = btree_page_search(tree, page, entry);
    btree_page_list(tree, page, position, entry);
    if (page->level == 0)
        btree_cut_trails(tree, entry, entry);
    page->used_bytes += posting_bytes(page_entry_bytes(tree, page), 1);
    if (!page->has_lists)
        return position;

    int last = position;
    while (last + 1 < page_entry_count(tree, page) &&
           page_entry(tree, page, last + 1)[tree->columns] & ENTRY_MERGED)
        last++;
    page_entry(tree, page, position)[tree->columns] |= ENTRY_MERGED;
    page_entry(tree, page, last)[tree->columns] &= ~(int64_t)ENTRY_MERGED;
    return position;
}

void btree_page_part(BTree *tree, BTreePage *left, int split, BTreePage *right, Block right_block)
{
    const int64_t *first = page_entry(tree, left, split);
    int words = left->entries.count - split * page_stride(tree, left);

    VECTOR_RESERVE(tree->arena, right->entries, words);
    memcpy(right->entries.items, first, words * sizeof *first);
    right->entries.count = words;
    left->entries.count -= words;

    if (left->level == 0)
        right->low = entry_separator(page_entry(tree, left, split - 1), first, tree->columns);
    else
        memcpy(right->low.words, first, tree->stride * sizeof *first);
    if (left->level == 0)
        btree_cut_trails(tree, right->low.words, right->low.words);
    right->high = left->high;
    right->right = left->right;
    left->high = right->low;
    left->right = right_block;
    left->split_in_cycle = right->split_in_cycle = tree->vacuum_cycle;
    btree_page_measure(tree, left);
    btree_page_measure(tree, right);

    /* Ascending keys never come back to the left page, so the host gives up its spare room. */
    if (left->entries.count > right->entries.count) {
        left->entries.items =
            arena_resize(tree->arena, left->entries.items, left->entries.room * sizeof *first,
                         left->entries.count * sizeof *first);
        left->entries.room = left->entries.count;
    }
}

static void make_downlink(BTree *tree, Block child, int64_t *entry)
{
    memcpy(entry, btree_store_page(tree, child)->low.words, sizeof(Key));
    entry[tree->stride] = child;
}

/* `root` is new, and takes the metapage's pointer. Lets go of both. */
static void publish_root(Accessor *self, BTree *tree, IndexBuffer meta, IndexBuffer root)
{
    const BTreePage *page = btree_page(tree, root.block);
    PageChange changes[] = {btree_change(tree, root, page->used_bytes),
                            {meta.buffer, &tree->meta_lsn, .rebuilt = true}};
    changes[0].rebuilt = true;
    tree->root = root.block;
    tree->root_level = page->level;
    accessor_log(self, tree->fork, XLOG_BTREE_NEWROOT, 0, changes, LENGTH_OF(changes));
    btree_release_buffer(self, root);
    btree_release_buffer(self, meta);
}

static IndexBuffer add_root(Accessor *self, BTree *tree, int level)
{
    IndexBuffer root = btree_allocate_page(self, tree, level);
    btree_page(tree, root.block)->low = key_extreme(INT64_MIN);
    return root;
}

void btree_plant_root(Accessor *self, BTree *tree)
{
    IndexBuffer meta = btree_get_buffer(self, tree, METAPAGE, LW_EXCLUSIVE);
    if (tree->root)
        btree_release_buffer(self, meta);
    else
        publish_root(self, tree, meta, add_root(self, tree, 0));
}

/* _bt_newlevel: a new root above the two halves of the old one. */
static void grow_a_level(Accessor *self, BTree *tree, Block left, Block right)
{
    IndexBuffer root = add_root(self, tree, tree->root_level + 1);
    Block children[] = {left, right};

    for (int i = 0; i < LENGTH_OF(children); i++) {
        int64_t downlink[MAX_INDEX_COLUMNS + 2];
        make_downlink(tree, children[i], downlink);
        btree_page_place(tree, btree_page(tree, root.block), downlink);
    }
    publish_root(self, tree, btree_get_buffer(self, tree, METAPAGE, LW_EXCLUSIVE), root);
}

/*
 * _bt_split. Returns the new right half, locked. Pages are locked from left to right, as scans lock
 * them.
 */
static IndexBuffer split(Accessor *self, BTree *tree, IndexBuffer locked, const int64_t *entry)
{
    BTreePage *page = btree_page(tree, locked.block);
    IndexBuffer right = btree_allocate_page(self, tree, page->level);
    /* The next page's left link changes. */
    IndexBuffer next =
        page->right ? btree_get_buffer(self, tree, page->right, LW_EXCLUSIVE) : (IndexBuffer){0};

    /* The new entry counts in the choice of the split point. */
    if (page->level == 0)
        btree_leaf_expand(tree, locked.block);
    int added = btree_page_place(tree, page, entry);
    int entries = page_entry_count(tree, page);
    btree_page_part(tree, page, btree_split_point(tree, page, added, false),
                    btree_page(tree, right.block), right.block);
    accessor_spend(self, entries * accessor_costs(self)->btree_entry);

    /*
     * The record has the new entry, the left high key, and all that redo needs for the right half.
     */
    const BTreePage *moved = btree_page(tree, right.block);
    int entry_bytes = tree->definition->entry_bytes;
    PageChange changes[3] = {
        btree_change(tree, locked, 2 * entry_bytes),
        btree_change(tree, right, moved->used_bytes * entry_bytes / plain_entry_bytes(tree))};
    changes[1].rebuilt = true;
    if (next.block)
        changes[2] = btree_change(tree, next, WAL_BLOCK_REFERENCE_BYTES);
    accessor_log(self, tree->fork, XLOG_BTREE_SPLIT, 0, changes, next.block ? 3 : 2);
    if (next.block)
        btree_release_buffer(self, next);
    return right;
}

/* _bt_insertonpg */
void btree_add_entry(Accessor *self, BTree *tree, IndexBuffer locked, const int64_t *entry)
{
    BTreePage *page = btree_store_page(tree, locked.block);

    accessor_spend(self, accessor_costs(self)->btree_insert);
    if (btree_page_has_room(tree, page)) {
        int position = btree_page_place(tree, page, entry);
        PageChange change = btree_change(tree, locked, tree->definition->entry_bytes);
        /* The record of a stand-in's batch is for all the entries that it has added here. */
        change.scope = self->stands_in ? SCOPE_WHOLE : SCOPE_ITEMS;
        change.offsets[0] = (uint16_t)(position + 1);
        accessor_log(self, tree->fork, XLOG_BTREE_INSERT, 0, &change, 1);
        btree_release_buffer(self, locked);
        return;
    }

    /* _bt_insert_parent. The left half stays locked until its parent knows of the right. */
    IndexBuffer right = split(self, tree, locked, entry);
    if (locked.block == tree->root) {
        grow_a_level(self, tree, locked.block, right.block);
        btree_release_buffer(self, right);
    } else {
        int64_t downlink[MAX_INDEX_COLUMNS + 2];
        Key low = btree_page(tree, right.block)->low;
        make_downlink(tree, right.block, downlink);
        IndexBuffer parent =
            btree_get_buffer(self, tree, btree_locate(tree, &low, page->level + 1), LW_EXCLUSIVE);
        parent = btree_move_right(self, tree, parent, &low, LW_EXCLUSIVE);
        btree_release_buffer(self, right);
        btree_add_entry(self, tree, parent, downlink);
    }
    btree_release_buffer(self, locked);
}
