#include "tools/tune/verdict.h"

#include "results/print/page.h"
#include "results/record/meaning.h"

#include <math.h>

enum { CHART_TICKS = 9 };

static const char *knob_label(const Verdict *verdict, double value)
{
    return knob_text(verdict->search->arena, verdict->search->knob, value);
}

static const char *level_text(const Verdict *verdict, double level)
{
    Arena *arena = verdict->search->arena;

    if (metric_is_share(verdict->trials->metric))
        return arena_printf(arena, "%s%%", number_rounded(100 * level).text);
    return arena_copy_text(arena, number_rounded(level).text);
}

/* "81.5% +/- 0.3%" */
static const char *probe_text(const Verdict *verdict, const Probe *probe)
{
    double noise = search_noise(verdict->search, probe);
    const char *level = level_text(verdict, probe->level);

    return noise > 0 ? arena_printf(verdict->search->arena, "%s +/- %s", level,
                                    level_text(verdict, noise))
                     : level;
}

static bool has_target(const Search *search)
{
    return search->goal == GOAL_AT_LEAST || search->goal == GOAL_AT_MOST;
}

static const char *target_text(const Verdict *verdict)
{
    const Search *search = verdict->search;
    bool share = metric_is_share(verdict->trials->metric);

    return arena_printf(search->arena, "%s %s %.6g%s", verdict->trials->metric,
                        search->goal == GOAL_AT_LEAST ? ">=" : "<=",
                        search->target * (share ? 100 : 1), share ? "%" : "");
}

static const char *range_text(const Verdict *verdict)
{
    const Knob *knob = verdict->search->knob;

    if (knob->has_choices)
        return "among these choices";
    return arena_printf(verdict->search->arena, "from %s to %s", knob_label(verdict, knob->low),
                        knob_label(verdict, knob->high));
}

static const char *headline(const Verdict *verdict)
{
    const Search *search = verdict->search;
    const Answer *answer = &verdict->answer;
    const char *key = search->knob->key, *metric = verdict->trials->metric;
    const char *value = knob_label(verdict, answer->probe->value);
    Arena *arena = search->arena;

    if (search->goal == GOAL_CROSSOVER) {
        const char *first = trials_variant_name(verdict->trials, answer->found && !answer->rising);
        const char *second = trials_variant_name(verdict->trials, !answer->found || answer->rising);
        return answer->found
                   ? arena_printf(arena, "Near %s = %s, the %s of %s rises above that of %s.", key,
                                  value, metric, first, second)
                   : arena_printf(arena, "No answer: %s and %s do not cross in %s, for %s %s.",
                                  first, second, metric, key, range_text(verdict));
    }
    if (!has_target(search))
        return arena_printf(arena, "%s = %s gives the %s %s.", key, value,
                            search->goal == GOAL_MAXIMUM ? "highest" : "lowest", metric);
    if (!answer->found)
        return arena_printf(arena, "No answer: no %s %s gives %s.", key, range_text(verdict),
                            target_text(verdict));

    const char *side = answer->rising ? "least" : "most";
    if (search->knob->has_choices)
        side = answer->rising ? "first" : "last";
    return arena_printf(arena, "%s = %s is the %s %s%sthat gives %s.", key, value, side,
                        answer->at_end ? range_text(verdict) : "", answer->at_end ? " " : "",
                        target_text(verdict));
}

static const char *level_remark(const Verdict *verdict)
{
    const Search *search = verdict->search;
    const Probe *probe = verdict->answer.probe;
    bool within_noise = fabs(search_margin(search, probe)) < search_noise(search, probe);

    if (verdict->answer.found)
        return arena_printf(search->arena, "There, %s is %s.",
                            search->goal == GOAL_CROSSOVER ? "the difference"
                                                           : verdict->trials->metric,
                            probe_text(verdict, probe));
    return arena_printf(search->arena, "The nearest is %s%s, at %s%s.",
                        search->goal == GOAL_CROSSOVER ? "a difference of " : "",
                        probe_text(verdict, probe), knob_label(verdict, probe->value),
                        within_noise ? ", which is within the noise" : "");
}

