#include "results/plot/plot.h"
#include "tools/capacity/recall.h"
#include "tools/cli/stored.h"

static bool read_request(const Arguments *arguments, PlotRequest *request, Error *error)
{
    int kind, x_scale, y_scale;
    /* The choices are in the order of their enumerations. */
    if (!arguments_choice(arguments, "kind", "auto|sweep|timeline|waits", &kind, error) ||
        !arguments_choice(arguments, "x-scale", "auto|linear|log", &x_scale, error) ||
        !arguments_choice(arguments, "y-scale", "auto|linear|log", &y_scale, error))
        return false;
    *request = (PlotRequest){.kind = kind,
                             .x_axis = arguments_value(arguments, "x-axis"),
                             .x_scale = x_scale,
                             .y_scale = y_scale,
                             .title = arguments_value(arguments, "title")};
    return true;
}

static bool plot(const Arguments *arguments, Error *error)
{
    const char *path = arguments_value(arguments, "output");
    if (!path)
        path = "pgsim.png";
    PlotRequest request;
    if (!stored_check_picture(arguments, error) ||
        !output_check(arguments, path, (Place){"--output", 0}, error) ||
        !read_request(arguments, &request, error))
        return false;

    Selection selection;
    g_autoptr(Store) store = stored_open(arguments, &selection, error);
    g_auto(Findings) findings = {0};
    Chart chart;
    bool is_plain = !request.kind && !request.x_axis && !request.x_scale && !request.y_scale &&
                    !arguments_find(arguments, "metric");
    if (!store || (is_plain && !recall_findings(arguments->arena, &selection, &findings, error)))
        return false;
    if (findings.curves.count > 0) {
        chart = answer_chart(&findings);
        chart.title = request.title ? request.title : chart.title;
        return stored_write_chart(arguments, &chart, path, error);
    }

    g_autoptr(Digest) digest = selection_digest(&selection, error);
    if (!digest || !stored_metrics(arguments, digest, NULL, &request.metrics, error) ||
        !plot_chart(&selection, digest, &request, &chart, error))
        return false;
    if (*chart.omission)
        fprintf(stderr, "note: %s\n", chart.omission);
    return stored_write_chart(arguments, &chart, path, error);
}

const Subcommand command_plot = {
    .name = "plot",
    .summary = "draw stored results with gnuplot",
    .usage = "[RUNS]",
    .details = RUNS_HELP,
    .example = "pgsim plot\n"
               "pgsim plot --metric tps,latency_p99_ms --x-axis clients --output clients.svg\n"
               "pgsim plot :3 --kind waits",
    .options =
        (const Option[]){
            {"output", 'o', "FILE", "a .png or .svg, or .gp for the script (default pgsim.png)"},
            {"kind", 0, "KIND",
             "sweep, timeline or waits (default: timeline for one point, else sweep)"},
            {"metric", 0, "NAME,...", "a panel for each (default: tps, and hit ratio or latency)"},
            {"x-axis", 0, "AXIS", "the swept value to plot against; the others make lines"},
            {"x-scale", 0, "SCALE", "linear or log (default: what the values call for)"},
            {"y-scale", 0, "SCALE", "the same"},
            {"title", 0, "TEXT", "in place of the scenario's name"},
            {0},
        },
    .takes = TAKES_DB,
    .max_operands = 1,
    .run = plot,
};
