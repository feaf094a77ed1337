#include "models/server/autovacuum.h"

#include "models/access/vacuum.h"

#include <math.h>

typedef struct Launcher {
    Server *server;
    Time next_launch;
    int balanced; /* the workers that share the cost limit just now */
    VECTOR(struct Worker *) workers;
    Signal call; /* of the only worker, while autovacuum is off */
} Launcher;

typedef struct Worker {
    Accessor accessor;
    Launcher *launcher;
    const CatalogEntry *entry; /* that it is working on */
} Worker;

typedef struct Needs {
    bool vacuum, analyze, against_wraparound;
} Needs;

/* relation_needs_vacanalyze: enough rows have died, come or changed, or the table is too old. */
static Needs needs_of(const Accessor *self, Table *table)
{
    if (!table || table->definition->temporary)
        return (Needs){0};

    const Instance *instance = self->proc.instance;
    const Settings *settings = &instance->settings;
    const TableDefinition *own = table->definition;
    bool overdue = freeze_is_overdue(self->storage, table);
    if (!settings->autovacuum || (!own->autovacuum_enabled && !overdue))
        return (Needs){.vacuum = overdue, .against_wraparound = overdue};

    double rows = (double)table->rows_at_vacuum;
    double unfrozen = 1;
    if (instance->mechanisms.insert_threshold_unfrozen && table->blocks_at_vacuum > 0)
        unfrozen -= fmin((double)table->freezing.frozen_pages / table->blocks_at_vacuum, 1);
    double dead_limit = TABLE_SETTING(own, settings, autovacuum_vacuum_threshold) +
                        TABLE_SETTING(own, settings, autovacuum_vacuum_scale_factor) * rows;
    double highest_dead_limit = TABLE_SETTING(own, settings, autovacuum_vacuum_max_threshold);
    double insert_base = TABLE_SETTING(own, settings, autovacuum_vacuum_insert_threshold);
    double insert_limit =
        insert_base +
        TABLE_SETTING(own, settings, autovacuum_vacuum_insert_scale_factor) * rows * unfrozen;
    double change_limit = TABLE_SETTING(own, settings, autovacuum_analyze_threshold) +
                          TABLE_SETTING(own, settings, autovacuum_analyze_scale_factor) * rows;

    if (highest_dead_limit >= 0 && highest_dead_limit < dead_limit)
        dead_limit = highest_dead_limit;
    pgstat_settle(&table->stats, self->storage->transam);
    return (Needs){
        .vacuum = overdue || (double)table->stats.dead_rows > dead_limit ||
                  (insert_base >= 0 && (double)table->stats.inserts_since_vacuum > insert_limit),
        .analyze = (double)table->stats.changes_since_analyze > change_limit,
        .against_wraparound = overdue};
}

