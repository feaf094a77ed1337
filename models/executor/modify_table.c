/* UPDATE and DELETE (nodeModifyTable.c). At READ COMMITTED they go on with a row's newest version.
 */
#include "models/access/heap_fetch.h"
#include "models/executor/node.h"

#include <string.h>

typedef struct ModifyTable {
    PlanState node;
    Modification modification;
} ModifyTable;

/* ExecGetUpdateNewTuple */
static HeapUpdate form_update(Slot *slot, const Query *query, int64_t *after)
{
    ExecState *exec = slot->exec;
    const TableDefinition *table = slot->open->table->definition;
    const int64_t *before = *slot->row = slot->values;
    HeapUpdate update = {.row.values = after};
    ColumnSet unknown = {0};

    memcpy(after, before, table->kept_count * sizeof *after);
    for (int i = 0; i < query->assignments.count; i++) {
        const Assignment *assignment = &query->assignments.items[i];
        const Column *column = &table->columns.items[assignment->column];
        Value value = exec_evaluate(exec, assignment->value);
        int64_t datum = checked_datum(exec, table, column, value);

        if (column->width_at >= 0 &&
            (!assignment->guessed || before[column->width_at] == DATUM_NULL))
            after[column->width_at] = column_width_word(value);
        if (assignment->guessed || column->kept_at < 0)
            column_set_add(&unknown, assignment->column);
        if (column->kept_at >= 0)
            after[column->kept_at] = datum;
    }
    complete_update(exec, table, before, after, &update);

    /* A loaded row takes up the table's average length until its own changes. */
    update.change = row_change(table, before, after, &unknown);
    if (update.change.new_bytes != update.change.old_bytes)
        update.row.bytes = checked_row_bytes(exec, update.change.new_bytes);
    accessor_spend(exec->self, exec_costs(exec)->row_form);
    return update;
}

/* ExecUpdateAct, and ExecUpdateEpilogue if that succeeds. */
static TmResult update_version(Slot *slot, const Query *query, RowRequest *request, int64_t *after)
{
    Accessor *self = slot->exec->self;

    /* From 14 the plan passes on only the changed columns. */
    if (query->kind == QUERY_UPDATE && self->proc.instance->mechanisms.update_refetch)
        heap_fetch_again(self, slot->open->table, request->tid);
    HeapUpdate update = form_update(slot, query, after);
    TmResult result = heap_update(self, slot->open, request, &update);
    if (result != TM_OK)
        return result;

    int violated = update.hot ? -1 : index_new_row(slot, after, update.tid, slot->values);
    if (violated >= 0)
        fail_on_duplicate(slot, violated);
    triggers_queue(slot, request->tid, update.tid, slot->values, after);
    *slot->row = after;
    return result;
}

/* ExecDeleteAct. RETURNING fetches the row again. */
static TmResult delete_version(Slot *slot, const Query *query, RowRequest *request)
{
    TmResult result = heap_delete(slot->exec->self, slot->open->table, request);
    if (result != TM_OK)
        return result;

    triggers_queue(slot, request->tid, request->tid, slot->values, NULL);
    if (query->returns_rows)
        heap_fetch_again(slot->exec->self, slot->open->table, request->tid);
    return result;
}

/* ExecUpdate and ExecDelete: if another has changed the row, lock its newest version and retry. */
bool modify_row(Slot *slot, const Query *query, Modification *modification)
{
    Accessor *self = slot->exec->self;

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
