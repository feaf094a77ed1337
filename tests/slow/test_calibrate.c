/* Calibration and validation, end to end. Nothing is asked of their timings. */
#include "tests/support/live.h"
#include "tests/support/unit.h"

TEST(calibration_writes_a_profile_that_validation_takes)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Result result =
        sandbox_shell(box, IN_SANDBOX "$PGSIM calibrate --repeats 1 --output mine.yaml");

    if (result.status != 0)
        fail_msg("%s", result.err);
    assert_contains(result.err, "pgbench 1 of");
    /* Which verdict a cost gets depends on the host's noise. */
    assert_true(
        g_regex_match_simple("\nmessage .*(95% interval|not determined)", result.out, 0, 0));

    const char *profile = sandbox_read(box, "mine.yaml");
    assert_contains(profile, "name: mine");
    assert_contains(profile, "source: \"measured: lseek");
    assert_contains(profile, "source: \"fitted to");
    assert_contains(profile, "source: \"estimate:");

    result = sandbox_shell(box, IN_SANDBOX "$PGSIM validate --machine mine.yaml --repeats 2 "
                                           "$TREE/scenarios/validation/lock-hot-rows.yaml");
    assert_int_equal(result.status, 0);
    assert_contains(result.out, "top wait right: 1 of 1");
    assert_false(live_left_a_folder(box));
}

TEST(validation_takes_turns_with_its_own_calibration)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Result result =
        sandbox_shell(box, IN_SANDBOX "$PGSIM validate --calibrate mine.yaml --repeats 1 "
                                      "$TREE/scenarios/validation/lock-hot-rows.yaml");

    if (result.status != 0)
        fail_msg("%s", result.err);
    assert_true(g_regex_match_simple("pgbench .*\nmeasuring lock-hot-rows.*\n.*pgbench ",
                                     result.err, 0, 0));
    assert_contains(sandbox_read(box, "mine.yaml"), "source: \"fitted to");
    assert_contains(result.out, "top wait right: 1 of 1");
    assert_false(live_left_a_folder(box));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calibration_writes_a_profile_that_validation_takes),
        cmocka_unit_test(validation_takes_turns_with_its_own_calibration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
