#include "models/run/settle.h"

#include "models/executor/executor.h"
#include "models/language/expr_tree.h"
#include "models/pgbench/group.h"
#include "sim/estimators.h"

enum {
    /* After this many, each prepared statement has its last plan. */
    TRANSACTIONS_TO_PREPARE = 7,
    WORK_PER_TRANSACTION = 4,
    ROWS_PER_UNIT_OF_WORK = 8,
    LEAST_WINDOW_WORK = 4000,
    WINDOW_WORK_PER_CLIENT = 16,
    LEAST_WINDOWS = 10,
    MOST_WINDOWS = 100,
    TURNS_OF_THE_POOL = 2,
};

/* As long as a run without a duration may settle, if its scripts sleep or wait. */
static const Time LONGEST_SETTLING = 60 * SECOND;
/* Settling and the longest run must fit before the engine's horizon together. */
static const Time LONGEST_TIMED_SETTLING = 3600 * SECOND;

static bool statement_may_write(const Statement *statement)
{
    for (int i = 0; i < statement->outputs.count; i++)
        if (expr_contains(statement->outputs.items[i].expr, EXPR_SERVER))
            return true;
    if (statement->kind == STATEMENT_DESCRIBED)
        return described_changes_pages(statement);
    return statement->kind != STATEMENT_SELECT && statement->kind != STATEMENT_BEGIN &&
           statement->kind != STATEMENT_COMMIT;
}

static bool statement_updates(const Statement *statement)
{
    return statement->kind == STATEMENT_UPDATE;
}

static bool has_statement(const Program *program, bool (*matches)(const Statement *))
{
    for (int s = 0; s < program->scripts.count; s++) {
        const Script *script = &program->scripts.items[s];
        for (int c = 0; c < script->commands.count; c++)
            for (int i = 0; i < script->commands.items[c].statements.count; i++)
                if (matches(script->commands.items[c].statements.items[i]))
                    return true;
    }
    return false;
}

/* One transaction is an event, not a load. Settling must not do more to the tables than the run
 * will. */
static int64_t settling_quota(const Group *group)
{
    if (group->transactions == 1)
        return 0;
    return has_statement(&group->program, statement_may_write) ? group->transactions : INT64_MAX;
}

bool stage_settles_with_updates(const Cluster *cluster)
{
    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        const Group *group = &cluster->scenario->groups.items[i];
        if (!group_is_event(group) && has_statement(&group->program, statement_updates))
            return true;
    }
    return false;
}

Cluster *stage_create(Arena *arena, const Scenario *scenario, const SimulationHooks *hooks,
                      ProcessMain *direct)
{
    Cluster *cluster = ARENA_NEW(arena, Cluster);

    *cluster = (Cluster){.arena = arena, .scenario = scenario, .hooks = hooks, .end = TIME_NEVER};
    cluster->server = server_create(arena, scenario);
    cluster->groups = ARENA_ARRAY(arena, GroupRun, scenario->groups.count);
    for (int i = 0; i < scenario->groups.count; i++) {
        const Group *group = &scenario->groups.items[i];
        GroupRun *run = &cluster->groups[i];
        run->cluster = cluster;
        run->group = group;
        run->number = i;
        run->settling_quota = settling_quota(group);
        run->started_at = run->connected_at = run->ended_at = TIME_NEVER;
        cluster->counted_groups_running += !group->idle && group->transactions > 0;
        cluster->transactions_wanted += group->idle ? 0 : group->transactions * group->clients;
    }
    process_init(&cluster->director, cluster->server->instance->machine->engine, direct, cluster);
    process_schedule(&cluster->director, 0);
    return cluster;
}

void cluster_report_progress(Cluster *cluster, Process *self)
{
    double done = 0;

    if (!cluster->hooks->progress)
        return;
    if (cluster->phase == PHASE_MEASURING) {
        Time duration = cluster->scenario->run.duration;
        int64_t counted = 0;
        for (int i = 0; i < cluster->scenario->groups.count; i++)
            if (cluster->groups[i].group->transactions > 0)
                counted += cluster->groups[i].stats.latency.count;
        done = duration ? (double)(self->now - cluster->zero) / (double)duration
                        : (double)counted / (double)cluster->transactions_wanted;
    }
    if (!cluster->hooks->progress(cluster->hooks->context, done < 1 ? done : 1)) {
        error_failure(&cluster->server->instance->error, "interrupted");
        engine_stop(self);
    }
}

