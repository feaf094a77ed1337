/* Running ahead against the exact order of events, where that takes many runs to tell. */
#include "tests/support/exact.h"
#include "tests/support/unit.h"

/* Which processes share a CPU changes slowly and moves tps by 4%. */
TEST(reads_on_too_few_cpus_agree)
{
    expect_agreement(SIMULATE_SWEEP(READS, "machine.sockets=1", "machine.cores=4",
                                    "machine.threads=4", "shared_buffers=32MB", MAIN "clients=8",
                                    MAIN "threads=2", "run.duration=30ms", "run.repeats=200"),
                     NULL);
    expect_agreement(SIMULATE_SWEEP(READS, "machine.cores=8", "machine.threads=16"), NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_on_too_few_cpus_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
