/* SELECT: rows from a scan or a series are sorted, locked, cut to the limit, and added up or sent.
 */
#include "models/executor/executor.h"

#include <inttypes.h>
#include <stdlib.h>

Series series_begin(Session *session, const Statement *statement)
{
    if (!statement->series_first)
        return (Series){.step = 1};

    Value first = session_evaluate(session, statement->series_first);
    Value last = session_evaluate(session, statement->series_last);
    Value step = session_evaluate(session, statement->series_step);
    if (first.kind == VALUE_NULL || last.kind == VALUE_NULL || step.kind == VALUE_NULL)
        return (Series){.ended = true};
    if (first.kind != VALUE_INT || last.kind != VALUE_INT || step.kind != VALUE_INT ||
        !step.integer)
        session_fail(session,
                     "generate_series needs whole numbers, and a step that is not 0; correct them");
    return (Series){first.integer, last.integer, step.integer, false};
}

bool series_advance(Session *session, Series *series)
{
    if (series->ended ||
        (series->step > 0 ? series->next > series->last : series->next < series->last))
        return false;
    session->context.series = series->next;
    series->ended = __builtin_add_overflow(series->next, series->step, &series->next);
    return true;
}

void output_row(Session *session, const Statement *statement)
{
    for (int i = 0; i < statement->outputs.count; i++) {
        const Output *output = &statement->outputs.items[i];
        Value value = session_evaluate(session, output->expr);
        if (output->variable >= 0)
            session->variables[output->variable] = value;
    }
    if (statement->returns_rows)
        accessor_spend(&session->accessor, session_costs(session)->row_send);
}

void output_check_count(Session *session, const Statement *statement, int64_t rows)
{
    if (unlikely(statement->needs_one_row && rows != 1))
        session_fail(session,
                     "\\gset expected one row, and got %" PRId64
                     "; narrow or widen the query, or use \\aset",
                     rows);
}

bool lock_newest_version(Session *session, Table *table, RowRequest claim, const Expr *recheck,
                         Tid *tid, int64_t *values, HeapBuffer *pin)
{
    Accessor *self = &session->accessor;

    claim.tid = *tid;
    TmResult result = row_lock(self, table, &claim, !self->repeatable, pin);
    if (self->repeatable && (result == TM_UPDATED || result == TM_DELETED))
        accessor_abort(self);
    if (result != TM_OK && result != TM_ALREADY_LOCKED)
        return false;
    if (claim.tid == *tid)
        return true;

    *tid = claim.tid;
    table_read_values(table, *tid, values);
    /* EvalPlanQual starts a second copy of the plan. */
    session_spend(session,
                  session_costs(session)->executor_start + session_costs(session)->scan_start);
    if (session_row_passes(session, recheck, values))
        return true;
    heap_buffer_release(pin);
    return false;
}

typedef struct Total {
    int64_t count;
    Value value;
} Total;

typedef struct Selection {
    Session *session;
    const Statement *statement;
    Table *table;
    int64_t to_skip, to_take, taken;
    Total *totals; /* by aggregate */
} Selection;

static void add_to_total(Total *total, AggregateKind kind, Value value)
{
    Value *sum = &total->value;
    int64_t whole;

    if (total->count++ == 0) {
        *sum = value;
    } else if (kind == AGGREGATE_MIN || kind == AGGREGATE_MAX) {
        bool whole_numbers = value.kind != VALUE_DOUBLE && sum->kind != VALUE_DOUBLE;
        bool less = whole_numbers ? value.integer < sum->integer
                                  : value_as_double(value) < value_as_double(*sum);
        *sum = less == (kind == AGGREGATE_MIN) ? value : *sum;
    } else if (value.kind == VALUE_INT && sum->kind == VALUE_INT &&
               !__builtin_add_overflow(sum->integer, value.integer, &whole)) {
        *sum = value_int(whole);
    } else {
        *sum = value_double(value_as_double(*sum) + value_as_double(value));
    }
}

static Value final_value(const Total *total, AggregateKind kind)
{
    if (kind == AGGREGATE_COUNT)
        return value_int(total->count);
    if (total->count == 0)
        return value_null();
    return kind == AGGREGATE_AVG
               ? value_double(value_as_double(total->value) / (double)total->count)
               : total->value;
}

static void output_totals(Selection *selection)
{
    const Statement *statement = selection->statement;
    Arena *arena = selection->session->accessor.arena;
    Value *values = ARENA_ARRAY(arena, Value, statement->aggregates.count);

    for (int i = 0; i < statement->aggregates.count; i++)
        values[i] = final_value(&selection->totals[i], statement->aggregates.items[i].kind);
    selection->session->context.aggregates = values;
    output_row(selection->session, statement);
    arena_release(arena, values, statement->aggregates.count * sizeof *values);
}

