/* LockRows (nodeLockRows.c), for SELECT ... FOR UPDATE and its kin, and EvalPlanQual. */
#include "models/executor/node.h"

bool lock_newest_version(Slot *slot, RowRequest request, const Expr *recheck, HeapBuffer *pin)
{
    ExecState *exec = slot->exec;
    Accessor *self = exec->self;
    Table *table = slot->open->table;

    request.tid = slot->tid;
    TmResult result = row_lock(self, table, &request, !self->repeatable, pin);
    if (self->repeatable && (result == TM_UPDATED || result == TM_DELETED))
        accessor_abort(self);
    if (result != TM_OK && result != TM_ALREADY_LOCKED)
        return false;
    if (request.tid == slot->tid)
        return true;

    /* EvalPlanQual starts a second copy of the plan, to test the newer version. */
    slot->tid = request.tid;
    table_read_values(table, slot->tid, slot->values);
    exec_spend(exec, exec_costs(exec)->executor_start + exec_costs(exec)->scan_start);
    if (slot_row_passes(slot, recheck, slot->values))
        return true;
    heap_buffer_release(pin);
    return false;
}

static void begin(PlanState *node)
{
    exec_spend(node->exec, exec_costs(node->exec)->modify_start);
}

static bool lock_rows(PlanState *node)
{
    const Query *query = node->plan->query;

    for (InputSet locked = query->locked; locked;) {
        Slot *slot = &node->execution->slots[input_set_take(&locked)];
        RowRequest request = {.mode = slot->entry->row_lock,
                              .locks_later_versions = true,
                              .wait_policy = slot->entry->wait_policy};
        HeapBuffer pin;
        if (!lock_newest_version(slot, request, query->recheck, &pin))
            return false;
        heap_buffer_release(&pin);
    }
    return true;
}

static bool next(PlanState *node)
{
    while (node_next(node->child))
        if (lock_rows(node))
            return true;
    return false;
}

const NodeType lock_rows_node = {sizeof(PlanState), begin, node_rescan_children, next, NULL};
