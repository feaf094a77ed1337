#include "tools/server/tally.h"

#include "sim/estimators.h"
#include "sim/histogram.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_STRETCHES = 20 };

/* One line of pgbench's log. */
typedef struct Logged {
    enum { LOGGED_DONE, LOGGED_SKIPPED, LOGGED_FAILED } result;
    int script;
    Time end, latency, lag;
} Logged;

typedef struct Tally {
    Moments latency_ms;
    int64_t failed, skipped, late;
    double lag_ms, lag_max_ms;
} Tally;

/* A group, or all of them. */
typedef struct Account {
    Tally total, *stretches, *scripts;
    Histogram latencies;
    Time first_start, last_end;
    int64_t done_in_lead;
} Account;

typedef struct Books {
    const Load *load;
    Outcome *outcome;
    Time stretch;
    int stretches;
    Account *all, *on_standby, **groups;
} Books;

/* "client number latency script seconds microseconds [lag]", where the latency may be a word. */
static Logged parse_line(char *line)
{
    Logged logged = {0};

    strtoll(line, &line, 10);
    strtoll(line, &line, 10);
    line += strspn(line, " ");
    if (g_ascii_isalpha(*line)) {
        logged.result = g_str_has_prefix(line, "skipped") ? LOGGED_SKIPPED : LOGGED_FAILED;
        line += strcspn(line, " ");
    } else {
        logged.latency = strtoll(line, &line, 10) * MICROSECOND;
    }
    logged.script = (int)strtol(line, &line, 10);
    logged.end = strtoll(line, &line, 10) * SECOND;
    logged.end += strtoll(line, &line, 10) * MICROSECOND;
    logged.lag = strtoll(line, &line, 10) * MICROSECOND;
    return logged;
}

static void tally_add(Tally *tally, const Logged *logged, const Group *group)
{
    tally->skipped += logged->result == LOGGED_SKIPPED;
    tally->failed += logged->result == LOGGED_FAILED;
    if (logged->result != LOGGED_DONE)
        return;
    moments_add(&tally->latency_ms, time_in_ms(logged->latency));
    tally->late += group->latency_limit && logged->latency > group->latency_limit;
    tally->lag_ms += time_in_ms(logged->lag);
    tally->lag_max_ms = fmax(tally->lag_max_ms, time_in_ms(logged->lag));
}

static int stretch_at(const Books *books, Time time)
{
    return (int)clamp((time - books->load->zero) / books->stretch, 0, books->stretches - 1);
}

static void account_add(const Books *books, Account *account, const Logged *logged,
                        const Group *group)
{
    account->first_start = smaller(account->first_start, logged->end - logged->latency);
    if (logged->end < books->load->zero) {
        account->done_in_lead += logged->result == LOGGED_DONE;
        return;
    }
    account->last_end = larger(account->last_end, logged->end);
    tally_add(&account->total, logged, group);
    tally_add(&account->stretches[stretch_at(books, logged->end)], logged, group);
    if (logged->script < group->program.scripts.count && account->scripts)
        tally_add(&account->scripts[logged->script], logged, group);
    if (logged->result == LOGGED_DONE)
        histogram_add(&account->latencies, logged->latency);
}

static bool read_log(const Books *books, int index, int thread, Error *error)
{
    const Load *load = books->load;
    const LoadGroup *group = &load->groups[index];
    const char *suffix = thread ? arena_printf(load->arena, ".%d", thread) : "";
    const char *path =
        workspace_path(load->cluster->workspace,
                       arena_printf(load->arena, "%s.%d%s", group->label, (int)group->pid, suffix));
    FILE *log = fopen(path, "r");
    char line[256];

    if (!log)
        return error_failure(error, "cannot read pgbench's log %s: %s", path, strerror(errno));
    while (fgets(line, sizeof line, log)) {
        Logged logged = parse_line(line);

        account_add(books, books->all, &logged, group->group);
        account_add(books, books->groups[index], &logged, group->group);
        if (group->group->server == SERVER_STANDBY)
            account_add(books, books->on_standby, &logged, group->group);
    }
    fclose(log);
    remove(path);
    return true;
}

static double measured_share(const Account *account)
{
    double done = (double)account->total.latency_ms.count;

    return account->done_in_lead ? done / (done + (double)account->done_in_lead) : 1;
}

static Account *account_create(const Books *books, int scripts)
{
    Arena *arena = books->load->arena;
    Account *account = ARENA_NEW(arena, Account);

    account->stretches = ARENA_ARRAY(arena, Tally, books->stretches);
    account->scripts = scripts ? ARENA_ARRAY(arena, Tally, scripts) : NULL;
    account->first_start = TIME_NEVER;
    return account;
}

static void add_tally(Arena *arena, Metrics *metrics, const char *prefix, const Tally *tally)
{
    metrics_add(arena, metrics, (double)tally->latency_ms.count, "%stransactions", prefix);
    metrics_add(arena, metrics, moments_mean(tally->latency_ms), "%slatency_avg_ms", prefix);
    metrics_add(arena, metrics, moments_deviation(tally->latency_ms), "%slatency_stddev_ms",
                prefix);
    if (g_str_has_prefix(prefix, "group."))
        metrics_add(arena, metrics, (double)tally->failed, "%sfailed", prefix);
}

