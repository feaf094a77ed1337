#include "tools/cli/simulate.h"
#include "tools/cli/stored.h"
#include "tools/tune/hit_curves.h"

typedef struct Sizing {
    const Arguments *arguments;
    Writer *writer;
    Chart chart;
    int runs;
} Sizing;

static void print_curves(void *context, Run *run)
{
    Sizing *sizing = context;
    HitCurves curves = hit_curves_of(run->arena, &run->outcome->metrics);
    g_autoptr(GString) out = g_string_new("");
    bool first = sizing->runs++ == 0;

    if (sizing->arguments->format == FORMAT_JSON) {
        writer_add_json(sizing->writer, hit_curves_json(&curves, run));
    } else if (sizing->arguments->format == FORMAT_CSV) {
        if (first)
            hit_curves_csv_header(out, run->sweep);
        hit_curves_csv(out, &curves, run);
    } else {
        Page page = page_create(PAGE_TERMINAL);
        hit_curves_page(&page, &curves, run);
        g_autofree char *text = page_finish(&page);
        g_string_append_printf(out, "%s%s", first ? "" : "\n", text);
    }
    writer_add_notes(sizing->writer, run);
    fputs(out->str, stdout);
    hit_curves_draw(sizing->arguments->arena, &sizing->chart, &curves, run);
    run_destroy(run);
}

static void ask_for_shadows(const Arguments *arguments, Overrides *overrides)
{
    Arena *arena = arguments->arena;
    const GivenOption *given = arguments_find(arguments, "sizes");

    overrides_add_text(arena, overrides, "run.shadows", "on", (Place){"pgsim size", 0});
    if (!given)
        return;

    Node *sizes = node_create(arena, NODE_LIST, given->place);
    g_auto(GStrv) words = g_strsplit(*given->value ? given->value : " ", ",", -1);
    for (char **word = words; *word; word++)
        node_add(arena, sizes, NULL,
                 node_text(arena, arena_copy_text(arena, g_strstrip(*word)), given->place));
    VECTOR_ADD(arena, *overrides) = override_make(arena, "run.shadow_sizes", sizes, given->place);
}

static bool draw(const Sizing *sizing, Error *error)
{
    const GivenOption *picture = arguments_find(sizing->arguments, "output");

    if (picture && sizing->chart.panels.items[0].series.count == 0)
        return error_input(error, picture->place, "there is no curve to draw; leave this out");
    return !picture || stored_write_chart(sizing->arguments, &sizing->chart, picture->value, error);
}

static bool size_caches(const Arguments *arguments, Error *error)
{
    Overrides overrides = {0};
    if (!stored_check_picture(arguments, error) ||
        !simulate_overrides(arguments, &overrides, error))
        return false;
    ask_for_shadows(arguments, &overrides);

    g_autoptr(Plan) plan = plan_from_file(arguments->operands.items[0], &overrides, error);
    if (!plan)
        return false;

    Sizing sizing = {arguments, writer_create(arguments->format, stdout, stderr),
                     .chart = hit_curves_chart(arguments->arena, &plan->sweep)};
    RunnerOptions options = {.context = &sizing, .deliver = print_curves};
    bool done = simulate_with(&command_size, arguments, plan, &options, error);

    Error secondary;
    if (sizing.runs > 0)
        done =
            writer_finish(sizing.writer, done ? error : &secondary) && done && draw(&sizing, error);
    else
        writer_abandon(sizing.writer);

    return done;
}

const Subcommand command_size = {
    .name = "size",
    .summary = "show hit ratio against size, for shared_buffers and each SLRU",
    .usage = "SCENARIO.yaml",
    .details = "One run feeds shadow caches of every size, each under PostgreSQL's own policy.\n"
               "JSON and CSV also have the whole curve of each busy table and index.\n",
    .example = "pgsim size app.yaml --output size.png\n"
               "pgsim size app.yaml --sizes 1GB,2GB,4GB --format csv",
    .options =
        (const Option[]){
            {"sizes", 0, "SIZE,...", "of the pool (default: from small to twice the data)"},
            PICTURE_OPTION,
            {0},
        },
    .takes = TAKES_ALL,
    .min_operands = 1,
    .max_operands = 1,
    .run = size_caches,
};
