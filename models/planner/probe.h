/*
 * All that a plan depends on, and that may differ from one execution to the next, is read through a
 * *probe*: a table's size, the selectivity of a parameter, a LIMIT. The plan cache takes the same
 * probes again, and plans only if one of them gives a materially different answer.
 */
#pragma once

#include "models/catalog/catalog.h"
#include "models/language/partitions.h"
#include "models/planner/scan_keys.h"

/* What selfuncs.h takes where it knows nothing better. */
#define DEFAULT_EQUAL_SHARE 0.005
#define DEFAULT_BOUND_SHARE (1.0 / 3)
#define DEFAULT_RANGE_SHARE 0.005
#define DEFAULT_DISTINCT 200

/* An end of an index that planning looks at (get_actual_variable_range). */
typedef struct IndexEnd {
    OpenTable *open;
    int index;
    bool highest;
} IndexEnd;

/* What planning needs of a session. */
typedef struct PlannerState {
    Catalog *catalog;
    const Mechanisms *mechanisms;
    const int *settings; /* by SessionSetting */
    ExprContext *context;

    /* Of the statement at hand: */
    OpenTable *const *tables; /* by input */
    bool custom;              /* the values of its parameters are known */
    int plans_made;           /* as a server would count them */
    VECTOR(IndexEnd) ends;

    ScanKeys keys;            /* room for a foreign key's lookup */
    PartitionList partitions; /* room for pruning */
    BTreeScan end_scan;
} PlannerState;

static inline const Settings *planner_settings(const PlannerState *planner)
{
    return planner->catalog->query_settings.items[planner->settings[SESSION_QUERY_SETTINGS]];
}

typedef struct Probe Probe;

struct Probe {
    double (*measure)(const Probe *probe, PlannerState *planner);
    bool exact; /* any change in its answer is material */
    int input;
    const CatalogEntry *partition; /* whose table it asks about, if not the input's own */
    int column;
    Comparison first, second; /* either may be all zeros */
    const void *subject;
};

bool probe_equals(const Probe *one, const Probe *other);

static inline Table *probe_table(const Probe *probe, const PlannerState *planner)
{
    return probe->partition ? probe->partition->table : planner->tables[probe->input]->table;
}

/* Equal for numbers that agree in their leading bit and so many after it. */
static inline uint64_t roughly(double number, int bits)
{
    union {
        double number;
        uint64_t word;
    } both = {number};
    return both.word >> (52 - bits);
}

/* Its average width, or what get_typavgwidth guesses for a value of unknown length. */
static inline int column_typical_bytes(const Column *column)
{
    int bytes = column->bytes ? column->bytes : column_bytes(column, column->usual);
    return bytes > 0 ? bytes : 32;
}

typedef struct TableSize {
    double pages, rows, visible_share;
} TableSize;

/* estimate_rel_size: the pages that it has now, as densely filled as when they were last counted.
 */
TableSize table_estimate_size(const Table *table, const Mechanisms *mechanisms);

/* estimate_expression_value. A fault gives a null, and is left for the executor to meet. */
Value probe_evaluate(PlannerState *planner, const Expr *expr);

/* ---- Measures ---- */

/* A digest of the table's definition, size and statistics. */
double probe_table_state(const Probe *probe, PlannerState *planner);

/* The number that `subject`, an expression, gives; -1 for a null. */
double probe_number(const Probe *probe, PlannerState *planner);

/*
 * The share of the rows whose column, which has statistics, meets `first`: an equality, a list or
 * one end of a range, whose other end may be `second`.
 */
double probe_share(const Probe *probe, PlannerState *planner);

/* 1 if every value that meets `first` also meets `subject`, a condition on that column alone. */
double probe_implies(const Probe *probe, PlannerState *planner);
