/* Aggregate, GroupAggregate and HashAggregate (nodeAgg.c), Unique and WindowAgg. */
#include "models/executor/row_store.h"
#include "models/executor/temp_file.h"

enum {
    HASH_ENTRY_BYTES = 56, /* in a table that is half full, and the header of its transitions */
    TRANSITION_BYTES = 16,
    SORTED_DATUM_BYTES = 24, /* in memory */
    TAPED_DATUM_BYTES = 12,
};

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
    int64_t sorted; /* the values of the current group that DISTINCT or ORDER BY has to sort */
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

/* `so_far` is the count and the result. */
static void accumulate(AggregateKind kind, Value *so_far, Value value)
{
    so_far[1] = so_far[0].integer++ ? combine(kind, so_far[1], value) : value;
}

static Value final_value(AggregateKind kind, const Value *so_far)
{
    if (kind == AGGREGATE_AVG && so_far[0].integer > 0)
        return value_double(value_as_double(so_far[1]) / (double)so_far[0].integer);
    return kind == AGGREGATE_COUNT ? value_int(so_far[0].integer) : so_far[1];
}

static Value argument_of(ExecState *exec, const Aggregate *aggregate)
{
    if (!aggregate->computed)
        return value_null();
    return aggregate->argument ? exec_evaluate(exec, aggregate->argument) : value_int(1);
}

static void reset(Groups *state)
{
    PlanState *node = &state->node;
    const Plan *plan = node->plan;

    state->aggregate_count = plan->query ? plan->query->aggregates.count : 0;
    row_table_reset(&state->groups, node->execution, plan->child->inputs, plan->keys.count,
                    2 * state->aggregate_count);
    state->sorted = state->seen.store.count = 0;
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
        state->sorted += aggregate->sorts;
        Value value = argument_of(exec, aggregate);
        if (value.kind > VALUE_NULL &&
            !(aggregate->distinct && is_repeated(state, group, i, value)))
            accumulate(aggregate->kind, so_far, value);
    }
}

/* process_ordered_aggregate_single */
static void sort_arguments(Groups *state)
{
    ExecState *exec = state->node.exec;

    accessor_spend(exec->self, (double)state->sorted * exec_costs(exec)->row_sort);
    if (state->sorted * SORTED_DATUM_BYTES > exec_work_mem(exec)) {
        state->spilled.written_to = state->spilled.read_to = 0;
        temp_file_write(exec, &state->spilled, state->sorted * TAPED_DATUM_BYTES);
        temp_file_read(exec, &state->spilled, state->spilled.written_to);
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
        slot_fields(slot)[i] = final_value(plan->query->aggregates.items[i].kind, so_far);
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
        if (state->sorted > 0)
            sort_arguments(state);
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

/* ---- WindowAgg ---- */

typedef struct Windowing {
    PlanState node;
    RowStore peers; /* rows that are equal in every key; and after them the next row, if any */
    int peer_count, taken;
    int64_t row_number, rank, dense_rank;
    Keys so_far; /* two for each call */
    bool ended;
    TempFile spilled;
} Windowing;

static void window_start(PlanState *node)
{
    Windowing *state = (Windowing *)node;
    const WindowClause *window = node->plan->window;

    node_rescan_children(node);
    row_store_reset(&state->peers, node->execution, node->plan->child->inputs, window->order.count);
    VECTOR_RESERVE(node->exec->self->arena, state->so_far, 2 * window->calls.count);
    state->peer_count = state->taken = 0;
    state->ended = false;
}

static bool pull_peer(Windowing *state)
{
    PlanState *node = &state->node;
    const SortKeys *order = &node->plan->window->order;

    if (state->ended || (state->ended = !node_next(node->child)))
        return false;
    accessor_spend(node->exec->self, exec_costs(node->exec)->row_scan);
    Value *keys = row_store_add(&state->peers);
    for (int i = 0; i < order->count; i++)
        keys[i] = exec_evaluate(node->exec, order->items[i].expr);
    return true;
}

/* eval_windowaggregates: the frame grows by the next row and its peers. */
static bool read_peers(Windowing *state)
{
    PlanState *node = &state->node;
    const WindowClause *window = node->plan->window;
    RowStore *peers = &state->peers;
    bool is_first = peers->count == 0;

    if (peers->count == state->peer_count && !pull_peer(state))
        return false;
    if (is_first ||
        keys_compare(row_store_values(peers, 0), row_store_values(peers, state->peer_count),
                     window->partition_keys, NULL)) {
        state->row_number = state->dense_rank = state->spilled.written_to = 0;
        for (int i = 0; i < 2 * window->calls.count; i++)
            state->so_far.items[i] = value_null();
    }
    row_store_move(peers, 0, state->peer_count);
    row_store_restore(peers, 0);
    peers->count = 1;
    state->rank = state->row_number + 1;
    state->dense_rank++;
    state->peer_count = state->taken = 0;
    do {
        for (int i = 0; i < window->calls.count; i++) {
            Value value = argument_of(node->exec, &window->calls.items[i]);
            if (value.kind > VALUE_NULL)
                accumulate(window->calls.items[i].kind, &state->so_far.items[2 * i], value);
        }
        tuplestore_pass_row(node->exec, &state->spilled, node->plan->child, ++state->peer_count,
                            false);
    } while (pull_peer(state) &&
             !keys_compare(row_store_values(peers, 0), row_store_values(peers, state->peer_count),
                           window->order.count, NULL));
    state->spilled.read_to = 0;
    return true;
}

static bool window_next(PlanState *node)
{
    Windowing *state = (Windowing *)node;
    const WindowClause *window = node->plan->window;
    Slot *slot = &node->execution->slots[window->input];

    if (state->taken == state->peer_count && !read_peers(state))
        return false;
    tuplestore_pass_row(node->exec, &state->spilled, node->plan->child, state->peer_count, true);
    row_store_restore(&state->peers, state->taken++);
    state->row_number++;
    for (int i = 0; i < window->calls.count; i++) {
        AggregateKind kind = window->calls.items[i].kind;
        slot_fields(slot)[i] = kind == WINDOW_ROW_NUMBER ? value_int(state->row_number)
                               : kind == WINDOW_RANK     ? value_int(state->rank)
                               : kind == WINDOW_DENSE_RANK
                                   ? value_int(state->dense_rank)
                                   : final_value(kind, &state->so_far.items[2 * i]);
    }
    *slot->row = slot->values;
    return true;
}

static void window_end(PlanState *node, bool failed)
{
    row_store_end(&((Windowing *)node)->peers);
    temp_file_close(node->exec, &((Windowing *)node)->spilled, failed);
}

const NodeType window_node = {sizeof(Windowing), NULL, window_start, window_next, window_end};
