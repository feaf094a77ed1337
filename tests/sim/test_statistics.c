/* The samplers against their distributions, and the estimators on series whose truth is known. */
#include "sim/estimators.h"
#include "sim/histogram.h"
#include "sim/samplers.h"
#include "tests/support/unit.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { DRAWS = 100000, BINS = 100 };

/* A right sampler fails with one seed in a thousand, and the seeds are fixed. */
#define SIGNIFICANCE 0.001

typedef struct Tally {
    double seen[BINS], chance[BINS];
} Tally;

/* Pearson's test. Bins are pooled until ten draws are expected in each. */
static double fit_probability(const Tally *tally)
{
    double statistic = 0, seen = 0, expected = 0;
    int pools = 0;
    for (int i = 0; i < BINS; i++) {
        seen += tally->seen[i];
        expected += tally->chance[i] * DRAWS;
        if (expected >= 10 || (i == BINS - 1 && seen + expected > 0)) {
            statistic += (seen - expected) * (seen - expected) / expected;
            pools++;
            seen = expected = 0;
        }
    }
    return gsl_cdf_chisq_Q(statistic, pools - 1);
}

static void count_draw(Tally *tally, int64_t bin)
{
    assert_in_range(bin, 0, BINS - 1);
    tally->seen[bin]++;
}

static double exponential_share_below(double value)
{
    return gsl_cdf_exponential_P(value, 1);
}

static double continuous_fit(double (*sample)(Random *), double (*share_below)(double))
{
    Random random = random_stream(1, 0, 0);
    Tally tally = {0};
    for (int i = 0; i < BINS; i++)
        tally.chance[i] = 1.0 / BINS;
    for (int i = 0; i < DRAWS; i++)
        count_draw(&tally, (int64_t)(BINS * share_below(sample(&random))));
    return fit_probability(&tally);
}

TEST(continuous_samplers_fit_their_distributions_and_no_other)
{
    assert_true(continuous_fit(sample_exponential, exponential_share_below) > SIGNIFICANCE);
    assert_true(continuous_fit(sample_normal, gsl_cdf_ugaussian_P) > SIGNIFICANCE);
    assert_true(continuous_fit(random_unit, exponential_share_below) < SIGNIFICANCE);
}

TEST(exponential_draw_is_the_logarithm_of_a_uniform_one)
{
    Random random = random_stream(2, 0, 0), twin = random;
    for (int i = 0; i < DRAWS; i++)
        assert_true(fabs(sample_exponential(&random) + log(1 - random_unit(&twin))) < 1e-10);
}

static void assert_bounded_fit(int64_t (*sample)(Random *, int64_t, double),
                               double (*weight)(double, double), double parameter)
{
    Random random = random_stream(4, 0, 0);
    Tally tally = {0};
    double total = 0;
    for (int i = 0; i < BINS; i++)
        total += weight(i, parameter);
    for (int i = 0; i < BINS; i++)
        tally.chance[i] = weight(i, parameter) / total;
    for (int i = 0; i < DRAWS; i++)
        count_draw(&tally, sample(&random, BINS, parameter));
    assert_true(fit_probability(&tally) > SIGNIFICANCE);
}

static double exponential_weight(double bin, double parameter)
{
    return exp(-parameter * bin / BINS);
}

static double gaussian_weight(double bin, double parameter)
{
    return gsl_cdf_ugaussian_P(parameter * (2 * (bin + 1) / BINS - 1)) -
           gsl_cdf_ugaussian_P(parameter * (2 * bin / BINS - 1));
}

static double zipfian_weight(double bin, double parameter)
{
    return pow(bin + 1, -parameter);
}

TEST(pgbench_distributions_fit_their_definitions)
{
    assert_bounded_fit(sample_bounded_exponential, exponential_weight, 0.01);
    assert_bounded_fit(sample_bounded_exponential, exponential_weight, 7);
    assert_bounded_fit(sample_bounded_gaussian, gaussian_weight, 2);
    assert_bounded_fit(sample_bounded_gaussian, gaussian_weight, 5);
    assert_bounded_fit(sample_zipfian, zipfian_weight, 1.001);
    assert_bounded_fit(sample_zipfian, zipfian_weight, 2);
}

TEST(pgbench_distributions_stay_within_the_largest_range)
{
    Random random = random_stream(5, 0, 0);
    for (int i = 0; i < 1000; i++) {
        assert_in_range(sample_zipfian(&random, INT64_MAX, 1.001), 0, INT64_MAX - 1);
        assert_in_range(sample_bounded_exponential(&random, INT64_MAX, 1e-9), 0, INT64_MAX - 1);
        assert_in_range(sample_bounded_gaussian(&random, INT64_MAX, 2), 0, INT64_MAX - 1);
        assert_int_equal(sample_zipfian(&random, INT64_MAX, 1000), 0);
    }
}

