#include "models/locks/lock_manager.h"
#include "tests/support/rig.h"
#include "tests/support/unit.h"

typedef struct Fixture {
    Rig rig;
    LockManager *manager;
    const Stats *stats;
} Fixture;

static void start(Fixture *fixture)
{
    Instance *instance = rig_start(&fixture->rig);
    fixture->manager = lock_manager_create(instance);
    fixture->stats = &instance->stats;
}

/* Runs one process, which gets the fixture. */
static void run_alone(const char *release, RigMain *main)
{
    Fixture fixture;
    rig_init(&fixture.rig, release);
    start(&fixture);
    rig_spawn(&fixture.rig, 0, main, &fixture);
    rig_run(&fixture.rig);
    rig_destroy(&fixture.rig);
}

static LockTag relation(uint32_t number)
{
    return (LockTag){.kind = LOCK_TAG_RELATION, .object = number};
}

static int64_t acquisitions(const Fixture *fixture, WaitEvent kind)
{
    return fixture->stats->lwlocks[kind].acquired[LW_EXCLUSIVE];
}

static bool is_free(Locker *prober, LockTag tag)
{
    bool granted = lock_acquire(prober, tag, ACCESS_EXCLUSIVE_LOCK, false) == LOCK_GRANTED;
    lock_release_all(prober);
    return granted;
}

/* ---- One process with two lockers ---- */

static void try_every_pair(Proc *self, void *argument)
{
    /* The table "Conflicting Lock Modes" of PostgreSQL's manual. */
    static const char *const conflicts[] = {".......X", "......XX", "....XXXX", "...XXXXX",
                                            "..XX.XXX", "..XXXXXX", ".XXXXXXX", "XXXXXXXX"};
    Fixture *fixture = argument;
    Locker *first = locker_create(fixture->manager, self);
    Locker *second = locker_create(fixture->manager, self);

    for (int pair = 0; pair < 64; pair++) {
        LockMode held = ACCESS_SHARE_LOCK + pair / 8;
        LockMode wanted = ACCESS_SHARE_LOCK + pair % 8;
        assert_int_equal(lock_acquire(first, relation(1), held, false), LOCK_GRANTED);
        assert_int_equal(lock_acquire(second, relation(1), wanted, false),
                         conflicts[pair / 8][pair % 8] == 'X' ? LOCK_NOT_AVAILABLE : LOCK_GRANTED);
        lock_release_all(second);
        assert_int_equal(lock_acquire(first, relation(1), wanted, false), LOCK_GRANTED);
        lock_release_all(first);
        assert_true(locker_is_empty(first) && locker_is_empty(second));
        assert_int_equal(lock_request_count(first, relation(1)), 0);
    }
}

TEST(modes_conflict_as_the_manual_says_but_never_with_oneself)
{
    run_alone("17", try_every_pair);
}

static void read_many_relations(Proc *self, void *argument)
{
    Fixture *fixture = argument;
    Locker *locker = locker_create(fixture->manager, self);
    int slots = self->instance->mechanisms.fast_path == FAST_PATH_FIXED ? 16 : 64;

    /* As select-only does: the virtual XID, a table and an index, each taken and released. */
    locker_begin_transaction(locker);
    for (int i = 0; i < 6; i++)
        lock_acquire(locker, relation(i % 2), ACCESS_SHARE_LOCK, true);
    lock_release_all(locker);
    assert_int_equal(acquisitions(fixture, WAIT_LOCK_FAST_PATH), 6);
    assert_int_equal(acquisitions(fixture, WAIT_LOCK_MANAGER), 0);

    /* A strong lock that has come and gone leaves the slots usable. */
    lock_acquire(locker, relation(0), ACCESS_SHARE_LOCK, true);
    assert_true(is_free(locker, relation(0)));
    int64_t before = acquisitions(fixture, WAIT_LOCK_MANAGER);
    lock_acquire(locker, relation(0), ROW_EXCLUSIVE_LOCK, true);
    for (int i = 0; i < 100; i++)
        lock_acquire(locker, relation(i), ACCESS_SHARE_LOCK, true);
    assert_int_equal(acquisitions(fixture, WAIT_LOCK_MANAGER) - before, 100 - slots);
    lock_release_all(locker);
    assert_between(acquisitions(fixture, WAIT_LOCK_MANAGER) - before - (100 - slots), 10, 16);
}

