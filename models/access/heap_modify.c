#include "models/access/heap_modify.h"

#include "models/access/toast/toast.h"
#include "models/access/visibility_map.h"
#include "models/language/toast_layout.h"

/* The parts of WAL records, in the compact format. */
enum {

    LOGGED_HEADER_BYTES = 5,
    MULTI_INSERT_HEADER_BYTES = 7,
    SHORTEST_OMITTED_BYTES = 3, /* of a prefix or suffix, whose length is logged in its place */
};

/* heap_prepare_insert */
static void init_header(Accessor *self, Tuple *header, int bytes)
{
    *header = (Tuple){.xmin = xact_current_xid(self->xact),
                      .command = self->command,
                      .bytes = (uint16_t)bytes,
                      .flags = XMAX_INVALID};
}

static int logged_bytes(int tuple_bytes)
{
    return LOGGED_HEADER_BYTES + tuple_bytes - HEAP_TUPLE_HEADER_BYTES;
}

/* Logical decoding reads a new tuple from the record, even one that has an image of its page. */
static void log_new_tuples(HeapBuffer *pinned, WalKind kind, int bytes, PageChange *changes,
                           int count)
{
    if (pinned->self->proc.instance->settings.wal_is_logical) {
        bytes += changes[0].data_bytes;
        changes[0].data_bytes = 0;
    }
    accessor_log(pinned->self, pinned->table->heap, kind, bytes, changes, count);
}

/* ExtractReplicaIdentity: what names an old row to logical decoding. A DELETE has no `after`. */
static int old_key_bytes(const HeapBuffer *pinned, const Tuple *old, const int64_t *after)
{
    const TableDefinition *table = pinned->table->definition;
    if (!pinned->self->proc.instance->settings.wal_is_logical)
        return 0;
    if (table->identity_is_row)
        return logged_bytes(old->bytes);
    if (table->identity_index < 0)
        return 0;

    const IndexDefinition *index = &table->indexes.items[table->identity_index];
    bool changed = !after;
    for (int i = 0; i < index->column_count && !changed; i++) {
        int at = table->columns.items[index->columns[i]].kept_at;
        changed = old->values[at] != after[at];
    }
    return changed ? logged_bytes(row_key_bytes(table, index, old->values)) : 0;
}

static void count_changes(Accessor *self, Table *table, RowChanges changes)
{
    Stats *stats = &self->proc.instance->stats;

    if (likely(!table->heap->of_toast)) {
        stats->n_tup_ins += changes.inserted;
        stats->n_tup_upd += changes.updated;
        stats->n_tup_del += changes.deleted;
    }
    changes.xid = xact_current_xid(self->xact);
    pgstat_count_changes(&table->stats, self->arena, self->storage->transam, changes);
}

/*
 * heap_insert. The XID comes first, because its assignment may wait and no page should be locked
 * meanwhile.
 */
Tid heap_insert(Accessor *self, OpenTable *open, NewTuple row)
{
    Table *table = open->table;
    Tuple header;
    if (unlikely(table->toast))
        row.bytes = toast_row(self, open, row.values, row.bytes, NULL);
    init_header(self, &header, row.bytes);
    HeapBuffer pinned = placement_find_page(self, open, (Placement){row.bytes, .pages_wanted = 1});

    int offset = page_add_to_run(&table->store, pinned.page, &header, row.values);
    accessor_spend(self, accessor_costs(self)->tuple_write);
    PageChange change = heap_buffer_change(&pinned, offset, logged_bytes(row.bytes));
    /* XLOG_HEAP_INIT_PAGE: redo can make a page with one tuple from nothing. */
    change.rebuilt = pinned.page->count == 1;
    log_new_tuples(&pinned, XLOG_HEAP_INSERT, 0, &change, 1);
    heap_buffer_unlock_release(&pinned);
    count_changes(self, table, (RowChanges){.inserted = 1});
    Tid tid = tid_make(pinned.block, offset);
    table_tell_observer(self, table, (RowEvent){ROW_INSERTED, 0, tid, .bytes = row.bytes});
    return tid;
}

