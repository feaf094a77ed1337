/* In a test, metrics_value fails on a name that the run lacks, unless its absence means 0. */
#pragma once

#include "models/observe/outcome.h"

double metrics_value_or_fail(const Metrics *metrics, const char *name_format, ...)
    PRINTF_LIKE(2, 3);
#define metrics_value metrics_value_or_fail
