#include "models/wal/sync_queue.h"
#include "models/wal/wal_state.h"
#include "tests/support/rig.h"
#include "tests/support/unit.h"

typedef struct Log {
    Rig rig;
    Wal *wal;
    const Stats *stats;
    int64_t commits, checkpoint_requests;
} Log;

static void init(Log *log, const char *release)
{
    *log = (Log){0};
    rig_init(&log->rig, release);
}

static void count_request(Proc *self, void *context)
{
    (void)self;
    ((Log *)context)->checkpoint_requests++;
}

static Stats run(Log *log, int processes, RigMain *main)
{
    Instance *instance = rig_start(&log->rig);
    log->wal = wal_create(instance, page_cache_create(instance->machine, 0));
    log->stats = &instance->stats;
    wal_set_checkpoint_trigger(log->wal, count_request, log);
    for (int i = 0; i < processes; i++)
        rig_spawn(&log->rig, MICROSECOND + i, main, log);
    rig_run(&log->rig);
    Stats stats = instance->stats;
    rig_destroy(&log->rig);
    return stats;
}

static void insert_pages(Proc *self, Wal *wal, int pages)
{
    for (int i = 0; i < pages; i++)
        wal_insert(self, wal, &(WalRecord){.bytes = WAL_PAGE_ROOM});
}

static void insert_and_checkpoint(Proc *self, void *argument)
{
    Wal *wal = ((Log *)argument)->wal;

    assert_true(wal_needs_image(wal, 0) && wal_is_idle(wal));
    assert_int_equal(wal_insert(self, wal, &(WalRecord){.kind = XLOG_XACT_COMMIT}), 24 + 40);
    WalBlock blocks[] = {{.has_image = true}, {.block = 1}};
    Lsn changed =
        wal_insert(self, wal, &(WalRecord){XLOG_HEAP_UPDATE, 0, 8140, 2, .blocks = blocks});
    assert_int_equal(changed, 24 + 40 + 8200 + 24);
    assert_false(wal_needs_image(wal, changed) || wal_is_idle(wal));

    wal_begin_checkpoint(self, wal);
    wal_finish_checkpoint(self, wal);
    assert_true(wal_needs_image(wal, changed) && wal_is_idle(wal));
    assert_false(wal_needs_flush(wal, changed) || wal_hint_needs_image(wal, changed));
}

TEST(records_are_padded_and_a_redo_point_brings_images_back)
{
    Log log;
    init(&log, "17");
    Stats stats = run(&log, 1, insert_and_checkpoint);
    assert_int_equal(stats.wal_bytes, 34 + 8200 + 114);
    assert_int_equal(stats.wal_fpi, 1);
}

/* ---- Commits ---- */

static void commit_for_a_while(Proc *self, void *argument)
{
    Log *log = argument;
    for (; proc_now(self) < 200 * MILLISECOND; log->commits++) {
        proc_spend(self, 10 * MICROSECOND);
        wal_flush(self, log->wal, wal_insert(self, log->wal, &(WalRecord){.bytes = 34}));
    }
}

static void check_commits(const char *release, int clients, int commit_delay, double per_flush)
{
    Log log;
    init(&log, release);
    log.rig.profile.costs.device_flush = MILLISECOND;
    log.rig.settings.commit_delay = commit_delay;
    log.rig.settings.commit_siblings = 0;
    Stats stats = run(&log, clients, commit_for_a_while);
    assert_within(stats.wal_sync, 200 / (1 + commit_delay / 1000.0), 0.02);
    assert_within((double)log.commits / stats.wal_sync, per_flush, 0.01);
}

/* Those whom one flush served miss the next, unless its leader waits for them. */
TEST(group_commit_serves_half_of_the_clients_with_each_flush)
{
    check_commits("17", 1, 0, 1);
    check_commits("17", 12, 0, 6);
    check_commits("9.4", 12, 0, 6);
    check_commits("17", 12, 100, 12);
}

static void commit_asynchronously(Proc *self, void *argument)
{
    Log *log = argument;
    Wal *wal = log->wal;
    bool wakes_for_a_page = self->instance->mechanisms.walwriter_wake == WALWRITER_WAKE_PAGE;

    /* A part of a page waits for the walwriter's next round. */
    Lsn commit = wal_insert(self, wal, &(WalRecord){.bytes = 34});
    wal_note_async_commit(self, wal, commit);
    task_sleep_until(&self->task, 199 * MILLISECOND);
    assert_true(wal_needs_flush(wal, commit));
    task_sleep_until(&self->task, 201 * MILLISECOND);
    assert_false(wal_needs_flush(wal, commit));

    /* Whole pages may be written at once, but only wal_writer_flush_after of them are synced. */
    for (int page = 1; page <= 128; page++) {
        insert_pages(self, wal, 1);
        wal_note_async_commit(self, wal, self->last_wal_end);
        proc_delay(self, WAIT_PG_SLEEP, MICROSECOND);
        assert_int_equal(log->stats->wal_sync, page < 128 ? 1 : 2);
        assert_int_equal(log->stats->wal_write, 1 + (wakes_for_a_page ? page : page / 128));
    }

    /* Once it hibernates, any commit wakes it. */
    proc_delay(self, WAIT_PG_SLEEP, 12 * SECOND);
    commit = wal_insert(self, wal, &(WalRecord){.bytes = 34});
    wal_note_async_commit(self, wal, commit);
    proc_delay(self, WAIT_PG_SLEEP, MICROSECOND);
    assert_false(wal_needs_flush(wal, commit));
}

