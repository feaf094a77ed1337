#include "tools/capture/draft.h"

#include "models/config/release.h"
#include "models/config/settings.h"
#include "results/record/json.h"
#include "results/record/text.h"
#include "tools/capture/skew.h"
#include "tools/input/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_MEMORY 0x1p36
/* Of a page, if nothing shows how long statements take. */
#define ASSUMED_NS_PER_PAGE 2000.0
#define SIMULATED_ACCESSES 2e6
#define NOTICEABLE_SHARE 0.01

enum {
    MOST_RELATIONS = 200,
    MOST_INDEXES = 32,
    STATEMENTS_SHOWN = 10,
    /* A declared table, as tools/input/scenario/tables_sql.c lays it out. */
    HEAP_USABLE_BYTES = 8168,
    ROW_OVERHEAD_BYTES = 28,
    WIDEST_ROW = 1992,
    KEY_BYTES = 4,
    ENTRIES_PER_FULL_LEAF = 407,
    ENTRIES_PER_SPARSE_LEAF = 41,
};

typedef struct Draft {
    const Observed *observed;
    Arena *arena;
    const Usage *usages;
    const Release *release;
    double accesses, reads, accesses_left_out;
    double transactions;
    double *declared_pages; /* for each relation; 0 for an index that is not declared */
    GString *out;
} Draft;

static double accesses_of(const ObservedRelation *relation)
{
    return relation->hits + relation->reads;
}

static int busiest_first(const void *a, const void *b)
{
    const ObservedRelation *first = a, *second = b;
    double difference = accesses_of(second) - accesses_of(first);

    return difference ? (difference > 0) - (difference < 0) : strcmp(first->name, second->name);
}

static int count_indexes(const ObservedRelation *relations, int count, int64_t table)
{
    int indexes = 0;

    for (int i = 0; i < count; i++)
        indexes += relations[i].table == table;
    return indexes;
}

/* A table stays for the sake of its indexes, even if it was not touched itself. */
static double keep_busiest(Observed *observed)
{
    ObservedRelation *all = observed->relations.items;
    int count = observed->relations.count, kept = 0;
    ObservedRelation *chosen = ARENA_ARRAY(observed->arena, ObservedRelation, count + 1);
    double left_out = 0;

    if (count > 0)
        qsort(all, count, sizeof *all, busiest_first);
    for (int i = 0; i < count; i++) {
        bool wanted = i < MOST_RELATIONS && accesses_of(&all[i]) > 0;

        if (all[i].table ? wanted && count_indexes(chosen, kept, all[i].table) < MOST_INDEXES
                         : wanted || count_indexes(chosen, kept, all[i].oid) > 0)
            chosen[kept++] = all[i];
        else
            left_out += accesses_of(&all[i]);
    }
    observed->relations.items = chosen;
    observed->relations.count = observed->relations.room = kept;
    return left_out;
}

static void write_observations(const Draft *draft)
{
    const Observed *observed = draft->observed;
    GString *out = draft->out;

    g_string_append_printf(
        out,
        "# Drafted by `pgsim capture` from %.1f s of a PostgreSQL %s server.\n#\n"
        "# Seen:\n#   %s transactions a second, with a hit ratio of %s\n",
        observed->seconds, observed->version,
        number_rounded(draft->transactions / observed->seconds).text,
        number_percent(1 - draft->reads / draft->accesses).text);

    double active = 0;

    for (int i = 0; i < observed->activity.count; i++)
        active += observed->activity.items[i].value;
    g_string_append_printf(draft->out, "#   %d connections, of which %.1f active on average\n",
                           observed->connections, active / observed->samples);
    foreach (const Metric, doing, observed->activity)
        if (doing->value >= NOTICEABLE_SHARE * active)
            g_string_append_printf(draft->out, "#     %3.0f%% %s\n", 100 * doing->value / active,
                                   text_printable(draft->arena, doing->name));

    foreach (const Metric, metric, observed->slru)
        if (metric->value > 0)
            g_string_append_printf(out, "#   slru.%s: %s a second\n", metric->name,
                                   number_rounded(metric->value / observed->seconds).text);
    if (observed->statements.count > 0)
        g_string_append(out, "#\n# The statements that took longest, from pg_stat_statements:\n");
    for (int i = 0; i < MIN(observed->statements.count, STATEMENTS_SHOWN); i++) {
        const ObservedStatement *statement = &observed->statements.items[i];

        g_string_append_printf(out, "#   %s\n#     %s a second, each %s ms and %.1f pages\n",
                               statement->shape,
                               number_rounded(statement->calls / observed->seconds).text,
                               number_rounded(statement->milliseconds / statement->calls).text,
                               statement->blocks / statement->calls);
    }
}

