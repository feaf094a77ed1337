/*
 * One table's files, indexes and changed pages. TRUNCATE makes a new Table, as it does new files.
 */
#pragma once

#include "models/access/analyze/statistics.h"
#include "models/access/free_space.h"
#include "models/access/packed_page.h"
#include "models/access/page_map.h"
#include "models/access/pgstat.h"

typedef struct BTree BTree;
typedef struct TablePast TablePast;

/* See freeze.h. */
typedef struct TableFreezing {
    IdPair oldest;      /* pg_class.relfrozenxid and relminmxid */
    Block frozen_pages; /* relallfrozen */
    bool loaded_frozen; /* so are the pages that are as they were loaded */
} TableFreezing;

/* A visit is a chance to prune a page that the transaction has not just updated. */
typedef enum RowAction {
    ROW_VISITED,
    ROW_INSERTED,
    ROW_UPDATED,
    ROW_LOCKED,
    ROW_DELETED
} RowAction;

/* What a process has just done, for whoever is learning the workload. */
typedef struct RowEvent {
    RowAction action;
    Tid old_tid, new_tid; /* 0 if there is no such version */
    int bytes;            /* of the new version; 0 for an update that keeps the length */
    uint8_t lock_mode;    /* a RowLockMode */
    bool changes_index;
} RowEvent;

typedef struct Table {
    const TableDefinition *definition;
    TupleStore store;
    uint32_t relation; /* its number in lock tags; its indexes have the next ones */
    Fork *heap, *visibility;
    FreeSpaceMap free_space;

    struct Table *toast;  /* or NULL */
    int64_t chunks_added; /* to a TOAST table */

    LoadedHeap loaded;
    Tuple *loaded_header;
    PageMap pages;
    Block packed_until;    /* the inserts have left the pages before it behind */
    const TablePast *past; /* NULL unless the run has an age */

    bool awaits_sync; /* see pending_sync.h */

    TableStats stats;
    TableStatistics statistics;
    /* pg_class.reltuples and relpages */
    int64_t rows_at_vacuum;
    Block blocks_at_vacuum;
    bool vacuumed; /* as all are that the run begins with */

    TableFreezing freezing;
    LIST_ENTRY(Table) link; /* in Storage.tables */

    Block sync_scan_block;
    Time dead_version_ns; /* as in Accessor */

    void (*observer)(Accessor *self, const struct Table *table, RowEvent event); /* or NULL */
    void *observer_context;

    BTree *indexes[];
} Table;

enum { HEAP_BLOCKS_PER_VISIBILITY_PAGE = 32672 };

static inline void table_tell_observer(Accessor *self, const Table *table, RowEvent event)
{
    if (unlikely(table->observer))
        table->observer(self, table, event);
}

/* The stored form of a page, made now if it has none. */
HeapPage *table_store_page(Table *table, Block block);

/* smgrtruncate, of the heap and its maps, under AccessExclusiveLock. */
void table_truncate(Accessor *self, Table *table, Block kept);

/* table_page's rare path: makes what the run's age has done to a loaded page, if anything. */
HeapPage *table_recall_page(Table *table, Block block);

/* table_page, for a caller that reads no line pointer: the page may be packed. */
static inline HeapPage *table_peek_page(Table *table, Block block)
{
    HeapPage *page = page_map_get(&table->pages, block);
    return likely(page || !table->past) ? page : table_recall_page(table, block);
}

/* NULL for a page that is as it was loaded, or is new and empty. */
static inline HeapPage *table_page(Table *table, Block block)
{
    HeapPage *page = table_peek_page(table, block);
    if (unlikely(page && page->packed))
        page_unpack(&table->store, page);
    return page;
}

/* Packs a page that the inserts have left behind, unless it is pinned. Takes no simulated time. */
void table_pack_page(const BufferPool *pool, Table *table, Block block);

/* The same for each page that a new one at `block` leaves behind. */
void table_pack_behind(const BufferPool *pool, Table *table, Block block);

static inline bool table_page_is_all_visible(Table *table, Block block)
{
    const HeapPage *page = table_peek_page(table, block);
    return page ? page->all_visible : block < table->loaded.pages;
}

static inline bool table_page_is_all_frozen(Table *table, Block block)
{
    const HeapPage *page = table_peek_page(table, block);
    return page ? page->all_visible && page->all_frozen
                : block < table->loaded.pages && table->freezing.loaded_frozen;
}

/* heap_page_prune_opt's test: an update found no room, or little is left. */
static inline bool prune_is_worthwhile(const Table *table, bool full, int free_space)
{
    return full ||
           free_space < larger(fillfactor_reserve(table->definition->fillfactor), PAGE_BYTES / 10);
}

