#include "results/plot/chart.h"

#include "results/record/embedded.h"
#include "results/record/text.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

/* In characters. */
enum { WIDEST_TITLE = 70, WIDEST_LINE = 120, WIDEST_LABEL = 44 };

static const char *const shape_templates[] = {
    [CHART_CURVES] = "results/plot/curves.gp",
    [CHART_COLUMNS] = "results/plot/columns.gp",
    [CHART_LINES] = "results/plot/lines.gp",
    [CHART_AGREEMENT] = "results/plot/agreement.gp",
    [CHART_STACKED_AREA] = "results/plot/stacked_area.gp",
    [CHART_STACKED_ROWS] = "results/plot/stacked_rows.gp",
};

typedef struct Script {
    GString *text;
    Arena *arena;
    ImageFormat format;
} Script;

/*
 * Gnuplot runs what stands between backquotes and expands @names before it reads a string's
 * escapes, so whatever is not plainly harmless is written in octal. So is a digit after an escape,
 * which gnuplot would read as part of it.
 */
static void define_string(Script *script, const char *name, const char *text, int widest)
{
    const char *printable = text_shortened(script->arena, text, widest);
    g_string_append_printf(script->text, "%s = \"", name);
    bool escaped = false;
    for (const char *at = printable; *at; at++) {
        bool plain = g_ascii_isalpha(*at) || strchr(" .,:=/()_+-", *at) ||
                     (g_ascii_isdigit(*at) && !escaped);
        escaped = !plain;
        g_string_append_printf(script->text, plain ? "%c" : "\\%03o", (unsigned char)*at);
        /* Gnuplot takes \U+ for a code point, and copies &#x into SVG. A word joiner parts them. */
        if ((at[0] == '\\' && at[1] == 'U') || (at[0] == '&' && at[1] == '#'))
            g_string_append(script->text, "\\342\\201\\240");
    }
    g_string_append(script->text, "\"\n");
}

/* With an exponent, as gnuplot would divide two integers without a remainder. */
static void append_real(Script *script, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(script->text,
                    isfinite(number) ? g_ascii_formatd(text, sizeof text, "%.9e", number) : "NaN");
}

static void define_real(Script *script, const char *name, double number)
{
    g_string_append_printf(script->text, "%s = ", name);
    append_real(script, number);
    g_string_append_c(script->text, '\n');
}

static void define_integer(Script *script, const char *name, int number)
{
    g_string_append_printf(script->text, "%s = %d\n", name, number);
}

static int label_width(const Script *script, const char *label)
{
    return text_width(text_shortened(script->arena, label, WIDEST_LABEL));
}

typedef struct Extent {
    double x_min, x_max, y_min, y_max;
} Extent;

static Extent extent_of(const Panel *panel)
{
    Extent extent = {INFINITY, -INFINITY, INFINITY, -INFINITY};
    for (int i = 0; i < panel->series.count; i++) {
        foreach (const Mark, mark, panel->series.items[i].marks) {
            extent.x_min = fmin(extent.x_min, mark->x);
            extent.x_max = fmax(extent.x_max, mark->x);
            extent.y_min = fmin(extent.y_min, fmin(mark->y, mark->low));
            extent.y_max = fmax(extent.y_max, fmax(mark->y, mark->high));
        }
    }

    /* Near saturation a latency's band is far wider than its curve, and runs off the panel. */
    Extent marks = extent;
    foreach (const Series, series, panel->series) {
        foreach (const Mark, mark, series->band) {
            extent.y_min = fmin(extent.y_min, fmax(mark->low, marks.y_min / 2));
            extent.y_max = fmax(extent.y_max, fmin(mark->high, 2 * marks.y_max));
        }
    }
    if (panel->goal.label) {
        extent.y_min = fmin(extent.y_min, panel->goal.y);
        extent.y_max = fmax(extent.y_max, panel->goal.y);
    }
    return extent;
}

