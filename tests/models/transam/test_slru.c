/* The expected counts and times are worked by hand from slru.c's rules. */
#include "models/transam/slru.h"
#include "tests/support/rig.h"
#include "tests/support/unit.h"

typedef struct Fixture {
    Rig rig;
    Slru slru;
    const SlruCounts *counts;
} Fixture;

static void prepare(Fixture *fixture, const char *lookup, const char *lock)
{
    rig_init(&fixture->rig, "14");
    fixture->rig.profile.tmpfs = true;
    assert_true(mechanism_set(&fixture->rig.mechanisms, mechanism_find("slru_lookup"), lookup));
    assert_true(mechanism_set(&fixture->rig.mechanisms, mechanism_find("slru_lock"), lock));
}

/* Pages up to `latest` exist, and the last `size` of them are cached. */
static void start(Fixture *fixture, int size, int latest)
{
    Instance *instance = rig_start(&fixture->rig);
    PageCache *cache = page_cache_create(instance->machine, 0);
    SlruStorage storage = {instance, cache, wal_create(instance, cache),
                           sync_queue_create(instance)};

    slru_init(&fixture->slru, SLRU_SUBTRANS, size, storage);
    slru_skip_to(&fixture->slru, latest);
    fixture->counts = &instance->stats.slru[SLRU_SUBTRANS];
}

static void run(Fixture *fixture, int processes, RigMain *main)
{
    for (int i = 0; i < processes; i++)
        rig_spawn(&fixture->rig, 0, main, fixture);
    rig_run(&fixture->rig);
}

static bool hits(Proc *self, Fixture *fixture, int page)
{
    int64_t before = fixture->counts->blks_hit;
    slru_consult(self, &fixture->slru, page);
    return fixture->counts->blks_hit > before;
}

static Time time_to_consult(Proc *self, Fixture *fixture, int page)
{
    Time before = proc_now(self);
    slru_consult(self, &fixture->slru, page);
    return proc_now(self) - before;
}

static void evict_in_order(Proc *self, void *fixture)
{
    /* It holds 7, 8, 9 and the latest page, 10. */
    assert_true(hits(self, fixture, 7));
    assert_false(hits(self, fixture, 1)); /* in place of 8 */
    assert_false(hits(self, fixture, 2)); /* 9 */
    assert_false(hits(self, fixture, 3)); /* 7, though 10 is older */
    assert_true(hits(self, fixture, 10));
    assert_true(hits(self, fixture, 1));
    assert_false(hits(self, fixture, 7));
}

TEST(least_recent_page_goes_but_never_the_latest)
{
    Fixture fixture;
    prepare(&fixture, "linear", "single");
    start(&fixture, 4, 10);
    run(&fixture, 1, evict_in_order);
    assert_int_equal(fixture.counts->blks_read, 4);
    assert_int_equal(fixture.counts->blks_written, 0);
    rig_destroy(&fixture.rig);
}

static void add_ten_pages(Proc *self, void *argument)
{
    Fixture *fixture = argument;

    for (int page = 1; page <= 10; page++)
        slru_add_page(self, &fixture->slru, page);
    /* Page 0 was clean, and four remain. */
    assert_int_equal(fixture->counts->blks_written, 6);
    slru_write_all(self, &fixture->slru);
    slru_write_all(self, &fixture->slru);
}

TEST(new_pages_are_written_once_and_never_read)
{
    Fixture fixture;
    prepare(&fixture, "linear", "single");
    start(&fixture, 4, 0);
    run(&fixture, 1, add_ten_pages);
    assert_int_equal(fixture.counts->blks_zeroed, 10);
    assert_int_equal(fixture.counts->blks_written, 10);
    assert_int_equal(fixture.counts->blks_read + fixture.counts->blks_hit, 0);
    rig_destroy(&fixture.rig);
}

typedef struct SearchCase {
    Fixture fixture;
    const char *lookup, *lock;
    Time hit_ns, miss_ns;
} SearchCase;

static void time_searches(Proc *self, void *argument)
{
    SearchCase *search = CONTAINER_OF(argument, SearchCase, fixture);

    assert_int_equal(time_to_consult(self, argument, 1000), search->hit_ns);
    slru_add_page(self, &search->fixture.slru, 1024);
    assert_int_equal(time_to_consult(self, argument, 0), search->miss_ns);
}

