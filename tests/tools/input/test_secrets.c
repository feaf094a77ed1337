/* Every secret here holds "hunter2", which nothing that pgsim stores or prints may hold. */
#include "tests/support/command.h"
#include "tests/support/unit.h"
#include "tools/input/scenario/secrets.h"

#include <string.h>

static void assert_no_secret(Result result, int status)
{
    if (result.status != status || strstr(result.out, "hunter2") || strstr(result.err, "hunter2"))
        fail_msg("status %d\n%s\n%s", result.status, result.out, result.err);
}

TEST(a_stored_run_has_no_secret_and_still_repeats)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "postgresql.conf",
                  "shared_buffers = 2MB # admin password: hunter2\n"
                  "primary_conninfo = 'host=db1 password=hunter2'\n"
                  "include 'more.conf'\n");
    sandbox_write(box, "more.conf", "app.jwt = hunter2\nlog_line_prefix = 'hunter2 %m'\n");
    sandbox_write(box, "postgresql.auto.conf",
                  "fsync = 'off'\nARCHIVE_COMMAND = 'TOKEN=hunter2 push %p'\n");
    sandbox_write(box, "s.yaml",
                  "postgres: {conf: postgresql.conf, settings: {vault.key: hunter2}}\n"
                  "standby: {settings: {primary_conninfo: password=hunter2, app.key: hunter2}}\n"
                  "database:\n"
                  "  setup: |\n"
                  "    -- dumped from postgresql://me:hunter2@db1\n"
                  "    SET app.key = 'hunter2';\n"
                  "    CREATE TABLE t (n text /* hunter2 */);\n"
                  "workload:\n"
                  "  - transactions: 20\n"
                  "    scripts:\n"
                  "      - sql: |\n"
                  "          -- PGPASSWORD=hunter2 pgbench\n"
                  "          \\set n 5 --2\n"
                  "          INSERT INTO t VALUES ('a -- b'); -- hunter2\n"
                  "sweep:\n"
                  "  restore_command: [get hunter2]\n"
                  "  standby.settings.archive_cleanup_command: [hunter2]\n");

    Result first = sandbox_pgsim(box, "run s.yaml --format json");
    assert_no_secret(first, 0);
    assert_no_secret(sandbox_shell(box, "cat pgsim.db* | tr -d '\\0'"), 0);

    Result stored = sandbox_pgsim(box, "show --scenario");
    assert_no_secret(stored, 0);
    assert_contains(stored.out, "\\set n 5 --2\n");
    assert_contains(stored.out, "INSERT INTO t VALUES ('a -- b');\n");
    sandbox_write(box, "elsewhere/stored.yaml", stored.out);
    const char *again = sandbox_output(box, "run elsewhere/stored.yaml --no-store --format json");
    assert_string_equal(json_text_at(box, again, "runs/0/metrics"),
                        json_text_at(box, first.out, "runs/0/metrics"));
}

TEST(the_stored_command_has_no_secret_and_leads_to_the_same_sweep)
{
    static const char bench[] = "bench -S -t 5 postgresql://me:hunter2@db1/shop --set";
    g_autoptr(Sandbox) box = sandbox_create();

    assert_no_secret(sandbox_pgsim(box, "%s archive_command=hunter2", bench), 0);
    assert_no_secret(sandbox_shell(box, "cat pgsim.db* | tr -d '\\0'"), 0);
    sandbox_output(box, "%s 'archive_command=(not stored)'", bench);
    assert_int_not_equal(sandbox_pgsim(box, "show 2").status, 0);
    assert_no_secret(sandbox_pgsim(box, "bench shop password=hunter2"), 2);
    assert_no_secret(sandbox_pgsim(box, "bench pgbench shop postgres://me:hunter2@db1"), 2);
}

TEST(a_faulty_line_of_a_conf_file_is_not_quoted)
{
    static const char *const lines[] = {"primary_conninfo = password=hunter2", "hunter2",
                                        "archive_command = 'push hunter2", "--token hunter2'",
                                        "app.key = 'a' hunter2"};
    g_autoptr(Sandbox) box = sandbox_create();

    for (int i = 0; i < LENGTH_OF(lines); i++) {
        sandbox_write(box, "bad.conf", lines[i]);
        assert_no_secret(sandbox_pgsim(box, "bench --conf bad.conf"), 2);
    }
}

TEST(an_override_keeps_all_but_its_free_text)
{
    static const char *const cases[][2] = {
        {"shared_buffers=8GB", NULL},
        {"shared_preload_libraries=pg_stat_statements", NULL},
        {"pg_stat_statements.track=all", NULL},
        {"postgres.settings.my.size=512MB", NULL},
        {"sweep.fsync=[on,off]", NULL},
        {"Primary_Conninfo=password=hunter2", "Primary_Conninfo=(not stored)"},
        {"postgres.settings.my.pin=482913", "postgres.settings.my.pin=(not stored)"},
        {"postgres={settings: {a.b: hunter2, fsync: off}}",
         "postgres={settings: {a.b: (not stored), fsync: off}}"},
        {"sweep.archive_command=[hunter2, '']", "sweep.archive_command=[(not stored), \"\"]"},
        {"sweep.a={b: {archive_command: hunter2}}", "sweep.a={b: {archive_command: (not stored)}}"},
        {"database.setup=ALTER ROLE r PASSWORD $$hunter2$$; SELECT 'x'",
         "database.setup=ALTER ROLE r PASSWORD '(not stored)'; SELECT 'x'"},
    };
    Arena *arena = arena_create();

    for (int i = 0; i < LENGTH_OF(cases); i++)
        assert_string_equal(secrets_hide_in_assignment(arena, cases[i][0]),
                            cases[i][1] ? cases[i][1] : cases[i][0]);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_run_has_no_secret_and_still_repeats),
        cmocka_unit_test(the_stored_command_has_no_secret_and_leads_to_the_same_sweep),
        cmocka_unit_test(a_faulty_line_of_a_conf_file_is_not_quoted),
        cmocka_unit_test(an_override_keeps_all_but_its_free_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
