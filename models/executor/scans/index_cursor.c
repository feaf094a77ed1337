/* The ranges of an index that a scan's keys stand for (_bt_first, _bt_checkkeys, nbtutils.c). */
#include "models/access/nbtree/btree_page.h"
#include "models/executor/scans/scan.h"

/* A foreign key's lookup has its equalities in any order, and perhaps on other columns. */
static void take_ready_keys(ScanKeys *keys, const Plan *plan)
{
    const IndexDefinition *index = plan_index(plan);
    const ScanKeys *ready = plan->scan_keys;

    scan_keys_reset(keys);
    for (int k = 0; k < index->column_count && keys->count == k; k++) {
        const Column *column = &plan->definition->columns.items[index->columns[k]];
        for (int i = 0; i < ready->count && keys->count == k; i++)
            if (ready->kept_at[i] == column->kept_at)
                scan_keys_add(keys, column, ready->lower.words[i], ready->upper.words[i]);
    }
}

/* Sets the range's ends from that column on, to the keys' own bounds. */
static void open_range(IndexCursor *cursor, int from)
{
    const ScanKeys *keys = &cursor->keys;
    BTreeScan *btree = &cursor->btree;
    int words = plan_index(cursor->node->plan)->column_count + 1;

    /* Where the scan starts, the later columns' bounds help too. */
    for (int k = from; k < words; k++) {
        btree->lower.words[k] = k < (btree->backward ? cursor->bounded : keys->count)
                                    ? keys->lower.words[k]
                                    : INT64_MIN;
        btree->upper.words[k] = k < (btree->backward ? keys->count : cursor->bounded)
                                    ? keys->upper.words[k]
                                    : INT64_MAX;
    }
}

/*
 * A comparison of rows moves one end of the range within the entries that have its first value.
 * The scan's filter still tests it, so stopping at any column is safe.
 */
static void narrow_to_row(IndexCursor *cursor)
{
    const Plan *plan = cursor->node->plan;
    const IndexDefinition *index = plan_index(plan);
    const Comparisons *row = &plan->row_bound;
    int first = row->items[0].key;
    bool greater = row->items[0].op >= SQL_GREATER,
         from_below = greater != index->descending[first];
    Key *end = from_below ? &cursor->btree.lower : &cursor->btree.upper;

    if (first < cursor->turned || first >= cursor->bounded)
        return;
    for (int i = 0, k = first; i < row->count && index->descending[k] == index->descending[first];
         i++, k++) {
        Comparison condition = row->items[i];
        ScanKeys keys = {0};
        condition.key = 0;
        condition.op = i + 1 < row->count ? SQL_EQUAL : condition.op;
        scan_keys_compute(&keys, NULL, plan->definition, &(Comparisons){&condition, 1, 1},
                          &cursor->node->exec->context);
        if (keys.contradict)
            return;
        int64_t word = index_word(index, k, greater ? keys.lower.words[0] : keys.upper.words[0]);
        if (i == 0       ? word != end->words[k]
            : from_below ? word < end->words[k]
                         : word > end->words[k])
            return;
        end->words[k] = word;
    }
}

/* Gives a column of the odometer its first value, or its next. Returns false if there is none. */
static bool turn_column(IndexCursor *cursor, int k, bool first)
{
    const ScanKeys *keys = &cursor->keys;
    BTreeScan *btree = &cursor->btree;
    int start = scan_keys_list_start(keys, k), listed = keys->list_ends[k] - start;
    int64_t word = btree->lower.words[k];

    if (listed > 0) {
        int at = cursor->list_at[k] = first ? 0 : cursor->list_at[k] + 1;
        if (at == listed)
            return false;
        word = keys->listed.items[start + (btree->backward ? listed - 1 - at : at)];
    } else if (!first && word == keys->upper.words[k]) {
        return false;
    } else if (keys->lower.words[k] == keys->upper.words[k]) {
        word = keys->lower.words[k];
    } else {
        /* A skipped column goes on to the next value that the index has. */
        Key lower = key_extreme(INT64_MIN), upper = key_extreme(INT64_MAX);
        for (int i = 0; i < k; i++)
            lower.words[i] = upper.words[i] = btree->lower.words[i];
        lower.words[k] = first ? keys->lower.words[k] : word + 1;
        upper.words[k] = keys->upper.words[k];
        const int64_t *entry = btree_scan_peek(
            btree, cursor->node->slot->open->table->indexes[cursor->node->plan->index], &lower,
            &upper);
        if (!entry)
            return false;
        word = entry[k];
    }
    btree->lower.words[k] = btree->upper.words[k] = word;
    return true;
}

