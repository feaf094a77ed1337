#include "models/observe/reading.h"

#include "sim/estimators.h"

#include <math.h>
#include <string.h>

enum { MOST_STRETCHES = 64, SLICES_OF_A_SHORT_RUN = 8 };

static void read_server(Reading *reading, const Server *server, Time now)
{
    reading->time = now;
    reading->stats = server->instance->stats;
    reading->machine = *server->instance->machine->stats;
}

void reading_take(Reading *reading, const Cluster *cluster)
{
    int groups = cluster->scenario->groups.count;

    read_server(reading, cluster->subject, cluster->director.now);
    if (cluster->standby) {
        if (!reading->standby)
            reading->standby = ARENA_NEW(cluster->arena, Reading);
        read_server(reading->standby, cluster->servers.items[SERVER_STANDBY], reading->time);
        reading->replay = standby_stats(cluster->standby, reading->time);
    }
    if (!reading->groups)
        reading->groups = ARENA_ARRAY(cluster->arena, StatsData, groups);
    for (int i = 0; i < groups; i++)
        reading->groups[i] = cluster->groups[i].stats;
    reading->latencies = percentiles_take(cluster, reading->latencies);
}

static void update_counters(Reading *reading, const Server *server)
{
    Reading before = *reading;

    read_server(reading, server, before.time);
    reading->stats.active = before.stats.active;
    reading->stats.run_queue = before.stats.run_queue;
    memcpy(reading->stats.waits, before.stats.waits, sizeof before.stats.waits);
    reading->machine.cpu_busy = before.machine.cpu_busy;
}

void reading_catch_up(Reading *last, const Cluster *cluster)
{
    const Server *standby = cluster->servers.items[SERVER_STANDBY];
    ReplayStats now = standby_stats(cluster->standby, cluster->director.now);

    update_counters(last->standby, standby);
    if (cluster->subject == standby)
        update_counters(last, standby);
    last->replay.longest_lag = now.longest_lag;
    last->replay.replayed_bytes = now.replayed_bytes;
    last->replay.min_recovery_point_updates = now.min_recovery_point_updates;
    memcpy(last->replay.conflicts, now.conflicts, sizeof now.conflicts);
}

double group_seconds_within(const GroupRun *run, Time from, Time to)
{
    Time ends = run->group->transactions > 0 ? run->ended_at : run->bench->end;
    return time_in_seconds(larger(smaller(to, ends) - larger(from, run->connected_at), 0));
}

static double share(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static Moments latencies_between(const Cluster *cluster, const Reading *from, const Reading *to,
                                 int group)
{
    Moments sum = {0};
    int end = group == ALL_GROUPS ? cluster->scenario->groups.count : group + 1;
    for (int i = group == ALL_GROUPS ? 0 : group; i < end; i++)
        sum = moments_sum(sum, moments_since(to->groups[i].latency, from->groups[i].latency));
    return sum;
}

static int64_t hits(const Stats *stats)
{
    return stats->heap_blks_hit + stats->idx_blks_hit + stats->toast_blks_hit +
           stats->tidx_blks_hit;
}

static int64_t accesses(const Stats *stats)
{
    return hits(stats) + stats->heap_blks_read + stats->idx_blks_read + stats->toast_blks_read +
           stats->tidx_blks_read;
}

static void add_throughput(Arena *arena, Metrics *metrics, const char *prefix, Moments latency,
                           double seconds)
{
    metrics_add(arena, metrics, (double)latency.count, "%stransactions", prefix);
    metrics_add(arena, metrics, share((double)latency.count, seconds), "%stps", prefix);
    metrics_add(arena, metrics, moments_mean(latency) / MILLISECOND, "%slatency_avg_ms", prefix);
    metrics_add(arena, metrics, moments_deviation(latency) / MILLISECOND, "%slatency_stddev_ms",
                prefix);
}

static void add_groups(const Cluster *cluster, const Reading *from, const Reading *to, Arena *arena,
                       Metrics *metrics)
{
    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        const GroupRun *run = &cluster->groups[i];
        const StatsData *before = &from->groups[i];
        const StatsData *after = &to->groups[i];
        Moments latency = latencies_between(cluster, from, to, i);
        double seconds = group_seconds_within(run, from->time, to->time);
        if (seconds <= 0 && latency.count == 0)
            continue;

        const char *prefix = arena_printf(arena, "group.%s.", run->group->name);
        add_throughput(arena, metrics, prefix, latency, seconds);
        metrics_add(arena, metrics, (double)(after->failed - before->failed), "%sfailed", prefix);
        if (run->group->rate <= 0)
            continue;
        metrics_add(arena, metrics, (double)(after->skipped - before->skipped), "%sskipped",
                    prefix);
        metrics_add(arena, metrics,
                    share(after->lag_sum - before->lag_sum, (double)latency.count) / MILLISECOND,
                    "%slag_avg_ms", prefix);
    }
}

