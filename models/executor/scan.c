/* Seq Scan, Index Scan and Index Only Scan (execScan.c, nodeSeqscan.c, nodeIndexscan.c). */
#include "models/access/heap_fetch.h"
#include "models/access/visibility_map.h"
#include "models/executor/node.h"
#include "models/language/expr_tree.h"

#include <string.h>

typedef struct Scan {
    PlanState node;
    const ScanKeys *keys;
    ScanKeys own_keys;
    bool exhausted;
    bool tests;       /* rows, by the filter or the keys */
    ColumnSet tested; /* the words that that reads */
    int64_t *values;  /* its slot's */
} Scan;

typedef struct SeqScan {
    Scan scan;
    HeapScan heap;
} SeqScan;

typedef struct IndexScan {
    Scan scan;
    bool index_only;
    int listed_taken;
    BTreeScan btree;
    HeapBuffer pinned;
    Buffer *visibility;
} IndexScan;

static void add_words_read(const Expr *expr, int input, ColumnSet *words)
{
    if (expr->op == EXPR_COLUMN && expr->input == input) {
        column_set_add(words, expr->position);
        if (expr->width_position >= 0)
            column_set_add(words, expr->width_position);
    }
    if (expr->op == EXPR_SUBLINK) /* it may read any */
        memset(words, 0xff, sizeof *words);
    for (int i = 0; i < expr->argument_count; i++)
        add_words_read(expr->arguments[i], input, words);
}

static void scan_begin(PlanState *node)
{
    exec_spend(node->exec, exec_costs(node->exec)->scan_start);
}

/* Returns whether any row can meet the keys. */
static bool start_scan(Scan *scan, bool tests_keys)
{
    const Plan *plan = scan->node.plan;
    Slot *slot = scan->node.slot;
    ExecState *exec = slot->exec;

    scan->keys = plan->scan_keys ? plan->scan_keys : &scan->own_keys;
    if (!plan->scan_keys)
        scan_keys_compute(&scan->own_keys, exec->self->arena, slot->open->table->definition,
                          plan->path, &exec->context);
    if (unlikely(exec->context.error->kind != ERROR_NONE))
        engine_stop(&exec->self->proc.task.process);

    scan->tests = plan->filter || (tests_keys && scan->keys->count > 0);
    scan->tested = (ColumnSet){0};
    if (plan->filter)
        add_words_read(plan->filter, plan->input, &scan->tested);
    for (int i = 0; tests_keys && i < scan->keys->count; i++)
        column_set_add(&scan->tested, scan->keys->kept_at[i]);
    scan->values = slot->values;
    scan->exhausted = scan->keys->contradict;
    return !scan->exhausted;
}

static void compute_words(Scan *scan, const Table *table, Tid tid, bool tested)
{
    int64_t row = loaded_heap_row(&table->loaded, tid);
    for (int i = 0; i < table->definition->kept_count; i++)
        if (column_set_has(&scan->tested, i) == tested)
            scan->values[i] = loaded_heap_datum(&table->loaded, row, i);
}

/*
 * ExecScan's step: makes a visible row the current one if it passes. The formulas of loaded text
 * are slow on the host, so a row that fails is spared those that the test does not need.
 */
static inline bool accept_row(Scan *scan, Tid tid, double row_ns, bool tests_keys)
{
    const Plan *plan = scan->node.plan;
    Slot *slot = scan->node.slot;
    const Table *table = slot->open->table;
    const HeapPage *page = scan->tests ? page_map_get(&table->pages, tid_block(tid)) : NULL;
    bool in_parts =
        scan->tests &&
        (!page || (page->loaded_run && !item_is_tuple(page_item(page, tid_offset(tid)))));

    if (in_parts)
        compute_words(scan, table, tid, true);
    else if (scan->tests || slot->entry->needs_values)
        table_read_values(table, tid, scan->values);
    accessor_spend(slot->exec->self, row_ns);
    if ((tests_keys && !scan_keys_admit(scan->keys, scan->values)) ||
        !slot_row_passes(slot, plan->filter, scan->values))
        return false;
    if (in_parts && slot->entry->needs_values)
        compute_words(scan, table, tid, false);
    slot->tid = tid;
    return true;
}

