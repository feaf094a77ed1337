#include "tools/study/tables.h"

#include "models/observe/diagnosis_timeline.h"
#include "results/print/page.h"
#include "tools/study/findings.h"
#include "tools/study/published.h"

#include <math.h>
#include <string.h>

/* What stands at one place of a table. */
typedef struct Figure {
    const char *row, *column;
    double published, simulated, half_width;
    bool fitted;
} Figure;

typedef VECTOR(Figure) Figures;

static const char *figure_text(Arena *arena, double figure)
{
    return isnan(figure) ? "-" : arena_copy_text(arena, number_rounded(figure).text);
}

/* ---- Tables of cells ---- */

static void place_figure(Arena *arena, Figure *figure, const char *name, int columns_by)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    int heading = columns_by < 0 ? (int)g_strv_length(parts) + columns_by : columns_by - 1;

    figure->row = figure->column = "";
    for (int i = 0; parts[i]; i++) {
        if (i == heading)
            figure->column = arena_copy_text(arena, parts[i]);
        else
            figure->row =
                arena_printf(arena, "%s%s%s", figure->row, *figure->row ? " " : "", parts[i]);
    }
}

static double derive(Derivation show, double own, double other)
{
    if (show == SHOW_SPEEDUP)
        return other / own;
    return 100 * (own - other) / (show == SHOW_GAIN ? other : own);
}

static void derive_figure(const StudyTable *layout, const Cell *other, Figure *figure)
{
    const Node *weight = node_get(layout->weights, figure->column);
    double factor = weight ? g_ascii_strtod(weight->text, NULL) : 1;
    double noise =
        hypot(figure->half_width / figure->simulated, other->half_width / other->simulated);

    figure->published = factor * derive(layout->show, figure->published, other->published);
    figure->simulated = factor * derive(layout->show, figure->simulated, other->simulated);
    figure->half_width = noise * (layout->show == SHOW_SPEEDUP ? figure->simulated : 100 * factor);
    figure->fitted = figure->fitted && other->role == ROLE_FIT;
}

static Figures collect_figures(const Study *study, const StudyTable *layout)
{
    Figures figures = {0};

    foreach (const Cell, cell, study->cells) {
        if (!cell->run || !cell_is_chosen(cell, layout->choice))
            continue;

        Figure figure = {.published = cell->published,
                         .simulated = cell->simulated,
                         .half_width = cell->half_width,
                         .fitted = cell->role == ROLE_FIT};
        place_figure(study->arena, &figure, cell->name, layout->columns_by);
        if (layout->show != SHOW_VALUE) {
            const Cell *other = cell_counterpart(study, cell, layout->choice);
            if (!other)
                continue;
            derive_figure(layout, other, &figure);
        }
        VECTOR_ADD(study->arena, figures) = figure;
    }
    return figures;
}

