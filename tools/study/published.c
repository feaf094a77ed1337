#include "tools/study/published.h"

#include "models/observe/diagnosis_timeline.h"
#include "tools/input/metric.h"
#include "tools/input/sheet.h"
#include "tools/input/text.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

/* ---- Figures that sum up progress lines, whether published or simulated ---- */

static const char stall_figures[] = "unstalled_tps|slowest_tps|first_stall_s|stalls";
enum { UNSTALLED_TPS, SLOWEST_TPS, FIRST_STALL_SECONDS, STALLS, STALL_FIGURES };

/* The first stall is at the middle of its first line, or at the end of a run that has none. */
static double stall_figure(const Outcome *outcome, int which)
{
    if (outcome->timeline.count == 0)
        return NAN;

    int usual = usual_stretch(outcome), last = outcome->timeline.count - 1;
    double figures[STALL_FIGURES] = {stretch_metric(outcome, usual, "tps"), INFINITY,
                                     outcome->timeline.items[last].end_seconds};
    for (int i = last; i >= 0; i--) {
        const TimelineEntry *line = &outcome->timeline.items[i];

        figures[SLOWEST_TPS] = fmin(figures[SLOWEST_TPS], stretch_metric(outcome, i, "tps"));
        if (has_slumped(outcome, i, usual) && (i == 0 || !has_slumped(outcome, i - 1, usual))) {
            figures[FIRST_STALL_SECONDS] = (line->start_seconds + line->end_seconds) / 2;
            figures[STALLS]++;
        }
    }
    return figures[which];
}

/* ---- Reading ---- */

static bool read_role(const char *text, Place place, Role *role, Error *error)
{
    int choice = choices_find("fit|predict", text);

    *role = choice == 0 ? ROLE_FIT : ROLE_PREDICT;
    return choice >= 0 ||
           error_input(error, place, "the role is \"%.40s\"; write fit or predict", text);
}

static Cell *add_cell(Study *study, const char *name, const char *metric, Role role)
{
    Cell *cell = &VECTOR_ADD(study->arena, study->cells);

    *cell = (Cell){name, metric, role, .published = NAN, .simulated = NAN, .half_width = NAN};
    return cell;
}

static bool read_cells(Study *study, const char *path, Error *error)
{
    enum { CELL, METRIC, PUBLISHED, ROLE };
    const char *text = files_text(study->files, path, (Place){0}, error);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    SheetRows rows = {0};

    if (!text || !sheet_read(study->arena, text, path, "cell|metric|published|role", "published",
                             &rows, error))
        return false;
    foreach (SheetRow, row, rows) {
        Cell *cell = add_cell(study, row->texts[CELL], row->texts[METRIC], ROLE_PREDICT);

        cell->in_table = true;
        cell->place = row->place;
        cell->published = row->numbers[PUBLISHED];
        if (!read_role(row->texts[ROLE], row->place, &cell->role, error) ||
            !(choices_find(stall_figures, cell->metric) >= 0 ||
              metric_check_name(cell->metric, row->place, error)))
            return false;
        if (cell->published <= 0)
            return error_input(error, row->place,
                               "published is \"%.40s\", and errors are shares of it; write a "
                               "number above 0, or remove the line",
                               row->texts[PUBLISHED]);

        /* POINT and POINT/METRIC are two names for one figure. */
        char *long_name = arena_printf(study->arena, "%s/%s", cell->name, cell->metric);
        const SheetRow *earlier = g_hash_table_lookup(seen, cell->name);
        if (earlier || (earlier = g_hash_table_lookup(seen, long_name)))
            return error_input(error, row->place,
                               "the cell \"%.200s\" is repeated from line %d; keep one of them, or "
                               "name those of different metrics POINT/METRIC",
                               cell->name, earlier->place.line);
        g_hash_table_insert(seen, (char *)cell->name, row);
        g_hash_table_insert(seen, long_name, row);
    }
    return true;
}

