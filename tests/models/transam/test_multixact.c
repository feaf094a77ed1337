/* The expected values are worked by hand from PostgreSQL's rules. */
#include "tests/support/bare_server.h"

enum { MAX_XIDS = 1 << 14, RANDOM_BACKENDS = 12 };

static MultiXactMember sharer(Xact *xact)
{
    multixact_note_row_lock(xact);
    return (MultiXactMember){xact_current_xid(xact), ROW_LOCK_KEY_SHARE, false};
}

/* A real server made 4 multixacts of 14 members for this, with 7 hits in each SLRU. */
static void five_share_100_rows(Proc *self, void *argument)
{
    BareServer *server = argument;
    MultiXactMember first = sharer(bare_backend(self, server));
    MultiXactId multi = 0;

    for (int i = 1; i < 5; i++) {
        Xact *xact = bare_backend(self, server);
        MultiXactId old = multi;
        for (int row = 0; row < 100; row++)
            multi = old ? multixact_expand(xact, old, sharer(xact))
                        : multixact_create(xact, first, sharer(xact));
    }
    assert_int_equal(server->stats->multixacts, 4);
    assert_int_equal(server->stats->multixact_members, 14);
    assert_int_equal(slru_accesses(server, SLRU_MULTIXACT_OFFSET), 7);
    assert_int_equal(slru_accesses(server, SLRU_MULTIXACT_MEMBER), 7);
}

TEST(the_local_cache_makes_one_multixact_serve_many_rows)
{
    bare_run_alone("14", five_share_100_rows);
    bare_run_alone("17", five_share_100_rows);
}

static int count_after_joining(Xact *xact, MultiXactId multi)
{
    return multixact_members(xact, multixact_expand(xact, multi, sharer(xact)), false).count;
}

static void outlive_members(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *one = bare_backend(self, server);
    Xact *other = bare_backend(self, server);
    Xact *late = bare_backend(self, server);
    MultiXactMember updater = {sharer(other).xid, ROW_LOCK_NO_KEY_UPDATE, true};
    MultiXactId locked = multixact_create(other, sharer(one), sharer(other));
    MultiXactId updated = multixact_create(other, sharer(one), updater);

    bare_commit(other);
    assert_accesses(server, SLRU_MULTIXACT_MEMBER, 1,
                    assert_true(multixact_is_running(late, locked, true)));
    /* The other's lock goes, but its committed update stays. */
    assert_int_equal(count_after_joining(late, locked), 2);
    assert_int_equal(count_after_joining(late, updated), 3);
    bare_commit(late);
    bare_commit(one);

    assert_accesses(server, SLRU_MULTIXACT_MEMBER, 0,
                    assert_false(multixact_is_running(late, locked, true)));
    MultiXactMembers members;
    assert_accesses(server, SLRU_MULTIXACT_MEMBER, 1,
                    members = multixact_members(late, updated, false));
    assert_int_equal(members.items[0].xid, updater.xid);
}

TEST(an_old_multixact_is_read_only_for_its_updater)
{
    bare_run_alone("14", outlive_members);
}

static void create_twice(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);
    MultiXactMember first = sharer(bare_backend(self, server));

    server->multi = multixact_create(xact, first, sharer(xact));
    xact_savepoint(xact, 1);
    MultiXactMember second = sharer(xact);
    task_sleep_until(&self->task, 10 * MILLISECOND);
    multixact_create(xact, first, second);
}

static void read_in_the_gap(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);

    assert_int_equal(multixact_members(xact, server->multi, true).count, 2);
    assert_int_equal(proc_now(self), server->expected_ns);
}

TEST(a_reader_waits_for_the_next_multixacts_offset)
{
    for (int polls = 0; polls <= 1; polls++) {
        BareServer server;
        bare_init(&server, polls ? "16" : "17")->wal_record = 100 * MICROSECOND;
        server.expected_ns = (polls ? 11050 : 10100) * MICROSECOND;
        bare_start(&server);
        rig_spawn(&server.rig, 10050 * MICROSECOND, read_in_the_gap, &server);
        bare_run(&server, 1, create_twice);
        rig_destroy(&server.rig);
    }
}

