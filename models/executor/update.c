/* UPDATE and DELETE (nodeModifyTable.c), which at READ COMMITTED go on with a row's newest version.
 */
#include "models/executor/executor.h"

#include <string.h>

static void note_changed_indexes(const TableDefinition *table, int column, HeapUpdate *update)
{
    for (int i = 0; i < table->indexes.count; i++) {
        const IndexDefinition *index = &table->indexes.items[i];
        for (int k = 0; k < index->column_count; k++) {
            update->changes_index |= index->columns[k] == column;
            update->changes_key |= index->columns[k] == column && index->unique;
        }
    }
}

static HeapUpdate form_update(Session *session, const Statement *statement,
                              const TableDefinition *definition, const int64_t *before,
                              int64_t *after)
{
    HeapUpdate update = {.row.values = after};
    ColumnSet unknown = {0};

    memcpy(after, before, definition->kept_count * sizeof *after);
    session->context.row = before;
    for (int i = 0; i < statement->assignments.count; i++) {
        const Assignment *assignment = &statement->assignments.items[i];
        const Column *column = &definition->columns.items[assignment->column];
        Value value = session_evaluate(session, assignment->value);
        int64_t datum = checked_datum(session, definition, column, value);

        if (column->kept_at >= 0 && datum != before[column->kept_at]) {
            after[column->kept_at] = datum;
            note_changed_indexes(definition, assignment->column, &update);
        }
        if (column->width_at >= 0 &&
            (!assignment->guessed || before[column->width_at] == DATUM_NULL))
            after[column->width_at] = column_width_word(value);
        if (assignment->guessed || column->kept_at < 0)
            column_set_add(&unknown, assignment->column);
    }

    /* A loaded row takes up the table's average length until its own changes. */
    RowChange change = row_change(definition, before, after, &unknown);
    if (change.new_bytes != change.old_bytes)
        update.row.bytes = checked_row_bytes(session, change.new_bytes);
    update.change = change;
    accessor_spend(&session->accessor, session_costs(session)->row_form);
    return update;
}

static TmResult try_update(Session *session, const Statement *statement, OpenTable *open,
                           RowRequest *claim, const int64_t *before)
{
    Table *table = open->table;
    int64_t after[MAX_KEPT_COLUMNS];

    /* From 14 the plan passes on only the changed columns. */
    if (statement->kind == STATEMENT_UPDATE && session->server->instance->mechanisms.update_refetch)
        heap_fetch_again(&session->accessor, table, claim->tid);
    HeapUpdate update = form_update(session, statement, table->definition, before, after);
    TmResult result = heap_update(&session->accessor, open, claim, &update);
    if (result != TM_OK)
        return result;

    int violated = update.hot ? -1 : index_new_row(session, open, after, update.tid, before);
    if (violated >= 0)
        fail_on_duplicate(session, table, violated);
    foreign_keys_queue(session, table, claim->tid, update.tid, before, after);
    session->context.row = after;
    output_row(session, statement);
    return result;
}

static TmResult try_delete(Session *session, const Statement *statement, Table *table,
                           RowRequest *claim, const int64_t *values)
{
    TmResult result = heap_delete(&session->accessor, table, claim);
    if (result == TM_OK) {
        foreign_keys_queue(session, table, claim->tid, claim->tid, values, NULL);
        if (statement->returns_rows)
            heap_fetch_again(&session->accessor, table, claim->tid);
        session->context.row = values;
        output_row(session, statement);
    }
    return result;
}

bool update_row(Session *session, const Statement *statement, OpenTable *open, Tid tid,
                int64_t *values)
{
    Accessor *self = &session->accessor;
    HeapBuffer newest = {0};

    for (;;) {
        RowRequest claim = {.tid = tid};
        TmResult result = statement->kind == STATEMENT_DELETE
                              ? try_delete(session, statement, open->table, &claim, values)
                              : try_update(session, statement, open, &claim, values);
        heap_buffer_release(&newest);
        if (self->repeatable && (result == TM_UPDATED || result == TM_DELETED))
            accessor_abort(self);
        if (result != TM_UPDATED)
            return result == TM_OK;
        if (!lock_newest_version(session, open->table, (RowRequest){.mode = claim.mode},
                                 statement->where, &tid, values, &newest))
            return false;
    }
}

void execute_update_or_delete(Session *session, const Statement *statement, OpenTable *open)
{
    RowScan *scan = &session->scan;
    int64_t written = 0;

    session_spend(session,
                  session_costs(session)->modify_start + session_costs(session)->update_start);
    row_scan_begin(scan, session, open, statement);
    while (row_scan_next(scan))
        written += update_row(session, statement, open, scan->tid, scan->values);
    row_scan_end(scan);
    output_check_count(session, statement, written);
}
