/* The three curves of docs/slru.md. The bounds describe their shape, whatever the exact costs. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

enum { LINEAR, BANKS, BANK_LOCKS, DESIGNS };
enum { SLOTS_16, SLOTS_64, SLOTS_256, SLOTS_1024, SLOTS_4096, SLOTS_16384, SIZES };

TEST(banks_make_a_large_cache_harmless_and_bank_locks_make_it_faster)
{
    Outcomes outcomes = SIMULATE_SWEEP("scenarios/examples/slru-size.yaml");
    double tps[DESIGNS][SIZES];

    assert_int_equal(outcomes.count, DESIGNS * SIZES);
    for (int i = 0; i < DESIGNS * SIZES; i++) {
        const Metrics *metrics = &outcomes.items[i]->metrics;
        tps[i / SIZES][i % SIZES] = metrics_value(metrics, "group.readers.tps");
        /* 200,000 members fill 123 pages. */
        assert_int_equal(metrics_value(metrics, "slru.multixact_member.blks_read") > 0,
                         i % SIZES < SLOTS_256);
    }

    for (int design = LINEAR; design < DESIGNS; design++) {
        /* 16 slots are one bank. */
        assert_within(tps[design][SLOTS_16], tps[LINEAR][SLOTS_16], 0.1);
        assert_true(tps[design][SLOTS_256] > 2 * tps[design][SLOTS_16]);
    }
    assert_true(tps[LINEAR][SLOTS_16384] < tps[LINEAR][SLOTS_16]);
    assert_true(tps[BANKS][SLOTS_16384] > 0.8 * tps[BANKS][SLOTS_256]);
    assert_within(tps[BANKS][SLOTS_16384], tps[BANKS][SLOTS_1024], 0.2);
    assert_within(tps[BANK_LOCKS][SLOTS_16384], tps[BANK_LOCKS][SLOTS_256], 0.2);
    assert_true(tps[BANK_LOCKS][SLOTS_1024] > 1.3 * tps[BANKS][SLOTS_1024]);
    outcomes_destroy(outcomes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(banks_make_a_large_cache_harmless_and_bank_locks_make_it_faster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
