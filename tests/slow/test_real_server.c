/* Capture and calibration, end to end. Nothing here needs a quiet machine. */
#include "tests/support/live.h"
#include "tests/support/unit.h"

#include <signal.h>
#include <stdio.h>

/* Point reads of two kinds, ranges and pgbench's default transaction, on four times the pool. */
static const char mixed[] =
    "postgres: {settings: {shared_buffers: 24MB, fsync: off}}\n"
    "database:\n"
    "  scale: 5\n"
    "  tables: {items: {rows: 100000, width: 200}}\n"
    "run: {age: 6s, duration: 300s}\n"
    "workload:\n"
    "  - clients: 4\n"
    "    rate: 3000\n"
    "    scripts:\n"
    "      - {builtin: select-only, weight: 2}\n"
    "      - {builtin: tpcb-like, weight: 1}\n"
    "      - weight: 4\n"
    "        sql: |\n"
    "          \\set aid random_gaussian(1, 100000 * :scale, 8)\n"
    "          SELECT abalance FROM pgbench_accounts WHERE aid = :aid;\n"
    "      - weight: 3\n"
    "        sql: |\n"
    "          \\set id random_exponential(1, 99900, 6)\n"
    "          SELECT count(filler) FROM items WHERE id BETWEEN :id AND :id + 99;\n";

#define OTHER_SIZES "--set 'sweep.shared_buffers=[12MB, 48MB]' --no-store --format json"

TEST(a_capture_predicts_the_hit_ratio_at_half_and_twice_the_pool)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Live live = live_start(box, mixed);

    g_usleep(6 * (gulong)G_USEC_PER_SEC);
    sandbox_output(box, "capture %s --interval 6 > draft.yaml", live.conninfo);
    live_stop(&live, SIGTERM);

    const char *predicted = sandbox_output(box, "run draft.yaml " OTHER_SIZES);
    Result real = sandbox_shell(box, IN_SANDBOX
                                "$PGSIM measure live.yaml --set run.duration=6s " OTHER_SIZES);
    assert_int_equal(real.status, 0);
    for (int i = 0; i < 2; i++) {
        g_autofree char *path = g_strdup_printf("runs/%d/metrics/hit_ratio", i);
        double truth = json_number_at(box, real.out, path);

        printf("hit ratio: real %.3f, predicted %.3f\n", truth,
               json_number_at(box, predicted, path));
        assert_between(json_number_at(box, predicted, path), truth - 0.03, truth + 0.03);
    }
}

TEST(calibration_writes_a_profile_that_validation_takes)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Result result =
        sandbox_shell(box, IN_SANDBOX "$PGSIM calibrate --repeats 1 --time 0.5 --output mine.yaml");

    if (result.status != 0)
        fail_msg("%s", result.err);
    assert_contains(result.err, "pgbench 1 of");
    assert_contains(result.out, "95% interval");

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_capture_predicts_the_hit_ratio_at_half_and_twice_the_pool),
        cmocka_unit_test(calibration_writes_a_profile_that_validation_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
