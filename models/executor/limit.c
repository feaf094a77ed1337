/* Limit (nodeLimit.c). The rows that OFFSET skips are read, and locked, like the others. */
#include "models/executor/node.h"

typedef struct Limit {
    PlanState node;
    int64_t to_skip, to_take;
} Limit;

static int64_t count_or(ExecState *exec, const Expr *expr, int64_t when_absent)
{
    Value value = expr ? exec_evaluate(exec, expr) : value_null();
    if (value.kind <= VALUE_NULL)
        return when_absent;
    int64_t count = column_datum(&(Column){.kind = COLUMN_INT}, value);
    if (count < 0)
        exec_fail(exec, "LIMIT and OFFSET must not be negative; correct the value");
    return count;
}

static void start(PlanState *node)
{
    Limit *limit = (Limit *)node;

    limit->to_skip = count_or(node->exec, node->plan->offset, 0);
    limit->to_take = count_or(node->exec, node->plan->limit, INT64_MAX);
    if (__builtin_add_overflow(limit->to_skip, limit->to_take, &node->child->bound))
        node->child->bound = 0;
    node_rescan_children(node);
}

static bool next(PlanState *node)
{
    Limit *limit = (Limit *)node;

    if (limit->to_take-- <= 0)
        return false;
    while (node_next(node->child))
        if (limit->to_skip-- <= 0)
            return true;
    return false;
}

const NodeType limit_node = {sizeof(Limit), NULL, start, next, NULL};