/* Moves to the first range or the next. Returns false if there is none. */
static bool turn(IndexCursor *cursor, bool first)
{
    int k = first ? 0 : cursor->turned - 1;

    while (k >= 0 && k < cursor->turned)
        k += (first = turn_column(cursor, k, first)) ? 1 : -1;
    return k >= 0;
}

static void descend(IndexCursor *cursor)
{
    const PlanState *node = cursor->node;
    btree_scan_begin(&cursor->btree, node->exec->self, node->slot->open, node->plan->index);
}

/* A skip scan with no bound there finds the first value, or that none is left, by a search too. */
static void search_end(IndexCursor *cursor, int64_t end)
{
    if (cursor->node->plan->skipped == 0 || cursor->keys.lower.words[0] != INT64_MIN ||
        cursor->keys.upper.words[0] != INT64_MAX)
        return;
    cursor->btree.lower = cursor->btree.upper = key_extreme(end);
    if (end == INT64_MIN)
        descend(cursor);
    else
        btree_scan_advance(&cursor->btree);
}

void index_cursor_start(IndexCursor *cursor, const PlanState *node, HeapBuffer *heap)
{
    const Plan *plan = node->plan;
    ScanKeys *keys = &cursor->keys;

    btree_scan_end(&cursor->btree);
    cursor->node = node;
    if (plan->scan_keys)
        take_ready_keys(keys, plan);
    else
        scan_compute_keys(node, keys);
    cursor->ended = keys->contradict;
    if (cursor->ended)
        return;
    scan_keys_order(keys, plan_index(plan));

    /* Equalities, lists and skipped columns lead, and then one more column may have a range. */
    cursor->turned = plan->skipped;
    cursor->bounded = 0;
    for (bool leads = true; leads && cursor->bounded < keys->count; cursor->bounded++) {
        int k = cursor->bounded;
        bool listed = keys->list_ends[k] > scan_keys_list_start(keys, k);
        if (listed)
            cursor->turned = (int)larger(cursor->turned, k + 1);
        leads = listed || k < plan->skipped || keys->lower.words[k] == keys->upper.words[k];
    }
    cursor->btree.backward = plan->backward;
    cursor->btree.heap = cursor->bounded == keys->count ? heap : NULL;
    cursor->btree.block = 0;
    search_end(cursor, INT64_MIN);
    open_range(cursor, cursor->turned);
    if (plan->row_bound.count > 1)
        narrow_to_row(cursor);
    cursor->ended = cursor->turned > 0 && !turn(cursor, true);
    if (!cursor->ended && cursor->btree.block)
        btree_scan_advance(&cursor->btree);
    else if (!cursor->ended)
        descend(cursor);
}

Tid index_cursor_next(IndexCursor *cursor)
{
    BTreeScan *btree = &cursor->btree;

    while (!cursor->ended) {
        Tid tid = btree_scan_next(btree);
        if (!tid) {
            cursor->ended = cursor->turned == 0 || !turn(cursor, false);
            if (cursor->ended)
                search_end(cursor, INT64_MAX);
            else if (btree->self->proc.instance->mechanisms.index_lists == INDEX_LISTS_DESCEND)
                descend(cursor);
            else
                btree_scan_advance(btree);
            continue;
        }
        if (likely(cursor->bounded == cursor->keys.count))
            return tid;
        const int64_t *entry = btree_scan_entry(btree, btree->taken - 1);
        int k = cursor->bounded;
        while (k < cursor->keys.count && scan_key_admits(&cursor->keys, k, entry[k]))
            k++;
        if (k == cursor->keys.count)
            return tid;
    }
    return 0;
}

void index_cursor_end(IndexCursor *cursor, bool failed)
{
    if (!failed)
        btree_scan_end(&cursor->btree);
    cursor->btree.killed_any = false;
}
