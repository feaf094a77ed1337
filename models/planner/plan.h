/*
 * A plan: a tree of nodes, named as EXPLAIN names them (plannodes.h). It is made once, is shared by
 * all sessions, and never changes. What a running node must remember is the executor's business.
 *
 * Rows are not copied from node to node, and no node projects. A scan leaves its current row in its
 * input (see query.h), and whoever takes a query's rows computes its outputs.
 */
#pragma once

#include "models/language/statement.h"
#include "models/planner/scan_keys.h"

typedef enum PlanKind {
    PLAN_SEQ_SCAN,
    PLAN_INDEX_SCAN, /* and Index Only Scan */
    PLAN_BITMAP_HEAP_SCAN,
    PLAN_BITMAP_INDEX_SCAN,
    PLAN_BITMAP_AND,
    PLAN_BITMAP_OR,
    PLAN_GATHER,        /* over a parallel Seq Scan */
    PLAN_FUNCTION_SCAN, /* of generate_series */
    PLAN_VALUES_SCAN,
    PLAN_SUBQUERY_SCAN, /* puts the outputs of `query`, which `child` runs, in `input` */
    PLAN_CTE_SCAN,
    PLAN_RESULT, /* if `filter` holds as it starts, its child's rows, or without one a single row */
    PLAN_APPEND,
    PLAN_PARTITION_APPEND, /* prunes by its `keys`, which are conjuncts; with an `order` it merges
                            */
    PLAN_NESTED_LOOP,
    PLAN_HASH_JOIN, /* with the Hash node over its inner side */
    PLAN_MERGE_JOIN,
    PLAN_MATERIALIZE,
    PLAN_MEMOIZE,
    PLAN_SORT,           /* and Incremental Sort */
    PLAN_AGGREGATE,      /* of all the rows, or with `keys` of sorted groups */
    PLAN_HASH_AGGREGATE, /* without a `query`, it only removes duplicates */
    PLAN_UNIQUE,
    PLAN_WINDOW, /* of rows in the order of `window` */
    PLAN_LOCK_ROWS,
    PLAN_LIMIT,
    PLAN_INSERT, /* of the query's rows, once or for each row of its child */
    PLAN_COPY,
    PLAN_MODIFY_TABLE, /* UPDATE and DELETE */
    PLAN_KINDS,
} PlanKind;

typedef struct Plan Plan;

/* A partition that pruning has left in a plan, of the table that is that input. */
typedef struct PlannedPartition {
    const struct CatalogEntry *entry;
    int input;
} PlannedPartition;

typedef VECTOR(PlannedPartition) PlannedPartitions;

/* What holds for a statement's whole plan. */
typedef struct PlanSummary {
    int node_count;
    VECTOR(const Plan *) index_scans;
    PlannedPartitions partitions;
    int steps;      /* of its planning: tables, and sets of inputs that it could join */
    bool has_range; /* whose selectivity that had to estimate */
} PlanSummary;

struct Plan {
    PlanKind kind;
    int number;                   /* within its statement's plan, from 0 */
    const Plan *child, *inner;    /* a join's outer side is its child */
    VECTOR(const Plan *) members; /* Append, BitmapAnd and BitmapOr */
    const Query *query;           /* has its aggregates, locks, assignments or outputs */

    int input;           /* that a scan fills, or that is written to */
    InputSet inputs;     /* that have a current row when it returns one; a node above keeps those */
    InputSet parameters; /* the other inputs that it, or any node below it, reads */
    const Expr *filter;  /* on the rows that it would return (HAVING too), or NULL */

    /* Estimates. A node that keeps rows counts `width` bytes for each against work_mem. */
    double rows, startup_cost, total_cost;
    int width;

    /* Scans of tables */
    const TableDefinition *definition;
    Comparisons conditions;    /* to turn into keys when the scan starts */
    const ScanKeys *scan_keys; /* or equalities that are ready, in any order */
    Comparisons row_bound;     /* of `(a, b) > (x, y)`, by column; the filter tests it too */
    int index;
    int skipped; /* a skip scan goes value by value through so many leading columns */
    bool backward, index_only;
    int workers;  /* of a Gather, and of its scan */
    bool partial; /* they also do the work of the aggregate above the Gather */

    /* Joins. A nested loop is inner, left, semi or anti; a merge join may be right or full too. */
    JoinKind join;
    const Expr *join_filter; /* decides, with the keys, which rows match; or NULL */
    bool inner_unique;       /* an outer row's first match is its last; for Memoize, the only row */
    ExprList keys,
        inner_keys; /* to be equal. `keys` also has those of groups, Unique and Memoize */

    SortKeys order; /* Sort; the directions of a merge join's keys, if not all ascending */
    int presorted;  /* the leading keys that an Incremental Sort's rows are in order of */

    const WindowClause *window;
    const Expr *limit, *offset; /* Limit; either may be NULL */

    /* The top node */
    const Statement *statement;
    const PlanSummary *summary;
    const Plan **subplans; /* for Statement.subqueries */
};

/* NULL unless the node scans an index. */
static inline const IndexDefinition *plan_index(const Plan *plan)
{
    bool scans = plan->kind == PLAN_INDEX_SCAN || plan->kind == PLAN_BITMAP_INDEX_SCAN;
    return scans ? &plan->definition->indexes.items[plan->index] : NULL;
}

/* As EXPLAIN has it, without a join's kind or a scan's direction. */
const char *plan_name(const Plan *plan);
