/* Drafts against the real servers that they were captured from. Counters need no quiet machine. */
#include "sim/base.h"
#include "tests/support/live.h"
#include "tests/support/unit.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A file of the tree, with its pool and whatever else is to be set. */
static void check_draft(const char *path, int megabytes, const char *changes, bool with_statements)
{
    static const char *const counters[] = {"\nreads ", "\nWAL records ", "\nXIDs ",
                                           "\nWAL fsyncs "};
    g_autoptr(Sandbox) box = sandbox_create();
    g_autofree char *text = NULL;

    assert_true(g_file_get_contents(path, &text, NULL, NULL));

    g_autofree char *scenario =
        g_strdup_printf("%s\nsweep:\n  live: {it: {shared_preload_libraries: pg_stat_statements,"
                        " run.duration: 300s, %s}}\n",
                        text, changes);
    Live live = live_start(box, scenario);
    if (with_statements)
        live_sql(&live, "CREATE EXTENSION pg_stat_statements");
    g_usleep(10 * (gulong)G_USEC_PER_SEC);

    Result capture = sandbox_pgsim(box, "capture %s --interval 15 > draft.yaml", live.conninfo);
    live_stop(&live, SIGTERM);
    printf("%s\n%s", path, capture.err);
    assert_int_equal(capture.status, 0);

    g_autofree char *sizes =
        g_strdup_printf("--set 'sweep.shared_buffers=[%dMB, %dMB]' --no-store --format json",
                        megabytes / 2, 2 * megabytes);
    const char *predicted = sandbox_output(box, "run draft.yaml %s", sizes);
    Result real = sandbox_shell(
        box, IN_SANDBOX "$PGSIM measure live.yaml --set run.age=10s --set run.duration=15s %s",
        sizes);
    double errors[2];

    assert_int_equal(real.status, 0);
    for (int i = 0; i < 2; i++) {
        g_autofree char *key = g_strdup_printf("runs/%d/metrics/hit_ratio", i);
        double truth = json_number_at(box, real.out, key),
               own = json_number_at(box, predicted, key);

        printf("hit ratio: real %.3f, predicted %.3f\n", truth, own);
        errors[i] = own - truth;
    }
    assert_between(errors[0], -0.02, 0.02);
    assert_between(errors[1], -0.02, 0.02);
    for (int i = 0; i < LENGTH_OF(counters); i++) {
        char *row = strstr(capture.err, counters[i]) + strlen(counters[i]);
        double server = strtod(row, &row);
        assert_within(strtod(row, NULL), server, 0.15);
    }
}

TEST(a_shop_that_mostly_reads)
{
    check_draft("tests/inputs/capture/shop.yaml", 24, "", true);
}

TEST(order_entry)
{
    check_draft("scenarios/examples/order-entry.yaml", 64,
                "run.start: warm, workload.terminals: {clients: 4, rate: 250, transactions: null}",
                true);
}

TEST(a_queue)
{
    check_draft("tests/inputs/capture/queue.yaml", 16, "", true);
}

TEST(the_shop_without_pg_stat_statements)
{
    check_draft("tests/inputs/capture/shop.yaml", 24, "", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shop_that_mostly_reads),
        cmocka_unit_test(order_entry),
        cmocka_unit_test(a_queue),
        cmocka_unit_test(the_shop_without_pg_stat_statements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
