/* Aggregate, GroupAggregate and HashAggregate (nodeAgg.c), and Unique (nodeUnique.c). */
#include "models/executor/row_store.h"
#include "models/executor/temp_file.h"

enum { HASH_ENTRY_BYTES = 24, TRANSITION_BYTES = 16 };

/*
 * A group is its first row, with its keys, and then for each aggregate the count of the values that
 * were not null and their sum, least or greatest.
 */
typedef struct Groups {
    PlanState node;
    RowTable groups;
    RowTable seen; /* by aggregates with DISTINCT: the group, the aggregate and the value */
    Keys keys;
    int aggregate_count;
    int taken;
    bool ended;
    TempFile spilled;
} Groups;

static Value combine(AggregateKind kind, Value so_far, Value value)
{
    int64_t sum;

    if (kind == AGGREGATE_MIN || kind == AGGREGATE_MAX) {
        bool whole = value.kind != VALUE_DOUBLE && so_far.kind != VALUE_DOUBLE;
        bool less = whole ? value.integer < so_far.integer
                          : value_as_double(value) < value_as_double(so_far);
        return less == (kind == AGGREGATE_MIN) ? value : so_far;
    }
    if (value.kind == VALUE_INT && so_far.kind == VALUE_INT &&
        !__builtin_add_overflow(so_far.integer, value.integer, &sum))
        return value_int(sum);
    return value_double(value_as_double(so_far) + value_as_double(value));
}

static void reset(Groups *state)
{
    PlanState *node = &state->node;
    const Plan *plan = node->plan;

    state->aggregate_count = plan->query ? plan->query->aggregates.count : 0;
    row_table_reset(&state->groups, node->execution, plan->child->inputs, plan->keys.count,
                    2 * state->aggregate_count);
    state->seen.store.count = 0;
}

static bool is_repeated(Groups *state, int group, int aggregate, Value value)
{
    Value keys[] = {value_int(group), value_int(aggregate), value};

    if (state->seen.store.count == 0)
        row_table_reset(&state->seen, state->node.execution, 0, LENGTH_OF(keys), 0);
    if (row_table_find(&state->seen, keys, -1) >= 0)
        return true;
    row_table_add(&state->seen, keys);
    return false;
}

/* advance_aggregates */
static void advance(Groups *state, int group)
{
    ExecState *exec = state->node.exec;
    Value *so_far = row_store_values(&state->groups.store, group) + state->groups.key_count;

    for (int i = 0; i < state->aggregate_count; i++, so_far += 2) {
        const Aggregate *aggregate = &state->node.plan->query->aggregates.items[i];
        if (aggregate->sorts)
            accessor_spend(exec->self, exec_costs(exec)->row_sort);
        if (!aggregate->computed)
            continue;
        Value value = aggregate->argument ? exec_evaluate(exec, aggregate->argument) : value_int(1);
        if (value.kind > VALUE_NULL &&
            !(aggregate->distinct && is_repeated(state, group, i, value)))
            so_far[1] = so_far[0].integer++ ? combine(aggregate->kind, so_far[1], value) : value;
    }
}

/* finalize_aggregates. Makes the group the current row, and tests HAVING. */
static bool finish(Groups *state, int group)
{
    const Plan *plan = state->node.plan;
    const Value *so_far = row_store_values(&state->groups.store, group) + state->groups.key_count;

    row_store_restore(&state->groups.store, group);
    for (int i = 0; i < state->aggregate_count; i++, so_far += 2) {
        Slot *slot = &state->node.execution->slots[plan->query->aggregates_input];
        AggregateKind kind = plan->query->aggregates.items[i].kind;
        int64_t count = so_far[0].integer;
        slot_fields(slot)[i] = kind == AGGREGATE_COUNT ? value_int(count)
                               : kind == AGGREGATE_AVG && count > 0
                                   ? value_double(value_as_double(so_far[1]) / (double)count)
                                   : so_far[1];
        *slot->row = slot->values;
    }
    return exec_passes(state->node.exec, plan->filter);
}

