#include "models/executor/node.h"

#include <inttypes.h>

static const NodeType *const node_types[PLAN_KINDS] = {
    [PLAN_SEQ_SCAN] = &seq_scan_node,
    [PLAN_INDEX_SCAN] = &index_scan_node,
    [PLAN_FUNCTION_SCAN] = &function_scan_node,
    [PLAN_SORT] = &sort_node,
    [PLAN_LOCK_ROWS] = &lock_rows_node,
    [PLAN_LIMIT] = &limit_node,
    [PLAN_AGGREGATE] = &aggregate_node,
    [PLAN_INSERT] = &insert_node,
    [PLAN_COPY] = &copy_node,
    [PLAN_MODIFY_TABLE] = &modify_table_node,
};

/* ExecInitNode. The node is put in its place first, so that a failure while it begins finds it. */
static PlanState *begin_node(PlanState **place, Query *query, const Plan *plan)
{
    ExecState *exec = query->exec;
    const NodeType *type = node_types[plan->kind];
    PlanState *node = exec->spare[plan->kind];

    if (likely(node))
        exec->spare[plan->kind] = node->child;
    else
        node = arena_alloc(exec->self->arena, type->state_bytes);
    *node = (PlanState){type, plan, query, NULL, plan->kind};
    *place = node;
    type->begin(node);
    return node;
}

/* ExecEndNode. After a failure the plan and the query may be gone with their stack. */
static void end_node(ExecState *exec, PlanState *node, bool failed)
{
    while (node) {
        if (node->type->end)
            node->type->end(node, failed);
        PlanState *child = node->child;
        node->child = exec->spare[node->kind];
        exec->spare[node->kind] = node;
        node = child;
    }
}

void node_begin_child(PlanState *node)
{
    begin_node(&node->child, node->query, node->plan->child);
}

void node_end_child(PlanState *node)
{
    end_node(node->query->exec, node->child, false);
    node->child = NULL;
}

PlanState *query_begin(Query *query, ExecState *exec, const Plan *plan, OpenTable *open)
{
    *query = (Query){exec, open, .outer_rows = exec->context.rows};
    exec->context.rows = query->rows;
    return begin_node(&VECTOR_ADD(exec->self->arena, exec->running), query, plan);
}

void query_end(Query *query)
{
    ExecState *exec = query->exec;

    end_node(exec, exec->running.items[--exec->running.count], false);
    exec->context.rows = query->outer_rows;
}

void exec_abandon(ExecState *exec)
{
    while (exec->running.count > 0)
        end_node(exec, exec->running.items[--exec->running.count], true);
    exec->context.rows = NULL;
    exec->checks.count = 0;
}

void exec_take_snapshot(ExecState *exec)
{
    Accessor *self = exec->self;

    self->command++;
    if (!exec->has_snapshot)
        self->repeatable = exec->settings[SESSION_ISOLATION] == ISOLATION_REPEATABLE_READ;
    if (!exec->has_snapshot || !self->repeatable)
        snapshot_take(self->xact);
    exec->has_snapshot = true;
}

void exec_run(ExecState *exec, const Plan *plan, OpenTable *open)
{
    const Statement *statement = plan->statement;
    int64_t rows = 0;
    Query query;

    /* ExecutePlan. Of the select list or RETURNING, only what has an effect is computed. */
    exec_spend(exec, exec_costs(exec)->executor_start);
    for (PlanState *top = query_begin(&query, exec, plan, open); node_next(top); rows++) {
        for (int i = 0; i < statement->outputs.count; i++) {
            const Output *output = &statement->outputs.items[i];
            Value value = exec_evaluate(exec, output->expr);
            if (output->variable >= 0)
                exec->variables[output->variable] = value;
        }
        if (statement->returns_rows)
            accessor_spend(exec->self, exec_costs(exec)->row_send);
    }
    query_end(&query);

    if (unlikely(statement->needs_one_row && rows != 1))
        exec_fail(exec,
                  "\\gset expected one row, and got %" PRId64
                  "; narrow or widen the query, or use \\aset",
                  rows);
    if (exec->checks.count > 0)
        triggers_fire(exec, open->table);
}
