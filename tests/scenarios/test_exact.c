/* Running ahead against the exact order of events. */
#include "tests/support/exact.h"
#include "tests/support/unit.h"

TEST(uncontended_reads_agree)
{
    expect_agreement(SIMULATE_SWEEP(READS, MAIN "clients=4"), NULL);
    expect_agreement(SIMULATE_SWEEP(READS, "machine.sockets=1", "machine.cores=8",
                                    "machine.threads=16", MAIN "clients=8", MAIN "threads=4",
                                    MAIN "protocol=simple", "run.duration=500ms"),
                     NULL);
    expect_agreement(SIMULATE_SWEEP(READS, "run.duration=100ms", "postgres.version=13"), NULL);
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
    /* With more clients, either mode falls in and out of a convoy at XidGenLock by chance. */
    expect_agreement(
        SIMULATE_SWEEP(PGBENCH("{sql: \"INSERT INTO pgbench_history (tid) VALUES (1);\"}"),
                       MAIN "clients=24", "synchronous_commit=off", "run.duration=400ms"),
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
        cmocka_unit_test(contended_reads_agree),
        cmocka_unit_test(writes_agree),
        cmocka_unit_test(a_convoy_at_an_index_s_last_page_agrees),
        cmocka_unit_test(writers_on_too_few_cpus_agree),
        cmocka_unit_test(multixacts_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
