/*
 * The model's error bars: where a real server's figure lies four times in five. They come from the
 * errors on machines that the joint fit was not shown, and are kept among a run's metrics.
 */
#pragma once

#include "results/record/run.h"

#define REGIME_NAMES "cpu|lock|storage"
typedef enum Regime { REGIME_CPU, REGIME_LOCK, REGIME_STORAGE, REGIMES } Regime;

/* What bounds a server, by the shares of its backends' active time. `server` is its metrics'
 * prefix. */
Regime regime_of(const Metrics *metrics, const char *server);

typedef struct ModelErrors {
    double speed[REGIMES]; /* a real server is within this factor of the simulated speed */
    /* The logarithm of a gain is within the first of these, or within that share of itself. */
    double small_gain, share_of_gain;
} ModelErrors;

/* For a simulated run. */
void likely_add(Run *run, const ModelErrors *errors);

/* Whether likely_add made it. */
bool likely_is_metric(const char *name);

/* For tps and latencies, of the run or a group. False if it has none, as a measured run has not. */
bool likely_range(const Metrics *metrics, const char *name, double range[2]);

/*
 * The factor within which b over a is known, for such a metric of two runs. NAN if it is none.
 * On one machine, most of the two runs' errors cancel.
 */
double likely_gain_error(const Metrics *a, const Metrics *b, const char *name, bool same_machine);
