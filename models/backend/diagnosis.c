#include "models/backend/diagnosis.h"

#include "models/backend/diagnosis_waits.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const double SATURATED = 0.9;     /* of a CPU's or a thread's time */
static const double QUEUEING = 0.7;      /* the load at which most time at a server is its queue */
static const double WORTH_SAYING = 0.15; /* of backends' active time, or of all CPU time */
static const double SLUMP = 0.6;         /* of the usual throughput */

enum { MOST_CAUSES = 2, FEWEST_IN_A_STRETCH = 50 };

typedef struct Inquiry {
    const Evidence *evidence;
    const Scenario *scenario;
    Outcome *outcome;
    const Group *group; /* the one with the most transactions */
    int causes_given;
    bool cpu_use_given;
} Inquiry;

static void add_sentence(Outcome *outcome, const char *sentence)
{
    VECTOR_ADD(outcome->arena, outcome->diagnosis) = sentence;
}

#define SAY(inquiry, ...) \
    add_sentence((inquiry)->outcome, arena_printf((inquiry)->outcome->arena, __VA_ARGS__))

static double metric(const Inquiry *inquiry, const char *name)
{
    return metrics_value(&inquiry->outcome->metrics, "%s", name);
}

static double group_metric(const Inquiry *inquiry, const Group *group, const char *name)
{
    return metrics_value(&inquiry->outcome->metrics, "group.%s.%s", group->name, name);
}

static const Group *busiest_group(const Inquiry *inquiry)
{
    const Group *groups = inquiry->scenario->groups.items;
    const Group *busiest = NULL;

    for (const Group *group = groups; group < groups + inquiry->scenario->groups.count; group++)
        if (!group->idle && (!busiest || group_metric(inquiry, group, "transactions") >
                                             group_metric(inquiry, busiest, "transactions")))
            busiest = group;
    return busiest;
}

static RankedCause next_cause(const Inquiry *inquiry)
{
    return cause_ranked(&inquiry->outcome->metrics, &inquiry->scenario->mechanisms,
                        inquiry->causes_given);
}

/* ---- CPU time that no wait event shows ---- */

typedef struct CpuUse {
    Time ns;
    const char *what, *advice;
} CpuUse;

static CpuUse largest_cpu_use(const Evidence *evidence)
{
#define SPENT(field) (evidence->after->field - evidence->before->field)
    const CpuUse uses[] = {
        {SPENT(snapshot_scan_ns), "scanning the ProcArray for snapshots",
         "That grows with the connections, idle ones too. Release 14 (the switch `snapshot`) makes "
         "it far cheaper."},
        {SPENT(slru_search_ns), "searching SLRU caches",
         "A linear search grows with the cache, and one by banks (release 17, or the switch "
         "`slru_lookup`) does not."},
        {SPENT(drop_buffers_ns), "finding the buffers of dropped or truncated relations",
         "A scan for them grows with shared_buffers. Only recovery can look them up instead (the "
         "switch `drop_buffers`)."},
        {SPENT(spinning_ns) + SPENT(line_queueing_ns),
         "spinning and queueing for contended cache lines",
         "More cores make that worse. The switches `lwlock`, `buffer_pin` and `clock_sweep` bear "
         "on it."},
    };
#undef SPENT
    CpuUse largest = uses[0];
    for (int i = 1; i < LENGTH_OF(uses); i++)
        if (uses[i].ns > largest.ns)
            largest = uses[i];
    return largest;
}

/* Gives a finding, with any such use of the CPUs, and then the advice on that or else `advice`. */
static void give_with_cpu_use(Inquiry *inquiry, const char *finding, const char *advice)
{
    CpuUse use = largest_cpu_use(inquiry->evidence);
    double share = time_in_seconds(use.ns) /
                   (metric(inquiry, "cpu_busy") * inquiry->scenario->machine.threads *
                    metric(inquiry, "simulated_seconds"));

    inquiry->cpu_use_given = true;
    if (share >= WORTH_SAYING) {
        SAY(inquiry, "%s%s%.0f%% of the CPU time goes on %s, which no wait event shows.", finding,
            *finding ? " " : "", 100 * fmin(share, 1), use.what);
        SAY(inquiry, "%s", use.advice);
    } else if (*finding) {
        SAY(inquiry, "%s", finding);
        SAY(inquiry, "%s", advice);
    }
}

