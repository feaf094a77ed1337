/* SQL from its text to its effects: the values that it returns, its counters and its waits. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define INPUTS "tests/inputs/statements/"

static Arena *arena;

/* A line "? CONDITION" of the script stops the run, at that line, unless the condition holds. */
static const char *group(const char *keys, const char *script)
{
    g_autoptr(GString) yaml = g_string_new(NULL);
    g_string_printf(yaml, "- {%s, variables: {i: 0}, scripts: [{sql: \"", keys);
    g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *escaped = g_strescape(*line, NULL);
        if (**line == '?')
            g_string_append_printf(yaml, "\\\\set held 1 / case when %s then 1 else 0 end\\n",
                                   escaped + 1);
        else
            g_string_append_printf(yaml, "%s\\n", escaped);
    }
    return arena_printf(arena, "%s\"}]}\n", yaml->str);
}

static const char *scenario(const char *groups)
{
    return arena_printf(arena,
                        "postgres: {version: 15, settings: {shared_buffers: 32MB, fsync: off,\n"
                        "  autovacuum: off, enable_seqscan: off, max_prepared_transactions: 4}}\n"
                        "database: {setup_file: " INPUTS "setup.sql,\n"
                        "  files: {rows.csv: {rows: 100, width: 10}}}\n"
                        "run: {start: cold}\n"
                        "workload:\n%s",
                        groups);
}

/* It lasts as long as the arena. */
static const Metrics *keep_metrics(Outcome *outcome)
{
    Metrics *kept = ARENA_NEW(arena, Metrics);
    for (int i = 0; i < outcome->metrics.count; i++)
        metrics_add(arena, kept, outcome->metrics.items[i].value, "%s",
                    outcome->metrics.items[i].name);
    outcome_destroy(outcome);
    return kept;
}

static const Metrics *run(const char *first_group, const char *second_group)
{
    return keep_metrics(SIMULATE(scenario(arena_printf(arena, "%s%s", first_group, second_group))));
}

static double accesses(const Metrics *metrics, const char *kind)
{
    return metrics_value(metrics, "%s_blks_hit", kind) +
           metrics_value(metrics, "%s_blks_read", kind);
}

/* Returns how many counters are off. A few accesses belong to planning and the first use. */
static int check_recorded_case(const char *text)
{
    const char *script = strchr(text, '\n') + 1;
    g_autofree char *heading = g_strndup(text, script - 1 - text);
    g_auto(GStrv) words = g_strsplit(heading, " ", -1);
    const Metrics *metrics = run(
        group(arena_printf(arena, "transactions: 200, protocol: %s", words[1]),
              arena_printf(arena, "\\set i :i + 1\n\\set k :i * 7919 %% 17000 + 1\n%s", script)),
        "");

    static const char *const counters[] = {"heap",      "idx",       "xids",
                                           "n_tup_ins", "n_tup_upd", "n_tup_del"};
    int misses = 0;
    for (int i = 0; i < LENGTH_OF(counters); i++) {
        bool pages = i < 2;
        double real = g_ascii_strtod(words[2 + i], NULL);
        double found =
            pages ? accesses(metrics, counters[i]) : metrics_value(metrics, "%s", counters[i]);
        if (*words[2 + i] != '-' && fabs(found - real) > (pages ? 10 + 0.02 * real : 0)) {
            print_error("%s: %s is %g, not %g\n", words[0], counters[i], found, real);
            misses++;
        }
    }
    return misses;
}

TEST(statements_return_and_count_what_they_do_on_a_server)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(INPUTS "cases.txt", &text, NULL, NULL));
    g_auto(GStrv) cases = g_strsplit(text, "\n== ", -1);
    int misses = 0;
    assert_true(g_strv_length(cases) > 20);
    for (char **one = cases + 1; *one; one++)
        misses += check_recorded_case(*one);
    assert_int_equal(misses, 0);
}

