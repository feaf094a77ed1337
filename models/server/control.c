/* BEGIN and its kin, savepoints, two-phase commit and SET. */
#include "models/server/session.h"

#include <string.h>

int session_default_setting(const Session *session, SessionSetting setting)
{
    const Settings *settings = &session->server->instance->settings;

    switch (setting) {
    case SESSION_ISOLATION:
        return strncmp(settings->default_transaction_isolation, "read", strlen("read")) == 0
                   ? ISOLATION_READ_COMMITTED
                   : ISOLATION_REPEATABLE_READ;
    case SESSION_SYNCHRONOUS_COMMIT:
        return (int)commit_level_named(settings->synchronous_commit);
    default:
        return 0;
    }
}

static void set(Session *session, SessionSetting setting, int value, bool local)
{
    if (value < 0)
        value = session_default_setting(session, setting);
    /* The default isolation level is read only when a transaction starts. */
    if (local || setting != SESSION_ISOLATION)
        session->exec.settings[setting] = value;
    if (!local)
        session->committed_settings[setting] = value;
    session->settings_changed = true;
}

/* Equal settings get one position, so that sessions which have them share their plans. */
static int change_query_settings(Catalog *catalog, int position, SettingChange change)
{
    const Settings *source = change.source ? change.source : catalog->query_settings.items[0];
    Settings changed = *catalog->query_settings.items[position];

    memcpy((char *)&changed + change.offset, (const char *)source + change.offset, change.bytes);
    for (int i = 0; i < catalog->query_settings.count; i++) {
        const Settings *known = catalog->query_settings.items[i];
#define X(Type, name, unit, when_absent) known->name == changed.name &&
        if (MODELLED_SETTINGS(X) true)
            return i;
#undef X
    }
    Settings *kept = ARENA_NEW(catalog->arena, Settings);
    *kept = changed;
    VECTOR_ADD(catalog->arena, catalog->query_settings) = kept;
    return catalog->query_settings.count - 1;
}

static void set_query_setting(Session *session, const Statement *statement)
{
    Catalog *catalog = &session->server->catalog;
    int *in_force = &session->exec.settings[SESSION_QUERY_SETTINGS];
    int *committed = &session->committed_settings[SESSION_QUERY_SETTINGS];

    *in_force = change_query_settings(catalog, *in_force, statement->setting_change);
    if (!statement->setting_is_local)
        *committed = change_query_settings(catalog, *committed, statement->setting_change);
    session->accessor.proc.settings = catalog->query_settings.items[*in_force];
    session->settings_changed = true;
}

void session_begin_subtransaction(Session *session, int64_t name)
{
    const ExecState *exec = &session->exec;

    accessor_spend(&session->accessor, session_costs(session)->transaction);
    VECTOR_ADD(session->accessor.arena, session->savepoints) =
        (SavepointMark){name, session->changes.count, session->notifier.pending.count,
                        exec->deferred.count, exec->constraint_modes.count};
    xact_savepoint(session->accessor.xact, name);
}

void session_end_subtransactions(Session *session, int kept, bool commit)
{
    const SavepointMark *mark = &session->savepoints.items[kept];
    Xact *xact = session->accessor.xact;

    if (!commit) {
        utility_settle_changes(session, mark->changes, false);
        session->notifier.pending.count = mark->notifications;
        session->exec.deferred.count = mark->deferred_triggers;
        session->exec.constraint_modes.count = mark->constraint_modes;
    }
    for (; session->savepoints.count > kept; session->savepoints.count--) {
        int64_t name = session->savepoints.items[session->savepoints.count - 1].name;
        if (!commit)
            xact_rollback_to_savepoint(xact, name);
        xact_release_savepoint(xact, name);
    }
}

