/* Reading scenarios and machine profiles, without simulating them. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"
#include "tools/input/text.h"

#include <string.h>

#define IDLER "workload: [{transactions: 1, scripts: [{sql: 'SELECT 1'}]}]\n"

static Arena *arena;
static Sandbox *box;
static Plan *plan;
static Point *point;

static void forget(void)
{
    point_destroy(g_steal_pointer(&point));
    plan_destroy(g_steal_pointer(&plan));
}

static int set_up(void **state)
{
    (void)state;
    arena = arena_create();
    box = sandbox_create();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    forget();
    sandbox_destroy(box);
    arena_destroy(arena);
    return 0;
}

/* Valid until the next call. */
static const Scenario *point_at(int position)
{
    Error error = {0};

    point_destroy(point);
    if (!(point = plan_point(plan, position, 0, &error)))
        fail_msg("%s", error.message);
    return &point->scenario;
}

static const Scenario *read_words(const char *const *words)
{
    Error error = {0};

    forget();
    if (!(plan = scenario_plan(arena, words, &error)))
        fail_msg("%s", error.message);
    return point_at(0);
}

static const char *refusal_of(const char *const *words)
{
    Error error = {0};

    forget();
    if ((plan = scenario_plan(arena, words, &error)))
        fail_msg("this was accepted: %.300s", words[0]);
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_contains(error.message, "; ");
    return arena_copy_text(arena, error.message);
}

#define READ(...) read_words(OVERRIDES(__VA_ARGS__))
#define REFUSAL(...) refusal_of(OVERRIDES(__VA_ARGS__))

static const char *resolved(void)
{
    return tree_write(arena, point_resolved_tree(arena, point));
}

static const char *repeated(const char *text, int count)
{
    g_autoptr(GString) all = g_string_new("");

    while (count-- > 0)
        g_string_append(all, text);
    return arena_copy_text(arena, all->str);
}

static const char whole[] = "name: Größe\n"
                            "postgres:\n"
                            "  version: 9.6\n"
                            "  settings: {shared_buffers: 8GB, fsync: no}\n"
                            "  mechanisms: {bgreclaimer: on, slru_pages: {subtransaction: 5}}\n"
                            "machine: {sockets: 2, cores: 48, threads: 96, memory: 384GB}\n"
                            "database: {scale: 100}\n"
                            "run: {duration: 2min, precision: 1%, progress: 500ms}\n"
                            "workload:\n"
                            "  - name: café\n"
                            "    clients: \"64\"\n"
                            "    threads: 100\n"
                            "    remote: {round_trip: 250us}\n"
                            "    scripts:\n"
                            "      - {builtin: select, weight: 9}\n"
                            "      - sql: |\n"
                            "          \\set a 1 + \\\n"
                            "             2\n"
                            "          SELECT :a;\n"
                            "  - {name: pool, clients: 30, idle: true}\n";

TEST(values_take_their_keys_types_and_units)
{
    const Scenario *scenario = READ(whole);
    const Group *group = &scenario->groups.items[0];

    assert_string_equal(scenario->release->name, "9.6");
    assert_int_equal(scenario->settings.shared_buffers, 1048576);
    assert_false(scenario->settings.fsync);
    assert_int_equal(scenario->settings.subtransaction_buffers, 5);
    assert_true(scenario->mechanisms.bgreclaimer);
    assert_int_equal(scenario->machine.memory_bytes, 384LL << 30);
    assert_int_equal(scenario->run.duration, 120 * SECOND);
    assert_int_equal(scenario->run.progress, 500 * MILLISECOND);
    assert_within(scenario->run.precision, 0.01, 1e-12);
    assert_int_equal(group->clients, 64);
    assert_int_equal(group->threads, 64);
    assert_int_equal(group->round_trip, 250 * MICROSECOND);
    assert_int_equal(group->program.scripts.items[0].weight, 9);
    assert_true(scenario->groups.items[1].idle);
}

