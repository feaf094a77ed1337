/* The director of a run: warms the server, starts the groups, takes readings, and ends it. */
#include "models/run/simulation.h"

#include "models/access/nbtree/btree.h"
#include "models/buffer/estimate/stagger.h"
#include "models/observe/totals.h"
#include "models/pgbench/thread.h"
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

typedef struct Direction {
    Cluster *cluster;
    Pilot pilot;
    Outcome *outcome;
    Samples samples;
    Reading line_began; /* of the progress line under way */
    Reading line_ended;
} Direction;

static void add_note(Outcome *outcome, const char *text)
{
    VECTOR_ADD(outcome->arena, outcome->notes) = text;
}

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

static void warm_up(Cluster *cluster, Outcome *outcome)
{
    stagger_checkpoints(cluster);
    connect_first_groups(cluster);
    if (!settle(cluster))
        add_note(outcome,
                 "throughput was still drifting when settling ended; look at the timeline");
    cluster->bench.phase = PHASE_DRAINING;
    while (cluster->bench.clients_to_drain > 0)
        wait_until(cluster, cluster->director.now + larger(cluster->director.now, MILLISECOND));
}

/* A group that settling has not seen is an event, whose changes do not recur in every cycle. */
static void stand_for_whole_cycle(Cluster *cluster)
{
    const Scenario *scenario = cluster->scenario;
    Stagger *stagger = cluster->primary->storage->pool->stagger;
    double ns_per_transaction =
        (double)cluster->bench.zero / (double)larger(cluster->bench.transactions, 1);
    Time counted =
        (Time)fmin((double)cluster->bench.transactions_wanted * ns_per_transaction, LAST_MOMENT);

    checkpointer_start_staggered(&cluster->director, cluster->primary->checkpointer,
                                 scenario->run.duration ? scenario->run.duration : counted);
    for (int i = 0; stagger && i < scenario->groups.count; i++)
        if (group_is_event(&scenario->groups.items[i]))
            stagger_freeze(stagger);
}

static void begin_measuring(Cluster *cluster)
{
    const RunPlan *run = &cluster->scenario->run;

    cluster->bench.phase = PHASE_MEASURING;
    cluster->bench.zero = cluster->director.now;
    cluster->bench.end = run->duration ? cluster->bench.zero + run->duration : TIME_NEVER;
    mark_trace(cluster, TRACE_RUN_START);
    if (run->whole_cycle)
        stand_for_whole_cycle(cluster);
    else if (run->age == 0)
        checkpointer_start_timer(&cluster->director, cluster->primary->checkpointer, 0, 0);
    if (run->age == 0)
        autovacuum_start(cluster->primary, cluster->bench.zero, 0);
    for (int i = 0; i < cluster->scenario->groups.count; i++)
        if (cluster->groups[i].threads)
            group_begin_measuring(&cluster->groups[i]);
}

/* Returns when the next is due. */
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

static bool has_timed_group(const Scenario *scenario)
{
    for (int i = 0; i < scenario->groups.count; i++)
        if (!scenario->groups.items[i].idle && scenario->groups.items[i].transactions == 0)
            return true;
    return false;
}

static void add_timeline_entry(const Cluster *cluster, Outcome *outcome, const Reading *from,
                               const Reading *to)
{
    TimelineEntry entry = {time_in_seconds(from->time - cluster->bench.zero),
                           time_in_seconds(to->time - cluster->bench.zero),
                           {0}};
    reading_add_metrics(cluster, from, to, outcome->arena, &entry.metrics);
    VECTOR_ADD(outcome->arena, outcome->timeline) = entry;
}

static void end_progress_line(const Cluster *cluster, Direction *direction)
{
    reading_take(&direction->line_ended, cluster);
    add_timeline_entry(cluster, direction->outcome, &direction->line_began, &direction->line_ended);
    reading_take(&direction->line_began, cluster);
}

static Time next_progress_line(const Cluster *cluster, const Direction *direction)
{
    Time interval = cluster->scenario->run.progress;
    bool has_room = direction->outcome->timeline.count < MOST_TIMELINE_ENTRIES;
    return interval && has_room ? direction->line_began.time + interval : TIME_NEVER;
}

