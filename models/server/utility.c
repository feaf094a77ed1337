/*
 * CREATE TABLE, DROP TABLE, TRUNCATE, VACUUM, CHECKPOINT and LOCK TABLE. A change takes effect at
 * once, under AccessExclusiveLock, and the files that lose out are dropped when the transaction
 * ends.
 */
#include "models/server/session.h"

#include "models/access/pending_sync.h"
#include "models/access/vacuum.h"
#include "models/buffer/drop.h"
#include "models/wal/stream.h"

/* About what a small table's rows in pg_class, pg_attribute and their indexes log. */
enum { CATALOG_WAL_BYTES = 2000 };

static CatalogEntry *entry_for(Session *session, const Name *name)
{
    return catalog_entry(&session->server->catalog, exec_name(&session->exec, name));
}

void utility_replace_table(Session *session, CatalogEntry *entry, const TableDefinition *definition)
{
    Accessor *self = &session->accessor;
    const Costs *costs = session_costs(session);
    const TableDefinition *either = definition ? definition : entry->table->definition;
    int relations = 1 + either->indexes.count;

    Xid xid = xact_current_xid(self->xact);
    exec_spend(&session->exec,
               relations * (costs->utility + (definition ? costs->file_change : 0)));
    WalRecord record = {WAL_OPAQUE, xid, relations * CATALOG_WAL_BYTES,
                        .relation = entry->relation};
    if (!either->temporary) {
        const TableDefinition **logged = wal_data(self->storage->wal, sizeof *logged);
        if (logged)
            *logged = definition;
        record.kind = WAL_TABLE_REPLACED;
        record.data = logged;
        accessor_log_lock(self, entry->relation);
    }
    wal_insert(&self->proc, self->storage->wal, &record);

    Table *after = definition
                       ? table_from_definition(self->storage, definition, entry->relation, false)
                       : NULL;
    if (after && definition->temporary)
        temporary_adopt(session, entry, after);
    else if (after)
        pending_sync_begin(self, after);

    if (either->toast) {
        if (!entry->toast)
            entry->toast = catalog_entry(&session->server->catalog, ~entry->name);
        accessor_lock_relation(self, entry->toast->relation, ACCESS_EXCLUSIVE_LOCK);
        utility_replace_table(session, entry->toast, definition ? definition->toast : NULL);
        if (after)
            after->toast = entry->toast->table;
    }
    VECTOR_ADD(self->arena, session->changes) = (CatalogChange){entry, entry->table, after};
    entry->table = after;
    entry->generation++;
}

static Table *loser_of(const CatalogChange *change, bool committed)
{
    return committed ? change->before : change->after;
}

void utility_settle_changes(Session *session, int first, bool committed)
{
    Accessor *self = &session->accessor;
    ForkList forks = {0};

    for (int i = session->changes.count - 1; i >= first; i--) {
        const CatalogChange *change = &session->changes.items[i];
        if (!committed) {
            change->entry->table = change->before;
            change->entry->generation++;
        }
        Table *loser = loser_of(change, committed);
        if (loser) {
            table_list_forks(loser, &forks);
            table_destroy(loser);
        }
    }
    session->changes.count = first;
    if (forks.count > 0)
        buffer_drop_forks(&self->buffers, forks.items, forks.count, false);
    VECTOR_RELEASE(self->arena, forks);
}

/* The lock waits out a transaction that has created the table and may yet roll back. */
static bool surely_exists(Session *session, const CatalogEntry *entry)
{
    LockTag tag = {.kind = LOCK_TAG_RELATION, .object = entry->relation};

    if (!entry->table)
        return false;
    accessor_lock(&session->accessor, tag, ACCESS_SHARE_LOCK);
    bool exists = entry->table != NULL;
    lock_release(session->accessor.locker, tag, ACCESS_SHARE_LOCK);
    return exists;
}

static void create_table(Session *session, const Statement *statement)
{
    CatalogEntry *entry = entry_for(session, &statement->table);

    if (statement->may_be_skipped && surely_exists(session, entry))
        return;
    if (relcache_open(&session->accessor, &session->exec.relations, entry->name,
                      ACCESS_EXCLUSIVE_LOCK, NULL)) {
        if (statement->may_be_skipped)
            return;
        session_fail(session,
                     "relation \"%s\" already exists; drop it first, or put :client_id in its name",
                     statement->table.written);
    }
    utility_replace_table(session, entry, statement->definition);
    catalog_note_references(&session->server->catalog, entry->name, statement->definition);
}

static void drop_or_truncate(Session *session, const Statement *statement, const Name *name)
{
    CatalogEntry *entry = entry_for(session, name);

    if (relcache_open(&session->accessor, &session->exec.relations, entry->name,
                      ACCESS_EXCLUSIVE_LOCK, statement->may_be_skipped ? NULL : name->written))
        utility_replace_table(session, entry,
                              statement->kind == STATEMENT_TRUNCATE ? entry->table->definition
                                                                    : NULL);
}

