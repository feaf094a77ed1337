/* The two cliffs of docs/slru.md. The bounds describe their shape, whatever the exact costs. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <string.h>

/* The stretch with the lowest throughput. */
static const Metrics *trough(const Outcome *outcome)
{
    const Metrics *lowest = &outcome->timeline.items[0].metrics;

    for (int i = 1; i < outcome->timeline.count; i++)
        if (metrics_value(&outcome->timeline.items[i].metrics, "tps") <
            metrics_value(lowest, "tps"))
            lowest = &outcome->timeline.items[i].metrics;
    return lowest;
}

/* As a share of the throughput before the long transaction. */
static double relative_tps(const Outcome *outcome, const Metrics *stretch)
{
    return metrics_value(stretch, "tps") /
           metrics_value(&outcome->timeline.items[0].metrics, "tps");
}

static const char *top_wait(const Metrics *metrics)
{
    const Metric *top = NULL;

    for (const Metric *metric = metrics->items; metric < metrics->items + metrics->count; metric++)
        if (g_str_has_prefix(metric->name, "wait.") && strchr(metric->name, ':') &&
            (!top || metric->value > top->value))
            top = metric;
    return top ? top->name + strlen("wait.") : "";
}

static void assert_cliff(const Outcome *outcome, const char *lock, const char *cache)
{
    const Metrics *first = &outcome->timeline.items[0].metrics;
    const Metrics *last = &outcome->timeline.items[outcome->timeline.count - 1].metrics;
    const Metrics *lowest = trough(outcome);

    assert_between(metrics_value(first, "wait.%s", lock), 0, 0.01);
    assert_between(relative_tps(outcome, lowest), 0.01, 0.5);
    assert_string_equal(top_wait(lowest), lock);
    assert_true(metrics_value(lowest, "slru.%s.blks_read", cache) > 1000);
    assert_between(relative_tps(outcome, last), 0.9, 1.1);

    g_autoptr(GString) diagnosis = g_string_new("");
    for (int i = 0; i < outcome->diagnosis.count; i++)
        g_string_append(diagnosis, outcome->diagnosis.items[i]);
    assert_contains(diagnosis->str, "throughput falls");
    assert_contains(diagnosis->str, lock);
}

TEST(an_overflowed_transaction_makes_a_cliff_that_a_large_banked_cache_removes)
{
    Outcomes outcomes = SIMULATE_SWEEP("scenarios/examples/subtransaction-cliff.yaml");
    const Outcome *large = outcomes.items[1];

    assert_cliff(outcomes.items[0], "LWLock:SubtransSLRU", "subtransaction");
    assert_between(relative_tps(large, trough(large)), 0.85, 1);
    assert_true(metrics_value(&large->metrics, "slru.subtransaction.blks_read") == 0);
    outcomes_destroy(outcomes);
}

TEST(shared_parent_rows_make_a_cliff_that_large_banked_caches_soften)
{
    Outcomes outcomes = SIMULATE_SWEEP("scenarios/examples/multixact-cliff.yaml");
    const Outcome *large = outcomes.items[1];

    assert_cliff(outcomes.items[0], "LWLock:MultiXactOffsetSLRU", "multixact_offset");
    assert_true(metrics_value(trough(large), "tps") >
                1.3 * metrics_value(trough(outcomes.items[0]), "tps"));
    assert_true(metrics_value(&large->metrics, "slru.multixact_offset.blks_read") == 0);
    /* Making a multixact still takes one global lock, so part of the cliff remains. */
    assert_between(relative_tps(large, trough(large)), 0.01, 0.85);
    assert_string_equal(top_wait(trough(large)), "LWLock:MultiXactGen");
    outcomes_destroy(outcomes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_overflowed_transaction_makes_a_cliff_that_a_large_banked_cache_removes),
        cmocka_unit_test(shared_parent_rows_make_a_cliff_that_large_banked_caches_soften),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
