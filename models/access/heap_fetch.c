#include "models/access/heap_fetch.h"

#include "models/access/page_summary.h"
#include "models/access/prune.h"
#include "models/buffer/ring.h"

#include <string.h>

enum {
    LINES_TO_REACH_A_TUPLE = 3, /* the page's header, the line pointer and the tuple */
    SYNC_REPORT_BLOCKS = 16,
    LEAST_BLOCKS_TO_LEAP = 8,
    LEAST_UPDATES_TO_PASS = 3,
    LEAPS_PER_SYNCHRONIZED_SCAN = 8, /* since others start where it has got to */
};

static double chain_step_ns(const Accessor *self)
{
    return accessor_costs(self)->tuple_visit + accessor_costs(self)->cache_access;
}

static bool leads_on(const Tuple *tuple)
{
    return tuple && tuple_has_ended(tuple) && tuple->flags & HOT_UPDATED;
}

/* Whether its hints alone tell this snapshot, and all later ones, to go on to the next version. */
static bool is_bygone(const Tuple *tuple, const Xact *xact, const SnapshotView *view)
{
    return leads_on(tuple) && (larger(tuple->xmin, tuple->xmax) < view->horizon ||
                               snapshot_sees_as_old(xact, view, tuple->xmax));
}

/*
 * Charges for the walk to the last of the bygone versions that begin a chain, and returns its
 * offset. The first remembers how far that is: pruning removes none of the others without it.
 * A chain's versions commit in its order, so what a snapshot sees of the last holds for all.
 */
static int pass_bygone_versions(HeapBuffer *pinned, int offset, Fetched *fetched)
{
    Accessor *self = pinned->self;
    Tuple *first = page_header(pinned->page, offset);
    if (!leads_on(first))
        return offset;

    SnapshotView view = snapshot_peek(self->xact);
    Shortcut shortcut = first->flags & HAS_SHORTCUT ? first->shortcut : (Shortcut){offset, 0};
    const Tuple *last = page_header(pinned->page, shortcut.offset);
    bool searches = first->xmin >= view.xmin;
    if (!is_bygone(last, self->xact, &view) || (!searches && last->xmax >= view.xmin))
        return offset;

    /* The snapshot searches its lists for all of their XIDs, or for none. */
    for (;;) {
        const Tuple *next = page_header(pinned->page, last->next_offset);
        if (!is_bygone(next, self->xact, &view) || next->xmin != last->xmax ||
            searches != (next->xmax >= view.xmin))
            break;
        shortcut = (Shortcut){last->next_offset, shortcut.versions + 1};
        last = next;
    }
    first->shortcut = shortcut;
    first->flags |= HAS_SHORTCUT;
    fetched->kept = first->xmax >= view.horizon ? shortcut.versions : 0;
    accessor_spend(self, shortcut.versions * (chain_step_ns(self) + 2 * searches * view.search_ns));
    return shortcut.offset;
}

