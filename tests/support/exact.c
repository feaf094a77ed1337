#include "tests/support/exact.h"

#include "tests/support/unit.h"

#include <glib.h>
#include <math.h>

static void compare_shares(const Metrics *one, const Metrics *other)
{
    for (int i = 0; i < one->count; i++) {
        const Metric *metric = &one->items[i];
        double theirs = metrics_value(other, "%s", metric->name);
        if (g_str_has_prefix(metric->name, "wait.") && fabs(metric->value - theirs) > 0.03)
            fail_msg("%s is %.3f one way and %.3f the other", metric->name, metric->value, theirs);
    }
}

void expect_agreement(Outcomes runs, const char *contended)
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
