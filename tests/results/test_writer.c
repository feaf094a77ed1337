/* The pgbench lines expected here are in the form that pgbench 13, 14, 17 and 18 print. */
#include "results/print/page.h"
#include "results/record/average.h"
#include "results/record/meaning.h"
#include "results/record/remarks.h"
#include "tests/support/records.h"
#include "tests/support/unit.h"

#include <math.h>

static Arena *arena;
static Run *run; /* of a scenario that sweeps nothing */

static int set_up(__attribute__((unused)) void **state)
{
    arena = arena_create();
    run = record_run(record_lone_sweep(arena), 0);
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    run_destroy(run);
    arena_destroy(arena);
    return 0;
}

static const char *written(Format format)
{
    g_autofree char *text = record_written(format, &run, 1, NULL);
    return arena_copy_text(arena, text);
}

static const char *sweep_written(Format format, const Sweep *sweep, int count, char **notes)
{
    Run *runs[6];
    for (int i = 0; i < count; i++)
        runs[i] = record_run(sweep, i);
    g_autofree char *text = record_written(format, runs, count, notes);
    for (int i = 0; i < count; i++)
        run_destroy(runs[i]);
    return arena_copy_text(arena, text);
}

TEST(numbers_take_the_fewest_digits_that_read_back)
{
    assert_string_equal(number_exact(1048576).text, "1048576");
    assert_string_equal(number_exact(0.1).text, "0.1");
    assert_string_equal(number_exact(0.1 + 0.2).text, "0.30000000000000004");
    assert_string_equal(number_exact(-0.0).text, "0");
    assert_string_equal(number_exact(1e300).text, "1e+300");
    assert_string_equal(number_percent(0.99987).text, "99.987%");
}

TEST(settings_are_labelled_in_their_largest_whole_unit)
{
    assert_string_equal(setting_label(arena, &(RunSetting){"", datum_number(16384), "8kB"}),
                        "128MB");
    assert_string_equal(setting_label(arena, &(RunSetting){"", datum_number(300), "s"}), "5min");
    assert_string_equal(setting_label(arena, &(RunSetting){"", datum_number(200), "ms"}), "200ms");
    assert_string_equal(setting_label(arena, &(RunSetting){"", datum_number(-1), "8kB"}), "-1");
}

/* Without its line ends and indents. */
static const char *on_one_line(const char *json)
{
    g_auto(GStrv) lines = g_regex_split_simple("\n *", json, 0, 0);
    g_autofree char *line = g_strjoinv("", lines);
    return arena_copy_text(arena, line);
}

TEST(json_keeps_the_types_of_axis_values_and_settings)
{
    Sweep *sweep = record_sweep(arena);
    sweep->axes.items[1].values.items[1].datum = datum_number(16);
    const char *json = on_one_line(sweep_written(FORMAT_JSON, sweep, 2, NULL));
    assert_holds(json, "{\"runs\": [{\"point\": {\"postgres.settings.shared_buffers\": "
                       "\"128MB\",\"build\": \"master\"},");
    assert_holds(json, "]},{\"point\": {\"postgres.settings.shared_buffers\": \"128MB\","
                       "\"build\": 16},");
    assert_holds(json,
                 "{\"shared_buffers\": 16384,\"fsync\": false,\"synchronous_commit\": \"on\"}");
    assert_holds(json, "\"intervals\": {\"tps\": [950,1050]}");
    assert_holds(json, "\"notes\": [\"work_mem is not modelled\",\"the run is short\"]");
    assert_true(g_str_has_suffix(json, "\"diagnosis\": []}]}"));
    assert_string_equal(sweep_written(FORMAT_JSON, sweep, 0, NULL), "{\"runs\": []}\n");
}

TEST(json_has_a_timeline_only_if_progress_was_asked_for)
{
    assert_lacks(written(FORMAT_JSON), "timeline");
    run->progress_seconds = 1;
    const char *json = on_one_line(written(FORMAT_JSON));
    assert_holds(json, "{\"start_seconds\": 1,\"end_seconds\": 2,\"metrics\": {");
    assert_holds(json, "\"tps\": 1200");
}

TEST(no_format_prints_a_number_that_is_not_finite)
{
    record_set(run, "tps", NAN);
    record_set(run, "group.main.tps", INFINITY);
    record_set(run, "hit_ratio", NAN);
    record_set(run, "group.main.transactions", 0);
    for (Format format = FORMAT_TEXT; format <= FORMAT_JSON; format++) {
        assert_lacks(written(format), "nan");
        assert_lacks(written(format), "inf");
    }
}

