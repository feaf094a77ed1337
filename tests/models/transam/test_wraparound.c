/* The limits on XIDs, multixacts and members, and the truncation of SLRUs: hand-worked cases. */
#include "models/transam/subtrans.h"
#include "models/transam/transam_state.h"
#include "tests/support/bare_server.h"

#include <string.h>

static void count_signal(Proc *self, void *count)
{
    (void)self;
    ++*(int *)count;
}

static void pass_two_billion(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);

    transam_skip_xids(server->transam, INT32_MAX - 5000);
    wraparound_assume(server->transam, (IdPair){INT32_MAX - 10000, 1});
    xact_pass_xids(xact, 10000);
    Xid last = bare_nest(xact, 2);
    Xid top = xact_top_xid(xact);

    assert_int_equal(top, INT32_MAX + 5003LL);
    snapshot_take(xact);
    assert_int_equal(subtrans_topmost(xact, last), top);
    assert_true(xid_did_commit(xact, top - 1));
    assert_false(xid_did_commit(xact, last));
    bare_commit(xact);
    assert_true(xid_did_commit(xact, last));
}

TEST(xids_go_on_past_two_billion_once_the_oldest_has_moved)
{
    bare_run_alone("17", pass_two_billion);
}

static void pass_the_max_age(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);
    int signals = 0;

    self->instance->settings.autovacuum_freeze_max_age = 100000;
    wraparound_set_signal(server->transam, count_signal, &signals);
    xact_pass_xids(xact, 131000);
    assert_int_equal(signals, 0);
    xact_pass_xids(xact, 70000);
    assert_int_equal(signals, 2);
}

TEST(autovacuum_is_called_at_each_65536th_xid_past_the_max_age)
{
    bare_run_alone("17", pass_the_max_age);
}

/* Stands for members that the multixacts so far have taken. */
static void set_next_offset(BareServer *server, int64_t offset)
{
    server->transam->multixacts.log.next_offset = offset;
    slru_skip_to(&server->transam->multixacts.members, multixact_member_page(offset));
}

static void use_up_members(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);
    int signals = 0;

    self->instance->settings.autovacuum_multixact_freeze_max_age = 400000000;
    wraparound_set_signal(server->transam, count_signal, &signals);
    multixact_pass(xact, 10000, 60000);
    assert_int_equal(wraparound_multixact_max_age(server->transam), 400000000);
    assert_int_equal(signals, 0);

    /* Half way from 2^31 to three quarters of 2^32, half of the multixacts must go. */
    set_next_offset(server, (int64_t)5 << 29);
    assert_between(wraparound_multixact_max_age(server->transam), 4999, 5000);
    multixact_pass(xact, 10000, 32 * 1636);
    assert_int_equal(signals, 1);

    /* After a vacuum the offsets may pass 2^32. */
    wraparound_truncate(self, server->transam, wraparound_next_ids(server->transam));
    multixact_pass(xact, 3000, 6000);
    wraparound_truncate(self, server->transam, wraparound_next_ids(server->transam));
    set_next_offset(server, UINT32_MAX);
    multixact_pass(xact, 10, 20);
    assert_int_equal(wraparound_multixact_max_age(server->transam), 400000000);

    set_next_offset(server, (int64_t)14 << 29);
    multixact_pass(xact, 1, 2);
}

TEST(members_shorten_the_max_age_and_run_out_only_if_nothing_is_truncated)
{
    BareServer server;
    bare_init(&server, "17");
    bare_start(&server);
    rig_spawn(&server.rig, 0, use_up_members, &server);
    engine_run(server.rig.instance->machine->engine);
    assert_int_equal(server.stats->multixacts, 23010);
    assert_non_null(strstr(server.rig.error.message, "multixact members"));
    rig_destroy(&server.rig);
}

static void truncate_subtrans(Proc *self, void *argument)
{
    BareServer *server = argument;
    Xact *xact = bare_backend(self, server);
    Slru *slru = transam_slru(server->transam, SLRU_SUBTRANS);
    const SlruCounts *counts = &server->stats->slru[SLRU_SUBTRANS];

    xact_pass_xids(xact, 5 * SUBTRANS_XIDS_PER_PAGE);
    xact_current_xid(bare_backend(self, server));
    xact_pass_xids(xact, 3 * SUBTRANS_XIDS_PER_PAGE);
    transam_checkpoint(self, server->transam);
    transam_finish_checkpoint(self, server->transam);

    /* Pages 5 to 8 stay for the open transaction, and page 9 takes the slot that page 0 had. */
    xact_pass_xids(xact, SUBTRANS_XIDS_PER_PAGE);
    assert_int_equal(slru->slots[0].page, 9);
    slru_consult(self, slru, 5);
    assert_int_equal(counts->blks_read, 0);
    slru_consult(self, slru, 4);
    assert_int_equal(counts->blks_read, 1);
}

TEST(a_checkpoint_empties_the_slots_of_pg_subtrans_before_the_oldest_transaction)
{
    bare_run_alone("14", truncate_subtrans);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(xids_go_on_past_two_billion_once_the_oldest_has_moved),
        cmocka_unit_test(autovacuum_is_called_at_each_65536th_xid_past_the_max_age),
        cmocka_unit_test(members_shorten_the_max_age_and_run_out_only_if_nothing_is_truncated),
        cmocka_unit_test(
            a_checkpoint_empties_the_slots_of_pg_subtrans_before_the_oldest_transaction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
