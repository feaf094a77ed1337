#include "models/executor/executor.h"

#include "models/access/pending_sync.h"
#include "models/buffer/ring.h"

#include <string.h>

/* A prepared statement with parameters is planned for their values this often, and then once more.
 */
enum { CUSTOM_PLANS = 5 };

/* A backend's cache of one name. */
typedef struct KnownRelation {
    CatalogEntry *entry;
    int pid;             /* of the connection that filled it */
    uint32_t generation; /* of the entry, then */
    OpenTable *open;
    int index_room;
    SequenceCache sequence;
} KnownRelation;

static KnownRelation *known_relation(Session *session, int64_t name)
{
    KnownRelation *known = map_get(&session->relations, (uint64_t)name).pointer;
    if (unlikely(!known)) {
        known = ARENA_NEW(session->accessor.arena, KnownRelation);
        known->entry = catalog_entry(&session->server->catalog, name);
        map_place(&session->relations, session->accessor.arena, (uint64_t)name)->pointer = known;
    }
    return known;
}

static void load_relation(Session *session, KnownRelation *known)
{
    Table *table = known->entry->table;
    int indexes = table->definition->indexes.count;

    if (known->pid != session->pid && !session->accessor.redo)
        session_spend(session, session_costs(session)->table_first_use);
    arena_release(session->accessor.arena, known->open,
                  sizeof(OpenTable) + known->index_room * sizeof(IndexMemory));
    known->open =
        arena_alloc(session->accessor.arena, sizeof(OpenTable) + indexes * sizeof(IndexMemory));
    known->open->table = table;
    known->open->target = NO_BLOCK;
    known->index_room = indexes;
    known->pid = session->pid;
    known->generation = known->entry->generation;
}

OpenTable *session_open_table(Session *session, int64_t name, LockMode mode, const char *written)
{
    KnownRelation *known = known_relation(session, name);

    accessor_lock_relation(&session->accessor, known->entry->relation, mode);
    if (unlikely(!known->entry->table)) {
        if (written)
            session_fail(
                session,
                "relation \"%s\" does not exist for this client now; create it in the set-up",
                written);
        return NULL;
    }
    if (unlikely(known->pid != session->pid || known->generation != known->entry->generation))
        load_relation(session, known);
    return known->open;
}

/* ---- The server's functions ---- */

static Value clock_value(const Session *session, Time time)
{
    return value_int(CLOCK_ORIGIN_UNIX_US + (session->server->clock_offset + time) / MICROSECOND);
}

static void refuse_on_standby(Session *session)
{
    if (unlikely(accessor_is_read_only(&session->accessor)))
        session_fail(
            session,
            "a standby runs only read-only statements; move this one to the `replay` group");
}

static Value next_in_sequence(Session *session, Value name)
{
    KnownRelation *known = known_relation(session, name.integer);

    if (!known->entry->sequence)
        session_fail(session,
                     "nextval names a sequence that does not exist; create it in the set-up");
    if (known->pid != session->pid)
        known->sequence = (SequenceCache){0};
    known->pid = session->pid;
    return value_int(sequence_next(&session->accessor, known->entry->sequence, &known->sequence));
}

static Value call_server(ExprContext *context, ServerFunction function, Value argument)
{
    Session *session = CONTAINER_OF(context, Session, context);
    Proc *self = &session->accessor.proc;

    switch (function) {
    case SERVER_CLOCK:
        return clock_value(session, proc_now(self));
    case SERVER_STATEMENT_START:
        return clock_value(session, session->statement_start);
    case SERVER_TRANSACTION_START:
        return clock_value(session, session->transaction_start);
    case SERVER_BACKEND_PID:
        return value_int(session->pid);
    case SERVER_XID:
        refuse_on_standby(session);
        return value_int(xact_top_xid(session->accessor.xact));
    case SERVER_NEXTVAL:
        refuse_on_standby(session);
        return next_in_sequence(session, argument);
    case SERVER_SLEEP:
        break;
    }
    double seconds = argument.kind > VALUE_NULL ? value_as_double(argument) : 0;
    if (seconds > 0)
        proc_delay(self, WAIT_PG_SLEEP,
                   seconds < time_in_seconds(EVENT_HORIZON) ? (Time)(seconds * SECOND)
                                                            : EVENT_HORIZON);
    return value_null();
}

/* ---- Connections ---- */

void session_start(Session *session, Server *server, SessionOptions options, Cpu *cpu, Time start,
                   ProcessMain *main, void *argument)
{
    const char *plan_cache_mode = server->instance->settings.plan_cache_mode;

    accessor_start(&session->accessor, server->storage, cpu, start, main, argument);
    session->accessor.redo = options.redo;
    session->accessor.proc.task.title = options.redo ? "startup" : "backend";
    session->server = server;
    session->options = options;
    session->context = (ExprContext){
        .random = &session->random, .call_server = call_server, .error = server->instance->error};
    session->plans = ARENA_ARRAY(server->instance->arena, CachedPlan, options.statement_count);
    session->footprints = ARENA_ARRAY(server->instance->arena, Footprint, STATEMENT_KINDS);
    session->custom_plans = strcmp(plan_cache_mode, "force_custom_plan") == 0    ? -1
                            : strcmp(plan_cache_mode, "force_generic_plan") == 0 ? 0
                                                                                 : CUSTOM_PLANS;
}

