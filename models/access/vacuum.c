#include "models/access/vacuum.h"

#include "models/access/analyze/analyze.h"
#include "models/access/nbtree/btree.h"
#include "models/access/prune.h"
#include "models/access/visibility.h"
#include "models/access/visibility_map.h"
#include "models/buffer/drop.h"
#include "models/buffer/read_stream.h"
#include "models/buffer/ring.h"

enum {
    LEAST_PAGES_SKIPPED = 32, /* a shorter run is read anyway, for the kernel's read-ahead */
    LEAST_PAGES_TRUNCATED = 1000,
    LEAST_SHARE_TRUNCATED = 16,
    TRUNCATE_LOCK_TRIES = 100,
    BYPASS_PERCENT_OF_PAGES = 2,
    LONGEST_DELAY_FACTOR = 4,
};

static const Time TRUNCATE_LOCK_PAUSE = 50 * MILLISECOND;
/* A look takes a lock, which the real worker, being signalled, does not. */
static const Time BETWEEN_LOOKS_FOR_WAITERS = 20 * MILLISECOND;

typedef struct Vacuum {
    Accessor *self;
    Table *table;
    VacuumOptions options;
    Ring *ring;
    int64_t cost_paid;
    Time next_look;
    Time cancel_at; /* TIME_NEVER while nobody waits for the table */
    bool cancelled;
    int64_t dead_left;        /* versions that could not be removed yet */
    VECTOR(Block) dead_pages; /* dead_items: the pages whose line pointers are ITEM_LISTED */

    Block blocks, next_block; /* of the first pass */
    Block read_until;         /* the end of a run of all-visible pages that is too short to skip */
    int next_dead_page;       /* of the second pass */
} Vacuum;

static LockTag table_tag(const Table *table)
{
    return (LockTag){.kind = LOCK_TAG_RELATION, .object = table->relation};
}

static int64_t cost_so_far(const Accessor *self)
{
    const Settings *settings = &self->proc.instance->settings;
    return self->buffers.hits * settings->vacuum_cost_page_hit +
           self->buffers.misses * settings->vacuum_cost_page_miss +
           self->buffers.dirtied * settings->vacuum_cost_page_dirty;
}

/* vacuum_delay_point. Returns whether to go on. */
static bool delay_point(void *context)
{
    Vacuum *vacuum = context;
    Accessor *self = vacuum->self;
    const VacuumOptions *options = &vacuum->options;
    int64_t balance = cost_so_far(self) - vacuum->cost_paid;
    int64_t limit = larger(options->cost_limit / (options->sharers ? *options->sharers : 1), 1);

    if (options->cost_delay_ms > 0 && balance >= limit) {
        double factor = (double)smaller(balance, LONGEST_DELAY_FACTOR * limit) / (double)limit;
        proc_delay(&self->proc, WAIT_VACUUM_DELAY,
                   (Time)(factor * options->cost_delay_ms * MILLISECOND));
        vacuum->cost_paid += balance;
    }

    /* A waiter for the table's lock cancels an autovacuum worker when it checks for a deadlock. */
    Time now = proc_now(&self->proc);
    if (options->gives_way && !vacuum->cancelled && now >= vacuum->next_look) {
        Time patience = self->proc.instance->settings.deadlock_timeout * MILLISECOND;
        vacuum->next_look = now + BETWEEN_LOOKS_FOR_WAITERS;
        vacuum->cancel_at = lock_has_waiters(self->locker, table_tag(vacuum->table))
                                ? smaller(vacuum->cancel_at, now + patience)
                                : TIME_NEVER;
        vacuum->cancelled = now >= vacuum->cancel_at;
    }
    return !vacuum->cancelled;
}