static const char *doubt_remark(const Verdict *verdict)
{
    const Search *search = verdict->search;
    const Answer *answer = &verdict->answer;
    const char *low = knob_label(verdict, answer->low), *high = knob_label(verdict, answer->high);
    Arena *arena = search->arena;

    if (!answer->found || (search->knob->has_choices && has_target(search)))
        return "";
    if (search->goal == GOAL_MAXIMUM || search->goal == GOAL_MINIMUM) {
        const char *end = answer->at_end ? " A wider range may hold a better one." : "";
        if (answer->low == answer->high)
            return arena_printf(arena, "It beats every other value tried by more than the noise.%s",
                                end);
        return arena_printf(arena, "Within the noise, others from %s to %s do as well.%s", low,
                            high, end);
    }
    if (answer->at_end)
        return "Every value tried meets the goal, so the boundary is outside the range.";
    return arena_printf(arena, "%s boundary lies from %s to %s%s.%s",
                        search->quick_noise > 0 ? "Given the noise, the" : "The", low, high,
                        answer->boundaries == 0 ? ", or outside the range" : "",
                        answer->boundaries > 1 ? " It is the lowest of several." : "");
}

static const char *costs_remark(const Verdict *verdict)
{
    const Doubt *doubt = &verdict->doubt;
    const char *none = doubt->runs_out ? ", or there is none in the range" : "";

    if (!verdict->answer.found)
        return "";
    if (doubt->low == doubt->high)
        return arena_printf(verdict->search->arena,
                            " Within the uncertainty of the costs, the answer stays the same%s.",
                            none);
    return arena_printf(verdict->search->arena,
                        " Within the uncertainty of the costs, the answer moves from %s to %s%s.",
                        knob_label(verdict, doubt->low), knob_label(verdict, doubt->high), none);
}

static const char *summary(const Verdict *verdict)
{
    Arena *arena = verdict->search->arena;
    const char *found = g_strstrip(arena_printf(arena, "%s %s %s", headline(verdict),
                                                level_remark(verdict), doubt_remark(verdict)));

    return arena_printf(arena, "%s%s", found, costs_remark(verdict));
}

char *verdict_text(const Verdict *verdict)
{
    const Trials *trials = verdict->trials;
    const Probes *probes = &verdict->search->probes;
    Page page = page_create(PAGE_TERMINAL);
    Table table = table_create(&page);
    double least = INFINITY, most = -INFINITY;

    for (int i = 0; i < probes->count; i++) {
        least = fmin(least, probes->items[i].level);
        most = fmax(most, probes->items[i].level);
    }

    table_column(&table, ALIGN_RIGHT, axis_short_name(&trials->sweep, 0), "");
    for (int variant = 0; trials->crossover && variant < MOST_VARIANTS; variant++)
        table_column(&table, ALIGN_RIGHT, trials_variant_name(trials, variant), "");
    table_column(&table, ALIGN_RIGHT, trials->crossover ? "difference" : trials->metric, "");
    table_column(&table, ALIGN_RIGHT, "runs", "");
    table_column(&table, ALIGN_LEFT, "", "");

    foreach (const Probe, probe, *probes) {
        table_cell(&table, "%s", knob_label(verdict, probe->value));
        for (int variant = 0; trials->crossover && variant < MOST_VARIANTS; variant++)
            table_cell(&table, "%s",
                       level_text(verdict, trials_metric(trials, probe, variant).value));
        table_cell(&table, "%s", level_text(verdict, probe->level));
        table_cell(&table, "%d", trials_run_of(trials, probe, 0)->repeats);
        table_bar(&table, most > least ? (probe->level - least) / (most - least) : 1,
                  verdict->answer.found && probe == verdict->answer.probe ? "answer" : "");
    }
    page_paragraph(&page, "%s", summary(verdict));
    page_table(&page, &table);
    return page_finish(&page);
}

