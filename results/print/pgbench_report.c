#include "results/print/pgbench_report.h"

#include "models/config/release.h"

#include <inttypes.h>
#include <math.h>

/* The releases in which the report changed. */
enum {
    SINCE_ONE_TPS_LINE = 140000,
    SINCE_FAILURES = 150000,
    SINCE_SCRIPT_PROCESSED_LINE = 180000,
};

typedef struct GroupReport {
    GString *out;
    Arena *arena;
    const Run *run;
    const RunGroup *group;
    int release;
    const char *prefix; /* of the group's metrics */
} GroupReport;

/* How the transactions of a group, or of one of its scripts, ended. */
typedef struct Counts {
    double processed, failed, skipped, all;
} Counts;

static void PRINTF_LIKE(2, 3) print(const GroupReport *report, const char *format, ...)
{
    FORMATTED(text, format);
    g_string_append(report->out, text);
}

static double finite_value(const Metrics *metrics, const char *prefix, const char *name)
{
    double value = metrics_value(metrics, "%s%s", prefix, name);
    return isfinite(value) ? value : 0;
}

static double total(const GroupReport *report, const char *prefix, const char *name)
{
    return finite_value(&report->run->outcome->metrics, prefix, name);
}

static double ratio(double amount, double base)
{
    return base > 0 ? amount / base : 0;
}

static Counts counts_of(const GroupReport *report, const char *prefix)
{
    Counts counts = {.processed = total(report, prefix, "transactions"),
                     .failed = total(report, prefix, "failed"),
                     .skipped = total(report, prefix, "skipped")};
    counts.all = counts.processed + counts.failed + counts.skipped;
    return counts;
}

/* An older pgbench gives up a client that fails; its failures must still be seen. */
static bool shows_failures(const GroupReport *report)
{
    return report->release >= SINCE_FAILURES || total(report, report->prefix, "failed") > 0;
}

static bool may_skip(const RunGroup *group)
{
    return group->rate > 0 && group->latency_limit_ms > 0;
}

static void print_progress(const GroupReport *report)
{
    const Outcome *outcome = report->run->outcome;
    const char *prefix = report->prefix;
    foreach (const TimelineEntry, entry, outcome->timeline) {
        const Metrics *metrics = &entry->metrics;
        if (!metrics_find(metrics, "%stps", prefix))
            continue;
        /* pgbench's own intervals are whole seconds, for which one decimal is enough. */
        int decimals = fmod(round(report->run->progress_seconds * 1000), 100) == 0 ? 1 : 3;
        print(report, "progress: %.*f s, %.1f tps, lat %.3f ms stddev %.3f",
              report->run->progress_epoch ? 3 : decimals,
              report->run->progress_epoch + entry->end_seconds,
              finite_value(metrics, prefix, "tps"), finite_value(metrics, prefix, "latency_avg_ms"),
              finite_value(metrics, prefix, "latency_stddev_ms"));
        if (shows_failures(report))
            print(report, ", %.0f failed", finite_value(metrics, prefix, "failed"));
        if (report->group->rate > 0)
            print(report, ", lag %.3f ms", finite_value(metrics, prefix, "lag_avg_ms"));
        if (may_skip(report->group))
            print(report, ", %.0f skipped", finite_value(metrics, prefix, "skipped"));
        print(report, "\n");
    }
}

/* What pgbench takes for the length of its run. */
static double elapsed_seconds(const GroupReport *report)
{
    double seconds = total(report, report->prefix, "seconds");
    if (report->release < SINCE_ONE_TPS_LINE && !report->group->connect)
        seconds += total(report, report->prefix, "connection_seconds");
    return seconds;
}

static void print_measured_latency(const GroupReport *report, const char *lead, const char *prefix)
{
    print(report, "%slatency average = %.3f ms\n", lead, total(report, prefix, "latency_avg_ms"));
    print(report, "%slatency stddev = %.3f ms\n", lead, total(report, prefix, "latency_stddev_ms"));
}

static void print_throughput(const GroupReport *report, Counts counts)
{
    const RunGroup *group = report->group;
    double tps = total(report, report->prefix, "tps");
    double connecting = total(report, report->prefix, "connection_seconds");
    if (report->release < SINCE_ONE_TPS_LINE) {
        double span = total(report, report->prefix, "seconds");
        double unconnected = group->connect ? connecting / group->clients : 0;
        print(report, "tps = %f (including connections establishing)\n",
              tps * ratio(span, elapsed_seconds(report)));
        print(report, "tps = %f (excluding connections establishing)\n",
              tps * ratio(span, span - unconnected));
    } else if (group->connect) {
        print(report, "average connection time = %.3f ms\n",
              1000 * ratio(connecting, counts.processed + counts.failed));
        print(report, "tps = %f (including reconnection times)\n", tps);
    } else {
        print(report, "initial connection time = %.3f ms\n", 1000 * connecting);
        print(report, "tps = %f (without initial connection time)\n", tps);
    }
}

static void print_commands(const GroupReport *report, const char *lead, const char *script_prefix,
                           const Sentences *commands)
{
    if (!commands->count)
        return;
    print(report, "%sstatement latencies in milliseconds%s:\n", lead,
          shows_failures(report) ? " and failures" : "");
    for (int i = 0; i < commands->count; i++) {
        if (!*commands->items[i])
            continue;
        const char *prefix = arena_printf(report->arena, "%scommand.%d.", script_prefix, i);
        print(report, "%14.3f", total(report, prefix, "latency_ms"));
        if (shows_failures(report))
            print(report, "%12.0f", total(report, prefix, "failed"));
        print(report, "%s%s\n", report->release >= SINCE_SCRIPT_PROCESSED_LINE ? " " : "  ",
              text_printable(report->arena, commands->items[i]));
    }
}

