#include "models/observe/diagnosis.h"

#include "models/observe/diagnosis_bloat.h"
#include "models/observe/diagnosis_timeline.h"

#include <math.h>
#include <string.h>

static const double SATURATED = 0.9; /* of a CPU's or a thread's time */
static const double QUEUEING = 0.75; /* the load at which most time at a server is its queue */
static const double DOMINANT = 0.6;  /* of backends' active time */

enum { MOST_CAUSES = 2 };

typedef struct Inquiry {
    const Evidence *evidence;
    const Scenario *scenario;
    Outcome *outcome;
    const Group *group; /* the one with the most transactions */
    Activity activity;
    int causes_given;
    bool cpu_use_given;
} Inquiry;

/* Advice is given once, however many findings lead to it. */
static void say(const Inquiry *inquiry, const char *sentence)
{
    Sentences *said = &inquiry->outcome->diagnosis;

    for (int i = 0; i < said->count; i++)
        if (strcmp(said->items[i], sentence) == 0)
            return;
    VECTOR_ADD(inquiry->outcome->arena, *said) = sentence;
}

#define SAY(inquiry, ...) say(inquiry, PHRASE(inquiry, __VA_ARGS__))

static double metric(const Inquiry *inquiry, const char *name)
{
    return run_metric(inquiry->evidence, name);
}

static double group_metric(const Inquiry *inquiry, const Group *group, const char *name)
{
    return metrics_value(&inquiry->outcome->metrics, "group.%s.%s", group->name, name);
}

