#include "results/print/summary.h"

#include "results/plot/plot.h"
#include "results/record/likely.h"
#include "results/record/meaning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TOP_ACTIVITIES = 8, TOP_LOCKS = 6, SWEEP_ACTIVITIES = 6 };

/* A share under this would be shown as 0.0%. */
static const double NEGLIGIBLE_SHARE = 0.0005;

static void count_cell(Table *table, double count)
{
    table_cell(table, "%s", number_rounded(round(count)).text);
}

/* A column of names, and then columns of numbers. */
static Table number_table(const Page *page, const char *first, const char *headings)
{
    Table table = table_create(page);

    table_column(&table, ALIGN_LEFT, first, "");
    table_columns(&table, ALIGN_RIGHT, headings);
    return table;
}

void page_run_headline(Page *page, const Run *run)
{
    const Metrics *metrics = &run->outcome->metrics;
    g_autoptr(GString) lines = g_string_new("");
    const Metric *tps = metrics_find(metrics, "tps");
    if (tps) {
        g_string_append_printf(lines, "throughput: %s tps", number_rounded(tps->value).text);
        if (isfinite(tps->half_width / tps->value))
            g_string_append_printf(lines, " +/- %s (95%% confidence)",
                                   number_percent(tps->half_width / tps->value).text);
        if (run->repeats > 1)
            g_string_append_printf(lines, ", mean of %d repeats", run->repeats);
        g_string_append_c(lines, '\n');
    }
    double range[2];
    if (likely_range(metrics, "tps", range))
        g_string_append_printf(lines, "on a real server: likely %s to %s tps\n",
                               number_rough(range[0]).text, number_rough(range[1]).text);
    if (metrics_find(metrics, "latency_p50_ms"))
        g_string_append_printf(lines, "latency percentiles: p50 %s ms, p95 %s ms, p99 %s ms\n",
                               number_rounded(metrics_value(metrics, "latency_p50_ms")).text,
                               number_rounded(metrics_value(metrics, "latency_p95_ms")).text,
                               number_rounded(metrics_value(metrics, "latency_p99_ms")).text);
    if (metrics_find(metrics, "cpu_busy"))
        g_string_append_printf(lines, "CPUs busy: %s\n",
                               number_percent(metrics_value(metrics, "cpu_busy")).text);
    if (metrics_find(metrics, "standby.replay_lag_ms"))
        g_string_append_printf(
            lines,
            "standby: %s tps, %s conflicts; replay lag %s ms and %s bytes at the end, %s ms at "
            "most\n",
            number_rounded(metrics_value(metrics, "standby.tps")).text,
            number_rounded(metrics_value(metrics, "standby.conflicts")).text,
            number_rounded(metrics_value(metrics, "standby.replay_lag_ms")).text,
            number_rounded(metrics_value(metrics, "standby.replay_lag_bytes")).text,
            number_rounded(metrics_value(metrics, "standby.replay_lag_max_ms")).text);
    if (lines->len)
        page_verbatim(page, lines->str);
}

typedef struct LockRow {
    const char *name;
    double shared, exclusive, blocked, wait_seconds;
} LockRow;

static int busiest_first(const void *left, const void *right)
{
    const LockRow *a = left, *b = right;
    double excess = b->wait_seconds - a->wait_seconds;
    if (excess == 0)
        excess = (b->shared + b->exclusive) - (a->shared + a->exclusive);
    return excess > 0 ? 1 : excess < 0 ? -1 : strcmp(a->name, b->name);
}

/* The distinct NAMEs of the metrics called `prefix`NAME.COUNTER. */
static Sentences names_under(Arena *arena, const Metrics *metrics, const char *prefix)
{
    Sentences names = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    foreach (const Metric, metric, *metrics) {
        if (!g_str_has_prefix(metric->name, prefix) || !(metric->value > 0))
            continue;
        char *name = arena_copy_text(arena, metric->name + strlen(prefix));
        char *counter = strrchr(name, '.');
        if (!counter)
            continue;
        *counter = '\0';
        if (g_hash_table_add(seen, name))
            VECTOR_ADD(arena, names) = name;
    }
    return names;
}