/* Of one transaction. */
static double cpu_ns(const Draft *draft, const char **source)
{
    const Observed *observed = draft->observed;
    double milliseconds = 0, on_cpu = metrics_value(&observed->activity, "CPU") / observed->samples;

    for (int i = 0; i < observed->statements.count; i++)
        milliseconds += observed->statements.items[i].milliseconds;
    *source = milliseconds > 0 ? "pg_stat_statements' time, which includes waits"
              : on_cpu > 0     ? "how many backends were seen active and not waiting"
                               : "nothing but the number of pages";
    return (milliseconds > 0 ? milliseconds * MILLISECOND
            : on_cpu > 0     ? on_cpu * observed->seconds * SECOND
                             : draft->accesses * ASSUMED_NS_PER_PAGE) /
           draft->transactions;
}

static void write_guesses(const Draft *draft)
{
    const Observed *observed = draft->observed;
    GString *out = draft->out;
    const char *cpu_source;

    cpu_ns(draft, &cpu_source);
    g_string_append(
        out,
        "#\n# Guessed:\n"
        "#   - The workload is one average transaction, described by its pages. It takes no row\n"
        "#     locks and no savepoints, so it shows the buffer pool and not the SLRUs.\n");
    g_string_append(
        out,
        !skew_pool_turns_over(observed)
            ? "#   - The server read almost nothing, so little shows which pages are hot. What "
              "this\n"
              "#     says of a smaller pool is likely to be too gloomy.\n"
            : "#   - Which pages are hot: a log-normal skew that gives each relation its hit "
              "ratio.\n");
    g_string_append_printf(out, "#   - CPU time, from %s.\n", cpu_source);
    g_string_append(
        out, "#   - Rows, widths and keys, which are chosen to give each relation its size.\n"
             "#   - The machine. `pgsim calibrate` measures one.\n");
    if (draft->release->number / 10000 != observed->major)
        g_string_append_printf(out, "#   - The release: %s is the newest that pgsim knows.\n",
                               draft->release->name);
    if (draft->accesses_left_out + observed->blocks_elsewhere > NOTICEABLE_SHARE * draft->accesses)
        g_string_append_printf(
            out,
            "#   - Other databases and less busy relations are left out. They made %.0f%% as many\n"
            "#     accesses as those here, and take their part of the real pool.\n",
            100 * (draft->accesses_left_out + observed->blocks_elsewhere) / draft->accesses);
}

static void write_server(const Draft *draft)
{
    const Observed *observed = draft->observed;
    double memory = 4.0 * (double)observed->pool_pages * PAGE_BYTES;

    g_string_append_printf(draft->out, "name: captured\npostgres:\n  version: %s\n  settings:\n",
                           draft->release->name);
    for (int i = 0; i < observed->settings.count; i++) {
        g_string_append_printf(draft->out, "    %s: ", observed->settings.items[i].name);
        json_append(draft->out, json_text(observed->settings.items[i].value));
        g_string_append_c(draft->out, '\n');
    }
    if (memory > DEFAULT_MEMORY)
        g_string_append_printf(draft->out, "machine: {base: default, memory: %s}\n",
                               quantity_text(draft->arena, memory, DIMENSION_BYTES));
    else
        g_string_append(draft->out, "machine: default\n");
}

static void write_seen(const Draft *draft, const ObservedRelation *relation)
{
    g_string_append_printf(draft->out, "  # %.0f page%s", relation->pages,
                           relation->pages == 1 ? "" : "s");
    if (accesses_of(relation) > 0)
        g_string_append_printf(draft->out, ", hit ratio %s",
                               number_percent(relation->hits / accesses_of(relation)).text);
    g_string_append_c(draft->out, '\n');
}

/* A declared index has an entry for each row, which bounds how small or large it can be. */
static void write_indexes(const Draft *draft, const ObservedRelation *table, double rows)
{
    const Observed *observed = draft->observed;
    const char *heading = "      indexes:\n";

    for (int i = 0; i < observed->relations.count; i++) {
        const ObservedRelation *index = &observed->relations.items[i];
        if (index->table != table->oid)
            continue;

        draft->declared_pages[i] =
            ceil(CLAMP(index->pages, rows / ENTRIES_PER_FULL_LEAF, rows / ENTRIES_PER_SPARSE_LEAF));
        g_string_append_printf(draft->out, "%s        - {name: %s, columns: %s%s, size: %.0fkB}",
                               heading, index->name, index->column,
                               strcmp(index->column, "filler") == 0 ? "_" : "",
                               draft->declared_pages[i] * PAGE_BYTES / 1024);
        write_seen(draft, index);
        heading = "";
    }
}

