#include "results/plot/plot.h"

#include "results/record/likely.h"
#include "results/record/meaning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 16, MOST_ROWS = 48, MOST_NAMED_WAITS = 7, MOST_PANELS = 6 };

/* Values that span more than this factor get a logarithmic y axis. */
static const double LOG_Y_SPAN = 200;
/* Labels nearer than this share of the x axis would collide. */
static const double TICK_SPACING = 0.065;
/* A wait that never reaches this share of active time is drawn among the "other waits". */
static const double NAMED_WAIT_SHARE = 0.01;

typedef struct Plot {
    Arena *arena;
    const Selection *selection;
    const Digest *digest;
    const PlotRequest *request;
    Chart *chart;
    Error *error;
} Plot;

static Mark mark_at(double x, Metric metric)
{
    double scale = metric_is_share(metric.name) ? 100 : 1;
    double low, high;
    if (!metric_interval(&metric, &low, &high))
        low = high = NAN;
    return (Mark){x, scale * metric.value, scale * low, scale * high};
}

static int by_x(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void note_omission(const Plot *plot, int shown, const char *what)
{
    plot->chart->omission = arena_printf(
        plot->arena, "Only the first %d %s are drawn; choose others with SWEEP:AXIS=VALUE.", shown,
        what);
}

static bool choose_y_scale(const Plot *plot, Panel *panel, const char *metric)
{
    double least = INFINITY, most = 0;
    for (int i = 0; i < panel->series.count; i++) {
        for (int j = 0; j < panel->series.items[i].marks.count; j++) {
            least = fmin(least, panel->series.items[i].marks.items[j].y);
            most = fmax(most, panel->series.items[i].marks.items[j].y);
        }
    }
    PlotScale scale = plot->request->y_scale;
    if (scale == SCALE_LOG && least <= 0)
        return error_input(plot->error, (Place){"--y-scale", 0},
                           "%s reaches 0, which has no logarithm; use a linear scale", metric);
    bool spread = least > 0 && most > LOG_Y_SPAN * least && !metric_is_share(metric) &&
                  plot->chart->shape != CHART_COLUMNS;
    panel->log_y = scale == SCALE_LOG || (scale == SCALE_AUTOMATIC && spread);
    for (int i = 0; panel->log_y && i < panel->series.count; i++) {
        foreach (Mark, mark, panel->series.items[i].marks)
            if (mark->low <= 0)
                mark->low = mark->y / 10;
    }
    return true;
}

static bool axis_is_numeric(const SweepAxis *axis)
{
    for (int i = 0; i < axis->values.count; i++)
        if (!isfinite(axis->values.items[i].quantity))
            return false;
    return true;
}

/* Of the axes that vary, a numeric one before a named one, and then the one with most values. */
static int natural_x_axis(const Sweep *sweep, const bool *varies)
{
    int best = 0;
    int64_t best_merit = -1;
    for (int i = 0; i < sweep->axes.count; i++) {
        const SweepAxis *axis = &sweep->axes.items[i];
        int64_t merit =
            varies[i] * (axis->values.count + (int64_t)axis_is_numeric(axis) * INT32_MAX);
        if (merit > best_merit) {
            best = i;
            best_merit = merit;
        }
    }
    return best;
}

/* Where along the axis, from 0 to 1, the I-th of the sorted ticks falls. */
static double tick_place(const Chart *chart, int i, bool logarithmic)
{
    const Tick *ticks = chart->ticks.items;
    double first = ticks[0].x, last = ticks[chart->ticks.count - 1].x;
    return logarithmic ? log(ticks[i].x / first) / log(last / first)
                       : (ticks[i].x - first) / (last - first);
}

/* Least when the ticks are evenly spread. */
static double unevenness(const Chart *chart, bool logarithmic)
{
    double sum = 0;
    for (int i = 1; i < chart->ticks.count; i++)
        sum += pow(tick_place(chart, i, logarithmic) - tick_place(chart, i - 1, logarithmic), 2);
    return sum;
}

static bool choose_x_scale(const Plot *plot)
{
    Chart *chart = plot->chart;
    Tick *ticks = chart->ticks.items;
    int count = chart->ticks.count;
    PlotScale scale = plot->request->x_scale;
    bool possible =
        chart->shape == CHART_CURVES && ticks[0].x > 0 && ticks[count - 1].x > ticks[0].x;
    if (scale == SCALE_LOG && !possible)
        return error_input(
            plot->error, (Place){"--x-scale", 0},
            "a logarithmic axis needs two or more numbers above 0; use a linear one");
    chart->log_x = scale == SCALE_LOG ||
                   (scale == SCALE_AUTOMATIC && possible && ticks[count - 1].x >= 8 * ticks[0].x &&
                    unevenness(chart, true) < unevenness(chart, false));
    if (chart->shape != CHART_CURVES)
        return true;

    Tick *kept = ARENA_ARRAY(plot->arena, Tick, count);
    int kept_count = 0;
    for (int i = 0, last = 0; i < count; i++) {
        double distance =
            tick_place(chart, i, chart->log_x) - tick_place(chart, last, chart->log_x);
        if (i == 0 || distance >= TICK_SPACING)
            kept[kept_count++] = ticks[last = i];
    }
    chart->ticks.items = kept;
    chart->ticks.count = chart->ticks.room = kept_count;
    return true;
}

/* Makes a tick of each of the axis's values that is selected, and returns each value's x. */
static const double *place_values(const Plot *plot, int axis)
{
    const Digest *digest = plot->digest;
    const SweepAxis *values = &digest->sweep->axes.items[axis];
    bool *used = ARENA_ARRAY(plot->arena, bool, values->values.count);
    for (int i = 0; i < digest->points.count; i++)
        used[sweep_value_index(digest->sweep, digest->points.items[i].position, axis)] = true;

    Chart *chart = plot->chart;
    double *places = ARENA_ARRAY(plot->arena, double, values->values.count);
    for (int i = 0; i < values->values.count; i++) {
        const AxisValue *value = &values->values.items[i];
        places[i] = chart->shape == CHART_CURVES ? value->quantity : chart->ticks.count;
        if (used[i])
            VECTOR_ADD(plot->arena, chart->ticks) =
                (Tick){places[i], datum_label(plot->arena, value->datum)};
    }
    qsort(chart->ticks.items, chart->ticks.count, sizeof(Tick), by_x);
    return places;
}

/* NULL once the panel has all the lines that it can show. */
static Series *series_named(const Plot *plot, Panel *panel, const char *name)
{
    for (int i = 0; i < panel->series.count; i++)
        if (g_str_equal(panel->series.items[i].name, name))
            return &panel->series.items[i];
    if (panel->series.count == MOST_LINES) {
        if (!*plot->chart->omission)
            note_omission(plot, MOST_LINES, "lines");
        return NULL;
    }
    Series series = {.name = name, .colour = panel->series.count + 1};
    VECTOR_ADD(plot->arena, panel->series) = series;
    return &panel->series.items[panel->series.count - 1];
}

/* tps, and beneath it the hit ratio if that moves, or else the latency; then a standby's lag. */
static Sentences natural_metrics(const Plot *plot, const TimelineEntry *over_time)
{
    double least = 1, most = 0;
    for (int i = 0; !over_time && i < plot->digest->points.count; i++) {
        double ratio = digest_metric(&plot->digest->points.items[i], "hit_ratio").value;
        least = fmin(least, ratio);
        most = fmax(most, ratio);
    }
    Sentences metrics = {0};
    VECTOR_ADD(plot->arena, metrics) = "tps";
    if (most - least > 0.02)
        VECTOR_ADD(plot->arena, metrics) = "hit_ratio";
    else if (over_time && !metrics_find(&over_time->metrics, "latency_p99_ms"))
        VECTOR_ADD(plot->arena, metrics) = "latency_avg_ms"; /* a measured run's has no more */
    else
        VECTOR_ADD(plot->arena, metrics) = "latency_p99_ms";
    if (metrics_find(&plot->digest->points.items[0].metrics, "standby.replay_lag_ms"))
        VECTOR_ADD(plot->arena, metrics) =
            over_time ? "standby.replay_lag_ms" : "standby.replay_lag_max_ms";
    return metrics;
}

static Sentences add_panels(const Plot *plot, const TimelineEntry *over_time)
{
    Sentences metrics =
        plot->request->metrics.count ? plot->request->metrics : natural_metrics(plot, over_time);
    for (int i = 0; i < metrics.count; i++)
        VECTOR_ADD(plot->arena, plot->chart->panels) =
            (Panel){.y_label = metric_title(plot->arena, metrics.items[i])};
    return metrics;
}

static bool chart_sweep(const Plot *plot)
{
    const Digest *digest = plot->digest;
    const Sweep *sweep = digest->sweep;
    if (!sweep->axes.count)
        return error_input(plot->error, (Place){"--kind", 0},
                           "this scenario sweeps nothing; plot its timeline or its waits");
    const char *asked = plot->request->x_axis;
    int axis = asked ? sweep_find_axis(sweep, asked, (Place){"--x-axis", 0}, plot->error)
                     : natural_x_axis(sweep, digest->varies);
    if (axis < 0)
        return false;

    Chart *chart = plot->chart;
    chart->shape = axis_is_numeric(&sweep->axes.items[axis]) ? CHART_CURVES : CHART_COLUMNS;
    chart->x_label = axis_short_name(sweep, axis);
    const double *places = place_values(plot, axis);
    Sentences metrics = add_panels(plot, NULL);
    bool has_band = false;
    for (int i = 0; i < metrics.count; i++) {
        Panel *panel = &chart->panels.items[i];
        foreach (const DigestPoint, point, digest->points) {
            Series *series = series_named(
                plot, panel, digest_varying_label(plot->digest, point->position, axis));
            double x = places[sweep_value_index(sweep, point->position, axis)];
            double range[2];

            if (series)
                VECTOR_ADD(plot->arena, series->marks) =
                    mark_at(x, digest_metric(point, metrics.items[i]));
            if (series && likely_range(&point->metrics, metrics.items[i], range) && range[0] > 0)
                VECTOR_ADD(plot->arena, series->band) = (Mark){x, NAN, range[0], range[1]};
        }
        foreach (Series, series, panel->series) {
            qsort(series->marks.items, series->marks.count, sizeof(Mark), by_x);
            if (series->band.count > 0)
                qsort(series->band.items, series->band.count, sizeof(Mark), by_x);
            has_band |= series->band.count > 0;
        }
        if (!choose_y_scale(plot, panel, metrics.items[i]))
            return false;
    }
    chart->footer = arena_printf(plot->arena, "%s Bars: 95%%%s.", chart->footer,
                                 has_band ? "; bands: likely" : " confidence");
    return choose_x_scale(plot);
}

/* A stretch in which nothing finished has no latency, so a line leaves it out. */
static bool add_timeline(const Plot *plot, Series *series, const Outcome *outcome, const char *name)
{
    bool known = false;
    for (int i = 0; i < outcome->timeline.count; i++) {
        const TimelineEntry *entry = &outcome->timeline.items[i];
        const Metric *metric = metrics_find(&entry->metrics, "%s", name);
        Metric level = {name, metric ? metric->value : 0, NAN};
        known |= metric || activity_is_wait(name) || g_str_has_prefix(name, "standby.wait.");
        if (strstr(name, "latency_") && level.value == 0)
            level.value = NAN;
        VECTOR_ADD(plot->arena, series->marks) = mark_at(entry->end_seconds, level);
        /* The first stretch is drawn from its start, so that a single one is a line too. */
        if (i == 0) {
            series->marks.items[0].x = entry->start_seconds;
            VECTOR_ADD(plot->arena, series->marks) = mark_at(entry->end_seconds, level);
        }
    }
    return known;
}

Sentences metrics_groups(Arena *arena, const Metrics *metrics)
{
    Sentences groups = {0};

    foreach (const Metric, metric, *metrics)
        if (matches_any("group.*.tps", metric->name))
            VECTOR_ADD(arena, groups) =
                arena_printf(arena, "%.*s", (int)(strlen(metric->name) - strlen("group..tps")),
                             metric->name + strlen("group."));
    return groups;
}

/*
 * Groups get a line each, for a latency over them all would leap whenever a transaction that sleeps
 * came to its end. A group that seldom ends one has nothing to draw. "" stands for the whole run.
 */
static Sentences groups_to_draw(const Plot *plot, const Outcome *outcome)
{
    Sentences all = metrics_groups(plot->arena, &outcome->metrics), steady = {0};

    foreach_ptr (const char, group, all) {
        int stretches = 0;
        foreach (const TimelineEntry, entry, outcome->timeline)
            stretches += metrics_value(&entry->metrics, "group.%s.transactions", group) > 0;
        if (all.count > 1 && stretches > outcome->timeline.count / 5 &&
            metrics_value(&outcome->metrics, "group.%s.transactions", group) >
                outcome->timeline.count)
            VECTOR_ADD(plot->arena, steady) = group;
    }
    if (steady.count == 0)
        VECTOR_ADD(plot->arena, steady) = "";
    return steady;
}

/* A panel of the server's own metric, or of one group's, has one line for the run. */
static void add_run_lines(const Plot *plot, const Run *run, const Sentences *metrics, bool *known)
{
    const char *point = digest_varying_label(plot->digest, run->position, -1);
    Sentences groups = groups_to_draw(plot, run->outcome);
    int colours = 0;

    foreach (const Panel, panel, plot->chart->panels)
        colours = MAX(colours, panel->series.count);
    if (colours + groups.count > MOST_LINES)
        note_omission(plot, MOST_LINES, "lines");
    for (int i = 0; i < metrics->count; i++) {
        bool by_group =
            *groups.items[0] && matches_any("tps transactions latency_*", metrics->items[i]);

        for (int k = 0; k < MIN(by_group ? groups.count : 1, MOST_LINES - colours); k++) {
            Series series = {.name = point, .colour = colours + k + 1};
            const char *name = metrics->items[i];

            if (by_group)
                name = arena_printf(plot->arena, "group.%s.%s", groups.items[k], name);
            if (by_group && (groups.count > 1 || !*point))
                series.name =
                    arena_printf(plot->arena, "%s%s%s", point, *point ? ": " : "", groups.items[k]);
            known[i] |= add_timeline(plot, &series, run->outcome, name);
            VECTOR_ADD(plot->arena, plot->chart->panels.items[i].series) = series;
        }
    }
}

static bool chart_timeline(const Plot *plot)
{
    Chart *chart = plot->chart;
    Sentences metrics = {0};
    bool known[MOST_PANELS] = {false};
    int count = plot->selection->positions.count;

    chart->shape = CHART_LINES;
    for (int point = 0; point < MIN(count, MOST_LINES); point++) {
        g_autoptr(Run) run = selection_read(plot->selection, point, plot->error);
        if (!run)
            return false;
        if (!run->outcome->timeline.count)
            return error_input(plot->error, (Place){0},
                               "point %d has no timeline; run it again with run.progress set",
                               run->position + 1);
        if (point == 0)
            metrics = add_panels(plot, run->outcome->timeline.items);
        add_run_lines(plot, run, &metrics, known);
    }
    if (count > MOST_LINES)
        note_omission(plot, MOST_LINES, "points");
    for (int i = 0; i < metrics.count; i++) {
        if (!known[i] && plot->request->metrics.count)
            return error_input(plot->error, (Place){"--metric", 0},
                               "%s is not on the timeline; docs/metrics.md marks those that are",
                               metrics.items[i]);
        if (!choose_y_scale(plot, &chart->panels.items[i], metrics.items[i]))
            return false;
    }
    return true;
}

/* One bar, or one edge of a stretch of time: shares of active time, drawn `height` high in all. */
typedef struct Stack {
    double x, height;
    const Metrics *metrics;
} Stack;

typedef VECTOR(Stack) Stacks;

static double peak_share(const Stacks *stacks, const char *name)
{
    double peak = 0;
    for (int i = 0; i < stacks->count; i++)
        peak = fmax(peak, metrics_value(stacks->items[i].metrics, "%s", name));
    return peak;
}

static double active_share(const Metrics *metrics)
{
    double sum = 0;
    for (int i = 0; i < metrics->count; i++)
        if (activity_name(metrics->items[i].name))
            sum += metrics->items[i].value;
    return sum;
}

/* Lays the metric, or without one all that is left, on top of the panel's stacks. */
static void add_band(const Plot *plot, Panel *panel, const Stacks *stacks, const char *metric,
                     int colour)
{
    const Series *below =
        panel->series.count ? &panel->series.items[panel->series.count - 1] : NULL;
    Series band = {.name = metric ? activity_name(metric) : "other waits", .colour = colour};
    bool visible = !below;
    for (int i = 0; i < stacks->count; i++) {
        const Stack *stack = &stacks->items[i];
        double low = below ? below->marks.items[i].high : 0;
        double high = metric ? low + stack->height * metrics_value(stack->metrics, "%s", metric)
                             : stack->height * active_share(stack->metrics);
        visible |= high - low > stack->height * NAMED_WAIT_SHARE / 10;
        VECTOR_ADD(plot->arena, band.marks) = (Mark){stack->x, high, low, high};
    }
    if (visible)
        VECTOR_ADD(plot->arena, panel->series) = band;
}

static void add_stacked_panel(const Plot *plot, const Stacks *stacks, const char *y_label)
{
    Panel panel = {.y_label = y_label};
    add_band(plot, &panel, stacks, "active.cpu", COLOUR_CPU);
    add_band(plot, &panel, stacks, "active.run_queue", COLOUR_RUN_QUEUE);
    Metrics ranked = digest_activities(plot->digest);
    for (int i = 0, named = 0; i < ranked.count && named < MOST_NAMED_WAITS; i++) {
        const char *name = ranked.items[i].name;
        if (activity_is_wait(name) && peak_share(stacks, name) >= NAMED_WAIT_SHARE)
            add_band(plot, &panel, stacks, name, ++named);
    }
    add_band(plot, &panel, stacks, NULL, COLOUR_OTHER);
    VECTOR_ADD(plot->arena, plot->chart->panels) = panel;
}

static void chart_waits_by_point(const Plot *plot)
{
    int count = plot->digest->points.count;
    if (count > MOST_ROWS)
        note_omission(plot, count = MOST_ROWS, "points");
    Stacks stacks = {0};
    for (int i = 0; i < count; i++) {
        const DigestPoint *point = &plot->digest->points.items[i];
        VECTOR_ADD(plot->arena, stacks) = (Stack){i, 100, &point->metrics};
        VECTOR_ADD(plot->arena, plot->chart->ticks) =
            (Tick){i, digest_varying_label(plot->digest, point->position, -1)};
    }
    plot->chart->shape = CHART_STACKED_ROWS;
    add_stacked_panel(plot, &stacks, "share of backends' active time (%)");
}

static bool chart_waits(const Plot *plot)
{
    g_autoptr(Run) run = selection_read(plot->selection, 0, plot->error);
    if (!run)
        return false;
    if (plot->selection->positions.count > 1 || !run->outcome->timeline.count) {
        chart_waits_by_point(plot);
        return true;
    }

    Stacks stacks = {0};
    foreach (const TimelineEntry, entry, run->outcome->timeline) {
        double backends = metrics_value(&entry->metrics, "active_backends");
        VECTOR_ADD(plot->arena, stacks) = (Stack){entry->start_seconds, backends, &entry->metrics};
        VECTOR_ADD(plot->arena, stacks) = (Stack){entry->end_seconds, backends, &entry->metrics};
    }
    plot->chart->shape = CHART_STACKED_AREA;
    add_stacked_panel(plot, &stacks, metric_title(plot->arena, "active_backends"));
    return true;
}

/* Refuses an option that the kind of plot would ignore. */
static bool check_request(const PlotRequest *request, PlotKind kind, Error *error)
{
    if (kind != PLOT_SWEEP && (request->x_axis || request->x_scale))
        return error_input(error, (Place){request->x_axis ? "--x-axis" : "--x-scale", 0},
                           "only a plot of --kind sweep has this choice; leave it out");
    if (kind == PLOT_WAITS && (request->metrics.count || request->y_scale))
        return error_input(error, (Place){request->y_scale ? "--y-scale" : "--metric", 0},
                           "a plot of waits has no such choice; leave it out");
    return request->metrics.count <= MOST_PANELS ||
           error_input(error, (Place){"--metric", 0}, "a plot holds up to %d metrics; make several",
                       MOST_PANELS);
}

bool plot_chart(const Selection *selection, const Digest *digest, const PlotRequest *request,
                Chart *chart, Error *error)
{
    PlotKind kind = request->kind;
    if (kind == PLOT_AUTOMATIC)
        kind = digest->points.count > 1 ? PLOT_SWEEP : PLOT_TIMELINE;
    if (!check_request(request, kind, error))
        return false;
    Plot plot = {digest->arena, selection, digest, request, chart, error};

    const Sweep *sweep = digest->sweep;
    const char *fixed = digest_fixed_label(digest);
    const char *title =
        *fixed ? arena_printf(plot.arena, "%s: %s", sweep->name, fixed) : sweep->name;
    const char *machine =
        digest->machines.list.count == 1 ? digest->machines.list.items[0]->text : "";
    *chart = (Chart){.title = request->title ? request->title : title,
                     .subtitle = *sweep->description ? sweep->description : sweep->command,
                     .footer = arena_printf(plot.arena, "%s%s%s.", digest_origin(digest),
                                            *machine ? "; " : "", machine),
                     .x_label = "seconds",
                     .omission = ""};

    return kind == PLOT_SWEEP      ? chart_sweep(&plot)
           : kind == PLOT_TIMELINE ? chart_timeline(&plot)
                                   : chart_waits(&plot);
}
