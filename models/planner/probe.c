#include "models/planner/probe.h"

#include "models/access/analyze/analyze.h"

#include <math.h>

enum { PAGES_OF_AN_UNKNOWN_TABLE = 10, BITS_OF_A_SIZE = 3 };

static const int64_t DATUM_OF_INFINITY = 0x7ff0000000000000;

static bool comparisons_equal(const Comparison *one, const Comparison *other)
{
    bool equal = one->op == other->op && one->count == other->count;

    for (int i = 0; equal && i < one->count; i++)
        equal = one->values[i] == other->values[i];
    return equal;
}

bool probe_equals(const Probe *one, const Probe *other)
{
    return one->measure == other->measure && one->input == other->input &&
           one->partition == other->partition && one->column == other->column &&
           one->subject == other->subject && comparisons_equal(&one->first, &other->first) &&
           comparisons_equal(&one->second, &other->second);
}

TableSize table_estimate_size(const Table *table, const Mechanisms *mechanisms)
{
    const TableDefinition *definition = table->definition;
    double pages = table->heap->blocks, counted = table->blocks_at_vacuum;

    if (mechanisms->unknown_size == UNKNOWN_SIZE_NO_PAGES ? counted == 0 : !table->vacuumed)
        pages = fmax(pages, PAGES_OF_AN_UNKNOWN_TABLE);
    if (likely(counted > 0 && pages > 0)) {
        double visible = counted * (1 - table->statistics.not_visible_share);
        return (TableSize){pages,
                           (double)(int64_t)(pages * (double)table->rows_at_vacuum / counted + 0.5),
                           visible < pages ? visible / pages : 1};
    }

    int bytes = ALIGNED_HEADER_BYTES + LINE_POINTER_BYTES;
    for (int i = 0; i < definition->columns.count; i++)
        bytes += column_typical_bytes(&definition->columns.items[i]);
    int rows_on_a_page = HEAP_PAGE_USABLE_BYTES * definition->fillfactor / 100 / bytes;
    return (TableSize){pages, pages * (double)larger(rows_on_a_page, 1), 0};
}

Value probe_evaluate(PlannerState *planner, const Expr *expr)
{
    ExprContext *context = planner->context;
    ErrorKind before = context->error->kind;
    Value value = expr_evaluate(expr, context);

    context->error->kind = before;
    return value;
}

double probe_table_state(const Probe *probe, PlannerState *planner)
{
    Table *table = probe_table(probe, planner);
    TableStatistics *statistics = &table->statistics;
    uint64_t now = ((uint64_t)statistics->version << 32 | table->heap->blocks) + 1;

    if (unlikely(statistics->digested_at != now)) {
        TableSize size = table_estimate_size(table, planner->mechanisms);
        uint64_t sizes = roughly(size.pages, BITS_OF_A_SIZE) << 32 |
                         roughly(size.rows, BITS_OF_A_SIZE) << 16 |
                         roughly(1 + size.visible_share, 4);
        uint64_t identity = (uintptr_t)table->definition + ((uint64_t)statistics->samples << 44);
        statistics->digest = (double)((scramble(sizes) + scramble(identity)) >> 11);
        statistics->digested_at = now;
    }
    return statistics->digest;
}

double probe_number(const Probe *probe, PlannerState *planner)
{
    Value value = probe_evaluate(planner, probe->subject);
    return value.kind <= VALUE_NULL ? -1 : value_as_double(value);
}

/* var_eq_const: a value that is not a common one has an even part of what those leave. */
static double equal_share(const ColumnStatistics *statistics, double rows, int64_t datum)
{
    double least_common = 1;

    if (datum == DATUM_NULL)
        return 0;
    for (int i = 0; i < statistics->common.count; i++) {
        least_common = statistics->common.items[i].share;
        if (statistics->common.items[i].datum == datum)
            return least_common;
    }
    double others = statistics_distinct(statistics, rows) - statistics->common.count;
    double left = fmax(0, 1 - statistics->common_share - statistics->null_share);
    return fmin(left / fmax(others, 1), least_common);
}

/* Notes that planning looks at an end of an index that leads with the column, if there is one. */
static bool look_at_index_end(const Probe *probe, PlannerState *planner, bool highest)
{
    OpenTable *open = planner->tables[probe->input];
    const TableDefinition *table = open->table->definition;

    for (int i = table->indexes.count - 1; i >= 0; i--) {
        if (table->indexes.items[i].columns[0] != probe->column ||
            table->indexes.items[i].predicate)
            continue;
        bool noted = probe->partition != NULL;
        for (int k = 0; k < planner->ends.count; k++)
            noted |= planner->ends.items[k].open == open && planner->ends.items[k].index == i &&
                     planner->ends.items[k].highest == highest;
        if (!noted)
            VECTOR_ADD(planner->catalog->arena, planner->ends) = (IndexEnd){open, i, highest};
        return true;
    }
    return false;
}

/* ineq_histogram_selectivity: the share of the histogram below the datum, or `with_equal` up to it.
 */
