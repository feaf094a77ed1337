/* INSERT, with its ON CONFLICT (ExecInsert). It computes its rows once, or for each of its child's.
 */
#include "models/access/heap_fetch.h"
#include "models/executor/node.h"

typedef struct Insert {
    PlanState node;
    bool started;
    int next_row; /* of the query's, for the child's current row */
    BTreeScan arbiter;
    HeapBuffer rival;
    int64_t values[MAX_KEPT_COLUMNS];
    Modification modification;
} Insert;

static bool is_arbiter(const Query *query, const Slot *slot, int index)
{
    const TableDefinition *table = slot->open->table->definition, *named = slot->entry->definition;

    if (query->on_conflict == CONFLICT_FAIL || !table->indexes.items[index].unique)
        return false;
    return query->conflict_index < 0 ||
           index == (named->partitioning
                         ? table_index_like(table, &named->indexes.items[query->conflict_index])
                         : query->conflict_index);
}

/* check_exclusion_or_unique_constraint: a row with the same key, or one that may yet have it. */
static Fetched find_rival(Insert *insert, int position)
{
    const Slot *slot = insert->node.slot;
    const TableDefinition *table = slot->open->table->definition;
    const IndexDefinition *index = &table->indexes.items[position];
    BTreeScan *scan = &insert->arbiter;
    HeapBuffer pinned = {.self = slot->exec->self, .table = slot->open->table};
    Fetched rival = {0};

    if (!index_takes(table, index, insert->values))
        return rival;
    scan->lower = key_extreme(INT64_MIN);
    scan->upper = key_extreme(INT64_MAX);
    for (int i = 0; i < index->column_count; i++) {
        int64_t datum = insert->values[table->columns.items[index->columns[i]].kept_at];
        if (datum == DATUM_NULL && !index->nulls_equal)
            return rival;
        scan->lower.words[i] = scan->upper.words[i] = index_word(index, i, datum);
    }
    scan->heap = &pinned;
    scan->by_hints = true;
    btree_scan_begin(scan, pinned.self, slot->open, position);
    for (Tid root; !rival.tid && (root = btree_scan_next(scan));) {
        rival = heap_fetch(&pinned, root, FETCH_PRESENT);
        if (!rival.tid && rival.all_dead)
            btree_scan_kill(scan);
    }
    btree_scan_end(scan);
    scan->heap = NULL;
    heap_buffer_release(&pinned);
    return rival;
}

/* ExecCheckIndexConstraints: waits for each undecided rival, and returns one that stays, or 0. */
static Tid find_conflict(Insert *insert)
{
    const Slot *slot = insert->node.slot;
    const TableDefinition *table = slot->open->table->definition;

    for (int i = 0; i < table->indexes.count; i++) {
        while (is_arbiter(insert->node.plan->query, slot, i)) {
            Fetched rival = find_rival(insert, i);
            if (!rival.tid)
                break;
            if (!rival.pending)
                return rival.tid;
            accessor_wait_for(slot->exec->self, rival.pending);
        }
    }
    return 0;
}

/* Returns whether it wrote a row. It starts again whenever another gets in between two steps. */
static bool insert_row(Insert *insert, NewTuple row)
{
    Slot *slot = insert->node.slot;
    const Query *query = insert->node.plan->query;
    Accessor *self = slot->exec->self;
    Table *table = slot->open->table;
    bool speculative = query->on_conflict != CONFLICT_FAIL;

    for (;;) {
        slot->tid = speculative ? find_conflict(insert) : 0;
        if (slot->tid && query->on_conflict == CONFLICT_DO_NOTHING)
            return false;

        /* ExecOnConflictUpdate */
        if (slot->tid) {
            RowRequest request = {slot->tid, .mode = ROW_LOCK_NO_KEY_UPDATE};
            TmResult result = row_lock(self, table, &request, false, &insert->rival);
            if (result == TM_SELF_MODIFIED)
                exec_fail(slot->exec, "ON CONFLICT DO UPDATE command cannot affect row a second "
                                      "time; give each row its own key");
            if (result == TM_OK || result == TM_ALREADY_LOCKED) {
                table_read_values(table, slot->tid, slot->values);
                return slot_row_passes(slot, query->conflict_where, slot->values) &&
                       modify_row(slot, query, &insert->modification);
            }
            if (self->repeatable)
                accessor_abort(self);
            continue;
        }

        Tid tid = heap_insert(self, slot->open, row);
        int violated = index_new_row(slot, row.values, tid, NULL);
        if (violated >= 0 && !is_arbiter(query, slot, violated))
            fail_on_duplicate(slot, violated);
        if (speculative)
            heap_settle_speculative(self, table, tid, violated < 0);
        if (violated < 0) {
            triggers_queue(slot, NULL, 0, tid, NULL, row.values);
            *slot->row = row.values;
            return true;
        }
    }
}

static void begin(PlanState *node)
{
    Insert *insert = (Insert *)node;
    Slot *slot = node->slot;

    exec_spend(slot->exec, exec_costs(slot->exec)->modify_start);
    insert->started = false;
    insert->next_row = 0;
    insert->rival.buffer = insert->modification.newest.buffer = NULL;
    *slot[1].row = insert->values; /* EXCLUDED */
}

static bool next(PlanState *node)
{
    Insert *insert = (Insert *)node;
    ExecState *exec = node->exec;
    const Query *query = node->plan->query;

    for (;;) {
        heap_buffer_release(&insert->modification.newest);
        heap_buffer_release(&insert->rival);
        if (insert->next_row == 0 && (node->child ? !node_next(node->child) : insert->started))
            return false;
        insert->started = true;
        NewTuple row = form_row(exec, node->slot->open->table->definition,
                                query->rows.items[insert->next_row], insert->values);
        insert->next_row = (insert->next_row + 1) % query->rows.count;
        accessor_spend(exec->self, exec_costs(exec)->row_form);
        if (unlikely(slot_is_partitioned(node->slot)))
            partition_enter(node->slot, partition_for_row(node->slot, row.values));
        if (triggers_before_insert(node->slot, &row) && insert_row(insert, row))
            return true;
    }
}

const NodeType insert_node = {sizeof(Insert), begin, NULL, next, NULL};
