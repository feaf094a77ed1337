#include "tools/capacity/hunt.h"

#include "tools/input/metric.h"
#include "tools/input/scaling.h"
#include "tools/input/scenario/parts.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* How near the traffics on either side of the goal must be, as a ratio. */
#define CLOSE_AS_IT_IS 1.04
#define CLOSE_FOR_A_CURE 1.08
#define WIDEST_STEP 4.0
#define LEAST_TRAFFIC 0.01
#define MOST_TRAFFIC 1e4
/* A window must be long enough for a small excess of load to queue up past the goal. */
#define SHORTEST_WINDOW (2 * SECOND)
#define GOALS_IN_A_WINDOW 40

enum { FEWEST_TRANSACTIONS = 100, MOST_PROBES = 20 };

/* The scenario as it is, or with one cure. */
typedef struct Variant {
    const char *label;
    Overrides overrides;
    double first, step, closeness;
    bool failed;
} Variant;

typedef struct Search {
    Hunt *hunt;
    Arena *arena;
    const Plan *plan;
    const Node *tree; /* with the user's overrides in it, so that a cure's win over them */
    const Point *point;
    double own_traffic;
    VECTOR(Variant) variants;
    Node *round;                /* the overrides of each of its probes, by label */
    VECTOR(int) round_variants; /* whose they are */
} Search;

static double three_digits(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.3g", number), NULL);
}

static void set(const Search *search, Overrides *overrides, const char *path, const char *format,
                ...) PRINTF_LIKE(4, 5);
static void set(const Search *search, Overrides *overrides, const char *path, const char *format,
                ...)
{
    FORMATTED(text, format);
    overrides_add_text(search->arena, overrides, path, arena_copy_text(search->arena, text),
                       search->hunt->goal_place);
}

/* Each probe makes about as many transactions as the scenario, unless the scenario has a timetable.
 */
static void keep_length(const Search *search, double traffic, Overrides *overrides)
{
    const Scenario *scenario = &search->point->scenario;
    const Goal *goal = &search->hunt->findings->goal;
    Time duration = scenario->run.duration;
    bool has_timetable =
        scenario->run.age > 0 || duration >= scenario->settings.checkpoint_timeout * SECOND;

    foreach (const Group, group, scenario->groups)
        has_timetable |= !group->idle && group_is_event(group);
    if (has_timetable || traffic == 1)
        return;
    if (traffic < 1) {
        double longest =
            fmin(0.9 * (double)scenario->settings.checkpoint_timeout * SECOND, LONGEST_TIME);
        if (duration > 0 && search->hunt->findings->paced)
            set(search, overrides, "run.duration", "%.0fus",
                fmin((double)duration / traffic, longest) / MICROSECOND);
        return;
    }

    double shortest = fmax(SHORTEST_WINDOW, g_str_has_suffix(goal->metric, "_ms")
                                                ? GOALS_IN_A_WINDOW * goal->target * MILLISECOND
                                                : 0);
    if ((double)duration > shortest)
        set(search, overrides, "run.duration", "%.0fms",
            fmax((double)duration / traffic, shortest) / MILLISECOND);
    foreach (const Group, group, scenario->groups) {
        const char *path = arena_printf(search->arena, "workload.%s.transactions", group->name);
        double own = (double)group->transactions;
        double in_window = ceil(group->rate * traffic * shortest / SECOND / group->clients);

        if (group->rate == 0 && own > FEWEST_TRANSACTIONS)
            set(search, overrides, path, "%.0f", fmax(own / traffic, FEWEST_TRANSACTIONS));
        else if (own > 0 && own < in_window)
            set(search, overrides, path, "%.0f", fmin(in_window, ceil(own * traffic)));
    }
}

static Overrides overrides_of(const Search *search, const Variant *variant, double traffic)
{
    Overrides overrides = {0};

    VECTOR_ADD_ALL(search->arena, overrides, variant->overrides);
    set(search, &overrides, "traffic", "%.15g", traffic * search->own_traffic);
    keep_length(search, traffic, &overrides);
    return overrides;
}

/* The sum of the rates and clients, which is the same for two traffics only if they run alike. 0 if
 * the scenario cannot take that traffic. */
static double demand(const Search *search, const Variant *variant, double traffic, Error *error)
{
    Overrides overrides = overrides_of(search, variant, traffic);
    g_autoptr(Arena) arena = arena_create();
    const Node *tree = overrides_apply(arena, search->tree, &overrides, error);
    const Point *point = tree ? point_read(arena, search->plan->files, tree, error) : NULL;
    double sum = 0;

    for (int i = 0; point && i < point->scenario.groups.count; i++)
        sum += point->scenario.groups.items[i].clients + point->scenario.groups.items[i].rate;
    return sum;
}

