#include "sim/histogram.h"

#include <math.h>

Moments moments_sum(Moments a, Moments b)
{
    return (Moments){a.count + b.count, a.sum + b.sum, a.sum_of_squares + b.sum_of_squares};
}

Moments moments_since(Moments now, Moments before)
{
    return moments_sum(now, (Moments){-before.count, -before.sum, -before.sum_of_squares});
}

double moments_mean(Moments moments)
{
    return moments.count ? moments.sum / (double)moments.count : 0;
}

double moments_deviation(Moments moments)
{
    if (!moments.count)
        return 0;
    double mean = moments_mean(moments);
    /* Rounding can leave the variance of equal values below zero. */
    return sqrt(fmax(moments.sum_of_squares / (double)moments.count - mean * mean, 0));
}

void histogram_merge(Histogram *into, const Histogram *from)
{
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
        into->buckets[i] += from->buckets[i];
}

/* The duration that lies `share` of the way from the bucket's least value to its greatest. */
static double duration_within(int bucket, double share)
{
    int shift = (int)larger((bucket >> HISTOGRAM_SUB_BITS) - 1, 0);
    double least = ldexp(bucket - (shift << HISTOGRAM_SUB_BITS), shift);
    return least + share * (ldexp(1, shift) - 1);
}

double histogram_quantile(const Histogram *histogram, double share)
{
    int64_t total = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
        total += histogram->buckets[i];
    if (!total)
        return 0;

    int64_t rank = clamp((int64_t)ceil(share * (double)total), 1, total);
    int bucket = 0;
    while (rank > histogram->buckets[bucket])
        rank -= histogram->buckets[bucket++];
    return duration_within(bucket, ((double)rank - 0.5) / (double)histogram->buckets[bucket]);
}
