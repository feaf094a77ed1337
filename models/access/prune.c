#include "models/access/prune.h"

#include "models/access/visibility.h"

typedef struct Pruning {
    HeapBuffer *pinned;
    uint8_t fates[MAX_HEAP_TUPLES + 1]; /* plus one, once known; the run's is the first */
    bool in_chain[MAX_HEAP_TUPLES + 1];
    int offsets_logged;
    PruneResult result;
} Pruning;

/* heap_prune_record_redirect, _dead or _unused, which here changes the page at once. */
static void record_item(Pruning *pruning, int offset, uintptr_t code)
{
    /* A dead line pointer still needs VACUUM, and so still counts as a dead row. */
    pruning->result.reclaimed +=
        (page_header(pruning->pinned->page, offset) != NULL) - (code == ITEM_DEAD);
    page_clear_item(&pruning->pinned->table->store, pruning->pinned->page, offset, code);
    pruning->offsets_logged += code > ITEM_REDIRECT ? 2 : 1;
}

/*
 * heap_prune_satisfies_vacuum, once for each header. A version that may yet die sets the next prune
 * XID.
 */
static TupleFate fate_at(Pruning *pruning, int offset)
{
    HeapBuffer *pinned = pruning->pinned;
    HeapPage *page = pinned->page;
    Tuple *tuple = page_header(page, offset);
    uint8_t *known = &pruning->fates[tuple == page->run ? 0 : offset];

    if (!tuple || tuple == pinned->table->loaded_header)
        return FATE_LIVE;
    if (!*known) {
        TupleFate fate = tuple_fate(pinned, tuple);
        if (fate == FATE_RECENTLY_DEAD || fate == FATE_BEING_DELETED)
            page_set_prunable(page, tuple_updater(pinned->self, tuple));
        /* HeapTupleHeaderAdvanceConflictHorizon */
        if (fate == FATE_DEAD && !(tuple->flags & XMIN_INVALID))
            pruning->result.horizon =
                (Xid)larger(pruning->result.horizon, tuple_updater(pinned->self, tuple));
        *known = (uint8_t)(fate + 1);
    }
    return *known - 1;
}

/* heap_prune_chain: everything up to the last dead version goes. */
static void prune_chain(Pruning *pruning, int root)
{
    const HeapPage *page = pruning->pinned->page;
    Item first = page_item(page, root);
    uint16_t chain[MAX_HEAP_TUPLES];
    int length = 0;
    int dead = 0;
    Xid updater = INVALID_XID;

    for (int offset = item_is_redirect(first) ? (int)(first.code - ITEM_REDIRECT) : root;;) {
        const Tuple *tuple = page_header(page, offset);
        if (!tuple || pruning->in_chain[offset] || (updater && tuple->xmin != updater))
            break;
        pruning->in_chain[offset] = true;
        chain[length++] = (uint16_t)offset;
        TupleFate fate = fate_at(pruning, offset);
        if (fate == FATE_DEAD)
            dead = length;
        else if (fate != FATE_RECENTLY_DEAD)
            break;
        if (!tuple_is_hot_updated(tuple))
            break;
        updater = tuple_updater(pruning->pinned->self, tuple);
        offset = tuple->next_offset;
    }

    if (dead == 0 && length > 0)
        return;
    for (int i = 0; i < dead; i++)
        if (chain[i] != root)
            record_item(pruning, chain[i], ITEM_UNUSED);
    record_item(pruning, root, dead < length ? ITEM_REDIRECT + chain[dead] : ITEM_DEAD);
}

/*
 * heap_page_prune. Line pointers that an index may lead to stay; everything else that is dead goes.
 */
