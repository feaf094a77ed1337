#include "models/buffer/estimate/clock_chain.h"
#include "tests/support/live.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"
#include "tools/capture/draft.h"
#include "tools/capture/scrub.h"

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
         "SELECT a,b FROM t WHERE c = $1 AND d IN ($2, $3, $4, $5)"},
        {"SELECT a, 7 FROM t ORDER BY a DESC, 2 LIMIT 9;",
         "SELECT a, $1 FROM t ORDER BY a DESC, 2 LIMIT $2"},
        {"SELECT a::numeric(10, 2), round(b, 3) FROM t WHERE c = CAST('x' AS varchar(255))",
         "SELECT a::numeric(10, 2), round(b, $1) FROM t WHERE c = CAST($2 AS varchar(255))"},
        {"ALTER ROLE alice PASSWORD 'hunter2'", "ALTER"},
        {"SELECT 'cut off in the midd", "(unreadable)"},
    };
    Arena *arena = arena_create();

    for (int i = 0; i < LENGTH_OF(cases); i++)
        assert_string_equal(scrub_statement(arena, cases[i][0]), cases[i][1]);
    assert_string_equal(scrub_name(arena, "1 Odd: \"name\""), "x1_odd___name_");
    arena_destroy(arena);
}

/* Two transactions in three only read. The others also fire a trigger, which the draft cannot have.
 */
static const char shop[] =
    "postgres:\n"
    "  settings: {shared_buffers: 2MB, shared_preload_libraries: pg_stat_statements, fsync: off,\n"
    "             pg_stat_statements.track: all}\n"
    "database:\n"
    "  setup: |\n"
    "    CREATE TABLE \"Odd: name\" (id int PRIMARY KEY, note char(100) DEFAULT 'private',\n"
    "      kind smallint DEFAULT 1);\n"
    "    CREATE SCHEMA one; CREATE SCHEMA two; ALTER ROLE ALL SET search_path = public, one;\n"
    "    CREATE TABLE one.tag (id int PRIMARY KEY); CREATE TABLE two.tag (id int PRIMARY KEY);\n"
    "    INSERT INTO one.tag VALUES (1); INSERT INTO two.tag VALUES (1);\n"
    "    CREATE TABLE audit (id serial PRIMARY KEY, what text CHECK (what <> 'not private'));\n"
    "    INSERT INTO \"Odd: name\" SELECT g, 'private' FROM generate_series(1, 58000) g;\n"
    "    CREATE INDEX ON \"Odd: name\" (kind);\n"
    "    CREATE INDEX ON audit (id) WHERE what = 'private';\n"
    "    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS\n"
    "      $$ BEGIN INSERT INTO audit (what) VALUES ('private'); RETURN NEW; END $$;\n"
    "    CREATE TRIGGER note AFTER UPDATE ON \"Odd: name\" FOR EACH ROW EXECUTE FUNCTION note();\n"
    "run: {duration: 300s}\n"
    "workload:\n"
    "  - clients: 2\n"
    "    rate: 600\n"
    "    scripts:\n"
    "      - weight: 1\n"
    "        sql: |\n"
    "          \\set id random(1, 58000)\n"
    "          UPDATE /* private */ \"Odd: name\" SET note = 'private' WHERE id = :id;\n"
    "      - weight: 2\n"
    "        sql: |\n"
    "          \\set id random(1, 58000)\n"
    "          SELECT note FROM \"Odd: name\" WHERE id = :id;\n"
    "          SELECT a.id FROM tag a, tag b, two.tag c;\n";

TEST(a_monitoring_role_gets_its_statements_and_no_secret)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Live live = live_start(box, shop);

    live_sql(&live, "CREATE EXTENSION pg_stat_statements;"
                    "CREATE ROLE watcher LOGIN PASSWORD 'private' IN ROLE pg_monitor;"
                    "ALTER ROLE watcher SET default_transaction_read_only = on;"
                    "ALTER ROLE watcher SET work_mem = 777;"
                    "ALTER ROLE CURRENT_USER SET random_page_cost = 1.5;");
    Result capture = sandbox_pgsim(box, "capture %s' user=watcher password=private' --interval 3",
                                   live.conninfo);
    Result idle = sandbox_pgsim(box, "capture %s' dbname=template1' --interval 0.1", live.conninfo);
    live_stop(&live, SIGTERM);

    assert_int_equal(capture.status, 0);
    assert_null(strstr(capture.out, "private"));
    assert_contains(capture.out, "SELECT note FROM \"Odd: name\" WHERE id = :");
    assert_contains(capture.out, "UPDATE \"Odd: name\" SET note = ");
    assert_null(strstr(capture.out, "Not run"));
    assert_null(strstr(capture.out, "work_mem"));
    assert_contains(capture.out, "random_page_cost: \"1.5\"");
    assert_contains(capture.err, "WAL fsyncs");
    assert_int_equal(idle.status, 1);
    assert_contains(idle.err, "no table of this database was used");

    /* The trigger's INSERT counts once, within the UPDATE's transaction. */
    Outcome *outcome = SIMULATE(capture.out, "run.duration=2s", "data=2");
    double xids = metrics_value(&outcome->metrics, "xids");
    assert_between(xids / metrics_value(&outcome->metrics, "transactions"), 0.25, 0.42);
    assert_within(metrics_value(&outcome->metrics, "n_tup_upd"), xids, 0.1);
    assert_between(metrics_value(&outcome->metrics, "n_tup_ins") / xids, 0.5, 1.5);
    assert_between(metrics_value(&outcome->metrics, "heap_blocks"), 1900, 2400);
    outcome_destroy(outcome);
}

