/* The director of a run: warms the server, starts the groups, takes readings, and ends it. */
#include "models/run/simulation.h"

#include "models/access/nbtree/btree.h"
#include "models/buffer/estimate/stagger.h"
#include "models/observe/totals.h"
#include "models/pgbench/thread.h"
#include "models/run/age.h"
#include "models/run/pilot.h"
#include "models/run/precision.h"
#include "models/run/settle.h"
#include "models/run/shadows.h"
#include "models/server/autovacuum.h"

#include <math.h>

enum {
    STRETCHES_OF_A_DURATION = 50,
    MOST_TIMELINE_ENTRIES = 100000,
    BASE_HOST_BYTES = 32 << 20,
    HOST_BYTES_PER_CLIENT = 48 << 10,
};

/* So that times a little past it can still be put in the engine's queue. */
#define LAST_MOMENT (EVENT_HORIZON - 60 * SECOND)

#define LONGEST_CATCH_UP (3600 * SECOND)

typedef struct Direction {
    Cluster *cluster;
    Pilot pilot;
    Outcome *outcome;
} Direction;

static void mark_trace(const Cluster *cluster, TraceLane lane)
{
    const Tracer *tracer = &cluster->bench.hooks.tracer;
    if (tracer->mark)
        tracer->mark(tracer->context, &(TraceMark){lane, .time = cluster->director.now});
}

/* Waits until `time` or an alert. A run that gets nowhere ends at the engine's horizon. */
static void wait_until(Cluster *cluster, Time time)
{
    Process *self = &cluster->director;

    if (self->now >= LAST_MOMENT) {
        error_input(
            &cluster->error, cluster->scenario->groups.items[0].place,
            "the run had not ended after %d simulated hours, which is the limit; look for a "
            "lock that is never released, or ask for fewer transactions",
            (int)(LAST_MOMENT / (3600 * SECOND)));
        engine_stop(self);
    }
    process_wait_until(self, smaller(time, LAST_MOMENT));
    benchmark_report_progress(&cluster->bench, self);
}

/* Time 0: starts the clocks of the checkpointer and autovacuum, unless `run.age` has done so. */
static void begin_measuring(Cluster *cluster)
{
    const RunPlan *run = &cluster->scenario->run;
    Benchmark *bench = &cluster->bench;
    Server *server = cluster->primary;
    Stagger *stagger = server->storage->pool->stagger;

    bench->phase = PHASE_MEASURING;
    bench->zero = cluster->director.now;
    bench->end = run->duration ? bench->zero + run->duration : TIME_NEVER;
    mark_trace(cluster, TRACE_RUN_START);
    if (run->whole_cycle) {
        /* A run without a duration is taken to keep the pace at which it settled. */
        double ns_per_transaction = (double)bench->zero / (double)larger(bench->transactions, 1);
        Time counted =
            (Time)fmin((double)bench->transactions_wanted * ns_per_transaction, LAST_MOMENT);
        checkpointer_start_staggered(&cluster->director, server->checkpointer,
                                     run->duration ? run->duration : counted);
    } else if (run->age == 0) {
        checkpointer_start_timer(&cluster->director, server->checkpointer, 0, 0);
    }
    if (run->age == 0 && cluster->standby)
        checkpointer_start_timer(&cluster->director,
                                 cluster->servers.items[SERVER_STANDBY]->checkpointer, 0, 0);
    if (run->age == 0)
        autovacuum_start(server, bench->zero, 0);

    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        /* The changes of a group that settling has not seen do not recur in every cycle. */
        if (stagger && group_is_event(cluster->groups[i].group))
            stagger_freeze(stagger);
        if (cluster->groups[i].threads)
            group_begin_measuring(&cluster->groups[i]);
    }
}

