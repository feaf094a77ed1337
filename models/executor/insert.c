/* INSERT with its ON CONFLICT, and COPY FROM. */
#include "models/executor/executor.h"

#include "models/access/pending_sync.h"
#include "models/buffer/ring.h"
#include "models/language/expr_tree.h"

/* COPY gathers this much before it fills pages. */
enum { COPY_BATCH_ROWS = 1000, COPY_BATCH_BYTES = 65535 };

typedef struct CopyBatch {
    NewTuple rows[COPY_BATCH_ROWS];
    Tid tids[COPY_BATCH_ROWS];
    VECTOR(int64_t) values;
} CopyBatch;

int64_t checked_datum(Session *session, const TableDefinition *table, const Column *column,
                      Value value)
{
    if (unlikely(value.kind <= VALUE_NULL && column->not_null))
        session_fail(session,
                     "null value in column \"%s\" of relation \"%s\" violates not-null constraint; "
                     "give it a value",
                     column->name, table->name);
    return column->kept_at >= 0 ? column_datum(column, value) : 0;
}

int checked_row_bytes(Session *session, int bytes)
{
    if (unlikely(bytes > MAX_HEAP_TUPLE_BYTES))
        session_fail(session,
                     "a row of %d bytes does not fit in a page, and TOAST is not modelled; give "
                     "wide values the width that they keep in the row",
                     bytes);
    return bytes;
}

void fail_on_duplicate(Session *session, const Table *table, int index)
{
    session_fail(session,
                 "duplicate key value violates unique constraint \"%s\", which aborts a pgbench "
                 "client; draw keys from a sequence, or add ON CONFLICT",
                 table->definition->indexes.items[index].name);
}

static bool same_key(const TableDefinition *table, const IndexDefinition *index, const int64_t *one,
                     const int64_t *other)
{
    for (int i = 0; i < index->column_count; i++) {
        int at = table->columns.items[index->columns[i]].kept_at;
        if (one[at] != other[at])
            return false;
    }
    return true;
}

int index_new_row(Session *session, OpenTable *open, const int64_t *values, Tid tid,
                  const int64_t *old_values)
{
    const TableDefinition *table = open->table->definition;

    for (int i = 0; i < table->indexes.count; i++) {
        bool unchanged =
            old_values && same_key(table, &table->indexes.items[i], values, old_values);
        if (!btree_insert(&session->accessor, open, i, values, tid, unchanged))
            return i;
    }
    return -1;
}

static NewTuple form_row(Session *session, const TableDefinition *table, const Expr *const *columns,
                         int64_t *kept)
{
    Value values[MAX_COLUMNS];

    for (int i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        values[i] = session_evaluate(session, columns[i]);
        int64_t datum = checked_datum(session, table, column, values[i]);
        if (column->kept_at >= 0)
            kept[column->kept_at] = datum;
        if (column->width_at >= 0)
            kept[column->width_at] = column_width_word(values[i]);
    }
    return (NewTuple){checked_row_bytes(session, table_row_bytes(table, values)), kept};
}

/* ---- ON CONFLICT ---- */

static bool is_arbiter(const Statement *statement, const TableDefinition *table, int index)
{
    return statement->on_conflict != CONFLICT_FAIL && table->indexes.items[index].unique &&
           (statement->conflict_index < 0 || statement->conflict_index == index);
}

/* check_exclusion_or_unique_constraint: a row with the same key, or one that may yet have it. */
static Fetched find_rival(Session *session, OpenTable *open, int position, const int64_t *values)
{
    const TableDefinition *table = open->table->definition;
    const IndexDefinition *index = &table->indexes.items[position];
    BTreeScan *scan = &session->inner_scan.btree;
    HeapBuffer pinned = {.self = &session->accessor, .table = open->table};
    Fetched rival = {0};

    scan->lower = key_extreme(INT64_MIN);
    scan->upper = key_extreme(INT64_MAX);
    scan->backward = false;
    for (int i = 0; i < index->column_count; i++) {
        int64_t datum = values[table->columns.items[index->columns[i]].kept_at];
        if (datum == DATUM_NULL)
            return rival;
        scan->lower.words[i] = scan->upper.words[i] = datum;
    }
    btree_scan_begin(scan, &session->accessor, open, position);
    for (Tid root; !rival.tid && (root = btree_scan_next(scan));) {
        rival = heap_fetch(&pinned, root, FETCH_PRESENT);
        if (!rival.tid && rival.all_dead)
            btree_scan_kill(scan);
    }
    btree_scan_end(scan);
    heap_buffer_release(&pinned);
    return rival;
}

static Tid find_conflict(Session *session, const Statement *statement, OpenTable *open,
                         const int64_t *values)
{
    const TableDefinition *table = open->table->definition;

    for (int i = 0; i < table->indexes.count; i++) {
        while (is_arbiter(statement, table, i)) {
            Fetched rival = find_rival(session, open, i, values);
            if (!rival.tid)
                break;
            if (!rival.pending)
                return rival.tid;
            accessor_wait_for(&session->accessor, rival.pending);
        }
    }
    return 0;
}

typedef enum Upsert { UPSERT_WROTE, UPSERT_SKIPPED, UPSERT_AGAIN } Upsert;

