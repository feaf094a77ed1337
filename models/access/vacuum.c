#include "models/access/vacuum.h"

#include "models/access/analyze/analyze.h"
#include "models/access/nbtree/btree.h"
#include "models/access/prune.h"
#include "models/access/visibility.h"
#include "models/access/visibility_map.h"
#include "models/buffer/read_stream.h"
#include "models/buffer/ring.h"
#include "models/wal/stream.h"

#include <string.h>

enum {
    LEAST_PAGES_SKIPPED = 32, /* a shorter run is read anyway, for the kernel's read-ahead */
    LEAST_PAGES_TRUNCATED = 1000,
    LEAST_SHARE_TRUNCATED = 16,
    TRUNCATE_LOCK_TRIES = 100,
    TRUNCATE_PREFETCH_PAGES = 32,
    BYPASS_PERCENT_OF_PAGES = 2,
    LONGEST_DELAY_FACTOR = 4,
    EAGER_REGION_PAGES = 4096,
    EAGER_SUCCESS_PERCENT = 20, /* of the pages that are all-visible and not frozen */
    FREEZE_PLANS_HEADER_BYTES = 4,
};

static const Time TRUNCATE_LOCK_PAUSE = 50 * MILLISECOND;
/* A look takes a lock, which the real worker, being signalled, does not. */
static const Time BETWEEN_LOOKS_FOR_WAITERS = 20 * MILLISECOND;

/* A VACUUM that is not aggressive may read all-visible pages, to spare the next one that is. */
typedef struct EagerScan {
    int64_t successes_left; /* 0 if it does not */
    int failures_per_region, failures_left;
    int64_t next_region;
} EagerScan;

