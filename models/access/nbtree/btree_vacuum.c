/*
 * VACUUM's pass over an index (nbtree.c), and the life of an emptied page (nbtpage.c): it is
 * unlinked, then waits until no scan can still be on its way to it, and is then offered to splits
 * through the index's free space map.
 */
#include "models/access/nbtree/btree_page.h"
#include "models/buffer/read_stream.h"

#include <string.h>

enum {
    /* An index is scanned for its deleted pages alone if they are more than one in so many. */
    DELETED_PAGES_WORTH_A_SCAN = 20,
    MAX_LEVELS = 16,
};

/* vac_tid_reaped: whether the heap's first pass has listed the entry's line pointer. */
static bool is_listed_dead(const BTree *tree, const int64_t *entry)
{
    Tid tid = entry_tid(entry, tree->columns);
    const HeapPage *page = page_map_get(&tree->table->pages, tid_block(tid));
    return page && page_item(page, tid_offset(tid)).code == ITEM_LISTED;
}

/* A leaf that has nothing to lose stays a formula. */
static void remove_listed_entries(Accessor *self, BTree *tree, IndexBuffer locked)
{
    Key lowest = key_extreme(INT64_MIN);
    Key highest = key_extreme(INT64_MAX);
    EntryList all = {0};
    bool found = false;

    btree_leaf_read(tree, locked.block, &lowest, &highest, &all);
    for (int at = 0; at < all.count && !found; at += tree->stride)
        found = is_listed_dead(tree, all.items + at);
    int entries = all.count / tree->stride;
    VECTOR_RELEASE(tree->arena, all);

    if (found) {
        btree_leaf_expand(tree, locked.block);
        const BTreePage *page = btree_page(tree, locked.block);
        for (int i = 0; i < page_entry_count(tree, page); i++)
            if (is_listed_dead(tree, page_entry(tree, page, i)))
                page_entry(tree, page, i)[tree->columns] |= ENTRY_DEAD;
        btree_remove_dead(self, tree, locked, XLOG_BTREE_VACUUM);
    }
    accessor_spend(self, entries * accessor_costs(self)->btree_search);
}

/* Where the parent lists that page, or -1 while a split has yet to put it there. */
static int downlink_position(const BTree *tree, const BTreePage *parent, Block child)
{
    int position = btree_page_search(tree, parent, btree_page(tree, child)->low.words);
    return position < page_entry_count(tree, parent) &&
                   page_entry(tree, parent, position)[tree->stride] == child
               ? position
               : -1;
}

/*
 * _bt_lock_subtree_parent. A page hands its keys to its right sibling, which must have the same
 * parent. An only child takes its parent with it, and any other last child has to stay. Fills in
 * the pages that go, from the leaf up, then the parent that stays. Returns how many go.
 */
static int find_subtree(BTree *tree, Block leaf, Block *path)
{
    path[0] = leaf;
    for (int level = 0; level < tree->root_level && level + 1 < MAX_LEVELS; level++) {
        const BTreePage *page = btree_page(tree, path[level]);
        path[level + 1] = btree_locate(tree, &page->low, level + 1);
        const BTreePage *parent = btree_store_page(tree, path[level + 1]);
        int position = downlink_position(tree, parent, path[level]);

        if (!page->right || position < 0)
            break;
        if (position + 1 < page_entry_count(tree, parent))
            return page_entry(tree, parent, position + 1)[tree->stride] == page->right ? level + 1
                                                                                       : 0;
        if (position > 0 || entry_compare(page->high.words, parent->high.words, tree->columns) != 0)
            break;
    }
    return 0;
}

/* Takes no time. Returns the left sibling, or 0 if there is none. */
static Block unlink_page(BTree *tree, BTreePage *page, Xid safe_xid)
{
    Key before = key_before(page->low, tree->columns);
    Block left = entry_compare(before.words, page->low.words, tree->columns) < 0
                     ? btree_locate(tree, &before, page->level)
                     : 0;
    BTreePage *right = btree_store_page(tree, page->right);

    if (left)
        btree_store_page(tree, left)->right = page->right;
    right->low = page->high = page->low;
    if (page->level > 0)
        memcpy(page_entry(tree, right, 0), page->low.words, tree->stride * sizeof(int64_t));
    btree_cut_trails(tree, page->low.words, page->low.words);
    page->deleted = true;
    page->safe_xid = safe_xid;
    return left;
}

/*
 * _bt_pagedel, of a leaf that the caller has found empty and has let go of. The links all change
 * at one instant, in the first of the server's two stages, so no page is ever seen half dead. The
 * second stage only has its buffer traffic and its record for each page.
 */
