/*
 * A plan: a tree of nodes, named as EXPLAIN names them (plannodes.h). It is made once, is shared by
 * all sessions, and never changes. What a running node must remember is the executor's business.
 *
 * Rows are not copied from node to node. Each table that a statement reads is an *input*, a scan
 * leaves its current row there, and an expression names a column by its input and position.
 */
#pragma once

#include "models/planner/scan_keys.h"

typedef enum PlanKind {
    PLAN_SEQ_SCAN,
    PLAN_INDEX_SCAN,    /* and Index Only Scan */
    PLAN_FUNCTION_SCAN, /* of generate_series; without one, the single row of a Result */
    PLAN_SORT,
    PLAN_LOCK_ROWS,
    PLAN_LIMIT,
    PLAN_AGGREGATE,
    PLAN_INSERT,
    PLAN_COPY,
    PLAN_MODIFY_TABLE, /* UPDATE and DELETE */
    PLAN_KINDS,
} PlanKind;

typedef struct Plan {
    PlanKind kind;
    const struct Plan *child;
    const Statement *statement; /* has the expressions that a node computes */

    /* Scans */
    const IndexPath *path; /* conditions to turn into keys when the scan begins, or NULL */
    const ScanKeys *keys;  /* or the keys themselves */
    const Expr *filter;    /* what the keys leave to be tested, or NULL */
    int index;
    bool needs_values; /* a node above reads the row's columns */
} Plan;