void heap_multi_insert(Accessor *self, OpenTable *open, BulkInsert *bulk, NewTuple *rows, int count,
                       Tid *tids)
{
    Table *table = open->table;
    int reserve = fillfactor_reserve(table->definition->fillfactor);
    Tuple header;
    init_header(self, &header, 0);
    int64_t space_left = 0;

    for (int i = 0; table->toast && i < count; i++)
        rows[i].bytes = toast_row(self, open, rows[i].values, rows[i].bytes, NULL);
    for (int i = 0; i < count; i++)
        space_left += tuple_space(rows[i].bytes) + LINE_POINTER_BYTES;
    for (int done = 0; done < count;) {
        /* If the table must grow, it grows at once by as much as the remaining rows need. */
        int pages = (int)divide_up(space_left, HEAP_PAGE_USABLE_BYTES - reserve);
        Placement placement = {rows[done].bytes, pages, bulk, NULL};
        HeapBuffer pinned = placement_find_page(self, open, placement);
        bool was_empty = pinned.page->count == 0;
        int first = done;
        int data_bytes = 0;
        do {
            header.bytes = (uint16_t)rows[done].bytes;
            int offset = page_add_to_run(&table->store, pinned.page, &header, rows[done].values);
            tids[done++] = tid_make(pinned.block, offset);
            data_bytes +=
                (MULTI_INSERT_HEADER_BYTES + header.bytes - HEAP_TUPLE_HEADER_BYTES + 1) & ~1;
            space_left -= tuple_space(header.bytes) + LINE_POINTER_BYTES;
        } while (done < count &&
                 page_free_space(pinned.page) >= tuple_space(rows[done].bytes) + reserve);

        accessor_spend(self, (done - first) * accessor_costs(self)->tuple_write);
        PageChange change = heap_buffer_change(&pinned, 0, data_bytes);
        change.scope = SCOPE_WHOLE;
        change.rebuilt = was_empty;
        log_new_tuples(&pinned, XLOG_HEAP2_MULTI_INSERT,
                       was_empty ? 0 : WAL_OFFSET_BYTES * (done - first), &change, 1);
        heap_buffer_unlock_release(&pinned);
    }
    count_changes(self, table, (RowChanges){.inserted = count});
    for (int i = 0; table->observer && i < count; i++)
        table->observer(self, table, (RowEvent){ROW_INSERTED, 0, tids[i], .bytes = rows[i].bytes});
}

void heap_settle_speculative(Accessor *self, Table *table, Tid tid, bool keep)
{
    HeapBuffer pinned = heap_buffer_read(self, table, tid_block(tid), NULL);
    heap_buffer_lock(&pinned);
    if (!keep) {
        Tuple *tuple = table_own_tuple(table, pinned.page, tid);
        tuple->flags |= XMIN_INVALID;
        page_set_prunable(pinned.page, tuple->xmin);
        count_changes(self, table, (RowChanges){.deleted = 1});
        table_tell_observer(self, table, (RowEvent){ROW_DELETED, .old_tid = tid});
    }
    heap_buffer_log(&pinned, keep ? XLOG_HEAP_CONFIRM : XLOG_HEAP_DELETE, tid_offset(tid));
    heap_buffer_unlock_release(&pinned);
}

/*
 * The start of heap_update and heap_delete. With TM_OK the page is locked and no longer all-
 * visible; otherwise nothing is held. The map page is pinned before the lock, since reading it may
 * take I/O.
 */
static TmResult begin_modifying(Accessor *self, Table *table, RowRequest *request,
                                HeapBuffer *pinned, bool *was_frozen)
{
    xact_current_xid(self->xact);
    *pinned = heap_buffer_read(self, table, tid_block(request->tid), NULL);
    Buffer *map = visibility_map_prepare(pinned);
    heap_buffer_lock(pinned);

    request->to_modify = true;
    TmResult result = row_wait_until_free(pinned, request);
    if (result == TM_OK) {
        *was_frozen = pinned->page->all_visible && pinned->page->all_frozen;
        visibility_map_finish(pinned, map, true);
        return result;
    }
    heap_buffer_unlock(pinned);
    if (map)
        buffer_release(&self->buffers, map);
    row_release_tuple_lock(pinned, request);
    heap_buffer_release(pinned);
    return result;
}

