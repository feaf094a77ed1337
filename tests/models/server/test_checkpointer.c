#include "models/server/checkpointer.h"
#include "tests/support/pool_rig.h"
#include "tests/support/unit.h"

enum { DIRTY_PAGES = 1000 };

/* A checkpoint is due every 100 s, or 4 segments, and its writes should take half of that. */
static Stats run(const char *release, void (*main)(PoolClient *self))
{
    PoolRig rig;
    pool_rig_init(&rig, release, 2 * DIRTY_PAGES);
    rig.rig.settings.checkpoint_timeout = 100;
    rig.rig.settings.checkpoint_segments = 4;
    rig.rig.settings.max_wal_size = 96;
    pool_rig_start(&rig, DIRTY_PAGES);

    BufferPool *pool = rig.pool;
    Transam *transam =
        transam_create(pool->instance, pool->page_cache, pool->wal, pool->sync_queue);
    pool_rig_spawn(&rig, 1, main, checkpointer_start(pool, transam));
    return pool_rig_finish(&rig);
}

static CheckpointPhase dirty_and_start(PoolClient *self, Time age)
{
    pool_client_change(self, 0, DIRTY_PAGES, NULL);
    proc_order(self->proc);
    return checkpointer_start_timer(&self->proc->task.process, self->argument, age, 0);
}

static int64_t written_by(PoolClient *self, int seconds)
{
    task_sleep_until(&self->proc->task, seconds * SECOND);
    return self->rig->stats->buffers_checkpoint;
}

static void watch_timed(PoolClient *self)
{
    const Stats *stats = self->rig->stats;

    dirty_and_start(self, 0);
    Lsn changed = self->proc->last_wal_end;
    assert_int_equal(written_by(self, 99), 0);
    assert_false(wal_needs_image(self->rig->pool->wal, changed));
    assert_within(written_by(self, 110), 200, 0.02);
    assert_true(wal_needs_image(self->rig->pool->wal, changed));
    assert_within(written_by(self, 140), 800, 0.01);
    assert_true(self->proc->task.machine->stats->device_write_bytes <
                10 * PAGE_BYTES + stats->wal_bytes);
    assert_int_equal(written_by(self, 151), DIRTY_PAGES);
    assert_true(self->proc->task.machine->stats->device_write_bytes > DIRTY_PAGES * PAGE_BYTES);

    /* With nothing logged since, the next is counted but does nothing. */
    int64_t records = stats->wal_records;
    written_by(self, 210);
    assert_int_equal(stats->checkpoints_timed, 2);
    assert_int_equal(stats->wal_records, records);
}

TEST(timed_checkpoint_spreads_its_writes_over_the_completion_target_and_then_syncs)
{
    run("9.4", watch_timed);
    run("17", watch_timed);
}

static void log_segments(PoolClient *self, int count)
{
    Wal *wal = self->rig->pool->wal;
    for (int i = 0; i < count * WAL_SEGMENT_BYTES / PAGE_BYTES; i++)
        wal_insert(self->proc, wal, &(WalRecord){.bytes = PAGE_BYTES - 24});
    wal_flush(self->proc, wal, self->proc->last_wal_end);
}

static void watch_requested(PoolClient *self)
{
    dirty_and_start(self, 0);
    log_segments(self, 3);
    assert_int_equal(written_by(self, 1), 0);
    log_segments(self, 1);
    assert_within(written_by(self, 6), 100, 0.03);

    /* A quarter of the WAL to the next checkpoint is half of this one's allowance. Ahead of
     * schedule, it still writes a page after each rest. */
    log_segments(self, 1);
    assert_within(written_by(self, 7), 500 + 10, 0.01);

    /* CHECKPOINT hurries that one, and then waits for one of its own. */
    pool_client_change(self, 0, 10, NULL);
    checkpointer_request_and_wait(self->proc, self->argument);
    assert_between(proc_now(self->proc), 7 * SECOND, 7.1 * SECOND);
}

TEST(wal_starts_and_paces_a_checkpoint_and_a_request_hurries_it)
{
    Stats stats = run("17", watch_requested);
    assert_int_equal(stats.checkpoints_req, 2);
    assert_int_equal(stats.buffers_checkpoint, DIRTY_PAGES + 10);
}

static void watch_aged(PoolClient *self)
{
    CheckpointPhase phase = dirty_and_start(self, 320 * SECOND);
    assert_int_equal(phase.since_redo, 20 * SECOND);
    assert_int_equal(phase.since_clean, 120 * SECOND);
    assert_within(written_by(self, 10), 200, 0.02);
    assert_within(written_by(self, 79), 600, 0.01);
    assert_int_equal(self->rig->stats->checkpoints_timed, 0);
    written_by(self, 81);
    assert_int_equal(self->rig->stats->checkpoints_timed, 1);
}

TEST(aged_run_resumes_the_checkpoint_that_would_be_writing)
{
    run("17", watch_aged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            timed_checkpoint_spreads_its_writes_over_the_completion_target_and_then_syncs),
        cmocka_unit_test(wal_starts_and_paces_a_checkpoint_and_a_request_hurries_it),
        cmocka_unit_test(aged_run_resumes_the_checkpoint_that_would_be_writing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
