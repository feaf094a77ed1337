/*
 * An SQL statement, reduced to what decides the pages it visits and the locks it takes.
 *
 * There is no planner. The reader picks the index whose leading columns the WHERE clause constrains
 * best; the executor then chooses between it and a sequential scan by the table's size as it plans.
 */
#pragma once

#include "models/config/settings.h"
#include "models/language/schema.h"

typedef enum StatementKind {
    STATEMENT_SELECT,
    STATEMENT_INSERT,
    STATEMENT_COPY,
    STATEMENT_UPDATE,
    STATEMENT_DELETE,
    STATEMENT_BEGIN,
    STATEMENT_COMMIT,
    STATEMENT_ROLLBACK,
    STATEMENT_SAVEPOINT,
    STATEMENT_RELEASE,
    STATEMENT_ROLLBACK_TO,
    STATEMENT_PREPARE_TRANSACTION,
    STATEMENT_COMMIT_PREPARED,
    STATEMENT_ROLLBACK_PREPARED,
    STATEMENT_CREATE_TABLE,
    STATEMENT_DROP_TABLE,
    STATEMENT_TRUNCATE,
    STATEMENT_VACUUM,
    STATEMENT_CHECKPOINT,
    STATEMENT_LOCK_TABLE,
    STATEMENT_SET,
    STATEMENT_DESCRIBED, /* not modelled, but known by the pages that it touches */
} StatementKind;

enum { STATEMENT_KINDS = STATEMENT_DESCRIBED + 1 };

/* Weakest first. */
typedef enum RowLockMode {
    ROW_LOCK_NONE,
    ROW_LOCK_KEY_SHARE,
    ROW_LOCK_SHARE,
    ROW_LOCK_NO_KEY_UPDATE,
    ROW_LOCK_UPDATE,
} RowLockMode;

typedef enum LockWaitPolicy { LOCK_WAIT, LOCK_SKIP, LOCK_NOWAIT } LockWaitPolicy;

/* The heavyweight lock modes, numbered as in PostgreSQL. */
typedef enum LockMode {
    ACCESS_SHARE_LOCK = 1,
    ROW_SHARE_LOCK,
    ROW_EXCLUSIVE_LOCK,
    SHARE_UPDATE_EXCLUSIVE_LOCK,
    SHARE_LOCK,
    SHARE_ROW_EXCLUSIVE_LOCK,
    EXCLUSIVE_LOCK,
    ACCESS_EXCLUSIVE_LOCK,
} LockMode;

typedef enum Isolation {
    ISOLATION_DEFAULT,
    ISOLATION_READ_COMMITTED,
    ISOLATION_REPEATABLE_READ,
} Isolation;

typedef VECTOR(const Expr *) ExprList;

/*
 * Conditions that an index can serve: `equal` on its leading columns, then on the next column
 * either a list of values or a range (either end may be open). None of them reads the row.
 */
typedef struct IndexPath {
    int index; /* position in the table's indexes, or -1 if none serves */
    int equal_count;
    const Expr *equal[MAX_INDEX_COLUMNS];
    ExprList any_of;
    const Expr *lower, *upper;
    bool lower_inclusive, upper_inclusive;
    const Expr *residual; /* the rest of the WHERE clause, or NULL */
    bool covering;        /* the index holds every column that the statement reads */
    bool ordered;         /* it yields the rows in the order that ORDER BY (or min, max) wants */
    bool backward;
} IndexPath;

typedef enum AggregateKind {
    AGGREGATE_COUNT,
    AGGREGATE_SUM,
    AGGREGATE_AVG,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
} AggregateKind;

typedef struct Aggregate {
    AggregateKind kind;
    const Expr *argument; /* NULL for count(*) */
} Aggregate;

/* An item of a select list or RETURNING that must be computed: for \gset, or for its effect. */
typedef struct Output {
    const Expr *expr;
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

/* The settings that a script's SET can change for its session or transaction. */
typedef enum SessionSetting {
    SESSION_NOT_MODELLED, /* the reader has noted it; only the statement's own time is charged */
    SESSION_ISOLATION,    /* the value is an Isolation */
    SESSION_SYNCHRONOUS_COMMIT,
    SESSION_QUERY_SETTINGS, /* all of them: the value is a position in Catalog.query_settings */
    SESSION_SETTING_COUNT,
} SessionSetting;

/* How a described statement uses one table or index. */
typedef struct PageUse {
    Name table;
    int index;       /* position in the table's indexes, or -1 for the heap */
    double pages;    /* the mean for one execution */
    bool sequential; /* consecutive pages; otherwise each is drawn afresh */
    bool leaves;     /* of an index: only its leaves are touched, with no descents */
    double dirtied;  /* the share of them that it changes */
    enum { SKEW_UNIFORM, SKEW_HOT, SKEW_ZIPFIAN } skew;
    double hot_share_of_pages, hot_share_of_accesses;
    double zipfian_exponent;
} PageUse;

typedef struct Statement {
    StatementKind kind;
    Place place;
    int number;          /* unique within its group, from 0 */
    bool has_parameters; /* so a prepared statement is planned afresh on its first runs */

    /* The table that it reads or changes. `definition` is NULL for a SELECT without FROM. */
    Name table;
    const TableDefinition *definition; /* for CREATE TABLE, the new table's */

    /* SELECT, UPDATE, DELETE */
    const Expr *where; /* or NULL */
    IndexPath path;

    /* SELECT */
    RowLockMode row_lock;
    LockWaitPolicy wait_policy; /* also LOCK TABLE's NOWAIT */
    const Expr *limit, *offset; /* or NULL */
    bool sorts;           /* ORDER BY, DISTINCT or GROUP BY: reads every row unless `ordered` */
    const Expr *sort_key; /* the first ORDER BY key, if it matters which rows a LIMIT picks */
    bool sort_descending;
    bool aggregated;              /* it returns one row, whatever it reads */
    VECTOR(Aggregate) aggregates; /* only those that `outputs` need */

    /* SELECT, and RETURNING */
    VECTOR(Output) outputs;
    bool returns_rows;
    bool needs_one_row; /* \gset */

    /*
     * INSERT and COPY: rows of one expression for each column, defaults filled in. With a series,
     * there is one such row, repeated for each of the series' values. A SELECT may have a series in
     * place of a table.
     */
    VECTOR(const Expr **) rows;
    const Expr *series_first, *series_last, *series_step; /* NULL if there is no series */
    ConflictAction on_conflict;
    int conflict_index; /* the arbiter, or -1 for every unique index */

    /* UPDATE, and ON CONFLICT DO UPDATE (whose condition is `where`) */
    AssignmentList assignments;

    /* DROP TABLE, TRUNCATE, VACUUM (none means all), LOCK TABLE */
    VECTOR(Name) tables;
    bool may_be_skipped;          /* IF EXISTS, IF NOT EXISTS */
    bool analyzes, only_analyzes; /* VACUUM ANALYZE, and ANALYZE */
    bool freezes;
    LockMode lock_mode;

    Name name;           /* a savepoint's, or a prepared transaction's */
    Isolation isolation; /* BEGIN */

    /* SET; SET TRANSACTION ISOLATION LEVEL is a local SESSION_ISOLATION */
    SessionSetting setting;
    int setting_value; /* -1 for RESET and DEFAULT */
    bool setting_is_local;
    SettingChange setting_change; /* of SESSION_QUERY_SETTINGS */

    /* A described statement */
    Time cpu_ns;
    VECTOR(PageUse) page_uses;
} Statement;
