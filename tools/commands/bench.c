#include "results/record/embedded.h"
#include "tools/cli/bench_flags.h"
#include "tools/cli/transaction_log.h"

#include "tools/input/script/builtin.h"

#include <glib.h>
#include <time.h>

/* pgbench refuses the first of each pair without the second. */
static bool check_companions(const Arguments *arguments, Error *error)
{
    static const char *const pairs[][2] = {{"log-prefix", "log"},
                                           {"sampling-rate", "log"},
                                           {"aggregate-interval", "log"},
                                           {"progress-timestamp", "progress"}};

    for (int i = 0; i < LENGTH_OF(pairs); i++) {
        const GivenOption *given = arguments_find(arguments, pairs[i][0]);
        if (given && !arguments_find(arguments, pairs[i][1]))
            return error_input(error, given->place, "this does nothing without --%s; add that",
                               pairs[i][1]);
    }
    return true;
}

static bool read_log_options(const Arguments *arguments, LogOptions *options, Error *error)
{
    const GivenOption *prefix = arguments_find(arguments, "log-prefix");
    const GivenOption *rate = arguments_find(arguments, "sampling-rate");

    *options = (LogOptions){prefix ? prefix->value : "pgbench_log", 1, 0, time(NULL)};
    if (!arguments_integer(arguments, "aggregate-interval", 1, INT32_MAX,
                           &options->aggregate_seconds, error))
        return false;
    if (rate && options->aggregate_seconds)
        return error_input(error, rate->place,
                           "a log is either sampled or aggregated; leave out one of the two");
    return arguments_quantity(arguments, "sampling-rate", "the sampling rate",
                              (Range){DIMENSION_NONE, 1e-9, 1, 1, false}, &options->sampling_rate,
                              error);
}

static bool check_loggable(const Arguments *arguments, const Plan *plan, const Point *point,
                           const LogOptions *options, Error *error)
{
    Time duration = point->scenario.run.duration;

    if (sweep_size(&plan->sweep) > 1 || point->repeats > 1 || point->scenario.groups.count > 1)
        return error_input(
            error, arguments_find(arguments, "log")->place,
            "a log is of one pgbench run; leave out sweeps, repeats and other groups");
    if (options->aggregate_seconds && duration % (options->aggregate_seconds * SECOND) != 0)
        return error_input(error, arguments_find(arguments, "aggregate-interval")->place,
                           "the intervals do not fill the run; make -T a multiple of this");
    return true;
}

static bool simulate_with_log(const Arguments *arguments, Plan *plan, SimulateExtras *extras,
                              Error *error)
{
    LogOptions options;
    Point *point =
        read_log_options(arguments, &options, error) ? plan_point(plan, 0, 0, error) : NULL;
    TransactionLog *log = point && check_loggable(arguments, plan, point, &options, error)
                              ? transaction_log_create(arguments, &options, &point->scenario, error)
                              : NULL;
    point_destroy(point);
    if (!log)
        return false;

    extras->context = log;
    extras->transaction = transaction_log_add;

    Error secondary;
    bool done = simulate_and_print(&command_bench, arguments, plan, extras, error);
    return transaction_log_close(log, done ? error : &secondary) && done;
}

static bool show_script(const GivenOption *given, Error *error)
{
    const BuiltinScript *script = builtin_script_find(given->value, given->place, error);

    if (script)
        printf("-- %s: %s\n%s", script->name, script->title, embedded_text(script->path));
    return script != NULL;
}

static bool bench(const Arguments *arguments, Error *error)
{
    if (arguments_find(arguments, "version")) {
        puts("pgsim " PGSIM_VERSION);
        return true;
    }
    if (arguments_find(arguments, "show-script"))
        return show_script(arguments_find(arguments, "show-script"), error);
    if (g_strcmp0(arguments_value(arguments, "builtin"), "list") == 0) {
        for (const BuiltinScript *script = builtin_scripts; script->name; script++)
            printf("%15s: %s\n", script->name, script->title);
        return true;
    }

    SimulateExtras extras = {0};
    Overrides overrides = {0};
    const Node *tree = bench_scenario(arguments, &extras, error);
    if (!tree || !check_companions(arguments, error) ||
        !simulate_overrides(arguments, &overrides, error))
        return false;

    if (arguments_find(arguments, "progress-timestamp"))
        extras.epoch_seconds = time(NULL);

    g_autoptr(Plan) plan = plan_from_tree(tree, &overrides, error);
    return plan && (arguments_find(arguments, "log")
                        ? simulate_with_log(arguments, plan, &extras, error)
                        : simulate_and_print(&command_bench, arguments, plan, &extras, error));
}

const Subcommand command_bench = {
    .name = "bench",
    .summary = "simulate a pgbench command line",
    .usage = "[DBNAME]",
    .details =
        "Takes pgbench's flags. The tables need no -i: they start loaded and vacuumed, at the\n"
        "scale of -s. Connection flags and the database name are ignored, with a note.\n",
    .example = "pgsim bench -S -s 1000 -c 256 -j 64 -T 5 -P 1 -M prepared --pg 13 \\\n"
               "    --set shared_buffers=8GB --set max_connections=300",
    .options = bench_options,
    .takes = TAKES_ALL,
    .max_operands = 2,
    .run = bench,
};
