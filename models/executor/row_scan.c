#include "models/executor/row_scan.h"

#include "models/access/visibility_map.h"
#include "models/language/expr_tree.h"
#include "models/server/session.h"

#include <stdlib.h>

/*
 * With the planner's default costs, a sequential scan costs 1 for each page and this for each row,
 * and a lookup costs two random pages and a little more. An index scan of rows in key order stops
 * paying at about two thirds of the table.
 */
static const double SCAN_COST_PER_ROW = 0.0125;
static const double LOOKUP_COST = 8.2;
static const double WIDEST_INDEXED_SHARE = 0.65;

/* A table of unknown size is taken to have ten pages, and so is never tiny. */
bool table_is_tiny(const Table *table, const Mechanisms *mechanisms)
{
    double pages = table->heap->blocks;
    bool known = mechanisms->unknown_size == UNKNOWN_SIZE_NO_PAGES ? table->blocks_at_vacuum > 0
                                                                   : table->vacuumed;
    if (!known || pages > LOOKUP_COST)
        return false;
    double rows = table->blocks_at_vacuum
                      ? pages * (double)table->rows_at_vacuum / table->blocks_at_vacuum
                      : (double)table->stats.live_rows;
    return pages + SCAN_COST_PER_ROW * rows <= LOOKUP_COST;
}

static bool index_pays(const RowScan *scan, int index, bool tiny, bool stops_early)
{
    const int *settings = scan->session->settings;
    const Table *table = scan->open->table;

    if (!settings[SESSION_ENABLE_SEQSCAN] || !settings[SESSION_ENABLE_INDEXSCAN])
        return settings[SESSION_ENABLE_INDEXSCAN];
    if (stops_early)
        return true;
    if (tiny || scan->listed.count > 0)
        return !tiny;

    int64_t rows =
        btree_estimate_rows(table->indexes[index], &scan->btree.lower, &scan->btree.upper);
    return (double)rows <=
           WIDEST_INDEXED_SHARE * (double)larger(table->stats.live_rows, table->loaded.rows);
}

static void reset(RowScan *scan, Session *session, OpenTable *open)
{
    scan->session = session;
    scan->open = open;
    scan->index_only = scan->exhausted = scan->btree.backward = false;
    scan->bounded = scan->listed.count = scan->listed_taken = 0;
    scan->btree.lower = key_extreme(INT64_MIN);
    scan->btree.upper = key_extreme(INT64_MAX);
    scan->pinned = (HeapBuffer){.self = &session->accessor, .table = open->table};
}

static void bound_next_column(RowScan *scan, const Column *column, int64_t lower, int64_t upper)
{
    scan->kept_at[scan->bounded] = column->kept_at;
    scan->btree.lower.words[scan->bounded] = lower;
    scan->btree.upper.words[scan->bounded++] = upper;
}

/* A variable may turn out to hold a fraction where an integer column is compared with it. */
static double rounding_error(const Column *column, Value value, int64_t datum)
{
    return value.kind == VALUE_DOUBLE && column->kind == COLUMN_INT ? (double)datum - value.real
                                                                    : 0;
}

/* DATUM_NULL if no datum equals the value. */
static int64_t equal_datum(RowScan *scan, const Column *column, const Expr *expr)
{
    Value value = session_evaluate(scan->session, expr);
    int64_t datum = column_datum(column, value);
    return rounding_error(column, value, datum) == 0 ? datum : DATUM_NULL;
}

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void list_values(RowScan *scan, const Column *column, const ExprList *values)
{
    Arena *arena = scan->session->accessor.arena;
    for (int i = 0; i < values->count; i++) {
        int64_t datum = equal_datum(scan, column, values->items[i]);
        if (datum != DATUM_NULL)
            VECTOR_ADD(arena, scan->listed) = datum;
    }
    scan->exhausted |= scan->listed.count == 0;
    if (scan->exhausted)
        return;

    int64_t *listed = scan->listed.items;
    int distinct = 1;
    qsort(listed, scan->listed.count, sizeof *listed, ascending);
    for (int i = 1; i < scan->listed.count; i++)
        if (listed[i] != listed[distinct - 1])
            listed[distinct++] = listed[i];
    scan->listed.count = distinct;
    bound_next_column(scan, column, listed[0], listed[distinct - 1]);
}

/* The first datum within the range, from an end whose `inwards` is 1 or -1. */
static int64_t range_end(RowScan *scan, const Column *column, const Expr *expr, bool inclusive,
                         int inwards)
{
    Value value = session_evaluate(scan->session, expr);
    int64_t datum = column_datum(column, value);
    double rounding = rounding_error(column, value, datum);

    scan->exhausted |= datum == DATUM_NULL;
    bool outside = rounding == 0 ? !inclusive : rounding * inwards < 0;
    return outside && datum != (inwards > 0 ? INT64_MAX : INT64_MIN) ? datum + inwards : datum;
}

