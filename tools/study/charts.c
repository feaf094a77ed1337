#include "tools/study/charts.h"

#include "models/observe/diagnosis_timeline.h"
#include "tools/study/published.h"
#include "tools/study/tables.h"

#include <math.h>
#include <string.h>

static Chart chart_of(const Study *study, ChartShape shape, const char *subtitle)
{
    return (Chart){shape, study->title, subtitle, study->credit, .omission = ""};
}

static void add_cells(const Study *study, Panel *panel, Role role, Series series)
{
    foreach (const Cell, cell, study->cells)
        if (cell->in_table && cell->role == role && cell->simulated > 0)
            VECTOR_ADD(study->arena, series.marks) =
                (Mark){cell->published, cell->simulated, NAN, NAN};
    if (series.marks.count > 0)
        VECTOR_ADD(study->arena, panel->series) = series;
}

static const char *common_metric(const Study *study)
{
    const Cell *cells = study->cells.items;

    for (int i = 1; i < study->cells.count; i++)
        if (cells[i].in_table && strcmp(cells[i].metric, cells[0].metric) != 0)
            return "figure";
    return study->cells.count > 0 ? cells[0].metric : "figure";
}

Chart study_cells_chart(const Study *study)
{
    Chart chart = chart_of(study, CHART_AGREEMENT, study_headline(study));
    const char *metric = common_metric(study);
    Panel panel = {arena_printf(study->arena, "simulated %s", metric), .log_y = true};

    chart.x_label = arena_printf(study->arena, "published %s", metric);
    chart.log_x = true;
    add_cells(study, &panel, ROLE_PREDICT, (Series){"predicted", .colour = 1});
    add_cells(study, &panel, ROLE_FIT, (Series){"fitted", .colour = 2});
    if (panel.series.count > 0)
        VECTOR_ADD(study->arena, chart.panels) = panel;
    return chart;
}

static void add_lines(Arena *arena, Panel *panel, const Outcome *lines, Series series)
{
    for (int i = 0; i < lines->timeline.count; i++)
        VECTOR_ADD(arena, series.marks) =
            (Mark){lines->timeline.items[i].end_seconds, stretch_metric(lines, i, "tps"), NAN, NAN};
    VECTOR_ADD(arena, panel->series) = series;
}

Chart study_timelines_chart(const Study *study)
{
    Arena *arena = study->arena;
    Chart chart = chart_of(study, CHART_LINES, "pgbench's progress lines");

    chart.x_label = "seconds";
    foreach (const Timeline, timeline, study->timelines) {
        if (!timeline->simulated)
            continue;

        Panel panel = {.y_label = arena_printf(arena, "tps, %s%s", timeline->point,
                                               timeline->role == ROLE_FIT ? " (fitted)" : "")};
        add_lines(arena, &panel, timeline->simulated, (Series){"simulated", .colour = 1});
        add_lines(arena, &panel, &timeline->published, (Series){"published", .colour = 2});
        VECTOR_ADD(arena, chart.panels) = panel;
    }
    return chart;
}
