/*
 * Nested Loop, Hash Join and Merge Join (nodeNestloop.c, nodeHashjoin.c, nodeMergejoin.c). They
 * differ in how they find an outer row's candidates, and share what each kind of join makes of
 * them.
 */
#include "models/executor/row_store.h"
#include "models/executor/temp_file.h"

enum { HASH_TUPLE_HEADER_BYTES = 16, FEWEST_BUCKETS = 1024 };

typedef struct Join {
    PlanState node;
    enum { NEEDS_OUTER, MATCHING, FILLING_INNER } stage;
    bool matched; /* the current outer row */

    /* The inner rows that are kept: their keys, and then whether they have matched. */
    RowTable inner;
    Keys keys;  /* the outer row's */
    int at;     /* the current candidate */
    bool ended; /* the outer row has no candidates */

    /* Hash Join */
    bool built;
    int64_t batches;
    TempFile spilled;

    /* Merge Join: the kept rows from `group` to `group_end` are equal, and any next one is greater.
     */
    int group, group_end;
    bool inner_ended;
} Join;

static bool fills_outer(const Plan *plan)
{
    return plan->join == JOIN_LEFT || plan->join == JOIN_FULL || plan->join == JOIN_ANTI;
}

static bool fills_inner(const Plan *plan)
{
    return plan->join == JOIN_RIGHT || plan->join == JOIN_FULL || plan->join == JOIN_RIGHT_ANTI;
}

static Value *match_flag(const Join *join)
{
    return row_store_values(&join->inner.store, join->at) + join->inner.key_count;
}

/* Returns whether a candidate that has passed the join's conditions makes a row. */
static bool take_match(Join *join)
{
    const Plan *plan = join->node.plan;

    join->matched = true;
    if (plan->inner_unique || plan->join == JOIN_SEMI || plan->join == JOIN_ANTI)
        join->stage = NEEDS_OUTER;
    if (plan->join >= JOIN_RIGHT || plan->join == JOIN_FULL) {
        if (plan->join == JOIN_RIGHT_SEMI && value_is_true(*match_flag(join)))
            return false;
        *match_flag(join) = value_bool(true);
    }
    return plan->join != JOIN_ANTI && plan->join != JOIN_RIGHT_ANTI;
}

static inline bool join_next(Join *join, bool (*next_outer)(Join *), bool (*next_candidate)(Join *))
{
    PlanState *node = &join->node;
    const Plan *plan = node->plan;

    for (;;) {
        if (join->stage == NEEDS_OUTER) {
            join->matched = false;
            join->stage = next_outer(join) ? MATCHING : FILLING_INNER;
            join->at = -1;
        }
        if (join->stage == FILLING_INNER) {
            if (!fills_inner(plan) || ++join->at >= join->inner.store.count)
                return false;
            if (value_is_true(*match_flag(join)))
                continue;
            row_store_restore(&join->inner.store, join->at);
            execution_clear_rows(node->execution, plan->child->inputs);
        } else if (next_candidate(join)) {
            accessor_spend(node->exec->self, exec_costs(node->exec)->row_scan);
            if (!exec_passes(node->exec, plan->join_filter) || !take_match(join))
                continue;
        } else {
            join->stage = NEEDS_OUTER;
            if (join->matched || !fills_outer(plan))
                continue;
            execution_clear_rows(node->execution, plan->inner->inputs);
        }
        if (exec_passes(node->exec, plan->filter))
            return true;
    }
}

static void begin(PlanState *node)
{
    exec_spend(node->exec, exec_costs(node->exec)->scan_start);
}

static void end(PlanState *node, bool failed)
{
    row_table_end(&((Join *)node)->inner);
    temp_file_close(node->exec, &((Join *)node)->spilled, failed);
}

/* ---- Nested Loop ---- */

static void loop_start(PlanState *node)
{
    ((Join *)node)->stage = NEEDS_OUTER;
    node_rescan_children(node);
}

static bool loop_outer(Join *join)
{
    PlanState *node = &join->node;

    if (!node_next(node->child))
        return false;
    node_rescan(node->inner, node->plan->child->inputs);
    subplans_invalidate(node->execution, node->plan->child->inputs);
    return true;
}

static bool loop_candidate(Join *join)
{
    return node_next(join->node.inner);
}

static bool loop_next(PlanState *node)
{
    return join_next((Join *)node, loop_outer, loop_candidate);
}

const NodeType nested_loop_node = {sizeof(Join), begin, loop_start, loop_next, NULL};

/* ---- Hash Join ---- */

static int64_t power_of_two_above(double count)
{
    int64_t power = 1;
    while ((double)power < count && power < INT32_MAX)
        power *= 2;
    return power;
}

/* ExecChooseHashTableSize, and ExecHashIncreaseNumBatches if the estimate was too low. */
static int64_t batches_for(const Join *join, double rows)
{
    double row_bytes =
        (double)(HASH_TUPLE_HEADER_BYTES + plan_chunk_bytes(join->node.plan->inner) - 8);
    double room = (double)exec_hash_mem(join->node.exec);

    if (rows * row_bytes + 8 * (double)larger(power_of_two_above(rows), FEWEST_BUCKETS) <= room)
        return 1;
    double bucket_bytes = 8 * (double)power_of_two_above(room / (row_bytes + 8));
    return larger(power_of_two_above(rows * row_bytes / (room - bucket_bytes)), 2);
}

