#include "tools/study/published.h"

#include "results/embedded.h"
#include "results/text.h"
#include "tools/input/text.h"
#include "tools/study/stalls.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

/* ---- Reading ---- */

/* One line of a CSV file without quotes. */
typedef struct Record {
    char **headings, **fields;
    Place place;
    Error *error;
} Record;

typedef bool RecordReader(Study *study, const Record *record);

static bool read_text(Study *study, const Record *record, const char *heading, const char **text)
{
    for (int i = 0; record->headings[i] && record->fields[i]; i++) {
        if (strcmp(record->headings[i], heading) == 0) {
            *text = arena_copy_text(study->arena, record->fields[i]);
            return true;
        }
    }
    error_input(record->error, record->place, "the line has no column \"%s\"; add it", heading);
    return false;
}

static bool read_figure(Study *study, const Record *record, const char *heading, double *figure)
{
    const char *text;
    Quantity quantity;

    if (!read_text(study, record, heading, &text))
        return false;
    if (!quantity_parse(text, &quantity) || quantity.dimension != DIMENSION_NONE ||
        quantity.value <= 0)
        return error_input(record->error, record->place,
                           "%s is \"%.40s\"; write a number above 0, without a unit", heading,
                           text);
    *figure = quantity.value;
    return true;
}

static bool read_role(Study *study, const Record *record, Role *role)
{
    const char *text;
    if (!read_text(study, record, "role", &text))
        return false;

    int choice = choices_find("fit|predict", text);
    *role = choice == 0 ? ROLE_FIT : ROLE_PREDICT;
    return choice >= 0 || error_input(record->error, record->place,
                                      "the role is \"%.40s\"; write fit or predict", text);
}

static Cell *add_cell(Study *study, const char *name, const char *metric, Role role)
{
    Cell *cell = &VECTOR_ADD(study->arena, study->cells);

    *cell = (Cell){name, metric, role, .published = NAN, .simulated = NAN, .half_width = NAN};
    return cell;
}

static bool read_cell(Study *study, const Record *record)
{
    Cell *cell = add_cell(study, NULL, NULL, ROLE_PREDICT);

    cell->in_table = true;
    cell->place = record->place;
    return read_text(study, record, "cell", &cell->name) &&
           read_text(study, record, "metric", &cell->metric) &&
           read_figure(study, record, "published", &cell->published) &&
           read_role(study, record, &cell->role);
}

static Timeline *find_timeline(const Study *study, const char *point)
{
    for (int i = 0; i < study->timelines.count; i++)
        if (strcmp(study->timelines.items[i].point, point) == 0)
            return &study->timelines.items[i];
    return NULL;
}

static bool read_progress_line(Study *study, const Record *record)
{
    const char *point;
    Role role;
    ProgressLine line;

    if (!read_text(study, record, "point", &point) || !read_role(study, record, &role) ||
        !read_figure(study, record, "time_s", &line.end_seconds) ||
        !read_figure(study, record, "tps", &line.tps) ||
        !read_figure(study, record, "latency_avg_ms", &line.latency_avg_ms) ||
        !read_figure(study, record, "latency_stddev_ms", &line.latency_stddev_ms))
        return false;
    if (!find_timeline(study, point))
        VECTOR_ADD(study->arena, study->timelines) = (Timeline){point, .role = role};

    Timeline *timeline = find_timeline(study, point);
    VECTOR_ADD(study->arena, timeline->published) = line;
    return timeline->role == role ||
           error_input(record->error, record->place,
                       "the point's earlier lines have the other role; give them all the same");
}

static bool read_records(Study *study, const char *path, RecordReader *read, Error *error)
{
    const char *text = files_text(study->files, path, (Place){0}, error);
    if (!text)
        return false;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_auto(GStrv) headings = g_strsplit(lines[0] ? lines[0] : "", ",", -1);
    for (int i = 1; lines[0] && lines[i]; i++) {
        g_auto(GStrv) fields = g_strsplit(lines[i], ",", -1);
        if (fields[0] && !read(study, &(Record){headings, fields, {path, i + 1}, error}))
            return false;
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

    if (!read_records(study, study_path(study, "published.csv"), read_cell, error) ||
        (exists(progress) && !read_records(study, progress, read_progress_line, error)))
        return false;
    for (int i = 0; i < study->timelines.count; i++) {
        const Timeline *timeline = &study->timelines.items[i];

        for (const StallFigure *figure = stall_figures; figure->name; figure++) {
            const char *name = arena_printf(study->arena, "%s/%s", timeline->point, figure->name);
            Cell *cell = add_cell(study, name, figure->name, timeline->role);
            cell->place = (Place){progress, 0};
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
    for (const StallFigure *figure = stall_figures; figure->name; figure++) {
        if (strcmp(figure->name, cell->metric) == 0) {
            ProgressLines lines = progress_lines(outcome->arena, outcome);
            return lines.count > 0 ? figure->of(&lines) : NAN;
        }
    }

    const Metric *metric = metrics_find(&outcome->metrics, "%s", cell->metric);
    return metric ? metric->value : NAN;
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
