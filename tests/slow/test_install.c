/* The release archive builds and installs, and the manual matches the program. */
#include "tests/support/command.h"
#include "tests/support/unit.h"

static const char *shell(Sandbox *box, const char *line)
{
    /* This test itself runs under make, whose flavour must not reach the new build. */
    Result result = sandbox_shell(box, "unset MAKEFLAGS MFLAGS MAKELEVEL BUILD CFLAGS; %s", line);

    if (result.status != 0)
        fail_msg("%s exited with %d: %s", line, result.status, result.err);
    return result.out;
}

TEST(installed_from_the_archive_it_runs_without_its_sources)
{
    g_autoptr(Sandbox) box = sandbox_create();

    shell(box, "make -C $TREE dist VERSION=trial && mv $TREE/pgsim-trial.tar.gz .");
    shell(box, "tar xf pgsim-trial.tar.gz && "
               "make -C pgsim-trial install DESTDIR=\"$PWD/a stage\" PREFIX=/opt/p CFLAGS=-O0");
    shell(box, "rm -r pgsim-trial");
    assert_contains(shell(box, "a*/opt/p/bin/pgsim bench -S -c 2 -t 5"), "processed: 10/10");
    assert_contains(
        shell(box, "a*/opt/p/bin/pgsim reproduce drop-buffers --set size=128MB/n512 --format csv"),
        "drop-buffers,128MB/n512/lookup,predict,");
    assert_string_equal(shell(box, "groff -man -ww -z a*/opt/p/share/man/man1/pgsim.1 2>&1"), "");

    shell(box, "make -C $TREE uninstall DESTDIR=\"$PWD/a stage\" PREFIX=/opt/p");
    assert_string_equal(shell(box, "find 'a stage' -type f"), "");
}

/* If this fails, run `make docs`. */
TEST(the_manuals_tables_are_current)
{
    g_autoptr(Sandbox) box = sandbox_create();

    assert_string_equal(shell(box, "cp $TREE/docs/*.md . && $TREE/scripts/update-docs $PGSIM *.md"),
                        "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(installed_from_the_archive_it_runs_without_its_sources),
        cmocka_unit_test(the_manuals_tables_are_current),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
