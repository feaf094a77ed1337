/* Turns a finished load's pgbench logs and activity samples into metrics and a timeline. */
#pragma once

#include "tools/server/load.h"

/* Sets `*share` to that of all the logged transactions that ended after the lead. */
bool tally_load(const Load *load, Outcome *outcome, double *share, Error *error);