TEST(what_is_left_out_has_its_documented_default)
{
    const Scenario *scenario = READ(IDLER);

    assert_string_equal(scenario->release->name, "18");
    assert_int_equal(scenario->settings.shared_buffers, 16384);
    assert_int_equal(scenario->run.seed, 1);
    assert_true(scenario->run.warm);
    assert_int_equal(scenario->scale, 0);
    assert_int_equal(scenario->machine.threads, 16);
    assert_int_equal(scenario->groups.items[0].clients, 1);
    assert_int_equal(scenario->groups.items[0].protocol, PROTOCOL_SIMPLE);
    assert_string_equal(READ(IDLER "postgres: {version: 10}")->release->name, "10");
    assert_string_equal(READ(IDLER "postgres: {version: '16.4'}")->release->name, "16");
}

TEST(a_file_reads_alike_however_it_was_saved)
{
    static const char *const forms[][3] = {{"UTF-8", "\ufeff", "\r\n"},
                                           {"UTF-8", "", "\r"},
                                           {"UTF-16LE", "\ufeff", "\r\n"},
                                           {"UTF-16BE", "\ufeff", "\n"}};

    READ(whole);
    const char *clean = resolved();
    for (int i = 0; i < LENGTH_OF(forms); i++) {
        g_autoptr(GString) text = g_string_prepend(g_string_new(whole), forms[i][1]);
        gsize length;
        g_string_replace(text, "\n", forms[i][2], 0);
        g_autofree char *bytes =
            g_convert(text->str, -1, forms[i][0], "UTF-8", NULL, &length, NULL);

        sandbox_write_bytes(box, "saved.yaml", bytes, length);
        READ(sandbox_path(box, "saved.yaml"));
        assert_string_equal(resolved(), clean);
        assert_string_equal(plan->sweep.name, "Größe");
    }
    sandbox_write_bytes(box, "binary.yaml", "name: a\nrun: \0\n", 15);
    assert_contains(REFUSAL(sandbox_path(box, "binary.yaml")), "binary.yaml:2: this is not text");
    sandbox_write(box, "latin.yaml", "run: {}\nname: caf\xe9\n");
    assert_contains(REFUSAL(sandbox_path(box, "latin.yaml")), "save it as UTF-8");
}

TEST(scripts_and_conf_files_are_bytes_and_what_is_stored_is_utf8)
{
    static const char bench[] = "bench -t 3 -r -f s.sql --conf c.conf --format json";

    sandbox_write(box, "s.sql", "\\set a 1 + \\\n 2\nSELECT :a, 'x';\n");
    sandbox_write(box, "c.conf", "shared_buffers = 1MB\n");
    const char *clean = sandbox_output(box, "%s --no-store", bench);
    sandbox_write(box, "s.sql", "\ufeff\\set a 1 + \\\r\n 2\r\nSELECT :a, 'x';\r\n");
    sandbox_write(box, "c.conf", "\ufeffshared_buffers = 1MB\r\n");
    assert_string_equal(json_text_at(box, sandbox_output(box, "%s --no-store", bench), "runs"),
                        json_text_at(box, clean, "runs"));

    sandbox_write(box, "s.sql", "-- caf\xe9\nSELECT 'h\xf4tel';\n");
    sandbox_write(box, "c.conf", "# caf\xe9\nmy.caf\xe9 = 1\nsearch_path = '\\351'\n");
    const char *json = sandbox_output(box, "%s", bench);
    const char *stored = sandbox_output(box, "show --scenario");
    assert_true(g_utf8_validate(json, -1, NULL) && g_utf8_validate(stored, -1, NULL));
    sandbox_write(box, "stored.yaml", stored);
    assert_string_equal(
        json_text_at(box, sandbox_output(box, "run stored.yaml --no-store --format json"),
                     "runs/0/metrics"),
        json_text_at(box, json, "runs/0/metrics"));

    sandbox_write_bytes(box, "s.sql", "\xff\xfeS\0E\0", 6);
    assert_contains(sandbox_pgsim(box, "%s", bench).err, "s.sql:1: there is a zero byte");
}

TEST(a_resolved_scenario_reads_back_as_itself)
{
    READ(whole);
    const char *once = resolved();
    READ(once);
    assert_string_equal(resolved(), once);
}

