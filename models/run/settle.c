#include "models/run/settle.h"

#include "models/pgbench/thread.h"
#include "models/run/survey.h"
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

/* Two half-lives of the scheduler's averages of load, in which tasks that share cores also mix. */
static const Time TIME_TO_PLACE_TASKS = 64 * MILLISECOND;
/* As long as a run without a duration may settle, if its scripts sleep or wait. */
static const Time LONGEST_SETTLING = 60 * SECOND;
/* Settling and the longest run must fit before the engine's horizon together. */
static const Time LONGEST_TIMED_SETTLING = 3600 * SECOND;

Stagger *stagger_checkpoints(Cluster *cluster)
{
    BufferPool *pool = cluster->primary->storage->pool;

    if (cluster->scenario->run.whole_cycle)
        pool->stagger = stagger_create(pool);
    return pool->stagger;
}

void connect_first_groups(Cluster *cluster, bool for_the_age)
{
    Process *self = &cluster->director;

    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        GroupRun *run = &cluster->groups[i];
        /* One transaction is an event, and settling may change the tables no more than the run. */
        int64_t wanted = run->group->transactions;
        run->settling_quota = wanted == 1 ? 0 : group_may_write(run->group) ? wanted : INT64_MAX;
        if (for_the_age)
            run->settling_quota = wanted == 1 ? group_sleeps_in_transaction(run->group) : INT64_MAX;
        if (run->group->start_at == 0)
            group_start(run, self->now);
    }
    while (cluster->bench.groups_connecting > 0) {
        process_wait_until(self, self->now + MILLISECOND);
        benchmark_report_progress(&cluster->bench, self);
    }
}

int64_t work_so_far(const Cluster *cluster)
{
    int64_t work = WORK_PER_TRANSACTION * cluster->bench.transactions;

    for (int i = 0; i < cluster->servers.count; i++) {
        const Stats *stats = &cluster->servers.items[i]->instance->stats;
        work += stats->heap_blks_hit + stats->heap_blks_read + stats->idx_blks_hit +
                stats->idx_blks_read + stats->wal_records +
                stats->n_tup_ins / ROWS_PER_UNIT_OF_WORK;
    }
    return work;
}

static int clients_that_can_run(const Cluster *cluster)
{
    int clients = cluster->bench.clients_to_drain;
    for (int i = 0; i < cluster->scenario->groups.count; i++)
        if (cluster->groups[i].threads && cluster->groups[i].group->transactions == 0)
            clients += cluster->groups[i].group->clients;
    return clients;
}

bool let_clients_run(Cluster *cluster, Time began)
{
    Process *self = &cluster->director;
    Time duration = cluster->scenario->run.duration;
    Time elapsed = self->now - began;

    if (clients_that_can_run(cluster) == 0 ||
        elapsed >= (duration ? clamp(duration, SECOND, LONGEST_TIMED_SETTLING) : LONGEST_SETTLING))
        return false;
    process_wait_until(self, self->now + larger(100 * MICROSECOND, elapsed / 100));
    benchmark_report_progress(&cluster->bench, self);
    return true;
}

/*
 * The rate of work must have stopped drifting, by the marginal standard error rule. While it is
 * cheap, settling also goes on until statements have their plans, the scheduler has spread the
 * tasks, and an evicting pool has turned over.
 */
bool settle(Cluster *cluster)
{
    const BufferPool *pool = cluster->subject->storage->pool;
    const Stats *stats = &cluster->subject->instance->stats;
    int clients = clients_that_can_run(cluster);
    int64_t window_work = larger(LEAST_WINDOW_WORK, WINDOW_WORK_PER_CLIENT * clients);
    double rates[MOST_WINDOWS];
    int windows = 0;
    Time began = cluster->director.now;
    Time window_began = began;
    int64_t work_before = work_so_far(cluster);
    int64_t most_work = work_before + MOST_WINDOWS * window_work;

    while (let_clients_run(cluster, began)) {
        int64_t work = work_so_far(cluster);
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
        bool placed = 2 * clients <= cluster->scenario->machine.cores ||
                      cluster->director.now - began >= TIME_TO_PLACE_TASKS;
        if (steady && placed && !turns_over &&
            cluster->bench.transactions >= (int64_t)TRANSACTIONS_TO_PREPARE * clients)
            break;
    }
    return true;
}
