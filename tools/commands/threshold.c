#include "results/record/meaning.h"
#include "tools/cli/simulate.h"
#include "tools/cli/stored.h"
#include "tools/input/machine/hardware.h"
#include "tools/tune/drop_study.h"

#include <string.h>

typedef struct Summing {
    DropStudy *study;
    Writer *notes;
    Plan *plan;
} Summing;

/* The standby's, if there is one. */
static int64_t pool_of(const Scenario *scenario)
{
    const StandbyPlan *standby = scenario->standby;

    return (standby && !standby->is_subject ? &standby->settings : &scenario->settings)
        ->shared_buffers;
}

static void add_run(void *context, Run *run)
{
    Summing *summing = context;
    Error unused = {0};
    g_autoptr(Point) point = plan_point(summing->plan, run->position, 0, &unused);

    if (point)
        drop_study_add(summing->study, run, pool_of(&point->scenario));
    if (summing->notes)
        writer_add_notes(summing->notes, run);
    run_destroy(run);
}

static bool has_both_ways(const Plan *plan, int axis)
{
    const char *path = plan->axes.items[axis].path;
    const SweepAxis *shown = &plan->sweep.axes.items[axis];

    return path && g_str_equal(path, "postgres.mechanisms.drop_buffers") &&
           shown->values.count == 2 && g_str_equal(shown->values.items[0].datum.text, "scan") &&
           g_str_equal(shown->values.items[1].datum.text, "lookup");
}

/* An axis such as `pool` has sizes for labels, which --set shared_buffers would make untrue. */
static bool label_pools(Plan *plan, Error *error)
{
    for (int i = 0, stride = sweep_size(&plan->sweep); i < plan->sweep.axes.count; i++) {
        SweepAxis *axis = &plan->sweep.axes.items[i];
        stride /= axis->values.count;
        if (axis->unit != AXIS_BYTES || !axis->paths || !strstr(axis->paths, ".shared_buffers"))
            continue;
        for (int j = 0; j < axis->values.count; j++) {
            g_autoptr(Point) point = plan_point(plan, j * stride, 0, error);
            if (!point)
                return false;
            double pages = (double)pool_of(&point->scenario);
            RunSetting pool = {"shared_buffers", datum_number(pages), "8kB"};
            axis->values.items[j] =
                (AxisValue){datum_text(setting_label(plan->arena, &pool)), pages * 8192};
        }
    }
    return true;
}

static DropStudy *start_study(Arena *arena, Plan *plan, Error *error)
{
    int last = plan->axes.count - 1;

    if (last < 1 || !has_both_ways(plan, last)) {
        error_input(error, node_place_of(plan->tree, "sweep"),
                    "the sweep does not time both ways at several sizes; end it with an axis of "
                    "sizes and then postgres.mechanisms.drop_buffers: [scan, lookup]");
        return NULL;
    }

    g_autoptr(Point) point = plan_point(plan, 0, 0, error);
    return point ? drop_study_create(arena, &plan->sweep, last, last - 1,
                                     point->scenario.mechanisms.drop_buffers_divisor)
                 : NULL;
}

static const char *scenario_path(const Arguments *arguments)
{
    return arguments->operands.count ? arguments->operands.items[0]
                                     : BUILT_IN "scenarios/examples/drop-threshold.yaml";
}

/* `draw` is that of the costs, or 0. */
static Plan *read_plan(const Arguments *arguments, int draw, Error *error)
{
    Overrides overrides = {0};

    if (!simulate_overrides(arguments, &overrides, error))
        return NULL;
    if (draw)
        overrides_add_text(arguments->arena, &overrides, "machine.draw",
                           arena_printf(arguments->arena, "%d", draw), (Place){0});
    return plan_from_file(scenario_path(arguments), &overrides, error);
}

/* Simulates only the deciding points again, each as a shard of its own, and stores none. */
static bool try_draw(const Arguments *arguments, int draw, DropStudy *study, Error *error)
{
    g_autoptr(Plan) plan = read_plan(arguments, draw, error);
    Summing summing = {plan ? start_study(arguments->arena, plan, error) : NULL, .plan = plan};
    Positions positions = drop_study_deciding_points(study);
    Arguments unstored = *arguments;

    unstored.no_store = true;
    if (!summing.study)
        return false;
    foreach (const int, position, positions) {
        RunnerOptions options = {.shard = *position,
                                 .shards = sweep_size(&plan->sweep),
                                 .context = &summing,
                                 .deliver = add_run};
        if (!simulate_with(&command_threshold, &unstored, plan, &options, error))
            return false;
    }
    if (!drop_study_finish(summing.study, node_place_of(plan->tree, "sweep"), error))
        return false;
    drop_study_widen(study, summing.study);
    return true;
}

static bool run_study(const Arguments *arguments, Plan *plan, DropStudy *study, Error *error)
{
    const char *picture = arguments_value(arguments, "output");
    Summing summing = {study, writer_create(FORMAT_TEXT, stdout, stderr), plan};
    RunnerOptions options = {.context = &summing, .deliver = add_run};
    bool done = simulate_with(&command_threshold, arguments, plan, &options, error) &&
                drop_study_finish(study, node_place_of(plan->tree, "sweep"), error);

    writer_abandon(summing.notes);
    for (int draw = 1; done && arguments->format != FORMAT_CSV && draw <= COST_DRAWS; draw++)
        done = try_draw(arguments, draw, study, error);
    if (!done)
        return false;

    g_autofree char *text = drop_study_text(study, arguments->format);
    Chart chart = drop_study_chart(study);
    fputs(text, stdout);
    return !picture || stored_write_chart(arguments, &chart, picture, error);
}

static bool threshold(const Arguments *arguments, Error *error)
{
    g_autoptr(Plan) plan =
        stored_check_picture(arguments, error) ? read_plan(arguments, 0, error) : NULL;
    DropStudy *study =
        plan && label_pools(plan, error) ? start_study(arguments->arena, plan, error) : NULL;
    return study && run_study(arguments, plan, study, error);
}

const Subcommand command_threshold = {
    .name = "threshold",
    .summary = "find the best N for recovery's NBuffers/N rule on dropping buffers",
    .usage = "[SCENARIO.yaml]",
    .details =
        "Times a scan of the pool against a lookup of each page, and prints where they cross\n"
        "and each N's worst loss, in time and in the standby's lag and slowest read. The\n"
        "built-in scenario has the axes pool, pages, standby and relations; its 1TB pools\n"
        "need 4GB of memory for each worker.\n",
    .example = "pgsim threshold --output threshold.png\n"
               "pgsim threshold --set pool=2GB --set relations=1",
    .options = (const Option[]){PICTURE_OPTION, {0}},
    .takes = TAKES_ALL,
    .max_operands = 1,
    .run = threshold,
};
