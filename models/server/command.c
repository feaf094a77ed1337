/* A command's way through parsing, planning and its snapshots to the executor (postgres.c). */
#include "models/server/session.h"

static void drop_snapshot(Session *session)
{
    if (!session->accessor.repeatable)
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
    drop_snapshot(session);
}

void session_run(Session *session, const Command *command, Value *variables)
{
    const Costs *costs = session_costs(session);
    bool extended = session->options.protocol != PROTOCOL_SIMPLE;

    session->exec.context.variables = session->exec.variables = variables;
    session->statement_start = proc_now(&session->accessor.proc);
    if (!session->accessor.redo)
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
        else if (statement->kind >= STATEMENT_CREATE_TABLE &&
                 statement->kind <= STATEMENT_LOCK_TABLE)
            execute_utility(session, statement);
        else
            execute_control(session, statement);
    }
}
