/* The effects that the shipped examples are there to show, and the diagnosis of each. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#define EXAMPLE(name) SIMULATE_SWEEP("scenarios/examples/" name ".yaml")

/* The errors that README.md and docs/accuracy.md tell users to expect. */
static const double TIMING_ERROR = 0.3;
static const double COUNTER_ERROR = 0.15;

static double total(Outcomes runs, int run, const char *name)
{
    assert_in_range(run, 0, runs.count - 1);
    return metrics_value(&runs.items[run]->metrics, "%s", name);
}

/* The mean over the timeline's entries that lie between two times. */
static double during(Outcomes runs, double from, double to, const char *name)
{
    const Outcome *outcome = runs.items[0];
    double sum = 0;
    int count = 0;

    for (int i = 0; i < outcome->timeline.count; i++) {
        const TimelineEntry *entry = &outcome->timeline.items[i];
        if (entry->start_seconds >= from - 1e-9 && entry->end_seconds <= to + 1e-9) {
            sum += metrics_value(&entry->metrics, "%s", name);
            count++;
        }
    }
    assert_true(count > 0);
    return sum / count;
}

static void assert_diagnosed(Outcomes runs, int run, const char *phrase)
{
    g_autoptr(GString) all = g_string_new("");
    for (int i = 0; i < runs.items[run]->diagnosis.count; i++)
        g_string_append_printf(all, "%s\n", runs.items[run]->diagnosis.items[i]);
    assert_contains(all->str, phrase);
}

TEST(a_larger_pool_hits_more_until_it_holds_everything)
{
    Outcomes runs = EXAMPLE("shared-buffers");
    for (int i = 1; i < runs.count; i++)
        assert_true(total(runs, i, "hit_ratio") > total(runs, i - 1, "hit_ratio"));
    assert_between(total(runs, runs.count - 1, "hit_ratio"), 1, 1);
    assert_true(total(runs, runs.count - 1, "tps") > total(runs, 0, "tps"));
    outcomes_destroy(runs);
}

TEST(the_freelist_lock_stalls_9_4_and_not_9_5)
{
    enum { FEW_9_4 = 0, FEW_9_5, MANY_9_4 = 4, MANY_9_5 };
    Outcomes runs = EXAMPLE("buffer-freelist-lock");

    assert_within(total(runs, FEW_9_4, "tps"), total(runs, FEW_9_5, "tps"), 0.15);
    assert_between(total(runs, MANY_9_4, "wait.LWLock:BufFreelistLock"), 0.5, 1);
    assert_between(total(runs, MANY_9_5, "wait.LWLock:BufFreelistLock"), 0, 0);
    assert_true(total(runs, MANY_9_5, "tps") > 1.5 * total(runs, MANY_9_4, "tps"));
    assert_diagnosed(runs, MANY_9_4, "limited by the clock sweep's lock");
    outcomes_destroy(runs);
}

TEST(idle_connections_slow_13_far_more_than_14)
{
    enum { ONE_13 = 0, ONE_14, MANY_13 = 6, MANY_14 };
    Outcomes runs = EXAMPLE("idle-connections");

    assert_between(total(runs, MANY_13, "tps") / total(runs, ONE_13, "tps"), 0, 0.7);
    assert_between(total(runs, MANY_14, "tps") / total(runs, ONE_14, "tps"), 0.95, 1.05);
    assert_diagnosed(runs, MANY_13, "snapshots");
    outcomes_destroy(runs);
}

/* Half the clients commit in each flush, while the others' records arrive for the next. */
TEST(group_commit_lifts_tps_with_clients)
{
    Outcomes runs = EXAMPLE("group-commit");

    assert_between(total(runs, 0, "tps"), 230, 1 / 0.004);
    assert_within(total(runs, 3, "tps"), 64 / 2.0 / 0.004, 0.1);
    assert_within(total(runs, 3, "wal_sync"), total(runs, 0, "wal_sync"), 0.05);
    assert_diagnosed(runs, 3, "limited by flushing WAL");
    outcomes_destroy(runs);
}