static void add_throttling(Arena *arena, Metrics *metrics, const char *prefix, const Tally *tally,
                           const Group *group)
{
    if (group && group->latency_limit) {
        metrics_add(arena, metrics, (double)tally->skipped, "%sskipped", prefix);
        metrics_add(arena, metrics, (double)tally->late, "%slate", prefix);
    }
    if (group && group->rate) {
        metrics_add(arena, metrics, tally->lag_ms / (double)larger(tally->latency_ms.count, 1),
                    "%slag_avg_ms", prefix);
        metrics_add(arena, metrics, tally->lag_max_ms, "%slag_max_ms", prefix);
    }
}

/* Without the initial connection time, as pgbench counts it. */
static Time start_of(const Books *books, const Account *account)
{
    return larger(account->first_start, books->load->zero);
}

static double span_seconds(const Books *books, const Account *account)
{
    return time_in_seconds(larger(account->last_end - start_of(books, account), MICROSECOND));
}

/* Returns the interval of the account's tps, from the stretches within its span. */
static double add_timeline(const Books *books, const Account *account, const char *prefix,
                           const Group *group)
{
    Outcome *outcome = books->outcome;
    double *counts = ARENA_ARRAY(books->load->arena, double, books->stretches);
    double *seconds = ARENA_ARRAY(books->load->arena, double, books->stretches);
    double start = time_in_seconds(start_of(books, account) - books->load->zero);
    double end = start + span_seconds(books, account);
    int used = 0;

    for (int i = 0; i < books->stretches; i++) {
        TimelineEntry *entry = &outcome->timeline.items[i];
        const Tally *tally = &account->stretches[i];

        counts[used] = (double)tally->latency_ms.count;
        seconds[used] = fmin(entry->end_seconds, end) - fmax(entry->start_seconds, start);
        if (seconds[used] <= 0)
            continue;
        metrics_add(outcome->arena, &entry->metrics, counts[used] / seconds[used], "%stps", prefix);
        add_tally(outcome->arena, &entry->metrics, prefix, tally);
        add_throttling(outcome->arena, &entry->metrics, prefix, tally, group);
        used++;
    }
    return estimate_batch_half_width(counts, seconds, used);
}

static void add_account(const Books *books, const Account *account, const char *prefix,
                        const Group *group)
{
    static const int percentiles[] = {50, 95, 99};
    Arena *arena = books->outcome->arena;
    Metrics *metrics = &books->outcome->metrics;
    double seconds = span_seconds(books, group ? account : books->all);
    double half_width = add_timeline(books, account, prefix, group);

    metrics_add(arena, metrics, (double)account->total.latency_ms.count / seconds, "%stps", prefix)
        ->half_width = half_width;
    if (account != books->on_standby)
        metrics_add(arena, metrics, seconds, "%sseconds", group ? prefix : "simulated_");
    add_tally(arena, metrics, prefix, &account->total);
    add_throttling(arena, metrics, prefix, &account->total, group);
    for (int i = 0; i < LENGTH_OF(percentiles); i++)
        metrics_add(arena, metrics,
                    histogram_quantile(&account->latencies, percentiles[i] / 100.0) / MILLISECOND,
                    "%slatency_p%d_ms", prefix, percentiles[i]);
    for (int i = 0; group && i < group->program.scripts.count; i++)
        add_tally(arena, metrics, arena_printf(books->load->arena, "%sscript.%d.", prefix, i),
                  &account->scripts[i]);
}

static double number_after(const char *report, const char *label)
{
    const char *found = strstr(report, label);

    return found ? g_ascii_strtod(found + strlen(label), NULL) : 0;
}

static void add_group(const Books *books, const LoadGroup *group, const Account *account)
{
    const char *prefix = arena_printf(books->load->arena, "group.%s.", group->group->name);
    g_autofree char *report = NULL;

    add_account(books, account, prefix, group->group);
    metrics_add(books->outcome->arena, &books->outcome->metrics,
                group->pgbench->cpu_seconds * measured_share(account), "%sclient_cpu_seconds",
                prefix);
    if (!g_file_get_contents(group->pgbench->log, &report, NULL, NULL))
        return;

    double connecting_ms = number_after(report, "initial connection time = ") +
                           number_after(report, "average connection time = ") *
                               (double)account->total.latency_ms.count;
    metrics_add(books->outcome->arena, &books->outcome->metrics, connecting_ms / 1000,
                "%sconnection_seconds", prefix);
    if (group->group->per_command) {
        /* Each script's table in the report has a line for each command that pgbench shows. */
        const char *line = report;

        for (int i = 0; i < group->group->program.scripts.count; i++) {
            const Script *script = &group->group->program.scripts.items[i];

            line = line ? strstr(line, "statement latencies in milliseconds") : NULL;
            for (int j = 0; line && j < script->commands.count; j++)
                if (script->commands.items[j].text && (line = strchr(line, '\n')))
                    metrics_add(books->outcome->arena, &books->outcome->metrics,
                                g_ascii_strtod(++line, NULL), "%sscript.%d.command.%d.latency_ms",
                                prefix, i, j);
        }
    }
}

