/* The expected values are worked by hand from PostgreSQL's rules. */
#include "tests/support/bare_server.h"

#include <string.h>

static Xid commit_an_xid(Xact *xact)
{
    Xid xid = xact_current_xid(xact);
    bare_commit(xact);
    return xid;
}

/* ---- Snapshots and horizons ---- */

static void hold_back_horizon(Proc *self, void *server)
{
    Xact *reader = bare_backend(self, server);
    Xact *writer = bare_backend(self, server);
    Xact *vacuum = bare_backend(self, server);

    xact_mark_vacuum(vacuum);
    snapshot_take(vacuum);
    snapshot_take(reader);
    Xid xid = commit_an_xid(writer);
    snapshot_take(writer);
    assert_true(snapshot_sees_running(reader, xid));
    assert_false(snapshot_sees_running(writer, xid));
    assert_false(xid_is_before_horizon(writer, xid));

    /* The writer does not notice until its own xmin has moved. */
    snapshot_drop(reader);
    assert_false(xid_is_before_horizon(writer, xid));
    commit_an_xid(reader);
    bare_retake_snapshot(writer);
    assert_true(xid_is_before_horizon(writer, xid));
}

TEST(a_snapshot_holds_back_the_horizon_unless_it_is_a_vacuums)
{
    bare_run_alone("13", hold_back_horizon);
    bare_run_alone("14", hold_back_horizon);
}

static void time_second_snapshot(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);

    snapshot_take(xact);
    Time before = proc_now(self);
    bare_retake_snapshot(xact);
    assert_int_equal(proc_now(self) - before, server->expected_ns);
}

TEST(idle_backends_are_scanned_unless_the_snapshot_is_reused)
{
    const Time expected_ns[] = {
        [SNAPSHOT_PGXACT] = 40000, [SNAPSHOT_DENSE] = 10000, [SNAPSHOT_REUSE] = 0};

    for (int form = 0; form < LENGTH_OF(expected_ns); form++) {
        BareServer server;
        Costs *costs = bare_init(&server, "13");
        costs->pgxact_entry = 2;
        costs->dense_entry = 0.5;
        server.rig.mechanisms.snapshot = form;
        server.expected_ns = expected_ns[form];
        bare_start(&server);
        transam_add_idle_backends(server.transam, 19999);
        bare_run(&server, 1, time_second_snapshot);
        rig_destroy(&server.rig);
    }
}

static void read_only_work(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);

    for (int i = 0; i < 20; i++) {
        task_sleep_until(&self->task,
                         i * MILLISECOND + self->task.process.number * 10 * MICROSECOND);
        Time before = proc_now(self);
        bare_retake_snapshot(xact);
        server->expected_ns = proc_now(self) - before;
    }
}

static Time busy_snapshot_ns(int form, int sockets)
{
    BareServer server;
    Costs *costs = bare_init(&server, "13");
    costs->line_transfer = 100;
    costs->line_transfer_remote = 300;
    server.rig.profile.sockets = sockets;
    server.rig.mechanisms.snapshot = form;
    bare_start(&server);
    bare_run(&server, 16, read_only_work);
    rig_destroy(&server.rig);
    return server.expected_ns;
}

TEST(read_only_work_dirties_pgxact_but_not_the_dense_array)
{
    /* Both take the lock's line. PGXACT adds misses on 3 or 4 lines; an xmin is a plain store. */
    assert_int_equal(busy_snapshot_ns(SNAPSHOT_DENSE, 1), 100);
    assert_between(busy_snapshot_ns(SNAPSHOT_PGXACT, 1), 400, 500);
    assert_between(busy_snapshot_ns(SNAPSHOT_PGXACT, 2), 700, 1100);
}

/* ---- Subtransactions ---- */

static void overflow(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *holder = bare_backend(self, server);
    Xact *writer = bare_backend(self, server);
    Xact *reader = bare_backend(self, server);

    assert_accesses(server, SLRU_SUBTRANS, 64, bare_nest(holder, 64));
    assert_int_equal(server->stats->xids, 65);
    Xid nested = bare_nest(writer, 3);
    bare_commit(writer);
    snapshot_take(reader);
    assert_accesses(server, SLRU_SUBTRANS, 0, assert_false(snapshot_sees_running(reader, nested)));

    Xid hidden = bare_nest(holder, 1);
    commit_an_xid(writer);
    bare_retake_snapshot(reader);
    assert_accesses(server, SLRU_SUBTRANS, 4, assert_false(snapshot_sees_running(reader, nested)));
    assert_accesses(server, SLRU_SUBTRANS, 66, assert_true(snapshot_sees_running(reader, hidden)));
    assert_accesses(server, SLRU_SUBTRANS, 66, assert_true(xid_is_in_progress(reader, hidden)));

    /* Its own overflow is nothing to the holder. */
    snapshot_take(holder);
    assert_accesses(server, SLRU_SUBTRANS, 0, snapshot_sees_running(holder, nested));
    bare_commit(holder);
    bare_retake_snapshot(reader);
    assert_accesses(server, SLRU_SUBTRANS, 0, assert_false(snapshot_sees_running(reader, hidden)));
}

