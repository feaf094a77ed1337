/*
 * A client's backend, from the arrival of a command to its reply. session.c has its connection and
 * transactions, command.c a command's way to the executor, and control.c and utility.c the
 * statements that have no plan.
 */
#pragma once

#include "models/buffer/local.h"
#include "models/executor/executor.h"
#include "models/language/script.h"
#include "models/server/server.h"

/* What CREATE, DROP or TRUNCATE did to a name, for the transaction's end to settle. */
typedef struct CatalogChange {
    CatalogEntry *entry;
    Table *before, *after; /* either may be NULL */
} CatalogChange;

typedef struct SavepointMark {
    int64_t name;
    int changes, notifications, deferred_triggers, constraint_modes; /* how many there were */
} SavepointMark;

/* What a client tells its backend when it connects. */
typedef struct SessionOptions {
    int group; /* for whoever looks on, as application_name is */
    Protocol protocol;
    int statement_count; /* of all its scripts, each of which may have a cached plan */
} SessionOptions;

typedef struct Frame Frame;

typedef struct Session {
    Accessor accessor;
    Server *server;
    SessionOptions options;
    Random random;

    bool in_transaction, in_block;
    Time transaction_start, statement_start;
    Time slept;                  /* in pg_sleep, since its client last looked */
    uint32_t transactions_ended; /* stands for its virtual XID */
    /* By SessionSetting: what a commit and an abort would leave in force. */
    int committed_settings[SESSION_SETTING_COUNT], aborted_settings[SESSION_SETTING_COUNT];
    bool settings_changed;
    VECTOR(CatalogChange) changes;
    VECTOR(SavepointMark) savepoints;

    /* Caches, lost with the connection. */
    Footprint *footprints; /* by StatementKind */
    CachedPlan *plans;     /* by statement */

    ExecState exec;

    int slot; /* among the server's sessions */
    Notifier notifier;
    LocalBuffers local_buffers;
    VECTOR(CatalogEntry *) temporaries;

    /* For routines */
    VECTOR(Frame *) frames;
    int depth;                     /* how many of them are in use */
    Map inner_plans;               /* by statement */
    Map function_rows;             /* by call site */
    VECTOR(PrivatePin) noted_pins; /* those held as each open EXCEPTION block began */
} Session;

enum { SESSION_HOT_BYTES = offsetof(Session, exec.planner.keys) };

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
    host_fetch(session->exec.spare[PLAN_INDEX_SCAN], 4 * HOST_LINE_BYTES);
    host_fetch(session->exec.relations.by_name.entries, 3 * HOST_LINE_BYTES);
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

/* Whether an idle backend has been signalled, and what it does about that. */
static inline bool session_has_interrupt(const Session *session)
{
    return session->in_transaction ? session->accessor.cancelled : session->notifier.signalled;
}

void session_process_interrupt(Session *session);

/* SignalRecoveryConflict, from a process that is in order: the session's transaction is to fail. */
void session_cancel(Proc *self, Session *session);

/* ---- Among the session's own files ---- */

void session_begin_transaction(Session *session);
void session_end_transaction(Session *session, bool commit);

/* PreventCommandDuringRecovery */
void session_refuse_on_standby(Session *session);

/* BeginInternalSubTransaction, or SAVEPOINT; and the end of all but the first `kept`. */
void session_begin_subtransaction(Session *session, int64_t name);
void session_end_subtransactions(Session *session, int kept, bool commit);

/* How a routine runs a statement, as through SPI. */
typedef struct InnerRun {
    Receiver *receiver;
    bool is_dynamic;   /* it is parsed and planned each time */
    bool is_read_only; /* it has the snapshot of the routine's caller */
} InnerRun;

void session_run_inner(Session *session, const Statement *statement, InnerRun run);
CachedPlan *session_inner_plan(Session *session, const Statement *statement);

/* routine.c: the executor's call_routine and call_trigger. */
Value session_call(ExecState *exec, const Expr *call);
const Value *session_call_trigger(ExecState *exec, const Routine *routine, const int64_t *old_row,
                                  const int64_t *new_row);

/* advisory.c: pg_advisory_lock and its kin. */
Value advisory_call(Session *session, const Routine *function, const Value *keys, int count);

/* temporary.c: gives a new table the session's own buffers. */
void temporary_adopt(Session *session, CatalogEntry *entry, Table *table);

/* ON COMMIT DROP, before the commit, or the drop of `all`; and ON COMMIT DELETE ROWS, after it. */
void temporary_drop(Session *session, bool all);
void temporary_delete_rows(Session *session);

/* Transaction control and SET. */
void execute_control(Session *session, const Statement *statement);

/* CREATE, DROP, TRUNCATE, VACUUM, CHECKPOINT and LOCK. */
void execute_utility(Session *session, const Statement *statement);

/* Gives the name a new, empty table, or with NULL none, and does so for its TOAST table too. */
void utility_replace_table(Session *session, CatalogEntry *entry,
                           const TableDefinition *definition);

/* Undoes the catalogue changes from position `first` on, or makes them final, and drops files. */
void utility_settle_changes(Session *session, int first, bool committed);

/* The value that a setting has when a session starts. */
int session_default_setting(const Session *session, SessionSetting setting);

static inline const Costs *session_costs(const Session *session)
{
    return accessor_costs(&session->accessor);
}

#define session_fail(session, ...) exec_fail(&(session)->exec, __VA_ARGS__)