/* heap_page_is_all_visible */
static bool is_visible_to_all(HeapBuffer *pinned)
{
    const Tuple *previous = NULL;
    for (int offset = 1; offset <= pinned->page->count; offset++) {
        Tuple *tuple = page_header(pinned->page, offset);
        if (page_item(pinned->page, offset).code == ITEM_DEAD)
            return false;
        if (!tuple || tuple == previous)
            continue;
        previous = tuple;
        if (tuple_fate(pinned, tuple) != FATE_LIVE || !(tuple->flags & XMIN_COMMITTED) ||
            (tuple->xmin != FROZEN_XID && !xid_is_before_horizon(pinned->self->xact, tuple->xmin)))
            return false;
    }
    return true;
}

/* Sets the page all-visible if it is, unlocks it, and tells the free space map. */
static void finish_page(HeapBuffer *pinned)
{
    Accessor *self = pinned->self;
    int free_space = page_free_space(pinned->page);

    if (!pinned->page->all_visible && is_visible_to_all(pinned)) {
        Buffer *map = visibility_map_read(self, pinned->table, pinned->block);
        buffer_lock(&self->buffers, map, LW_EXCLUSIVE);
        buffer_mark_dirty(&self->buffers, map, 0);
        accessor_hint(self, pinned->table->heap, heap_buffer_change(pinned, 0));
        WalBlock blocks[] = {wal_block(pinned->table->visibility, map, false),
                             wal_block(pinned->table->heap, pinned->buffer, false)};
        accessor_insert_wal(self, pinned->table->heap,
                            (WalRecord){XLOG_HEAP2_VISIBLE, .block_count = 2, .blocks = blocks});
        buffer_unlock_release(&self->buffers, map);
        pinned->page->all_visible = true;
    }
    heap_buffer_unlock_release(pinned);
    free_space_record(self, &pinned->table->free_space, pinned->block, free_space);
}

/* lazy_vacuum_heap_page */
static void free_listed_items(HeapBuffer *pinned)
{
    int freed = 0;
    for (int offset = 1; offset <= pinned->page->count; offset++) {
        if (page_item(pinned->page, offset).code == ITEM_LISTED) {
            page_clear_item(&pinned->table->store, pinned->page, offset, ITEM_UNUSED);
            freed++;
        }
    }
    page_trim(pinned->page);
    heap_buffer_log(pinned, XLOG_HEAP2_VACUUM, WAL_OFFSET_BYTES * freed);
}

static bool cleans_indexes(const Table *table)
{
    TableSetting cleanup = table->definition->options.vacuum_index_cleanup;
    return !cleanup.given || cleanup.value != 0;
}

/* heap_vac_scan_next_block: the visibility map lets it skip long runs of all-visible pages. */
static Block next_block_to_prune(void *context)
{
    Vacuum *vacuum = context;

    if (vacuum->next_block >= vacuum->blocks || !delay_point(vacuum))
        return NO_BLOCK;
    if (vacuum->next_block >= vacuum->read_until) {
        Block end = vacuum->next_block;
        while (end < vacuum->blocks && table_page_is_all_visible(vacuum->table, end))
            end++;
        if (end - vacuum->next_block >= LEAST_PAGES_SKIPPED)
            vacuum->next_block = end;
        vacuum->read_until = end;
    }
    return vacuum->next_block < vacuum->blocks ? vacuum->next_block++ : NO_BLOCK;
}

/*
 * lazy_scan_heap, the first pass. It prunes each page and lists its dead line pointers, which
 * cannot be used again while an index entry may lead to them.
 */
