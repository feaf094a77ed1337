#include "models/observe/diagnosis_standby.h"

#include "models/observe/diagnosis.h"
#include "models/observe/diagnosis_waits.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Replay is behind once its lag has reached this, or a tenth of a shorter run. */
static const double BEHIND_MS = 100;

#define SAY(evidence, ...)                                                    \
    (VECTOR_ADD((evidence)->outcome->arena, (evidence)->outcome->diagnosis) = \
         PHRASE(evidence, __VA_ARGS__))

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* ---- Each server as if it were alone ---- */

static bool is_of_own_group(const Scenario *alone, const char *name)
{
    for (int i = 0; i < alone->groups.count; i++) {
        const Group *group = &alone->groups.items[i];
        const char *rest = name + strlen("group.");
        if (!group->idle && starts_with(rest, group->name) && rest[strlen(group->name)] == '.')
            return true;
    }
    return false;
}

/* The server's own metrics, under their plain names. */
static Metrics own_metrics(Arena *arena, const Metrics *all, const Scenario *alone, ServerRole role)
{
    Metrics own = {0};

    for (int i = 0; i < all->count; i++) {
        Metric metric = all->items[i];
        bool of_standby = starts_with(metric.name, STANDBY_PREFIX);
        bool kept = starts_with(metric.name, "group.")
                        ? is_of_own_group(alone, metric.name)
                        : of_standby == (role == SERVER_STANDBY) ||
                              strcmp(metric.name, "simulated_seconds") == 0;
        if (strcmp(metric.name, "tps") == 0 || strcmp(metric.name, "transactions") == 0)
            metric.value -= metrics_value(all, STANDBY_PREFIX "%s", metric.name);
        metric.name += of_standby ? strlen(STANDBY_PREFIX) : 0;
        if (kept)
            VECTOR_ADD(arena, own) = metric;
    }
    return own;
}

/* The other server's groups count as idle. The result lasts as long as `view` and its arena. */
static Evidence as_if_alone(const Evidence *whole, ServerRole role, Outcome *view)
{
    const Outcome *outcome = whole->outcome;
    const Instance *instance = whole->pool->instance;
    Scenario *alone = ARENA_NEW(view->arena, Scenario);
    Evidence evidence = *whole;

    *alone = *whole->scenario;
    alone->mechanisms = instance->mechanisms;
    alone->settings = instance->settings;
    alone->machine = *instance->machine->profile;
    alone->groups.items = ARENA_ARRAY(view->arena, Group, alone->groups.count);
    for (int i = 0; i < alone->groups.count; i++) {
        alone->groups.items[i] = whole->scenario->groups.items[i];
        alone->groups.items[i].idle |= alone->groups.items[i].server != role;
    }
    view->metrics = own_metrics(view->arena, &outcome->metrics, alone, role);
    for (int i = 0; i < outcome->timeline.count; i++) {
        TimelineEntry entry = outcome->timeline.items[i];
        entry.metrics = own_metrics(view->arena, &entry.metrics, alone, role);
        VECTOR_ADD(view->arena, view->timeline) = entry;
    }

    evidence.outcome = view;
    evidence.scenario = alone;
    if (role == SERVER_STANDBY) {
        evidence.before = whole->before->standby;
        evidence.after = whole->after->standby;
    }
    return evidence;
}

/* The first sentence, and each verdict, says whose it is. */
static void pass_on(const Evidence *whole, const Outcome *view, const char *server)
{
    for (int i = 0; i < view->diagnosis.count; i++) {
        const char *sentence = view->diagnosis.items[i];
        if (server && (i == 0 || starts_with(sentence, "Throughput")))
            SAY(whole, "On the %s, %c%s", server, tolower(*sentence), sentence + 1);
        else
            SAY(whole, "%s", sentence);
    }
}

/* ---- Replay. The evidence is the standby's, as if it were alone. ---- */

static const char *advice_for_wait(const Evidence *standby, WaitEvent event)
{
    const Settings *settings = &standby->scenario->settings;

    switch (event) {
    case WAIT_RECOVERY_CONFLICT:
        return "hot_standby_feedback = on would prevent those conflicts, and a lower "
               "max_standby_streaming_delay would cancel the readers sooner.";
    case WAIT_LOCK_RELATION:
    case WAIT_BUFFER_PIN:
        return "hot_standby_feedback cannot prevent those conflicts. Shorter transactions on the "
               "standby would help, and a lower max_standby_streaming_delay would cancel them "
               "sooner.";
    case WAIT_RECOVERY_APPLY_DELAY:
        return "recovery_min_apply_delay asks for that.";
    case WAIT_DATA_FILE_READ:
    case WAIT_DATA_FILE_PREFETCH:
        return strcmp(settings->recovery_prefetch, "off") == 0
                   ? "recovery_prefetch (from release 15) would overlap those reads, and more "
                     "shared_buffers or memory on the standby would spare them."
                   : "A higher maintenance_io_concurrency would overlap more of those reads, and "
                     "more "
                     "shared_buffers or memory on the standby would spare them.";
    case WAIT_DATA_FILE_WRITE:
    case WAIT_CONTROL_FILE:
    case WAIT_CONTROL_FILE_SYNC:
        return "It evicts pages that it has just changed, so more shared_buffers on the standby "
               "would help.";
    case NOT_WAITING:
        return "One process replays all that the primary's backends do, so only a faster core or "
               "less WAL would help.";
    default:
        return (int)event < LWLOCK_KIND_COUNT
                   ? "It competes with the readers for that lock, so fewer readers would help."
                   : "A faster device on the standby would help.";
    }
}

