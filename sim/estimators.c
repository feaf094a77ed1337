#include "sim/estimators.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    MOST_BATCHES = 32,
    FEW_BATCHES = 8,
    FEWEST_BATCHES = 4,
    /* The last few values can agree by chance, which would put the best cut at the very end. */
    SHORTEST_TAIL = 5,
};

double estimate_half_width(const double *values, int count)
{
    if (count < 2)
        return NAN;
    return gsl_cdf_tdist_Pinv(0.975, count - 1) * gsl_stats_sd(values, 1, count) / sqrt(count);
}

static double sum_of(const double *values, int64_t first, int64_t end)
{
    double sum = 0;
    for (int64_t i = first; i < end; i++)
        sum += values[i];
    return sum;
}

/*
 * The lag-one correlation of independent batches is about -1/n, give or take 1/sqrt(n). The test is
 * eager: joining needlessly only widens the interval a little, while not joining makes it too
 * narrow.
 */
static bool are_correlated(const double *batches, int count)
{
    return gsl_stats_lag1_autocorrelation(batches, 1, count) > 0.5 / sqrt(count) - 1.0 / count;
}

double estimate_batch_half_width(const double *amounts, const double *bases, int count)
{
    double whole_base = sum_of(bases, 0, count);
    if (count < 2 || whole_base == 0)
        return NAN;
    double ratio = sum_of(amounts, 0, count) / whole_base;

    /* What each batch has over its due, as a share of a batch's mean base (the delta method). */
    double excess[MOST_BATCHES];
    double widest = 0;
    for (int batches = (int)smaller(count, MOST_BATCHES);; batches /= 2) {
        for (int64_t i = 0; i < batches; i++) {
            int64_t first = i * count / batches, end = (i + 1) * count / batches;
            excess[i] = (sum_of(amounts, first, end) - ratio * sum_of(bases, first, end)) *
                        batches / whole_base;
        }
        widest = fmax(widest, estimate_half_width(excess, batches));
        if (batches / 2 < (are_correlated(excess, batches) ? FEWEST_BATCHES : FEW_BATCHES))
            return widest;
    }
}

int estimate_warm_up(const double *values, int count)
{
    int shortest_tail = (int)larger(SHORTEST_TAIL, count / 4);
    int best_cut = -1;
    double least_error = INFINITY;

    /* Welford's update, from the end, gives each tail's squared deviations in one pass. */
    double mean = 0, squares = 0;
    for (int cut = count - 1; cut >= 0; cut--) {
        double kept = count - cut, step = values[cut] - mean;
        mean += step / kept;
        squares += step * (values[cut] - mean);
        if (kept >= shortest_tail && squares / (kept * kept) <= least_error) {
            least_error = squares / (kept * kept);
            best_cut = cut;
        }
    }
    return 2 * best_cut < count ? best_cut : -1;
}