static void use_savepoint(Session *session, const Statement *statement)
{
    int64_t name = exec_name(&session->exec, &statement->name);
    int kept = session->savepoints.count - 1;

    if (statement->kind == STATEMENT_SAVEPOINT && !session->in_block)
        session_fail(session,
                     "SAVEPOINT can only be used in transaction blocks; put BEGIN before it");
    if (statement->kind != STATEMENT_SAVEPOINT) {
        while (kept >= 0 && session->savepoints.items[kept].name != name)
            kept--;
        if (kept < 0)
            session_fail(session, "savepoint \"%s\" does not exist; set it first, after BEGIN",
                         statement->name.written);
        session_end_subtransactions(session, kept, statement->kind == STATEMENT_RELEASE);
    }
    if (statement->kind == STATEMENT_RELEASE)
        accessor_spend(&session->accessor, session_costs(session)->transaction);
    else
        session_begin_subtransaction(session, name);
}

static void prepare_transaction(Session *session, const Statement *statement)
{
    if (!session->in_block)
        session_fail(session, "there is no transaction to prepare; put BEGIN before it");
    if (session->changes.count > 0)
        session_fail(session, "preparing a transaction that creates, drops or truncates a table is "
                              "not modelled; commit it instead");
    if (session->exec.deferred.count > 0)
        triggers_fire_deferred(&session->exec, true);
    if (session->notifier.pending.count > 0)
        session_fail(session, "cannot PREPARE a transaction that has notified; commit it instead");
    if (locker_has_session_locks(session->accessor.locker))
        session_fail(session, "preparing a transaction while the session has an advisory lock is "
                              "not modelled; use pg_advisory_xact_lock");

    xact_set_end_hook(session->accessor.xact, NULL, NULL);
    PrepareResult result =
        xact_prepare(session->accessor.xact, exec_name(&session->exec, &statement->name));
    if (result == PREPARE_NAME_IN_USE)
        session_fail(session,
                     "transaction identifier \"%s\" is already in use; put :client_id in it",
                     statement->name.written);
    if (result == PREPARE_NO_SLOT)
        session_fail(
            session,
            "maximum number of prepared transactions reached; raise max_prepared_transactions");
    session->in_transaction = false;
    session_end_transaction(session, true);
}

static void finish_prepared(Session *session, const Statement *statement)
{
    if (session->in_block)
        session_fail(session, "a prepared transaction cannot be finished inside a transaction "
                              "block; end the block first");
    if (!xact_finish_prepared(session->accessor.xact, exec_name(&session->exec, &statement->name),
                              statement->kind == STATEMENT_COMMIT_PREPARED))
        session_fail(session,
                     "prepared transaction with identifier \"%s\" does not exist; prepare it first",
                     statement->name.written);
}

void execute_control(Session *session, const Statement *statement)
{
    if (statement->kind == STATEMENT_PREPARE_TRANSACTION ||
        statement->kind == STATEMENT_COMMIT_PREPARED ||
        statement->kind == STATEMENT_ROLLBACK_PREPARED) {
        session_refuse_on_standby(session);
        xact_set_commit_level(session->accessor.xact,
                              session->exec.settings[SESSION_SYNCHRONOUS_COMMIT]);
    }
    switch (statement->kind) {
    case STATEMENT_BEGIN:
        session->in_block = true;
        if (statement->isolation != ISOLATION_DEFAULT)
            set(session, SESSION_ISOLATION, (int)statement->isolation, true);
        break;
    case STATEMENT_COMMIT:
    case STATEMENT_ROLLBACK:
        session_end_transaction(session, statement->kind == STATEMENT_COMMIT);
        break;
    case STATEMENT_PREPARE_TRANSACTION:
        prepare_transaction(session, statement);
        break;
    case STATEMENT_COMMIT_PREPARED:
    case STATEMENT_ROLLBACK_PREPARED:
        finish_prepared(session, statement);
        break;
    case STATEMENT_SET_CONSTRAINTS:
        triggers_set_constraints(&session->exec, statement);
        break;
    case STATEMENT_SET:
        if (statement->setting == SESSION_QUERY_SETTINGS)
            set_query_setting(session, statement);
        else
            set(session, statement->setting, statement->setting_value, statement->setting_is_local);
        break;
    default:
        use_savepoint(session, statement);
    }
}
