#include "tools/tune/hit_curves.h"

#include "models/config/settings.h"
#include "results/record/meaning.h"

#include <math.h>
#include <string.h>

enum { RELATIONS_SHOWN = 4, MOST_LINES = 16 };

static const char POOL[] = "shared_buffers";
static const char READS_AT[] = "blks_read_at.";

/* The share of the avoidable reads that may remain on the plateau. */
static const double PLATEAU_SLACK = 0.005;
/* A curve that gains less than this share of its accesses is flat. */
static const double LEAST_GAIN = 1e-5;

/* ---- Reading the metrics ---- */

/* `prefix` is what stands before READS_AT. */
static HitCurve start_curve(Arena *arena, const Metrics *metrics, const char *prefix)
{
    if (!*prefix) {
        double reads =
            metrics_value(metrics, "heap_blks_read") + metrics_value(metrics, "idx_blks_read");
        double hits =
            metrics_value(metrics, "heap_blks_hit") + metrics_value(metrics, "idx_blks_hit");
        return (HitCurve){POOL, .accesses = hits + reads, .own_reads = reads};
    }

    char *name = arena_copy_text(arena, strchr(prefix, '.') + 1);
    double reads = metrics_value(metrics, "%sblks_read", prefix);
    bool of_slru = g_str_has_prefix(prefix, "slru.");

    name[strlen(name) - 1] = '\0';
    return (HitCurve){of_slru ? name : POOL, of_slru ? NULL : name,
                      metrics_value(metrics, "%sblks_hit", prefix) + reads, .own_reads = reads};
}

/* Whether the largest size tried still saves reads, and leaves some to save. */
static bool is_still_rising(const HitCurve *curve)
{
    return curve->plateau > 0 && curve->plateau + 1 == curve->points.count &&
           curve->points.items[curve->plateau].reads > 0;
}

/* The knee is the point farthest above the chord from the smallest size to the plateau. */
static void find_knee(HitCurve *curve)
{
    const CurvePoint *points = curve->points.items;
    double fewest = points[0].reads;

    for (int i = 0; i < curve->points.count; i++)
        fewest = fmin(fewest, points[i].reads);

    double gain = points[0].reads - fewest;
    if (gain <= LEAST_GAIN * curve->accesses)
        return;
    while (points[curve->plateau].reads - fewest > PLATEAU_SLACK * gain)
        curve->plateau++;

    double span = (double)(points[curve->plateau].pages - points[0].pages);
    double farthest = 0.05; /* nearer than this, the curve is straight up to the plateau */
    curve->knee = is_still_rising(curve) ? 0 : curve->plateau;
    for (int i = 1; i < curve->plateau; i++) {
        double above = (points[0].reads - points[i].reads) / gain -
                       (double)(points[i].pages - points[0].pages) / span;
        if (above > farthest) {
            farthest = above;
            curve->knee = i;
        }
    }
}

HitCurves hit_curves_of(Arena *arena, const Metrics *metrics)
{
    HitCurves all = {0}, used = {0};
    const char *current = NULL;

    foreach (const Metric, metric, *metrics) {
        const char *at = g_strrstr(metric->name, READS_AT);
        int64_t pages = at ? g_ascii_strtoll(at + strlen(READS_AT), NULL, 10) : 0;
        if (pages <= 0)
            continue;

        const char *prefix = arena_printf(arena, "%.*s", (int)(at - metric->name), metric->name);
        if (!current || !g_str_equal(prefix, current))
            VECTOR_ADD(arena, all) = start_curve(arena, metrics, current = prefix);
        VECTOR_ADD(arena, all.items[all.count - 1].points) =
            (CurvePoint){pages, metric->value, metric->half_width};
    }
    for (int i = 0; i < all.count; i++) {
        find_knee(&all.items[i]);
        if (all.items[i].accesses > 0)
            VECTOR_ADD(arena, used) = all.items[i];
    }
    return used;
}

static double hit_ratio(const HitCurve *curve, double reads)
{
    return 1 - reads / curve->accesses;
}

static const char *size_label(Arena *arena, int64_t pages)
{
    return setting_label(arena, &(RunSetting){POOL, datum_number((double)pages), "8kB"});
}

/* An SLRU's sizes go far past any use, so people see only one beyond its plateau. */
static int points_shown(const HitCurve *curve)
{
    return g_str_equal(curve->cache, POOL) ? curve->points.count
                                           : (int)smaller(curve->plateau + 2, curve->points.count);
}

/* ---- As text ---- */

static const char *point_text(Arena *arena, const HitCurve *curve, int at)
{
    const CurvePoint *point = &curve->points.items[at];
    return arena_printf(arena, "%s (%s)", size_label(arena, point->pages),
                        number_percent(hit_ratio(curve, point->reads)).text);
}

