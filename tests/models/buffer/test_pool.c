#include "models/buffer/bgreclaimer.h"
#include "models/buffer/bgwriter.h"
#include "models/buffer/read_stream.h"
#include "models/buffer/ring.h"
#include "tests/support/pool_rig.h"
#include "tests/support/unit.h"

#include <string.h>

/* The hand's three guards and both miss paths. */
typedef struct Form {
    const char *release;
    int clock_sweep;
} Form;

static const Form FORMS[] = {{"9.4", CLOCK_SWEEP_LWLOCK},
                             {"9.4", CLOCK_SWEEP_SPINLOCK},
                             {"13", CLOCK_SWEEP_ATOMIC},
                             {"17", CLOCK_SWEEP_ATOMIC}};

static void init_form(PoolRig *rig, Form form, int buffers)
{
    pool_rig_init(rig, form.release, buffers);
    rig->rig.mechanisms.clock_sweep = form.clock_sweep;
}

static Stats run_alone(Form form, int buffers, void (*main)(PoolClient *self))
{
    PoolRig rig;
    init_form(&rig, form, buffers);
    pool_rig_start(&rig, 10000);
    pool_rig_spawn(&rig, 0, main, NULL);
    return pool_rig_finish(&rig);
}

/* ---- The clock sweep ---- */

/* Each letter is a page, and a capital one must be a miss. */
static void follow_trace(PoolClient *self, const char *trace)
{
    for (; *trace; trace++) {
        int64_t misses = self->user.misses;
        Block block = (*trace | ' ') - 'a';
        pool_client_read(self, block, block + 1, NULL);
        assert_int_equal(self->user.misses - misses, *trace < 'a');
    }
}

/*
 * Usage counts, with ^ before the hand's next buffer:
 *   ABCaa  ^a3 b1 c1     D  a1 d1 ^c0     B  ^a1 d1 b1     C  c1 ^d0 b0     A  c1 a1 ^b0
 */
static void sweep_by_hand(PoolClient *self)
{
    follow_trace(self, "ABCaaDBCAb");
    assert_int_equal(self->rig->pool->strategy.hand, 5 + 1 + 4 + 1);
}

TEST(clock_sweep_misses_as_worked_by_hand_in_every_form)
{
    for (int i = 0; i < LENGTH_OF(FORMS); i++) {
        Stats stats = run_alone(FORMS[i], 3, sweep_by_hand);
        assert_int_equal(stats.heap_blks_read, 7);
        assert_int_equal(stats.heap_blks_hit, 3);
        assert_int_equal(stats.buffers_alloc, 7);
        assert_int_equal(stats.lwlocks[WAIT_BUF_FREELIST].acquired[LW_EXCLUSIVE], i == 0 ? 7 : 0);
    }
}

/* With two buffers each miss takes the hand past the favourite once, and the first twice. */
static void wear_down_a_favourite(PoolClient *self)
{
    follow_trace(self, "AaaaaaaaaaaaBCD");
    assert_int_equal(pool_rig_resident(self->rig, 0, 1), 1);
    follow_trace(self, "E");
    assert_int_equal(pool_rig_resident(self->rig, 0, 1), 0);

    /* A pinned page is passed over, and pinning it again is no use of it. */
    Buffer *pinned = buffer_read(&self->user, self->rig->table, 0, NULL);
    follow_trace(self, "aaFGHIJK");
    assert_int_equal(pinned->descriptor->usage, 1);
    buffer_release(&self->user, pinned);
}

TEST(usage_count_stops_at_five_and_pins_protect)
{
    run_alone(FORMS[3], 2, wear_down_a_favourite);
}

static void read_at_random(PoolClient *self)
{
    for (int i = 0; i < 20000; i++) {
        Block block = random_below(&self->proc->task.noise, 1000);
        pool_client_read(self, block, block + 1, NULL);
    }
}

TEST(uniform_reads_hit_as_often_as_the_share_that_fits_under_any_policy)
{
    for (int policy = 0; policy <= 1; policy++) {
        PoolRig rig;
        pool_rig_init(&rig, "17", 250);
        rig.rig.mechanisms.eviction = policy;
        pool_rig_start(&rig, 1000);
        pool_rig_spawn(&rig, 0, read_at_random, NULL);
        assert_within(pool_rig_finish(&rig).heap_blks_hit, 20000 * 0.25, 0.04);
    }
}

static void pin_them_all(PoolClient *self)
{
    for (Block block = 0; block < self->rig->table->blocks; block++)
        buffer_read(&self->user, self->rig->table, block, NULL);
}

static void expect_failure(int buffers, const char *words)
{
    PoolRig rig;
    pool_rig_init(&rig, "16", buffers);
    rig.rig.settings.max_connections = 1;
    pool_rig_start(&rig, 5000);
    pool_rig_spawn(&rig, 0, pin_them_all, NULL);
    engine_run(rig.rig.instance->machine->engine);
    assert_non_null(strstr(rig.rig.error.message, words));
    rig_destroy(&rig.rig);
}

