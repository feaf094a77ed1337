#include "models/server/session.h"

#include "models/access/pending_sync.h"

#include <string.h>

/* ---- The server's functions ---- */

static Value clock_value(const Session *session, Time time)
{
    return value_int(CLOCK_ORIGIN_UNIX_US + (session->server->clock_offset + time) / MICROSECOND);
}

void session_refuse_on_standby(Session *session)
{
    if (unlikely(session->accessor.storage->standby))
        session_fail(
            session,
            "a standby runs only read-only statements; move this one to a group on the primary");
}

static Value call_server(ExprContext *context, ServerFunction function, Value argument)
{
    Session *session = CONTAINER_OF(context, Session, exec.context);
    Proc *self = &session->accessor.proc;

    switch (function) {
    case SERVER_CLOCK:
        return clock_value(session, proc_now(self));
    case SERVER_STATEMENT_START:
        return clock_value(session, session->statement_start);
    case SERVER_TRANSACTION_START:
        return clock_value(session, session->transaction_start);
    case SERVER_UUID_CLOCK: {
        int64_t us = clock_value(session, proc_now(self)).integer - CLOCK_ORIGIN_UNIX_US;
        int64_t *last = &session->server->catalog.last_uuid;
        return value_int(*last = larger(*last + 1, 1000 * us));
    }
    case SERVER_BACKEND_PID:
        return value_int(session->exec.relations.pid);
    case SERVER_BACKEND_SLOT:
        return value_int(session->slot);
    case SERVER_XID:
        session_refuse_on_standby(session);
        return value_int(xact_top_xid(session->accessor.xact));
    case SERVER_NEXTVAL:
        session_refuse_on_standby(session);
        return value_int(
            relcache_next_value(&session->accessor, &session->exec.relations, argument.integer));
    case SERVER_SLEEP:
        break;
    }
    double seconds = argument.kind > VALUE_NULL ? value_as_double(argument) : 0;
    if (seconds > 0) {
        Time length =
            seconds < time_in_seconds(EVENT_HORIZON) ? (Time)(seconds * SECOND) : EVENT_HORIZON;
        Time from = proc_now(self);
        proc_wait_start(self, WAIT_PG_SLEEP);
        task_wait(&self->task, &session->accessor.cancelled, from + length);
        session->slept += proc_now(self) - from;
        proc_wait_end(self, WAIT_PG_SLEEP);
        accessor_check_for_interrupts(&session->accessor);
    }
    return value_null();
}

/* ---- Connections ---- */

void session_start(Session *session, Server *server, SessionOptions options, Cpu *cpu, Time start,
                   ProcessMain *main, void *argument)
{
    accessor_start(&session->accessor, server->storage, cpu, start, main, argument);
    session->accessor.proc.task.title = "backend";
    session->server = server;
    session->options = options;
    ExecState *exec = &session->exec;
    exec->self = &session->accessor;
    exec->context = (ExprContext){.random = &session->random,
                                  .call_server = call_server,
                                  .call_executor = exec_call,
                                  .error = server->instance->error};
    exec->call_routine = session_call;
    exec->call_trigger = session_call_trigger;
    session->notifier.self = exec->self;
    session->slot = server->sessions.count;
    VECTOR_ADD(server->instance->arena, server->sessions) = session;
    exec->relations.catalog = &server->catalog;
    exec->planner = (PlannerState){&server->catalog, &server->instance->mechanisms, exec->settings,
                                   .context = &exec->context};
    session->plans = ARENA_ARRAY(server->instance->arena, CachedPlan, options.statement_count);
    session->footprints = ARENA_ARRAY(server->instance->arena, Footprint, STATEMENT_KINDS);
}

void session_connect(Session *session)
{
    session->exec.relations.pid = ++session->server->last_pid;
    memset(session->plans, 0, session->options.statement_count * sizeof(CachedPlan));
    for (int i = 0; i < STATEMENT_KINDS; i++)
        footprint_forget(&session->footprints[i]);
    for (int i = 0; i < SESSION_SETTING_COUNT; i++)
        session->exec.settings[i] = session->committed_settings[i] = session->aborted_settings[i] =
            session_default_setting(session, i);
    session->accessor.proc.settings = exec_settings(&session->exec);

    xact_connect(session->accessor.xact);
    session_begin_transaction(session);
    exec_take_snapshot(&session->exec);
    exec_spend(&session->exec, session_costs(session)->backend_start);
    session_end_transaction(session, true);
}

void session_disconnect(Session *session)
{
    if (session->temporaries.count > 0) {
        session_end_transaction(session, false);
        session_begin_transaction(session);
        temporary_drop(session, true);
        session_end_transaction(session, true);
    }
    notify_listen(&session->server->notify, &session->notifier, value_null(), false);
    lock_release_session(session->accessor.locker);
    xact_disconnect(session->accessor.xact);
    exec_spend(&session->exec, session_costs(session)->backend_exit);
}