static void lock_table(Session *session, const Statement *statement, const Name *name)
{
    CatalogEntry *entry = entry_for(session, name);
    LockTag tag = {.kind = LOCK_TAG_RELATION, .object = entry->relation};

    if (statement->wait_policy == LOCK_NOWAIT &&
        lock_acquire(session->accessor.locker, tag, statement->lock_mode, false) != LOCK_GRANTED)
        exec_raise(&session->exec, SQLSTATE_LOCK_NOT_AVAILABLE,
                   "could not obtain lock on relation \"%s\", which aborts a pgbench client; "
                   "leave out NOWAIT",
                   name->written);
    relcache_open(&session->accessor, &session->exec.relations, entry->name, statement->lock_mode,
                  name->written);
    if (statement->lock_mode == ACCESS_EXCLUSIVE_LOCK)
        accessor_log_lock(&session->accessor, entry->relation);
}

/* vacuum_open_relation */
static OpenTable *open_to_vacuum(Session *session, const CatalogEntry *entry, const char *written,
                                 bool skips_locked)
{
    LockTag tag = {.kind = LOCK_TAG_RELATION, .object = entry->relation};

    if (skips_locked && lock_acquire(session->accessor.locker, tag, SHARE_UPDATE_EXCLUSIVE_LOCK,
                                     false) != LOCK_GRANTED)
        return NULL;
    return relcache_open(&session->accessor, &session->exec.relations, entry->name,
                         SHARE_UPDATE_EXCLUSIVE_LOCK, written);
}

/* Each table has a transaction of its own. */
static void vacuum_one(Session *session, const CatalogEntry *entry, const char *written,
                       VacuumChoices choices)
{
    const Settings *settings = session->accessor.proc.settings;
    Accessor *self = &session->accessor;
    FreezeParameters freeze = {
        {settings->vacuum_freeze_min_age, settings->vacuum_multixact_freeze_min_age},
        {settings->vacuum_freeze_table_age, settings->vacuum_multixact_freeze_table_age}};

    session_end_transaction(session, true);
    session_begin_transaction(session);
    xact_mark_vacuum(self->xact);
    snapshot_take(self->xact);
    OpenTable *open = open_to_vacuum(session, entry, written, choices.skips_locked);
    if (open)
        vacuum_table(self, open->table,
                     (VacuumOptions){settings->vacuum_cost_delay,
                                     .cost_limit = settings->vacuum_cost_limit, .freeze = freeze,
                                     .choices = choices});
    session_end_transaction(session, true);
}

/* analyze_rel. The lock lasts until the transaction ends, if that is a block's. */
static void analyze_one(Session *session, const CatalogEntry *entry, const char *written,
                        bool skips_locked)
{
    const Settings *settings = exec_settings(&session->exec);

    if (!session->in_transaction)
        session_begin_transaction(session);
    exec_take_snapshot(&session->exec);
    OpenTable *open = open_to_vacuum(session, entry, written, skips_locked);
    if (open)
        vacuum_analyze(&session->accessor, open->table, (int)settings->default_statistics_target,
                       (VacuumOptions){settings->vacuum_cost_delay,
                                       .cost_limit = settings->vacuum_cost_limit});
    if (!session->in_block)
        session_end_transaction(session, true);
}

static void vacuum(Session *session, const Statement *statement)
{
    const Catalog *catalog = &session->server->catalog;
    int named = statement->tables.count;

    if (session->in_block && !statement->only_analyzes)
        session_fail(session, "VACUUM cannot run inside a transaction block; end the block first");
    for (int i = 0; i < (named ? named : catalog->entries.count); i++) {
        const Name *name = named ? &statement->tables.items[i] : NULL;
        const CatalogEntry *entry = name ? entry_for(session, name) : catalog->entries.items[i];
        if (!name && (!entry->table || entry->table->definition->temporary))
            continue;
        if (!statement->only_analyzes)
            vacuum_one(session, entry, name ? name->written : NULL, statement->vacuum);
        if (name && !statement->only_analyzes && entry->table && entry->table->toast)
            vacuum_one(session, entry->toast, NULL, statement->vacuum);
        if (statement->analyzes)
            analyze_one(session, entry, name ? name->written : NULL,
                        statement->vacuum.skips_locked);
    }
    if (!statement->only_analyzes)
        freeze_update_database(&session->accessor, false);
}

void execute_utility(Session *session, const Statement *statement)
{
    if (statement->kind == STATEMENT_LOCK_TABLE ? statement->lock_mode > ROW_EXCLUSIVE_LOCK
                                                : statement->kind != STATEMENT_CHECKPOINT)
        session_refuse_on_standby(session);
    switch (statement->kind) {
    case STATEMENT_CREATE_TABLE:
        create_table(session, statement);
        break;
    case STATEMENT_VACUUM:
        vacuum(session, statement);
        break;
    case STATEMENT_CHECKPOINT:
        checkpointer_request_and_wait(&session->accessor.proc, session->server->checkpointer);
        break;
    case STATEMENT_LOCK_TABLE:
        for (int i = 0; i < statement->tables.count; i++)
            lock_table(session, statement, &statement->tables.items[i]);
        break;
    default:
        for (int i = 0; i < statement->tables.count; i++)
            drop_or_truncate(session, statement, &statement->tables.items[i]);
    }
}