TEST(json_aliases_and_merge_keys_are_yaml_too)
{
    const Scenario *scenario =
        READ("{\"workload\": [&a {\"clients\": 3, \"transactions\": 1e3, \"scripts\": [{\"sql\": "
             "\"SELECT 1;\\nSELECT 2;\"}]},\n {<<: *a, \"clients\": 4}]}");

    assert_int_equal(scenario->groups.items[1].clients, 4);
    assert_int_equal(scenario->groups.items[1].transactions, 1000);
    assert_string_equal(scenario->groups.items[1].name, "group2");

    assert_contains(REFUSAL("{\"name\": \"\\ud83d\\udc18\", " IDLER "}"), "itself, in UTF-8");
}

TEST(each_mistake_is_refused_at_its_line_with_a_remedy)
{
    static const char *const cases[][3] = {
        {IDLER "databse: {}", ":2: ", "did you mean database?"},
        {IDLER "scale: 5", ":2: ", "indent it under `database`"},
        {IDLER "run:\n  duration: 5kB", ":3: ", "with the unit"},
        {IDLER "run:\n  duration: 1,5s", ":3: ", "without commas"},
        {IDLER "run:\n  seed: 1\n  seed: 2", ":4: ", "repeated from line 3"},
        {IDLER "run:\n\tseed: 1", ":3: ", "use spaces"},
        {"```yaml\n" IDLER "```\n", ":1: ", "Markdown fence"},
        {"name:\u00a0a\n" IDLER, ":1: ", "no-break space"},
        {"// a remark\n" IDLER, ":1: ", "start it with #"},
        {IDLER "run: {start: cold,\n  age: 5s}", ":3: ", "a cold start has no age"},
        {IDLER "name: 'open", ":2: ", "not valid YAML"},
        {IDLER "---\nname: b", ":3: ", "second YAML document"},
        {IDLER "postgres: {version: 8.4}", ":2: ", "use 9.4, 9.5"},
        {IDLER "postgres: {conf: absent.conf}", ":2: ", "cannot read \"absent.conf\""},
        {IDLER "postgres: {mechanisms: {slru_lok: bank}}", ":2: ", "did you mean slru_lock?"},
        {IDLER "postgres: {mechanisms: {snapshot: new}}", ":2: ", "pgxact, dense or reuse"},
        {IDLER "machine: defualt", ":2: ", "did you mean default?"},
        {IDLER "machine: {memory: 64}", ":2: ", "with the unit"},
        {IDLER "machine: {sockets: 2,\n cores: 3, threads: 3}", ":3: ", "do not fit together"},
        {IDLER "machine: {costs: {line_transfer: 5h}}", ":2: ", "past its limit"},
        {IDLER "database: {fillfactor: 90}", ":2: ", "add `scale`"},
        {IDLER "sweep:\n  workload.main.clients:\n  - 1\n  - 101",
         ":5: ", "max_connections is 100"},
        {IDLER "sweep: {workload.mian.clients: [1]}", ":2: ", "use main"},
        {IDLER "sweep: {run.seed: []}", ":2: ", "no list of values"},
        {"name: empty", ":1: ", "no workload"},
        {"workload:\n- clients: 2", ":2: ", "nothing ends the group"},
        {"workload:\n- transactions: 1\n  clients: [1, 2]", ":3: ", "under `sweep`"},
        {"workload:\n- transactions: 1\n  clients: 1.5", ":3: ", "a whole number"},
        {"workload:\n- idle: on\n  rate: 5", ":3: ", "an idle group runs nothing"},
        {"workload:\n- transactions: 1\n  scripts:\n  - file: absent.sql", ":4: ", "absent.sql"},
        {"workload:\n- transactions: 1\n  scripts:\n  - sql: |\n      SELECT 1;\n      \\sett a 1",
         ":6: ", "set"},
        {"workload:\n- transactions: 1\n  scripts:\n  - sql: \\set a 1\n      SELECT 1;",
         ":4: ", "put | after the key"},
    };

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        const char *message = REFUSAL(cases[i][0]);
        assert_contains(message, arena_printf(arena, "test.yaml%s", cases[i][1]));
        assert_contains(message, cases[i][2]);
    }
}

