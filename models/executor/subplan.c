/* Queries within queries: sublinks (nodeSubplan.c), Subquery Scan, CTE Scan and Recursive Union. */
#include "models/executor/row_store.h"
#include "models/executor/temp_file.h"
#include "models/language/expr_tree.h"

#include <string.h>

struct SubPlanState {
    PlanState *top;
    const Query *query;
    bool done;     /* it has been run to its end, or as far as its result needs */
    bool has_null; /* among the rows of ANY */
    RowTable rows; /* of a CTE, or of ANY */
    Keys keys;     /* its latest row, or a sublink's result */
    Keys sought;
    int round,
        round_end; /* of a recursive CTE: its work table's rows, or -1 before the first step */
    TempFile spilled;
};

void subplans_begin(Execution *execution)
{
    const Statement *statement = execution->plan->statement;
    Arena *arena = execution->exec->self->arena;

    for (int i = 0; i < statement->subqueries.count; i++) {
        if (i == execution->subplans.count)
            VECTOR_ADD(arena, execution->subplans) = ARENA_NEW(arena, SubPlanState);
        SubPlanState *state = execution->subplans.items[execution->subplan_count++];
        state->query = statement->subqueries.items[i];
        state->done = false;
        state->round = state->round_end = -1;
        row_table_reset(&state->rows, execution, 0, state->query->targets.count, 0);
        node_begin(&state->top, execution, execution->plan->subplans[i]);
    }
}

void subplans_invalidate(Execution *execution, InputSet changed)
{
    for (int i = 0; i < execution->subplan_count; i++)
        execution->subplans.items[i]->done &=
            !(execution->subplans.items[i]->query->outer & changed);
}

void subplans_end(Execution *execution, bool failed)
{
    while (execution->subplan_count > 0) {
        SubPlanState *state = execution->subplans.items[--execution->subplan_count];
        node_end(state->top, failed);
        row_table_end(&state->rows);
        temp_file_close(execution->exec, &state->spilled, failed);
    }
}

/* ---- Sublinks ---- */

static void restart(const SubPlanState *state)
{
    node_rescan(state->top, state->query->outer);
    subplans_invalidate(state->top->execution, state->query->outer);
}

/* True, false or null. Several columns are only ever compared for equality. */
static Value compare_row(ExprOp op, const Keys *sought, const Value *row)
{
    Value result = value_bool(true);

    for (int i = 0; i < sought->count; i++) {
        if (sought->items[i].kind <= VALUE_NULL || row[i].kind <= VALUE_NULL)
            result = value_null();
        else if (!expr_comparison_holds(op, value_compare(sought->items[i], row[i])))
            return value_bool(false);
    }
    return result;
}

/* ExecHashSubPlan, and ExecScanSubPlan for ANY. */
static Value evaluate_any(ExecState *exec, const Expr *expr, SubPlanState *state)
{
    const SubLink *link = expr->prepared;
    const Query *query = link->query;
    RowTable *rows = &state->rows;
    bool known =
        keys_compute(exec, &(ExprList){expr->arguments, expr->argument_count, 0}, &state->sought);
    Value result = value_bool(false);

    if (query->correlated || !state->done) {
        restart(state);
        row_table_reset(rows, state->top->execution, 0, query->targets.count, 0);
        state->has_null = false;
        while (node_next(state->top)) {
            state->has_null |= !keys_compute(exec, &query->targets, &state->keys);
            if (query->correlated &&
                value_is_true(compare_row(link->comparison, &state->sought, state->keys.items)))
                return value_bool(true);
            accessor_spend(exec->self, exec_costs(exec)->row_scan);
            if (row_table_find(rows, state->keys.items, -1) < 0)
                row_table_add(rows, state->keys.items);
        }
        state->done = true;
    }

    accessor_spend(exec->self, exec_costs(exec)->row_scan);
    if (link->comparison == SQL_EQUAL && known) {
        bool found = row_table_find(rows, state->sought.items, -1) >= 0;
        if (found || !state->has_null)
            return value_bool(found);
    }
    for (int i = 0; i < rows->store.count && !value_is_true(result); i++) {
        Value test =
            compare_row(link->comparison, &state->sought, row_store_values(&rows->store, i));
        result = test.kind == VALUE_NULL || test.integer ? test : result;
    }
    return result;
}