TEST(running_out_of_buffers_or_pins_ends_the_run_with_a_message)
{
    expect_failure(16, "no unpinned buffers");
    expect_failure(5000, "4096 pages are pinned at once, which is pgsim's limit; use fewer "
                         "clients, or give the effective_io_concurrency");
}

/* ---- Misses ---- */

static void read_first_page(PoolClient *self)
{
    pool_client_read(self, 0, 1, NULL);
    assert_int_equal(proc_now(self->proc), 100 * MICROSECOND);
}

TEST(second_reader_waits_for_the_first_ones_read)
{
    for (int i = 0; i < LENGTH_OF(FORMS); i++) {
        PoolRig rig;
        init_form(&rig, FORMS[i], 16);
        rig.rig.profile.costs.device_read_latency = 100 * MICROSECOND;
        pool_rig_start(&rig, 1);
        pool_rig_spawn(&rig, 0, read_first_page, NULL);
        pool_rig_spawn(&rig, 10, read_first_page, NULL);
        rig_run(&rig.rig);
        assert_int_equal(rig.stats->heap_blks_read, 1);
        assert_int_equal(rig.rig.instance->machine->stats->device_read_bytes, PAGE_BYTES);
        assert_int_equal(rig.stats->lwlocks[WAIT_BUFFER_IO_LOCK].blocked, i < 3);
        rig_destroy(&rig.rig);
    }
}

static void change_twice_the_pool(PoolClient *self)
{
    pool_client_change(self, 0, 32, NULL);
}

/* The first victim's flush covers the records of all sixteen. */
TEST(dirty_victim_is_written_after_its_wal)
{
    for (int i = 0; i < LENGTH_OF(FORMS); i++) {
        Stats stats = run_alone(FORMS[i], 16, change_twice_the_pool);
        assert_int_equal(stats.buffers_backend, 16);
        assert_int_equal(stats.wal_sync, 1);
    }
}

/* ---- Rings ---- */

static void scan_with_rings(PoolClient *self)
{
    const Stats *stats = self->rig->stats;
    Ring *reader = ring_create(&self->user, RING_BULK_READ);
    Ring *writer = ring_create(&self->user, RING_BULK_WRITE);

    pool_client_read(self, 0, 100, NULL);
    pool_client_read(self, 1000, 3000, reader);
    assert_int_equal(stats->buffers_alloc, 100 + 32);
    assert_int_equal(pool_rig_resident(self->rig, 2968, 3000), 32);

    /* An eighth of the pool. Each lap flushes the log once. */
    pool_client_change(self, 3000, 4000, writer);
    assert_int_equal(stats->buffers_alloc, 132 + 100);
    assert_int_equal(stats->buffers_backend, 900);
    assert_int_equal(stats->wal_sync, 9);

    /* A reader's ring lets go of a page rather than flush the log for it. */
    pool_client_change(self, 4000, 4200, reader);
    assert_int_equal(stats->buffers_backend, 900);
    assert_int_equal(pool_rig_resident(self->rig, 4000, 4200), 200);
    assert_int_equal(pool_rig_resident(self->rig, 0, 100), 100);
}

TEST(rings_reuse_their_own_buffers_and_spare_the_rest)
{
    run_alone(FORMS[2], 800, scan_with_rings);
    run_alone(FORMS[3], 800, scan_with_rings);
}

/* ---- Extension and cleanup locks ---- */

static void extend(PoolClient *self)
{
    int *times_given = self->argument;
    int batch = self->proc->instance->mechanisms.extension == EXTENSION_BATCH ? 10 : 1;

    proc_set_active(self->proc, true);
    for (int added = 0; added < 50; added += batch) {
        Buffer *buffer = buffer_extend(&self->user, self->locker, self->rig->table, NULL, batch);
        assert_true(buffer->content.exclusive && locker_is_empty(self->locker));
        for (int i = 0; i < batch; i++)
            times_given[buffer_block(buffer) + i]++;
        buffer_unlock_release(&self->user, buffer);
    }
}

/* Four processes take turns. Writing a page takes 1000 ns, and so does allocating a batch. */
TEST(extension_is_serial_and_gives_each_page_out_once)
{
    for (int i = 2; i < LENGTH_OF(FORMS); i++) {
        PoolRig rig;
        int times_given[200] = {0};
        init_form(&rig, FORMS[i], 64);
        rig.rig.profile.costs.page_write_cached = rig.rig.profile.costs.file_change = 1000;
        pool_rig_start(&rig, 0);
        for (int client = 0; client < 4; client++)
            pool_rig_spawn(&rig, 0, extend, times_given);
        Stats stats = pool_rig_finish(&rig);

        for (int block = 0; block < 200; block++)
            assert_int_equal(times_given[block], 1);
        int calls = i == 2 ? 200 : 20;
        assert_int_equal(gauge_total(&stats.waits[WAIT_DATA_FILE_EXTEND], 0), calls * 1000);
        assert_int_equal(gauge_total(&stats.waits[WAIT_LOCK_EXTEND], 0), (3 * calls - 6) * 1000);
    }
}

