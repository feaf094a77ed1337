#include "tools/capture/draft.h"

#include "models/config/release.h"
#include "results/print/page.h"
#include "results/record/json.h"
#include "tools/input/quantity.h"
#include "tools/input/text.h"

#include <math.h>
#include <string.h>

#define DEFAULT_MEMORY 0x1p36
/* Of a page, if nothing shows how long statements take. */
#define ASSUMED_MILLISECONDS_PER_PAGE 0.002
#define LEAST_TRACKED_SHARE 0.1
#define NOTICEABLE_SHARE 0.01

/* A run has this many transactions, or as many as touch so many pages. */
enum { SIMULATED_TRANSACTIONS = 30000, SIMULATED_ACCESSES = 1500000 };
enum { ROWS_LIKE_A_PAGE = 5, MOST_STATEMENTS = 100, CLIENTS_PER_THREAD = 4 };

static double sum_of(const Observed *observed, size_t counter)
{
    double sum = 0;

    foreach (const ObservedRelation, relation, observed->relations)
        sum += *(const double *)((const char *)relation + counter);
    return sum;
}

#define SUM(observed, counter) sum_of(observed, offsetof(ObservedRelation, counter))

/* Without pg_stat_statements, there is one unknown statement that writes and one that reads. */
static void add_unknown_statements(Draft *draft)
{
    const Observed *observed = draft->observed;
    double all = observed->transactions;
    double changes = SUM(observed, inserts) + SUM(observed, updates) + SUM(observed, deletes);
    double writing = fmin(fmin(metrics_value(&observed->totals, "xids"), changes), all);
    double blocks = SUM(observed, hits) + SUM(observed, reads);
    double on_cpu = metrics_value(&observed->activity, "CPU") / observed->samples;
    double milliseconds =
        on_cpu > 0 ? 1000 * on_cpu * observed->seconds : blocks * ASSUMED_MILLISECONDS_PER_PAGE;

    for (int writes = 0; writes <= 1; writes++) {
        double share = (writes ? writing : all - writing) / all;
        Bound *statement = ARENA_NEW(draft->arena, Bound);

        *statement = (Bound){{writes ? "a transaction that writes" : "a transaction that reads",
                              share * all, 0, share * milliseconds, .blocks = share * blocks},
                             .writes = writes,
                             .fault = "pg_stat_statements does not show it"};
        if (share > 0)
            VECTOR_ADD(draft->arena, draft->statements) = statement;
    }
}

Draft draft_begin(Observed *observed, const char *machine)
{
    Draft draft = {observed, observed->arena, .machine = machine};

    /* The extension may be there and yet track nothing of the load. */
    double blocks = 0;
    foreach (const ObservedStatement, statement, observed->statements)
        blocks += statement->blocks;
    if (blocks < LEAST_TRACKED_SHARE * (SUM(observed, hits) + SUM(observed, reads)))
        observed->statements.count = 0;

    foreach (const ObservedStatement, statement, observed->statements) {
        if (choices_find("begin|start", statement->shape) >= 0)
            draft.begins += statement->calls;
        else if (choices_find("savepoint", statement->shape) >= 0)
            draft.savepoints += statement->calls;
        else if (choices_find("commit|end|rollback|abort|release", statement->shape) < 0 &&
                 draft.statements.count < MOST_STATEMENTS)
            VECTOR_ADD(draft.arena, draft.statements) = binding_read(observed, statement);
    }
    if (draft.statements.count == 0)
        add_unknown_statements(&draft);
    draft.usages = skew_guess(observed);
    draft.remainders = ARENA_ARRAY(draft.arena, Remainder, observed->relations.count);
    draft.keys = keys_guess(observed);
    return draft;
}

/* ---- The scenario ---- */

static const Release *release_of(const Observed *observed)
{
    const Release *release = release_find(arena_printf(observed->arena, "%d", observed->major));

    return release ? release : release_newest();
}

static void append_lines(GString *out, const char *lead, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line && (**line || line[1]); line++)
        g_string_append_printf(out, "%.*s%s\n", (int)(**line ? strlen(lead) : strspn(lead, "#")),
                               lead, *line);
}

