/*
 * The diagnosis's account of waits. Each counts for what the wait profile traced it to, and events
 * with one cause, such as a flush of WAL, count as one.
 */
#pragma once

#include "models/observe/evidence.h"

/* Of backends' active time, or of all CPU time. */
#define WORTH_SAYING 0.15

typedef struct Cause Cause;

typedef struct RankedCause {
    const Cause *cause;
    double share;    /* of backends' active time */
    WaitEvent event; /* the largest part of that */
    /* The largest part that backends show as an event of another cause, and its share. */
    WaitEvent disguise;
    double disguised;
} RankedCause;

/* A group with so few of the transactions that its own delays say nothing about throughput. */
bool group_is_bystander(const Evidence *evidence, const Group *group);

/* What the backends of the other groups do, as numbers of backends. */
typedef struct Activity {
    double all;
    double by_event[NOT_WAITING + 1];
} Activity;

/* `metrics` are those of the run, or of a stretch of it. */
Activity activity_that_counts(const Evidence *evidence, const Metrics *metrics);

/* The cause of the most waiting for rank 0, and the next for 1, in a run or a stretch of it. */
RankedCause cause_ranked(const Evidence *evidence, const Metrics *metrics, int rank);

bool cause_is_a_lock(RankedCause ranked);

/* Whether it is one lock that nearly always has a queue, or a device that is at its limit. */
bool cause_is_saturated(const Evidence *evidence, RankedCause ranked);

/* To follow "limited by" or "wait for". */
const char *cause_subject(const Evidence *evidence, RankedCause ranked);

/* Sentences, each with a space before it, on who holds it, which row or page, and so on; or "". */
const char *cause_details(const Evidence *evidence, RankedCause ranked);

/* Sentences on what would relieve it, the surest remedy first. */
const char *cause_advice(const Evidence *evidence, RankedCause ranked);
