/* How fast a task works once it has a CPU: clocks, idle states and caches. */
#include "tests/support/rig.h"
#include "tests/support/unit.h"

/* Sleeps and works in turn, and keeps how long its last turn took to start and to end. */
typedef struct Turns {
    Time work, sleep;
    int kinds; /* of work, each with a footprint of its own; 0 for just one */
    Footprint footprints[4];
    Time late, took;
} Turns;

enum { TURNS = 60 };

static void take_turns(Proc *self, void *argument)
{
    Turns *turns = argument;

    for (int i = 0; i < TURNS; i++) {
        Time due = proc_now(self) + turns->sleep;
        if (turns->kinds)
            self->task.working_set.next = &turns->footprints[i % turns->kinds];
        task_sleep_until(&self->task, due);
        Time began = proc_now(self);
        proc_spend(self, (double)turns->work);
        /* The last ones have the machine more and more to themselves. */
        if (i < TURNS - 5) {
            turns->late = began - due;
            turns->took = proc_now(self) - began;
        }
    }
}

static Costs *shape(Rig *rig, int cores, int threads)
{
    rig_init(rig, "17");
    rig->profile.cores = cores;
    rig->profile.threads = threads;
    return &rig->profile.costs;
}

/* That many alike, which start `gap` apart. Returns the first. */
static Turns run_alike(Rig *rig, int count, Time gap, Turns like)
{
    Turns turns[16];

    rig_start(rig);
    for (int i = 0; i < count; i++) {
        turns[i] = like;
        rig_spawn(rig, i * gap, take_turns, &turns[i]);
    }
    rig_run(rig);
    rig_destroy(rig);
    return turns[0];
}

TEST(the_clock_of_a_mostly_idle_core_is_low)
{
    for (int busy = 0; busy <= 1; busy++) {
        Rig rig;
        shape(&rig, 1, 1)->idle_slowdown = 3;
        Turns turns = run_alike(
            &rig, 1, 0,
            (Turns){busy ? 2 * MILLISECOND : 10 * MICROSECOND, .sleep = 200 * MICROSECOND});
        assert_within(turns.took, (busy ? 1 : 3) * turns.work, 0.001);
    }
}

TEST(a_keener_governor_raises_the_clock_at_a_lower_load)
{
    for (int keen = 0; keen <= 1; keen++) {
        Rig rig;
        Costs *costs = shape(&rig, 1, 1);
        costs->idle_slowdown = 3;
        costs->full_speed_load = keen ? 0.3 : 1;
        Turns turns = run_alike(&rig, 1, 0, (Turns){MILLISECOND, .sleep = MILLISECOND});
        assert_between(turns.took, (keen ? 1 : 1.4) * MILLISECOND, (keen ? 1 : 1.8) * MILLISECOND);
    }
}

TEST(the_clock_falls_as_more_cores_are_busy)
{
    for (int busy = 1; busy <= 5; busy += 2) {
        Rig rig;
        shape(&rig, 5, 5)->all_cores_slowdown = 1.4;
        Turns turns = run_alike(&rig, busy, 100 * MICROSECOND, (Turns){MILLISECOND, .sleep = 1});
        assert_within(turns.took, (1 + 0.1 * (busy - 1)) * MILLISECOND, 0.001);
    }
}

TEST(a_core_that_has_long_been_idle_wakes_slowly_with_empty_caches)
{
    static const int tenths_deep[] = {0, 5, 8, 9};

    for (int i = 0; i < LENGTH_OF(tenths_deep); i++) {
        Rig rig;
        Costs *costs = shape(&rig, 1, 1);
        costs->wakeup_latency = 300;
        costs->deep_idle_after = MILLISECOND;
        costs->deep_wakeup = 5000;
        costs->cache_refill = 2000;
        Turns turns = run_alike(&rig, 1, 0, (Turns){1000, .sleep = i * MILLISECOND + 1});
        assert_within(turns.late, 300 + 500 * tenths_deep[i], 0.001);
        assert_within(turns.took, 1000 + 200 * tenths_deep[i], 0.001);
    }
}

/* Each turn follows a deep sleep, so all that it touches is cold. */
TEST(a_short_turn_pays_for_the_square_root_of_its_share_of_the_work)
{
    static const Time works[][2] = {{100, 500}, {2500, 2500}, {10000, 5000}, {40000, 5000}};

    for (int i = 0; i < LENGTH_OF(works); i++) {
        Rig rig;
        Costs *costs = shape(&rig, 1, 1);
        costs->deep_idle_after = MICROSECOND;
        costs->refill_work = 10000;
        costs->cache_refill = 5000;
        Turns turns = run_alike(&rig, 1, 0, (Turns){works[i][0], .sleep = MILLISECOND});
        assert_int_equal(turns.took, works[i][0] + works[i][1]);
    }
}

/* Between two turns of a kind come the other process's, and those of its own other kinds. */
TEST(each_kind_of_work_is_displaced_by_all_the_others)
{
    for (int kinds = 1; kinds <= 4; kinds += 3) {
        Rig rig;
        Costs *costs = shape(&rig, 1, 1);
        int others = 2 * kinds - 1;
        costs->cache_processes = 1;
        costs->cache_refill = 8000;
        Turns turns =
            run_alike(&rig, 2, 500 * MICROSECOND, (Turns){100, MILLISECOND, .kinds = kinds});
        assert_int_equal(turns.took, 100 + 8000 * others * others / (others * others + 1));
    }
}

/* Eight others run between a task's turns. */
TEST(many_tasks_push_each_other_out_of_the_shared_cache)
{
    static const int rooms[][2] = {{4, 800}, {8, 500}, {16, 200}};

    for (int i = 0; i < LENGTH_OF(rooms); i++) {
        Rig rig;
        Costs *costs = shape(&rig, 16, 16);
        costs->process_footprint = 1000;
        costs->cache_size = rooms[i][0] * 1000;
        costs->memory_refill = 1000;
        Turns turns = run_alike(&rig, 9, 10 * MICROSECOND, (Turns){100, .sleep = MILLISECOND});
        assert_int_equal(turns.took, 100 + rooms[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_clock_of_a_mostly_idle_core_is_low),
        cmocka_unit_test(a_keener_governor_raises_the_clock_at_a_lower_load),
        cmocka_unit_test(the_clock_falls_as_more_cores_are_busy),
        cmocka_unit_test(a_core_that_has_long_been_idle_wakes_slowly_with_empty_caches),
        cmocka_unit_test(a_short_turn_pays_for_the_square_root_of_its_share_of_the_work),
        cmocka_unit_test(each_kind_of_work_is_displaced_by_all_the_others),
        cmocka_unit_test(many_tasks_push_each_other_out_of_the_shared_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
