/*
 * Sort (nodeSort.c), which also stands for DISTINCT and GROUP BY. It reads and pays for every row,
 * but works out their order only if something depends on it. Otherwise it passes them on as they
 * come. It keeps only their addresses: the snapshot keeps those versions from being pruned.
 */
#include "models/executor/node.h"

#include <stdlib.h>

typedef struct SortedRow {
    int64_t key;
    Tid tid; /* or the series' value */
} SortedRow;

typedef struct Sort {
    PlanState node;
    VECTOR(SortedRow) rows;
    int taken;
    int64_t values[MAX_KEPT_COLUMNS];
} Sort;

static void begin(PlanState *node)
{
    Sort *sort = (Sort *)node;
    sort->rows.count = sort->taken = 0;
    node_begin_child(node);
}

static bool pull(PlanState *node)
{
    if (!node_next(node->child))
        return false;
    accessor_spend(node->query->exec->self, exec_costs(node->query->exec)->row_sort);
    return true;
}

static int by_key(const void *left, const void *right)
{
    const SortedRow *a = left;
    const SortedRow *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->tid > b->tid) - (a->tid < b->tid);
}

static bool next(PlanState *node)
{
    Sort *sort = (Sort *)node;
    Query *query = node->query;
    ExecState *exec = query->exec;
    const Statement *statement = node->plan->statement;

    if (!statement->sort_key)
        return pull(node);

    /* A datum orders as its value does, with nulls last. */
    while (pull(node)) {
        Value value = exec_evaluate(exec, statement->sort_key);
        int64_t datum = column_datum(
            &(Column){.kind = value.kind == VALUE_DOUBLE ? COLUMN_DOUBLE : COLUMN_INT}, value);
        VECTOR_ADD(exec->self->arena, sort->rows) =
            (SortedRow){statement->sort_descending ? ~datum : datum,
                        query->open ? query->tid : exec->context.series};
    }
    if (node->child && sort->rows.count > 0)
        qsort(sort->rows.items, sort->rows.count, sizeof(SortedRow), by_key);
    node_end_child(node);

    if (sort->taken == sort->rows.count)
        return false;
    query->tid = exec->context.series = sort->rows.items[sort->taken++].tid;
    query->rows[INPUT_TABLE] = query->values = sort->values;
    if (query->open)
        table_read_values(query->open->table, query->tid, sort->values);
    return true;
}

/* The rows beyond a limit had to be read too. */
static void end(PlanState *node, bool failed)
{
    while (!failed && pull(node))
        continue;
}

const NodeType sort_node = {sizeof(Sort), begin, next, end};
