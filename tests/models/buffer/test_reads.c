/* Read streams, prefetching and asynchronous reads, in cases that can be worked out by hand. */
#include "models/buffer/read_stream.h"
#include "models/buffer/ring.h"
#include "tests/support/pool_rig.h"
#include "tests/support/unit.h"

static const char *const METHODS[] = {"sync", "worker", "io_uring"};

/* A scan of `count` pages, `step` apart, and what became of it. */
typedef struct Walk {
    StreamKind kind;
    Block first, step;
    int count;
    int stop_after; /* 0 for never */
    Time nap;       /* after each page */
    bool by_ring;

    int asked, most_pins;
    Time ended_at;
} Walk;

static Block next_of_walk(void *context)
{
    Walk *walk = context;
    return walk->asked < walk->count ? walk->first + walk->step * walk->asked++ : NO_BLOCK;
}

static void take_walk(PoolClient *self)
{
    Walk *walk = self->argument;
    Ring *ring = walk->by_ring ? ring_create(&self->user, RING_BULK_READ) : NULL;
    ReadStream *stream =
        read_stream_begin(&self->user, walk->kind, self->rig->table, ring, next_of_walk, walk);
    int taken = 0;

    proc_set_active(self->proc, true);
    for (Buffer *buffer;
         (!walk->stop_after || taken < walk->stop_after) && (buffer = read_stream_next(stream));) {
        assert_int_equal(buffer_block(buffer), walk->first + walk->step * taken++);
        assert_true(buffer->descriptor->flags & BUFFER_VALID);
        walk->most_pins = (int)larger(walk->most_pins, self->user.pins.count);
        buffer_release(&self->user, buffer);
        if (walk->nap)
            proc_delay(self->proc, WAIT_PG_SLEEP, walk->nap);
    }
    assert_int_equal(taken, walk->stop_after ? walk->stop_after : walk->count);
    read_stream_end(stream);
    walk->ended_at = proc_now(self->proc);
}

/* The device takes a millisecond for any request, and serves any number at once. */
static void init_rig(PoolRig *rig, const char *release, const char *method, int concurrency)
{
    pool_rig_init(rig, release, 1 << 17);
    rig->rig.settings.io_method = method;
    rig->rig.settings.effective_io_concurrency = concurrency;
    rig->rig.profile.costs.device_read_latency = MILLISECOND;
}

static Stats run_walk(PoolRig *rig, Walk *walk)
{
    pool_rig_start(rig, 10000);
    pool_rig_spawn(rig, 0, take_walk, walk);
    return pool_rig_finish(rig);
}

static Time waited(const Stats *stats, WaitEvent event)
{
    return gauge_total(&stats->waits[event], 0);
}

/* ---- Combining and looking ahead ---- */

/* 127 pages are 1 + 2 + 4 + 8 and then 7 times 16, or 1 + 2 and then 31 times 4. */
TEST(reads_double_in_length_up_to_the_lesser_combine_limit)
{
    static const struct {
        const char *release;
        StreamKind kind;
        int most_combined, calls;
    } cases[] = {{"16", STREAM_SEQ_SCAN, 128, 127},    {"17", STREAM_SEQ_SCAN, 128, 11},
                 {"17", STREAM_SEQ_SCAN, 4, 33},       {"17", STREAM_ANALYZE, 128, 11},
                 {"17", STREAM_BITMAP_SCAN, 128, 127}, {"17", STREAM_HEAP_VACUUM, 128, 127},
                 {"18", STREAM_INDEX_VACUUM, 128, 8}};

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        PoolRig rig;
        init_rig(&rig, cases[i].release, "sync", 1);
        rig.rig.settings.io_max_combine_limit = cases[i].most_combined;
        Stats stats = run_walk(&rig, &(Walk){cases[i].kind, 0, 1, .count = 127});
        assert_int_equal(stats.heap_blks_read, 127);
        assert_int_equal(stats.read_calls, cases[i].calls);
        assert_int_equal(stats.stream_reads, cases[i].calls < 127 ? cases[i].calls : 0);
        assert_int_equal(stats.io[BACKEND_CLIENT][IO_NORMAL].read_bytes, 127 * PAGE_BYTES);
    }
}

/* The pool's 131,072 buffers are shared among max_connections and 61 other slots. */
TEST(look_ahead_stops_at_the_concurrency_or_the_share_of_pins)
{
    static const struct {
        int concurrency, connections, least, most;
    } cases[] = {{4, 100, 4 * 16, 5 * 16 + 1},
                 {16, 100, 16 * 16, 17 * 16 + 1},
                 {16, 2560, 34, 50},
                 {16, 20000, 2, 2}};

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        PoolRig rig;
        Walk walk = {STREAM_SEQ_SCAN, 0, 1, .count = 2000};
        init_rig(&rig, "18", "worker", cases[i].concurrency);
        rig.rig.settings.max_connections = cases[i].connections;
        run_walk(&rig, &walk);
        assert_in_range(walk.most_pins, cases[i].least, cases[i].most);
    }
}