/* ---- The verdict. Each of these returns whether it gave one. ---- */

static bool blame_rate(Inquiry *inquiry)
{
    const Group *group = inquiry->group;
    double scheduled = group->rate * group_metric(inquiry, group, "seconds");
    double started =
        group_metric(inquiry, group, "transactions") + group_metric(inquiry, group, "failed");

    /* The schedule is a Poisson process. */
    if (group->rate == 0 || started < 0.98 * scheduled - 3 * sqrt(scheduled))
        return false;
    SAY(inquiry,
        "Throughput is limited by the rate of %g a second that was asked for; the CPUs are "
        "%.0f%% busy.",
        group->rate, 100 * metric(inquiry, "cpu_busy"));
    SAY(inquiry, "Raise or remove the rate (-R) to find the server's own limit.");
    return true;
}

static bool blame_cpus(Inquiry *inquiry)
{
    Arena *arena = inquiry->outcome->arena;
    double busy = metric(inquiry, "cpu_busy");
    int threads = inquiry->scenario->machine.threads;
    const char *less_work = inquiry->group->connect ? "keeping connections open"
                            : inquiry->group->protocol == PROTOCOL_PREPARED
                                ? "fewer statements or pages"
                                : "prepared statements (-M prepared)";
    if (busy < SATURATED)
        return false;
    give_with_cpu_use(
        inquiry,
        arena_printf(
            arena,
            "Throughput is limited by the server's CPUs: its %d hardware threads are %.0f%% "
            "busy, at %.0f us a transaction.",
            threads, 100 * busy, 1e6 * busy * threads / metric(inquiry, "tps")),
        arena_printf(arena, "More clients will only queue. More cores would raise it, as would %s.",
                     less_work));
    return true;
}

static bool blame_connecting(Inquiry *inquiry)
{
    const Group *group = inquiry->group;
    double share = group_metric(inquiry, group, "connection_seconds") /
                   (group->threads * group_metric(inquiry, group, "seconds"));

    if (!group->connect || share < 0.5)
        return false;
    SAY(inquiry,
        "Throughput is limited by connecting: pgbench's threads spend %.0f%% of their time "
        "waiting for a new backend to start.",
        100 * share);
    SAY(inquiry, "Keep connections open (no -C), as a pooler does.");
    return true;
}

static bool blame_threads(Inquiry *inquiry, double least_load)
{
    const Group *group = inquiry->group;
    double load = inquiry->evidence->thread_load[group - inquiry->scenario->groups.items];

    if (load < least_load || group->replay)
        return false;
    SAY(inquiry,
        "Throughput is limited by pgbench itself, not by the server: its %d thread%s %.0f%% "
        "busy.",
        group->threads, group->threads == 1 ? " is" : "s are", 100 * load);
    SAY(inquiry, "Give it more threads (-j).");
    return true;
}

static void give_cause(Inquiry *inquiry)
{
    const Evidence *evidence = inquiry->evidence;
    Outcome *outcome = inquiry->outcome;
    RankedCause ranked = next_cause(inquiry);

    SAY(inquiry,
        outcome->diagnosis.count == 0
            ? "Throughput is limited by %s, for which backends wait %.0f%% of their active time.%s"
            : "Backends also wait for %s, %.0f%% of their active time.%s",
        cause_subject(evidence, outcome, ranked), 100 * ranked.share,
        cause_details(evidence, outcome, ranked));
    SAY(inquiry, "%s", cause_advice(evidence, outcome, ranked));
    inquiry->causes_given++;
}

