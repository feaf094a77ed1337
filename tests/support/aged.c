#include "tests/support/aged.h"

#include "tests/support/unit.h"

#include <glib.h>
#include <time.h>

/* A run with no age is cold, for settling would add to what it has done by its end. */
static Outcome *simulate(const char *const *words, int age, int duration, int progress,
                         double *host_seconds)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    clock_t began = clock();

    for (; *words; words++)
        g_ptr_array_add(all, g_strdup(*words));
    g_ptr_array_add(all, age ? g_strdup_printf("run.age=%ds", age) : g_strdup("run.start=cold"));
    g_ptr_array_add(all, g_strdup_printf("run.duration=%ds", duration));
    g_ptr_array_add(all, g_strdup_printf("run.progress=%ds", progress));
    g_ptr_array_add(all, NULL);
    Outcome *outcome = scenario_simulate((const char *const *)all->pdata);
    *host_seconds = (double)(clock() - began) / CLOCKS_PER_SEC;
    return outcome;
}

static double pages_each(const Metrics *metrics)
{
    return (metrics_value(metrics, "heap_blks_hit") + metrics_value(metrics, "heap_blks_read") +
            metrics_value(metrics, "idx_blks_hit") + metrics_value(metrics, "idx_blks_read")) /
           metrics_value(metrics, "transactions");
}

static double wal_each(const Metrics *metrics)
{
    return metrics_value(metrics, "wal_bytes") / metrics_value(metrics, "transactions");
}

HostTimes aged_expect_like_full(int age_seconds, int window_seconds, const char *const *words)
{
    HostTimes times;
    Outcome *full = simulate(words, 0, age_seconds + window_seconds, window_seconds, &times.full);
    Outcome *aged = simulate(words, age_seconds, window_seconds, window_seconds, &times.aged);
    const Metrics *wanted = &full->timeline.items[age_seconds / window_seconds].metrics;

    assert_within(metrics_value(&aged->metrics, "tps"), metrics_value(wanted, "tps"), 0.1);
    assert_within(pages_each(&aged->metrics), pages_each(wanted), 0.1);
    assert_within(wal_each(&aged->metrics), wal_each(wanted), 0.1);
    outcome_destroy(aged);
    outcome_destroy(full);
    return times;
}
