/* cmocka, with the headers that it wants first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Fails unless low <= value <= high. */
#define assert_between(value, low, high)                                                      \
    do {                                                                                      \
        double found = (double)(value);                                                       \
        if (!(found >= (double)(low) && found <= (double)(high)))                             \
            fail_msg("%s is %g, not %g to %g", #value, found, (double)(low), (double)(high)); \
    } while (0)

/* Fails unless the value is within that share of what is expected. */
#define assert_within(value, expected, share) \
    assert_between(value, (expected) * (1 - (share)), (expected) * (1 + (share)))
