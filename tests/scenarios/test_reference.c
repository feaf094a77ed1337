/* Counters against those that real servers gave for the same scenarios, in tests/reference/. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glob.h>
#include <gsl/gsl_sort.h>
#include <math.h>
#include <sqlite3.h>
#include <string.h>

#define SCORED_MEANS                                                             \
    "SELECT key, json_extract(value, '$.mean') FROM json_each(?1, '$.metrics') " \
    "WHERE key IN (SELECT value FROM json_each(?1, '$.scored'))"

/* Adds the relative error of each counter that the recording marks as repeatable. */
static void add_errors(GArray *errors, sqlite3_stmt *means, const char *scenario)
{
    g_autofree char *path =
        g_strdup_printf("%.*sjson", (int)(strlen(scenario) - strlen("yaml")), scenario);
    g_autofree char *recording = NULL;
    assert_true(g_file_get_contents(path, &recording, NULL, NULL));
    Outcome *outcome = SIMULATE(scenario);

    sqlite3_bind_text(means, 1, recording, -1, SQLITE_TRANSIENT);
    while (sqlite3_step(means) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(means, 0);
        double real = sqlite3_column_double(means, 1);
        double simulated = metrics_value(&outcome->metrics, "%s", name);
        double error = fabs(simulated / real - 1);
        if (error > 0.15)
            fail_msg("%s: %s is %g, and was %g on a server", scenario, name, simulated, real);
        g_array_append_val(errors, error);
    }
    sqlite3_reset(means);
    outcome_destroy(outcome);
}

/* Half of the counters must be within 1%, nine in ten within 5%, and all within 15%. */
static void check_cases(const char *pattern)
{
    g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double));
    sqlite3 *database;
    sqlite3_stmt *means;
    glob_t cases;

    assert_int_equal(glob(pattern, 0, NULL, &cases), 0);
    assert_int_equal(sqlite3_open(":memory:", &database), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(database, SCORED_MEANS, -1, &means, NULL), SQLITE_OK);
    for (size_t i = 0; i < cases.gl_pathc; i++)
        add_errors(errors, means, cases.gl_pathv[i]);
    assert_true(errors->len > cases.gl_pathc);

    double *sorted = &g_array_index(errors, double, 0);
    gsl_sort(sorted, 1, errors->len);
    assert_between(sorted[errors->len / 2], 0, 0.01);
    assert_between(sorted[divide_up(errors->len * 9, 10) - 1], 0, 0.05);
    sqlite3_finalize(means);
    sqlite3_close(database);
    globfree(&cases);
}

TEST(buffer_pool_counters_match_a_real_servers)
{
    check_cases("tests/reference/pool-*.yaml");
}

TEST(write_counters_match_a_real_servers)
{
    check_cases("tests/reference/write-*.yaml");
}

TEST(slru_counters_match_a_real_servers)
{
    check_cases("tests/reference/slru-*.yaml");
}

TEST(freezing_counters_match_a_real_servers)
{
    check_cases("tests/reference/freeze-*.yaml");
}

TEST(counters_of_routines_and_toast_match_a_real_servers)
{
    check_cases("tests/reference/routine-*.yaml");
}

TEST(query_counters_match_a_real_servers)
{
    check_cases("tests/reference/query-*.yaml");
}

TEST(counters_of_partitions_and_of_each_kind_of_index_match_a_real_servers)
{
    check_cases("tests/reference/schema-*.yaml");
}

TEST(counters_of_a_primary_and_its_standby_match_real_servers)
{
    check_cases("tests/reference/standby-*.yaml");
}

TEST(counters_of_combined_reads_match_a_real_servers)
{
    check_cases("tests/reference/stream-*.yaml");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_of_routines_and_toast_match_a_real_servers),
        cmocka_unit_test(buffer_pool_counters_match_a_real_servers),
        cmocka_unit_test(counters_of_partitions_and_of_each_kind_of_index_match_a_real_servers),
        cmocka_unit_test(counters_of_combined_reads_match_a_real_servers),
        cmocka_unit_test(write_counters_match_a_real_servers),
        cmocka_unit_test(freezing_counters_match_a_real_servers),
        cmocka_unit_test(query_counters_match_a_real_servers),
        cmocka_unit_test(slru_counters_match_a_real_servers),
        cmocka_unit_test(counters_of_a_primary_and_its_standby_match_real_servers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