/* ExecOnConflictUpdate */
static Upsert update_rival(Session *session, const Statement *statement, OpenTable *open, Tid tid,
                           const int64_t *excluded)
{
    Accessor *self = &session->accessor;
    RowRequest claim = {tid, .mode = ROW_LOCK_NO_KEY_UPDATE};
    int64_t values[MAX_KEPT_COLUMNS];
    HeapBuffer pin;

    TmResult result = row_lock(self, open->table, &claim, false, &pin);
    if (result == TM_SELF_MODIFIED)
        session_fail(session, "ON CONFLICT DO UPDATE command cannot affect row a second time; give "
                              "each row its own key");
    if (result != TM_OK && result != TM_ALREADY_LOCKED) {
        if (self->repeatable)
            accessor_abort(self);
        return UPSERT_AGAIN;
    }
    table_read_values(open->table, tid, values);
    session->context.excluded = excluded;
    bool wrote = session_row_passes(session, statement->where, values) &&
                 update_row(session, statement, open, tid, values);
    heap_buffer_release(&pin);
    return wrote ? UPSERT_WROTE : UPSERT_SKIPPED;
}

/* ---- INSERT ---- */

static Upsert try_insert(Session *session, const Statement *statement, OpenTable *open,
                         NewTuple row)
{
    Accessor *self = &session->accessor;
    bool speculative = statement->on_conflict != CONFLICT_FAIL;

    Tid rival = speculative ? find_conflict(session, statement, open, row.values) : 0;
    if (rival)
        return statement->on_conflict == CONFLICT_DO_NOTHING
                   ? UPSERT_SKIPPED
                   : update_rival(session, statement, open, rival, row.values);

    Tid tid = heap_insert(self, open, row);
    int violated = index_new_row(session, open, row.values, tid, NULL);
    if (violated >= 0 && !is_arbiter(statement, open->table->definition, violated))
        fail_on_duplicate(session, open->table, violated);
    if (speculative)
        heap_settle_speculative(self, open->table, tid, violated < 0);
    if (violated >= 0)
        return UPSERT_AGAIN;

    foreign_keys_queue(session, open->table, 0, tid, NULL, row.values);
    session->context.row = row.values;
    output_row(session, statement);
    return UPSERT_WROTE;
}

static void insert_rows(Session *session, const Statement *statement, OpenTable *open)
{
    int64_t kept[MAX_KEPT_COLUMNS];
    int64_t written = 0;

    for (Series series = series_begin(session, statement); series_advance(session, &series);) {
        for (int i = 0; i < statement->rows.count; i++) {
            NewTuple row =
                form_row(session, open->table->definition, statement->rows.items[i], kept);
            accessor_spend(&session->accessor, session_costs(session)->row_form);
            Upsert result = UPSERT_AGAIN;
            while (result == UPSERT_AGAIN)
                result = try_insert(session, statement, open, row);
            written += result == UPSERT_WROTE;
        }
    }
    output_check_count(session, statement, written);
}

/* ---- COPY ---- */

static void write_batch(Session *session, OpenTable *open, int count)
{
    const TableDefinition *table = open->table->definition;
    CopyBatch *batch = session->copy_batch;

    session_spend(session, count * session_costs(session)->row_copy);
    heap_multi_insert(&session->accessor, open, &session->bulk, batch->rows, count, batch->tids);
    for (int i = 0; i < count && table->indexes.count + table->foreign_keys.count > 0; i++) {
        int violated = index_new_row(session, open, batch->rows[i].values, batch->tids[i], NULL);
        if (violated >= 0)
            fail_on_duplicate(session, open->table, violated);
        foreign_keys_queue(session, open->table, 0, batch->tids[i], NULL, batch->rows[i].values);
    }
}

/* Then one row can stand for all, as nothing tells them apart. */
static bool rows_are_alike(const TableDefinition *table, const Expr *const *columns)
{
    for (int i = 0; i < table->columns.count; i++)
        if (columns[i]->op != EXPR_CONSTANT &&
            !(columns[i]->op == EXPR_SERIES && table->columns.items[i].bytes))
            return false;
    return table->kept_count == 0;
}

static void copy_rows(Session *session, const Statement *statement, OpenTable *open)
{
    Accessor *self = &session->accessor;
    const TableDefinition *table = open->table->definition;
    const Expr *const *columns = statement->rows.items[0];
    bool alike = rows_are_alike(table, columns);
    NewTuple row = {0};
    int count = 0;
    int bytes = 0;

    if (!session->copy_batch)
        session->copy_batch = ARENA_NEW(self->arena, CopyBatch);
    CopyBatch *batch = session->copy_batch;
    VECTOR_RESERVE(self->arena, batch->values, COPY_BATCH_ROWS * table->kept_count + 1);
    session->bulk.ring = self->redo ? NULL : ring_create(self->storage->pool, RING_BULK_WRITE);
    accessor_spend(self, session_costs(session)->file_open);
    pending_sync_begin_copy(open->table);

    for (Series series = series_begin(session, statement); series_advance(session, &series);) {
        if (!alike || !row.bytes)
            row =
                form_row(session, table, columns, batch->values.items + count * table->kept_count);
        batch->rows[count++] = row;
        bytes += row.bytes;
        if (count == COPY_BATCH_ROWS || bytes > COPY_BATCH_BYTES) {
            write_batch(session, open, count);
            count = bytes = 0;
        }
    }
    write_batch(session, open, count);

    if (session->bulk.current)
        buffer_release(&self->buffers, session->bulk.current);
    if (session->bulk.ring)
        ring_destroy(self->storage->pool, session->bulk.ring);
    session->bulk = (BulkInsert){0};
    pending_sync_end_copy(self, open->table);
}

void execute_insert(Session *session, const Statement *statement, OpenTable *open)
{
    session_spend(session, session_costs(session)->modify_start);
    if (statement->kind == STATEMENT_COPY)
        copy_rows(session, statement, open);
    else
        insert_rows(session, statement, open);
}