/* A process that has run ahead can make a short stretch's span a little negative. */
#define SPAN_NS(gauge) \
    fmax((double)(gauge_total(&to->gauge, to->time) - gauge_total(&from->gauge, from->time)), 0)

static void add_waits(const Instance *instance, const Reading *from, const Reading *to,
                      Arena *arena, Metrics *metrics)
{
    double elapsed = (double)(to->time - from->time);
    double accounted = SPAN_NS(stats.run_queue);

    for (int event = 0; event < WAIT_EVENT_COUNT; event++)
        accounted += SPAN_NS(stats.waits[event]);
    double active = fmax(SPAN_NS(stats.active), accounted);

    metrics_add(
        arena, metrics,
        fmin(share(SPAN_NS(machine.cpu_busy), elapsed * instance->machine->profile->threads), 1),
        "cpu_busy");
    metrics_add(arena, metrics, share(active, elapsed), "active_backends");
    metrics_add(arena, metrics, share(active - accounted, active), "active.cpu");
    metrics_add(arena, metrics, share(SPAN_NS(stats.run_queue), active), "active.run_queue");
    for (int event = 0; event < WAIT_EVENT_COUNT; event++)
        if (SPAN_NS(stats.waits[event]) > 0)
            metrics_add(arena, metrics, SPAN_NS(stats.waits[event]) / active, "wait.%s",
                        wait_event_name(event, &instance->mechanisms));
}

void slru_add_metrics(Arena *arena, Metrics *metrics, const char *prefix, const SlruCounts *before,
                      const SlruCounts *after)
{
    metrics_add(arena, metrics, (double)(after->blks_hit - before->blks_hit), "%s.blks_hit",
                prefix);
    metrics_add(arena, metrics, (double)(after->blks_read - before->blks_read), "%s.blks_read",
                prefix);
    metrics_add(arena, metrics, (double)(after->blks_zeroed - before->blks_zeroed),
                "%s.blks_zeroed", prefix);
    metrics_add(arena, metrics, (double)(after->blks_written - before->blks_written),
                "%s.blks_written", prefix);
}

static void add_server(const Server *server, const Reading *from, const Reading *to, Arena *arena,
                       Metrics *metrics)
{
    const Stats *before = &from->stats;
    const Stats *after = &to->stats;

    add_waits(server->instance, from, to, arena, metrics);
    if (accesses(after) > accesses(before))
        metrics_add(arena, metrics,
                    (double)(hits(after) - hits(before)) /
                        (double)(accesses(after) - accesses(before)),
                    "hit_ratio");
#define X(name) metrics_add(arena, metrics, (double)(after->name - before->name), #name);
#define M(name) metrics_add(arena, metrics, (double)(to->machine.name - from->machine.name), #name);
    COUNTERS(X, M)
#undef M
#undef X
#define X(kind, name) \
    slru_add_metrics(arena, metrics, "slru." name, &before->slru[kind], &after->slru[kind]);
    SLRU_KINDS(X)
#undef X
}