typedef struct Vacuum {
    Accessor *self;
    Table *table;
    VacuumOptions options;
    Ring *ring;
    Buffer *map; /* the page of the visibility map that it last used stays pinned */
    int64_t cost_paid;
    Time next_look;
    Time cancel_at; /* TIME_NEVER while nobody waits for the table */
    bool cancelled;
    int64_t dead_left;        /* versions that could not be removed yet */
    VECTOR(Block) dead_pages; /* dead_items: the pages whose line pointers are ITEM_LISTED */

    Freezer freezer;
    EagerScan eager;
    bool skipped_unfrozen; /* so the table's oldest XID is not known */
    bool failsafe;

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
    const Settings *settings = self->proc.settings;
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

/* visibility_cutoff_xid: a standby's snapshots must see all of the page's rows too. */
static Xid newest_xmin(const HeapPage *page)
{
    Xid newest = INVALID_XID;

    for (int offset = 1; offset <= page->count; offset++)
        if (page_header(page, offset))
            newest = (Xid)larger(newest, page_header(page, offset)->xmin);
    return newest > FROZEN_XID ? newest : INVALID_XID;
}

static void release_map(Vacuum *vacuum)
{
    if (vacuum->map)
        buffer_release(&vacuum->self->buffers, vacuum->map);
    vacuum->map = NULL;
}

/* Sets the page all-visible and all-frozen if it is, unlocks it, and tells the free space map. */
static void finish_page(Vacuum *vacuum, HeapBuffer *pinned)
{
    Accessor *self = pinned->self;
    HeapPage *page = pinned->page;
    int free_space = page_free_space(page);
    bool visible = page->all_visible || is_visible_to_all(pinned);
    bool frozen = visible && self->proc.instance->mechanisms.all_frozen_bit &&
                  freeze_page(&vacuum->freezer, pinned, false).complete;

    if (visible && (!page->all_visible || frozen > page->all_frozen)) {
        if (vacuum->map &&
            buffer_block(vacuum->map) != pinned->block / HEAP_BLOCKS_PER_VISIBILITY_PAGE)
            release_map(vacuum);
        if (!vacuum->map)
            vacuum->map = visibility_map_read(self, pinned->table, pinned->block);
        Buffer *map = vacuum->map;
        buffer_lock(&self->buffers, map, LW_EXCLUSIVE);
        buffer_mark_dirty(&self->buffers, map, 0);
        PageChange change = heap_buffer_change(pinned, 0, 0);
        accessor_hint(self, pinned->table->heap, change);
        page->all_visible = true;
        page->all_frozen = frozen;
        WalBlock blocks[] = {wal_block(pinned->table->visibility, map, false),
                             wal_block(pinned->table->heap, pinned->buffer, false)};
        WalRecord record = {XLOG_HEAP2_VISIBLE, .block_count = 2, .blocks = blocks};
        if (wal_is_streamed(self->storage->wal) && fork_needs_wal(pinned->table->heap)) {
            blocks[1].data = heap_copy_for_redo(self->storage->wal, &change, SCOPE_ITEMS);
            record.horizon = frozen ? INVALID_XID : newest_xmin(page);
        }
        accessor_insert_wal(self, pinned->table->heap, record);
        buffer_unlock(&self->buffers, map);
    }
    heap_buffer_unlock_release(pinned);
    table_pack_page(self->storage->pool, pinned->table, pinned->block);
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
    heap_buffer_log_cleanup(pinned, XLOG_HEAP2_VACUUM, WAL_OFFSET_BYTES * freed, SCOPE_POINTERS,
                            INVALID_XID);
}

static bool cleans_indexes(const Vacuum *vacuum)
{
    TableSetting cleanup = vacuum->options.choices.index_cleanup;
    return !vacuum->failsafe && (!cleanup.given || cleanup.value != 0);
}

/* lazy_check_wraparound_failsafe: close to wraparound, it does nothing but freeze, unthrottled. */
static void check_failsafe(Vacuum *vacuum)
{
    if (freeze_needs_failsafe(vacuum->self, vacuum->table)) {
        vacuum->failsafe = true;
        vacuum->options.cost_delay_ms = 0;
    }
}

/* ---- The first pass ---- */

/* heap_vacuum_eager_scan_setup. It is worth a try only once some tuple is old enough to freeze. */
static EagerScan plan_eager_scan(const Vacuum *vacuum)
{
    Table *table = vacuum->table;
    double rate = TABLE_SETTING(table->definition, vacuum->self->proc.settings,
                                vacuum_max_eager_freeze_failure_rate);
    int64_t unfrozen = 0;

    if (rate == 0 || vacuum->freezer.aggressive || vacuum->blocks < 2 * EAGER_REGION_PAGES ||
        !id_pair_precedes(table->freezing.oldest, vacuum->freezer.limit))
        return (EagerScan){0};
    for (Block block = 0; block < vacuum->blocks; block++)
        unfrozen +=
            table_page_is_all_visible(table, block) - table_page_is_all_frozen(table, block);

    /* The regions begin at a random block, so that each VACUUM tries other pages. */
    int start = (int)(scramble(vacuum->freezer.removable.xid) % EAGER_REGION_PAGES);
    int failures = (int)(rate * EAGER_REGION_PAGES);
    return (EagerScan){unfrozen * EAGER_SUCCESS_PERCENT / 100, failures,
                       failures * (EAGER_REGION_PAGES - start) / EAGER_REGION_PAGES, start};
}

static bool scans_eagerly(const EagerScan *eager)
{
    return eager->successes_left > 0 && eager->failures_left > 0;
}

/*
 * heap_vac_scan_next_block: the visibility map lets it skip long runs of pages that are all-frozen,
 * or all-visible unless it is aggressive or eager.
 */
static Block next_block_to_prune(void *context)
{
    Vacuum *vacuum = context;
    EagerScan *eager = &vacuum->eager;
    bool has_frozen_bit = vacuum->self->proc.instance->mechanisms.all_frozen_bit;

    if (vacuum->next_block >= vacuum->blocks || !delay_point(vacuum))
        return NO_BLOCK;
    if (vacuum->next_block >= vacuum->read_until && !vacuum->options.choices.skips_no_page) {
        Block end = vacuum->next_block;
        bool has_unfrozen = false;
        for (; end < vacuum->blocks && table_page_is_all_visible(vacuum->table, end); end++) {
            if (end >= eager->next_region) {
                eager->failures_left = eager->failures_per_region;
                eager->next_region += EAGER_REGION_PAGES;
            }
            if (has_frozen_bit && table_page_is_all_frozen(vacuum->table, end))
                continue;
            if (vacuum->freezer.aggressive || scans_eagerly(eager))
                break;
            has_unfrozen = true;
        }
        if (end - vacuum->next_block >= LEAST_PAGES_SKIPPED) {
            vacuum->next_block = end;
            vacuum->skipped_unfrozen |= has_unfrozen;
        }
        vacuum->read_until = end;
    }
    return vacuum->next_block < vacuum->blocks ? vacuum->next_block++ : NO_BLOCK;
}

/*
 * Pruning moves tuples, so a page that somebody else has pinned is passed over (lazy_scan_noprune),
 * unless an aggressive VACUUM must freeze it. Returns whether it has the cleanup lock.
 */
static bool lock_for_pruning(Vacuum *vacuum, HeapBuffer *pinned)
{
    BufferUser *buffers = &vacuum->self->buffers;

    if (buffer_try_cleanup_lock(buffers, pinned->buffer))
        return true;
    heap_buffer_share(pinned);
    pinned->page = table_store_page(pinned->table, pinned->block);
    bool waits = vacuum->freezer.aggressive && freeze_is_required(&vacuum->freezer, pinned);
    if (!waits)
        freeze_page(&vacuum->freezer, pinned, false);
    heap_buffer_unlock(pinned);
    if (waits)
        buffer_cleanup_lock(buffers, pinned->buffer);
    return waits;
}

/*
 * lazy_scan_prune. Up to 15 each tuple is frozen once it is old enough. From 16 a page is frozen if
 * it holds something too old, or if pruning has just cost an image of it and all of it can be.
 */
static void prune_and_freeze(Vacuum *vacuum, HeapBuffer *pinned)
{
    Accessor *self = vacuum->self;
    int policy = self->proc.instance->mechanisms.freeze;
    Lsn lsn = pinned->page->lsn;
    bool needed_image =
        fork_needs_wal(pinned->table->heap) && wal_needs_image(self->storage->wal, lsn);

    PruneResult pruned = prune_page(pinned, true);
    vacuum->dead_left += pruned.recently_dead;
    bool imaged = needed_image && (pruned.record_bytes || pinned->page->lsn != lsn);
    bool freezes = policy == FREEZE_TUPLES || freeze_is_required(&vacuum->freezer, pinned) ||
                   (imaged && freeze_is_total(&vacuum->freezer, pinned));
    PageFreeze frozen = freeze_page(&vacuum->freezer, pinned, freezes);

    self->proc.instance->stats.frozen_tuples += frozen.tuples;
    /* A frozen row is visible to all, so a standby must have no snapshot from before it. */
    Xid newest_frozen = !frozen.tuples ? INVALID_XID
                        : frozen.complete && policy != FREEZE_TUPLES
                            ? newest_xmin(pinned->page)
                            : pinned->page->frozen_below - 1;
    if (frozen.tuples && policy == FREEZE_WHILE_PRUNING) {
        heap_buffer_log_cleanup(pinned, XLOG_HEAP2_PRUNE,
                                pruned.record_bytes + FREEZE_PLANS_HEADER_BYTES +
                                    frozen.record_bytes,
                                SCOPE_WHOLE, (Xid)larger(pruned.horizon, newest_frozen));
        return;
    }
    if (pruned.record_bytes)
        heap_buffer_log_cleanup(pinned, XLOG_HEAP2_PRUNE, pruned.record_bytes, SCOPE_POINTERS,
                                pruned.horizon);
    if (frozen.tuples)
        heap_buffer_log_cleanup(pinned, XLOG_HEAP2_FREEZE_PAGE, frozen.record_bytes, SCOPE_WHOLE,
                                newest_frozen);
}

/*
 * lazy_scan_heap, the first pass. It prunes each page and lists its dead line pointers, which
 * cannot be used again while an index entry may lead to them.
 */
static void scan_heap(Vacuum *vacuum)
{
    Accessor *self = vacuum->self;
    Table *table = vacuum->table;
    ReadStream *stream = read_stream_begin(&self->buffers, STREAM_HEAP_VACUUM, table->heap,
                                           vacuum->ring, next_block_to_prune, vacuum);

    for (Buffer *buffer; (buffer = read_stream_next(stream));) {
        HeapBuffer pinned = heap_buffer_of(self, table, buffer);
        if (!lock_for_pruning(vacuum, &pinned)) {
            heap_buffer_release(&pinned);
            continue;
        }
        pinned.page = table_store_page(table, pinned.block);
        bool is_eager =
            scans_eagerly(&vacuum->eager) && pinned.page->all_visible && !pinned.page->all_frozen;
        prune_and_freeze(vacuum, &pinned);
        if (is_eager && freeze_page(&vacuum->freezer, &pinned, false).complete)
            vacuum->eager.successes_left--;
        else if (is_eager)
            vacuum->eager.failures_left--;

        /* An earlier VACUUM may have listed line pointers and left them. */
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
            if (!cleans_indexes(vacuum))
                free_space_record(self, &table->free_space, pinned.block, free_space);
            continue;
        }
        if (has_dead_items)
            free_listed_items(&pinned);
        finish_page(vacuum, &pinned);
    }
    read_stream_end(stream);
    release_map(vacuum);
}