Value subplan_evaluate(ExecState *exec, const Expr *expr)
{
    const SubLink *link = expr->prepared;
    SubPlanState *state = exec->running->subplans.items[link->query->number];

    if (link->kind == SUBLINK_ANY)
        return evaluate_any(exec, expr, state);
    if (link->column > 0 || (state->done && !link->query->correlated))
        return state->keys.items[link->column];

    restart(state);
    VECTOR_RESERVE(exec->self->arena, state->keys, link->query->targets.count + 1);
    Value *row = state->keys.items;
    for (int i = 0; i < link->query->targets.count; i++)
        row[i] = value_null();
    if (link->kind == SUBLINK_EXISTS)
        row[0] = value_bool(node_next(state->top));
    for (int64_t rows = 0; link->kind != SUBLINK_EXISTS && node_next(state->top); rows++) {
        if (rows > 0 && link->kind == SUBLINK_SCALAR)
            exec_fail(exec, "more than one row returned by a subquery used as an expression; "
                            "narrow it, or add LIMIT 1");
        exec_project(exec, link->query, row);
    }
    state->done = true;
    return row[0];
}

/* ---- Subquery Scan ---- */

static void subquery_scan_start(PlanState *node)
{
    node->child->bound = node->plan->filter ? 0 : node->bound;
    node_rescan_children(node);
}

static bool subquery_scan_next(PlanState *node)
{
    while (node_next(node->child)) {
        exec_project(node->exec, node->plan->query, slot_fields(node->slot));
        if (node_accept_fields(node))
            return true;
    }
    return false;
}

const NodeType subquery_scan_node = {sizeof(PlanState), NULL, subquery_scan_start,
                                     subquery_scan_next, NULL};

/* ---- CTE Scan ---- */

typedef struct CteScan {
    PlanState node;
    SubPlanState *source;
    int taken;
} CteScan;

/* ExecRecursiveUnion: the rows that a round adds are the work table of the next. */
static const SubPlanState *next_recursively(SubPlanState *state)
{
    const SubPlanState *step = state->top->execution->subplans.items[state->query->step->number];

    if (state->round < 0 && node_next(state->top))
        return state;
    while (state->round < 0 || !node_next(step->top)) {
        state->round = (int)larger(state->round_end, 0);
        state->round_end = state->rows.store.count;
        if (state->round == state->round_end)
            return NULL;
        restart(step);
    }
    return step;
}

/* A CTE is run only as far as some scan of it has come. Its scans share the rows. */
static bool pull_common_row(SubPlanState *state)
{
    ExecState *exec = state->top->exec;
    const Query *query = state->query;

    VECTOR_RESERVE(exec->self->arena, state->keys, query->targets.count + 1);
    while (!state->done) {
        const SubPlanState *source = query->step             ? next_recursively(state)
                                     : node_next(state->top) ? state
                                                             : NULL;
        if ((state->done = !source))
            break;
        exec_project(exec, source->query, state->keys.items);
        if (!query->step_is_distinct)
            memcpy(row_store_add(&state->rows.store), state->keys.items,
                   query->targets.count * sizeof(Value));
        else if (row_table_find(&state->rows, state->keys.items, -1) < 0)
            row_table_add(&state->rows, state->keys.items);
        else
            continue;
        tuplestore_pass_row(exec, &state->spilled, state->top->plan, state->rows.store.count,
                            false);
        return true;
    }
    return false;
}

/* ExecPostprocessPlan */
void subplans_finish(Execution *execution)
{
    for (int i = execution->subplan_count - 1; i >= 0; i--) {
        SubPlanState *state = execution->subplans.items[i];
        while (state->query->kind != QUERY_SELECT && pull_common_row(state))
            state->rows.store.count--;
    }
}

static void cte_scan_start(PlanState *node)
{
    CteScan *scan = (CteScan *)node;
    const RangeEntry *entry = node->slot->entry;

    scan->source = node->execution->subplans.items[entry->queries.items[0]->number];
    scan->taken = entry->is_work_table ? scan->source->round : 0;
}

static bool cte_scan_next(PlanState *node)
{
    const RangeEntry *entry = node->slot->entry;
    SubPlanState *state = ((CteScan *)node)->source;
    const RowStore *rows = &state->rows.store;

    for (int *taken = &((CteScan *)node)->taken;;) {
        if (entry->is_work_table && *taken == state->round_end)
            return false;
        if (*taken < rows->count) {
            state->spilled.read_to = *taken * plan_taped_bytes(state->top->plan);
            tuplestore_pass_row(node->exec, &state->spilled, state->top->plan, rows->count, true);
        } else if (!pull_common_row(state)) {
            return false;
        }
        const Value *row = row_store_values(rows, (*taken)++);
        for (int i = 0; i < entry->field_count; i++)
            slot_fields(node->slot)[i] = row[i];
        if (node_accept_fields(node))
            return true;
    }
}

const NodeType cte_scan_node = {sizeof(CteScan), NULL, cte_scan_start, cte_scan_next, NULL};