Fetched heap_search_chain(HeapBuffer *pinned, Tid root, FetchTest test)
{
    Accessor *self = pinned->self;
    Fetched fetched = {.all_dead = true};

    /* After the first, a page's line pointers are at hand and the prefetcher follows its tuples. */
    double reach_ns = pinned->searched
                          ? LINES_TO_REACH_A_TUPLE * accessor_costs(self)->memory_scan_line
                          : buffer_lines_ns(&self->buffers, pinned->buffer, LINES_TO_REACH_A_TUPLE);
    pinned->searched = true;
    accessor_spend(self, accessor_costs(self)->tuple_visit + reach_ns);
    if (!pinned->page)
        return (Fetched){.tid = root};

    /* A chain starts at a redirect or at a tuple that is not heap-only. */
    int offset = tid_offset(root);
    Item first = page_item(pinned->page, offset);
    if (item_is_redirect(first))
        offset = (int)(first.code - ITEM_REDIRECT);
    else if (item_is_tuple(first) && first.tuple->flags & HEAP_ONLY)
        return fetched;
    if (test == FETCH_VISIBLE && !self->proc.task.machine->exact)
        offset = pass_bygone_versions(pinned, offset, &fetched);

    for (Xid updater = INVALID_XID;;) {
        Tuple *tuple = page_header(pinned->page, offset);
        /* The test may set a hint, which is for that one tuple and not for its whole run. */
        if (tuple && tuple == pinned->page->run &&
            !(tuple->flags & (XMIN_COMMITTED | XMIN_INVALID)))
            tuple = table_own_tuple(pinned->table, pinned->page, tid_make(pinned->block, offset));
        /* The chain is broken if the line pointer has been freed or used again. */
        if (!tuple || (updater && tuple->xmin != updater))
            return fetched;

        if (test == FETCH_VISIBLE   ? tuple_is_visible(pinned, tuple)
            : test == FETCH_PRESENT ? tuple_is_present(pinned, tuple, &fetched.pending)
                                    : tuple_fate(pinned, tuple) != FATE_DEAD)
            return (Fetched){tid_make(pinned->block, offset), false, fetched.pending, fetched.kept};
        fetched.all_dead =
            fetched.all_dead && (test == FETCH_NOT_REMOVABLE || tuple_is_surely_dead(self, tuple));
        if (!tuple_is_hot_updated(tuple))
            return fetched;
        updater = tuple_updater(self, tuple);
        offset = tuple->next_offset;
        fetched.kept += !fetched.all_dead;
        accessor_spend(self, chain_step_ns(self));
    }
}

Fetched heap_fetch(HeapBuffer *pinned, Tid root, FetchTest test)
{
    Accessor *self = pinned->self;
    Time since = proc_now(&self->proc);

    accessor_check_for_interrupts(self);
    if (!pinned->buffer || pinned->block != tid_block(root)) {
        heap_buffer_release(pinned);
        *pinned = heap_buffer_read(self, pinned->table, tid_block(root), NULL);
        prune_if_useful(pinned);
    }
    heap_buffer_share(pinned);
    Fetched fetched = heap_search_chain(pinned, root, test);
    heap_buffer_unlock(pinned);
    if (!fetched.tid && !fetched.all_dead)
        heap_note_dead_versions(self, pinned->table, (double)(proc_now(&self->proc) - since));
    else if (fetched.kept > 0)
        heap_note_dead_versions(self, pinned->table, fetched.kept * chain_step_ns(self));
    return fetched;
}

Tid heap_pass_updated(HeapBuffer *pinned, Tid next, Xid *updater)
{
    Accessor *self = pinned->self;
    const Tuple *last = NULL;
    int steps = 0;

    for (Tid tid = next; tid_offset(tid) && tid_block(tid) == pinned->block; steps++) {
        const Tuple *tuple = page_header(pinned->page, tid_offset(tid));
        if (!tuple || tuple->xmin != (last ? last->xmax : *updater) || !tuple_has_ended(tuple) ||
            !tuple->next_offset)
            break;
        last = tuple;
        tid = tuple_next(tuple);
    }
    if (steps < LEAST_UPDATES_TO_PASS || !reread_is_possible(&self->buffers))
        return next;

    /* Each step is a fetch of its own, which reads and locks the page again. */
    const Costs *costs = accessor_costs(self);
    reread_charge(&self->buffers, pinned->table->heap,
                  &(RereadCosts){.lookup_ns = costs->buffer_lookup}, steps, steps);
    accessor_spend(self, steps * (costs->tuple_visit + 2 * costs->cache_access));
    *updater = last->xmax;
    return tuple_next(last);
}

void heap_fetch_again(Accessor *self, Table *table, Tid tid)
{
    HeapBuffer pinned = heap_buffer_read(self, table, tid_block(tid), NULL);
    heap_buffer_share(&pinned);
    heap_buffer_unlock_release(&pinned);
}

/* ---- Chains on a trail ---- */

