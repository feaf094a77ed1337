/*
 * What the models tell a tracer, if a run has one: the starts and ends of what each task does.
 * Tracing only reads the simulation, so it changes no result.
 *
 * Marks come only roughly in the order of their times, as tasks run ahead of each other.
 */
#pragma once

#include "sim/base.h"

typedef enum TraceLane {
    TRACE_CPU,    /* running, or in a run queue */
    TRACE_ACTIVE, /* a backend in state active */
    TRACE_WAIT,
    TRACE_LOCK, /* the only lane with several spans at once, which `key` tells apart */
    /* Of no task: time 0 of the measured run, and its end. */
    TRACE_RUN_START,
    TRACE_RUN_END,
} TraceLane;

/* Ends the task's span in that lane with that key, if it has one; with a name, starts another. */
typedef struct TraceMark {
    TraceLane lane;
    const void *key;
    /* Constant text that needs no escaping in JSON. All but the name may be NULL. */
    const char *name, *mode, *number_name;
    int64_t number;

    Time time;
    int task;
    const char *task_title;
} TraceMark;

typedef struct Tracer {
    void (*mark)(void *context, const TraceMark *mark); /* NULL if nothing is traced */
    void *context;
} Tracer;
