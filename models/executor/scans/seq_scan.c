/* Seq Scan (nodeSeqscan.c). */
#include "models/executor/scans/scan.h"

/* The processes of a parallel scan take the table in about this many pieces. */
enum { PARALLEL_CHUNKS = 2048, MOST_PAGES_IN_A_CHUNK = 8192, LAST_CHUNKS = 64 };

typedef struct SeqScan {
    Scan scan;
    SharedPages *shared;
    ScanKeys keys;
    HeapScan heap;
} SeqScan;

void seq_scan_share(PlanState *node, SharedPages *pages)
{
    ((SeqScan *)node)->shared = pages;
}

/* table_block_parallelscan_nextpage. Chunks shrink near the end, so that all finish together. */
static void take_chunk(HeapScan *heap)
{
    SharedPages *shared = CONTAINER_OF(heap, SeqScan, heap)->shared;
    int64_t chunk = 1;

    proc_order(&heap->pinned.self->proc);
    while (chunk < smaller(shared->end / PARALLEL_CHUNKS, MOST_PAGES_IN_A_CHUNK) &&
           2 * chunk * LAST_CHUNKS <= shared->end - shared->next)
        chunk *= 2;
    heap->next_block = shared->next;
    heap->blocks_left = (Block)smaller(chunk, shared->end - shared->next);
    shared->next += heap->blocks_left;
}

static void start(PlanState *node)
{
    SeqScan *state = (SeqScan *)node;
    const ScanKeys *keys = node->plan->scan_keys ? node->plan->scan_keys : &state->keys;

    heap_scan_end(&state->heap);
    scan_compute_keys(node, &state->keys);
    scan_start(&state->scan, keys);
    if (state->scan.exhausted)
        return;
    heap_scan_begin(&state->heap, node->exec->self, node->slot->open->table);
    if (keys->count > 0)
        state->heap.bound = (ScanBound){keys->kept_at[0], keys->lower.words[0],
                                        keys->upper.words[0], exec_costs(node->exec)->row_scan};
    if (node->plan->workers > 0) {
        state->heap.blocks_left = 0;
        state->heap.synchronized = false;
        state->heap.take_chunk = take_chunk;
    }
}

static bool next(PlanState *node)
{
    SeqScan *state = (SeqScan *)node;
    double row_ns = exec_costs(node->exec)->row_scan;

    for (Tid tid; !state->scan.exhausted && (tid = heap_scan_next(&state->heap));)
        if (scan_accept_row(&state->scan, tid, row_ns))
            return true;
    state->scan.exhausted = true;
    return false;
}

static void end(PlanState *node, bool failed)
{
    SeqScan *state = (SeqScan *)node;

    if (failed)
        state->heap.pinned.buffer = NULL;
    heap_scan_end(&state->heap);
}

const NodeType seq_scan_node = {sizeof(SeqScan), scan_begin, start, next, end};
