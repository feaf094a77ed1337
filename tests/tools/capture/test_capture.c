#include "models/buffer/estimate/clock_chain.h"
#include "tests/support/live.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"
#include "tools/capture/scrub.h"
#include "tools/capture/skew.h"

#include <math.h>
#include <signal.h>
#include <string.h>

/* A cold page is read, and passed twice by the hand: once at count 1, once at 0. */
TEST(a_cold_page_stays_two_revolutions_and_a_hot_one_for_ever)
{
    assert_within(clock_chain_solve(0.001, 5).resident, 0.002, 0.01);
    assert_within(clock_chain_solve(8, 5).resident, 1, 1e-6);
    /* Stepping the count through 200,000 random stays gave them 6.28 revolutions on average. */
    assert_within(clock_chain_solve(log(2), 5).resident, 6.28 / (6.28 + 1 / log(2)), 0.001);
}

/* The share of a table's accesses that go to its hottest 1,000 of 10,000 pages, in a pool of 2,000.
 */
static double guessed_hot_share(double hit_ratio)
{
    Arena *arena = arena_create();
    Observed observed = {arena, .seconds = 10, .pool_pages = 2000};
    double hot = 0, all = 0;

    VECTOR_ADD(arena, observed.relations) = (ObservedRelation){.oid = 1,
                                                               .pages = 10000,
                                                               .fetches = 1e6,
                                                               .hits = 1e6 * hit_ratio,
                                                               .reads = 1e6 * (1 - hit_ratio)};

    const Usage *usage = skew_guess(&observed);
    for (const Tier *tier = usage->tiers.items; tier < usage->tiers.items + usage->tiers.count;
         tier++) {
        hot += tier->accesses * fmin(1000 / tier->pages, 1);
        all += tier->accesses;
    }
    arena_destroy(arena);
    assert_within(all, 1e6, 0.001);
    return hot / all;
}

TEST(a_hit_ratio_above_the_pools_share_of_a_table_means_skew)
{
    assert_between(guessed_hot_share(0.2), 0.1, 0.12);
    /* The pool holds more than those pages, and the clock does not hold the very best. */
    assert_between(guessed_hot_share(0.9), 0.8, 0.92);
}

TEST(statements_lose_their_constants_and_comments)
{
    static const char *const cases[][2] = {
        {"/* user 7 */ SELECT a,b FROM t -- x\n WHERE c = $1 AND d IN (E'\\'s', $$y$$, 1.5e3, "
         "x'ff')",
         "SELECT a,b FROM t WHERE c = ? AND d IN (?, ?, ?, ?)"},
        {"ALTER ROLE alice PASSWORD 'hunter2'", "ALTER"},
        {"SELECT 'cut off in the midd", "(unreadable)"},
    };
    Arena *arena = arena_create();

    for (int i = 0; i < LENGTH_OF(cases); i++)
        assert_string_equal(scrub_statement(arena, cases[i][0]), cases[i][1]);
    assert_string_equal(scrub_name(arena, "1 Odd: \"name\""), "x1_odd___name_");
    arena_destroy(arena);
}

static const char shop[] =
    "postgres:\n"
    "  settings: {shared_buffers: 2MB, shared_preload_libraries: pg_stat_statements, fsync: off}\n"
    "database:\n"
    "  setup: |\n"
    "    CREATE TABLE \"Odd: name\" (id int PRIMARY KEY, note char(100));\n"
    "    INSERT INTO \"Odd: name\" SELECT g, 'private' FROM generate_series(1, 58000) g;\n"
    "run: {duration: 300s}\n"
    "workload:\n"
    "  - clients: 2\n"
    "    rate: 1000\n"
    "    scripts:\n"
    "      - sql: |\n"
    "          \\set id random(1, 58000)\n"
    "          UPDATE /* private */ \"Odd: name\" SET note = 'private' WHERE id = :id;\n";

TEST(a_monitoring_role_gets_a_draft_that_pgsim_reads_and_that_holds_no_secret)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Live live = live_start(box, shop);

    live_sql(&live, "CREATE EXTENSION pg_stat_statements;"
                    "CREATE ROLE watcher LOGIN PASSWORD 'private' IN ROLE pg_monitor;"
                    "ALTER ROLE watcher SET default_transaction_read_only = on;");
    const char *draft = sandbox_output(
        box, "capture %s' user=watcher password=private' --interval 2", live.conninfo);
    Result idle = sandbox_pgsim(box, "capture %s' dbname=template1' --interval 0.1", live.conninfo);
    live_stop(&live, SIGTERM);

    assert_null(strstr(draft, "private"));
    assert_contains(draft, "UPDATE \"Odd: name\" SET note = ? WHERE id = ?");
    assert_contains(draft, "# Guessed:");
    assert_int_equal(idle.status, 1);
    assert_contains(idle.err, "no table of this database was used");

    Arena *arena = arena_create();
    Error error = {0};
    Plan *plan = scenario_plan(arena, OVERRIDES(draft), &error);
    Point *point = plan ? plan_point(plan, 0, 0, &error) : NULL;
    if (!point) {
        fail_msg("%s\n%s", error.message, draft);
        return;
    }
    assert_int_equal(point->scenario.settings.shared_buffers, 256);
    assert_false(point->scenario.settings.fsync);
    /* With the session that measures them. */
    assert_int_equal(point->scenario.groups.items[0].clients, 3);
    assert_between(point->scenario.groups.items[0].rate, 300, 2000);
    point_destroy(point);
    plan_destroy(plan);
    arena_destroy(arena);
}

TEST(a_malformed_connection_string_is_not_echoed)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Result result = sandbox_pgsim(box, "capture \"host=$PWD password=very private\"");

    assert_int_equal(result.status, 2);
    assert_null(strstr(result.err, "private"));
    assert_int_equal(sandbox_pgsim(box, "capture host=$PWD").status, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cold_page_stays_two_revolutions_and_a_hot_one_for_ever),
        cmocka_unit_test(a_hit_ratio_above_the_pools_share_of_a_table_means_skew),
        cmocka_unit_test(statements_lose_their_constants_and_comments),
        cmocka_unit_test(a_monitoring_role_gets_a_draft_that_pgsim_reads_and_that_holds_no_secret),
        cmocka_unit_test(a_malformed_connection_string_is_not_echoed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
