#include "models/access/analyze/statistics.h"

#include "models/language/schema.h"

#include <math.h>
#include <stdlib.h>

/* A sampled value and its place among the sample's rows, or a distinct value and its count. */
typedef struct Tally {
    int64_t datum, number;
} Tally;

static int by_datum(const void *left, const void *right)
{
    const Tally *a = left, *b = right;
    return a->datum != b->datum ? (a->datum > b->datum) - (a->datum < b->datum)
                                : (a->number > b->number) - (a->number < b->number);
}

static int most_first(const void *left, const void *right)
{
    const Tally *a = left, *b = right;
    return a->number != b->number ? (a->number < b->number) - (a->number > b->number)
                                  : by_datum(a, b);
}

/* The estimator of Haas and Stokes, from how many values the sample has just once. */
static double estimate_distinct(double sampled, double rows, int distinct, int repeated)
{
    double once = distinct - repeated;
    if (repeated == 0)
        return rows;
    return round(fmin(rows, sampled * distinct / (sampled - once + once * sampled / rows)));
}

/*
 * analyze_mcv_list: how many of the most common values to keep. The least of them goes while it is
 * within two standard deviations of what it would be taken for without its entry.
 */
static int count_significant(const Tally *common, int count, double distinct, double null_share,
                             double sampled, double rows)
{
    double before = 0;

    for (int i = 0; i < count; i++)
        before += (double)common[i].number;
    for (; count > 0 && sampled < rows; count--) {
        double seen = (double)common[count - 1].number;
        before -= seen;
        double share = fmax(0, 1 - before / sampled - null_share) / fmax(1, distinct - count + 1);
        double variance = seen * (1 - seen / sampled) * (rows - sampled) / (rows - 1);
        if (seen > share * sampled + 2 * sqrt(variance) + 0.5)
            break;
    }
    return count;
}

/* Bounds at even steps through the sorted values that are not common. It removes those. */
static void make_histogram(ColumnStatistics *column, Arena *arena, Tally *values, int count,
                           Tally *common, int bounds)
{
    int left = 0;

    qsort(common, column->common.count, sizeof *common, by_datum);
    for (int i = 0, next = 0; i < count; i++) {
        while (next < column->common.count && common[next].datum < values[i].datum)
            next++;
        if (next == column->common.count || common[next].datum != values[i].datum)
            values[left++] = values[i];
    }
    for (int64_t i = 0; bounds >= 2 && i < bounds; i++)
        VECTOR_ADD(arena, column->bounds) = values[i * (left - 1) / (bounds - 1)].datum;
}

void statistics_compute(ColumnStatistics *column, Arena *arena, const int64_t *datums, int count,
                        int stride, double total_rows, int target)
{
    size_t bytes = (count + count / 2 + 1) * sizeof(Tally);
    Tally *values = arena_alloc(arena, bytes), *common = values + count;
    int present = 0, distinct = 0, repeated = 0;
    bool sorted = true;

    for (int i = 0; i < count; i++) {
        int64_t datum = datums[(size_t)i * stride];
        if (datum == DATUM_NULL)
            continue;
        sorted = sorted && (present == 0 || values[present - 1].datum <= datum);
        values[present] = (Tally){datum, present};
        present++;
    }
    if (!sorted)
        qsort(values, present, sizeof *values, by_datum);

    double n = present, products = 0, middle = (n - 1) / 2;
    for (int i = 0, first = 0; i < present; i++) {
        products += (i - middle) * ((double)values[i].number - middle);
        if (i + 1 < present && values[i + 1].datum == values[i].datum)
            continue;
        distinct++;
        if (i > first)
            common[repeated++] = (Tally){values[i].datum, i + 1 - first};
        first = i + 1;
    }
    column->computed = true;
    column->null_share = 1 - n / count;
    column->correlation = present > 1 ? products / (n * (n * n - 1) / 12) : 0;

    /* So many distinct values are taken to go on growing with the table. */
    double estimate =
        estimate_distinct(n, total_rows * (1 - column->null_share), distinct, repeated);
    column->distinct =
        estimate > 0.1 * total_rows || repeated == 0 ? -estimate / total_rows : estimate;

    int kept = (int)smaller(repeated, target);
    qsort(common, repeated, sizeof *common, most_first);
    if (kept < distinct || column->distinct < 0)
        kept = count_significant(common, kept, estimate, column->null_share, count, total_rows);
    column->common.count = column->bounds.count = 0;
    column->common_share = 0;
    for (int i = 0; i < kept; i++) {
        double share = (double)common[i].number / count;
        VECTOR_ADD(arena, column->common) = (CommonValue){common[i].datum, share};
        column->common_share += share;
    }
    make_histogram(column, arena, values, present, common,
                   (int)smaller(distinct - kept, target + 1));
    arena_release(arena, values, bytes);
}

void statistics_release(TableStatistics *statistics, Arena *arena, int columns)
{
    for (int i = 0; statistics->columns && i < columns; i++) {
        VECTOR_RELEASE(arena, statistics->columns[i].common);
        VECTOR_RELEASE(arena, statistics->columns[i].bounds);
    }
    arena_release(arena, statistics->columns, columns * sizeof(ColumnStatistics));
}
