/* Aggregate without groups (nodeAgg.c): one row, whatever it reads. */
#include "models/executor/node.h"

typedef struct AggregateState {
    PlanState node;
    /* By aggregate: the values that were not null, and their sum, least or greatest. */
    VECTOR(int64_t) counts;
    VECTOR(Value) results;
} AggregateState;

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

static bool next(PlanState *node)
{
    AggregateState *state = (AggregateState *)node;
    ExecState *exec = node->query->exec;
    const Aggregate *aggregates = node->plan->statement->aggregates.items;
    int count = node->plan->statement->aggregates.count;

    if (!node->child)
        return false;
    state->counts.count = state->results.count = 0;
    for (int i = 0; i < count; i++) {
        VECTOR_ADD(exec->self->arena, state->counts) = 0;
        VECTOR_ADD(exec->self->arena, state->results) = value_null();
    }
    int64_t *counts = state->counts.items;
    Value *results = state->results.items;

    /* advance_aggregates */
    while (node_next(node->child)) {
        for (int i = 0; i < count; i++) {
            const Expr *argument = aggregates[i].argument;
            Value value = argument ? exec_evaluate(exec, argument) : value_int(1);
            if (value.kind > VALUE_NULL)
                results[i] = counts[i]++ ? combine(aggregates[i].kind, results[i], value) : value;
        }
    }
    node_end_child(node);

    /* finalize_aggregates */
    for (int i = 0; i < count; i++) {
        if (aggregates[i].kind == AGGREGATE_COUNT)
            results[i] = value_int(counts[i]);
        else if (aggregates[i].kind == AGGREGATE_AVG && counts[i] > 0)
            results[i] = value_double(value_as_double(results[i]) / (double)counts[i]);
    }
    exec->context.aggregates = results;
    return true;
}

const NodeType aggregate_node = {sizeof(AggregateState), node_begin_child, next, NULL};
