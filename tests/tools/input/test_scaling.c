/* `traffic` and `data`. The expected numbers are worked by hand. */
#include "models/run/simulation.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include "tests/support/command.h"

#define ORDER_ENTRY "scenarios/examples/order-entry.yaml"

typedef struct Read {
    Arena *arena;
    Plan *plan;
    Point *point;
    Error error;
} Read;

static void read_clear(Read *read)
{
    point_destroy(read->point);
    plan_destroy(read->plan);
    arena_destroy(read->arena);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Read, read_clear)

static Read read_point(const char *const *words)
{
    Read read = {.arena = arena_create()};

    read.plan = scenario_plan(read.arena, words, &read.error);
    read.point = read.plan ? plan_point(read.plan, 0, 0, &read.error) : NULL;
    return read;
}

#define READ(name, ...)                                     \
    g_auto(Read) name = read_point(OVERRIDES(__VA_ARGS__)); \
    if (!name.point) {                                      \
        fail_msg("%s", name.error.message);                 \
        return;                                             \
    }

static int64_t rows_of(const Point *point, const char *name)
{
    int64_t rows = 0;

    foreach_ptr (const TableDefinition, table, point->scenario.schema.tables)
        for (int i = 0; g_str_equal(table->name, name) && i < table->loaded.count; i++)
            rows += table->loaded.items[i].count;
    return rows;
}

TEST(traffic_multiplies_rates_or_else_clients_and_leaves_jobs_alone)
{
    READ(read,
         "{database: {scale: 1}, run: {duration: 1s}, workload: [{clients: 4, rate: 100},"
         " {clients: 4, threads: 2}, {clients: 1}, {clients: 2, transactions: 1},"
         " {clients: 5, idle: on}]}",
         "traffic=2.5");
    const Group *groups = read.point->scenario.groups.items;
    static const int clients[] = {4, 10, 1, 2, 5};

    assert_within(groups[0].rate, 250, 0);
    assert_int_equal(groups[1].threads, 5);
    for (int i = 0; i < LENGTH_OF(clients); i++)
        assert_int_equal(groups[i].clients, clients[i]);
}

static const char shop[] =
    "database:\n"
    "  tables: {carts: {rows: 3000, size: 800kB}}\n"
    "  setup: |\n"
    "    CREATE TABLE kinds (id int); CREATE TABLE users (id serial, name varchar(1000));\n"
    "    CREATE TABLE orders (id int, user_id int); CREATE TABLE tags (user_id int, n int);\n"
    "    INSERT INTO kinds SELECT generate_series(1, 10);\n"
    "    INSERT INTO users SELECT generate_series(1, 1000);\n"
    "    INSERT INTO orders SELECT g, g % 1000 + 1 FROM generate_series(0, 4999) g;\n"
    "    INSERT INTO tags SELECT id, n FROM users, generate_series(1, 200) n;\n"
    "    SELECT setval('users_id_seq', 1000);\n"
    "workload:\n"
    "  - transactions: 10\n"
    "    variables: {last: 4999}\n"
    "    scripts:\n"
    "      - sql: |\n"
    "          \\set dice random(1, 1000)\n"
    "          \\set user random_zipfian(1, 1000, 1.1)\n"
    "          \\set first random(0, 4900)\n"
    "          \\set cart 1 + permute(:user, 3000)\n"
    "          \\if :dice < 500\n"
    "          SELECT * FROM orders WHERE id BETWEEN :first AND :last LIMIT 1000;\n"
    "          \\endif\n";