/* Copies out the kept columns of a tuple on a pinned or all-visible page. */
void table_read_values(const Table *table, Tid tid, int64_t *values);

/* The tuple, with a header of its own from now on. */
Tuple *table_own_tuple(Table *table, HeapPage *page, Tid tid);

/* What a backend remembers of a table between statements, in its relcache and smgr entries. */
typedef struct IndexMemory {
    Block root; /* from the metapage; 0 if it has not read that yet */
    int root_level;
    Block rightmost_leaf; /* 0 unless its last insertion went there */
} IndexMemory;

typedef struct OpenTable {
    Table *table;
    struct OpenTable *toast; /* once it has been used */
    Block target;            /* the page that it last inserted into */
    IndexMemory indexes[];
} OpenTable;

/* A heap page that a process has pinned. */
typedef struct HeapBuffer {
    Accessor *self;
    Table *table;
    Block block;
    Buffer *buffer;
    HeapPage *page; /* as table_page found it when the lock was last taken */
    bool searched;  /* a tuple has been looked up on it */
} HeapBuffer;

static inline HeapBuffer heap_buffer_read(Accessor *self, Table *table, Block block, Ring *ring)
{
    return (HeapBuffer){self, table, block,
                        .buffer = buffer_read(&self->buffers, table->heap, block, ring)};
}

/* Takes over the pin on a buffer of the table's heap. */
static inline HeapBuffer heap_buffer_of(Accessor *self, Table *table, Buffer *buffer)
{
    return (HeapBuffer){self, table, buffer_block(buffer), .buffer = buffer};
}

/*
 * For a page that has unsaved hints: clears them if it has been evicted since. With `saves`, for a
 * page that is about to be dirtied, it makes the rest last.
 */
void heap_buffer_settle_hints(HeapBuffer *pinned, bool saves);

static inline void heap_buffer_share(HeapBuffer *pinned)
{
    buffer_lock(&pinned->self->buffers, pinned->buffer, LW_SHARED);
    pinned->page = table_page(pinned->table, pinned->block);
    if (unlikely(pinned->page && pinned->page->has_unsaved_hints))
        heap_buffer_settle_hints(pinned, false);
}

/* Takes the exclusive lock, after which `page` is never NULL. */
static inline void heap_buffer_lock(HeapBuffer *pinned)
{
    buffer_lock(&pinned->self->buffers, pinned->buffer, LW_EXCLUSIVE);
    pinned->page = table_store_page(pinned->table, pinned->block);
}

static inline void heap_buffer_unlock(HeapBuffer *pinned)
{
    buffer_unlock(&pinned->self->buffers, pinned->buffer);
}

/* Unpins the page, if there is one. */
static inline void heap_buffer_release(HeapBuffer *pinned)
{
    if (pinned->buffer)
        buffer_release(&pinned->self->buffers, pinned->buffer);
    pinned->buffer = NULL;
}

/* UnlockReleaseBuffer */
static inline void heap_buffer_unlock_release(HeapBuffer *pinned)
{
    heap_buffer_unlock(pinned);
    heap_buffer_release(pinned);
}

/* In redo/heap_redo.c. */
void *heap_copy_for_redo(Wal *wal, const PageChange *change, PageScope scope);

/* Of the page's header, and of the tuple at that offset unless it is 0. */
static inline PageChange heap_buffer_change(const HeapBuffer *pinned, int offset, int data_bytes)
{
    return (PageChange){pinned->buffer,
                        &pinned->page->lsn,
                        data_bytes,
                        pinned->page->free_bytes,
                        .offsets = {(uint16_t)offset},
                        .owner = pinned->table,
                        .copy = heap_copy_for_redo};
}

/* Logs a change to no more than that. */
static inline void heap_buffer_log(HeapBuffer *pinned, WalKind kind, int offset)
{
    PageChange change = heap_buffer_change(pinned, offset, 0);
    accessor_log(pinned->self, pinned->table->heap, kind, 0, &change, 1);
}

/* Logs pruning, freezing or VACUUM's second pass, which may take away what `horizon` did. */
static inline void heap_buffer_log_cleanup(HeapBuffer *pinned, WalKind kind, int data_bytes,
                                           PageScope scope, Xid horizon)
{
    PageChange change = heap_buffer_change(pinned, 0, data_bytes);

    change.scope = scope;
    change.horizon = horizon;
    accessor_log(pinned->self, pinned->table->heap, kind, 0, &change, 1);
}
