/* What INSERT, COPY and UPDATE all do to a new row: ExecConstraints and ExecInsertIndexTuples. */
#include "models/access/heap_fetch.h"
#include "models/executor/node.h"

int64_t checked_datum(ExecState *exec, const TableDefinition *table, const Column *column,
                      Value value)
{
    if (unlikely(value.kind <= VALUE_NULL && column->not_null))
        exec_raise(exec, SQLSTATE_NOT_NULL_VIOLATION,
                   "null value in column \"%s\" of relation \"%s\" violates not-null constraint; "
                   "give it a value",
                   column->name, table->name);
    return column->kept_at >= 0 ? column_datum(column, value) : 0;
}

int checked_row_bytes(ExecState *exec, const TableDefinition *table, int bytes)
{
    if (unlikely(bytes > MAX_HEAP_TUPLE_BYTES) && !table->toast)
        exec_fail(exec, "a row of %d bytes is too big for a page; make it narrower", bytes);
    return bytes;
}

void keep_value(ExecState *exec, const TableDefinition *table, const Column *column, Value value,
                int64_t *kept)
{
    int64_t datum = checked_datum(exec, table, column, value);
    if (column->kept_at >= 0)
        kept[column->kept_at] = datum;
    if (column->width_at >= 0)
        kept[column->width_at] = column_width_word(value);
    if (column->toast_at >= 0)
        kept[column->toast_at] = 0;
}

/* ExecComputeStoredGenerated, and the expressions of FormIndexDatum. */
void derive_columns(ExecState *exec, const TableDefinition *table, int64_t *kept, Value *values)
{
    const int64_t *rows[] = {kept};
    ExprContext context = {.rows = rows, .error = exec->context.error};

    for (int i = 0; table->generates && i < table->columns.count + table->derived_count; i++) {
        const Column *column = &table->columns.items[i];
        if (!column->generated)
            continue;
        Value value = expr_evaluate(column->generated, &context);
        if (context.error->kind != ERROR_NONE)
            exec_throw(exec, context.sqlstate);
        keep_value(exec, table, column, value, kept);
        if (values)
            values[i] = value;
    }
}

NewTuple form_row(ExecState *exec, const TableDefinition *table, const Expr *const *columns,
                  int64_t *kept)
{
    Value values[MAX_COLUMNS];

    for (int i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        if (!column->generated)
            keep_value(exec, table, column, values[i] = exec_evaluate(exec, columns[i]), kept);
    }
    derive_columns(exec, table, kept, values);
    return (NewTuple){checked_row_bytes(exec, table, table_row_bytes(table, values)), kept};
}

/* HeapDetermineColumnsInfo: only a value that differs is a change. */
void complete_update(ExecState *exec, const TableDefinition *table, const int64_t *before,
                     int64_t *after, HeapUpdate *update)
{
    derive_columns(exec, table, after, NULL);
    for (int at = 0; at < table->kept_count; at++) {
        if (before[at] != after[at]) {
            update->changes_index |= column_set_has(&table->indexed_words, at);
            update->changes_key |= column_set_has(&table->key_words, at);
        }
    }
}

int index_new_row(Slot *slot, const int64_t *values, Tid tid, const int64_t *old_values)
{
    const TableDefinition *table = slot->open->table->definition;

    for (int i = 0; i < table->indexes.count; i++) {
        const IndexDefinition *index = &table->indexes.items[i];
        if (!index_takes(table, index, values))
            continue;

        /* index_unchanged_by_update, the hint for bottom-up deletion. */
        bool unchanged = old_values != NULL;
        for (int k = 0; unchanged && k < index->column_count; k++) {
            int at = table->columns.items[index->columns[k]].kept_at;
            unchanged = values[at] == old_values[at];
        }
        if (btree_insert(slot->exec->self, slot->open, i, values, tid, unchanged))
            continue;
        /* _bt_check_unique makes sure that the new row is itself alive before it complains. */
        heap_fetch_again(slot->exec->self, slot->open->table, tid);
        return i;
    }
    return -1;
}

void fail_on_duplicate(const Slot *slot, int index)
{
    exec_raise(slot->exec, SQLSTATE_UNIQUE_VIOLATION,
               "duplicate key value violates unique constraint \"%s\", which aborts a pgbench "
               "client; draw keys from a sequence, or add ON CONFLICT",
               slot->open->table->definition->indexes.items[index].name);
}
