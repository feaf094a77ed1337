#include "models/run/pilot.h"

#include "models/access/freeze.h"
#include "models/buffer/estimate/stagger.h"
#include "models/buffer/estimate/warm.h"
#include "models/run/settle.h"
#include "models/run/survey.h"
#include "models/server/autovacuum.h"

enum { PILOT_WORK = 400000, PILOT_WORK_PER_CLIENT = 100, MOST_PAST_XIDS = 2000000000 };
enum { PILOT_WORK_BEFORE_LEAPS = 4000, MOST_CHANGES_LEAPED = 2000000 };
enum { LEAF_BYTES_PER_ENTRY = 32 };  /* of a small key, in leaves that random inserts have split */
enum { LEAST_BLOCKS_TO_AGE = 2000 }; /* settling does enough for a smaller table */

/* One pilot run. */
typedef struct Flight {
    Cluster *cluster;
    const Pilot *earlier; /* or NULL */
    Arena *keep;          /* for the findings */
    Pilot findings;
} Flight;

typedef struct TableUse {
    RangeCounts updates, visits; /* of the loaded pages; each update is one of the visits too */
    int64_t indexed_updates, appended, appended_bytes;
    bool visited;
    bool *leaps, *grows; /* the flight's */
} TableUse;

/*
 * A past can be worked out for rows that are updated in place, and for rows that are appended to a
 * table with no index, of which no statement reads anything. All else needs leaps. So does
 * a load that only makes indexes grow, unless that is too long to leap through.
 */
static void count_use(Accessor *self, const Table *table, RowEvent event)
{
    TableUse *use = table->observer_context;
    Block block = tid_block(event.old_tid);

    (void)self;
    if (event.action == ROW_INSERTED) {
        use->appended++;
        use->appended_bytes += event.bytes;
    } else if (event.action != ROW_LOCKED && block < table->pages.loaded_blocks) {
        range_counts_add(event.action == ROW_UPDATED ? &use->updates : &use->visits, block,
                         table->pages.loaded_blocks, 1);
        use->indexed_updates += event.changes_index;
    }
    use->visited |= event.action != ROW_INSERTED;
    *use->leaps |= event.action == ROW_DELETED || (table->toast && event.new_tid) ||
                   (event.action == ROW_UPDATED && event.bytes > 0) ||
                   (use->appended > 0 && use->visited);
    *use->grows |= event.changes_index || (use->appended > 0 && table->store.kept > 0);
}

static TablePast summarise_use(Arena *arena, const Table *table, double seconds)
{
    const TableUse *use = table ? table->observer_context : NULL;
    if (use && use->appended > 0 && use->updates.total == 0)
        return (TablePast){.ranges = table->store.kept > 0 && table->pages.loaded_blocks > 0,
                           .page_rates = ARENA_NEW(arena, PageRates),
                           .appended_per_second = (double)use->appended / seconds,
                           .appended_bytes = (int)(use->appended_bytes / use->appended)};
    if (!use || use->updates.total == 0)
        return (TablePast){0};

    Block blocks = table->pages.loaded_blocks;
    TablePast past = {.indexed_share = (double)use->indexed_updates / (double)use->updates.total,
                      .ranges = range_counts_resolution(&use->updates, blocks)};
    past.page_rates = ARENA_ARRAY(arena, PageRates, past.ranges);
    for (int i = 0; i < past.ranges; i++) {
        double updates = range_counts_mean(&use->updates, i, past.ranges, blocks) / seconds;
        double visits = range_counts_mean(&use->visits, i, past.ranges, blocks) / seconds;
        past.page_rates[i] = (PageRates){updates, visits > updates ? visits - updates : 0};
    }
    return past;
}

static Table *table_on(Server *server, const Cluster *cluster, int position)
{
    return catalog_entry_named(&server->catalog,
                               cluster->scenario->schema.tables.items[position]->name)
        ->table;
}

static Table *schema_table(const Cluster *cluster, int position)
{
    return table_on(cluster->primary, cluster, position);
}

static bool pools_hold_everything(const Cluster *cluster)
{
    for (int i = 0; i < cluster->servers.count; i++)
        if (!buffer_pool_holds_everything(cluster->servers.items[i]->storage->pool))
            return false;
    return true;
}

/*
 * Whether the age adds more index entries than are worth making one by one, and their number cannot
 * matter to the pool: nothing reads them, and it would hold them all.
 */
