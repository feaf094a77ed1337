#include "models/executor/node.h"

#include "models/access/toast/toast.h"
#include "models/language/toast_layout.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const NodeType *const node_types[PLAN_KINDS] = {
    [PLAN_SEQ_SCAN] = &seq_scan_node,
    [PLAN_INDEX_SCAN] = &index_scan_node,
    [PLAN_BITMAP_HEAP_SCAN] = &bitmap_heap_scan_node,
    [PLAN_BITMAP_INDEX_SCAN] = &bitmap_index_scan_node,
    [PLAN_BITMAP_AND] = &bitmap_combination_node,
    [PLAN_BITMAP_OR] = &bitmap_combination_node,
    [PLAN_GATHER] = &gather_node,
    [PLAN_FUNCTION_SCAN] = &function_scan_node,
    [PLAN_VALUES_SCAN] = &values_scan_node,
    [PLAN_SUBQUERY_SCAN] = &subquery_scan_node,
    [PLAN_CTE_SCAN] = &cte_scan_node,
    [PLAN_RESULT] = &result_node,
    [PLAN_APPEND] = &append_node,
    [PLAN_PARTITION_APPEND] = &partition_append_node,
    [PLAN_NESTED_LOOP] = &nested_loop_node,
    [PLAN_HASH_JOIN] = &hash_join_node,
    [PLAN_MERGE_JOIN] = &merge_join_node,
    [PLAN_MATERIALIZE] = &materialize_node,
    [PLAN_MEMOIZE] = &memoize_node,
    [PLAN_SORT] = &sort_node,
    [PLAN_AGGREGATE] = &aggregate_node,
    [PLAN_HASH_AGGREGATE] = &hash_aggregate_node,
    [PLAN_WINDOW] = &window_node,
    [PLAN_UNIQUE] = &unique_node,
    [PLAN_LOCK_ROWS] = &lock_rows_node,
    [PLAN_LIMIT] = &limit_node,
    [PLAN_INSERT] = &insert_node,
    [PLAN_COPY] = &copy_node,
    [PLAN_MODIFY_TABLE] = &modify_table_node,
};

/* ---- Nodes ---- */

static bool start_and_next(PlanState *node)
{
    if (node->type->start)
        node->type->start(node);
    node->changed = 0;
    node->next = node->type->next;
    return node->next(node);
}

static NodeCounts buffers_so_far(const ExecState *exec)
{
    const BufferUser *user = &exec->self->buffers;
    return (NodeCounts){
        .hits = user->hits, user->misses, user->dirtied, exec->temp_read, exec->temp_written};
}

/* Other sessions share the counts, and a step may never end, so it is added only afterwards. */
static void add_buffers(NodeCounts *counts, const ExecState *exec, const NodeCounts *before)
{
    NodeCounts now = buffers_so_far(exec);

    counts->hits += now.hits - before->hits;
    counts->reads += now.reads - before->reads;
    counts->dirtied += now.dirtied - before->dirtied;
    counts->temp_read += now.temp_read - before->temp_read;
    counts->temp_written += now.temp_written - before->temp_written;
}

/* ExecProcNodeInstr */
static bool next_counted(PlanState *node)
{
    NodeCounts *counts = &node->execution->counts[node->plan->number];
    bool starts = node->next != next_counted;

    NodeCounts before = buffers_so_far(node->exec);
    bool found = starts ? start_and_next(node) : node->type->next(node);
    add_buffers(counts, node->exec, &before);
    node->next = next_counted;
    counts->loops += starts;
    counts->rows += found;
    return found;
}

static bool first_next(PlanState *node)
{
    return unlikely(node->execution->counts) ? next_counted(node) : start_and_next(node);
}