/* Statements by their calls, with a w for each that writes. */
static Draft group(Observed *observed, const char *statements, double xids, double commits,
                   double begins)
{
    Draft draft = {observed, observed->arena, .begins = begins};

    observed->transactions = commits;
    observed->connections = 4;
    observed->totals = (Metrics){0};
    metrics_add(draft.arena, &observed->totals, xids, "xids");
    for (char *at = (char *)statements; *at; at += *at == 'w') {
        Bound *statement = VECTOR_ADD(draft.arena, draft.statements) =
            ARENA_NEW(draft.arena, Bound);
        statement->seen.calls = strtod(at, &at);
        statement->writes = *at == 'w';
    }
    mix_group(&draft);
    return draft;
}

TEST(statements_are_grouped_to_give_the_servers_xids_and_commits)
{
    g_autoptr(Arena) arena = arena_create();
    Observed observed = {.arena = arena};

    /* One transaction of two writes and a read, beside reads of their own. */
    Draft draft = group(&observed, "9000 1002w 1000w 1001", 1000, 10000, 1000);
    assert_int_equal(draft.scripts.count, 2);
    assert_int_equal(draft.scripts.items[1].steps.count, 3);
    assert_int_equal(draft.scripts.items[1].writing_transactions, 1);

    /* The same writes, each by itself. */
    draft = group(&observed, "1002w 1000w", 2002, 2002, 0);
    assert_int_equal(draft.scripts.items[0].writing_transactions, 2);

    /* Three lines to an order, and a read in six orders of ten. */
    draft = group(&observed, "3000w 1000w 600", 1000, 1000, 1000);
    assert_int_equal(draft.scripts.count, 1);
    assert_within(draft.scripts.items[0].calls, 1000, 0);

    double statements = 0;
    foreach (const DraftStep, step, draft.scripts.items[0].steps)
        statements += step->times;
    assert_within(statements, 4.6, 1e-9);
}

/* The statement as a draft runs it, on jobs (id, state) with 1,000 rows, of which it returns 5. */
static const char *bound_text(Arena *arena, const char *shape)
{
    Observed *observed = ARENA_NEW(arena, Observed);
    ObservedColumn *id = ARENA_NEW(arena, ObservedColumn),
                   *state = ARENA_NEW(arena, ObservedColumn);
    ObservedRelation *key = ARENA_NEW(arena, ObservedRelation);

    *observed = (Observed){arena, .major = 17, .seconds = 1, .pool_pages = 100};

    ObservedRelation *jobs = &VECTOR_ADD(arena, observed->relations);
    *jobs = (ObservedRelation){.schema = "",
                               .own = "jobs",
                               .name = "jobs",
                               .quoted = "jobs",
                               .options = "",
                               .pages = 10,
                               .rows = 1000,
                               .key = key};
    *key = (ObservedRelation){.quoted = "jobs_pkey", .unique = true};
    *id = (ObservedColumn){jobs, "id", "id", "int", "", .width = 4, .is_indexed = true};
    *state =
        (ObservedColumn){jobs, "state", "state", "text", "", FORM_TEXT, .width = 4, .distinct = 3};
    VECTOR_ADD(arena, jobs->columns) = VECTOR_ADD(arena, key->columns) = id;
    VECTOR_ADD(arena, jobs->columns) = state;
    VECTOR_ADD(arena, jobs->indexes) = key;
    VECTOR_ADD(arena, observed->statements) = (ObservedStatement){shape, .calls = 1, .rows = 5};

    Draft draft = draft_begin(observed, NULL);
    return draft_write_trial(&draft, draft.statements.items[0], 1);
}

TEST(a_parameter_gets_its_value_from_where_it_stands)
{
    static const char *const cases[][2] = {
        {"SELECT * FROM jobs WHERE id = $1", "\\set jobs_id random(1, :n_jobs)"},
        {"SELECT * FROM jobs WHERE id BETWEEN $1 AND $2", "BETWEEN :jobs_id AND (:jobs_id + 4);"},
        {"SELECT * FROM jobs j WHERE $1 < j.id", "WHERE (:n_jobs - 5) < j.id;"},
        {"SELECT * FROM jobs WHERE id > $1 LIMIT $2 OFFSET $3", "> :jobs_id LIMIT 5 OFFSET 0;"},
        {"SELECT * FROM jobs WHERE id IN ($1, $2)", "IN (:jobs_id, :jobs_id_2);"},
        {"DELETE FROM jobs WHERE id = $1 AND state = $2", "= :jobs_id AND state = state;"},
        {"UPDATE jobs SET state = $1 WHERE state = $2", "state = '002' WHERE state = '001';"},
        {"INSERT INTO jobs VALUES ($1, $2)", "VALUES (nextval('next_jobs_id'), repeat('x', 3));"},
    };
    g_autoptr(Arena) arena = arena_create();

    for (int i = 0; i < LENGTH_OF(cases); i++)
        assert_contains(bound_text(arena, cases[i][0]), cases[i][1]);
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
        cmocka_unit_test(a_monitoring_role_gets_its_statements_and_no_secret),
        cmocka_unit_test(statements_are_grouped_to_give_the_servers_xids_and_commits),
        cmocka_unit_test(a_parameter_gets_its_value_from_where_it_stands),
        cmocka_unit_test(a_malformed_connection_string_is_not_echoed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