TEST(the_65th_subtransaction_sends_snapshots_to_pg_subtrans)
{
    bare_run_alone("17", overflow);
}

static void write_under_savepoints(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);

    xact_savepoint(xact, 7);
    Xid undone = server->xid = bare_nest(xact, 2);
    task_sleep_until(&self->task, 10 * MILLISECOND);
    assert_false(xact_rollback_to_savepoint(xact, 8));
    assert_true(xact_rollback_to_savepoint(xact, 7));
    assert_false(xact_owns(xact, undone));

    Xid kept = server->xid = xact_current_xid(xact);
    task_sleep_until(&self->task, 20 * MILLISECOND);
    assert_true(xact_release_savepoint(xact, 7));
    assert_true(xact_owns(xact, kept));
    task_sleep_until(&self->task, 30 * MILLISECOND);
    bare_commit(xact);
    assert_false(xid_did_commit(xact, undone));
    assert_true(xid_did_commit(xact, kept));
}

static void wait_for_both(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);

    assert_int_equal(xact_wait_for(xact, server->xid, false), LOCK_NOT_AVAILABLE);
    assert_int_equal(xact_wait_for(xact, server->xid, true), LOCK_GRANTED);
    assert_int_equal(proc_now(self), 10 * MILLISECOND);
    task_sleep_until(&self->task, 15 * MILLISECOND);
    assert_int_equal(xact_wait_for(xact, server->xid, true), LOCK_GRANTED);
    assert_int_equal(proc_now(self), 30 * MILLISECOND);
}

TEST(a_rollback_wakes_waiters_but_a_release_passes_them_to_the_parent)
{
    BareServer server;
    bare_init(&server, "14");
    bare_start(&server);
    rig_spawn(&server.rig, MILLISECOND, wait_for_both, &server);
    bare_run(&server, 1, write_under_savepoints);
    rig_destroy(&server.rig);
}

/* ---- Commits ---- */

static void commit_three_ways(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);

    bare_commit(xact);
    assert_int_equal(server->stats->wal_records, 0);

    Xid written = xact_current_xid(xact);
    Lsn lsn = wal_insert(self, server->wal, &(WalRecord){.bytes = 72});
    assert_accesses(server, SLRU_XACT, 1, bare_commit(xact));
    assert_false(wal_needs_flush(server->wal, lsn));
    assert_accesses(server, SLRU_XACT, 1, assert_true(xid_did_commit(xact, written)));
    assert_accesses(server, SLRU_XACT, 0, assert_int_equal(xid_commit_lsn(xact, written), 0));

    Xid unwritten = commit_an_xid(xact);
    assert_true(wal_needs_flush(server->wal, xid_commit_lsn(xact, unwritten)));
}

TEST(only_a_transaction_that_wrote_wal_waits_for_a_flush)
{
    bare_run_alone("14", commit_three_ways);
}

static void commit_across_pages(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);

    assert_int_equal(transam_skip_xids(server->transam, 100 * 32768 - 5), 3);
    assert_true(xid_did_commit(xact, 3));
    assert_int_equal(server->stats->slru[SLRU_XACT].blks_read, 1);

    Xid last = bare_nest(xact, 2);
    assert_int_equal(last, 100 * 32768);
    assert_int_equal(server->stats->slru[SLRU_XACT].blks_zeroed, 1);
    assert_int_equal(server->stats->slru[SLRU_SUBTRANS].blks_zeroed, 1);
    assert_accesses(server, SLRU_XACT, 3, bare_commit(xact));
    assert_true(xid_peek_committed(server->transam, last));
}

TEST(a_commit_that_spans_pages_visits_the_later_one_twice)
{
    bare_run_alone("14", commit_across_pages);
}

static void assign_two_xids(Proc *self, void *server)
{
    bare_nest(bare_backend(self, server), 1);
}

TEST(running_out_of_xids_ends_the_run)
{
    BareServer server;
    bare_init(&server, "14");
    bare_start(&server);
    transam_skip_xids(server.transam, WRAPAROUND_STOP_AGE - 2);
    rig_spawn(&server.rig, 0, assign_two_xids, &server);
    engine_run(server.rig.instance->machine->engine);
    assert_int_equal(server.stats->xids, 1);
    assert_non_null(strstr(server.rig.error.message, "transaction IDs"));
    rig_destroy(&server.rig);
}