/* heap_delete. The tuple only gets an xmax; pruning frees its space later. */
TmResult heap_delete(Accessor *self, Table *table, RowRequest *request)
{
    HeapBuffer pinned;
    request->mode = ROW_LOCK_UPDATE;
    TmResult result = begin_modifying(self, table, request, &pinned, &(bool){false});
    if (result != TM_OK)
        return result;

    row_set_xmax(&pinned, request->tuple, request->mode, true);
    page_mark_superseded(pinned.page, request->tuple, xact_current_xid(self->xact), self->command);
    PageChange change = heap_buffer_change(&pinned, tid_offset(request->tid), 0);
    accessor_log(self, table->heap, XLOG_HEAP_DELETE, old_key_bytes(&pinned, request->tuple, NULL),
                 &change, 1);
    heap_buffer_unlock_release(&pinned);
    row_release_tuple_lock(&pinned, request);
    count_changes(self, table, (RowChanges){.deleted = 1});
    table_tell_observer(self, table, (RowEvent){ROW_DELETED, .old_tid = request->tid});
    return result;
}

/* log_heap_update: on one page, recovery can take the ends that stay from the old version. */
static void log_update(HeapBuffer *old_page, HeapBuffer *new_page, const RowRequest *request,
                       const HeapUpdate *update, int bytes)
{
    const Tuple *old = request->tuple;
    PageChange changes[] = {heap_buffer_change(new_page, old->next_offset, logged_bytes(bytes)),
                            heap_buffer_change(old_page, tid_offset(request->tid), 0)};
    WalKind kind = update->hot ? XLOG_HEAP_HOT_UPDATE : XLOG_HEAP_UPDATE;
    int record_bytes = old_key_bytes(old_page, old, update->row.values);

    if (old_page->block != new_page->block) {
        changes[0].rebuilt = new_page->page->count == 1;
        log_new_tuples(old_page, kind, record_bytes + WAL_BLOCK_REFERENCE_BYTES, changes, 2);
        return;
    }
    if (!old_page->self->proc.instance->settings.wal_is_logical) {
        const int ends[] = {update->change.prefix, update->change.suffix};
        changes[0].data_bytes = logged_bytes(update->change.new_bytes);
        for (int i = 0; i < LENGTH_OF(ends); i++)
            changes[0].data_bytes -=
                ends[i] >= SHORTEST_OMITTED_BYTES ? ends[i] - WAL_OFFSET_BYTES : 0;
    }
    changes[0].offsets[1] = changes[1].offsets[0];
    log_new_tuples(old_page, kind, record_bytes, changes, 1);
}

/* Shrinks the new version. Returns whether it then fits on the old page, which is locked if so. */
static bool toast_update(OpenTable *open, HeapBuffer *old_page, const Tuple *old,
                         HeapUpdate *update, Tuple *header)
{
    int bytes = update->row.bytes ? update->row.bytes : old->bytes;

    header->bytes =
        (uint16_t)toast_row(old_page->self, open, update->row.values, bytes, old->values);
    update->change =
        row_change(open->table->definition, old->values, update->row.values, &update->unknown);
    heap_buffer_lock(old_page);
    bool fits = page_free_space(old_page->page) >= tuple_space(header->bytes);
    if (!fits)
        heap_buffer_unlock(old_page);
    return fits;
}

/*
 * heap_update. The new version goes on the old one's page if it fits. If no indexed column changes
 * either, the update is HOT: the old version's index entries serve for the new one too.
 */
