#include "sim/samplers.h"

#include <math.h>
#include <string.h>

/* Uniform in (0, 1]. */
static double random_positive(Random *random)
{
    return 1 - random_unit(random);
}

/*
 * The logarithm of a positive normal number, within 1e-10: that of its power of two, plus the
 * series of 2 artanh((m - 1) / (m + 1)) for the rest, m. Unlike libm's it is inlined, and is the
 * same on every host.
 */
static inline double quick_log(double number)
{
    const uint64_t root_of_half = 0x3fe6a09e667f3bcd;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    int64_t exponent = (int64_t)(bits - root_of_half) >> 52;
    bits -= (uint64_t)exponent << 52;
    memcpy(&number, &bits, sizeof bits);

    double x = (number - 1) / (number + 1), x2 = x * x, x4 = x2 * x2;
    double series =
        (2 + x2 * (2.0 / 3)) + x4 * ((2.0 / 5 + x2 * (2.0 / 7)) + x4 * (2.0 / 9 + x2 * (2.0 / 11)));
    return (double)exponent * M_LN2 + x * series;
}

double sample_exponential(Random *random)
{
    return 0 - quick_log(random_positive(random));
}

/* The ratio of uniforms, with Leva's two ellipses to spare the logarithm 99 times in 100. */
double sample_normal(Random *random)
{
    for (;;) {
        double u = random_positive(random);
        double v = 1.7156 * (random_unit(random) - 0.5);
        double x = u - 0.449871, y = fabs(v) + 0.386595;
        double distance = x * x + y * (0.196 * y - 0.25472 * x);
        if (distance < 0.27597 || (distance <= 0.27846 && v * v <= -4 * u * u * quick_log(u)))
            return v / u;
    }
}

/* The whole part of `position`, which rounding may have carried just outside 0 to count - 1. */
static int64_t index_at(double position, int64_t count)
{
    return position < (double)count ? clamp((int64_t)position, 0, count - 1) : count - 1;
}

int64_t sample_bounded_exponential(Random *random, int64_t count, double parameter)
{
    double share = -log1p(expm1(-parameter) * random_unit(random)) / parameter;
    return index_at((double)count * share, count);
}

int64_t sample_bounded_gaussian(Random *random, int64_t count, double parameter)
{
    double deviations;
    do
        deviations = sample_normal(random);
    while (deviations < -parameter || deviations >= parameter);
    return index_at((double)count * (0.5 + 0.5 * deviations / parameter), count);
}

Zipfian zipfian_prepare(int64_t count, double exponent)
{
    double shape = exponent - 1;
    return (Zipfian){.count = count,
                     .shape = shape,
                     .within = 1 - pow((double)count + 1, -shape),
                     .first_step = 1 - exp2(-shape)};
}

/*
 * Devroye's rejection from a Pareto distribution. pgbench also rejects the ranks past `count`,
 * which is most of them for an exponent near 1; cutting off the Pareto's tail has the same effect.
 */
int64_t zipfian_sample(const Zipfian *zipfian, Random *random)
{
    double shape = zipfian->shape;
    for (;;) {
        double rank = floor(pow(1 - zipfian->within * random_unit(random), -1 / shape));
        if (rank < 2)
            return 0;
        /* What multiplies the trial in the exact test is at most `shape`. */
        double trial = random_unit(random);
        if (trial * shape <= zipfian->first_step ||
            trial * rank * -expm1(-shape * log1p(1 / rank)) <= zipfian->first_step)
            return index_at(rank - 1, zipfian->count);
    }
}

int64_t sample_zipfian(Random *random, int64_t count, double exponent)
{
    Zipfian zipfian = zipfian_prepare(count, exponent);
    return zipfian_sample(&zipfian, random);
}
