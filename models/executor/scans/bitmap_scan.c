/*
 * Bitmap Index Scan, BitmapAnd, BitmapOr and Bitmap Heap Scan. A bitmap here is a sorted list of
 * rows. One that would outgrow work_mem stays exact, but its scan pays for the pages that a server
 * would test whole (tbm_lossify).
 */
#include "models/access/nbtree/btree_page.h"
#include "models/access/prune.h"
#include "models/executor/scans/scan.h"

#include <stdlib.h>

enum { BITMAP_BYTES_FOR_A_PAGE = 64 };

/* MultiExecProcNode: the first `next` of these nodes makes the whole bitmap. */
typedef struct Bitmap {
    PlanState node;
    VECTOR(Tid) rows;
    IndexCursor cursor;
    bool is_final;    /* a heap scan takes it as it is, and no page of it can be lossy */
    HeapBuffer reads; /* never pinned: see BTreeScan */
} Bitmap;

typedef struct BitmapHeapScan {
    Scan scan;
    const Bitmap *bitmap;
    int next_to_read, next_to_fetch; /* positions in it */
    int64_t lossy_pages;
    ReadStream *stream;
    HeapBuffer pinned;
    int count, taken;
    Tid visible[MAX_HEAP_TUPLES];
} BitmapHeapScan;

/* Keeps once each row that the list has at least so many times. */
static void settle(Bitmap *bitmap, int times)
{
    Tid *rows = bitmap->rows.items;
    int kept = 0;
    bool sorted = true;

    for (int i = 1; sorted && i < bitmap->rows.count; i++)
        sorted = rows[i - 1] <= rows[i];
    if (!sorted)
        qsort(rows, bitmap->rows.count, sizeof *rows, compare_int64);
    for (int i = 0, end; i < bitmap->rows.count; i = end) {
        for (end = i + 1; end < bitmap->rows.count && rows[end] == rows[i];)
            end++;
        if (end - i >= times)
            rows[kept++] = rows[i];
    }
    bitmap->rows.count = kept;
}

/*
 * btgetbitmap. It marks no entry dead, as it never learns of one. The entries of one key are in the
 * heap's order, so those that lead to nothing can be paid for here and left out (trail.h).
 */
static bool index_next(PlanState *node)
{
    Bitmap *bitmap = (Bitmap *)node;
    BTreeScan *btree = &bitmap->cursor.btree;

    bitmap->rows.count = 0;
    bitmap->reads = (HeapBuffer){.self = node->exec->self, .block = NO_BLOCK};
    btree->for_bitmap = true;
    btree->left_out = 0;
    index_cursor_start(&bitmap->cursor, node, &bitmap->reads);
    if (!bitmap->is_final || bitmap->cursor.turned > 0 ||
        !entry_keys_equal(btree->lower.words, btree->upper.words,
                          plan_index(node->plan)->column_count))
        btree->heap = NULL;
    for (Tid tid; (tid = index_cursor_next(&bitmap->cursor));) {
        VECTOR_ADD(node->exec->self->arena, bitmap->rows) = tid;
        bitmap->reads.block = tid_block(tid);
    }
    accessor_spend(node->exec->self, (double)(bitmap->rows.count + btree->left_out) *
                                         exec_costs(node->exec)->row_scan);
    settle(bitmap, 1);
    if (node->execution->counts)
        node->execution->counts[node->plan->number].rows += bitmap->rows.count + btree->left_out;
    return false;
}

const NodeType bitmap_index_scan_node = {sizeof(Bitmap), scan_begin, NULL, index_next, NULL};

/* An intersection that has become empty spares the rest of its members. */
static bool combination_next(PlanState *node)
{
    Bitmap *bitmap = (Bitmap *)node;
    bool intersects = node->kind == PLAN_BITMAP_AND;

    bitmap->rows.count = 0;
    for (PlanState *member = node->child; member; member = member->sibling) {
        node_next(member);
        for (int i = 0; i < ((Bitmap *)member)->rows.count; i++)
            VECTOR_ADD(node->exec->self->arena, bitmap->rows) = ((Bitmap *)member)->rows.items[i];
        settle(bitmap, intersects && member != node->child ? 2 : 1);
        if (intersects && bitmap->rows.count == 0)
            break;
    }
    return false;
}

const NodeType bitmap_combination_node = {sizeof(Bitmap), NULL, node_rescan_children,
                                          combination_next, NULL};

/* ---- Bitmap Heap Scan ---- */

