/* Each workload here is built to have one bottleneck, which the diagnosis must name. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <string.h>

#define MAIN "workload.main."
#define PGBENCH(script)                                                                        \
    "{database: {scale: 1}, run: {duration: 100ms}, workload: [{name: main, scripts: [" script \
    "]}]}"
#define READS PGBENCH("{builtin: select-only}")
#define SQL(text) PGBENCH("{sql: \"" text "\"}")

/* Each phrase must be in the first sentence, or if it starts with +, in any sentence. */
static void check(Outcome *outcome, const char *const *phrases)
{
    g_autoptr(GString) all = g_string_new("");
    for (int i = 0; i < outcome->diagnosis.count; i++)
        g_string_append_printf(all, "%s\n", outcome->diagnosis.items[i]);
    assert_true(outcome->diagnosis.count >= 2);

    for (; *phrases; phrases++)
        assert_contains(**phrases == '+' ? all->str : outcome->diagnosis.items[0],
                        *phrases + (**phrases == '+'));
    outcome_destroy(outcome);
}

#define EXPECT(outcome, ...) check(outcome, OVERRIDES(__VA_ARGS__))

TEST(limits_outside_the_server_are_told_apart)
{
    EXPECT(SIMULATE(READS, MAIN "clients=8", MAIN "rate=2000"), "the rate of 2000");
    EXPECT(SIMULATE(READS, MAIN "clients=32", MAIN "protocol=prepared"), "pgbench itself", "+(-j)");
    EXPECT(SIMULATE(READS, MAIN "clients=4", MAIN "remote.round_trip=500us"), "by round trips");
    EXPECT(SIMULATE(READS, MAIN "connect=on"), "by connecting");
    EXPECT(SIMULATE(READS, MAIN "clients=8", MAIN "threads=2", MAIN "pin=on"), "by pinning",
           "2 of the 16", "+(-j)");
    EXPECT(SIMULATE(SQL("SELECT 1;\\n\\\\sleep 1 ms")), "\\sleep");
}

TEST(cpu_is_named_with_what_it_is_spent_on)
{
    EXPECT(SIMULATE(READS), "each backend's own work");
    EXPECT(SIMULATE(READS, MAIN "clients=64", MAIN "threads=16"), "the server's CPUs",
           "+-M prepared");
    /* A rate that the server cannot reach is not the limit. */
    EXPECT(SIMULATE(READS, MAIN "clients=64", MAIN "threads=16", MAIN "rate=10000000"),
           "the server's CPUs");
    EXPECT(SIMULATE(SQL("TRUNCATE pgbench_history;"), "shared_buffers=16GB"), "truncated relations",
           "+shared_buffers");
}

TEST(device_is_named_for_commits_and_for_reads)
{
    EXPECT(SIMULATE(PGBENCH("{builtin: simple-update}"), "machine.costs.device_flush=2ms"),
           "flushing WAL", "each for 1.0 transactions", "+synchronous_commit");
    EXPECT(SIMULATE(READS, "database.scale=1000", "machine.memory=1GB"), "reading pages",
           "the storage device serves", "+shared_buffers");
}

/* Most of these backends wait for a teller, whose holder is waiting for the branch. */
TEST(row_waits_are_traced_to_the_row_at_the_end_of_the_chain)
{
    EXPECT(SIMULATE(PGBENCH("{builtin: tpcb-like}"), MAIN "clients=24", MAIN "threads=4",
                    "machine.costs.device_flush=1ms"),
           "row locks", "the row bid = 1 of pgbench_branches", "is in IO:WalSync");
    EXPECT(SIMULATE(SQL("BEGIN;\\nUPDATE pgbench_tellers SET tbalance = 1 WHERE tid = 7;\\nEND;"),
                    MAIN "clients=8", MAIN "remote.round_trip=2ms"),
           "the row tid = 7 of pgbench_tellers", "is idle in its transaction");
}