TEST(data_multiplies_each_table_once_and_key_ranges_follow)
{
    READ(read, shop, "data=3");
    const char *script = read.point->groups.items[0].scripts.items[0].source.text;
    const char *setup = read.point->database.setup.text;

    assert_int_equal(rows_of(read.point, "kinds"), 10);
    assert_int_equal(rows_of(read.point, "users"), 3000);
    assert_int_equal(rows_of(read.point, "orders"), 15000);
    assert_int_equal(rows_of(read.point, "tags"), 600000);
    assert_int_equal(rows_of(read.point, "carts"), 9000);
    assert_contains(setup, "g % 3000 + 1");
    assert_contains(setup, "varchar(1000)");
    assert_contains(setup, "seq', 3000)");
    assert_contains(script, "dice random(1, 1000)\n\\set user random_zipfian(1, 3000, 1.1)\n"
                            "\\set first random(0, 14900)\n\\set cart 1 + permute(:user, 9000)");
    assert_contains(script, "LIMIT 1000");
    assert_string_equal(read.point->groups.items[0].variables.items[0].value, "14999");
}

/* As in TPC-C, the warehouses multiply and the items do not. */
TEST(a_terabyte_of_compound_keys_needs_little_memory)
{
    READ(read, ORDER_ENTRY, "data=7000");

    assert_int_equal(rows_of(read.point, "item"), 100000);
    assert_int_equal(rows_of(read.point, "stock"), 1400000000);
    assert_int_equal(rows_of(read.point, "order_line"), 4200000000);
    assert_between(simulation_memory_bytes(&read.point->scenario), 0, 100 << 20);
}

/* \gset fails without its row, and 1 / 0 if that is the wrong one. */
TEST(indexes_that_are_not_sorted_whole_find_every_row)
{
    static const char scenario[] =
        "database:\n"
        "  variables: {n: 1000000}\n"
        "  setup: |\n"
        "    CREATE TABLE t (id bigint, a int, b int, name text, owner text);\n"
        "    INSERT INTO t SELECT g, g / 100, g * 7 % 100, 'u' || lpad(g::text, 12, '0'),\n"
        "      lpad((g % :n + 1)::text, 9, '0')\n"
        "    FROM generate_series(0, 1000 * :n - 1) g;\n"
        "    CREATE UNIQUE INDEX ON t (a, b); CREATE UNIQUE INDEX ON t (name);\n"
        "    CREATE INDEX ON t (owner, id);\n"
        "run: {start: cold}\n"
        "workload:\n"
        "  - transactions: 300\n"
        "    scripts:\n"
        "      - sql: |\n"
        "          \\set g random(0, 1000 * :n - 1)\n"
        "          SELECT id AS i FROM t WHERE a = :g / 100 AND b = :g::bigint * 7 % 100 \\gset\n"
        "          SELECT id AS j FROM t WHERE name = 'u' || lpad(:g::text, 12, '0') \\gset\n"
        "          SELECT id AS k FROM t WHERE owner = lpad((:g % :n + 1)::text, 9, '0')\n"
        "            AND id = :g \\gset\n"
        "          \\set x 1 / CASE WHEN :i = :g AND :j = :g AND :k = :g THEN 1 ELSE 0 "
        "END\n";
    READ(read, scenario);
    assert_between(simulation_memory_bytes(&read.point->scenario), 0, 100 << 20);

    Outcome *outcome = SIMULATE(scenario);
    assert_int_equal(metrics_value(&outcome->metrics, "transactions"), 300);
    outcome_destroy(outcome);
}