static void bound_range(RowScan *scan, const Column *column, const IndexPath *path)
{
    int64_t lower =
        path->lower ? range_end(scan, column, path->lower, path->lower_inclusive, 1) : INT64_MIN;
    int64_t upper = path->upper ? range_end(scan, column, path->upper, path->upper_inclusive, -1)
                                : DATUM_NULL - 1;

    scan->exhausted |= lower > upper;
    bound_next_column(scan, column, lower, upper);
}

static void bound_by_path(RowScan *scan, const IndexPath *path)
{
    const TableDefinition *table = scan->open->table->definition;
    const int *columns = table->indexes.items[path->index].columns;

    for (int i = 0; i < path->equal_count; i++) {
        const Column *column = &table->columns.items[columns[i]];
        int64_t datum = equal_datum(scan, column, path->equal[i]);
        scan->exhausted |= datum == DATUM_NULL;
        bound_next_column(scan, column, datum, datum);
    }
    if (path->any_of.count > 0)
        list_values(scan, &table->columns.items[columns[path->equal_count]], &path->any_of);
    else if (path->lower || path->upper)
        bound_range(scan, &table->columns.items[columns[path->equal_count]], path);
    scan->btree.backward = path->backward;
}

/* Each listed value has a descent of its own. Returns false if none is left. */
static bool descend(RowScan *scan)
{
    BTreeScan *btree = &scan->btree;
    if (scan->listed.count > 0) {
        if (scan->listed_taken == scan->listed.count)
            return false;
        int taken = scan->listed_taken++;
        btree->lower.words[scan->bounded - 1] = btree->upper.words[scan->bounded - 1] =
            scan->listed.items[btree->backward ? scan->listed.count - 1 - taken : taken];
    }
    btree_scan_begin(btree, &scan->session->accessor, scan->open, scan->index);
    return true;
}

static void add_words_read(const Expr *expr, ColumnSet *words)
{
    if (expr->op == EXPR_COLUMN) {
        column_set_add(words, expr->position);
        if (expr->width_position >= 0)
            column_set_add(words, expr->width_position);
    }
    for (int i = 0; i < expr->argument_count; i++)
        add_words_read(expr->arguments[i], words);
}

static void start(RowScan *scan)
{
    Accessor *self = &scan->session->accessor;

    task_spend_about(&self->proc.task, accessor_costs(self)->scan_start);
    scan->tests = scan->filter || (scan->index < 0 && scan->bounded > 0);
    scan->tested = (ColumnSet){0};
    if (scan->filter)
        add_words_read(scan->filter, &scan->tested);
    for (int i = 0; scan->index < 0 && i < scan->bounded; i++)
        column_set_add(&scan->tested, scan->kept_at[i]);
    if (scan->exhausted)
        return;
    if (scan->index >= 0)
        descend(scan);
    else
        heap_scan_begin(&scan->heap, self, scan->open->table);
}

void row_scan_begin(RowScan *scan, Session *session, OpenTable *open, const Statement *statement)
{
    const IndexPath *path = &statement->path;

    reset(scan, session, open);
    if (path->index >= 0)
        bound_by_path(scan, path);
    bool indexed = path->index >= 0 &&
                   index_pays(scan, path->index, session->plans[statement->number].table_is_tiny,
                              path->ordered && statement->limit);
    scan->index = indexed ? path->index : -1;
    scan->index_only = indexed && path->covering && session->settings[SESSION_ENABLE_INDEXONLYSCAN];
    scan->filter = !indexed && scan->listed.count > 0 ? statement->where : path->residual;
    scan->needs_values =
        statement->kind != STATEMENT_SELECT || statement->outputs.count > 0 || statement->sort_key;
    start(scan);
}

/* An index whose leading columns are those, in that order; or -1. */
static int index_on(const TableDefinition *table, const int *columns, int count)
{
    for (int i = 0; i < table->indexes.count; i++) {
        const IndexDefinition *index = &table->indexes.items[i];
        int matched = 0;
        while (matched < smaller(count, index->column_count) &&
               index->columns[matched] == columns[matched])
            matched++;
        if (matched == count)
            return i;
    }
    return -1;
}

void row_scan_begin_equal(RowScan *scan, Session *session, OpenTable *open, const int *columns,
                          const int64_t *datums, int count)
{
    const TableDefinition *table = open->table->definition;
    int index = index_on(table, columns, count);

    reset(scan, session, open);
    for (int i = 0; i < count; i++)
        bound_next_column(scan, &table->columns.items[columns[i]], datums[i], datums[i]);
    scan->index =
        index >= 0 && index_pays(scan, index,
                                 table_is_tiny(open->table, &session->server->instance->mechanisms),
                                 false)
            ? index
            : -1;
    scan->filter = NULL;
    scan->needs_values = false;
    start(scan);
}