TEST(locks_on_relations_and_pages_are_named_with_their_objects)
{
    EXPECT(SIMULATE(SQL("INSERT INTO t SELECT g, 'x' FROM generate_series(1, 200) g;"),
                    "database.setup=CREATE UNLOGGED TABLE t (v int, pad char(1000))",
                    "postgres.version=9.5", MAIN "clients=8"),
           "extending a table", " on t.");
    EXPECT(SIMULATE(SQL("INSERT INTO t (v) SELECT g FROM generate_series(1, 20) g;"),
                    "database.setup=CREATE UNLOGGED TABLE t (id serial PRIMARY KEY, v int)",
                    "machine.cores=64", "machine.threads=64", MAIN "clients=48", MAIN "threads=8"),
           "content lock", "t_pkey");
}

TEST(slump_is_placed_in_time_and_explained)
{
    EXPECT(SIMULATE("{database: {scale: 1}, run: {duration: 100ms, progress: 10ms}, workload: ["
                    "{name: main, clients: 4, scripts: [{builtin: select-only}]},"
                    "{name: ddl, start_at: 25ms, transactions: 1, scripts: [{sql: "
                    "\"BEGIN;\\nLOCK TABLE pgbench_accounts;\\n\\\\sleep 52 ms\\nEND;\"}]}]}"),
           "a table's lock", "+AccessExclusiveLock on pgbench_accounts", "From 0.03 s to 0.08 s",
           "as low as 0,");
}

TEST(steady_run_has_no_slump_even_as_its_clients_finish)
{
    Outcome *outcome =
        SIMULATE(READS, "run={}", MAIN "clients=8", MAIN "threads=8", MAIN "transactions=2000");
    for (int i = 0; i < outcome->diagnosis.count; i++)
        assert_null(strstr(outcome->diagnosis.items[i], "falls"));
    EXPECT(outcome, "Throughput is limited");
}

TEST(long_transaction_that_sleeps_is_not_taken_for_round_trips)
{
    EXPECT(SIMULATE(READS, MAIN "transactions=1000",
                    "workload.long={clients: 5, transactions: 1, scripts: [sql: '\\sleep 1 s']}"),
           "each backend's own work", "+the group main, which completes the most");
}

TEST(failures_and_a_standbys_drops_are_told_besides_the_verdict)
{
    EXPECT(SIMULATE(SQL("BEGIN ISOLATION LEVEL REPEATABLE READ;\\n"
                        "UPDATE pgbench_branches SET bbalance = 1;\\nEND;"),
                    MAIN "clients=4"),
           "+fail, mostly by serialization failures");
    EXPECT(SIMULATE(READS, "shared_buffers=16GB", MAIN "clients=8", MAIN "threads=4",
                    "postgres.version=13",
                    "workload.startup={replay: on, start_at: 10ms, transactions: 1,"
                    " scripts: [sql: TRUNCATE pgbench_history]}"),
           "+replay spends", "+`drop_buffers`");
}

/* As in ProcSleep, the worker is cancelled only by the waiter's check for a deadlock. */
TEST(autovacuum_holds_up_a_lock_for_deadlock_timeout)
{
    Outcome *outcome = SIMULATE(
        "{postgres: {settings: {autovacuum_naptime: 1s, autovacuum_vacuum_cost_delay: 50ms,"
        " autovacuum_vacuum_cost_limit: 1, deadlock_timeout: 700ms}}, database: {scale: 1},"
        " workload: [{transactions: 1, scripts: [sql: DELETE FROM pgbench_accounts WHERE aid < "
        "30000]},"
        " {name: ddl, start_at: 1200ms, transactions: 1, scripts: [sql: TRUNCATE "
        "pgbench_accounts]}]}");

    assert_between(metrics_value(&outcome->metrics, "group.ddl.latency_avg_ms"), 700, 1200);
    EXPECT(outcome, "a table's lock", "ShareUpdateExclusiveLock");
}

#define EXAMPLE(name) "scenarios/examples/" name ".yaml"

