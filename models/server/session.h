/*
 * A client's backend, from the arrival of a command to its reply (postgres.c, xact.c's block
 * states). The statements themselves are in executor.h.
 */
#pragma once

#include "models/access/heap_modify.h"
#include "models/executor/row_scan.h"
#include "models/language/script.h"
#include "models/server/server.h"

/* What CREATE, DROP or TRUNCATE did to a name, for the transaction's end to settle. */
typedef struct CatalogChange {
    CatalogEntry *entry;
    Table *before, *after; /* either may be NULL */
} CatalogChange;

typedef struct SavepointMark {
    int64_t name;
    int changes;
} SavepointMark;

/* A row whose foreign key is to be checked when its statement ends. */
typedef struct PendingCheck {
    const ForeignKey *key;
    const Referrer *referrer; /* set if the row is a parent that has gone */
    Tid old_tid, tid;         /* the first is 0 for an insert; they are equal for a delete */
    int64_t datums[MAX_INDEX_COLUMNS];
} PendingCheck;

typedef struct SortedRow {
    int64_t key;
    Tid tid;
} SortedRow;

/* What a prepared statement's plan was made for. It is kept as the table grows, until a VACUUM. */
typedef struct CachedPlan {
    const Table *table;
    Block blocks_at_vacuum;
    uint8_t executions; /* as far as that matters */
    bool table_is_tiny;
} CachedPlan;

/* What a client tells its backend when it connects. */
typedef struct SessionOptions {
    int group; /* for whoever looks on, as application_name is */
    Protocol protocol;
    int statement_count; /* of all its scripts, each of which may have a cached plan */
    bool redo;           /* the process is a standby's startup process */
} SessionOptions;

struct Session {
    Accessor accessor;
    Server *server;
    SessionOptions options;
    int pid;

    Value *variables; /* the client's, for the command at hand */
    ExprContext context;
    Random random;

    bool in_transaction, in_block, has_snapshot;
    Time transaction_start, statement_start;
    /* By SessionSetting: in force, and what a commit and an abort would leave. */
    int settings[SESSION_SETTING_COUNT], committed_settings[SESSION_SETTING_COUNT],
        aborted_settings[SESSION_SETTING_COUNT];
    bool settings_changed;
    VECTOR(CatalogChange) changes;
    VECTOR(SavepointMark) savepoints;

    /* Caches, lost with the connection. */
    Map relations;
    Footprint *footprints; /* by StatementKind */
    CachedPlan *plans;     /* by statement */
    int custom_plans;      /* how many executions are planned afresh; -1 for all */

    /* The statement's working memory, kept here so that a failure loses none of it. */
    BulkInsert bulk;
    VECTOR(PendingCheck) checks;
    VECTOR(SortedRow) sorted;
    struct CopyBatch *copy_batch;
    RowScan scan, inner_scan; /* last, as most of their room is seldom used */
};

enum { SESSION_HOT_BYTES = offsetof(Session, scan.heap.offsets) };

void session_start(Session *session, Server *server, SessionOptions options, Cpu *cpu, Time start,
                   ProcessMain *main, void *argument);

/* A new backend's start, and its exit. */
void session_connect(Session *session);
void session_disconnect(Session *session);

/* Has the host fetch what the backend will need first. No model notices. */
static ALWAYS_INLINE void session_prefetch(const Session *session)
{
    __builtin_prefetch(session->plans);
    __builtin_prefetch(session->accessor.locker);
    __builtin_prefetch(session->accessor.buffers.pins.items);
    __builtin_prefetch(session->scan.btree.entries.items);
    host_fetch(session->relations.entries, 3 * HOST_LINE_BYTES);
    host_fetch(session->accessor.xact, 6 * HOST_LINE_BYTES);
}

/* Tells the machine what the backend's next turn on a CPU is for. */
static inline void session_expect(Session *session, const Command *command)
{
    if (command && command->statements.count > 0)
        session->accessor.proc.task.working_set.next =
            &session->footprints[command->statements.items[0]->kind];
}

/* Runs a command's statements. A deadlock or serialization failure leaves by accessor_abort. */
void session_run(Session *session, const Command *command, Value *variables);

/* The end of a message or a pipeline: commits, unless a transaction block is open. */
void session_sync(Session *session);

/* After accessor_abort: releases everything. An open block stays, failed, until session_rollback.
 */
void session_recover(Session *session);
void session_rollback(Session *session);

/* ---- For the executor ---- */

void session_begin_transaction(Session *session);
void session_end_transaction(Session *session, bool commit);

/* GetTransactionSnapshot, for a new command. */
void session_take_snapshot(Session *session);

/* Locks the table of that name. If there is none, gives NULL, or with `written` ends the run. */
OpenTable *session_open_table(Session *session, int64_t name, LockMode mode, const char *written);

static inline Value session_evaluate(Session *session, const Expr *expr)
{
    Value value = expr_evaluate(expr, &session->context);
    if (unlikely(session->context.error->kind != ERROR_NONE))
        engine_stop(&session->accessor.proc.task.process);
    return value;
}

/* Makes those values the row at hand. `condition` may be NULL. */
static inline bool session_row_passes(Session *session, const Expr *condition,
                                      const int64_t *values)
{
    session->context.row = values;
    return !condition || value_is_true(session_evaluate(session, condition));
}

static inline void session_spend(Session *session, double ns)
{
    task_spend_about(&session->accessor.proc.task, ns);
}

static inline const Costs *session_costs(const Session *session)
{
    return accessor_costs(&session->accessor);
}

/* An error that aborts a pgbench client, and so ends the run. */
#define session_fail(session, ...) instance_fail(&(session)->accessor.proc, __VA_ARGS__)
