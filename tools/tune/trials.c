#include "tools/tune/trials.h"

#include "results/record/meaning.h"
#include "results/record/text.h"
#include "tools/input/metric.h"
#include "tools/runner/host.h"

#include <math.h>
#include <string.h>

enum { CAREFUL_REPEATS = 5 };

/* One sweep's worth of trials, from `first` on. */
typedef struct Round {
    Trials *trials;
    const Plan *plan;
    int first;
} Round;

/* The axis that sets `path`, or has that name; -1 if there is none. */
static int find_axis(const Plan *plan, const char *name, const char *path)
{
    for (int i = 0; i < plan->axes.count; i++)
        if (strcmp(plan->sweep.axes.items[i].name, name) == 0 ||
            (plan->axes.items[i].path && strcmp(plan->axes.items[i].path, path) == 0))
            return i;
    return -1;
}

static Overrides overrides_with(const Trials *trials, const char *key, const Node *value)
{
    Overrides overrides = {0};

    VECTOR_ADD_ALL(trials->arena, overrides, trials->overrides);
    VECTOR_ADD(trials->arena, overrides) =
        override_make(trials->arena, key, value, trials->knob->place);
    return overrides;
}

static const Node *value_node(const Trials *trials, double value)
{
    return node_text(trials->arena, knob_text(trials->arena, trials->knob, value),
                     trials->knob->place);
}

static bool allows(void *context, double value)
{
    const Trials *trials = context;
    if (trials->knob->has_choices)
        return true; /* one that is wrong should be reported, not passed over */

    Overrides overrides = overrides_with(trials, trials->knob->key, value_node(trials, value));
    Error error;
    g_autoptr(Plan) plan = plan_from_tree(trials->base->tree, &overrides, &error);
    return plan != NULL;
}

static int repeats_for(const Trials *trials, const Probe *probe)
{
    return probe->careful ? trials->careful_repeats : trials->quick_repeats;
}

static const Trial *find_trial(const Trials *trials, const Probe *probe)
{
    for (int i = 0; i < trials->list.count; i++)
        if (trials->list.items[i].value == probe->value &&
            trials->list.items[i].repeats == repeats_for(trials, probe))
            return &trials->list.items[i];
    return NULL;
}

Run *trials_run_of(const Trials *trials, const Probe *probe, int variant)
{
    return find_trial(trials, probe)->runs[variant];
}

Metric trials_metric(const Trials *trials, const Probe *probe, int variant)
{
    const Run *run = trials_run_of(trials, probe, variant);
    if (!run)
        return (Metric){trials->metric, NAN, NAN};

    const Metric *metric = metrics_find(&run->outcome->metrics, "%s", trials->metric);
    return metric ? *metric : (Metric){trials->metric, 0, probe->careful ? 0 : NAN};
}

const char *trials_variant_name(const Trials *trials, int variant)
{
    const SweepAxis *axis = &trials->base->sweep.axes.items[trials->variant_axis];
    return datum_label(trials->arena, axis->values.items[variant].datum);
}

static void keep_run(void *context, Run *run)
{
    const Round *round = context;
    Trials *trials = round->trials;
    int axis = find_axis(round->plan, trials->axis_name, trials->knob->path);
    int index = sweep_value_index(run->sweep, run->position, axis);
    int variant =
        trials->crossover ? sweep_value_index(run->sweep, run->position, trials->variant_axis) : 0;

    trials->metric_was_seen |= metrics_find(&run->outcome->metrics, "%s", trials->metric) != NULL;
    trials->sweep.command = arena_copy_text(trials->arena, run->sweep->command);
    run->sweep = &trials->sweep;
    trials->list.items[round->first + index].runs[variant] = run;
}

static bool run_round(Trials *trials, int first, Error *error)
{
    Arena *arena = trials->arena;
    Node *values = node_create(arena, NODE_LIST, trials->knob->place);

    for (int i = first; i < trials->list.count; i++)
        node_add(arena, values, NULL, value_node(trials, trials->list.items[i].value));

    Overrides overrides =
        overrides_with(trials, arena_printf(arena, "sweep.%s", trials->axis_name), values);
    if (trials->list.items[first].repeats != trials->quick_repeats)
        overrides_add_text(arena, &overrides, "run.repeats",
                           arena_printf(arena, "%d", trials->careful_repeats), (Place){0});

    g_autoptr(Plan) plan = plan_from_tree(trials->base->tree, &overrides, error);
    Round round = {trials, plan, first};
    RunnerOptions options = {.is_search = true, .context = &round, .deliver = keep_run};
    if (plan)
        plan->sweep.name = trials->base->sweep.name;
    return plan && trials->runner.run(trials->runner.context, plan, &options, error);
}

static bool measure(void *context, Probe *probes, int count, Error *error)
{
    Trials *trials = context;
    int first = trials->list.count;

    for (int i = 0; i < count; i++)
        if (!find_trial(trials, &probes[i]))
            VECTOR_ADD(trials->arena, trials->list) =
                (Trial){probes[i].value, .repeats = repeats_for(trials, &probes[i])};
    if (first < trials->list.count && !run_round(trials, first, error))
        return false;

    for (Probe *probe = probes; probe < probes + count; probe++) {
        Metric metric = trials_metric(trials, probe, 0);
        Metric other = trials->crossover ? trials_metric(trials, probe, 1) : (Metric){0};
        probe->level = metric.value - other.value;
        probe->half_width = hypot(metric.half_width, other.half_width);
    }

    const Run *any = trials->list.items[0].runs[0];
    return trials->metric_was_seen || !any ||
           metric_check_in(&any->outcome->metrics, trials->metric, trials->metric_place, error);
}

