/* UPDATE and DELETE (nodeModifyTable.c). At READ COMMITTED they go on with a row's newest version.
 */
#include "models/access/heap_fetch.h"
#include "models/access/toast/toast.h"
#include "models/executor/node.h"

#include <string.h>

typedef struct ModifyTable {
    PlanState node;
    Modification modification;
} ModifyTable;

/* ExecGetUpdateNewTuple. A column that is set to itself keeps its place in the TOAST table. */
static HeapUpdate form_update(Slot *slot, const Query *query, int64_t *after)
{
    ExecState *exec = slot->exec;
    const TableDefinition *table = slot->open->table->definition;
    const int64_t *before = *slot->row = slot->values;
    HeapUpdate update = {.row.values = after};

    memcpy(after, before, table->kept_count * sizeof *after);
    for (int i = 0; i < query->assignments.count; i++) {
        const Assignment *assignment = &query->assignments.items[i];
        const Column *column = &table->columns.items[assignment->column];
        const Expr *value = assignment->value;
        if (!assignment->guessed && value->op == EXPR_COLUMN && value->input == query->result &&
            value->column == assignment->column)
            continue;

        keep_value(exec, table, column, exec_evaluate(exec, value), after);
        if (column->width_at >= 0 && assignment->guessed && before[column->width_at] != DATUM_NULL)
            after[column->width_at] = before[column->width_at];
        if (assignment->guessed || column->kept_at < 0)
            column_set_add(&update.unknown, assignment->column);
    }
    accessor_spend(exec->self, exec_costs(exec)->row_form);
    return update;
}

/* ExecDeleteAct. RETURNING fetches the row again. */
static TmResult delete_version(Slot *slot, const Query *query, RowRequest *request)
{
    if (unlikely(slot->open->table->definition->triggers.count > 0) &&
        !triggers_before_row(slot, query, slot->values, NULL))
        return TM_SELF_MODIFIED;
    TmResult result = heap_delete(slot->exec->self, slot->open->table, request);
    if (result != TM_OK)
        return result;

    if (slot->open->table->toast)
        toast_delete_row(slot->exec->self, slot->open, slot->values);
    triggers_queue(slot, query, request->tid, request->tid, slot->values, NULL);
    if (query->returns_rows)
        heap_fetch_again(slot->exec->self, slot->open->table, request->tid);
    return result;
}

/*
 * ExecCrossPartitionUpdate: the row is deleted here, and inserted into its new partition, whose
 * TOAST table stores its long values afresh.
 */
static TmResult move_row(Slot *slot, const Query *query, RowRequest *request, int64_t *after,
                         const TableDefinition *leaf)
{
    OpenTable *source = slot->open;
    TmResult result = delete_version(slot, query, request);
    if (result != TM_OK)
        return result;

    for (int i = 0; i < leaf->columns.count; i++)
        if (leaf->columns.items[i].toast_at >= 0)
            after[leaf->columns.items[i].toast_at] = 0;
    RowChange change = row_change(leaf, after, after, &(ColumnSet){0});
    NewTuple row = {change.new_bytes, after};
    partition_enter(slot, leaf);
    if (triggers_before_insert(slot, &row)) {
        Tid tid = heap_insert(slot->exec->self, slot->open, row);
        int violated = index_new_row(slot, after, tid, NULL);
        if (violated >= 0)
            fail_on_duplicate(slot, violated);
        triggers_queue(slot, NULL, 0, tid, NULL, after);
    }
    slot->open = source;
    *slot->row = after;
    return result;
}

