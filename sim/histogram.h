/* A histogram of durations whose buckets are at most 1/64 of their value wide. */
#pragma once

#include "sim/base.h"

enum {
    HISTOGRAM_SUB_BITS = 6,
    HISTOGRAM_BUCKETS = (64 - HISTOGRAM_SUB_BITS) << HISTOGRAM_SUB_BITS,
};

/* Enough for a mean and a standard deviation. Two readings can be subtracted. */
typedef struct Moments {
    int64_t count;
    double sum, sum_of_squares;
} Moments;

/* All zeros is empty. */
typedef struct Histogram {
    int64_t buckets[HISTOGRAM_BUCKETS];
} Histogram;

static inline void moments_add(Moments *moments, double value)
{
    moments->count++;
    moments->sum += value;
    moments->sum_of_squares += value * value;
}

Moments moments_sum(Moments a, Moments b);
Moments moments_since(Moments now, Moments before);
/* Both are 0 if there are no values. The deviation is the population's, as pgbench's is. */
double moments_mean(Moments moments);
double moments_deviation(Moments moments);

static inline void histogram_add(Histogram *histogram, Time duration)
{
    uint64_t value = (uint64_t)larger(duration, 0);
    int shift = 63 - HISTOGRAM_SUB_BITS - __builtin_clzll(value | 1 << HISTOGRAM_SUB_BITS);
    histogram->buckets[((uint64_t)shift << HISTOGRAM_SUB_BITS) + (value >> shift)]++;
}

void histogram_merge(Histogram *into, const Histogram *from);
/* The duration that `share` (0 to 1) of the values do not exceed; 0 if there are none. */
double histogram_quantile(const Histogram *histogram, double share);
