#include "models/backend/autovacuum.h"

#include "models/access/vacuum.h"

typedef struct Launcher {
    Server *server;
    Time next_launch;
    int working;
} Launcher;

typedef struct Worker {
    Accessor accessor;
    Launcher *launcher;
} Worker;

/* relation_needs_vacanalyze */
static bool needs_vacuum(const Settings *settings, const Table *table)
{
    if (!table || !table->definition->autovacuum_enabled)
        return false;
    double rows = (double)table->rows_at_vacuum;
    double dead_limit = (double)settings->autovacuum_vacuum_threshold +
                        settings->autovacuum_vacuum_scale_factor * rows;
    double insert_limit = (double)settings->autovacuum_vacuum_insert_threshold +
                          settings->autovacuum_vacuum_insert_scale_factor * rows;

    return (double)table->dead_rows > dead_limit ||
           (settings->autovacuum_vacuum_max_threshold >= 0 &&
            table->dead_rows > settings->autovacuum_vacuum_max_threshold) ||
           (settings->autovacuum_vacuum_insert_threshold >= 0 &&
            (double)table->inserts_since_vacuum > insert_limit);
}

static VacuumOptions options_for(const Settings *settings, int workers)
{
    double delay = settings->autovacuum_vacuum_cost_delay;
    int64_t limit = settings->autovacuum_vacuum_cost_limit;
    return (VacuumOptions){delay >= 0 ? delay : settings->vacuum_cost_delay,
                           larger((limit > 0 ? limit : settings->vacuum_cost_limit) / workers, 1),
                           true};
}

/* A table that somebody else has locked, another worker too, is left for later. */
static void vacuum_if_free(Worker *worker, const CatalogEntry *entry)
{
    Accessor *self = &worker->accessor;
    const Settings *settings = &self->proc.instance->settings;
    LockTag tag = {.kind = LOCK_TAG_RELATION, .object = entry->relation};

    xact_begin(self->xact);
    xact_mark_vacuum(self->xact);
    snapshot_take(self->xact);
    if (lock_acquire(self->locker, tag, SHARE_UPDATE_EXCLUSIVE_LOCK, false) == LOCK_GRANTED &&
        needs_vacuum(settings, entry->table))
        vacuum_table(self, entry->table, options_for(settings, worker->launcher->working));
    xact_commit(self->xact, false);
}

static void work(Worker *worker)
{
    Accessor *self = &worker->accessor;
    const Catalog *catalog = &worker->launcher->server->catalog;

    worker->launcher->working++;
    xact_connect(self->xact);
    accessor_spend(self, accessor_costs(self)->backend_start);
    for (int i = 0; i < catalog->entries.count; i++)
        if (needs_vacuum(&self->proc.instance->settings, catalog->entries.items[i]->table))
            vacuum_if_free(worker, catalog->entries.items[i]);
    xact_disconnect(self->xact);
    worker->launcher->working--;
}

/* In place of a launcher process, each free worker books the next launch that is still to come. */
static void worker_main(void *argument)
{
    Worker *worker = argument;
    Launcher *launcher = worker->launcher;
    Proc *self = &worker->accessor.proc;
    Time naptime = self->instance->settings.autovacuum_naptime * SECOND;

    for (;;) {
        while (launcher->next_launch < proc_now(self))
            launcher->next_launch += naptime;
        Time launch = launcher->next_launch;
        launcher->next_launch += naptime;
        task_sleep_until(&self->task, launch);
        work(worker);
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
