/* The last five seconds of ten minutes, after `run.age` and at the end of the whole run. */
#include "tests/support/aged.h"
#include "tests/support/unit.h"

#include <glib.h>

TEST(an_aged_window_is_like_the_end_of_a_long_run)
{
    static const char *const names[] = {"queue", "inserts", "open", "uuid", "keys", "tpcb"};

    for (int i = 0; i < LENGTH_OF(names); i++) {
        g_autofree char *path = g_strdup_printf("tests/inputs/aged/%s.yaml", names[i]);
        /* An age is right only to a fraction of a second, and a checkpoint starts at 600 s. */
        HostTimes times = EXPECT_AGED_LIKE_FULL(g_str_equal(names[i], "tpcb") ? 585 : 595, 5, path);
        print_message("%s: %.2f s in full, %.2f s aged\n", names[i], times.full, times.aged);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_aged_window_is_like_the_end_of_a_long_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