TEST(weak_locks_use_the_table_only_once_the_slots_are_full)
{
    run_alone("17", read_many_relations);
    run_alone("18", read_many_relations);
}

static void use_savepoints(Proc *self, void *argument)
{
    Fixture *fixture = argument;
    Locker *locker = locker_create(fixture->manager, self);
    Locker *prober = locker_create(fixture->manager, self);

    lock_acquire(locker, relation(1), ROW_EXCLUSIVE_LOCK, true);
    locker_begin_subtransaction(locker);
    lock_acquire(locker, relation(2), EXCLUSIVE_LOCK, true);
    locker_end_subtransaction(locker, true);
    locker_begin_subtransaction(locker);
    lock_acquire(locker, relation(1), ROW_EXCLUSIVE_LOCK, true);
    locker_begin_subtransaction(locker);
    lock_acquire(locker, relation(3), ROW_SHARE_LOCK, true);
    locker_end_subtransaction(locker, true);
    assert_false(is_free(prober, relation(3)));
    locker_end_subtransaction(locker, false);
    assert_false(is_free(prober, relation(1)));
    assert_false(is_free(prober, relation(2)));
    assert_true(is_free(prober, relation(3)));

    lock_acquire(locker, relation(2), EXCLUSIVE_LOCK, true);
    lock_release(locker, relation(2), EXCLUSIVE_LOCK);
    assert_false(is_free(prober, relation(2)));
    lock_release(locker, relation(2), EXCLUSIVE_LOCK);
    assert_true(is_free(prober, relation(2)));
    assert_false(is_free(prober, relation(1)));
}

TEST(rolling_back_releases_only_what_the_subtransaction_took)
{
    run_alone("17", use_savepoints);
}

static void prepare_and_finish(Proc *self, void *argument)
{
    Fixture *fixture = argument;
    Locker *locker = locker_create(fixture->manager, self);
    Locker *prepared = locker_create(fixture->manager, NULL);
    LockTag xid = {.kind = LOCK_TAG_TRANSACTION, .object = 1};

    locker_begin_transaction(locker);
    lock_acquire(locker, relation(1), ROW_EXCLUSIVE_LOCK, true);
    lock_acquire(locker, xid, EXCLUSIVE_LOCK, true);
    lock_transfer_all(locker, prepared);
    assert_true(locker_is_empty(locker));
    assert_int_equal(lock_request_count(locker, relation(1)), 1);
    assert_false(is_free(locker, relation(1)) || is_free(locker, xid));
    lock_release_prepared(locker, prepared);
    assert_true(is_free(locker, relation(1)) && is_free(locker, xid) && locker_is_empty(prepared));
}

TEST(prepared_transaction_keeps_its_locks_in_the_table)
{
    run_alone("17", prepare_and_finish);
}

static void hold_thousands(Proc *self, void *argument)
{
    enum { COUNT = 5000 };
    Fixture *fixture = argument;
    Locker *locker = locker_create(fixture->manager, self);
    Locker *prober = locker_create(fixture->manager, self);

    for (int i = 0; i < 2 * COUNT; i++) {
        locker_begin_subtransaction(locker);
        lock_acquire(locker, relation(i % COUNT), ROW_EXCLUSIVE_LOCK, true);
    }
    assert_int_equal(locker_lock_count(locker), COUNT);
    for (int i = 0; i < COUNT + COUNT / 2; i++)
        locker_end_subtransaction(locker, false);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(is_free(prober, relation(i)), i >= COUNT / 2);
}

TEST(thousands_of_locks_are_each_found_again)
{
    run_alone("17", hold_thousands);
}

/* ---- Waiting. Times are in milliseconds, and deadlock_timeout is 1000. ---- */

typedef struct Step {
    int at;
    uint32_t relation;
    LockMode mode;
    int answered_at;
    LockResult result;
} Step;

/* It ends 10 ms after its last lock, or at once as a victim. */
typedef struct Transaction {
    Step steps[2];
    LockManager *manager;
} Transaction;

static void run_transaction(Proc *self, void *argument)
{
    const Transaction *transaction = argument;
    Locker *locker = locker_create(transaction->manager, self);
    LockResult result = LOCK_GRANTED;

    for (int i = 0; i < LENGTH_OF(transaction->steps) && transaction->steps[i].mode; i++) {
        const Step *step = &transaction->steps[i];
        task_sleep_until(&self->task, step->at * MILLISECOND);
        result = lock_acquire(locker, relation(step->relation), step->mode, true);
        assert_int_equal(result, step->result);
        assert_int_equal(proc_now(self), step->answered_at * MILLISECOND);
    }
    if (result == LOCK_GRANTED)
        task_sleep_until(&self->task, proc_now(self) + 10 * MILLISECOND);
    lock_release_all(locker);
}

