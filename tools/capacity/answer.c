/* Tells the findings: in words and tables, as a chart and as JSON. */
#include "tools/capacity/findings.h"

#include "results/print/report.h"
#include "results/record/meaning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The search places a cure's capacity no more closely than this. */
#define LEAST_GAIN 0.08

enum { BAND_STEPS = 120, CHART_HEIGHT = 250 };

typedef struct Answer {
    const Curve *curve;
    Bracket bracket;
    const char *unit; /* of the load */
    double capacity;  /* between the bracket's loads */
    double low, high; /* of a real server's */
} Answer;

typedef struct Gain {
    const Curve *curve;
    Bracket bracket;
    double capacity, gain;
    double error; /* the factor within which 1 + gain is known */
} Gain;

typedef VECTOR(Gain) Gains;

static Answer answer_of(const Findings *findings)
{
    const Curve *curve = findings->curves.items;
    Answer answer = {curve, curve_bracket(curve), findings->paced ? "tps" : "clients",
                     .capacity = curve_capacity(curve, &findings->goal, 1)};
    double speeds[2];

    curve_likely_speeds(curve, speeds);
    if (answer.bracket.met && answer.bracket.missed) {
        answer.low =
            fmin(curve_capacity(curve, &findings->goal, speeds[0]), answer.bracket.met->load);
        answer.high =
            fmax(curve_capacity(curve, &findings->goal, speeds[1]), answer.bracket.missed->load);
    }
    return answer;
}

static int by_falling_gain(const void *a, const void *b)
{
    const Gain *one = a, *other = b;

    return one->capacity != other->capacity
               ? (one->capacity < other->capacity) - (one->capacity > other->capacity)
               : (one->curve > other->curve) - (one->curve < other->curve);
}

static Gains rank_cures(const Findings *findings, const Answer *answer)
{
    Gains gains = {0};

    for (int i = 1; i < findings->curves.count; i++) {
        const Curve *curve = &findings->curves.items[i];
        double capacity = curve_capacity(curve, &findings->goal, 1);
        const Metrics *metrics = &curve->probes.items->run->outcome->metrics;
        double error = fmax(metrics_value(metrics, "model_error.gain"),
                            metrics_value(metrics, "model_error.gain_share") *
                                fabs(log(capacity / answer->capacity)));

        /* The answer is a run's load, a little short of where its curve meets the goal. */
        double shown = answer->bracket.met ? capacity * answer->bracket.met->load / answer->capacity
                                           : capacity;

        VECTOR_ADD(findings->arena, gains) =
            (Gain){curve, curve_bracket(curve), shown, capacity / answer->capacity - 1, exp(error)};
    }
    if (gains.count > 1)
        qsort(gains.items, gains.count, sizeof(Gain), by_falling_gain);
    return gains;
}

/* Three digits are more than the model knows. */
static const char *rough(Arena *arena, double load)
{
    double unit = load > 0 ? pow(10, floor(log10(load)) - 2) : 1;

    return arena_printf(arena, "%.15g", round(load / unit) * unit);
}

static const char *load_text(Arena *arena, const Answer *answer, double load)
{
    return rough(arena, g_str_equal(answer->unit, "tps") ? load : floor(load + 0.01));
}

const char *answer_level(Arena *arena, const Goal *goal, double level)
{
    g_autoptr(GRegex) latency = g_regex_new("^latency_(\\w+)_ms$", 0, 0, NULL);
    g_autofree char *name = g_regex_replace(latency, goal->metric, -1, 0, "\\1", 0, NULL);

    return arena_printf(arena, "%s %s%s", name, rough(arena, level),
                        g_str_equal(name, goal->metric) ? "" : " ms");
}

static const char *goal_text(Arena *arena, const Goal *goal)
{
    return arena_printf(arena, "%s %s %.10g", goal->metric,
                        goal->at_least ? ">=" : "<=", goal->target);
}

