/*
 * Sort and Incremental Sort (nodeSort.c, nodeIncrementalSort.c, tuplesort.c). Rows that outgrow
 * work_mem go to a temporary file in runs, which are then merged. Under a limit, a heap of just so
 * many rows is kept instead.
 */
#include "models/executor/row_store.h"
#include "models/executor/temp_file.h"

#include <stdlib.h>

enum {
    SORT_TUPLE_BYTES = 24,
    TAPE_BUFFER_BYTES = 34 * PAGE_BYTES,
    FEWEST_TAPES = 6,
    MOST_TAPES = 500,
    SMALLEST_BATCH = 32, /* of an incremental sort */
};

typedef struct Sort {
    PlanState node;
    RowStore rows;
    VECTOR(int) order; /* the batch that is being returned */
    int taken;
    int64_t returned;
    bool child_ended; /* or else the store's last row begins the next batch */
    TempFile tapes;
} Sort;

static int by_keys(const void *left, const void *right, void *state)
{
    const Sort *sort = state;
    const SortKeys *order = &sort->node.plan->order;
    int a = *(const int *)left, b = *(const int *)right;
    int sign = keys_compare(row_store_values(&sort->rows, a), row_store_values(&sort->rows, b),
                            order->count, order->items);
    return sign ? sign : (a > b) - (a < b);
}

static int ascending(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void sort_rows(Sort *sort, int count)
{
    VECTOR_RESERVE(sort->node.exec->self->arena, sort->order, count + 1);
    for (sort->order.count = 0; sort->order.count < count; sort->order.count++)
        sort->order.items[sort->order.count] = sort->order.count;
    qsort_r(sort->order.items, count, sizeof(int), by_keys, sort);
}

/* The host's way to a top-N sort: now and then it drops all but the first rows. */
static void keep_first(Sort *sort, int count)
{
    sort_rows(sort, sort->rows.count);
    qsort(sort->order.items, count, sizeof(int), ascending);
    for (int i = 0; i < count; i++)
        row_store_move(&sort->rows, i, sort->order.items[i]);
    sort->rows.count = count;
}

/* mergeruns. The last pass is made as the rows are returned. Tapes reuse what has been read. */
static void merge_runs(Sort *sort, int64_t runs)
{
    ExecState *exec = sort->node.exec;
    TempFile *tapes = &sort->tapes;
    int64_t order = clamp(exec_work_mem(exec) / TAPE_BUFFER_BYTES, FEWEST_TAPES, MOST_TAPES);
    int64_t bytes = tapes->written_to;

    for (; runs > order; runs = divide_up(runs, order)) {
        temp_file_read(exec, tapes, bytes);
        tapes->written_to = tapes->read_to = 0;
        temp_file_write(exec, tapes, bytes);
    }
}

/*
 * Reads all the rows, or for an incremental sort a few and then the rest that are alike in the
 * presorted keys, and sorts them.
 */
static void read_batch(Sort *sort)
{
    PlanState *node = &sort->node;
    ExecState *exec = node->exec;
    const Plan *plan = node->plan;
    RowStore *rows = &sort->rows;
    int64_t wanted = node->bound > sort->returned ? node->bound - sort->returned : INT32_MAX;
    int64_t run_rows = larger(exec_work_mem(exec) / (SORT_TUPLE_BYTES + plan_chunk_bytes(plan)), 1);
    int64_t count = rows->count > 0;

    if (count > 0) {
        row_store_move(rows, 0, rows->count - 1);
        row_store_restore(rows, 0);
    }
    rows->count = (int)count;
    sort->tapes.written_to = sort->tapes.read_to = 0;
    while (!(sort->child_ended = !node_next(node->child))) {
        accessor_spend(exec->self, exec_costs(exec)->row_sort);
        Value *keys = row_store_add(rows);
        for (int i = 0; i < plan->order.count; i++)
            keys[i] = exec_evaluate(exec, plan->order.items[i].expr);
        if (plan->presorted && count >= smaller(SMALLEST_BATCH, wanted) &&
            keys_compare(keys - rows->stride, keys, plan->presorted, NULL))
            break;
        if (++count % run_rows == 0 && wanted > run_rows)
            temp_file_write(exec, &sort->tapes, run_rows * plan_taped_bytes(node->plan));
        if (!plan->presorted && rows->count / 2 > wanted + SMALLEST_BATCH)
            keep_first(sort, (int)wanted);
    }
    if (sort->tapes.written_to > 0) {
        temp_file_write(exec, &sort->tapes, count % run_rows * plan_taped_bytes(node->plan));
        merge_runs(sort, divide_up(count, run_rows));
    }
    sort_rows(sort, rows->count - !sort->child_ended);
    sort->taken = 0;
}

static void start(PlanState *node)
{
    Sort *sort = (Sort *)node;

    sort->returned = sort->tapes.read_to = sort->taken = 0;
    if (!node_is_stale(node, node->plan) && !node->plan->presorted && !node->bound)
        return;
    node_rescan_children(node);
    row_store_reset(&sort->rows, node->execution, node->plan->child->inputs,
                    node->plan->order.count);
    read_batch(sort);
}

static bool next(PlanState *node)
{
    Sort *sort = (Sort *)node;

    if (sort->taken == sort->order.count && !sort->child_ended)
        read_batch(sort);
    if (sort->taken == sort->order.count)
        return false;
    if (unlikely(sort->tapes.written_to > 0))
        temp_file_read(node->exec, &sort->tapes, plan_taped_bytes(node->plan));
    row_store_restore(&sort->rows, sort->order.items[sort->taken++]);
    sort->returned++;
    return true;
}

static void end(PlanState *node, bool failed)
{
    Sort *sort = (Sort *)node;

    row_store_end(&sort->rows);
    VECTOR_RELEASE(node->exec->self->arena, sort->order);
    temp_file_close(node->exec, &sort->tapes, failed);
}

const NodeType sort_node = {sizeof(Sort), NULL, start, next, end};
