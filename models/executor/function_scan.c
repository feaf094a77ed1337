/* Function Scan of generate_series, which also stands for the Result of a SELECT without FROM. */
#include "models/executor/node.h"

typedef struct FunctionScan {
    PlanState node;
    Series series;
} FunctionScan;

Series series_begin(ExecState *exec, const Statement *statement)
{
    if (!statement->series_first)
        return (Series){.step = 1};

    Value first = exec_evaluate(exec, statement->series_first);
    Value last = exec_evaluate(exec, statement->series_last);
    Value step = exec_evaluate(exec, statement->series_step);
    if (first.kind == VALUE_NULL || last.kind == VALUE_NULL || step.kind == VALUE_NULL)
        return (Series){.ended = true};
    if (first.kind != VALUE_INT || last.kind != VALUE_INT || step.kind != VALUE_INT ||
        !step.integer)
        exec_fail(exec,
                  "generate_series needs whole numbers, and a step that is not 0; correct them");
    return (Series){first.integer, last.integer, step.integer, false};
}

bool series_advance(ExecState *exec, Series *series)
{
    if (series->ended ||
        (series->step > 0 ? series->next > series->last : series->next < series->last))
        return false;
    exec->context.series = series->next;
    series->ended = __builtin_add_overflow(series->next, series->step, &series->next);
    return true;
}

static void begin(PlanState *node)
{
    ((FunctionScan *)node)->series = series_begin(node->query->exec, node->plan->statement);
}

static bool next(PlanState *node)
{
    ExecState *exec = node->query->exec;

    while (series_advance(exec, &((FunctionScan *)node)->series)) {
        accessor_spend(exec->self, exec_costs(exec)->row_scan);
        if (query_row_passes(node->query, node->plan->filter, NULL))
            return true;
    }
    return false;
}

const NodeType function_scan_node = {sizeof(FunctionScan), begin, next, NULL};