static void add_locks(Page *page, const Metrics *metrics)
{
    Sentences names = names_under(page->arena, metrics, "lwlock.");
    LockRow *rows = ARENA_ARRAY(page->arena, LockRow, names.count);
    for (int i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        rows[i] = (LockRow){name, metrics_value(metrics, "lwlock.%s.shared", name),
                            metrics_value(metrics, "lwlock.%s.exclusive", name),
                            metrics_value(metrics, "lwlock.%s.blocked", name),
                            metrics_value(metrics, "lwlock.%s.wait_seconds", name)};
    }
    qsort(rows, names.count, sizeof *rows, busiest_first);

    Table table = number_table(page, "LWLock", "shared|exclusive|blocked|waited s");
    for (int i = 0; i < smaller(names.count, TOP_LOCKS); i++) {
        table_cell(&table, "%s", rows[i].name);
        count_cell(&table, rows[i].shared);
        count_cell(&table, rows[i].exclusive);
        count_cell(&table, rows[i].blocked);
        table_cell(&table, "%.3f", rows[i].wait_seconds);
    }
    page_table(page, &table);
}

/* The standby's metrics under their plain names; none if there is no standby. */
static Metrics standby_metrics(Arena *arena, const Metrics *all)
{
    Metrics own = {0};

    foreach (const Metric, metric, *all)
        if (g_str_has_prefix(metric->name, "standby."))
            VECTOR_ADD(arena, own) =
                (Metric){metric->name + strlen("standby."), .value = metric->value};
    return own;
}

static void add_waits(Page *page, const Metrics *metrics, const char *heading)
{
    Table table = number_table(page, heading, "active time|backends");
    Metrics ranked = activities_ranked(page->arena, metrics);
    double backends = metrics_value(metrics, "active_backends");
    for (int i = 0; i < ranked.count; i++) {
        const Metric *part = &ranked.items[i];
        if (part->value < NEGLIGIBLE_SHARE || (i >= TOP_ACTIVITIES && activity_is_wait(part->name)))
            continue;
        table_cell(&table, "%s", activity_name(part->name));
        table_cell(&table, "%s", number_percent(part->value).text);
        table_cell(&table, "%.2f", part->value * backends);
    }
    page_table(page, &table);
}

void page_run_waits(Page *page, const Run *run)
{
    Metrics standby = standby_metrics(page->arena, &run->outcome->metrics);

    add_waits(page, &run->outcome->metrics, "wait event");
    add_locks(page, &run->outcome->metrics);
    if (standby.count > 0)
        add_waits(page, &standby, "wait event on the standby");
}

static void hit_cells(Table *table, const char *name, double hits, double reads)
{
    table_cell(table, "%s", name);
    count_cell(table, hits);
    count_cell(table, reads);
    table_cell(table, "%s", number_percent(hits / (hits + reads)).text);
}

static void add_counters(Page *page, const Metrics *metrics)
{
    static const struct {
        const char *metric, *label;
    } counters[] = {
        {"buffers_alloc", "buffers allocated"},
        {"buffers_backend", "pages written by backends"},
        {"buffers_clean", "pages written by the bgwriter"},
        {"buffers_checkpoint", "pages written by checkpoints"},
        {"wal_bytes", "WAL bytes"},
        {"wal_records", "WAL records"},
        {"wal_fpi", "WAL full-page images"},
    };
    Table table = number_table(page, "counter", "total|per transaction");
    double transactions = metrics_value(metrics, "transactions");
    for (int i = 0; i < LENGTH_OF(counters); i++) {
        double total = metrics_value(metrics, "%s", counters[i].metric);
        if (!(total > 0))
            continue;
        table_cell(&table, "%s", counters[i].label);
        count_cell(&table, total);
        table_cell(&table, "%s", number_rounded(total / transactions).text);
    }
    page_table(page, &table);
}

