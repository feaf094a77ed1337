#include "tools/joint/scores.h"

#include "results/print/page.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#define LIKELY_SHARE 0.8
/* Of a normal distribution, the standard deviations that hold that share. */
#define LIKELY_DEVIATIONS 1.28
#define LARGE_GAIN log(1.1)

/* A regime with fewer cells than this takes the errors of all. */
enum { LEAST_CELLS = 10 };

typedef VECTOR(double) Figures;

/* The misses of some witnesses. */
typedef struct Misses {
    Figures level, shape;           /* as shares */
    Figures speed[REGIMES + 1];     /* as logarithms; the last are of all regimes */
    Figures small_gain, gain_share; /* by the size of the simulated gain */
    double gain_missed, gain_published;
    int large_gains, large_gains_found;
} Misses;

static double quantile(Figures figures, double share)
{
    gsl_sort(figures.items, 1, figures.count);
    return figures.count
               ? gsl_stats_quantile_from_sorted_data(figures.items, 1, figures.count, share)
               : NAN;
}

static void add_gain(Arena *arena, Misses *misses, double published, double miss)
{
    double simulated = published + miss;

    misses->gain_missed += fabs(miss);
    misses->gain_published += fabs(published);
    if (fabs(published) > LARGE_GAIN) {
        misses->large_gains++;
        misses->large_gains_found += simulated / published >= 0.5 && simulated / published <= 2;
    }
    if (fabs(simulated) > LARGE_GAIN)
        VECTOR_ADD(arena, misses->gain_share) = fabs(miss / simulated);
    else
        VECTOR_ADD(arena, misses->small_gain) = fabs(miss);
}

/* Of the throughputs of one study, or with NULL of all. A cell that failed is wrong by 100%. */
static Misses misses_of(const Evidence *evidence, const Verdicts *verdicts, const Study *study)
{
    Arena *arena = evidence->arena;
    Misses misses = {0};

    for (int i = 0; i < evidence->witnesses.count; i++) {
        const Witness *witness = &evidence->witnesses.items[i];
        double error = isnan(verdicts->errors[i]) ? log(2) : verdicts->errors[i];

        if (study ? witness->study != study : !g_str_has_suffix(witness->cell->metric, "tps"))
            continue;
        if (witness->study->scored & SCORED_LEVEL) {
            VECTOR_ADD(arena, misses.level) = fabs(expm1(error));
            VECTOR_ADD(arena, misses.speed[verdicts->regimes[i]]) = fabs(error);
            VECTOR_ADD(arena, misses.speed[REGIMES]) = fabs(error);
        }
        if (witness->study->scored & SCORED_SHAPE)
            VECTOR_ADD(arena, misses.shape) =
                fabs(expm1(error - table_mean(evidence, i, verdicts->errors, 1)));
        if (witness->study->scored & SCORED_GAIN && witness->baseline >= 0) {
            double gain = log(witness->cell->published /
                              evidence->witnesses.items[witness->baseline].cell->published);
            double miss = verdicts->errors[i] - verdicts->errors[witness->baseline];
            add_gain(arena, &misses, gain, isnan(miss) ? -gain : miss);
        }
    }
    return misses;
}

static double likely_error(const Misses *misses, Regime regime)
{
    return quantile(misses->speed[misses->speed[regime].count < LEAST_CELLS ? REGIMES : regime],
                    LIKELY_SHARE);
}

static void add_percent(Table *table, double share)
{
    table_cell(table, isnan(share) ? "-" : "%.0f%%", 100 * share);
}

static void add_scores(Table *table, const char *label, Misses misses)
{
    table_cell(table, "%s", label);
    add_percent(table, quantile(misses.level, 0.5));
    add_percent(table, quantile(misses.shape, 0.5));
    table_cell(table, misses.large_gains ? "%.2f" : "-",
               misses.gain_missed / misses.gain_published);
    table_cell(table, misses.large_gains ? "%d of %d" : "-", misses.large_gains_found,
               misses.large_gains);
}

static Table scores_table(const Page *page)
{
    Table table = table_create(page);

    table_column(&table, ALIGN_LEFT, "", "");
    table_columns(&table, ALIGN_RIGHT, "level|shape|gain error|large gains");
    return table;
}

static void print_parameters(Page *page, const Joint *joint)
{
    Table table = table_create(page);

    table_column(&table, ALIGN_LEFT, "parameter", "");
    table_columns(&table, ALIGN_RIGHT, "factor|known to|before");
    table_column(&table, ALIGN_LEFT, "", "");
    for (int j = 0; j < joint->parameters->entries.count; j++) {
        const Prior *prior = &joint->priors[j];
        double room = fmin(joint->levels[j] - prior->low, prior->high - joint->levels[j]);

        table_cell(&table, "%s", joint->parameters->entries.items[j].key);
        table_cell(&table, "%.3g", exp(joint->levels[j]));
        add_percent(&table, expm1(joint->widths[j]));
        add_percent(&table, expm1(prior->width));
        table_cell(&table, "%s", room < 0.01 ? "at the end of its range" : "");
    }
    page_table(page, &table);
}

