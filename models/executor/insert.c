/* INSERT, with its ON CONFLICT (ExecInsert). It computes its own rows, from VALUES or a series. */
#include "models/access/heap_fetch.h"
#include "models/executor/node.h"

typedef struct Insert {
    PlanState node;
    Series series;
    int next_row; /* of the statement's, for the series' current value */
    BTreeScan arbiter;
    HeapBuffer rival;
    int64_t values[MAX_KEPT_COLUMNS], rival_values[MAX_KEPT_COLUMNS];
    Modification modification;
} Insert;

static bool is_arbiter(const Statement *statement, const TableDefinition *table, int index)
{
    return statement->on_conflict != CONFLICT_FAIL && table->indexes.items[index].unique &&
           (statement->conflict_index < 0 || statement->conflict_index == index);
}

/* check_exclusion_or_unique_constraint: a row with the same key, or one that may yet have it. */
static Fetched find_rival(Insert *insert, int position)
{
    const Query *query = insert->node.query;
    const TableDefinition *table = query->open->table->definition;
    const IndexDefinition *index = &table->indexes.items[position];
    BTreeScan *scan = &insert->arbiter;
    HeapBuffer pinned = {.self = query->exec->self, .table = query->open->table};
    Fetched rival = {0};

    if (!index_takes(table, index, insert->values))
        return rival;
    scan->lower = key_extreme(INT64_MIN);
    scan->upper = key_extreme(INT64_MAX);
    for (int i = 0; i < index->column_count; i++) {
        int64_t datum = insert->values[table->columns.items[index->columns[i]].kept_at];
        if (datum == DATUM_NULL && !index->nulls_equal)
            return rival;
        scan->lower.words[i] = scan->upper.words[i] = index_word(index, i, datum);
    }
    scan->heap = &pinned;
    scan->by_hints = true;
    btree_scan_begin(scan, pinned.self, query->open, position);
    for (Tid root; !rival.tid && (root = btree_scan_next(scan));) {
        rival = heap_fetch(&pinned, root, FETCH_PRESENT);
        if (!rival.tid && rival.all_dead)
            btree_scan_kill(scan);
    }
    btree_scan_end(scan);
    scan->heap = NULL;
    heap_buffer_release(&pinned);
    return rival;
}

/* ExecCheckIndexConstraints: waits for each undecided rival, and returns one that stays, or 0. */
static Tid find_conflict(Insert *insert)
{
    const Query *query = insert->node.query;
    const TableDefinition *table = query->open->table->definition;

    for (int i = 0; i < table->indexes.count; i++) {
        while (is_arbiter(insert->node.plan->statement, table, i)) {
            Fetched rival = find_rival(insert, i);
            if (!rival.tid)
                break;
            if (!rival.pending)
                return rival.tid;
            accessor_wait_for(query->exec->self, rival.pending);
        }
    }
    return 0;
}

/* Returns whether it wrote a row. It starts again whenever another gets in between two steps. */
static bool insert_row(Insert *insert, NewTuple row)
{
    Query *query = insert->node.query;
    const Statement *statement = insert->node.plan->statement;
    Accessor *self = query->exec->self;
    Table *table = query->open->table;
    bool speculative = statement->on_conflict != CONFLICT_FAIL;

    for (;;) {
        query->tid = speculative ? find_conflict(insert) : 0;
        if (query->tid && statement->on_conflict == CONFLICT_DO_NOTHING)
            return false;

        /* ExecOnConflictUpdate */
        if (query->tid) {
            RowRequest request = {query->tid, .mode = ROW_LOCK_NO_KEY_UPDATE};
            TmResult result = row_lock(self, table, &request, false, &insert->rival);
            if (result == TM_SELF_MODIFIED)
                exec_fail(query->exec, "ON CONFLICT DO UPDATE command cannot affect row a second "
                                       "time; give each row its own key");
            if (result == TM_OK || result == TM_ALREADY_LOCKED) {
                table_read_values(table, query->tid, query->values);
                return query_row_passes(query, statement->where, query->values) &&
                       modify_row(query, statement, &insert->modification);
            }
            if (self->repeatable)
                accessor_abort(self);
            continue;
        }

        Tid tid = heap_insert(self, query->open, row);
        int violated = index_new_row(query, row.values, tid, NULL);
        if (violated >= 0 && !is_arbiter(statement, table->definition, violated))
            fail_on_duplicate(query, violated);
        if (speculative)
            heap_settle_speculative(self, table, tid, violated < 0);
        if (violated < 0) {
            triggers_queue(query, 0, tid, NULL, row.values);
            query->rows[INPUT_TABLE] = row.values;
            return true;
        }
    }
}

static void begin(PlanState *node)
{
    Insert *insert = (Insert *)node;
    Query *query = node->query;

    exec_spend(query->exec, exec_costs(query->exec)->modify_start);
    insert->series = series_begin(query->exec, node->plan->statement);
    insert->next_row = 0;
    insert->rival.buffer = insert->modification.newest.buffer = NULL;
    query->values = insert->rival_values;
    query->rows[INPUT_EXCLUDED] = insert->values;
}

static bool next(PlanState *node)
{
    Insert *insert = (Insert *)node;
    ExecState *exec = node->query->exec;
    const Statement *statement = node->plan->statement;

    for (;;) {
        heap_buffer_release(&insert->modification.newest);
        heap_buffer_release(&insert->rival);
        if (insert->next_row == 0 && !series_advance(exec, &insert->series))
            return false;
        NewTuple row = form_row(exec, node->query->open->table->definition,
                                statement->rows.items[insert->next_row], insert->values);
        insert->next_row = (insert->next_row + 1) % statement->rows.count;
        accessor_spend(exec->self, exec_costs(exec)->row_form);
        if (insert_row(insert, row))
            return true;
    }
}

const NodeType insert_node = {sizeof(Insert), begin, next, NULL};