static const Tuple *chain_start(Table *table, Tid root)
{
    const HeapPage *page = page_map_get(&table->pages, tid_block(root));
    if (!page)
        return NULL;
    Item item = page_item(page, tid_offset(root));
    if (item_is_redirect(item))
        return page_header(page, (int)(item.code - ITEM_REDIRECT));
    return item_is_tuple(item) && !(item.tuple->flags & HEAP_ONLY) ? item.tuple : NULL;
}

Xid heap_chain_horizon(Table *table, Tid root)
{
    const HeapPage *page = page_map_get(&table->pages, tid_block(root));
    Xid horizon = INVALID_XID;

    for (const Tuple *tuple = chain_start(table, root); tuple && tuple_has_ended(tuple);) {
        const Tuple *next = leads_on(tuple) ? page_header(page, tuple->next_offset) : NULL;
        horizon = tuple->xmax;
        tuple = next && next->xmin == horizon ? next : NULL;
    }
    return horizon;
}

bool heap_may_scout_chain(Table *table, Tid root)
{
    const Tuple *first = chain_start(table, root);
    return first && tuple_has_ended(first);
}

static bool scout_heap_page(Scout *scout, const Table *table, const HeapPage *page, Block block)
{
    return (!prune_awaits_horizon(table, page) || scout_depend(scout, page->prune_xid)) &&
           (block == scout->here.block || scout_read(scout, table->heap, block));
}

bool heap_scout_chain(Scout *scout, Table *table, Tid root)
{
    const HeapPage *page = page_map_get(&table->pages, tid_block(root));
    const Tuple *first = chain_start(table, root);
    const Tuple *last =
        first && first->flags & HAS_SHORTCUT ? page_header(page, first->shortcut.offset) : first;

    while (leads_on(last)) {
        const Tuple *next = page_header(page, last->next_offset);
        last = next && next->xmin == last->xmax ? next : NULL;
    }
    if (!last || !tuple_has_ended(last) || !scout_heap_page(scout, table, page, tid_block(root)))
        return false;

    scout->here.steps.fetches++;
    for (const Tuple *tuple = first;; tuple = page_header(page, tuple->next_offset)) {
        if (!scout_depend(scout, tuple->xmax))
            return false;
        scout_pass(scout, tuple->xmin, tuple->xmax);
        if (tuple == last)
            return true;
    }
}

void heap_charge_fetches(const Leap *leap, int reads, int locks)
{
    Accessor *self = leap->self;
    const Costs *costs = accessor_costs(self);
    int fetches = leap->steps.fetches;

    reread_charge(&self->buffers, leap->heap, &leap->costs, reads, locks);
    accessor_spend(
        self, fetches * costs->tuple_visit +
                  LINES_TO_REACH_A_TUPLE *
                      (reads * leap->costs.line_ns + (fetches - reads) * costs->memory_scan_line) +
                  (leap->steps.versions - fetches) * chain_step_ns(self));
}

/* ---- Sequential scans ---- */

/*
 * heap_scan_stream_read_next_serial. A synchronized scan starts where another has got to and wraps
 * around, so it reports its own position now and then (ss_report_location), but never waits to.
 */
static Block next_block_to_scan(void *context)
{
    HeapScan *scan = context;
    Proc *proc = &scan->pinned.self->proc;
    LWLock *lock = &scan->pinned.self->storage->sync_scan_lock;

    if (scan->blocks_left == 0 && scan->take_chunk)
        scan->take_chunk(scan);
    Block block = scan->next_block;
    if (scan->synchronized && scan->blocks_left < scan->blocks && block % SYNC_REPORT_BLOCKS == 0 &&
        lwlock_try(proc, lock, LW_EXCLUSIVE)) {
        scan->pinned.table->sync_scan_block = block;
        lwlock_release(proc, lock);
    }
    if (scan->blocks_left == 0)
        return NO_BLOCK;
    scan->next_block = (block + 1) % scan->blocks;
    scan->blocks_left--;
    return block;
}