static Timeline *find_timeline(const Study *study, const char *point)
{
    for (int i = 0; i < study->timelines.count; i++)
        if (strcmp(study->timelines.items[i].point, point) == 0)
            return &study->timelines.items[i];
    return NULL;
}

#define FIGURES "time_s|tps|latency_avg_ms|latency_stddev_ms"

static bool read_progress(Study *study, const char *path, Error *error)
{
    enum { POINT, TIME, TPS, AVERAGE, STDDEV, ROLE };
    const char *text = files_text(study->files, path, (Place){0}, error);
    SheetRows rows = {0};

    if (!text ||
        !sheet_read(study->arena, text, path, "point|" FIGURES "|role", FIGURES, &rows, error))
        return false;
    foreach (const SheetRow, row, rows) {
        Role role;

        if (!read_role(row->texts[ROLE], row->place, &role, error))
            return false;
        if (!find_timeline(study, row->texts[POINT]))
            VECTOR_ADD(study->arena, study->timelines) =
                (Timeline){row->texts[POINT], role, row->place, .published.arena = study->arena};

        Timeline *timeline = find_timeline(study, row->texts[POINT]);
        Outcome *lines = &timeline->published;
        int count = lines->timeline.count;
        TimelineEntry line = {count ? lines->timeline.items[count - 1].end_seconds : 0,
                              .end_seconds = row->numbers[TIME]};
        if (timeline->role != role)
            return error_input(error, row->place,
                               "the point's earlier lines have the other role; give them all the "
                               "same");
        if (line.end_seconds <= line.start_seconds)
            return error_input(error, row->place,
                               "time_s does not advance; give each of a point's lines once, in "
                               "order of time");
        for (int k = TPS; k <= STDDEV; k++) {
            const char *name = choices_at(study->arena, FIGURES, k - TIME);
            if (row->numbers[k] < 0)
                return error_input(error, row->place, "%s is below 0; correct it", name);
            metrics_add(study->arena, &line.metrics, row->numbers[k], "%s", name);
        }
        /* pgbench does not print this. All its clients are taken to run throughout. */
        metrics_add(study->arena, &line.metrics, 1, "active_backends");
        VECTOR_ADD(study->arena, lines->timeline) = line;
    }
    return true;
}

bool published_read(Study *study, Error *error)
{
    const char *progress = study_path(study, "progress.csv");

    if (!read_cells(study, study_path(study, "published.csv"), error) ||
        (study_has_file(study, "progress.csv") && !read_progress(study, progress, error)))
        return false;
    foreach (const Timeline, timeline, study->timelines) {
        for (int figure = 0; figure < STALL_FIGURES; figure++) {
            const char *metric = choices_at(study->arena, stall_figures, figure);
            const char *name = arena_printf(study->arena, "%s/%s", timeline->point, metric);
            Cell *cell = add_cell(study, name, metric, timeline->role);
            cell->place = timeline->place;
            cell->published = stall_figure(&timeline->published, figure);
        }
    }
    return true;
}

/* ---- Simulated figures ---- */

bool cell_is_of_point(const Cell *cell, const char *point)
{
    if (cell->point)
        return strcmp(cell->point, point) == 0;
    if (!g_str_has_prefix(cell->name, point))
        return false;

    const char *rest = cell->name + strlen(point);
    return !*rest || (*rest == '/' && strcmp(rest + 1, cell->metric) == 0);
}

bool cell_refuse(const Cell *cell, Error *error)
{
    return error_input(error, cell->place,
                       "the scenario has no point for %.200s; name a cell by the labels of its "
                       "axes, with slashes between",
                       cell->name);
}

int cell_position(Arena *arena, const Cell *cell, const Sweep *sweep, Error *error)
{
    for (int position = 0; position < sweep_size(sweep); position++)
        if (cell_is_of_point(cell, point_name(arena, sweep, position)))
            return position;
    cell_refuse(cell, error);
    return -1;
}

const Cell *cell_named(const Study *study, const char *name)
{
    foreach (const Cell, cell, study->cells)
        if (strcmp(cell->name, name) == 0)
            return cell;
    return NULL;
}

