#include "models/server/autovacuum.h"

#include "models/access/vacuum.h"

typedef struct Launcher {
    Server *server;
    Time next_launch;
    int balanced; /* the workers that share the cost limit just now */
} Launcher;

typedef struct Worker {
    Accessor accessor;
    Launcher *launcher;
} Worker;

/* relation_needs_vacanalyze: enough rows have died, or been inserted, since the last vacuum. */
static bool needs_vacuum(const Accessor *self, Table *table)
{
    if (!table || !table->definition->autovacuum_enabled)
        return false;

    const Settings *settings = &self->proc.instance->settings;
    const TableDefinition *own = table->definition;
    double rows = (double)table->rows_at_vacuum;
    double dead_limit = TABLE_SETTING(own, settings, autovacuum_vacuum_threshold) +
                        TABLE_SETTING(own, settings, autovacuum_vacuum_scale_factor) * rows;
    double highest_dead_limit = TABLE_SETTING(own, settings, autovacuum_vacuum_max_threshold);
    double insert_base = TABLE_SETTING(own, settings, autovacuum_vacuum_insert_threshold);
    double insert_limit =
        insert_base + TABLE_SETTING(own, settings, autovacuum_vacuum_insert_scale_factor) * rows;

    if (highest_dead_limit >= 0 && highest_dead_limit < dead_limit)
        dead_limit = highest_dead_limit;
    pgstat_settle(&table->stats, self->storage->transam);
    return (double)table->stats.dead_rows > dead_limit ||
           (insert_base >= 0 && (double)table->stats.inserts_since_vacuum > insert_limit);
}

/* One turn of do_autovacuum's loop. Each table has a transaction of its own. */
static void vacuum_if_free(Worker *worker, const CatalogEntry *entry)
{
    Accessor *self = &worker->accessor;
    const Settings *settings = &self->proc.instance->settings;
    LockTag tag = {.kind = LOCK_TAG_RELATION, .object = entry->relation};

    xact_begin(self->xact);
    xact_mark_vacuum(self->xact);
    snapshot_take(self->xact);

    /*
     * A table that is locked, perhaps by another worker, is left for later. One that is free may
     * have been vacuumed meanwhile (table_recheck_autovac).
     */
    if (lock_acquire(self->locker, tag, SHARE_UPDATE_EXCLUSIVE_LOCK, false) == LOCK_GRANTED &&
        needs_vacuum(self, entry->table)) {
        const TableDefinition *own = entry->table->definition;
        double delay = TABLE_SETTING(own, settings, autovacuum_vacuum_cost_delay);
        int64_t limit = (int64_t)TABLE_SETTING(own, settings, autovacuum_vacuum_cost_limit);

        /* A table with cost settings of its own stays out of the balancing. */
        bool balances = !own->options.autovacuum_vacuum_cost_delay.given &&
                        !own->options.autovacuum_vacuum_cost_limit.given;
        VacuumOptions options = {.cost_delay_ms = delay >= 0 ? delay : settings->vacuum_cost_delay,
                                 .cost_limit = limit > 0 ? limit : settings->vacuum_cost_limit,
                                 .sharers = balances ? &worker->launcher->balanced : NULL,
                                 .gives_way = true};
        worker->launcher->balanced += balances;
        vacuum_table(self, entry->table, options);
        worker->launcher->balanced -= balances;
    }
    xact_commit(self->xact, false);
}

/* AutoVacWorkerMain and do_autovacuum. Each round is the life of one worker. */
static void worker_main(void *argument)
{
    Worker *worker = argument;
    Launcher *launcher = worker->launcher;
    Accessor *self = &worker->accessor;
    const Catalog *catalog = &launcher->server->catalog;
    Time naptime = self->proc.instance->settings.autovacuum_naptime * SECOND;

    for (;;) {
        /* In place of a launcher process, each free worker books the next launch still to come. */
        while (launcher->next_launch < proc_now(&self->proc))
            launcher->next_launch += naptime;
        Time launch = launcher->next_launch;
        launcher->next_launch += naptime;
        task_sleep_until(&self->proc.task, launch);

        xact_connect(self->xact);
        accessor_spend(self, accessor_costs(self)->backend_start);
        for (int i = 0; i < catalog->entries.count; i++)
            if (needs_vacuum(self, catalog->entries.items[i]->table))
                vacuum_if_free(worker, catalog->entries.items[i]);
        xact_disconnect(self->xact);
    }
}

void autovacuum_start(Server *server, Time now, Time age)
{
    Instance *instance = server->instance;
    Time naptime = instance->settings.autovacuum_naptime * SECOND;

    if (!instance->settings.autovacuum || server->storage->standby)
        return;
    Launcher *launcher = ARENA_NEW(instance->arena, Launcher);
    *launcher = (Launcher){server, .next_launch = now + naptime - age % naptime};
    /* More workers than tables would find nothing to do. */
    int64_t workers =
        smaller(instance->settings.autovacuum_max_workers, server->catalog.entries.count + 1);
    for (int i = 0; i < workers; i++) {
        Worker *worker = ARENA_NEW(instance->arena, Worker);
        worker->launcher = launcher;
        accessor_start(&worker->accessor, server->storage, NULL, now, worker_main, worker);
        worker->accessor.proc.task.title = "autovacuum worker";
        worker->accessor.buffers.writes = &instance->stats.buffers_autovacuum;
    }
}
