/*
 * Sums up a sweep that times both ways of dropping a relation's buffers, at several sizes: where
 * they cross, and what the rule "look up fewer than NBuffers/N pages" loses for each N.
 *
 * Either way takes a fixed time and a time for each page, so a straight line is fitted to each and
 * followed up to the size of the pool. The loss is the time taken over that of the better way.
 * The two ways' difference in the standby's lag, and in its slowest read, gives the share of the
 * lost time that each of those gains.
 */
#pragma once

#include "results/plot/chart.h"
#include "results/print/page.h"
#include "results/print/writer.h"

typedef struct DropStudy DropStudy;

/*
 * `way_axis` has the values scan and lookup, and `size_axis` varies how much is dropped. Each
 * combination of the other axes is one case. `usual_divisor` is the N to compare with.
 */
DropStudy *drop_study_create(Arena *arena, const Sweep *sweep, int way_axis, int size_axis,
                             int usual_divisor);

/* Every point, in sweep order, with the size of the pool that it drops from. */
void drop_study_add(DropStudy *study, const Run *run, int64_t buffers);

/* Fails if a case lacks two different sizes. */
bool drop_study_finish(DropStudy *study, Place place, Error *error);

/* The points of the cases that lose most at the recommended N, and at those near it. */
Positions drop_study_deciding_points(const DropStudy *study);

/* Takes in the N that `other` recommends: a study of those points under other costs. */
void drop_study_widen(DropStudy *study, const DropStudy *other);

/* To g_free. */
char *drop_study_text(const DropStudy *study, Format format);

Chart drop_study_chart(const DropStudy *study);
