#include "models/observe/totals.h"

#include "models/observe/diagnosis.h"
#include "models/observe/diagnosis_standby.h"
#include "models/server/session.h"
#include "models/transam/slru.h"

#include <string.h>

enum { SECONDS_PER_HOUR = 3600 };

/* Half the IDs can be in use at once, and all the member offsets. */
static const double USABLE_MULTIXACTS = 0x1p31;
static const double USABLE_MEMBERS = 0x1p32;

static int group_of(const Proc *backend)
{
    return CONTAINER_OF(backend, const Session, accessor.proc)->options.group;
}

static ServerBaseline take_of_server(const Cluster *cluster, const Server *server)
{
    WaitProfile *profile = wait_profile_start(server->instance, cluster->director.now,
                                              cluster->scenario->groups.count, group_of);
    ServerBaseline baseline = {.profile = profile,
                               .bloat = bloat_profile_start(cluster, server, profile),
                               .hit_counts = hit_counts_take(cluster->arena, server)};

    for (int kind = 0; kind < SLRU_KIND_COUNT; kind++) {
        int banks;
        const SlruCounts *counts = transam_bank_counts(server->storage->transam, kind, &banks);
        baseline.banks[kind] =
            memcpy(ARENA_ARRAY(cluster->arena, SlruCounts, banks), counts, banks * sizeof *counts);
    }
    return baseline;
}

Baseline baseline_take(const Cluster *cluster)
{
    Baseline baseline = {0};

    for (int i = 0; i < cluster->servers.count; i++)
        baseline.servers[i] = take_of_server(cluster, cluster->servers.items[i]);
    if (cluster->standby) {
        baseline.servers[SERVER_STANDBY].profile->startup =
            standby_startup_process(cluster->standby);
        standby_forget_peaks(cluster->standby);
    }
    return baseline;
}

void baseline_stop(const Cluster *cluster, const Baseline *baseline)
{
    for (int i = 0; i < cluster->servers.count; i++)
        if (baseline->servers[i].profile->process.event.slot >= 0)
            process_unschedule(&baseline->servers[i].profile->process);
}

static void set_interval(Outcome *outcome, const char *prefix, const char *name, double half_width)
{
    const Metric *metric = metrics_find(&outcome->metrics, "%s%s", prefix, name);
    if (metric)
        outcome->metrics.items[metric - outcome->metrics.items].half_width = half_width;
}

static void add_script(Outcome *outcome, const char *prefix, const Script *script,
                       const ScriptStats *stats)
{
    Moments latency = stats->whole.latency;

    outcome_add(outcome, (double)latency.count, "%stransactions", prefix);
    outcome_add(outcome, (double)stats->whole.failed, "%sfailed", prefix);
    if (stats->whole.skipped > 0)
        outcome_add(outcome, (double)stats->whole.skipped, "%sskipped", prefix);
    outcome_add(outcome, moments_mean(latency) / MILLISECOND, "%slatency_avg_ms", prefix);
    outcome_add(outcome, moments_deviation(latency) / MILLISECOND, "%slatency_stddev_ms", prefix);
    for (int i = 0; stats->commands && i < script->commands.count; i++) {
        outcome_add(outcome, moments_mean(stats->commands[i].latency) / MILLISECOND,
                    "%scommand.%d.latency_ms", prefix, i);
        outcome_add(outcome, (double)stats->commands[i].failed, "%scommand.%d.failed", prefix, i);
    }
}

/* What printResults shows for one pgbench process, beyond what the timeline has. */
static void add_group(const Cluster *cluster, const GroupRun *run, const Samples *samples,
                      Outcome *outcome)
{
    const Group *group = run->group;
    Arena *arena = outcome->arena;
    const char *prefix = arena_printf(arena, "group.%s.", group->name);

    set_interval(outcome, prefix, "tps",
                 samples_half_width(samples, cluster, RATIO_TPS, run->number));
    outcome_add(outcome, group_seconds_within(run, cluster->bench.zero, cluster->director.now),
                "%sseconds", prefix);
    outcome_add(outcome, time_in_seconds(run->connection_ns), "%sconnection_seconds", prefix);
    if (run->paused_ns > 0)
        outcome_add(outcome, time_in_seconds(run->paused_ns), "%spaused_seconds", prefix);
    percentiles_add(outcome->arena, &outcome->metrics, prefix, &run->histogram);
    if (group->latency_limit)
        outcome_add(outcome, (double)run->late, "%slate", prefix);
    if (group->rate > 0)
        outcome_add(outcome, time_in_ms(run->longest_lag), "%slag_max_ms", prefix);
    for (int i = 0; i < group->program.scripts.count; i++)
        add_script(outcome, arena_printf(arena, "%sscript.%d.", prefix, i),
                   &group->program.scripts.items[i], &run->scripts[i]);
    if (run->stats.latency.count == 0)
        outcome_note(outcome, "group %s completed no transaction within the run", group->name);
}

