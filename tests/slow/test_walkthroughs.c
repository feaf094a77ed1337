/* The manual's walk-throughs do what they say. test_new_policy.c has the one that rebuilds. */
#include "tests/support/unit.h"
#include "tests/support/walkthrough.h"

TEST(sizing_shared_buffers)
{
    g_autoptr(Sandbox) box = sandbox_create();
    g_autofree char *out = walkthrough_run(box, "size-shared-buffers");

    assert_contains(out, "shared_buffers: the knee is at ");
    assert_contains(out, "pgbench_accounts_pkey");
    assert_contains(out, "is the least that gives hit_ratio >= 99%");
    assert_true(sandbox_has(box, "size.png") && sandbox_has(box, "tune.png"));

    /* The last step's pools lie on both sides of the goal, and the largest holds all the data. */
    const char *sweep = sandbox_output(box, "show --format json");
    assert_true(json_number_at(box, sweep, "runs/0/metrics/hit_ratio") < 0.99);
    assert_true(json_number_at(box, sweep, "runs/2/metrics/hit_ratio") == 1);
}

TEST(predicting_a_subtransaction_cliff)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_shell(box, "ln -s \"$TREE/scenarios\" .");
    g_autofree char *out = walkthrough_run(box, "subtransaction-cliff");
    assert_contains(out, "subtransaction: the knee is at ");
    assert_contains(out, "throughput falls");
    assert_contains(out, "LWLock:SubtransSLRU");
    assert_true(sandbox_has(box, "cliff.png"));
    assert_true(json_number_at(box, sandbox_output(box, "show --format json"),
                               "runs/0/metrics/slru.subtransaction.blks_read") == 0);
}

TEST(finding_a_captured_servers_capacity)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_shell(box, "ln -s \"$TREE/docs\" .");
    g_autofree char *out = walkthrough_run(box, "capacity");
    assert_contains(out, "latency_p99_ms <= 50 holds up to ");
    assert_contains(out, "IO:DataFileRead");
    assert_contains(sandbox_read(box, "shop.html"), "a faster volume");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finding_a_captured_servers_capacity),
        cmocka_unit_test(sizing_shared_buffers),
        cmocka_unit_test(predicting_a_subtransaction_cliff),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
