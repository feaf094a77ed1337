/* LockRows (nodeLockRows.c), for SELECT ... FOR UPDATE and its kin, and EvalPlanQual. */
#include "models/executor/node.h"

bool lock_newest_version(Query *query, RowRequest request, const Expr *recheck, HeapBuffer *pin)
{
    ExecState *exec = query->exec;
    Accessor *self = exec->self;
    Table *table = query->open->table;

    request.tid = query->tid;
    TmResult result = row_lock(self, table, &request, !self->repeatable, pin);
    if (self->repeatable && (result == TM_UPDATED || result == TM_DELETED))
        accessor_abort(self);
    if (result != TM_OK && result != TM_ALREADY_LOCKED)
        return false;
    if (request.tid == query->tid)
        return true;

    /* EvalPlanQual starts a second copy of the plan, to test the newer version. */
    query->tid = request.tid;
    table_read_values(table, query->tid, query->values);
    exec_spend(exec, exec_costs(exec)->executor_start + exec_costs(exec)->scan_start);
    if (query_row_passes(query, recheck, query->values))
        return true;
    heap_buffer_release(pin);
    return false;
}

static void begin(PlanState *node)
{
    exec_spend(node->query->exec, exec_costs(node->query->exec)->modify_start);
    node_begin_child(node);
}

static bool next(PlanState *node)
{
    const Statement *statement = node->plan->statement;
    RowRequest request = {.mode = statement->row_lock,
                          .locks_later_versions = true,
                          .wait_policy = statement->wait_policy};

    for (HeapBuffer pin; node_next(node->child);) {
        if (lock_newest_version(node->query, request, statement->where, &pin)) {
            heap_buffer_release(&pin);
            return true;
        }
    }
    return false;
}

const NodeType lock_rows_node = {sizeof(PlanState), begin, next, NULL};
