/* How much a results database grows with each point. */
#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static long size_after(Sandbox *box, const char *flags, const char *seeds)
{
    sandbox_output(box, "bench %s --set 'sweep.run.seed=[%s]'", flags, seeds);
    return strtol(sandbox_shell(box, "wc -c < pgsim.db").out, NULL, 10);
}

TEST(a_point_takes_at_most_20_kilobytes)
{
    static const char *const runs[] = {"-t 5", "-T 2 -c 4", "-T 3 -P 1"};

    for (int i = 0; i < LENGTH_OF(runs); i++) {
        g_autoptr(Sandbox) box = sandbox_create();
        long first = size_after(box, runs[i], "1");
        assert_between(size_after(box, runs[i], "2, 3, 4, 5, 6, 7, 8, 9") - first, 1, 8 * 20000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_point_takes_at_most_20_kilobytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
