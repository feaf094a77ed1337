/* A command's way through parsing, planning and its snapshots to the executor (postgres.c). */
#include "models/server/session.h"

static void drop_snapshot(Session *session)
{
    if (!session->accessor.repeatable)
        snapshot_drop(session->accessor.xact);
}

/*
 * Parses and plans as far as the protocol needs, and locks the table and its indexes. Only a
 * prepared statement is spared any of it.
 */
static const Plan *prepare(Session *session, const Statement *statement, OpenTable **open)
{
    ExecState *exec = &session->exec;
    const Costs *costs = session_costs(session);
    CachedPlan *cached = &session->plans[statement->number];
    const RangeEntry *entry = statement->inputs.count ? statement->inputs.items[0] : NULL;
    entry = entry && entry->kind == RANGE_TABLE ? entry : NULL;
    bool reads = statement->kind == STATEMENT_SELECT;
    bool has_range = statement->query->path.lower || statement->query->path.upper;

    /* choose_custom_plan. A generic plan must guess a range's width, so it looks worse for ever. */
    bool afresh = cached->executions == 0 ||
                  (statement->has_parameters && session->custom_plans != 0 &&
                   (session->custom_plans < 0 || cached->executions <= CUSTOM_PLANS || has_range));
    if (afresh && !session->accessor.redo) {
        bool scans =
            entry && statement->kind != STATEMENT_INSERT && statement->kind != STATEMENT_COPY;
        double plan_ns = scans ? costs->plan + (has_range ? costs->plan_range : 0) +
                                     (reads ? 0 : costs->plan_modify)
                               : costs->plan_trivial;
        exec_spend(exec, (cached->executions == 0 && entry ? costs->parse : 0) + plan_ns);
    }
    cached->executions +=
        session->options.protocol == PROTOCOL_PREPARED && cached->executions <= CUSTOM_PLANS;
    if (!entry)
        return planner_plan(&exec->planner, cached, statement, NULL, afresh);

    /* Planning and writing lock every index. A cached plan that reads locks only its own. */
    LockMode mode = !reads            ? ROW_EXCLUSIVE_LOCK
                    : entry->row_lock ? ROW_SHARE_LOCK
                                      : ACCESS_SHARE_LOCK;
    *open = relcache_open(exec->self, &exec->relations, exec_name(exec, &entry->table), mode,
                          entry->table.written);
    const Table *table = (*open)->table;
    const Plan *plan = planner_plan(&exec->planner, cached, statement, table, afresh);
    for (int i = 0; i < table->definition->indexes.count; i++)
        if (afresh || !reads || i == statement->query->path.index)
            accessor_lock_relation(exec->self, table->relation + 1 + i, mode);
    return plan;
}

/*
 * exec_simple_query, or Parse, Bind and Execute. One snapshot is taken for analysing and planning,
 * and another for running. The extended protocol analyses at Parse, under one more.
 */
static void run_query(Session *session, const Statement *statement)
{
    ExecState *exec = &session->exec;
    bool described = statement->kind == STATEMENT_DESCRIBED;
    OpenTable *open = NULL;

    if (described ? described_changes_pages(statement) : statement->writes)
        session_refuse_on_standby(session);
    if (session->options.protocol == PROTOCOL_EXTENDED) {
        exec_take_snapshot(exec);
        drop_snapshot(session);
    }
    exec_take_snapshot(exec);
    const Plan *plan = described ? NULL : prepare(session, statement, &open);
    drop_snapshot(session);

    exec_take_snapshot(exec);
    if (described)
        exec_described(exec, statement);
    else
        exec_run(exec, plan, &open, NULL);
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