/* The node is put in its place first, so that a failure while it begins finds it. */
void node_begin(PlanState **place, Execution *execution, const Plan *plan)
{
    ExecState *exec = execution->exec;
    const NodeType *type = node_types[plan->kind];
    PlanState *node = exec->spare[plan->kind];

    if (likely(node))
        exec->spare[plan->kind] = node->sibling;
    else
        node = arena_alloc(exec->self->arena, type->state_bytes);
    *node = (PlanState){first_next,
                        type,
                        plan,
                        exec,
                        execution,
                        &execution->slots[plan->input],
                        .changed = ~(InputSet)0,
                        .kind = plan->kind};
    *place = node;

    if (plan->child)
        node_begin(&node->child, execution, plan->child);
    if (plan->inner)
        node_begin(&node->inner, execution, plan->inner);
    place = &node->child;
    /* An Append of partitions begins only those that its pruning leaves. */
    for (int i = 0; plan->kind != PLAN_PARTITION_APPEND && i < plan->members.count;
         i++, place = &(*place)->sibling)
        node_begin(place, execution, plan->members.items[i]);
    if (type->begin)
        type->begin(node);
}

/* After a failure the plan may be gone with its stack. */
void node_end(PlanState *node, bool failed)
{
    for (PlanState *sibling; node; node = sibling) {
        if (node->type->end)
            node->type->end(node, failed);
        if (node->child)
            node_end(node->child, failed);
        if (node->inner)
            node_end(node->inner, failed);
        sibling = node->sibling;
        node->sibling = node->exec->spare[node->kind];
        node->exec->spare[node->kind] = node;
    }
}

void node_rescan(PlanState *node, InputSet changed)
{
    node->changed |= changed;
    node->next = first_next;
}

void node_rescan_children(PlanState *node)
{
    for (PlanState *child = node->child; child; child = child->sibling)
        node_rescan(child, node->changed);
    if (node->inner)
        node_rescan(node->inner, node->changed);
}

/* ---- Executions ---- */

/* pg_detoast_datum, for a column that may be out of line. */
static void fetch_value(ExecState *exec, const Expr *column)
{
    const int64_t *row = exec->context.rows[column->input];
    OpenTable *open = exec->running ? exec->running->slots[column->input].open : NULL;
    if (!row || !open)
        return;

    int64_t word = row[open->table->definition->columns.items[column->column].toast_at];
    if (toast_word_chunk(word))
        toast_read_value(exec->self, open, word);
}

Value exec_call(const Expr *expr, ExprContext *context)
{
    ExecState *exec = CONTAINER_OF(context, ExecState, context);

    if (expr->op == EXPR_SUBLINK)
        return subplan_evaluate(exec, expr);
    if (expr->op == EXPR_ROUTINE)
        return exec->call_routine(exec, expr);
    fetch_value(exec, expr);
    return value_null();
}

Execution *execution_begin(ExecState *exec, const Plan *plan, OpenTable *const *tables)
{
    const Statement *statement = plan->statement;
    Arena *arena = exec->self->arena;
    Execution *execution = exec->spare_executions;

    if (likely(execution))
        exec->spare_executions = execution->outer;
    else
        execution = ARENA_NEW(arena, Execution);
    execution->exec = exec;
    execution->plan = plan;
    execution->top = NULL;
    execution->outer = exec->running;
    execution->outer_rows = exec->context.rows;
    ExplainLog *log = exec->relations.catalog->explain;
    execution->counts = unlikely(log && plan->summary) ? explain_execution(log, plan) : NULL;
    exec->running = execution;
    exec->context.rows = execution->rows;

    for (int i = 0; i < statement->inputs.count; i++) {
        const RangeEntry *entry = statement->inputs.items[i];
        Slot *slot = &execution->slots[i];
        int words = entry->definition ? entry->definition->kept_count
                                      : entry->field_count * (int)(sizeof(Value) / sizeof(int64_t));
        if (unlikely(words >= slot->room))
            slot->values = arena_grow(arena, slot->values, &slot->room, words + 1, sizeof(int64_t));
        slot->exec = exec;
        slot->entry = entry;
        slot->row = &execution->rows[i];
        slot->open = entry->kind == RANGE_TABLE ? tables[i] : NULL;
        *slot->row = NULL;
    }
    if (statement->subqueries.count > 0)
        subplans_begin(execution);
    node_begin(&execution->top, execution, plan);
    return execution;
}