/* Each holds its row for 10 ms: four side by side if they skip, else one after another. */
TEST(skip_locked_hands_each_worker_a_row_of_its_own)
{
    const char *script = "BEGIN;\n"
                         "SELECT id FROM items ORDER BY id LIMIT 1 FOR UPDATE %s \\gset\n"
                         "SELECT pg_sleep(0.01);\n"
                         "DELETE FROM items WHERE id = :id RETURNING val \\gset\n"
                         "? :id <= 40\n"
                         "COMMIT;";
    const char *keys = "clients: 4, transactions: 10";
    const Metrics *skipping = run(group(keys, arena_printf(arena, script, "SKIP LOCKED")), "");
    const Metrics *waiting = run(group(keys, arena_printf(arena, script, "")), "");
    assert_int_equal(metrics_value(skipping, "n_tup_del"), 40);
    assert_int_equal(metrics_value(waiting, "n_tup_del"), 40);
    assert_between(metrics_value(skipping, "tps"), 340, 400);
    assert_between(metrics_value(waiting, "tps"), 85, 100);
}

TEST(a_table_lock_stops_only_the_modes_that_conflict)
{
    const char *holder =
        group("transactions: 1", "BEGIN; LOCK items IN SHARE MODE; SELECT pg_sleep(0.1); COMMIT;");
    const char *keys = "name: late, transactions: 1, start_at: 20ms";
    const Metrics *reading = run(holder, group(keys, "SELECT val FROM items WHERE id = 1;"));
    const Metrics *writing = run(holder, group(keys, "DELETE FROM items WHERE id = 1;"));
    assert_true(metrics_value(reading, "wait.Lock:relation") == 0);
    /* Active for 100 ms asleep and 80 ms waiting. */
    assert_between(metrics_value(writing, "wait.Lock:relation"), 0.42, 0.46);
}

TEST(repeatable_read_keeps_its_snapshot_and_fails_on_a_newer_version)
{
    const char *writer = group("name: late, transactions: 1, start_at: 20ms",
                               "UPDATE items SET val = 7 WHERE id = 1;");
    const char *script = "%s\n"
                         "SELECT val AS before FROM items WHERE id = 1 \\gset\n"
                         "\\sleep 50 ms\n"
                         "SELECT val FROM items WHERE id = 1 \\gset\n"
                         "? :before = 1 and :val = %d\n"
                         "UPDATE items SET val = 0 WHERE id = 1;\n"
                         "COMMIT;";
    static const struct {
        const char *begin;
        int sees, updates;
    } cases[] = {
        {"BEGIN;", 7, 2},
        {"BEGIN ISOLATION LEVEL REPEATABLE READ;", 1, 1},
        {"BEGIN; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;", 1, 1},
        {"SET default_transaction_isolation = 'repeatable read'; BEGIN;", 1, 1},
    };
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        const Metrics *metrics = run(
            group("transactions: 1", arena_printf(arena, script, cases[i].begin, cases[i].sees)),
            writer);
        assert_int_equal(metrics_value(metrics, "n_tup_upd"), cases[i].updates);
        assert_int_equal(metrics_value(metrics, "transactions"), cases[i].updates);
    }
}

TEST(concurrent_upserts_lose_no_increment)
{
    const Metrics *metrics =
        run(group("clients: 8, threads: 8, transactions: 100",
                  "\\set i :i + 1\n"
                  "BEGIN;\n"
                  "INSERT INTO t_0 VALUES (:i, 1) ON CONFLICT (k) DO UPDATE SET v = t_0.v + 1;\n"
                  "COMMIT;"),
            group("name: late, transactions: 1, start_at: 2s",
                  "SELECT count(*) AS n, min(v) AS lo, max(v) AS hi FROM t_0 WHERE k > 0 \\gset\n"
                  "? :n = 100 and :lo = 8 and :hi = 8"));
    assert_int_equal(metrics_value(metrics, "n_tup_upd"), 700);
}

