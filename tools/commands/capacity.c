#include "tools/capacity/hunt.h"
#include "tools/capacity/recall.h"
#include "tools/cli/simulate.h"
#include "tools/cli/stored.h"
#include "tools/input/metric.h"
#include "tools/input/scenario/secrets.h"

#include <string.h>

static bool read_goal(const Arguments *arguments, Hunt *hunt, Error *error)
{
    const GivenOption *given = arguments_find(arguments, "until");
    Goal *goal = &hunt->findings->goal;

    if (!given)
        return error_input(error, (Place){"pgsim capacity", 0},
                           "there is no goal; give one, as with --until 'latency_p99_ms<=50'");
    hunt->goal_place = given->place;
    if (!goal_parse(arguments->arena, given->value, given->place, goal, error) ||
        !metric_check_name(goal->metric, given->place, error))
        return false;
    return !(goal->at_least ? matches_any("*tps *transactions *_ms cpu_busy", goal->metric)
                            : matches_any("*tps *transactions", goal->metric)) ||
           error_input(error, given->place,
                       "that is no limit for more traffic to break; give one such as "
                       "'latency_p99_ms<=50' or 'cpu_busy<=70%%'");
}

static bool read_cures(const Arguments *arguments, Hunt *hunt, Error *error)
{
    hunt->usual_cures = !arguments_find(arguments, "no-usual-cures");
    foreach (const GivenOption, given, arguments->given) {
        if (!g_str_equal(given->option->name, "cure"))
            continue;
        /* A cure is shown and stored as it was given. */
        if (!g_str_equal(secrets_hide_in_assignment(arguments->arena, given->value),
                         given->value) &&
            strchr(given->value, '='))
            return error_input(error, given->place,
                               "this holds free text, which is not stored; give it with --set");

        Cure *cure = &VECTOR_ADD(arguments->arena, hunt->own_cures);
        *cure = (Cure){.name = "your own"};
        VECTOR_ADD(arguments->arena, cure->assignments) = given->value;
    }
    return true;
}

static bool check_output(const Arguments *arguments, Error *error)
{
    const char *path = arguments_value(arguments, "output");

    if (!path || !stored_has_extension(path, ".html"))
        return stored_check_picture(arguments, error);
    return arguments->no_store
               ? error_input(error, (Place){"--output", 0},
                             "a report is made from stored runs; leave out --no-store")
               : chart_check_gnuplot(error);
}

static bool run_round(const void *arguments, Plan *plan, RunnerOptions *options, Error *error)
{
    return simulate_with(&command_capacity, arguments, plan, options, error);
}

static bool print_findings(const Arguments *arguments, const Hunt *hunt, bool finished,
                           Error *error)
{
    Format format = arguments->format;
    Writer *writer = writer_create(format == FORMAT_CSV ? format : FORMAT_TEXT, stdout, stderr);
    Page page = page_create(PAGE_TERMINAL);
    Json *object = answer_json(hunt->findings);

    foreach_ptr (Run, run, hunt->runs)
        if (format == FORMAT_CSV || run == hunt->runs.items[0])
            (format == FORMAT_CSV ? writer_add : writer_add_notes)(writer, run);
    json_set(object, "finished", json_object_new_boolean(finished));
    if (!finished)
        page_paragraph(&page, "The search is not finished. So far:");

    bool written = answer_write(hunt->findings, &page, error);
    answer_write_probes(hunt->findings, &page);

    g_autofree char *text = page_finish(&page), *json = json_document(object);
    fputc('\n', stderr);
    fputs(format == FORMAT_JSON ? json : text, format == FORMAT_CSV ? stderr : stdout);
    return writer_finish(writer, error) && written;
}

static bool store_and_draw(const Arguments *arguments, const Hunt *hunt, Error *error)
{
    const char *path = arguments_value(arguments, "output");
    g_autoptr(Store) store =
        arguments->no_store ? NULL : store_open(arguments->db, STORE_WRITE, error);

    if (!arguments->no_store &&
        !(store && store_conclude_search(store, hunt->runs.items, hunt->runs.count, error)))
        return false;
    if (!path || !stored_has_extension(path, ".html")) {
        Chart chart = answer_chart(hunt->findings);
        return !path || stored_write_chart(arguments, &chart, path, error);
    }

    Selection selection;
    g_autofree char *page = selection_find(arguments->arena, store, "latest", &selection, error)
                                ? recall_report(arguments->arena, &selection, true, error)
                                : NULL;
    return page && output_write(arguments, path, page, strlen(page), error);
}

static bool capacity(const Arguments *arguments, Error *error)
{
    g_auto(Findings) findings = {.arena = arguments->arena};
    Hunt hunt = {&findings, .runner = {arguments, run_round}};
    Overrides overrides = {0};

    if (!read_goal(arguments, &hunt, error) || !read_cures(arguments, &hunt, error) ||
        !check_output(arguments, error) || !simulate_overrides(arguments, &overrides, error))
        return false;

    g_autoptr(Plan) plan = plan_from_file(arguments->operands.items[0], &overrides, error);
    bool finished = plan && hunt_run(&hunt, plan, error);
    if (hunt.runs.count == 0 || error->kind == ERROR_INPUT)
        return finished;
    return print_findings(arguments, &hunt, finished, finished ? error : &(Error){0}) && finished &&
           store_and_draw(arguments, &hunt, error);
}

const Subcommand command_capacity = {
    .name = "capacity",
    .summary = "find the most traffic that meets a goal, and what each cure would gain",
    .usage = "SCENARIO.yaml",
    .details =
        "Multiplies each group's rate, or else its clients, until the goal is missed. It says "
        "what\n"
        "gives way, and then searches again with each of the usual cures. After Ctrl-C it prints\n"
        "what it knows so far, and the same command resumes.\n",
    .example = "pgsim capacity shop.yaml --until 'latency_p99_ms<=50' --output shop.html\n"
               "pgsim capacity shop.yaml --until 'cpu_busy<=70%' --set data=3 --cure work_mem=64MB",
    .options =
        (const Option[]){
            {"until", 0, "'METRIC<=X'", "the goal; also >="},
            {"cure", 0, "KEY=VALUE", "try this change too; may be repeated"},
            {"no-usual-cures", 0, NULL, "try only those that --cure gives"},
            {"output", 'o', "FILE",
             "also write the report (.html) or its chart (.png, .svg or .gp)"},
            {0},
        },
    .takes = TAKES_ALL,
    .min_operands = 1,
    .max_operands = 1,
    .run = capacity,
};
