/*
 * Deals a partitioned table's loaded rows to its leaves. They stay formulas: a leaf takes a stretch
 * of a load, or else lists the rows that it takes of each period of the key.
 */
#include "results/record/idioms.h"
#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/setup/partitions.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROUTED_ROWS = 200000000 }; /* of one load, one by one */

/* ---- Bounds (partition_bounds_create) ---- */

static int64_t bound_datum(Reporter *reporter, const Table *table, int k, const Expr *value)
{
    const Column *column = &table->definition->columns.items[table->partitioning->columns[k]];
    return value ? column_datum(column, load_evaluate(reporter, value, 0)) : INT64_MIN;
}

static void add_bounds(Reporter *reporter, const Table *table, int position, int modulus)
{
    Partitioning *partitioning = table->partitioning;
    const WrittenBound *written = &table->partitions.items[position]->bound;
    PartitionBound bound = {.partition = position};

    if (partitioning->method == PARTITION_HASH) {
        for (*bound.lower = written->remainder; *bound.lower < modulus;
             *bound.lower += written->modulus)
            VECTOR_ADD(reporter->arena, partitioning->bounds) = bound;
    } else if (partitioning->method == PARTITION_LIST) {
        foreach_ptr (const Expr, value, written->lower) {
            *bound.lower = bound_datum(reporter, table, 0, value);
            VECTOR_ADD(reporter->arena, partitioning->bounds) = bound;
        }
    } else if (!written->is_default) {
        for (int k = 0; k < partitioning->column_count; k++) {
            bound.lower[k] = bound_datum(reporter, table, k, written->lower.items[k]);
            bound.upper[k] = bound_datum(reporter, table, k, written->upper.items[k]);
        }
        VECTOR_ADD(reporter->arena, partitioning->bounds) = bound;
    }
}

static int by_lower_end(const void *one, const void *other)
{
    const PartitionBound *a = one, *b = other;
    return partition_compare_keys(a->lower, b->lower, MAX_INDEX_COLUMNS);
}

static void build_bounds(Reporter *reporter, Table *table)
{
    Partitioning *partitioning = table->partitioning;
    int count = table->partitions.count;
    g_autofree int *renumbered = g_new0(int, count + 1); /* from 1 */

    foreach_ptr (const Table, partition, table->partitions)
        partitioning->modulus = (int)larger(partitioning->modulus, partition->bound.modulus);
    for (int i = 0; i < count; i++)
        add_bounds(reporter, table, i, partitioning->modulus);
    if (partitioning->bounds.count > 0)
        qsort(partitioning->bounds.items, partitioning->bounds.count, sizeof(PartitionBound),
              by_lower_end);

    for (int i = 0; i < partitioning->bounds.count; i++) {
        PartitionBound *bound = &partitioning->bounds.items[i];
        const Table *partition = table->partitions.items[bound->partition];
        bool is_range = partitioning->method == PARTITION_RANGE;
        if (i > 0 && partition_compare_keys(is_range ? bound[-1].upper : bound[-1].lower,
                                            bound->lower, MAX_INDEX_COLUMNS) >= is_range)
            reporter_refuse(reporter, partition->bound.place,
                            "partition %s overlaps another; correct its bound",
                            partition->definition->name);
        if (!renumbered[bound->partition]) {
            VECTOR_ADD(reporter->arena, partitioning->partitions) = partition->definition;
            renumbered[bound->partition] = partitioning->partitions.count;
        }
        bound->partition = renumbered[bound->partition] - 1;
    }
    foreach_ptr (const Table, partition, table->partitions) {
        if (!partition->bound.is_default)
            continue;
        if (partitioning->has_default)
            reporter_refuse(reporter, partition->bound.place,
                            "%s has a default partition already; drop one",
                            table->definition->name);
        VECTOR_ADD(reporter->arena, partitioning->partitions) = partition->definition;
        partitioning->has_default = true;
    }
}

/* ---- Rows ---- */