/* ---- Transactions ---- */

void session_begin_transaction(Session *session)
{
    session->in_transaction = true;
    session->transaction_start = session->statement_start;
    accessor_spend(&session->accessor, session_costs(session)->transaction / 2);
    xact_begin(session->accessor.xact);
}

static void settle_changes(void *session, bool committed)
{
    utility_settle_changes(session, 0, committed);
}

/* The start of CommitTransaction, which may yet fail. */
static void prepare_to_commit(Session *session)
{
    if (unlikely(session->exec.deferred.count > 0))
        triggers_fire_deferred(&session->exec, true);
    if (unlikely(session->temporaries.count > 0))
        temporary_drop(session, false);
    if (unlikely(session->notifier.pending.count > 0))
        notify_before_commit(&session->server->notify, &session->notifier);
}

void session_end_transaction(Session *session, bool commit)
{
    Accessor *self = &session->accessor;

    if (session->in_transaction) {
        /* Changes are undone before the abort, which gives up a subtransaction's locks first. */
        if (commit)
            prepare_to_commit(session);
        else
            utility_settle_changes(session, 0, false);
        bool changes_files = false;
        for (int i = 0; i < session->changes.count; i++) {
            const CatalogChange *change = &session->changes.items[i];
            if (change->after && change->after == change->entry->table)
                pending_sync_commit(self, change->after);
            changes_files |=
                !(change->after ? change->after : change->before)->definition->temporary;
        }
        bool changed_catalog = session->changes.count > 0;
        xact_set_end_hook(self->xact, changed_catalog ? settle_changes : NULL, session);
        /* Files are removed only once the commit is durable. */
        CommitLevel level = session->exec.settings[SESSION_SYNCHRONOUS_COMMIT];
        xact_set_commit_level(self->xact, level);
        if (commit)
            xact_commit(self->xact, changes_files || level != COMMIT_OFF);
        else
            xact_abort(self->xact);
        if (unlikely(session->notifier.pending.count > 0) && commit)
            notify_after_commit(&session->server->notify, &session->notifier);
        if (unlikely(session->temporaries.count > 0) && commit)
            temporary_delete_rows(session);
        accessor_spend(self, session_costs(session)->transaction / 2);
    }
    PROC_CHECK(&self->proc, self->buffers.pins.count == 0 && self->proc.lwlocks_held == 0 &&
                                locker_is_empty(self->locker));
    session->in_transaction = session->in_block = session->exec.has_snapshot = false;
    session->savepoints.count = session->notifier.pending.count = 0;
    session->exec.deferred.count = session->exec.constraint_modes.count = 0;
    self->observed_update = (PageTag){0};
    self->cancelled = false;
    session->transactions_ended++;
    if (unlikely(session->settings_changed)) {
        for (int i = 0; i < SESSION_SETTING_COUNT; i++)
            session->exec.settings[i] = session->committed_settings[i] =
                session->aborted_settings[i] =
                    commit ? session->committed_settings[i] : session->aborted_settings[i];
        self->proc.settings = exec_settings(&session->exec);
        session->settings_changed = false;
    }
}

void session_sync(Session *session)
{
    if (!session->in_block)
        session_end_transaction(session, true);
}

void session_recover(Session *session)
{
    bool in_block = session->in_block;

    /* An error that has a message would abort the client. */
    if (session->exec.context.error->kind != ERROR_NONE)
        engine_stop(&session->accessor.proc.task.process);
    exec_abandon(&session->exec, NULL);
    session->depth = session->noted_pins.count = 0;
    buffer_release_all(&session->accessor.buffers);
    session_end_transaction(session, false);
    session->in_block = in_block;
}

void session_rollback(Session *session)
{
    exec_spend(&session->exec, session_costs(session)->message);
    session_end_transaction(session, false);
}

/* ---- Interrupts ---- */

void session_cancel(Proc *self, Session *session)
{
    Accessor *victim = &session->accessor;

    /* It may be asleep on any of three latches, and the first is the flag itself. */
    task_deliver_signal(&self->task, &victim->proc.task, &victim->cancelled);
    locker_interrupt(self, victim->locker);
    proc_set_latch(self, &victim->proc, session->notifier.latch);
}

/*
 * ProcessClientReadInterrupt. A recovery conflict ends the session of a backend that is idle in a
 * transaction. Here its client keeps the connection, and is told at its next command.
 */
void session_process_interrupt(Session *session)
{
    if (!session->in_transaction) {
        notify_receive(&session->server->notify, &session->notifier);
        return;
    }
    session_end_transaction(session, false);
    session->in_block = session->accessor.cancelled = true;
}
