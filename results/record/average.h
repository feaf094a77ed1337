/* Joins the repeats of one point into one outcome. */
#pragma once

#include "models/observe/outcome.h"

/*
 * A new outcome, which shares nothing with the `count` (at least one) repeats. Each metric is their
 * mean, an absent one counting as 0, and with two or more has Student's interval across them.
 * Each stretch of the timeline is averaged over the repeats that reach it. The notes are those of
 * all repeats, and the diagnosis is that of the repeat whose tps is nearest the mean.
 */
Outcome *outcome_average(Outcome *const *repeats, int count);