static bool growth_can_be_left_out(const Cluster *cluster, double seconds)
{
    const BufferPool *pool = cluster->primary->storage->pool;
    double laps = time_in_seconds(cluster->scenario->run.age) / seconds, changes = 0, bytes = 0;

    for (int i = 0; i < cluster->scenario->schema.tables.count; i++) {
        const Table *table = schema_table(cluster, i);
        const TableUse *use = table ? table->observer_context : NULL;
        if (!use || table->store.kept == 0 || use->appended + use->indexed_updates == 0)
            continue;
        if (table->pages.loaded_blocks < LEAST_BLOCKS_TO_AGE ||
            use->visits.total > 2 * use->updates.total)
            return false;

        double rows = laps * (double)(use->appended + use->indexed_updates);
        changes += rows;
        bytes += rows * table->definition->indexes.count * LEAF_BYTES_PER_ENTRY +
                 laps * (double)use->appended_bytes;
    }
    return changes > MOST_CHANGES_LEAPED &&
           (double)buffer_pool_data_pages(pool) + bytes / PAGE_BYTES <= (double)pool->size;
}

/* The director of a pilot. After an earlier one, it ages and settles the server before it looks. */
static void fly(void *argument)
{
    Flight *flight = argument;
    Cluster *cluster = flight->cluster;
    const Scenario *scenario = cluster->scenario;
    const Stats *stats = &cluster->primary->instance->stats;
    int tables = scenario->schema.tables.count;
    int clients = 0;
    bool leaps = false, grows = false;
    BufferPool *pool = cluster->primary->storage->pool;
    const Transam *transam = cluster->primary->storage->transam;
    bool holds_everything = pools_hold_everything(cluster);
    Heat *heats[SERVER_STANDBY + 1] = {0};
    for (int i = 0; i < cluster->servers.count; i++)
        heats[i] = heat_create(cluster->servers.items[i]->storage->pool);

    if (flight->earlier)
        pilot_apply(flight->earlier, cluster);
    Stagger *stagger = stagger_checkpoints(cluster);
    connect_first_groups(cluster, false);
    if (flight->earlier)
        settle(cluster);
    for (int i = 0; i < scenario->groups.count; i++)
        clients += cluster->groups[i].threads ? cluster->groups[i].group->clients : 0;
    for (int i = 0; i < tables && (scenario->run.age > 0 || scenario->run.whole_cycle); i++) {
        Table *table = schema_table(cluster, i);
        if (table) {
            TableUse *use = table->observer_context = ARENA_NEW(cluster->arena, TableUse);
            use->leaps = &leaps;
            use->grows = &grows;
            table->observer = count_use;
        }
    }

    /* The pilot watches for a fixed amount of work, so that its cost to the host is bounded. */
    for (int i = 0; i < cluster->servers.count; i++)
        heat_watch(heats[i], cluster->servers.items[i]->storage->pool, clients);
    Stats before = *stats;
    Time began = cluster->director.now;
    Xid first_xid = transam_next_xid(transam);
    DirtyFiles dirty = page_cache_dirty_files(pool->page_cache, flight->keep);
    int64_t work_before = work_so_far(cluster);
    int64_t enough = larger(PILOT_WORK, PILOT_WORK_PER_CLIENT * clients);
    bool may_leap = scenario->run.age > 0 && !flight->earlier;
    for (int i = 0; i < scenario->groups.count; i++)
        leaps |= group_sleeps_in_transaction(&scenario->groups.items[i]);
    while (work_so_far(cluster) - work_before < enough && let_clients_run(cluster, began)) {
        leaps |= stats->multixacts > before.multixacts;
        if (may_leap && leaps && holds_everything)
            enough = PILOT_WORK_BEFORE_LEAPS;
    }

    /* A group that the pilot has not seen finish may yet write, or hold the horizon back. */
    bool held = stats->xids > before.xids && transam_peek_horizon(transam) <= first_xid;
    for (int i = 0; i < scenario->groups.count; i++) {
        const GroupRun *run = &cluster->groups[i];
        leaps |= run->threads && !group_is_event(run->group) &&
                 run->transactions <= run->group->clients && (held || group_may_write(run->group));
    }

    double seconds = time_in_seconds(larger(cluster->director.now - began, 1));
    leaps |= may_leap && grows && !growth_can_be_left_out(cluster, seconds);
    flight->findings =
        (Pilot){.xids_per_second = (double)(stats->xids - before.xids) / seconds,
                (double)(stats->wal_bytes - before.wal_bytes) / seconds,
                flight->earlier && scenario->run.warm ? began : 0,
                .tables = ARENA_ARRAY(flight->keep, TablePast, tables),
                .leaps = may_leap && leaps,
                .leaves_out_growth = grows && scenario->run.age > 0 && !(may_leap && leaps),
                .dirty = dirty};
    for (int i = 0; i < cluster->servers.count; i++)
        flight->findings.classes[i] = heat_classify(heats[i], flight->keep, seconds);
    page_cache_find_dirty_rates(pool->page_cache, dirty, seconds);
    if (flight->earlier)
        flight->findings.cycle_wal_rate = flight->earlier->cycle_wal_rate;
    else if (stagger && stagger_cycle(stagger).seconds > 0)
        flight->findings.cycle_wal_rate =
            stagger_cycle(stagger).wal_bytes / stagger_cycle(stagger).seconds;
    if (stagger)
        flight->findings.first_cycle = flight->earlier
                                           ? flight->earlier->first_cycle
                                           : (Time)(stagger_cycle(stagger).seconds * SECOND);
    for (int i = 0; i < tables; i++)
        flight->findings.tables[i] = summarise_use(flight->keep, schema_table(cluster, i), seconds);
    engine_stop(&cluster->director);
}

