/* Draws from the distributions that the models and pgbench use. */
#pragma once

#include "sim/random.h"

/* Mean 1. */
double sample_exponential(Random *random);
/* Mean 0, standard deviation 1. */
double sample_normal(Random *random);

/* These three return 0 to count - 1, as pgbench's functions of the same names define them. */
int64_t sample_bounded_exponential(Random *random, int64_t count, double parameter);
int64_t sample_bounded_gaussian(Random *random, int64_t count, double parameter);
int64_t sample_zipfian(Random *random, int64_t count, double exponent);

/* For many Zipfian draws with the same count and exponent, at half the cost. */
typedef struct Zipfian {
    int64_t count;
    double shape, within, first_step;
} Zipfian;

Zipfian zipfian_prepare(int64_t count, double exponent);
int64_t zipfian_sample(const Zipfian *zipfian, Random *random);