static double histogram_share(const Probe *probe, PlannerState *planner,
                              const ColumnStatistics *statistics, double rows, int64_t datum,
                              bool with_equal)
{
    const Column *column = &probe_table(probe, planner)->definition->columns.items[probe->column];
    const int64_t *bounds = statistics->bounds.items;
    int bins = statistics->bounds.count - 1, above = 0;
    bool true_end = false;

    for (int high = bins + 1; above < high;) {
        int middle = (above + high) / 2;
        if (middle == 0 || middle == bins)
            true_end = look_at_index_end(probe, planner, middle > 0);
        if (with_equal ? bounds[middle] <= datum : bounds[middle] < datum)
            above = middle + 1;
        else
            high = middle;
    }

    double share = above > 0;
    if (above > 0 && above <= bins) {
        double low = value_as_double(column_value(column, bounds[above - 1]));
        double high = value_as_double(column_value(column, bounds[above]));
        double within =
            high > low ? (value_as_double(column_value(column, datum)) - low) / (high - low) : 0.5;
        double others = statistics_distinct(statistics, rows) - statistics->common.count;
        double one_value = others > 1 ? 1 / others : 0;
        share = (above - 1 + within) / bins + (above == 1 ? one_value * (1 - within) : 0) -
                (with_equal ? 0 : one_value);
    }
    /* The ends of a histogram that no index confirms may be out of date. */
    double margin = true_end ? 0 : 0.01 / bins;
    return fmax(margin, fmin(share, 1 - margin));
}

/* scalarineqsel */
static double bounded_share(const Probe *probe, PlannerState *planner,
                            const ColumnStatistics *statistics, double rows, ExprOp op,
                            int64_t datum)
{
    bool greater = op == SQL_GREATER || op == SQL_GREATER_EQUAL;
    bool with_equal = op == SQL_LESS_EQUAL || op == SQL_GREATER;
    double below = 0;

    if (datum == DATUM_NULL)
        return 0;
    for (int i = 0; i < statistics->common.count; i++) {
        const CommonValue *common = &statistics->common.items[i];
        below +=
            common->datum < datum || (with_equal && common->datum == datum) ? common->share : 0;
    }
    below += (1 - statistics->null_share - statistics->common_share) *
             (statistics->bounds.count > 0
                  ? histogram_share(probe, planner, statistics, rows, datum, with_equal)
                  : 0.5);
    return greater ? 1 - statistics->null_share - below : below;
}

double probe_share(const Probe *probe, PlannerState *planner)
{
    Table *table = probe_table(probe, planner);
    const Column *column = &table->definition->columns.items[probe->column];
    const ColumnStatistics *statistics = &table->statistics.columns[column->kept_at];
    double rows = fmax(1, table_estimate_size(table, planner->mechanisms).rows);
    double share = 0;

    for (int i = 0; i < probe->first.count; i++) {
        int64_t datum = column_datum(column, probe_evaluate(planner, probe->first.values[i]));
        share += comparison_is_range(&probe->first)
                     ? bounded_share(probe, planner, statistics, rows, probe->first.op, datum)
                     : equal_share(statistics, rows, datum);
    }
    if (probe->second.count > 0) {
        int64_t datum = column_datum(column, probe_evaluate(planner, probe->second.values[0]));
        share += bounded_share(probe, planner, statistics, rows, probe->second.op, datum) - 1 +
                 statistics->null_share;
        /* clauselist_selectivity takes ends that are far apart the wrong way for a lack of data. */
        if (share < -0.01)
            share = DEFAULT_RANGE_SHARE;
    }
    return fmin(1, fmax(share, 0.25 / rows));
}

/*
 * The condition is tried on each listed value, or on both ends of a range. It is an inequality in
 * that case, and so holds between them too.
 */
double probe_implies(const Probe *probe, PlannerState *planner)
{
    ExprContext *context = planner->context;
    const TableDefinition *table = probe_table(probe, planner)->definition;
    const int64_t *const *rows = context->rows;
    ErrorKind before = context->error->kind;
    Comparison condition = probe->first;
    ScanKeys *keys = &planner->keys;
    int64_t row[MAX_KEPT_COLUMNS] = {0};

    condition.key = 0;
    scan_keys_compute(keys, planner->catalog->arena, table, &(Comparisons){&condition, 1, 1},
                      context);
    bool holds = !keys->contradict;
    context->rows = (const int64_t *[]){row};
    for (int i = -2; holds && i < keys->listed.count; i++) {
        int64_t datum = i >= 0    ? keys->listed.items[i]
                        : i == -1 ? keys->upper.words[0]
                                  : keys->lower.words[0];
        if (table->columns.items[probe->column].kind == COLUMN_DOUBLE && datum != DATUM_NULL)
            datum = clamp(datum, -DATUM_OF_INFINITY, DATUM_OF_INFINITY);
        row[keys->kept_at[0]] = datum;
        holds = value_is_true(expr_evaluate(probe->subject, context));
    }
    context->rows = rows;
    context->error->kind = before;
    return holds;
}
