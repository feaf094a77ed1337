/*
 * What a run measured, as flat lists of named numbers. docs/metrics.md defines the names. Reports
 * and the store work from these alone, so they serve simulated, averaged and stored runs alike.
 */
#pragma once

#include "sim/arena.h"

typedef struct Metric {
    const char *name;
    double value;
    double half_width; /* of its 95% confidence interval; NAN if it has none */
} Metric;

typedef VECTOR(Metric) Metrics;

#define STANDBY_PREFIX "standby."

/* One stretch of the timeline. Its counters cover that stretch only. */
typedef struct TimelineEntry {
    double start_seconds, end_seconds;
    Metrics metrics;
} TimelineEntry;

typedef VECTOR(const char *) Sentences;

typedef struct Outcome {
    Arena *arena; /* owns everything here, the outcome included */
    Metrics metrics;
    VECTOR(TimelineEntry) timeline;
    Sentences notes;      /* what the user should know about how the run went */
    Sentences diagnosis;  /* what limits throughput, and which settings bear on it */
    uint64_t fingerprint; /* of the trajectory: equal only if every transaction ended alike */
} Outcome;

Outcome *outcome_create(void);
void outcome_destroy(Outcome *outcome);

/* Adds a metric without an interval, and returns it for as long as no other is added. */
Metric *metrics_add(Arena *arena, Metrics *metrics, double value, const char *name_format, ...)
    PRINTF_LIKE(4, 5);

/* The same for a metric of the whole run, and for a note. Each takes a format and its values. */
#define outcome_add(outcome, ...) metrics_add((outcome)->arena, &(outcome)->metrics, __VA_ARGS__)
#define outcome_note(outcome, ...) \
    (VECTOR_ADD((outcome)->arena, (outcome)->notes) = arena_printf((outcome)->arena, __VA_ARGS__))

/* Puts "standby." before the names from position `first` on. */
void metrics_give_to_standby(Arena *arena, Metrics *metrics, int first);

/* Adds to the metric of that name, which need not exist yet. */
void metrics_accumulate(Arena *arena, Metrics *metrics, const char *name, double amount);

/* NULL if it is absent. A wait or an LWLock is found under the name that any release gives it. */
const Metric *metrics_find(const Metrics *metrics, const char *name_format, ...) PRINTF_LIKE(2, 3);

/* 0 if it is absent, so a name that a user wrote must have been checked (tools/input/metric.h). */
double metrics_value(const Metrics *metrics, const char *name_format, ...) PRINTF_LIKE(2, 3);
