#include "results/print/report.h"

#include "results/plot/plot.h"
#include "results/print/pgbench_report.h"
#include "results/print/summary.h"
#include "results/record/embedded.h"
#include "results/record/meaning.h"

#include <inttypes.h>
#include <string.h>

enum { WIDEST_VALUE_LIST = 200 };

typedef struct Report {
    Page *page;
    const Selection *selection;
    const Digest *digest;
    const Run *first; /* of the selection */
    Error *error;
} Report;

static void add_question(const Report *report)
{
    Page *page = report->page;
    const Digest *digest = report->digest;
    const Sweep *sweep = digest->sweep;
    page_heading(page, 1, sweep->name);
    if (*sweep->description)
        page_paragraph(page, "%s", sweep->description);

    const DigestPoint *slowest = digest->points.items, *fastest = slowest;
    for (int i = 1; i < digest->points.count; i++) {
        const DigestPoint *point = &digest->points.items[i];
        double tps = digest_metric(point, "tps").value;
        slowest = tps < digest_metric(slowest, "tps").value ? point : slowest;
        fastest = tps > digest_metric(fastest, "tps").value ? point : fastest;
    }
    if (slowest != fastest)
        page_paragraph(page, "Throughput runs from %s tps (%s) to %s tps (%s).",
                       number_rounded(digest_metric(slowest, "tps").value).text,
                       point_label(page->arena, sweep, slowest->position),
                       number_rounded(digest_metric(fastest, "tps").value).text,
                       point_label(page->arena, sweep, fastest->position));
}

static void add_axis(const Report *report, int axis)
{
    const Digest *digest = report->digest;
    const SweepAxis *values = &digest->sweep->axes.items[axis];
    bool *listed = ARENA_ARRAY(report->page->arena, bool, values->values.count);
    g_autoptr(GString) list = g_string_new("");
    for (int i = 0; i < digest->points.count; i++) {
        int index = sweep_value_index(digest->sweep, digest->points.items[i].position, axis);
        if (!listed[index])
            g_string_append_printf(
                list, "%s%s", i ? ", " : "",
                datum_label(report->page->arena, values->values.items[index].datum));
        listed[index] = true;
    }
    page_item(report->page, "%s: %s", values->name,
              text_shortened(report->page->arena, list->str, WIDEST_VALUE_LIST));
}

static void add_group(Page *page, const RunGroup *group)
{
    if (group->idle) {
        page_item(page, "Group %s: %d idle connections", group->name, group->clients);
        return;
    }
    g_autoptr(GString) text = g_string_new("");
    for (int i = 0; i < group->scripts.count; i++) {
        g_string_append_printf(text, "%s%s", i ? ", " : "", group->scripts.items[i].name);
        if (group->scripts.count > 1)
            g_string_append_printf(text, "@%" PRId64, group->scripts.items[i].weight);
    }
    g_string_append_printf(text, " with -c %d -j %d -M %s%s", group->clients, group->threads,
                           group->protocol, group->connect ? " -C" : "");
    if (group->transactions)
        g_string_append_printf(text, " -t %" PRId64, group->transactions);
    if (group->rate > 0)
        g_string_append_printf(text, " -R %s", number_exact(group->rate).text);
    if (group->latency_limit_ms > 0)
        g_string_append_printf(text, " -L %s", number_exact(group->latency_limit_ms).text);
    page_item(page, "Group %s: %s", group->name, text->str);
}

static void add_set_up(const Report *report)
{
    Page *page = report->page;
    const Run *run = report->first;
    page_heading(page, 2, "Set-up");
    page_item(page, "%s", digest_origin(report->digest));
    for (int axis = 0; axis < run->sweep->axes.count; axis++)
        add_axis(report, axis);
    Positions missing = stored_sweep_missing(page->arena, report->selection->stored);
    if (missing.count)
        page_item(page, "Points that have not been run: %s",
                  positions_label(page->arena, &missing));

    if (report->digest->points.count > 1)
        page_paragraph(page,
                       "At point %d, and elsewhere but for what is swept:", run->position + 1);
    page_item(page, "Machine: %s", run->machine);
    if (run->scale)
        page_item(page, "pgbench's tables at scale %" PRId64, run->scale);
    g_autoptr(GString) settings = g_string_new("");
    foreach (const RunSetting, setting, run->settings) {
        const char *label = setting_label(page->arena, setting);
        g_string_append_printf(settings, "%s = %s\n", setting->name, label);
        if (g_str_equal(setting->name, "shared_buffers"))
            page_item(page, "shared_buffers = %s", label);
    }
    for (int i = 0; i < run->groups.count; i++)
        add_group(page, &run->groups.items[i]);
    page_item(page, "%s seconds, %d repeat%s, seed %" PRIu64,
              number_rounded(metrics_value(&run->outcome->metrics, "simulated_seconds")).text,
              run->repeats, run->repeats == 1 ? "" : "s", run->seed);
    page_folded(page, "Settings as they took effect", settings->str);
}

bool page_chart(Page *page, Chart chart, Error *error)
{
    if (page->style != PAGE_HTML)
        return true;
    /* The page has said these already. */
    chart.title = chart.subtitle = "";
    g_autoptr(GBytes) image = chart_draw(&chart, IMAGE_SVG, error);
    if (!image)
        return false;
    g_autofree char *file = g_strndup(g_bytes_get_data(image, NULL), g_bytes_get_size(image));
    const char *svg = strstr(file, "<svg");
    if (!svg)
        return error_failure(error, "gnuplot wrote no SVG; check its installation");
    page_figure(page, svg);
    return true;
}