TEST(json_escapes_text_and_mends_its_encoding)
{
    run->notes.items[0] = "\"a\\b\"\n\xff";
    assert_holds(written(FORMAT_JSON), "\"\\\"a\\\\b\\\"\\n\xef\xbf\xbd\"");
}

TEST(csv_quotes_text_and_disarms_formulas)
{
    Sweep *sweep = record_sweep(arena);
    sweep->axes.items[0].values.items[0].datum = datum_number(-1);
    sweep->axes.items[1].name = "@build";
    sweep->axes.items[1].values.items[0].datum.text = "=1+1";
    sweep->axes.items[1].values.items[1].datum.text = "a,\"b\"";
    const char *csv = sweep_written(FORMAT_CSV, sweep, 2, NULL);
    assert_holds(csv, "point,postgres.settings.shared_buffers,\"'@build\",tps,tps_low,tps_high,");
    assert_holds(csv, "\n1,-1,\"'=1+1\",1000,950,1050,4,");
    assert_holds(csv, "\n2,-1,\"a,\"\"b\"\"\",2000,1950,2050,2,");
}

TEST(csv_has_a_column_for_a_metric_of_any_point)
{
    Sweep *sweep = record_sweep(arena);
    Run *runs[] = {record_run(sweep, 0), record_run(sweep, 1)};
    record_set(runs[1], "wal_bytes", 77);
    g_autofree char *csv = record_written(FORMAT_CSV, runs, 2, NULL);
    assert_holds(csv, ",wal_bytes\n1,");
    assert_holds(csv, ",0\n2,");
    assert_true(g_str_has_suffix(csv, ",77\n"));
    run_destroy(runs[0]);
    run_destroy(runs[1]);
}

TEST(text_opens_with_pgbenchs_report)
{
    assert_true(g_str_has_prefix(written(FORMAT_TEXT),
                                 "transaction type: <builtin: select only>\n"
                                 "scaling factor: 10\n"
                                 "query mode: simple\n"
                                 "number of clients: 4\n"
                                 "number of threads: 2\n"
                                 "maximum number of tries: 1\n"
                                 "duration: 2 s\n"
                                 "number of transactions actually processed: 2000\n"
                                 "number of failed transactions: 0 (0.000%)\n"
                                 "latency average = 4.000 ms\n"
                                 "initial connection time = 500.000 ms\n"
                                 "tps = 1000.000000 (without initial connection time)\n"));
}

TEST(release_13_counts_connecting_in_one_of_two_tps_lines)
{
    run->release = "13";
    run->groups.items[0].transactions = 500;
    assert_holds(written(FORMAT_TEXT), "number of threads: 2\n"
                                       "number of transactions per client: 500\n"
                                       "number of transactions actually processed: 2000/2000\n"
                                       "latency average = 5.000 ms\n"
                                       "tps = 800.000000 (including connections establishing)\n"
                                       "tps = 1000.000000 (excluding connections establishing)\n");
}

TEST(reconnecting_is_reported_as_each_release_does)
{
    run->groups.items[0].connect = true;
    record_set(run, "group.main.connection_seconds", 4);
    assert_holds(written(FORMAT_TEXT), "average connection time = 2.000 ms\n"
                                       "tps = 1000.000000 (including reconnection times)\n");
    run->release = "13";
    assert_holds(written(FORMAT_TEXT), "tps = 1000.000000 (including connections establishing)\n"
                                       "tps = 2000.000000 (excluding connections establishing)\n");
}

TEST(a_rate_and_a_latency_limit_add_their_lines)
{
    run->progress_seconds = 1;
    run->groups.items[0].rate = 1250;
    run->groups.items[0].latency_limit_ms = 0.5;
    record_set(run, "group.main.skipped", 500);
    record_set(run, "group.main.late", 100);
    record_set(run, "group.main.lag_avg_ms", 0.25);
    record_set(run, "group.main.lag_max_ms", 3);
    const char *text = written(FORMAT_TEXT);
    assert_holds(text, "progress: 1.0 s, 800.0 tps, lat 5.000 ms stddev 0.500, 0 failed, lag "
                       "0.000 ms, 0 skipped\nprogress: 2.0 s, 1200.0 tps,");
    assert_holds(text, "number of transactions skipped: 500 (20.000%)\n"
                       "number of transactions above the 0.5 ms latency limit: 100/2000 (5.000%)\n"
                       "latency average = 4.000 ms\n"
                       "latency stddev = 0.500 ms\n"
                       "rate limit schedule lag: avg 0.250 (max 3.000) ms\n");
    run->release = "14";
    assert_holds(written(FORMAT_TEXT), "stddev 0.500, lag 0.000 ms, 0 skipped\n");
    assert_holds(written(FORMAT_TEXT), "skipped: 500 (20.000 %)\n");
}

