/* What a session needs to run plans (execMain.c). The nodes themselves are in node.h. */
#pragma once

#include "models/catalog/relcache.h"
#include "models/executor/explain.h"
#include "models/language/routine.h"
#include "models/planner/plan_cache.h"

typedef struct PlanState PlanState;
typedef struct Execution Execution;

/* An AFTER trigger that is to fire, or a row whose foreign key is to be checked. */
typedef struct PendingTrigger {
    const ForeignKey *key;    /* NULL for a trigger */
    const Referrer *referrer; /* set if the row is a parent that has gone */
    const Trigger *trigger;
    Table *table;
    Tid old_tid, tid; /* the first is 0 for an insert; they are equal for a delete */
} PendingTrigger;

typedef VECTOR(PendingTrigger) TriggerQueue;

/* What SET CONSTRAINTS has said of one of them, or with no name of all. */
typedef struct ConstraintMode {
    const char *name;
    bool deferred;
} ConstraintMode;

typedef struct ExecState ExecState;

/* The executor's view of a backend. It knows nothing of protocols or transaction blocks. */
struct ExecState {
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
    uint32_t commands;               /* the latest command ID */

    TriggerQueue queued, deferred; /* until their statements end, and until the commit */
    VECTOR(ConstraintMode) constraint_modes;
    bool leaves_triggers; /* the next statement's are for the one around it to fire */

    /* The session runs routines. The second returns the variables as they were left. */
    Value (*call_routine)(ExecState *exec, const Expr *call);
    const Value *(*call_trigger)(ExecState *exec, const Routine *routine, const int64_t *old_row,
                                 const int64_t *new_row);
    int handlers;     /* the EXCEPTION blocks that it is within */
    int atomic_calls; /* and the calls, other than of procedures, that rule out COMMIT */

    PlannerState planner;
};

/* Where a statement or a routine has got to, for it to go on after a call or an error. */
typedef struct ExecMark {
    const Execution *running;
    const int64_t *const *rows;
    Value *variables;
    Snapshot snapshot;
    uint32_t command;
    int handlers, atomic_calls, queued;
} ExecMark;

ExecMark exec_mark(ExecState *exec);

/* Gives up whatever has begun since. A procedure, which may have committed, keeps its snapshot. */
void exec_resume(ExecState *exec, const ExecMark *mark, bool with_snapshot);

/* ereport(ERROR). Unless an EXCEPTION block may catch it, it ends the run as exec_fail does. */
_Noreturn void exec_raise(ExecState *exec, const char *sqlstate, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The same for an error that has its message, or that needs none as it only fails a transaction. */
_Noreturn void exec_throw(ExecState *exec, const char *sqlstate);

/* trigger.c: SET CONSTRAINTS, and AfterTriggerFireDeferred, which with `all` is for the commit. */
void triggers_set_constraints(ExecState *exec, const Statement *statement);
void triggers_fire_deferred(ExecState *exec, bool all);

/* The context's call_executor. */
Value exec_call(const Expr *expr, ExprContext *context);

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

/* What a statement locks a table that it names with, and that table's partitions and indexes. */
static inline LockMode range_lock_mode(const RangeEntry *entry)
{
    return entry->is_result  ? ROW_EXCLUSIVE_LOCK
           : entry->row_lock ? ROW_SHARE_LOCK
                             : ACCESS_SHARE_LOCK;
}

static inline Value exec_evaluate(ExecState *exec, const Expr *expr)
{
    Value value = expr_evaluate(expr, &exec->context);
    if (unlikely(exec->context.error->kind != ERROR_NONE))
        exec_throw(exec, exec->context.sqlstate);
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