/* table_recheck_autovac: the table's own parameters, or else the server's. */
static VacuumOptions options_for(Launcher *launcher, const TableDefinition *own, Needs needs)
{
    const Settings *settings = &launcher->server->instance->settings;
    double delay = TABLE_SETTING(own, settings, autovacuum_vacuum_cost_delay);
    int64_t limit = (int64_t)TABLE_SETTING(own, settings, autovacuum_vacuum_cost_limit);
    /* A table with cost settings of its own stays out of the balancing. */
    bool balances = !own->options.autovacuum_vacuum_cost_delay.given &&
                    !own->options.autovacuum_vacuum_cost_limit.given;

#define AGE(name) \
    (own->options.auto##name.given ? (int64_t)own->options.auto##name.value : settings->name)
    FreezeParameters freeze = {
        {AGE(vacuum_freeze_min_age), AGE(vacuum_multixact_freeze_min_age)},
        {AGE(vacuum_freeze_table_age), AGE(vacuum_multixact_freeze_table_age)}};
#undef AGE
    return (VacuumOptions){.cost_delay_ms = delay >= 0 ? delay : settings->vacuum_cost_delay,
                           .cost_limit = limit > 0 ? limit : settings->vacuum_cost_limit,
                           .sharers = balances ? &launcher->balanced : NULL,
                           .gives_way = !needs.against_wraparound,
                           .freeze = freeze};
}

/* One table's VACUUM or ANALYZE, in a transaction of its own. */
static void work_on(Worker *worker, const CatalogEntry *entry, bool analyzes)
{
    Accessor *self = &worker->accessor;
    Instance *instance = self->proc.instance;
    LockTag tag = {.kind = LOCK_TAG_RELATION, .object = entry->relation};
    bool waits = needs_of(self, entry->table).against_wraparound;

    xact_begin(self->xact);
    if (!analyzes)
        xact_mark_vacuum(self->xact);
    snapshot_take(self->xact);

    /*
     * A table that is locked is left for later, unless it is near wraparound. By the time that the
     * worker has the lock, the work may have been done.
     */
    bool locked =
        lock_acquire(self->locker, tag, SHARE_UPDATE_EXCLUSIVE_LOCK, waits) == LOCK_GRANTED;
    Needs needs = needs_of(self, locked ? entry->table : NULL);
    if (analyzes ? needs.analyze : needs.vacuum) {
        VacuumOptions options = options_for(worker->launcher, entry->table->definition, needs);
        worker->launcher->balanced += options.sharers != NULL;
        if (analyzes) {
            vacuum_analyze(self, entry->table, (int)instance->settings.default_statistics_target,
                           options);
        } else {
            vacuum_table(self, entry->table, options);
            instance->stats.wraparound_vacuums += needs.against_wraparound;
        }
        worker->launcher->balanced -= options.sharers != NULL;
    }
    xact_commit(self->xact, false);
}

static bool is_taken(const Launcher *launcher, const CatalogEntry *entry)
{
    for (int i = 0; i < launcher->workers.count; i++)
        if (launcher->workers.items[i]->entry == entry)
            return true;
    return false;
}

/* AutoVacWorkerMain and do_autovacuum. Each round is the life of one worker. */
static void worker_main(void *argument)
{
    Worker *worker = argument;
    Launcher *launcher = worker->launcher;
    Accessor *self = &worker->accessor;
    const Catalog *catalog = &launcher->server->catalog;
    const Settings *settings = &self->proc.instance->settings;
    Time naptime = settings->autovacuum_naptime * SECOND;

    for (;;) {
        if (settings->autovacuum) {
            /* In place of a launcher process, each free worker books the next launch. */
            while (launcher->next_launch < proc_now(&self->proc))
                launcher->next_launch += naptime;
            Time launch = launcher->next_launch;
            launcher->next_launch += naptime;
            task_sleep_until(&self->proc.task, launch);
        } else {
            task_wait(&self->proc.task, &launcher->call, TIME_NEVER);
            launcher->call = false;
        }

        xact_connect(self->xact);
        accessor_spend(self, accessor_costs(self)->backend_start);
        for (int i = 0; i < catalog->entries.count; i++) {
            const CatalogEntry *entry = catalog->entries.items[i];
            Needs needs = needs_of(self, entry->table);
            if (is_taken(launcher, entry))
                continue;
            worker->entry = entry;
            if (needs.vacuum)
                work_on(worker, entry, false);
            if (needs.analyze)
                work_on(worker, entry, true);
            worker->entry = NULL;
        }
        freeze_update_database(self, true);
        xact_clean_up(self->xact);
        xact_disconnect(self->xact);
    }
}

static void add_worker(Launcher *launcher, Time now)
{
    Instance *instance = launcher->server->instance;
    Worker *worker = ARENA_NEW(instance->arena, Worker);

    VECTOR_ADD(instance->arena, launcher->workers) = worker;
    worker->launcher = launcher;
    accessor_start(&worker->accessor, launcher->server->storage, NULL, now, worker_main, worker);
    worker->accessor.proc.task.title = "autovacuum worker";
    worker->accessor.buffers.type = BACKEND_AUTOVACUUM;
}

/* With autovacuum off, the postmaster starts a launcher only to start one worker. */
static void call_worker(Proc *self, void *context)
{
    Launcher *launcher = context;

    if (launcher->workers.count == 0) {
        launcher->call = true;
        add_worker(launcher, proc_now(self));
    } else {
        proc_set_latch(self, &launcher->workers.items[0]->accessor.proc, &launcher->call);
    }
}

void autovacuum_start(Server *server, Time now, Time age)
{
    Instance *instance = server->instance;
    Time naptime = instance->settings.autovacuum_naptime * SECOND;

    Launcher *launcher = ARENA_NEW(instance->arena, Launcher);
    *launcher = (Launcher){server, .next_launch = now + naptime - age % naptime};
    if (!instance->settings.autovacuum) {
        wraparound_set_signal(server->storage->transam, call_worker, launcher);
        return;
    }
    /* More workers than tables would find nothing to do. */
    int64_t workers =
        smaller(instance->settings.autovacuum_max_workers, server->catalog.entries.count + 1);
    for (int i = 0; i < workers; i++)
        add_worker(launcher, now);
}