static bool add_plot(const Report *report, PlotKind kind)
{
    bool timeless = kind == PLOT_TIMELINE && !report->first->outcome->timeline.count;
    if (report->page->style != PAGE_HTML || timeless)
        return true;
    Chart chart;
    if (!plot_chart(report->selection, report->digest, &(PlotRequest){.kind = kind}, &chart,
                    report->error))
        return false;
    return page_chart(report->page, chart, report->error);
}

static bool add_run_results(const Report *report)
{
    Page *page = report->page;
    page_heading(page, 2, "Results");
    page_run_headline(page, report->first);
    if (!add_plot(report, PLOT_TIMELINE))
        return false;
    page_pgbench_report(page, report->first, false);
    page_heading(page, 2, "Waits");
    if (!add_plot(report, PLOT_WAITS))
        return false;
    page_run_waits(page, report->first);
    page_heading(page, 2, "Caches");
    page_run_caches(page, report->first);
    return true;
}

static bool add_sweep_results(const Report *report)
{
    Page *page = report->page;
    page_heading(page, 2, "Results");
    if (!add_plot(report, PLOT_SWEEP))
        return false;
    page_sweep_table(page, report->digest);
    page_paragraph(page, "+/- is half the 95%% confidence interval of tps.");
    page_sweep_groups(page, report->digest, 1);
    /* Whoever asked for progress is studying something that changes over time. */
    if (report->first->progress_seconds > 0 && !add_plot(report, PLOT_TIMELINE))
        return false;
    page_heading(page, 2, "Waits");
    page_paragraph(page, "Shares of the time that backends were active. A real server shows no "
                         "wait event for CPU or run queue.");
    if (!add_plot(report, PLOT_WAITS))
        return false;
    page_sweep_waits(page, report->digest);
    return true;
}

static void add_remarks(const Report *report, const char *heading, const Remarks *remarks)
{
    if (!remarks->list.count)
        return;
    page_heading(report->page, 2, heading);
    page_remarks(report->page, report->digest, remarks);
}

static void add_limits(const Report *report)
{
    Page *page = report->page;
    if (report->digest->sweep->measured) {
        add_remarks(report, "Notes on the scenario", &report->digest->input_notes);
        return;
    }
    page_heading(page, 2, "What is not modelled");
    page_remarks(page, report->digest, &report->digest->input_notes);
    page_item(page, "No server ran. Counters follow from PostgreSQL's algorithms; times follow "
                    "from the machine profile's costs, and are only as good as those.");
    page_item(page, "Tables hold tuple headers and the values that statements need; other columns "
                    "are only a width.");
    page_item(page, "Confidence intervals cover the simulation's randomness. Bands and likely "
                    "ranges cover the model's error, four times in five.");
}

/* Continues a long command on further lines, breaking it only between the shell's words. */
static void add_command(Page *page, const char *command)
{
    g_autoptr(GString) lines = g_string_new("");
    size_t line_start = 0;
    for (const char *word = command; *word; word += strspn(word, " ")) {
        const char *end = word;
        for (char quote = 0; *end && (quote || *end != ' '); end++) {
            if (*end == '\\' && quote != '\'' && end[1])
                end++;
            else if (quote ? *end == quote : *end == '\'' || *end == '"')
                quote = quote ? 0 : *end;
        }
        if (lines->len && lines->len - line_start + (end - word) + strlen("  \\") > PAGE_COLUMNS) {
            line_start = g_string_append(lines, " \\\n")->len;
            g_string_append(lines, "   ");
        }
        g_string_append_printf(lines, "%s%.*s", lines->len ? " " : "", (int)(end - word), word);
        word = end;
    }
    page_verbatim(page, lines->str);
}

static char *report_body(const Selection *selection, const ReportExtras *extras, PageStyle style,
                         Error *error)
{
    g_autoptr(Digest) digest = selection_digest(selection, error);
    g_autoptr(Run) first = digest ? selection_read(selection, 0, error) : NULL;
    if (!first)
        return NULL;

    Page page = page_create(style);
    Report report = {&page, selection, digest, first, error};
    add_question(&report);
    bool done = !extras->opening || extras->opening(extras->context, &page, error);
    if (extras->opening) {
        page_heading(&page, 2, "The run at the limit");
        page_paragraph(&page, "The rest of this report is of the run \"%s\".",
                       point_label(page.arena, digest->sweep, first->position));
    }
    done =
        done && (digest->points.count == 1 ? add_run_results(&report) : add_sweep_results(&report));
    add_remarks(&report, "Diagnosis", &digest->diagnosis);
    add_remarks(&report, "Notes", &digest->run_notes);
    add_set_up(&report);
    add_limits(&report);
    page_heading(&page, 2, "To repeat it");
    add_command(&page, digest->sweep->command);
    if (extras->scenario) {
        page_paragraph(&page, "Or, without the files that it names, save this one and run it:");
        page_file(&page, REPORT_FILE, extras->scenario);
        add_command(&page, extras->command);
    }
    g_autofree char *body = page_finish(&page);
    return done ? g_steal_pointer(&body) : NULL;
}

char *report_text(const Selection *selection, const ReportExtras *extras, Error *error)
{
    return report_body(selection, extras, PAGE_MAIL, error);
}

char *report_html(const Selection *selection, const ReportExtras *extras, Error *error)
{
    g_autofree char *body = report_body(selection, extras, PAGE_HTML, error);
    if (!body)
        return NULL;
    GString *out =
        g_string_new("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" "
                     "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>");
    html_append_text(out, selection->stored->sweep.name);
    g_string_append_printf(out,
                           "</title>\n<style>\n%s</style>\n</head>\n<body>\n%s</body>\n</html>\n",
                           embedded_text("results/print/report.css"), body);
    return g_string_free(out, false);
}
