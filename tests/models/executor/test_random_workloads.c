/*
 * Seeded random workloads. In the build with checks, every invariant of the models is verified as
 * they run. In any build the scripts check isolation themselves: money only moves between accounts,
 * so every snapshot must see the same total, and a script that sees another divides by zero.
 */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKLOADS = 12 };

static const char setup[] =
    "CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL, tag int, pad char(200))"
    "  WITH (fillfactor = %d);"
    "INSERT INTO accounts SELECT g, 100, g %% 7, '' FROM generate_series(1, 60) g;"
    "CREATE INDEX ON accounts (tag);"
    "CREATE TABLE entries (id bigserial PRIMARY KEY, account int REFERENCES accounts);"
    "CREATE TABLE keys (a int, b int, hits int, pad char(300) DEFAULT '', PRIMARY KEY (a, b, pad));"
    "CREATE TABLE jobs (id bigserial PRIMARY KEY, pad char(100));"
    "CREATE TABLE scratch (id int, pad char(500));";

static const char audit[] = "\\set sound 1 / CASE WHEN :total = 6000 AND :n = 60 THEN 1 ELSE 0 END";

/* Each is sound within a transaction block, in any order. */
static const char *const steps[] = {
    ("UPDATE accounts SET balance = balance - 5 WHERE id = :x;\\n"
     "UPDATE accounts SET balance = balance + 5 WHERE id = :y;"),
    "UPDATE accounts SET tag = :y WHERE id = :x;",
    "UPDATE accounts SET balance = balance + 0 WHERE id BETWEEN :x AND :x + 3;",
    "SELECT balance FROM accounts WHERE id = :x FOR UPDATE;",
    "SELECT balance FROM accounts WHERE id IN (:x, :y) FOR SHARE;",
    "SELECT id FROM accounts WHERE id >= :x ORDER BY id DESC LIMIT 2 FOR KEY SHARE;",
    "SAVEPOINT s;\\nUPDATE accounts SET balance = balance + 1000 WHERE id = :x;\\nROLLBACK TO s;",
    "SAVEPOINT r;\\nSELECT 1 FROM accounts WHERE id = :y FOR NO KEY UPDATE;\\nRELEASE r;",
    "INSERT INTO entries (account) VALUES (:x), (:y);",
    ("INSERT INTO keys VALUES (:x, :z, 1) ON CONFLICT (a, b, pad) DO UPDATE SET hits = keys.hits + "
     "1;"),
    "INSERT INTO keys SELECT :y, g, 0 FROM generate_series(1, :z) g ON CONFLICT DO NOTHING;",
    "DELETE FROM keys WHERE a = :y;",
    "INSERT INTO jobs (pad) SELECT '' FROM generate_series(1, 30);",
    ("SELECT id AS job FROM jobs ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED \\\\aset\\n"
     "DELETE FROM jobs WHERE id BETWEEN :job AND :job + 40;"),
    "INSERT INTO scratch SELECT g, '' FROM generate_series(1, 40) g;",
    "TRUNCATE scratch;",
    "\\\\sleep 2 ms",
};

static const char *const totals[] = {"", " WHERE id >= 1", " WHERE tag >= 0"};

static const char *pick(Random *random, const char *const *choices, int count)
{
    return choices[random_below(random, count)];
}

#define PICK(random, ...)                            \
    pick(random, (const char *const[]){__VA_ARGS__}, \
         LENGTH_OF(((const char *const[]){__VA_ARGS__})))

static void add_script(GString *yaml, Random *random)
{
    g_string_append_printf(
        yaml,
        "      - sql: \"\\\\set x random_zipfian(1, 60, 1.3)\\n\\\\set y random(1, 60)\\n"
        "\\\\set z random(1, 20)\\n\\\\set job 0\\nBEGIN%s;\\n",
        PICK(random, "", "", "", " ISOLATION LEVEL REPEATABLE READ"));
    for (int count = 1 + (int)random_below(random, 4); count > 0; count--)
        g_string_append_printf(yaml, "%s\\n", pick(random, steps, LENGTH_OF(steps)));
    g_string_append_printf(
        yaml,
        "SELECT sum(balance) AS total, count(*) AS n FROM accounts%s \\\\gset\\n\\%s\\n%s;\"\n",
        pick(random, totals, LENGTH_OF(totals)), audit,
        PICK(random, "COMMIT", "COMMIT", "COMMIT", "ROLLBACK"));
}