TEST(an_integer_key_is_compared_with_a_fraction_exactly)
{
    const char *script = "\\set i :i + 1\n\\set lo :i * 0.25\n\\set hi :lo + 3\n"
                         "SELECT count(*) AS n, min(id)::text AS least FROM items\n"
                         "  WHERE id > :lo AND id <= :hi \\gset\n"
                         "? :n = 3 and :least = :i / 4 + 1\n"
                         "SELECT count(*) AS n FROM items WHERE id = :lo \\gset\n"
                         "? :n = case when :i % 4 = 0 then 1 else 0 end";
    assert_int_equal(metrics_value(run(group("transactions: 12", script), ""), "transactions"), 12);
}

TEST(a_table_whose_creation_is_rolled_back_never_existed)
{
    const Metrics *metrics = run(
        group("transactions: 1", "BEGIN; CREATE TABLE n (k int); SELECT pg_sleep(0.05); ROLLBACK;"),
        group("name: late, transactions: 1, start_at: 20ms",
              "CREATE TABLE IF NOT EXISTS n (k int); INSERT INTO n VALUES (1);"));
    assert_int_equal(metrics_value(metrics, "n_tup_ins"), 1);
}

TEST(joined_statements_and_pipelines_take_one_round_trip)
{
    static const struct {
        const char *protocol, *script;
        int round_trips;
    } cases[] = {
        {"simple", "SELECT 1; SELECT 2; SELECT 3;", 3},
        {"simple", "SELECT 1 \\; SELECT 2 \\; SELECT 3;", 1},
        {"extended", "\\startpipeline\nSELECT 1; SELECT 2; SELECT 3;\n\\endpipeline", 1},
        {"extended", "\\startpipeline\nSELECT 1;\n\\syncpipeline\nSELECT 2;\n\\endpipeline", 1},
    };
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        const char *keys = arena_printf(
            arena, "transactions: 20, protocol: %s, remote: {round_trip: 10ms}", cases[i].protocol);
        assert_between(metrics_value(run(group(keys, cases[i].script), ""), "latency_avg_ms"),
                       10 * cases[i].round_trips, 10 * cases[i].round_trips + 1);
    }
}

/* Against a scan, for cycles that start anywhere, end unfinished or are longer than the table. */
TEST(an_index_on_repeating_values_finds_every_row)
{
    static const char *const values[] = {"g % 7", "1 + (g + 3) % 1000", "(g - 1) % 50 + 1",
                                         "(g + 2000) % 3000"};
    const char *script =
        "\\set i :i + 1\n\\set k (:i * :i) % 1010\n"
        "SELECT count(*) AS n, sum(id) AS s FROM t WHERE v BETWEEN :k AND :k + 2 \\gset\n"
        "SELECT count(*) AS m, sum(id) AS u FROM t WHERE v + 0 BETWEEN :k AND :k + 2 \\gset\n"
        "? :n = :m and (:n = 0 or :s = :u)\n"
        "SELECT count(*) AS n FROM t WHERE v >= 0 \\gset\n"
        "? :n = 2345";
    for (int i = 0; i < LENGTH_OF(values); i++) {
        const char *setup =
            arena_printf(arena,
                         "database.setup=CREATE TABLE t (id int, v int); CREATE INDEX ON t (v%s);"
                         "INSERT INTO t SELECT g, %s FROM generate_series(1, 2345) g",
                         i % 2 ? ", id" : "", values[i]);
        const Metrics *metrics = keep_metrics(SIMULATE(scenario(group("transactions: 40", script)),
                                                       "database.setup_file=null", setup));
        assert_int_equal(metrics_value(metrics, "transactions"), 40);
    }
}

/* A billion rows of 100 bytes: 16,393,443 heap pages, and four levels in each index. */
static const Metrics *run_on_declared_table(const char *keys, const char *script)
{
    return keep_metrics(SIMULATE(scenario(group(keys, script)), "database.setup_file=null",
                                 "database.tables={big: {rows: 1e9, width: 100, columns: {owner: "
                                 "{distinct: 1e8}}, indexes: [owner]}}"));
}

