/* Compares a window after `run.age` with the same window at the end of a run simulated in full. */
#pragma once

#include "tests/support/scenario.h"

/* What each of the two runs cost the host, in seconds of a processor. */
typedef struct HostTimes {
    double full, aged;
} HostTimes;

/* They must agree within 10% in tps, and in the pages and WAL of a transaction. */
HostTimes aged_expect_like_full(int age_seconds, int window_seconds, const char *const *words);

#define EXPECT_AGED_LIKE_FULL(age, window, ...) \
    aged_expect_like_full(age, window, OVERRIDES(__VA_ARGS__))