static void walk_twice(PoolClient *self)
{
    Walk *walk = self->argument;
    take_walk(self);
    walk->asked = walk->most_pins = 0;
    take_walk(self);
}

TEST(scan_of_cached_pages_holds_one_page_ahead)
{
    PoolRig rig;
    Walk walk = {STREAM_SEQ_SCAN, 0, 1, .count = 500};
    init_rig(&rig, "18", "worker", 16);
    pool_rig_start(&rig, 500);
    pool_rig_spawn(&rig, 0, walk_twice, &walk);
    assert_int_equal(pool_rig_finish(&rig).heap_blks_hit, 500);
    assert_int_equal(walk.most_pins, 2);
}

TEST(scan_that_stops_early_finishes_its_reads_and_keeps_no_pin)
{
    for (int i = 0; i < LENGTH_OF(METHODS); i++) {
        PoolRig rig;
        Walk walk = {STREAM_SEQ_SCAN, 0, 1, .count = 5000, .stop_after = 1000};
        init_rig(&rig, "18", METHODS[i], 16);
        Stats stats = run_walk(&rig, &walk);
        assert_int_equal(stats.heap_blks_read, walk.asked);
        assert_in_range(walk.asked, 1000 + 15 * 16, 1000 + 17 * 16);
    }
}

/* The ring has 32 + 16 * 16 buffers, and the scan pins no more than that. */
TEST(ring_has_room_for_the_reads_in_flight)
{
    PoolRig rig;
    init_rig(&rig, "18", "io_uring", 16);
    Stats stats = run_walk(&rig, &(Walk){STREAM_SEQ_SCAN, 0, 1, .count = 5000, .by_ring = true});
    assert_int_equal(stats.buffers_alloc, 288);
    assert_int_equal(stats.io[BACKEND_CLIENT][IO_BULK_READ].reuses, 5000 - 288);
}

/* ---- Who waits for the device ---- */

/*
 * 960 scattered pages take 960 ms over the number at the device at once, and a few to get going.
 * A prefetching scan has its own read there, besides those ahead.
 */
TEST(scattered_reads_overlap_as_far_as_the_method_lets_them)
{
    static const struct {
        const char *release, *method;
        int concurrency, workers, handles, at_once;
        WaitEvent event;
    } cases[] = {
        {"16", "sync", 0, 3, 64, 1, WAIT_DATA_FILE_READ},
        {"16", "sync", 8, 3, 64, 8, WAIT_DATA_FILE_READ},
        {"18", "sync", 8, 3, 64, 8, WAIT_DATA_FILE_READ},
        {"18", "worker", 0, 3, 64, 1, WAIT_DATA_FILE_READ},
        {"18", "worker", 8, 3, 64, 3, WAIT_AIO_IO_COMPLETION},
        {"18", "worker", 8, 32, 64, 8, WAIT_AIO_IO_COMPLETION},
        {"18", "io_uring", 4, 3, 64, 4, WAIT_AIO_URING_EXECUTION},
        {"18", "io_uring", 12, 3, 64, 12, WAIT_AIO_URING_EXECUTION},
        {"18", "io_uring", 12, 3, 2, 2, WAIT_AIO_URING_EXECUTION},
    };

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        PoolRig rig;
        Walk walk = {STREAM_BITMAP_SCAN, 5, 10, .count = 960};
        init_rig(&rig, cases[i].release, cases[i].method, cases[i].concurrency);
        rig.rig.settings.io_workers = cases[i].workers;
        rig.rig.settings.io_max_concurrency = cases[i].handles;
        Stats stats = run_walk(&rig, &walk);
        int least = 960 / cases[i].at_once;
        assert_between(time_in_ms(walk.ended_at), least, least + 6);
        assert_int_equal(waited(&stats, cases[i].event), walk.ended_at);
    }
}

TEST(backend_reads_what_does_not_fit_in_the_workers_queue)
{
    for (int concurrency = 60; concurrency <= 120; concurrency += 60) {
        PoolRig rig;
        init_rig(&rig, "18", "worker", concurrency);
        rig.rig.settings.io_max_concurrency = 200;
        Stats stats = run_walk(&rig, &(Walk){STREAM_BITMAP_SCAN, 5, 10, .count = 960});
        assert_int_equal(stats.io_queue_overflows > 0, concurrency > 64);
        assert_int_equal(waited(&stats, WAIT_DATA_FILE_READ),
                         stats.io_queue_overflows * MILLISECOND);
    }
}

/* The scan naps for 10 us a page, and so has time to spare for a checksum of 5 us done elsewhere.
 */