/* The map's page stays pinned from one row to the next, and is read without a lock. */
static bool heap_is_needless(RowScan *scan, Tid tid)
{
    Accessor *self = scan->pinned.self;
    Table *table = scan->open->table;
    Block map_block = tid_block(tid) / HEAP_BLOCKS_PER_VISIBILITY_PAGE;

    if (map_block >= table->visibility->blocks)
        return false;
    if (!scan->visibility || buffer_block(scan->visibility) != map_block) {
        if (scan->visibility)
            buffer_release(&self->buffers, scan->visibility);
        scan->visibility = visibility_map_read(self, table, tid_block(tid));
    }
    return table_page_is_all_visible(table, tid_block(tid));
}

/* On an all-visible page a chain is at most a redirect. */
static Tid only_version(Table *table, Tid root)
{
    const HeapPage *page = table_page(table, tid_block(root));
    Item item = page ? page_item(page, tid_offset(root)) : (Item){.code = ITEM_IN_RUN};
    if (item_is_redirect(item))
        return tid_make(tid_block(root), (int)(item.code - ITEM_REDIRECT));
    return item.code == ITEM_IN_RUN || item_is_tuple(item) ? root : 0;
}

static Tid next_by_index(RowScan *scan)
{
    for (;;) {
        Tid root = btree_scan_next(&scan->btree);
        if (!root) {
            if (scan->listed.count == 0 || !descend(scan))
                return 0;
            continue;
        }
        /* VACUUM may have cut its page off since the leaf was read. */
        if (unlikely(tid_block(root) >= scan->open->table->heap->blocks))
            continue;
        Fetched fetched = scan->index_only && heap_is_needless(scan, root)
                              ? (Fetched){.tid = only_version(scan->open->table, root)}
                              : heap_fetch(&scan->pinned, root, FETCH_VISIBLE);
        if (fetched.tid)
            return fetched.tid;
        if (fetched.all_dead)
            btree_scan_kill(&scan->btree);
    }
}

bool row_scan_is_within_bounds(const RowScan *scan)
{
    for (int i = 0; i < scan->bounded; i++) {
        int64_t datum = scan->values[scan->kept_at[i]];
        if (datum < scan->btree.lower.words[i] || datum > scan->btree.upper.words[i])
            return false;
    }
    return true;
}

static bool is_as_loaded(const Table *table, Tid tid)
{
    const HeapPage *page = page_map_get(&table->pages, tid_block(tid));
    return !page || (page->loaded_run && !item_is_tuple(page_item(page, tid_offset(tid))));
}

/* Formulas for text are slow, so a row that fails the test is spared those that it does not need.
 */
static void compute_words(RowScan *scan, bool tested)
{
    const Table *table = scan->open->table;
    int64_t row = loaded_heap_row(&table->loaded, scan->tid);
    for (int i = 0; i < table->definition->kept_count; i++)
        if (column_set_has(&scan->tested, i) == tested)
            scan->values[i] = loaded_heap_datum(&table->loaded, row, i);
}

bool row_scan_next(RowScan *scan)
{
    Session *session = scan->session;
    const Costs *costs = session_costs(session);
    double row_ns =
        costs->row_scan + (scan->index >= 0 && !scan->index_only ? costs->index_fetch : 0);

    while (!scan->exhausted) {
        scan->tid = scan->index >= 0 ? next_by_index(scan) : heap_scan_next(&scan->heap);
        if (!scan->tid)
            break;
        bool in_parts = scan->tests && is_as_loaded(scan->open->table, scan->tid);
        if (in_parts)
            compute_words(scan, true);
        else if (scan->tests || scan->needs_values)
            table_read_values(scan->open->table, scan->tid, scan->values);
        accessor_spend(&session->accessor, row_ns);
        if (scan->index < 0 && !row_scan_is_within_bounds(scan))
            continue;
        if (!session_row_passes(session, scan->filter, scan->values))
            continue;
        if (in_parts && scan->needs_values)
            compute_words(scan, false);
        return true;
    }
    scan->exhausted = true;
    return false;
}

void row_scan_end(RowScan *scan)
{
    heap_buffer_release(&scan->pinned);
    if (scan->visibility)
        buffer_release(&scan->session->accessor.buffers, scan->visibility);
    scan->visibility = NULL;
    btree_scan_end(&scan->btree);
    heap_scan_end(&scan->heap);
}

void row_scan_abandon(RowScan *scan)
{
    scan->pinned.buffer = scan->heap.pinned.buffer = scan->visibility = NULL;
    scan->btree.killed_any = false;
    row_scan_end(scan);
}