static void print_script(const GroupReport *report, int index, const char *prefix, Counts whole)
{
    const RunGroup *group = report->group;
    const RunScript *script = &group->scripts.items[index];
    double weights = 0;
    for (int i = 0; i < group->scripts.count; i++)
        weights += (double)group->scripts.items[i].weight;
    print(report, "SQL script %d: %s\n", index + 1, text_printable(report->arena, script->name));
    print(report, " - weight: %" PRId64 " (targets %.1f%% of total)\n", script->weight,
          100 * ratio((double)script->weight, weights));

    Counts own = counts_of(report, prefix);
    double tps = ratio(own.processed, elapsed_seconds(report));
    if (report->release >= SINCE_SCRIPT_PROCESSED_LINE) {
        print(report, " - %.0f transactions (%.1f%% of total)\n", own.all,
              100 * ratio(own.all, whole.all));
        print(report, " - number of transactions actually processed: %.0f (tps = %f)\n",
              own.processed, tps);
    } else {
        print(report, " - %.0f transactions (%.1f%% of total, tps = %f)\n", own.processed,
              100 * ratio(own.processed, whole.processed), tps);
    }
    if (shows_failures(report))
        print(report, " - number of failed transactions: %.0f (%.3f%%)\n", own.failed,
              100 * ratio(own.failed, own.all));
    if (may_skip(group) && metrics_find(&report->run->outcome->metrics, "%sskipped", prefix))
        print(report, " - number of transactions skipped: %.0f (%.3f%%)\n", own.skipped,
              100 * ratio(own.skipped, own.all));
    print_measured_latency(report, " - ", prefix);
}

static void print_results(const GroupReport *report)
{
    Counts counts = counts_of(report, report->prefix);

    /* The header repeats how the benchmark was set up. */
    const RunGroup *group = report->group;
    print(report, "transaction type: %s\n",
          group->scripts.count == 1 ? text_printable(report->arena, group->scripts.items[0].name)
                                    : "multiple scripts");
    print(report, "scaling factor: %" PRId64 "\n", larger(report->run->scale, 1));
    print(report, "query mode: %s\n", group->protocol);
    print(report, "number of clients: %d\n", group->clients);
    print(report, "number of threads: %d\n", group->threads);
    if (report->release >= SINCE_FAILURES)
        print(report, "maximum number of tries: 1\n");
    if (group->transactions)
        print(report, "number of transactions per client: %" PRId64 "\n", group->transactions);
    else
        print(report, "duration: %s s\n", number_exact(report->run->duration_seconds).text);

    /* Then it says how the transactions ended. */
    const char *percent = report->release >= SINCE_FAILURES ? "%" : " %";
    print(report, "number of transactions actually processed: %.0f", counts.processed);
    if (group->transactions)
        print(report, "/%.0f", (double)group->transactions * group->clients);
    print(report, "\n");
    if (shows_failures(report))
        print(report, "number of failed transactions: %.0f (%.3f%%)\n", counts.failed,
              100 * ratio(counts.failed, counts.all));
    if (may_skip(group))
        print(report, "number of transactions skipped: %.0f (%.3f%s)\n", counts.skipped,
              100 * ratio(counts.skipped, counts.all), percent);
    if (group->latency_limit_ms > 0) {
        double late = total(report, report->prefix, "late");
        print(report,
              "number of transactions above the %.1f ms latency limit: %.0f/%.0f (%.3f%s)\n",
              group->latency_limit_ms, late, counts.processed, 100 * ratio(late, counts.processed),
              percent);
    }

    /* Unless it timed each transaction, pgbench derives the average from the run's length. */
    if (report->run->progress_seconds > 0 || group->rate > 0 || group->latency_limit_ms > 0)
        print_measured_latency(report, "", report->prefix);
    else
        print(report, "latency average = %.3f ms%s\n",
              1000 * ratio(elapsed_seconds(report) * group->clients, counts.all),
              counts.failed > 0 ? " (including failures)" : "");
    if (group->rate > 0)
        print(report, "rate limit schedule lag: avg %.3f (max %.3f) ms\n",
              total(report, report->prefix, "lag_avg_ms"),
              total(report, report->prefix, "lag_max_ms"));

    print_throughput(report, counts);

    bool several = group->scripts.count > 1;
    for (int i = 0; i < group->scripts.count; i++) {
        const char *prefix = arena_printf(report->arena, "%sscript.%d.", report->prefix, i);
        if (several)
            print_script(report, i, prefix, counts);
        print_commands(report, several ? " - " : "", prefix, &group->scripts.items[i].commands);
    }
}

void page_pgbench_report(Page *page, const Run *run, bool with_progress)
{
    const Release *release = release_find(run->release);
    foreach (const RunGroup, group, run->groups) {
        g_autoptr(GString) out = g_string_new("");
        GroupReport report = {.out = out,
                              .arena = page->arena,
                              .run = run,
                              .group = group,
                              .release = (release ? release : release_newest())->number,
                              .prefix = arena_printf(page->arena, "group.%s.", group->name)};
        if (run->groups.count > 1)
            print(&report, "group: %s\n", text_printable(page->arena, group->name));
        if (group->idle) {
            print(&report, "number of idle connections: %d\n", group->clients);
        } else {
            if (with_progress && run->progress_seconds > 0)
                print_progress(&report);
            print_results(&report);
        }
        page_verbatim(page, out->str);
    }
}
