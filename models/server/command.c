/* A command's way through parsing, planning and its snapshots to the executor (postgres.c). */
#include "models/server/session.h"

static void drop_snapshot(Session *session)
{
    if (!session->accessor.repeatable &&
        session->server->instance->mechanisms.xmin_reset == XMIN_RESET_EACH)
        snapshot_drop(session->accessor.xact);
}

/*
 * exec_simple_query, or Parse, Bind and Execute. One snapshot is taken for analysing and planning,
 * and another for running. The extended protocol analyses at Parse, under one more.
 */
static void run_query(Session *session, const Statement *statement)
{
    ExecState *exec = &session->exec;
    bool described = statement->kind == STATEMENT_DESCRIBED;
    OpenTable *tables[MAX_INPUTS];

    if (described ? described_changes_pages(statement) : statement->writes)
        session_refuse_on_standby(session);
    if (session->options.protocol == PROTOCOL_EXTENDED) {
        exec_take_snapshot(exec);
        drop_snapshot(session);
    }
    exec_take_snapshot(exec);
    const Plan *plan = described ? NULL
                                 : exec_prepare(exec, &session->plans[statement->number], statement,
                                                session->options.protocol, tables);
    drop_snapshot(session);

    exec_take_snapshot(exec);
    if (described)
        exec_described(exec, statement);
    else
        exec_run(exec, plan, tables, NULL);
    accessor_check_for_interrupts(&session->accessor);
    drop_snapshot(session);
}

/* ExecuteCallStmt and ExecuteDoStmt. NOTIFY and LISTEN need no snapshot. */
static void run_call(Session *session, const Statement *statement)
{
    const Routine *routine = statement->call->prepared;
    bool has_steps = routine->kind == ROUTINE_STEPS || routine->kind == ROUTINE_ROWS;

    if (has_steps) {
        exec_take_snapshot(&session->exec);
        exec_spend(&session->exec, session_costs(session)->parse);
    }
    exec_evaluate(&session->exec, statement->call);
    if (has_steps && session->depth == 0)
        drop_snapshot(session);
}

static void run_without_plan(Session *session, const Statement *statement)
{
    if (statement->kind == STATEMENT_CALL)
        run_call(session, statement);
    else if (statement->kind >= STATEMENT_CREATE_TABLE && statement->kind <= STATEMENT_LOCK_TABLE)
        execute_utility(session, statement);
    else
        execute_control(session, statement);
}

typedef struct InnerPlan {
    int pid; /* of the connection that made it */
    CachedPlan cached;
} InnerPlan;

CachedPlan *session_inner_plan(Session *session, const Statement *statement)
{
    MapValue *place =
        map_place(&session->inner_plans, session->accessor.arena, (uintptr_t)statement);
    if (!place->pointer)
        place->pointer = ARENA_NEW(session->accessor.arena, InnerPlan);

    InnerPlan *plan = place->pointer;
    if (plan->pid != session->exec.relations.pid)
        *plan = (InnerPlan){.pid = session->exec.relations.pid};
    return &plan->cached;
}

/* _SPI_execute_plan. The backend's xmin stays that of the statement which called the routine. */
void session_run_inner(Session *session, const Statement *statement, InnerRun run)
{
    ExecState *exec = &session->exec;
    bool ends = statement->kind == STATEMENT_COMMIT || statement->kind == STATEMENT_ROLLBACK;
    OpenTable *tables[MAX_INPUTS];

    if (ends && (session->in_block || exec->atomic_calls > 0 || exec->handlers > 0))
        session_fail(session, "invalid transaction termination; commit only in a procedure or DO "
                              "block that runs outside BEGIN, and outside any EXCEPTION block");
    if (statement->kind > STATEMENT_DELETE && statement->kind != STATEMENT_DESCRIBED) {
        run_without_plan(session, statement);
        if (ends) {
            session_begin_transaction(session);
            exec_take_snapshot(exec);
        }
        return;
    }

    if (statement->writes)
        session_refuse_on_standby(session);
    const Plan *plan =
        statement->kind == STATEMENT_DESCRIBED
            ? NULL
            : exec_prepare(exec, session_inner_plan(session, statement), statement,
                           run.is_dynamic ? PROTOCOL_SIMPLE : PROTOCOL_PREPARED, tables);
    if (!run.is_read_only)
        exec_take_snapshot(exec);
    if (plan)
        exec_run(exec, plan, tables, run.receiver);
    else
        exec_described(exec, statement);
}

void session_run(Session *session, const Command *command, Value *variables)
{
    const Costs *costs = session_costs(session);
    bool extended = session->options.protocol != PROTOCOL_SIMPLE;

    session->exec.context.variables = session->exec.variables = variables;
    session->statement_start = proc_now(&session->accessor.proc);
    accessor_check_for_interrupts(&session->accessor);
    exec_spend(&session->exec, costs->message + (extended ? costs->extended_protocol : 0));

    for (int i = 0; i < command->statements.count; i++) {
        const Statement *statement = command->statements.items[i];

        /* Several statements in one command are in an implicit transaction block. */
        session->accessor.proc.place = statement->place;
        if (unlikely(statement->kind == STATEMENT_LOCK_TABLE) && command->statements.count == 1 &&
            !session->in_block)
            session_fail(session,
                         "LOCK TABLE can only be used in transaction blocks; put BEGIN before it");
        if (!session->in_transaction)
            session_begin_transaction(session);

        if (statement->kind <= STATEMENT_DELETE || statement->kind == STATEMENT_DESCRIBED)
            run_query(session, statement);
        else
            run_without_plan(session, statement);
    }
}