/* Flies `scenario` on a cluster of its own, for the `real` one, whose caller may interrupt it. */
static bool fly_once(const Cluster *real, const Scenario *scenario, const Pilot *earlier,
                     Pilot *pilot, Error *error)
{
    Arena *arena = arena_create();
    SimulationHooks hooks = {real->bench.hooks.context, .progress = real->bench.hooks.progress};
    Flight flight = {cluster_build(arena, scenario, hooks), earlier, .keep = real->arena};
    bool flew = cluster_run(flight.cluster, fly, &flight, error);

    *pilot = flight.findings;
    arena_destroy(arena);
    return flew;
}

/* For a run that stands for a whole cycle, in which most updates are not a page's first. */
static bool has_table_to_age(const Cluster *cluster)
{
    bool large = false, updates = false;
    for (int i = 0; i < cluster->scenario->schema.tables.count; i++) {
        const Table *table = schema_table(cluster, i);
        large = large || (table && table->pages.loaded_blocks >= LEAST_BLOCKS_TO_AGE);
    }
    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        const Group *group = &cluster->scenario->groups.items[i];
        updates = updates || (!group_is_event(group) && group_updates(group));
    }
    return large && cluster->scenario->run.whole_cycle && updates;
}

/*
 * A fresh server logs an image with nearly every change, so its rate of WAL says little about when
 * checkpoints come. If they might come by that amount, a pilot for the whole cycle finds the mean.
 * Once one has, nobody can tell where in its cycle a real server would be, since that turns on its
 * exact speed. The window then stands for the whole cycle, as it does with no age.
 */
static bool find_cycle(Cluster *cluster, Pilot *pilot, Error *error)
{
    Scenario *averaged = ARENA_NEW(cluster->arena, Scenario);
    const Settings *settings = &cluster->scenario->settings;
    Time age = cluster->scenario->run.age;
    Pilot found;

    if (pilot->leaps || !cluster->scenario->run.warm ||
        pilot->wal_bytes_per_second * time_in_seconds(age) <
            (double)wal_checkpoint_segments(cluster->primary->storage->wal) * WAL_SEGMENT_BYTES)
        return true;
    *averaged = *cluster->scenario;
    averaged->run.whole_cycle = true;
    if (!fly_once(cluster, averaged, NULL, &found, error))
        return false;
    if (found.leaps || found.first_cycle == 0)
        return true;
    pilot->cycle_wal_rate = found.cycle_wal_rate;
    if (found.first_cycle < smaller(settings->checkpoint_timeout * SECOND, age)) {
        cluster->scenario = averaged;
        *pilot = found;
    }
    return true;
}

bool pilot_run(Cluster *cluster, Pilot *pilot, Error *error)
{
    const RunPlan *run = &cluster->scenario->run;
    bool evicts = run->warm && !pools_hold_everything(cluster);
    bool ages = run->age > 0 || has_table_to_age(cluster);

    *pilot = (Pilot){0};
    if (!evicts && !ages)
        return true;
    if (!fly_once(cluster, cluster->scenario, NULL, pilot, error) ||
        !find_cycle(cluster, pilot, error))
        return false;
    /* An aged server runs at another pace than a fresh one, and changes other pages. */
    return pilot->leaps || !(run->age > 0 || (evicts && ages)) ||
           fly_once(cluster, cluster->scenario, pilot, pilot, error);
}