/* Its readers audit the same total, and are cancelled when they are in the way of replay. */
static void add_standby(GString *yaml, Random *random)
{
    g_string_append(yaml, "  - name: readers\n    server: standby\n    clients: 3\n"
                          "    transactions: 60\n    scripts:\n");
    for (int i = 0; i < LENGTH_OF(totals); i++)
        g_string_append_printf(
            yaml,
            "      - sql: \"BEGIN%s;\\nSELECT count(*) FROM %s;\\n\\\\sleep 3 ms\\n"
            "SELECT sum(balance) AS total, count(*) AS n FROM accounts%s "
            "\\\\gset\\n\\%s\\nEND;\"\n",
            PICK(random, "", " ISOLATION LEVEL REPEATABLE READ"),
            PICK(random, "scratch", "jobs WHERE id > 0", "keys WHERE a > 0"), totals[i], audit);
    g_string_append_printf(yaml, "standby: {settings: {max_standby_streaming_delay: %s, ",
                           PICK(random, "0", "2ms", "-1"));
    g_string_append_printf(yaml, "shared_buffers: %s}}\n", PICK(random, "128", "4096"));
}

static char *random_workload(int seed)
{
    Random random = random_stream((uint64_t)seed, 0, 0);
    GString *yaml = g_string_new(NULL);
    const char *version = PICK(&random, "9.4", "9.6", "12", "13", "14", "16", "18");
    const char *buffers = PICK(&random, "128", "256", "4096");
    const char *seqscan = PICK(&random, "on", "off");
    const char *cores = PICK(&random, "1", "2", "8");

    bool has_standby = seed % 2 == 0 && strcmp(version, "9.4") != 0 && strcmp(version, "9.6") != 0;

    g_string_append_printf(
        yaml,
        "postgres: {version: %s, settings: {shared_buffers: %s, enable_seqscan: %s,"
        " deadlock_timeout: 3ms, autovacuum_naptime: 1s, fsync: off, vacuum_freeze_min_age: 20,"
        " vacuum_multixact_freeze_min_age: 5, vacuum_freeze_table_age: 200}}\n"
        "machine: {base: default, cores: %s, threads: %s}\n",
        version, buffers, seqscan, cores, cores);
    g_string_append(yaml, "database:\n  setup: \"");
    g_string_append_printf(yaml, setup, 50 + 50 * (int)random_below(&random, 2));
    g_string_append_printf(yaml, "\"\nrun: {start: cold, seed: %d}\n", seed);
    g_string_append(
        yaml,
        "workload:\n  - {name: janitor, transactions: 8, scripts: [{sql: \"\\\\sleep 25 ms\\n"
        "VACUUM;\\nCHECKPOINT;\"}]}\n"
        "  - name: main\n    clients: 8\n    threads: 2\n    transactions: 100\n    scripts:\n");
    for (int i = 0; i < 6; i++)
        add_script(yaml, &random);
    if (has_standby)
        add_standby(yaml, &random);
    return g_string_free(yaml, false);
}

/* PGSIM_TEST_SEEDS=N tries more of them. */
TEST(invariants_and_isolation_hold_under_random_workloads)
{
    const char *wanted = getenv("PGSIM_TEST_SEEDS");
    int seeds = wanted ? (int)strtol(wanted, NULL, 10) : WORKLOADS;
    double failed = 0, multixacts = 0, vacuums = 0, conflicts = 0;

    for (int seed = 1; seed <= seeds; seed++) {
        g_autofree char *yaml = random_workload(seed);
        if (wanted)
            fputs(yaml, stderr);
        Outcome *outcome = SIMULATE(yaml);
        const Metrics *metrics = &outcome->metrics;
        assert_int_equal(metrics_value(metrics, "group.main.transactions") +
                             metrics_value(metrics, "group.main.failed"),
                         800);
        failed += metrics_value(metrics, "group.main.failed");
        multixacts += metrics_value(metrics, "multixacts");
        vacuums += metrics_value(metrics, "vacuums");
        if (metrics_find(metrics, "standby.conflicts"))
            conflicts += metrics_value(metrics, "standby.conflicts");
        outcome_destroy(outcome);
    }
    assert_true(failed > 0 && multixacts > 0 && vacuums > 0 && conflicts > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(invariants_and_isolation_hold_under_random_workloads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