/* ExecUpdateAct, and ExecUpdateEpilogue if that succeeds. */
static TmResult update_version(Slot *slot, const Query *query, RowRequest *request, int64_t *after)
{
    ExecState *exec = slot->exec;
    Accessor *self = exec->self;
    const TableDefinition *table = slot->open->table->definition;

    /* From 14 the plan passes on only the changed columns. */
    if (query->kind == QUERY_UPDATE && self->proc.instance->mechanisms.update_refetch)
        heap_fetch_again(self, slot->open->table, request->tid);
    HeapUpdate update = form_update(slot, query, after);
    if (unlikely(table->triggers.count > 0) &&
        !triggers_before_row(slot, query, slot->values, after))
        return TM_SELF_MODIFIED;
    complete_update(exec, table, slot->values, after, &update);

    /* A loaded row takes up the table's average length until its own changes. */
    update.change = row_change(table, slot->values, after, &update.unknown);
    if (update.change.new_bytes != update.change.old_bytes)
        update.row.bytes = checked_row_bytes(exec, table, update.change.new_bytes);
    const TableDefinition *leaf =
        unlikely(slot_is_partitioned(slot)) ? partition_for_row(slot, after) : NULL;
    if (leaf && leaf != slot->open->table->definition)
        return move_row(slot, query, request, after, leaf);
    TmResult result = heap_update(self, slot->open, request, &update);
    if (result != TM_OK)
        return result;

    int violated = update.hot ? -1 : index_new_row(slot, after, update.tid, slot->values);
    if (violated >= 0)
        fail_on_duplicate(slot, violated);
    triggers_queue(slot, query, request->tid, update.tid, slot->values, after);
    *slot->row = after;
    return result;
}

/* GetTupleForTrigger: a BEFORE trigger sees the row's newest version, which is locked for it. */
static bool lock_for_triggers(Slot *slot, const Query *query, Modification *modification)
{
    const TableDefinition *table = slot->open->table->definition;
    bool is_update = query->kind != QUERY_DELETE;
    RowRequest request = {.mode = is_update ? ROW_LOCK_NO_KEY_UPDATE : ROW_LOCK_UPDATE};

    if (!triggers_come_before(table, is_update ? EVENT_UPDATE : EVENT_DELETE))
        return true;
    for (int i = 0; i < query->assignments.count; i++) {
        int at = table->columns.items[query->assignments.items[i].column].kept_at;
        if (at >= 0 && column_set_has(&table->key_words, at))
            request.mode = ROW_LOCK_UPDATE;
    }
    return lock_newest_version(slot, request, query->recheck, &modification->newest);
}

/* ExecUpdate and ExecDelete: if another has changed the row, lock its newest version and retry. */
bool modify_row(Slot *slot, const Query *query, Modification *modification)
{
    Accessor *self = slot->exec->self;

    if (unlikely(slot->open->table->definition->triggers.count > 0) &&
        !lock_for_triggers(slot, query, modification))
        return false;
    for (;;) {
        RowRequest request = {.tid = slot->tid};
        TmResult result = query->kind == QUERY_DELETE
                              ? delete_version(slot, query, &request)
                              : update_version(slot, query, &request, modification->values);
        if (result == TM_OK)
            return true;
        heap_buffer_release(&modification->newest);
        if (self->repeatable && (result == TM_UPDATED || result == TM_DELETED))
            accessor_abort(self);
        if (result != TM_UPDATED || !lock_newest_version(slot, (RowRequest){.mode = request.mode},
                                                         query->recheck, &modification->newest))
            return false;
    }
}

static void begin(PlanState *node)
{
    const Costs *costs = exec_costs(node->exec);

    ((ModifyTable *)node)->modification.newest.buffer = NULL;
    exec_spend(node->exec, costs->modify_start + costs->update_start);
}

static bool next(PlanState *node)
{
    Modification *modification = &((ModifyTable *)node)->modification;

    heap_buffer_release(&modification->newest);
    if (*node->slot->row) /* a join below may go on with the old version */
        *node->slot->row = node->slot->values;
    while (node_next(node->child))
        if (modify_row(node->slot, node->plan->query, modification))
            return true;
    return false;
}

const NodeType modify_table_node = {sizeof(ModifyTable), begin, NULL, next, NULL};