TEST(tpcb_at_scale_1_is_bound_by_its_branch)
{
    enum { FEW = 0, MANY = 4, MANY_AT_SCALE_100 };
    Outcomes runs = EXAMPLE("one-branch");

    /* The row serves one transaction at a time, however many wait for it. */
    assert_between(total(runs, MANY, "tps") / total(runs, FEW, "tps"), 1 - TIMING_ERROR, 1.2);
    assert_between(total(runs, MANY, "wait.Lock:transactionid") +
                       total(runs, MANY, "wait.Lock:tuple"),
                   0.85, 1);
    assert_true(total(runs, MANY_AT_SCALE_100, "tps") > 4 * total(runs, MANY, "tps"));
    assert_diagnosed(runs, MANY, "the row bid = 1 of pgbench_branches");
    outcomes_destroy(runs);
}

/* The table has 3,637 pages, so 1,500 updates a second meet 1,229 different ones in the first. */
TEST(a_checkpoint_brings_a_burst_of_full_page_images)
{
    Outcomes runs = EXAMPLE("checkpoint-images");

    assert_between(during(runs, 0, 9, "wal_fpi"), 0, 5);
    assert_within(during(runs, 10, 11, "wal_fpi"), 1229, 0.1);
    assert_between(during(runs, 22, 25, "wal_fpi"), 0, 20);
    assert_true(during(runs, 10, 11, "wal_bytes") > 10 * during(runs, 0, 9, "wal_bytes"));
    assert_diagnosed(runs, 0, "limited by the rate");
    outcomes_destroy(runs);
}

/* The flusher looks every 5 s, and writes a file that has been dirty for 30. */
TEST(a_steady_copy_stalls_when_write_back_starts)
{
    Outcomes runs = EXAMPLE("copy-write-back");
    double calm_ms = during(runs, 2, 30, "latency_avg_ms");

    assert_true(during(runs, 34, 40, "latency_avg_ms") > 20 * calm_ms);
    assert_within(during(runs, 50, 60, "latency_avg_ms"), calm_ms, TIMING_ERROR);
    assert_diagnosed(runs, 0, "Write-back then keeps");
    outcomes_destroy(runs);
}

TEST(a_long_transaction_slows_a_hot_row_until_it_ends)
{
    Outcomes runs = EXAMPLE("long-transaction");
    double before = during(runs, 0, 0.2, "tps");
    double late = during(runs, 0.7, 0.8, "tps");

    assert_between(late / before, 0, 0.5);
    assert_true(during(runs, 0.7, 0.8, "heap_blks_hit") / late >
                3 * during(runs, 0, 0.2, "heap_blks_hit") / before);
    assert_within(during(runs, 0.9, 1, "tps"), before, 0.15);
    assert_diagnosed(runs, 0, "an old snapshot");
    outcomes_destroy(runs);
}

/*
 * Real servers of 13 and 14 on one two-core host lost a factor of 8 to 11, and went from 30
 * accesses to 540. On another, 14 lost a factor of 18, and went from 31 to 860.
 */
TEST(hot_rows_slow_down_as_clients_rise)
{
    Outcomes runs = EXAMPLE("hot-rows");
    double locks = total(runs, 2, "wait.Lock:tuple") + total(runs, 2, "wait.Lock:transactionid") +
                   total(runs, 2, "wait.LWLock:LockManager");

    assert_between(total(runs, 0, "tps") / total(runs, 2, "tps"), 8 * (1 - TIMING_ERROR),
                   18 * (1 + TIMING_ERROR));
    assert_within(total(runs, 0, "heap_blks_hit") / total(runs, 0, "transactions"), 30,
                  COUNTER_ERROR);
    assert_between(total(runs, 2, "heap_blks_hit") / total(runs, 2, "transactions"), 540, 860);
    assert_between(locks, 0.9, 1);
    assert_between(total(runs, 2, "multixacts"), 0, 0);
    assert_diagnosed(runs, 2, "the row aid = 1 of pgbench_accounts");
    outcomes_destroy(runs);
}

TEST(savepoints_and_a_long_transaction_collapse_only_the_standbys_readers)
{
    enum { UNCURED, FEW_SAVEPOINTS, LARGE_CACHE };
    Outcomes runs = EXAMPLE("standby-savepoints");
    double before = during(runs, 0, 0.1, "standby.tps");

    assert_between(during(runs, 1.2, 1.4, "standby.tps") / before, 0, 0.3);
    assert_within(during(runs, 1.5, 1.6, "standby.tps"), before, 0.15);
    assert_within(during(runs, 1.2, 1.4, "group.writers.tps"),
                  during(runs, 0, 0.2, "group.writers.tps"), 0.1);
    assert_within(total(runs, FEW_SAVEPOINTS, "standby.tps"), before, 0.15);
    assert_within(total(runs, LARGE_CACHE, "standby.tps"), before, 0.15);
    assert_between(total(runs, FEW_SAVEPOINTS, "standby.overflowed_snapshots"), 0, 0);
    assert_diagnosed(runs, UNCURED, "of the standby's snapshots are overflowed");
    outcomes_destroy(runs);
}