static const char *summary(const Findings *findings, const Answer *answer)
{
    Arena *arena = findings->arena;
    const char *goal = goal_text(arena, &findings->goal);
    const LoadProbe *met = answer->bracket.met, *missed = answer->bracket.missed;

    if (!met)
        return arena_printf(arena,
                            "No traffic that was tried meets %s. At %s %s, the least, it has %s.",
                            goal, load_text(arena, answer, missed->load), answer->unit,
                            answer_level(arena, &findings->goal, missed->level));

    const char *most =
        arena_printf(arena, "%s %s", load_text(arena, answer, met->load), answer->unit);
    if (!findings->paced)
        most = arena_printf(arena, "%s (%s tps)", most,
                            rough(arena, metrics_value(&met->run->outcome->metrics, "tps")));
    most = arena_printf(arena, "%s, which is %s times the scenario's traffic", most,
                        rough(arena, met->traffic));

    const Metrics *metrics = &met->run->outcome->metrics;
    double failed = 0;
    foreach (const RunGroup, group, met->run->groups)
        failed += metrics_value(metrics, "group.%s.failed", group->name);
    failed /= failed + metrics_value(metrics, "transactions");
    if (failed >= 0.01)
        most =
            arena_printf(arena, "%s, but %.0f%% of the transactions then fail", most, 100 * failed);
    if (!missed)
        return arena_printf(arena, "%s holds at %s. No more was tried%s.", goal, most,
                            findings->paced ? "" : ", and max_connections limits the clients");
    return arena_printf(arena, "%s holds up to %s. A real server's limit is likely %s to %s %s.",
                        goal, most, load_text(arena, answer, answer->low),
                        load_text(arena, answer, answer->high), answer->unit);
}

/* The diagnosis of a run that keeps up blames its rate, so the first that does not is asked. */
static Sentences what_gives_way(const Findings *findings, const Answer *answer)
{
    Arena *arena = findings->arena;
    const LoadProbe *missed = answer->bracket.missed,
                    *end = answer->curve->probes.items + answer->curve->probes.count;
    Sentences sentences = {0};
    if (!missed)
        return sentences;

    const Metrics *metrics = &missed->run->outcome->metrics;
    Metrics ranked = activities_ranked(arena, metrics);
    const char *parts = "";
    for (int i = 0; i < MIN(ranked.count, 3) && (i == 0 || ranked.items[i].value > 0.1); i++)
        parts = arena_printf(arena, "%s%s%.0f%% %s", parts, i ? ", " : "",
                             100 * ranked.items[i].value, activity_name(ranked.items[i].name));
    VECTOR_ADD(arena, sentences) = arena_printf(
        arena, "At %s %s it has %s, and the CPUs are %.0f%% busy. Backends' active time is %s.",
        load_text(arena, answer, missed->load), answer->unit,
        answer_level(arena, &findings->goal, missed->level),
        100 * metrics_value(metrics, "cpu_busy"), *parts ? parts : "nil");

    const LoadProbe *full = missed;
    while (full < end && findings->paced && full->keeps_up)
        full++;
    if (full == end)
        return sentences;
    if (!full->keeps_up)
        VECTOR_ADD(arena, sentences) =
            arena_printf(arena, "It can do no more than %s tps.",
                         rough(arena, metrics_value(&full->run->outcome->metrics, "tps")));

    int clients = 0;
    foreach (const RunGroup, group, full->run->groups)
        clients += group->idle ? 0 : group->clients;
    if (!full->keeps_up &&
        metrics_value(&full->run->outcome->metrics, "active_backends") > 0.8 * clients)
        VECTOR_ADD(arena, sentences) =
            arena_printf(arena, "Its %d connections are then nearly always active.", clients);
    VECTOR_ADD_ALL(arena, sentences, full->run->outcome->diagnosis);
    return sentences;
}

