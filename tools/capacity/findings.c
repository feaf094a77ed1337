#include "tools/capacity/findings.h"

#include "tools/input/quantity.h"

#include <math.h>
#include <string.h>

#define TRAFFIC_MARK ", traffic="

bool goal_parse(Arena *arena, const char *text, Place place, Goal *goal, Error *error)
{
    const char *sign = strpbrk(text, "<>");
    g_autofree char *number = g_strdup(sign && sign[1] == '=' ? sign + 2 : "");
    Quantity target;

    if (!sign || sign == text || !quantity_parse(g_strstrip(number), &target) ||
        target.dimension == DIMENSION_TIME)
        return error_input(error, place,
                           "\"%.80s\" is not a goal; write 'METRIC>=X' or 'METRIC<=X', in quotes "
                           "and in the metric's own unit, as in 'latency_p99_ms<=5'",
                           text);
    *goal = (Goal){g_strstrip(arena_printf(arena, "%.*s", (int)(sign - text), text)), *sign == '>',
                   target.value};
    return true;
}

const char *probe_label(Arena *arena, const char *cure, double traffic)
{
    return arena_printf(arena, "%s" TRAFFIC_MARK "%s", cure, number_exact(traffic).text);
}

/* Whether the busiest group has a rate. A lone client without one is a job, and does not count. */
static bool is_paced(const Run *run)
{
    const RunGroup *busiest = NULL;
    double most = -1;

    foreach (const RunGroup, group, run->groups) {
        double done = metrics_value(&run->outcome->metrics, "group.%s.transactions", group->name);
        if (!group->idle && (group->rate > 0 || group->clients > 1) && done > most) {
            most = done;
            busiest = group;
        }
    }
    return busiest && busiest->rate > 0;
}

static LoadProbe judge(const Findings *findings, Run *run, double traffic)
{
    const Goal *goal = &findings->goal;
    const Metrics *metrics = &run->outcome->metrics;
    LoadProbe probe = {run, traffic, .level = metrics_value(metrics, "%s", goal->metric),
                       .keeps_up = metrics_value(metrics, "transactions") > 0};

    foreach (const RunGroup, group, run->groups) {
        /* The schedule is a Poisson process. */
        double due = group->rate * metrics_value(metrics, "group.%s.seconds", group->name);
        double begun = metrics_value(metrics, "group.%s.transactions", group->name) +
                       metrics_value(metrics, "group.%s.failed", group->name);

        probe.keeps_up &= begun >= 0.97 * due - 4 * sqrt(due);
        probe.load += findings->paced                            ? group->rate
                      : !group->idle && group->transactions != 1 ? group->clients
                                                                 : 0;
    }
    probe.meets = probe.keeps_up &&
                  (goal->at_least ? probe.level >= goal->target : probe.level <= goal->target);
    return probe;
}

const Curve *findings_curve(const Findings *findings, const char *cure)
{
    foreach (const Curve, curve, findings->curves)
        if (g_str_equal(curve->cure, cure))
            return curve;
    return NULL;
}

const LoadProbe *findings_add(Findings *findings, Run *run)
{
    const char *label =
        datum_label(findings->arena, sweep_value(run->sweep, run->position, 0)->datum);
    const char *mark = g_strrstr(label, TRAFFIC_MARK);
    const char *cure = arena_printf(findings->arena, "%.*s", mark ? (int)(mark - label) : 0, label);

    if (findings->curves.count == 0)
        findings->paced = is_paced(run);

    LoadProbe probe =
        judge(findings, run, mark ? g_ascii_strtod(mark + strlen(TRAFFIC_MARK), NULL) : 1);
    Curve *curve = (Curve *)findings_curve(findings, cure);

    if (!curve)
        *(curve = &VECTOR_ADD(findings->arena, findings->curves)) =
            (Curve){cure, .paced = findings->paced};

    LoadProbe *at = &VECTOR_ADD(findings->arena, curve->probes);
    for (; at > curve->probes.items && at[-1].traffic > probe.traffic; at--)
        *at = at[-1];
    *at = probe;
    return at;
}

void findings_clear(Findings *findings)
{
    foreach (const Curve, curve, findings->curves)
        foreach (const LoadProbe, probe, curve->probes)
            run_destroy(probe->run);
    findings->curves.count = 0;
}

Bracket curve_bracket(const Curve *curve)
{
    Bracket bracket = {0};

    for (int i = 0; curve && i < curve->probes.count && !bracket.missed; i++)
        *(curve->probes.items[i].meets ? &bracket.met : &bracket.missed) = &curve->probes.items[i];
    return bracket;
}

/*
 * A machine that is twice as fast does at twice the rate just what this one does, in half the time.
 * Without a rate, the same clients see half the latency. Past the last probe nothing is known, and
 * the level is that of a server which has fallen behind.
 */
double curve_level(const Curve *curve, const Goal *goal, double load, double speed)
{
    const LoadProbe *probes = curve->probes.items;
    double worst = goal->at_least ? 0 : INFINITY;
    double factor = g_str_has_suffix(goal->metric, "_ms") ? 1 / speed : 1;
    int above = 0;

    if (curve->paced || factor == 1)
        load /= speed;
    while (above < curve->probes.count && probes[above].load < load * (1 - 1e-9))
        above++;
    if (above == curve->probes.count)
        return worst;

    const LoadProbe *low = &probes[MAX(above - 1, 0)], *high = &probes[above];
    double share = high->load > low->load ? (load - low->load) / (high->load - low->load) : 1;
    if (!low->keeps_up || (!high->keeps_up && share > 0.5))
        return worst;
    return factor * (low->level > 0 && high->level > 0
                         ? low->level * pow(high->level / low->level, share)
                         : low->level + share * (high->level - low->level));
}

double curve_capacity(const Curve *curve, const Goal *goal, double speed)
{
    const double step = 1.002;
    double met = 0, load = curve->probes.items[0].load * fmin(speed, 1);

    while (load > 0) {
        double level = curve_level(curve, goal, load, speed);
        if (isinf(level) ||
            (goal->at_least ? level < goal->target || level == 0 : level > goal->target))
            break;
        met = load;
        load *= step;
    }
    return met;
}

void curve_likely_speeds(const Curve *curve, double speeds[2])
{
    static const char *const names[] = {"model_error.low", "model_error.high"};
    Bracket bracket = curve_bracket(curve);
    const Metrics *metrics =
        &(bracket.missed ? bracket.missed : bracket.met)->run->outcome->metrics;

    for (int i = 0; i < 2; i++)
        speeds[i] =
            metrics_value(metrics, "%s", names[i]) > 0 ? metrics_value(metrics, "%s", names[i]) : 1;
}