static void end_innermost(ExecState *exec, bool failed)
{
    Execution *execution = exec->running;

    node_end(execution->top, failed);
    if (execution->subplan_count > 0)
        subplans_end(execution, failed);
    exec->running = execution->outer;
    exec->context.rows = execution->outer_rows;
    execution->outer = exec->spare_executions;
    exec->spare_executions = execution;
}

void execution_end(Execution *execution)
{
    if (execution->subplan_count > 0)
        subplans_finish(execution);
    end_innermost(execution->exec, false);
}

void exec_abandon(ExecState *exec, const Execution *kept)
{
    while (exec->running != kept)
        end_innermost(exec, true);
    if (!kept)
        exec->queued.count = exec->handlers = exec->atomic_calls = exec->leaves_triggers = 0;
}

ExecMark exec_mark(ExecState *exec)
{
    return (ExecMark){exec->running,       exec->context.rows,
                      exec->variables,     *snapshot_active(exec->self->xact),
                      exec->self->command, exec->handlers,
                      exec->atomic_calls,  exec->queued.count};
}

void exec_resume(ExecState *exec, const ExecMark *mark, bool with_snapshot)
{
    while (exec->running != mark->running)
        end_innermost(exec, true);
    exec->context.rows = mark->rows;
    exec->context.variables = exec->variables = mark->variables;
    exec->atomic_calls = mark->atomic_calls;
    exec->leaves_triggers = false;
    if (with_snapshot) {
        *snapshot_active(exec->self->xact) = mark->snapshot;
        exec->self->command = mark->command;
    }
}

void exec_throw(ExecState *exec, const char *sqlstate)
{
    if (exec->context.error->kind != ERROR_NONE && (exec->handlers == 0 || !sqlstate))
        engine_stop(&exec->self->proc.task.process);
    accessor_throw(exec->self, sqlstate);
}

void exec_raise(ExecState *exec, const char *sqlstate, const char *format, ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_input(exec->context.error, exec->self->proc.place, "%s", text);
    exec_throw(exec, sqlstate);
}

void exec_take_snapshot(ExecState *exec)
{
    Accessor *self = exec->self;

    self->command = ++exec->commands;
    if (!exec->has_snapshot)
        self->repeatable = exec->settings[SESSION_ISOLATION] == ISOLATION_REPEATABLE_READ;
    if (!exec->has_snapshot || !self->repeatable)
        snapshot_take(self->xact);
    exec->has_snapshot = true;
}

int64_t exec_run(ExecState *exec, const Plan *plan, OpenTable *const *tables, Receiver *receiver)
{
    const Statement *statement = plan->statement;
    const Query *query = statement->query;
    int64_t rows = 0;
    int first_trigger = exec->leaves_triggers ? INT32_MAX : exec->queued.count;

    exec->leaves_triggers = false;
    if (unlikely(statement->has_triggers))
        triggers_for_statement(exec, statement, tables, true);

    /* ExecutePlan. Of the select list or RETURNING, only what has an effect is computed. */
    exec_spend(exec, exec_costs(exec)->executor_start);
    Execution *execution = execution_begin(exec, plan, tables);
    for (NodeCounts before = {0}; node_next(execution->top);) {
        rows++;
        if (unlikely(execution->counts))
            before = buffers_so_far(exec);
        for (int i = 0; i < query->outputs.count; i++) {
            const Output *output = &query->outputs.items[i];
            Value value = exec_evaluate(exec, output->expr);
            if (output->variable >= 0)
                exec->variables[output->variable] = value;
        }
        if (unlikely(execution->counts))
            add_buffers(execution->counts, exec, &before);
        if (receiver && !receiver->receive(receiver))
            break;
        if (!receiver && query->returns_rows)
            accessor_spend(exec->self, exec_costs(exec)->row_send);
    }
    execution_end(execution);

    if (unlikely(statement->needs_one_row && rows != 1))
        exec_fail(exec,
                  "\\gset expected one row, and got %" PRId64
                  "; narrow or widen the query, or use \\aset",
                  rows);
    if (unlikely(statement->has_triggers))
        triggers_for_statement(exec, statement, tables, false);
    if (exec->queued.count > first_trigger)
        triggers_fire(exec, first_trigger);
    return rows;
}
