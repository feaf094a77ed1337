#include "models/executor/scans/scan.h"

#include <string.h>

static void add_words_read(const Expr *expr, int input, ColumnSet *words)
{
    if (expr->op == EXPR_COLUMN && expr->input == input) {
        column_set_add(words, expr->position);
        if (expr->width_position >= 0)
            column_set_add(words, expr->width_position);
        if (expr->executes) /* the word after its width says where TOAST has put it */
            column_set_add(words, expr->width_position + 1);
    }
    if (expr->op == EXPR_SUBLINK) /* it may read any */
        memset(words, 0xff, sizeof *words);
    for (int i = 0; i < expr->argument_count; i++)
        add_words_read(expr->arguments[i], input, words);
}

void scan_begin(PlanState *node)
{
    exec_spend(node->exec, exec_costs(node->exec)->scan_start);
}

void scan_compute_keys(const PlanState *node, ScanKeys *keys)
{
    ExecState *exec = node->exec;

    scan_keys_compute(keys, exec->self->arena, node->plan->definition, &node->plan->conditions,
                      &exec->context);
    if (unlikely(exec->context.error->kind != ERROR_NONE))
        exec_throw(exec, exec->context.sqlstate);
}

void scan_start(Scan *scan, const ScanKeys *keys)
{
    const Plan *plan = scan->node.plan;

    scan->keys = keys && keys->count > 0 ? keys : NULL;
    scan->tests = plan->filter || scan->keys;
    scan->tested = (ColumnSet){0};
    if (plan->filter)
        add_words_read(plan->filter, plan->input, &scan->tested);
    for (int i = 0; keys && i < keys->count; i++)
        column_set_add(&scan->tested, keys->kept_at[i]);
    scan->values = scan->node.slot->values;
    scan->exhausted = keys && keys->contradict;
}

static void compute_words(Scan *scan, const Table *table, Tid tid, bool tested)
{
    int64_t row = loaded_heap_row(&table->loaded, tid);
    for (int i = 0; i < table->definition->kept_count; i++)
        if (column_set_has(&scan->tested, i) == tested)
            scan->values[i] = loaded_heap_datum(&table->loaded, row, i);
}

/* The formulas of loaded text are slow on the host, so a row that fails is spared the others. */
bool scan_accept_row(Scan *scan, Tid tid, double row_ns)
{
    const Plan *plan = scan->node.plan;
    Slot *slot = scan->node.slot;
    const Table *table = slot->open->table;
    const HeapPage *page = scan->tests ? page_map_get(&table->pages, tid_block(tid)) : NULL;
    bool in_parts =
        scan->tests &&
        (!page || (page->loaded_run && !item_is_tuple(page_item(page, tid_offset(tid)))));

    if (in_parts)
        compute_words(scan, table, tid, true);
    else if (scan->tests || slot->entry->needs_values)
        table_read_values(table, tid, scan->values);
    accessor_spend(slot->exec->self, row_ns);
    if ((scan->keys && !scan_keys_admit(scan->keys, scan->values)) ||
        !slot_row_passes(slot, plan->filter, scan->values))
        return false;
    if (in_parts && slot->entry->needs_values)
        compute_words(scan, table, tid, false);
    slot->tid = tid;
    return true;
}
