#include "models/locks/lwlock.h"
#include "tests/support/rig.h"
#include "tests/support/unit.h"

#include <math.h>

/* One with each form of the lock. */
static const char *const RELEASES[] = {"9.4", "17"};

/* ---- Hand-worked cases ---- */

typedef struct Turn {
    Time arrives;
    LWLockMode mode;
    Time holds;
    Time expected; /* when it gets the lock, or with LW_UNTIL_FREE hears that it is free */
    Time got;
    LWLock *lock;
} Turn;

#define TURN(at, how, held, gets)                                           \
    {                                                                       \
        .arrives = (at), .mode = (how), .holds = (held), .expected = (gets) \
    }

static void take_turn(Proc *self, void *argument)
{
    Turn *turn = argument;
    bool holding = true;

    proc_spend(self, (double)(turn->arrives - proc_now(self)));
    if (turn->mode == LW_UNTIL_FREE)
        holding = lwlock_acquire_or_wait(self, turn->lock);
    else
        lwlock_acquire(self, turn->lock, turn->mode);
    turn->got = proc_now(self);
    proc_spend(self, (double)turn->holds);
    if (holding)
        lwlock_release(self, turn->lock);
}

/* Returns how many sleeps there were. */
static int64_t play(const char *release, double wakeup_latency, Turn *turns, int count)
{
    Rig rig;
    LWLock lock;

    rig_init(&rig, release);
    rig.profile.costs.wakeup_latency = wakeup_latency;
    Instance *instance = rig_start(&rig);
    lwlock_init(&lock, WAIT_PROC_ARRAY);
    for (int i = 0; i < count; i++) {
        turns[i].lock = &lock;
        rig_spawn(&rig, 0, take_turn, &turns[i]);
    }
    rig_run(&rig);
    for (int i = 0; i < count; i++)
        assert_int_equal(turns[i].got, turns[i].expected);
    int64_t blocked = instance->stats.lwlocks[WAIT_PROC_ARRAY].blocked;
    rig_destroy(&rig);
    return blocked;
}

TEST(shared_locker_passes_queued_exclusive)
{
    Turn turns[] = {TURN(100, LW_SHARED, 100, 100), TURN(110, LW_EXCLUSIVE, 10, 290),
                    TURN(190, LW_SHARED, 100, 190)};
    for (int i = 0; i < LENGTH_OF(RELEASES); i++)
        assert_int_equal(play(RELEASES[i], 0, turns, LENGTH_OF(turns)), 1);
}

/* The second is woken at 200 and runs at 250, by when the fourth has the lock. */
TEST(woken_waiter_loses_to_a_newcomer_and_rejoins_at_the_tail)
{
    Turn turns[] = {TURN(100, LW_EXCLUSIVE, 100, 100), TURN(110, LW_EXCLUSIVE, 10, 430),
                    TURN(120, LW_EXCLUSIVE, 10, 370), TURN(220, LW_EXCLUSIVE, 100, 220)};
    for (int i = 0; i < LENGTH_OF(RELEASES); i++)
        assert_int_equal(play(RELEASES[i], 50, turns, LENGTH_OF(turns)), 3);
}

/* The fourth's release at 220 would otherwise wake the third, for 270. */
TEST(releases_wake_nobody_until_the_woken_has_run)
{
    Turn turns[] = {TURN(100, LW_EXCLUSIVE, 100, 100), TURN(110, LW_EXCLUSIVE, 10, 250),
                    TURN(120, LW_EXCLUSIVE, 10, 310), TURN(210, LW_EXCLUSIVE, 10, 210)};
    for (int i = 0; i < LENGTH_OF(RELEASES); i++)
        assert_int_equal(play(RELEASES[i], 50, turns, LENGTH_OF(turns)), 2);
}