/* A trial makes no record for hint bits, which the first touch of every page would otherwise do. */
static void write_server(const Draft *draft, bool for_trial, GString *out)
{
    const Observed *observed = draft->observed;
    double memory = 4.0 * (double)observed->pool_pages * PAGE_BYTES;

    g_string_append_printf(out, "postgres:\n  version: %s\n  settings:\n%s",
                           release_of(observed)->name,
                           for_trial ? "    data_checksums: off\n" : "");
    foreach (const ObservedSetting, setting, observed->settings) {
        if (for_trial &&
            choices_find("data_checksums|wal_log_hints|shared_buffers", setting->name) >= 0)
            continue;
        g_string_append_printf(out, "    %s: ", setting->name);
        json_append(out, json_text(setting->value));
        g_string_append_c(out, '\n');
    }
    if (observed->has_synchronous_standby && !for_trial)
        g_string_append(out, "    synchronous_standby_names: standby\nstandby: on\n");
    if (draft->machine) {
        g_string_append_printf(out, "machine: %s\n", draft->machine);
        return;
    }
    g_string_append(out, "machine:\n  base: default\n");
    if (memory > DEFAULT_MEMORY)
        g_string_append_printf(out, "  memory: %s\n",
                               quantity_text(draft->arena, memory, DIMENSION_BYTES));
    if (draft->flush_ns > 0)
        g_string_append_printf(out, "  costs: {device_flush: %.0fus}\n",
                               draft->flush_ns / MICROSECOND);
}