static Block next_block(void *context)
{
    BitmapHeapScan *state = context;
    const Bitmap *bitmap = state->bitmap;

    if (state->next_to_read == bitmap->rows.count)
        return NO_BLOCK;
    Block block = tid_block(bitmap->rows.items[state->next_to_read]);
    while (state->next_to_read < bitmap->rows.count &&
           tid_block(bitmap->rows.items[state->next_to_read]) == block)
        state->next_to_read++;
    /* VACUUM may have cut the page off since the index was read. */
    return block < state->pinned.table->heap->blocks ? block : NO_BLOCK;
}

static void heap_end(PlanState *node, bool failed)
{
    BitmapHeapScan *state = (BitmapHeapScan *)node;

    if (failed)
        state->pinned.buffer = NULL;
    heap_buffer_release(&state->pinned);
    if (state->stream)
        read_stream_end(state->stream);
    state->stream = NULL;
}

static void heap_start(PlanState *node)
{
    BitmapHeapScan *state = (BitmapHeapScan *)node;
    Accessor *self = node->exec->self;
    Table *table = node->slot->open->table;
    int64_t room = exec_settings(node->exec)->work_mem * 1024 / BITMAP_BYTES_FOR_A_PAGE, pages = 0;

    heap_end(node, false);
    scan_start(&state->scan, NULL);
    node_rescan_children(node);
    ((Bitmap *)node->child)->is_final = table->heap->blocks <= room;
    node_next(node->child);
    state->bitmap = (const Bitmap *)node->child;
    state->next_to_read = state->next_to_fetch = state->count = state->taken = 0;
    state->pinned = (HeapBuffer){.self = self, .table = table};
    state->stream =
        read_stream_begin(&self->buffers, STREAM_BITMAP_SCAN, table->heap, NULL, next_block, state);

    /* Each time that it is full, a bitmap gives up the rows of pages until it is half full. */
    const Tid *rows = state->bitmap->rows.items;
    for (int i = 0; i < state->bitmap->rows.count; i++)
        pages += i == 0 || tid_block(rows[i]) != tid_block(rows[i - 1]);
    state->lossy_pages = pages > room ? pages - 3 * room / 4 : 0;
}

/* heapam_scan_bitmap_next_block: all of a page's rows are looked up under one lock. */
static bool read_page(BitmapHeapScan *state)
{
    HeapBuffer *pinned = &state->pinned;
    const Bitmap *bitmap = state->bitmap;

    heap_buffer_release(pinned);
    accessor_check_for_interrupts(pinned->self);
    state->count = state->taken = 0;
    Time since = proc_now(&pinned->self->proc);
    int first = state->next_to_fetch, kept = 0;
    Buffer *buffer = read_stream_next(state->stream);
    if (!buffer)
        return false;
    *pinned = heap_buffer_of(pinned->self, pinned->table, buffer);
    prune_if_useful(pinned);
    heap_buffer_share(pinned);
    for (; state->next_to_fetch < bitmap->rows.count &&
           tid_block(bitmap->rows.items[state->next_to_fetch]) == pinned->block;
         state->next_to_fetch++) {
        Fetched fetched =
            heap_search_chain(pinned, bitmap->rows.items[state->next_to_fetch], FETCH_VISIBLE);
        if (fetched.tid)
            state->visible[state->count++] = fetched.tid;
        kept += !fetched.tid && !fetched.all_dead;
    }
    if (state->lossy_pages-- > 0) {
        const Costs *costs = accessor_costs(pinned->self);
        int rows = pinned->page ? pinned->page->count
                                : loaded_heap_rows_on(&pinned->table->loaded, pinned->block);
        accessor_spend(pinned->self,
                       (rows - state->count) * (costs->tuple_visit + costs->row_scan));
    }
    heap_buffer_unlock(pinned);
    if (kept > 0)
        heap_note_dead_versions(pinned->self, pinned->table,
                                (double)(proc_now(&pinned->self->proc) - since) * kept /
                                    (state->next_to_fetch - first));
    return true;
}

static bool heap_next(PlanState *node)
{
    BitmapHeapScan *state = (BitmapHeapScan *)node;

    do {
        while (state->taken < state->count)
            if (scan_accept_row(&state->scan, state->visible[state->taken++],
                                exec_costs(node->exec)->row_scan))
                return true;
    } while (read_page(state));
    return false;
}

const NodeType bitmap_heap_scan_node = {sizeof(BitmapHeapScan), scan_begin, heap_start, heap_next,
                                        heap_end};