TEST(a_release_wakes_all_shared_waiters_but_in_9_4_only_the_leading_ones)
{
    Turn turns[] = {TURN(100, LW_EXCLUSIVE, 100, 100), TURN(110, LW_SHARED, 10, 200),
                    TURN(120, LW_SHARED, 10, 200), TURN(130, LW_EXCLUSIVE, 10, 210),
                    TURN(140, LW_SHARED, 10, 200)};
    play("17", 0, turns, LENGTH_OF(turns));
    turns[4].expected = 220;
    play("9.4", 0, turns, LENGTH_OF(turns));
}

TEST(waiting_until_free_queues_at_the_head_but_in_9_4_at_the_tail)
{
    Turn turns[] = {TURN(100, LW_UNTIL_FREE, 100, 100), TURN(110, LW_EXCLUSIVE, 50, 200),
                    TURN(120, LW_UNTIL_FREE, 10, 200), TURN(130, LW_UNTIL_FREE, 10, 200)};
    play("17", 0, turns, LENGTH_OF(turns));
    turns[2].expected = turns[3].expected = 250;
    play("9.4", 0, turns, LENGTH_OF(turns));
}

/* ---- Spinlocks ---- */

typedef struct SpinTurn {
    Spinlock *lock;
    Time holds, got;
} SpinTurn;

static void take_spinlock(Proc *self, void *argument)
{
    SpinTurn *turn = argument;
    spinlock_acquire(self, turn->lock);
    turn->got = proc_now(self);
    proc_spend(self, (double)turn->holds);
    spinlock_release(self, turn->lock);
}

/* The rig's spinner polls for 100 times 10 ns. It arrives 100 ns after the holder. */
static void check_spinner(Time held_for, Time earliest, Time latest, int spins_afterwards)
{
    Rig rig;
    Spinlock lock = {0};
    SpinTurn holder = {&lock, held_for, 0};
    SpinTurn spinner = {&lock, 0, 0};

    rig_init(&rig, "17");
    rig_start(&rig);
    rig_spawn(&rig, 0, take_spinlock, &holder);
    const Proc *proc = rig_spawn(&rig, 100, take_spinlock, &spinner);
    rig_run(&rig);
    assert_between(spinner.got, earliest, latest);
    assert_int_equal(proc->spins_per_delay, spins_afterwards);
    rig_destroy(&rig);
}

TEST(spinner_polls_then_sleeps_ever_longer_and_nobody_wakes_it)
{
    check_spinner(900, 900, 900, 200);
    check_spinner(1200, 1100 + MILLISECOND, 1100 + MILLISECOND, 99);
    check_spinner(1500 * MICROSECOND, 2100 + 2 * MILLISECOND + 1, 2100 + 3 * MILLISECOND, 99);
}

/* ---- Many processes round one lock ---- */

#define SETTLING (10 * MILLISECOND)

typedef struct Crowd {
    int processes;
    double think_ns, hold_ns, shared_share;
    Time measured;
    LWLock lock;
    int64_t rounds;
} Crowd;

static void spend_exponential(Proc *self, double mean)
{
    proc_spend(self, -mean * log(1 - random_unit(&self->task.noise)));
}

static void think_and_lock(Proc *self, void *argument)
{
    Crowd *crowd = argument;

    while (proc_now(self) < SETTLING + crowd->measured) {
        if (!self->active && proc_now(self) >= SETTLING)
            proc_set_active(self, true);
        crowd->rounds += self->active;
        bool shared = random_unit(&self->task.noise) < crowd->shared_share;
        spend_exponential(self, crowd->think_ns);
        lwlock_acquire(self, &crowd->lock, shared ? LW_SHARED : LW_EXCLUSIVE);
        spend_exponential(self, crowd->hold_ns);
        assert_true(shared ? !crowd->lock.exclusive : crowd->lock.shared_holders == 0);
        lwlock_release(self, &crowd->lock);
    }
    proc_set_active(self, false);
}

typedef struct Throughput {
    double rounds_per_ns, wait_share;
} Throughput;