TEST(past_a_limit_the_refusal_names_it)
{
    const char *bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
    for (int i = 1; i < 12; i++)
        bomb = arena_printf(arena, "%sa%d: &a%d [%sx]\n", bomb, i, i,
                            repeated(arena_printf(arena, "*a%d, ", i - 1), 10));
    const char *values = arena_printf(arena, "[%s1]", repeated("1, ", 399));

    assert_contains(REFUSAL(bomb), "limit of 2000000 values");
    assert_contains(REFUSAL(repeated("[", 10000)), "limit of 32 levels");
    assert_contains(REFUSAL(arena_printf(arena, IDLER "sweep: {run.seed: %s, commit_delay: %s}",
                                         values, values)),
                    "limit of 100000 points");
    assert_contains(REFUSAL(IDLER, "workload.main.clients=100001"), "1 to 100000");
    assert_contains(REFUSAL(IDLER, "database.scale=1e9"), "1 to 250000");
    assert_contains(REFUSAL(IDLER, "machine.threads=1e6"), "past its limit");
    assert_contains(REFUSAL(IDLER, "run.duration=1h", "run.progress=1ms"), "100000 intervals");
}

TEST(a_run_must_end_before_the_engines_clock_does)
{
    assert_int_equal(READ(IDLER, "run.duration=36h")->run.duration, SECOND * 3600 * 36);
    assert_contains(REFUSAL(IDLER, "run.duration=37h"), "to 36h");
    assert_contains(REFUSAL(IDLER, "workload.main.start_at=2d"), "to 36h");
    assert_contains(REFUSAL(IDLER, "workload.main.rate=1", "workload.main.transactions=144000"),
                    "after 40.0 simulated hours, past the limit of 36h");
}

TEST(a_profile_takes_what_it_leaves_out_from_its_base)
{
    double usual_poll = READ(IDLER)->machine.costs.spin_poll;

    sandbox_write(box, "hardware/big.yaml",
                  "sockets: 4\ncores: 64\nthreads: 128\n"
                  "costs: {line_transfer: {value: 0.06us, source: a guess}}\n");
    sandbox_write(box, "hardware/bigger.yaml", "base: big.yaml\nmemory: 1TB\n");
    sandbox_write(box, "on-big.yaml", IDLER "machine: hardware/bigger.yaml\n");
    const MachineProfile *machine =
        &READ(sandbox_path(box, "on-big.yaml"), "machine.threads=256")->machine;

    assert_int_equal(machine->cores, 64);
    assert_int_equal(machine->threads, 256);
    assert_int_equal(machine->memory_bytes, 1LL << 40);
    assert_within(machine->costs.line_transfer, 60, 1e-12);
    assert_true(machine->costs.spin_poll == usual_poll);

    sandbox_write(box, "hardware/big.yaml", "base: bigger.yaml\n");
    assert_contains(REFUSAL(sandbox_path(box, "on-big.yaml")), "its own base");
}

static const char swept[] =
    IDLER "sweep:\n"
          "  workload.main.clients: [16, 64, 96]\n"
          "  build:\n"
          "    master: {}\n"
          "    patched: {postgres.mechanisms.max_usage_count: 9, fsync: off}\n";

TEST(the_last_axis_varies_fastest)
{
    READ(swept);
    assert_int_equal(sweep_size(&plan->sweep), 6);
    for (int position = 0; position < 6; position++) {
        const Scenario *scenario = point_at(position);
        assert_int_equal(scenario->groups.items[0].clients, ((int[]){16, 64, 96})[position / 2]);
        assert_int_equal(scenario->mechanisms.max_usage_count, position % 2 ? 9 : 5);
        assert_int_equal(scenario->settings.fsync, position % 2 == 0);
    }
}