TEST(each_script_has_a_block_with_its_commands_and_failures)
{
    RunScript script = {.name = "update.sql", .weight = 3};
    VECTOR_ADD(arena, script.commands) = "";
    VECTOR_ADD(arena, script.commands) = "END;";
    VECTOR_ADD(run->arena, run->groups.items[0].scripts) = script;
    record_set(run, "group.main.failed", 500);
    record_set(run, "group.main.script.1.transactions", 1500);
    record_set(run, "group.main.script.1.failed", 500);
    record_set(run, "group.main.script.1.latency_avg_ms", 1.5);
    record_set(run, "group.main.script.1.command.1.latency_ms", 0.125);
    record_set(run, "group.main.script.1.command.1.failed", 500);
    const char *text = written(FORMAT_TEXT);
    assert_holds(text, "transaction type: multiple scripts\n");
    assert_holds(text, "500 (20.000%)\nlatency average = 3.200 ms (including failures)\n");
    assert_holds(text, "SQL script 2: update.sql\n"
                       " - weight: 3 (targets 75.0% of total)\n"
                       " - 1500 transactions (75.0% of total, tps = 750.000000)\n"
                       " - number of failed transactions: 500 (25.000%)\n"
                       " - latency average = 1.500 ms\n"
                       " - latency stddev = 0.000 ms\n"
                       " - statement latencies in milliseconds and failures:\n"
                       "         0.125         500  END;\n");
    run->release = "18";
    assert_holds(written(FORMAT_TEXT),
                 " - 2000 transactions (80.0% of total)\n"
                 " - number of transactions actually processed: 1500 (tps = 750.000000)\n");
}

TEST(groups_are_named_when_there_are_several)
{
    VECTOR_ADD(run->arena, run->groups) = (RunGroup){.name = "pool", .clients = 90, .idle = true};
    assert_holds(written(FORMAT_TEXT), "group: main\ntransaction type");
    assert_holds(written(FORMAT_TEXT), "\n\ngroup: pool\nnumber of idle connections: 90\n");
}

TEST(waits_locks_and_counters_follow_the_report)
{
    const char *text = written(FORMAT_TEXT);
    assert_holds(text, "CPU                         75.0%      3.00\n"
                       "LWLock:BufferMapping        25.0%      1.00\n");
    assert_holds(text, "BufferMapping     400          0        7     2.000\n");
    assert_holds(text, "tables           300    100      75.0%\n");
    assert_holds(text, "* BufferMapping is contended.\n");
    assert_lacks(text, "WAL");
    assert_lacks(text, "SLRU");

    record_set(run, "wal_bytes", 500000);
    record_set(run, "slru.subtransaction.blks_read", 5);
    record_set(run, "slru.transaction.blks_read", 0);
    assert_holds(written(FORMAT_TEXT), "WAL bytes  500000              250\n");
    assert_holds(written(FORMAT_TEXT), "\nsubtransaction ");
    assert_lacks(written(FORMAT_TEXT), "\ntransaction  ");
}

TEST(a_sweep_is_a_table_with_each_diagnosis_and_note_once)
{
    g_autofree char *notes = NULL;
    assert_string_equal(sweep_written(FORMAT_TEXT, record_sweep(arena), 3, &notes),
                        "pool: How large a pool?\n"
                        "\n"
                        "   shared_                       latency  p99    hit\n"
                        "#  buffers  build     tps   +/-       ms   ms  ratio  top wait\n"
                        "-  -------  -------  ----  ----  -------  ---  -----  -----------------\n"
                        "1    128MB  master   1000  5.0%    4.000    -  50.0%  25% BufferMapping\n"
                        "2    128MB  patched  2000  2.5%    2.000    -  50.0%  -\n"
                        "3      1GB  master   3000  1.7%    1.333    -  70.0%  25% BufferMapping\n"
                        "\n"
                        "* Points 1, 3: BufferMapping is contended.\n");
    assert_string_equal(notes, "note: work_mem is not modelled\nnote: the run is short\n");
}

TEST(sentences_that_differ_only_in_figures_are_given_once_with_ranges)
{
    const char *said[] = {"t1 waits 9% (0.50 ms) in 9.5.", "t2 waits 9% (0.50 ms) in 9.5.",
                          "t1 waits 12% (0.25 ms) in 9.5."};
    Remarks remarks = {.pools_figures = true};
    for (int i = 0; i < LENGTH_OF(said); i++)
        remarks_add(arena, &remarks, said[i], i);

    assert_int_equal(remarks.list.count, 2);
    assert_string_equal(positions_label(arena, &remarks.list.items[0]->positions), "1, 3");
    assert_string_equal(remark_sentence(arena, remarks.list.items[0]),
                        "t1 waits 9-12% (0.25-0.50 ms) in 9.5.");
    remarks_free(&remarks);
}