static void delete_page(Accessor *self, BTree *tree, Block leaf)
{
    IndexMemory memory = {.root = tree->root, .root_level = tree->root_level};
    Key low = btree_page(tree, leaf)->low;
    Block path[MAX_LEVELS], lefts[MAX_LEVELS];

    btree_release_buffer(self, btree_descend(self, tree, &memory, &low, LW_SHARED));
    IndexBuffer locked = btree_get_buffer(self, tree, leaf, LW_EXCLUSIVE);
    int count = btree_page(tree, leaf)->used_bytes == 0 ? find_subtree(tree, leaf, path) : 0;
    if (count == 0) {
        btree_release_buffer(self, locked);
        return;
    }

    IndexBuffer above = btree_get_buffer(self, tree, path[count], LW_EXCLUSIVE);
    /* The parent may have split while its lock was waited for. */
    if (find_subtree(tree, leaf, path) != count || path[count] != above.block)
        count = 0;
    if (count > 0) {
        BTreePage *parent = btree_page(tree, above.block);
        int position = downlink_position(tree, parent, path[count - 1]);
        for (int level = 0; level < count; level++)
            lefts[level] = unlink_page(tree, btree_page(tree, path[level]),
                                       transam_next_xid(self->storage->transam));

        int64_t *child = &page_entry(tree, parent, position)[tree->stride];
        int stride = page_stride(tree, parent);
        parent->entries.count -= stride;
        memmove(child, child + stride,
                (parent->entries.items + parent->entries.count - child) * sizeof *child);
        btree_page_measure(tree, parent);
        PageChange changes[] = {btree_change(tree, locked, 0), btree_change(tree, above, 0)};
        changes[0].rebuilt = true;
        accessor_log(self, tree->fork, XLOG_BTREE_MARK_PAGE_HALFDEAD, 0, changes,
                     LENGTH_OF(changes));
    }
    btree_release_buffer(self, above);
    btree_release_buffer(self, locked);

    /* _bt_unlink_halfdead_page, from the top down. Locks are taken from left to right. */
    for (int level = count - 1; level >= 0; level--) {
        Block blocks[] = {lefts[level], path[level], btree_page(tree, path[level])->right};
        IndexBuffer pages[LENGTH_OF(blocks)];
        PageChange changes[LENGTH_OF(blocks)];
        int first = lefts[level] ? 0 : 1;
        for (int i = first; i < LENGTH_OF(blocks); i++)
            pages[i] = btree_get_buffer(self, tree, blocks[i], LW_EXCLUSIVE);
        for (int i = first; i < LENGTH_OF(blocks); i++)
            changes[i] = btree_change(tree, pages[i], 0);
        changes[1].rebuilt = true;
        accessor_log(self, tree->fork, XLOG_BTREE_UNLINK_PAGE, 0, changes + first,
                     LENGTH_OF(blocks) - first);
        for (int i = first; i < LENGTH_OF(blocks); i++)
            btree_release_buffer(self, pages[i]);
        VECTOR_ADD(tree->arena, tree->newly_deleted) = path[level];
    }
}

/* BTPageIsRecyclable, and RecordFreeIndexPage if it is. */
static bool offer_if_recyclable(Accessor *self, BTree *tree, Block block)
{
    const BTreePage *page = btree_page(tree, block);
    bool recyclable = page->deleted && xid_is_before_horizon(self->xact, page->safe_xid);

    if (recyclable)
        free_space_record(self, &tree->free_space, block, PAGE_BYTES - 1);
    return recyclable;
}

/* btvacuumpage. Returns the earlier page to go back to, or 0. */
static Block vacuum_page(Accessor *self, BTree *tree, Buffer *buffer, Block scanned, bool removes)
{
    Block block = buffer_block(buffer);
    IndexBuffer locked = {block, buffer};
    buffer_cleanup_lock(&self->buffers, locked.buffer);

    const BTreePage *page = btree_page(tree, block);
    if (page && page->deleted) {
        btree_release_buffer(self, locked);
        if (block == scanned && !offer_if_recyclable(self, tree, block))
            tree->unoffered_pages++;
        return 0;
    }
    if (page ? page->level > 0 : block >= tree->loaded.first_block[1]) {
        btree_release_buffer(self, locked);
        return 0;
    }

    if (removes)
        remove_listed_entries(self, tree, locked);
    page = btree_page(tree, block);
    /* A split during this pass may have moved entries to a reused page that the pass has left. */
    Block back = page && page->split_in_cycle == tree->vacuum_cycle && page->right < scanned
                     ? page->right
                     : 0;
    bool deletes = page && page->used_bytes == 0 && page->right && block == scanned;
    btree_release_buffer(self, locked);
    if (deletes)
        delete_page(self, tree, block);
    return back;
}