TEST(walwriter_flushes_asynchronous_commits_by_time_and_by_amount)
{
    for (int i = 0; i < 2; i++) {
        Log log;
        init(&log, i ? "17" : "16");
        log.rig.settings.wal_writer_flush_after = 128;
        run(&log, 1, commit_asynchronously);
    }
}

/* ---- Buffers and segments ---- */

static void insert_100_pages(Proc *self, void *argument)
{
    insert_pages(self, ((Log *)argument)->wal, 100);
}

TEST(inserter_writes_the_oldest_page_when_the_buffers_are_full)
{
    Log log;
    init(&log, "17");
    log.rig.settings.wal_buffers = 8;
    Stats stats = run(&log, 1, insert_100_pages);
    assert_int_equal(stats.wal_buffers_full, 92);
    assert_int_equal(stats.wal_sync, 0);
}

static void fill_segments(Proc *self, Wal *wal, int segments)
{
    insert_pages(self, wal, segments * WAL_SEGMENT_PAGES);
    wal_flush(self, wal, self->last_wal_end);
}

/* max_wal_size is six segments, so a checkpoint is due after 6 / 1.5. */
static void outgrow_the_segments(Proc *self, void *argument)
{
    Log *log = argument;

    fill_segments(self, log->wal, 3);
    assert_int_equal(log->stats->wal_sync, 3);
    assert_int_equal(log->checkpoint_requests, 0);
    fill_segments(self, log->wal, 1);
    assert_int_equal(log->checkpoint_requests, 1);
    fill_segments(self, log->wal, 3);
    assert_int_equal(log->stats->wal_segments_created, 1);

    wal_begin_checkpoint(self, log->wal);
    wal_finish_checkpoint(self, log->wal);
    int64_t created = log->stats->wal_segments_created;
    fill_segments(self, log->wal, 4);
    assert_int_equal(log->stats->wal_segments_created, created);
}

TEST(segments_are_synced_when_full_trigger_a_checkpoint_and_are_recycled)
{
    Log log;
    init(&log, "13");
    log.rig.settings.max_wal_size = 96;
    run(&log, 1, outgrow_the_segments);
}

static void insert_at_random(Proc *self, void *argument)
{
    Log *log = argument;
    for (int i = 0; i < 300; i++) {
        int bytes = 30 + (int)random_below(&self->task.noise, i % 4 ? 200 : 40000);
        Lsn end = wal_insert(self, log->wal, &(WalRecord){.bytes = bytes});
        if (i % 7 == 0) {
            wal_flush(self, log->wal, end);
            assert_true(end <= log->wal->flushed && log->wal->flushed <= log->wal->written);
        } else if (i % 100 == 1) {
            wal_begin_checkpoint(self, log->wal);
        } else {
            wal_note_async_commit(self, log->wal, end);
        }
    }
}

TEST(inserters_and_flushers_short_of_buffers_and_cpus_never_deadlock)
{
    for (int i = 0; i < 4; i++) {
        Log log;
        Costs *costs = &log.rig.profile.costs;
        init(&log, i / 2 ? "16" : "9.4");
        rig_set_processor_costs(&log.rig);
        costs->wal_copy_byte = 0.2;
        costs->wal_page_prepare = costs->page_write_cached = 1000;
        costs->device_flush = costs->time_slice = costs->wakeup_granularity = 100 * MICROSECOND;
        log.rig.profile.cores = log.rig.profile.threads = 6;
        log.rig.settings.wal_buffers = 4;
        log.rig.exact = i % 2;
        assert_int_equal(run(&log, 16, insert_at_random).wal_records, 16 * 300);
    }
}

static void request_syncs(Proc *self, void *argument)
{
    Log *log = argument;
    SyncQueue *queue = sync_queue_create(self->instance);
    File *files[17];

    for (int i = 0; i < LENGTH_OF(files); i++) {
        files[i] = file_create(log->wal->page_cache, 0);
        file_write(&self->task, files[i], 0, 1);
    }
    for (int i = 0; i < 100; i++)
        sync_queue_request(self, queue, files[0]);
    for (int i = 0; i < LENGTH_OF(files); i++)
        sync_queue_request(self, queue, files[i]);
    assert_int_equal(log->stats->buffers_backend_fsync, 1);
    sync_queue_sync_all(self, queue);
    assert_int_equal(self->task.machine->stats->device_write_bytes, LENGTH_OF(files) * PAGE_BYTES);
}

TEST(backend_syncs_for_itself_only_when_the_queue_is_full_of_distinct_files)
{
    Log log;
    init(&log, "17");
    log.rig.settings.shared_buffers = 16;
    run(&log, 1, request_syncs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_are_padded_and_a_redo_point_brings_images_back),
        cmocka_unit_test(group_commit_serves_half_of_the_clients_with_each_flush),
        cmocka_unit_test(walwriter_flushes_asynchronous_commits_by_time_and_by_amount),
        cmocka_unit_test(inserter_writes_the_oldest_page_when_the_buffers_are_full),
        cmocka_unit_test(segments_are_synced_when_full_trigger_a_checkpoint_and_are_recycled),
        cmocka_unit_test(inserters_and_flushers_short_of_buffers_and_cpus_never_deadlock),
        cmocka_unit_test(backend_syncs_for_itself_only_when_the_queue_is_full_of_distinct_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
