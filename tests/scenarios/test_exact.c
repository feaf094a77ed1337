/* Running ahead against the exact order of events: within 2% in tps, and 3 points in each wait. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>
#include <math.h>

#define MAIN "workload.main."
#define PGBENCH(script)                                                                        \
    "{postgres: {settings: {shared_buffers: 1GB, max_connections: 200}},"                      \
    " machine: {base: default, sockets: 2, cores: 64, threads: 64},"                           \
    " database: {scale: 20}, run: {duration: 200ms}, sweep: {run.exact: [off, on]},"           \
    " workload: [{name: main, clients: 40, threads: 16, protocol: prepared, scripts: [" script \
    "]}]}"
#define READS PGBENCH("{builtin: select-only}")

static void compare_shares(const Metrics *one, const Metrics *other)
{
    for (int i = 0; i < one->count; i++) {
        const Metric *metric = &one->items[i];
        double theirs = metrics_value(other, "%s", metric->name);
        if (g_str_has_prefix(metric->name, "wait.") && fabs(metric->value - theirs) > 0.03)
            fail_msg("%s is %.3f one way and %.3f the other", metric->name, metric->value, theirs);
    }
}

/* `contended` names a wait that must be large enough for the comparison to mean something. */
static void expect_agreement(Outcomes runs, const char *contended)
{
    const Metrics *fast = &runs.items[0]->metrics;
    const Metrics *exact = &runs.items[1]->metrics;

    print_message("tps differs by %+.2f%%\n",
                  100 * (metrics_value(fast, "tps") / metrics_value(exact, "tps") - 1));
    assert_int_not_equal(runs.items[0]->fingerprint, runs.items[1]->fingerprint);
    if (contended)
        assert_between(metrics_value(exact, "wait.%s", contended), 0.05, 1);
    assert_within(metrics_value(fast, "tps"), metrics_value(exact, "tps"), 0.02);
    compare_shares(fast, exact);
    compare_shares(exact, fast);
    outcomes_destroy(runs);
}

TEST(uncontended_reads_agree)
{
    expect_agreement(SIMULATE_SWEEP(READS, MAIN "clients=4"), NULL);
    expect_agreement(SIMULATE_SWEEP(READS, "machine.sockets=1", "machine.cores=8",
                                    "machine.threads=16", MAIN "clients=8", MAIN "threads=4",
                                    MAIN "protocol=simple", "run.duration=500ms"),
                     NULL);
    expect_agreement(SIMULATE_SWEEP(READS, "run.duration=100ms", "postgres.version=13"), NULL);
}

/* Which processes share a CPU changes slowly and moves tps by 4%, so this takes many runs. */
TEST(reads_on_too_few_cpus_agree)
{
    expect_agreement(SIMULATE_SWEEP(READS, "machine.sockets=1", "machine.cores=4",
                                    "machine.threads=4", "shared_buffers=32MB", MAIN "clients=8",
                                    MAIN "threads=2", "run.duration=30ms", "run.repeats=200"),
                     NULL);
    expect_agreement(SIMULATE_SWEEP(READS, "machine.cores=8", "machine.threads=16"), NULL);
}

TEST(contended_reads_agree)
{
    expect_agreement(
        SIMULATE_SWEEP(READS, "shared_buffers=16MB", "postgres.version=9.4", MAIN "threads=20"),
        "LWLock:BufFreelistLock");
    expect_agreement(
        SIMULATE_SWEEP(READS, "shared_buffers=16MB", "postgres.mechanisms.buffer_partitions=4"),
        "LWLock:BufferMapping");
}

TEST(writes_agree)
{
    expect_agreement(SIMULATE_SWEEP(PGBENCH("{builtin: simple-update}"), "run.duration=500ms"),
                     "LWLock:WALWrite");
    expect_agreement(SIMULATE_SWEEP(PGBENCH("{builtin: tpcb-like}"), "run.duration=1s"),
                     "Lock:transactionid");
    expect_agreement(
        SIMULATE_SWEEP(PGBENCH("{sql: \"INSERT INTO pgbench_history (tid) VALUES (1);\"}"),
                       "synchronous_commit=off", "run.duration=400ms"),
        NULL);
}

/* Few processes run at a time here, so most cache lines stay where they are. */
TEST(a_convoy_at_an_index_s_last_page_agrees)
{
    expect_agreement(
        SIMULATE_SWEEP(PGBENCH("{sql: 'INSERT INTO t (v) SELECT g FROM generate_series(1, 20) g'}"),
                       "database.setup=CREATE TABLE t (id serial PRIMARY KEY, v int)",
                       "synchronous_commit=off", "run.duration=300ms"),
        "LWLock:BufferContent");
}

/* By index: how far a table that is scanned happens to bloat would decide the rate. */
TEST(writers_on_too_few_cpus_agree)
{
    expect_agreement(SIMULATE_SWEEP(PGBENCH("{builtin: tpcb-like}"), "machine.sockets=1",
                                    "machine.cores=2", "machine.threads=4", "database.scale=50",
                                    MAIN "clients=32", MAIN "threads=4", "enable_seqscan=off",
                                    "run.duration=4s"),
                     NULL);
}

TEST(multixacts_agree)
{
    expect_agreement(
        SIMULATE_SWEEP(
            PGBENCH("{sql: \"\\\\set a random(1, 2000)\\nBEGIN;\\nSELECT 1 FROM pgbench_accounts"
                    " WHERE aid BETWEEN :a AND :a + 99 FOR SHARE;\\nEND;\"}"),
            "postgres.version=16", "run.duration=600ms"),
        "LWLock:BufferContent");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uncontended_reads_agree),
        cmocka_unit_test(reads_on_too_few_cpus_agree),
        cmocka_unit_test(contended_reads_agree),
        cmocka_unit_test(writes_agree),
        cmocka_unit_test(a_convoy_at_an_index_s_last_page_agrees),
        cmocka_unit_test(writers_on_too_few_cpus_agree),
        cmocka_unit_test(multixacts_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