char *joint_report(const Joint *joint)
{
    const Evidence *evidence = &joint->evidence;
    Page page = page_create(PAGE_TERMINAL);
    Table each = scores_table(&page), all = scores_table(&page);
    Misses left_out = misses_of(evidence, &joint->left_out, NULL);

    page_heading(&page, 2, "Parameters");
    print_parameters(&page, joint);
    page_heading(&page, 2, "Each table, from a fit without its machine");
    foreach_ptr (const Study, study, evidence->studies)
        if (study->joint_fit)
            add_scores(&each, study->name, misses_of(evidence, &joint->left_out, study));
    page_table(&page, &each);
    page_heading(&page, 2, "All throughputs");
    add_scores(&all, "as fitted", misses_of(evidence, &joint->fitted, NULL));
    add_scores(&all, "without each machine", left_out);
    page_table(&page, &all);
    for (Regime regime = 0; regime < REGIMES; regime++)
        page_item(&page, "Bound by %s, %d cells: four in five are within a factor of %.2f.",
                  choices_at(page.arena, REGIME_NAMES, regime), left_out.speed[regime].count,
                  exp(likely_error(&left_out, regime)));
    return page_finish(&page);
}

static void append_figure(GString *out, const char *name, double figure)
{
    if (isfinite(figure))
        g_string_append_printf(out, "  %s: %.3g\n", name, figure);
}

char *joint_yaml(const Joint *joint)
{
    const Entry *parameters = joint->parameters->entries.items;
    Misses misses = misses_of(&joint->evidence, &joint->left_out, NULL);
    /* The fit knows a factor for the mean machine. Any one machine differs from that too. */
    double scatter = likely_error(&misses, REGIME_CPU) / LIKELY_DEVIATIONS;
    GString *out = g_string_new("# Written by `pgsim fit --joint`.\nfactors:\n");

    for (int j = 0; j < joint->parameters->entries.count; j++)
        append_figure(out, parameters[j].key, exp(joint->levels[j]));
    g_string_append(out, "\n# One standard deviation of each, for any one machine.\nspreads:\n");
    for (int j = 0; j < joint->parameters->entries.count; j++)
        append_figure(out, parameters[j].key,
                      exp(fmin(hypot(joint->widths[j], scatter), joint->priors[j].width)));
    g_string_append(out,
                    "\n# What four in five of the cross-validated errors are within.\nerrors:\n");
    for (Regime regime = 0; regime < REGIMES; regime++)
        append_figure(out, choices_at(joint->evidence.arena, REGIME_NAMES, regime),
                      exp(likely_error(&misses, regime)));
    append_figure(out, "small_gain", quantile(misses.small_gain, LIKELY_SHARE));
    append_figure(out, "share_of_gain", quantile(misses.gain_share, LIKELY_SHARE));
    return g_string_free(out, false);
}

Chart joint_chart(const Joint *joint)
{
    const Evidence *evidence = &joint->evidence;
    Chart chart = {CHART_AGREEMENT,
                   "Predicted against published throughput",
                   "Each cell is predicted by a fit that saw no figure from its machine.",
                   "pgsim fit --joint",
                   "published tps",
                   .omission = "",
                   .log_x = true};
    Panel panel = {"predicted tps", .log_y = true};
    Series series[] = {{"bound by CPU", .colour = 1},
                       {"by a lock", .colour = 2},
                       {"by storage", .colour = 3},
                       {"machine's speed not known", .colour = 4}};

    for (int i = 0; i < evidence->witnesses.count; i++) {
        const Witness *witness = &evidence->witnesses.items[i];
        double published = witness->cell->published, error = joint->left_out.errors[i];
        Series *own =
            &series[witness->study->scored & SCORED_LEVEL ? joint->left_out.regimes[i] : REGIMES];

        if (witness->study->scored != SCORED_GAIN && !isnan(error) &&
            g_str_has_suffix(witness->cell->metric, "tps"))
            VECTOR_ADD(evidence->arena, own->marks) =
                (Mark){published, published * exp(error), NAN, NAN};
    }
    for (int i = 0; i < LENGTH_OF(series); i++)
        if (series[i].marks.count > 0)
            VECTOR_ADD(evidence->arena, panel.series) = series[i];
    VECTOR_ADD(evidence->arena, chart.panels) = panel;
    return chart;
}
