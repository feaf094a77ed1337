/* `pgsim measure` against the real server that is installed. */
#include "tests/support/live.h"
#include "tests/support/unit.h"

#include <signal.h>

#define MEASURE IN_SANDBOX "$PGSIM measure "

/*
 * `main` makes 200 transactions of one insert and one read. `holder` keeps a table locked for a
 * second, and `blocked` arrives during that.
 */
static const char counted[] =
    "postgres:\n"
    "  settings: {autovacuum: off, fsync: off, data_directory: absent, listen_addresses: ''}\n"
    "database:\n"
    "  tables: {items: {rows: 10000, width: 100}}\n"
    "  setup: CREATE TABLE log (n int); CREATE TABLE gate (n int);\n"
    "run: {start: cold}\n"
    "workload:\n"
    "  - clients: 4\n"
    "    threads: 2\n"
    "    transactions: 50\n"
    "    per_command: on\n"
    "    variables: {most: 10000}\n"
    "    scripts:\n"
    "      - sql: |\n"
    "          \\set id random(1, :most)\n"
    "          INSERT INTO log VALUES (:id);\n"
    "          SELECT * FROM items WHERE id = :id;\n"
    "          \\sleep 2 ms\n"
    "  - name: holder\n"
    "    transactions: 1\n"
    "    scripts: [{sql: \"BEGIN;\\nLOCK gate IN EXCLUSIVE MODE;\\n\\\\sleep 1 s\\nEND;\"}]\n"
    "  - name: blocked\n"
    "    start_at: 400ms\n"
    "    transactions: 1\n"
    "    pin: on\n"
    "    scripts: [{sql: \"BEGIN;\\nLOCK gate IN SHARE MODE;\\nEND;\"}]\n"
    "  - {name: pool, clients: 3, idle: on}\n";

/* `locker` waits for replay, which waits for `holder` until the standby's delay runs out. */
static const char pair[] =
    "postgres:\n"
    "  version: 15\n"
    "  settings: {autovacuum: off, fsync: off, synchronous_standby_names: any_name}\n"
    "standby: {settings: {max_standby_streaming_delay: 400ms}}\n"
    "database:\n"
    "  tables: {items: {rows: 1000, width: 100}}\n"
    "  setup: CREATE TABLE log (n int); CREATE TABLE gate (n int);\n"
    "run: {start: cold}\n"
    "workload:\n"
    "  - {name: writer, transactions: 50, scripts: [{sql: INSERT INTO log VALUES (1);}]}\n"
    "  - name: reader\n"
    "    server: standby\n"
    "    transactions: 100\n"
    "    scripts: [{sql: SELECT * FROM items WHERE id = 7;}]\n"
    "  - name: holder\n"
    "    server: standby\n"
    "    transactions: 1\n"
    "    scripts: [{sql: \"BEGIN;\\nSELECT * FROM gate;\\n\\\\sleep 2 s\\nSELECT 1;\\nEND;\"}]\n"
    "  - name: locker\n"
    "    start_at: 600ms\n"
    "    transactions: 1\n"
    "    scripts:\n"
    "      - sql: |\n"
    "          BEGIN;\n"
    "          SET LOCAL synchronous_commit = remote_apply;\n"
    "          LOCK gate;\n"
    "          INSERT INTO log VALUES (2);\n"
    "          END;\n";

static const char steady[] = "run: {duration: 300s}\n"
                             "workload: [{rate: 200, scripts: [{sql: SELECT 1;}]}]\n";

static double metric(Sandbox *box, const char *json, const char *name)
{
    g_autofree char *path = g_strconcat("runs/0/metrics/", name, NULL);

    return json_number_at(box, json, path);
}

TEST(counts_what_the_server_did_and_stores_it_as_measured)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "counted.yaml", counted);
    Result result = sandbox_shell(box, "export PGPORT=1 PGDATABASE=none; " MEASURE
                                       "counted.yaml --format json");
    if (result.status != 0)
        fail_msg("%s", result.err);

    const char *json = result.out;
    assert_int_equal(metric(box, json, "transactions"), 202);
    assert_int_equal(metric(box, json, "group.main.transactions"), 200);
    assert_int_equal(metric(box, json, "n_tup_ins"), 200);
    assert_int_equal(metric(box, json, "xids"), 200);
    /* Two levels for each read, and the metapage once for each backend. */
    assert_between(metric(box, json, "idx_blks_hit") + metric(box, json, "idx_blks_read"), 400,
                   412);
    assert_between(metric(box, json, "group.main.script.0.command.3.latency_ms"), 2, 100);
    assert_between(metric(box, json, "group.holder.latency_avg_ms"), 1000, 3000);
    assert_between(metric(box, json, "wait.Lock:relation"), 0.1, 1);
    assert_contains(result.err, "was not given data_directory or listen_addresses");
    assert_contains(sandbox_output(box, "list"), "measured");
    assert_false(live_left_a_folder(box));
}

