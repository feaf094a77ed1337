#include "tests/support/walkthrough.h"

#include "tests/support/unit.h"

char *walkthrough_run(Sandbox *box, const char *name)
{
    sandbox_shell(
        box, "sed -n '/^```sh$/,/^```$/{/^```/!p}' \"$TREE/docs/walkthroughs/%s.md\" > steps.sh",
        name);
    assert_contains(sandbox_read(box, "steps.sh"), "pgsim ");

    /* The make that runs the tests must not pass its flavour on to one in the page. */
    Result result = sandbox_shell(
        box, "unset MAKEFLAGS BUILD CFLAGS; PATH=\"$(dirname \"$PGSIM\"):$PATH\" bash -e steps.sh");
    if (result.status != 0)
        fail_msg("%s: %s", name, result.err);
    return g_strdelimit(g_strdup(result.out), "\n", ' ');
}