typedef struct PageOrder {
    const Fork *fork;
    Block next;
    bool (*delay_point)(void *context);
    void *context;
} PageOrder;

/* Pages that splits add meanwhile are scanned too, so no entry can escape. */
static Block next_block_to_vacuum(void *context)
{
    PageOrder *order = context;
    return order->next < order->fork->blocks && order->delay_point(order->context) ? order->next++
                                                                                   : NO_BLOCK;
}

void btree_vacuum(Accessor *self, BTree *tree, Ring *ring, bool removes,
                  bool (*delay_point)(void *context), void *context)
{
    /* _bt_vacuum_needs_cleanup: with nothing to remove, only deleted pages can justify a scan. */
    if (!removes && self->proc.instance->mechanisms.index_cleanup != INDEX_CLEANUP_ALWAYS) {
        btree_release_buffer(self, btree_get_buffer(self, tree, METAPAGE, LW_SHARED));
        if (tree->unoffered_pages <= tree->fork->blocks / DELETED_PAGES_WORTH_A_SCAN)
            return;
    }

    /* btvacuumscan reads the file in order, and goes back only where a split requires it. */
    Block unoffered_before = tree->unoffered_pages;
    tree->vacuum_cycle++;
    tree->unoffered_pages = tree->newly_deleted.count = 0;
    PageOrder order = {tree->fork, METAPAGE + 1, delay_point, context};
    ReadStream *stream = read_stream_begin(&self->buffers, STREAM_INDEX_VACUUM, tree->fork, ring,
                                           next_block_to_vacuum, &order);
    do {
        for (Buffer *buffer; (buffer = read_stream_next(stream));) {
            Block scanned = buffer_block(buffer);
            for (Block back; (back = vacuum_page(self, tree, buffer, scanned, removes));)
                buffer = buffer_read(&self->buffers, tree->fork, back, ring);
        }
    } while (order.next < tree->fork->blocks && delay_point(context));
    read_stream_end(stream);

    /* _bt_pendingfsm_finalize: enough transactions may have come and gone during the scan. */
    bool early = self->proc.instance->mechanisms.btree_early_reuse;
    if (early && tree->newly_deleted.count > 0)
        xact_refresh_horizon(self->xact);
    for (int i = 0; i < tree->newly_deleted.count; i++)
        if (!early || !offer_if_recyclable(self, tree, tree->newly_deleted.items[i]))
            tree->unoffered_pages++;
    free_space_publish(self, &tree->free_space, 0, tree->fork->blocks);

    /* _bt_set_cleanup_info */
    if (self->proc.instance->mechanisms.index_cleanup == INDEX_CLEANUP_IF_NEEDED) {
        bool changed = tree->unoffered_pages != unoffered_before;
        IndexBuffer meta =
            btree_get_buffer(self, tree, METAPAGE, changed ? LW_EXCLUSIVE : LW_SHARED);
        if (changed)
            accessor_log(self, tree->fork, XLOG_BTREE_META_CLEANUP, 0,
                         &(PageChange){meta.buffer, &tree->meta_lsn, .rebuilt = true}, 1);
        btree_release_buffer(self, meta);
    }
}

IndexBuffer btree_allocate_page(Accessor *self, BTree *tree, int level)
{
    for (Block block;
         (block = free_space_search(self, &tree->free_space, PAGE_BYTES / 2)) != NO_BLOCK;) {
        free_space_record(self, &tree->free_space, block, 0);
        Buffer *buffer = buffer_read(&self->buffers, tree->fork, block, NULL);

        /* Another backend may have been given the same page, and waiting could deadlock. */
        if (lwlock_try(&self->proc, &buffer->content, LW_EXCLUSIVE)) {
            BTreePage *page = btree_page(tree, block);
            if (page->deleted && xid_is_before_horizon(self->xact, page->safe_xid)) {
                if (!self->proc.instance->settings.wal_is_minimal)
                    accessor_insert_wal(
                        self, tree->fork,
                        (WalRecord){XLOG_BTREE_REUSE_PAGE, .horizon = page->safe_xid});
                VECTOR_RELEASE(tree->arena, page->entries);
                *page = (BTreePage){.level = level, .changes = page->changes + 1};
                return (IndexBuffer){block, buffer};
            }
            buffer_unlock(&self->buffers, buffer);
        }
        buffer_release(&self->buffers, buffer);
    }

    Buffer *buffer = buffer_extend(&self->buffers, self->locker, tree->fork, NULL, 1);
    btree_new_page(tree, buffer_block(buffer), level);
    return (IndexBuffer){buffer_block(buffer), buffer};
}
