/* A capture against the real server at other sizes. Hit ratios need no quiet machine. */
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_capture_predicts_the_hit_ratio_at_half_and_twice_the_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
