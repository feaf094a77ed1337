#include "models/machine/cache_line.h"
#include "tests/support/rig.h"
#include "tests/support/unit.h"

typedef struct Job {
    Time work, ended;
} Job;

static void work(Proc *self, void *argument)
{
    Job *job = argument;
    proc_set_active(self, true);
    proc_spend(self, (double)job->work);
    proc_order(self);
    proc_set_active(self, false);
    job->ended = proc_now(self);
}

static void shape(Rig *rig, int sockets, int cores, int threads)
{
    rig_init(rig, "17");
    rig->profile.sockets = sockets;
    rig->profile.cores = cores;
    rig->profile.threads = threads;
}

static void run_jobs(Rig *rig, Job *jobs, int count)
{
    rig_start(rig);
    for (int i = 0; i < count; i++)
        rig_spawn(rig, i, work, &jobs[i]);
    rig_run(rig);
}

TEST(tasks_share_a_cpu_in_slices_and_the_wait_is_counted)
{
    Rig rig;
    Job jobs[] = {
        {.work = 30 * MILLISECOND}, {.work = 30 * MILLISECOND}, {.work = 30 * MILLISECOND}};
    shape(&rig, 1, 1, 1);
    rig.profile.costs.wakeup_granularity = SECOND;
    run_jobs(&rig, jobs, LENGTH_OF(jobs));

    const Stats *stats = &rig.instance->stats;
    for (int i = 0; i < LENGTH_OF(jobs); i++)
        assert_between(jobs[i].ended, 78 * MILLISECOND, 90 * MILLISECOND);
    assert_int_equal(gauge_total(&rig.instance->machine->stats->cpu_busy, 90 * MILLISECOND),
                     90 * MILLISECOND);
    assert_int_equal(gauge_total(&stats->active, 0) - gauge_total(&stats->run_queue, 0),
                     90 * MILLISECOND);
    rig_destroy(&rig);
}

TEST(cpu_that_falls_idle_takes_a_task_from_another_queue)
{
    Rig rig;
    Job jobs[] = {{.work = 2 * MILLISECOND}, {.work = MILLISECOND}, {.work = MILLISECOND}};
    shape(&rig, 1, 2, 2);
    run_jobs(&rig, jobs, LENGTH_OF(jobs));
    assert_int_equal(jobs[2].ended, 2 * MILLISECOND + 1);
    rig_destroy(&rig);
}

/* The third job has only just left the first one's CPU when the other CPU falls idle. */
static void nap_and_work(Proc *self, void *argument)
{
    Job *job = argument;
    task_sleep_until(&self->task, proc_now(self) + 10 * MICROSECOND);
    work(self, job);
}

TEST(cpu_that_falls_idle_leaves_a_task_whose_caches_are_warm)
{
    for (int warm = 0; warm <= 1; warm++) {
        Rig rig;
        Job napper = {.work = MICROSECOND}, brief = {.work = (warm ? 100 : 700) * MICROSECOND};
        Job hog = {.work = 10 * MILLISECOND};
        shape(&rig, 1, 2, 2);
        rig.profile.costs.wakeup_granularity = SECOND;
        rig_start(&rig);
        rig_spawn(&rig, SECOND, nap_and_work, &napper);
        rig_spawn(&rig, SECOND, work, &brief);
        rig_spawn(&rig, SECOND + 1, work, &hog);
        rig_run(&rig);
        /* Otherwise the balancer moves it, at the end of the hog's slice. */
        assert_int_equal(napper.ended - MICROSECOND,
                         warm ? SECOND + 1 + 3 * MILLISECOND : brief.ended);
        rig_destroy(&rig);
    }
}

TEST(tasks_take_whole_cores_first_and_slow_each_other_on_one)
{
    for (int count = 2; count <= 4; count += 2) {
        Rig rig;
        Job jobs[4];
        for (int i = 0; i < count; i++)
            jobs[i].work = SECOND;
        shape(&rig, 1, 2, 4);
        rig.profile.costs.smt_slowdown = 1.5;
        run_jobs(&rig, jobs, count);
        for (int i = 0; i < count; i++)
            assert_within(jobs[i].ended, count == 2 ? SECOND : 1.5 * SECOND, 0.005);
        rig_destroy(&rig);
    }
}

typedef struct Pair {
    Proc *sleeper;
    Time deadline, waker_works, woke_at, waker_done_at;
    bool posted;
} Pair;

static void sleep_once(Proc *self, void *argument)
{
    Pair *pair = argument;
    pair->posted = proc_sleep(self, WAIT_PG_SLEEP, pair->deadline);
    pair->woke_at = proc_now(self);
    proc_spend(self, 100);
}

static void work_and_wake(Proc *self, void *argument)
{
    Pair *pair = argument;
    proc_spend(self, (double)pair->waker_works);
    proc_order(self);
    proc_wake(self, pair->sleeper);
    proc_spend(self, 1000);
    pair->waker_done_at = proc_now(self);
}

static Pair run_pair(Rig *rig, Time deadline, Time waker_works)
{
    Pair pair = {.deadline = deadline, .waker_works = waker_works};
    rig_start(rig);
    pair.sleeper = rig_spawn(rig, 0, sleep_once, &pair);
    rig_spawn(rig, 1, work_and_wake, &pair);
    rig_run(rig);
    rig_destroy(rig);
    return pair;
}

