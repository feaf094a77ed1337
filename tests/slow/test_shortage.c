/* Runs that do not fit in the host's memory. The sanitizers cannot run under a cap on it. */
#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#define CAPPED "ulimit -v 163840; $PGSIM "

TEST(a_refusal_names_the_limit_and_what_needs_the_memory)
{
    static const char *const cases[][2] = {
        {"bench -S --set shared_buffers=1TB", "for the buffer pool; lower shared_buffers"},
        {"bench -S -c 20000 --set max_connections=20100", "for the clients"},
        {"size s.yaml --sizes 512GB,1TB --set database.scale=100000", "for the shadow caches"},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml", "workload: [{transactions: 1, scripts: [builtin: select-only]}]");
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Result result = sandbox_shell(box, CAPPED "%s", cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, "limit of 160 MB (ulimit -v)");
        assert_contains(result.err, cases[i][1]);
    }
}

TEST(a_point_that_outgrows_the_memory_fails_alone)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "grow.sql",
                  "INSERT INTO pgbench_history SELECT 1, 1, 1, 1 FROM generate_series(1, 100);");
    Result result = sandbox_shell(box, CAPPED "bench -f grow.sql --workers 2 --format json "
                                              "--set run.start=cold --set "
                                              "'sweep.workload.main.transactions=[1e9, 2e9, 7]'");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "the rows that it wrote; shorten the run");
    assert_int_equal(json_number_at(box, result.out, "runs/0/metrics/transactions"), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_names_the_limit_and_what_needs_the_memory),
        cmocka_unit_test(a_point_that_outgrows_the_memory_fails_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