PruneResult prune_page(HeapBuffer *pinned, bool counts_left)
{
    Accessor *self = pinned->self;
    const Costs *costs = accessor_costs(self);
    HeapPage *page = pinned->page;
    Pruning pruning = {.pinned = pinned};
    Xid was_prunable = page->prune_xid;
    bool was_full = page->full;

    accessor_spend(self, page->count * costs->tuple_visit +
                             buffer_lines_ns(&self->buffers, pinned->buffer, page->count) /
                                 costs->line_scan_overlap);

    /* Each VACUUM behind an old snapshot finds the same versions, and can remove none. */
    if (page->all_ended && !was_full && !self->proc.task.machine->exact &&
        !xid_is_before_horizon(self->xact, was_prunable))
        return (PruneResult){.recently_dead = page->all_ended};
    for (int i = 0; page->items && i < page->count; i++)
        __builtin_prefetch(page->items[i].tuple);

    /* Dead versions from before the run have no hint yet, so pg_xact is asked. */
    if (page->past_garbage_bytes) {
        xid_did_commit(self->xact, was_prunable);
        accessor_hint(self, pinned->table->heap, heap_buffer_change(pinned, 0, 0));
        pruning.offsets_logged +=
            2 * page->past_garbage_bytes / tuple_space(pinned->table->loaded.row_bytes);
        page->free_bytes += page->past_garbage_bytes;
        page->past_garbage_bytes = 0;
    }
    page->prune_xid = INVALID_XID;
    page->full = false;

    /* The order of the tests decides how often the one cached XID spares a visit to pg_xact. */
    if (self->proc.instance->mechanisms.prune_order == PRUNE_ORDER_OFFSET)
        for (int offset = page->count; offset >= 1; offset--)
            if (item_is_tuple(page_item(page, offset)))
                fate_at(&pruning, offset);

    /* A chain starts at each redirect, and at each tuple that is not heap-only. */
    for (int offset = 1; offset <= page->count; offset++) {
        Item item = page_item(page, offset);
        if ((item.code == ITEM_IN_RUN && !page->loaded_run) || item_is_redirect(item) ||
            (item_is_tuple(item) && !(item.tuple->flags & HEAP_ONLY)))
            prune_chain(&pruning, offset);
    }

    /* An aborted update may have left versions that no chain leads to any more. */
    for (int offset = 1; offset <= page->count; offset++)
        if (item_is_tuple(page_item(page, offset)) && !pruning.in_chain[offset] &&
            fate_at(&pruning, offset) == FATE_DEAD)
            record_item(&pruning, offset, ITEM_UNUSED);

    /* If nothing was removed, a change to the page's header is only a hint. */
    if (pruning.offsets_logged) {
        if (self->proc.instance->mechanisms.prune_trims)
            page_trim(page);
        accessor_spend(self, costs->page_zero); /* moving the tuples together is as much work */
        pruning.result.record_bytes = WAL_OFFSET_BYTES * pruning.offsets_logged;
    } else if (was_full || page->prune_xid != was_prunable) {
        accessor_hint(self, pinned->table->heap, heap_buffer_change(pinned, 0, 0));
    }
    bool all_ended = page->items;
    for (int offset = 1; counts_left && offset <= page->count; offset++) {
        const Tuple *tuple = page_header(page, offset);
        if (tuple) {
            pruning.result.recently_dead +=
                pruning.fates[tuple == page->run ? 0 : offset] == FATE_RECENTLY_DEAD + 1;
            all_ended &= tuple_has_ended(tuple);
        }
    }
    page->all_ended = all_ended ? (uint16_t)pruning.result.recently_dead : 0;
    return pruning.result;
}

static bool is_short_of_space(const HeapBuffer *pinned)
{
    return prune_is_worthwhile(pinned->table, pinned->page->full, page_free_space(pinned->page));
}

/*
 * heap_page_prune_opt. It prunes only a page that is short of space, whose oldest deletion no
 * snapshot can miss, and that nobody else has pinned.
 */
void prune_if_useful(HeapBuffer *pinned)
{
    Accessor *self = pinned->self;
    Table *table = pinned->table;

    if (unlikely(table->observer) &&
        !page_tag_equal(self->observed_update, (PageTag){table->heap->number, pinned->block}))
        table->observer(self, table,
                        (RowEvent){ROW_VISITED, .old_tid = tid_make(pinned->block, 0)});
    pinned->page = table_page(table, pinned->block);
    if (!pinned->page || !pinned->page->prune_xid || self->storage->standby ||
        !xid_is_before_horizon(self->xact, pinned->page->prune_xid) || !is_short_of_space(pinned) ||
        !buffer_try_cleanup_lock(&self->buffers, pinned->buffer))
        return;
    if (is_short_of_space(pinned)) {
        PruneResult pruned = prune_page(pinned, false);
        if (pruned.record_bytes)
            heap_buffer_log_cleanup(pinned, XLOG_HEAP2_PRUNE, pruned.record_bytes, SCOPE_POINTERS,
                                    pruned.horizon);
        table->stats.dead_rows -= larger(pruned.reclaimed, 0);
    }
    heap_buffer_unlock(pinned);
}