/* As a build with LWLOCK_STATS would count them. */
static void add_lwlocks(const Server *server, const Stats *before, const Stats *after,
                        Outcome *outcome)
{
    for (int kind = 0; kind < LWLOCK_KIND_COUNT; kind++) {
        const LWLockCounts *from = &before->lwlocks[kind];
        const LWLockCounts *to = &after->lwlocks[kind];
        const char *name = wait_event_short_name(kind, &server->instance->mechanisms);
        int64_t shared = to->acquired[LW_SHARED] - from->acquired[LW_SHARED];
        int64_t exclusive = to->acquired[LW_EXCLUSIVE] - from->acquired[LW_EXCLUSIVE];
        if (shared + exclusive == 0)
            continue;
        outcome_add(outcome, (double)shared, "lwlock.%s.shared", name);
        outcome_add(outcome, (double)exclusive, "lwlock.%s.exclusive", name);
        outcome_add(outcome, (double)(to->blocked - from->blocked), "lwlock.%s.blocked", name);
        outcome_add(outcome, time_in_seconds(to->wait_ns - from->wait_ns), "lwlock.%s.wait_seconds",
                    name);
    }
}

/* As pg_buffercache and pg_relation_size would show them. */
static void add_pool_contents(const BufferPool *pool, Outcome *outcome)
{
    int64_t with_usage[UINT8_MAX + 1] = {0};
    int64_t blocks[FORK_CATALOG + 1] = {0};
    int64_t dirty = 0;

    for (int64_t i = 0; i < buffer_pool_used(pool); i++) {
        const BufferDescriptor *descriptor = &pool->descriptors[i];
        const Fork *fork = pool->forks.items[descriptor->tag.fork];
        with_usage[descriptor->usage] += fork && fork->kind != FORK_CATALOG;
        dirty += (descriptor->flags & BUFFER_DIRTY) != 0;
    }
    for (int i = 1; i < pool->forks.count; i++) {
        const Fork *fork = pool->forks.items[i];
        blocks[fork->kind] += fork->dropped || fork->of_toast ? 0 : fork->blocks;
    }

    for (int usage = 0; usage <= UINT8_MAX; usage++)
        if (usage <= POSTGRES_MAX_USAGE_COUNT || with_usage[usage] > 0)
            outcome_add(outcome, (double)with_usage[usage], "usagecount.%d", usage);
    outcome_add(outcome, (double)dirty, "buffers_dirty");
    outcome_add(outcome, (double)blocks[FORK_HEAP], "heap_blocks");
    outcome_add(outcome, (double)blocks[FORK_INDEX], "idx_blocks");
}

static void add_banks(const Server *server, const ServerBaseline *baseline, Outcome *outcome)
{
    for (int kind = 0; kind < SLRU_KIND_COUNT; kind++) {
        int banks;
        const SlruCounts *counts = transam_bank_counts(server->storage->transam, kind, &banks);
        for (int i = 0; i < banks && banks > 1; i++)
            if (memcmp(&counts[i], &baseline->banks[kind][i], sizeof *counts) != 0)
                slru_add_metrics(
                    outcome->arena, &outcome->metrics,
                    arena_printf(outcome->arena, "slru_bank.%s.%d", slru_kind_name(kind), i),
                    &baseline->banks[kind][i], &counts[i]);
    }
}

/* How soon that many IDs would be used up at the run's rate. */
static void add_consumption(Outcome *outcome, const char *counter, double usable, double seconds)
{
    double rate = metrics_value(&outcome->metrics, "%s", counter) / seconds;
    if (rate > 0) {
        outcome_add(outcome, rate, "%s_per_second", counter);
        outcome_add(outcome, usable / rate / SECONDS_PER_HOUR, "%s_exhausted_hours", counter);
    }
}

static void add_server(const Server *server, const ServerBaseline *baseline, const Reading *first,
                       const Reading *last, Outcome *outcome)
{
    add_lwlocks(server, &first->stats, &last->stats, outcome);
    add_pool_contents(server->storage->pool, outcome);
    outcome_add(outcome,
                time_in_seconds(last->stats.drop_buffers_ns - first->stats.drop_buffers_ns),
                "drop_buffers_seconds");
    add_banks(server, baseline, outcome);
    hit_counts_add_metrics(baseline->hit_counts, server, outcome);
}