static void scan_heap(Vacuum *vacuum)
{
    Accessor *self = vacuum->self;
    Table *table = vacuum->table;
    ReadStream *stream =
        read_stream_begin(&self->buffers, table->heap, vacuum->ring, next_block_to_prune, vacuum);

    for (Buffer *buffer; (buffer = read_stream_next(stream));) {
        /* Pruning moves tuples, so a page that somebody else has pinned is passed over. */
        HeapBuffer pinned = heap_buffer_of(self, table, buffer);
        if (!buffer_try_cleanup_lock(&self->buffers, buffer)) {
            heap_buffer_release(&pinned);
            continue;
        }

        /* lazy_scan_prune. An earlier VACUUM may have listed line pointers and left them. */
        pinned.page = table_store_page(table, pinned.block);
        vacuum->dead_left += prune_page(&pinned, true).recently_dead;
        bool has_dead_items = false;
        for (int offset = 1; offset <= pinned.page->count; offset++) {
            uintptr_t code = page_item(pinned.page, offset).code;
            if (code == ITEM_DEAD || code == ITEM_LISTED) {
                page_set_item(&table->store, pinned.page, offset, (Item){.code = ITEM_LISTED});
                has_dead_items = true;
            }
        }

        /* The second pass, if there is to be one, records the page's free space. */
        if (has_dead_items && table->definition->indexes.count > 0) {
            VECTOR_ADD(self->arena, vacuum->dead_pages) = pinned.block;
            int free_space = page_free_space(pinned.page);
            heap_buffer_unlock_release(&pinned);
            if (!cleans_indexes(table))
                free_space_record(self, &table->free_space, pinned.block, free_space);
            continue;
        }
        if (has_dead_items)
            free_listed_items(&pinned);
        finish_page(&pinned);
    }
    read_stream_end(stream);
}

/* vacuum_reap_lp_read_stream_next */
static Block next_block_to_reap(void *context)
{
    Vacuum *vacuum = context;
    bool more = vacuum->next_dead_page < vacuum->dead_pages.count && delay_point(vacuum);
    return more ? vacuum->dead_pages.items[vacuum->next_dead_page++] : NO_BLOCK;
}

/*
 * lazy_vacuum, then lazy_cleanup_all_indexes. A scan of every index is too dear for a few dead
 * line pointers, so those may be left for a later VACUUM.
 */
static void vacuum_indexes_and_heap(Vacuum *vacuum)
{
    Accessor *self = vacuum->self;
    Table *table = vacuum->table;
    bool bypasses =
        self->proc.instance->mechanisms.index_bypass &&
        !table->definition->options.vacuum_index_cleanup.given &&
        vacuum->dead_pages.count < (int64_t)vacuum->blocks * BYPASS_PERCENT_OF_PAGES / 100;
    bool removes = vacuum->dead_pages.count > 0 && !bypasses;

    for (int i = 0; i < table->definition->indexes.count && !vacuum->cancelled; i++)
        btree_vacuum(self, table->indexes[i], vacuum->ring, removes, delay_point, vacuum);

    if (!removes)
        return;

    /* lazy_vacuum_heap_rel, the second pass: no index leads to the listed line pointers now. */
    ReadStream *stream =
        read_stream_begin(&self->buffers, table->heap, vacuum->ring, next_block_to_reap, vacuum);
    for (Buffer *buffer; (buffer = read_stream_next(stream));) {
        HeapBuffer pinned = heap_buffer_of(self, table, buffer);
        heap_buffer_lock(&pinned);
        free_listed_items(&pinned);
        finish_page(&pinned);
    }
    read_stream_end(stream);
}

/* ---- Truncation ---- */

static Block blocks_in_use(Table *table)
{
    Block blocks = table->heap->blocks;
    for (; blocks > 0; blocks--) {
        const HeapPage *page = table_page(table, blocks - 1);
        if (page ? page->count > 0 : blocks <= table->loaded.pages)
            break;
    }
    return blocks;
}

