#include "models/access/toast/toast.h"

#include "models/access/heap_modify.h"
#include "models/access/nbtree/btree.h"
#include "models/access/prune.h"
#include "models/language/toast_layout.h"

enum {
    OIDS_PER_RECORD = 8192,
    /* A byte that repeats earlier ones is compressed this many times as fast. */
    MATCH_SPEEDUP = 6,
};

/* toast_open_indexes. A backend remembers the TOAST table with its owner. */
static OpenTable *open_toast(Accessor *self, OpenTable *open, LockMode mode)
{
    Table *toast = open->table->toast;

    accessor_lock_relation(self, toast->relation, mode);
    accessor_lock_relation(self, toast->relation + 1, mode);
    if (!open->toast) {
        open->toast = arena_alloc(self->arena, sizeof(OpenTable) + sizeof(IndexMemory));
        *open->toast = (OpenTable){toast, .target = NO_BLOCK};
    }
    return open->toast;
}

/*
 * systable_getnext_ordered over a value's chunks. Under SnapshotToast a chunk is visible if its
 * owner is, so no transaction's status is looked up and no hint is set.
 */
static void visit_chunks(Accessor *self, OpenTable *toast, int64_t first, int count, bool deletes)
{
    BTreeScan *scan = self->toast_scan;
    HeapBuffer pinned = {0};

    if (!scan)
        scan = self->toast_scan = ARENA_NEW(self->arena, BTreeScan);
    scan->lower = key_extreme(INT64_MIN);
    scan->upper = key_extreme(INT64_MAX);
    scan->lower.words[0] = first;
    scan->upper.words[0] = first + count - 1;
    accessor_spend(self, accessor_costs(self)->scan_start);
    btree_scan_begin(scan, self, toast, 0);
    for (Tid tid; (tid = btree_scan_next(scan));) {
        if (!pinned.buffer || pinned.block != tid_block(tid)) {
            heap_buffer_release(&pinned);
            pinned = heap_buffer_read(self, toast->table, tid_block(tid), NULL);
            prune_if_useful(&pinned);
        }
        heap_buffer_share(&pinned);
        heap_buffer_unlock(&pinned);
        accessor_spend(self, accessor_costs(self)->row_scan + accessor_costs(self)->index_fetch);
        if (deletes)
            heap_delete(self, toast->table, &(RowRequest){.tid = tid});
    }
    btree_scan_end(scan);
    heap_buffer_release(&pinned);
}

/* toast_save_datum. Returns the number of the value's first chunk. */
static int64_t save_value(Accessor *self, OpenTable *open, int bytes)
{
    OpenTable *toast = open_toast(self, open, ROW_EXCLUSIVE_LOCK);
    Storage *storage = self->storage;
    int chunks = toast_chunks(bytes);

    /* GetNewOidWithIndex: the counter is the whole server's, and may have wrapped around. */
    lwlock_acquire(&self->proc, &storage->oid_lock, LW_EXCLUSIVE);
    if (storage->oids++ % OIDS_PER_RECORD == 0)
        wal_insert(&self->proc, storage->wal, &(WalRecord){.kind = XLOG_NEXTOID});
    int64_t first = toast->table->loaded.rows + 1 + toast->table->chunks_added;
    toast->table->chunks_added += chunks;
    lwlock_release(&self->proc, &storage->oid_lock);
    visit_chunks(self, toast, first, chunks, false);

    for (int64_t chunk = first; bytes > 0; chunk++, bytes -= TOAST_CHUNK_BYTES) {
        NewTuple row = {TOAST_CHUNK_HEADER_BYTES + (int)smaller(bytes, TOAST_CHUNK_BYTES), &chunk};
        accessor_spend(self, accessor_costs(self)->row_form);
        btree_insert(self, toast, 0, &chunk, heap_insert(self, toast, row), false);
    }
    return first;
}

/* toast_delete_datum */
static void delete_value(Accessor *self, OpenTable *open, int64_t word)
{
    if (toast_word_chunk(word))
        visit_chunks(self, open_toast(self, open, ROW_EXCLUSIVE_LOCK), toast_word_chunk(word),
                     toast_chunks(toast_word_bytes(word)), true);
}

int toast_row(Accessor *self, OpenTable *open, int64_t *values, int bytes, const int64_t *old)
{
    const TableDefinition *table = open->table->definition;
    const Costs *costs = accessor_costs(self);
    ColumnSet tried = {0};

    bytes = toast_lay_out(table, values, bytes, &tried);
    if (bytes > MAX_HEAP_TUPLE_BYTES)
        instance_fail(&self->proc,
                      "a row of %d bytes is too big for a page, even after TOAST; make it narrower",
                      bytes);
    for (int i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        if (column->toast_at < 0)
            continue;
        int64_t *word = &values[column->toast_at];
        if (column_set_has(&tried, i))
            accessor_spend(self, (double)values[column->width_at] / MATCH_SPEEDUP *
                                     (column->lz4 ? costs->wal_lz4_byte : costs->wal_pglz_byte));
        if (toast_word_chunk(*word) == TOAST_UNSAVED)
            *word = toast_word(save_value(self, open, toast_word_bytes(*word)),
                               toast_word_bytes(*word));
    }
    for (int i = 0; old && i < table->columns.count; i++) {
        int at = table->columns.items[i].toast_at;
        if (at >= 0 && old[at] != values[at])
            delete_value(self, open, old[at]);
    }
    return bytes;
}

void toast_delete_row(Accessor *self, OpenTable *open, const int64_t *old)
{
    const TableDefinition *table = open->table->definition;

    for (int i = 0; i < table->columns.count; i++)
        if (table->columns.items[i].toast_at >= 0)
            delete_value(self, open, old[table->columns.items[i].toast_at]);
}

void toast_read_value(Accessor *self, OpenTable *open, int64_t word)
{
    int bytes = toast_word_bytes(word);
    OpenTable *toast = open_toast(self, open, ACCESS_SHARE_LOCK);

    visit_chunks(self, toast, toast_word_chunk(word), toast_chunks(bytes), false);
    accessor_spend(self, bytes * accessor_costs(self)->wal_copy_byte);
    for (uint32_t i = 0; i < 2; i++)
        lock_release(self->locker,
                     (LockTag){.kind = LOCK_TAG_RELATION, .object = toast->table->relation + i},
                     ACCESS_SHARE_LOCK);
}