static void play(Transaction *transactions, int count, int deadlocks)
{
    Fixture fixture;
    rig_init(&fixture.rig, "17");
    start(&fixture);
    for (int i = 0; i < count; i++) {
        transactions[i].manager = fixture.manager;
        rig_spawn(&fixture.rig, 0, run_transaction, &transactions[i]);
    }
    rig_run(&fixture.rig);
    assert_int_equal(fixture.stats->deadlocks, deadlocks);
    rig_destroy(&fixture.rig);
}

#define READ(at, relation, gets)                            \
    {                                                       \
        at, relation, ACCESS_SHARE_LOCK, gets, LOCK_GRANTED \
    }
#define ALTER(at, relation, gets)                               \
    {                                                           \
        at, relation, ACCESS_EXCLUSIVE_LOCK, gets, LOCK_GRANTED \
    }
#define VICTIM(at, relation, fails)                               \
    {                                                             \
        at, relation, ACCESS_EXCLUSIVE_LOCK, fails, LOCK_DEADLOCK \
    }

TEST(lock_is_handed_over_in_queue_order_and_readers_do_not_pass)
{
    Transaction transactions[] = {
        {.steps = {READ(0, 1, 0)}},  {.steps = {ALTER(1, 1, 10)}}, {.steps = {READ(2, 1, 20)}},
        {.steps = {READ(3, 1, 20)}}, {.steps = {ALTER(4, 1, 30)}}, {.steps = {READ(5, 1, 40)}},
    };
    play(transactions, LENGTH_OF(transactions), 0);
}

TEST(holder_goes_ahead_of_those_who_wait_for_it)
{
    Transaction transactions[] = {{.steps = {READ(0, 1, 0), ALTER(5, 1, 5)}},
                                  {.steps = {ALTER(1, 1, 15)}}};
    play(transactions, LENGTH_OF(transactions), 0);
}

TEST(two_upgrades_deadlock_without_waiting_for_the_timeout)
{
    Transaction transactions[] = {{.steps = {READ(0, 1, 0), ALTER(2, 1, 3)}},
                                  {.steps = {READ(1, 1, 1), VICTIM(3, 1, 3)}}};
    play(transactions, LENGTH_OF(transactions), 1);
}

/* The first one's only check, at 1005, comes before the cycle closes. The last is outside it. */
TEST(victim_is_the_first_in_the_cycle_whose_check_finds_it)
{
    Transaction transactions[] = {
        {.steps = {ALTER(0, 1, 0), ALTER(5, 2, 1600)}},
        {.steps = {ALTER(0, 2, 0), VICTIM(600, 3, 1600)}},
        {.steps = {ALTER(0, 3, 0), ALTER(1200, 1, 1610)}},
        {.steps = {READ(300, 2, 1610)}},
    };
    play(transactions, LENGTH_OF(transactions), 1);
}

/* The third waits only for its place behind the second, whose check lets it go ahead. */
TEST(cycle_through_a_queue_is_broken_by_reordering_it)
{
    Transaction transactions[] = {
        {.steps = {READ(0, 1, 0), READ(3, 2, 1011)}},
        {.steps = {ALTER(1, 1, 1021)}},
        {.steps = {ALTER(0, 2, 0), READ(2, 1, 1001)}},
    };
    play(transactions, LENGTH_OF(transactions), 0);
}

typedef struct Queue {
    Fixture fixture;
    int arrived;
    LockMode second_mode; /* of every other waiter */
} Queue;

static void join_long_queue(Proc *self, void *argument)
{
    Queue *queue = argument;
    Locker *locker = locker_create(queue->fixture.manager, self);
    int number = queue->arrived++;

    lock_acquire(locker, relation(1), number % 2 ? ACCESS_EXCLUSIVE_LOCK : queue->second_mode,
                 true);
    if (number == 0)
        task_sleep_until(&self->task, 2 * SECOND);
    lock_release_all(locker);
}

/*
 * Waiter k of n first looks at the holder. It then reaches every waiter j up to itself, each with j
 * edges: to the holder and to those ahead. In all that is n + n (n + 1) (n + 2) / 6 edges.
 */
