/* The walk-through that adds an eviction policy, in a copy of the tree. */
#include "tests/support/unit.h"
#include "tests/support/walkthrough.h"

/* Under independent references FIFO and random eviction miss equally often (Gelenbe, 1973). */
TEST(a_policy_is_one_file_and_its_name)
{
    g_autoptr(Sandbox) box = sandbox_create();

    assert_int_equal(sandbox_shell(box, "tar -C \"$TREE\" -c Makefile models results scenarios "
                                        "scripts sim tests tools | tar -x")
                         .status,
                     0);
    g_autofree char *out = walkthrough_run(box, "eviction-policy");
    const char *json = sandbox_read(box, "policies.json");
    double clock = json_number_at(box, json, "runs/0/metrics/hit_ratio");
    double random = json_number_at(box, json, "runs/1/metrics/hit_ratio");
    double fifo = json_number_at(box, json, "runs/2/metrics/hit_ratio");

    assert_contains(out, "fifo");
    assert_between(fifo, random - 0.005, random + 0.005);
    assert_between(clock, fifo + 0.01, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_policy_is_one_file_and_its_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