typedef struct Dealer {
    Reporter *reporter;
    Table *root;
    GHashTable *tables;      /* by definition */
    ColumnSet keys, ordered; /* the columns of any level's key, and of any that is not a hash */
    bool by_stretches;       /* every key is a range or list of one column */

    const Load *load;
    int64_t rows_before; /* in the root's earlier loads */
    int columns[MAX_COLUMNS], column_count;
    ColumnFormula formulas[MAX_COLUMNS];
} Dealer;

/* Goes down the tree, and hands down what belongs to every partition. */
static void prepare(Dealer *dealer, Table *table)
{
    const Partitioning *partitioning = table->partitioning;
    TableDefinition *definition = table->definition;

    g_hash_table_insert(dealer->tables, definition, table);
    definition->typical_row_bytes = dealer->root->definition->typical_row_bytes;
    if (!partitioning)
        return;
    build_bounds(dealer->reporter, table);
    dealer->by_stretches &=
        partitioning->method != PARTITION_HASH && partitioning->column_count == 1;
    for (int k = 0; k < partitioning->column_count; k++) {
        column_set_add(&dealer->keys, partitioning->columns[k]);
        if (partitioning->method != PARTITION_HASH)
            column_set_add(&dealer->ordered, partitioning->columns[k]);
    }
    foreach_ptr (Table, partition, table->partitions) {
        VECTOR_ADD_ALL(dealer->reporter->arena, partition->definition->foreign_keys,
                       definition->foreign_keys);
        prepare(dealer, partition);
    }
    definition->foreign_keys.count = 0;
}

static void compute_keys(const Dealer *dealer, int64_t row, int64_t *words)
{
    const LoadedRows *rows = &dealer->load->rows;
    for (int i = 0; i < dealer->column_count; i++) {
        const Column *column = &dealer->root->definition->columns.items[dealer->columns[i]];
        const ColumnFormula *formula = &dealer->formulas[i];
        words[column->kept_at] =
            formula->expr
                ? column_datum(column, load_evaluate(dealer->reporter, formula->expr,
                                                     rows->series_first + row * rows->series_step))
                : formula->first + row / formula->repeat * formula->step;
    }
}

static Table *leaf_of(const Dealer *dealer, int64_t row)
{
    int64_t words[MAX_KEPT_COLUMNS];
    compute_keys(dealer, row, words);
    Table *leaf =
        g_hash_table_lookup(dealer->tables, partition_route(dealer->root->definition, words));
    if (!leaf)
        reporter_refuse(dealer->reporter, dealer->load->place,
                        "no partition of %s takes row %" G_GINT64_FORMAT
                        " of these; add one that does",
                        dealer->root->definition->name, row + 1);
    return leaf;
}

/* Whether two rows lie within the same bound, or between the same two, at every level. */
static bool lie_together(const Dealer *dealer, int64_t one, int64_t other)
{
    int64_t a[MAX_KEPT_COLUMNS], b[MAX_KEPT_COLUMNS];
    compute_keys(dealer, one, a);
    compute_keys(dealer, other, b);

    for (const TableDefinition *table = dealer->root->definition; table && table->partitioning;) {
        int at = table->columns.items[table->partitioning->columns[0]].kept_at;
        int slot = partition_slot(table->partitioning, &a[at]);
        if (slot != partition_slot(table->partitioning, &b[at]))
            return false;
        table = partition_in_slot(table->partitioning, slot);
    }
    return true;
}

static void give(const Dealer *dealer, Table *leaf, int64_t first, LoadedRows rows)
{
    Load load = *dealer->load;
    load.rows = rows;
    load.rows.series_first += first * rows.series_step;
    load.rows_before = dealer->rows_before;
    VECTOR_ADD(dealer->reporter->arena, leaf->loads) = load;
}

