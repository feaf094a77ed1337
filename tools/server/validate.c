#include "tools/server/validate.h"

#include "results/record/average.h"
#include "results/record/text.h"
#include "tools/runner/runner.h"
#include "tools/server/interrupt.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

/* An error beyond this is listed as a miss. */
#define MISS 0.15
/* A wait with less of the active time than this is lost in the sampling. */
#define NOTICEABLE_SHARE 0.05

typedef struct Collector {
    Validation *validation;
    Plan *plan;
    int first_check; /* of that plan */
} Collector;

/* One row of the table. */
typedef struct Verdict {
    double measured, spread, predicted, error;
    const char *measured_wait, *predicted_wait;
} Verdict;

static void take_prediction(void *context, Run *run)
{
    const Collector *collector = context;
    Validation *validation = collector->validation;
    Check *check = &validation->checks.items[collector->first_check + run->position];

    outcome_destroy(check->predicted);
    check->name = text_printable(
        validation->arena,
        arena_printf(run->arena, "%s%s%s", run->sweep->name, run->sweep->axes.count ? "/" : "",
                     point_values(run->arena, run->sweep, run->position, "/")));
    check->plan = collector->plan;
    check->position = run->position;
    check->predicted = g_steal_pointer(&run->outcome);
    run_destroy(run);
}

bool validation_predict(Validation *validation, Error *error)
{
    bool done = true;
    int points = 0;

    for (int i = 0; done && i < validation->plans.count; i++) {
        done = measure_check(validation->installations, validation->plans.items[i], error);
        points += sweep_size(&validation->plans.items[i]->sweep);
    }
    if (done && validation->runs_done > 0 && points != validation->checks.count)
        return error_failure(error, "a scenario's sweep changed while it was being measured; "
                                    "validate again, with --machine and the profile just made");
    for (int i = 0, checks = 0; done && i < validation->plans.count; i++) {
        Collector collector = {validation, validation->plans.items[i], checks};
        RunnerOptions options = {validation->workers, .context = &collector,
                                 .deliver = take_prediction};

        checks += sweep_size(&collector.plan->sweep);
        while (validation->checks.count < checks)
            VECTOR_ADD(validation->arena, validation->checks) = (Check){0};
        fprintf(validation->progress, "simulating %s\n", collector.plan->sweep.name);
        done = runner_run(collector.plan, &options, error);
    }
    return done;
}

void validation_forget_plans(Validation *validation)
{
    while (validation->plans.count > 0)
        plan_destroy(validation->plans.items[--validation->plans.count]);
}

/* In rounds, so that a slow spell of the host does not fall on all the repeats of one check. */
bool validation_measure(Validation *validation, double share, Error *error)
{
    int checks = validation->checks.count, runs = checks * validation->repeats;

    for (; validation->runs_done < lround(share * runs); validation->runs_done++) {
        Check *check = &validation->checks.items[validation->runs_done % checks];

        if (check->failure.kind != ERROR_NONE)
            continue;
        if (!validation->cluster && !(validation->cluster = cluster_create(error)))
            return false;
        fprintf(validation->progress, "measuring %s (%d of %d)\n", check->name,
                validation->runs_done + 1, runs);
        Outcome *outcome = measure_once(validation->cluster, validation->installations, check->plan,
                                        check->position, check->measured.count, &check->failure);
        if (outcome)
            VECTOR_ADD(validation->arena, check->measured) = outcome;
        else if (!interrupt_check(error))
            return false;
    }
    if (validation->runs_done == runs)
        cluster_destroy(g_steal_pointer(&validation->cluster));
    return true;
}

/* A backend that waits for its client is not waiting for anything in the server. */
static const char *top_wait(Arena *arena, const Metrics *metrics)
{
    const Metric *top = NULL;

    foreach (const Metric, metric, *metrics)
        if (g_str_has_prefix(metric->name, "wait.") &&
            !g_str_has_prefix(metric->name, "wait.Client:") &&
            metric->value >= (top ? top->value : NOTICEABLE_SHARE))
            top = metric;
    return top ? arena_copy_text(arena, top->name + strlen("wait.")) : "none";
}

static Verdict judge(Arena *arena, const Check *check)
{
    Outcome *mean = outcome_average(check->measured.items, check->measured.count);
    double least = INFINITY, most = 0;
    Verdict verdict = {.measured = metrics_value(&mean->metrics, "tps"),
                       .predicted = metrics_value(&check->predicted->metrics, "tps"),
                       .measured_wait = top_wait(arena, &mean->metrics),
                       .predicted_wait = top_wait(arena, &check->predicted->metrics)};

    for (int i = 0; i < check->measured.count; i++) {
        least = fmin(least, metrics_value(&check->measured.items[i]->metrics, "tps"));
        most = fmax(most, metrics_value(&check->measured.items[i]->metrics, "tps"));
    }
    verdict.spread = (most - least) / verdict.measured;
    verdict.error = verdict.predicted / verdict.measured - 1;
    outcome_destroy(mean);
    return verdict;
}

void validation_print(const Validation *validation, FILE *out)
{
    Arena *arena = validation->arena;
    int count = validation->checks.count, width = (int)strlen("scenario"), waits_right = 0,
        judged = 0;
    double *errors = ARENA_ARRAY(arena, double, count);
    double *spreads = ARENA_ARRAY(arena, double, count);
    g_autoptr(GString) misses = g_string_new(NULL);

    for (int i = 0; i < count; i++)
        width = MAX(width, (int)strlen(validation->checks.items[i].name));
    fprintf(out, "%-*s %9s %6s %9s %7s  %-20s %s\n", width, "scenario", "real tps", "spread",
            "predicted", "error", "real top wait", "predicted");
    for (int i = 0; i < count; i++) {
        const char *name = validation->checks.items[i].name;
        if (validation->checks.items[i].failure.kind != ERROR_NONE)
            continue;

        Verdict verdict = judge(arena, &validation->checks.items[i]);
        fprintf(out, "%-*s %9s %5.1f%% %9s %+6.1f%%  %-20s %s\n", width, name,
                number_rounded(verdict.measured).text, 100 * verdict.spread,
                number_rounded(verdict.predicted).text, 100 * verdict.error, verdict.measured_wait,
                verdict.predicted_wait);
        errors[judged] = fabs(verdict.error);
        spreads[judged++] = verdict.spread;
        waits_right += strcmp(verdict.measured_wait, verdict.predicted_wait) == 0;
        if (fabs(verdict.error) > MISS)
            g_string_append_printf(misses, "%s%s", misses->len ? ", " : "", name);
    }
    if (judged == 0)
        return;
    fprintf(out, "\nmedian error: %.1f%%\n", 100 * gsl_stats_median(errors, 1, judged));
    fprintf(out, "median spread of %d real runs: %.1f%%\n", validation->repeats,
            100 * gsl_stats_median(spreads, 1, judged));
    fprintf(out, "top wait right: %d of %d\n", waits_right, judged);
    fprintf(out, "off by more than %.0f%%: %s\n", 100 * MISS, misses->len ? misses->str : "none");
}

void validation_release(Validation *validation)
{
    foreach (const Check, check, validation->checks) {
        outcome_destroy(check->predicted);
        for (int j = 0; j < check->measured.count; j++)
            outcome_destroy(check->measured.items[j]);
    }
    validation_forget_plans(validation);
    cluster_destroy(validation->cluster);
}