TEST(deadlock_checks_of_a_long_queue_are_charged_for_every_edge)
{
    const LockMode modes[] = {ACCESS_EXCLUSIVE_LOCK, ACCESS_SHARE_LOCK};
    const int n = 200;

    for (int i = 0; i < LENGTH_OF(modes); i++) {
        Queue queue = {.second_mode = modes[i]};
        rig_init(&queue.fixture.rig, "17");
        queue.fixture.rig.profile.costs.deadlock_edge = 10;
        start(&queue.fixture);
        for (int j = 0; j <= n; j++)
            rig_spawn(&queue.fixture.rig, j * MILLISECOND, join_long_queue, &queue);
        rig_run(&queue.fixture.rig);
        assert_int_equal(
            gauge_total(&queue.fixture.rig.instance->machine->stats->cpu_busy, 2 * SECOND),
            10 * (n + n * (n + 1) * (n + 2) / 6));
        rig_destroy(&queue.fixture.rig);
    }
}

/* ---- At random ---- */

enum { RELATIONS = 4, ROUNDS = 300 };

typedef struct Melee {
    Fixture fixture;
    int readers[RELATIONS], writers[RELATIONS];
    int victims;
} Melee;

static void lock_at_random(Proc *self, void *argument)
{
    Melee *melee = argument;
    Locker *locker = locker_create(melee->fixture.manager, self);
    Random *random = &self->task.noise;

    for (int round = 0; round < ROUNDS; round++) {
        uint32_t first = random_below(random, RELATIONS);
        uint32_t second = random_below(random, RELATIONS);
        bool writes = random_below(random, 5) == 0;
        LockMode mode = writes ? ACCESS_EXCLUSIVE_LOCK : ROW_EXCLUSIVE_LOCK;
        int *mine = writes ? melee->writers : melee->readers;

        LockResult result = lock_acquire(locker, relation(first), ACCESS_SHARE_LOCK, true);
        proc_spend(self, 5000);
        if (result == LOCK_GRANTED &&
            lock_acquire(locker, relation(second), mode, true) == LOCK_GRANTED) {
            assert_int_equal(melee->writers[second] + writes * melee->readers[second], 0);
            mine[second]++;
            proc_delay(self, WAIT_PG_SLEEP, 20 * MICROSECOND);
            mine[second]--;
        } else {
            melee->victims++;
        }
        lock_release_all(locker);
    }
}

TEST(random_transactions_exclude_each_other_and_all_finish)
{
    for (int exact = 0; exact <= 1; exact++) {
        Melee melee = {0};
        Rig *rig = &melee.fixture.rig;
        rig_init(rig, "18");
        rig_set_processor_costs(rig);
        rig->profile.cores = rig->profile.threads = 4;
        rig->profile.costs.lock_local = rig->profile.costs.lock_table = 100;
        rig->settings.deadlock_timeout = 1;
        rig->exact = exact;
        start(&melee.fixture);
        for (int i = 0; i < 12; i++)
            rig_spawn(rig, 0, lock_at_random, &melee);
        rig_run(rig);
        assert_between(melee.victims, 1, 12 * ROUNDS * 0.25);
        assert_int_equal(melee.fixture.stats->deadlocks, melee.victims);
        rig_destroy(rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modes_conflict_as_the_manual_says_but_never_with_oneself),
        cmocka_unit_test(weak_locks_use_the_table_only_once_the_slots_are_full),
        cmocka_unit_test(rolling_back_releases_only_what_the_subtransaction_took),
        cmocka_unit_test(prepared_transaction_keeps_its_locks_in_the_table),
        cmocka_unit_test(thousands_of_locks_are_each_found_again),
        cmocka_unit_test(lock_is_handed_over_in_queue_order_and_readers_do_not_pass),
        cmocka_unit_test(holder_goes_ahead_of_those_who_wait_for_it),
        cmocka_unit_test(two_upgrades_deadlock_without_waiting_for_the_timeout),
        cmocka_unit_test(victim_is_the_first_in_the_cycle_whose_check_finds_it),
        cmocka_unit_test(cycle_through_a_queue_is_broken_by_reordering_it),
        cmocka_unit_test(deadlock_checks_of_a_long_queue_are_charged_for_every_edge),
        cmocka_unit_test(random_transactions_exclude_each_other_and_all_finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
