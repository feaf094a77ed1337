/*
 * What ANALYZE tells the planner of a table's kept columns (pg_statistic), and how it gets that
 * from a sample (compute_scalar_stats). Left out: extended statistics, and a column's own target.
 */
#pragma once

#include "sim/arena.h"

#include <math.h>

enum { SAMPLED_ROWS_PER_TARGET = 300 };

typedef struct CommonValue {
    int64_t datum;
    double share; /* of all rows */
} CommonValue;

typedef struct ColumnStatistics {
    bool computed;
    double null_share;
    double distinct;    /* a count, or if negative a share of the rows */
    double correlation; /* of the values' order with the rows' */
    VECTOR(CommonValue) common;
    double common_share;
    VECTOR(int64_t) bounds; /* of a histogram of the other values, whose bins are equally full */
} ColumnStatistics;

typedef struct TableStatistics {
    uint32_t version;          /* rises whenever cached plans are to be invalidated */
    uint32_t samples;          /* that ANALYZE has taken */
    double not_visible_share;  /* of the pages: what relallvisible leaves */
    ColumnStatistics *columns; /* by kept position; NULL until one is needed */

    /* The plan cache's digest of all that, and the version and size that it was made for. */
    double digest;
    uint64_t digested_at;
} TableStatistics;

/* `datums` are a sample of `total_rows`, in the rows' order, and lie `stride` words apart. */
void statistics_compute(ColumnStatistics *column, Arena *arena, const int64_t *datums, int count,
                        int stride, double total_rows, int target);

static inline double statistics_distinct(const ColumnStatistics *column, double rows)
{
    return fmax(1, rint(column->distinct < 0 ? -column->distinct * rows : column->distinct));
}

void statistics_release(TableStatistics *statistics, Arena *arena, int columns);