/* How many clients, on average, are in a transaction while their backend has nothing to do. */
static double clients_outside(const Inquiry *inquiry)
{
    const Group *groups = inquiry->scenario->groups.items;
    double seconds = 0;

    for (const Group *group = groups; group < groups + inquiry->scenario->groups.count; group++)
        seconds += group_metric(inquiry, group, "transactions") / 1000 *
                   (group_metric(inquiry, group, "latency_avg_ms") -
                    group_metric(inquiry, group, "lag_avg_ms"));
    return fmax(seconds / metric(inquiry, "simulated_seconds") - metric(inquiry, "active_backends"),
                0);
}

static bool sleeps(const Group *group)
{
    for (int i = 0; i < group->program.scripts.count; i++) {
        const Script *script = &group->program.scripts.items[i];
        for (int j = 0; j < script->commands.count; j++)
            if (script->commands.items[j].kind == COMMAND_SLEEP)
                return true;
    }
    return false;
}

/* With nothing saturated, throughput is the clients over their latency, so its largest part
 * decides. */
static void blame_latency(Inquiry *inquiry)
{
    const Group *group = inquiry->group;
    double active = metric(inquiry, "active_backends");
    double outside = clients_outside(inquiry);
    double working = active * (metric(inquiry, "active.cpu") + metric(inquiry, "active.run_queue"));
    double waiting = active * next_cause(inquiry).share;

    if (waiting >= outside && active - working >= working && waiting > 0) {
        give_cause(inquiry);
    } else if (working >= outside) {
        give_with_cpu_use(inquiry,
                          arena_printf(inquiry->outcome->arena,
                                       "Throughput is limited by each backend's own work: clients "
                                       "spend %.0f%% of their time "
                                       "on it, while the server's CPUs are %.0f%% busy.",
                                       100 * working / (active + outside),
                                       100 * metric(inquiry, "cpu_busy")),
                          "More clients would raise it, as would less work for each transaction.");
    } else if (!blame_threads(inquiry, QUEUEING)) {
        SAY(inquiry,
            "Throughput is limited by %s: clients spend %.0f%% of their time outside the "
            "server, whose CPUs are %.0f%% busy.",
            sleeps(group) ? "the scripts' \\sleep and round trips" : "round trips",
            100 * outside / (active + outside), 100 * metric(inquiry, "cpu_busy"));
        SAY(inquiry, "More clients would raise it, as would sending several statements at once.");
    }
}

/* ---- A slump within the run ---- */

static double stretch_metric(const Inquiry *inquiry, int stretch, const char *name)
{
    return metrics_value(&inquiry->outcome->timeline.items[stretch].metrics, "%s", name);
}

/* The stretch that a quarter of the others beat, as a slump may last for most of the run. */
static int usual_stretch(const Inquiry *inquiry)
{
    Arena *arena = inquiry->outcome->arena;
    int count = inquiry->outcome->timeline.count;
    double *rates = ARENA_ARRAY(arena, double, count);
    int usual = 0;

    for (int i = 0; i < count; i++)
        rates[i] = stretch_metric(inquiry, i, "tps");
    double quartile = gsl_stats_select(rates, 1, count, count - 1 - count / 4);
    while (stretch_metric(inquiry, usual, "tps") != quartile)
        usual++;
    arena_release(arena, rates, count * sizeof *rates);
    return usual;
}

/* Clients that have finished, or have not started, are no slump. */
static bool has_slumped(const Inquiry *inquiry, int stretch, int usual)
{
    return stretch_metric(inquiry, stretch, "tps") <
               SLUMP * stretch_metric(inquiry, usual, "tps") &&
           stretch_metric(inquiry, stretch, "active_backends") >=
               SATURATED * stretch_metric(inquiry, usual, "active_backends");
}

static double stretch_ratio(const Inquiry *inquiry, int stretch, const char *name, const char *over)
{
    return stretch_metric(inquiry, stretch, name) / fmax(stretch_metric(inquiry, stretch, over), 1);
}

