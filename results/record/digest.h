/*
 * What tables, plots and comparisons need of some of a sweep's runs. Names and sentences are kept
 * once and timelines not at all, so that the largest sweep fits in memory.
 */
#pragma once

#include "results/record/remarks.h"

typedef struct DigestPoint {
    int position;
    Metrics metrics;
} DigestPoint;

typedef struct Digest {
    Arena *arena;
    const Sweep *sweep;
    bool (*keeps)(const char *metric_name);
    Metrics all;       /* each metric that any point has, without a value */
    GHashTable *names; /* from a run's name for a metric to its name in `all` */
    VECTOR(DigestPoint) points;
    bool *varies; /* by axis: whether the points differ along it */
    Remarks releases, machines, input_notes, run_notes, diagnosis;
} Digest;

/* `keeps` chooses the metrics; NULL keeps them all. */
Digest *digest_create(const Sweep *sweep, bool (*keeps)(const char *metric_name));
void digest_destroy(Digest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digest, digest_destroy)

/* In sweep order. */
void digest_add(Digest *digest, const Run *run);

/* A point's metric; 0 without an interval if it is absent. */
Metric digest_metric(const DigestPoint *point, const char *name);

/* A point's values on the axes that vary, but for `except` (-1 for none): "clients=16, master". */
const char *digest_varying_label(const Digest *digest, int position, int except);
/* The values on the other axes, which all the points share. */
const char *digest_fixed_label(const Digest *digest);
/* Each part of active time, averaged over the points; the largest first. */
Metrics digest_activities(const Digest *digest);
/* "Simulated by pgsim 0.1.0; PostgreSQL 13, 14" */
const char *digest_origin(const Digest *digest);