TEST(examples_with_a_steady_bottleneck_have_it_named)
{
    EXPECT(SIMULATE(EXAMPLE("buffer-freelist-lock"), MAIN "clients=64", "postgres.version=9.4"),
           "LWLock:BufFreelistLock", "woken but not yet running");
    EXPECT(
        SIMULATE(EXAMPLE("idle-connections"), "workload.pool.clients=10000", "postgres.version=13"),
        "scanning the ProcArray");
    EXPECT(SIMULATE(EXAMPLE("group-commit"), MAIN "clients=16"), "flushing WAL",
           "each for 8.0 transactions");
    EXPECT(SIMULATE(EXAMPLE("one-branch"), MAIN "clients=32", "database.scale=1"),
           "the row bid = 1 of pgbench_branches");
    EXPECT(SIMULATE(EXAMPLE("hot-rows"), MAIN "clients=32", "run.duration=500ms"),
           "the row aid = 1 of pgbench_accounts");
    EXPECT(SIMULATE(EXAMPLE("shared-buffers"), "shared_buffers=32MB", "run.duration=100ms"),
           "+reading pages", "+shared_buffers");
}

TEST(examples_that_change_in_mid_run_have_the_change_explained)
{
    EXPECT(SIMULATE(EXAMPLE("long-transaction")), "throughput falls", "old snapshot");
    EXPECT(SIMULATE(EXAMPLE("copy-write-back")), "From 3", "Write-back");
    EXPECT(SIMULATE(EXAMPLE("checkpoint-images")), "+full-page images rise", "+max_wal_size");
}

TEST(swept_setting_that_governs_nothing_is_pointed_out_only_in_that_sweep)
{
    const char *sentence =
        "This workload made no multixacts, so multixact_member_buffers cannot matter.";
    g_autoptr(Sandbox) box = sandbox_create();
    sandbox_write(box, "reads.yaml", READS);
    sandbox_write(box, "lockers.yaml",
                  SQL("BEGIN;\\nSELECT bid FROM pgbench_branches FOR SHARE;\\nEND;"));

#define SWEEP "--set 'sweep.multixact_member_buffers=[16, 64]' --set workload.main.clients=4"
    const char *json = sandbox_output(box, "run reads.yaml --format json " SWEEP);
    assert_contains(json_text_at(box, json, "runs/1/diagnosis"), sentence);
    assert_contains(sandbox_output(box, "show --format json"), sentence);
    assert_null(
        strstr(sandbox_output(box, "run lockers.yaml --format json " SWEEP), "cannot matter"));

    sandbox_output(box, "run reads.yaml --set 'sweep.build={small: {}, large: {postgres.settings: "
                        "{multixact_member_buffers: 64}}}'");
    assert_contains(sandbox_output(box, "show --format json"), sentence);

    sandbox_write(box, "pair.yaml",
                  "standby: on\ndatabase: {scale: 1}\nrun: {start: cold}\n"
                  "sweep: {io_method: [sync, worker]}\n"
                  "workload: [{server: standby, transactions: 1, "
                  "scripts: [sql: SELECT sum(abalance) FROM pgbench_accounts]}]\n");
    assert_null(strstr(sandbox_output(box, "run pair.yaml --format json"), "cannot matter"));

    /* The same point, which the store has. */
    json = sandbox_output(box, "run reads.yaml --format json --set multixact_member_buffers=64 "
                               "--set workload.main.clients=4");
    assert_null(strstr(json, "cannot matter"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(limits_outside_the_server_are_told_apart),
        cmocka_unit_test(cpu_is_named_with_what_it_is_spent_on),
        cmocka_unit_test(device_is_named_for_commits_and_for_reads),
        cmocka_unit_test(row_waits_are_traced_to_the_row_at_the_end_of_the_chain),
        cmocka_unit_test(locks_on_relations_and_pages_are_named_with_their_objects),
        cmocka_unit_test(slump_is_placed_in_time_and_explained),
        cmocka_unit_test(steady_run_has_no_slump_even_as_its_clients_finish),
        cmocka_unit_test(long_transaction_that_sleeps_is_not_taken_for_round_trips),
        cmocka_unit_test(failures_and_a_standbys_drops_are_told_besides_the_verdict),
        cmocka_unit_test(autovacuum_holds_up_a_lock_for_deadlock_timeout),
        cmocka_unit_test(examples_with_a_steady_bottleneck_have_it_named),
        cmocka_unit_test(examples_that_change_in_mid_run_have_the_change_explained),
        cmocka_unit_test(swept_setting_that_governs_nothing_is_pointed_out_only_in_that_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