/* lazy_truncate_heap: gives the empty pages at the end back, if they are enough to be worth it. */
static void truncate_tail(Vacuum *vacuum)
{
    Accessor *self = vacuum->self;
    Table *table = vacuum->table;
    Block blocks = table->heap->blocks;
    Block empty = blocks - blocks_in_use(table);

    if (empty == 0 || (empty < LEAST_PAGES_TRUNCATED && empty < blocks / LEAST_SHARE_TRUNCATED))
        return;

    /* To queue for the lock would hold up every query, so it only tries, for five seconds. */
    for (int tries = 1; lock_acquire(self->locker, table_tag(table), ACCESS_EXCLUSIVE_LOCK,
                                     self->redo) != LOCK_GRANTED;
         tries++) {
        proc_delay(&self->proc, WAIT_VACUUM_TRUNCATE, TRUNCATE_LOCK_PAUSE);
        if (tries == TRUNCATE_LOCK_TRIES)
            return;
    }

    /* count_nondeletable_pages reads the tail again, backwards. */
    Block kept = blocks_in_use(table);
    for (Block block = table->heap->blocks; block > kept; block--) {
        HeapBuffer pinned = heap_buffer_read(self, table, block - 1, vacuum->ring);
        heap_buffer_release(&pinned);
        table_forget_page(table, block - 1);
    }
    table->loaded.pages = (Block)smaller(table->loaded.pages, kept);
    if (!self->redo && !self->proc.instance->settings.wal_is_minimal)
        xact_current_xid(self->xact); /* standbys are told of the lock under an XID */
    accessor_insert_wal(self, table->heap, (WalRecord){.kind = XLOG_SMGR_TRUNCATE});
    wal_flush(&self->proc, self->storage->wal, self->proc.last_wal_end);

    ForkCut cuts[] = {
        {table->heap, kept},
        {table->free_space.fork, free_space_truncate(&table->free_space, self->arena, kept)},
        {table->visibility, (Block)smaller(table->visibility->blocks,
                                           divide_up(kept, HEAP_BLOCKS_PER_VISIBILITY_PAGE))}};
    buffer_truncate_forks(&self->buffers, cuts, LENGTH_OF(cuts), self->redo);
    lock_release(self->locker, table_tag(table), ACCESS_EXCLUSIVE_LOCK);
}

/* heap_vacuum_rel */
void vacuum_table(Accessor *self, Table *table, VacuumOptions options)
{
    BufferPool *pool = self->storage->pool;
    Vacuum vacuum = {self, table, options, .cost_paid = cost_so_far(self), .cancel_at = TIME_NEVER};

    /* Redo reads its pages like any others. */
    vacuum.ring = self->redo ? NULL : ring_create(pool, RING_VACUUM);
    accessor_spend(self, accessor_costs(self)->utility);
    xact_refresh_horizon(self->xact);
    vacuum.blocks = table->heap->blocks;
    scan_heap(&vacuum);
    if (cleans_indexes(table))
        vacuum_indexes_and_heap(&vacuum);
    if (!vacuum.cancelled) {
        free_space_publish(self, &table->free_space, 0, table->heap->blocks);
        if (TABLE_SETTING(table->definition, &self->proc.instance->settings, vacuum_truncate) != 0)
            truncate_tail(&vacuum);

        /* pgstat_report_vacuum. What an old snapshot has kept brings autovacuum back. */
        pgstat_settle(&table->stats, self->storage->transam);
        table->stats.dead_rows = vacuum.dead_left;
        table->stats.inserts_since_vacuum = 0;

        analyze_record_size(self, table);
        self->proc.instance->stats.vacuums++;
    }
    VECTOR_RELEASE(self->arena, vacuum.dead_pages);
    if (vacuum.ring)
        ring_destroy(pool, vacuum.ring);
}

void vacuum_analyze(Accessor *self, Table *table, int statistics_target, VacuumOptions options)
{
    Vacuum vacuum = {self, table, options, .cost_paid = cost_so_far(self), .cancel_at = TIME_NEVER};

    vacuum.ring = ring_create(self->storage->pool, RING_VACUUM);
    analyze_table(self, table, statistics_target, vacuum.ring, delay_point, &vacuum);
    if (vacuum.ring)
        ring_destroy(self->storage->pool, vacuum.ring);
}
