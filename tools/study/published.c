#include "tools/study/published.h"

#include "results/embedded.h"
#include "results/text.h"
#include "tools/input/metric.h"
#include "tools/input/sheet.h"
#include "tools/input/text.h"
#include "tools/study/stalls.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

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

static const StallFigure *find_stall_figure(const char *name)
{
    for (const StallFigure *figure = stall_figures; figure->name; figure++)
        if (strcmp(figure->name, name) == 0)
            return figure;
    return NULL;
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
    for (int i = 0; i < rows.count; i++) {
        SheetRow *row = &rows.items[i];
        Cell *cell = add_cell(study, row->texts[CELL], row->texts[METRIC], ROLE_PREDICT);

        cell->in_table = true;
        cell->place = row->place;
        cell->published = row->numbers[PUBLISHED];
        if (!read_role(row->texts[ROLE], row->place, &cell->role, error) ||
            !(find_stall_figure(cell->metric) ||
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
    for (int i = 0; i < rows.count; i++) {
        const SheetRow *row = &rows.items[i];
        ProgressLine line = {row->numbers[TIME], row->numbers[TPS], row->numbers[AVERAGE],
                             row->numbers[STDDEV]};
        Role role;

        if (!read_role(row->texts[ROLE], row->place, &role, error))
            return false;
        if (!find_timeline(study, row->texts[POINT]))
            VECTOR_ADD(study->arena, study->timelines) =
                (Timeline){row->texts[POINT], role, .place = row->place};

        Timeline *timeline = find_timeline(study, row->texts[POINT]);
        ProgressLines *lines = &timeline->published;
        if (timeline->role != role)
            return error_input(error, row->place,
                               "the point's earlier lines have the other role; give them all the "
                               "same");
        if (line.end_seconds <= (lines->count ? lines->items[lines->count - 1].end_seconds : 0))
            return error_input(error, row->place,
                               "time_s does not advance; give each of a point's lines once, in "
                               "order of time");
        if (line.tps < 0 || line.latency_avg_ms < 0 || line.latency_stddev_ms < 0)
            return error_input(error, row->place, "a rate or a latency is below 0; correct it");
        VECTOR_ADD(study->arena, *lines) = line;
    }
    return true;
}

static bool exists(const char *path)
{
    return g_str_has_prefix(path, BUILT_IN) ? embedded_text(path + strlen(BUILT_IN)) != NULL
                                            : g_file_test(path, G_FILE_TEST_EXISTS);
}

bool published_read(Study *study, Error *error)
{
    const char *progress = study_path(study, "progress.csv");

    if (!read_cells(study, study_path(study, "published.csv"), error) ||
        (exists(progress) && !read_progress(study, progress, error)))
        return false;
    for (int i = 0; i < study->timelines.count; i++) {
        const Timeline *timeline = &study->timelines.items[i];

        for (const StallFigure *figure = stall_figures; figure->name; figure++) {
            const char *name = arena_printf(study->arena, "%s/%s", timeline->point, figure->name);
            Cell *cell = add_cell(study, name, figure->name, timeline->role);
            cell->place = timeline->place;
            cell->published = figure->of(&timeline->published);
        }
    }
    return true;
}

/* ---- Simulated figures ---- */

const char *point_name(Arena *arena, const Sweep *sweep, int position)
{
    const char *name = "";

    for (int axis = 0; axis < sweep->axes.count; axis++)
        name = arena_printf(arena, "%s%s%s", name, axis ? "/" : "",
                            datum_label(arena, sweep_value(sweep, position, axis)->datum));
    return name;
}

bool cell_is_of_point(const Cell *cell, const char *point)
{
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

double cell_value(const Cell *cell, const Outcome *outcome)
{
    const StallFigure *figure = find_stall_figure(cell->metric);
    if (figure) {
        ProgressLines lines = progress_lines(outcome->arena, outcome);
        return lines.count > 0 ? figure->of(&lines) : NAN;
    }

    const Metric *metric = metrics_find(&outcome->metrics, "%s", cell->metric);
    return metric ? metric->value : metric_is_zero_if_absent(cell->metric) ? 0 : NAN;
}

bool study_check_simulated(const Study *study, Error *error)
{
    for (int i = 0; i < study->cells.count; i++) {
        const Cell *cell = &study->cells.items[i];
        if (!cell->in_table || !cell->run || !isnan(cell->simulated))
            continue;
        if (find_stall_figure(cell->metric))
            return error_input(error, cell->place,
                               "%s needs progress lines; give the scenario a run.progress",
                               cell->metric);
        if (!metric_check_in(&cell->run->outcome->metrics, cell->metric, cell->place, error))
            return false;
    }
    return true;
}

static bool fill_cells(Study *study, const char *point, const Run *run)
{
    bool any = false;

    for (int i = 0; i < study->cells.count; i++) {
        Cell *cell = &study->cells.items[i];
        if (!cell_is_of_point(cell, point))
            continue;

        const Metric *metric = metrics_find(&run->outcome->metrics, "%s", cell->metric);
        cell->simulated = cell_value(cell, run->outcome);
        cell->half_width = metric ? metric->half_width : NAN;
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
        timeline->simulated = progress_lines(study->arena, run->outcome);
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
    g_auto(GStrv) parts = g_strsplit(cell->name, "/", -1);

    for (char **part = parts; *part; part++) {
        const Node *other = node_get(choice.against, *part);
        if (other) {
            g_free(*part);
            *part = g_strdup(other->text);
        }
    }

    g_autofree char *name = g_strjoinv("/", parts);
    for (int i = 0; i < study->cells.count; i++)
        if (&study->cells.items[i] != cell && strcmp(study->cells.items[i].name, name) == 0)
            return &study->cells.items[i];
    return NULL;
}

ErrorSummary study_errors(const Study *study, Role role)
{
    double *errors = ARENA_ARRAY(study->arena, double, study->cells.count);
    ErrorSummary summary = {0};
    int close = 0;

    for (int i = 0; i < study->cells.count; i++) {
        const Cell *cell = &study->cells.items[i];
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
