/*
 * Numbers with units, as scenarios and machine profiles write them. PostgreSQL's settings follow
 * the server's stricter rules instead (setting_value.h).
 */
#pragma once

#include "sim/arena.h"

typedef enum Dimension {
    DIMENSION_NONE,
    DIMENSION_TIME,  /* in nanoseconds */
    DIMENSION_BYTES, /* kB is 1024 bytes, as in PostgreSQL */
    DIMENSION_RATE,  /* in bytes a second */
    DIMENSION_CLOCK, /* in cycles a nanosecond */
    DIMENSION_SHARE, /* 1% is 0.01 */
} Dimension;

typedef struct Quantity {
    double value;
    Dimension dimension; /* by its unit; DIMENSION_NONE if it has none */
} Quantity;

/* A finite decimal number, such as 1.5, 2e6 or 100_000, and then perhaps a unit. */
bool quantity_parse(const char *text, Quantity *quantity);

/* In the largest unit that keeps it short. It parses back to exactly `value`. */
const char *quantity_text(Arena *arena, double value, Dimension dimension);

/* Such as "ns, us, ms, s, min, h or d". */
const char *quantity_units(Arena *arena, Dimension dimension);

/* on, true, yes or 1, and their opposites, in any case. */
bool boolean_parse(const char *text, bool *truth);
