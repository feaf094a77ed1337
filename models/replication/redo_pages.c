/*
 * The buffers and locks of the records that change pages (xlogutils.c, and the heap_xlog and
 * btree_xlog routines). Redo goes straight to the pages that a record names: it descends no index,
 * tests no tuple and uses no ring. ../access/redo/ has what it does to their contents.
 */
#include "models/access/redo/btree_redo.h"
#include "models/access/redo/heap_redo.h"
#include "models/access/visibility_map.h"
#include "models/replication/standby_state.h"

enum {
    MOST_BLOCKS = 3,               /* of a split */
    LOW_ON_SPACE = PAGE_BYTES / 5, /* below which an insertion tells the free space map */
    LINES_TO_CHANGE_A_PAGE = 4,
};

typedef struct RedoPage {
    const WalBlock *block;
    RedoTarget target;
    Buffer *buffer;
    int free_space; /* to be recorded in the map, or -1 */
} RedoPage;

/* Pruning moves tuples, and VACUUM of an index must wait for the scans that have seen its entries.
 */
static bool needs_cleanup_lock(const Mechanisms *mechanisms, WalKind kind)
{
    return kind == XLOG_HEAP2_PRUNE || kind == XLOG_BTREE_VACUUM ||
           (kind == XLOG_HEAP2_VACUUM && mechanisms->vacuum_redo_cleanup);
}

/*
 * XLogReadBufferForRedoExtended. A page that the record replaces whole is not read, so each page's
 * first change after a checkpoint of the primary brings it into the pool for nothing.
 */
static Buffer *lock_for_redo(Standby *standby, const Streamed *streamed, const RedoPage *page)
{
    Accessor *self = &standby->startup;
    const Mechanisms *mechanisms = &self->proc.instance->mechanisms;
    BufferUser *user = &self->buffers;
    const WalBlock *block = page->block;
    Fork *fork = page->target.fork;
    Buffer *buffer = prefetch_pin_recent(standby, streamed, (PageTag){fork->number, block->block});
    bool is_locked = !buffer;

    if (!buffer && !mechanisms->recovery_size_cache)
        accessor_spend(self, accessor_costs(self)->system_call);
    if (block->block >= fork->blocks) {
        while (buffer = buffer_extend(user, self->locker, fork, NULL, 1),
               block->block >= fork->blocks)
            buffer_unlock_release(user, buffer);
    } else if (block->has_image || block->rebuilt) {
        buffer = buffer_read_zeroed(user, fork, block->block);
    } else {
        buffer = buffer ? buffer : buffer_read(user, fork, block->block, NULL);
        is_locked = false;
    }

    if (needs_cleanup_lock(mechanisms, streamed->record.kind)) {
        if (is_locked)
            buffer_unlock(user, buffer);
        conflicts_take_cleanup_lock(standby, buffer);
    } else if (!is_locked) {
        buffer_lock(user, buffer, LW_EXCLUSIVE);
    }
    return buffer;
}

/* visibilitymap_clear. The map has no record of its own for that. */
static void clear_visibility(Accessor *self, Table *table, Block block)
{
    Buffer *map = visibility_map_read(self, table, block);

    buffer_lock(&self->buffers, map, LW_EXCLUSIVE);
    buffer_mark_dirty(&self->buffers, map, 0);
    buffer_unlock_release(&self->buffers, map);
}

/* Nor has the free space map, so redo tells it of pages that gain room or are nearly out of it. */
static bool records_free_space(const WalRecord *record, const WalBlock *block, int before,
                               int after)
{
    switch (record->kind) {
    case XLOG_HEAP_INSERT:
    case XLOG_HEAP2_MULTI_INSERT:
    case XLOG_HEAP_UPDATE:
        return block == record->blocks && !block->has_image && after < LOW_ON_SPACE;
    case XLOG_HEAP2_PRUNE:
        return after != before; /* or it has only frozen */
    default:
        return record->kind == XLOG_HEAP2_VACUUM || record->kind == XLOG_HEAP2_VISIBLE;
    }
}