TmResult heap_update(Accessor *self, OpenTable *open, RowRequest *request, HeapUpdate *update)
{
    Table *table = open->table;
    HeapBuffer old_page;
    bool was_frozen;

    /* An update that leaves the key alone does not conflict with a foreign key's check. */
    request->mode = update->changes_key ? ROW_LOCK_UPDATE : ROW_LOCK_NO_KEY_UPDATE;
    TmResult result = begin_modifying(self, table, request, &old_page, &was_frozen);
    if (result != TM_OK)
        return result;

    /* Lockers that the update did not have to wait for go on holding the new version. */
    Tuple *old = request->tuple;
    Tuple header;
    int bytes = update->row.bytes ? update->row.bytes : old->bytes;
    init_header(self, &header, bytes);
    if ((old->flags & (XMAX_INVALID | XMAX_LOCK_ONLY)) == XMAX_LOCK_ONLY) {
        header.xmax = old->xmax;
        header.flags = old->flags & (XMAX_LOCK_ONLY | XMAX_IS_MULTI);
        header.lock_mode = old->flags & XMAX_IS_MULTI ? old->lock_mode : ROW_LOCK_KEY_SHARE;
    }

    /* The old version's header is worked out now, and stored once there is a new version. */
    Tuple superseded = *old;
    row_set_xmax(&old_page, &superseded, request->mode, true);

    HeapBuffer new_page = old_page;
    bool toasts = unlikely(table->toast) && (bytes > TOAST_THRESHOLD_BYTES ||
                                             toast_has_external(table->definition, old->values));
    bool fits = page_free_space(old_page.page) >= tuple_space(bytes);
    if (toasts || !fits) {
        /*
         * The page is let go for TOAST's work, or to look for another, so the row is locked, and
         * logged so, meanwhile.
         */
        row_set_xmax(&old_page, old, request->mode, false);
        Xid locked_by = old->xmax;
        /* That record clears only the all-frozen bit, so redo goes to the map twice. */
        old_page.page->all_visible = was_frozen;
        heap_buffer_log(&old_page, XLOG_HEAP_LOCK, tid_offset(request->tid));
        old_page.page->all_visible = false;
        heap_buffer_unlock(&old_page);
        if (toasts)
            fits = toast_update(open, &old_page, old, update, &header);
        if (!fits)
            new_page = placement_find_page(
                self, open, (Placement){header.bytes, .pages_wanted = 1, .other = &old_page});

        /* A locker that has come in between must stay in the xmax. */
        if (old->xmax != locked_by) {
            superseded = *old;
            row_set_xmax(&old_page, &superseded, request->mode, true);
        }
    }

    /* RelationPutHeapTuple */
    bool same_page = new_page.block == old_page.block;
    update->hot = same_page && !update->changes_index;
    header.flags |= update->hot ? HEAP_ONLY : 0;
    int offset = page_add_tuple(&table->store, new_page.page, &header, update->row.values);
    update->tid = tid_make(new_page.block, offset);
    accessor_spend(self, accessor_costs(self)->tuple_write);

    /* The old version leads to the new. A page that had no room asks to be pruned (PageSetFull). */
    *old = superseded;
    page_mark_superseded(old_page.page, old, header.xmin, self->command);
    old->flags |= update->hot ? HOT_UPDATED : 0;
    old->next_block = new_page.block;
    old->next_offset = (uint16_t)offset;
    old_page.page->full |= !same_page;
    log_update(&old_page, &new_page, request, update, header.bytes);

    if (!same_page)
        heap_buffer_unlock(&new_page);
    if (!fits)
        heap_buffer_release(&new_page);
    heap_buffer_unlock_release(&old_page);
    row_release_tuple_lock(&old_page, request);

    /* pgstat_count_heap_update, and what a pilot run wants to know. */
    count_changes(self, table, (RowChanges){.updated = 1});
    self->proc.instance->stats.n_tup_hot_upd += update->hot;
    if (unlikely(table->observer)) {
        table->observer(self, table,
                        (RowEvent){ROW_UPDATED, request->tid, update->tid,
                                   update->row.bytes ? header.bytes : 0, request->mode,
                                   update->changes_index});
        self->observed_update = (PageTag){table->heap->number, old_page.block};
    }
    return TM_OK;
}
