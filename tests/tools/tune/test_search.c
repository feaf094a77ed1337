/* The search, on functions whose answers are known, with noise of a known size. */
#include "sim/random.h"
#include "tests/support/unit.h"
#include "tools/tune/search.h"

#include <math.h>

enum { CAREFUL_SAMPLES = 5, SEEDS = 100 };

typedef struct Bench {
    double (*truth)(double x);
    double deviation; /* of one sample */
    int multiple;     /* that values must be of, if not 0 */
    Random random;
    int samples;
} Bench;

static bool measure(void *context, Probe *probes, int count, Error *error)
{
    Bench *bench = context;

    (void)error;
    for (Probe *probe = probes; probe < probes + count; probe++) {
        int samples = probe->careful ? CAREFUL_SAMPLES : 1;
        double deviation = bench->deviation / sqrt(samples);
        double noise = -6; /* twelve uniform draws are near enough to a normal one */

        for (int i = 0; i < 12; i++)
            noise += random_unit(&bench->random);
        probe->level = bench->truth(probe->value) + deviation * noise;
        probe->half_width = probe->careful ? 1.96 * deviation : NAN;
        bench->samples += samples;
    }
    return true;
}

static bool allows(void *context, double value)
{
    const Bench *bench = context;
    return !bench->multiple || fmod(value, bench->multiple) == 0;
}

/* The answer, with NAN for its value if there is none. */
typedef struct Found {
    double value;
    Answer answer;
} Found;

static Found search_for(Bench *bench, const char *range, GoalKind goal, double target)
{
    Arena *arena = arena_create();
    Knob knob;
    Error error;
    Answer answer;
    Search search = {arena, &knob,   goal,   target,
                     bench, measure, allows, .quick_noise_ratio = sqrt(CAREFUL_SAMPLES)};

    assert_true(knob_parse(arena, range, (Place){0}, &knob, &error));
    assert_true(knob_read_range(arena, &knob, NULL, &error));
    assert_true(search_run(&search, &answer, &error));

    Found found = {answer.found ? answer.probe->value : NAN, answer};
    arena_destroy(arena);
    return found;
}

static double itself(double x)
{
    return x;
}

static double hill_at_300(double x)
{
    return -pow(log(x / 300), 2);
}

static double tie_then_cross_at_500(double x)
{
    return x < 20 ? 0 : x - 500;
}

static double nothing(double x)
{
    return 0 * x;
}

TEST(without_noise_the_answer_is_the_last_value_on_the_good_side)
{
    Bench bench = {.truth = itself};

    assert_true(search_for(&bench, "a.b=1..1000", GOAL_AT_LEAST, 37.5).value == 38);
    assert_in_range(bench.samples, 1, 20);
    assert_true(search_for(&bench, "a.b=1..1000", GOAL_AT_MOST, 37.5).value == 37);
    assert_true(search_for(&bench, "a.b=0..100", GOAL_AT_MOST, 37).value == 37);
    assert_between(search_for(&bench, "a.b=0.0..1", GOAL_AT_LEAST, 0.123).value, 0.123, 0.1243);
    assert_between(search_for(&bench, "a.b=1us..1s", GOAL_AT_MOST, 7e6).value, 6.93e6, 7e6);
    bench.multiple = 16;
    assert_true(search_for(&bench, "a.b=16..4096", GOAL_AT_LEAST, 100).value == 112);
}

TEST(a_range_without_a_boundary_says_so)
{
    Bench bench = {.truth = itself};
    Found all_meet = search_for(&bench, "a.b=10..90", GOAL_AT_MOST, 500);

    assert_true(isnan(search_for(&bench, "a.b=10..90", GOAL_AT_LEAST, 500).value));
    assert_true(all_meet.value == 90 && all_meet.answer.at_end);
    assert_true(search_for(&bench, "a.b=10..90", GOAL_AT_LEAST, 5).value == 10);
    assert_true(search_for(&bench, "a.b=10..90", GOAL_MINIMUM, 0).answer.at_end);
    assert_true(isnan(search_for(&bench, "a.b=10..90", GOAL_CROSSOVER, 0).value));
}

TEST(of_two_boundaries_the_lower_is_found_and_the_other_told)
{
    Found lower = search_for(&(Bench){.truth = hill_at_300}, "a.b=1..100000", GOAL_AT_LEAST, -1);

    assert_between(lower.value, 300 / M_E, 1.02 * 300 / M_E);
    assert_int_equal(lower.answer.boundaries, 2);
}

TEST(variants_that_tie_have_not_crossed)
{
    assert_within(
        search_for(&(Bench){.truth = tie_then_cross_at_500}, "a.b=1..10000", GOAL_CROSSOVER, 0)
            .value,
        500, 0.01);
    assert_true(
        isnan(search_for(&(Bench){.truth = nothing}, "a.b=1..100", GOAL_CROSSOVER, 0).value));
}

/* One sample of log(x) is off by 0.2, which is 20% of x. */
TEST(under_noise_the_interval_holds_the_truth_nine_times_in_ten)
{
    int boundaries_held = 0, optima_near = 0, false_crossings = 0;
    double error = 0;

    for (int seed = 0; seed < SEEDS; seed++) {
        Bench bench = {log, 0.2, .random = random_stream(seed, 0, 0)};
        Found found = search_for(&bench, "a.b=1..100000", GOAL_AT_LEAST, log(700));
        boundaries_held += found.answer.low <= 700 && found.answer.high >= 700;
        error += fabs(log(found.value / 700)) / SEEDS;

        bench.truth = hill_at_300;
        optima_near +=
            hill_at_300(search_for(&bench, "a.b=1..100000", GOAL_MAXIMUM, 0).value) > -0.4;
        bench.truth = nothing;
        false_crossings += search_for(&bench, "a.b=1..100000", GOAL_CROSSOVER, 0).answer.found;
    }
    assert_in_range(boundaries_held, 90, SEEDS);
    assert_between(error, 0, 0.16); /* what one sample at the boundary is off by, on average */
    assert_in_range(optima_near, 90, SEEDS);
    assert_in_range(false_crossings, 0, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_noise_the_answer_is_the_last_value_on_the_good_side),
        cmocka_unit_test(a_range_without_a_boundary_says_so),
        cmocka_unit_test(of_two_boundaries_the_lower_is_found_and_the_other_told),
        cmocka_unit_test(variants_that_tie_have_not_crossed),
        cmocka_unit_test(under_noise_the_interval_holds_the_truth_nine_times_in_ten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
