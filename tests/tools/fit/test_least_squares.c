/* The solver, on formulas whose true parameters are known. */
#include "tests/support/unit.h"
#include "tools/fit/least_squares.h"

#include <math.h>

enum { CELLS = 8, UNKNOWNS = 3 };

/* The rate of transactions that each take `fixed` and, for 2^cell rows, `per_row`. */
typedef struct Model {
    double noise;       /* a share, which jumps with any change of a value */
    bool third_is_twin; /* the third unknown adds to `fixed`; otherwise it has no effect */
    double seconds_for_slopes;
    int blank_batch; /* whose first trial gives no prediction */
    int fail_at_batch, batches, batches_of_slopes;
} Model;

static double rate(double fixed, double per_row, int cell)
{
    return 1e9 / (fixed + per_row * (1 << cell));
}

static bool predict(void *context, const Trial *trials, int count, Error *error)
{
    Model *model = context;

    if (++model->batches == model->fail_at_batch)
        return error_failure(error, "the model broke");
    model->batches_of_slopes += count > 1;
    for (const Trial *trial = trials; trial < trials + count; trial++) {
        const double *v = trial->values;
        uint64_t bits = scramble((uint64_t)(v[0] * 1e9 + v[1] * 1e6 + v[2] * 1e3));

        for (int i = 0; i < CELLS; i++) {
            double value = rate(v[0] + (model->third_is_twin ? v[2] : 0), v[1], i);
            double wobble = (double)(scramble(bits + i) % 2001) / 1000 - 1;

            trial->predictions[i] =
                (Prediction){value * (1 + model->noise * wobble), 2 * value * model->noise};
        }
    }
    if (model->batches == model->blank_batch)
        trials[0].predictions[0].value = NAN;
    return true;
}

static bool solve(Arena *arena, Model *model, const Unknown *unknowns, Solution *solution)
{
    Observation observations[CELLS];
    Error error;

    for (int i = 0; i < CELLS; i++)
        observations[i] = (Observation){rate(3000, 200, i), 0.02};
    LeastSquares problem = {unknowns,
                            UNKNOWNS,
                            observations,
                            CELLS,
                            .context = model,
                            .predict = predict,
                            .seconds_for_slopes = model->seconds_for_slopes};
    return least_squares_solve(arena, &problem, solution, &error);
}

static const Unknown far_off[] = {
    {12000, 100, .high = 1e5}, {40, 0, .high = 1e4}, {500, 1, .high = 1e5}};

TEST(recovers_parameters_through_noise_and_names_the_one_without_effect)
{
    Arena *arena = arena_create();
    Solution solution;

    assert_true(solve(arena, &(Model){.noise = 0.01}, far_off, &solution));
    const Estimate *fitted = solution.estimates;
    assert_within(fitted[0].value, 3000, 0.03);
    assert_within(fitted[1].value, 200, 0.03);
    assert_between(3000, fitted[0].low, fitted[0].high);
    assert_between(fitted[0].high / fitted[0].low, 1.01, 1.15);
    assert_true(fitted[0].determined && fitted[1].determined && !fitted[2].determined);
    assert_between(solution.misfit, 0, 0.02);
    arena_destroy(arena);
}

TEST(two_parameters_seen_only_as_a_sum_are_not_determined)
{
    Arena *arena = arena_create();
    const Unknown twins[] = {{700, 1, .high = 1e5}, far_off[1], {700, 1, .high = 1e5}};
    Solution solution;

    assert_true(solve(arena, &(Model){.third_is_twin = true}, twins, &solution));
    const Estimate *fitted = solution.estimates;
    assert_within(fitted[0].value + fitted[2].value, 3000, 0.02);
    assert_true(!fitted[0].determined && fitted[1].determined && !fitted[2].determined);
    assert_true(solution.converged);
    arena_destroy(arena);
}

TEST(a_bound_holds_and_a_whole_parameter_stays_whole)
{
    Arena *arena = arena_create();
    const Unknown bounded[] = {
        {1000, 100, .high = 2000}, {50, 1, 1000, .whole = true}, {1, 1, 4, .whole = true}};
    Solution solution;

    assert_true(solve(arena, &(Model){0}, bounded, &solution));
    assert_between(solution.estimates[0].value, 1970, 2000);
    assert_true(solution.estimates[0].at_bound && !solution.estimates[1].at_bound);
    assert_true(solution.estimates[1].value == floor(solution.estimates[1].value));
    assert_between(solution.estimates[1].value, 200, 270);
    assert_between(solution.estimates[2].value, 1, 1);
    arena_destroy(arena);
}

TEST(a_failure_of_the_model_ends_the_fit)
{
    Arena *arena = arena_create();
    Solution solution;

    for (int batch = 1; batch <= 4; batch++) {
        Model model = {.fail_at_batch = batch};
        assert_false(solve(arena, &model, far_off, &solution));
        assert_int_equal(model.batches, batch);
    }
    arena_destroy(arena);
}

TEST(without_time_for_new_slopes_the_first_ones_lead_to_the_answer)
{
    static const Unknown near[] = {
        {5000, 100, .high = 1e5}, {120, 0, .high = 1e4}, {500, 1, .high = 1e5}};
    Arena *arena = arena_create();
    Model unhurried = {0}, hurried = {.seconds_for_slopes = 1e-9};
    Solution solution;

    assert_true(solve(arena, &unhurried, near, &solution));
    assert_true(unhurried.batches_of_slopes > 1);
    assert_true(solve(arena, &hurried, near, &solution));
    assert_int_equal(hurried.batches_of_slopes, 1);
    assert_within(solution.estimates[0].value, 3000, 0.02);
    assert_within(solution.estimates[1].value, 200, 0.02);
    arena_destroy(arena);
}

TEST(goes_on_after_a_failed_trial_unless_that_is_its_start)
{
    Arena *arena = arena_create();
    Solution solution;

    assert_false(solve(arena, &(Model){.blank_batch = 1}, far_off, &solution));
    for (int batch = 2; batch <= 5; batch++) {
        assert_true(solve(arena, &(Model){.blank_batch = batch}, far_off, &solution));
        assert_within(solution.estimates[0].value, 3000, 0.03);
        assert_within(solution.estimates[1].value, 200, 0.03);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(goes_on_after_a_failed_trial_unless_that_is_its_start),
        cmocka_unit_test(recovers_parameters_through_noise_and_names_the_one_without_effect),
        cmocka_unit_test(two_parameters_seen_only_as_a_sum_are_not_determined),
        cmocka_unit_test(a_bound_holds_and_a_whole_parameter_stays_whole),
        cmocka_unit_test(a_failure_of_the_model_ends_the_fit),
        cmocka_unit_test(without_time_for_new_slopes_the_first_ones_lead_to_the_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