static void explain_lag(const Evidence *standby, const ReplayStats *at_end)
{
    const double *seen = standby->profile->of_startup;
    double seconds = run_metric(standby, "simulated_seconds");
    double catching_up = run_metric(standby, "catch_up_seconds");
    double busy = run_metric(standby, "startup.busy");
    double working = busy * seconds + catching_up;
    double dropping = run_metric(standby, "drop_buffers_seconds");
    double longest_ms = run_metric(standby, "replay_lag_max_ms");
    bool behind = longest_ms >= fmin(BEHIND_MS, 100 * seconds);
    WaitEvent most = NOT_WAITING;
    double all = 0;

    for (WaitEvent event = 0; event <= NOT_WAITING; event++) {
        all += seen[event];
        most = seen[event] > seen[most] ? event : most;
    }
    if (behind)
        SAY(standby,
            "Replay falls behind by up to %.0f ms. It ends %.0f ms and %.1f MB behind, and its "
            "startup process is busy for %.0f%% of the run.",
            longest_ms, time_in_ms(at_end->lag), (double)at_end->lag_bytes / 0x1p20, 100 * busy);
    else
        SAY(standby,
            "Replay keeps up: it is at most %.3g ms behind, and its startup process is busy for "
            "%.0f%% of the run.",
            longest_ms, 100 * busy);

    if (dropping > 0 && dropping >= WORTH_SAYING * working) {
        SAY(standby, "Meanwhile replay spends %.0f%% of its busy time " DROP_WORK ".",
            100 * fmin(dropping / working, 1));
        SAY(standby, "A scan for them grows with shared_buffers. From release 14 (the switch "
                     "`drop_buffers`), replay looks up the pages of a small relation instead.");
    } else if (behind && 1000 * working < longest_ms / 2 + 1000 * seconds * WORTH_SAYING &&
               seen[most] <= seen[NOT_WAITING]) {
        SAY(standby, "The startup process is mostly waiting for the walreceiver to receive and "
                     "sync the WAL.");
        SAY(standby, "A faster device on the standby, or a shorter round_trip, would help.");
    } else if (behind && all > 0) {
        SAY(standby, "The startup process spends %.0f%% of that time %s%s.", 100 * seen[most] / all,
            most == NOT_WAITING ? "on a CPU" : "in ",
            most == NOT_WAITING ? "" : event_name(standby, most));
        SAY(standby, "%s", advice_for_wait(standby, most));
    }
}

static void explain_cancellations(const Evidence *standby)
{
    double all = run_metric(standby, "conflicts");
    double by_snapshot = run_metric(standby, "conflicts.snapshot");

    if (all == 0)
        return;
    SAY(standby,
        "Replay cancels %.0f of the readers' transactions: %.0f for their snapshots, and %.0f for "
        "their locks or pins.",
        all, by_snapshot, all - by_snapshot);
    SAY(standby,
        "%s higher max_standby_streaming_delay would give them longer, at the cost of lag.",
        by_snapshot > 0 ? "hot_standby_feedback = on would spare their snapshots, and a" : "A");
}

static void explain_overflow(const Evidence *standby)
{
    double overflowed = run_metric(standby, "overflowed_snapshots");
    double reads = run_metric(standby, "slru.subtransaction.blks_read");
    double lookups = run_metric(standby, "slru.subtransaction.blks_hit") + reads;
    double transactions = fmax(run_metric(standby, "transactions"), 1);

    if (overflowed < WORTH_SAYING || lookups < transactions)
        return;
    SAY(standby,
        "%.0f%% of the standby's snapshots are overflowed, so a transaction there looks in "
        "pg_subtrans %.0f times, and %.0f%% of those miss.",
        100 * overflowed, lookups / transactions, 100 * reads / lookups);
    SAY(standby,
        "That lasts for as long as any transaction on the primary is older than a "
        "subtransaction that it has reported, which it does at every 64th, and at the first "
        "under wal_level = logical. Ending the long transaction sooner would help, as would "
        "fewer savepoints.");
}

static void explain_feedback(const Evidence *standby, const ReplayStats *at_end)
{
    Time interval = standby->scenario->settings.wal_receiver_status_interval * SECOND;

    if (at_end->longest_hold <= interval)
        return;
    SAY(standby, "hot_standby_feedback holds the primary's horizon still for up to %.0f s.",
        time_in_seconds(at_end->longest_hold));
    SAY(standby,
        "Meanwhile the primary can remove no dead row version, so its tables grow. Shorter "
        "transactions would help; without feedback, the standby's are cancelled instead.");
}

void diagnose_pair(const Evidence *primary, const Evidence *standby)
{
    const ReplayStats *at_end = &standby->after->replay;

    if (!primary->scenario->standby->is_subject) {
        Outcome *view = outcome_create();
        Evidence alone = as_if_alone(primary, SERVER_PRIMARY, view);
        diagnose(&alone);
        pass_on(primary, view, "primary");
        outcome_destroy(view);
    }

    Outcome *view = outcome_create();
    Evidence alone = as_if_alone(standby, SERVER_STANDBY, view);
    diagnose(&alone);
    pass_on(standby, view, "standby");

    view->diagnosis.count = 0;
    explain_overflow(&alone);
    explain_lag(&alone, at_end);
    explain_cancellations(&alone);
    explain_feedback(&alone, at_end);
    pass_on(standby, view, NULL);
    outcome_destroy(view);
}