static void add_once(Arena *arena, Sentences *names, const char *name)
{
    for (int i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return;
    VECTOR_ADD(arena, *names) = name;
}

static Figure figure_at(const Figures *figures, const char *row, const char *column)
{
    for (int i = 0; i < figures->count; i++)
        if (!strcmp(figures->items[i].row, row) && !strcmp(figures->items[i].column, column))
            return figures->items[i];
    return (Figure){row, column, NAN, NAN, NAN, false};
}

static void add_percentages(Table *table, Figure figure)
{
    const char *interval =
        isnan(figure.half_width) ? "" : arena_printf(table->arena, " ±%.1f", figure.half_width);

    table_cell(table, isnan(figure.published) ? "-" : "%+.1f", figure.published);
    table_cell(table, isnan(figure.simulated) ? "-" : "%+.1f%s", figure.simulated, interval);
}

static void add_amounts(Table *table, Figure figure)
{
    double error = figure.simulated / figure.published - 1;
    double noise = figure.half_width / figure.simulated;

    table_cell(table, "%s%s", figure.fitted ? "*" : "",
               figure_text(table->arena, figure.published));
    table_cell(table, isfinite(noise) ? "%s ±%.1f%%" : "%s",
               figure_text(table->arena, figure.simulated), 100 * noise);
    table_cell(table, isnan(error) ? "-" : "%+.0f%%", 100 * error);
}

static void print_table(Page *page, const Study *study, const StudyTable *layout)
{
    bool in_percent = layout->show == SHOW_GAIN || layout->show == SHOW_REGRESSION;
    Figures figures = collect_figures(study, layout);
    Sentences rows = {0}, columns = {0};
    Table table = table_create(page);

    if (figures.count == 0)
        return;
    for (int i = 0; i < figures.count; i++) {
        add_once(page->arena, &rows, figures.items[i].row);
        add_once(page->arena, &columns, figures.items[i].column);
    }
    table.wraps_headings = true;
    table_column(&table, ALIGN_LEFT, "", "");
    for (int j = 0; j < columns.count; j++) {
        table_column(&table, ALIGN_RIGHT, columns.items[j], "published");
        table_column(&table, ALIGN_RIGHT, "", "simulated");
        if (!in_percent)
            table_column(&table, ALIGN_RIGHT, "", "error");
    }
    for (int i = 0; i < rows.count; i++) {
        table_cell(&table, "%s", rows.items[i]);
        for (int j = 0; j < columns.count; j++)
            (in_percent ? add_percentages : add_amounts)(
                &table, figure_at(&figures, rows.items[i], columns.items[j]));
    }
    page_heading(page, 2, layout->title);
    page_table(page, &table);
}

/* ---- Progress lines ---- */

static void add_progress_line(Table *table, const Outcome *lines, int index)
{
    static const char *const metrics[] = {"tps", "latency_avg_ms", "latency_stddev_ms"};
    bool exists = index < lines->timeline.count;

    table_cell(table, exists ? "%.1f" : "-", exists ? lines->timeline.items[index].end_seconds : 0);
    for (int i = 0; i < LENGTH_OF(metrics); i++)
        table_cell(table, exists ? "%.1f" : "-",
                   exists ? stretch_metric(lines, index, metrics[i]) : 0);
}

static void print_timeline(Page *page, const Timeline *timeline)
{
    static const char *const sides[] = {"published", "simulated"};
    Table table = table_create(page);

    if (!timeline->simulated)
        return;
    table.wraps_headings = true;
    for (int i = 0; i < LENGTH_OF(sides); i++) {
        table_column(&table, ALIGN_RIGHT, sides[i], "time, s");
        table_columns(&table, ALIGN_RIGHT, "\ntps|\nlat, ms|\nstddev");
    }
    for (int i = 0;
         i < larger(timeline->published.timeline.count, timeline->simulated->timeline.count); i++) {
        add_progress_line(&table, &timeline->published, i);
        add_progress_line(&table, timeline->simulated, i);
    }
    page_heading(page, 2,
                 arena_printf(page->arena, "Progress lines of %s%s", timeline->point,
                              timeline->role == ROLE_FIT ? " (fitted)" : ""));
    page_table(page, &table);
}

/* ---- Findings and errors ---- */

static const char *spread_text(Arena *arena, Spread spread)
{
    if (isnan(spread.least))
        return "no figures";
    if (spread.least == spread.greatest)
        return figure_text(arena, spread.least);
    return arena_printf(arena, "%s to %s", figure_text(arena, spread.least),
                        figure_text(arena, spread.greatest));
}

static const char *errors_text(const Study *study, Role role)
{
    ErrorSummary errors = study_errors(study, role);
    const char *kind = role == ROLE_FIT ? "fitted" : "predicted";

    if (errors.count == 0)
        return arena_printf(study->arena, "no %s cells", kind);
    return arena_printf(study->arena,
                        "%d %s cell%s: median error %.1f%%, %.0f%% within %.0f%%, worst %.0f%%",
                        errors.count, kind, errors.count == 1 ? "" : "s", 100 * errors.median,
                        100 * errors.share_close, 100 * CLOSE_ERROR, 100 * errors.worst);
}

const char *study_headline(const Study *study)
{
    return errors_text(study, study_errors(study, ROLE_PREDICT).count ? ROLE_PREDICT : ROLE_FIT);
}

static int runs_on(const Study *study, const char *machine, int among_first)
{
    int count = 0;

    for (int i = 0; i < among_first; i++)
        count += strcmp(study->runs.items[i]->machine, machine) == 0;
    return count;
}

/* Points may change the machine, as when one client shares a core with its backend. */
static const char *machines_text(const Study *study)
{
    const char *text = "";

    for (int i = 0; i < study->runs.count; i++) {
        const char *machine = study->runs.items[i]->machine;
        int points = runs_on(study, machine, study->runs.count);

        if (points == study->runs.count)
            return machine;
        if (runs_on(study, machine, i) == 0)
            text = arena_printf(study->arena, "%s%s%s (%d point%s)", text, *text ? " and " : "",
                                machine, points, points == 1 ? "" : "s");
    }
    return text;
}

char *study_text(const Study *study)
{
    Page page = page_create(PAGE_TERMINAL);

    page_heading(&page, 1, arena_printf(page.arena, "%s: %s", study->name, study->title));
    page_paragraph(&page, "%s", study->credit);
    if (study->runs.count > 0)
        page_paragraph(&page,
                       "Simulated on %s. Only the figures marked * informed the costs and the "
                       "assumptions. ± is a 95%% interval.",
                       machines_text(study));
    if (study->assumptions.count > 0)
        page_heading(&page, 2, "Assumptions");
    for (int i = 0; i < study->assumptions.count; i++)
        page_item(&page, "%s", study->assumptions.items[i]);
    for (int i = 0; i < study->tables.count; i++)
        print_table(&page, study, &study->tables.items[i]);
    if (study->tables.count == 0)
        print_table(&page, study, &(StudyTable){.title = "Results"});
    for (int i = 0; i < study->timelines.count; i++)
        print_timeline(&page, &study->timelines.items[i]);

    if (study->findings.count > 0)
        page_heading(&page, 2, "Findings");
    foreach (const Finding, finding, study->findings) {
        Verdict verdict = finding_judge(study, finding);
        const char *judgement = isnan(verdict.simulated.least) ? "Not simulated"
                                : verdict.borne_out            ? "Borne out"
                                                               : "NOT borne out";

        page_item(&page, "%s %s (%spublished %s, simulated %s).", finding->says, judgement,
                  finding->choice.against ? "as ratios: " : "",
                  spread_text(page.arena, verdict.published),
                  spread_text(page.arena, verdict.simulated));
    }

    page_heading(&page, 2, "Errors");
    page_item(&page, "%s", errors_text(study, ROLE_PREDICT));
    page_item(&page, "%s", errors_text(study, ROLE_FIT));
    if (study->caveat)
        page_paragraph(&page, "%s", study->caveat);
    return page_finish(&page);
}