static void keep_a_pin(PoolClient *self)
{
    Buffer *buffer = buffer_read(&self->user, self->rig->table, 0, NULL);
    proc_spend(self->proc, 500);
    buffer_release(&self->user, buffer);
}

static void clean_up(PoolClient *self)
{
    Buffer *buffer = buffer_read(&self->user, self->rig->table, 0, NULL);
    assert_false(buffer_try_cleanup_lock(&self->user, buffer));
    buffer_cleanup_lock(&self->user, buffer);
    assert_int_equal(proc_now(self->proc), 500);
    buffer_unlock_release(&self->user, buffer);
}

TEST(cleanup_lock_waits_for_the_last_other_pin)
{
    PoolRig rig;
    pool_rig_init(&rig, "17", 16);
    pool_rig_start(&rig, 1);
    pool_rig_spawn(&rig, 0, keep_a_pin, NULL);
    pool_rig_spawn(&rig, 100, clean_up, NULL);
    pool_rig_finish(&rig);
}

/* ---- Everything at once ---- */

enum { RACERS = 12, RACER_ACCESSES = 1000 };

static void race(PoolClient *self)
{
    Random *random = &self->proc->task.noise;
    Ring *ring = ring_create(&self->user, RING_VACUUM);

    for (int i = 0; i < RACER_ACCESSES; i++) {
        Block block = random_below(random, i % 2 ? 8 : 100);
        (i % 3 ? pool_client_read : pool_client_change)(self, block, block + 1,
                                                        i % 5 ? NULL : ring);
        proc_spend(self->proc, 3000 * random_unit(random));
    }
}

TEST(racing_misses_evictions_and_writes_keep_the_pool_consistent)
{
    for (int i = 0; i < 4 * LENGTH_OF(FORMS); i++) {
        PoolRig rig;
        Costs *costs = &rig.rig.profile.costs;
        init_form(&rig, FORMS[i / 4], 32);
        rig_set_processor_costs(&rig.rig);
        costs->buffer_lookup = costs->cache_access = costs->memory_access = 50;
        costs->page_read_cached = costs->page_write_cached = 2000;
        costs->device_flush = 20000;
        costs->time_slice = costs->wakeup_granularity = 100 * MICROSECOND;
        rig.rig.profile.cores = rig.rig.profile.threads = RACERS / 2;
        rig.rig.settings.bgwriter_delay = 1;
        rig.rig.mechanisms.buffer_partitions = 4;
        rig.rig.mechanisms.bgreclaimer = i / 2 % 2;
        rig.rig.exact = i % 2;
        pool_rig_start(&rig, 100);
        bgwriter_start(rig.pool);
        bgreclaimer_start(rig.pool);
        for (int client = 0; client < RACERS; client++)
            pool_rig_spawn(&rig, 0, race, NULL);
        Stats stats = pool_rig_finish(&rig);
        assert_int_equal(stats.heap_blks_hit + stats.heap_blks_read, RACERS * RACER_ACCESSES);
        /* Half go to eight hot pages, and about a third of the others hit. */
        assert_between(stats.heap_blks_read, 0.3 * RACERS * RACER_ACCESSES,
                       0.45 * RACERS * RACER_ACCESSES);
    }
}

static Block next_listed(void *context)
{
    const Block **next = context;
    return *(*next)++;
}

static void stream_a_list(PoolClient *self)
{
    static const Block blocks[] = {7, 2, 7, NO_BLOCK};
    const Block *next = blocks;
    ReadStream *stream = read_stream_begin(&self->user, STREAM_BITMAP_SCAN, self->rig->table, NULL,
                                           next_listed, &next);

    for (int i = 0; i < 3; i++) {
        Buffer *buffer = read_stream_next(stream);
        assert_int_equal(buffer_block(buffer), blocks[i]);
        assert_int_equal(buffer->pins, 1);
        buffer_release(&self->user, buffer);
    }
    assert_null(read_stream_next(stream));
    read_stream_end(stream);
}

TEST(stream_returns_the_callbacks_pages_pinned_and_in_order)
{
    Stats stats = run_alone(FORMS[3], 16, stream_a_list);
    assert_int_equal(stats.heap_blks_read, 2);
    assert_int_equal(stats.heap_blks_hit, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clock_sweep_misses_as_worked_by_hand_in_every_form),
        cmocka_unit_test(usage_count_stops_at_five_and_pins_protect),
        cmocka_unit_test(uniform_reads_hit_as_often_as_the_share_that_fits_under_any_policy),
        cmocka_unit_test(running_out_of_buffers_or_pins_ends_the_run_with_a_message),
        cmocka_unit_test(second_reader_waits_for_the_first_ones_read),
        cmocka_unit_test(dirty_victim_is_written_after_its_wal),
        cmocka_unit_test(rings_reuse_their_own_buffers_and_spare_the_rest),
        cmocka_unit_test(extension_is_serial_and_gives_each_page_out_once),
        cmocka_unit_test(cleanup_lock_waits_for_the_last_other_pin),
        cmocka_unit_test(racing_misses_evictions_and_writes_keep_the_pool_consistent),
        cmocka_unit_test(stream_returns_the_callbacks_pages_pinned_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
