/* Index Scan and Index Only Scan (nodeIndexscan.c, nodeIndexonlyscan.c). */
#include "models/access/visibility_map.h"
#include "models/executor/scans/scan.h"

typedef struct IndexScan {
    Scan scan;
    HeapBuffer pinned;
    Buffer *visibility;
    IndexCursor cursor;
} IndexScan;

static void start(PlanState *node)
{
    IndexScan *state = (IndexScan *)node;

    heap_buffer_release(&state->pinned);
    state->pinned = (HeapBuffer){.self = node->exec->self, .table = node->slot->open->table};
    scan_start(&state->scan, node->plan->scan_keys);
    index_cursor_start(&state->cursor, node, node->plan->index_only ? NULL : &state->pinned);
}

/*
 * IndexOnlyNext's look at the visibility map, whose page stays pinned from one row to the next and
 * is read without a lock. On an all-visible page a chain is at most a redirect. Returns false if
 * the heap must be visited after all.
 */
static bool fetch_from_index(IndexScan *state, Tid root, Fetched *fetched)
{
    Accessor *self = state->pinned.self;
    Table *table = state->pinned.table;
    Block block = tid_block(root);
    Block map_block = block / HEAP_BLOCKS_PER_VISIBILITY_PAGE;

    if (map_block >= table->visibility->blocks)
        return false;
    if (!state->visibility || buffer_block(state->visibility) != map_block) {
        if (state->visibility)
            buffer_release(&self->buffers, state->visibility);
        state->visibility = visibility_map_read(self, table, block);
    }
    if (!table_page_is_all_visible(table, block))
        return false;

    const HeapPage *page = table_page(table, block);
    Item item = page ? page_item(page, tid_offset(root)) : (Item){.code = ITEM_IN_RUN};
    if (item_is_redirect(item))
        fetched->tid = tid_make(block, (int)(item.code - ITEM_REDIRECT));
    else if (item.code == ITEM_IN_RUN || item_is_tuple(item))
        fetched->tid = root;
    return true;
}

/* index_getnext_slot */
static bool next(PlanState *node)
{
    IndexScan *state = (IndexScan *)node;
    const Costs *costs = exec_costs(node->exec);
    bool index_only = node->plan->index_only;
    double row_ns = costs->row_scan + (index_only ? 0 : costs->index_fetch);

    for (Tid root; (root = index_cursor_next(&state->cursor));) {
        /* VACUUM may have cut its page off since the leaf was read. */
        if (unlikely(tid_block(root) >= state->pinned.table->heap->blocks))
            continue;
        Fetched fetched = {0};
        if (!index_only || !fetch_from_index(state, root, &fetched))
            fetched = heap_fetch(&state->pinned, root, FETCH_VISIBLE);
        if (fetched.tid && scan_accept_row(&state->scan, fetched.tid, row_ns))
            return true;
        if (!fetched.tid && fetched.all_dead)
            btree_scan_kill(&state->cursor.btree);
    }
    return false;
}

static void end(PlanState *node, bool failed)
{
    IndexScan *state = (IndexScan *)node;

    if (!failed) {
        heap_buffer_release(&state->pinned);
        if (state->visibility)
            buffer_release(&state->pinned.self->buffers, state->visibility);
    }
    state->visibility = state->pinned.buffer = NULL;
    index_cursor_end(&state->cursor, failed);
}

const NodeType index_scan_node = {sizeof(IndexScan), scan_begin, start, next, end};
