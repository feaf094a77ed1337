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
        _exit(metrics_value(&SIMULATE(scenario, override)->metrics, "wal_records") > 0 ? 0 : 1);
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

static const char inserts[] =
    "{postgres: {settings: {synchronous_commit: off, shared_buffers: 1MB, autovacuum_naptime: 1s}},"
    " database: {scale: 1}, run: {start: cold}, workload: [{name: main, clients: 2, protocol: "
    "prepared, scripts: [{sql: \"INSERT INTO pgbench_history (aid) VALUES (1);\"}]}]}";

/* A header and a line pointer for each of the 450,000 more rows would take 18 MB. */
TEST(rows_that_are_only_inserted_take_a_few_bytes_each)
{
    double shorter = peak_megabytes(inserts, "workload.main.transactions=25000");
    double longer = peak_megabytes(inserts, "workload.main.transactions=250000");
    assert_between(longer - shorter, -5, 9);
}

/* The script divides by zero unless it finds the 15,000 rows that committed, and their sum. */
TEST(packed_pages_give_their_rows_back)
{
    Outcome *outcome = SIMULATE(
        "database: {setup: 'CREATE TABLE t (id bigserial PRIMARY KEY, n bigint, pad char(100));'}\n"
        "run: {start: cold}\n"
        "workload:\n"
        "  - transactions: 20000\n"
        "    scripts:\n"
        "      - sql: |\n"
        "          BEGIN;\n"
        "          INSERT INTO t (n, pad) VALUES (-1000000000000, '') RETURNING id \\gset\n"
        "          \\if :id % 4 = 1\n"
        "          ROLLBACK;\n"
        "          \\else\n"
        "          COMMIT;\n"
        "          \\endif\n"
        "          \\if :id = 10000\n"
        "          VACUUM t;\n"
        "          \\elif :id = 20000\n"
        "          SELECT count(*) AS c, sum(id) AS s, min(n) AS n FROM t \\gset\n"
        "          \\if :c != 15000 OR :s != 150015000 OR :n != -1000000000000\n"
        "          \\set wrong :c / 0\n"
        "          \\endif\n"
        "          \\endif\n");

    assert_between(metrics_value(&outcome->metrics, "heap_blocks"), 300, 400);
    outcome_destroy(outcome);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_times_the_updates_of_the_same_rows_take_no_more_memory),
        cmocka_unit_test(rows_that_are_only_inserted_take_a_few_bytes_each),
        cmocka_unit_test(packed_pages_give_their_rows_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
