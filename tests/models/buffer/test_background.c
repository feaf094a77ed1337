/* The processes that work on the pool behind the backends, and dropping its pages. */
#include "models/buffer/bgreclaimer.h"
#include "models/buffer/bgwriter.h"
#include "models/buffer/drop.h"
#include "models/buffer/freelist.h"
#include "tests/support/pool_rig.h"
#include "tests/support/unit.h"

static void sleep_until(PoolClient *self, Time time)
{
    task_sleep_until(&self->proc->task, time);
}

/* ---- The bgwriter ---- */

/* Fills the pool with dirty pages, then changes new ones at that many a second, for 10 s. */
static void change_steadily(PoolClient *self)
{
    int rate = *(const int *)self->argument;
    Block filled = (Block)self->rig->pool->size + 1;

    pool_client_change(self, 0, filled, NULL);
    for (int i = 0; i < 10 * rate; i++) {
        sleep_until(self, SECOND + i * SECOND / rate);
        pool_client_change(self, filled + i, filled + i + 1, NULL);
    }
}

static Stats run_bgwriter(int rate, int maxpages)
{
    PoolRig rig;
    pool_rig_init(&rig, "17", 10000);
    rig.rig.settings.bgwriter_lru_maxpages = maxpages;
    pool_rig_start(&rig, 30000);
    bgwriter_start(rig.pool);
    pool_rig_spawn(&rig, 1, change_steadily, &rate);
    return pool_rig_finish(&rig);
}

TEST(bgwriter_keeps_ahead_of_the_hand_up_to_500_pages_a_second)
{
    Stats slow = run_bgwriter(200, 100);
    assert_int_equal(slow.buffers_backend, 1);
    assert_true(slow.buffers_clean >= 2000);

    /* 54 rounds, from 0.2 s to 10.8 s. */
    Stats fast = run_bgwriter(900, 100);
    assert_int_equal(fast.buffers_clean, 5400);
    assert_int_equal(fast.maxwritten_clean, 54);
    assert_between(fast.buffers_backend, 9001 - 5400, 9001 - 5300);

    assert_int_equal(run_bgwriter(200, 0).buffers_backend, 2001);
}

static void wake_a_hibernating_bgwriter(PoolClient *self)
{
    const Strategy *strategy = &self->rig->pool->strategy;

    /* It takes 120 s to lap an idle pool. */
    sleep_until(self, 110 * SECOND);
    assert_null(strategy->bgwriter);
    sleep_until(self, 125 * SECOND);
    assert_non_null(strategy->bgwriter);
    pool_client_read(self, 0, 1, NULL);
    assert_null(strategy->bgwriter);
}

TEST(bgwriter_hibernates_until_the_next_allocation)
{
    PoolRig rig;
    pool_rig_init(&rig, "17", 6000);
    pool_rig_start(&rig, 1);
    bgwriter_start(rig.pool);
    pool_rig_spawn(&rig, 0, wake_a_hibernating_bgwriter, NULL);
    pool_rig_finish(&rig);
}

/* ---- The bgreclaimer ---- */

static void read_without_sweeping(PoolClient *self)
{
    const BufferPool *pool = self->rig->pool;

    for (Block block = 0; block < 10000; block++) {
        pool_client_read(self, block, block + 1, NULL);
        sleep_until(self, (block + 1) * MICROSECOND);
        /* The marks are 20 and 4. */
        if (block > 4000)
            assert_between(free_list_length(pool), 3, 20);
    }
    /* A page on the list can still be used, and is then passed over. */
    const FreeList *list = &pool->strategy.free;
    Block listed = pool->descriptors[list->reclaimed.items[list->reclaimed_taken]].tag.block;
    pool_client_read(self, listed, listed + 1, NULL);
    pool_client_read(self, 10000, 10002, NULL);
    assert_int_equal(self->user.hits, 1);
    assert_int_equal(pool_rig_resident(self->rig, listed, listed + 1), 1);
}

TEST(bgreclaimer_keeps_the_free_list_between_its_marks)
{
    PoolRig rig;
    pool_rig_init(&rig, "9.5", 4000);
    rig.rig.mechanisms.bgreclaimer = true;
    pool_rig_start(&rig, 20000);
    bgreclaimer_start(rig.pool);
    pool_rig_spawn(&rig, 1, read_without_sweeping, NULL);
    pool_rig_finish(&rig);
}

/* ---- Dropping ---- */

enum { POOL = 6400, HEADER_NS = 8, SCAN_NS = POOL * HEADER_NS, LOOKUP_NS = 100, RESIDENT_CUT = 50 };
enum { ENTRY_NS = HEADER_NS * 40 / CACHE_LINE_BYTES };

typedef struct Truncation {
    const char *release;
    int drop_buffers;
    bool in_recovery;
    Block cut; /* from the table; its other fork loses one more */
    int scans, lookups;
} Truncation;

