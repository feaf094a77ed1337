/* Materialize and Memoize (nodeMaterial.c, nodeMemoize.c), which spare an inner side its rescans.
 */
#include "models/executor/row_store.h"
#include "models/executor/temp_file.h"

typedef struct Material {
    PlanState node;
    RowStore rows;
    int at, end;   /* the stored rows that this scan has yet to return */
    bool complete; /* or else the child has more */
    TempFile spilled;

    /* Memoize. After an entry's keys come its first row and, once it is complete, its end. */
    RowTable entries;
    Keys keys;
    int entry;
} Material;

static bool next_stored(Material *state)
{
    if (state->at == state->end) {
        if (state->complete || (state->complete = !node_next(state->node.child)))
            return false;
        row_store_add(&state->rows);
        state->at = state->end = state->rows.count;
        return true;
    }
    accessor_spend(state->node.exec->self, exec_costs(state->node.exec)->row_scan);
    row_store_restore(&state->rows, state->at++);
    return true;
}

static void end(PlanState *node, bool failed)
{
    Material *state = (Material *)node;

    row_store_end(&state->rows);
    row_table_end(&state->entries);
    temp_file_close(node->exec, &state->spilled, failed);
}

/* ---- Materialize ---- */

static void materialize_start(PlanState *node)
{
    Material *state = (Material *)node;

    if (node_is_stale(node, node->plan->child)) {
        node_rescan_children(node);
        row_store_reset(&state->rows, node->execution, node->plan->child->inputs, 0);
        state->complete = false;
        state->spilled.written_to = 0;
    }
    state->spilled.read_to = state->at = 0;
    state->end = state->rows.count;
}

static bool materialize_next(PlanState *node)
{
    Material *state = (Material *)node;
    bool is_stored = state->at < state->end;
    bool found = next_stored(state);

    if (found)
        tuplestore_pass_row(node->exec, &state->spilled, node->plan, state->rows.count, is_stored);
    return found;
}

const NodeType materialize_node = {sizeof(Material), NULL, materialize_start, materialize_next,
                                   end};

/* ---- Memoize ---- */

static Value *entry_bounds(const Material *state)
{
    return row_store_values(&state->entries.store, state->entry) + state->entries.key_count;
}

/* cache_lookup. A full cache is emptied, where a server drops its least recently used entries. */
static void memoize_start(PlanState *node)
{
    enum { ENTRY_BYTES = 64 };
    Material *state = (Material *)node;
    const Plan *plan = node->plan;
    InputSet unkeyed = plan->child->parameters;

    for (int i = 0; i < plan->keys.count; i++)
        unkeyed &= ~plan->keys.items[i]->inputs;
    if (node->changed == ~(InputSet)0 || (node->changed & unkeyed) ||
        state->rows.count * (plan_chunk_bytes(plan) + 8) +
                (int64_t)state->entries.store.count * ENTRY_BYTES >
            exec_hash_mem(node->exec)) {
        row_store_reset(&state->rows, node->execution, plan->child->inputs, 0);
        row_table_reset(&state->entries, node->execution, 0, plan->keys.count, 2);
    }

    accessor_spend(node->exec->self, exec_costs(node->exec)->row_scan);
    keys_compute(node->exec, &plan->keys, &state->keys);
    state->entry = row_table_find(&state->entries, state->keys.items, -1);
    if (state->entry < 0) {
        state->entry = state->entries.store.count;
        row_table_add(&state->entries, state->keys.items);
    }
    Value *bounds = entry_bounds(state);
    state->complete = bounds[1].kind == VALUE_INT;
    if (!state->complete) {
        node_rescan(node->child, node->changed | plan->child->parameters);
        bounds[0] = value_int(state->rows.count);
    }
    state->at = (int)bounds[0].integer;
    state->end = (int)bounds[state->complete].integer;
}

static bool memoize_next(PlanState *node)
{
    Material *state = (Material *)node;
    bool found = next_stored(state);

    state->complete |= node->plan->inner_unique;
    if (state->complete)
        entry_bounds(state)[1] = value_int(state->end);
    return found;
}

const NodeType memoize_node = {sizeof(Material), NULL, memoize_start, memoize_next, end};