TEST(a_search_costs_by_the_slots_that_it_visits)
{
    /* A miss searches under the shared lock, again under the exclusive one, and for a victim. */
    SearchCase cases[] = {
        {.lookup = "linear", "single", 1001, 2 * 1024 + 3 * 1024},
        {.lookup = "hash", "single", 20, 2 * 20 + 3 * 1024},
        {.lookup = "banks", "single", 16, 2 * 16 + 3 * 16},
        {.lookup = "banks", "bank", 16, 2 * 16 + 3 * 16},
        {.lookup = "hash", "bank", 20, 2 * 20 + 3 * 16},
    };
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Fixture *fixture = &cases[i].fixture;
        prepare(fixture, cases[i].lookup, cases[i].lock);
        fixture->rig.profile.costs.slru_search_slot = 1;
        fixture->rig.profile.costs.slru_victim_slot = 3;
        fixture->rig.profile.costs.slru_hash_lookup = 20;
        start(fixture, 1024, 1023);
        run(fixture, 1, time_searches);
        rig_destroy(&fixture->rig);
    }
}

static void time_new_pages(Proc *self, void *argument)
{
    Fixture *fixture = argument;
    Time total = 0;

    slru_warm(&fixture->slru);
    for (int page = 1; page <= 50; page++) {
        slru_add_page(self, &fixture->slru, page);
        total += time_to_consult(self, fixture, page);
    }
    assert_within(total / 50.0, 4096 / 2.0, 0.05);
    assert_true(hits(self, fixture, 0));
}

TEST(a_hit_in_a_warm_linear_cache_searches_half_of_it)
{
    Fixture fixture;
    prepare(&fixture, "linear", "single");
    fixture.rig.profile.costs.slru_search_slot = 1;
    start(&fixture, 4096, 0);
    run(&fixture, 1, time_new_pages);
    rig_destroy(&fixture.rig);
}

static void cycle_through_even_pages(Proc *self, void *fixture)
{
    for (int i = 0; i < 3 * 17; i++)
        hits(self, fixture, 2 * (i % 17));
}

TEST(one_bank_can_thrash_while_the_cache_has_room)
{
    Fixture fixture;
    prepare(&fixture, "banks", "bank");
    start(&fixture, 32, 101);
    run(&fixture, 1, cycle_through_even_pages);
    assert_int_equal(fixture.slru.bank_counts[0].blks_read, 3 * 17);
    assert_int_equal(fixture.slru.bank_counts[1].blks_read, 0);
    rig_destroy(&fixture.rig);

    prepare(&fixture, "linear", "single");
    start(&fixture, 32, 101);
    run(&fixture, 1, cycle_through_even_pages);
    assert_int_equal(fixture.counts->blks_read, 17);
    rig_destroy(&fixture.rig);
}

static void read_page_5(Proc *self, void *fixture)
{
    assert_int_equal(time_to_consult(self, fixture, 5), 1000);
}

TEST(those_who_wait_for_a_read_count_hits)
{
    Fixture fixture;
    prepare(&fixture, "linear", "single");
    fixture.rig.profile.costs.page_read_cached = 1000;
    start(&fixture, 4, 100);
    run(&fixture, 3, read_page_5);
    assert_int_equal(fixture.counts->blks_read, 1);
    assert_int_equal(fixture.counts->blks_hit, 2);
    assert_int_equal(fixture.rig.instance->stats.lwlocks[WAIT_SUBTRANS_BUFFER].blocked, 2);
    rig_destroy(&fixture.rig);
}

static void change_own_page(Proc *self, void *argument)
{
    Fixture *fixture = argument;
    int page = self->task.process.number;
    slru_visit_range(self, &fixture->slru, page, page, true);
}

TEST(only_bank_locks_let_different_pages_be_changed_at_once)
{
    for (int lock_each = 0; lock_each <= 1; lock_each++) {
        Fixture fixture;
        prepare(&fixture, "banks", lock_each ? "bank" : "single");
        fixture.rig.profile.costs.slru_access = 100;
        start(&fixture, 64, 63);
        run(&fixture, 4, change_own_page);
        assert_int_equal(fixture.rig.instance->stats.lwlocks[WAIT_SUBTRANS_SLRU].blocked,
                         lock_each ? 0 : 3);
        rig_destroy(&fixture.rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(least_recent_page_goes_but_never_the_latest),
        cmocka_unit_test(new_pages_are_written_once_and_never_read),
        cmocka_unit_test(a_search_costs_by_the_slots_that_it_visits),
        cmocka_unit_test(a_hit_in_a_warm_linear_cache_searches_half_of_it),
        cmocka_unit_test(one_bank_can_thrash_while_the_cache_has_room),
        cmocka_unit_test(those_who_wait_for_a_read_count_hits),
        cmocka_unit_test(only_bank_locks_let_different_pages_be_changed_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
