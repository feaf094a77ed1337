/*
 * A query as the planner gets it: after parse analysis, the rewriter and prepjointree.c. Views and
 * CTEs are inlined, simple subqueries are pulled up, IN and EXISTS have become semi- and
 * anti-joins, and outer joins are reduced or removed where a server would do so.
 *
 * Each source of rows is an *input*, numbered across the whole statement. An expression reads the
 * current row of any input, so a correlated subquery, or the inner side of a nested loop, needs no
 * parameters of its own. Expr.inputs tells which it reads.
 */
#pragma once

#include "models/language/schema.h"

typedef struct Query Query;

/* Weakest first. */
typedef enum RowLockMode {
    ROW_LOCK_NONE,
    ROW_LOCK_KEY_SHARE,
    ROW_LOCK_SHARE,
    ROW_LOCK_NO_KEY_UPDATE,
    ROW_LOCK_UPDATE,
} RowLockMode;

typedef enum LockWaitPolicy { LOCK_WAIT, LOCK_SKIP, LOCK_NOWAIT } LockWaitPolicy;

typedef struct SeriesBounds {
    const Expr *first, *last, *step; /* NULL if there is no series */
} SeriesBounds;

/* A table's row is its kept words (EXPR_COLUMN). Any other is an array of Values (EXPR_FIELD). */
typedef enum RangeKind {
    RANGE_TABLE,
    RANGE_SUBQUERY, /* several queries are the arms of a UNION ALL */
    RANGE_CTE,
    RANGE_VALUES,
    RANGE_SERIES,
    RANGE_UNSCANNED, /* EXCLUDED, a query's aggregates, or what a rewrite has left without use */
} RangeKind;

/* RangeTblEntry, with its RowMarkClause. */
typedef struct RangeEntry {
    RangeKind kind;
    int input;
    const char *alias;
    InputSet lateral;  /* the inputs outside it that it reads */
    bool needs_values; /* something computes with its row */

    /* A table */
    Name table;
    const TableDefinition *definition;
    ColumnSet columns_read;   /* on a server, whether or not their values are computed here */
    ColumnSet columns_output; /* those of them that are read above the scan */
    bool reads_header;        /* a system column, which no index holds */
    bool is_result;           /* of an INSERT, COPY, UPDATE or DELETE */
    RowLockMode row_lock;
    LockWaitPolicy wait_policy;

    /* The others */
    int field_count;
    VECTOR(Query *) queries;    /* a CTE has one, which is among Statement.subqueries */
    VECTOR(const Expr **) rows; /* VALUES */
    SeriesBounds series;
    bool is_work_table; /* a recursive CTE within itself: the rows of its last round */
} RangeEntry;

/* Those from JOIN_RIGHT on are only in plans: they are the others with their sides swapped. */
typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_FULL,
    JOIN_SEMI,
    JOIN_ANTI,
    JOIN_RIGHT,
    JOIN_RIGHT_SEMI,
    JOIN_RIGHT_ANTI,
} JoinKind;

/*
 * SpecialJoinInfo: a join that is not an inner one. Its right side is joined within itself first,
 * by those of the conjuncts that read nothing else. A conjunct from elsewhere (WHERE, or a later
 * join's) that reads a side which this join fills with nulls is tested after this join.
 */
typedef struct SpecialJoin {
    JoinKind kind;
    InputSet left, right; /* as written; only a full join needs more of `left` than `on` reads */
    ExprList on;          /* conjuncts */
} SpecialJoin;

typedef struct SortKey {
    const Expr *expr;
    bool descending, nulls_first;
} SortKey;

typedef VECTOR(SortKey) SortKeys;

typedef enum AggregateKind {
    AGGREGATE_COUNT,
    AGGREGATE_SUM,
    AGGREGATE_AVG,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_OTHER, /* its value is not computed */
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
} AggregateKind;

typedef struct Aggregate {
    AggregateKind kind;
    const Expr *argument; /* NULL for count(*) */
    bool distinct;
    bool sorts;    /* for DISTINCT or ORDER BY, which rules out hashing the groups */
    bool computed; /* something needs its value */
} Aggregate;

