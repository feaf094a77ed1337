#include "results/store/store.h"
#include "tools/capacity/findings.h"
#include "tools/cli/simulate.h"
#include "tools/cli/stored.h"
#include "tools/input/text.h"
#include "tools/tune/verdict.h"

#include <string.h>

static bool read_target(const GivenOption *given, Search *search, Trials *trials, Error *error)
{
    Goal goal;

    if (!goal_parse(search->arena, given->value, given->place, &goal, error))
        return false;
    search->goal = goal.at_least ? GOAL_AT_LEAST : GOAL_AT_MOST;
    search->target = goal.target;
    trials->metric = goal.metric;
    return true;
}

static bool read_goal(const Arguments *arguments, Search *search, Trials *trials, Error *error)
{
    const GivenOption *goal = NULL, *metric = arguments_find(arguments, "metric");
    int goals = 0, knobs = 0;

    foreach (const GivenOption, given, arguments->given) {
        knobs += g_str_equal(given->option->name, "vary");
        if (choices_find("until|maximize|minimize|crossover", given->option->name) >= 0) {
            goal = given;
            goals++;
        }
    }
    if (!goal || goals > 1 || knobs != 1)
        return error_input(error, (Place){"pgsim tune", 0},
                           "a search has one key and one goal; give --vary KEY=LO..HI, and one of "
                           "--until, --maximize, --minimize and --crossover");
    if (g_str_equal(goal->option->name, "crossover") != (metric != NULL))
        return error_input(
            error, (metric ? metric : goal)->place,
            "--crossover AXIS and --metric METRIC go together; give both or neither");

    trials->metric = (metric ? metric : goal)->value;
    trials->metric_place = (metric ? metric : goal)->place;
    trials->crossover = metric ? goal->value : NULL;
    trials->crossover_place = goal->place;
    if (g_str_equal(goal->option->name, "until"))
        return read_target(goal, search, trials, error);
    search->goal = g_str_equal(goal->option->name, "maximize") ? GOAL_MAXIMUM : GOAL_MINIMUM;
    if (metric)
        search->goal = GOAL_CROSSOVER;
    return true;
}

static bool run_round(const void *arguments, Plan *plan, RunnerOptions *options, Error *error)
{
    return simulate_with(&command_tune, arguments, plan, options, error);
}

static Run *run_at(const Verdict *verdict, int position)
{
    int variants = trials_variants(verdict->trials);
    return trials_run_of(verdict->trials, &verdict->search->probes.items[position / variants],
                         position % variants);
}

static bool print_verdict(const Arguments *arguments, const Verdict *verdict, Error *error)
{
    const Trials *trials = verdict->trials;
    Format format = arguments->format;
    Writer *writer = writer_create(format == FORMAT_CSV ? format : FORMAT_TEXT, stdout, stderr);
    Json *object = verdict_json(verdict), *runs = json_object_new_array();

    for (int i = 0; i < sweep_size(&trials->sweep); i++) {
        (format == FORMAT_CSV ? writer_add : writer_add_notes)(writer, run_at(verdict, i));
        json_object_array_add(runs, json_run(run_at(verdict, i)));
    }
    json_set(object, "runs", runs);
    if (!trials->metric_was_seen)
        fprintf(stderr, "note: no run has %s, so it counts as 0\n", trials->metric);

    g_autofree char *text = verdict_text(verdict), *json = json_document(object);
    fputs(format == FORMAT_JSON ? json : text, format == FORMAT_CSV ? stderr : stdout);
    return writer_finish(writer, error);
}

static bool store_runs(const Arguments *arguments, const Verdict *verdict, Error *error)
{
    if (arguments->no_store)
        return true;

    int count = sweep_size(&verdict->trials->sweep);
    Run **runs = ARENA_ARRAY(arguments->arena, Run *, count);
    for (int i = 0; i < count; i++)
        runs[i] = run_at(verdict, i);

    g_autoptr(Store) store = store_open(arguments->db, STORE_WRITE, error);
    return store && store_conclude_search(store, runs, count, error);
}

static bool search_and_report(const Arguments *arguments, Search *search, Trials *trials,
                              Error *error)
{
    const char *picture = arguments_value(arguments, "output");
    Verdict verdict = {search, .trials = trials};

    if (!search_run(search, &verdict.answer, error) ||
        (verdict.answer.found &&
         !doubt_measure(search, trials, &verdict.answer, &verdict.doubt, error)))
        return false;
    trials_gather(trials, &search->probes);

    Chart chart = verdict_chart(&verdict);
    return print_verdict(arguments, &verdict, error) && store_runs(arguments, &verdict, error) &&
           (!picture || stored_write_chart(arguments, &chart, picture, error));
}

static bool tune(const Arguments *arguments, Error *error)
{
    Knob knob;
    Search search = {arguments->arena, .knob = &knob};
    Trials trials = {arguments->arena, &knob, .runner = {arguments, run_round}};
    const GivenOption *vary = arguments_find(arguments, "vary");

    bool done = read_goal(arguments, &search, &trials, error) &&
                stored_check_picture(arguments, error) &&
                knob_parse(arguments->arena, vary->value, vary->place, &knob, error) &&
                simulate_overrides(arguments, &trials.overrides, error) &&
                trials_open(&trials, arguments->operands.items[0], &search, error) &&
                search_and_report(arguments, &search, &trials, error);
    trials_close(&trials);
    return done;
}

const Subcommand command_tune = {
    .name = "tune",
    .summary = "search for the value of one key that meets a goal",
    .usage = "SCENARIO.yaml",
    .details =
        "Give --vary and one goal. KEY is as for --set. A range between whole numbers has only\n"
        "whole values. The answer comes with the range that the runs' noise leaves open,\n"
        "and with how far it moves within the uncertainty of the costs.\n",
    .example =
        "pgsim tune app.yaml --vary shared_buffers=64MB..16GB --until 'hit_ratio>=99%'\n"
        "pgsim tune app.yaml --vary workload.main.rate=100..50000 --until 'latency_p99_ms<=5'\n"
        "pgsim tune app.yaml --vary postgres.mechanisms.slru_bank_size=4,8,16,32 --maximize tps\n"
        "pgsim tune app.yaml --vary workload.main.clients=1..90 --crossover build --metric tps",
    .options =
        (const Option[]){
            {"vary", 0, "KEY=LO..HI", "what to search; also KEY=A,B,C"},
            {"until", 0, "'METRIC>=X'", "the value nearest the boundary that meets this; also <="},
            {"maximize", 0, "METRIC", "the value that makes it highest"},
            {"minimize", 0, "METRIC", "or lowest"},
            {"crossover", 0, "AXIS", "where the two values of a sweep's axis change places"},
            {"metric", 0, "METRIC", "by which they do"},
            PICTURE_OPTION,
            {0},
        },
    .takes = TAKES_ALL,
    .min_operands = 1,
    .max_operands = 1,
    .run = tune,
};