/* heap_beginscan and initscan. The system call is the lseek that finds the table's size. */
void heap_scan_begin(HeapScan *scan, Accessor *self, Table *table)
{
    Storage *storage = self->storage;
    bool large = scan_is_large(table->heap->blocks, storage->pool->size);

    accessor_spend(self, accessor_costs(self)->system_call);
    scan->pinned = (HeapBuffer){.self = self, .table = table};
    scan->ring = ring_create_for_scan(&self->buffers, table->heap->blocks);
    scan->stream = read_stream_begin(&self->buffers, STREAM_SEQ_SCAN, table->heap, scan->ring,
                                     next_block_to_scan, scan);
    scan->synchronized = large && self->proc.settings->synchronize_seqscans;
    scan->blocks = scan->blocks_left = table->heap->blocks;
    scan->next_block = 0;
    scan->take_chunk = NULL;
    scan->patience = (Patience){0};
    scan->bound.column = -1;
    scan->count = scan->taken = scan->left_out[0] = 0;
    if (scan->synchronized) {
        lwlock_acquire(&self->proc, &storage->sync_scan_lock, LW_EXCLUSIVE);
        scan->next_block = table->sync_scan_block < scan->blocks ? table->sync_scan_block : 0;
        lwlock_release(&self->proc, &storage->sync_scan_lock);
    }
}

/* A standby does not trust the page's flag, which may be true only for the primary's snapshots. */
static bool must_test_tuples(const HeapBuffer *pinned)
{
    return pinned->self->storage->standby || (pinned->page && !pinned->page->all_visible);
}

/* page_collect_tuples. Returns how many tuples the page has. */
static int collect_visible(HeapScan *scan)
{
    HeapBuffer *pinned = &scan->pinned;
    const HeapPage *page = pinned->page;
    int items = page ? page->count : loaded_heap_rows_on(&pinned->table->loaded, pinned->block);
    const Tuple *previous = NULL;
    bool visible = true;
    int tuples = 0;

    for (int offset = 1; offset <= items; offset++) {
        Tuple *tuple = page ? page_header(page, offset) : pinned->table->loaded_header;
        if (!tuple)
            continue;
        /* The members of a run share a header, and so an answer. */
        if (tuple != previous && page && must_test_tuples(pinned))
            visible = tuple_is_visible(pinned, tuple);
        previous = tuple;
        scan->offsets[scan->count] = (uint16_t)offset;
        scan->count += visible;
        tuples++;
    }
    scan->visible = scan->count;
    memset(scan->left_out, 0, (scan->count + 1) * sizeof *scan->left_out);
    return tuples;
}

/* The page's summary, brought up to date; NULL if it is of no use to this snapshot. */
static const PageSummary *summarize(HeapScan *scan, const SnapshotView *view)
{
    HeapBuffer *pinned = &scan->pinned;
    const ScanBound *bound = &scan->bound;
    PageSummary *summary = page_summary(&pinned->table->store, pinned->page);

    if (summary->tagged_column < 0 && bound->column >= 0 && bound->lower == bound->upper) {
        summary_forget(summary);
        summary->tagged_column = bound->column;
    }
    if (!summary_fit(summary, view))
        return NULL;
    for (int offset = 0; (offset = offset_set_next(&summary->doubtful, offset));) {
        if (summary_settle(summary, pinned->page, offset, pinned->self->xact, view) &&
            summary->tagged_column >= 0) {
            int64_t values[MAX_KEPT_COLUMNS];
            table_read_values(pinned->table, tid_make(pinned->block, offset), values);
            summary->tags[offset] = summary_tag(values[summary->tagged_column]);
        }
    }
    return summary;
}