static void add_probe(Search *search, int index, double traffic)
{
    const Variant *variant = &search->variants.items[index];
    const Curve *curve = findings_curve(search->hunt->findings, variant->label);
    const char *label = probe_label(search->arena, variant->label, traffic);
    Overrides overrides = overrides_of(search, variant, traffic);
    double wanted = demand(search, variant, traffic, &(Error){0});
    bool is_new = wanted > 0 && !node_get(search->round, label);

    for (int i = 0; curve && i < curve->probes.count; i++)
        is_new &= demand(search, variant, curve->probes.items[i].traffic, &(Error){0}) != wanted;
    if (!is_new)
        return;

    Node *changes = node_create(search->arena, NODE_MAP, search->hunt->goal_place);
    foreach (const Override, override, overrides)
        changes = node_with(search->arena, changes, override->path, override->value);
    node_add(search->arena, search->round, label, changes);
    VECTOR_ADD(search->arena, search->round_variants) = index;
}

/* What a run that fell behind did manage shows, in one step, about where the limit is. */
static double saturated_traffic(const LoadProbe *probe)
{
    double done = metrics_value(&probe->run->outcome->metrics, "tps");

    return probe->keeps_up || done == 0 ? INFINITY : probe->traffic * done / probe->load;
}

/* Steps out, ever further, until the goal is met at one traffic and missed at another. 0 when done.
 */
static double next_traffic(const Search *search, const Variant *variant)
{
    const Curve *curve = findings_curve(search->hunt->findings, variant->label);
    Bracket bracket = curve_bracket(curve);
    if (!curve || variant->failed || curve->probes.count >= MOST_PROBES)
        return curve || variant->failed ? 0 : variant->first;

    double step = fmin(pow(variant->step, pow(2, curve->probes.count - 1)), WIDEST_STEP);
    if (!bracket.missed) {
        const Goal *goal = &search->hunt->findings->goal;
        bool is_easy = !goal->at_least && bracket.met->level < goal->target / 8;
        double low = bracket.met->traffic,
               high = fmin(low * fmax(step, is_easy ? 2 : 1), MOST_TRAFFIC);
        /* max_connections may be in the way. */
        while (high > low && demand(search, variant, three_digits(high), &(Error){0}) == 0)
            high /= 1.02;
        return high > low ? high : 0;
    }

    double high = bracket.missed->traffic, full = saturated_traffic(bracket.missed);
    if (!bracket.met)
        return high > LEAST_TRAFFIC ? fmax(fmin(high / step, 0.85 * full), LEAST_TRAFFIC) : 0;

    double low = bracket.met->traffic;
    if (high / low < variant->closeness)
        return 0;
    if (high > 1.3 * full && full > low)
        return low < 0.8 * full ? 0.9 * full : 1.05 * full;
    return sqrt(low * high);
}

static void keep_run(void *context, Run *run)
{
    Search *search = context;
    Hunt *hunt = search->hunt;
    Sweep *sweep = &hunt->sweep;
    const char *label = search->round->entries.items[run->position].key;
    const LoadProbe *probe = findings_add(hunt->findings, run);

    fprintf(stderr, "%.*s, at %g times the traffic: %s, %s\n", (int)strcspn(label, ":,"), label,
            probe->traffic, answer_level(search->arena, &hunt->findings->goal, probe->level),
            probe->meets      ? "met"
            : probe->keeps_up ? "missed"
                              : "falls behind");
    if (hunt->runs.count == 0) {
        *sweep = (Sweep){"",
                         search->plan->sweep.name,
                         search->plan->sweep.description,
                         arena_copy_text(search->arena, run->sweep->command),
                         PGSIM_VERSION,
                         .build = arena_copy_text(search->arena, run->sweep->build)};
        VECTOR_ADD(search->arena, sweep->axes) = (SweepAxis){.name = PROBE_AXIS};
    }

    g_autofree char *keys =
        g_strconcat(sweep->key, run->reuse_key, hunt->runs.count ? "" : sweep->command, NULL);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, keys, -1);
    sweep->key = arena_copy_text(search->arena, key);
    VECTOR_ADD(search->arena, sweep->axes.items->values) = (AxisValue){datum_text(label), NAN};
    run->sweep = sweep;
    run->position = hunt->runs.count;
    VECTOR_ADD(search->arena, hunt->runs) = run;
}

static void give_up(void *context, int position, const Error *error)
{
    Search *search = context;

    (void)error;
    search->variants.items[search->round_variants.items[position]].failed = true;
}

static bool run_round(Search *search, Error *error)
{
    const Node *axes = node_with(search->arena, NULL, PROBE_AXIS, search->round);
    g_autoptr(Plan) plan =
        plan_from_tree(node_with(search->arena, search->tree, "sweep", axes), NULL, error);
    RunnerOptions options = {
        .is_search = true, .context = search, .deliver = keep_run, .fail = give_up};

    if (plan)
        plan->sweep.name = search->plan->sweep.name;

    bool done =
        plan && search->hunt->runner.run(search->hunt->runner.context, plan, &options, error);
    search->round = node_create(search->arena, NODE_MAP, search->hunt->goal_place);
    search->round_variants.count = 0;
    return done;
}

