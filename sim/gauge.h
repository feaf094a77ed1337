/* Adds up the lengths of overlapping spans, and can be read while some are still open. */
#pragma once

#include "sim/base.h"

typedef struct Gauge {
    Time ends_less_starts;
    int64_t open;
} Gauge;

static inline void gauge_open(Gauge *gauge, Time now)
{
    gauge->ends_less_starts -= now;
    gauge->open++;
}

static inline void gauge_close(Gauge *gauge, Time now)
{
    gauge->ends_less_starts += now;
    gauge->open--;
}

static inline Time gauge_total(const Gauge *gauge, Time now)
{
    return gauge->ends_less_starts + gauge->open * now;
}