static void commit_together(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);
    Xid xid = xact_current_xid(xact);

    task_sleep_until(&self->task, MILLISECOND);
    bare_commit(xact);
    assert_true(xid_peek_committed(server->transam, xid));
    assert_false(xid_peek_running(server->transam, xid));
}

TEST(a_leader_sets_the_status_of_all_who_found_the_lock_taken)
{
    for (int grouped = 0; grouped <= 1; grouped++) {
        BareServer server;
        bare_init(&server, grouped ? "11" : "10")->slru_access = 1000;
        bare_start(&server);
        bare_run(&server, 8, commit_together);
        assert_int_equal(server.stats->lwlocks[WAIT_XACT_SLRU].acquired[LW_EXCLUSIVE],
                         grouped ? 2 : 8);
        assert_int_equal(slru_accesses(&server, SLRU_XACT), 8);
        rig_destroy(&server.rig);
    }
}

static void scan_during_commits(Proc *self, void *server)
{
    Xact *xact = bare_backend(self, server);
    task_sleep_until(&self->task, MILLISECOND - 1);
    snapshot_take(xact);
}

TEST(a_leader_clears_the_xids_of_all_who_found_the_lock_taken)
{
    for (int grouped = 0; grouped <= 1; grouped++) {
        BareServer server;
        bare_init(&server, grouped ? "9.6" : "9.5")->pgxact_entry = 10;
        bare_start(&server);
        rig_spawn(&server.rig, 0, scan_during_commits, &server);
        bare_run(&server, 8, commit_together);
        /* Nine of them are for connecting. */
        assert_int_equal(server.stats->lwlocks[WAIT_PROC_ARRAY].acquired[LW_EXCLUSIVE],
                         9 + (grouped ? 1 : 8));
        rig_destroy(&server.rig);
    }
}

static void two_phases(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *first = bare_backend(self, server);
    Xact *second = bare_backend(self, server);

    Xid kept = bare_nest(first, 1);
    assert_int_equal(bare_prepare(first, 1), PREPARE_DONE);
    assert_int_equal(bare_prepare(first, 1), PREPARE_NAME_IN_USE);
    Xid undone = xact_current_xid(first);
    assert_int_equal(bare_prepare(first, 2), PREPARE_DONE);
    assert_int_equal(bare_prepare(first, 3), PREPARE_NO_SLOT);
    assert_int_equal(server->stats->wal_write, 2);

    snapshot_take(first);
    assert_true(snapshot_sees_running(first, kept));
    assert_int_equal(xact_wait_for(first, kept, false), LOCK_NOT_AVAILABLE);
    assert_true(xact_finish_prepared(second, 1, true));
    assert_false(xact_finish_prepared(second, 1, true));
    assert_int_equal(xact_wait_for(first, kept, false), LOCK_GRANTED);

    wal_begin_checkpoint(self, server->wal);
    transam_checkpoint(self, server->transam);
    assert_true(xact_finish_prepared(second, 2, false));
    assert_int_equal(server->stats->wal_write, 4);
    assert_true(xid_did_commit(first, kept));
    assert_false(xid_did_commit(first, undone) || xid_is_in_progress(first, undone));
}

TEST(a_prepared_transaction_runs_on_and_keeps_its_locks)
{
    bare_run_alone("9.5", two_phases);
    bare_run_alone("14", two_phases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_holds_back_the_horizon_unless_it_is_a_vacuums),
        cmocka_unit_test(idle_backends_are_scanned_unless_the_snapshot_is_reused),
        cmocka_unit_test(read_only_work_dirties_pgxact_but_not_the_dense_array),
        cmocka_unit_test(the_65th_subtransaction_sends_snapshots_to_pg_subtrans),
        cmocka_unit_test(a_rollback_wakes_waiters_but_a_release_passes_them_to_the_parent),
        cmocka_unit_test(only_a_transaction_that_wrote_wal_waits_for_a_flush),
        cmocka_unit_test(a_commit_that_spans_pages_visits_the_later_one_twice),
        cmocka_unit_test(running_out_of_xids_ends_the_run),
        cmocka_unit_test(a_leader_sets_the_status_of_all_who_found_the_lock_taken),
        cmocka_unit_test(a_leader_clears_the_xids_of_all_who_found_the_lock_taken),
        cmocka_unit_test(a_prepared_transaction_runs_on_and_keeps_its_locks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
