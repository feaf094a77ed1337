/* What INSERT, COPY and UPDATE all do to a new row: ExecConstraints and ExecInsertIndexTuples. */
#include "models/executor/node.h"

int64_t checked_datum(ExecState *exec, const TableDefinition *table, const Column *column,
                      Value value)
{
    if (unlikely(value.kind <= VALUE_NULL && column->not_null))
        exec_fail(exec,
                  "null value in column \"%s\" of relation \"%s\" violates not-null constraint; "
                  "give it a value",
                  column->name, table->name);
    return column->kept_at >= 0 ? column_datum(column, value) : 0;
}

int checked_row_bytes(ExecState *exec, int bytes)
{
    if (unlikely(bytes > MAX_HEAP_TUPLE_BYTES))
        exec_fail(exec,
                  "a row of %d bytes does not fit in a page, and TOAST is not modelled; give "
                  "wide values the width that they keep in the row",
                  bytes);
    return bytes;
}

NewTuple form_row(ExecState *exec, const TableDefinition *table, const Expr *const *columns,
                  int64_t *kept)
{
    Value values[MAX_COLUMNS];

    for (int i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        values[i] = exec_evaluate(exec, columns[i]);
        int64_t datum = checked_datum(exec, table, column, values[i]);
        if (column->kept_at >= 0)
            kept[column->kept_at] = datum;
        if (column->width_at >= 0)
            kept[column->width_at] = column_width_word(values[i]);
    }
    return (NewTuple){checked_row_bytes(exec, table_row_bytes(table, values)), kept};
}

int index_new_row(Query *query, const int64_t *values, Tid tid, const int64_t *old_values)
{
    const TableDefinition *table = query->open->table->definition;

    for (int i = 0; i < table->indexes.count; i++) {
        /* index_unchanged_by_update, the hint for bottom-up deletion. */
        const IndexDefinition *index = &table->indexes.items[i];
        bool unchanged = old_values != NULL;
        for (int k = 0; unchanged && k < index->column_count; k++) {
            int at = table->columns.items[index->columns[k]].kept_at;
            unchanged = values[at] == old_values[at];
        }
        if (!btree_insert(query->exec->self, query->open, i, values, tid, unchanged))
            return i;
    }
    return -1;
}

void fail_on_duplicate(const Query *query, int index)
{
    exec_fail(query->exec,
              "duplicate key value violates unique constraint \"%s\", which aborts a pgbench "
              "client; draw keys from a sequence, or add ON CONFLICT",
              query->open->table->definition->indexes.items[index].name);
}