static RankedCause next_cause(const Inquiry *inquiry)
{
    return cause_ranked(inquiry->evidence, &inquiry->outcome->metrics, inquiry->causes_given);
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
        {SPENT(stats.snapshot_scan_ns), "scanning the ProcArray for snapshots",
         "That grows with the connections, idle ones too. Release 14 (the switch `snapshot`) makes "
         "it far cheaper."},
        {SPENT(stats.slru_search_ns), "searching SLRU caches",
         "A linear search grows with the cache, and one by banks (release 17, or the switch "
         "`slru_lookup`) does not."},
        {SPENT(stats.drop_buffers_ns), DROP_WORK,
         "A scan for them grows with shared_buffers. Only recovery can look them up instead (the "
         "switch `drop_buffers`)."},
        {SPENT(machine.spinning_ns) + SPENT(machine.line_queueing_ns),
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
        say(inquiry, use.advice);
    } else if (*finding) {
        say(inquiry, finding);
        say(inquiry, advice);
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

static bool blame_cpus(Inquiry *inquiry, double least_load)
{
    double busy = metric(inquiry, "cpu_busy");
    int threads = inquiry->scenario->machine.threads;
    const char *less_work = inquiry->group->connect ? "keeping connections open"
                            : inquiry->group->protocol == PROTOCOL_PREPARED
                                ? "fewer statements or pages"
                                : "prepared statements (-M prepared)";
    if (busy < least_load)
        return false;
    give_with_cpu_use(
        inquiry,
        PHRASE(inquiry,
               "Throughput is limited by the server's CPUs: its %d hardware threads are %.0f%% "
               "busy, at %.0f us a transaction.",
               threads, 100 * busy, 1e6 * busy * threads / metric(inquiry, "tps")),
        PHRASE(inquiry, "More clients will add little. More cores would raise it, as would %s.",
               less_work));
    return true;
}

/* Each thread of a pinned group has one CPU, for itself and for all its clients' backends. */
static bool blame_pinning(Inquiry *inquiry)
{
    const Scenario *scenario = inquiry->scenario;
    const Group *group = inquiry->group;
    double load = metric(inquiry, "cpu_busy") * scenario->machine.threads / group->threads;

    for (int i = 0; i < scenario->groups.count; i++)
        if (!scenario->groups.items[i].idle && &scenario->groups.items[i] != group)
            return false;
    if (!group->pin || load < SATURATED)
        return false;
    give_with_cpu_use(inquiry,
                      PHRASE(inquiry,
                             "Throughput is limited by pinning: pgbench and its backends "
                             "have %d of the %d hardware threads, and keep them %.0f%% busy.",
                             group->threads, scenario->machine.threads, 100 * fmin(load, 1)),
                      "More clients would raise it only with more threads (-j).");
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

    if (load < least_load)
        return false;
    SAY(inquiry,
        "Throughput is limited by pgbench itself, not by the server: its %d thread%s %.0f%% "
        "busy.",
        group->threads, group->threads == 1 ? " is" : "s are", 100 * load);
    SAY(inquiry, "Give it more threads (-j).");
    return true;
}

static void give_cause(Inquiry *inquiry, bool as_verdict)
{
    const Evidence *evidence = inquiry->evidence;
    RankedCause ranked = next_cause(inquiry);

    SAY(inquiry,
        as_verdict
            ? "Throughput is limited by %s, for which backends wait %.0f%% of their active time.%s"
            : "Backends also wait for %s, %.0f%% of their active time.%s",
        cause_subject(evidence, ranked), 100 * ranked.share, cause_details(evidence, ranked));
    say(inquiry, cause_advice(evidence, ranked));
    inquiry->causes_given++;
}

/* A convoy can fill the CPUs with its own wake-ups and retries, and more of them would not help. */
static bool blame_convoy(Inquiry *inquiry)
{
    RankedCause top = next_cause(inquiry);
    double busy = metric(inquiry, "cpu_busy");

    if (busy < QUEUEING || top.share < DOMINANT || !cause_is_a_lock(top))
        return false;
    give_cause(inquiry, true);
    SAY(inquiry,
        "The server's CPUs are %.0f%% busy too, which lengthens every hold of the lock, so fewer "
        "clients would help.",
        100 * busy);
    return true;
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

/* How many clients, on average, are in a transaction while their backend has nothing to do. */
static double clients_outside(const Inquiry *inquiry)
{
    const Group *groups = inquiry->scenario->groups.items;
    double seconds = 0;

    for (const Group *group = groups; group < groups + inquiry->scenario->groups.count; group++)
        if (!group_is_bystander(inquiry->evidence, group))
            seconds += group_metric(inquiry, group, "transactions") / 1000 *
                       (group_metric(inquiry, group, "latency_avg_ms") -
                        group_metric(inquiry, group, "lag_avg_ms"));
    return fmax(seconds / metric(inquiry, "simulated_seconds") - inquiry->activity.all, 0);
}

/* Clients that mostly think or travel can still keep a row, a lock or the device fully busy. */
static bool blame_saturated_cause(Inquiry *inquiry)
{
    RankedCause top = next_cause(inquiry);
    if (top.share < WORTH_SAYING || !cause_is_saturated(inquiry->evidence, top))
        return false;
    give_cause(inquiry, true);
    return true;
}

/* With nothing saturated, throughput is the clients over their latency, so its largest part
 * decides. */
static void blame_latency(Inquiry *inquiry)
{
    const Group *group = inquiry->group;
    double active = inquiry->activity.all;
    double outside = clients_outside(inquiry);
    double working = inquiry->activity.by_event[NOT_WAITING];

    if (active - working >= fmax(working, outside) && next_cause(inquiry).share >= WORTH_SAYING) {
        give_cause(inquiry, true);
    } else if (working >= outside) {
        give_with_cpu_use(
            inquiry,
            PHRASE(inquiry,
                   "Throughput is limited by each backend's own work: clients "
                   "spend %.0f%% of their time on it, while the server's CPUs are %.0f%% busy.",
                   100 * working / (active + outside), 100 * metric(inquiry, "cpu_busy")),
            "More clients would raise it, as would less work for each transaction.");
    } else if (!blame_threads(inquiry, QUEUEING) && !blame_cpus(inquiry, QUEUEING)) {
        SAY(inquiry,
            "Throughput is limited by %s: clients spend %.0f%% of their time outside the "
            "server, whose CPUs are %.0f%% busy.",
            sleeps(group) ? "the scripts' \\sleep and round trips" : "round trips",
            100 * outside / (active + outside), 100 * metric(inquiry, "cpu_busy"));
        SAY(inquiry, "More clients would raise it, as would sending several statements at once.");
    }
}

/* ---- What the verdict leaves out ---- */

/* The bystander with the most active time, if they have much of it. */
static void tell_of_bystander(Inquiry *inquiry)
{
    const Group *groups = inquiry->scenario->groups.items;
    const Group *largest = NULL;
    WaitEvent doing = NOT_WAITING;
    double most = 0;

    for (int i = 0; i < inquiry->scenario->groups.count; i++) {
        const double *seen = inquiry->evidence->profile->by_group[i];
        if (!group_is_bystander(inquiry->evidence, &groups[i]))
            continue;
        for (WaitEvent event = 0; event <= NOT_WAITING; event++) {
            if (seen[event] > most) {
                most = seen[event];
                largest = &groups[i];
                doing = event;
            }
        }
    }
    if (largest && inquiry->activity.all < (1 - WORTH_SAYING) * metric(inquiry, "active_backends"))
        SAY(inquiry,
            "These shares leave out groups with under 1%% of the transactions, such as %s, whose "
            "backends are mostly %s%s.",
            largest->name, doing == NOT_WAITING ? "on a CPU" : "in ",
            doing == NOT_WAITING ? "" : event_name(inquiry->evidence, doing));
}

void diagnose(const Evidence *evidence)
{
    Outcome *outcome = evidence->outcome;
    Inquiry inquiry = {evidence, evidence->scenario, .outcome = outcome};

    for (int i = 0; i < evidence->scenario->groups.count; i++) {
        const Group *group = &evidence->scenario->groups.items[i];
        if (!group->idle &&
            (!inquiry.group || group_metric(&inquiry, group, "transactions") >
                                   group_metric(&inquiry, inquiry.group, "transactions")))
            inquiry.group = group;
    }
    if (!inquiry.group)
        return;
    if (metric(&inquiry, "active_backends") <= 0) {
        SAY(&inquiry, "No statement reached the server.");
        return;
    }

    inquiry.activity = activity_that_counts(evidence, &outcome->metrics);

    const char *slump_advice = NULL;
    const char *slump = describe_slump(evidence, &slump_advice);
    if (slump)
        say(&inquiry, slump);
    if (slump_advice)
        say(&inquiry, slump_advice);

    /* Dead versions come before the verdict, since they show there only as work or as waits. */
    const char *bloat_advice = NULL;
    const char *bloat = describe_bloat(evidence, &inquiry.activity, &bloat_advice);
    if (bloat) {
        say(&inquiry, bloat);
        say(&inquiry, bloat_advice);
    }

    /* The first rule that fits gives the verdict. */
    if (metric(&inquiry, "transactions") == 0)
        SAY(&inquiry, "No transaction was completed.");
    else if (!blame_rate(&inquiry) && !blame_convoy(&inquiry) && !blame_cpus(&inquiry, SATURATED) &&
             !blame_pinning(&inquiry) && !blame_connecting(&inquiry) &&
             !blame_threads(&inquiry, SATURATED) && !blame_saturated_cause(&inquiry))
        blame_latency(&inquiry);

    /* The rest is what the verdict leaves out. */
    while (inquiry.causes_given < MOST_CAUSES && next_cause(&inquiry).share >= WORTH_SAYING)
        give_cause(&inquiry, false);
    if (!inquiry.cpu_use_given)
        give_with_cpu_use(&inquiry, "", NULL);
    tell_of_bystander(&inquiry);

    double failed = group_metric(&inquiry, inquiry.group, "failed");
    double tried = failed + group_metric(&inquiry, inquiry.group, "transactions");
    if (failed > 0 && failed >= WORTH_SAYING * tried)
        SAY(&inquiry, "%.0f%% of the transactions fail, mostly by %s, and do not count in tps.",
            100 * failed / tried,
            metric(&inquiry, "deadlocks") >= failed / 2   ? "deadlocks"
            : metric(&inquiry, "conflicts") >= failed / 2 ? "conflicts with recovery"
                                                          : "serialization failures");

    double span =
        group_metric(&inquiry, inquiry.group, "seconds") / metric(&inquiry, "simulated_seconds");
    if (span < 0.5)
        SAY(&inquiry,
            "These figures are of the whole run, but the group %s, which completes the most "
            "transactions, runs for only %.0f%% of it.",
            inquiry.group->name, 100 * span);

    const char *burst = describe_image_burst(outcome);
    if (burst) {
        say(&inquiry, burst);
        SAY(&inquiry, "checkpoint_timeout and max_wal_size decide how often that happens.");
    }
}
