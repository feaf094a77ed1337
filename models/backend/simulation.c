/* The director of a run: warms the server, starts the groups, takes readings, and ends it. */
#include "models/backend/simulation.h"

#include "models/access/btree.h"
#include "models/backend/autovacuum.h"
#include "models/backend/group.h"
#include "models/backend/pilot.h"
#include "models/backend/precision.h"
#include "models/backend/settle.h"
#include "models/backend/shadows.h"
#include "models/backend/totals.h"
#include "models/buffer/stagger.h"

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
    SimulationHooks hooks; /* first, so that the stage leads back here */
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

static void mark_trace(const Stage *stage, TraceLane lane)
{
    const Tracer *tracer = &stage->hooks->tracer;
    if (tracer->mark)
        tracer->mark(tracer->context, &(TraceMark){lane, .time = stage->director.now});
}

/* Waits until `time` or an alert. A run that gets nowhere ends at the engine's horizon. */
static void wait_until(Stage *stage, Time time)
{
    Process *self = &stage->director;

    if (self->now >= LAST_MOMENT) {
        error_input(
            &stage->server->instance->error, stage->scenario->groups.items[0].place,
            "the run had not ended after %d simulated hours, which is the limit; look for a "
            "lock that is never released, or ask for fewer transactions",
            (int)(LAST_MOMENT / (3600 * SECOND)));
        engine_stop(self);
    }
    process_wait_until(self, smaller(time, LAST_MOMENT));
    stage_report_progress(stage, self);
}

static void warm_up(Stage *stage, Outcome *outcome)
{
    stage_stagger_checkpoints(stage);
    stage_connect_first_groups(stage);
    if (!stage_settle(stage))
        add_note(outcome,
                 "throughput was still drifting when settling ended; look at the timeline");
    stage->phase = PHASE_DRAINING;
    while (stage->clients_to_drain > 0)
        wait_until(stage, stage->director.now + larger(stage->director.now, MILLISECOND));
}

/* A group that settling has not seen is an event, whose changes do not recur in every cycle. */
static void stand_for_whole_cycle(Stage *stage)
{
    const Scenario *scenario = stage->scenario;
    Stagger *stagger = stage->server->storage->pool->stagger;
    double ns_per_transaction = (double)stage->zero / (double)larger(stage->transactions, 1);
    Time counted = (Time)fmin((double)stage->transactions_wanted * ns_per_transaction, LAST_MOMENT);

    checkpointer_start_staggered(&stage->director, stage->server->checkpointer,
                                 scenario->run.duration ? scenario->run.duration : counted);
    for (int i = 0; stagger && i < scenario->groups.count; i++)
        if (group_is_event(&scenario->groups.items[i]))
            stagger_freeze(stagger);
}

static void begin_measuring(Stage *stage)
{
    const RunPlan *run = &stage->scenario->run;

    stage->phase = PHASE_MEASURING;
    stage->zero = stage->director.now;
    stage->end = run->duration ? stage->zero + run->duration : TIME_NEVER;
    mark_trace(stage, TRACE_RUN_START);
    if (run->whole_cycle)
        stand_for_whole_cycle(stage);
    else if (run->age == 0)
        checkpointer_start_timer(&stage->director, stage->server->checkpointer, 0, 0);
    if (run->age == 0)
        autovacuum_start(stage->server, stage->zero, 0);
    for (int i = 0; i < stage->scenario->groups.count; i++)
        if (stage->groups[i].threads)
            group_begin_measuring(&stage->groups[i]);
}

/* Returns when the next is due. */
static Time start_due_groups(Stage *stage)
{
    Time next = TIME_NEVER;
    for (int i = 0; i < stage->scenario->groups.count; i++) {
        GroupRun *run = &stage->groups[i];
        Time due = stage->zero + run->group->start_at;
        if (run->started_at == TIME_NEVER && due <= stage->director.now)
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

static void add_timeline_entry(const Stage *stage, Outcome *outcome, const Reading *from,
                               const Reading *to)
{
    TimelineEntry entry = {
        time_in_seconds(from->time - stage->zero), time_in_seconds(to->time - stage->zero), {0}};
    reading_add_metrics(stage, from, to, outcome->arena, &entry.metrics);
    VECTOR_ADD(outcome->arena, outcome->timeline) = entry;
}

static void end_progress_line(const Stage *stage, Direction *direction)
{
    reading_take(&direction->line_ended, stage);
    add_timeline_entry(stage, direction->outcome, &direction->line_began, &direction->line_ended);
    reading_take(&direction->line_began, stage);
}

static Time next_progress_line(const Stage *stage, const Direction *direction)
{
    Time interval = stage->scenario->run.progress;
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

static void measure(Stage *stage, Direction *direction)
{
    const RunPlan *run = &stage->scenario->run;
    const Process *self = &stage->director;
    Samples *samples = &direction->samples;
    Time timed_end = has_timed_group(stage->scenario) ? stage->end : 0;

    samples_start(samples, stage, sample_interval(run));
    reading_take(&direction->line_began, stage);
    while (stage->counted_groups_running > 0 || self->now < timed_end) {
        Time next =
            smaller(start_due_groups(stage), self->now < timed_end ? timed_end : TIME_NEVER);
        wait_until(stage, smaller(next, smaller(samples_next_time(samples),
                                                next_progress_line(stage, direction))));
        if (self->now >= next_progress_line(stage, direction))
            end_progress_line(stage, direction);
        if (self->now < samples_next_time(samples))
            continue;
        samples_take(samples, stage);
        if (self->now < timed_end && precision_is_reached(stage, samples)) {
            add_note(direction->outcome,
                     arena_printf(direction->outcome->arena,
                                  "stopped early, after %.3g s: tps is known to within %g%%",
                                  time_in_seconds(self->now - stage->zero), 100 * run->precision));
            break;
        }
    }
    samples_finish(samples, stage);
    if (run->progress && self->now > direction->line_began.time)
        end_progress_line(stage, direction);
    for (int i = 1; !run->progress && i < samples->count; i++)
        add_timeline_entry(stage, direction->outcome, &samples->readings[i - 1],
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
    Stage *stage = argument;
    Direction *direction = CONTAINER_OF(stage->hooks, Direction, hooks);

    pilot_apply(&direction->pilot, stage);
    if (stage->scenario->run.warm)
        warm_up(stage, direction->outcome);
    begin_measuring(stage);
    Baseline baseline = baseline_take(stage);
    measure(stage, direction);
    mark_trace(stage, TRACE_RUN_END);
    totals_add(stage, &baseline, &direction->samples, direction->outcome);
    if (stage->scenario->run.age > 0)
        note_what_has_not_aged(direction->outcome);
    if (CHECKS_ENABLED)
        server_check(stage->server, &stage->director);
    engine_stop(&stage->director);
}

Outcome *simulation_run(const Scenario *scenario, const SimulationHooks *hooks, Error *error)
{
    Arena *arena = arena_create();
    Direction direction = {.hooks = hooks ? *hooks : (SimulationHooks){0},
                           .outcome = outcome_create()};
    Stage *stage = stage_create(arena, scenario, &direction.hooks, direct);
    Instance *instance = stage->server->instance;

    bool ran = pilot_run(stage, &direction.pilot, error) &&
               (!scenario->run.shadows || shadows_create(stage, &direction.pilot, error));
    if (ran) {
        instance->machine->tracer = direction.hooks.tracer;
        engine_run(instance->machine->engine);
        ran = instance->error.kind == ERROR_NONE;
        if (!ran)
            *error = instance->error;
    }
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