static bool uses_variable(const char *text, const char *name)
{
    g_autofree char *pattern = g_strdup_printf(":%s\\b", name);

    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static void write_database(const Draft *draft, const char *setup, GString *out)
{
    g_string_append(out, "database:\n  variables:\n");
    foreach (const Metric, size, draft->keys.sizes)
        if (uses_variable(setup, size->name))
            g_string_append_printf(out, "    %s: %.0f\n", size->name, size->value);
    g_string_append(out, "  setup: |\n");
    append_lines(out, "    ", setup);
}

static void write_skews(const Draft *draft, GString *out)
{
    const char *heading = "    variables:\n";

    foreach_ptr (const Domain, domain, draft->keys.domains)
        if (domain->skew != 1) {
            g_string_append_printf(out, "%s      skew_%s: %.3g\n", heading, domain->variable,
                                   domain->skew);
            heading = "";
        }
}

const char *draft_write_trial(Draft *draft, Bound *statement, int transactions)
{
    g_autoptr(GString) out = g_string_new("");
    DraftScript script = {.calls = 1};

    VECTOR_ADD(draft->arena, script.steps) = (DraftStep){statement, .times = 1};
    write_server(draft, true, out);
    write_database(draft, setup_write(draft->observed, &statement->tables), out);
    g_string_append_printf(out, "run: {start: cold}\nworkload:\n  - transactions: %d\n",
                           transactions);
    write_skews(draft, out);
    g_string_append(out, "    scripts:\n      - sql: |\n");
    script_write(draft, &script, false, out);
    return arena_copy_text(draft->arena, out->str);
}

/* The script whose statements leave most pages untouched, or if they leave few, the busiest. */
static const DraftScript *find_remainders_script(const Draft *draft)
{
    const DraftScript *best = NULL;
    double most = -INFINITY;

    foreach (const DraftScript, script, draft->scripts) {
        double missing = script->calls;
        foreach (const DraftStep, step, script->steps)
            missing += 1.2 * step->statement->seen.blocks - step->statement->blocks;
        if (missing > most) {
            most = missing;
            best = script;
        }
    }
    return best;
}

static const char *script_name(Arena *arena, const DraftScript *script)
{
    const ObservedRelation *table = NULL;

    foreach (const DraftStep, step, script->steps) {
        const Bound *statement = step->statement;
        if (statement->targets.count > 0)
            return arena_printf(arena, "write %s", statement->targets.items[0].table->name);
        table = table || !statement->tables.count ? table : statement->tables.items[0];
    }
    return table                          ? arena_printf(arena, "read %s", table->name)
           : script->writing_transactions ? "write"
                                          : "read";
}

const char *draft_write(Draft *draft)
{
    const Observed *observed = draft->observed;
    const DraftScript *host = find_remainders_script(draft);
    g_autoptr(GString) out = g_string_new("name: captured\ntraffic: 1\ndata: 1\n");
    /* pgbench gives each thread the same rate, so each needs as many clients. */
    int threads = MAX(observed->connections / CLIENTS_PER_THREAD, 1);
    int clients = MAX(observed->connections / threads, 1) * threads;
    double calls = 0;
    bool prepared = false;

    foreach (const DraftScript, script, draft->scripts)
        calls += script->calls;
    foreach_ptr (const Bound, statement, draft->statements)
        prepared |= statement->shows_parameters;

    double share = fmin(SIMULATED_TRANSACTIONS / calls,
                        SIMULATED_ACCESSES / (SUM(observed, hits) + SUM(observed, reads) +
                                              SUM(observed, returned) / ROWS_LIKE_A_PAGE));
    write_server(draft, false, out);
    write_database(draft, setup_write(observed, NULL), out);
    g_string_append(out, "run:\n");
    if (draft->age_seconds > 0) {
        g_string_append_printf(out, "  age: %.0fs\n", draft->age_seconds);
        share = fmin(share, 1);
    }
    g_string_append_printf(out,
                           "  duration: %.0fs\nworkload:\n  - name: main\n    clients: %d\n"
                           "    threads: %d\n    rate: %.4g\n    protocol: %s\n%s",
                           ceil(fmin(share * observed->seconds, 3600)), clients, threads,
                           calls / observed->seconds, prepared ? "prepared" : "simple",
                           observed->remote ? "    remote: on\n" : "");
    write_skews(draft, out);
    g_string_append(out, "    scripts:\n");
    draft->places.count = 0;
    foreach (const DraftScript, script, draft->scripts) {
        g_string_append(out, "      - name: ");
        json_append(out, json_text(script_name(draft->arena, script)));
        g_string_append_printf(out, "\n        weight: %.0f\n        sql: |\n",
                               ceil(1e5 * script->calls / calls));
        script_write(draft, script, script == host, out);
    }
    return arena_copy_text(draft->arena, out->str);
}

/* ---- What the user is told ---- */

static void compare(Table *table, const char *label, double real, double own)
{
    table_cell(table, "%s", label);
    table_cell(table, "%s", isnan(real) ? "-" : number_rounded(real).text);
    table_cell(table, "%s", number_rounded(own).text);
    if (real > 0)
        table_cell(table, "%+.0f%%", 100 * (own / real - 1));
    else
        table_cell(table, "-");
}

const char *draft_comparison(const Draft *draft)
{
    static const char *const totals[][2] = {{"wal_records", "WAL records"},
                                            {"wal_bytes", "WAL bytes"},
                                            {"xids", "XIDs"},
                                            {"wal_sync", "WAL fsyncs"}};
    const Observed *observed = draft->observed;
    const Metrics *own = &draft->outcome->metrics;
    double seconds = metrics_value(own, "simulated_seconds");
    Page page = page_create(PAGE_TERMINAL);
    Table table = table_create(&page);

    table_column(&table, ALIGN_LEFT, "a second", "");
    table_columns(&table, ALIGN_RIGHT, "server|draft|off by");
    compare(&table, "hits", SUM(observed, hits) / observed->seconds,
            (metrics_value(own, "heap_blks_hit") + metrics_value(own, "idx_blks_hit")) / seconds);
    compare(&table, "reads", SUM(observed, reads) / observed->seconds,
            (metrics_value(own, "heap_blks_read") + metrics_value(own, "idx_blks_read")) / seconds);
    for (int i = 0; i < LENGTH_OF(totals); i++) {
        const Metric *real = metrics_find(&observed->totals, "%s", totals[i][0]);
        compare(&table, totals[i][1], real ? real->value / observed->seconds : NAN,
                metrics_value(own, "%s", totals[i][0]) / seconds);
    }
    page_table(&page, &table);

    g_autofree char *text = page_finish(&page);
    return arena_copy_text(draft->arena, text);
}

static void add_observations(const Observed *observed, Page *page)
{
    double hits = SUM(observed, hits), active = 0;

    foreach (const Metric, doing, observed->activity)
        active += doing->value;
    page_paragraph(page, "Seen:");
    page_item(page, "%s transactions a second, with a hit ratio of %s",
              number_rounded(observed->transactions / observed->seconds).text,
              number_percent(hits / (hits + SUM(observed, reads))).text);
    page_item(page, "%d connections, of which %.1f active on average", observed->connections,
              active / observed->samples);
    foreach (const Metric, doing, observed->activity)
        if (doing->value >= NOTICEABLE_SHARE * active)
            page_item(page, "%.0f%% of active time in %s", 100 * doing->value / active,
                      doing->name);
    foreach (const Metric, metric, observed->totals)
        if (g_str_has_prefix(metric->name, "slru.") && metric->value > 0)
            page_item(page, "%s: %s a second", metric->name,
                      number_rounded(metric->value / observed->seconds).text);
}

static void add_guesses(const Draft *draft, Page *page)
{
    const Observed *observed = draft->observed;
    double accesses = SUM(observed, hits) + SUM(observed, reads);
    int faults = 0;

    foreach_ptr (const Bound, statement, draft->statements)
        faults += statement->fault != NULL;
    page_paragraph(page, "Guessed:");
    if (observed->statements.count == 0)
        page_item(page, "The statements, from the tables' counters. Install pg_stat_statements to "
                        "get your own.");
    else
        page_item(page, "Which statements share a transaction, their order, and all their values.");
    if (observed->statements.count > 0 && faults > 0)
        page_item(page,
                  "The work of %d of the %d statements, which cannot be run. A comment says why.",
                  faults, draft->statements.count);
    page_item(page, "The rows, from %s.",
              observed->has_column_statistics
                  ? "each column's width and count of distinct values"
                  : "the tables' sizes alone. A role with pg_read_all_data would see each column's "
                    "statistics");
    page_item(page, "%s",
              skew_pool_turns_over(observed)
                  ? "Which keys are hot, so that each table is read as often as on the server."
                  : "The server read almost nothing, so little shows which keys are hot. What this "
                    "says of a smaller pool, or of more data, is likely to be too gloomy.");
    if (!draft->machine)
        page_item(page,
                  "The machine. Give it by its data sheet, or measure it with `pgsim calibrate`.");
    if (observed->has_synchronous_standby)
        page_item(page, "How far away the synchronous standby is. Give its `round_trip`.");
    if (draft->age_seconds > 0)
        page_item(page, "That the load had only just begun. Remove `age` to see its steady state.");
    if (draft->flush_ns > 0)
        page_item(page,
                  "How long its device takes to flush, from how many commits shared an fsync.");
    if (release_of(observed)->number / 10000 != observed->major)
        page_item(page, "The release: %s is the newest that pgsim knows.",
                  release_of(observed)->name);
    if (observed->blocks_left_out > NOTICEABLE_SHARE * accesses)
        page_item(page,
                  "Other databases and less busy tables are left out. They made %.0f%% as many "
                  "accesses as those here, and have their part in the server's pool, WAL and XIDs.",
                  100 * observed->blocks_left_out / accesses);
}

const char *draft_preface(const Draft *draft)
{
    g_autoptr(GString) out = g_string_new("");
    Page page = page_create(PAGE_TERMINAL);

    page_paragraph(&page, "Drafted by `pgsim capture` from %.1f s of a PostgreSQL %s server.",
                   draft->observed->seconds, draft->observed->version);
    if (draft->outcome)
        page_verbatim(&page, draft_comparison(draft));
    add_observations(draft->observed, &page);
    add_guesses(draft, &page);

    g_autofree char *text = page_finish(&page);
    append_lines(out, "# ", text);
    return arena_copy_text(draft->arena, out->str);
}