Json *verdict_json(const Verdict *verdict)
{
    const Knob *knob = verdict->search->knob;
    const Answer *answer = &verdict->answer;
    Json *object = JSON_OBJECT({"answer", NULL});

    if (answer->found) {
        json_set(object, "answer", json_datum(knob_datum(knob, answer->probe->value)));
        json_set(object, "answer_text", json_text(knob_label(verdict, answer->probe->value)));
        json_set(object, "interval",
                 json_pair(json_datum(knob_datum(knob, answer->low)),
                           json_datum(knob_datum(knob, answer->high))));
        json_set(object, "model_interval",
                 json_pair(json_datum(knob_datum(knob, verdict->doubt.low)),
                           json_datum(knob_datum(knob, verdict->doubt.high))));
        json_set(object, "at_end_of_range", json_object_new_boolean(answer->at_end));
    }
    json_set(object, "summary", json_text(summary(verdict)));
    return object;
}

/* ---- The chart ---- */

static double chart_scale(const Verdict *verdict)
{
    return metric_is_share(verdict->trials->metric) ? 100 : 1;
}

static Series variant_series(const Verdict *verdict, int variant)
{
    const Trials *trials = verdict->trials;
    const Probes *probes = &verdict->search->probes;
    double scale = chart_scale(verdict);
    Series series = {trials->crossover ? trials_variant_name(trials, variant) : trials->metric,
                     .colour = variant + 1};

    for (int i = 0; i < probes->count; i++) {
        Metric metric = trials_metric(trials, &probes->items[i], variant);
        double low, high;
        if (!trials->crossover)
            metric.half_width = search_noise(verdict->search, &probes->items[i]);
        if (!metric_interval(&metric, &low, &high))
            low = high = NAN;
        VECTOR_ADD(trials->arena, series.marks) =
            (Mark){probes->items[i].value, scale * metric.value, scale * low, scale * high};
    }
    return series;
}

Chart verdict_chart(const Verdict *verdict)
{
    const Search *search = verdict->search;
    const Trials *trials = verdict->trials;
    const Probe *probe = verdict->answer.probe;
    Arena *arena = search->arena;
    Panel panel = {metric_title(arena, trials->metric), .fits_y = true};
    Chart chart = {CHART_CURVES,
                   .title = trials->sweep.name,
                   .subtitle = headline(verdict),
                   .footer = doubt_remark(verdict),
                   .x_label = search->knob->key,
                   .omission = "",
                   .log_x = knob_is_logarithmic(search->knob)};

    for (int variant = 0; variant < trials_variants(trials); variant++)
        VECTOR_ADD(arena, panel.series) = variant_series(verdict, variant);
    if (has_target(search)) {
        Series goal = {"goal", .colour = 2};
        double y = chart_scale(verdict) * search->target;
        VECTOR_ADD(arena, goal.marks) = (Mark){search->knob->low, y, NAN, NAN};
        VECTOR_ADD(arena, goal.marks) = (Mark){search->knob->high, y, NAN, NAN};
        VECTOR_ADD(arena, panel.series) = goal;
    }
    if (verdict->answer.found)
        VECTOR_ADD(arena, panel.callouts) =
            (Callout){probe->value, chart_scale(verdict) * trials_metric(trials, probe, 0).value,
                      knob_label(verdict, probe->value)};
    VECTOR_ADD(arena, chart.panels) = panel;

    const Knob *knob = verdict->search->knob;
    int steps = (knob->has_choices ? knob->words.count : CHART_TICKS) - 1;

    for (int step = 0; step <= steps; step++) {
        double from = knob_interpolate(knob, knob->low, knob->high, fmax(step - 0.35, 0) / steps);
        double to = knob_interpolate(knob, knob->low, knob->high, fmin(step + 0.35, steps) / steps);
        double x = knob_roundest(knob, from, to);
        VECTOR_ADD(verdict->search->arena, chart.ticks) = (Tick){x, knob_label(verdict, x)};
    }

    return chart;
}