static void page_cache(Page *page, const HitCurve *curve, double seconds)
{
    bool has_intervals = isfinite(curve->points.items[0].half_width);
    Table table = table_create(page);

    Arena *arena = page->arena;
    NumberText own = number_percent(hit_ratio(curve, curve->own_reads));

    if (curve->plateau == 0)
        page_paragraph(page, "%s: no size does better than %s. As configured, %s.", curve->cache,
                       point_text(arena, curve, 0), own.text);
    else
        page_paragraph(page, "%s: %s%s, and the curve %s %s. As configured, %s.", curve->cache,
                       curve->knee ? "the knee is at " : "there is no knee",
                       curve->knee ? point_text(arena, curve, curve->knee) : "",
                       is_still_rising(curve) ? "still rises at" : "is flat from",
                       point_text(arena, curve, curve->plateau), own.text);

    if (curve->plateau == 0 && !g_str_equal(curve->cache, POOL))
        return;
    table_columns(&table, ALIGN_RIGHT, "size|hit ratio");
    if (has_intervals)
        table_column(&table, ALIGN_RIGHT, "+/-", "");
    table_column(&table, ALIGN_RIGHT, "reads/s", "");
    table_column(&table, ALIGN_LEFT, "reads", "");
    for (int i = 0; i < points_shown(curve); i++) {
        const CurvePoint *point = &curve->points.items[i];
        table_cell(&table, "%s", size_label(page->arena, point->pages));
        table_cell(&table, "%s", number_percent(hit_ratio(curve, point->reads)).text);
        if (has_intervals)
            table_cell(&table, "%.2f", 100 * point->half_width / curve->accesses);
        table_cell(&table, "%.0f", point->reads / seconds);
        table_bar(&table, point->reads / fmax(curve->points.items[0].reads, 1),
                  i > 0 && i == curve->knee ? "knee" : "");
    }
    page_table(page, &table);
}

static void page_relations(Page *page, const HitCurves *curves)
{
    const HitCurve *pool = &curves->items[0];
    Table table = table_create(page);

    table_column(&table, ALIGN_LEFT, "relation", "");
    table_columns(&table, ALIGN_RIGHT, "accesses|hits now|its knee|flat from");
    for (const HitCurve *curve = pool; curve < curves->items + curves->count; curve++) {
        if (!curve->relation)
            continue;
        table_cell(&table, "%s", curve->relation);
        table_cell(&table, "%s", number_percent(curve->accesses / pool->accesses).text);
        table_cell(&table, "%s", number_percent(hit_ratio(curve, curve->own_reads)).text);
        table_cell(&table, "%s", curve->knee ? point_text(page->arena, curve, curve->knee) : "-");
        table_cell(&table, "%s",
                   is_still_rising(curve)
                       ? "-"
                       : size_label(page->arena, curve->points.items[curve->plateau].pages));
    }
    page_table(page, &table);
}

void hit_curves_page(Page *page, const HitCurves *curves, const Run *run)
{
    const Metrics *metrics = &run->outcome->metrics;
    const Metric *own = metrics_find(metrics, "hit_ratio");

    if (run->sweep->axes.count > 0)
        page_heading(page, 2, point_label(page->arena, run->sweep, run->position));
    if (curves->count == 0)
        page_paragraph(page, "The workload uses no page, so there is nothing to size.");
    foreach (const HitCurve, curve, *curves) {
        if (!curve->relation)
            page_cache(page, curve, metrics_value(metrics, "simulated_seconds"));
        if (!curve->relation && g_str_equal(curve->cache, POOL))
            page_relations(page, curves);
    }
    if (curves->count > 0 && run->repeats == 1 && own && isfinite(own->half_width))
        page_paragraph(page,
                       "The configured pool's hit ratio is known to +/- %.2f points (95%%). "
                       "--set run.repeats=5 gives every size an interval.",
                       100 * own->half_width);
}

/* ---- For programs ---- */

static Json *json_curve(const HitCurve *curve)
{
    const CurvePoint *points = curve->points.items;
    Json *sizes = json_object_new_array();

    for (const CurvePoint *point = points; point < points + curve->points.count; point++) {
        Json *size = JSON_OBJECT({"pages", json_number(point->pages)},
                                 {"hit_ratio", json_number(hit_ratio(curve, point->reads))},
                                 {"reads", json_number(point->reads)});
        if (isfinite(point->half_width))
            json_set(size, "half_width", json_number(point->half_width / curve->accesses));
        json_object_array_add(sizes, size);
    }
    return JSON_OBJECT({"cache", json_text(curve->cache)}, {"relation", json_text(curve->relation)},
                       {"accesses", json_number(curve->accesses)},
                       {"hit_ratio", json_number(hit_ratio(curve, curve->own_reads))},
                       {"knee", curve->knee ? json_number(points[curve->knee].pages) : NULL},
                       {"flat_from", json_number(points[curve->plateau].pages)}, {"sizes", sizes});
}