/* Of two billion rows the last 99,999,993 are new. 1 / 0 fails if a lookup finds another row. */
TEST(times_states_and_partial_indexes_need_no_sorting)
{
    static const char scenario[] =
        "database:\n"
        "  setup: |\n"
        "    CREATE TABLE t (id bigint, at timestamptz, day date, owner int, state text);\n"
        "    INSERT INTO t SELECT g, timestamptz '2025-01-01' - (2000000000 - g) * interval '1 "
        "s',\n"
        "      date '2025-01-01' - (1000 - g % 1000)::int, (g + 3) % 30000000,\n"
        "      CASE WHEN g < 1900000006.5 THEN 'old' ELSE 'new' END\n"
        "    FROM generate_series(0, 1999999999) g;\n"
        "    CREATE INDEX ON t (at); CREATE INDEX ON t (day, id); CREATE INDEX ON t (state, id);\n"
        "    CREATE INDEX ON t (id) WHERE state = 'old';\n"
        "    CREATE INDEX ON t (owner) WHERE state = 'new';\n"
        "run: {start: cold}\n"
        "workload:\n"
        "  - transactions: 50\n"
        "    scripts:\n"
        "      - sql: |\n"
        "          \\set g random(1900000007, 1929999999)\n"
        "          SELECT id AS a FROM t\n"
        "            WHERE at = timestamptz '2025-01-01' - (2000000000 - :g) * interval '1 s' "
        "\\gset\n"
        "          SELECT id AS b FROM t\n"
        "            WHERE day = date '2025-01-01' - (1000 - :g % 1000)::int AND id = :g \\gset\n"
        "          SELECT id AS c FROM t WHERE state = 'new' ORDER BY id LIMIT 1 \\gset\n"
        "          SELECT max(id) AS d FROM t WHERE state = 'old' \\gset\n"
        "          SELECT min(id + 0) AS e FROM t\n"
        "            WHERE state = 'new' AND owner = (:g + 3) % 30000000 \\gset\n"
        "          \\set x 1 / CASE WHEN :a = :g AND :b = :g AND :c = 1900000007 AND :d = "
        "1900000006 "
        "AND :e = :g THEN 1 ELSE 0 END\n";
    READ(read, scenario);
    assert_between(simulation_memory_bytes(&read.point->scenario), 0, 100 << 20);

    Outcome *outcome = SIMULATE(scenario);
    assert_int_equal(metrics_value(&outcome->metrics, "transactions"), 50);
    outcome_destroy(outcome);
}

TEST(a_series_grows_by_its_length_and_a_year_is_no_size)
{
    READ(read,
         "database:\n"
         "  setup: |\n"
         "    CREATE TABLE late (id int); INSERT INTO late SELECT generate_series(5001, 6000);\n"
         "    CREATE TABLE big (id int); INSERT INTO big SELECT generate_series(1, 1.5e4::int);\n"
         "    CREATE TABLE years (y int); INSERT INTO years SELECT generate_series(1990, 2024);\n"
         "    CREATE TABLE days (d timestamp); INSERT INTO days\n"
         "      SELECT generate_series('2023-01-01'::timestamp, '2023-12-31', '1 day');\n"
         "workload: [{transactions: 1, scripts: [{sql: '\\set id random(5001, 6000)'}]}]\n",
         "data=3", "traffic=2");

    assert_int_equal(rows_of(read.point, "late"), 3000);
    assert_int_equal(rows_of(read.point, "big"), 45000);
    assert_int_equal(rows_of(read.point, "years"), 35);
    assert_contains(read.point->database.setup.text, "'2023-01-01'");
    assert_contains(read.point->groups.items[0].scripts.items[0].source.text, "(15001, 18000)");
    assert_contains(read.point->notes.items[1], "`traffic` multiplies nothing");
}

TEST(scripts_get_only_those_of_the_set_ups_variables_that_they_use)
{
    READ(read, "database: {variables: {n: 5, nonce: 7}, setup: 'CREATE TABLE t (a char(:n), b "
               "char(:nonce))'}\n"
               "workload: [{transactions: 1, scripts: [{sql: 'SELECT :n'}]}]");

    assert_int_equal(read.point->groups.items[0].variables.count, 1);
    assert_string_equal(read.point->groups.items[0].variables.items[0].value, "5");
}

TEST(factors_that_would_do_nothing_are_refused)
{
    static const char *const cases[][3] = {
        {"data=1", "database.scale=10", "database.scale only adds pgbench's tables"},
        {"data=2", "database={tables: null, setup: 'CREATE TABLE t ()'}", "no table has a size"},
        {"traffic=0", "data=1", "traffic is 0, past its limit"},
    };

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        g_auto(Read) read = read_point(OVERRIDES(shop, cases[i][0], cases[i][1]));
        assert_contains(read.error.message, cases[i][2]);
    }
}