/* ---- With everything else at once ---- */

/* Whatever happens later, a snapshot gives the answers of a copy of the running XIDs. */
static void check_snapshot(Proc *self, BareServer *server, Xact *xact, Random *random)
{
    enum { SAMPLES = 15, STRIDE = 7 };
    const Transam *transam = server->transam;
    bool running[SAMPLES], committed[SAMPLES];
    Xid first = (Xid)larger((int64_t)transam_next_xid(transam) - SAMPLES * STRIDE, 3);

    for (Xid i = 0, xid = first; i < SAMPLES; i++, xid += STRIDE)
        committed[i] = xid_peek_committed(transam, xid) && !xid_peek_running(transam, xid);
    bare_retake_snapshot(xact);
    for (Xid i = 0, xid = first; i < SAMPLES; i++, xid += STRIDE)
        running[i] = xid_peek_running(transam, xid) && !xact_owns(xact, xid);

    task_sleep_until(&self->task, proc_now(self) + (Time)random_below(random, 50 * MICROSECOND));
    for (Xid i = 0, xid = first; i < SAMPLES; i++, xid += STRIDE) {
        if (running[i] || committed[i])
            assert_int_equal(snapshot_sees_running(xact, xid), running[i]);
        if (running[i])
            assert_false(xid_is_before_horizon(xact, xid));
    }
}

static void join_multixact(BareServer *server, Xact *xact)
{
    MultiXactMember member = sharer(xact);
    MultiXactMember twin = {member.xid, ROW_LOCK_SHARE, false};
    MultiXactId multi = server->multi;

    multi = multi && multixact_is_running(xact, multi, true) ? multixact_expand(xact, multi, member)
                                                             : multixact_create(xact, member, twin);
    assert_true(multixact_is_running(xact, multi, true));
    server->multi = multi;
}

static void act_at_random(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);
    int number = self->task.process.number;
    Random random = random_stream(1, 0, number);

    while (transam_next_xid(server->transam) < MAX_XIDS) {
        uint64_t choice = random_below(&random, 100);
        if (choice < 25) {
            check_snapshot(self, server, xact, &random);
        } else if (choice < 45) {
            bare_nest(xact, choice == 25 ? 70 : (int)(choice % 3));
        } else if (choice < 55) {
            (choice % 2 ? xact_rollback_to_savepoint : xact_release_savepoint)(xact, 0);
        } else if (choice < 75) {
            join_multixact(server, xact);
        } else if (choice < 80) {
            if (bare_prepare(xact, number) == PREPARE_DONE)
                assert_true(xact_finish_prepared(xact, number, choice % 2));
        } else if (choice < 85) {
            xact_abort(xact);
            xact_begin(xact);
        } else {
            bare_commit(xact);
        }
        assert_int_equal(self->lwlocks_held, 0);
    }
    bare_commit(xact);
}

TEST(snapshots_and_multixacts_stay_true_under_random_concurrent_work)
{
    const char *names[] = {"9.4", "13", "17"};

    for (int i = 0; i < LENGTH_OF(names); i++) {
        BareServer server;
        Costs *costs = bare_init(&server, names[i]);
        costs->line_transfer = costs->slru_access = costs->wal_record = costs->lock_table = 50;
        costs->page_read_cached = costs->page_write_cached = costs->wakeup_latency = 3000;
        server.rig.exact = false;
        server.rig.mechanisms.subtransaction_pages = server.rig.mechanisms.multixact_member_pages =
            4;
        bare_start(&server);
        bare_run(&server, RANDOM_BACKENDS, act_at_random);
        assert_int_equal(transam_open_transactions(server.transam), 0);
        assert_true(server.stats->slru[SLRU_SUBTRANS].blks_written > 0);
        rig_destroy(&server.rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_local_cache_makes_one_multixact_serve_many_rows),
        cmocka_unit_test(an_old_multixact_is_read_only_for_its_updater),
        cmocka_unit_test(a_reader_waits_for_the_next_multixacts_offset),
        cmocka_unit_test(snapshots_and_multixacts_stay_true_under_random_concurrent_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
