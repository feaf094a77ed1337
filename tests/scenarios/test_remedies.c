/* The verdict must name the cause behind the waits, and its remedy must raise throughput. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#define MAIN "workload.main."
#define COST "machine.costs."
#define PGBENCH(script)                                                                 \
    "{database: {scale: 1}, run: {duration: 100ms}, workload: [{name: main, protocol: " \
    "prepared, clients: 8, threads: 4, scripts: [" script "]}]}"
#define SQL(text) PGBENCH("{sql: \"" text "\"}")
#define READS PGBENCH("{builtin: select-only}")
#define HOT "UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1;\\n"
#define LOAD SQL("INSERT INTO t SELECT g, 'x' FROM generate_series(1, 50) g;")
#define TABLE(kind) "database.setup=CREATE " kind " TABLE t (v int, pad char(1000))"
#define ASYNC "synchronous_commit=off"

typedef struct Remedy {
    const char *advice, *override;
} Remedy;

/* The remedies must come before any lesser cause, and each must gain a fifth. */
static void check(const char *const *words, const char *const *findings, const Remedy *remedies)
{
    Outcome *outcome = scenario_simulate(words);
    double tps = metrics_value(&outcome->metrics, "tps");
    g_autoptr(GString) advice = g_string_new("");
    const char *verdict = NULL;

    for (int i = 0; i < outcome->diagnosis.count; i++) {
        const char *sentence = outcome->diagnosis.items[i];
        if (g_str_has_prefix(sentence, "Throughput is limited"))
            verdict = sentence;
        else if (g_str_has_prefix(sentence, "Backends also"))
            break;
        else
            g_string_append(advice, sentence);
    }
    assert_non_null(verdict);
    for (; *findings; findings++)
        assert_contains(verdict, *findings);

    for (const Remedy *remedy = remedies; remedy->advice; remedy++) {
        g_autoptr(GPtrArray) changed = g_ptr_array_new();
        assert_contains(advice->str, remedy->advice);
        for (const char *const *word = words; *word; word++)
            g_ptr_array_add(changed, (char *)*word);
        g_ptr_array_add(changed, (char *)remedy->override);
        g_ptr_array_add(changed, NULL);

        Outcome *better = scenario_simulate((const char *const *)changed->pdata);
        double gain = metrics_value(&better->metrics, "tps") / tps;
        if (!(gain > 1.2))
            fail_msg("%s multiplies tps by only %.2f", remedy->override, gain);
        outcome_destroy(better);
    }
    outcome_destroy(outcome);
}

#define RUN OVERRIDES
#define NAMES OVERRIDES
#define HELPED_BY(...) ((const Remedy[]){__VA_ARGS__, {0}})

/* At each commit all the waiters wake, and queue for the lock manager's partition. */
TEST(hot_row_is_named_though_most_of_its_waiters_are_at_the_lock_manager)
{
    check(RUN(SQL(HOT), MAIN "clients=64", MAIN "threads=8"),
          NAMES("by row locks", "shows as LWLock:LockManager", "bid = 1", "is in IO:WalSync"),
          HELPED_BY({"device_flush", COST "device_flush=50us"}, {"synchronous_commit", ASYNC}));
}

TEST(hot_row_without_fsync_is_slowed_by_its_own_waiters)
{
    check(RUN(SQL(HOT), MAIN "clients=64", MAIN "threads=8", ASYNC), NAMES("by row locks"),
          HELPED_BY({"fewer clients", MAIN "clients=8"},
                    {"more rows", MAIN "scripts=[sql: 'UPDATE pgbench_accounts SET abalance = 1 "
                                       "WHERE aid = 1 + 100 * :client_id']"}));
}

TEST(lock_is_relieved_by_what_relieves_its_holder)
{
    check(RUN(SQL("BEGIN;\\n" HOT "\\\\sleep :nap ms\\nEND;"), MAIN "variables.nap=2",
              MAIN "clients=2", MAIN "threads=2"),
          NAMES("by row locks", "idle in its transaction"),
          HELPED_BY({"a shorter sleep", MAIN "variables.nap=1"}));
    check(RUN(SQL("\\\\set a random(1, 10000000)\\nBEGIN;\\n" HOT
                  "SELECT abalance FROM pgbench_accounts WHERE aid = :a;\\nEND;"),
              "database.scale=100", "machine.memory=512MB", COST "device_read_latency=2ms"),
          NAMES("by row locks", "is in IO:DataFileRead"),
          HELPED_BY({"device_read_latency", COST "device_read_latency=500us"}));
    check(RUN(SQL("BEGIN;\\nLOCK TABLE pgbench_branches;\\n" HOT "END;")),
          NAMES("by a table's lock", "is in IO:WalSync"), HELPED_BY({"synchronous_commit", ASYNC}));
    check(RUN(SQL("\\\\set a random(1, 3)\\n\\\\set b random(1, 3)\\nBEGIN;\\n"
                  "UPDATE pgbench_tellers SET tbalance = 1 WHERE tid = :a;\\n"
                  "UPDATE pgbench_tellers SET tbalance = 1 WHERE tid = :b;\\nEND;"),
              "run.duration=5s"),
          NAMES("by row locks", "in a deadlock"),
          HELPED_BY({"deadlock_timeout", "deadlock_timeout=50ms"}));
}