static void write_table(const Draft *draft, int position)
{
    const Observed *observed = draft->observed;
    const ObservedRelation *table = &observed->relations.items[position];
    int keys = count_indexes(observed->relations.items, observed->relations.count, table->oid);
    double per_page = table->rows > 0 ? table->rows / table->pages : 50;
    int64_t width = clamp((int64_t)(HEAP_USABLE_BYTES / per_page) - ROW_OVERHEAD_BYTES,
                          8 + keys * KEY_BYTES, WIDEST_ROW) /
                    8 * 8;
    int64_t rows = (int64_t)table->pages * (HEAP_USABLE_BYTES / (width + ROW_OVERHEAD_BYTES));

    draft->declared_pages[position] = table->pages;
    g_string_append_printf(draft->out, "    %s:", table->name);
    write_seen(draft, table);
    g_string_append_printf(draft->out,
                           "      rows: %" PRId64 "\n      width: %" PRId64
                           "\n      primary_key: none\n%s",
                           rows, width, table->unlogged ? "      unlogged: on\n" : "");
    write_indexes(draft, table, (double)rows);
}

static void write_use(const Draft *draft, double accesses, double hot_share, double dirtied,
                      const char *more)
{
    g_string_append_printf(draft->out, "                - {count: %.4g%s",
                           accesses / draft->transactions, more);
    if (hot_share < 0.995)
        g_string_append_printf(draft->out, ", hot: {pages: %.3g%%, accesses: 100%%}",
                               100 * fmax(hot_share, 1e-9));
    if (dirtied >= 1e-4)
        g_string_append_printf(draft->out, ", dirtied: %.3g%%", 100 * fmin(dirtied, 1));
    g_string_append(draft->out, "}\n");
}

/* Changes fall on the pages that were drawn, not on the one that stands for repeated accesses. */
static void write_uses(const Draft *draft, const Usage *usage, double declared_pages)
{
    double drawn = 0;

    if (declared_pages == 0 || (usage->tiers.count == 0 && usage->scanned == 0))
        return;
    g_string_append_printf(draft->out, "              %s:\n", usage->relation->name);
    for (int i = 0; i < usage->tiers.count; i++)
        if (usage->tiers.items[i].pages > 1 || usage->tiers.count == 1)
            drawn += usage->tiers.items[i].accesses;
    foreach (const Tier, tier, usage->tiers) {
        bool changes = tier->pages > 1 || usage->tiers.count == 1;

        write_use(draft, tier->accesses, tier->pages / declared_pages,
                  changes ? usage->changed / drawn : 0,
                  usage->relation->table ? ", leaves: on" : "");
    }
    if (usage->scanned > 0)
        write_use(draft, usage->scanned, 1, 0, ", sequential: on");
}

static void write_workload(const Draft *draft)
{
    const Observed *observed = draft->observed;
    const char *cpu_source;
    double duration = observed->seconds * SIMULATED_ACCESSES / draft->accesses;

    g_string_append_printf(draft->out,
                           "run:\n  duration: %.0fs\nworkload:\n  - name: main\n    clients: %d\n"
                           "    threads: %d\n    rate: %.4g\n    protocol: prepared\n"
                           "    scripts:\n      - name: average transaction\n        sql: |\n"
                           "          /* pgsim:\n            cpu: %.1fus\n            pages:\n",
                           ceil(fmin(duration, 3600)), MAX(observed->connections, 1),
                           CLAMP(observed->connections, 1, 4),
                           draft->transactions / observed->seconds,
                           cpu_ns(draft, &cpu_source) / MICROSECOND);
    for (int i = 0; i < observed->relations.count; i++)
        write_uses(draft, &draft->usages[i], draft->declared_pages[i]);
    g_string_append(draft->out, "          */\n          SELECT 1;\n");
}

const char *draft_scenario(Observed *observed, Error *error)
{
    Arena *arena = observed->arena;
    const Release *release = release_find(arena_printf(arena, "%d", observed->major));
    g_autoptr(GString) out = g_string_new(NULL);
    Draft draft = {observed, arena, .release = release ? release : release_newest(),
                   .accesses_left_out = keep_busiest(observed),
                   /* The capture's own samples were transactions too. */
                   .transactions = fmax(observed->transactions - observed->samples, 1), .out = out};

    for (int i = 0; i < observed->relations.count; i++) {
        draft.accesses += accesses_of(&observed->relations.items[i]);
        draft.reads += observed->relations.items[i].reads;
    }
    if (draft.accesses == 0) {
        error_failure(error,
                      "no table of this database was used in %.1f s; capture it under load, for a "
                      "longer --interval, or name another database",
                      observed->seconds);
        return NULL;
    }
    draft.usages = skew_guess(observed);
    draft.declared_pages = ARENA_ARRAY(arena, double, observed->relations.count);
    write_observations(&draft);
    write_guesses(&draft);
    write_server(&draft);
    g_string_append(out, "database:\n  tables:\n");
    for (int i = 0; i < observed->relations.count; i++)
        if (!observed->relations.items[i].table)
            write_table(&draft, i);
    write_workload(&draft);
    return arena_copy_text(arena, out->str);
}