Stagger *stage_stagger_checkpoints(Cluster *cluster)
{
    BufferPool *pool = cluster->server->storage->pool;

    if (cluster->scenario->run.whole_cycle && !cluster->server->storage->standby)
        pool->stagger = stagger_create(pool);
    return pool->stagger;
}

void stage_connect_first_groups(Cluster *cluster)
{
    Process *self = &cluster->director;

    for (int i = 0; i < cluster->scenario->groups.count; i++)
        if (cluster->groups[i].group->start_at == 0)
            group_start(&cluster->groups[i], self->now);
    while (cluster->groups_connecting > 0) {
        process_wait_until(self, self->now + MILLISECOND);
        cluster_report_progress(cluster, self);
    }
}

int64_t stage_work(const Cluster *cluster)
{
    const Stats *stats = &cluster->server->instance->stats;
    return WORK_PER_TRANSACTION * cluster->transactions + stats->heap_blks_hit +
           stats->heap_blks_read + stats->idx_blks_hit + stats->idx_blks_read + stats->wal_records +
           stats->n_tup_ins / ROWS_PER_UNIT_OF_WORK;
}

static int clients_that_can_run(const Cluster *cluster)
{
    int clients = cluster->clients_to_drain;
    for (int i = 0; i < cluster->scenario->groups.count; i++)
        if (cluster->groups[i].threads && cluster->groups[i].group->transactions == 0)
            clients += cluster->groups[i].group->clients;
    return clients;
}

bool stage_let_run(Cluster *cluster, Time began)
{
    Process *self = &cluster->director;
    Time duration = cluster->scenario->run.duration;
    Time elapsed = self->now - began;

    if (clients_that_can_run(cluster) == 0 ||
        elapsed >= (duration ? clamp(duration, SECOND, LONGEST_TIMED_SETTLING) : LONGEST_SETTLING))
        return false;
    process_wait_until(self, self->now + larger(100 * MICROSECOND, elapsed / 100));
    cluster_report_progress(cluster, self);
    return true;
}

/*
 * The rate of work must have stopped drifting, by the marginal standard error rule. While it is
 * cheap, settling also goes on until statements have their plans and an evicting pool has turned
 * over.
 */
bool stage_settle(Cluster *cluster)
{
    const BufferPool *pool = cluster->server->storage->pool;
    const Stats *stats = &cluster->server->instance->stats;
    int clients = clients_that_can_run(cluster);
    int64_t window_work = larger(LEAST_WINDOW_WORK, WINDOW_WORK_PER_CLIENT * clients);
    double rates[MOST_WINDOWS];
    int windows = 0;
    Time began = cluster->director.now;
    Time window_began = began;
    int64_t work_before = stage_work(cluster);
    int64_t most_work = work_before + MOST_WINDOWS * window_work;

    while (stage_let_run(cluster, began)) {
        int64_t work = stage_work(cluster);
        if (work - work_before < window_work)
            continue;
        rates[windows++] =
            (double)(work - work_before) / (double)(cluster->director.now - window_began);
        window_began = cluster->director.now;
        work_before = work;

        bool steady = windows >= LEAST_WINDOWS && estimate_warm_up(rates, windows) >= 0;
        if (work >= most_work)
            return steady || windows < LEAST_WINDOWS;
        /* Turning the pool over must fit in what is left of the budget, at the pace so far. */
        bool turns_over =
            buffer_pool_used(pool) == pool->size &&
            stats->buffers_alloc < TURNS_OF_THE_POOL * pool->size &&
            (double)stats->buffers_alloc / (double)work * (double)most_work >= (double)pool->size;
        if (steady && !turns_over &&
            cluster->transactions >= (int64_t)TRANSACTIONS_TO_PREPARE * clients)
            break;
    }
    return true;
}