static void add_standby(const Cluster *cluster, const ServerBaseline *baseline,
                        const Reading *first, const Reading *last, Outcome *outcome)
{
    const Server *server = cluster->servers.items[SERVER_STANDBY];
    const WaitProfile *profile = baseline->profile;
    Histogram *latencies = ARENA_NEW(cluster->arena, Histogram);
    int first_metric = outcome->metrics.count;

    for (int i = 0; i < cluster->scenario->groups.count; i++)
        if (cluster->groups[i].server == server)
            histogram_merge(latencies, &cluster->groups[i].histogram);
    percentiles_add(outcome->arena, &outcome->metrics, "", latencies);
    outcome_add(outcome, histogram_quantile(latencies, 1) / MILLISECOND, "latency_max_ms");
    add_server(server, baseline, first->standby, last->standby, outcome);
    outcome_add(outcome, time_in_ms(last->replay.longest_lag), "replay_lag_max_ms");
    outcome_add(outcome, time_in_seconds(cluster->director.now - last->time), "catch_up_seconds");
    for (int event = 0; event < WAIT_EVENT_COUNT; event++)
        if (profile->of_startup[event] > 0)
            outcome_add(outcome, profile->of_startup[event] / profile->weight, "startup.wait.%s",
                        wait_event_name(event, &server->instance->mechanisms));
    metrics_give_to_standby(outcome->arena, &outcome->metrics, first_metric);
}

static const Evidence *evidence_of(Evidence *evidence, const Server *server,
                                   const ServerBaseline *baseline)
{
    evidence->profile = baseline->profile;
    evidence->bloat = baseline->bloat;
    evidence->pool = server->storage->pool;
    evidence->catalog = &server->catalog;
    return evidence;
}

void totals_add(const Cluster *cluster, const Baseline *baseline, const Samples *samples,
                Outcome *outcome)
{
    const Reading *first = &samples->readings[0];
    const Reading *last = &samples->readings[samples->count - 1];
    double seconds = time_in_seconds(last->time - first->time);
    Histogram *latencies = ARENA_NEW(cluster->arena, Histogram);
    double *thread_load = ARENA_ARRAY(cluster->arena, double, cluster->scenario->groups.count);

    reading_add_metrics(cluster, first, last, outcome->arena, &outcome->metrics);
    set_interval(outcome, "", "tps", samples_half_width(samples, cluster, RATIO_TPS, ALL_GROUPS));
    set_interval(outcome, "", "latency_avg_ms",
                 samples_half_width(samples, cluster, RATIO_LATENCY_MS, ALL_GROUPS));
    set_interval(outcome, "", "hit_ratio",
                 samples_half_width(samples, cluster, RATIO_HITS, ALL_GROUPS));
    outcome_add(outcome, seconds, "simulated_seconds");
    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        const GroupRun *run = &cluster->groups[i];
        double span = group_seconds_within(run, cluster->bench.zero, cluster->director.now);
        if (span > 0)
            thread_load[i] = time_in_seconds(run->thread_busy_ns) / span / run->group->threads;
        histogram_merge(latencies, &run->histogram);
        if (run->threads)
            add_group(cluster, run, samples, outcome);
    }
    percentiles_add(outcome->arena, &outcome->metrics, "", latencies);
    const ServerBaseline *own = &baseline->servers[cluster->subject != cluster->primary];
    add_server(cluster->subject, own, first, last, outcome);
    add_consumption(outcome, "multixacts", USABLE_MULTIXACTS, seconds);
    add_consumption(outcome, "multixact_members", USABLE_MEMBERS, seconds);

    Evidence evidence = {outcome, cluster->scenario, first, last, .thread_load = thread_load};
    if (!cluster->standby) {
        diagnose(evidence_of(&evidence, cluster->primary, own));
    } else {
        Evidence of_standby = evidence;
        add_standby(cluster, &baseline->servers[SERVER_STANDBY], first, last, outcome);
        diagnose_pair(evidence_of(&evidence, cluster->primary, &baseline->servers[SERVER_PRIMARY]),
                      evidence_of(&of_standby, cluster->servers.items[SERVER_STANDBY],
                                  &baseline->servers[SERVER_STANDBY]));
    }
    outcome->fingerprint = cluster->bench.fingerprint;
}