/* pg_stat_replication, pg_stat_database_conflicts, and the startup process's row of pg_stat_io. */
static void add_replay(const Reading *from, const Reading *to, Arena *arena, Metrics *metrics)
{
    const ReplayStats *before = &from->replay, *after = &to->replay;
    const IoCounts *io_before = &from->standby->stats.io[BACKEND_STARTUP][IO_NORMAL];
    const IoCounts *io_after = &to->standby->stats.io[BACKEND_STARTUP][IO_NORMAL];
    double conflicts = 0;

    metrics_add(arena, metrics, time_in_ms(after->lag), "replay_lag_ms");
    metrics_add(arena, metrics, (double)after->lag_bytes, "replay_lag_bytes");
    metrics_add(arena, metrics,
                fmin(share(SPAN_NS(replay.busy), (double)(to->time - from->time)), 1),
                "startup.busy");
    metrics_add(arena, metrics, SPAN_NS(replay.in_conflict) / SECOND, "startup.conflict_seconds");
#define X(name) \
    metrics_add(arena, metrics, (double)(io_after->name - io_before->name), "startup." #name)
    X(hits);
    X(reads);
    X(writes);
    X(evictions);
#undef X
#define ADVANCE(field) ((double)(after->field - before->field))
#define X(kind, name)                                                         \
    metrics_add(arena, metrics, ADVANCE(conflicts[kind]), "conflicts." name); \
    conflicts += ADVANCE(conflicts[kind]);
    CONFLICT_KINDS(X)
#undef X
    metrics_add(arena, metrics, conflicts, "conflicts");
    metrics_add(arena, metrics, ADVANCE(replayed_bytes), "replayed_bytes");
    metrics_add(arena, metrics, ADVANCE(min_recovery_point_updates), "min_recovery_point_updates");
    metrics_add(arena, metrics, share(ADVANCE(overflowed_snapshots), ADVANCE(snapshots)),
                "overflowed_snapshots");
#undef ADVANCE
}

void reading_add_metrics(const Cluster *cluster, const Reading *from, const Reading *to,
                         Arena *arena, Metrics *metrics)
{
    double seconds = time_in_seconds(to->time - from->time);

    add_throughput(arena, metrics, "", latencies_between(cluster, from, to, ALL_GROUPS), seconds);
    add_groups(cluster, from, to, arena, metrics);
    add_server(cluster->subject, from, to, arena, metrics);
    if (!cluster->standby)
        return;

    int first = metrics->count;
    Moments readers = {0};
    for (int i = 0; i < cluster->scenario->groups.count; i++)
        if (cluster->groups[i].group->server == SERVER_STANDBY)
            readers = moments_sum(readers, latencies_between(cluster, from, to, i));
    add_throughput(arena, metrics, "", readers, seconds);
    add_server(cluster->servers.items[SERVER_STANDBY], from->standby, to->standby, arena, metrics);
    add_replay(from, to, arena, metrics);
    metrics_give_to_standby(arena, metrics, first);
}

/* ---- Samples ---- */

void samples_start(Samples *samples, const Cluster *cluster, Time interval)
{
    *samples =
        (Samples){larger(interval, 1), 1, ARENA_ARRAY(cluster->arena, Reading, MOST_STRETCHES + 1)};
    reading_take(&samples->readings[0], cluster);
}

void samples_take(Samples *samples, const Cluster *cluster)
{
    reading_take(&samples->readings[samples->count++], cluster);
    if (samples->count <= MOST_STRETCHES)
        return;
    for (int i = 1; 2 * i < samples->count; i++) {
        Reading dropped = samples->readings[i];
        samples->readings[i] = samples->readings[2 * i];
        samples->readings[2 * i] = dropped;
    }
    samples->count = MOST_STRETCHES / 2 + 1;
    samples->interval *= 2;
}

void samples_finish(Samples *samples, const Cluster *cluster)
{
    Time left = cluster->director.now - samples->readings[samples->count - 1].time;
    /* A sliver joins the stretch before it. */
    samples->count += samples->count == 1 || left >= samples->interval / 2;
    reading_take(&samples->readings[samples->count - 1], cluster);
}

/* Returns how many stretches have a base. */
static int list_stretches(const Samples *samples, const Cluster *cluster, Ratio ratio, int group,
                          double *amounts, double *bases)
{
    int count = 0;
    for (int i = 1; i < samples->count; i++) {
        const Reading *from = &samples->readings[i - 1];
        const Reading *to = &samples->readings[i];
        Moments latency = latencies_between(cluster, from, to, group);

        if (ratio == RATIO_HITS) {
            amounts[count] = (double)(hits(&to->stats) - hits(&from->stats));
            bases[count] = (double)(accesses(&to->stats) - accesses(&from->stats));
        } else if (ratio == RATIO_LATENCY_MS) {
            amounts[count] = latency.sum / MILLISECOND;
            bases[count] = (double)latency.count;
        } else {
            amounts[count] = (double)latency.count;
            bases[count] = group == ALL_GROUPS ? time_in_seconds(to->time - from->time)
                                               : group_seconds_within(&cluster->groups[group],
                                                                      from->time, to->time);
        }
        count += bases[count] > 0;
    }
    return count;
}

double samples_half_width(const Samples *samples, const Cluster *cluster, Ratio ratio, int group)
{
    double amounts[MOST_STRETCHES], bases[MOST_STRETCHES];
    int count = list_stretches(samples, cluster, ratio, group, amounts, bases);
    double half_width = estimate_batch_half_width(amounts, bases, count);
    Time length = samples->readings[samples->count - 1].time - samples->readings[0].time;
    if (count < 2 ||
        (double)length >= SLICES_OF_A_SHORT_RUN * cluster->scenario->machine.costs.time_slice)
        return half_width;

    /* Tasks keep their CPUs for a time slice, so such a run has hardly two independent parts. */
    double half_amounts[2] = {0}, half_bases[2] = {0};
    for (int i = 0; i < count; i++) {
        half_amounts[2 * i / count] += amounts[i];
        half_bases[2 * i / count] += bases[i];
    }
    return fmax(half_width, estimate_batch_half_width(half_amounts, half_bases, 2));
}

bool samples_are_steady(const Samples *samples, const Cluster *cluster)
{
    double amounts[MOST_STRETCHES], bases[MOST_STRETCHES];
    int count = list_stretches(samples, cluster, RATIO_TPS, ALL_GROUPS, amounts, bases);
    int warm_up = estimate_warm_up(amounts, count);
    return warm_up >= 0 && warm_up <= count / 8;
}