static void add_caches(Page *page, const Metrics *metrics, const char *pool, const char *slru)
{
    Table table = number_table(page, pool, "hits|reads|hit ratio");
    double heap_hits = metrics_value(metrics, "heap_blks_hit");
    double heap_reads = metrics_value(metrics, "heap_blks_read");
    double index_hits = metrics_value(metrics, "idx_blks_hit");
    double index_reads = metrics_value(metrics, "idx_blks_read");
    hit_cells(&table, "tables", heap_hits, heap_reads);
    hit_cells(&table, "indexes", index_hits, index_reads);
    hit_cells(&table, "both", heap_hits + index_hits, heap_reads + index_reads);
    if (metrics_find(metrics, "startup.hits"))
        hit_cells(&table, "replay", metrics_value(metrics, "startup.hits"),
                  metrics_value(metrics, "startup.reads"));
    page_table(page, &table);

    table = number_table(page, slru, "hits|reads|hit ratio|zeroed|written");
    Sentences names = names_under(page->arena, metrics, "slru.");
    foreach_ptr (const char, name, names) {
        hit_cells(&table, name, metrics_value(metrics, "slru.%s.blks_hit", name),
                  metrics_value(metrics, "slru.%s.blks_read", name));
        count_cell(&table, metrics_value(metrics, "slru.%s.blks_zeroed", name));
        count_cell(&table, metrics_value(metrics, "slru.%s.blks_written", name));
    }
    page_table(page, &table);
}

void page_run_caches(Page *page, const Run *run)
{
    Metrics standby = standby_metrics(page->arena, &run->outcome->metrics);

    add_caches(page, &run->outcome->metrics, "shared buffers", "SLRU");
    add_counters(page, &run->outcome->metrics);
    if (standby.count > 0)
        add_caches(page, &standby, "standby's buffers", "standby's SLRU");
}

bool sweep_table_shows(const char *metric_name)
{
    return activity_name(metric_name) || g_str_equal(metric_name, "tps") ||
           matches_any("latency_avg_ms latency_p99_ms group.*.tps group.*.latency_p??_ms",
                       metric_name) ||
           g_str_equal(metric_name, "hit_ratio") || g_str_equal(metric_name, "standby.tps") ||
           g_str_equal(metric_name, "standby.replay_lag_max_ms");
}

/* A heading of two lines, broken at the last `separator`, is often half as wide. */
static void broken_column(Table *table, Alignment alignment, const char *name, char separator)
{
    const char *at = strrchr(name, separator);
    if (at && (table->wraps_headings || separator == ':'))
        table_column(table, alignment,
                     arena_printf(table->arena, "%.*s", (int)(at + 1 - name), name), at + 1);
    else
        table_column(table, alignment, name, "");
}

static Table point_table(const Page *page, const Sweep *sweep)
{
    Table table = table_create(page);
    table_column(&table, ALIGN_RIGHT, "#", "");
    for (int axis = 0; axis < sweep->axes.count; axis++) {
        bool named = isnan(sweep->axes.items[axis].values.items[0].quantity);
        broken_column(&table, named ? ALIGN_LEFT : ALIGN_RIGHT, axis_short_name(sweep, axis), '_');
    }
    return table;
}

static void point_cells(Table *table, const Sweep *sweep, int position)
{
    table_cell(table, "%d", position + 1);
    for (int axis = 0; axis < sweep->axes.count; axis++)
        table_cell(table, "%s",
                   datum_label(table->arena, sweep_value(sweep, position, axis)->datum));
}

/* Waiting for a CPU counts as a wait here, and running on one does not. */
static void top_wait_cell(Table *table, const Metrics *metrics)
{
    const Metric *top = NULL;
    foreach (const Metric, part, *metrics)
        if (activity_name(part->name) && !g_str_equal(part->name, "active.cpu") &&
            part->value >= 0.005 && (!top || part->value > top->value))
            top = part;
    if (!top) {
        table_cell(table, "-");
        return;
    }
    /* "BufferMapping" is clear without its type; "tuple" is not. */
    const char *name = activity_name(top->name), *event = strchr(name, ':');
    table_cell(table, "%2.0f%% %s", 100 * top->value,
               event && g_ascii_isupper(event[1]) ? event + 1 : name);
}