/* Starts the groups whose time has come, and returns when the next is due. */
static Time start_due_groups(Cluster *cluster)
{
    Time next = TIME_NEVER;
    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        GroupRun *run = &cluster->groups[i];
        Time due = cluster->bench.zero + run->group->start_at;
        if (run->started_at == TIME_NEVER && due <= cluster->director.now)
            group_start(run, due);
        else if (run->started_at == TIME_NEVER)
            next = smaller(next, due);
    }
    return next;
}

static void add_timeline_entry(const Cluster *cluster, Outcome *outcome, const Reading *from,
                               const Reading *to)
{
    TimelineEntry entry = {time_in_seconds(from->time - cluster->bench.zero),
                           time_in_seconds(to->time - cluster->bench.zero),
                           {0}};
    reading_add_metrics(cluster, from, to, outcome->arena, &entry.metrics);
    percentiles_add_between(cluster, from->latencies, to->latencies, outcome->arena,
                            &entry.metrics);
    VECTOR_ADD(outcome->arena, outcome->timeline) = entry;
}

/* Lets the measured run go to its end, and takes the readings for its intervals and its timeline.
 */
static void measure(Cluster *cluster, Samples *samples, Outcome *outcome)
{
    const RunPlan *run = &cluster->scenario->run;
    const Process *self = &cluster->director;
    Reading line_began = {0}, line_ended = {0}; /* of the progress line under way */

    /* The duration counts only if some group runs by it. */
    Time timed_end = 0;
    for (int i = 0; i < cluster->scenario->groups.count; i++)
        if (!cluster->groups[i].group->idle && cluster->groups[i].group->transactions == 0)
            timed_end = cluster->bench.end;

    /* This is only the first interval between samples, which doubles as often as need be. */
    Time interval = divide_up(run->duration, STRETCHES_OF_A_DURATION);
    if (run->precision > 0)
        interval = smaller(interval, MILLISECOND);
    else if (!run->duration)
        interval = 10 * MICROSECOND;
    samples_start(samples, cluster, interval);
    reading_take(&line_began, cluster);

    while (cluster->bench.counted_groups_running > 0 || self->now < timed_end) {
        bool has_lines = run->progress && outcome->timeline.count < MOST_TIMELINE_ENTRIES;
        Time next_line = has_lines ? line_began.time + run->progress : TIME_NEVER;
        Time next =
            smaller(start_due_groups(cluster), self->now < timed_end ? timed_end : TIME_NEVER);

        wait_until(cluster, smaller(next, smaller(samples_next_time(samples), next_line)));
        if (self->now >= next_line) {
            reading_take(&line_ended, cluster);
            add_timeline_entry(cluster, outcome, &line_began, &line_ended);
            reading_take(&line_began, cluster);
        }
        if (self->now < samples_next_time(samples))
            continue;
        samples_take(samples, cluster);
        if (self->now < timed_end && precision_is_reached(cluster, samples)) {
            outcome_note(outcome, "stopped early, after %.3g s: tps is known to within %g%%",
                         time_in_seconds(self->now - cluster->bench.zero), 100 * run->precision);
            break;
        }
    }

    /* Without progress lines, the samples make the timeline. */
    samples_finish(samples, cluster);
    if (run->progress && self->now > line_began.time)
        add_timeline_entry(cluster, outcome, &line_began, &samples->readings[samples->count - 1]);
    for (int i = 1; !run->progress && i < samples->count; i++)
        add_timeline_entry(cluster, outcome, &samples->readings[i - 1], &samples->readings[i]);
}

/*
 * The clients stop, and the standby replays what is left, so that its counters cover all that the
 * primary did.
 */
static void catch_up(Cluster *cluster, Outcome *outcome)
{
    Process *self = &cluster->director;
    Lsn goal = standby_goal(cluster->standby);
    Time limit = smaller(self->now + LONGEST_CATCH_UP, LAST_MOMENT);

    cluster->bench.end = smaller(cluster->bench.end, self->now);
    while (!standby_await(cluster->standby, self, goal, smaller(self->now + SECOND, limit))) {
        benchmark_report_progress(&cluster->bench, self);
        if (self->now >= limit) {
            outcome_note(outcome, "the standby had not caught up an hour after the run, so its "
                                  "counters leave out some of the primary's work");
            return;
        }
    }
}