TEST(an_override_narrows_an_axis_and_wins_over_the_sweep)
{
    assert_int_equal(READ(swept, "workload.main.clients=3")->groups.items[0].clients, 3);
    assert_int_equal(sweep_size(&plan->sweep), 2);

    const Scenario *scenario = READ(swept, "build=patched", "fsync=on");
    assert_int_equal(sweep_size(&plan->sweep), 3);
    assert_int_equal(scenario->mechanisms.max_usage_count, 9);
    assert_true(scenario->settings.fsync);

    READ(swept, "sweep.shared_buffers=[1MB, 2MB]");
    assert_int_equal(point_at(11)->settings.shared_buffers, 256);
    assert_contains(REFUSAL(swept, "build=new"), "use master or patched");
    assert_contains(REFUSAL(swept, "main.clients=3"), "write workload.main.clients");
}

TEST(each_override_of_the_manual_does_what_it_says)
{
    assert_int_equal(READ(whole, "shared_buffers=1GB")->settings.shared_buffers, 131072);
    assert_int_equal(READ(whole, "workload.café.clients=7")->groups.items[0].clients, 7);
    READ(whole, "workload.café.scripts.0.weight=5");
    assert_int_equal(point->groups.items[0].scripts.items[0].weight, 5);
    READ(whole, "postgres.mechanisms.slru_lock=bank");
    assert_contains(resolved(), "slru_lock: bank");
    assert_int_equal(READ(whole, "machine.costs.line_transfer=60ns")->machine.costs.line_transfer,
                     60);
    assert_int_equal(READ(whole, "machine={cores: 64, threads: 128}")->machine.threads, 128);
    assert_int_equal(point->scenario.machine.sockets, 2);
    assert_true(READ(whole, "workload.more={clients: 5, idle: on}")->groups.items[2].idle);
}

TEST(null_removes_a_key_and_makes_nothing)
{
    assert_true(READ(whole, "run.precision=null")->run.precision == 0);
    assert_int_equal(READ(whole, "shared_buffers=null")->settings.shared_buffers, 16384);
    assert_int_equal(READ(whole, "workload.pool=null")->groups.count, 1);
    assert_int_equal(
        READ(whole, "workload.café.scripts.0=null")->groups.items[0].program.scripts.count, 1);
    assert_false(READ(whole, "workload.café.remote=null")->groups.items[0].remote);
    READ(swept, "sweep.build=null");
    assert_int_equal(sweep_size(&plan->sweep), 3);

    assert_false(READ(whole, "workload.pool.remote.round_trip=null")->groups.items[1].remote);
    READ(whole, "run.age=null", "work_mem=null", "postgres.mechanisms.slru_lock=null",
         "machine.costs.line_transfer=60ns", "machine.costs.parse=null", "sweep.fsync=null");
    assert_contains(REFUSAL(whole, "run.precison=null"), "did you mean precision?");
    assert_contains(REFUSAL(whole, "shared_bufers=null"), "did you mean shared_buffers?");

    assert_true(READ(whole, "sweep.run.precision=[null, 2%]")->run.precision == 0);
    assert_string_equal(sweep_value(&plan->sweep, 0, 0)->datum.text, "null");
    assert_true(READ(whole, "sweep.kind={safe: {fsync: null}, fast: {}}")->settings.fsync);
    assert_false(point_at(1)->settings.fsync);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_take_their_keys_types_and_units),
        cmocka_unit_test(what_is_left_out_has_its_documented_default),
        cmocka_unit_test(a_file_reads_alike_however_it_was_saved),
        cmocka_unit_test(scripts_and_conf_files_are_bytes_and_what_is_stored_is_utf8),
        cmocka_unit_test(a_resolved_scenario_reads_back_as_itself),
        cmocka_unit_test(json_aliases_and_merge_keys_are_yaml_too),
        cmocka_unit_test(each_mistake_is_refused_at_its_line_with_a_remedy),
        cmocka_unit_test(past_a_limit_the_refusal_names_it),
        cmocka_unit_test(a_run_must_end_before_the_engines_clock_does),
        cmocka_unit_test(a_profile_takes_what_it_leaves_out_from_its_base),
        cmocka_unit_test(the_last_axis_varies_fastest),
        cmocka_unit_test(an_override_narrows_an_axis_and_wins_over_the_sweep),
        cmocka_unit_test(each_override_of_the_manual_does_what_it_says),
        cmocka_unit_test(null_removes_a_key_and_makes_nothing),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
