/* Recovery conflicts and feedback, simulated and on a real primary and standby. */
#include "tests/support/live.h"
#include "tests/support/unit.h"

#define FEEDBACK                                                                           \
    "$TREE/scenarios/examples/standby-feedback.yaml --set postgres.version=15 "            \
    "--set fsync=off --set conflicts=feedback --set workload.report.variables.seconds=10 " \
    "--set run.duration=17s"

typedef struct Both {
    Sandbox *box;
    const char *real, *simulated;
} Both;

static Both run_both(Sandbox *box, const char *arguments)
{
    Result real = sandbox_shell(box, IN_SANDBOX "$PGSIM measure %s --format json", arguments);

    if (real.status != 0)
        fail_msg("%s", real.err);
    return (Both){box, real.out, sandbox_output(box, "run %s --format json", arguments)};
}

static void assert_agree(Both both, int run, const char *metric, double share)
{
    g_autofree char *path = g_strdup_printf("runs/%d/metrics/%s", run, metric);

    assert_within(json_number_at(both.box, both.simulated, path),
                  json_number_at(both.box, both.real, path), share);
}

TEST(each_kind_of_conflict_ends_as_on_real_servers)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Both both = run_both(box, "$TREE/tests/models/replication/conflicts.yaml");

    for (int run = 0; run < 4; run++) {
        assert_agree(both, run, "standby.conflicts.snapshot", 0);
        assert_agree(both, run, "standby.conflicts.lock", 0);
        assert_agree(both, run, "standby.conflicts.bufferpin", 0);
        assert_agree(both, run, "standby.conflicts.deadlock", 0);
        assert_agree(both, run, "group.reader.failed", 0);
        assert_agree(both, run, "standby.replay_lag_max_ms", 0.4);
    }
}

TEST(feedback_bloats_a_table_as_on_real_servers)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Both both = run_both(box, FEEDBACK);

    assert_agree(both, 0, "heap_blocks", 0.15);
    assert_agree(both, 0, "n_tup_hot_upd", 0.15);
    assert_agree(both, 0, "standby.conflicts", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_conflict_ends_as_on_real_servers),
        cmocka_unit_test(feedback_bloats_a_table_as_on_real_servers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
