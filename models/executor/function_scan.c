/* Function Scan of generate_series, Values Scan, and Result. */
#include "models/executor/node.h"

typedef struct FunctionScan {
    PlanState node;
    Series series;
} FunctionScan;

Series series_begin(ExecState *exec, const SeriesBounds *bounds)
{
    if (!bounds->first)
        return (Series){.step = 1};

    Value first = exec_evaluate(exec, bounds->first);
    Value last = exec_evaluate(exec, bounds->last);
    Value step = exec_evaluate(exec, bounds->step);
    if (first.kind == VALUE_NULL || last.kind == VALUE_NULL || step.kind == VALUE_NULL)
        return (Series){.ended = true};
    if (first.kind != VALUE_INT || last.kind != VALUE_INT || step.kind != VALUE_INT ||
        !step.integer)
        exec_fail(exec,
                  "generate_series needs whole numbers, and a step that is not 0; correct them");
    return (Series){0, first.integer, last.integer, step.integer, false};
}

bool series_advance(Series *series)
{
    if (series->ended ||
        (series->step > 0 ? series->next > series->last : series->next < series->last))
        return false;
    series->value = series->next;
    series->ended = __builtin_add_overflow(series->next, series->step, &series->next);
    return true;
}

static void function_scan_start(PlanState *node)
{
    ((FunctionScan *)node)->series = series_begin(node->exec, &node->slot->entry->series);
}

static bool function_scan_next(PlanState *node)
{
    Series *series = &((FunctionScan *)node)->series;

    while (series_advance(series)) {
        *slot_fields(node->slot) = value_int(series->value);
        if (node_accept_fields(node))
            return true;
    }
    return false;
}

const NodeType function_scan_node = {sizeof(FunctionScan), NULL, function_scan_start,
                                     function_scan_next, NULL};

/* ---- Values Scan ---- */

typedef struct ValuesScan {
    PlanState node;
    int taken;
} ValuesScan;

static void values_scan_start(PlanState *node)
{
    ((ValuesScan *)node)->taken = 0;
}

static bool values_scan_next(PlanState *node)
{
    const RangeEntry *entry = node->slot->entry;

    for (int *taken = &((ValuesScan *)node)->taken; *taken < entry->rows.count;) {
        const Expr *const *row = entry->rows.items[(*taken)++];
        for (int i = 0; i < entry->field_count; i++)
            slot_fields(node->slot)[i] = exec_evaluate(node->exec, row[i]);
        if (node_accept_fields(node))
            return true;
    }
    return false;
}

const NodeType values_scan_node = {sizeof(ValuesScan), NULL, values_scan_start, values_scan_next,
                                   NULL};

/* ---- Result ---- */

typedef struct Result {
    PlanState node;
    bool ended;
} Result;

static void result_start(PlanState *node)
{
    ((Result *)node)->ended = !exec_passes(node->exec, node->plan->filter);
    node_rescan_children(node);
}

static bool result_next(PlanState *node)
{
    Result *result = (Result *)node;

    if (result->ended)
        return false;
    result->ended = !node->child;
    accessor_spend(node->exec->self, exec_costs(node->exec)->row_scan);
    return !node->child || node_next(node->child);
}

const NodeType result_node = {sizeof(Result), NULL, result_start, result_next, NULL};