bool cell_is_speed(const Cell *cell)
{
    return g_str_has_suffix(cell->metric, "tps") || g_str_has_suffix(cell->metric, "_seconds");
}

double cell_value(const Cell *cell, const Outcome *outcome)
{
    int figure = choices_find(stall_figures, cell->metric);
    if (figure >= 0)
        return stall_figure(outcome, figure);

    const Metric *metric = metrics_find(&outcome->metrics, "%s", cell->metric);
    double per = !cell->per;
    foreach_entry (entry, cell->per)
        per += metrics_value(&outcome->metrics, "%s", entry->value->text);
    return metric ? metric->value / per : metric_is_zero_if_absent(cell->metric) ? 0 : NAN;
}

bool study_check_simulated(const Study *study, Error *error)
{
    foreach (const Cell, cell, study->cells) {
        if (!cell->in_table || !cell->run || !isnan(cell->simulated))
            continue;
        if (!metric_check_in(&cell->run->outcome->metrics, cell->metric, cell->place, error))
            return false;
    }
    return true;
}

static bool fill_cells(Study *study, const char *point, const Run *run)
{
    bool any = false;

    foreach (Cell, cell, study->cells) {
        if (!cell_is_of_point(cell, point))
            continue;

        const Metric *metric = metrics_find(&run->outcome->metrics, "%s", cell->metric);
        cell->simulated = cell_value(cell, run->outcome);
        cell->half_width = metric && !cell->per ? metric->half_width : NAN;
        cell->run = run;
        any = true;
    }
    return any;
}

void study_take_run(Study *study, Run *run)
{
    const char *point = point_name(study->arena, run->sweep, run->position);
    Timeline *timeline = find_timeline(study, point);

    VECTOR_ADD(study->arena, study->runs) = run;
    if (timeline)
        timeline->simulated = run->outcome;
    /* A finding may speak of a point whose figures the source does not give. */
    if (!fill_cells(study, point, run)) {
        add_cell(study, arena_printf(study->arena, "%s/tps", point), "tps", ROLE_PREDICT);
        fill_cells(study, point, run);
    }
}

/* ---- Choosing cells ---- */

bool cell_is_chosen(const Cell *cell, CellChoice choice)
{
    if (!choice.cells)
        return cell->in_table;
    for (int i = 0; i < choice.cells->entries.count; i++)
        if (g_pattern_match_simple(choice.cells->entries.items[i].value->text, cell->name))
            return true;
    return g_pattern_match_simple(choice.cells->text, cell->name);
}

const Cell *cell_counterpart(const Study *study, const Cell *cell, CellChoice choice)
{
    if (!choice.against)
        return cell->baseline ? cell_named(study, cell->baseline) : NULL;

    g_auto(GStrv) parts = g_strsplit(cell->name, "/", -1);

    for (char **part = parts; *part; part++) {
        const Node *other = node_get(choice.against, *part);
        if (other) {
            g_free(*part);
            *part = g_strdup(other->text);
        }
    }

    g_autofree char *name = g_strjoinv("/", parts);
    const Cell *other = cell_named(study, name);
    return other == cell ? NULL : other;
}

ErrorSummary study_errors(const Study *study, Role role)
{
    double *errors = ARENA_ARRAY(study->arena, double, study->cells.count);
    ErrorSummary summary = {0};
    int close = 0;

    foreach (const Cell, cell, study->cells) {
        if (!cell->in_table || cell->role != role || !cell->run)
            continue;

        double error = isnan(cell->simulated) ? 1 : fabs(cell->simulated / cell->published - 1);
        errors[summary.count++] = error;
        close += error <= CLOSE_ERROR;
        summary.worst = fmax(summary.worst, error);
    }
    if (summary.count > 0) {
        summary.median = gsl_stats_median(errors, 1, summary.count);
        summary.share_close = (double)close / summary.count;
    }
    return summary;
}