static void define_ticks(Script *script, const Chart *chart)
{
    int widest = 0;
    define_integer(script, "ticks", chart->ticks.count);
    g_string_append(script->text, "array tick_at[ticks + 1]\narray tick_label[ticks + 1]\n");
    for (int i = 0; i < chart->ticks.count; i++) {
        const Tick *tick = &chart->ticks.items[i];
        widest = (int)larger(widest, label_width(script, tick->label));
        /* A tick's label is a printf format. */
        g_autoptr(GString) label =
            g_string_new(text_shortened(script->arena, tick->label, WIDEST_LABEL));
        g_string_replace(label, "%", "%%", 0);
        define_real(script, arena_printf(script->arena, "tick_at[%d]", i + 1), tick->x);
        define_string(script, arena_printf(script->arena, "tick_label[%d]", i + 1), label->str,
                      2 * WIDEST_LABEL);
    }
    define_integer(script, "tick_characters", widest);
}

/* Of the longest number on any panel's y axis, near enough. */
static int y_characters(const Chart *chart)
{
    double characters = 5;
    for (int i = 0; i < chart->panels.count; i++) {
        Extent extent = extent_of(&chart->panels.items[i]);
        bool log_y = chart->panels.items[i].log_y;
        double top = log_y ? 10 * extent.y_max : 1.06 * extent.y_max;
        double step = log_y ? extent.y_min : top / 10;
        if (isfinite(top) && step > 0)
            characters = fmax(characters, fmax(floor(log10(top)) + 1, 2 - floor(log10(step))));
    }
    return (int)characters;
}

static void define_chart(Script *script, const Chart *chart)
{
    const Panel *first = &chart->panels.items[0];
    int key_characters = 0;
    foreach (const Series, series, first->series)
        key_characters = (int)larger(key_characters, label_width(script, series->name));

    define_integer(script, "as_svg", script->format == IMAGE_SVG);
    define_string(script, "heading", chart->title, WIDEST_TITLE);
    define_string(script, "subheading", chart->subtitle, WIDEST_LINE);
    define_string(script, "footer", chart->footer, WIDEST_LINE + 20);
    define_string(script, "omission", chart->omission, WIDEST_LINE);
    define_string(script, "x_label", chart->x_label, WIDEST_TITLE);
    define_integer(script, "log_x", chart->log_x);
    define_real(script, "x_min", extent_of(first).x_min);
    define_real(script, "x_max", extent_of(first).x_max);
    define_real(script, "x_limit", chart->x_limit);
    define_integer(script, "panel_height", chart->panel_height);
    define_integer(script, "in_rows", chart->shape == CHART_STACKED_ROWS);
    define_integer(script, "panels", chart->panels.count);
    define_integer(script, "key_characters", key_characters);
    define_integer(script, "y_characters", y_characters(chart));
    define_integer(script, "key_entries", first->series.count);
    define_ticks(script, chart);
}

/* A block of data for each series. Gnuplot would not count an empty one, so that repeats a mark. */
static void define_marks(Script *script, const Panel *panel, bool of_bands)
{
    g_string_append_printf(script->text, "$%s << END\n", of_bands ? "bands" : "marks");
    foreach (const Series, series, panel->series) {
        const Mark *first = series->marks.items;
        const Mark *marks = !of_bands            ? first
                            : series->band.count ? series->band.items
                                                 : &(Mark){first->x, first->y, first->y, first->y};

        for (int i = 0; i < (of_bands ? MAX(series->band.count, 1) : series->marks.count); i++) {
            double columns[] = {marks[i].x, marks[i].y, marks[i].low, marks[i].high};
            for (int k = 0; k < LENGTH_OF(columns); k++) {
                append_real(script, columns[k]);
                g_string_append_c(script->text, k + 1 < LENGTH_OF(columns) ? ' ' : '\n');
            }
        }
        g_string_append(script->text, "\n\n");
    }
    g_string_append(script->text, "END\n");
}

