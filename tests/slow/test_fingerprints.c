/*
 * A refactoring or an optimisation leaves these trajectories as they were, to the nanosecond. They
 * prove nothing else: after a change to a model or a cost, `make fingerprints` records them anew.
 */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>
#include <inttypes.h>

#define RECORD "tests/slow/fingerprints.txt"

static const struct {
    const char *name, *scenario;
} CASES[] = {
    {"reads-with-eviction",
     "{postgres: {version: 9.4, settings: {shared_buffers: 32MB}}, database: {scale: 20}, "
     "run: {duration: 200ms}, workload: [{clients: 32, threads: 8, "
     "scripts: [{builtin: select-only}]}]}"},
    {"writes-from-cold",
     "{postgres: {version: 17, settings: {max_wal_size: 64MB}}, database: {scale: 10}, "
     "run: {start: cold, duration: 1s}, workload: [{clients: 16, threads: 4}]}"},
    {"writes-in-exact-order",
     "{postgres: {version: 13}, database: {scale: 5}, run: {duration: 200ms, exact: on}, "
     "workload: [{clients: 16, threads: 4, protocol: prepared}]}"},
    {"multixacts-and-savepoints",
     "{postgres: {version: 16}, database: {scale: 1}, run: {duration: 200ms}, "
     "workload: [{clients: 24, threads: 4, scripts: [{sql: 'BEGIN; SAVEPOINT s; "
     "SELECT 1 FROM pgbench_branches WHERE bid = 1 FOR KEY SHARE; COMMIT;'}]}]}"},
};

TEST(trajectories_are_as_recorded)
{
    g_autoptr(GString) found = g_string_new(NULL);
    g_autofree char *recorded = NULL;

    for (int i = 0; i < LENGTH_OF(CASES); i++) {
        Outcome *outcome = SIMULATE(CASES[i].scenario);
        g_string_append_printf(found, "%016" PRIx64 " %s\n", outcome->fingerprint, CASES[i].name);
        outcome_destroy(outcome);
    }
    if (g_getenv("RECORD_FINGERPRINTS"))
        assert_true(g_file_set_contents(RECORD, found->str, -1, NULL));
    assert_true(g_file_get_contents(RECORD, &recorded, NULL, NULL));
    if (!g_str_equal(found->str, recorded))
        fail_msg("trajectories have changed; if they were meant to, run `make fingerprints`\n"
                 "recorded:\n%sfound:\n%s",
                 recorded, found->str);
}

TEST(one_nanosecond_more_changes_a_fingerprint)
{
    Outcome *usual = SIMULATE(CASES[0].scenario, "machine.costs.message=1000ns");
    Outcome *slower = SIMULATE(CASES[0].scenario, "machine.costs.message=1001ns");

    assert_int_not_equal(usual->fingerprint, slower->fingerprint);
    outcome_destroy(usual);
    outcome_destroy(slower);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trajectories_are_as_recorded),
        cmocka_unit_test(one_nanosecond_more_changes_a_fingerprint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
