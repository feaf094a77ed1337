/* What the names of metrics and axes mean to a reader. docs/metrics.md defines the metrics. */
#pragma once

#include "results/record/run.h"

/* Whether the metric runs from 0 to 1, and so is shown as a percentage. */
bool metric_is_share(const char *name);
/* For a plot's axis, with its unit: "average latency (ms)". Failing that, the name itself. */
const char *metric_title(Arena *arena, const char *name);

/* The ends of its interval, kept within what the metric can be. False if it has none. */
bool metric_interval(const Metric *metric, double *low, double *high);

/*
 * If the metric is a part of backends' active time, what that part is called: "CPU", "run queue"
 * or a wait event such as "LWLock:BufferMapping". Otherwise NULL.
 */
const char *activity_name(const char *metric_name);
bool activity_is_wait(const char *metric_name);
/* The parts of active time that are above 0, the largest first. */
Metrics activities_ranked(Arena *arena, const Metrics *metrics);

/* "clients" for workload.main.clients, or as much more of the path as tells it from the others. */
const char *axis_short_name(const Sweep *sweep, int axis);
/* Adds "clients=16", or just "master" for a value that is a name, to a list of such. */
const char *axis_label_append(Arena *arena, const char *list, const Sweep *sweep, int position,
                              int axis);
/* That for every axis: "clients=16, master". */
const char *point_label(Arena *arena, const Sweep *sweep, int position);

/* As SHOW would print it: 8GB rather than 1048576. */
const char *setting_label(Arena *arena, const RunSetting *setting);
