/* The host's memory follows the pages that a run touches, and not its length. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char updates[] =
    "{postgres: {settings: {synchronous_commit: off}}, database: {scale: 1}, run: {start: cold},"
    " workload: [{name: main, clients: 2, protocol: prepared, scripts: [{sql: \"\\\\set aid "
    "random(1, 2000)\\n"
    "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;\"}]}]}";

static double peak_megabytes(const char *scenario, const char *override)
{
    struct rusage usage;
    int status;
    pid_t child = fork();

    if (child == 0)
        _exit(metrics_value(&SIMULATE(scenario, override)->metrics, "n_tup_upd") > 0 ? 0 : 1);
    assert_int_equal(wait4(child, &status, 0, &usage), child);
    assert_int_equal(status, 0);
    return (double)usage.ru_maxrss / 1024;
}

/* Keeping the 900,000 more versions would take 29 MB, at 32 bytes each. */
TEST(ten_times_the_updates_of_the_same_rows_take_no_more_memory)
{
    double shorter = peak_megabytes(updates, "workload.main.transactions=50000");
    double longer = peak_megabytes(updates, "workload.main.transactions=500000");
    assert_between(longer - shorter, -5, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_times_the_updates_of_the_same_rows_take_no_more_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