TEST(only_workers_take_checksums_off_the_scan)
{
    for (int i = 0; i < LENGTH_OF(METHODS); i++) {
        PoolRig rig;
        Walk walk = {STREAM_SEQ_SCAN, 0, 1, .count = 5000, .nap = 10 * MICROSECOND};
        init_rig(&rig, "18", METHODS[i], 16);
        rig.rig.settings.data_checksums = true;
        rig.rig.profile.costs.device_read_latency = 0;
        rig.rig.profile.costs.page_checksum = 5 * MICROSECOND;
        run_walk(&rig, &walk);
        assert_within(time_in_ms(walk.ended_at), i == IO_METHOD_WORKER ? 50 : 75, 0.01);
    }
}

static void read_second_page(PoolClient *self)
{
    pool_client_read(self, 15, 16, NULL);
    assert_int_equal(proc_now(self->proc), 2 * MILLISECOND);
}

/* The scan gets page 5 at 1 ms, asks for page 15, and then sleeps for a second. */
TEST(read_in_flight_does_not_wait_for_its_issuer)
{
    for (int i = 0; i < LENGTH_OF(METHODS); i++) {
        PoolRig rig;
        Walk walk = {STREAM_BITMAP_SCAN, 5, 10, .count = 2, .nap = SECOND};
        init_rig(&rig, "18", METHODS[i], 16);
        pool_rig_start(&rig, 100);
        pool_rig_spawn(&rig, 0, take_walk, &walk);
        pool_rig_spawn(&rig, 1500 * MICROSECOND, read_second_page, NULL);
        Stats stats = pool_rig_finish(&rig);
        assert_int_equal(stats.heap_blks_read, 2);
        assert_int_equal(stats.heap_blks_hit, 1);
    }
}

/* ---- Races ---- */

enum { RACERS = 12, RACES = 25, RACE_PAGES = 40 };

static void race(PoolClient *self)
{
    Random *random = &self->proc->task.noise;

    for (int i = 0; i < RACES; i++) {
        Walk walk = {(StreamKind)random_below(random, STREAM_INDEX_VACUUM + 1),
                     (Block)random_below(random, 1500), 1 + (Block)random_below(random, 2),
                     RACE_PAGES, .by_ring = random_below(random, 2)};
        self->argument = &walk;
        take_walk(self);
        proc_set_active(self->proc, false);
        pool_client_change(self, walk.first + 3, walk.first + 4, NULL);
    }
}

TEST(racing_streams_count_each_page_once_and_all_finish)
{
    static const char *const forms[][2] = {
        {"13", "sync"}, {"17", "sync"}, {"18", "sync"}, {"18", "worker"}, {"18", "io_uring"}};

    for (int i = 0; i < 2 * LENGTH_OF(forms); i++) {
        PoolRig rig;
        init_rig(&rig, forms[i / 2][0], forms[i / 2][1], 16);
        rig_set_processor_costs(&rig.rig);
        rig.rig.exact = i % 2;
        rig.rig.mechanisms.read_streams = READ_STREAMS_ALL;
        rig.rig.profile.cores = rig.rig.profile.threads = 4;
        rig.rig.profile.costs.device_read_latency = 20 * MICROSECOND;
        rig.rig.profile.costs.page_read_cached = 1000;
        rig.rig.settings.shared_buffers = 1200;
        rig.rig.settings.max_connections = rig.rig.settings.io_max_combine_limit = 4;
        rig.rig.settings.max_wal_senders = rig.rig.settings.max_worker_processes = 0;
        pool_rig_start(&rig, 1600);
        for (int client = 0; client < RACERS; client++)
            pool_rig_spawn(&rig, 0, race, NULL);
        Stats stats = pool_rig_finish(&rig);
        assert_int_equal(stats.heap_blks_hit + stats.heap_blks_read,
                         RACERS * RACES * (RACE_PAGES + 1));
        assert_in_range(stats.read_calls, stats.heap_blks_read / 4, stats.heap_blks_read - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_double_in_length_up_to_the_lesser_combine_limit),
        cmocka_unit_test(look_ahead_stops_at_the_concurrency_or_the_share_of_pins),
        cmocka_unit_test(scan_of_cached_pages_holds_one_page_ahead),
        cmocka_unit_test(scan_that_stops_early_finishes_its_reads_and_keeps_no_pin),
        cmocka_unit_test(ring_has_room_for_the_reads_in_flight),
        cmocka_unit_test(scattered_reads_overlap_as_far_as_the_method_lets_them),
        cmocka_unit_test(backend_reads_what_does_not_fit_in_the_workers_queue),
        cmocka_unit_test(only_workers_take_checksums_off_the_scan),
        cmocka_unit_test(read_in_flight_does_not_wait_for_its_issuer),
        cmocka_unit_test(racing_streams_count_each_page_once_and_all_finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
