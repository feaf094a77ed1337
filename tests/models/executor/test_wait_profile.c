/* Hand-made chains of waits, each of which lasts for the whole run. */
#include "models/locks/lock_manager.h"
#include "models/observe/wait_profile.h"
#include "tests/support/rig.h"
#include "tests/support/unit.h"

#define LENGTH (100 * MILLISECOND)

typedef struct Fixture {
    Rig rig;
    LockManager *manager;
    LWLock outer, inner;
    Condition done;
    const WaitProfile *profile;
} Fixture;

static int only_group(const Proc *backend)
{
    (void)backend;
    return 0;
}

/* The processes start in this order, a microsecond apart. */
static void run(Fixture *fixture, RigMain *const *mains)
{
    *fixture = (Fixture){0};
    rig_init(&fixture->rig, "17");
    Instance *instance = rig_start(&fixture->rig);
    fixture->manager = lock_manager_create(instance);
    lwlock_init(&fixture->outer, WAIT_PROC_ARRAY);
    lwlock_init(&fixture->inner, WAIT_WAL_WRITE_LOCK);
    for (int i = 0; mains[i]; i++)
        rig_spawn(&fixture->rig, i * MICROSECOND, mains[i], fixture);
    fixture->profile = wait_profile_start(instance, 0, 1, only_group);
    rig_run(&fixture->rig);
}

static void sync_under_inner(Proc *self, void *argument)
{
    Fixture *fixture = argument;
    lwlock_acquire(self, &fixture->inner, LW_EXCLUSIVE);
    proc_delay(self, WAIT_WAL_SYNC, LENGTH);
    lwlock_release(self, &fixture->inner);
}

static void share_outer_and_want_inner(Proc *self, void *argument)
{
    Fixture *fixture = argument;
    lwlock_acquire(self, &fixture->outer, LW_SHARED);
    lwlock_acquire(self, &fixture->inner, LW_EXCLUSIVE);
    lwlock_release(self, &fixture->outer);
    lwlock_release(self, &fixture->inner);
}

static void share_outer_briefly(Proc *self, void *argument)
{
    Fixture *fixture = argument;
    lwlock_acquire(self, &fixture->outer, LW_SHARED);
    lwlock_release(self, &fixture->outer);
}

static void lead_into_outer(Proc *self, void *argument)
{
    Fixture *fixture = argument;
    proc_set_active(self, true);
    fixture->done.owner = self;
    lwlock_acquire(self, &fixture->outer, LW_EXCLUSIVE);
    lwlock_release(self, &fixture->outer);
    condition_broadcast(self, &fixture->done);
}

static void follow_leader(Proc *self, void *argument)
{
    Fixture *fixture = argument;
    proc_set_active(self, true);
    condition_sleep(self, &fixture->done, WAIT_BUFFER_IO);
}

TEST(wait_is_followed_through_a_leader_and_a_shared_holder_to_the_device)
{
    Fixture fixture;
    run(&fixture, (RigMain *const[]){sync_under_inner, share_outer_and_want_inner,
                                     share_outer_briefly, lead_into_outer, follow_leader, NULL});

    assert_between(wait_profile_part(fixture.profile, WAIT_PROC_ARRAY, WAIT_WAL_SYNC), 1, 1);
    assert_between(wait_profile_part(fixture.profile, WAIT_BUFFER_IO, WAIT_WAL_SYNC), 1, 1);
    assert_between(wait_profile_part(fixture.profile, WAIT_BUFFER_IO, WAIT_BUFFER_IO), 0, 0);
    rig_destroy(&fixture.rig);
}

static void lock_table(Proc *self, Fixture *fixture, LockMode mode, WaitEvent then)
{
    Locker *locker = locker_create(fixture->manager, self);
    proc_set_active(self, true);
    lock_acquire(locker, (LockTag){LOCK_TAG_RELATION, .object = 1}, mode, true);
    if (then != NOT_WAITING)
        proc_delay(self, then, LENGTH);
    lock_release_all(locker);
}

static void read_table(Proc *self, void *argument)
{
    lock_table(self, argument, ACCESS_SHARE_LOCK, WAIT_DATA_FILE_READ);
}

static void write_table(Proc *self, void *argument)
{
    lock_table(self, argument, ROW_EXCLUSIVE_LOCK, WAIT_PG_SLEEP);
}

static void index_table(Proc *self, void *argument)
{
    lock_table(self, argument, SHARE_LOCK, NOT_WAITING);
}

TEST(heavyweight_lock_keeps_the_blame_and_only_a_conflicting_holder_counts)
{
    Fixture fixture;
    run(&fixture, (RigMain *const[]){read_table, write_table, index_table, NULL});

    Leader doing = tally_leader(&fixture.profile->blame[WAIT_LOCK_RELATION].doing, 0);
    assert_int_equal(doing.key.whole, WAIT_PG_SLEEP);
    assert_between(doing.share, 0.99, 1.01);
    assert_between(wait_profile_part(fixture.profile, WAIT_LOCK_RELATION, WAIT_LOCK_RELATION), 1,
                   1);
    assert_between(wait_profile_queueing(fixture.profile, WAIT_LOCK_RELATION), 0.98, 1.01);
    rig_destroy(&fixture.rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wait_is_followed_through_a_leader_and_a_shared_holder_to_the_device),
        cmocka_unit_test(heavyweight_lock_keeps_the_blame_and_only_a_conflicting_holder_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
