/* What a session needs to run plans (execMain.c). The nodes themselves are in node.h. */
#pragma once

#include "models/catalog/relcache.h"
#include "models/executor/explain.h"
#include "models/planner/plan_cache.h"

typedef struct PlanState PlanState;
typedef struct Execution Execution;

/* A row whose foreign key is to be checked when its statement ends. */
typedef struct PendingCheck {
    const ForeignKey *key;
    const Referrer *referrer; /* set if the row is a parent that has gone */
    Table *table;
    Tid old_tid, tid; /* the first is 0 for an insert; they are equal for a delete */
    int64_t datums[MAX_INDEX_COLUMNS];
} PendingCheck;

/* The executor's view of a backend. It knows nothing of protocols or transaction blocks. */
typedef struct ExecState {
    Accessor *self;
    ExprContext context;
    Value *variables; /* the client's, for \gset */
    RelationCache relations;
    int settings[SESSION_SETTING_COUNT]; /* those in force */
    bool has_snapshot;                   /* the transaction has taken its first */

    Execution *running; /* the innermost */
    Execution *spare_executions;
    int64_t temp_read, temp_written; /* pages */
    PlanState *spare[PLAN_KINDS];    /* nodes that have ended, with their memory, for reuse */
    VECTOR(PendingCheck) checks;
    PlannerState planner;
} ExecState;

/* GetTransactionSnapshot, for a new command. */
void exec_take_snapshot(ExecState *exec);

/*
 * Locks a statement's tables, which it puts in `tables` by input, and parses and plans it as far as
 * the protocol needs. The caller has a snapshot.
 */
const Plan *exec_prepare(ExecState *exec, CachedPlan *cached, const Statement *statement,
                         Protocol protocol, OpenTable **tables);

/* Is told of each row once its outputs are stored, in place of a client. False stops the query. */
typedef struct Receiver {
    bool (*receive)(struct Receiver *self);
} Receiver;

/*
 * Runs a plan, and then its triggers, and returns how many rows it gave or changed. The caller has
 * a snapshot, and has locked the tables, which are by input. `receiver` may be NULL.
 */
int64_t exec_run(ExecState *exec, const Plan *plan, OpenTable *const *tables, Receiver *receiver);

/*
 * After accessor_abort: gives up the executions inside `kept`, or all if that is NULL. The caller
 * releases pins and locks.
 */
void exec_abandon(ExecState *exec, const Execution *kept);

/* A statement that is known only by its pages. It has its snapshot, and takes its own locks. */
void exec_described(ExecState *exec, const Statement *statement);
bool described_changes_pages(const Statement *statement);

static inline Value exec_evaluate(ExecState *exec, const Expr *expr)
{
    Value value = expr_evaluate(expr, &exec->context);
    if (unlikely(exec->context.error->kind != ERROR_NONE))
        engine_stop(&exec->self->proc.task.process);
    return value;
}

static inline int64_t exec_name(ExecState *exec, const Name *name)
{
    return name->expr ? exec_evaluate(exec, name->expr).integer : name->hash;
}

/* The server's settings, with those of QUERY_SETTINGS as the session has set them. */
static inline const Settings *exec_settings(const ExecState *exec)
{
    return exec->relations.catalog->query_settings.items[exec->settings[SESSION_QUERY_SETTINGS]];
}

static inline const Costs *exec_costs(const ExecState *exec)
{
    return accessor_costs(exec->self);
}

/* A step of a statement, whose time varies a little so that clients do not fall into lockstep. */
static inline void exec_spend(ExecState *exec, double ns)
{
    task_spend_about(&exec->self->proc.task, ns);
}

/* An error that aborts a pgbench client, and so ends the run. */
#define exec_fail(exec, ...) instance_fail(&(exec)->self->proc, __VA_ARGS__)