bool pilot_heat_at_size(const Cluster *cluster, const Pilot *pilot, int64_t buffers,
                        HeatClasses *classes, Error *error)
{
    Scenario resized = *cluster->scenario;
    Pilot found;

    resized.settings.shared_buffers = buffers;
    bool ages = !pilot->leaps && (resized.run.age > 0 || has_table_to_age(cluster));
    bool flew = fly_once(cluster, &resized, ages ? pilot : NULL, &found, error);
    *classes = found.classes[cluster->subject != cluster->primary];
    return flew;
}

/* Gives each updated table a past, from which its pages are made up when they are first read. */
static void age_tables(const Pilot *pilot, Cluster *cluster, Server *server, Time age,
                       Time since_redo)
{
    const RunPlan *run = &cluster->scenario->run;
    double all_xids = pilot->xids_per_second * time_in_seconds(age);
    int64_t xids = all_xids < MOST_PAST_XIDS ? (int64_t)all_xids + 1 : MOST_PAST_XIDS;
    Xid first_xid = transam_skip_xids(server->storage->transam, xids);
    freeze_assume_past(server->storage);

    for (int i = 0; i < cluster->scenario->schema.tables.count; i++) {
        Table *table = table_on(server, cluster, i);
        if (!table || pilot->tables[i].ranges == 0 ||
            (run->whole_cycle && table->pages.loaded_blocks < LEAST_BLOCKS_TO_AGE))
            continue;
        TablePast *past = ARENA_NEW(cluster->arena, TablePast);
        *past = pilot->tables[i];
        past->seed = run->seed;
        past->age = age;
        past->since_redo = since_redo;
        past->first_xid = first_xid;
        past->xids = xids;
        table->past = past;
    }
}

static void report_progress(void *context)
{
    Cluster *cluster = context;
    benchmark_report_progress(&cluster->bench, &cluster->director);
}

/* A standby has replayed the same past, so its pages are made up from the same draws. */
static void apply_to_server(const Pilot *pilot, Cluster *cluster, ServerRole role)
{
    const RunPlan *run = &cluster->scenario->run;
    Server *server = cluster->servers.items[role];
    CheckpointPhase phase = {0};
    bool has_past = run->age > 0 && !pilot->leaps;

    if (has_past) {
        /* Settling does the rest of the ageing. */
        Time age = larger(run->age - pilot->settling, 1);
        if (!run->whole_cycle || role != SERVER_PRIMARY)
            phase = checkpointer_start_timer(
                &cluster->director, server->checkpointer, age,
                pilot->cycle_wal_rate > 0 ? pilot->cycle_wal_rate : pilot->wal_bytes_per_second);
        /* Age counts from time 0 of a full run, whose tables have been through settling too. */
        age_tables(pilot, cluster, server, run->age,
                   phase.since_redo < age ? phase.since_redo : run->age);
        if (role == SERVER_PRIMARY)
            autovacuum_start(server, cluster->director.now, age);
    } else if (pilot->first_cycle > 0 && has_table_to_age(cluster)) {
        /* Which pages need an image is left to the staggered checkpoints. */
        age_tables(pilot, cluster, server, pilot->first_cycle, 0);
    }
    if (run->warm)
        buffer_pool_warm(server->storage->pool, pilot->classes[role], phase.since_clean,
                         (WarmPulse){report_progress, cluster});
    else
        buffer_pool_load_catalogs(server->storage->pool);

    /* Appended pages come last, for nothing would have kept them in the pool. */
    for (int i = 0; has_past && i < cluster->scenario->schema.tables.count; i++)
        if (pilot->tables[i].appended_per_second > 0 && table_on(server, cluster, i) &&
            table_on(server, cluster, i)->store.kept == 0)
            past_append(table_on(server, cluster, i), &pilot->tables[i], run->age);
    if (has_past && role == SERVER_PRIMARY)
        page_cache_assume_dirty(server->storage->pool->page_cache, pilot->dirty,
                                cluster->director.now, run->age);
}

void pilot_apply(const Pilot *pilot, Cluster *cluster)
{
    /* The primary's comes last, as it changes the tables from which the age is decided. */
    for (int role = cluster->servers.count - 1; role >= 0; role--)
        apply_to_server(pilot, cluster, role);
}