/* For the row at hand; `tid` is 0 if it is not a table's. */
static void take_row(Selection *selection, Tid tid, int64_t *values)
{
    Session *session = selection->session;
    const Statement *statement = selection->statement;

    if (statement->row_lock && tid) {
        RowRequest claim = {.mode = statement->row_lock,
                            .locks_later_versions = true,
                            .wait_policy = statement->wait_policy};
        HeapBuffer pin;
        if (!lock_newest_version(session, selection->table, claim, statement->where, &tid, values,
                                 &pin))
            return;
        heap_buffer_release(&pin);
    }
    if (selection->to_skip > 0) {
        selection->to_skip--;
        return;
    }
    selection->taken++;
    if (!statement->aggregated)
        output_row(session, statement);
    for (int i = 0; i < statement->aggregates.count; i++) {
        const Aggregate *aggregate = &statement->aggregates.items[i];
        Value value =
            aggregate->argument ? session_evaluate(session, aggregate->argument) : value_int(1);
        if (value.kind > VALUE_NULL)
            add_to_total(&selection->totals[i], aggregate->kind, value);
    }
}

static bool wants_more(const Selection *selection)
{
    return selection->taken < selection->to_take;
}

/* A datum that orders as the key does, with nulls last. */
static int64_t sort_datum(Session *session, const Statement *statement)
{
    Value value = session_evaluate(session, statement->sort_key);
    Column column = {.kind = value.kind == VALUE_DOUBLE ? COLUMN_DOUBLE : COLUMN_INT};
    int64_t datum = column_datum(&column, value);
    return statement->sort_descending ? ~datum : datum;
}

static int by_key(const void *left, const void *right)
{
    const SortedRow *a = left;
    const SortedRow *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->tid > b->tid) - (a->tid < b->tid);
}

static void keep_for_sorting(Selection *selection, Tid tid_or_series)
{
    Session *session = selection->session;
    SortedRow row = {sort_datum(session, selection->statement), tid_or_series};
    VECTOR_ADD(session->accessor.arena, session->sorted) = row;
}

/* The snapshot keeps the rows' versions from being pruned meanwhile. */
static void take_sorted(Selection *selection)
{
    Session *session = selection->session;
    int64_t *values = session->scan.values;

    if (session->sorted.count > 0)
        qsort(session->sorted.items, session->sorted.count, sizeof(SortedRow), by_key);
    for (int i = 0; i < session->sorted.count && wants_more(selection); i++) {
        Tid tid = session->context.series = session->sorted.items[i].tid;
        if (selection->table)
            table_read_values(selection->table, tid, values);
        session->context.row = values;
        take_row(selection, selection->table ? tid : 0, values);
    }
}

/* A sort reads every row. Their order is worked out only if something depends on it. */
static void offer_row(Selection *selection, bool sorts, Tid tid)
{
    Session *session = selection->session;

    if (sorts)
        accessor_spend(&session->accessor, session_costs(session)->row_sort);
    if (sorts && selection->statement->sort_key)
        keep_for_sorting(selection, tid ? tid : session->context.series);
    else if (wants_more(selection))
        take_row(selection, tid, session->scan.values);
}

static void select_from_table(Selection *selection, OpenTable *open)
{
    Session *session = selection->session;
    const Statement *statement = selection->statement;
    RowScan *scan = &session->scan;

    if (statement->row_lock)
        session_spend(session, session_costs(session)->modify_start);
    row_scan_begin(scan, session, open, statement);
    bool sorts = statement->sorts && !(scan->index >= 0 && statement->path.ordered);
    while ((sorts || wants_more(selection)) && row_scan_next(scan))
        offer_row(selection, sorts, scan->tid);
    row_scan_end(scan);
}

static void select_from_series(Selection *selection)
{
    Session *session = selection->session;
    const Statement *statement = selection->statement;
    Series series = series_begin(session, statement);

    while ((statement->sorts || wants_more(selection)) && series_advance(session, &series)) {
        accessor_spend(&session->accessor, session_costs(session)->row_scan);
        if (session_row_passes(session, statement->where, NULL))
            offer_row(selection, statement->sorts, 0);
    }
}

static int64_t count_or(Session *session, const Expr *expr, int64_t when_absent)
{
    Value value = expr ? session_evaluate(session, expr) : value_null();
    if (value.kind <= VALUE_NULL)
        return when_absent;
    int64_t count = column_datum(&(Column){.kind = COLUMN_INT}, value);
    if (count < 0)
        session_fail(session, "LIMIT and OFFSET must not be negative; correct the value");
    return count;
}

void execute_select(Session *session, const Statement *statement, OpenTable *open)
{
    Arena *arena = session->accessor.arena;
    Selection selection = {session, statement, open ? open->table : NULL,
                           .to_skip = count_or(session, statement->offset, 0),
                           .to_take = count_or(session, statement->limit, INT64_MAX)};

    session->sorted.count = 0;
    if (statement->aggregated)
        selection.totals = ARENA_ARRAY(arena, Total, statement->aggregates.count);
    if (open)
        select_from_table(&selection, open);
    else
        select_from_series(&selection);
    take_sorted(&selection);
    if (statement->aggregated) {
        output_totals(&selection);
        arena_release(arena, selection.totals, statement->aggregates.count * sizeof(Total));
    } else {
        output_check_count(session, statement, selection.taken);
    }
}