/* The row serves 500 a second, and 60 clients that think for 90 ms ask for over 600. */
TEST(saturated_row_is_named_though_clients_mostly_think)
{
    const char *scenario = SQL("\\\\set t random(0, 180)\\n\\\\sleep :t ms\\n" HOT);

    check(RUN(scenario, MAIN "clients=60", "run.duration=2s", COST "device_flush=2ms"),
          NAMES("by row locks"), HELPED_BY({"device_flush", COST "device_flush=100us"}));
    check(RUN(scenario, MAIN "clients=20", "run.duration=2s", COST "device_flush=2ms"),
          NAMES("\\sleep"), HELPED_BY({"More clients", MAIN "clients=40"}));
}

TEST(waits_to_insert_wal_are_traced_to_the_device_or_the_buffers)
{
    check(RUN(LOAD, TABLE(""), ASYNC, MAIN "clients=32", "run.duration=1s",
              COST "device_write_rate=50MB/s"),
          NAMES("by flushing WAL", "shows as LWLock:WALInsert"),
          HELPED_BY({"device_write_rate", COST "device_write_rate=100MB/s"}));
    check(RUN(PGBENCH("{builtin: simple-update}"), "database.scale=10", "run.age=0",
              MAIN "clients=16", "wal_buffers=32kB"),
          NAMES("by flushing WAL", "shows as LWLock:WALInsert"),
          HELPED_BY({"larger wal_buffers", "wal_buffers=16MB"}));
    check(RUN(PGBENCH("{builtin: simple-update}"), "commit_delay=5000", "commit_siblings=0"),
          NAMES("by flushing WAL"), HELPED_BY({"shorter commit_delay", "commit_delay=1000"}));
}

TEST(slow_reads_are_told_from_narrow_ones)
{
    check(RUN(READS, "database.scale=200", "machine.memory=512MB"), NAMES("by reading pages"),
          HELPED_BY({"device_read_latency", COST "device_read_latency=20us"},
                    {"enough memory", "machine.memory=8GB"}));
    check(RUN(READS, "database.scale=200", "machine.memory=512MB", COST "device_read_rate=50MB/s"),
          NAMES("by reading pages", "limit of its bandwidth"),
          HELPED_BY({"device_read_rate", COST "device_read_rate=100MB/s"}));
}

TEST(device_that_lacks_iops_is_told_from_one_that_lacks_bandwidth)
{
    check(RUN(READS, "database.scale=200", "machine.memory=512MB", COST "device_iops=3000"),
          NAMES("by reading pages", "limit of its IOPS"),
          HELPED_BY({"the storage's iops", COST "device_iops=6000"}));
    check(RUN(READS, "database.scale=200", "machine.memory=512MB", COST "device_queue_depth=2"),
          NAMES("by reading pages", "limit of its IOPS"),
          HELPED_BY({"device_queue_depth", COST "device_queue_depth=8"}));
    check(
        RUN(PGBENCH("{builtin: simple-update}"), COST "device_iops=500"),
        NAMES("by flushing WAL", "limit of its IOPS"),
        HELPED_BY({"the storage's iops", COST "device_iops=1000"}, {"synchronous_commit", ASYNC}));
}

/* Each query reads 100 scattered pages, nearly all from the device. */
TEST(scattered_scans_lack_workers_or_look_ahead_too_little)
{
    const char *scenario =
        "{database: {setup: 'CREATE TABLE t (k int, pad char(900)); "
        "INSERT INTO t SELECT g % 10007, ''x'' FROM generate_series(1, 1000000) g; CREATE INDEX ON "
        "t (k)'}, "
        "postgres: {settings: {shared_buffers: 32MB, max_connections: 5}}, "
        "machine: {base: default, memory: 64MB}, run: {start: cold, duration: 200ms}, "
        "workload: [{name: main, clients: 2, scripts: [sql: \"\\\\set k random(0, 10006)\\n"
        "SELECT max(pad) FROM t WHERE k = :k\"]}]}";

    check(RUN(scenario), NAMES("by reading pages (IO:AioIoCompletion)", "too few I/O workers"),
          HELPED_BY({"More io_workers", "io_workers=8"}, {"io_uring", "io_method=io_uring"}));
    check(RUN(scenario, COST "device_iops=5000"), NAMES("limit of its IOPS"),
          HELPED_BY({"the storage's iops", COST "device_iops=10000"}));
    check(RUN(scenario, "postgres.version=17"), NAMES("by reading pages (IO:DataFileRead)"),
          HELPED_BY({"effective_io_concurrency", "effective_io_concurrency=8"}));
}