TEST(a_declared_table_scatters_the_rows_of_one_value)
{
    const Metrics *metrics = run_on_declared_table(
        "transactions: 100", "\\set k random(1, 100000000)\n"
                             "SELECT count(filler) AS n FROM big WHERE owner = :k \\gset\n"
                             "? :n = 10");
    assert_int_equal(accesses(metrics, "heap"), 1000);
}

static const Metrics *run_described(const char *pages)
{
    return run_on_declared_table(
        "transactions: 1000",
        arena_printf(arena, "/* pgsim: {cpu: 5ms, pages: {%s}} */ SELECT f();", pages));
}

TEST(a_described_statement_touches_and_changes_the_pages_that_it_names)
{
    const Metrics *reads = run_described("big: 2.5, big_pkey: 8");
    assert_within(accesses(reads, "heap"), 2500, 0.02);
    assert_int_equal(accesses(reads, "idx"), 8000 + 1);
    assert_between(metrics_value(reads, "idx_blks_hit"), 3500, 5000); /* the two upper levels */
    assert_int_equal(metrics_value(reads, "xids"), 0);
    assert_between(metrics_value(run_described(""), "latency_avg_ms"), 4.9, 5.2);

    /* The hot part is 164 pages, each of which is read once. */
    const Metrics *hot = run_described("big: {count: 10, hot: {pages: 0.001%, accesses: 80%}}");
    assert_within(metrics_value(hot, "heap_blks_read"), 2000 + 164, 0.06);

    /* Of n draws, about sqrt(6 n / pi) are distinct. */
    const Metrics *zipfian = run_described("big: {count: 10, zipfian: 2}");
    assert_within(metrics_value(zipfian, "heap_blks_read"), 138, 0.2);

    const Metrics *writes =
        run_described("big: {count: 4, dirtied: 100%}, big_pkey: {count: 8, dirtied: 25%}");
    assert_int_equal(metrics_value(writes, "xids"), 1000);
    assert_within(metrics_value(writes, "wal_fpi"), 4000 + 2000, 0.01);

    /* More than a quarter of the pool goes through a ring. */
    const Metrics *scan = run_on_declared_table(
        "transactions: 1", "/* pgsim: {cpu: 1s, pages: {big: {count: 5000, sequential: on}, "
                           "big_pkey: {count: 103, sequential: on}}} */ SELECT f();");
    assert_int_equal(metrics_value(scan, "heap_blks_read"), 5000);
    assert_int_equal(metrics_value(scan, "buffers_alloc"), 32 + 103 + 1);
}

static double heap_hits_as_a_table_grows(const char *protocol, const char *between)
{
    g_autofree char *text = g_strdup_printf(
        "{postgres: {settings: {autovacuum: off}}, run: {start: cold},"
        " database: {setup: 'CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0)'},"
        " workload: [{name: reader, protocol: %s, transactions: 100, scripts: [{sql:"
        " \"SELECT * FROM t WHERE id = :client_id;\\n\\\\sleep 10 ms\"}]},"
        " {name: loader, start_at: 300ms, transactions: 1, scripts: [{sql:"
        " \"INSERT INTO t SELECT g FROM generate_series(1, 5000) g;%s\"}]}]}",
        protocol, between);

    return metrics_value(keep_metrics(SIMULATE(text)), "relation.t.blks_hit");
}

/* The table grows from 1 page to 23 after 30 of the 100 reads. By index, a read takes 2. */
TEST(a_prepared_statement_keeps_its_plan_until_a_vacuum)
{
    double replanned = heap_hits_as_a_table_grows("simple", "");
    double vacuumed = heap_hits_as_a_table_grows("simple", "\\nVACUUM t;");

    assert_within(heap_hits_as_a_table_grows("prepared", "") - replanned, 70 * 21, 0.03);
    assert_between(heap_hits_as_a_table_grows("prepared", "\\nVACUUM t;") - vacuumed, 0, 22);
}