/* ---- The indexes, and the second pass ---- */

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
        !vacuum->options.choices.index_cleanup.given &&
        vacuum->dead_pages.count < (int64_t)vacuum->blocks * BYPASS_PERCENT_OF_PAGES / 100;
    bool removes = vacuum->dead_pages.count > 0 && !bypasses;

    for (int i = 0; i < table->definition->indexes.count && !vacuum->cancelled; i++)
        btree_vacuum(self, table->indexes[i], vacuum->ring, removes, delay_point, vacuum);

    if (!removes)
        return;

    /* lazy_vacuum_heap_rel, the second pass: no index leads to the listed line pointers now. */
    ReadStream *stream = read_stream_begin(&self->buffers, STREAM_HEAP_VACUUM, table->heap,
                                           vacuum->ring, next_block_to_reap, vacuum);
    for (Buffer *buffer; (buffer = read_stream_next(stream));) {
        HeapBuffer pinned = heap_buffer_of(self, table, buffer);
        heap_buffer_lock(&pinned);
        free_listed_items(&pinned);
        finish_page(vacuum, &pinned);
    }
    read_stream_end(stream);
    release_map(vacuum);
}

/* ---- Truncation ---- */

static Block blocks_in_use(Table *table)
{
    Block blocks = table->heap->blocks;
    for (; blocks > 0; blocks--) {
        const HeapPage *page = table_page(table, blocks - 1);
        if (page ? page->count > 0 : loaded_heap_rows_on(&table->loaded, blocks - 1) > 0)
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
    for (int tries = 1;
         lock_acquire(self->locker, table_tag(table), ACCESS_EXCLUSIVE_LOCK, false) != LOCK_GRANTED;
         tries++) {
        proc_delay(&self->proc, WAIT_VACUUM_TRUNCATE, TRUNCATE_LOCK_PAUSE);
        if (tries == TRUNCATE_LOCK_TRIES)
            return;
    }

    accessor_log_lock(self, table->relation);

    /* count_nondeletable_pages reads the tail again, backwards, which the kernel cannot foresee. */
    Block kept = blocks_in_use(table), prefetched = table->heap->blocks;
    bool prefetches = self->proc.instance->mechanisms.prefetch >= PREFETCH_TRUNCATION;
    for (Block block = table->heap->blocks; block > kept; block--) {
        if (prefetches && prefetched == block) {
            prefetched = (block - 1) / TRUNCATE_PREFETCH_PAGES * TRUNCATE_PREFETCH_PAGES;
            for (Block ahead = prefetched; ahead < block; ahead++)
                buffer_prefetch(&self->buffers, table->heap, ahead);
        }
        HeapBuffer pinned = heap_buffer_read(self, table, block - 1, vacuum->ring);
        heap_buffer_release(&pinned);
    }
    accessor_insert_wal(
        self, table->heap,
        (WalRecord){XLOG_SMGR_TRUNCATE, .relation = table->relation, .value = kept});
    wal_flush(&self->proc, self->storage->wal, self->proc.last_wal_end);
    table_truncate(self, table, kept);
    lock_release(self->locker, table_tag(table), ACCESS_EXCLUSIVE_LOCK);
}

/* Freezing's part of the table's row in pg_class. Returns whether its oldest IDs have moved on. */
static bool record_freezing(const Vacuum *vacuum)
{
    TableFreezing *freezing = &vacuum->table->freezing;
    IdPair oldest = vacuum->freezer.oldest_left;

    freezing->frozen_pages = 0;
    for (Block block = 0; block < vacuum->table->heap->blocks; block++)
        freezing->frozen_pages += table_page_is_all_frozen(vacuum->table, block);

    if (vacuum->self->proc.instance->mechanisms.frozen_xid == FROZEN_XID_CUTOFF)
        oldest = id_pair_earlier(oldest, vacuum->freezer.limit);
    if (vacuum->skipped_unfrozen || !id_pair_precedes(freezing->oldest, oldest))
        return false;
    freezing->oldest = id_pair_later(freezing->oldest, oldest);
    return true;
}

/* heap_vacuum_rel */
void vacuum_table(Accessor *self, Table *table, VacuumOptions options)
{
    BufferPool *pool = self->storage->pool;
    Vacuum vacuum = {self, table, options, .cost_paid = cost_so_far(self), .cancel_at = TIME_NEVER};

    vacuum.ring = ring_create(&self->buffers, RING_VACUUM);
    accessor_spend(self, accessor_costs(self)->utility);
    VacuumChoices *choices = &vacuum.options.choices;
    if (!choices->gives_index_cleanup)
        choices->index_cleanup = table->definition->options.vacuum_index_cleanup;
    if (!choices->truncate.given)
        choices->truncate.value =
            TABLE_SETTING(table->definition, self->proc.settings, vacuum_truncate);
    if (choices->freezes)
        memset(&options.freeze, 0, sizeof options.freeze);
    vacuum.freezer = freeze_begin(self, table, options.freeze);
    vacuum.freezer.aggressive |= choices->skips_no_page;
    vacuum.blocks = table->heap->blocks;
    vacuum.eager = plan_eager_scan(&vacuum);
    check_failsafe(&vacuum);
    scan_heap(&vacuum);
    check_failsafe(&vacuum);
    if (cleans_indexes(&vacuum))
        vacuum_indexes_and_heap(&vacuum);
    if (!vacuum.cancelled) {
        free_space_publish(self, &table->free_space, 0, table->heap->blocks);
        if (!vacuum.failsafe && choices->truncate.value != 0)
            truncate_tail(&vacuum);

        /* pgstat_report_vacuum. What an old snapshot has kept brings autovacuum back. */
        pgstat_settle(&table->stats, self->storage->transam);
        table->stats.dead_rows = vacuum.dead_left;
        table->stats.inserts_since_vacuum = 0;

        analyze_record_size(self, table, record_freezing(&vacuum));
        self->proc.instance->stats.vacuums++;
        self->proc.instance->stats.aggressive_vacuums += vacuum.freezer.aggressive;
    }
    VECTOR_RELEASE(self->arena, vacuum.dead_pages);
    if (vacuum.ring)
        ring_destroy(pool, vacuum.ring);
}

void vacuum_analyze(Accessor *self, Table *table, int statistics_target, VacuumOptions options)
{
    Vacuum vacuum = {self, table, options, .cost_paid = cost_so_far(self), .cancel_at = TIME_NEVER};

    vacuum.ring = ring_create(&self->buffers, RING_VACUUM);
    analyze_table(self, table, statistics_target, vacuum.ring, delay_point, &vacuum);
    if (vacuum.ring)
        ring_destroy(self->storage->pool, vacuum.ring);
}