TEST(many_drops_make_a_standby_of_13_fall_behind_and_not_one_of_14)
{
    Outcomes runs = EXAMPLE("standby-drops");

    assert_true(during(runs, 2.5, 3, "standby.replay_lag_ms") >
                2 * during(runs, 0.5, 1, "standby.replay_lag_ms"));
    assert_true(total(runs, 0, "standby.replay_lag_ms") > 300);
    assert_between(total(runs, 1, "standby.replay_lag_max_ms"), 0, 20);
    assert_diagnosed(runs, 0, "busy time finding the buffers of dropped");
    outcomes_destroy(runs);
}

TEST(a_long_report_costs_bloat_or_lag_or_is_cancelled)
{
    enum { SHORT = 0, FEEDBACK = 9, WAIT, CANCEL };
    Outcomes runs = EXAMPLE("standby-feedback");
    double loaded = total(runs, WAIT, "heap_blocks");

    assert_true(total(runs, FEEDBACK, "heap_blocks") > 3 * loaded);
    assert_within(total(runs, SHORT, "heap_blocks"), loaded, 0.15);
    assert_within(total(runs, CANCEL, "heap_blocks"), loaded, 0.01);
    assert_within(total(runs, WAIT, "standby.replay_lag_max_ms"), 40000, 0.05);
    assert_int_equal(total(runs, FEEDBACK, "standby.conflicts"), 0);
    assert_int_equal(total(runs, CANCEL, "standby.conflicts.snapshot"), 1);
    assert_diagnosed(runs, FEEDBACK, "hot_standby_feedback holds the primary's horizon");
    outcomes_destroy(runs);
}

/* A lookup has 16 reads in flight on 18 and one before, but three workers serve three clients. */
TEST(scans_gain_from_18_unless_they_queue_for_three_io_workers)
{
    enum { V16, V17, SYNC, WORKER, MANY_WORKERS, URING, SERVERS, CLOUD = SERVERS };
    const char *lookups = "group.lookups.latency_avg_ms", *report = "group.report.latency_avg_ms";
    Outcomes runs = EXAMPLE("io-method");

    for (int at = 0; at <= CLOUD; at += SERVERS) {
        assert_within(total(runs, at + V17, lookups), total(runs, at + V16, lookups), 0.1);
        assert_between(total(runs, at + V17, lookups) / total(runs, at + SYNC, lookups), 4, 16);
        assert_true(total(runs, at + WORKER, lookups) >
                    3 * total(runs, at + MANY_WORKERS, lookups));
        assert_true(total(runs, at + WORKER, lookups) > 3 * total(runs, at + URING, lookups));
        assert_diagnosed(runs, at + WORKER, "too few I/O workers");
    }
    assert_true(total(runs, CLOUD + SYNC, report) > 1.5 * total(runs, CLOUD + URING, report));
    assert_diagnosed(runs, CLOUD + URING, "at the limit of its bandwidth");
    outcomes_destroy(runs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_larger_pool_hits_more_until_it_holds_everything),
        cmocka_unit_test(the_freelist_lock_stalls_9_4_and_not_9_5),
        cmocka_unit_test(idle_connections_slow_13_far_more_than_14),
        cmocka_unit_test(group_commit_lifts_tps_with_clients),
        cmocka_unit_test(tpcb_at_scale_1_is_bound_by_its_branch),
        cmocka_unit_test(a_checkpoint_brings_a_burst_of_full_page_images),
        cmocka_unit_test(a_steady_copy_stalls_when_write_back_starts),
        cmocka_unit_test(a_long_transaction_slows_a_hot_row_until_it_ends),
        cmocka_unit_test(scans_gain_from_18_unless_they_queue_for_three_io_workers),
        cmocka_unit_test(hot_rows_slow_down_as_clients_rise),
        cmocka_unit_test(savepoints_and_a_long_transaction_collapse_only_the_standbys_readers),
        cmocka_unit_test(many_drops_make_a_standby_of_13_fall_behind_and_not_one_of_14),
        cmocka_unit_test(a_long_report_costs_bloat_or_lag_or_is_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