static void add_backends(Arena *arena, Metrics *metrics, ServerRole role,
                         const ActivitySample *samples, int count)
{
    Metrics sums = {0};
    double active = 0;

    for (const ActivitySample *sample = samples; sample < samples + count; sample++) {
        foreach (const Metric, seen, sample->backends[role]) {
            metrics_accumulate(arena, &sums, seen->name, seen->value);
            active += seen->value;
        }
    }
    for (int i = 0; i < sums.count; i++)
        metrics_add(arena, metrics, sums.items[i].value / active, "%s", sums.items[i].name);
    if (count > 0)
        metrics_add(arena, metrics, active / count, "active_backends");
}

/* The age of the oldest WAL that has not been replayed, to within the gap between samples. */
static double lag_ms_at(const Load *load, const ActivitySample *sample)
{
    const ActivitySample *low = load->samples.items, *high = sample;

    while (low < high) {
        const ActivitySample *middle = low + (high - low) / 2;
        if (middle->wal.flushed > sample->wal.replayed)
            high = middle;
        else
            low = middle + 1;
    }
    return time_in_ms(sample->time - low->time);
}

static void add_activity(const Books *books, Metrics *metrics, const ActivitySample *samples,
                         int count)
{
    Arena *arena = books->outcome->arena;

    add_backends(arena, metrics, SERVER_PRIMARY, samples, count);
    if (!books->load->point->scenario.standby || count == 0)
        return;

    const ActivitySample *last = &samples[count - 1];
    int first = metrics->count;
    add_backends(arena, metrics, SERVER_STANDBY, samples, count);
    metrics_add(arena, metrics, lag_ms_at(books->load, last), "replay_lag_ms");
    metrics_add(arena, metrics, fmax(last->wal.flushed - last->wal.replayed, 0),
                "replay_lag_bytes");
    metrics_give_to_standby(arena, metrics, first);
}

static void add_standby(const Books *books)
{
    double longest = 0;

    if (books->on_standby->first_start != TIME_NEVER)
        add_account(books, books->on_standby, STANDBY_PREFIX, NULL);
    outcome_add(books->outcome, histogram_quantile(&books->on_standby->latencies, 1) / MILLISECOND,
                STANDBY_PREFIX "latency_max_ms");
    foreach (const ActivitySample, sample, books->load->samples)
        longest = fmax(longest, lag_ms_at(books->load, sample));
    outcome_add(books->outcome, longest, STANDBY_PREFIX "replay_lag_max_ms");
}

static void add_samples(const Books *books)
{
    const ActivitySample *samples = books->load->samples.items;
    int count = books->load->samples.count;
    Outcome *outcome = books->outcome;

    add_activity(books, &outcome->metrics, samples, count);
    for (int first = 0, next = 0; first < count; first = next) {
        int stretch = stretch_at(books, samples[first].time);

        while (next < count && stretch_at(books, samples[next].time) == stretch)
            next++;
        add_activity(books, &outcome->timeline.items[stretch].metrics, &samples[first],
                     next - first);
    }
    metrics_add(outcome->arena, &outcome->metrics, books->load->cpu_busy, "cpu_busy");
    metrics_add(outcome->arena, &outcome->metrics, books->load->context_switches,
                "context_switches");
}

bool tally_load(const Load *load, Outcome *outcome, double *share, Error *error)
{
    int groups = load->point->groups.count;
    Books books = {load, outcome, .groups = ARENA_ARRAY(load->arena, Account *, groups)};

    /* The last stretch takes in what is left over, such as pgbench's last few transactions. */
    Time length = larger(load->end - load->zero, MILLISECOND);
    Time progress = load->point->scenario.run.progress;

    books.stretch = progress ? progress : length / DEFAULT_STRETCHES;
    books.stretches = (int)larger((length + books.stretch / 2) / books.stretch, 1);
    for (int i = 0; i < books.stretches; i++) {
        Time end = i + 1 < books.stretches ? (i + 1) * books.stretch : length;
        VECTOR_ADD(outcome->arena, outcome->timeline) =
            (TimelineEntry){time_in_seconds(i * books.stretch), time_in_seconds(end), {0}};
    }

    books.all = account_create(&books, 0);
    books.on_standby = account_create(&books, 0);
    for (int i = 0; i < groups; i++) {
        const Group *group = load->groups[i].group;

        books.groups[i] = account_create(&books, group->program.scripts.count);
        for (int thread = 0; !group->idle && thread < group->threads; thread++)
            if (!read_log(&books, i, thread, error))
                return false;
    }
    add_account(&books, books.all, "", NULL);
    for (int i = 0; i < groups; i++)
        if (!load->groups[i].group->idle)
            add_group(&books, &load->groups[i], books.groups[i]);
    add_samples(&books);
    if (load->point->scenario.standby)
        add_standby(&books);

    *share = measured_share(books.all);
    return true;
}
