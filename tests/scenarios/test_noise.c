/* A default run's interval must cover what varies from seed to seed. */
#include "results/print/compare.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>

enum { SEEDS = 8 };

typedef struct Tally {
    int comparisons, flagged;
} Tally;

static Metric tps_of(const char *scenario, int seed, const char *change)
{
    g_autofree char *seeding = g_strdup_printf("run.seed=%d", seed);
    Outcome *outcome = SIMULATE(scenario, seeding, change);
    Metric tps = *metrics_find(&outcome->metrics, "tps");

    outcome_destroy(outcome);
    return tps;
}

/* With every page in the pool, one more partition of the buffer table changes nothing. */
static void compare_null_change(Tally *tally, const char *machine, const char *duration,
                                const char *group)
{
    g_autofree char *scenario = g_strdup_printf(
        "{postgres: {settings: {shared_buffers: 1GB}}, machine: %s, database: {scale: 10},"
        " run: {duration: %s}, workload: [{protocol: prepared, %s}]}",
        machine, duration, group);
    Metric before[SEEDS], after[SEEDS];

    for (int i = 0; i < SEEDS; i++) {
        before[i] = tps_of(scenario, i, "postgres.mechanisms.buffer_partitions=128");
        after[i] = tps_of(scenario, i, "postgres.mechanisms.buffer_partitions=129");
    }
    for (int i = 0; i < SEEDS * SEEDS; i++) {
        Difference difference = difference_between(before[i / SEEDS], after[i % SEEDS]);
        tally->comparisons++;
        tally->flagged += difference.verdict != VERDICT_NOISE;
        /* The runs agree, and a change of a tenth would not be lost in the noise. */
        assert_within(difference.b, difference.a, 0.04);
        assert_between(difference.noise, 0, 0.1 * difference.a);
    }
}

#define READS ", scripts: [{builtin: select-only}]"
#define WRITES ", scripts: [{builtin: simple-update}]"

TEST(about_one_null_comparison_in_twenty_is_flagged)
{
    Tally tally = {0};

    /* A task for each hardware thread, on two sockets and on one; and cores to spare. */
    compare_null_change(&tally, "xeon-5215", "100ms", "clients: 32, threads: 8" READS);
    compare_null_change(&tally, "default", "150ms", "clients: 12, threads: 4" READS);
    compare_null_change(&tally, "xeon-5215", "100ms", "clients: 8, threads: 2" READS);
    compare_null_change(&tally, "generic-96", "300ms", "clients: 8, threads: 4" WRITES);
    assert_between((double)tally.flagged / tally.comparisons, 0, 0.12);
}

/* Each client and its backend come to share one CPU, whichever CPUs they started on. */
TEST(one_client_more_or_less_on_a_full_machine_is_no_cliff)
{
    static const char reads[] =
        "{postgres: {settings: {shared_buffers: 1GB}}, machine: xeon-5215, database: {scale: 10},"
        " run: {duration: 100ms}, workload: [{name: main, clients: 40, threads: 40,"
        " protocol: prepared" READS "}]}";
    double all = tps_of(reads, 1, "workload.main.clients=40").value;

    assert_within(tps_of(reads, 1, "workload.main.clients=39").value, all * 39 / 40, 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(about_one_null_comparison_in_twenty_is_flagged),
        cmocka_unit_test(one_client_more_or_less_on_a_full_machine_is_no_cliff),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