/* Keys that only rise or fall never come back to a bound that they have left. */
static void deal_stretches(const Dealer *dealer)
{
    LoadedRows rows = dealer->load->rows;
    for (int64_t first = 0; first < dealer->load->rows.count; first += rows.count) {
        Table *leaf = leaf_of(dealer, first);
        if (!leaf)
            return;
        int64_t last = first;
        for (int64_t high = dealer->load->rows.count - 1; last < high;) {
            int64_t middle = last + (high - last + 1) / 2;
            if (lie_together(dealer, first, middle))
                last = middle;
            else
                high = middle - 1;
        }
        rows.count = last + 1 - first;
        give(dealer, leaf, first, rows);
    }
}

static void deal_picks(const Dealer *dealer, int64_t period)
{
    Arena *arena = dealer->reporter->arena;
    const LoadedRows *whole = &dealer->load->rows;
    g_autoptr(GHashTable) shares = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    if (period > MOST_ROUTED_ROWS)
        reporter_refuse(dealer->reporter, dealer->load->place,
                        "the limit is %d rows whose partitions must be computed one by one; let "
                        "the key count up",
                        MOST_ROUTED_ROWS);
    for (int64_t row = 0; row < period && !dealer->reporter->failed; row++) {
        Table *leaf = leaf_of(dealer, row);
        LoadedRows *share = g_hash_table_lookup(shares, leaf);
        if (!share) {
            g_hash_table_insert(shares, leaf, share = g_memdup2(whole, sizeof *whole));
            share->count = 0;
            share->period = period;
        }
        VECTOR_ADD(arena, share->picks) = (int32_t)row;
        share->count += divide_up(whole->count - row, period);
    }

    GHashTableIter each;
    g_hash_table_iter_init(&each, shares);
    for (gpointer leaf, value;
         !dealer->reporter->failed && g_hash_table_iter_next(&each, &leaf, &value);) {
        LoadedRows *share = value;
        int64_t first = share->picks.items[0];
        bool is_stretch = loaded_rows_pick(share, share->count - 1) - first + 1 == share->count;
        if (is_stretch)
            VECTOR_RELEASE(arena, share->picks);
        give(dealer, leaf, is_stretch ? first : 0, *share);
    }
}

static void deal(Dealer *dealer)
{
    const Load *load = dealer->load;
    int64_t period = 1;
    bool monotonic = true;

    dealer->column_count = 0;
    for (int i = 0; i < table_column_total(dealer->root); i++) {
        if (!column_set_has(&dealer->keys, i))
            continue;
        ColumnFormula formula =
            load_write_formula(dealer->reporter, &dealer->root->definition->columns.items[i],
                               load->values[i], &load->rows);
        dealer->columns[dealer->column_count] = i;
        dealer->formulas[dealer->column_count++] = formula;
        monotonic &= !formula.expr;

        bool hash_repeats =
            !formula.expr && formula.repeat == 1 && !column_set_has(&dealer->ordered, i);
        if (formula.expr || formula.step)
            period = period > 1      ? INT64_MAX
                     : formula.cycle ? formula.cycle
                     : hash_repeats  ? PARTITION_HASH_PERIOD
                                     : INT64_MAX;
    }
    if (monotonic && dealer->by_stretches)
        deal_stretches(dealer);
    else
        deal_picks(dealer, smaller(period, load->rows.count));
}

static void count_built_rows(Table *table)
{
    foreach (IndexDefinition, index, table->definition->indexes) {
        int64_t own = 0;
        foreach (const Load, load, table->loads)
            own += load->rows_before < index->built_rows ? load->rows.count : 0;
        index->built_rows = own;
    }
    foreach_ptr (Table, partition, table->partitions)
        count_built_rows(partition);
}

void partitions_finish(Reporter *reporter, Table *root)
{
    g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
    Dealer dealer = {reporter, root, tables, .by_stretches = true};

    prepare(&dealer, root);
    for (int i = 0; i < root->loads.count && !reporter->failed; i++) {
        dealer.load = &root->loads.items[i];
        deal(&dealer);
        dealer.rows_before += dealer.load->rows.count;
    }
    root->loads.count = 0;
    count_built_rows(root);
}