static bool reads_an_empty_table_by_index(const char *release, const char *first)
{
    g_autofree char *text =
        g_strdup_printf("{postgres: {version: %s}, run: {start: cold},"
                        " database: {setup: 'CREATE TABLE t (id int PRIMARY KEY)'},"
                        " workload: [{name: first, transactions: 1, scripts: [{sql: \"%s\\nINSERT "
                        "INTO t VALUES (1);\"}]},"
                        " {name: main, start_at: 100ms, transactions: 100, scripts: [{sql:"
                        " 'SELECT * FROM t WHERE id = 1;'}]}]}",
                        release, first);

    return metrics_value(keep_metrics(SIMULATE(text)), "idx_blks_hit") >= 100;
}

TEST(the_planner_takes_a_table_of_unknown_size_to_be_worth_its_index)
{
    assert_true(reads_an_empty_table_by_index("13", ""));
    assert_false(reads_an_empty_table_by_index("14", ""));
    assert_true(reads_an_empty_table_by_index("14", "TRUNCATE t;"));
    assert_false(reads_an_empty_table_by_index("14", "TRUNCATE t;\\nVACUUM t;"));
}

static double latency_ms(const char *sql, const char *cost, const char *value)
{
    g_autofree char *text = g_strdup_printf(
        "{postgres: {version: 15, settings: {fsync: off}}, database: {scale: 1},"
        " machine: {costs: {all_cores_slowdown: 1, cpu_jitter: 0, deep_wakeup: 0, cache_refill: 0, "
        "memory_refill: 0, %s: %s}},"
        " workload: [{name: main, transactions: 100, scripts: [{sql: '%s'}]}]}",
        cost, value, sql);

    return metrics_value(keep_metrics(SIMULATE(text)), "latency_avg_ms");
}

TEST(a_statement_pays_the_costs_of_its_own_kind)
{
    static const char point[] = "SELECT abalance FROM pgbench_accounts WHERE aid = 7;",
                      range[] = "SELECT abalance FROM pgbench_accounts WHERE aid BETWEEN 1 AND 5;",
                      update[] = "UPDATE pgbench_accounts SET abalance = 1 WHERE aid = 7;";
    static const struct {
        const char *sql, *cost;
        int times;
    } cases[] = {{point, "plan_range", 0},   {range, "plan_range", 1},
                 {point, "plan_modify", 0},  {update, "plan_modify", 1},
                 {point, "update_start", 0}, {update, "update_start", 1},
                 {point, "index_fetch", 1},  {range, "index_fetch", 5}};

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        double added_us = 1000 * (latency_ms(cases[i].sql, cases[i].cost, "2us") -
                                  latency_ms(cases[i].sql, cases[i].cost, "1us"));
        assert_between(added_us, cases[i].times - 0.1, cases[i].times + 0.1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statements_return_and_count_what_they_do_on_a_server),
        cmocka_unit_test(skip_locked_hands_each_worker_a_row_of_its_own),
        cmocka_unit_test(a_table_lock_stops_only_the_modes_that_conflict),
        cmocka_unit_test(repeatable_read_keeps_its_snapshot_and_fails_on_a_newer_version),
        cmocka_unit_test(concurrent_upserts_lose_no_increment),
        cmocka_unit_test(an_integer_key_is_compared_with_a_fraction_exactly),
        cmocka_unit_test(a_table_whose_creation_is_rolled_back_never_existed),
        cmocka_unit_test(joined_statements_and_pipelines_take_one_round_trip),
        cmocka_unit_test(an_index_on_repeating_values_finds_every_row),
        cmocka_unit_test(the_planner_takes_a_table_of_unknown_size_to_be_worth_its_index),
        cmocka_unit_test(a_statement_pays_the_costs_of_its_own_kind),
        cmocka_unit_test(a_prepared_statement_keeps_its_plan_until_a_vacuum),
        cmocka_unit_test(a_declared_table_scatters_the_rows_of_one_value),
        cmocka_unit_test(a_described_statement_touches_and_changes_the_pages_that_it_names),
    };
    arena = arena_create();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(arena);
    return failures;
}