TEST(a_table_too_wide_for_mail_is_split_beside_its_first_column)
{
    Page page = page_create(PAGE_MAIL);
    Table table = table_create(&page);
    for (int i = 0; i < 3; i++)
        table_column(&table, ALIGN_LEFT, (const char *[]){"#", "a", "b"}[i], "");
    table_cell(&table, "7");
    table_cell(&table, "%040d", 1);
    table_cell(&table, "\x1b%080d", 2);
    page_table(&page, &table);
    g_autofree char *text = page_finish(&page);
    assert_holds(text, arena_printf(arena, "\n7  %040d\n\n#  b\n", 1));
    assert_holds(text, arena_printf(arena, "\n7   %065d...\n", 0));
}

TEST(output_that_cannot_be_written_is_a_failure)
{
    FILE *full = fopen("/dev/full", "w");
    Writer *writer = writer_create(FORMAT_JSON, full, NULL);
    writer_add(writer, run);
    Error error;
    assert_false(writer_finish(writer, &error));
    assert_holds(error.message, "No space left");
    fclose(full);
}

TEST(repeats_average_with_students_interval)
{
    Run *runs[] = {run, record_run(run->sweep, 1), record_run(run->sweep, 2)};
    runs[2]->outcome->timeline.count = 1;
    VECTOR_ADD(arena, runs[1]->outcome->diagnosis) = "typical";
    Outcome *mean =
        outcome_average((Outcome *[]){run->outcome, runs[1]->outcome, runs[2]->outcome}, 3);
    run_destroy(runs[1]);
    run_destroy(runs[2]);

    /* 1000, 2000 and 3000 deviate by 1000, and t is 4.3027 with two degrees of freedom. */
    assert_within(metrics_value(&mean->metrics, "tps"), 2000, 1e-12);
    assert_within(metrics_find(&mean->metrics, "tps")->half_width, 4302.7 / sqrt(3), 1e-4);
    assert_within(metrics_value(&mean->metrics, "wait.LWLock:BufferMapping"), 0.5 / 3, 1e-12);
    assert_int_equal(mean->timeline.count, 2);
    assert_within(metrics_value(&mean->timeline.items[0].metrics, "tps"), 1600, 1e-12);
    assert_within(metrics_value(&mean->timeline.items[1].metrics, "tps"), 1800, 1e-12);
    assert_int_equal(mean->notes.count, 1);
    assert_string_equal(mean->diagnosis.items[0], "typical");
    outcome_destroy(mean);
}

TEST(one_repeat_keeps_its_own_interval)
{
    Outcome *mean = outcome_average(&run->outcome, 1);
    assert_within(metrics_find(&mean->metrics, "tps")->half_width, 50, 0);
    outcome_destroy(mean);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(numbers_take_the_fewest_digits_that_read_back, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(settings_are_labelled_in_their_largest_whole_unit, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(json_keeps_the_types_of_axis_values_and_settings, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(json_has_a_timeline_only_if_progress_was_asked_for, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(no_format_prints_a_number_that_is_not_finite, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(json_escapes_text_and_mends_its_encoding, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(csv_quotes_text_and_disarms_formulas, set_up, tear_down),
        cmocka_unit_test_setup_teardown(csv_has_a_column_for_a_metric_of_any_point, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(text_opens_with_pgbenchs_report, set_up, tear_down),
        cmocka_unit_test_setup_teardown(release_13_counts_connecting_in_one_of_two_tps_lines,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(reconnecting_is_reported_as_each_release_does, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_rate_and_a_latency_limit_add_their_lines, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(each_script_has_a_block_with_its_commands_and_failures,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(groups_are_named_when_there_are_several, set_up, tear_down),
        cmocka_unit_test_setup_teardown(waits_locks_and_counters_follow_the_report, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_sweep_is_a_table_with_each_diagnosis_and_note_once,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            sentences_that_differ_only_in_figures_are_given_once_with_ranges, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_table_too_wide_for_mail_is_split_beside_its_first_column,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(output_that_cannot_be_written_is_a_failure, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(repeats_average_with_students_interval, set_up, tear_down),
        cmocka_unit_test_setup_teardown(one_repeat_keeps_its_own_interval, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
