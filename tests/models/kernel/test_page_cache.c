#include "models/kernel/page_cache_state.h"
#include "tests/support/rig.h"
#include "tests/support/unit.h"

/* The device moves 1000 pages a second, and the kernel has Linux's defaults. */
static void run(int64_t capacity_pages, bool tmpfs, RigMain *main)
{
    Rig rig;
    Costs *costs = &rig.profile.costs;

    rig_init(&rig, "17");
    rig.profile.tmpfs = tmpfs;
    costs->device_read_rate = costs->device_write_rate = 1000 * PAGE_BYTES;
    costs->device_read_latency = costs->device_flush = 4 * MILLISECOND;
    costs->device_queue_depth = costs->writeback_requests = 2;
    costs->read_ahead = 16 * PAGE_BYTES;
    costs->writeback_interval = 5 * SECOND;
    costs->dirty_expire = 30 * SECOND;
    costs->dirty_background_ratio = 0.1;
    costs->dirty_ratio = 0.2;
    Machine *machine = rig_start(&rig)->machine;
    rig_spawn(&rig, 0, main, page_cache_create(machine, capacity_pages * PAGE_BYTES));
    rig_run(&rig);
    rig_destroy(&rig);
}

static int64_t pages_written(const Proc *self)
{
    return self->task.machine->stats->device_write_bytes / PAGE_BYTES;
}

static void use_the_device(Proc *self, void *argument)
{
    Device *device = &((PageCache *)argument)->device;
    (void)self;

    /* Two at a time: the third starts when the first has ended. */
    assert_int_equal(device_read(device, 0, PAGE_BYTES), 5 * MILLISECOND);
    assert_int_equal(device_read(device, 0, PAGE_BYTES), 6 * MILLISECOND);
    assert_int_equal(device_read(device, 0, PAGE_BYTES), 10 * MILLISECOND);

    /* Flushes that come during one share the next. */
    assert_int_equal(device_write(device, SECOND, 10 * PAGE_BYTES), 1010 * MILLISECOND);
    assert_int_equal(device_flush(device, 1010 * MILLISECOND), 1014 * MILLISECOND);
    assert_int_equal(device_flush(device, 1011 * MILLISECOND), 1018 * MILLISECOND);
    assert_int_equal(device_flush(device, 1012 * MILLISECOND), 1018 * MILLISECOND);
}

TEST(device_has_latency_bandwidth_a_queue_and_shared_flushes)
{
    run(0, false, use_the_device);
}

static void write_and_sync(Proc *self, void *argument)
{
    File *file = file_create(argument, 0);

    file_write(&self->task, file, 0, 10);
    file_sync(&self->task, file);
    assert_int_equal(proc_now(self), (10 + 4) * MILLISECOND);
}

TEST(an_fsync_flushes_once_its_writes_are_done)
{
    run(0, false, write_and_sync);
}

static void read_files(Proc *self, void *argument)
{
    File *file = file_create(argument, 2000);

    for (int i = 0; i < 20; i++)
        file_read(&self->task, file, 1000 + i % 10 * 7);
    assert_int_equal(proc_now(self), 10 * 5 * MILLISECOND);

    /* Read-ahead hides the latency of all but the first few. */
    for (int page = 0; page < 900; page++)
        file_read(&self->task, file, page);
    assert_between(proc_now(self), (50 + 900) * MILLISECOND, (50 + 940) * MILLISECOND);
}

TEST(only_a_miss_waits_for_the_device_and_a_scan_runs_at_its_bandwidth)
{
    run(0, false, read_files);
}

typedef struct Finisher {
    Task task;
    IoHandle read;
    Time finished_at;
} Finisher;

static void finish_read(void *argument)
{
    Finisher *finisher = argument;
    file_wait(&finisher->task, finisher->read);
    finisher->finished_at = task_now(&finisher->task);
}

/* Each read takes 1 ms of the channel and 4 ms of latency, and the two overlap. */
static void start_two_reads(Proc *self, void *argument)
{
    File *file = file_create(argument, 100);
    Finisher *other = ARENA_NEW(self->task.machine->arena, Finisher);

    IoHandle own = file_start_read(&self->task, file, 10, 1);
    other->read = file_start_read(&self->task, file, 50, 1);
    assert_int_equal(proc_now(self), 0);
    task_start(&other->task, self->task.machine, NULL, 0, finish_read, other);

    file_wait(&self->task, own);
    assert_int_equal(proc_now(self), 5 * MILLISECOND);
    task_sleep_until(&self->task, SECOND);
    assert_int_equal(other->finished_at, 6 * MILLISECOND);

    /* Of these two pages only the second has to come from the device. */
    file_wait(&self->task, file_start_read(&self->task, file, 10, 2));
    assert_int_equal(proc_now(self), SECOND + 5 * MILLISECOND);
    assert_int_equal(self->task.machine->stats->device_read_bytes, 3 * PAGE_BYTES);
}