Json *hit_curves_json(const HitCurves *curves, const Run *run)
{
    Json *list = json_object_new_array();

    for (int i = 0; i < curves->count; i++)
        json_object_array_add(list, json_curve(&curves->items[i]));
    return JSON_OBJECT({"point", json_point(run->sweep, run->position)}, {"curves", list});
}

void hit_curves_csv_header(GString *out, const Sweep *sweep)
{
    for (int axis = 0; axis < sweep->axes.count; axis++) {
        csv_append_text(out, sweep->axes.items[axis].name);
        g_string_append_c(out, ',');
    }
    g_string_append(out, "cache,relation,pages,bytes,hit_ratio,half_width,reads,knee\n");
}

void hit_curves_csv(GString *out, const HitCurves *curves, const Run *run)
{
    foreach (const HitCurve, curve, *curves) {
        for (int i = 0; i < curve->points.count; i++) {
            const CurvePoint *point = &curve->points.items[i];
            for (int axis = 0; axis < run->sweep->axes.count; axis++) {
                csv_append_datum(out, sweep_value(run->sweep, run->position, axis)->datum);
                g_string_append_c(out, ',');
            }
            g_string_append_printf(out, "%s,", curve->cache);
            csv_append_text(out, curve->relation ? curve->relation : "");
            g_string_append_printf(out, ",%lld,%lld,%s,%s,%s,%d\n", (long long)point->pages,
                                   (long long)point->pages * PAGE_BYTES,
                                   number_exact(hit_ratio(curve, point->reads)).text,
                                   isfinite(point->half_width)
                                       ? number_exact(point->half_width / curve->accesses).text
                                       : "",
                                   number_exact(point->reads).text, i > 0 && i == curve->knee);
        }
    }
}

/* ---- As a picture ---- */

Chart hit_curves_chart(Arena *arena, const Sweep *sweep)
{
    Chart chart = {CHART_CURVES,
                   .title = sweep->name,
                   .subtitle = "Hit ratio against size",
                   .footer = "Shadow caches in one simulated run; rings mark the knees",
                   .x_label = "size of the cache",
                   .omission = "",
                   .log_x = true};

    VECTOR_ADD(arena, chart.panels) = (Panel){"hit ratio (%)", .fits_y = true};
    return chart;
}

static void add_tick(Arena *arena, Chart *chart, int64_t pages)
{
    for (int i = 0; i < chart->ticks.count; i++)
        if (chart->ticks.items[i].x == (double)pages)
            return;
    if ((pages & (pages - 1)) == 0)
        VECTOR_ADD(arena, chart->ticks) = (Tick){(double)pages, size_label(arena, pages)};
}

static void draw_curve(Arena *arena, Chart *chart, const HitCurve *curve, const char *name)
{
    Panel *panel = &chart->panels.items[0];
    Series series = {name, .colour = panel->series.count + 1};

    for (int i = 0; i < points_shown(curve); i++) {
        const CurvePoint *point = &curve->points.items[i];
        Mark mark = {(double)point->pages, 100 * hit_ratio(curve, point->reads),
                     100 * hit_ratio(curve, point->reads + point->half_width),
                     100 * hit_ratio(curve, point->reads - point->half_width)};
        VECTOR_ADD(arena, series.marks) = mark;
        add_tick(arena, chart, point->pages);
        if (i > 0 && i == curve->knee && !curve->relation)
            VECTOR_ADD(arena, panel->callouts) =
                (Callout){mark.x, mark.y, size_label(arena, point->pages)};
    }
    VECTOR_ADD(arena, panel->series) = series;
}

void hit_curves_draw(Arena *arena, Chart *chart, const HitCurves *curves, const Run *run)
{
    bool alone = sweep_size(run->sweep) == 1;
    const char *point =
        alone ? "" : arena_printf(arena, ", %s", point_label(arena, run->sweep, run->position));
    int relations = 0;

    for (int i = 0; i < curves->count; i++) {
        const HitCurve *curve = &curves->items[i];
        if ((i > 0 && curve->plateau == 0) ||
            (curve->relation && (!alone || ++relations > RELATIONS_SHOWN)))
            continue;
        if (chart->panels.items[0].series.count == MOST_LINES)
            chart->omission = "Further curves are left out; narrow the sweep with --set";
        else
            draw_curve(arena, chart, curve,
                       arena_printf(arena, "%s%s", curve->relation ? curve->relation : curve->cache,
                                    point));
    }
}