/* Takes no simulated time, and returns how long it should have taken. */
static double change_page(Accessor *self, const Streamed *streamed, RedoPage *page)
{
    const Costs *costs = accessor_costs(self);
    const WalBlock *block = page->block;
    WalKind kind = streamed->record.kind;
    double ns = 0;

    if (block->data && block->fork == FORK_HEAP) {
        HeapBuffer pinned = heap_buffer_of(self, page->target.table, page->buffer);
        pinned.page = table_store_page(pinned.table, pinned.block);
        int before = page_free_space(pinned.page);
        if (pinned.page->count == 0)
            table_pack_behind(self->storage->pool, pinned.table, pinned.block);

        ns = heap_redo(&pinned, block->data, block->has_image) * costs->tuple_write;
        if (kind == XLOG_HEAP2_PRUNE) /* PageRepairFragmentation */
            ns = costs->page_zero + pinned.page->count * costs->tuple_visit;
        pinned.page->lsn = streamed->end;
        if (records_free_space(&streamed->record, block, before, page_free_space(pinned.page)))
            page->free_space = page_free_space(pinned.page);
    } else if (block->data) {
        BTree *tree = page->target.tree;
        int entries = btree_redo(tree, block->block, block->data);
        ns = kind == XLOG_BTREE_INSERT ? costs->btree_insert : entries * costs->btree_entry;
        if (kind == XLOG_BTREE_NEWROOT) {
            tree->root = block->block;
            tree->root_level = btree_page(tree, tree->root)->level;
        }
    }

    /* RestoreBlockImage only copies. */
    if (block->has_image)
        return PAGE_BYTES * costs->wal_copy_byte;
    return ns + (block->rebuilt
                     ? costs->page_zero
                     : buffer_lines_ns(&self->buffers, page->buffer, LINES_TO_CHANGE_A_PAGE));
}

/* _bt_clear_incomplete_split */
static void finish_split(Accessor *self, const RedoPage *parent, Lsn end)
{
    BTree *tree = parent->target.tree;
    Block child = btree_redo_left_child(tree, parent->block->block, parent->block->data);

    if (child) {
        IndexBuffer locked = btree_get_buffer(self, tree, child, LW_EXCLUSIVE);
        buffer_mark_dirty(&self->buffers, locked.buffer, end);
        btree_release_buffer(self, locked);
    }
}

void redo_pages(Standby *standby, const Streamed *streamed)
{
    const WalRecord *record = &streamed->record;
    Accessor *self = &standby->startup;
    RedoPage pages[MOST_BLOCKS];
    int count = record->block_count;
    double ns = 0;

    PROC_CHECK(&self->proc, count <= MOST_BLOCKS);
    for (int i = 0; i < count; i++) {
        const WalBlock *block = &record->blocks[i];
        pages[i] = (RedoPage){block, redo_find_target(standby, block), .free_space = -1};
        if (block->fork == FORK_HEAP && block->data &&
            heap_redo_clears_map(pages[i].target.table, block->block, block->data))
            clear_visibility(self, pages[i].target.table, block->block);
    }

    /* An update's old page comes before its new one. No reader sees a part of the change. */
    for (int i = count - 1; i >= 0; i--)
        pages[i].buffer = lock_for_redo(standby, streamed, &pages[i]);
    for (int i = 0; i < count; i++)
        ns += change_page(self, streamed, &pages[i]);
    accessor_spend(self, ns);
    for (int i = 0; i < count; i++) {
        buffer_mark_dirty(&self->buffers, pages[i].buffer, streamed->end);
        buffer_unlock_release(&self->buffers, pages[i].buffer);
    }

    for (int i = 0; i < count; i++) {
        if (record->kind == XLOG_BTREE_INSERT)
            finish_split(self, &pages[i], streamed->end);
        if (pages[i].free_space >= 0)
            free_space_record(self, &pages[i].target.table->free_space, pages[i].block->block,
                              pages[i].free_space);
    }
}