/* What else was different in the worst stretch, as a sentence; or "". */
static const char *coincidence(const Inquiry *inquiry, int worst, int usual)
{
    const TimelineEntry *entry = &inquiry->outcome->timeline.items[worst];
    Arena *arena = inquiry->outcome->arena;
    double written = stretch_metric(inquiry, worst, "device_write_bytes");
    double images = stretch_ratio(inquiry, worst, "wal_fpi", "transactions");
    double pages = stretch_ratio(inquiry, worst, "heap_blks_hit", "transactions");
    double usual_pages = stretch_ratio(inquiry, usual, "heap_blks_hit", "transactions");

    if (images > 0.1 && images > 2 * stretch_ratio(inquiry, usual, "wal_fpi", "transactions"))
        return arena_printf(
            arena,
            " A transaction then logs %.1f full-page images, as after the start of a checkpoint.",
            images);
    if (written > 1.5 * stretch_metric(inquiry, worst, "wal_bytes") &&
        written > 1.5 * stretch_metric(inquiry, usual, "device_write_bytes"))
        return arena_printf(arena, " Write-back then keeps the storage device at %.0f MB/s.",
                            written / (entry->end_seconds - entry->start_seconds) / 0x1p20);
    if (pages > 1.5 * usual_pages)
        return arena_printf(
            arena,
            " A transaction then visits %.0f heap pages instead of %.0f, as when an old "
            "snapshot keeps dead versions from being pruned.",
            pages, usual_pages);
    return "";
}

static void give_slump(Inquiry *inquiry)
{
    const Outcome *outcome = inquiry->outcome;
    int usual = usual_stretch(inquiry);
    int worst = usual;

    for (int i = 0; i < outcome->timeline.count; i++)
        if (has_slumped(inquiry, i, usual) &&
            stretch_metric(inquiry, i, "tps") < stretch_metric(inquiry, worst, "tps"))
            worst = i;
    if (worst == usual || stretch_metric(inquiry, usual, "transactions") < FEWEST_IN_A_STRETCH)
        return;

    int first = worst;
    int last = worst;
    while (first > 0 && has_slumped(inquiry, first - 1, usual))
        first--;
    while (last + 1 < outcome->timeline.count && has_slumped(inquiry, last + 1, usual))
        last++;

    RankedCause ranked =
        cause_ranked(&outcome->timeline.items[worst].metrics, &inquiry->scenario->mechanisms, 0);
    const char *waits =
        ranked.share < WORTH_SAYING
            ? ""
            : arena_printf(outcome->arena,
                           ", with %.0f%% of backends' active time spent waiting for %s",
                           100 * ranked.share, cause_subject(inquiry->evidence, outcome, ranked));
    SAY(inquiry, "From %g s to %g s throughput falls from about %.0f tps to as low as %.0f%s.%s",
        outcome->timeline.items[first].start_seconds, outcome->timeline.items[last].end_seconds,
        stretch_metric(inquiry, usual, "tps"), stretch_metric(inquiry, worst, "tps"), waits,
        coincidence(inquiry, worst, usual));
}

void diagnose(const Evidence *evidence, Outcome *outcome)
{
    Inquiry inquiry = {evidence, evidence->scenario, .outcome = outcome};

    inquiry.group = busiest_group(&inquiry);
    if (!inquiry.group || metric(&inquiry, "active_backends") <= 0)
        return;
    if (metric(&inquiry, "transactions") == 0)
        SAY(&inquiry, "No transaction was completed.");
    else if (!blame_rate(&inquiry) && !blame_cpus(&inquiry) && !blame_connecting(&inquiry) &&
             !blame_threads(&inquiry, SATURATED))
        blame_latency(&inquiry);

    while (inquiry.causes_given < MOST_CAUSES && next_cause(&inquiry).share >= WORTH_SAYING)
        give_cause(&inquiry);
    if (!inquiry.cpu_use_given)
        give_with_cpu_use(&inquiry, "", NULL);
    if (outcome->timeline.count > 1)
        give_slump(&inquiry);
}