static void write_cures(const Findings *findings, const Answer *answer, Page *page)
{
    Gains gains = rank_cures(findings, answer);
    Table table = table_create(page);

    table_column(&table, ALIGN_LEFT, "cure", "");
    table_column(&table, ALIGN_RIGHT, answer->unit, "");
    table_column(&table, ALIGN_RIGHT, "gain", "");
    table_column(&table, ALIGN_RIGHT, "likely", "");
    table_column(&table, ALIGN_LEFT, "what changes", "");
    foreach (const Gain, gain, gains) {
        const char *cure = gain->curve->cure, *colon = strstr(cure, ": ");
        const char *bound = !gain->bracket.missed ? "at least "
                            : !gain->bracket.met  ? "under "
                                                  : "";
        const LoadProbe *nearest = gain->bracket.met ? gain->bracket.met : gain->bracket.missed;

        table_cell(&table, "%.*s", colon ? (int)(colon - cure) : 0, cure);
        table_cell(&table, "%s%s", bound,
                   load_text(page->arena, answer, *bound ? nearest->load : gain->capacity));
        if (!gain->bracket.met || !answer->bracket.met)
            table_cell(&table, "%s", gain->bracket.met ? "meets it" : "-");
        else if (fabs(gain->gain) < LEAST_GAIN)
            table_cell(&table, "%s", *bound ? "-" : "none");
        else
            table_cell(&table, "%+.0f%%", 100 * gain->gain);
        if (!*bound && answer->bracket.met && fabs(gain->gain) >= LEAST_GAIN)
            table_cell(&table, "%+.0f%% to %+.0f%%", 100 * ((1 + gain->gain) / gain->error - 1),
                       100 * ((1 + gain->gain) * gain->error - 1));
        else
            table_cell(&table, "%s", "");

        /* A browser breaks a long cell into lines, and a terminal needs that done for it. */
        g_auto(GStrv) changes = g_regex_split_simple(
            page->style == PAGE_HTML ? "\n" : " (?=[\\w.]+=)", colon ? colon + 2 : cure, 0, 0);
        for (char **change = changes; *change; change++) {
            for (int i = 0; change > changes && i < table.columns.count - 1; i++)
                table_cell(&table, "%s", "");
            table_cell(&table, "%s", *change);
        }
    }
    page_table(page, &table);
}

bool answer_write(const Findings *findings, Page *page, Error *error)
{
    Answer answer = answer_of(findings);
    Chart chart = answer_chart(findings);
    Sentences causes = what_gives_way(findings, &answer);

    page_lead(page, summary(findings, &answer));
    chart.footer = "";
    if (chart.panels.items->series.items->band.count > 0)
        chart.x_label =
            arena_printf(page->arena, "%s; band: likely on a real server", chart.x_label);
    if (!page_chart(page, chart, error))
        return false;
    write_cures(findings, &answer, page);
    if (causes.count > 0)
        page_heading(page, 2, "What gives way first");
    foreach_ptr (const char, cause, causes)
        page_item(page, "%s", cause);
    return true;
}

void answer_write_probes(const Findings *findings, Page *page)
{
    static const char *const columns[] = {"tps", "latency_p50_ms", "latency_p95_ms",
                                          "latency_p99_ms"};
    Answer answer = answer_of(findings);
    Table table = table_create(page);
    bool is_other = !matches_any("latency_p??_ms", findings->goal.metric);

    table_columns(&table, ALIGN_RIGHT, findings->paced ? "traffic|asked\ntps" : "traffic|clients");
    table_columns(&table, ALIGN_RIGHT, "done\ntps|p50\nms|p95\nms|p99\nms|CPUs\nbusy");
    if (is_other)
        table_column(&table, ALIGN_RIGHT, findings->goal.metric, "");
    table_column(&table, ALIGN_LEFT, "goal", "");
    foreach (const LoadProbe, probe, answer.curve->probes) {
        const Metrics *metrics = &probe->run->outcome->metrics;

        table_cell(&table, "%s", rough(page->arena, probe->traffic));
        table_cell(&table, "%s", load_text(page->arena, &answer, probe->load));
        for (int i = 0; i < LENGTH_OF(columns); i++)
            table_cell(&table, "%s", rough(page->arena, metrics_value(metrics, "%s", columns[i])));
        table_cell(&table, "%.0f%%", 100 * metrics_value(metrics, "cpu_busy"));
        if (is_other)
            table_cell(&table, "%s", rough(page->arena, probe->level));
        table_cell(&table, "%s",
                   probe->meets      ? "met"
                   : probe->keeps_up ? "missed"
                                     : "falls behind");
    }
    page_heading(page, 2, "The runs of the scenario as it is");
    page_table(page, &table);
}

