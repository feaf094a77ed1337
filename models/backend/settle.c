#include "models/backend/settle.h"

#include "models/backend/executor.h"
#include "models/backend/group.h"
#include "models/language/expr_tree.h"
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

bool stage_settles_with_updates(const Stage *stage)
{
    for (int i = 0; i < stage->scenario->groups.count; i++) {
        const Group *group = &stage->scenario->groups.items[i];
        if (!group_is_event(group) && has_statement(&group->program, statement_updates))
            return true;
    }
    return false;
}

Stage *stage_create(Arena *arena, const Scenario *scenario, const SimulationHooks *hooks,
                    ProcessMain *direct)
{
    Stage *stage = ARENA_NEW(arena, Stage);

    *stage = (Stage){.arena = arena, .scenario = scenario, .hooks = hooks, .end = TIME_NEVER};
    stage->server = server_create(arena, scenario);
    stage->groups = ARENA_ARRAY(arena, GroupRun, scenario->groups.count);
    for (int i = 0; i < scenario->groups.count; i++) {
        const Group *group = &scenario->groups.items[i];
        GroupRun *run = &stage->groups[i];
        run->stage = stage;
        run->group = group;
        run->number = i;
        run->settling_quota = settling_quota(group);
        run->started_at = run->connected_at = run->ended_at = TIME_NEVER;
        stage->counted_groups_running += !group->idle && group->transactions > 0;
        stage->transactions_wanted += group->idle ? 0 : group->transactions * group->clients;
    }
    process_init(&stage->director, stage->server->instance->machine->engine, direct, stage);
    process_schedule(&stage->director, 0);
    return stage;
}

void stage_report_progress(Stage *stage, Process *self)
{
    double done = 0;

    if (!stage->hooks->progress)
        return;
    if (stage->phase == PHASE_MEASURING) {
        Time duration = stage->scenario->run.duration;
        int64_t counted = 0;
        for (int i = 0; i < stage->scenario->groups.count; i++)
            if (stage->groups[i].group->transactions > 0)
                counted += stage->groups[i].ledger.latency.count;
        done = duration ? (double)(self->now - stage->zero) / (double)duration
                        : (double)counted / (double)stage->transactions_wanted;
    }
    if (!stage->hooks->progress(stage->hooks->context, done < 1 ? done : 1)) {
        error_failure(&stage->server->instance->error, "interrupted");
        engine_stop(self);
    }
}

Stagger *stage_stagger_checkpoints(Stage *stage)
{
    BufferPool *pool = stage->server->storage->pool;

    if (stage->scenario->run.whole_cycle && !stage->server->storage->standby)
        pool->stagger = stagger_create(pool);
    return pool->stagger;
}

void stage_connect_first_groups(Stage *stage)
{
    Process *self = &stage->director;

    for (int i = 0; i < stage->scenario->groups.count; i++)
        if (stage->groups[i].group->start_at == 0)
            group_start(&stage->groups[i], self->now);
    while (stage->groups_connecting > 0) {
        process_wait_until(self, self->now + MILLISECOND);
        stage_report_progress(stage, self);
    }
}

int64_t stage_work(const Stage *stage)
{
    const Stats *stats = &stage->server->instance->stats;
    return WORK_PER_TRANSACTION * stage->transactions + stats->heap_blks_hit +
           stats->heap_blks_read + stats->idx_blks_hit + stats->idx_blks_read + stats->wal_records +
           stats->n_tup_ins / ROWS_PER_UNIT_OF_WORK;
}

static int clients_that_can_run(const Stage *stage)
{
    int clients = stage->clients_to_drain;
    for (int i = 0; i < stage->scenario->groups.count; i++)
        if (stage->groups[i].threads && stage->groups[i].group->transactions == 0)
            clients += stage->groups[i].group->clients;
    return clients;
}

bool stage_let_run(Stage *stage, Time began)
{
    Process *self = &stage->director;
    Time duration = stage->scenario->run.duration;
    Time elapsed = self->now - began;

    if (clients_that_can_run(stage) == 0 ||
        elapsed >= (duration ? clamp(duration, SECOND, LONGEST_TIMED_SETTLING) : LONGEST_SETTLING))
        return false;
    process_wait_until(self, self->now + larger(100 * MICROSECOND, elapsed / 100));
    stage_report_progress(stage, self);
    return true;
}

/*
 * The rate of work must have stopped drifting, by the marginal standard error rule. While it is
 * cheap, settling also goes on until statements have their plans, the scheduler has spread the
 * tasks, and an evicting pool has turned over.
 */
bool stage_settle(Stage *stage)
{
    const BufferPool *pool = stage->server->storage->pool;
    const Stats *stats = &stage->server->instance->stats;
    int clients = clients_that_can_run(stage);
    int64_t window_work = larger(LEAST_WINDOW_WORK, WINDOW_WORK_PER_CLIENT * clients);
    double rates[MOST_WINDOWS];
    int windows = 0;
    Time began = stage->director.now;
    Time window_began = began;
    int64_t work_before = stage_work(stage);
    int64_t most_work = work_before + MOST_WINDOWS * window_work;

    while (stage_let_run(stage, began)) {
        int64_t work = stage_work(stage);
        if (work - work_before < window_work)
            continue;
        rates[windows++] =
            (double)(work - work_before) / (double)(stage->director.now - window_began);
        window_began = stage->director.now;
        work_before = work;

        bool steady = windows >= LEAST_WINDOWS && estimate_warm_up(rates, windows) >= 0;
        if (work >= most_work)
            return steady || windows < LEAST_WINDOWS;
        /* Turning the pool over must fit in what is left of the budget, at the pace so far. */
        bool turns_over =
            buffer_pool_used(pool) == pool->size &&
            stats->buffers_alloc < TURNS_OF_THE_POOL * pool->size &&
            (double)stats->buffers_alloc / (double)work * (double)most_work >= (double)pool->size;
        bool placed = 2 * clients <= stage->scenario->machine.cores ||
                      stage->director.now - began >= TIME_TO_PLACE_TASKS;
        if (steady && placed && !turns_over &&
            stage->transactions >= (int64_t)TRANSACTIONS_TO_PREPARE * clients)
            break;
    }
    return true;
}