static void define_panel(Script *script, const Panel *panel, int number)
{
    define_integer(script, "panel", number);
    define_string(script, "y_label", panel->y_label, WIDEST_LABEL);
    define_integer(script, "log_y", panel->log_y);
    define_integer(script, "fits_y", panel->fits_y);
    define_real(script, "y_limit", panel->y_limit);
    define_string(script, "goal", panel->goal.label ? panel->goal.label : "", WIDEST_LABEL);
    define_real(script, "goal_y", panel->goal.y);
    define_real(script, "goal_from", panel->goal.from);
    define_real(script, "goal_to", panel->goal.to);

    define_integer(script, "callouts", panel->callouts.count);
    g_string_append(script->text, "array callout_x[callouts + 1]\narray callout_y[callouts + 1]\n"
                                  "array callout[callouts + 1]\n");
    for (int i = 0; i < panel->callouts.count; i++) {
        const Callout *callout = &panel->callouts.items[i];
        define_real(script, arena_printf(script->arena, "callout_x[%d]", i + 1), callout->x);
        define_real(script, arena_printf(script->arena, "callout_y[%d]", i + 1), callout->y);
        define_string(script, arena_printf(script->arena, "callout[%d]", i + 1), callout->label,
                      WIDEST_LABEL);
    }

    define_real(script, "y_min", extent_of(panel).y_min);
    define_real(script, "y_max", extent_of(panel).y_max);
    define_integer(script, "series", panel->series.count);
    g_string_append(script->text, "array name[series]\narray colour[series]\n");
    for (int i = 0; i < panel->series.count; i++) {
        const Series *series = &panel->series.items[i];
        define_string(script, arena_printf(script->arena, "name[%d]", i + 1), series->name,
                      WIDEST_LABEL);
        define_integer(script, arena_printf(script->arena, "colour[%d]", i + 1), series->colour);
    }

    define_marks(script, panel, false);
    define_marks(script, panel, true);
}

char *chart_script(const Chart *chart, ImageFormat format)
{
    Script script = {g_string_new("set encoding utf8\n"), arena_create(), format};
    define_chart(&script, chart);
    g_string_append(script.text, embedded_text("results/plot/frame.gp"));
    for (int i = 0; i < chart->panels.count; i++) {
        define_panel(&script, &chart->panels.items[i], i + 1);
        g_string_append(script.text, embedded_text("results/plot/panel.gp"));
        g_string_append(script.text, embedded_text(shape_templates[chart->shape]));
    }
    g_string_append(script.text, "unset multiplot\n");
    arena_destroy(script.arena);
    return g_string_free(script.text, false);
}

/* The script and the image go through files, so that no pipe can fill and stall either side. */
static GBytes *run_gnuplot(const char *program, const char *folder, const char *script,
                           Error *error)
{
    g_autofree char *script_path = g_build_filename(folder, "chart.gp", NULL);
    g_autofree char *image_path = g_build_filename(folder, "image", NULL);
    const char *words[] = {program, "--default-settings", "-e", "set output 'image'", "chart.gp",
                           NULL};
    g_autoptr(GError) cause = NULL;
    g_autofree char *complaint = NULL;
    int status;
    char *image;
    gsize bytes;
    bool drawn = g_file_set_contents(script_path, script, -1, &cause) &&
                 g_spawn_sync(folder, (char **)words, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                              NULL, &complaint, &status, &cause) &&
                 g_spawn_check_wait_status(status, &cause) &&
                 g_file_get_contents(image_path, &image, &bytes, &cause);
    g_unlink(script_path);
    g_unlink(image_path);
    if (drawn)
        return g_bytes_new_take(image, bytes);
    error_failure(error,
                  "gnuplot could not draw the plot (5.2 or later, with cairo, is needed): %s",
                  complaint && *g_strstrip(complaint) ? complaint : cause->message);
    return NULL;
}

bool chart_check_gnuplot(Error *error)
{
    g_autofree char *program = g_find_program_in_path("gnuplot");

    return program ||
           error_failure(error, "plots need gnuplot, which is not on the PATH; install the package "
                                "gnuplot-nox (Debian, Ubuntu) or gnuplot");
}

GBytes *chart_draw(const Chart *chart, ImageFormat format, Error *error)
{
    if (!chart_check_gnuplot(error))
        return NULL;
    g_autofree char *program = g_find_program_in_path("gnuplot");
    g_autoptr(GError) cause = NULL;
    g_autofree char *folder = g_dir_make_tmp("pgsim-plot-XXXXXX", &cause);
    if (!folder) {
        error_failure(error, "%s; set TMPDIR to a folder that you may write to", cause->message);
        return NULL;
    }
    g_autofree char *script = chart_script(chart, format);
    GBytes *image = run_gnuplot(program, folder, script, error);
    g_rmdir(folder);
    return image;
}