typedef VECTOR(Aggregate) Aggregates;

/* A window, with its functions. An aggregate's frame ends with its row's last peer. */
typedef struct WindowClause {
    SortKeys order; /* those of PARTITION BY, and then those of ORDER BY */
    int partition_keys;
    Aggregates calls;
    int input; /* whose fields are their results */
} WindowClause;

/* A target that must be computed: for \gset, for the query above, or for its effect. */
typedef struct Output {
    const Expr *expr;
    int position; /* among the targets */
    int variable; /* the slot that \gset or \aset stores it in, or -1 */
} Output;

typedef struct Assignment {
    int column;
    const Expr *value;
    bool
        guessed; /* the value is not computed: it is taken to differ, and to be as wide as before */
} Assignment;

typedef VECTOR(Assignment) AssignmentList;

typedef enum ConflictAction {
    CONFLICT_FAIL,
    CONFLICT_DO_NOTHING,
    CONFLICT_DO_UPDATE
} ConflictAction;

typedef enum QueryKind {
    QUERY_SELECT,
    QUERY_INSERT,
    QUERY_COPY,
    QUERY_UPDATE,
    QUERY_DELETE
} QueryKind;

struct Query {
    QueryKind kind;
    int number;      /* among Statement.subqueries, or -1 */
    InputSet outer;  /* the inputs of the queries around it that it reads */
    bool correlated; /* a sublink's: those include one of the query that it stands in */

    /* FROM, flattened. It has the result of an UPDATE or DELETE, but not that of an INSERT. */
    InputSet from;
    VECTOR(SpecialJoin) joins; /* each after those within its sides */
    ExprList where;            /* conjuncts, with those of the inner joins */

    /* Above the groups, a column is that of its group's first row. */
    bool grouped; /* by GROUP BY, or into one row by an aggregate or HAVING */
    ExprList group_by;
    Aggregates aggregates;
    int aggregates_input; /* whose fields are their results */
    const Expr *having;   /* or NULL */

    VECTOR(WindowClause) windows;
    ExprList distinct; /* every target, or those of DISTINCT ON */
    SortKeys order;
    InputSet locked;            /* by FOR UPDATE and its kin */
    const Expr *limit, *offset; /* or NULL */
    bool first_row_only;        /* of EXISTS */

    /* What EvalPlanQual tests again when a row to lock or change has a newer version; or NULL. */
    const Expr *recheck;

    /* The select list or RETURNING. One that the query above does not use is NULL. */
    ExprList targets;
    VECTOR(Output) outputs;
    bool returns_rows;

    /*
     * A recursive CTE goes on with `step` for as long as that gives rows. The step's work table
     * reads an input of its own, which changes with each round.
     */
    Query *step;
    bool step_is_distinct; /* UNION without ALL */

    int result; /* the input that it writes to, or -1. The next is ON CONFLICT's EXCLUDED. */

    /*
     * INSERT and COPY: rows of one expression for each column, defaults filled in. They are
     * repeated for each row of FROM, or in COPY and the set-up for each value of the series.
     */
    VECTOR(const Expr **) rows;
    SeriesBounds series;
    ConflictAction on_conflict;
    int conflict_index; /* the arbiter, or -1 for every unique index */
    const Expr *conflict_where;

    AssignmentList assignments; /* UPDATE, and ON CONFLICT DO UPDATE */
};

typedef enum SubLinkKind { SUBLINK_EXISTS, SUBLINK_SCALAR, SUBLINK_ARRAY, SUBLINK_ANY } SubLinkKind;

/*
 * What an EXPR_SUBLINK has `prepared`. Unless its query is correlated, it is run once for
 * each scan of the query around it (an InitPlan, or a hashed SubPlan). ANY compares the node's
 * arguments with the query's targets.
 */
typedef struct SubLink {
    SubLinkKind kind;
    Query *query;
    ExprOp comparison;
    int column; /* of SET (a, b) = (SELECT ...): the first runs the query, for the others too */
} SubLink;