TEST(locks_whose_holders_wait_for_nothing_are_named_themselves)
{
    check(RUN(LOAD, TABLE("UNLOGGED"), "postgres.version=9.5", "run.duration=30ms"),
          NAMES("by extending a table"),
          HELPED_BY({"`extension`", "postgres.mechanisms.extension=batch"}));
    check(RUN("scenarios/examples/buffer-freelist-lock.yaml", "workload.main.clients=64",
              "postgres.version=9.4", "run.duration=30ms"),
          NAMES("by the clock sweep's lock"), HELPED_BY({"from 9.5", "postgres.version=9.5"}));
}

/* While a long transaction shares every parent, each check of a key reads an old multixact. */
TEST(slru_misses_are_put_down_to_the_cache_that_has_them)
{
    check(RUN(SQL("\\\\set i random(1, 20000)\\nINSERT INTO child VALUES (:i);"), ASYNC,
              "database.setup=CREATE TABLE parent (id int PRIMARY KEY);"
              "INSERT INTO parent SELECT g FROM generate_series(1, 20000) g;"
              "CREATE TABLE child (id int REFERENCES parent)",
              "workload.long={scripts: [sql: \"BEGIN;\\nSELECT id FROM parent FOR KEY SHARE;\\n"
              "\\\\sleep 1 s\\nEND;\"]}",
              "multixact_member_buffers=16", COST "page_read_cached=50us", "run.duration=500ms"),
          NAMES("by the multixact member cache"),
          HELPED_BY({"larger multixact_member_buffers", "multixact_member_buffers=1024"}));
}

TEST(waits_of_a_group_that_adds_little_to_throughput_are_not_its_limit)
{
    check(RUN(READS, MAIN "clients=2", MAIN "threads=2",
              "workload.stuck={clients: 20, scripts: [sql: \"BEGIN;\\n" HOT
              "SELECT pg_sleep(0.01);\\nEND;\"]}"),
          NAMES("by round trips"), HELPED_BY({"More clients", MAIN "clients=8"}));
}

TEST(limits_that_are_no_wait_have_remedies_too)
{
    check(RUN(READS, "machine={cores: 2, threads: 2}", MAIN "protocol=simple"),
          NAMES("by the server's CPUs"),
          HELPED_BY({"More cores", "machine={cores: 4, threads: 4}"},
                    {"-M prepared", MAIN "protocol=prepared"}));
    check(RUN(READS, MAIN "clients=32", MAIN "threads=1", "run.duration=30ms"),
          NAMES("by pgbench itself"), HELPED_BY({"(-j)", MAIN "threads=4"}));
    check(RUN(SQL(HOT), MAIN "rate=1500"), NAMES("by the rate"),
          HELPED_BY({"Raise or remove", MAIN "rate=3000"}));
    check(RUN(SQL(HOT), MAIN "rate=20000"), NAMES("by row locks"),
          HELPED_BY({"synchronous_commit", ASYNC}));
}

TEST(busy_sequence_is_helped_by_its_cache)
{
    check(RUN(SQL("SELECT nextval('s') FROM generate_series(1, 100);"),
              "database.setup=CREATE SEQUENCE s", MAIN "clients=32", "run.duration=30ms"),
          NAMES("the sequence s"),
          HELPED_BY({"CACHE", "database.setup=CREATE SEQUENCE s CACHE 100"}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hot_row_is_named_though_most_of_its_waiters_are_at_the_lock_manager),
        cmocka_unit_test(hot_row_without_fsync_is_slowed_by_its_own_waiters),
        cmocka_unit_test(lock_is_relieved_by_what_relieves_its_holder),
        cmocka_unit_test(saturated_row_is_named_though_clients_mostly_think),
        cmocka_unit_test(waits_to_insert_wal_are_traced_to_the_device_or_the_buffers),
        cmocka_unit_test(slow_reads_are_told_from_narrow_ones),
        cmocka_unit_test(device_that_lacks_iops_is_told_from_one_that_lacks_bandwidth),
        cmocka_unit_test(scattered_scans_lack_workers_or_look_ahead_too_little),
        cmocka_unit_test(locks_whose_holders_wait_for_nothing_are_named_themselves),
        cmocka_unit_test(slru_misses_are_put_down_to_the_cache_that_has_them),
        cmocka_unit_test(waits_of_a_group_that_adds_little_to_throughput_are_not_its_limit),
        cmocka_unit_test(limits_that_are_no_wait_have_remedies_too),
        cmocka_unit_test(busy_sequence_is_helped_by_its_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