/* The first interval; it doubles as often as need be. */
static Time sample_interval(const RunPlan *run)
{
    Time of_duration = divide_up(run->duration, STRETCHES_OF_A_DURATION);
    if (run->precision > 0)
        return smaller(of_duration, MILLISECOND);
    return run->duration ? of_duration : 10 * MICROSECOND;
}

static void measure(Cluster *cluster, Direction *direction)
{
    const RunPlan *run = &cluster->scenario->run;
    const Process *self = &cluster->director;
    Samples *samples = &direction->samples;
    Time timed_end = has_timed_group(cluster->scenario) ? cluster->bench.end : 0;

    samples_start(samples, cluster, sample_interval(run));
    reading_take(&direction->line_began, cluster);
    while (cluster->bench.counted_groups_running > 0 || self->now < timed_end) {
        Time next =
            smaller(start_due_groups(cluster), self->now < timed_end ? timed_end : TIME_NEVER);
        wait_until(cluster, smaller(next, smaller(samples_next_time(samples),
                                                  next_progress_line(cluster, direction))));
        if (self->now >= next_progress_line(cluster, direction))
            end_progress_line(cluster, direction);
        if (self->now < samples_next_time(samples))
            continue;
        samples_take(samples, cluster);
        if (self->now < timed_end && precision_is_reached(cluster, samples)) {
            add_note(direction->outcome,
                     arena_printf(direction->outcome->arena,
                                  "stopped early, after %.3g s: tps is known to within %g%%",
                                  time_in_seconds(self->now - cluster->bench.zero),
                                  100 * run->precision));
            break;
        }
    }
    samples_finish(samples, cluster);
    if (run->progress && self->now > direction->line_began.time)
        end_progress_line(cluster, direction);
    for (int i = 1; !run->progress && i < samples->count; i++)
        add_timeline_entry(cluster, direction->outcome, &samples->readings[i - 1],
                           &samples->readings[i]);
}

/* The past that `age` makes up is one of updates in place. */
static void note_what_has_not_aged(Outcome *outcome)
{
    const Metrics *metrics = &outcome->metrics;

    if (metrics_value(metrics, "n_tup_ins") + metrics_value(metrics, "n_tup_del") >
        metrics_value(metrics, "n_tup_upd"))
        add_note(outcome, "run.age does not insert or delete rows, as this workload mostly does; "
                          "simulate the whole run to see its tables grow or bloat");
    if (metrics_value(metrics, "multixacts") > 0)
        add_note(outcome, "run.age makes no multixacts, as this workload does; simulate the whole "
                          "run to see them pile up");
}

static void direct(void *argument)
{
    Direction *direction = argument;
    Cluster *cluster = direction->cluster;

    pilot_apply(&direction->pilot, cluster);
    if (cluster->scenario->run.warm)
        warm_up(cluster, direction->outcome);
    begin_measuring(cluster);
    Baseline baseline = baseline_take(cluster);
    measure(cluster, direction);
    mark_trace(cluster, TRACE_RUN_END);
    totals_add(cluster, &baseline, &direction->samples, direction->outcome);
    if (cluster->scenario->run.age > 0)
        note_what_has_not_aged(direction->outcome);
    for (int i = 0; CHECKS_ENABLED && i < cluster->servers.count; i++)
        server_check(cluster->servers.items[i], &cluster->director);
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
    size_t bytes = BASE_HOST_BYTES + buffer_pool_host_bytes(scenario->settings.shared_buffers);

    for (int i = 0; i < scenario->groups.count; i++)
        if (!scenario->groups.items[i].idle)
            bytes += (size_t)scenario->groups.items[i].clients * HOST_BYTES_PER_CLIENT;
    for (int i = 0; i < scenario->schema.tables.count; i++) {
        const TableDefinition *table = scenario->schema.tables.items[i];
        LoadedHeap heap = loaded_heap_describe(arena, table, true);
        for (int k = 0; k < table->indexes.count; k++)
            bytes += btree_host_bytes(&heap, &table->indexes.items[k]);
    }
    arena_destroy(arena);
    return bytes + (scenario->run.shadows ? shadows_host_bytes(scenario) : 0);
}