TEST(settings_load_as_psql_prints_them)
{
    static const char *const listings[] = {
        "      name       | setting | description\n-----------------+---------+------\n"
        " archive_command | a | b   | Sets it.\n data_checksums  | on      | Shows it.\n"
        " server_version  | 15.4 (Debian) | x\n shared_buffers  | 1GB     | Sets it.\n(4 rows)\n",
        "unit,name,setting\n,data_checksums,on\n,search_path,\"\"\"$user\"\", public\"\n"
        ",server_version,15.4\n8kB,shared_buffers,131072\n",
        "data_checksums|on\nserver_version|15beta1\nshared_buffers|131072\n",
        "-[ RECORD 1 ]--\nname    | data_checksums\nsetting | on\n-[ RECORD 2 ]--\n"
        "name    | server_version\nsetting | 15.4\nname    | shared_buffers\nsetting | 1GB\n",
        "+-[ RECORD 1 ]-+\n| name    | data_checksums |\n| setting | on |\n"
        "| name    | server_version |\n| setting | 15.4 |\n| name    | shared_buffers |\n"
        "| setting | 1GB |\n",
        "data_checksums,on,Shows \"it\", unquoted.\nserver_version,15.4,x\nshared_buffers,1GB,x\n",
        "\"data_checksums\"\t\"on\"\r\n\"server_version\"\t\"15.4\"\r\n\"shared_"
        "buffers\"\t\"1GB\"\r\n",
    };
    g_autoptr(Sandbox) box = sandbox_create();
    g_autofree char *conf = g_strdup_printf("postgres.conf=%s", sandbox_path(box, "all.txt"));

    for (int i = 0; i < LENGTH_OF(listings); i++) {
        sandbox_write(box, "all.txt", listings[i]);
        READ(read, shop, conf);
        assert_string_equal(read.point->scenario.release->name, "15");
        assert_int_equal(read.point->scenario.settings.shared_buffers, 131072);
        assert_true(read.point->scenario.settings.data_checksums);
        assert_int_equal(read.point->settings.count, 2);
    }
}

TEST(a_listing_keeps_its_synchronous_standby_and_must_not_be_wrapped)
{
    g_autoptr(Sandbox) box = sandbox_create();
    g_autofree char *conf = g_strdup_printf("postgres.conf=%s", sandbox_path(box, "all.txt"));

    sandbox_write(box, "all.txt", "name,setting\nsynchronous_standby_names,\"ANY 1 (a, b)\"\n");
    READ(read, shop, conf, "standby=on");
    assert_true(read.point->scenario.standby->synchronous);

    sandbox_write(box, "all.txt", " work_mem | 8MB\n shared_b.| 1GB\n.uffers   |\n");
    g_auto(Read) wrapped = read_point(OVERRIDES(shop, conf));
    assert_contains(wrapped.error.message, "all.txt:2: psql has wrapped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(traffic_multiplies_rates_or_else_clients_and_leaves_jobs_alone),
        cmocka_unit_test(data_multiplies_each_table_once_and_key_ranges_follow),
        cmocka_unit_test(a_terabyte_of_compound_keys_needs_little_memory),
        cmocka_unit_test(indexes_that_are_not_sorted_whole_find_every_row),
        cmocka_unit_test(times_states_and_partial_indexes_need_no_sorting),
        cmocka_unit_test(a_series_grows_by_its_length_and_a_year_is_no_size),
        cmocka_unit_test(a_listing_keeps_its_synchronous_standby_and_must_not_be_wrapped),
        cmocka_unit_test(scripts_get_only_those_of_the_set_ups_variables_that_they_use),
        cmocka_unit_test(factors_that_would_do_nothing_are_refused),
        cmocka_unit_test(settings_load_as_psql_prints_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