static bool run_rounds(Search *search, int first_variant, Error *error)
{
    const Findings *findings = search->hunt->findings;

    for (;;) {
        for (int i = first_variant; i < search->variants.count; i++) {
            double traffic = next_traffic(search, &search->variants.items[i]);
            if (traffic > 0)
                add_probe(search, i, three_digits(traffic));
        }
        if (search->round->entries.count == 0)
            return true;
        if (!run_round(search, error) ||
            (search->hunt->runs.count == 1 &&
             !metric_check_in(&search->hunt->runs.items[0]->outcome->metrics, findings->goal.metric,
                              search->hunt->goal_place, error)))
            return false;
    }
}

static const char *joined(Arena *arena, const Sentences *words)
{
    const char *text = words->items[0];

    for (int i = 1; i < words->count; i++)
        text = arena_printf(arena, "%s %s", text, words->items[i]);
    return text;
}

/* The search for each begins just past what the scenario can do without it. */
static bool add_cure(Search *search, const Cure *cure, Error *error)
{
    Variant variant = {arena_printf(search->arena, "%s: %s", cure->name,
                                    joined(search->arena, &cure->assignments)),
                       .step = 1.1, .closeness = CLOSE_FOR_A_CURE};
    Sentences all = {0};

    VECTOR_ADD_ALL(search->arena, all, cure->unspoken);
    VECTOR_ADD_ALL(search->arena, all, cure->assignments);
    foreach_ptr (const char, assignment, all)
        if (!overrides_add(search->arena, &variant.overrides, assignment, error))
            return false;
    foreach (const Override, override, variant.overrides)
        if (g_str_equal(override->path, "traffic"))
            return error_input(error, (Place){"--cure", 0},
                               "the search chooses `traffic` itself; change one group's `rate`");
    if (demand(search, &variant, 1, error) == 0)
        return false;
    VECTOR_ADD(search->arena, search->variants) = variant;
    return true;
}

static bool open_search(Search *search, Plan *plan, Error *error)
{
    const Node *tree = plan->tree;

    for (int i = 0; i < plan->axes.count; i++) {
        const SweepAxis *axis = &plan->sweep.axes.items[i];
        if (axis->values.count > 1)
            return error_input(error, node_place_of(node_get(plan->tree, "sweep"), axis->name),
                               "the sweep's %s would give an answer for each value; choose one, as "
                               "with --set %s=%s",
                               axis->name, axis->name,
                               datum_label(search->arena, axis->values.items[0].datum));
        tree = overrides_apply(search->arena, tree, plan->axes.items[i].values.items, error);
    }
    search->tree = overrides_apply(search->arena, tree, &plan->overrides, error);
    search->point =
        search->tree ? point_read(search->arena, plan->files, search->tree, error) : NULL;
    if (!search->point)
        return false;

    Quantity own = {.value = 1};
    if (node_get(search->tree, "traffic"))
        quantity_parse(node_get(search->tree, "traffic")->text, &own);
    search->own_traffic = own.value;
    search->round = node_create(search->arena, NODE_MAP, search->hunt->goal_place);

    Variant *plain = &VECTOR_ADD(search->arena, search->variants);
    *plain = (Variant){AS_IT_IS, .first = 1, .step = WIDEST_STEP, .closeness = CLOSE_AS_IT_IS};
    return demand(search, plain, 2, &(Error){0}) != demand(search, plain, 1, error) ||
           error_input(
               error, node_place_of(search->tree, "workload"),
               "`traffic` multiplies nothing here; give a group a `rate`, or two clients or more");
}

bool hunt_run(Hunt *hunt, Plan *plan, Error *error)
{
    static const double shape[] = {0.1, 0.3, 0.5, 0.7, 0.85, 1.15, 1.5};
    Search search = {hunt, hunt->findings->arena, .plan = plan};

    if (!open_search(&search, plan, error))
        return false;
    foreach (const Cure, cure, hunt->own_cures)
        if (!add_cure(&search, cure, error))
            return false;

    Cures usual = hunt->usual_cures ? cures_usual(search.arena, search.point) : (Cures){0};
    foreach (const Cure, cure, usual) {
        Error reason = {0};
        if (!add_cure(&search, cure, &reason))
            fprintf(stderr, "note: %s cannot be tried: %s\n", cure->name, reason.message);
    }

    int variants = search.variants.count;
    search.variants.count = 1;
    if (!run_rounds(&search, 0, error) || hunt->runs.count == 0)
        return error->kind == ERROR_NONE;

    /* A few more probes give the curve its shape, from which its range is read. */
    Bracket bracket = curve_bracket(hunt->findings->curves.items);
    double limit = bracket.met ? bracket.met->traffic : 1;
    for (int i = 0; i < LENGTH_OF(shape) && bracket.met; i++)
        add_probe(&search, 0, three_digits(limit * shape[i]));
    if (!run_rounds(&search, 0, error))
        return false;

    bracket = curve_bracket(hunt->findings->curves.items);
    search.variants.count = variants;
    for (int i = 1; i < variants; i++)
        search.variants.items[i].first =
            bracket.met && bracket.missed ? bracket.missed->traffic : limit;
    return run_rounds(&search, 1, error);
}