/* The rows of all batches but the first are written out, with their hashes, and read back. */
static void spill(Join *join, const Plan *side, int64_t rows)
{
    int64_t bytes = rows * ((int64_t)sizeof(uint32_t) + plan_tuple_bytes(side));
    temp_file_write(join->node.exec, &join->spilled, bytes - bytes / join->batches);
}

/* MultiExecPrivateHash */
static void build(Join *join)
{
    PlanState *node = &join->node;
    const Plan *plan = node->plan;

    row_table_reset(&join->inner, node->execution, plan->inner->inputs, plan->keys.count, 1);
    while (node_next(node->inner)) {
        accessor_spend(node->exec->self, exec_costs(node->exec)->row_scan);
        if (keys_compute(node->exec, &plan->inner_keys, &join->keys) || fills_inner(plan))
            row_table_add(&join->inner, join->keys.items);
    }
    join->built = true;
    join->batches =
        larger(batches_for(join, plan->inner->rows), batches_for(join, join->inner.store.count));
    if (join->batches > 1)
        spill(join, plan->inner, join->inner.store.count);
}

static void hash_start(PlanState *node)
{
    Join *join = (Join *)node;
    InputSet keyed = 0;

    for (int i = 0; i < node->plan->inner_keys.count; i++)
        keyed |= node->plan->inner_keys.items[i]->inputs;
    join->built &= !node_is_stale(node, node->plan->inner) && join->batches == 1 &&
                   !(node->changed & keyed & ~node->plan->inner->inputs);
    for (join->at = 0; join->built && join->at < join->inner.store.count; join->at++)
        *match_flag(join) = value_null();
    if (!join->built)
        join->inner.store.count = 0;
    join->spilled.written_to = join->spilled.read_to = 0;
    loop_start(node);
}

/* Whichever side is cheaper to try is read first, so that if it is empty the other is spared. */
static bool hash_outer(Join *join)
{
    PlanState *node = &join->node;
    const Plan *plan = node->plan;

    if (!join->built && (fills_inner(plan) || (!fills_outer(plan) && plan->child->startup_cost >=
                                                                         plan->inner->total_cost)))
        build(join);
    if ((join->built && join->inner.store.count == 0 && !fills_outer(plan)) ||
        !node_next(node->child)) {
        temp_file_read(node->exec, &join->spilled, join->spilled.written_to);
        return false;
    }
    if (!join->built)
        build(join);
    if (unlikely(join->batches > 1))
        spill(join, plan->child, 1);
    accessor_spend(node->exec->self, exec_costs(node->exec)->row_scan);
    join->ended = !keys_compute(node->exec, &plan->keys, &join->keys);
    return true;
}

static bool hash_candidate(Join *join)
{
    if (join->ended || (join->at = row_table_find(&join->inner, join->keys.items, join->at)) < 0)
        return false;
    row_store_restore(&join->inner.store, join->at);
    return true;
}

static bool hash_next(PlanState *node)
{
    return join_next((Join *)node, hash_outer, hash_candidate);
}

const NodeType hash_join_node = {sizeof(Join), begin, hash_start, hash_next, end};

/* ---- Merge Join ---- */

static void merge_start(PlanState *node)
{
    Join *join = (Join *)node;

    row_table_reset(&join->inner, node->execution, node->plan->inner->inputs,
                    node->plan->keys.count, 1);
    join->group = join->group_end = 0;
    join->inner_ended = false;
    loop_start(node);
}

/* Moves on to the next group of equal inner rows, which stands for mark and restore. */
static void read_group(Join *join)
{
    PlanState *node = &join->node;
    const ExprList *exprs = &node->plan->inner_keys;
    RowStore *store = &join->inner.store;

    if (store->count > join->group_end)
        row_store_restore(store, join->group_end);
    if (!fills_inner(node->plan) && store->count > 0) {
        row_store_move(store, 0, store->count - 1);
        store->count -= join->group_end;
        join->group_end = 0;
    }
    join->group = join->group_end;
    join->group_end = store->count;
    while (!join->inner_ended && !(join->inner_ended = !node_next(node->inner))) {
        accessor_spend(node->exec->self, exec_costs(node->exec)->row_scan);
        Value *keys = row_store_add(store);
        for (int i = 0; i <= exprs->count; i++)
            keys[i] = i < exprs->count ? exec_evaluate(node->exec, exprs->items[i]) : value_null();
        if (keys_compare(row_store_values(store, join->group), keys, exprs->count, NULL))
            return;
        join->group_end++;
    }
}

static bool merge_outer(Join *join)
{
    PlanState *node = &join->node;
    const Plan *plan = node->plan;
    bool has_outer = node_next(node->child);
    int sign = 1;

    if (has_outer && !keys_compute(node->exec, &plan->keys, &join->keys))
        return join->ended = true;
    for (; has_outer || fills_inner(plan); read_group(join)) {
        if (join->group == join->group_end && join->inner_ended) {
            join->ended = true;
            return has_outer && fills_outer(plan);
        }
        if (has_outer && join->group < join->group_end &&
            (sign = keys_compare(row_store_values(&join->inner.store, join->group),
                                 join->keys.items, plan->keys.count, plan->order.items)) >= 0)
            break;
    }
    join->ended = sign != 0;
    return has_outer;
}

static bool merge_candidate(Join *join)
{
    join->at = join->at < 0 ? join->group : join->at + 1;
    if (join->ended || join->at == join->group_end)
        return false;
    row_store_restore(&join->inner.store, join->at);
    return true;
}

static bool merge_next(PlanState *node)
{
    return join_next((Join *)node, merge_outer, merge_candidate);
}

const NodeType merge_join_node = {sizeof(Join), begin, merge_start, merge_next, end};