/* Starting takes a wake-up's latency and a switch too. */
TEST(wake_up_costs_the_waker_a_call_and_the_sleeper_a_latency_and_a_switch)
{
    for (int early = 0; early <= 1; early++) {
        Rig rig;
        shape(&rig, 1, 2, 2);
        rig.profile.costs.wakeup_call = 7;
        rig.profile.costs.wakeup_latency = 300;
        rig.profile.costs.context_switch = 20;
        Pair pair = run_pair(&rig, early ? 2000 : TIME_NEVER, 5000);
        assert_int_equal(pair.posted, !early);
        assert_int_equal(pair.woke_at, early ? 2000 + 320 : 321 + 5000 + 7 + 320);
        assert_int_equal(pair.waker_done_at, 321 + 5000 + 7 + 1000);
    }
}

TEST(woken_task_preempts_only_one_that_is_far_enough_ahead)
{
    for (Time works = MILLISECOND / 2; works < 2 * MILLISECOND; works += MILLISECOND) {
        Rig rig;
        shape(&rig, 1, 1, 1);
        rig.profile.costs.wakeup_granularity = MILLISECOND;
        rig.profile.costs.sleeper_credit = SECOND;
        Pair pair = run_pair(&rig, TIME_NEVER, works);
        bool preempts = works > MILLISECOND;
        assert_int_equal(pair.woke_at, 1 + works + (preempts ? 0 : 1000));
        assert_int_equal(pair.waker_done_at, 1 + works + 1000 + (preempts ? 100 : 0));
    }
}

TEST(a_long_sleeper_preempts_only_if_sleeping_earns_credit)
{
    for (int credit = 0; credit <= 1; credit++) {
        Rig rig;
        shape(&rig, 1, 1, 1);
        rig.profile.costs.wakeup_granularity = MILLISECOND;
        rig.profile.costs.sleeper_credit = credit * 12 * MILLISECOND;
        Pair pair = run_pair(&rig, TIME_NEVER, 20 * MILLISECOND);
        assert_int_equal(pair.woke_at, 1 + 20 * MILLISECOND + (credit ? 0 : 1000));
    }
}

/* ---- Cache lines ---- */

typedef struct Hammer {
    CacheLine line;
    int64_t writes;
} Hammer;

static void hammer(Proc *self, void *argument)
{
    Hammer *shared = argument;
    for (; proc_now(self) < 2 * MILLISECOND; shared->writes++)
        cache_line_write(&self->task, &shared->line);
}

static double ns_per_write(int sockets, int writers)
{
    Rig rig;
    Hammer shared = {0};
    shape(&rig, sockets, 8, 8);
    rig.profile.costs.atomic_local = 10;
    rig.profile.costs.line_transfer = 50;
    rig.profile.costs.line_transfer_remote = 200;
    rig_start(&rig);
    for (int i = 0; i < writers; i++)
        rig_spawn(&rig, i, hammer, &shared);
    rig_run(&rig);
    rig_destroy(&rig);
    return 2.0 * MILLISECOND / shared.writes;
}

TEST(cache_line_has_a_greatest_rate_which_is_lower_across_sockets)
{
    assert_within(ns_per_write(1, 1), 10, 0.01);
    assert_within(ns_per_write(1, 4), 50, 0.01);
    assert_within(ns_per_write(1, 8), 50, 0.01);
    assert_within(ns_per_write(2, 8), 200, 0.01);
}

/* ---- Latches ---- */

typedef struct Turns {
    Time took;
    Signal latch;
    Proc *other;
} Turns;

static void wait_for_latch(Proc *self, void *argument)
{
    Turns *turns = argument;
    task_wait(&self->task, &turns->latch, TIME_NEVER);
    turns->took = proc_now(self);
}

static void set_latch(Proc *self, void *argument)
{
    Turns *turns = argument;
    proc_set_latch(self, turns->other, &turns->latch);
}

TEST(the_owner_of_a_latch_pays_for_its_signal)
{
    Rig rig;
    Turns turns = {0};
    shape(&rig, 1, 2, 2);
    rig.profile.costs.latch_signal = 700;
    rig_start(&rig);
    turns.other = rig_spawn(&rig, 0, wait_for_latch, &turns);
    rig_spawn(&rig, MILLISECOND, set_latch, &turns);
    rig_run(&rig);
    assert_int_equal(turns.took, MILLISECOND + 700);
    rig_destroy(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_share_a_cpu_in_slices_and_the_wait_is_counted),
        cmocka_unit_test(cpu_that_falls_idle_leaves_a_task_whose_caches_are_warm),
        cmocka_unit_test(a_long_sleeper_preempts_only_if_sleeping_earns_credit),
        cmocka_unit_test(the_owner_of_a_latch_pays_for_its_signal),
        cmocka_unit_test(cpu_that_falls_idle_takes_a_task_from_another_queue),
        cmocka_unit_test(tasks_take_whole_cores_first_and_slow_each_other_on_one),
        cmocka_unit_test(wake_up_costs_the_waker_a_call_and_the_sleeper_a_latency_and_a_switch),
        cmocka_unit_test(woken_task_preempts_only_one_that_is_far_enough_ahead),
        cmocka_unit_test(cache_line_has_a_greatest_rate_which_is_lower_across_sockets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
