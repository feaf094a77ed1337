/* An SQL statement, reduced to what decides the pages it visits and the locks it takes. */
#pragma once

#include "models/config/settings.h"
#include "models/language/query.h"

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
    STATEMENT_SET_CONSTRAINTS, /* those named in `tables`, or all; deferred if `setting_value` */
    STATEMENT_CALL,            /* CALL, DO, NOTIFY, LISTEN and UNLISTEN */
    STATEMENT_DESCRIBED,       /* not modelled, but known by the pages that it touches */
} StatementKind;

enum { STATEMENT_KINDS = STATEMENT_DESCRIBED + 1 };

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

/* A node of a pasted EXPLAIN, of a kind that the planner has a choice about. */
typedef struct PastedNode {
    const char *name;      /* as plan_name gives it */
    const char *index;     /* or "" */
    InputSet tables;       /* that are scanned in it or below it */
    InputSet outer_tables; /* those on the outer side, of a join */
    bool backward;
} PastedNode;

typedef struct Statement {
    StatementKind kind;
    Place place;
    int number;          /* unique within its group, from 0 */
    bool has_parameters; /* so a prepared statement is planned afresh on its first runs */

    /* SELECT, INSERT, COPY, UPDATE, DELETE */
    Query *query;
    VECTOR(RangeEntry *) inputs; /* of all its queries, by number */
    VECTOR(Query *) subqueries;  /* of its sublinks and CTEs, which have plans of their own */
    bool writes;                 /* or locks rows, in any of its queries */
    VECTOR(PastedNode) pasted_plan;
    bool has_triggers;  /* FOR EACH STATEMENT */
    bool needs_one_row; /* \gset */

    const Expr *call; /* an EXPR_ROUTINE */

    /* CREATE TABLE */
    Name table;
    const TableDefinition *definition;

    /* DROP TABLE, TRUNCATE, VACUUM (none means all), LOCK TABLE */
    VECTOR(Name) tables;
    bool may_be_skipped;          /* IF EXISTS, IF NOT EXISTS */
    bool analyzes, only_analyzes; /* VACUUM ANALYZE, and ANALYZE */
    VacuumChoices vacuum;
    LockMode lock_mode;
    LockWaitPolicy wait_policy;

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