static void end(PlanState *node, bool failed)
{
    Groups *state = (Groups *)node;

    row_table_end(&state->groups);
    row_table_end(&state->seen);
    temp_file_close(node->exec, &state->spilled, failed);
}

/* ---- Of sorted rows ---- */

static void sorted_start(PlanState *node)
{
    Groups *state = (Groups *)node;

    node_rescan_children(node);
    reset(state);
    state->ended = false;
}

/* Pulls a row, and tells whether it is the first of a group. */
static bool pull_sorted(Groups *state, bool *differs)
{
    const RowStore *store = &state->groups.store;

    if ((state->ended = !node_next(state->node.child)))
        return false;
    keys_compute(state->node.exec, &state->node.plan->keys, &state->keys);
    *differs = store->count == 0 ||
               keys_compare(row_store_values(store, 0), state->keys.items, state->keys.count, NULL);
    return true;
}

/* agg_retrieve_direct. The row that ends a group is kept as the next one's first. */
static bool sorted_next(PlanState *node)
{
    Groups *state = (Groups *)node;
    RowStore *store = &state->groups.store;

    while (!state->ended) {
        if (store->count > 0) {
            row_store_restore(store, 1);
            reset(state);
            row_table_add(&state->groups, state->keys.items);
            advance(state, 0);
        }
        for (bool differs; store->count < 2 && pull_sorted(state, &differs);) {
            if (differs)
                row_table_add(&state->groups, state->keys.items);
            if (store->count == 1)
                advance(state, 0);
        }
        if (store->count == 0 && node->plan->keys.count == 0) {
            execution_clear_rows(node->execution, store->inputs);
            row_table_add(&state->groups, NULL);
        }
        if (store->count > 0 && finish(state, 0))
            return true;
    }
    return false;
}

const NodeType aggregate_node = {sizeof(Groups), NULL, sorted_start, sorted_next, end};

static bool unique_next(PlanState *node)
{
    Groups *state = (Groups *)node;

    for (bool differs; pull_sorted(state, &differs);) {
        if (!differs)
            continue;
        row_table_reset(&state->groups, node->execution, 0, state->keys.count, 0);
        row_table_add(&state->groups, state->keys.items);
        return true;
    }
    return false;
}

const NodeType unique_node = {sizeof(Groups), NULL, sorted_start, unique_next, end};

/* ---- Hashed ---- */

/* agg_fill_hash_table. Once memory is full, the rows of any new group wait in a temporary file. */
static void hashed_start(PlanState *node)
{
    Groups *state = (Groups *)node;
    ExecState *exec = node->exec;

    state->taken = 0;
    if (!node_is_stale(node, node->plan) && state->spilled.written_to == 0)
        return;
    node_rescan_children(node);
    reset(state);
    state->spilled.written_to = state->spilled.read_to = 0;

    int64_t most_groups =
        exec_hash_mem(exec) / (HASH_ENTRY_BYTES + plan_chunk_bytes(node->plan->child) +
                               TRANSITION_BYTES * state->aggregate_count);
    while (node_next(node->child)) {
        if (!node->plan->child->partial)
            accessor_spend(exec->self, exec_costs(exec)->row_scan);
        keys_compute(exec, &node->plan->keys, &state->keys);
        int group = row_table_find(&state->groups, state->keys.items, -1);
        if (group < 0) {
            group = state->groups.store.count;
            row_table_add(&state->groups, state->keys.items);
        }
        if (unlikely(group >= most_groups))
            temp_file_write(exec, &state->spilled,
                            sizeof(uint32_t) + plan_tuple_bytes(node->plan->child));
        advance(state, group);
    }
    temp_file_read(exec, &state->spilled, state->spilled.written_to);
}

static bool hashed_next(PlanState *node)
{
    Groups *state = (Groups *)node;

    while (state->taken < state->groups.store.count)
        if (finish(state, state->taken++))
            return true;
    return false;
}

const NodeType hash_aggregate_node = {sizeof(Groups), NULL, hashed_start, hashed_next, end};