/* The visible tuples that may meet the bound, as far as their tags tell. */
static OffsetSet settled_candidates(const PageSummary *summary, const ScanBound *bound)
{
    if (bound->column < 0 || bound->column != summary->tagged_column || bound->lower < bound->upper)
        return summary->visible;

    OffsetSet candidates = {0};
    const uint8_t *end = summary->tags + sizeof summary->tags;
    uint8_t tag = summary_tag(bound->lower);
    for (const uint8_t *at = summary->tags; (at = memchr(at, tag, end - at)); at++)
        offset_set_put(&candidates, (int)(at - summary->tags), true);
    return candidates;
}

/* The same as collect_visible in the same simulated time, testing only the tuples in doubt. */
static int collect_by_summary(HeapScan *scan)
{
    HeapBuffer *pinned = &scan->pinned;
    const HeapPage *page = pinned->page;
    const ScanBound *bound = &scan->bound;
    SnapshotView view = snapshot_peek(pinned->self->xact);
    const PageSummary *summary = summarize(scan, &view);
    if (!summary)
        return collect_visible(scan);

    /* These are copies, since another reader may change the summary once time passes. */
    OffsetSet candidates = settled_candidates(summary, bound);
    OffsetSet visible = summary->visible;
    OffsetSet doubtful = summary->doubtful;
    if (summary->searches > 0 && must_test_tuples(pinned))
        accessor_spend(pinned->self, summary->searches * view.search_ns);

    const Tuple *previous = NULL;
    bool passes = true;
    for (int offset = 0; (offset = offset_set_next(&doubtful, offset));) {
        Tuple *tuple = page_header(page, offset);
        if (tuple != previous && must_test_tuples(pinned))
            passes = tuple_is_visible(pinned, tuple);
        previous = tuple;
        if (passes) {
            offset_set_put(&visible, offset, true);
            offset_set_put(&candidates, offset, true);
        }
    }

    int counted = 0;
    for (int offset = 0; (offset = offset_set_next(&candidates, offset));) {
        Item item = page_item(page, offset);
        if (bound->column >= 0 && item_is_tuple(item) &&
            (item.tuple->values[bound->column] < bound->lower ||
             item.tuple->values[bound->column] > bound->upper))
            continue;
        int rank = bound->column < 0 ? counted : offset_set_rank(&visible, offset);
        scan->left_out[scan->count] = (uint16_t)(rank - counted);
        scan->offsets[scan->count++] = (uint16_t)offset;
        counted = rank + 1;
    }
    scan->visible = offset_set_rank(&visible, page->count + 1);
    scan->left_out[scan->count] = (uint16_t)(scan->visible - counted);
    return summary->tuples;
}

/* Whether hints alone say that no new snapshot can see any tuple of the page. */
static bool has_only_dead(Table *table, Block block)
{
    HeapPage *page = page_map_get(&table->pages, block);
    if (!page || !page->items)
        return false;

    const PageSummary *summary = page_summary(&table->store, page);
    if (offset_set_next(&summary->visible, 0))
        return false;
    for (int offset = 0; (offset = offset_set_next(&summary->doubtful, offset));) {
        const Tuple *tuple = page_header(page, offset);
        if (!(tuple->flags & XMIN_INVALID) && (tuple == page->run || !tuple_has_ended(tuple)))
            return false;
    }
    return true;
}

static void explore_pages(Scout *scout, void *context)
{
    Table *table = context;

    for (Block block = (Block)scout->here.position.words[0];; block++) {
        HeapPage *page = page_map_get(&table->pages, block);
        if (!scout_arrive(scout, &(Position){{block}}) || !has_only_dead(table, block) ||
            !scout_heap_page(scout, table, page, block))
            return;
        page->summary->trails = scout->trails;
        page->summary->block = block;
        for (int offset = 1; offset <= page->count; offset++) {
            const Tuple *tuple = page_header(page, offset);
            if (tuple)
                scout_pass(scout, tuple->xmin, tuple->flags & XMIN_INVALID ? 0 : tuple->xmax);
        }
    }
}