Chart answer_chart(const Findings *findings)
{
    Arena *arena = findings->arena;
    const Goal *goal = &findings->goal;
    Answer answer = answer_of(findings);
    const Run *first = answer.curve->probes.items->run;
    double scale = metric_is_share(goal->metric) ? 100 : 1, speeds[2];
    double last = answer.curve->probes.items[answer.curve->probes.count - 1].load;
    double right = answer.high > 0 ? fmin(fmax(last, 1.05 * answer.high), 1.3 * answer.high) : last;
    Series series = {.name = "", .colour = 1};
    Panel panel = {metric_title(arena, goal->metric),
                   .log_y = g_str_has_suffix(goal->metric, "_ms") && goal->target > 0,
                   .goal = {goal_text(arena, goal), scale * goal->target, answer.low, answer.high}};

    /* The latency of a server that has fallen behind grows for as long as the run lasts. */
    panel.y_limit = panel.log_y ? 10 * fmax(goal->target, answer.curve->probes.items->level) : 0;
    foreach (const LoadProbe, probe, answer.curve->probes) {
        panel.log_y &= probe->level > 0;
        VECTOR_ADD(arena, series.marks) = (Mark){probe->load, scale * probe->level, NAN, NAN};
    }
    curve_likely_speeds(answer.curve, speeds);
    for (int i = 0; i <= BAND_STEPS && speeds[0] < speeds[1]; i++) {
        double load = series.marks.items->x + (right - series.marks.items->x) * i / BAND_STEPS;
        double slow = scale * curve_level(answer.curve, goal, load, speeds[0]);
        double fast = scale * curve_level(answer.curve, goal, load, speeds[1]);
        double top = panel.y_limit > 0
                         ? panel.y_limit
                         : fmax(series.marks.items[series.marks.count - 1].y, scale * goal->target);

        VECTOR_ADD(arena, series.band) =
            (Mark){load, NAN, fmin(fmin(slow, fast), top), fmin(fmax(slow, fast), top)};
    }
    VECTOR_ADD(arena, panel.series) = series;
    if (answer.bracket.met)
        VECTOR_ADD(arena, panel.callouts) = (Callout){
            answer.bracket.met->load, scale * answer.bracket.met->level,
            arena_printf(arena, "%s %s", load_text(arena, &answer, answer.bracket.met->load),
                         answer.unit)};

    const char *subtitle = answer.high > 0
                               ? arena_printf(arena,
                                              "The band is where a real server is likely to be. "
                                              "Its limit is likely %s to %s %s.",
                                              load_text(arena, &answer, answer.low),
                                              load_text(arena, &answer, answer.high), answer.unit)
                               : summary(findings, &answer);
    Chart chart = {
        CHART_CURVES,
        first->sweep->name,
        subtitle,
        arena_printf(arena, "Simulated: PostgreSQL %s; %s.", first->release, first->machine),
        arena_printf(arena, "load (%s)", findings->paced ? "transactions a second" : "clients"),
        "",
        .x_limit = right,
        .panel_height = CHART_HEIGHT};
    VECTOR_ADD(arena, chart.panels) = panel;
    return chart;
}

static Json *json_probes(const Curve *curve)
{
    Json *list = json_object_new_array();

    foreach (const LoadProbe, probe, curve->probes)
        json_object_array_add(
            list, JSON_OBJECT(
                      {"traffic", json_number(probe->traffic)}, {"load", json_number(probe->load)},
                      {"tps", json_number(metrics_value(&probe->run->outcome->metrics, "tps"))},
                      {"level", json_number(probe->level)},
                      {"meets", json_object_new_boolean(probe->meets)}));
    return list;
}

Json *answer_json(const Findings *findings)
{
    Answer answer = answer_of(findings);
    const LoadProbe *met = answer.bracket.met;
    Sentences causes = what_gives_way(findings, &answer);
    Gains gains = rank_cures(findings, &answer);
    Json *cures = json_object_new_array();

    foreach (const Gain, gain, gains)
        json_object_array_add(
            cures,
            JSON_OBJECT({"cure", json_text(gain->curve->cure)},
                        {"load", json_number(gain->capacity)}, {"gain", json_number(gain->gain)},
                        {"range", json_pair(json_number((1 + gain->gain) / gain->error - 1),
                                            json_number((1 + gain->gain) * gain->error - 1))},
                        {"probes", json_probes(gain->curve)}));
    return JSON_OBJECT(
        {"answer", met ? json_number(met->load) : NULL}, {"unit", json_text(answer.unit)},
        {"traffic", met ? json_number(met->traffic) : NULL},
        {"range",
         answer.high > 0 ? json_pair(json_number(answer.low), json_number(answer.high)) : NULL},
        {"summary", json_text(summary(findings, &answer))}, {"gives_way", json_sentences(&causes)},
        {"cures", cures}, {"probes", json_probes(answer.curve)});
}