/* ---- Seq Scan ---- */

static void seq_scan_start(PlanState *node)
{
    SeqScan *state = (SeqScan *)node;
    heap_scan_end(&state->heap);
    if (start_scan(&state->scan, true))
        heap_scan_begin(&state->heap, node->exec->self, node->slot->open->table);
}

static bool seq_scan_next(PlanState *node)
{
    SeqScan *state = (SeqScan *)node;
    double row_ns = exec_costs(node->exec)->row_scan;

    for (Tid tid; !state->scan.exhausted && (tid = heap_scan_next(&state->heap));)
        if (accept_row(&state->scan, tid, row_ns, true))
            return true;
    state->scan.exhausted = true;
    return false;
}

static void seq_scan_end(PlanState *node, bool failed)
{
    SeqScan *state = (SeqScan *)node;
    if (failed)
        state->heap.pinned.buffer = NULL;
    heap_scan_end(&state->heap);
}

const NodeType seq_scan_node = {sizeof(SeqScan), scan_begin, seq_scan_start, seq_scan_next,
                                seq_scan_end};

/* ---- Index Scan ---- */

/* _bt_first. Each value of an IN list has a descent of its own. Returns false if none is left. */
static bool descend(IndexScan *state)
{
    const ScanKeys *keys = state->scan.keys;
    const Slot *slot = state->scan.node.slot;
    BTreeScan *btree = &state->btree;
    int taken = state->listed_taken++;

    if (taken >= larger(keys->listed.count, 1))
        return false;
    btree->lower = keys->lower;
    btree->upper = keys->upper;
    if (keys->listed.count > 0)
        btree->lower.words[keys->count - 1] = btree->upper.words[keys->count - 1] =
            keys->listed.items[btree->backward ? keys->listed.count - 1 - taken : taken];
    btree_scan_begin(btree, slot->exec->self, slot->open, state->scan.node.plan->index);
    return true;
}

static void index_scan_start(PlanState *node)
{
    IndexScan *state = (IndexScan *)node;
    const IndexPath *path = node->plan->path;
    ExecState *exec = node->exec;

    heap_buffer_release(&state->pinned);
    btree_scan_end(&state->btree);
    state->index_only = path && path->covering && exec_settings(exec)->enable_indexonlyscan;
    state->btree.backward = path && path->backward;
    state->listed_taken = 0;
    state->pinned = (HeapBuffer){.self = exec->self, .table = node->slot->open->table};
    if (start_scan(&state->scan, false))
        descend(state);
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
static bool index_scan_next(PlanState *node)
{
    IndexScan *state = (IndexScan *)node;
    const Costs *costs = exec_costs(node->exec);
    double row_ns = costs->row_scan + (state->index_only ? 0 : costs->index_fetch);

    while (!state->scan.exhausted) {
        Tid root = btree_scan_next(&state->btree);
        if (!root) {
            state->scan.exhausted = !descend(state);
            continue;
        }
        /* VACUUM may have cut its page off since the leaf was read. */
        if (unlikely(tid_block(root) >= state->pinned.table->heap->blocks))
            continue;
        Fetched fetched = {0};
        if (!state->index_only || !fetch_from_index(state, root, &fetched))
            fetched = heap_fetch(&state->pinned, root, FETCH_VISIBLE);
        if (fetched.tid && accept_row(&state->scan, fetched.tid, row_ns, false))
            return true;
        if (!fetched.tid && fetched.all_dead)
            btree_scan_kill(&state->btree);
    }
    return false;
}

static void index_scan_end(PlanState *node, bool failed)
{
    IndexScan *state = (IndexScan *)node;

    if (!failed) {
        heap_buffer_release(&state->pinned);
        if (state->visibility)
            buffer_release(&state->pinned.self->buffers, state->visibility);
        btree_scan_end(&state->btree);
    }
    state->visibility = state->pinned.buffer = NULL;
    state->btree.killed_any = false;
}

const NodeType index_scan_node = {sizeof(IndexScan), scan_begin, index_scan_start, index_scan_next,
                                  index_scan_end};
