/* postgresql.conf and settings. Each conf/NAME.json is what PostgreSQL 17 read from NAME.conf. */
#include "tests/support/command.h"
#include "tests/support/unit.h"
#include "tools/input/postgres.h"

#include <string.h>

#define SAMPLES "tests/tools/input/conf/"

static Arena *arena;
static Sandbox *box;

typedef struct Reading {
    Scenario scenario;
    Sentences notes;
    Error error;
} Reading;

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
    sandbox_destroy(box);
    arena_destroy(arena);
    return 0;
}

/* Only the numbers, the notes and the error outlast the files. */
static Reading read_path(const char *version, const char *path, const char *settings)
{
    Files *files = files_create();
    Reading reading = {0};
    GivenSettings given = {0};
    PostgresSource source = {
        .version = node_text(arena, version, (Place){0}),
        .conf = node_text(arena, path, (Place){0}),
        .settings = settings ? tree_parse(arena, settings, "test.yaml", &reading.error) : NULL};

    postgres_read(arena, files, &source, &reading.scenario, &given, &reading.notes, &reading.error);
    files_destroy(files);
    return reading;
}

static Reading read_text(const char *version, const char *text)
{
    sandbox_write(box, "test.conf", text);
    return read_path(version, sandbox_path(box, "test.conf"), NULL);
}

static Settings settings_of(Reading reading)
{
    assert_string_equal(reading.error.message, "");
    return reading.scenario.settings;
}

TEST(sample_files_read_as_the_server_reads_them)
{
    static const char *const names[] = {"bench-block-counts", "crlf-odd-case", "managed-quoted",
                                        "tuner-appended", "units-and-fractions"};

    for (int i = 0; i < LENGTH_OF(names); i++) {
        Settings got =
            settings_of(read_path("17", arena_printf(arena, SAMPLES "%s.conf", names[i]), NULL));
        g_autofree char *real = NULL;

        g_file_get_contents(arena_printf(arena, SAMPLES "%s.json", names[i]), &real, NULL, NULL);
#define SAME(name) assert_int_equal(got.name, json_number_at(box, real, #name))
        SAME(shared_buffers);
        SAME(max_connections);
        SAME(multixact_member_buffers);
        SAME(checkpoint_timeout);
        SAME(fsync);
#undef SAME
    }
}

TEST(samples_that_the_server_refuses_are_refused_at_the_same_line)
{
    Reading unit = read_path("17", SAMPLES "bad-unit-case.conf", NULL);
    Reading slru = read_path("17", SAMPLES "bad-slru-not-multiple.conf", NULL);

    assert_contains(unit.error.message, "bad-unit-case.conf:3: ");
    assert_contains(unit.error.message, "write GB");
    assert_contains(slru.error.message, "bad-slru-not-multiple.conf:4: ");
    assert_contains(slru.error.message, "such as 1008");
}

TEST(all_that_is_not_modelled_goes_into_one_note)
{
    Reading reading = read_text("17", "jit = off\nfsync = off\nport 5433\nmy.own = 'x'\n");

    assert_int_equal(reading.notes.count, 1);
    assert_string_equal(reading.notes.items[0], "jit, port and my.own are not modelled");
}

TEST(later_lines_and_then_the_scenario_win)
{
    sandbox_write(box, "conf.d/20-b.conf", "commit_delay = 20\n");
    sandbox_write(box, "conf.d/10-a.conf", "commit_delay = 10\ninclude '../more.inc'\n");
    sandbox_write(box, "conf.d/30-c.conf.bak", "commit_delay = 30\n");
    sandbox_write(box, "conf.d/.hidden.conf", "nonsense\n");
    sandbox_write(box, "more.inc", "commit_siblings = 7\nmax_connections = 11\n");
    sandbox_write(box, "main.conf",
                  "commit_delay = bad\ninclude_dir 'conf.d'\ninclude_if_exists 'absent'\n");
    Settings got =
        settings_of(read_path("17", sandbox_path(box, "main.conf"), "Max_Connections: 12"));

    assert_int_equal(got.commit_delay, 20);
    assert_int_equal(got.commit_siblings, 7);
    assert_int_equal(got.max_connections, 12);
}