static bool check_axes(Trials *trials, Error *error)
{
    const Plan *base = trials->base;
    const char *name = trials->crossover;

    trials->variant_axis =
        name ? find_axis(base, name, override_make(trials->arena, name, NULL, (Place){0}).path)
             : -1;
    if (name && (trials->variant_axis < 0 ||
                 base->sweep.axes.items[trials->variant_axis].values.count != MOST_VARIANTS))
        return error_input(error, trials->crossover_place,
                           "the sweep has no axis \"%.80s\" of two values, apart from what is "
                           "varied; add one, as with --set 'sweep.%.80s=[A, B]'",
                           name, name);
    for (int i = 0; i < base->axes.count; i++) {
        const SweepAxis *axis = &base->sweep.axes.items[i];
        if (i != trials->variant_axis && axis->values.count > 1)
            return error_input(error, node_place_of(node_get(base->tree, "sweep"), axis->name),
                               "the sweep's %s would give an answer for each value; choose one, "
                               "as with --set %s=%s",
                               axis->name, axis->name,
                               datum_label(trials->arena, axis->values.items[0].datum));
    }
    return true;
}

static bool check_overrides(const Trials *trials, Error *error)
{
    foreach (const Override, override, trials->overrides)
        if (strcmp(override->path, trials->knob->path) == 0)
            return error_input(error, override->place, "--vary sets this too; keep one of them");
    return strcmp(trials->knob->path, "run.repeats") != 0 ||
           error_input(error, trials->knob->place,
                       "the search sets run.repeats itself; vary another key");
}

bool trials_open(Trials *trials, const char *path, Search *search, Error *error)
{
    Knob *knob = trials->knob;
    Overrides overrides = overrides_with(
        trials, knob->key, node_text(trials->arena, knob->words.items[0], knob->place));

    if (!metric_check_name(trials->metric, trials->metric_place, error) ||
        !check_overrides(trials, error))
        return false;

    trials->base = plan_from_file(path, &overrides, error);
    g_autoptr(Point) point =
        trials->base && check_axes(trials, error) ? plan_point(trials->base, 0, 0, error) : NULL;
    if (!point)
        return false;

    const Release *release = point->scenario.release;
    int axis = find_axis(trials->base, knob->key, knob->path);
    trials->axis_name = axis < 0 ? knob->key : trials->base->sweep.axes.items[axis].name;
    trials->quick_repeats = point->repeats;
    trials->careful_repeats = (int)larger(point->repeats, CAREFUL_REPEATS);

    if (axis >= 0 && !trials->base->axes.items[axis].path)
        return error_input(
            error, knob->place,
            "%s is an axis of named values; vary a key, or compare them with pgsim run", knob->key);

    search->context = trials;
    search->measure = measure;
    search->allows = allows;
    search->quick_noise_ratio = sqrt((double)trials->careful_repeats / trials->quick_repeats);
    return knob_read_range(trials->arena, knob, release, error);
}

Trials trials_under_draw(const Trials *trials, int draw)
{
    Trials other = *trials;
    const char *number = arena_printf(trials->arena, "%d", draw);

    other.overrides =
        overrides_with(trials, "machine.draw", node_text(trials->arena, number, (Place){0}));
    other.borrows_base = true;
    memset(&other.list, 0, sizeof other.list);
    return other;
}

void trials_close(Trials *trials)
{
    for (int i = 0; i < trials->list.count; i++)
        for (int variant = 0; variant < MOST_VARIANTS; variant++)
            run_destroy(trials->list.items[i].runs[variant]);
    if (!trials->borrows_base)
        plan_destroy(trials->base);
}

void trials_gather(Trials *trials, const Probes *probes)
{
    Arena *arena = trials->arena;
    Sweep *sweep = &trials->sweep;
    SweepAxis axis = {.name = trials->knob->key};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

    for (int i = 0; i < probes->count; i++) {
        const char *text = knob_text(arena, trials->knob, probes->items[i].value);
        VECTOR_ADD(arena, axis.values) = (AxisValue){datum_text(text), NAN};
        for (int variant = 0; variant < trials_variants(trials); variant++) {
            Run *run = trials_run_of(trials, &probes->items[i], variant);
            run->position = i * trials_variants(trials) + variant;
            g_checksum_update(checksum, (const guchar *)run->reuse_key, -1);
        }
    }
    sweep_axis_interpret(&axis, trials->knob->path);
    VECTOR_ADD(arena, sweep->axes) = axis;
    if (trials->crossover)
        VECTOR_ADD(arena, sweep->axes) = trials->base->sweep.axes.items[trials->variant_axis];
    sweep->key = arena_copy_text(arena, g_checksum_get_string(checksum));
    sweep->name = trials->base->sweep.name;
    sweep->description = trials->base->sweep.description;
    sweep->version = PGSIM_VERSION;
    sweep->build = host_build_id(arena);
}