static void truncate_table(PoolClient *self)
{
    const Truncation *truncation = self->argument;
    PoolRig *rig = self->rig;
    Block kept = rig->table->blocks - truncation->cut;
    ForkCut cuts[] = {{rig->table, kept},
                      {buffer_pool_add_fork(rig->pool, 1, FORK_FREE_SPACE, true, 3), 2}};

    pool_client_change(self, kept - 2000, kept + RESIDENT_CUT, NULL);
    buffer_truncate_forks(&self->user, cuts, LENGTH_OF(cuts), truncation->in_recovery);
    assert_int_equal(rig->table->blocks, kept);
    assert_int_equal(pool_rig_resident(rig, 0, kept), 2000);
    assert_int_equal(free_list_length(rig->pool), POOL - 2000);
}

/* Each resident page costs one more lookup, to delete it. The threshold is 6400 / 32 blocks. */
TEST(truncation_scans_the_pool_or_in_recovery_looks_blocks_up)
{
    Truncation truncations[] = {
        {"12", DROP_BUFFERS_SCAN, true, 100, .scans = 2},
        {"13", DROP_BUFFERS_SCAN, true, 100, .scans = 1},
        {"13", DROP_BUFFERS_SCAN, true, RESIDENT_CUT, .scans = 1},
        {"14", DROP_BUFFERS_THRESHOLD, false, 100, .scans = 1},
        {"14", DROP_BUFFERS_THRESHOLD, true, 198, .lookups = 199},
        {"14", DROP_BUFFERS_THRESHOLD, true, 199, .scans = 1},
        {"14", DROP_BUFFERS_LOOKUP, true, 5000, .lookups = 5001},
    };
    for (Truncation *each = truncations; each < truncations + LENGTH_OF(truncations); each++) {
        PoolRig rig;
        pool_rig_init(&rig, each->release, POOL);
        rig.rig.mechanisms.drop_buffers = each->drop_buffers;
        rig.rig.profile.costs.memory_scan_line = HEADER_NS;
        rig.rig.profile.costs.buffer_lookup = LOOKUP_NS;
        pool_rig_start(&rig, 10000);
        pool_rig_spawn(&rig, 0, truncate_table, each);
        Stats stats = pool_rig_finish(&rig);
        assert_int_equal(stats.drop_buffers_ns,
                         each->scans * SCAN_NS + (each->lookups + RESIDENT_CUT) * LOOKUP_NS +
                             (RESIDENT_CUT - 1) * (ENTRY_NS + (each->lookups ? HEADER_NS : 0)));
        assert_int_equal(stats.buffers_backend, 0);
    }
}

static void scan_three_times(PoolClient *self)
{
    Time *took = self->argument;

    for (int i = 0; i < 3; i++) {
        if (i == 2)
            pool_client_change(self, 0, 1000, NULL);
        Time began = self->proc->instance->stats.drop_buffers_ns;
        Fork *empty = buffer_pool_add_fork(self->rig->pool, 2 + i, FORK_HEAP, true, 0);
        buffer_drop_forks(&self->user, &empty, 1, false);
        took[i] = self->proc->instance->stats.drop_buffers_ns - began;
    }
}

/* The cache holds the table of 700 kB, but a fiftieth of the pool, and a ninth of table and 1,000
 * pages. */
TEST(a_scan_finds_headers_cached_only_if_few_pages_came_since_the_last)
{
    PoolRig rig;
    Time took[3];

    pool_rig_init(&rig, "14", POOL);
    rig.rig.profile.costs.cache_size = 1e6;
    rig.rig.profile.costs.cache_scan_line = 1;
    rig.rig.profile.costs.memory_scan_line = 10;
    pool_rig_start(&rig, 10000);
    pool_rig_spawn(&rig, 0, scan_three_times, took);
    pool_rig_finish(&rig);
    assert_within(took[0], (10 - 9.0 / 53) * POOL, 0.01);
    assert_int_equal(took[1], POOL);
    assert_within(took[2], 9 * POOL, 0.01);
}

static void drop_while_written(PoolClient *self)
{
    PoolRig *rig = self->rig;

    pool_client_change(self, 0, 17, NULL);
    sleep_until(self, 201 * MILLISECOND);
    assert_int_equal(rig->pool->buffers_pinned, 1);
    buffer_drop_forks(&self->user, &rig->table, 1, false);
    assert_true(rig->table->dropped && proc_now(self->proc) >= 205 * MILLISECOND);
    assert_int_equal(pool_rig_resident(rig, 0, 17), 0);
    assert_int_equal(free_list_length(rig->pool), 16);
}

TEST(dropping_waits_for_a_write_in_progress)
{
    PoolRig rig;
    pool_rig_init(&rig, "17", 16);
    rig.rig.profile.costs.page_write_cached = 5 * MILLISECOND;
    pool_rig_start(&rig, 17);
    bgwriter_start(rig.pool);
    pool_rig_spawn(&rig, 1, drop_while_written, NULL);
    pool_rig_finish(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bgwriter_keeps_ahead_of_the_hand_up_to_500_pages_a_second),
        cmocka_unit_test(bgwriter_hibernates_until_the_next_allocation),
        cmocka_unit_test(bgreclaimer_keeps_the_free_list_between_its_marks),
        cmocka_unit_test(truncation_scans_the_pool_or_in_recovery_looks_blocks_up),
        cmocka_unit_test(a_scan_finds_headers_cached_only_if_few_pages_came_since_the_last),
        cmocka_unit_test(dropping_waits_for_a_write_in_progress),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