static Throughput run_crowd(Rig *rig, Crowd crowd)
{
    const Stats *stats = &rig_start(rig)->stats;
    lwlock_init(&crowd.lock, WAIT_PROC_ARRAY);
    for (int i = 0; i < crowd.processes; i++)
        rig_spawn(rig, 0, think_and_lock, &crowd);
    rig_run(rig);

    Throughput result = {(double)crowd.rounds / crowd.measured,
                         (double)gauge_total(&stats->waits[WAIT_PROC_ARRAY], 0) /
                             gauge_total(&stats->active, 0)};
    rig_destroy(rig);
    return result;
}

/* Reiser and Lavenberg's recurrence, for one queue and a delay. */
static Throughput mean_value_analysis(Crowd crowd)
{
    double queue = 0;
    double rate = 0;
    double stay = 0;
    for (int n = 1; n <= crowd.processes; n++) {
        stay = crowd.hold_ns * (1 + queue);
        rate = n / (crowd.think_ns + stay);
        queue = rate * stay;
    }
    return (Throughput){rate, (stay - crowd.hold_ns) / (crowd.think_ns + stay)};
}

/* 40,000 rounds or more, so a standard error of at most 0.5%. */
TEST(processes_sharing_one_lock_agree_with_mean_value_analysis)
{
    for (int i = 0; i < 6; i++) {
        Rig rig;
        Crowd crowd = {3 + i / 2 * 5, 8000, 1000, .measured = 130 * MILLISECOND / (1 + i / 2)};
        rig_init(&rig, RELEASES[i % 2]);
        Throughput simulated = run_crowd(&rig, crowd);
        Throughput expected = mean_value_analysis(crowd);
        assert_within(simulated.rounds_per_ns, expected.rounds_per_ns, 0.015);
        assert_between(simulated.wait_share, expected.wait_share - 0.01,
                       expected.wait_share + 0.01);
    }
}

static Throughput run_with_costs(const char *release, Crowd crowd, bool exact)
{
    Rig rig;
    rig_init(&rig, release);
    rig.exact = exact;
    rig_set_processor_costs(&rig);
    return run_crowd(&rig, crowd);
}

TEST(running_ahead_agrees_with_exact_order)
{
    const Crowd crowds[] = {
        {8, 40000, 100, 0, .measured = 150 * MILLISECOND},   /* seldom contended */
        {12, 8000, 400, 0, .measured = 60 * MILLISECOND},    /* often */
        {16, 2000, 1000, 0.7, .measured = 20 * MILLISECOND}, /* saturated */
        {16, 1000, 50, 1, .measured = 10 * MILLISECOND},     /* only its cache line is */
        {16, 4000, 50, 1, .measured = 10 * MILLISECOND},     /* only 9.4's mutex is */
        {48, 20000, 300, 0.5, .measured = 60 * MILLISECOND}, /* holders are preempted */
    };
    for (int i = 0; i < 2 * LENGTH_OF(crowds); i++) {
        Throughput exact = run_with_costs(RELEASES[i % 2], crowds[i / 2], true);
        Throughput fast = run_with_costs(RELEASES[i % 2], crowds[i / 2], false);
        assert_within(fast.rounds_per_ns, exact.rounds_per_ns, 0.02);
        assert_between(fast.wait_share, exact.wait_share - 0.03, exact.wait_share + 0.03);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_locker_passes_queued_exclusive),
        cmocka_unit_test(woken_waiter_loses_to_a_newcomer_and_rejoins_at_the_tail),
        cmocka_unit_test(releases_wake_nobody_until_the_woken_has_run),
        cmocka_unit_test(a_release_wakes_all_shared_waiters_but_in_9_4_only_the_leading_ones),
        cmocka_unit_test(waiting_until_free_queues_at_the_head_but_in_9_4_at_the_tail),
        cmocka_unit_test(spinner_polls_then_sleeps_ever_longer_and_nobody_wakes_it),
        cmocka_unit_test(processes_sharing_one_lock_agree_with_mean_value_analysis),
        cmocka_unit_test(running_ahead_agrees_with_exact_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