/* Counts the pages ahead that have only dead tuples, in place of reading them (trail.h). */
static bool leap_over_pages(HeapScan *scan)
{
    Accessor *self = scan->pinned.self;
    Table *table = scan->pinned.table;
    const Costs *costs = accessor_costs(self);
    Block first = scan->next_block;
    int64_t most = scan->synchronized ? scan->blocks / LEAPS_PER_SYNCHRONIZED_SCAN : scan->blocks;
    if (!reread_is_possible(&self->buffers))
        return false;

    Leap leap = {self,
                 &table->store.trails,
                 table->heap,
                 {{first}},
                 {{smaller(first + smaller(scan->blocks_left, most), scan->blocks)}},
                 .by_snapshot = true,
                 .by_ring = scan->ring != NULL,
                 .may_begin = has_only_dead(table, first),
                 explore_pages,
                 table};
    if (!leap_begin(&leap, &scan->patience))
        return false;

    Block end = first + leap.steps.pages;
    reread_charge(&self->buffers, table->heap, &leap.costs, leap.steps.pages, leap.steps.pages);
    accessor_spend(self, leap.steps.versions *
                             (costs->tuple_visit + leap.costs.line_ns / costs->line_scan_overlap));
    heap_note_dead_versions(self, table, leap_land(&leap));

    int reports = (int)(divide_up(end, SYNC_REPORT_BLOCKS) -
                        divide_up(first + (scan->blocks_left == scan->blocks), SYNC_REPORT_BLOCKS));
    if (scan->synchronized && reports > 0) {
        lwlock_pass_private(&self->proc, WAIT_SYNC_SCAN, reports);
        table->sync_scan_block = (end - 1) / SYNC_REPORT_BLOCKS * SYNC_REPORT_BLOCKS;
    }
    scan->next_block = end % scan->blocks;
    scan->blocks_left -= leap.steps.pages;
    return true;
}

/*
 * heap_fetch_next_buffer and heap_prepare_pagescan. Visibility is decided for the whole page under
 * one lock, after which the pin is enough to read the tuples.
 */
bool heap_scan_next_page(HeapScan *scan)
{
    HeapBuffer *pinned = &scan->pinned;
    Accessor *self = pinned->self;
    const Costs *costs = accessor_costs(self);

    heap_buffer_release(pinned);
    accessor_check_for_interrupts(self);
    scan->count = scan->taken = scan->left_out[0] = 0;
    while (scan->blocks_left >= LEAST_BLOCKS_TO_LEAP && patience_runs_out(&scan->patience) &&
           leap_over_pages(scan))
        continue;
    Time since = proc_now(&self->proc);
    Buffer *buffer = read_stream_next(scan->stream);
    if (!buffer)
        return false;
    *pinned = heap_buffer_of(self, pinned->table, buffer);
    prune_if_useful(pinned);
    heap_buffer_share(pinned);

    const HeapPage *page = pinned->page;
    int tuples = page && page->items && !self->proc.task.machine->exact ? collect_by_summary(scan)
                                                                        : collect_visible(scan);
    accessor_spend(self,
                   (must_test_tuples(pinned) ? tuples * costs->tuple_visit : 0) +
                       buffer_lines_ns(&self->buffers, buffer, tuples) / costs->line_scan_overlap);
    heap_buffer_unlock(pinned);

    /* Nothing on the page can be removed while its prune XID is not before the horizon. */
    int hidden = tuples - scan->visible;
    if (hidden > 0 && page && page->prune_xid >= xact_peek_horizon(self->xact))
        heap_note_dead_versions(self, pinned->table,
                                (double)(proc_now(&self->proc) - since) * hidden / tuples);
    return true;
}

void heap_scan_end(HeapScan *scan)
{
    heap_buffer_release(&scan->pinned);
    if (scan->stream)
        read_stream_end(scan->stream);
    scan->stream = NULL;
    if (scan->ring)
        ring_destroy(scan->pinned.self->storage->pool, scan->ring);
    scan->ring = NULL;
}