TEST(a_real_standby_and_a_simulated_one_cancel_the_same_reader)
{
    static const char *const commands[] = {MEASURE, "$PGSIM run "};
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "pair.yaml", pair);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        Result result = sandbox_shell(box, "%s pair.yaml --format json", commands[i]);
        if (result.status != 0)
            fail_msg("%s", result.err);

        const char *json = result.out;
        assert_int_equal(metric(box, json, "n_tup_ins"), 51);
        assert_int_equal(metric(box, json, "idx_blks_hit"), 0);
        assert_int_equal(metric(box, json, "standby.transactions"), 100);
        assert_int_equal(metric(box, json, "standby.heap_blks_hit"), 99);
        assert_int_equal(metric(box, json, "standby.conflicts.lock"), 1);
        assert_int_equal(metric(box, json, "standby.conflicts"), 1);
        assert_between(metric(box, json, "group.locker.latency_avg_ms"), 390, 1300);
        assert_between(metric(box, json, "standby.replay_lag_max_ms"), 200, 1300);
        assert_between(metric(box, json, "wait.IPC:SyncRep"), 0.5, 1);
    }
    assert_false(live_left_a_folder(box));
}

TEST(a_warm_run_leaves_its_lead_out)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "steady.yaml", steady);
    Result result =
        sandbox_shell(box, MEASURE "steady.yaml --set run.duration=900ms --format json");
    assert_int_equal(result.status, 0);
    /* 180 are due, by a Poisson schedule; with the lead there would be 400. */
    assert_between(metric(box, result.out, "transactions"), 120, 300);
    assert_between(metric(box, result.out, "tps"), 130, 280);
}

TEST(a_server_that_fails_to_start_is_quoted_and_the_sweep_goes_on)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "steady.yaml", steady);
    Result result =
        sandbox_shell(box, MEASURE "steady.yaml --set 'run={duration: 1s, start: cold}' "
                                   "--set \"sweep.shared_preload_libraries=[absent, '']\"");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "postgres did not start");
    assert_contains(result.err, "\"absent\"");
    assert_contains(sandbox_output(box, "show :2"), "tps");
    assert_false(live_left_a_folder(box));
}

TEST(the_server_shows_no_secret_and_an_interrupt_leaves_nothing)
{
    g_autoptr(Sandbox) box = sandbox_create();
    g_autofree char *scenario = g_strconcat(
        steady, "postgres: {settings: {app.key: hunter2's \\n, cluster_name: hunter2}}\n", NULL);
    Live live = live_start(box, scenario);

    assert_int_equal(kill(live.postmaster, 0), 0);
    live_sql(&live, "SELECT 1 / (current_setting('app.key') = 'hunter2''s \\n')::int,"
                    " 1 / (current_setting('cluster_name') = '')::int;");
    assert_int_equal(sandbox_shell(box, "grep -q hunter2 /proc/%d/cmdline", live.postmaster).status,
                     1);
    live_sql(&live, "SELECT 1 / (current_setting('listen_addresses') = '')::int;");
    assert_int_equal(live_stop(&live, SIGINT), 1);
    assert_contains(sandbox_read(box, "live.err"), "interrupted");
    assert_int_equal(kill(live.postmaster, 0), -1);
    assert_false(live_left_a_folder(box));
}

TEST(what_a_real_server_cannot_do_is_refused_before_it_starts)
{
    static const char *const cases[][2] = {
        {"--set postgres.mechanisms.max_usage_count=9", "cannot switch max_usage_count"},
        {"--set postgres.version=9.6", "this is for release 9.6"},
        {"--set workload.main.remote=on", "steady.yaml:2: the throw-away server has no network"},
        {"--set workload.main.pin=on --set workload.main.clients=2", "only one lasting client"},
        {"--set standby.mechanisms.max_usage_count=9", "cannot switch max_usage_count"},
        {"--set workload.main.replay=on", "write `standby: on` in place of it"},
        {"--bindir .", "has no program postgres"},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "steady.yaml", steady);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Result result = sandbox_shell(box, MEASURE "steady.yaml %s", cases[i][0]);

        assert_contains(result.err, cases[i][1]);
        assert_int_equal(result.status, 2);
    }
    assert_false(sandbox_has(box, "pgsim.db"));
    assert_int_equal(sandbox_pgsim(box, "calibrate --output missing/machine.yaml").status, 2);
    assert_int_equal(sandbox_pgsim(box, "validate steady.yaml").status, 2);
    assert_contains(
        sandbox_pgsim(box, "validate steady.yaml --machine default --calibrate m.yaml").err,
        "need one profile");

    Result early = sandbox_pgsim(box, "validate steady.yaml --calibrate missing/machine.yaml");
    assert_contains(early.err, "cannot write \"missing");
    assert_null(strstr(early.err, "simulating"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_what_the_server_did_and_stores_it_as_measured),
        cmocka_unit_test(a_real_standby_and_a_simulated_one_cancel_the_same_reader),
        cmocka_unit_test(a_warm_run_leaves_its_lead_out),
        cmocka_unit_test(a_server_that_fails_to_start_is_quoted_and_the_sweep_goes_on),
        cmocka_unit_test(the_server_shows_no_secret_and_an_interrupt_leaves_nothing),
        cmocka_unit_test(what_a_real_server_cannot_do_is_refused_before_it_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
