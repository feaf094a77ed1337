/*
 * The documented limits, each under a cap on memory and on processor time. The sanitizers cannot
 * run under such a cap.
 */
#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#define SCENARIO "workload: [{transactions: 1, scripts: [{sql: SELECT 1}]}]\n"
#define BENCH "bench -S -t 1 --set run.start=cold --no-store --format json "

static Result capped(Sandbox *box, int megabytes, int seconds, const char *words)
{
    return sandbox_shell(box, "ulimit -v %d; ulimit -t %d; $PGSIM %s", megabytes * 1024, seconds,
                         words);
}

static double transactions_of(Sandbox *box, int megabytes, const char *words)
{
    Result result = capped(box, megabytes, 30, words);

    if (result.status != 0)
        fail_msg("%s exited with %d: %s", words, result.status, result.err);
    return json_number_at(box, result.out, "runs/0/metrics/transactions");
}

TEST(the_largest_promised_sizes_run)
{
    g_autoptr(Sandbox) box = sandbox_create();

    assert_int_equal(transactions_of(box, 4096, BENCH "-c 20000 -j 64 --set max_connections=20000"),
                     20000);
    assert_int_equal(transactions_of(box, 1024,
                                     BENCH
                                     "-c 1024 -j 1024 --set max_connections=1024 "
                                     "--set 'machine={sockets: 8, cores: 512, threads: 1024}'"),
                     1024);
    assert_int_equal(transactions_of(box, 8192,
                                     BENCH "-s 100000 --set shared_buffers=1TB "
                                           "--set machine.memory=4TB"),
                     1);
}

/* 36 hours at one transaction in 100 seconds, after settling. */
TEST(the_longest_run_ends)
{
    g_autoptr(Sandbox) box = sandbox_create();

    assert_within(transactions_of(box, 512, "bench -S -T 129600 -R 0.01 --format json"), 1296, 0.1);
}

TEST(the_last_of_100000_points_runs)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml", SCENARIO);
    sandbox_shell(box, "echo \"sweep: {run.seed: [$(seq -s, 1000)], "
                       "workload.main.transactions: [$(seq -s, 100)]}\" >> s.yaml");
    assert_int_equal(transactions_of(box, 512, "run s.yaml --shard 100000/100000 --format json"),
                     100);
}

TEST(files_of_4_megabytes_are_read)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml",
                  "postgres: {conf: big.conf}\n"
                  "workload: [{transactions: 1, scripts: [{file: big.sql}]}]\n");
    sandbox_shell(box, "seq -f 'my.setting%%.0f = 1' 220000 > big.conf;"
                       "yes '\\set a 1 + 2 * 3' | head -n 250000 > big.sql;"
                       "yes '# a line of comment' | head -n 220000 >> s.yaml");
    assert_int_equal(transactions_of(box, 1024, "run s.yaml --format json"), 1);
}

TEST(past_a_limit_the_refusal_comes_within_a_second)
{
    static const char *const cases[][2] = {
        {BENCH "--set shared_buffers=1TB", "over this host's limit of 512 MB"},
        {BENCH "-c 100001", "1 to 100000"},
        {BENCH "-s 1e9", "1 to 250000"},
        {BENCH "--conf /dev/zero", "limit of 16 MB"},
        {BENCH "--conf loop.conf", "depth limit of 10"},
        {BENCH "--set sweep.run.seed=[$(seq -s, 1000)] --set sweep.commit_delay=[$(seq -s, 101)]",
         "limit of 100000 points"},
        {"run deep.yaml", "limit of 32 levels"},
        {"run aliases.yaml", "limit of 2000000 values"},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "loop.conf", "include 'loop.conf'\n");
    sandbox_shell(box, "yes [ | head -n 2000000 > deep.yaml; echo 'a0: &a0 [x, x]' > aliases.yaml;"
                       "for i in $(seq 60); do echo \"a$i: &a$i [*a$((i-1)), *a$((i-1))]\"; "
                       "done >> aliases.yaml");
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Result result = capped(box, 512, 1, cases[i][0]);
        assert_contains(result.err, cases[i][1]);
        assert_int_equal(result.status, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_promised_sizes_run),
        cmocka_unit_test(the_longest_run_ends),
        cmocka_unit_test(the_last_of_100000_points_runs),
        cmocka_unit_test(files_of_4_megabytes_are_read),
        cmocka_unit_test(past_a_limit_the_refusal_comes_within_a_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