/* PostgreSQL 17 gives the same three values for these folders. */
TEST(what_alter_system_wrote_is_read_last_from_the_data_directory)
{
    sandbox_write(box, "etc/postgresql.auto.conf", "commit_delay = '2'\n");
    sandbox_write(box, "data/postgresql.auto.conf", "commit_delay = '3'\n");
    sandbox_write(box, "empty/PG_VERSION", "17\n");

    const char *path = sandbox_path(box, "etc/postgresql.conf");
    const char *const folders[] = {NULL, "data", "empty"};
    for (int i = 0; i < LENGTH_OF(folders); i++) {
        sandbox_write(box, "etc/postgresql.conf",
                      arena_printf(arena, "%sdata_directory = '%s'\ncommit_delay = 1\n",
                                   folders[i] ? "" : "#",
                                   folders[i] ? sandbox_path(box, folders[i]) : ""));
        assert_int_equal(settings_of(read_path("17", path, NULL)).commit_delay,
                         ((int[]){2, 3, 1})[i]);
    }
    assert_int_equal(settings_of(read_path("17", path, "commit_delay: 4")).commit_delay, 4);

    sandbox_write(box, "etc/postgresql.conf", "data_directory = 'on-another-host'\n");
    assert_int_equal(settings_of(read_path("17", path, NULL)).commit_delay, 2);
    sandbox_write(box, "etc/postgresql.auto.conf", "\ncommit_delay = 'soon'\n");
    assert_contains(read_path("17", path, NULL).error.message, "etc/postgresql.auto.conf:2: ");
    assert_contains(read_text("17", "data_directory = 'on-another-host'\n").notes.items[0],
                    "copy its postgresql.auto.conf");
}

TEST(each_release_has_its_own_defaults_and_units)
{
    assert_within(settings_of(read_text("13", "")).checkpoint_completion_target, 0.5, 1e-12);
    assert_within(settings_of(read_text("14", "")).checkpoint_completion_target, 0.9, 1e-12);
    assert_int_equal(settings_of(read_text("9.5", "max_wal_size = 10")).max_wal_size, 160);
    assert_int_equal(settings_of(read_text("10", "max_wal_size = 100")).max_wal_size, 100);
    assert_int_equal(settings_of(read_text("9.4", "checkpoint_segments 9")).checkpoint_segments, 9);
    assert_int_equal(settings_of(read_text("12", "shared_buffers '0.5GB'")).shared_buffers, 65536);
    assert_int_equal(settings_of(read_text("17", "shared_buffers = 0x100")).shared_buffers, 256);
    assert_int_equal(settings_of(read_text("17", "shared_buffers = 64MB")).wal_buffers, 256);
}

TEST(each_mistake_is_refused_at_its_line_with_a_remedy)
{
    static const char *const cases[][3] = {
        {"17", "shared_bufers = 1GB", "did you mean shared_buffers?"},
        {"17", "checkpoint_segments = 3", "was last in 9.4"},
        {"16", "subtransaction_buffers = 64", "postgres.mechanisms.slru_pages.subtransaction"},
        {"11", "shared_buffers = '1.5GB'", "fractions need PostgreSQL 12"},
        {"17", "shared_buffers = 5min", "with the unit B, kB, MB, GB or TB"},
        {"17", "shared_buffers = 1.5GB", "single quotes"},
        {"17", "shared_buffers = 8", "limits of 16 to"},
        {"17", "work_mem = lots", "write a number"},
        {"17", "fsync = o", "write on or off"},
        {"17", "fsync =", "has no value"},
        {"17", "cluster_name = 'open", "close the quote"},
        {"17", "synchronous_commit = maybe", "local"},
        {"17", "block_size = 4096", "read-only"},
        {"17", "default_transaction_isolation = serializable", "use repeatable read"},
        {"17", "debug_io_direct = data", "direct I/O is not modelled"},
        {"17", "include 'absent.conf'", "cannot read"},
        {"17", "include 'test.conf'", "depth limit of 10"},
    };

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Reading reading = read_text(cases[i][0], arena_printf(arena, "# one\n%s\n", cases[i][1]));
        assert_int_equal(reading.error.kind, ERROR_INPUT);
        assert_contains(reading.error.message, "test.conf:2: ");
        assert_contains(reading.error.message, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sample_files_read_as_the_server_reads_them),
        cmocka_unit_test(samples_that_the_server_refuses_are_refused_at_the_same_line),
        cmocka_unit_test(all_that_is_not_modelled_goes_into_one_note),
        cmocka_unit_test(later_lines_and_then_the_scenario_win),
        cmocka_unit_test(what_alter_system_wrote_is_read_last_from_the_data_directory),
        cmocka_unit_test(each_release_has_its_own_defaults_and_units),
        cmocka_unit_test(each_mistake_is_refused_at_its_line_with_a_remedy),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
