/* Shadow caches against full runs at each size, and what pgsim size makes of them. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"
#include "tools/tune/hit_curves.h"

#define REFERENCE(name) "tests/reference/" name ".yaml"

static const double ONE_POINT = 0.01;

static const char CHURN[] =
    "postgres: {version: 15, settings: {fsync: off, shared_buffers: 512MB}}\n"
    "database: {scale: 1, setup: 'CREATE TABLE log (id int PRIMARY KEY, pad char(500))'}\n"
    "workload:\n"
    "  - {clients: 30, transactions: 200}\n"
    "  - transactions: 6\n"
    "    scripts:\n"
    "      - sql: |\n"
    "          INSERT INTO log SELECT g, '' FROM generate_series(1, 9000) g;\n"
    "          UPDATE log SET pad = 'x';\n"
    "          VACUUM log;\n"
    "          SELECT count(pad) FROM log;\n"
    "          TRUNCATE log;\n";

static const HitCurve *curve_named(const HitCurves *curves, const char *name)
{
    for (const HitCurve *curve = curves->items; curve < curves->items + curves->count; curve++)
        if (g_str_equal(curve->relation ? curve->relation : curve->cache, name))
            return curve;
    fail_msg("there is no curve for %s", name);
    return NULL;
}

static double shadow_ratio(const HitCurve *curve, int at)
{
    return 1 - curve->points.items[at].reads / curve->accesses;
}

static double own_ratio(const Outcome *outcome, const char *prefix)
{
    double hits = metrics_value(&outcome->metrics, "%s.blks_hit", prefix);
    return hits / (hits + metrics_value(&outcome->metrics, "%s.blks_read", prefix));
}

static void check_pool(const char *scenario, const char *start, const char *own_size)
{
    Outcome *shadowed = SIMULATE(scenario, start, own_size, "run.shadows=on",
                                 "run.shadow_sizes=[1MB, 8MB, 32MB, 96MB]");
    Outcomes full = SIMULATE_SWEEP(scenario, start, "sweep.shared_buffers=[1MB, 8MB, 32MB, 96MB]");
    HitCurves curves = hit_curves_of(shadowed->arena, &shadowed->metrics);

    for (int i = 0; i < full.count; i++) {
        assert_between(shadow_ratio(curve_named(&curves, "shared_buffers"), i) -
                           metrics_value(&full.items[i]->metrics, "hit_ratio"),
                       -ONE_POINT, ONE_POINT);
        assert_between(shadow_ratio(curve_named(&curves, "pgbench_accounts_pkey"), i) -
                           own_ratio(full.items[i], "relation.pgbench_accounts_pkey"),
                       -ONE_POINT, ONE_POINT);
    }
    outcomes_destroy(full);
    outcome_destroy(shadowed);
}

TEST(shadow_pools_are_within_a_point_of_full_runs)
{
    check_pool(REFERENCE("pool-gaussian"), "run.start=warm", "shared_buffers=1GB");
    check_pool(CHURN, "run.start=cold", "shared_buffers=512MB");
}

/* The simulated pool is large enough to need no ring; every shadow needs one. */
TEST(each_shadow_decides_for_itself_whether_a_scan_has_a_ring)
{
    check_pool(REFERENCE("pool-seqscan-ring"), "run.start=warm", "shared_buffers=1GB");
}

TEST(shadow_slrus_are_within_a_point_of_full_runs)
{
    const char *scenario = REFERENCE("slru-multixact-old-small");
    Outcome *shadowed = SIMULATE(scenario, "run.shadows=on");
    Outcomes full = SIMULATE_SWEEP(scenario, "sweep.multixact_member_buffers=[16, 32, 64]");
    HitCurves curves = hit_curves_of(shadowed->arena, &shadowed->metrics);
    const HitCurve *members = curve_named(&curves, "multixact_member");

    assert_true(shadow_ratio(members, 2) > shadow_ratio(members, 0) + 2 * ONE_POINT);
    for (int i = 0; i < full.count; i++)
        assert_between(shadow_ratio(members, i) - own_ratio(full.items[i], "slru.multixact_member"),
                       -ONE_POINT, ONE_POINT);
    outcomes_destroy(full);
    outcome_destroy(shadowed);
}

/* In exact order, because shadows must see every access and so turn one approximation off. */
TEST(shadows_do_not_disturb_the_run)
{
    Outcome *plain = SIMULATE(CHURN, "shared_buffers=16MB", "run.exact=on");
    Outcome *shadowed = SIMULATE(CHURN, "shared_buffers=16MB", "run.exact=on", "run.shadows=on");

    assert_true(plain->fingerprint == shadowed->fingerprint);
    outcome_destroy(plain);
    outcome_destroy(shadowed);
}

TEST(the_knee_is_where_the_hot_pages_fit)
{
    static const int reads[][2] = {{100, 900}, {200, 500}, {300, 100},
                                   {600, 70},  {1300, 0},  {2000, 0}};
    Outcome *outcome = outcome_create();

    metrics_add(outcome->arena, &outcome->metrics, 1000, "heap_blks_hit");
    for (int i = 0; i < LENGTH_OF(reads); i++)
        metrics_add(outcome->arena, &outcome->metrics, reads[i][1], "blks_read_at.%d", reads[i][0]);

    HitCurves curves = hit_curves_of(outcome->arena, &outcome->metrics);
    assert_int_equal(curves.items[0].knee, 2);
    assert_int_equal(curves.items[0].plateau, 4);
    outcome_destroy(outcome);
}

/* Scale 1 is 1,640 pages of accounts, which a warm pool of 16MB holds with their index. */
TEST(every_format_has_the_curves)
{
    const char *command = "size s.yaml --sizes 1MB,16MB";
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml",
                  "{database: {scale: 1}, run: {duration: 50ms},"
                  " workload: [scripts: [builtin: select-only]]}");
    const char *json = sandbox_output(box, "%s --format json", command);
    assert_true(json_number_at(box, json, "runs/0/curves/0/sizes/1/hit_ratio") == 1);
    assert_true(json_number_at(box, json, "runs/0/curves/0/knee") == 2048);
    assert_string_equal(json_text_at(box, json, "runs/0/curves/2/relation"), "pgbench_accounts");
    assert_between(json_number_at(box, json, "runs/0/curves/2/sizes/0/hit_ratio"), 0.01,
                   128.0 / 1640);
    assert_contains(sandbox_output(box, "%s --format csv", command),
                    "\nshared_buffers,,2048,16777216,1,,0,1\n");
    assert_contains(sandbox_output(box, "%s --set run.repeats=2 --output s.svg", command),
                    "<- knee");
    assert_contains(sandbox_read(box, "s.svg"), "pgbench_accounts");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shadow_pools_are_within_a_point_of_full_runs),
        cmocka_unit_test(each_shadow_decides_for_itself_whether_a_scan_has_a_ring),
        cmocka_unit_test(shadow_slrus_are_within_a_point_of_full_runs),
        cmocka_unit_test(shadows_do_not_disturb_the_run),
        cmocka_unit_test(the_knee_is_where_the_hot_pages_fit),
        cmocka_unit_test(every_format_has_the_curves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