/* A run, from the server's start to the totals. */
static void direct(void *argument)
{
    Direction *direction = argument;
    Cluster *cluster = direction->cluster;
    Outcome *outcome = direction->outcome;
    const Process *self = &cluster->director;
    Samples samples;

    pilot_apply(&direction->pilot, cluster);
    if (direction->pilot.leaves_out_growth)
        outcome_note(outcome,
                     "the sizes of tables and indexes leave out what run.age adds to them, "
                     "which nothing reads and shared_buffers would hold");
    if (direction->pilot.leaps) {
        age_by_leaps(cluster, direction->pilot.classes[SERVER_PRIMARY]);
    } else if (cluster->scenario->run.warm) {
        stagger_checkpoints(cluster);
        connect_first_groups(cluster, false);
        if (!settle(cluster))
            outcome_note(outcome,
                         "throughput was still drifting when settling ended; look at the timeline");
    }
    if (cluster->scenario->run.warm) {
        /* Clients with a count of transactions finish the one in hand, and then wait for time 0. */
        cluster->bench.phase = PHASE_DRAINING;
        while (cluster->bench.clients_to_drain > 0)
            wait_until(cluster, self->now + larger(self->now, MILLISECOND));
    }

    begin_measuring(cluster);
    Baseline baseline = baseline_take(cluster);
    measure(cluster, &samples, outcome);
    mark_trace(cluster, TRACE_RUN_END);

    if (cluster->standby) {
        baseline_stop(cluster, &baseline);
        catch_up(cluster, outcome);
        reading_catch_up(&samples.readings[samples.count - 1], cluster);
    }
    totals_add(cluster, &baseline, &samples, outcome);
    for (int i = 0; CHECKS_ENABLED && i < cluster->servers.count; i++)
        server_check(cluster->servers.items[i], &cluster->director);
    if (CHECKS_ENABLED && cluster->standby)
        standby_check(cluster->standby, self);
    engine_stop(&cluster->director);
}

Outcome *simulation_run(const Scenario *scenario, const SimulationHooks *hooks, Error *error)
{
    Arena *arena = arena_create();
    Cluster *cluster = cluster_build(arena, scenario, hooks ? *hooks : (SimulationHooks){0});
    Direction direction = {cluster, .outcome = outcome_create()};

    bool ran = pilot_run(cluster, &direction.pilot, error) &&
               (!scenario->run.shadows || shadows_create(cluster, &direction.pilot, error)) &&
               cluster_run(cluster, direct, &direction, error);
    arena_destroy(arena);
    if (ran)
        return direction.outcome;
    outcome_destroy(direction.outcome);
    return NULL;
}

size_t simulation_memory_bytes(const Scenario *scenario)
{
    Arena *arena = arena_create();
    const StandbyPlan *standby = scenario->standby;
    size_t bytes =
        BASE_HOST_BYTES + buffer_pool_host_bytes(cluster_primary_settings(scenario).shared_buffers);

    if (standby)
        bytes += buffer_pool_host_bytes(
            (standby->is_subject ? &scenario->settings : &standby->settings)->shared_buffers);
    for (int i = 0; i < scenario->groups.count; i++)
        if (!scenario->groups.items[i].idle)
            bytes += (size_t)scenario->groups.items[i].clients * HOST_BYTES_PER_CLIENT;
    for (int i = 0; i < scenario->schema.tables.count; i++) {
        const TableDefinition *table = scenario->schema.tables.items[i];
        LoadedHeap heap = loaded_heap_describe(arena, table, true);
        for (int k = 0; k < table->indexes.count; k++)
            bytes += (standby ? 2 : 1) * btree_host_bytes(&heap, &table->indexes.items[k]);
    }
    arena_destroy(arena);
    return bytes + (scenario->run.shadows ? shadows_host_bytes(scenario) : 0);
}