TEST(moments_give_the_population_deviation_of_a_stretch)
{
    const double stretch[] = {2, 4, 4, 4, 5, 5, 7, 9};
    Moments before = {0};
    assert_true(moments_mean(before) == 0 && moments_deviation(before) == 0);
    moments_add(&before, 100);
    Moments now = before;
    for (int i = 0; i < LENGTH_OF(stretch); i++)
        moments_add(&now, stretch[i]);
    assert_true(moments_mean(moments_since(now, before)) == 5);
    assert_true(moments_deviation(moments_since(now, before)) == 2);
}

TEST(histogram_quantiles_are_exact_for_small_values_and_close_for_large)
{
    Histogram small = {0}, large = {0};
    assert_true(histogram_quantile(&small, 0.5) == 0);
    for (int i = 1; i <= 100; i++) {
        histogram_add(&small, i);
        histogram_add(&large, i * SECOND);
    }
    assert_true(histogram_quantile(&small, 0) == 1);
    assert_true(histogram_quantile(&small, 0.5) == 50);
    assert_true(histogram_quantile(&small, 1) == 100);
    assert_within(histogram_quantile(&large, 0.95) / SECOND, 95, 1.0 / 64);

    histogram_merge(&large, &small);
    assert_true(histogram_quantile(&large, 0.25) == 50);
    assert_within(histogram_quantile(&large, 0.75) / SECOND, 50, 1.0 / 64);
    histogram_add(&large, INT64_MAX);
    assert_within(histogram_quantile(&large, 1) / 0x1p63, 1, 1.0 / 64);
}

TEST(half_width_uses_students_t)
{
    /* The deviation is sqrt(2.5), and t for four degrees of freedom is 2.7764. */
    const double values[] = {1, 2, 3, 4, 5};
    assert_true(fabs(estimate_half_width(values, 5) - 2.7764 * sqrt(2.5 / 5)) < 1e-4);
    assert_true(isnan(estimate_half_width(values, 1)));
    assert_true(isnan(estimate_batch_half_width(values, values, 1)));
    assert_true(estimate_batch_half_width(values, values, 5) == 0);
}

enum { RUNS = 1000, STRETCHES = 200 };

/* Of RUNS series around 100 a second, with this lag-one correlation, how many intervals hold 100.
 */
static int runs_covered(double correlation, bool batched)
{
    Random random = random_stream(6, 0, 0);
    int covered = 0;
    for (int run = 0; run < RUNS; run++) {
        double amounts[STRETCHES], bases[STRETCHES], rates[STRETCHES];
        double noise = sample_normal(&random), amount = 0, base = 0;
        for (int i = 0; i < STRETCHES; i++) {
            noise =
                correlation * noise + sqrt(1 - correlation * correlation) * sample_normal(&random);
            rates[i] = 100 + noise;
            base += bases[i] = 0.5 + random_unit(&random);
            amount += amounts[i] = rates[i] * bases[i];
        }
        double half_width = batched ? estimate_batch_half_width(amounts, bases, STRETCHES)
                                    : estimate_half_width(rates, STRETCHES);
        covered += fabs(amount / base - 100) <= half_width;
    }
    return covered;
}

TEST(batch_interval_covers_a_correlated_series_where_the_plain_one_fails)
{
    /* The widest of three or four 95% intervals covers more often than any one of them. */
    assert_in_range(runs_covered(0, true), 950, 990);
    assert_in_range(runs_covered(0.8, true), 930, 990);
    assert_in_range(runs_covered(0.8, false), 400, 600);
}

TEST(warm_up_ends_where_the_transient_sinks_into_the_noise)
{
    Random random = random_stream(7, 0, 0);
    double step[STRETCHES], decay[STRETCHES], climb[STRETCHES], level[STRETCHES];
    for (int i = 0; i < STRETCHES; i++) {
        double noise = sample_normal(&random);
        step[i] = i < 30 ? 1 : 3;
        decay[i] = noise + 100 * exp(-i / 10.0); /* as large as the noise at 46 */
        climb[i] = noise + i;
        level[i] = 42;
    }
    assert_int_equal(estimate_warm_up(step, STRETCHES), 30);
    assert_in_range(estimate_warm_up(decay, STRETCHES), 35, 70);
    assert_int_equal(estimate_warm_up(climb, STRETCHES), -1);
    assert_int_equal(estimate_warm_up(level, STRETCHES), 0);
    assert_int_equal(estimate_warm_up(level, 4), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(continuous_samplers_fit_their_distributions_and_no_other),
        cmocka_unit_test(exponential_draw_is_the_logarithm_of_a_uniform_one),
        cmocka_unit_test(pgbench_distributions_fit_their_definitions),
        cmocka_unit_test(pgbench_distributions_stay_within_the_largest_range),
        cmocka_unit_test(moments_give_the_population_deviation_of_a_stretch),
        cmocka_unit_test(histogram_quantiles_are_exact_for_small_values_and_close_for_large),
        cmocka_unit_test(half_width_uses_students_t),
        cmocka_unit_test(batch_interval_covers_a_correlated_series_where_the_plain_one_fails),
        cmocka_unit_test(warm_up_ends_where_the_transient_sinks_into_the_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