void page_sweep_table(Page *page, const Digest *digest)
{
    Table table = point_table(page, digest->sweep);
    table_columns(&table, ALIGN_RIGHT, "tps|+/-|latency\nms|p99\nms|hit\nratio");
    bool with_standby = false;
    foreach (const DigestPoint, point, digest->points)
        with_standby |= metrics_find(&point->metrics, "standby.tps") != NULL;
    if (with_standby)
        table_columns(&table, ALIGN_RIGHT, "standby\ntps|most lag\nms");
    /* A mail is short of columns, and has a table of waits anyway. */
    bool with_waits = page->style != PAGE_MAIL;
    if (with_waits)
        table_column(&table, ALIGN_LEFT, "top wait", "");
    foreach (const DigestPoint, point, digest->points) {
        Metric tps = digest_metric(point, "tps");
        const Metric *hit_ratio = metrics_find(&point->metrics, "hit_ratio");
        point_cells(&table, digest->sweep, point->position);
        table_cell(&table, "%s", number_rounded(tps.value).text);
        table_cell(&table, "%s", number_percent(tps.half_width / tps.value).text);
        table_cell(&table, "%.3f", digest_metric(point, "latency_avg_ms").value);
        const Metric *p99 = metrics_find(&point->metrics, "latency_p99_ms");
        table_cell(&table, "%s", p99 ? arena_printf(page->arena, "%.3f", p99->value) : "-");
        table_cell(&table, "%s", number_percent(hit_ratio ? hit_ratio->value : NAN).text);
        if (with_standby) {
            table_cell(&table, "%s",
                       number_rounded(digest_metric(point, "standby.tps").value).text);
            table_cell(
                &table, "%s",
                number_rounded(digest_metric(point, "standby.replay_lag_max_ms").value).text);
        }
        if (with_waits)
            top_wait_cell(&table, &point->metrics);
    }
    page_table(page, &table);
    if (page->style == PAGE_TERMINAL)
        page_sweep_groups(page, digest, 2);
}

void page_sweep_groups(Page *page, const Digest *digest, int fewest_groups)
{
    Sentences groups = metrics_groups(page->arena, &digest->all);
    Table table = point_table(page, digest->sweep);

    table_column(&table, ALIGN_LEFT, "group", "");
    table_columns(&table, ALIGN_RIGHT, "tps|p50\nms|p95\nms|p99\nms");
    foreach (const DigestPoint, point, digest->points) {
        foreach_ptr (const char, group, groups) {
            const Metric *tps = metrics_find(&point->metrics, "group.%s.tps", group);
            if (!tps || groups.count < fewest_groups)
                continue;
            point_cells(&table, digest->sweep, point->position);
            table_cell(&table, "%s", group);
            table_cell(&table, "%s", number_rounded(tps->value).text);
            for (const int *percent = (const int[]){50, 95, 99, 0}; *percent; percent++)
                table_cell(
                    &table, "%.3f",
                    metrics_value(&point->metrics, "group.%s.latency_p%d_ms", group, *percent));
        }
    }
    page_table(page, &table);
}

void page_sweep_waits(Page *page, const Digest *digest)
{
    Metrics ranked = digest_activities(digest);
    int shown = 0;
    while (shown < smaller(ranked.count, SWEEP_ACTIVITIES) &&
           ranked.items[shown].value >= NEGLIGIBLE_SHARE)
        shown++;
    if (!shown)
        return;

    Table table = point_table(page, digest->sweep);
    for (int i = 0; i < shown; i++)
        broken_column(&table, ALIGN_RIGHT, activity_name(ranked.items[i].name), ':');
    foreach (const DigestPoint, point, digest->points) {
        point_cells(&table, digest->sweep, point->position);
        for (int i = 0; i < shown; i++)
            table_cell(&table, "%.1f%%", 100 * digest_metric(point, ranked.items[i].name).value);
    }
    page_table(page, &table);
}

static bool same_points(const Positions *one, const Positions *other)
{
    return one->count == other->count &&
           memcmp(one->items, other->items, one->count * sizeof *one->items) == 0;
}

void page_remarks(Page *page, const Digest *digest, const Remarks *remarks)
{
    bool universal = true;
    for (int i = 0; i < remarks->list.count; i++)
        universal &= remarks->list.items[i]->positions.count == digest->points.count;
    for (int i = 0; i < remarks->list.count; i++) {
        const Remark *remark = remarks->list.items[i];
        const char *text = remark_sentence(page->arena, remark);
        int count = remark->positions.count;
        /* So advice stays with its finding. */
        if (count < digest->points.count && i + 1 < remarks->list.count &&
            same_points(&remark->positions, &remarks->list.items[i + 1]->positions) &&
            g_str_has_suffix(text, "."))
            text = arena_printf(page->arena, "%s %s", text,
                                remark_sentence(page->arena, remarks->list.items[++i]));
        if (universal)
            page_item(page, "%s", text);
        else if (count == digest->points.count)
            page_item(page, "All points: %s", text);
        else
            page_item(page, "Point%s %s: %s", count > 1 ? "s" : "",
                      positions_label(page->arena, &remark->positions), text);
    }
}