void session_connect(Session *session)
{
    session->pid = ++session->server->last_pid;
    memset(session->plans, 0, session->options.statement_count * sizeof(CachedPlan));
    for (int i = 0; i < STATEMENT_KINDS; i++)
        footprint_forget(&session->footprints[i]);
    for (int i = 0; i < SESSION_SETTING_COUNT; i++)
        session->settings[i] = session->committed_settings[i] = session->aborted_settings[i] =
            session_default_setting(session, i);

    xact_connect(session->accessor.xact);
    session_begin_transaction(session);
    session_take_snapshot(session);
    session_spend(session, session_costs(session)->backend_start);
    session_end_transaction(session, true);
}

void session_disconnect(Session *session)
{
    xact_disconnect(session->accessor.xact);
    session_spend(session, session_costs(session)->backend_exit);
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

void session_end_transaction(Session *session, bool commit)
{
    Accessor *self = &session->accessor;

    if (session->in_transaction) {
        /* Before the abort, which gives up a subtransaction's locks first. */
        if (!commit)
            utility_settle_changes(session, 0, false);
        for (int i = 0; i < session->changes.count; i++) {
            const CatalogChange *change = &session->changes.items[i];
            if (change->after && change->after == change->entry->table)
                pending_sync_commit(self, change->after);
        }
        bool changed_catalog = session->changes.count > 0;
        xact_set_end_hook(self->xact, changed_catalog ? settle_changes : NULL, session);
        /* Files are removed only once the commit is durable. */
        bool waits = changed_catalog || session->settings[SESSION_SYNCHRONOUS_COMMIT];
        if (commit)
            xact_commit(self->xact, waits && !self->redo);
        else
            xact_abort(self->xact);
        accessor_spend(self, session_costs(session)->transaction / 2);
    }
    PROC_CHECK(&self->proc, self->buffers.pins.count == 0 && self->proc.lwlocks_held == 0 &&
                                locker_is_empty(self->locker));
    session->in_transaction = session->in_block = session->has_snapshot = false;
    session->savepoints.count = 0;
    self->observed_update = (PageTag){0};
    if (unlikely(session->settings_changed)) {
        for (int i = 0; i < SESSION_SETTING_COUNT; i++)
            session->settings[i] = session->committed_settings[i] = session->aborted_settings[i] =
                commit ? session->committed_settings[i] : session->aborted_settings[i];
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
    Accessor *self = &session->accessor;
    bool in_block = session->in_block;

    row_scan_abandon(&session->scan);
    row_scan_abandon(&session->inner_scan);
    if (session->bulk.ring)
        ring_destroy(self->storage->pool, session->bulk.ring);
    session->bulk = (BulkInsert){0};
    session->checks.count = 0;
    buffer_release_all(&self->buffers);
    session_end_transaction(session, false);
    session->in_block = in_block;
}

void session_rollback(Session *session)
{
    session_spend(session, session_costs(session)->message);
    session_end_transaction(session, false);
}

void session_take_snapshot(Session *session)
{
    Accessor *self = &session->accessor;

    self->command++;
    if (!session->has_snapshot)
        self->repeatable = session->settings[SESSION_ISOLATION] == ISOLATION_REPEATABLE_READ;
    if (!session->has_snapshot || !self->repeatable)
        snapshot_take(self->xact);
    session->has_snapshot = true;
}

static void drop_snapshot(Session *session)
{
    if (!session->accessor.repeatable)
        snapshot_drop(session->accessor.xact);
}

/* ---- Statements ---- */

static bool has_range(const Statement *statement)
{
    return statement->path.lower || statement->path.upper;
}

/* A generic plan must guess a range's width, so it looks worse than a custom one for ever. */
static bool is_planned_afresh(const Session *session, const Statement *statement, int executions)
{
    if (executions == 0 || session->custom_plans == 0 || !statement->has_parameters)
        return executions == 0;
    return session->custom_plans < 0 || executions <= session->custom_plans || has_range(statement);
}

static LockMode lock_mode_for(const Statement *statement)
{
    if (statement->kind != STATEMENT_SELECT)
        return ROW_EXCLUSIVE_LOCK;
    return statement->row_lock ? ROW_SHARE_LOCK : ACCESS_SHARE_LOCK;
}

static double planning_ns(const Costs *costs, const Statement *statement)
{
    if (!statement->definition || statement->kind == STATEMENT_INSERT ||
        statement->kind == STATEMENT_COPY)
        return costs->plan_trivial;
    return costs->plan + (has_range(statement) ? costs->plan_range : 0) +
           (statement->kind == STATEMENT_SELECT ? 0 : costs->plan_modify);
}

/* Parses and plans as far as the protocol needs, and locks the table and its indexes. */
static OpenTable *prepare(Session *session, const Statement *statement)
{
    const Costs *costs = session_costs(session);
    CachedPlan *plan = &session->plans[statement->number];
    bool plans = is_planned_afresh(session, statement, plan->executions);

    if (plans && !session->accessor.redo)
        session_spend(session, (plan->executions == 0 && statement->definition ? costs->parse : 0) +
                                   planning_ns(costs, statement));
    plan->executions +=
        session->options.protocol == PROTOCOL_PREPARED && plan->executions <= CUSTOM_PLANS;
    if (!statement->definition)
        return NULL;

    LockMode mode = lock_mode_for(statement);
    int64_t name = name_resolve(&statement->table, &session->context);
    OpenTable *open = session_open_table(session, name, mode, statement->table.written);
    if (plans || plan->table != open->table ||
        plan->blocks_at_vacuum != open->table->blocks_at_vacuum)
        *plan = (CachedPlan){open->table, open->table->blocks_at_vacuum, plan->executions,
                             table_is_tiny(open->table, &session->server->instance->mechanisms)};
    for (int i = 0; i < open->table->definition->indexes.count; i++)
        if (plans || mode == ROW_EXCLUSIVE_LOCK || i == statement->path.index)
            accessor_lock_relation(&session->accessor, open->table->relation + 1 + i, mode);
    return open;
}

/*
 * One snapshot is taken for analysing and planning, and another for running. The extended protocol
 * analyses at Parse and plans at Bind, each under a snapshot of its own.
 */
static void take_planning_snapshots(Session *session)
{
    if (session->options.protocol == PROTOCOL_EXTENDED) {
        session_take_snapshot(session);
        drop_snapshot(session);
    }
    session_take_snapshot(session);
}

static void run_query(Session *session, const Statement *statement)
{
    if (statement->kind != STATEMENT_SELECT || statement->row_lock)
        refuse_on_standby(session);
    take_planning_snapshots(session);
    OpenTable *open = prepare(session, statement);
    drop_snapshot(session);

    session_take_snapshot(session);
    session_spend(session, session_costs(session)->executor_start);
    if (statement->kind == STATEMENT_SELECT)
        execute_select(session, statement, open);
    else if (statement->kind == STATEMENT_INSERT || statement->kind == STATEMENT_COPY)
        execute_insert(session, statement, open);
    else
        execute_update_or_delete(session, statement, open);
    if (session->checks.count > 0)
        foreign_keys_check(session, open->table);
    drop_snapshot(session);
}

static void run_described(Session *session, const Statement *statement)
{
    if (described_changes_pages(statement))
        refuse_on_standby(session);
    take_planning_snapshots(session);
    drop_snapshot(session);
    session_take_snapshot(session);
    execute_described(session, statement);
    drop_snapshot(session);
}

/* Statements that are not `alone` in their command are in an implicit transaction block. */
static void run_statement(Session *session, const Statement *statement, bool alone)
{
    session->accessor.proc.place = statement->place;
    if (unlikely(statement->kind == STATEMENT_LOCK_TABLE) && alone && !session->in_block)
        session_fail(session,
                     "LOCK TABLE can only be used in transaction blocks; put BEGIN before it");
    if (!session->in_transaction)
        session_begin_transaction(session);

    switch (statement->kind) {
    case STATEMENT_SELECT:
    case STATEMENT_INSERT:
    case STATEMENT_COPY:
    case STATEMENT_UPDATE:
    case STATEMENT_DELETE:
        run_query(session, statement);
        break;
    case STATEMENT_CREATE_TABLE:
    case STATEMENT_DROP_TABLE:
    case STATEMENT_TRUNCATE:
    case STATEMENT_VACUUM:
        refuse_on_standby(session);
        execute_utility(session, statement);
        break;
    case STATEMENT_CHECKPOINT:
    case STATEMENT_LOCK_TABLE:
        execute_utility(session, statement);
        break;
    case STATEMENT_DESCRIBED:
        run_described(session, statement);
        break;
    default:
        execute_control(session, statement);
    }
}

void session_run(Session *session, const Command *command, Value *variables)
{
    const Costs *costs = session_costs(session);
    bool extended = session->options.protocol != PROTOCOL_SIMPLE;

    session->context.variables = session->variables = variables;
    session->statement_start = proc_now(&session->accessor.proc);
    if (!session->accessor.redo)
        session_spend(session, costs->message + (extended ? costs->extended_protocol : 0));
    for (int i = 0; i < command->statements.count; i++)
        run_statement(session, command->statements.items[i], command->statements.count == 1);
}