TEST(started_reads_overlap_and_any_process_can_finish_one)
{
    run(0, false, start_two_reads);
}

static void read_too_much(Proc *self, void *argument)
{
    PageCache *cache = argument;
    File *file = file_create(cache, 40000);

    page_cache_warm(cache);
    assert_int_equal(cache->cached_pages, 10000);
    for (int i = 0; i < 40000; i++)
        file_read(&self->task, file, (int64_t)random_below(&self->task.noise, 40000));
    assert_between(cache->cached_pages, 10000 - WORD_PAGES, 10000);
    assert_within(self->task.machine->stats->device_read_bytes, 30000 * PAGE_BYTES, 0.015);
}

TEST(full_cache_hits_as_often_as_the_share_that_fits)
{
    run(10000, false, read_too_much);
}

static void write_slowly(Proc *self, void *argument)
{
    File *file = file_create(argument, 0);
    File *younger = file_create(argument, 0);
    File *removed = file_create(argument, 0);

    file_write(&self->task, removed, 0, 100);
    file_remove(&self->task, removed);
    for (int second = 0; second < 30; second++) {
        file_write(&self->task, file, second, 1);
        file_write(&self->task, file, 0, 1);
        if (second == 12)
            file_write(&self->task, younger, 0, 5);
        task_sleep_until(&self->task, (second + 1) * SECOND - 1);
        assert_int_equal(pages_written(self), 0);
    }
    task_sleep_until(&self->task, 31 * SECOND);
    assert_int_equal(pages_written(self), 30);
    task_sleep_until(&self->task, 44 * SECOND);
    assert_int_equal(pages_written(self), 30);
    task_sleep_until(&self->task, 46 * SECOND);
    assert_int_equal(pages_written(self), 35);
}

TEST(all_of_a_file_is_written_once_its_first_dirty_page_is_30_seconds_old)
{
    run(0, false, write_slowly);
}

static void write_fast(Proc *self, void *argument)
{
    PageCache *cache = argument;
    File *file = file_create(cache, 0);
    int page = 0;

    for (; page < 1000; page++)
        file_write(&self->task, file, page, 1);
    task_sleep_until(&self->task, SECOND);
    assert_int_equal(pages_written(self), 0);
    for (; page < 1500; page++)
        file_write(&self->task, file, page, 1);
    assert_int_equal(proc_now(self), SECOND);
    task_sleep_until(&self->task, SECOND + 1);
    assert_true(pages_written(self) > 0);

    /* The writer settles at the device's rate, with 17.5% of the cache dirty. */
    for (; page < 20000; page++)
        file_write(&self->task, file, page, 1);
    Time settled = proc_now(self);
    for (; page < 30000; page++)
        file_write(&self->task, file, page, 1);
    assert_within(proc_now(self) - settled, 10 * SECOND, 0.02);
    assert_between(cache->dirty_pages, 1600, 1900);
}

TEST(write_back_starts_at_a_tenth_of_the_cache_and_throttling_at_15_percent)
{
    run(10000, false, write_fast);
}

static void sync_behind_a_burst(Proc *self, void *argument)
{
    PageCache *cache = argument;
    File *table = file_create(cache, 0);
    File *log = file_create(cache, 0);

    file_write(&self->task, table, 0, 128);
    file_write(&self->task, log, 0, 1);
    file_sync(&self->task, log);
    file_sync(&self->task, log);
    assert_int_equal(proc_now(self), cache->tmpfs ? 0 : 5 * MILLISECOND);

    file_start_writeback(&self->task, table, 0, 128);
    file_write(&self->task, log, 0, 1);
    file_sync(&self->task, log);
    assert_int_equal(proc_now(self), cache->tmpfs ? 0 : (5 + 128 + 5) * MILLISECOND);
}

TEST(fsync_waits_behind_other_files_write_back_but_is_free_on_tmpfs)
{
    run(0, false, sync_behind_a_burst);
    run(0, true, sync_behind_a_burst);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(device_has_latency_bandwidth_a_queue_and_shared_flushes),
        cmocka_unit_test(an_fsync_flushes_once_its_writes_are_done),
        cmocka_unit_test(only_a_miss_waits_for_the_device_and_a_scan_runs_at_its_bandwidth),
        cmocka_unit_test(started_reads_overlap_and_any_process_can_finish_one),
        cmocka_unit_test(full_cache_hits_as_often_as_the_share_that_fits),
        cmocka_unit_test(all_of_a_file_is_written_once_its_first_dirty_page_is_30_seconds_old),
        cmocka_unit_test(write_back_starts_at_a_tenth_of_the_cache_and_throttling_at_15_percent),
        cmocka_unit_test(fsync_waits_behind_other_files_write_back_but_is_free_on_tmpfs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
